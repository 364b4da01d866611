"""The class `within:K`: Dirichlets whose pseudo-counts are within K of the functioning prior's."""

from collections.abc import Callable

import numpy as np
from scipy import special

from bnrobust.inference.extremes.rows import VANISHING, RowSets
from bnrobust.ldr.bounds import divergence_bound, neighbourhood_ldr_bound
from bnrobust.ldr.estimates import BOUND_ERRORS
from bnrobust.ldr.gamma import digamma_rise
from bnrobust.ldr.layout import Groups, Layout
from bnrobust.model.network import Network
from bnrobust.priors.base import LogSpread, PriorClass
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError

# A pseudo-count stays positive, since 0 would forbid its cell.
_LEAST_SHARE = 1e-6
_EFFECTIVE_DRAWS = 400


class Within(PriorClass):
    sizes = np.geomspace(1e-4, 1e6, 400)
    needs_pseudo_counts = True

    def terms(self, layout: Layout, alpha: Floats, counts: Floats, sd: Floats) -> Floats:
        """Limits of the divergence J and of log E_f[(g/f)²].

        Dropping each row's total only raises them, and leaves terms for single cells, which are
        largest at an end of the cell's range.
        """
        a = np.where(sd > 0, alpha + counts, 1e12)
        raised = _cell_terms(a, np.full(a.shape, self.size))
        lowered = _cell_terms(a, np.broadcast_to(-np.minimum(self.size, alpha), a.shape))
        return layout.sum(np.minimum(np.maximum(raised, lowered), 1e100) * (sd > 0))

    def bound(self, terms: Floats) -> Floats:
        return divergence_bound(terms[0])

    def chi(self, terms: Floats) -> Floats:
        return np.sqrt(np.expm1(np.minimum(terms[1], 600)))

    def linked_limits(
        self, terms: Floats, linked_terms: Floats, spread: Callable[[], LogSpread]
    ) -> tuple[Floats, Floats]:
        bound = self.bound(terms)
        return bound + self._linked_bound(spread()) * (1 - bound), np.full(bound.shape, np.inf)

    def _linked_bound(self, spread: LogSpread) -> float:
        """With X = h − E h and |X| ≤ R, the distance is at most ½ sd(X) + E[eᴿ − 1 − R]."""
        reach = self.size * spread.reach
        # From here on, some member's posterior has a tail that no draw could show.
        if 2 * self.size >= spread.least_parameter or reach.max() > 30:
            return 1.0
        excess = np.expm1(reach) - reach
        margin = BOUND_ERRORS * excess.std() / np.sqrt(_EFFECTIVE_DRAWS)
        return float(min(self.size * spread.sd / 2 + excess.mean() + margin, 1.0))

    def separation(self, layout: Layout, log_low: Floats, log_high: Floats) -> Floats:
        return self.size * layout.sum(log_high - log_low)

    def ldr_bound(self, layout: Layout, alpha: Floats, counts: Floats, groups: Groups) -> Floats:
        return neighbourhood_ldr_bound(layout, alpha, counts, self.size, groups)

    def row_sets(self, layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets:
        centre = alpha[:, None]
        reach = sizes * (alpha + counts > 0)[:, None]
        low = np.maximum(centre - reach, centre * VANISHING)
        return RowSets(layout, centre, low, centre + reach, counts[:, None])

    def furthest(self, alpha: Floats, direction: Floats) -> Floats:
        return np.maximum(alpha + self.size * np.sign(direction), alpha * _LEAST_SHARE)

    def largest_moves(self, layout: Layout, alpha: Floats, counts: Floats) -> Floats:
        possible = alpha + counts > 0
        mean = layout.normalise(alpha + counts)
        up = self.furthest(alpha, 1.0 * possible) + counts
        down = self.furthest(alpha, -1.0 * possible) + counts
        rise = up / (up + layout.rest(down)) - mean
        fall = mean - down / (down + layout.rest(up))
        return np.maximum(rise, fall)


def _cell_terms(a: Floats, delta: Floats) -> Floats:
    """The two terms of a cell whose posterior parameter moves from a to a + δ."""
    divergence = delta * digamma_rise(a, np.maximum(a + delta, 1e-300), delta)
    # log Γ is convex with a falling second derivative, which limits its second difference.
    lowest = np.minimum(a, a + 2 * delta)
    log_square = delta**2 * special.zeta(2, np.maximum(lowest, 1e-100))
    return np.where([a + delta > 0, lowest > 0], [divergence, log_square], np.inf)


def within(network: Network, possible: Bools, size: float) -> Within:
    if size > limits.PSEUDO_COUNTS[1]:
        raise InputError(f"K is past the limit of a pseudo-count, {limits.PSEUDO_COUNTS[1]:g}.")
    return Within(size)
