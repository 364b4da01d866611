"""Small pieces of wording shared by errors, notes and reports."""

import math
import re
from collections.abc import Iterable, Mapping


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items and a count of the rest, as in 'a, b, c and 4 more'."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        return f"{', '.join(texts[:most])} and {len(texts) - most:,} more"
    return ", ".join(texts)


def amount(number: float) -> str:
    """A number of records, whose weights may be fractional, as in '2,000' or '2.5'."""
    if number == round(number):
        return f"{round(number):,}"
    decimals = max(5 - math.floor(math.log10(abs(number))), 2)
    return f"{number:,.{decimals}f}".rstrip("0").rstrip(".")


def counted(number: float, noun: str) -> str:
    """A number with its noun, as in '1 row', '2,000 rows' or '0.5 records'."""
    return f"{amount(number)} {noun}{'' if number == 1 else 's'}"


DO = "do("
"""How the name of a condition begins if the node is set, as in do(A), and not observed."""


def conditions(given: Mapping[str, str]) -> str:
    """Conditions as a query writes them: 'do(A=a), C=c'."""
    return ", ".join(
        f"{name[:-1]}={state})" if name.startswith(DO) and name[-1] == ")" else f"{name}={state}"
        for name, state in given.items()
    )


def conditional(subject: str, given: Mapping[str, str]) -> str:
    """A subject with its conditions, if any, as in 'B | A=a, C=c'."""
    return f"{subject} | {conditions(given)}" if given else subject


def as_given(given: Mapping[str, str]) -> str:
    """Conditions as a sheet writes them: 'A=a; C=c'."""
    return "; ".join(f"{name}={state}" for name, state in given.items())


def letters(text: str) -> str:
    """Its letters and digits in lower case, which 'Water depth' and 'water_depth' share."""
    return re.sub(r"[\W_]", "", text.casefold())


def inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with a question mark for each character that could control a terminal."""
    return _CONTROL.sub("?", text)
