"""P(target, evidence) and its derivatives, for many sets of tables at once.

The sets lie along the last axis of every array, so each step is one vectorised product and sum.
"""

import itertools
from functools import cached_property

import numpy as np

from bnrobust.inference.elimination import elimination, entries
from bnrobust.inference.schedule import Schedule, log_sum
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING, agreeing_cells
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError

_UNDERFLOW = 1e-250
_ENTRIES_AT_ONCE = 400_000


class Contraction:
    """The product of the tables of `nodes`, summed over all but the target and the evidence.

    `evidence` has a state or MISSING for each node. `entries` is the cost of one set of tables.
    """

    def __init__(self, network: Network, target: int, evidence: Ints, nodes: Bools) -> None:
        self.network = network
        self.target = target
        self.evidence = evidence
        self.nodes: list[int] = np.flatnonzero(nodes).tolist()
        self._scopes = [
            tuple(member for member in network.families[node] if evidence[member] == MISSING)
            for node in self.nodes
        ]
        unobserved = {member for scope in self._scopes for member in scope}
        sizes = network.sizes_by_name(unobserved)
        self._order = elimination(self._scopes, sizes, keep=frozenset([target]))
        self.entries = sum(entries(self._order, sizes)) + len(self.cells)
        if self.entries > limits.QUERY_ENTRIES:
            raise InputError(
                f"answering it exactly takes tables of {self.entries:,} entries, past the limit of "
                f"{limits.QUERY_ENTRIES:,}. Give less evidence, or evidence nearer to the target."
            )

    @cached_property
    def _schedule(self) -> Schedule:
        return Schedule(self._scopes, [*self._order, (self.target, frozenset())])

    @cached_property
    def _table_cells(self) -> list[Ints]:
        """For each node, the cells that agree with the evidence."""
        return [agreeing_cells(self.network, node, self.evidence) for node in self.nodes]

    @cached_property
    def cells(self) -> Ints:
        """The cells whose values `log_joint` and `gradients` take, in this order."""
        return np.concatenate([table.ravel() for table in self._table_cells])

    def cells_for(self, codes: Ints) -> Ints:
        """`cells` × records, for other records (nodes × records) that show the same nodes."""
        moved = np.where(self.evidence[:, None] == MISSING, 0, codes - self.evidence[:, None])
        shifts = [
            np.array(self.network.strides[node]) @ moved[list(self.network.families[node])]
            for node in self.nodes
        ]
        sizes = [table.size for table in self._table_cells]
        return self.cells[:, None] + np.repeat(shifts, sizes, axis=0)

    def _tables(self, values: Floats) -> list[Floats]:
        """Values of `cells` × sets, cut into a table for each node."""
        ends = itertools.accumulate(table.size for table in self._table_cells)
        return [
            values[end - table.size : end].reshape(*table.shape, -1)
            for end, table in zip(ends, self._table_cells)
        ]

    def log_joint(self, theta: Floats, logs: Floats | None = None) -> Floats:
        """log P(state, evidence) as states × sets, from tables as `cells` × sets.

        Sets that underflow are done again in logarithms, from `logs` if θ itself has underflowed.
        """
        fit_in_cache = _ENTRIES_AT_ONCE // self.entries
        fit_in_memory = limits.QUERY_ENTRIES // self.entries // 4
        at_once = max(fit_in_cache, min(1024, fit_in_memory), 1)
        parts = []
        for start in range(0, theta.shape[1], at_once):
            joint = self._schedule.last_product(self._tables(theta[:, start : start + at_once]))
            again = np.flatnonzero(joint.min(axis=0) < _UNDERFLOW)
            with np.errstate(divide="ignore"):
                joint = np.log(joint)
                if again.size:
                    sets = start + again
                    tables = self._tables(np.log(theta[:, sets]) if logs is None else logs[:, sets])
                    joint[:, again] = self._schedule.forward(tables, in_logs=True).products[-1]
            parts.append(joint)
        return np.concatenate(parts, axis=1)

    def conditional(self, theta: Floats) -> Floats:
        """P(state | evidence) in one network, given all its cells."""
        joint = self.log_joint(theta[self.cells, None])[:, 0]
        return np.exp(joint - log_sum(joint))

    def gradient(self, theta: Floats, state: int) -> tuple[float, Floats]:
        """q = P(state | evidence), and θ·∂q/∂θ for every cell of one network."""
        value, found = self.gradients(theta[self.cells, None], state)
        scaled = np.zeros(len(theta))
        scaled[self.cells] = found[:, 0]
        return float(value[0]), scaled

    def gradients(self, theta: Floats, state: int) -> tuple[Floats, Floats]:
        """q = P(state | evidence) for each set, and θ·∂q/∂θ, from tables as `cells` × sets."""
        return self.weighted_gradients(theta, np.eye(self.network.sizes[self.target])[:, [state]])

    def weighted_gradients(
        self, theta: Floats, weights: Floats, level: float | None = None
    ) -> tuple[Floats, Floats]:
        """The same for q = Σ weightₛ·P(s | evidence), with weights as states × sets.

        With a `level`, the gradient is of (q − level)·P(evidence), divided by P(evidence).
        """
        weights = np.broadcast_to(weights, (len(weights), theta.shape[1]))
        # The backward pass keeps every step's product, so few sets fit in memory at once.
        at_once = max(4 * _ENTRIES_AT_ONCE // self.entries, 1)
        parts = [slice(start, start + at_once) for start in range(0, theta.shape[1], at_once)]
        values, found = zip(
            *(self._differentiated(theta[:, part], weights[:, part], level) for part in parts)
        )
        return np.concatenate(values), np.concatenate(found, axis=1)

    def _differentiated(
        self, theta: Floats, weights: Floats, level: float | None
    ) -> tuple[Floats, Floats]:
        forward = self._schedule.forward(self._tables(theta), in_logs=False)
        if forward.products[-1].min() >= _UNDERFLOW:
            answers = forward.products[-1] / forward.tables[-1]
        else:
            with np.errstate(divide="ignore"):
                forward = self._schedule.forward(self._tables(np.log(theta)), in_logs=True)
            answers = np.exp(forward.products[-1] - np.maximum(forward.tables[-1], -1e300))
        # ∂q/∂log P(s, evidence) is P(s | evidence)·(weightₛ − q). Taking the likeliest state's
        # weight from both keeps the digits of that difference when the state is nearly certain.
        own = weights - np.take_along_axis(weights, answers.argmax(axis=0)[None], axis=0)
        excess = own - (own * answers).sum(axis=0) if level is None else weights - level
        return (weights * answers).sum(axis=0), self._schedule.backward(forward, answers * excess)
