"""Queries under both priors, as results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from bnrobust.compare.base import Comparison
from bnrobust.compare.classes import ClassComparison
from bnrobust.compare.distances import Distances
from bnrobust.compare.queries import blame
from bnrobust.compare.queries.classes import class_range
from bnrobust.compare.queries.distributions import (
    Distribution,
    Distributions,
    Figure,
    Tests,
    distributions,
)
from bnrobust.compare.queries.labels import FittedLabels, fitted_labels
from bnrobust.compare.queries.pushing import can_answer
from bnrobust.compare.verdicts import any_of, measures
from bnrobust.inference.questions import Asked, Question
from bnrobust.ldr.layout import one_group
from bnrobust.results.common import Forecasted
from bnrobust.results.queries import ENDS, LEVELS, Answer, Answers, Because, Breakdown, Query
from bnrobust.results.worst_case import WorstCase
from bnrobust.support.settings import Settings

MORE_EFFORT = 6.0
_CHANGES = ("shift", "shift_error", "predictive_shift", "odds_ratio", "predictive_odds_ratio")


class Nearby(NamedTuple):
    """What the priors near the functioning one do to one state of a query."""

    worst_case: WorstCase | None
    breakdown: Breakdown | None


def answer_queries(
    asked: Asked, comparison: Comparison, forecasts: Mapping[str, Forecasted], nearby: list[Nearby]
) -> list[Query]:
    """The result for each state that was asked about, with its forecast if there is one."""
    question = asked.question
    labels = fitted_labels(question, comparison.sides)
    quoted = _judged(asked, comparison, labels, [own.worst_case for own in nearby], precise=True)
    averaged = quoted
    if labels:
        averaged = _judged(asked, comparison, None, [None] * len(nearby), precise=False)
    results = []
    for state, (answers, tests), (own, _), near in zip(asked.states, quoted, averaged, nearby):
        name = question.query(state).name(question.network)
        fitted = (question.local.conditional(s.moments.fitted)[state] for s in comparison.sides)
        results.append(
            Query(
                **dict(own),
                **_explained(asked, state, comparison, answers),
                **near._asdict(),
                query=name,
                matters=any_of(tests.values()),
                matters_because=[because for because, moves in tests.items() if moves],
                aligned=tuple(fitted) if labels and answers.genuine else None,
                aligned_answers=answers if labels else None,
                forecast=forecasts.get(name),
            )
        )
    return results


def _explained(
    asked: Asked, state: int, comparison: Comparison, answers: Answers
) -> dict[str, object]:
    """The fields that say what a query rests on, and what would move it."""
    question = asked.question
    first = comparison.first
    if comparison.diagnostics.unconverged[question.whole_rows].any():
        return {"blames": "priors", "rows": (), "sensitivity": ()}
    change = None
    if answers.functioning and answers.genuine:
        change = answers.genuine.predictive - answers.functioning.predictive
    found = blame.explain(question, state, comparison, change)
    return {
        "blames": found.blames,
        "rows": blame.ranked_rows(question, found),
        "sensitivity": blame.sensitivity_functions(
            question, state, first.moments.fitted, found.derivatives
        ),
    }


def _judged(
    asked: Asked,
    comparison: Comparison,
    labels: FittedLabels | None,
    worst_cases: Sequence[WorstCase | None],
    precise: bool,
) -> list[tuple[Answers, Tests]]:
    """For each state, its figures and whether they move too far."""
    question = asked.question
    settings = comparison.settings
    rows = np.union1d(question.rows, labels.rows) if labels else question.rows
    group = one_group(rows, comparison.layout.rows)
    of_rows = comparison.distances(group)
    bound = float(of_rows.bound[0])
    separation = group @ comparison.separation()
    results = []
    drawn = _distributions(asked, comparison, labels, precise)
    for state, found, worst in zip(asked.states, drawn, worst_cases):
        sides = found.sides if found else []
        both = len(sides) == 2
        over_class = None
        if isinstance(comparison, ClassComparison) and found:
            over_class, tests = class_range(question, state, comparison, bound, labels, worst)
        elif found and both:
            tests = found.tests(settings.max_shift)
        else:
            tests = _from_the_bound(question, state, comparison, bound)
        answers = Answers(
            **measures(separation, _distance(of_rows, found), settings.tolerance)[0],
            **(_changes(*sides) if both else dict.fromkeys(_CHANGES)),
            functioning=as_answer(sides[0]) if sides else None,
            genuine=as_answer(sides[1]) if both else None,
            range=over_class,
        )
        results.append((answers, tests))
    return results


def _distributions(
    asked: Asked, comparison: Comparison, labels: FittedLabels | None, precise: bool
) -> Sequence[Distributions | None]:
    """Those of each state. If `precise`, more draws are made if the first leave a verdict open."""
    if not all(can_answer(asked.question, side) for side in comparison.sides):
        return [None] * len(asked.states)
    draw = partial(distributions, asked.question, asked.states, comparison, labels=labels)
    found = list(draw())
    if precise and not all(_decided(one, comparison.settings) for one in found):
        return list(draw(MORE_EFFORT))
    return found


def _decided(found: Distributions, settings: Settings) -> bool:
    if found.distance is None:
        return True
    straddles = found.distance.low <= settings.tolerance < found.distance.high
    return found.matters(settings.max_shift) is not None and not straddles


def _distance(of_rows: Distances, found: Distributions | None) -> Distances:
    """The query's distance, which is never more than that of its requisite rows."""
    bound = of_rows.distance if of_rows.basis[0] == "exact" else of_rows.bound
    if found is None or found.distance is None or of_rows.basis[0] == "bound":
        # How far apart the rows are at least says nothing of the query.
        value, low, high = np.full((3, 1), np.nan)
        basis = "bound"
    else:
        value, low, high = (np.minimum([end], bound) for end in found.distance)
        basis = "exact" if found.exact or not bound[0] else "estimate"
    return replace(
        of_rows, bound=bound, distance=value, low=low, high=high, basis=np.array([basis], object)
    )


def as_answer(found: Distribution) -> Answer:
    return Answer(
        mean=found.mean.value,
        mean_error=found.mean.error,
        interval=[end.value for end in found.ends],
        interval_error=max(end.error for end in found.ends),
        predictive=found.predictive.value,
        predictive_error=found.predictive.error,
        quantiles=found.quantiles.tolist(),
    )


def _changes(first: Distribution, second: Distribution) -> dict[str, float | None]:
    def odds_ratio(f: Figure, g: Figure) -> float | None:
        if f.value in (0, 1) or g.value in (0, 1):
            return 1.0 if f.value == g.value else None
        return float(np.exp((g.log_odds() - f.log_odds()).value))

    return {
        "shift": abs((second.mean - first.mean).value),
        "shift_error": (second.mean - first.mean).error,
        "predictive_shift": abs((second.predictive - first.predictive).value),
        "odds_ratio": odds_ratio(first.mean, second.mean),
        "predictive_odds_ratio": odds_ratio(first.predictive, second.predictive),
    }


def _from_the_bound(question: Question, state: int, comparison: Comparison, bound: float) -> Tests:
    """What a bound on the distance and the rows' standard deviations can rule out."""
    if bound == 0:
        return dict.fromkeys(get_args(Because), False)
    max_shift = comparison.settings.max_shift
    if bound > max_shift or question.evidence.max() >= 0:
        return dict.fromkeys(get_args(Because))
    # Its mean is within the rows' sds of its fitted value, and moves by no more than the bound.
    moments = comparison.first.moments
    value = question.local.conditional(moments.fitted)[state]
    sd = moments.sd[question.local.cells].sum()
    odds_stay = min(value, 1 - value) - sd > 4 * bound
    # An end stays between two of the functioning quantiles, which Cantelli's inequality limits.
    outer = LEVELS[ENDS[0]] - bound
    inner = LEVELS[ENDS[0]] + bound
    ends_stay = outer > 0 and sd * (outer**-0.5 + (inner / (1 - inner)) ** 0.5) <= max_shift
    return {
        "mean": False,
        "predictive": False,
        "odds": False if odds_stay else None,
        "interval": False if ends_stay else None,
    }
