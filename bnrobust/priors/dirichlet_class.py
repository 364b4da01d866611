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
from bnrobust.model.completions import OpenCounts
from bnrobust.priors.base import LogSpread, PriorClass
from bnrobust.priors.members import CellTerm, Members
from bnrobust.support.arrays import Bools, Floats

_EFFECTIVE_DRAWS = 400
_ROUNDING = 1e-13
_HUGE = 1e100


class DirichletClass(PriorClass):
    """Product Dirichlets around a Dirichlet prior, whose rows vary separately."""

    needs_pseudo_counts = True

    @abstractmethod
    def row_sets(self, layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets: ...

    def around(self, layout: Layout, alpha: Floats, counts: Floats) -> Members:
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

        def in_cells(term: Callable[[Floats, Floats], Floats]) -> CellTerm:
            return lambda beta, at: term(a[..., at], beta - alpha[at]) * varies[..., at]

        divergence = members.close_limit_of_sum(in_cells(_divergence))
        cells = np.array([divergence, members.limit_of_sum(in_cells(_log_square))])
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
        widths = box[1] - box[0]
        return members.close_limit_of_sum(lambda beta, at: np.abs(beta - alpha[at]) * widths[at])

    def ldr_bound(self, layout: Layout, alpha: Floats, counts: Floats, groups: Groups) -> Floats:
        members = self.around(layout, alpha, counts)
        own = members.ends + counts
        rest = members.rests + layout.rest(counts)
        tails = np.array([own[0], rest[0], own[1], rest[1]])
        return neighbourhood_ldr_bound(layout, alpha + counts, members.changes, tails, groups)


def divergence_over_completions(members: Members, gaps: OpenCounts) -> Floats:
    """For each row, a limit of J between any completion under α and any under any member.

    Each posterior is a mixture over completions, so the two are no further apart than that.
    """
    counts = members.sets.counts[:, 0]
    possible = members.alpha + counts > 0
    a = np.where(possible, members.alpha + counts, 1.0)
    least, most = members.ends - members.alpha
    added = gaps.showing + gaps.lacking
    terms = np.maximum(_divergence(a, most + added), _divergence(a + added, least - added))
    return members.layout.sum(terms * possible)


def _divergence(a: Floats, delta: Floats) -> Floats:
    """δ(ψ(a + δ) − ψ(a)): the term of J for a parameter that moves from a to a + δ."""
    a, delta = np.broadcast_arrays(a, delta)
    term = delta * digamma_rise(a, np.maximum(a + delta, 1e-200), delta)
    return np.where(a + delta > 0, np.minimum(term, _HUGE), _HUGE)


def _log_square(a: Floats, delta: Floats) -> Floats:
    """A limit of its term of log E_f[(g/f)²], which is a second difference of log Γ."""
    # The second derivative of log Γ falls.
    lowest = np.minimum(a, a + 2 * delta)
    term = delta**2 * special.zeta(2, np.maximum(lowest, 1e-100))
    return np.where(lowest > 0, np.minimum(term, _HUGE), _HUGE)


def _total_terms(a: Floats, delta: Floats) -> Floats:
    """Lower limits of the same two terms for a row's total."""
    delta = np.maximum(delta, a * (_ROUNDING - 1)) * (a > 0)
    a = np.where(a > 0, a, 1.0)
    log_square = delta**2 * special.zeta(2, np.maximum(a, a + 2 * delta))
    return np.array([_divergence(a, delta), log_square])


def _linked_bound(spread: LogSpread | None) -> float:
    """With X = h − E h and |X| ≤ R, the distance is at most ½ sd(X) + E[eᴿ − 1 − R]."""
    if spread is None or spread.reach.max() > 30:
        return 1.0
    excess = np.expm1(spread.reach) - spread.reach
    margin = BOUND_ERRORS * excess.std() / np.sqrt(_EFFECTIVE_DRAWS)
    return float(min(spread.sd / 2 + excess.mean() + margin, 1.0))
