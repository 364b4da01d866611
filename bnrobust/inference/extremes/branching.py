"""Tightening a bound by splitting the class: a cell that is wanted both ways goes each way in turn.

A monotone quantity is greatest where every weight is at an end of its range, so no member that
counts is lost. What is tightened is a *mark*: any number whose larger values are safer, such as the
level that is not passed, or minus the log of the size of the class.
"""

from collections.abc import Callable

import numpy as np

from bnrobust.inference.extremes.relaxation import Relaxation
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.support.arrays import Floats, Ints

Claim = Callable[[Floats], tuple[RowSets, Floats]]
"""From marks to the rows and the levels for which each claims that no member reaches the level."""

# Work is counted in table entries. One step of a pass takes as long as this many, however small.
_STEP = 1500
_ENTRIES_AT_ONCE = 400_000
# A bound that is nearer to 0 may have lost its positive terms.
_UNDERFLOW = 1e-280
_FIRST_MARKS = (np.array([0, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.6, 0.95, 1]), np.linspace(0, 1, 5))
_LATER_MARKS = (np.linspace(0, 1, 3),)


class Branching:
    """The parts into which the class is split so far, each with a mark that is safe for it.

    There is one part to start with for each column of `aims`, and `safe` must hold for them all.
    """

    def __init__(self, relaxation: Relaxation, aims: Floats, claim: Claim, safe: float) -> None:
        self._relaxation = relaxation
        self._aims = aims
        self._claim = claim
        self._layout = relaxation.quantity.layout
        self._aim_of: Ints = np.arange(aims.shape[1])
        self._safe: Floats = np.full(aims.shape[1], safe)
        self._pins = np.zeros((self._layout.cells, aims.shape[1]), np.int8)
        self._wanted = self._pins.copy()
        self._split_on: Ints | None = None
        self.work = 0.0

    @property
    def mark(self) -> float:
        """The mark that is safe for the whole class."""
        return float(self._safe.max())

    def suspects(self, count: int) -> tuple[Floats, Floats]:
        """The aims and sides that the least safe parts want. A better witness may lie near them."""
        worst = np.argsort(-self._safe, kind="stable")[:count]
        return self._aims[:, self._aim_of[worst]], self._wanted[:, worst].astype(float)

    def tighten(self, goal: float, tolerance: float, work: float) -> None:
        """Split the least safe parts until all are near a goal, or the work so far is too much."""
        if self.mark <= goal:
            return
        if self._split_on is None:
            self._split_on = self._settle(np.arange(len(self._safe)), goal, _FIRST_MARKS)
        part_cost = 2 * (len(_LATER_MARKS[0]) + 3) * self._relaxation.entries
        while self.mark > goal + tolerance and self._split_on[self._safe.argmax()] >= 0:
            affordable = min(work - self.work, 8 * _ENTRIES_AT_ONCE) // part_cost
            if affordable < 1:
                break
            unsafe = np.flatnonzero((self._safe > goal + tolerance) & (self._split_on >= 0))
            # Splitting far more parts than there are steps to pay for would waste the work.
            count = min(affordable, max(self._pass_cost(0) * 8 // part_cost, len(unsafe) // 4, 1))
            parts = self._split(unsafe[np.argsort(-self._safe[unsafe])[: int(count)]])
            self._split_on[parts] = self._settle(parts, goal, _LATER_MARKS)

    def _pass_cost(self, sets: int) -> int:
        return len(self._relaxation.steps) * _STEP + self._relaxation.entries * sets

    def _split(self, parts: Ints) -> Ints:
        """Put each part's cell low, and add a part with it high. Give the places of both kinds."""
        assert self._split_on is not None
        cells = self._split_on[parts]
        rows = self._layout.row_of[cells]
        pins = np.zeros((self._layout.cells, len(parts)), np.int8)
        # The weights of a row are never best all high or all low.
        pairs = np.flatnonzero(self._layout.widths[rows] == 2)
        pins[2 * self._layout.offsets[rows[pairs]] + 1 - cells[pairs], pairs] = -1
        pins[cells, np.arange(len(parts))] = 1
        added = np.arange(len(parts)) + len(self._safe)
        self._pins = np.hstack([self._pins, self._pins[:, parts] + pins])
        self._pins[:, parts] -= pins
        self._wanted = np.hstack([self._wanted, pins])
        self._aim_of, self._safe, self._split_on = (
            np.append(own, own[parts]) for own in (self._aim_of, self._safe, self._split_on)
        )
        return np.append(parts, added)

    def _arguments(self, parts: Ints, marks: Floats) -> tuple[RowSets, Floats, Floats]:
        rows, levels = self._claim(marks)
        self.work += self._pass_cost(len(parts))
        return rows.pinned(self._pins[:, parts]), self._aims[:, self._aim_of[parts]], levels

    def _batches(self, count: int) -> list[Ints]:
        at_once = max(_ENTRIES_AT_ONCE // self._relaxation.entries, 1)
        return np.split(np.arange(count), range(at_once, count, at_once))

    def _excess(self, parts: Ints, marks: Floats) -> Floats:
        """The bound for each part at each of its marks, which are tries × parts."""
        each = np.tile(parts, len(marks))
        found = [
            self._relaxation.excess(*self._arguments(each[some], marks.ravel()[some]))
            for some in self._batches(marks.size)
        ]
        return np.concatenate(found).reshape(marks.shape)

    def _settle(self, parts: Ints, goal: float, rounds: tuple[Floats, ...]) -> Ints:
        """Lower these parts' marks towards the goal, and give each a cell to split on, or −1."""
        split_on = np.full(len(parts), -1)
        still = np.arange(len(parts))
        unsafe = np.full(len(parts), goal)
        for shares in rounds:
            marks = unsafe + shares[:, None] * (self._safe[parts[still]] - unsafe)
            excess = self._excess(parts[still], marks)
            holds = excess < -_UNDERFLOW
            holds[-1] = True
            first = holds.argmax(axis=0)
            self._safe[parts[still]] = marks[first, np.arange(len(still))]
            open_ = np.flatnonzero(first)
            if not open_.size:
                return split_on
            still = still[open_]
            unsafe = marks[first[open_] - 1, open_]
            over = excess[first[open_] - 1, open_]
            under = np.minimum(excess[first[open_], open_], -2 * _UNDERFLOW)
        # The bound is convex in the level, so there the mark at which its chord crosses is safe.
        share = np.clip(over / (over - under) * (1 + 1e-6) + 1e-9, 0, 1)
        marks = unsafe + share * (self._safe[parts[still]] - unsafe)
        for some in self._batches(len(still)):
            split_on[still[some]] = self._try(parts[still[some]], marks[some])
        return split_on

    def _try(self, parts: Ints, marks: Floats) -> Ints:
        """Keep those of the marks that hold, and find the cell that is most wanted both ways."""
        excess, wishes = self._relaxation.wishes(*self._arguments(parts, marks))
        self.work += 2 * self._pass_cost(len(parts))
        self._safe[parts] = np.where(excess < -_UNDERFLOW, marks, self._safe[parts])
        pins = self._pins[:, parts]
        self._wanted[:, parts] = np.where(pins, pins, np.sign(wishes.high - wishes.low))
        torn = np.minimum(*wishes) + 1e-9 * np.maximum(*wishes)
        torn[pins != 0] = 0
        return np.where(torn.max(axis=0) > 0, torn.argmax(axis=0), -1)
