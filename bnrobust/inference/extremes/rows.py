"""The rows that the members of a class of Dirichlets give a fitted network.

Arrays are cells × sets, so that many sizes of a class, or many parts of it, are handled at once.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnrobust.ldr.layout import Layout
from bnrobust.support.arrays import Bools, Floats, Ints

VANISHING = 1e-15
"""The share of a weight that stands for none, since 0 would forbid its cell."""


class Boxes(NamedTuple):
    """The rows base + share · w/Σw, for all w from low to high."""

    low: Floats
    high: Floats
    base: Floats
    share: Floats


@dataclass(frozen=True, eq=False)
class RowSets:
    """Each cell has a weight from `low` to `high`, whatever the weights of the others are."""

    layout: Layout
    centre: Floats
    """The weights of the functioning prior's mean, as one column."""
    low: Floats
    high: Floats
    counts: Floats
    """The records in each cell, as one column."""
    strength: Floats | None = None
    """What a row's weights are scaled to add up to. If None, they are its pseudo-counts."""

    def total(self, values: Floats) -> Floats:
        """For each cell, the sum of its row."""
        return self.row_sums(values)[self.layout.row_of]

    def row_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.layout.offsets[:-1], axis=0)

    def pseudo_counts(self, weights: Floats) -> Floats:
        """The prior of the member that has these weights."""
        return weights if self.strength is None else self.strength * weights / self.total(weights)

    def theta(self, weights: Floats) -> Floats:
        """The fitted rows of the member that has these weights."""
        parameters = self.pseudo_counts(weights) + self.counts
        return parameters / self.total(parameters)

    def corner(self, sides: Floats | Ints) -> Floats:
        """The weights that are high where `sides` is 1, central at 0, and low at −1."""
        way = np.abs(sides)
        return (1 - way) * self.centre + way * np.where(sides > 0, self.high, self.low)

    def sides_of(self, weights: Floats) -> Floats:
        """The inverse of `corner`."""
        room = np.where(weights > self.centre, self.high - self.centre, self.centre - self.low)
        return np.divide(weights - self.centre, room, out=np.zeros(weights.shape), where=room > 0)

    def of_rows(self, rows: Ints) -> "RowSets":
        """The same for only some of the rows."""
        cells = self.layout.cells_of(rows)
        strength = None if self.strength is None else self.strength[cells]
        parts = (part[cells] for part in (self.centre, self.low, self.high, self.counts))
        centre, low, high, counts = parts
        return RowSets(self.layout.of_rows(rows), centre, low, high, counts, strength)

    def freeing(self, cells: Bools) -> "RowSets":
        """The members that keep the functioning prior's weights in all other cells."""
        low = np.where(cells, self.low, self.centre)
        return replace(self, low=low, high=np.where(cells, self.high, self.centre))

    def pinned(self, sides: Ints) -> "RowSets":
        """The members that are high where `sides` is positive, and low where it is negative."""
        low = np.where(sides > 0, self.high, self.low)
        return replace(self, low=low, high=np.where(sides < 0, self.low, self.high))

    @cached_property
    def boxes(self) -> Boxes:
        if self.strength is None:
            ones = np.ones_like(self.counts)
            return Boxes(self.low + self.counts, self.high + self.counts, 0 * ones, ones)
        total = self.strength + self.total(self.counts)
        return Boxes(self.low, self.high, self.counts / total, self.strength / total)

    def best_sides(self, scores: Floats) -> Ints:
        """Each cell's side in the rows that maximise Σ θⱼ·scoreⱼ; 0 where it makes no odds."""
        sides = np.zeros(scores.shape, np.int8)
        for cells in self.layout.cells_by_width:
            own = scores[cells]
            excess = own - best_mean(self.boxes.low[cells], self.boxes.high[cells], own)
            # Rounding must not pick a side for a row whose scores are equal.
            spread = np.ptp(own, axis=0) > 1e-12 * np.abs(own).max(axis=0)
            sides[cells] = np.where(own == own.max(axis=0), 1, np.where(excess > 0, 1, -1)) * spread
        return sides


def best_mean(low: Floats, high: Floats, scores: Floats) -> Floats:
    """The greatest Σ wⱼ·scoreⱼ / Σ wⱼ over the first axis, for weights from low to high.

    Every cell that scores above the present mean goes high and the rest go low, until the mean
    stops rising (Dinkelbach, 1967).
    """
    if len(scores) == 2:
        first, second = scores
        least = low[0] / (low[0] + high[1])
        most = high[0] / (high[0] + low[1])
        rest_least = high[1] / (low[0] + high[1])
        rest_most = low[1] / (high[0] + low[1])
        return np.maximum(least * first + rest_least * second, most * first + rest_most * second)
    mean = _mean(low + high, scores)
    for _ in range(len(scores)):
        raised = np.maximum(_mean(np.where(scores > mean, high, low), scores), mean)
        if np.array_equal(raised, mean):
            break
        mean = raised
    return mean


def _mean(weights: Floats, scores: Floats) -> Floats:
    return np.einsum("i...,i...->...", weights, scores) / weights.sum(axis=0)
