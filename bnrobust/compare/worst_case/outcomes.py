"""With no query and no records: the outcomes of a network, and the causes that move them most."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.quantity import Quantity
from bnrobust.inference.questions import Asked, Question
from bnrobust.model.names import fold
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.errors import InputError

_OUTCOMES = 3
_CONTRASTS = 3
_LEAVES_TRIED = 6
_MOST_ENTRIES = 1_500_000
"""Nobody asked for these, so they may not cost much."""
_ABSENCES = frozenset({"no", "false", "absent", "none", "negative", "off", "n", "f", "0"})


class _Cause(NamedTuple):
    """Two states of a root, and the state of the outcome whose probability they part most."""

    is_set: bool
    """Whether the root is a decision or a given condition."""
    size: float
    node: int
    first: int
    second: int
    state: int


def stand_ins(network: Network, theta: Floats) -> Iterator[tuple[Asked, list[Asked]]]:
    """Each outcome as a bare node, with its contrasts."""
    outcomes = _outcomes(network)
    for place, question in enumerate(outcomes):
        count = len(range(place, _CONTRASTS, len(outcomes)))
        causes = sorted(_causes(question, theta), key=_rank)[:count]
        bare = Asked(question, list(range(network.sizes[question.target])), None)
        yield bare, [_contrast(question, cause) for cause in causes]


def _contrast(outcome: Question, cause: _Cause) -> Asked:
    first, second = (
        Question(outcome.network, outcome.target, _evidence(outcome.network, {cause.node: state}))
        for state in (cause.first, cause.second)
    )
    return Asked(first, [cause.state], None, second)


def _rank(cause: _Cause) -> tuple[bool, float]:
    return not cause.is_set, -round(cause.size, 12)


def _evidence(network: Network, states: dict[int, int]) -> Ints:
    return np.array([states.get(node, MISSING) for node in range(len(network.nodes))])


def _outcomes(network: Network) -> list[Question]:
    """The leaves with most ancestors, among those that are cheap to answer."""
    ancestors: dict[int, set[int]] = {}
    for node in network.order:
        parents = network.families[node][:-1]
        ancestors[node] = set(parents).union(*(ancestors[parent] for parent in parents))
    leaves = [
        node
        for node in network.order
        if not network.children[node] and network.nodes[node].kind != "given"
    ]
    leaves = [node for node in leaves if ancestors[node]] or leaves
    found: list[Question] = []
    for node in sorted(leaves, key=lambda node: -len(ancestors[node]))[:_LEAVES_TRIED]:
        try:
            question = Question(network, node, _evidence(network, {}))
        except InputError:
            continue
        if sum(one.local.entries for one in (*found, question)) <= _MOST_ENTRIES:
            found.append(question)
        if len(found) == _OUTCOMES:
            break
    return found


def _causes(question: Question, theta: Floats) -> list[_Cause]:
    """The slope of P(state) by a root's cell is P(state | that cell), but for a constant."""
    network = question.network
    quantity = Quantity([question])
    states = network.nodes[question.target].states
    tables = np.tile(theta[quantity.cells, None], len(states))
    slopes = quantity.slopes(tables, np.eye(len(states)))[1]
    # The two states of an outcome move alike, and the event is the one that readers want.
    preferred = [1 - 1e-6 * (fold(name) in _ABSENCES) for name in states]
    causes = []
    for place, node in enumerate(question.local.nodes):
        if network.nodes[node].parents or node == question.target:
            continue
        span = quantity.tables.span(place)
        possible = np.flatnonzero(tables[span, 0])
        own = slopes[span][possible]
        sizes = np.ptp(own, axis=0)
        if sizes.max() < 1e-14:
            continue
        state = int(
            (sizes * [1 - 1e-6 * (fold(name) in _ABSENCES) for name in states]).round(13).argmax()
        )
        pair = possible[[own[:, state].argmax(), own[:, state].argmin()]].tolist()
        first, second = sorted(pair, key=lambda s: fold(network.nodes[node].states[s]) in _ABSENCES)
        is_set = network.nodes[node].kind == "given"
        causes.append(_Cause(is_set, float(sizes[state]), node, first, second, state))
    return causes
