"""The members of a class that take each row furthest, and how far that is."""

from dataclasses import dataclass

import numpy as np

from bnrobust.compare.one_row import Figures, OneRowChanges
from bnrobust.compare.verdicts import STANDARD_ERRORS
from bnrobust.ldr.affinity import Affinity
from bnrobust.ldr.distance import distance
from bnrobust.ldr.layout import Groups, Layout, grouped
from bnrobust.ldr.pair import DirichletPair
from bnrobust.posterior.base import Posterior
from bnrobust.posterior.sampled import Augmented
from bnrobust.priors.members import Members
from bnrobust.support.arrays import Bools, Floats, Ints

# Nearer to 0, a pseudo-count would give great weight to completions that no chain has met.
_LEAST_SAMPLED_SHARE = 0.01
# If the draws cannot stand for a row's furthest members, nearer ones are tried.
_STEPS = (1.0, 0.3, 0.1, 0.01)


@dataclass(frozen=True, eq=False)
class Attained:
    """What members attain in each row by changing its prior alone; exactly, if it is conjugate."""

    member: Floats
    """The pseudo-counts that give each row its `distance`."""
    distance: Figures
    shift: Figures


def at_least(figures: Figures) -> Floats:
    """What each figure is known to reach, given its error."""
    return np.fmax(figures.value - STANDARD_ERRORS * figures.error, 0.0)


def exact_distances(members: Members, beta: Floats, counts: Floats, groups: Groups) -> Floats:
    """Each group's distance between the functioning prior and a member, after these counts."""
    pair = DirichletPair.of(members.layout, members.alpha, beta, counts)
    return distance(Affinity.of_dirichlets(pair, groups))


def attained(members: Members, first: Posterior, varies: Bools, seed: int) -> Attained:
    """The best of a few likely members, for each row. `varies` marks the cells that can."""
    layout = members.layout
    counts = first.moments.counts
    shifts = members.shifts(layout.normalise(members.alpha + members.sets.counts[:, 0]))
    directions = _directions(layout, members.alpha + counts, varies, shifts.direction)
    betas = [np.where(varies, members.furthest(own), members.alpha) for own in directions]
    each_row = grouped(first.all_rows, layout.rows)
    distances = np.array([exact_distances(members, beta, counts, each_row) for beta in betas])
    # Members that are equally far but for rounding are taken in their order.
    best = (distances >= distances.max(axis=0) * (1 - 1e-12)).argmax(axis=0)
    known = np.where(first.diagnostics.nonconjugate, np.nan, 1.0)
    found = Attained(
        np.choose(best[layout.row_of], betas),
        Figures(known * np.choose(best, distances), known * 0),
        Figures(known * shifts.attained * layout.any(varies), known * 0),
    )
    if isinstance(first, Augmented) and not first.diagnostics.unconverged.any():
        _add_sampled(found, members, OneRowChanges(first, seed), directions, varies)
    return found


def _directions(layout: Layout, parameters: Floats, varies: Bools, shifting: Floats) -> Floats:
    """Both ways along three lines: the rarest cell, the commonest, and the greatest shift."""
    sizes = np.where(varies, parameters, np.inf)
    places = np.where(sizes == layout.min(sizes)[layout.row_of], np.arange(layout.cells), np.inf)
    rarest = places == layout.min(places)[layout.row_of]
    not_commonest = sizes < layout.max(np.where(varies, sizes, 0))[layout.row_of]
    lines = [np.where(rarest, -1.0, 1.0), np.where(not_commonest, -1.0, 1.0), shifting]
    if layout.widths.max() <= 2:
        lines = lines[:1]
    return np.array([sign * line for line in lines for sign in (1, -1)])


def _add_sampled(
    found: Attained, members: Members, changes: OneRowChanges, directions: Floats, varies: Bools
) -> None:
    """Fill in the rows that gaps touch."""
    layout = members.layout
    rows = changes.posterior.sample.sampler.rows
    unsettled = layout.any(varies)[rows]
    for step in _STEPS:
        for direction in directions:
            furthest = members.furthest(direction, _LEAST_SAMPLED_SHARE, step)
            beta = np.where(varies, furthest, members.alpha)
            distances, shifts = changes.figures(beta)
            _keep_greater(found.shift, rows, shifts)
            further = layout.cells_of(_keep_greater(found.distance, rows, distances))
            found.member[further] = beta[further]
        if not np.isnan(found.distance.value[rows[unsettled]]).any():
            return


def _keep_greater(kept: Figures, rows: Ints, new: Figures) -> Ints:
    """Enter those of the new figures of these rows that are surely further, and give their rows."""
    greater = np.isnan(kept.value[rows]) | (at_least(new) > at_least(kept)[rows])
    greater &= ~np.isnan(new.value)
    kept.value[rows[greater]] = new.value[greater]
    kept.error[rows[greater]] = new.error[greater]
    return rows[greater]
