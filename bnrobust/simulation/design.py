"""A design with gaps, reduced to a normal approximation of what its records will tell.

Each row is then treated as if it had fewer, complete records, and as if the other rows' priors had
added pseudo-counts to its own. Both come from the design's expected Fisher information.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse, special

from bnrobust.inference.circuit.identifiability import MOST_PARAMETERS, identify
from bnrobust.inference.circuit.making import CircuitMaker
from bnrobust.inference.questions import Question
from bnrobust.inference.simulate import simulate
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING, Chunk
from bnrobust.posterior.labels import find_swaps
from bnrobust.simulation.data_sets import linked_rows, seldom_seen
from bnrobust.simulation.information import Information
from bnrobust.simulation.order import Order
from bnrobust.simulation.truths import Truth
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError

_RECORDS_TO_FIND_SWAPS = 5000
# One record ties two cells by the covariance of their completed counts, which is at most this.
_ONE_TIE = 0.25


@dataclass(frozen=True, eq=False)
class Adjustment:
    """What a design's gaps do to a study of one size, under two priors."""

    efficiency: Floats
    """For each row, the complete records that one record is worth."""
    covariance: Floats
    """The posterior covariance of the free logits."""
    shift: Floats
    """How far the free logits' posterior means move from the first prior to the second."""
    own_precision: sparse.csr_array
    """The inverse of each row's own block of the covariance."""
    size: float


class Design:
    """Records from one truth, in which each node is `missing` with some chance: 1 if unmeasured.

    Its matrices are over the *free logits*: the log odds of each possible cell against the largest
    of its row. `effort` scales the simulation that estimates the information.
    """

    def __init__(
        self, network: Network, truth: Truth, missing: Floats, seed: int, effort: float = 1.0
    ) -> None:
        layout = network.layout
        self.network = network
        self.missing = missing
        self.reach = truth.reach.mean(axis=0)
        # The small term keeps the table of a row that is never reached.
        self.theta = layout.normalise(truth.cell_rates + 1e-30 * truth.theta.mean(axis=0))
        possible = self.theta > 0

        self._largest = np.lexsort((self.theta, layout.row_of))[layout.offsets[1:] - 1]
        self._free = np.setdiff1d(np.flatnonzero(possible & ~network.given_cells), self._largest)
        if len(self._free) > MOST_PARAMETERS:
            raise InputError(
                f"a design with gaps may have up to {MOST_PARAMETERS:,} free parameters; this "
                f"network has {len(self._free):,}. Plan for a part of it."
            )
        self._row_of = layout.row_of[self._free]
        self.same_row = self._row_of[:, None] == self._row_of
        self._pairs_in_a_row = np.nonzero(self.same_row)

        measured = missing[:, None] < 1
        rng = np.random.default_rng([seed, 2])
        self.unidentified = identify(network, possible, measured, rng).unidentified
        self.complete_information = self._curvature(self.counts_in(1))
        """The Fisher information of one complete record."""
        estimator = Information(network, self.theta, missing, self._free, seed, effort)
        self.information = estimator.estimate(np.diag(self.complete_information))
        """The Fisher information of one record with gaps."""

    def counts_in(self, size: float) -> Floats:
        """The expected count of each cell in so many complete records."""
        return size * self.reach[self.network.layout.row_of] * self.theta

    def adjust(self, alpha: Floats, beta: Floats, size: float) -> Adjustment:
        """The effect of the gaps on `size` records, under priors with these pseudo-counts."""
        layout = self.network.layout
        centre = (alpha + beta) / 2 + self.counts_in(size)
        prior_precision = self._curvature(centre) - size * self.complete_information
        precision = prior_precision + size * self.information
        # Rows differ hugely in how much is known of them, so matrices are scaled before solving.
        scale = 1 / np.sqrt(np.maximum(np.diag(precision), 1e-200))
        scales = np.outer(scale, scale)
        covariance = linalg.inv(precision * scales + 1e-13 * np.eye(len(scale))) * scales
        within_rows = covariance * self.same_row
        return Adjustment(
            efficiency=self._efficiency(within_rows, prior_precision, size),
            covariance=covariance,
            shift=covariance @ self._slope(beta - alpha, layout.normalise(centre)),
            own_precision=self._by_rows_inverse(within_rows, scales),
            size=size,
        )

    def leak(
        self, adjustment: Adjustment, delta: Floats, means: Floats, rng: np.random.Generator
    ) -> Floats:
        """What the other rows' priors add to each row's difference δ between the pseudo-counts.

        It is the further slope that would move the row, on its own, as far as they all move it.
        That depends on the posterior `means`, so both are data sets × cells. It also depends on
        how many records happen to tie two cells together, which adds noise.
        """
        slope = self._slope(delta, means)
        shift = slope @ adjustment.covariance
        variance = _ONE_TIE * adjustment.size * (shift.astype(np.float32) ** 2 @ self._ties)
        noise = np.sqrt(variance) * rng.standard_normal(shift.shape)
        leak = np.zeros_like(means)
        leak[:, self._free] = shift @ adjustment.own_precision - slope + noise
        leak[:, self._largest] -= self.network.layout.sum(leak)
        return leak

    def _slope(self, delta: Floats, means: Floats) -> Floats:
        """The slope of h = log g/f by the free logits, at these posterior means."""
        return (delta - means * self.network.layout.total(delta))[..., self._free]

    def _by_rows_inverse(self, blocks: Floats, scales: Floats) -> sparse.csr_array:
        """The inverse of a matrix that has one block for each row, and these scales."""
        inverse = np.zeros_like(blocks)
        rows = Layout.of_widths(np.bincount(self._row_of))
        for width in np.unique(rows.widths):
            places = rows.offsets[:-1][rows.widths == width, None] + np.arange(width)
            own = places[:, :, None], places[:, None, :]
            inverse[own] = np.linalg.inv(blocks[own] / scales[own]) / scales[own]
        return sparse.csr_array((inverse[self._pairs_in_a_row], self._pairs_in_a_row), blocks.shape)

    def label_distance(self, alpha: Floats, beta: Floats, order: Order) -> Floats:
        """For each row, the distance that remains because hidden states can swap.

        No records tell two labellings apart, so each prior keeps its own odds on them, unless
        the order rules one out.
        """
        found = np.zeros(self.network.layout.rows)
        allowed = order.allows(order.relabelled(self.theta, self._swaps), self._swaps)
        for target, source in itertools.compress(self._swaps, allowed):
            gain = np.log(self.theta[source]) - np.log(self.theta[target])
            gap = abs(special.expit(alpha[target] @ gain) - special.expit(beta[target] @ gain))
            np.maximum.at(found, self.network.layout.row_of[target], gap)
        return found

    def unreliability(self, adjustment: Adjustment) -> Floats:
        """For each row, from 0 to 1, how much its figures owe to the normal approximation.

        That is the share of its information that gaps take, if they link it to other rows.
        """
        return np.where(self._beside_hidden, 1.0, 1 - adjustment.efficiency) * self._linked

    def query_gradient(self, question: Question, state: int) -> tuple[float, Floats]:
        """A query's value at the truth, and its gradient by the free logits."""
        value, by_log_theta = question.local.gradient(self.theta, state)
        by_logit = by_log_theta - self.theta * self.network.layout.total(by_log_theta)
        return value, by_logit[self._free]

    def names_unmeasured(self, question: Question) -> bool:
        """Whether a question's target or some of its evidence is never measured."""
        nodes = [question.target, *np.flatnonzero(question.evidence != MISSING)]
        return bool((self.missing[nodes] == 1).any())

    def leaves_open(self, question: Question, state: int) -> bool:
        """Whether endless records would leave a query uncertain."""
        _, gradient = self.query_gradient(question, state)
        if not gradient[self.unidentified[self._row_of]].any():
            return False
        uniform = 1.0 * (self.theta > 0)

        def variance(size: float) -> float:
            return float(gradient @ self.adjust(uniform, uniform, size).covariance @ gradient)

        return variance(1e10) > variance(1e8) / 2

    def settles(self, question: Question) -> bool:
        """Whether endless records would pin down the chance of each of the target's states."""
        states = range(self.network.sizes[question.target])
        return not any(self.leaves_open(question, state) for state in states)

    def _curvature(self, counts: Floats) -> Floats:
        """Minus the Hessian of Σ counts·log θ at its peak."""
        own = counts[self._free]
        total = np.maximum(self.network.layout.sum(counts)[self._row_of], 1e-300)
        return np.diag(own) - np.outer(own, own / total) * self.same_row

    def _efficiency(self, covariance: Floats, prior_precision: Floats, size: float) -> Floats:
        """The share of the records that, if complete, would leave each row as uncertain as it is.

        For a row with covariance C, that share e solves tr C (prior + e·size·complete) = tr I.
        """
        rows = self.network.layout.rows
        not_from_prior = 1 - (covariance * prior_precision).sum(axis=1)
        from_one_record = (covariance * self.complete_information).sum(axis=1)
        learnt = np.bincount(self._row_of, not_from_prior, rows)
        if_complete = np.bincount(self._row_of, from_one_record, rows) * size
        share = np.divide(learnt, if_complete, out=np.ones(rows), where=if_complete > 1e-9)
        return np.clip(share, 0, 1)

    @cached_property
    def _ties(self) -> Floats:
        """The size of one record's information between the free logits of different rows."""
        return (np.abs(self.information) * ~self.same_row).astype(np.float32)

    @cached_property
    def _linked(self) -> Bools:
        return linked_rows(self.network, self.missing)

    @cached_property
    def _beside_hidden(self) -> Bools:
        """The rows whose family has a node that most records lack."""
        network = self.network
        by_node = np.array([seldom_seen(self.missing[list(own)]) for own in network.families])
        return by_node[network.node_rows.row_of]

    @cached_property
    def _swaps(self) -> list[tuple[Ints, Ints]]:
        """For each swap of hidden states, the cells that it changes and those that they copy."""
        network = self.network
        hidden = self.missing == 1
        if not hidden.any():
            return []
        possible = self.theta > 0
        even = network.layout.normalise(1.0 * possible)
        records = _RECORDS_TO_FIND_SWAPS
        codes = simulate(network, even, records, np.random.default_rng(0))
        codes[hidden] = MISSING
        chunk = Chunk(codes, np.ones(records), np.arange(records))
        circuit = CircuitMaker(network, possible)(chunk)
        return list(
            find_swaps(network, possible, circuit, hidden).renumbered(circuit.cells).moves()
        )
