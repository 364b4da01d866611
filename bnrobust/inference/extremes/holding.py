"""The largest factor of odds within which no member takes a quantity to a level."""

from functools import partial

import numpy as np

from bnrobust.inference.extremes.branching import Branching
from bnrobust.inference.extremes.climbing import climb
from bnrobust.inference.extremes.quantity import SIGNS, Quantity
from bnrobust.inference.extremes.relaxation import Relaxation
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.inference.extremes.witnesses import (
    RowsAt,
    Witness,
    at_sizes,
    first_crossing,
    least_size,
)
from bnrobust.support import limits
from bnrobust.support.arrays import Floats, Ints

_SUSPECTS = 4
# As shares of log K: how near a certificate tries to come, and how near is near enough.
_GOAL = 1e-5
_NEAR = 0.004


def certified_size(
    quantity: Quantity,
    aims: Floats,
    level: float,
    rows_at: RowsAt,
    found: Witness | None,
    work: float,
) -> tuple[float | None, Witness | None]:
    """The largest factor certified for all the aims, and the witness, which may be a better one.

    The factor is None if the certificate's tables would not fit in memory.
    """
    largest = found.size if found else limits.ODDS_FACTOR
    if not quantity.monotone:
        return _side_by_side(quantity, aims, level, rows_at, largest, work), found
    relaxation = Relaxation(quantity)
    if relaxation.entries * aims.shape[1] > limits.CERTIFICATE_ENTRIES:
        return None, found

    def claim(marks: Floats) -> tuple[RowSets, Floats]:
        return rows_at(np.exp(-marks)), np.full(len(marks), level)

    parts = Branching(relaxation, aims, claim, 0.0)
    for share in (0.3, 1.0):
        reach = np.log(largest) * (1 - _GOAL * bool(found))
        parts.tighten(-reach, _NEAR * reach * bool(found), share * work)
        if parts.mark <= -reach * (1 - _NEAR):
            break
        tried, sides = parts.suspects(_SUSPECTS)
        others = climb(quantity, tried, rows_at(np.array([largest**0.999])), sides)
        best = [int(others.values.argmax())]
        if others.values.max() >= level:
            rough = Witness(largest**0.999, tried[:, best], others.sides[:, best])
            found = least_size(quantity, level, rows_at, 1.0, rough)
            largest = found.size
    return min(round(float(np.exp(-parts.mark)), 10), largest), found


def _side_by_side(
    quantity: Quantity, aim: Floats, level: float, rows_at: RowsAt, largest: float, work: float
) -> float | None:
    """For a contrast: each side is kept on its own side of one value.

    Any value would do. The best is where the sides would meet if they had no row in common.
    """

    def rows_of(rows: Ints, sizes: Floats) -> RowSets:
        return rows_at(sizes).of_rows(rows)

    sides = []
    for sign, side in zip(SIGNS, quantity.sides):
        alone = Quantity([side])
        sides.append((alone, sign * aim, partial(rows_of, quantity.rows.searchsorted(alone.rows))))

    def reached(sizes: Floats) -> Floats:
        return np.array([at_sizes(*side, sizes).values for side in sides])

    meet = first_crossing(lambda sizes: reached(sizes).sum(axis=0) - level, 1.0, largest)
    values = reached(np.array([meet]))[:, 0]
    levels = values + (level - values.sum()) / 2
    held = []
    for (alone, own, rows), own_level in zip(sides, levels):
        near = Witness(meet, own, np.zeros((len(alone.cells), 1)))
        stands = alone.values(rows(np.ones(1)).theta(rows(np.ones(1)).centre), own)[0] < own_level
        held.append(certified_size(alone, own, own_level, rows, near, work / 2)[0] if stands else 1)
    return None if None in held else min(filter(None, held))
