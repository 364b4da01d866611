"""One probability less another, under both priors. Both are computed in each draw."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import special

from bnrobust.compare.base import Comparison
from bnrobust.compare.classes import ClassComparison
from bnrobust.compare.queries import classes
from bnrobust.compare.queries.answers import MORE_EFFORT, as_answer
from bnrobust.compare.queries.distributions import (
    Distribution,
    Distributions,
    Figure,
    Tests,
    average,
    summarised,
)
from bnrobust.compare.queries.labels import FittedLabels, labels_for_all
from bnrobust.compare.queries.pushing import (
    Pushed,
    can_answer,
    is_conjugate,
    predictives,
    push_together,
)
from bnrobust.compare.verdicts import any_of
from bnrobust.inference.questions import Asked
from bnrobust.ldr.layout import Groups, one_group
from bnrobust.results.queries import Contrast, Difference
from bnrobust.results.worst_case import WorstCase
from bnrobust.support.arrays import Floats

_STAND_IN_EFFORT = 0.02
# Rounding noise must not give a sign to a difference that is 0 in every draw.
_NOISE = 1e-9
_OPEN: Tests = {"mean": None, "predictive": None, "interval": None}


def answer_contrasts(
    asked: Asked, comparison: Comparison, worst_cases: Sequence[WorstCase | None], by_user: bool
) -> list[Contrast]:
    """The result for each state. More draws are made if the user's is left undecided."""
    exact = all(is_conjugate(side, comparison.first) for side in asked.sides)
    found = _answered(
        asked, comparison, worst_cases, by_user, 1.0 if by_user or not exact else _STAND_IN_EFFORT
    )
    if by_user and any(own.matters is None and own.genuine for own in found):
        return _answered(asked, comparison, worst_cases, by_user, MORE_EFFORT)
    return found


def _answered(
    asked: Asked,
    comparison: Comparison,
    worst_cases: Sequence[WorstCase | None],
    by_user: bool,
    effort: float,
) -> list[Contrast]:
    settings = comparison.settings
    labels = labels_for_all(asked.sides, comparison.sides)
    pushed = None
    if all(can_answer(question, side) for question in asked.sides for side in comparison.sides):
        pushed = push_together(asked.sides, comparison, settings.seed, effort, labels=labels)
    results = []
    for state, worst in zip(asked.states, worst_cases):
        found = _under_each_prior(asked, state, pushed, comparison, labels) if pushed else []
        tests = _OPEN
        if len(found) == 2:
            tests = Distributions([own for own, _ in found], None, False).tests(settings.max_shift)
            del tests["odds"]
        elif found and isinstance(comparison, ClassComparison):
            now = found[0][0].predictive.value
            tests = _over_a_class(asked, state, now, comparison, labels, worst, effort)
        elif not comparison.distances(_rows(asked, labels)).bound[0]:
            tests = dict.fromkeys(_OPEN, False)
        first, second, *_ = *(own for _, own in found), None, None
        results.append(
            Contrast(
                contrast=asked.name(state),
                asked=by_user,
                aligned=labels is not None,
                functioning=first,
                genuine=second,
                matters=any_of(tests.values()),
                matters_because=[because for because, moves in tests.items() if moves],
                worst_case=worst,
            )
        )
    return results


def _differences(pushed: list[Pushed], state: int) -> Floats:
    first, second = (side.log_odds(state) for side in pushed)
    differ = np.abs(first - second) > _NOISE
    return (special.expit(first) - special.expit(second)) * differ


def _under_each_prior(
    asked: Asked,
    state: int,
    pushed: list[Pushed],
    comparison: Comparison,
    labels: FittedLabels | None,
) -> list[tuple[Distribution, Difference]]:
    values = _differences(pushed, state)
    linear = all(
        question.linear and (pushed[0].independent or question.whole is question.local)
        for question in asked.sides
    )
    found = []
    for side, weights in zip(comparison.sides, (pushed[0].weights.f, pushed[0].weights.g)):
        both = (predictives(q, side, own, weights, labels) for q, own in zip(asked.sides, pushed))
        first, second = (Figure(float(own[state]), replicates[state]) for own, replicates in both)
        distribution = summarised(values, weights, first - second, linear)
        positive = average(1.0 * (values > 0), weights)
        difference = Difference(
            **dict(as_answer(distribution)),
            chance_positive=positive.value,
            chance_positive_error=positive.error,
            sides=(first.value, second.value),
        )
        found.append((distribution, difference))
    return found


def _rows(asked: Asked, labels: FittedLabels | None) -> Groups:
    rows = [question.whole_rows for question in asked.sides]
    rows = [*rows, labels.rows] if labels else rows
    return one_group(reduce(np.union1d, rows), asked.question.network.layout.rows)


def _over_a_class(
    asked: Asked,
    state: int,
    now: float,
    comparison: ClassComparison,
    labels: FittedLabels | None,
    worst: WorstCase | None,
    effort: float,
) -> Tests:
    """A contrast d is judged as (1 + d)/2, which lies from 0 to 1 and moves half as far."""
    settings = comparison.settings
    limit = settings.max_shift
    pushed = push_together(asked.sides, comparison, settings.seed, effort, True, labels)
    bound, chi = (float(own[0]) for own in comparison.limits(_rows(asked, labels)))
    drawn = classes.Drawn((1 + _differences(pushed, state)) / 2, pushed[0].weights.f, chi, bound)

    def moves(own: classes.Drawn, scale: Floats) -> tuple[Floats, bool]:
        ends, attained = classes.mean_limits(own, scale, comparison)
        return ends - np.average(own.values, weights=own.weights * scale), attained

    of_mean, attained = moves(drawn, np.ones_like(drawn.values))
    first, second = (
        moves(drawn._replace(values=special.expit(side.log_odds(state))), side.evidence)[0]
        for side in pushed
    )
    worst = classes.own_worst_case(comparison, worst)
    of_predictive = (
        np.array(worst.certified) - now if worst and worst.certified else first - second[::-1]
    )
    reached = bool(np.abs(classes.surely_reached(worst, now) - now).max() > limit)
    return {
        "mean": (attained or None) if 2 * np.abs(of_mean).max() > limit else False,
        "predictive": reached or (None if np.abs(of_predictive).max() > limit else False),
        "interval": classes.ends_move(drawn, comparison, limit / 2),
    }
