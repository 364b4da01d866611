"""What a search among the priors near the functioning one provides, exactly or by sampling."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.quantity import Quantity
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.inference.extremes.witnesses import Witness
from bnrobust.ldr.layout import Layout
from bnrobust.posterior.base import Posterior
from bnrobust.priors.base import PriorClass
from bnrobust.priors.odds import odds_rows
from bnrobust.results.common import Basis
from bnrobust.results.worst_case import AtFactor
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats, Ints

FACTORS = np.array([1, 1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100, limits.ODDS_FACTOR])
"""The factors of odds at which a conclusion's range is found."""


class Unconfirmed(Exception):
    """Sampling could not tell what a member answers. Its text is the cause."""


class Extent(NamedTuple):
    """The low end of a range, and then the high one."""

    values: Floats
    error: float
    weights: Floats
    """Of the two members, as cells × 2."""
    certified: Floats | None
    reason: str | None
    """Why there is no certificate."""


class Breaking(NamedTuple):
    witness: Witness | None
    error: float
    """Of the witness's size."""
    alone: Witness | None
    """The least in which only one row is off."""
    holds_until: float | None
    reason: str | None
    """Why there is no certificate."""
    curve: list[AtFactor]
    """The range of the witness's aim, or else of the first."""


@dataclass(frozen=True, eq=False)
class Search(ABC):
    """Among the priors near that of `first`, for the extremes of a quantity's predictive value."""

    quantity: Quantity
    first: Posterior
    seed: int

    @property
    @abstractmethod
    def rows(self) -> Ints:
        """The rows whose priors can move the quantity. Arrays of cells are of these rows."""

    @property
    @abstractmethod
    def basis(self) -> Basis: ...

    @abstractmethod
    def sides_now(self) -> Floats:
        """The functioning predictive values, as the quantity's sides × states."""

    def error_now(self, aim: Floats) -> float:
        """The standard error of the functioning value."""
        return 0.0

    @abstractmethod
    def extent(self, aim: Floats, members: PriorClass) -> Extent:
        """The range over a class of Dirichlets."""

    @abstractmethod
    def breaking(self, aims: Floats, level: float) -> Breaking:
        """When one of the aims, which are all below the level now, gets to it. Nearest first."""

    @abstractmethod
    def effects(self, aim: Floats, rows: RowSets, weights: Floats) -> Floats:
        """Each row's part in the change that the member with these weights makes."""

    @cached_property
    def layout(self) -> Layout:
        return self.quantity.network.layout.of_rows(self.rows)

    @cached_property
    def cells(self) -> Ints:
        return self.quantity.network.layout.cells_of(self.rows)

    @cached_property
    def alpha(self) -> Floats:
        """The prior's pseudo-counts, or those of the Dirichlet that is most like it."""
        return self.first.prior.stand_in(0 * self.first.data.counts)[self.cells]

    @cached_property
    def counts(self) -> Floats:
        return self.first.data.informative_counts[self.cells]

    def movable(self, rows: RowSets) -> RowSets:
        """The same, with the given conditions held, since they have no prior."""
        return rows if self.judged.all() else rows.freeing(self.judged[:, None])

    @cached_property
    def judged(self) -> Bools:
        return ~self.quantity.network.given_cells[self.cells]

    def odds(self, sizes: Floats) -> RowSets:
        """The rows of `odds:K` for each of these K."""
        return self.movable(odds_rows(self.layout, self.alpha, self.counts, sizes))

    def rows_of(self, members: PriorClass) -> RowSets:
        rows = members.row_sets(self.layout, self.alpha, self.counts, np.array([members.size]))
        assert rows is not None
        return self.movable(rows)

    def only(self, row: int, sizes: Floats) -> RowSets:
        """The rows of `odds:K` if this one alone is off."""
        return self.odds(sizes).freeing((self.layout.row_of == row)[:, None])

    def factors_alone(self, slopes: Floats, need: float) -> tuple[Floats, Floats]:
        """For a function that is linear in a row's prior mean, the factor that raises it by `need`.

        With the factor K on the cells above the wanted mean τ, Σ mean·K·(slope − τ) must be 0.
        Second comes the share of the need that each row could meet at any factor.
        """
        layout = self.layout
        mean = layout.normalise(self.alpha)
        excess = (slopes - layout.total(mean * slopes)) * self.judged * (mean > 0)
        above = layout.sum(mean * np.maximum(excess - need, 0))
        below = layout.sum(mean * np.maximum(need - excess, 0))
        factors = np.divide(below, above, out=np.full(layout.rows, np.inf), where=above > 0)
        return factors, layout.max(excess) / max(need, 1e-300)
