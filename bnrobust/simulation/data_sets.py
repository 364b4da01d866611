"""One whole simulated data set with gaps, at a cost that grows only with its distinct records."""

import numpy as np

from bnrobust.model.network import Network
from bnrobust.model.records import MISSING, Chunk, family_cells
from bnrobust.posterior.data import Data
from bnrobust.support.arrays import Bools, Floats, Ints

_SELDOM_SEEN = 0.6


def simulated_data(
    network: Network, theta: Floats, missing: Floats, size: int, rng: np.random.Generator
) -> Data:
    """So many records from the tables θ, in which each node is `missing` with some chance."""
    codes = np.zeros((len(network.nodes), 1), np.int16)
    weights = np.array([size])
    for node in network.order:
        states = network.sizes[node]
        table = theta[network.node_cells.span(node)].reshape(-1, states)
        chances = table[family_cells(network, codes, node) // states]
        codes, weights, outcome = _split(codes, weights, chances, rng)
        codes[node] = outcome
    for node in np.flatnonzero(missing).tolist():
        chances = np.array([1 - missing[node], missing[node]])
        codes, weights, lost = _split(codes, weights, chances, rng)
        codes[node, lost == 1] = MISSING
    return Data.of(network, Chunk(codes, 1.0 * weights, np.arange(len(weights))))


def most_distinct(network: Network, missing: Floats, size: float) -> float:
    """A limit on the distinct records that `simulated_data` holds at once."""
    outcomes = network.sizes * np.where(missing % 1 > 0, 2, 1)
    return float(np.exp(min(np.log(outcomes).sum(), np.log(size))))


def seldom_seen(missing: Floats) -> bool:
    """Whether most records lack some one node, which makes for ridges and for several modes."""
    return bool((missing > _SELDOM_SEEN).any())


def linked_rows(network: Network, missing: Floats) -> Bools:
    """The rows whose family can have a gap on which something observed depends."""
    needed = network.with_ancestors(missing < 1)
    summed_over = [
        missing[node] > 0 and needed[list(children)].any()
        for node, children in enumerate(network.children)
    ]
    linked = needed & [any(summed_over[node] for node in family) for family in network.families]
    rows: Bools = linked[network.node_rows.row_of] & ~network.rows_of_kind("given")
    return rows


def _split(
    codes: Ints, weights: Ints, chances: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Deal each record's weight among outcomes: the new records, their weights and outcomes."""
    dealt = rng.multinomial(weights, chances * (1 - 1e-15))
    record, outcome = np.nonzero(dealt)
    return codes[:, record], dealt[record, outcome], outcome
