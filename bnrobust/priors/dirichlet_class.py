"""Classes whose members are product Dirichlets. All their figures follow from `row_sets`."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import special

from bnrobust.inference.extremes.rows import RowSets
from bnrobust.ldr.bounds import divergence_bound, neighbourhood_ldr_bound
from bnrobust.ldr.estimates import BOUND_ERRORS
from bnrobust.ldr.gamma import digamma_rise
from bnrobust.ldr.layout import Groups, Layout
from bnrobust.priors.base import LogSpread, PriorClass
from bnrobust.priors.shares import Shares
from bnrobust.support.arrays import Bools, Floats

_EFFECTIVE_DRAWS = 400
_ROUNDING = 1e-13
# A member that is named keeps this much of each weight, so that its distance can be computed.
_LEAST_SHARE = 1e-6


class DirichletClass(PriorClass):
    """Product Dirichlets around a Dirichlet prior, whose rows vary separately."""

    needs_pseudo_counts = True

    @abstractmethod
    def row_sets(self, layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets: ...

    def around(self, layout: Layout, alpha: Floats, counts: Floats) -> "Members":
        """Its members at its own size."""
        return Members(self.row_sets(layout, alpha, counts, np.array([self.size])), alpha)

    def terms(self, layout: Layout, alpha: Floats, counts: Floats, sd: Floats) -> Floats:
        """Limits of the divergence J and of log E_f[(g/f)²].

        Each is a sum of convex terms for the cells, less a term for the row's total.
        """
        varies = sd > 0
        ever: Bools = varies.reshape(-1, layout.cells).sum(axis=0) > 0
        possible = ever | (layout.total(ever) == 0)
        members = self.around(layout, alpha * possible, 1.0 * ever)
        a = np.where(varies, alpha + counts, 1e12)
        at_ends = [_cell_terms(a, end - alpha) * varies for end in members.ends]
        cells = members.greatest_sum(*at_ends)
        if members.strength is None:
            return cells
        totals = _total_terms(layout.sum(a * varies), members.strength - layout.sum(alpha))
        return np.maximum(cells * (1 + _ROUNDING) - totals, 0.0)

    def bound(self, terms: Floats) -> Floats:
        return divergence_bound(terms[0])

    def chi(self, terms: Floats) -> Floats:
        return np.sqrt(np.expm1(np.minimum(terms[1], 600)))

    def linked_limits(
        self, terms: Floats, linked_terms: Floats, spread: Callable[[], LogSpread | None]
    ) -> tuple[Floats, Floats]:
        bound = self.bound(terms)
        return bound + _linked_bound(spread()) * (1 - bound), np.full(bound.shape, np.inf)

    def separation(
        self, layout: Layout, alpha: Floats, counts: Floats, box: tuple[Floats, Floats]
    ) -> Floats:
        members = self.around(layout, alpha, counts)
        return members.greatest_sum(*np.abs(members.ends - alpha) * (box[1] - box[0]))

    def ldr_bound(self, layout: Layout, alpha: Floats, counts: Floats, groups: Groups) -> Floats:
        members = self.around(layout, alpha, counts)
        own = members.ends + counts
        rest = members.rests + layout.rest(counts)
        tails = np.array([own[0], rest[0], own[1], rest[1]])
        return neighbourhood_ldr_bound(layout, alpha + counts, members.changes, tails, groups)


class Members:
    """The pseudo-counts that a class allows at one size."""

    def __init__(self, sets: RowSets, alpha: Floats) -> None:
        self.sets = sets
        self.alpha = alpha
        self.layout = sets.layout
        self._shares = Shares(sets.layout, sets.low[:, 0], sets.high[:, 0])
        scale = 1.0 if sets.strength is None else sets.strength[:, 0] / self._shares.totals
        self.ends = np.array([self._shares.low, self._shares.high]) * scale
        """Each cell's least and greatest pseudo-count."""
        self.rests = self._shares.rests * scale
        """The most that the rest of its row has with the first, and the least with the second."""

    @property
    def strength(self) -> Floats | None:
        """Each row's total, if all members have the same."""
        return None if self.sets.strength is None else self.layout.max(self.sets.strength[:, 0])

    @property
    def changes(self) -> Floats:
        """The most by which a member's pseudo-count differs from the functioning prior's."""
        return np.abs(self.ends - self.alpha).max(axis=0)

    def greatest_sum(self, at_least: Floats, at_most: Floats) -> Floats:
        """For each row, a limit of Σ uⱼ(βⱼ), given convex uⱼ ≥ 0 at the `ends`."""
        if self.sets.strength is None:
            return self.layout.sum(np.maximum(at_least, at_most))
        return self._shares.greatest_sum(at_least, at_most)

    def furthest(self, direction: Floats) -> Floats:
        """The pseudo-counts of the member that goes furthest in each cell's direction."""
        weights = np.maximum(self.sets.corner(direction[:, None]), self.sets.centre * _LEAST_SHARE)
        return self.sets.pseudo_counts(weights)[:, 0]

    def largest_moves(self) -> Floats:
        """How far some member moves each cell's mean, and none further, in conjugate rows."""
        counts = self.sets.counts[:, 0]
        own = self.ends + counts
        means = own / (own + self.rests + self.layout.rest(counts))
        return np.abs(means - self.layout.normalise(self.alpha + counts)).max(axis=0)


def _cell_terms(a: Floats, delta: Floats) -> Floats:
    """Limits of the two terms of a cell whose posterior parameter moves from a to a + δ."""
    delta = np.broadcast_to(delta, a.shape)
    divergence = delta * digamma_rise(a, np.maximum(a + delta, 1e-300), delta)
    # log Γ is convex with a falling second derivative, which limits its second difference.
    lowest = np.minimum(a, a + 2 * delta)
    log_square = delta**2 * special.zeta(2, np.maximum(lowest, 1e-100))
    terms = np.where([a + delta > 0, lowest > 0], [divergence, log_square], np.inf)
    return np.minimum(terms, 1e100)


def _total_terms(a: Floats, delta: Floats) -> Floats:
    """Lower limits of the same two terms for a row's total."""
    delta = delta * (a > 0)
    a = np.where(a > 0, a, 1.0)
    divergence = delta * digamma_rise(a, np.maximum(a + delta, a * _ROUNDING), delta)
    return np.array([divergence, delta**2 * special.zeta(2, np.maximum(a, a + 2 * delta))])


def _linked_bound(spread: LogSpread | None) -> float:
    """With X = h − E h and |X| ≤ R, the distance is at most ½ sd(X) + E[eᴿ − 1 − R]."""
    if spread is None or spread.reach.max() > 30:
        return 1.0
    excess = np.expm1(spread.reach) - spread.reach
    margin = BOUND_ERRORS * excess.std() / np.sqrt(_EFFECTIVE_DRAWS)
    return float(min(spread.sd / 2 + excess.mean() + margin, 1.0))
