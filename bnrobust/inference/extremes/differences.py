"""A second bound on a contrast, which keeps its sign when each link on the way keeps its own.

`Relaxation` lets a row far below the cause favour whichever side it is on, so it is loose for an
effect that is small beside the two probabilities. Here the same steps carry an interval for the
*difference* that each node makes, from one of its states to the next, as Wellman's qualitative
networks (1990) carry a sign. With V for what is still to come, and X summed out below a parent Z:

    V(z+1) − V(z) = Σₓ θ(x | z+1)·[V(x, z+1) − V(x, z)]
                  + Σₖ [P(X > k | z+1) − P(X > k | z)]·[V(k+1, z) − V(k, z)]
"""

from functools import reduce

import numpy as np

from bnrobust.inference.extremes.relaxation import SIDE, Relaxation, Step
from bnrobust.inference.extremes.rows import Boxes, RowSets, best_mean
from bnrobust.support.arrays import Floats

Interval = tuple[Floats, Floats]

_ROUNDING = 1e-12
_LATER = slice(1, None)
_EARLIER = slice(-1)


def contrast_limits(relaxation: Relaxation, rows: RowSets, aim: Floats) -> Floats:
    """The least and the greatest that the contrast can be, as 2 × sets."""
    target = relaxation.quantity.sides[0].target
    order = np.argsort(aim[:, 0], kind="stable")
    rises = np.diff(aim[order], axis=0)
    differences = {target: (rises, rises)}
    axes = [target]
    for step in relaxation.steps:
        lined_up = {node: _lined_up(own, axes, step) for node, own in differences.items()}
        axes = step.axes[1:]
        if step.places is None:
            differences = {node: (low[0], high[0]) for node, (low, high) in lined_up.items()}
            continue
        places = step.places[order] if step.axes[0] == target else step.places
        boxes = Boxes(*(part[places] for part in rows.boxes))
        differences = _summed_out(lined_up, boxes, step, relaxation.moved)
    low, high = differences.get(SIDE, np.zeros((2, 1)))
    margin = _ROUNDING * np.maximum(np.abs(low), np.abs(high))
    return np.broadcast_to([-high - margin, -low + margin], (2, rows.low.shape[1]))


def _lined_up(interval: Interval, axes: list[int], step: Step) -> Interval:
    """Values that have these axes and one for the sets, with all the step's axes."""
    places = tuple(slice(None) if axis in axes else None for axis in step.axes)
    return interval[0][places], interval[1][places]


def _summed_out(
    differences: dict[int, Interval], boxes: Boxes, step: Step, moved: set[int]
) -> dict[int, Interval]:
    """The differences of the nodes that stay, once the step's own is summed out."""
    node, *staying = step.axes
    found = {}
    for other in moved & {*staying, SIDE}:
        axis = step.axes.index(other) if other in staying else 0
        is_parent = axis > 0 and boxes.low.shape[axis] > 1
        terms = []
        if other in differences:
            later = Boxes(*(_cut(part, axis, _LATER) for part in boxes)) if is_parent else boxes
            terms.append(_averaged(differences[other], later))
        if is_parent and node in differences:
            terms.append(_through(differences[node], boxes, axis))
        if terms:
            lows, highs = zip(*terms)
            found[other] = reduce(np.add, lows), reduce(np.add, highs)
    return found


def _cut(values: Floats, axis: int, part: slice) -> Floats:
    """Part of an axis, unless the values do not vary along it."""
    return values[(slice(None),) * axis + (part,)] if values.shape[axis] > 1 else values


def _averaged(interval: Interval, boxes: Boxes) -> Interval:
    """Limits of Σ θⱼ·valueⱼ."""
    low, high = interval
    if len(low) == 1:
        return low[0], high[0]
    least = -boxes.with_records(best_mean(boxes.low, boxes.high, -low), -low)
    return least, boxes.with_records(best_mean(boxes.low, boxes.high, high), high)


def _through(own: Interval, boxes: Boxes, axis: int) -> Interval:
    """Limits of the difference that the parent on this axis makes by moving the node."""
    least, most = _tails(boxes)
    moves = (
        _cut(least, axis, _LATER) - _cut(most, axis, _EARLIER),
        _cut(most, axis, _LATER) - _cut(least, axis, _EARLIER),
    )
    products = np.array([move * _cut(end, axis, _EARLIER) for move in moves for end in own])
    return products.min(axis=0).sum(axis=0), products.max(axis=0).sum(axis=0)


def _tails(boxes: Boxes) -> Interval:
    """Limits of P(X > k), for each state k but the last."""

    def above(values: Floats) -> Floats:
        return values[:0:-1].cumsum(axis=0)[::-1]

    def tail(upper: Floats, lower: Floats) -> Floats:
        of_weights = above(upper) / (above(upper) + lower[:-1].cumsum(axis=0))
        return above(boxes.base) + boxes.share[0] * of_weights

    return tail(boxes.low, boxes.high), tail(boxes.high, boxes.low)
