"""The Fisher information of one record with gaps, estimated from simulated records.

It is the mean curvature of the log likelihood, and also the variance of its slope. The curvature
is far less noisy, and noise would tie together rows that have nothing to do with each other. But
only the slopes leave exactly no information along a ridge, so they serve where a node is hidden.
"""

from dataclasses import dataclass

import numpy as np

from bnrobust.inference.circuit.kernels import likelihood
from bnrobust.inference.circuit.making import Circuit, CircuitMaker
from bnrobust.inference.circuit.scores import expected_counts
from bnrobust.inference.simulate import simulate
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING
from bnrobust.simulation.data_sets import most_distinct, seldom_seen, simulated_data
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.parallel import spread_out

_RECORDS_FOR_EACH_PARAMETER = 1500
_GROUPS_IN_A_JOB = 250
_RECORDS_TIMES_PARAMETERS = 5e7
_MOST_DISTINCT_RECORDS = 100_000
_ENDLESS = 10**9
_LOGITS_IN_A_JOB = 64
_NUDGE = 1e-6
# A cell seen less often than this in the simulation gets only what complete families tell of it.
_WELL_SEEN = 10


@dataclass(frozen=True, eq=False)
class Information:
    """Of records from the tables θ, about the logits of the `free` cells."""

    network: Network
    theta: Floats
    missing: Floats
    free: Ints
    seed: int
    effort: float

    def estimate(self, if_complete: Floats) -> Floats:
        """The information, given the diagonal of that of a complete record."""
        network = self.network
        by_node = np.array([np.prod(1 - self.missing[list(family)]) for family in network.families])
        chance_complete = by_node[network.node_cells.row_of[self.free]]
        if seldom_seen(self.missing) or not self.free.size:
            information, records = self._by_slopes()
        else:
            information, records = self._by_curvature(if_complete, chance_complete.min())
        rare = (if_complete * records < _WELL_SEEN) & (chance_complete > 0)
        information[rare] = 0.0
        information[:, rare] = 0.0
        information[rare, rare] = (chance_complete * if_complete)[rare]
        return information

    def _by_slopes(self) -> tuple[Floats, int]:
        """The variance of the score over many groups of records, and the number of records."""
        parameters = max(len(self.free), 1)
        jobs = int(self.effort * max(3000, 10 * parameters) / _GROUPS_IN_A_JOB) + 1
        groups = jobs * _GROUPS_IN_A_JOB
        wanted = _RECORDS_FOR_EACH_PARAMETER * parameters * self.effort
        size = int(np.clip(wanted / groups, 30, 200))
        scores = np.concatenate(spread_out(self._scores, ((size, job) for job in range(jobs))))
        return scores.T @ scores / (groups * size), groups * size

    def _scores(self, size: int, job: int) -> Floats:
        """The log likelihood's gradient, as groups of so many records × the free logits."""
        rng = np.random.default_rng([self.seed, 5, job])
        codes = simulate(self.network, self.theta, _GROUPS_IN_A_JOB * size, rng)
        codes[rng.random(codes.shape) < self.missing[:, None]] = MISSING
        in_groups = codes.reshape(len(codes), _GROUPS_IN_A_JOB, size)
        weights = np.ones((_GROUPS_IN_A_JOB, size))
        counts = expected_counts(self.network, self.theta > 0, self.theta, in_groups, weights)
        return self._score(self.theta, counts)

    def _by_curvature(self, if_complete: Floats, least_share: float) -> tuple[Floats, int]:
        """The observed information of one large data set, and its number of records.

        Each record keeps at least `least_share` of what it would tell if it were complete.
        """
        network = self.network
        affordable = min(_RECORDS_TIMES_PARAMETERS / len(self.free), _MOST_DISTINCT_RECORDS)
        size = int(self.effort * affordable)
        if most_distinct(network, self.missing, _ENDLESS) <= size:
            size = _ENDLESS
        rng = np.random.default_rng([self.seed, 5])
        data = simulated_data(network, self.theta, self.missing, size, rng)
        circuit = CircuitMaker(network, self.theta > 0)(data.tally.incomplete)
        parts = np.array_split(self.free, len(self.free) // _LOGITS_IN_A_JOB + 1)
        bends = spread_out(self._bends, ((circuit, data.counts, cells) for cells in parts))
        observed = np.concatenate(bends)

        # As a share of what these very records would tell if complete, their luck cancels.
        counts = _completed(circuit, data.counts, self.theta)
        own = (counts * (1 - self.theta) / self._chance_counted())[self.free]
        scale = np.sqrt(np.maximum(own, 1.0))
        shares, axes = np.linalg.eigh((observed + observed.T) / 2 / np.outer(scale, scale))
        axes *= np.sqrt(if_complete)[:, None]
        return axes * np.maximum(shares, 1e-3 * least_share) @ axes.T, size

    def _chance_counted(self) -> Floats:
        """For each cell, the chance that a record shows its node or some descendant of it."""
        network = self.network
        below = map(network.with_descendants, np.eye(len(network.nodes), dtype=bool))
        by_node = np.array([1 - self.missing[nodes].prod() for nodes in below])
        return by_node[network.node_cells.row_of]

    def _bends(self, circuit: Circuit, whole: Floats, cells: Ints) -> Floats:
        """How fast the score falls as the logit of each of these cells rises."""
        scores = []
        for nudged in (cells[:0], *cells):
            theta = self.theta.copy()
            theta[nudged] *= np.exp(_NUDGE)
            theta = self.network.layout.normalise(theta)
            scores.append(self._score(theta, _completed(circuit, whole, theta)))
        return (scores[0] - np.array(scores[1:])) / _NUDGE

    def _score(self, theta: Floats, counts: Floats) -> Floats:
        return (counts - theta * self.network.layout.total(counts))[..., self.free]


def _completed(circuit: Circuit, whole: Floats, theta: Floats) -> Floats:
    """The counts of the `whole` families, and those that the rest are expected to add at θ."""
    counts = whole.copy()
    counts[circuit.cells] += likelihood(circuit.wiring, theta[circuit.cells])[1]
    return counts
