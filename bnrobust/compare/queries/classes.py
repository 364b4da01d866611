"""How far a query can move within a class of priors."""

from typing import NamedTuple

import numpy as np
from scipy import special

from bnrobust.compare.classes import ClassComparison
from bnrobust.compare.queries.distributions import Tests, beta_parts, is_one_cell, quantiles_of
from bnrobust.compare.queries.labels import FittedLabels
from bnrobust.compare.queries.pushing import is_conjugate, predictive, push
from bnrobust.compare.verdicts import INTERVAL_SHARE, ODDS_FACTOR, STANDARD_ERRORS, any_of
from bnrobust.inference.questions import Question
from bnrobust.ldr.layout import one_group
from bnrobust.priors.dirichlet_class import DirichletClass
from bnrobust.results.queries import ENDS, LEVELS, ClassRange
from bnrobust.results.worst_case import WorstCase
from bnrobust.support.arrays import Floats

_BETA_POINTS = 200_000


class Drawn(NamedTuple):
    """Values from 0 to 1 under the functioning posterior, and what limits a member's change."""

    values: Floats
    weights: Floats
    chi: float
    bound: float


def _chi_range(values: Floats, weights: Floats, scale: Floats, chi: float, bound: float) -> Floats:
    """Limits of E[scale·value]/E[scale], by Cauchy-Schwarz or by the bound on the distance."""
    weights = weights / weights.sum()
    chi = min(chi, 1e100)
    scale = scale / (weights * scale).sum()
    centre = (weights * scale * values).sum()
    spread = np.sqrt((weights * (scale * (values - centre)) ** 2).sum())
    sd_of_scale = np.sqrt((weights * (scale - 1) ** 2).sum())
    reach = chi * spread / (1 - chi * sd_of_scale) if chi * sd_of_scale < 1 else 1.0
    if sd_of_scale < 1e-12:
        reach = min(reach, bound)
    return np.clip([centre - reach, centre + reach], 0, 1)


def _beta_points(question: Question, state: int, comparison: ClassComparison) -> Floats | None:
    """Equally likely values of the query, if it is a cell of a root's row that can vary."""
    if question.evidence.max() >= 0 or not is_one_cell(question, comparison):
        return None
    own, rest = beta_parts(question, state, comparison.first).sum(axis=0)
    if not (own and rest):
        return None
    return special.betaincinv(own, rest, (np.arange(_BETA_POINTS) + 0.5) / _BETA_POINTS)


def _beyond(ends: Floats, centre: float, max_shift: float) -> tuple[bool, bool]:
    """Whether either end is so far from the centre that it matters, in points and in odds."""
    log_odds = special.logit(np.clip([*ends, centre], 1e-300, 1 - 1e-16))
    in_odds = np.abs(log_odds - log_odds[-1]).max()
    return bool(np.abs(ends - centre).max() > max_shift), bool(in_odds > np.log(ODDS_FACTOR))


def ends_move(drawn: Drawn, comparison: ClassComparison, max_shift: float) -> bool | None:
    """Whether some member moves an end of the 95% interval too far.

    It does so if it gives more than its share of probability to the values beyond that move.
    """
    values, weights, _, bound = drawn
    low, high = quantiles_of(values, weights)[list(ENDS)]
    tail = LEVELS[ENDS[0]]
    one_draw = (weights**2).sum() / weights.sum() ** 2

    def passed(share: float, erring_high: bool) -> bool:
        move = max(max_shift, share * (high - low))
        beyond = [values < low - move, values > high + move]
        beyond += [values > low + move, values < high - move]
        for event, allowed in zip(beyond, (tail, tail, 1 - tail, 1 - tail)):
            chance = float(np.average(event, weights=weights))
            error = STANDARD_ERRORS * np.sqrt(one_draw * (chance * (1 - chance) + one_draw))
            chance = float(np.clip(chance + (error if erring_high else -error), 0, 1))
            most, attained = _greatest_chance(chance, drawn, comparison)
            if most > allowed and (attained or erring_high):
                return True
        return False

    if not bound or not np.ptp(values) or not passed(INTERVAL_SHARE, erring_high=True):
        return False
    # The member's own interval may be the wider, by up to twice the move.
    return passed(INTERVAL_SHARE / (1 - 2 * INTERVAL_SHARE), erring_high=False) or None


def _greatest_chance(
    chance: float, drawn: Drawn, comparison: ClassComparison
) -> tuple[float, bool]:
    """The most that a member makes of an event's probability, and whether one attains that."""
    event = drawn._replace(values=np.array([0.0, 1.0]), weights=np.array([1 - chance, chance]))
    ends, attained = mean_limits(event, np.ones(2), comparison)
    return float(ends[1]), attained


def mean_limits(drawn: Drawn, scale: Floats, comparison: ClassComparison) -> tuple[Floats, bool]:
    """Limits of E[scale·value]/E[scale] over the class, and whether members attain them."""
    values, weights, chi, bound = drawn
    ends = _chi_range(values, weights, scale, chi, bound)
    own, attained = comparison.members.mean_range(values, weights * scale) or (ends, False)
    return (own if attained else np.clip(ends, *own)), attained


def own_worst_case(comparison: ClassComparison, found: WorstCase | None) -> WorstCase | None:
    """The worst case, if it is over the class that is compared."""
    return found if isinstance(comparison.members, DirichletClass) else None


def surely_reached(found: WorstCase | None, now: float) -> Floats:
    """How far members are known to take a value that is `now`, given any error of sampling."""
    if found is None or found.attained is None:
        return np.array([now, now])
    low, high = found.attained
    margin = STANDARD_ERRORS * found.attained_error
    return np.array([min(low + margin, now), max(high - margin, now)])


def class_range(
    question: Question,
    state: int,
    comparison: ClassComparison,
    bound: float,
    labels: FittedLabels | None,
    worst: WorstCase | None,
) -> tuple[ClassRange, Tests]:
    """The range of the query over the class, and in which ways that matters.

    `bound` is the bound on the distance over the query's rows.
    """
    settings = comparison.settings
    rows = np.union1d(question.whole_rows, labels.rows) if labels else question.whole_rows
    chi = float(comparison.limits(one_group(rows, comparison.layout.rows))[1][0])
    values = points = _beta_points(question, state, comparison)
    weights = evidence = np.ones(_BETA_POINTS)
    if values is None:
        pushed = push(question, comparison, settings.seed, whole=True, labels=labels)
        values = special.expit(pushed.log_odds(state))
        weights = pushed.weights.f
        evidence = pushed.evidence
    drawn = Drawn(values, weights, chi, bound)
    worst = own_worst_case(comparison, worst)

    # The predictive value is the mean, with each draw weighted by its chance of the evidence.
    ranges = []
    moves = []
    conjugate = is_conjugate(question, comparison)
    mean_is_predictive = (conjugate and question.linear) or question.evidence.max() < 0
    for scale, is_predictive in ((np.ones_like(values), mean_is_predictive), (evidence, True)):
        ends, attained = mean_limits(drawn, scale, comparison)
        centre = float(np.average(values, weights=weights * scale))
        if is_predictive and conjugate and worst:
            centre = question.local.conditional(comparison.first.moments.mean)[state]
            ends = np.array(worst.certified or ends)
        elif is_predictive and worst:
            # Members are measured from a value that allows for rare cells, as theirs do.
            centre = predictive(question, comparison.first, settings.seed, labels)[state]
        may = _beyond(ends, centre, settings.max_shift)
        reached = surely_reached(worst if is_predictive else None, centre)
        does = may if attained else _beyond(reached, centre, settings.max_shift)
        # A bound can only say no. A yes takes a member.
        moves.append([yes or (None if maybe else False) for yes, maybe in zip(does, may)])
        ranges.append(ends.tolist())
    (mean, mean_odds), (for_new_case, predictive_odds) = moves
    tests: Tests = {
        "mean": mean,
        "predictive": for_new_case,
        "odds": any_of([mean_odds, predictive_odds]),
        "interval": ends_move(drawn, comparison, settings.max_shift),
    }
    basis = "bound" if not attained else "estimate" if points is None else "exact"
    found = worst.attained if worst else None
    return ClassRange(mean=ranges[0], predictive=ranges[1], basis=basis, reached=found), tests
