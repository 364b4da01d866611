"""Upper bounds on the distance between two product-Dirichlet posteriors."""

from typing import NamedTuple

import numpy as np
from scipy import special

from bnrobust.ldr.affinity import Affinity, distinct_tuples
from bnrobust.ldr.gamma import digamma_rise
from bnrobust.ldr.layout import Groups, Layout, grouped
from bnrobust.ldr.pair import DirichletPair, dirichlet_moments
from bnrobust.ldr.separation import log_box
from bnrobust.support.arrays import Bools, Floats

BOX_SIZES = np.geomspace(0.8, 40.0, 36)
"""The boxes tried by the LDR bound, in standard deviations, smallest first."""

_LOG_TINY = -690.0
# A box that could improve a bound by less than this share of it is not worth its Beta tails.
_WORTHWHILE = 1e-4
_ROUNDING_PER_TERM = 1e-13


def ldr_bound_on(separation: Floats, outside: Floats) -> Floats:
    """1 − (1 − ε)(1 − τ), with τ = tanh(d/4) and ε the larger posterior mass outside the set."""
    inside = np.tanh(separation / 4)
    return inside + np.minimum(outside, 1.0) * (1 - inside)


def ldr_bound(pair: DirichletPair, groups: Groups) -> Floats:
    """The least LDR bound over boxes around the mean, with ε from Beta tails and a union bound."""
    genuine = _tails(pair.layout, pair.b)
    return neighbourhood_ldr_bound(pair.layout, pair.a, np.abs(pair.delta), genuine, groups)


def _tails(layout: Layout, parameters: Floats) -> Floats:
    """4 × cells: the two parameters of the Beta that gives each cell's lower tail, then upper."""
    return np.array([parameters, layout.rest(parameters)] * 2)


class _Cells(NamedTuple):
    """The cells that a box must hold. Cells that are alike in every way are listed once."""

    mean: Floats
    sd: Floats
    size: Floats
    """|δ|."""
    twin: Bools
    """Whether the cell is one of a two-state row, both of whose cells the box holds."""
    functioning: Floats
    genuine: Floats
    """The tails of the two posteriors, as `_tails` gives them."""

    def box(self, deviations: float) -> tuple[Floats, Floats, Floats]:
        """Each cell's separation on the box, and the edges beyond which its tails count.

        Tails and separation must see the very same box, also after underflow and rounding.
        """
        log_low, log_high = log_box(self.mean, self.sd, deviations)
        low = np.exp(np.maximum(log_low, _LOG_TINY))
        high = np.exp(log_high)
        # A twin's upper edge is the other cell's lower edge, so it has no second tail to count.
        own, rest = self.functioning[:2]
        other_log_low, _ = log_box(rest / (own + rest), self.sd, deviations)
        top = np.where(self.twin, np.maximum(-np.expm1(other_log_low), self.mean), high)
        return self.size * np.log(top / low), low, np.where(self.twin, 1.0, high)


def _distinct_cells(
    layout: Layout, a: Floats, size: Floats, genuine: Floats
) -> tuple[_Cells, Groups]:
    """The cells that a box must hold, and rows × cells: how often each row has each of them."""
    # A cell with δ = 0 is not in h, so the box need not hold it.
    held = np.flatnonzero(size)
    twin = ((layout.widths == 2) & ~layout.any(size == 0))[layout.row_of]
    rest = layout.rest(a)
    first, distinct = distinct_tuples(*(x[held] for x in (a, rest, size, twin, *genuine)))
    listed = held[first]
    mean, sd = dirichlet_moments(layout, a)
    functioning = np.array([a[listed], rest[listed], a[listed], rest[listed]])
    cells = _Cells(
        mean[listed], sd[listed], size[listed], twin[listed], functioning, genuine[:, listed]
    )
    return cells, grouped(layout.row_of[held], layout.rows) @ grouped(distinct, len(first)).T


def neighbourhood_ldr_bound(
    layout: Layout, a: Floats, size: Floats, genuine: Floats, groups: Groups
) -> Floats:
    """Each group's least LDR bound, for all genuine priors that have |δ| ≤ `size` in each cell.

    `genuine` is 4 × cells: the Beta with the heaviest lower tail among their posteriors, then the
    one with the heaviest upper tail.
    """
    cells, in_rows = _distinct_cells(layout, a, size, genuine)
    weights = groups @ in_rows
    best = np.ones(groups.shape[0])
    for deviations in BOX_SIZES:
        by_cell, low, high = cells.box(deviations)
        separation = weights @ by_cell
        hopeful = np.tanh(separation / 4) < best * (1 - _WORTHWHILE)
        if not hopeful.any():
            break
        used = weights.T @ hopeful > 0
        outside = np.zeros((len(used), 2))
        for side, tails in enumerate((cells.functioning, cells.genuine)):
            outside[used, side] = _beta_outside(tails[:, used], low[used], high[used])
        bound = ldr_bound_on(separation, (weights @ outside).max(axis=1))
        best[hopeful] = np.minimum(best, bound)[hopeful]
    return best


def _beta_outside(tails: Floats, low: Floats, high: Floats) -> Floats:
    """Each cell's mass below `low` and above `high`."""
    # betaincc is many times slower than this difference, whose rounding the last term covers.
    return special.betainc(*tails[:2], low) + (1 - special.betainc(*tails[2:], high)) + 1e-15


def jeffreys_divergence(pair: DirichletPair) -> Floats:
    """J = Σ δⱼ (E_g log θⱼ − E_f log θⱼ) for each row. It adds over rows."""
    layout = pair.layout
    of_cell = digamma_rise(pair.a, pair.b, pair.delta)
    of_row = digamma_rise(layout.total(pair.a), layout.total(pair.b), layout.total(pair.delta))
    return np.maximum(layout.sum(pair.delta * (of_cell - of_row)), 0.0)


def divergence_bound(divergence: Floats) -> Floats:
    """The bound ½√J on the distance, from the divergence J by Pinsker's inequality."""
    return np.minimum(np.sqrt(divergence) / 2, 1.0)


def hellinger_bound(affinity: Affinity) -> Floats:
    """The bound √(1 − H(½)²), allowing for rounding, which would swamp a tiny distance."""
    rounding = _ROUNDING_PER_TERM * abs(affinity.weights).sum(axis=1)
    log_h = np.minimum(affinity.log(np.zeros(1))[:, 0].real, 0.0) - rounding
    return np.sqrt(0.0 - np.expm1(2 * log_h))
