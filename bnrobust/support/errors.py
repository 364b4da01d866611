"""The one error that bad input raises, and the hints that it offers for a misspelt name."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bnrobust.support.phrases import listing

_CHOICES_SHOWN = 8
_LETTERS_COMPARED = 200
# Words, numbers and signs. A hyphen or point that only joins words is no sign.
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[^\w\s.-]|[.-](?![^\W\d_])|^-")
_ROMAN = re.compile("[ivx]+")


class InputError(ValueError):
    """Bad input. The message gives the place, the cause and the remedy."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unwritable(path: object, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written: {error.strerror}.")


def _tokens(name: str) -> list[str]:
    """The words, numbers and signs of a name, in lower case. camelCase counts as two words."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:_LETTERS_COMPARED].strip())
    return _TOKEN.findall(spaced.casefold())


def _is_slip(typed: str, word: str) -> bool:
    """Whether one slip of the hand turns a word into the other.

    Meaning sits in short words and numerals, at the start of a word (a-, un-, macro-) and in its
    last letter (larger, type B), so most changes there are not slips.
    """
    shorter, longer = sorted((typed, word), key=len)
    at = next((at for at, letter in enumerate(shorter) if letter != longer[at]), len(shorter))
    if at == 0 or len(longer) < 4 or not (typed + word).isalpha() or _ROMAN.fullmatch(longer):
        return False
    if len(shorter) < len(longer):
        one_dropped = shorter[at:] == longer[at + 1 :]
        telling_ending = at == len(shorter) and longer[at] in "abcirvx"
        return one_dropped and not telling_ending
    two_swapped = typed[at : at + 2] == word[at : at + 2][::-1]
    if two_swapped:
        return typed[at + 2 :] == word[at + 2 :]
    inside_a_long_word = len(word) >= 7 and 3 <= at < len(word) - 1
    return inside_a_long_word and typed[at + 1 :] == word[at + 1 :]


def is_misspelling(typed: str, name: str) -> bool:
    """Whether they differ only in case and spacing, or by a slip in one word.

    A sign, a number or a word more or less may change the meaning, however alike they look.
    """
    first = _tokens(typed)
    second = _tokens(name)
    if "".join(first) == "".join(second):
        return list(filter(str.isdigit, first)) == list(filter(str.isdigit, second))
    changed = [pair for pair in zip(first, second) if pair[0] != pair[1]]
    return len(first) == len(second) and len(changed) == 1 and _is_slip(*changed[0])


def most_alike(name: str, valid: Iterable[str], most: int, cutoff: float = 0.0) -> list[str]:
    """Up to `most` valid names that look like `name`. They may well mean something else."""
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    matches = difflib.get_close_matches(
        name.casefold()[:_LETTERS_COMPARED], by_folded, most, cutoff
    )
    return [by_folded[match] for match in matches]


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.5) -> str | None:
    """The one valid name that `name` misspells, if it is at least `cutoff` alike."""
    found = [other for other in dict.fromkeys(valid) if is_misspelling(name, other)]
    return found[0] if len(found) == 1 and most_alike(name, found, 1, cutoff) else None


def suggestion(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name that was misspelt, or else the valid names."""
    names = list(valid)
    closest = nearest(name, names)
    if closest is not None:
        return f"Did you mean {closest!r}?"
    if len(names) > _CHOICES_SHOWN:
        alike = most_alike(name, names, _CHOICES_SHOWN)
        names.sort(key=lambda other: other not in alike)
    return f"Choose from {listing(map(repr, names), _CHOICES_SHOWN)}."
