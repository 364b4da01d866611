"""What a prior provides, and what a class of priors does.

Log densities are taken against ∏ dθⱼ/θⱼ and up to a constant, so a Dirichlet's is Σ αⱼ log θⱼ.
Arrays of log θ have the cells on their last axis, and −∞ in the impossible ones.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from bnrobust.inference.extremes.rows import RowSets
from bnrobust.ldr.layout import Groups, Layout
from bnrobust.model.network import Network
from bnrobust.support.arrays import Bools, Floats, Ints


class Prior(Protocol):
    """One distribution over all the tables. These few methods let every verb work with it."""

    @property
    def support(self) -> Bools:
        """The cells that it allows."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed in building it, for the reader of a result."""

    @property
    def blocks(self) -> Ints:
        """For each row, the first of the rows that depend on each other and include it."""

    def log_density(self, logs: Floats) -> Floats:
        """Each row's term of the log density at log θ. Only the sum over a block means anything."""

    def log_normaliser(self, rows: Bools) -> float:
        """The log of the density's integral over these rows, which are all those that can vary."""

    def slopes(self, log_low: Floats, log_high: Floats) -> tuple[Floats, Floats]:
        """The least and greatest derivative of the log density by each log θⱼ, over a box."""

    def log_draws(self, count: int, rng: np.random.Generator, rows: Ints | None = None) -> Floats:
        """Independent draws of log θ, for the cells of these rows or of all."""

    def update(self, logs: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        """One Markov step from each line of log θ, which keeps the posterior given these counts."""

    def mean(self) -> Floats:
        """Each cell's prior mean."""

    def stand_in(self, counts: Floats) -> Floats:
        """The pseudo-counts of the Dirichlet that acts most like it, given about these counts."""

    def scaled(self, network: Network, factor: float) -> "Prior":
        """The prior of the same kind and centre that is `factor` times as strong."""

    def tilted(self, factors: Floats) -> "Prior":
        """The prior of the same kind and strength, centred on θ·factor / Σθ·factor in each row."""


class LogSpread(NamedTuple):
    """How far h = log g/f varies for any member, over some rows that depend on each other."""

    sd: float
    """A limit of the sd of h."""
    reach: Floats
    """A limit of |h − E h| at each of many posterior draws."""


@dataclass(frozen=True)
class PriorClass(ABC):
    """All priors within a `size` of the functioning one. Every bound holds for every member.

    `alpha` is the functioning prior's pseudo-counts, and `sd` is each cell's posterior sd under it,
    or 0 for a cell that cannot vary.
    """

    size: float

    sizes: ClassVar[Floats]
    """The sizes to try, in rising order, when looking for the largest that is robust."""
    needs_pseudo_counts: ClassVar[bool] = False
    """Whether the class lies only around a Dirichlet prior."""
    notes: ClassVar[tuple[str, ...]] = ()

    @property
    def shrinks_with_records(self) -> bool:
        """Whether enough records bring all the members' posteriors together."""
        return True

    def resized(self, size: float) -> Self:
        return replace(self, size=size)

    @abstractmethod
    def terms(self, layout: Layout, alpha: Floats, counts: Floats, sd: Floats) -> Floats:
        """The terms of `bound` and `chi`, as 2 × … × rows. They add up over independent rows."""

    @abstractmethod
    def bound(self, terms: Floats) -> Floats:
        """A bound on the distance between the functioning posterior and any member's."""

    @abstractmethod
    def chi(self, terms: Floats) -> Floats:
        """A bound on the sd of g/f under f. No mean moves by more than that many of its own sds."""

    @abstractmethod
    def linked_limits(
        self, terms: Floats, linked_terms: Floats, spread: Callable[[], LogSpread | None]
    ) -> tuple[Floats, Floats]:
        """`bound` and `chi` for independent rows together with rows that depend on each other."""

    @abstractmethod
    def separation(
        self, layout: Layout, alpha: Floats, counts: Floats, box: tuple[Floats, Floats]
    ) -> Floats:
        """For each row, a limit of any member's separation over a box, whose edges are logs."""

    def ldr_bound(
        self, layout: Layout, alpha: Floats, counts: Floats, groups: Groups
    ) -> Floats | None:
        """For groups of conjugate rows, the bound from separations, if it is not just `bound`."""
        return None

    def row_sets(
        self, layout: Layout, alpha: Floats, counts: Floats, sizes: Floats
    ) -> RowSets | None:
        """The rows of its members at each of these sizes, if they are independent Dirichlets."""
        return None

    def mean_range(self, values: Floats, weights: Floats) -> tuple[Floats, bool] | None:
        """Limits of the mean of weighted posterior draws, and whether members attain them."""
        return None


def local_dirichlet(
    layout: Layout,
    start: Floats,
    counts: Floats,
    slope_and_strength: Callable[[Floats], tuple[Floats, Floats]],
) -> Floats:
    """The pseudo-counts that have a prior's slope and curvature at the peak of its posterior.

    At a θ, `slope_and_strength` gives the log density's derivative by each log θⱼ, and for each
    row the total of the Dirichlet that bends as much.
    """
    theta = start
    possible = start > 0
    for _ in range(30):
        slope, strength = slope_and_strength(theta)
        centred = strength[layout.row_of] * theta
        pull = slope * possible
        alpha = np.maximum(centred + pull - theta * layout.total(pull), centred / 20)
        theta = layout.normalise(np.sqrt(theta * layout.normalise(alpha + counts * possible)))
    return alpha


def merged_blocks(leaders: Sequence[Ints]) -> Ints:
    """For each row, the first of all the rows that are linked to it, directly or through others.

    Each array of `leaders` links every row to one row, which may be itself.
    """
    from scipy.sparse.csgraph import connected_components  # slow to import

    rows = len(leaders[0])
    ends = np.concatenate(leaders), np.tile(np.arange(rows), len(leaders))
    links = Groups((np.ones(len(ends[0])), ends), shape=(rows, rows))
    component = connected_components(links, directed=False)[1]
    return np.unique(component, return_index=True)[1][component]
