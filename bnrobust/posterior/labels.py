"""The states of a node that is never observed can trade places. This finds how, and undoes it."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.priors.base import Prior
from bnrobust.priors.ordered import OrderedPrior
from bnrobust.support.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from bnrobust.inference.circuit.making import Circuit

Relabelling = dict[int, tuple[int, ...]]
"""For some hidden nodes, where each state goes."""

CROSSING = 0.01
"""A posterior with fewer draws than this in another labelling has labels of its own."""

_MOST_STATES_FOR_ALL_PAIRS = 12
_MOST_STATES_TO_SEARCH = 7
_MOST_TRIES = 5000
_MOST_LABELLINGS = 120
_ROUNDS = 5


class Swaps(NamedTuple):
    """Relabellings, each of whole rows. From start[s] on, cell target[i] takes from source[i]."""

    start: Ints
    target: Ints
    source: Ints
    ends_row: Ints

    def moves(self) -> Iterator[tuple[Ints, Ints]]:
        """The target cells and the source cells of each swap."""
        for start, stop in itertools.pairwise(self.start):
            yield self.target[start:stop], self.source[start:stop]

    def renumbered(self, cells: Ints) -> "Swaps":
        """The same swaps, with cell i now called cells[i]."""
        return self._replace(target=cells[self.target], source=cells[self.source])

    def only(self, wanted: Bools) -> "Swaps":
        layout = Layout(self.start)
        kept = wanted[layout.row_of]
        start = layout.of_rows(np.flatnonzero(wanted)).offsets
        return Swaps(start, self.target[kept], self.source[kept], self.ends_row[kept])

    def labellings(self, cells: int, most: int) -> Ints:
        """The arrangements of so many cells that swaps lead to, the nearest `most` at most."""
        orders = [np.arange(cells)]
        found = {orders[0].tobytes()}
        for order in orders:
            for target, source in self.moves():
                other = order.copy()
                other[target] = order[source]
                if other.tobytes() not in found and len(orders) < most:
                    found.add(other.tobytes())
                    orders.append(other)
        return np.array(orders)


NO_SWAPS = Swaps(np.zeros(1, np.int64), *np.zeros((3, 0), np.int64))


def swapped(prior: Prior, logs: Floats, target: Ints, source: Ints) -> tuple[Floats, Floats]:
    """Each line of log θ after one swap, and its gain in log prior density."""
    after = logs.copy()
    after[:, target] = logs[:, source]
    return after, (prior.log_density(after) - prior.log_density(logs)).sum(axis=1)


def _pairings(size: int, like: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Permutations that are their own inverse, as a Metropolis move needs."""
    if len(like) == size:
        yield like
    if size <= _MOST_STATES_TO_SEARCH:
        for order in itertools.islice(itertools.permutations(range(size)), 1, None):
            if order != like and all(order[order[state]] == state for state in range(size)):
                yield order


def _relabelled(network: Network, values: Ints | Bools, node: int, change: Relabelling) -> Ints:
    table = network.table_of(values, node)
    for axis, member in enumerate(network.families[node]):
        if member in change:
            table = table.take(change[member], axis)
    return table.ravel()


def _keeping_zeros(
    network: Network, possible: Bools, hidden: Bools, families: list[int], start: Relabelling
) -> Relabelling | None:
    """Extend a swap to logically tied hidden nodes, until every zero lands on a zero."""
    stack = [start]
    (like,) = start.values()
    for _ in range(_MOST_TRIES):
        if not stack:
            break
        change = stack.pop()
        broken = (
            node
            for node in families
            if not change.keys().isdisjoint(network.families[node])
            and (
                _relabelled(network, possible, node, change)
                != possible[network.node_cells.span(node)]
            ).any()
        )
        if (node := next(broken, None)) is None:
            return change
        for member in network.families[node]:
            if hidden[member] and member not in change:
                orders = list(_pairings(len(network.nodes[member].states), like))
                stack += [change | {member: order} for order in reversed(orders)]
    return None


def _relabellings(
    network: Network, possible: Bools, hidden: Bools, families: list[int]
) -> Iterator[Relabelling]:
    """Each exchange of two states of a hidden node, with what logic then demands of the others."""
    for node in np.flatnonzero(hidden).tolist():
        size = len(network.nodes[node].states)
        for first, second in itertools.combinations(range(size), 2):
            if size > _MOST_STATES_FOR_ALL_PAIRS and second > first + 1:
                continue
            order = tuple({first: second, second: first}.get(state, state) for state in range(size))
            if change := _keeping_zeros(network, possible, hidden, families, {node: order}):
                yield change


def find_swaps(network: Network, possible: Bools, circuit: "Circuit", hidden: Bools) -> Swaps:
    """Every exchange of hidden states that keeps the likelihood, on the circuit's cells."""
    needed = network.with_ancestors(~hidden)
    hidden = hidden & needed & np.array([node.kind != "given" for node in network.nodes])
    families = np.flatnonzero(needed).tolist()
    cells = np.arange(network.layout.cells)
    place = np.full(len(cells), -1)
    place[circuit.cells] = np.arange(len(circuit.cells))
    moves = {}
    for change in _relabellings(network, possible, hidden, families):
        source = cells.copy()
        for child in families:
            if not change.keys().isdisjoint(network.families[child]):
                source[network.node_cells.span(child)] = _relabelled(network, cells, child, change)
        source = place[source[circuit.cells]]
        moved = circuit.layout.any(source != np.arange(len(source)))
        target = np.flatnonzero(moved[circuit.layout.row_of])
        if target.size and source.min() >= 0:
            moves[source[target].tobytes()] = target, source[target]
    if not moves:
        return NO_SWAPS
    targets, sources = zip(*moves.values())
    start = Layout.of_widths(np.array(list(map(len, targets)))).offsets
    target = np.concatenate(targets)
    ends_row = np.isin(target + 1, circuit.layout.offsets).astype(np.int64)
    return Swaps(start, target, np.concatenate(sources), ends_row)


@dataclass(frozen=True, eq=False)
class Alignment:
    parameters: Floats
    """The draws after relabelling, as draws × cells."""
    relabelled: Bools
    """Whether each row of each draw had to be relabelled."""

    @property
    def crossed(self) -> Floats:
        """For each row, the share of draws that had to be relabelled."""
        return self.relabelled.mean(axis=0)


def swap_greedily(
    moves: list[tuple[Ints, Ints]],
    lines: Floats | Ints,
    improves: Callable[[Ints, Ints], Bools],
) -> None:
    """Swap the cells of each line in place, for as long as some swap improves it.

    `improves` says which lines would gain, given a swap's target and source cells.
    """
    changed = True
    while changed:
        changed = False
        for target, source in moves:
            better = np.flatnonzero(improves(target, source))[:, None]
            lines[better, target] = lines[better, source]
            changed |= bool(better.size)


def relabel(moves: list[tuple[Ints, Ints]], draws: Floats, reference: Floats) -> None:
    """Swap each draw in place, for as long as that makes it agree better with a reference θ."""
    scores = _scores(reference)
    least = 1e-9 * draws[0].sum()
    swap_greedily(moves, draws, lambda to, of: draws[:, to] @ (scores[of] - scores[to]) > least)


def _scores(reference: Floats) -> Floats:
    return np.log(np.maximum(reference, 1e-300))


def align(layout: Layout, swaps: Swaps, parameters: Floats, reference: Floats) -> Alignment:
    """Relabel each draw to agree best with a reference θ, which then becomes the draws' mean.

    `parameters` is draws × cells. Each row is a draw of θ, times the weight that it should get.
    """
    aligned = parameters.copy()
    for _ in range(_ROUNDS):
        relabel(list(swaps.moves()), aligned, reference)
        reference = layout.normalise(aligned.mean(axis=0))
    return Alignment(aligned, layout.any(aligned != parameters))


def best_labelling(swaps: Swaps, parameters: Floats, reference: Floats) -> Ints:
    """The arrangement of the cells under which these parameters agree best with a reference."""
    scores = _scores(reference)
    least = 1e-12 * parameters.sum()
    orders = np.arange(len(parameters))[None]

    def improves(target: Ints, source: Ints) -> Bools:
        return parameters[orders[:, target]] @ (scores[source] - scores[target]) > least

    swap_greedily(list(swaps.moves()), orders, improves)
    return orders[0]


def best_labelling_in_order(
    prior: OrderedPrior, swaps: Swaps, parameters: Floats, reference: Floats
) -> Ints:
    """The same, among the arrangements whose tables meet the prior's constraints, if any do."""
    orders = best_labelling(swaps, parameters, reference)[
        swaps.labellings(len(parameters), _MOST_LABELLINGS)
    ]
    holds = prior.holds(prior.layout.normalise(parameters)[orders])
    return orders[np.lexsort((parameters[orders] @ _scores(reference), holds))[-1]]


def tie_broken(mean: Floats, draw: Floats) -> Floats:
    """A reference near the mean that prefers one labelling even if the mean suits them all."""
    return 0.8 * mean + 0.2 * draw
