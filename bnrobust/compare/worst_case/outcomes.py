"""With no query and no records: the outcomes of a network, and the causes that move them most."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.quantity import CELL_COST, Quantity
from bnrobust.inference.questions import Asked, Question
from bnrobust.model.names import fold
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError

_OUTCOMES = 3
_CAUSES = 3
_NODES_TRIED = 8
_MOST_COST = 700_000
"""Nobody asked for these, so they may not cost much."""
# A cause that does less than this share of what another does is a minor one.
_MINOR = 0.2
_ROUNDING = 1e-14
_ABSENCES = frozenset({"no", "false", "absent", "none", "negative", "off", "n", "f", "0"})


class _Cause(NamedTuple):
    """Two states of a root, and the state of the outcome whose probability they part most."""

    is_set: bool
    """Whether the root is a decision or a given condition."""
    by_logic: bool
    """Whether one of the two makes the outcome certain, so that no prior could reverse it."""
    size: float
    lower: float
    """The lesser of the two probabilities."""
    node: int
    first: int
    second: int
    state: int


def stand_ins(network: Network, theta: Floats, least: float) -> Iterator[tuple[Asked, list[Asked]]]:
    """Each outcome as a bare node, with the contrast over its chief cause.

    The first outcome also gets its next causes, until three different ones have been taken. A
    cause must move its outcome by `least`, or a rare one by half as much again.
    """
    outcomes = _outcomes(network, theta)
    ranked = [sorted(_causes(question, theta, least), key=_rank) for question in outcomes]
    chief = {causes[0].node for causes in ranked if causes}
    for place, (question, causes) in enumerate(zip(outcomes, ranked)):
        others = [
            cause
            for cause in causes
            if not place and cause.node not in chief and cause.size > _MINOR * causes[0].size
        ]
        chosen = causes[:1] + others[: _CAUSES - len(chief)]
        bare = Asked(question, list(range(network.sizes[question.target])), None)
        yield bare, [_contrast(question, cause) for cause in chosen]


def _contrast(outcome: Question, cause: _Cause) -> Asked:
    first, second = (
        Question(outcome.network, outcome.target, _evidence(outcome.network, {cause.node: state}))
        for state in (cause.first, cause.second)
    )
    return Asked(first, [cause.state], None, second)


def _rank(cause: _Cause) -> tuple[bool, float]:
    """Decisions come first. A cause that acts by logic alone must be far the strongest."""
    return not cause.is_set, -float(f"{cause.size * (_MINOR if cause.by_logic else 1):.10g}")


def _evidence(network: Network, states: dict[int, int]) -> Ints:
    return np.array([states.get(node, MISSING) for node in range(len(network.nodes))])


def _outcomes(network: Network, theta: Floats) -> list[Question]:
    """The leaves with most ancestors, or if all are too dear to answer, the nodes above them."""
    ancestors: dict[int, set[int]] = {}
    for node in network.order:
        parents = network.families[node][:-1]
        ancestors[node] = set(parents).union(*(ancestors[parent] for parent in parents))
    # Where only decisions and logic lead to a node, no prior bears on it.
    judged = (network.layout.sum(theta > 0) > 1) & ~network.rows_of_kind("given")
    doubtful = network.with_descendants(network.node_rows.any(judged))
    nodes = [node for node in network.order if doubtful[node]]
    nodes = [node for node in nodes if ancestors[node]] or nodes
    nodes.sort(key=lambda node: -len(ancestors[node]))
    leaves = [node for node in nodes if not network.children[node]]
    cells = {node: network.node_cells.widths[[node, *ancestors[node]]].sum() for node in nodes}
    for candidates, most in ((leaves, _MOST_COST), (nodes, _MOST_COST // 5)):
        cheap = [node for node in candidates if CELL_COST * cells[node] <= most]
        if found := _affordable(network, cheap, most):
            return found
    return []


def _affordable(network: Network, nodes: list[int], most: int) -> list[Question]:
    found: list[Question] = []
    for node in nodes[:_NODES_TRIED]:
        try:
            question = Question(network, node, _evidence(network, {}))
        except InputError:
            continue
        if (cost := Quantity([question]).cost) <= most:
            found.append(question)
            most -= cost
        if len(found) == _OUTCOMES:
            break
    return found


def _causes(question: Question, theta: Floats, least: float) -> list[_Cause]:
    """For each root that moves the outcome, the two of its states that do so most."""
    network = question.network
    quantity = Quantity([question])
    count = network.sizes[question.target]
    tables = np.tile(theta[quantity.cells, None], count)
    # The slope of P(state) by a root's cell is P(state | that cell).
    slopes = quantity.slopes(tables, np.eye(count), level=0.0)[1]
    causes = []
    for place, node in enumerate(question.local.nodes):
        if not network.nodes[node].parents and node != question.target:
            span = quantity.tables.span(place)
            causes.append(_cause(question, node, slopes[span], tables[span, 0] > 0))
    return [cause for cause in causes if cause.size > max(min(least, cause.lower / 2), _ROUNDING)]


def _cause(question: Question, node: int, answers: Floats, possible: Bools) -> _Cause:
    """From the outcome's distribution given each state of a root."""
    root = question.network.nodes[node]
    doubtful = possible & ((answers > 0).sum(axis=1) > 1)
    by_logic = bool(doubtful.sum() < 2)
    states = np.flatnonzero(possible if by_logic else doubtful)
    sizes = np.ptp(answers[states], axis=0)
    # The two states of an outcome move alike, and the event is the one that readers want.
    names = question.network.nodes[question.target].states
    largest = np.flatnonzero(sizes >= sizes.max() - _ROUNDING).tolist()
    state = min(largest, key=lambda state: _is_absence(names[state]))
    own = answers[states, state]
    pair = states[[own.argmax(), own.argmin()]].tolist()
    first, second = sorted(pair, key=lambda state: _is_absence(root.states[state]))
    return _Cause(
        root.kind == "given",
        by_logic,
        float(sizes[state]),
        float(own.min()),
        node,
        first,
        second,
        state,
    )


def _is_absence(state: str) -> bool:
    return fold(state) in _ABSENCES
