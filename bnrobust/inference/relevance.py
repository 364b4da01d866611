"""Which tables and which evidence a conditional probability depends on."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from bnrobust.model.network import Network
from bnrobust.model.records import MISSING, agreeing
from bnrobust.support.arrays import Bools, Ints
from bnrobust.support.phrases import DO, conditional


@dataclass(frozen=True, eq=False)
class Query:
    """P(target = state | evidence)."""

    target: int
    state: int
    evidence: Ints
    """A state or MISSING for each node."""
    done: frozenset[int] = frozenset()
    """The nodes whose states are set by an intervention, and not observed."""

    def name(self, network: Network) -> str:
        """The query as text, such as 'B=b | A=a'."""
        node = network.nodes[self.target]
        return conditional(f"{node.name}={node.states[self.state]}", self.given(network))

    def given(self, network: Network) -> dict[str, str]:
        """The evidence, by the names of its nodes and states. An intervention's key is do(A)."""
        return {
            f"{DO}{node.name})" if index in self.done else node.name: node.states[code]
            for index, (node, code) in enumerate(zip(network.nodes, self.evidence))
            if code != MISSING
        }


def requisite(network: Network, target: int, observed: Bools, done: Collection[int] = ()) -> Bools:
    """The nodes whose tables are needed, by Shachter's Bayes-ball (1998).

    The arcs into the observed nodes that are `done` are cut.
    """
    sent_up = np.zeros(len(observed), bool)
    sent_down = np.zeros(len(observed), bool)
    visits = [(target, True)]
    while visits:
        node, from_child = visits.pop()
        if node in done:
            continue
        # An unobserved node passes a child's ball up, and an observed one bounces a parent's back.
        if from_child != observed[node] and not sent_up[node]:
            sent_up[node] = True
            visits += [(parent, True) for parent in network.families[node][:-1]]
        if not observed[node] and not sent_down[node]:
            sent_down[node] = True
            visits += [(child, False) for child in network.children[node]]
    return sent_up


def ancestral(network: Network, target: int, observed: Bools, done: Collection[int]) -> Bools:
    """The nodes whose tables P(target, evidence) needs: those nodes and their ancestors."""
    chosen = observed | (np.arange(len(observed)) == target)
    for node in reversed(network.order):
        chosen[node] &= node not in done
        chosen[list(network.families[node])] |= chosen[node]
    return chosen


def consistent_rows(network: Network, nodes: Bools, evidence: Ints) -> Ints:
    """The rows of these nodes that the evidence does not rule out."""
    rows = []
    for node in np.flatnonzero(nodes):
        span = network.node_rows.span(node)
        table = np.arange(span.start, span.stop).reshape(network.shapes[node][:-1])
        parents = network.families[node][:-1]
        rows.append(table[agreeing(evidence[parent] for parent in parents)].ravel())
    return np.concatenate(rows)
