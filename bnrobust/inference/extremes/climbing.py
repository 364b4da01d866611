"""The search for members of a class that take a quantity far. What it finds is attained."""

from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.quantity import Quantity
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.support.arrays import Floats

_MOST_STEPS = 40
_MOST_CAUTION = 6
# A step that promises less than this share of the rise so far is not worth a pass.
_WORTHWHILE = 1e-7


class Members(NamedTuple):
    values: Floats
    sides: Floats
    """Cells × members, as `RowSets.corner` takes them."""


def climb(quantity: Quantity, aims: Floats, rows: RowSets, start: Floats) -> Members:
    """From each column of sides in `start`, a member that no change of one table improves.

    Every table takes its best rows at once. If that overshoots, only the most promising table
    moves, which cannot fail for a monotone quantity. For any other it then moves less far.
    """
    weights = rows.corner(start)
    aims = np.broadcast_to(aims, (len(aims), weights.shape[1]))
    values, slopes = quantity.slopes(rows.theta(weights), aims)
    first = values.copy()
    caution = np.zeros(len(values), int)
    for _ in range(_MOST_STEPS):
        sides = rows.best_sides(slopes)
        best = np.where(sides == 0, weights, rows.corner(sides))
        gains = quantity.tables.sum((slopes * (rows.theta(best) - rows.theta(weights))).T).T
        least = _WORTHWHILE * (values - first) + 1e-14 * np.abs(values)
        rising = np.flatnonzero((gains.sum(axis=0) > least) & (caution <= _MOST_CAUTION))
        if not rising.size:
            break
        moved = (caution == 0) | (np.arange(len(gains))[:, None] == gains.argmax(axis=0))
        way = moved[quantity.tables.row_of] * 0.5 ** np.maximum(caution - 1, 0)
        tried = (1 - way) * weights + way * best
        reached, at_tried = quantity.slopes(rows.theta(tried)[:, rising], aims[:, rising])
        better = reached > values[rising]
        taken = rising[better]
        values[taken] = reached[better]
        slopes[:, taken] = at_tried[:, better]
        weights[:, taken] = tried[:, taken]
        caution[rising] = np.where(better, 0, caution[rising] + 1)
    return Members(values, rows.sides_of(weights))


def starts(quantity: Quantity, count: int, seed: int) -> Floats:
    """The functioning prior, and then random corners."""
    sides = np.random.default_rng([seed, 16]).choice([-1.0, 1.0], (len(quantity.cells), count))
    sides[:, 0] = 0
    return sides
