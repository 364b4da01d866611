"""A value that no member of a class takes a quantity beyond.

Nodes are summed out, children before parents, from one table of the best that is still to come.
Each node takes its best row separately for each state of the other nodes in that table. A row may
then depend on more than its parents, so the result is a bound. It is exact if no row does.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.quantity import SIGNS, Quantity
from bnrobust.inference.extremes.rows import Boxes, RowSets, best_mean
from bnrobust.inference.questions import Question
from bnrobust.ldr.layout import Groups, grouped
from bnrobust.model.records import MISSING
from bnrobust.support.arrays import Floats, Ints

SIDE = -1
"""A root that is no node: the side of a contrast. Its two states are added up."""
# The tighter order is taken if it is cheap, or at most so many times as dear as the other.
_CHEAP_ENTRIES = 20_000
_DEARER = 4


class _Table(NamedTuple):
    parents: tuple[int, ...]
    places: Ints
    """Among the quantity's cells, with an axis for the node and one for each parent."""


class Step(NamedTuple):
    axes: list[int]
    """The node that is summed out, and then all that stay."""
    before: tuple[int, ...]
    """The shape that lines the running table up with those axes."""
    places: Ints | None
    """The node's cells, lined up likewise. The side of a contrast has none."""
    observed: Floats | None
    """For a node that is evidence, 1 at its state and 0 at the others."""


class Wishes(NamedTuple):
    """How much the bound gains from each cell's being high, and low, in the contexts that want it.

    A cell that is wanted both ways is one that makes the bound loose.
    """

    high: Floats
    low: Floats


class Relaxation:
    """The bound for a monotone quantity. `entries` is the cost of one set."""

    def __init__(self, quantity: Quantity) -> None:
        self.quantity = quantity
        self._target = quantity.sides[0].target
        nodes = sorted({node for side in quantity.sides for node in side.local.nodes})
        self._tables = {node: _table(quantity, node) for node in nodes}
        self._sizes = {node: int(quantity.network.sizes[node]) for node in nodes}
        self._parents = {node: set(table.parents) for node, table in self._tables.items()}
        self._first = {self._target}
        if len(quantity.sides) == 2:
            self._sizes[SIDE] = 2
            self._parents[SIDE] = set()
            self._first.add(SIDE)
        self._order, self.entries = self._chosen_order()

    @cached_property
    def moved(self) -> set[int]:
        """What decides the sign of the running table, and all the nodes below it."""
        moved = {SIDE if SIDE in self._first else self._target}
        for node in self.quantity.network.order:
            if self._parents.get(node, set()) & moved:
                moved.add(node)
        return moved

    def _chosen_order(self) -> tuple[list[int], int]:
        """The sooner the sign is summed out, the fewer rows can depend on it."""
        tight = self._greedy(lambda node: node not in self.moved)
        small = self._greedy(lambda node: False)
        return tight if tight[1] <= max(_DEARER * small[1], _CHEAP_ENTRIES) else small

    def _greedy(self, waits: Callable[[int], bool]) -> tuple[list[int], int]:
        """Of the nodes whose children are gone, always take the one that leaves the least table."""
        children = dict.fromkeys(self._parents, 0)
        for parents in self._parents.values():
            for parent in parents:
                children[parent] += 1
        held = set(self._first)
        order = []
        entries = 0

        def growth(node: int) -> tuple[bool, float, bool, str]:
            added = math.prod(self._sizes[parent] for parent in self._parents[node] - held)
            freed = self._sizes[node] if node in held else 1
            name = "" if node == SIDE else self.quantity.network.nodes[node].name
            return waits(node), added / freed, node not in self._first, name

        growths = {node: growth(node) for node, count in children.items() if not count}
        while growths:
            node = min(growths, key=growths.__getitem__)
            order.append(node)
            del growths[node]
            changed = [] if self._parents[node] <= held else list(growths)
            held |= self._parents[node] | {node}
            entries += math.prod(self._sizes[each] for each in held)
            held.remove(node)
            for parent in self._parents[node]:
                children[parent] -= 1
                if not children[parent]:
                    changed.append(parent)
            growths |= {other: growth(other) for other in changed}
        return order, entries

    @cached_property
    def steps(self) -> list[Step]:
        turn = {node: place for place, node in enumerate(self._order)}
        held = set(self._first)
        steps = []
        for node in self._order:
            axes = sorted(held | self._parents[node] | {node}, key=turn.__getitem__)
            before = tuple(self._sizes[axis] if axis in held else 1 for axis in axes)
            places = observed = None
            if node != SIDE:
                family = (node, *self._tables[node].parents)
                places = self._tables[node].places.transpose(np.argsort([turn[m] for m in family]))
                places = places.reshape([self._sizes[a] if a in family else 1 for a in axes])
            if node not in held:
                state = self.quantity.sides[0].evidence[node]
                observed = np.eye(self._sizes[node])[state].reshape(-1, *[1] * len(axes))
            steps.append(Step(axes, before, places, observed))
            held = set(axes[1:])
        return steps

    @cached_property
    def _gathering(self) -> Groups:
        """From the steps' cells, last step first, to the quantity's."""
        places = [step.places.ravel() for step in self.steps[::-1] if step.places is not None]
        return grouped(np.concatenate(places), len(self.quantity.cells))

    def _payoffs(self, aims: Floats, levels: Floats) -> Floats:
        """The running table before any step."""
        if SIDE not in self._first:
            return aims - levels
        both = np.array([SIGNS[0] * aims - levels, SIGNS[1] * aims + 0 * levels])
        side_first = self._order.index(SIDE) < self._order.index(self._target)
        return both if side_first else both.swapaxes(0, 1)

    def excess(
        self, rows: RowSets, aims: Floats, levels: Floats, kept: list[Floats] | None = None
    ) -> Floats:
        """For each set, a bound on (quantity − level)·P(evidence). Below 0, no member gets there.

        Each step's scores and their best mean are put in `kept`.
        """
        running = self._payoffs(aims, levels)
        for step in self.steps:
            scores = running.reshape(*step.before, -1)
            if step.observed is not None:
                scores = scores * step.observed
            if step.places is None:
                running = mean = scores.sum(axis=0)
            else:
                boxes = Boxes(*(part[step.places] for part in rows.boxes))
                mean = best_mean(boxes.low, boxes.high, scores)
                running = boxes.with_records(mean, scores) if rows.has_records else mean
            if kept is not None:
                kept += [scores, mean]
        return running

    def wishes(self, rows: RowSets, aims: Floats, levels: Floats) -> tuple[Floats, Wishes]:
        """The `excess`, and what it wants of each cell, by a pass from parents to children."""
        kept: list[Floats] = []
        excess = self.excess(rows, aims, levels, kept)
        chance = np.ones(excess.shape)
        found = []
        for step in self.steps[::-1]:
            mean = kept.pop()
            scores = kept.pop()
            chance = chance.reshape(mean.shape)
            if step.places is None:
                chance = np.array([chance, chance])
                continue
            boxes = Boxes(*(part[step.places] for part in rows.boxes))
            above = scores - mean
            weights = np.where(above > 0, boxes.high, boxes.low)
            per_weight = chance * (boxes.share[0] / weights.sum(axis=0))
            gain = per_weight * above
            both = np.array(
                [_summed_to(np.maximum(way * gain, 0), step.places.shape) for way in SIGNS]
            )
            found.append((both * (boxes.high - boxes.low)).reshape(2, step.places.size, -1))
            chance = chance * boxes.base + per_weight * weights
            if step.observed is not None:
                chance = chance * step.observed
            chance = _summed_to(chance, step.before)
        return excess, Wishes(*(self._gathering @ own for own in np.concatenate(found, axis=1)))


def _summed_to(values: Floats, shape: tuple[int, ...]) -> Floats:
    """The values summed over the axes on which `shape` is 1. The axis of the sets stays."""
    axes = tuple(axis for axis, size in enumerate(shape) if size < values.shape[axis])
    return values.sum(axis=axes, keepdims=True) if axes else values


def _table(quantity: Quantity, node: int) -> _Table:
    """A node's cells, with the side of a contrast as one more parent if the sides differ in them.

    A side that does not need the node may take any rows for it, since all add up to 1.
    """
    network = quantity.network
    needing = [side for side in quantity.sides if node in side.local.nodes]
    parents = network.families[node][:-1]
    open_parents = [p for p in parents if any(side.evidence[p] == MISSING for side in needing)]
    shape: list[int] = network.sizes[[node, *open_parents]].tolist()
    states = dict(zip((node, *open_parents), np.indices(shape, sparse=True)))

    def places(side: Question) -> Ints:
        cells = np.full(shape, network.node_cells.offsets[node]) + states[node]
        for parent, stride in zip(parents, network.strides[node]):
            fixed = side.evidence[parent]
            cells += stride * (states[parent] if fixed == MISSING else fixed)
        return quantity.cells.searchsorted(cells)

    first, *other = map(places, needing)
    if not other or np.array_equal(first, other[0]):
        return _Table(tuple(open_parents), first)
    return _Table((*open_parents, SIDE), np.stack([first, *other], axis=-1))
