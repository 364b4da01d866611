"""The pseudo-counts that a class of Dirichlets allows at one size, and their extremes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.rows import VANISHING, RowSets, best_mean
from bnrobust.ldr.layout import Layout
from bnrobust.model.completions import OpenCounts
from bnrobust.support.arrays import Bools, Floats, Ints

CellTerm = Callable[[Floats, Ints], Floats]
"""From pseudo-counts and the cells that have them, to a convex term of 0 or more for each."""

# A member that is named keeps this much of each weight, so that its distance can be computed.
_LEAST_SHARE = 1e-6
_WIDEST_FOR_CORNERS = 4
_MOST_EVENTS = 2**22
_WIDEST_FOR_EVENTS = 12


class Shifts(NamedTuple):
    """The total variation between each row's mean under a member and its present one."""

    attained: Floats
    bound: Floats
    direction: Floats
    """For each cell, which way the member that attains it goes."""


@dataclass(frozen=True, eq=False)
class Members:
    sets: RowSets
    """With one set, for the one size."""
    alpha: Floats
    """The functioning prior's pseudo-counts."""

    @property
    def layout(self) -> Layout:
        return self.sets.layout

    @property
    def strength(self) -> Floats | None:
        """Each row's total, if all members have the same."""
        return None if self.sets.strength is None else self.layout.max(self.sets.strength[:, 0])

    @cached_property
    def _weights(self) -> Floats:
        return np.array([self.sets.low[:, 0], self.sets.high[:, 0]])

    def _scale(self, total_weight: Floats, cells: Ints | slice) -> Floats | float:
        """What turns weights into pseudo-counts, in the rows of these cells."""
        return 1.0 if self.sets.strength is None else self.sets.strength[cells, 0] / total_weight

    @cached_property
    def _ends_and_rests(self) -> Floats:
        rests = np.array([self.layout.rest(weights) for weights in self._weights[::-1]])
        return np.array([self._weights, rests]) * self._scale(self._weights + rests, slice(None))

    @property
    def ends(self) -> Floats:
        """Each cell's least and greatest pseudo-count."""
        return self._ends_and_rests[0]

    @property
    def rests(self) -> Floats:
        """The most that the rest of the row has at the first end, and the least at the other."""
        return self._ends_and_rests[1]

    @property
    def changes(self) -> Floats:
        """The most by which a member's pseudo-count differs from the functioning prior's."""
        return np.abs(self.ends - self.alpha).max(axis=0)

    def furthest(
        self, direction: Floats, least_share: float = _LEAST_SHARE, step: float = 1.0
    ) -> Floats:
        """The pseudo-counts of the member that goes furthest in each cell's direction.

        With a `step` below 1, its weights go only that part of the way.
        """
        centre = self.sets.centre
        corner = np.maximum(self.sets.corner(direction[:, None]), centre * least_share)
        return self.sets.pseudo_counts(step * corner + (1 - step) * centre)[:, 0]

    def limit_of_sum(self, term: CellTerm) -> Floats:
        """For each row, a limit of the sum of its terms. Any leading axes of those are kept."""
        at_least, at_most = (term(end, np.arange(self.layout.cells)) for end in self.ends)
        largest = np.maximum(at_least, at_most)
        if self.strength is None:
            return self.layout.sum(largest)
        # Both of these hold anyway, and they contain the rounding of a steep chord.
        limits = self.layout.max(largest), self.layout.sum(largest)
        return np.clip(self._sum_of_chords(at_least, at_most), *limits)

    def _sum_of_chords(self, at_least: Floats, at_most: Floats) -> Floats:
        """A convex term lies below its chord, and the sum of a row's chords is a linear score.

        The terms reach it if the row has two cells, or if any cell can take the whole strength.
        """
        layout = self.layout
        least, most = self.ends
        slopes = (at_most - at_least) / np.where(most > least, most - least, np.inf)
        scores = slopes.reshape(-1, layout.cells).T
        best = np.zeros((layout.rows, scores.shape[1]))
        for cells in layout.cells_by_width:
            low, high = self._weights[:, cells, None]
            best[layout.row_of[cells[0]]] = best_mean(low, high, scores[cells])
        at_zero = layout.sum(at_least - slopes * least)
        return at_zero + best.T.reshape(at_zero.shape) * self.strength

    def close_limit_of_sum(self, term: CellTerm) -> Floats:
        """The same, but exact in narrow rows too, where every corner is tried."""
        limit = self.limit_of_sum(term)
        if self.strength is None or (self._weights[0] <= VANISHING * self._weights[1]).all():
            return limit
        for cells in self.layout.cells_by_width:
            if 2 < len(cells) <= _WIDEST_FOR_CORNERS:
                low, high = self._weights[:, cells, None]
                corners = np.where(_all_events(len(cells))[:, None], high, low)
                corners *= self._scale(corners.sum(axis=0), cells[..., None])
                sums = term(corners, cells[..., None]).sum(axis=-3)
                limit[..., self.layout.row_of[cells[0]]] = sums.max(axis=-1)
        return limit

    def shifts(self, mean: Floats, gaps: OpenCounts | None = None) -> Shifts:
        """How far members move each row from this mean, with any gaps completed at their worst.

        A total variation is the greatest gain of any event, that is of any set of a row's cells.
        """
        attained, bound = np.zeros((2, self.layout.rows))
        direction = np.zeros(self.layout.cells)
        for cells in self.layout.cells_by_width:
            width, count = cells.shape
            rows = self.layout.row_of[cells[0]]
            tries_all = width <= _WIDEST_FOR_EVENTS and count * 2**width <= _MOST_EVENTS
            events = _all_events(width) if tries_all else _some_events(width)
            gains = np.maximum(
                self._greatest_chances(cells, events, gaps) - mean[cells].T @ events, 0
            )
            attained[rows] = gains.max(axis=1)
            bound[rows] = attained[rows] if tries_all else _from_single_cells(gains, width)
            direction[cells] = np.where(events[:, gains.argmax(axis=1)], 1.0, -1.0)
        return Shifts(attained, bound, direction)

    def _greatest_chances(self, cells: Ints, events: Bools, gaps: OpenCounts | None) -> Floats:
        """The greatest posterior mean of each event in each of these rows, as rows × events."""
        low, high = self._weights[:, cells]
        counts = self.sets.counts[cells, 0]
        inside = high.T @ events
        outside = low.T @ ~events
        scale = self._scale(inside + outside, cells[0, :, None])
        inside = inside * scale + counts.T @ events
        outside = outside * scale + counts.T @ ~events
        if gaps:
            showing = gaps.showing[cells] * (high + counts > 0)
            inside += showing.T @ events + gaps.lacking[cells[0], None] * (inside > 0)
        return inside / (inside + outside)


def _all_events(width: int) -> Bools:
    """Cells × events: every set of a row's cells that leaves some in and, if it can, some out."""
    return (np.arange(1, max(2**width - 1, 2)) >> np.arange(width)[:, None]) % 2 > 0


def _some_events(width: int) -> Bools:
    """Cells × events: each single cell, then all but each, then the runs from either end."""
    single = np.eye(width, dtype=bool)
    runs = np.tri(width, dtype=bool)
    return np.hstack([single, ~single, runs, ~runs])


def _from_single_cells(gains: Floats, width: int) -> Floats:
    """A limit of every event's gain, from the gains of `_some_events`."""
    rise = gains[:, :width]
    fall = gains[:, width : 2 * width]
    limits = [rise.sum(axis=1), fall.sum(axis=1), np.maximum(rise, fall).sum(axis=1) / 2]
    return np.minimum(np.min(limits, axis=0), 1.0)
