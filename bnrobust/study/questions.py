"""The user's queries and decisions, from text to positions in the network."""

from collections.abc import Sequence

import numpy as np

from bnrobust.formats.study import StudyDecision
from bnrobust.inference.questions import Asked, Choice, Question
from bnrobust.model.conditions import Conditions, conditions, sides
from bnrobust.model.names import Names
from bnrobust.model.network import Network
from bnrobust.model.records import MISSING
from bnrobust.study.inputs import Inputs
from bnrobust.support.arrays import Bools
from bnrobust.support.errors import InputError, located


def _question(
    network: Network, target: int, given: Conditions, supports: Sequence[Bools]
) -> Question:
    evidence = np.full(len(network.nodes), MISSING)
    evidence[list(given.states)] = list(given.states.values())
    if evidence[target] != MISSING:
        raise InputError(f"{network.nodes[target].name!r} is both the target and evidence.")
    question = Question(network, target, evidence, given.done)
    for support in supports:
        question.check_possible(network.layout.normalise(1.0 * support))
    return question


def asked(inputs: Inputs, supports: Sequence[Bools]) -> list[Asked]:
    """The study's queries and contrasts, whose evidence each of these sets of cells must allow."""
    names = Names(inputs.network.nodes)
    found = []
    for entry in inputs.study.queries:
        with located(f"the query {entry.query!r:.200}"):
            target, state, given = names.query(entry.query)
            lists = sides(names, given)
            if lists[1:] == lists[:1]:
                raise InputError("its two sides are the same.")
            first, *second = (_question(inputs.network, target, own, supports) for own in lists)
        states = list(range(inputs.network.sizes[target])) if state is None else [state]
        found.append(Asked(first, states, entry.threshold or inputs.study.threshold, *second))
    return found


def probabilities(questions: Sequence[Asked]) -> list[tuple[Question, int]]:
    """Each probability that is asked for, once. A contrast stands for its two sides."""
    by_name = {
        side.query(state).name(side.network): (side, state)
        for one in questions
        for state in one.states
        for side in one.sides
    }
    return list(by_name.values())


def choices(inputs: Inputs, supports: Sequence[Bools]) -> list[Choice]:
    """The study's decisions, on the same terms."""
    return [_choice(inputs.network, decision, supports) for decision in inputs.study.decisions]


def _choice(network: Network, decision: StudyDecision, supports: Sequence[Bools]) -> Choice:
    names = Names(network.nodes)
    name = decision.name or " or ".join(decision.losses)
    with located(f"the decision {name!r}"):
        target = names[decision.target]
        question = _question(network, target, conditions(names, decision.given), supports)
        losses = np.full((len(decision.losses), network.sizes[target]), np.nan)
        for row, (action, by_state) in zip(losses, decision.losses.items()):
            row[[names.states[target][state] for state in by_state]] = list(by_state.values())
            if np.isnan(row).any():
                state = network.nodes[target].states[np.isnan(row).argmax()]
                raise InputError(f"{action!r} has no loss for the state {state!r}.")
    return Choice(name, question, tuple(decision.losses), losses)
