"""How the cells of many rows lie in one flat vector, and how rows form groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from bnrobust.support.arrays import Bools, Floats, Ints

Groups: TypeAlias = sparse.csr_array
"""A 0/1 matrix with a line for each group (a row, node, clique...) and a column for each row."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Row r holds the cells from offsets[r] up to offsets[r + 1], on an array's last axis."""

    offsets: Ints

    @classmethod
    def of_widths(cls, widths: Ints) -> "Layout":
        """The layout of rows that have these numbers of cells."""
        return cls(np.concatenate([[0], np.cumsum(widths)]).astype(np.int64))

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def cells(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def widths(self) -> Ints:
        """The number of cells in each row."""
        return np.diff(self.offsets)

    @cached_property
    def row_of(self) -> Ints:
        """The row of each cell."""
        return np.repeat(np.arange(self.rows), self.widths)

    @cached_property
    def cells_by_width(self) -> list[Ints]:
        """For each width that a row has, the cells of all such rows, as width × rows."""
        return [
            self.offsets[:-1][self.widths == width] + np.arange(width)[:, None]
            for width in np.unique(self.widths)
        ]

    @cached_property
    def _members(self) -> Groups:
        return grouped(self.row_of, self.rows)

    def span(self, row: int | np.integer[Any]) -> slice:
        """Where one row's cells lie."""
        return slice(int(self.offsets[row]), int(self.offsets[row + 1]))

    def _reduce(self, operation: np.ufunc, values: Floats, empty: float) -> Floats:
        filled = self.widths > 0
        result = np.full((*values.shape[:-1], self.rows), empty)
        result[..., filled] = operation.reduceat(values, self.offsets[:-1][filled], axis=-1)
        return result

    def sum(self, values: Floats | Ints | Bools) -> Floats:
        """The sum of each row."""
        values = np.asarray(values, float)
        if values.ndim == 1 or not values.size:
            return self._reduce(np.add, values, 0.0)
        # Over many short rows this is several times faster than reduceat.
        sums = (self._members @ values.reshape(-1, self.cells).T).T
        return sums.reshape(*values.shape[:-1], self.rows)

    def max(self, values: Floats) -> Floats:
        """The greatest value in each row; −∞ in an empty one."""
        return self._reduce(np.maximum, values, -np.inf)

    def min(self, values: Floats) -> Floats:
        """The least value in each row; ∞ in an empty one."""
        return self._reduce(np.minimum, values, np.inf)

    def any(self, mask: Bools) -> Bools:
        """Whether each row has a marked cell."""
        return self.sum(mask) > 0

    def total(self, values: Floats | Ints | Bools) -> Floats:
        """For each cell, the sum of its row."""
        return self.sum(values)[..., self.row_of]

    def rest(self, values: Floats) -> Floats:
        """For each cell, the sum of the others in its row, exact even beside a huge cell."""
        total = self.total(values)
        dominant = values > 0.75 * total
        return np.where(dominant, self.total(np.where(dominant, 0.0, values)), total - values)

    def normalise(self, values: Floats) -> Floats:
        """The values scaled to sum to 1 in each row."""
        return values / self.total(values)

    def keeping(self, cells: Bools) -> "Layout":
        """The same rows with only these cells; a row may be left empty."""
        return Layout.of_widths(np.bincount(self.row_of[cells], minlength=self.rows))

    def of_rows(self, rows: Ints) -> "Layout":
        """The layout of these rows alone, in that order."""
        return Layout.of_widths(self.widths[rows])

    def cells_of(self, rows: Ints) -> Ints:
        """The cells of these rows, in that order."""
        chosen = self.of_rows(rows)
        moved_by = self.offsets[rows] - chosen.offsets[:-1]
        return np.arange(chosen.cells) + moved_by[chosen.row_of]


def grouped(group_of: Ints, count: int) -> Groups:
    """The groups of a partition, given each member's group."""
    members = np.arange(len(group_of))
    return Groups((np.ones(len(members)), (group_of, members)), shape=(count, len(members)))


def one_group(rows: Ints, among: int) -> Groups:
    """The single group that holds these rows, out of so many."""
    return Groups((np.ones(len(rows)), rows, [0, len(rows)]), shape=(1, among))


def stacked(*levels: Groups) -> Groups:
    """Several sets of groups as one, in order."""
    return sparse.vstack(levels, format="csr")
