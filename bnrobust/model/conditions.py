"""The conditions of a query as users write them: `B=b, do(A=a)`, or two lists parted by `vs`."""

import re
from typing import NamedTuple

from bnrobust.model.names import Names
from bnrobust.support.errors import InputError

_VERSUS = re.compile(r"(?<![^\s,;)])(?:vs\.?|versus)(?![^\s,;])", re.IGNORECASE)
_DO = re.compile(r"(?:^|[,;])\s*do\s*\(", re.IGNORECASE)
_END_OF_DO = re.compile(r"\)\s*(?:[,;]|$)")


class Conditions(NamedTuple):
    states: dict[int, int]
    done: frozenset[int]
    """The nodes that are set to their states, and not observed in them."""


def sides(names: Names, text: str) -> list[Conditions]:
    """One list of conditions, or the two of a contrast. A name may itself hold the word vs."""
    errors = []
    for cut in _VERSUS.finditer(text):
        halves = text[: cut.start()], text[cut.end() :]
        try:
            if not all("=" in half for half in halves):
                raise InputError(
                    "each side of vs needs a condition in full, as in Y=y | A=a vs A=b."
                )
            return [_perhaps_bracketed(names, half.strip()) for half in halves]
        except InputError as error:
            errors.append(error)
    try:
        return [conditions(names, text)]
    except InputError:
        if len(errors) > 1:
            raise InputError("a contrast has two sides. Ask for each pair separately.") from None
        if errors:
            raise errors[0] from None
        raise


def _perhaps_bracketed(names: Names, text: str) -> Conditions:
    bracketed = text.startswith("(") and text.endswith(")")
    return conditions(
        names, text[1:-1] if bracketed and not names.knows(text.partition("=")[0]) else text
    )


def conditions(names: Names, text: str) -> Conditions:
    """The states in 'do(A=a, B=b), C=c'. A state's name may hold brackets of its own."""
    start = _DO.search(text)
    if start is None:
        return Conditions(names.assignments(text), frozenset())
    errors = []
    for end in _END_OF_DO.finditer(text, start.end()):
        try:
            done = names.assignments(text[start.end() : end.start()])
        except InputError as error:
            errors.append(error)
            continue
        if not done:
            break
        before = names.assignments(text[: start.start()])
        after = conditions(names, text[end.end() :])
        states = before | done | after.states
        if len(states) < len(before) + len(done) + len(after.states):
            raise InputError(f"a node is given twice in {text.strip()!r}.")
        return Conditions(states, after.done.union(done))
    raise errors[0] if errors else InputError("write an intervention as do(A=a).")
