"""The range of a quantity over one class: what members attain, and what none goes beyond."""

from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.branching import Branching
from bnrobust.inference.extremes.climbing import Members, climb, starts
from bnrobust.inference.extremes.differences import contrast_limits
from bnrobust.inference.extremes.quantity import SIGNS, Quantity
from bnrobust.inference.extremes.relaxation import Relaxation
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.support import limits
from bnrobust.support.arrays import Floats

_MOST_STARTS = 4
_ENTRIES_FOR_STARTS = 20_000
_SUSPECTS = 4
# A certificate that is this near, as a share of the attained range, is not worth tightening.
_NEAR = 0.003
# Records can make a range so narrow that nobody would quote the digits of a gap of this share.
_UNSEEN = 3e-4
_ROUNDING = 1e-10


class Range(NamedTuple):
    """The low end and then the high one."""

    attained: Members
    certified: Floats | None
    """None if its tables would not fit in memory."""


def value_range(quantity: Quantity, aim: Floats, rows: RowSets, seed: int, work: float) -> Range:
    """The range of the quantity. `work` is how many table entries its certificate may take."""
    count = int(np.clip(_ENTRIES_FOR_STARTS // quantity.cost, 1, _MOST_STARTS))
    aims = np.hstack([-aim, aim])
    start = np.tile(starts(quantity, count, seed), 2)
    found = climb(quantity, aims.repeat(count, axis=1), rows, start)
    best = found.values.reshape(2, count).argmax(axis=1) + np.array([0, count])
    ends = Members(found.values[best], found.sides[:, best])
    if quantity.monotone:
        certified = _certified(quantity, aims, rows, ends, work)
    else:
        certified = _side_by_side(quantity, aim, rows, seed, work)
    outward = np.array([-1.0, 1.0])
    attained = Members(ends.values * outward + 0.0, ends.sides)
    if certified is None:
        return Range(attained, None)
    return Range(attained, np.maximum(certified, ends.values) * outward + 0.0)


def _certified(
    quantity: Quantity, aims: Floats, rows: RowSets, ends: Members, work: float
) -> Floats | None:
    """A limit for each aim. Any better members that turn up on the way replace those in `ends`."""
    relaxation = Relaxation(quantity)
    if relaxation.entries > limits.CERTIFICATE_ENTRIES:
        return None
    limit = aims.max(axis=0)
    if len(quantity.sides) == 2:
        limit = contrast_limits(relaxation, rows, aims[:, 1:])[:, 0] * [-1, 1]
    unseen = _UNSEEN * rows.counts.any()
    found = []
    for end, aim in enumerate(np.hsplit(aims, 2)):
        most = limit[end]
        parts = Branching(relaxation, aim, lambda marks: (rows, marks), most)
        for share in (0.1, 0.5):
            value = ends.values[end]
            near = max(_NEAR * ends.values.sum(), unseen * min(abs(value), 1 - abs(value)))
            near += 2 * _ROUNDING * abs(value)
            parts.tighten(min(value + _ROUNDING * abs(value), most), near, share * work)
            if parts.mark <= value + near / 100:
                break
            others = climb(quantity, aim, rows, parts.suspects(_SUSPECTS)[1])
            if others.values.max() > value:
                ends.values[end] = others.values.max()
                ends.sides[:, end] = others.sides[:, others.values.argmax()]
        found.append(parts.mark)
    return np.array(found)


def _side_by_side(
    quantity: Quantity, aim: Floats, rows: RowSets, seed: int, work: float
) -> Floats | None:
    """Limits of minus a contrast and of the contrast, as if its sides had no row in common."""
    total = np.zeros(2)
    for sign, side in zip(SIGNS, quantity.sides):
        alone = Quantity([side])
        own = rows.of_rows(quantity.rows.searchsorted(alone.rows))
        ends = value_range(alone, sign * aim, own, seed, work / 2).certified
        if ends is None:
            return None
        total += ends * [-1, 1]
    return total
