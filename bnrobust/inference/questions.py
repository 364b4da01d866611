"""Queries and decisions as positions in the network, ready to be answered."""

from dataclasses import dataclass

import numpy as np

from bnrobust.inference.contraction import Contraction
from bnrobust.inference.relevance import Query, ancestral, consistent_rows, requisite
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.errors import InputError
from bnrobust.support.phrases import conditions, listing


class Question:
    """P(target | evidence), where `evidence` has a state or MISSING for each node.

    The nodes that are `done` are set to their states by an intervention, and the rest observed.
    `local` and `rows` cover the tables that this conditional probability depends on. `whole` and
    `whole_rows` cover those that the probability of the evidence depends on as well.
    """

    def __init__(
        self, network: Network, target: int, evidence: Ints, done: frozenset[int] = frozenset()
    ) -> None:
        self.network = network
        self.target = target
        self.evidence = evidence
        self.done = done
        observed = evidence != MISSING
        needed = requisite(network, target, observed, done)
        self.local = Contraction(network, target, evidence, needed)
        self.rows = consistent_rows(network, needed, evidence)
        self.linear = not (needed & observed).any()
        """If so, the query is linear in each row, and with independent rows its mean is exact."""
        wider = ancestral(network, target, observed, done)
        self.whole = self.local
        if not np.array_equal(wider, needed):
            self.whole = Contraction(network, target, evidence, wider)
        self.whole_rows = consistent_rows(network, wider, evidence)

    def query(self, state: int) -> Query:
        return Query(self.target, state, self.evidence, self.done)

    def check_possible(self, theta: Floats) -> None:
        """Refuse evidence that has probability zero under the tables `theta`."""
        log_joint = self.whole.log_joint(theta[self.whole.cells, None])
        if not np.isfinite(log_joint.max()):
            given = self.query(0).given(self.network)
            evidence = listing((f"{node}={state}" for node, state in given.items()), 8)
            raise InputError(
                f"the evidence {evidence} has probability zero. "
                "Change it, or pass --zeros rare if it is only rare."
            )


@dataclass(frozen=True, eq=False)
class Asked:
    """A question, the target's states to report, and any threshold to compare them with."""

    question: Question
    states: list[int]
    threshold: float | None
    versus: Question | None = None
    """For a contrast: the same target under other conditions, whose answer is subtracted."""

    @property
    def sides(self) -> tuple[Question, ...]:
        return (self.question, self.versus) if self.versus else (self.question,)

    def name(self, state: int) -> str:
        """As the user would write it, such as 'B=b | A=a' or 'B=b | A=a vs A=c'."""
        network = self.question.network
        name = self.question.query(state).name(network)
        if self.versus is None:
            return name
        return f"{name} vs {conditions(self.versus.query(state).given(network))}"


@dataclass(frozen=True, eq=False)
class Choice:
    """A decision between actions, whose losses depend on the state of a question's target."""

    name: str
    question: Question
    actions: tuple[str, ...]
    losses: Floats
    """Actions × states of the target."""
