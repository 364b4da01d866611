"""The one place where the names that users type meet positions in the network."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np

from bnrobust.model.network import Node
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.errors import InputError, suggestion

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_PROBABILITY_OF = re.compile(r"Pr?\((.*)\)", re.DOTALL)
_ANOTHER_PROBABILITY = re.compile(r"\)\s*(-|−|vs\.?)\s*Pr?\(")
_INDEX = re.compile(r"#([0-9]{1,5})")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# The apostrophe that keeps a spreadsheet from reading text as a formula.
_SPREADSHEET_MARK = re.compile(r"^'(?=[=+@-].*(?<!')$)")


def tidy(text: str) -> str:
    """Text without outer spaces or quotes, in one Unicode form."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())
    text = _SPREADSHEET_MARK.sub("", text)
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    # Weka wraps the name of an interval in a second, escaped pair of quotes.
    return tidy(text[1:-1].replace("\\'", "'")) if quoted and len(text) < 500 else text


def fold(text: str) -> str:
    """What is left of a name when case and spacing do not count."""
    return tidy(text).casefold()


def number_in(label: str) -> float | None:
    """The number that a label spells, unless it could be read in two ways, as 1,234 can."""
    text = fold(label).replace("−", "-")
    if not _NUMBER.fullmatch(text) or _THOUSANDS_OR_DECIMAL.fullmatch(text):
        return None
    return float(text.replace(",", "."))


def _positions(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    """Where each key other than None occurs."""
    found = defaultdict(list)
    for position, key in enumerate(keys):
        if key is not None:
            found[key].append(position)
    return dict(found)


def _only(text: str, matches: Iterable[list[int] | None], names: Sequence[str]) -> int | None:
    """The position from the first way of matching that finds any; it must find just one."""
    for found in matches:
        if found and len(found) > 1:
            options = " or ".join(repr(names[position]) for position in found[:4])
            raise InputError(f"{text!r} could mean {options}. Spell it exactly.")
        if found:
            return found[0]
    return None


class StateNames:
    """Finds a node's states by name, by title, by interval or by index.

    A name or title matches as spelt, in any case, or as an equal number. A label that these
    readings take to different states is refused.
    """

    def __init__(self, node: Node) -> None:
        self.node = node
        self._titles = node.state_titles[: len(node.states)]
        self._spellings = [
            (
                key,
                _positions(map(key, node.states)),
                _positions(key(title) if title else None for title in self._titles),
            )
            for key in (str, tidy, fold, number_in)
        ]

    def find(self, label: str, indexed: bool = False) -> int | None:
        """The state that a label names, if any. If `indexed`, #0 is the first."""
        readings = self._readings(label, indexed or bool(self.contested))
        if not readings:
            return None
        agreed = sorted(set.intersection(*map(set, readings.values())))
        if not agreed:
            raise self._ambiguity(label, readings)
        return _only(label, [agreed], self.node.states)

    def _readings(self, label: str, indexed: bool) -> dict[str, list[int]]:
        """The states that the label could stand for, in each way of reading it."""
        readings = {}
        for key, names, titles in self._spellings:
            spelt = key(label)
            readings = {"a name": names.get(spelt, []), "a title": titles.get(spelt, [])}
            if any(readings.values()):
                break
        if self.node.intervals and (number := number_in(label)) is not None:
            state = int(self.intervals_of(np.array([number]))[0])
            readings["a measurement"] = [state] if state >= 0 else []
        if indexed and (index := _INDEX.fullmatch(label.strip())):
            # States taken from labels such as #1 and #2 are called so, wherever they stand.
            named = not self._titles and readings["a name"]
            if int(index[1]) < len(self.node.states) and not named:
                readings["an index"] = [int(index[1])]
        return {way: states for way, states in readings.items() if states}

    def _ambiguity(self, label: str, readings: dict[str, list[int]]) -> InputError:
        ways = {states[0]: way for way, states in readings.items()}
        meanings = [f"as {way} it is {self._described(state)}" for state, way in ways.items()]
        remedy = "rename the states or their titles in the network so that they do not clash"
        if "an index" not in readings:
            indices = " or ".join(f"#{state}" for state in ways)
            remedy = f"write {indices} in its place, or {remedy}"
        return InputError(
            f"{tidy(label)!r} is ambiguous for {self.node.name!r}: {', but '.join(meanings)}. "
            f"To settle it, {remedy}."
        )

    def _described(self, state: int) -> str:
        text = f"state #{state}, {self.node.states[state]!r}"
        if not self.node.intervals:
            return text
        low, high = self.node.intervals[state]
        return f"{text} (the value {low:g})" if low == high else f"{text} ({low:g} to {high:g})"

    @cached_property
    def contested(self) -> frozenset[str]:
        """The names and titles that could stand for two states.

        A node that has any takes indices everywhere, so that each of its states can be named.
        """
        if not self._titles and not self.node.intervals:
            return frozenset()
        return frozenset(
            label
            for label in filter(None, (*self.node.states, *self._titles))
            if not set.intersection(*map(set, self._readings(label, False).values()))
        )

    @cached_property
    def numerals(self) -> list[tuple[float, int]]:
        """The names and titles that are numbers, each with its state."""
        return [
            (number, state)
            for labels in (self.node.states, self._titles)
            for state, label in enumerate(labels)
            if (number := number_in(label)) is not None
        ]

    @property
    def takes_measurements(self) -> bool:
        """Whether every number stands for its interval, and none for a state's name or title."""
        return bool(self.node.intervals) and not self.numerals

    def intervals_of(self, numbers: Floats) -> Ints:
        """The state whose interval holds each number, or −1. The top interval is closed."""
        intervals = self.node.intervals or ()
        states = np.full(len(numbers), -1)
        top = max((high for _, high in intervals), default=math.inf)
        for state, (low, high) in enumerate(intervals):
            below_high = numbers <= high if high == top else numbers < high
            states[(low <= numbers) & below_high] = state
        # A state that is a single number wins over the interval that begins there.
        for state, (low, high) in enumerate(intervals):
            if low == high:
                states[numbers == low] = state
        return states

    def __getitem__(self, label: str) -> int:
        state = self.find(label)
        if state is None:
            raise InputError(
                f"{tidy(label)!r} is not a state of {self.node.name!r}. "
                + suggestion(label, self.node.states)
            )
        return state


class Names:
    """Nodes by identifier, or by display title, in any case where that is unambiguous."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self._names = [node.name for node in nodes]
        self._tidy = _positions(map(tidy, self._names))
        self._folded = _positions(map(fold, self._names))
        self._titles = _positions(fold(node.title) if node.title else None for node in nodes)

    def knows(self, name: str) -> bool:
        """Whether some node has this name or title."""
        return fold(name) in self._folded or fold(name) in self._titles

    def find(self, name: str) -> int | None:
        """The node with this name or title, if any. A name that fits several is refused."""
        matches = (
            self._tidy.get(tidy(name)),
            self._folded.get(fold(name)),
            self._titles.get(fold(name)),
        )
        return _only(name, matches, self._names)

    def __getitem__(self, name: str) -> int:
        node = self.find(name)
        if node is None:
            raise InputError(f"{tidy(name)!r} is not a node. {suggestion(name, self._names)}")
        return node

    @cached_property
    def states(self) -> list[StateNames]:
        return [StateNames(node) for node in self.nodes]

    def assignments(self, text: str) -> dict[int, int]:
        """The state of each node in 'A=a; B=b' or 'A=a, B=b'."""
        assigned: dict[int, int] = {}
        for part in filter(str.strip, self._parts(text)):
            node, label = self.split(part)
            if label is None:
                name = self._names[node]
                raise InputError(
                    f"{name!r} needs a state, as in {name}={self.nodes[node].states[0]}."
                )
            if node in assigned:
                raise InputError(f"{self._names[node]!r} is given twice in {text!r}.")
            assigned[node] = self.states[node][label]
        return assigned

    def _parts(self, text: str) -> list[str]:
        """The text cut into assignments.

        Names may hold commas and equals signs, as `CO2=>=7.5` does, so the text is cut only where
        a node's name and an equals sign follow.
        """
        first, *rest = re.split(r"([;,])", text.strip().strip(";,"))
        parts = [first]
        for separator, piece in zip(rest[::2], rest[1::2]):
            if "=" in parts[-1] and self._starts_assignment(piece, parts[-1]):
                parts.append(piece)
            else:
                parts[-1] += separator + piece
        return parts

    def _starts_assignment(self, piece: str, previous: str) -> bool:
        """Whether the text after a separator is a new assignment, and not more of the last one."""
        if "=" in piece and self.knows(piece.partition("=")[0]):
            return True
        node, label = self.split(previous)
        return label is not None and self.states[node].find(label) is not None and "=" in piece

    def split(self, text: str) -> tuple[int, str | None]:
        """The node and the label of 'A=a', or of 'A' alone."""
        if self.knows(text):
            return self[text], None
        cuts = [match.start() for match in re.finditer("=", text)]
        first_cut = cuts[0] if cuts else len(text)
        cut = next((at for at in cuts if self.knows(text[:at])), first_cut)
        return self[text[:cut]], text[cut + 1 :]

    def query(self, text: str) -> tuple[int, int | None, str]:
        """The target, any state of it, and the evidence's text, in 'Y=y | A=a' or 'P(Y | A=a)'."""
        text = text.strip()
        if (wrapped := _PROBABILITY_OF.fullmatch(text)) and not self.knows(text):
            text = wrapped[1]
            if _ANOTHER_PROBABILITY.search(text):
                raise InputError("write a contrast as Y=y | A=a vs A=b.")
        # A name may itself hold a bar, so the first cut that leaves a valid event is taken.
        cuts = [*(match.start() for match in re.finditer(r"\|", text)), len(text)]
        errors = []
        for cut in cuts:
            try:
                node, label = self.split(text[:cut])
                state = None if label is None else self.states[node][label]
                return node, state, text[cut + 1 :]
            except InputError as error:
                errors.append(error)
        raise errors[0]
