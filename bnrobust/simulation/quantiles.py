"""Quantiles of a row's distance over many simulated data sets, without computing them all.

H(½) is cheap, and orders data sets almost as the distance does. So the exact distance is taken only
for the data sets that H ranks nearest to each quantile.
"""

import numpy as np
from scipy import special

from bnrobust.ldr.affinity import Affinity
from bnrobust.ldr.dirichlet import log_overlap
from bnrobust.ldr.distance import distance
from bnrobust.ldr.layout import Layout, grouped
from bnrobust.ldr.pair import DirichletPair
from bnrobust.support.arrays import Floats, Ints

ASSURANCE = 0.9
"""The share of data sets in which a planned size must be enough."""

RISK = 0.1
"""The share in which it may fail."""

LEVELS = (0.5, ASSURANCE)

# Outside this factor of the tolerance, the rough distance is surely on the right side of it.
_DOUBT = 1.7


def rank_of(level: float, count: int) -> int:
    """The place of a quantile among `count` sorted values, counted from 0."""
    return int(np.ceil(level * count)) - 1


def distance_quantiles(
    layout: Layout,
    alpha: Floats,
    beta: Floats,
    counts: Floats,
    tolerance: float,
    reported: bool,
    neighbours: int,
) -> Floats:
    """The median and the 90th percentile of each row's distance, as `LEVELS` × rows.

    `counts` is data sets × cells, and the pseudo-counts `alpha` and `beta` may be so too. An exact
    quantile is the median distance of the data set at its rank and of `neighbours` on each side.
    Unless the figures are to be `reported`, only 90th percentiles near the tolerance are exact.
    """
    overlaps = log_overlap(layout, alpha, beta, counts)
    order = np.argsort(-overlaps, axis=0)
    ranks = np.array([rank_of(level, len(counts)) for level in LEVELS])
    quantiles = _rough_distances(np.take_along_axis(overlaps, order[ranks], axis=0))
    exact = np.full(quantiles.shape, reported)
    exact[-1] |= (quantiles[-1] > tolerance / _DOUBT) & (quantiles[-1] < tolerance * _DOUBT)
    levels, rows = np.nonzero(exact)
    if rows.size:
        margin = min(neighbours, len(counts) - 1 - ranks[-1])
        nearest = order[ranks[levels] + np.arange(-margin, margin + 1)[:, None], rows]
        distances = _exact_distances(layout, alpha, beta, counts, rows, nearest)
        quantiles[exact] = np.median(distances, axis=0)
    return np.maximum.accumulate(quantiles)


def _rough_distances(overlaps: Floats) -> Floats:
    """The distance between two normals of equal variance that have this log H(½)."""
    return special.erf(np.sqrt(np.maximum(-overlaps, 0)))


def _exact_distances(
    layout: Layout, alpha: Floats, beta: Floats, counts: Floats, rows: Ints, data_sets: Ints
) -> Floats:
    """The distance of each of `rows`, in each data set that its column of `data_sets` names."""
    repeated = np.tile(rows, len(data_sets))
    own = layout.of_rows(repeated)
    picked = (data_sets.ravel()[own.row_of], layout.cells_of(repeated))
    alpha, beta = (np.broadcast_to(prior, counts.shape)[picked] for prior in (alpha, beta))
    pair = DirichletPair.of(own, alpha, beta, counts[picked])
    each_row = grouped(np.arange(own.rows), own.rows)
    return distance(Affinity.of_dirichlets(pair, each_row)).reshape(data_sets.shape)
