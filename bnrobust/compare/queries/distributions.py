"""A query's posterior distribution under each prior, and the distance between the two."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from bnrobust.compare.base import Comparison
from bnrobust.compare.queries.labels import FittedLabels
from bnrobust.compare.queries.pushing import is_conjugate, predictives, push
from bnrobust.compare.verdicts import INTERVAL_SHARE, ODDS_FACTOR, all_of, any_of, exceeds
from bnrobust.inference.questions import Question
from bnrobust.ldr.estimates import BATCHES, Estimate, standard_error
from bnrobust.ldr.exact import exact_measures
from bnrobust.ldr.layout import Layout, one_group
from bnrobust.ldr.pair import DirichletPair
from bnrobust.model.records import MISSING
from bnrobust.posterior.base import Posterior
from bnrobust.results.queries import ENDS, LEVELS, Because
from bnrobust.support.arrays import Floats

Tests = dict[Because, bool | None]


@dataclass(frozen=True, eq=False)
class Figure:
    """A number with one replicate for each batch, so that errors carry through any formula."""

    value: float
    replicates: Floats

    @classmethod
    def exact(cls, value: float) -> "Figure":
        return cls(float(value), np.full(BATCHES, value))

    @property
    def error(self) -> float:
        return float(standard_error(self.replicates))

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, self.replicates - other.replicates)

    def __abs__(self) -> "Figure":
        return self.times(-1 if self.value < 0 else 1)

    def times(self, factor: float) -> "Figure":
        return Figure(self.value * factor, self.replicates * factor)

    def exceeds(self, limit: float) -> bool | None:
        return exceeds(np.array([self.value]), np.array([self.error]), limit)[0]

    def log_odds(self) -> "Figure":
        value = float(np.clip(self.value, 1e-300, 1 - 1e-16))
        odds = float(special.logit(value))
        return Figure(
            odds, odds + (self.replicates - self.value) / max(value * (1 - value), 1e-100)
        )


@dataclass(frozen=True, eq=False)
class Distribution:
    """A query's distribution under one posterior."""

    mean: Figure
    predictive: Figure
    quantiles: Floats
    ends: tuple[Figure, Figure]
    """The ends of the 95% interval."""


@dataclass(frozen=True, eq=False)
class Distributions:
    """A query under the functioning posterior, and under the genuine one if it is known."""

    sides: list[Distribution]
    distance: Estimate | None
    exact: bool

    def tests(self, max_shift: float) -> Tests:
        """Whether it moves too far, in each of the ways that count."""
        first, second = self.sides
        values = (first.mean, second.mean), (first.predictive, second.predictive)
        mean, predictive = (abs(g - f).exceeds(max_shift) for f, g in values)
        in_odds = (abs(g.log_odds() - f.log_odds()) for f, g in values)
        wider = max((s.ends[1] - s.ends[0] for s in self.sides), key=lambda width: width.value)
        moves = (abs(g - f) for f, g in zip(first.ends, second.ends))
        return {
            "mean": mean,
            "predictive": predictive,
            "odds": any_of(gap.exceeds(np.log(ODDS_FACTOR)) for gap in in_odds),
            "interval": any_of(
                all_of([move.exceeds(max_shift), (move - wider.times(INTERVAL_SHARE)).exceeds(0)])
                for move in moves
            ),
        }

    def matters(self, max_shift: float) -> bool | None:
        return any_of(self.tests(max_shift).values())


def distributions(
    question: Question,
    states: list[int],
    comparison: Comparison,
    effort: float = 1.0,
    labels: FittedLabels | None = None,
) -> Iterator[Distributions]:
    """The distributions of the probability of each of these states of the target."""
    sides = comparison.sides
    if is_one_cell(question, comparison):
        for state in states:
            yield _betas(question, state, sides)
        return
    pushed = push(question, comparison, comparison.settings.seed, effort, labels=labels)
    weighed = list(zip(sides, (pushed.weights.f, pushed.weights.g)))
    by_side = [predictives(question, side, pushed, weights, labels) for side, weights in weighed]
    # With no evidence, or none that reweights independent rows, the mean is the predictive value.
    linear = question.linear and (pushed.independent or question.whole is question.local)
    for state in states:
        values = special.expit(pushed.log_odds(state))
        found = [
            summarised(values, weights, Figure(float(own[state]), replicates[state]), linear)
            for (_, weights), (own, replicates) in zip(weighed, by_side)
        ]
        distance = pushed.weights.line_distance(pushed.log_odds(state)) if sides[1:] else None
        yield Distributions(found, distance, exact=False)


def quantiles_of(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values, axis=None)
    running = weights.ravel()[order].cumsum()
    return values.ravel()[order][np.searchsorted(running, np.array(LEVELS) * running[-1])]


def average(values: Floats, weights: Floats) -> Figure:
    """The weighted mean of batches × draws."""
    mean = float((weights * values).sum() / weights.sum())
    return Figure(mean, mean + (weights * (values - mean)).sum(axis=1))


def summarised(values: Floats, weights: Floats, predictive: Figure, linear: bool) -> Distribution:
    """The distribution of draws. If it is `linear`, its mean is its predictive value."""
    quantiles = quantiles_of(values, weights)
    by_batch = np.array([quantiles_of(*batch) for batch in zip(values, weights)])
    low, high = (Figure(float(quantiles[end]), by_batch[:, end]) for end in ENDS)
    mean = predictive if linear else average(values, weights)
    return Distribution(mean, predictive, quantiles, (low, high))


def is_one_cell(question: Question, comparison: Comparison) -> bool:
    """Whether the query is a cell of an independent Dirichlet row, and so is a Beta."""
    parents = list(question.network.families[question.target][:-1])
    one_row = len(question.rows) == 1 and (question.evidence[parents] != MISSING).all()
    return bool(one_row) and is_conjugate(question, comparison)


def beta_parts(question: Question, state: int, posterior: Posterior) -> Floats:
    """For a query that is one cell: its pseudo-counts and its counts, each against the rest."""
    counts = posterior.data.informative_counts
    span = question.network.layout.span(question.rows[0])
    row = np.array([posterior.prior.stand_in(counts)[span], counts[span]])
    return np.column_stack([row[:, state], np.delete(row, state, axis=1).sum(axis=1)])


def _betas(question: Question, state: int, sides: tuple[Posterior, ...]) -> Distributions:
    parts = [beta_parts(question, state, side) for side in sides]
    given = question.network.nodes[question.target].kind == "given"
    found = []
    for own, rest in np.sum(parts, axis=1):
        mean = Figure.exact(own / (own + rest))
        certain = given or not (own and rest)
        quantiles = (
            np.full(len(LEVELS), mean.value) if certain else special.betaincinv(own, rest, LEVELS)
        )
        low, high = (Figure.exact(quantiles[end]) for end in ENDS)
        found.append(Distribution(mean, mean, quantiles, (low, high)))
    if len(sides) == 1:
        return Distributions(found, None, exact=True)
    (alpha, counts), (beta, _) = parts
    pair = DirichletPair.of(Layout.of_widths(np.array([2])), alpha, beta, counts)
    distance = float(exact_measures(pair, one_group(np.zeros(1, int), 1)).distance[0])
    return Distributions(found, Estimate(distance, distance, distance), exact=True)
