"""How two priors' disagreement would shrink as records from one truth come in."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bnrobust.inference.questions import Choice, Question
from bnrobust.ldr.pair import dirichlet_moments
from bnrobust.priors import AnyPrior
from bnrobust.priors.base import Prior, PriorClass
from bnrobust.simulation import queries
from bnrobust.simulation.curves import Forecast, QueryFigures
from bnrobust.simulation.growth import GrowingStudies
from bnrobust.simulation.order import Order
from bnrobust.simulation.posteriors import SimulatedPosteriors
from bnrobust.simulation.quantiles import ASSURANCE, LEVELS, RISK, distance_quantiles
from bnrobust.simulation.scope import Scope
from bnrobust.simulation.truths import Truth
from bnrobust.support.arrays import Bools, Floats

if TYPE_CHECKING:
    from bnrobust.simulation.design import Adjustment, Design

_TINY = 1e-100
# Once every cell of a row has been seen more often than this, the row's distance only falls.
_WELL_SEEN = 20
# Up to this unreliability a row's need is quoted unchecked. Real 90th percentiles are then a little
# higher than the approximation's, which are raised by the margin times the unreliability.
_TRUSTED = 0.5
_MARGIN = 0.25


def forecast(
    scope: Scope, first: Prior, second: AnyPrior, truth: Truth, design: "Design | None"
) -> Forecast:
    """Grow data sets from the truth, and compare the two priors' posteriors at each size.

    `design` describes the records' gaps, if they have any. A row that has settled for good is
    followed no further, and its curves are 0 from there on.
    """
    rng = np.random.default_rng([scope.settings.seed, 6])
    rows = np.unique(scope.asked_rows) if truth.only_for_questions else scope.rows
    studies = GrowingStudies(scope.network.layout, rows, truth, design, scope.data_sets, rng)
    found = Forecast.of_zeros(scope)
    for step, size in enumerate(scope.sizes):
        stage = _next_stage(scope, studies, size, first, second)
        if not truth.only_for_questions:
            _record_rows(found, step, stage, truth)
        _record_questions(found, step, stage)
        studies.keep(_still_open(found, step, stage, truth))
        if not studies.rows.size:
            break
    return found


def stand_ins(first: Prior, second: AnyPrior, truth: Truth, size: float) -> Floats:
    """The pseudo-counts that act like each prior in a study of this size, as priors × cells."""
    expected = size * truth.cell_rates
    alpha = first.stand_in(expected)
    beta = alpha if isinstance(second, PriorClass) else second.stand_in(expected)
    # A cell that only one side forbids, or that the truth may show, is the limit of a rare one.
    possible = (alpha > 0) | (beta > 0) | (truth.cell_rates > 0)
    return np.maximum([alpha, beta], _TINY * possible)


@dataclass(frozen=True, eq=False)
class _Stage:
    """The simulated studies at one size, under the two priors. Figures are for `first.rows`."""

    scope: Scope
    size: float
    first: SimulatedPosteriors
    second: SimulatedPosteriors
    design: "Design | None"
    adjustment: "Adjustment | None"
    label_distance: Floats
    """For every row of the network, the distance that remains because hidden states can swap."""

    def disputed_cells(self) -> Bools:
        """The cells in which the priors differ."""
        differ = self.first.pseudo_counts != self.second.pseudo_counts
        disputed: Bools = differ if differ.ndim == 1 else differ.any(axis=0)
        return disputed

    def distance_quantiles(self) -> Floats:
        """The median and the 90th percentile of each row's distance."""
        return distance_quantiles(
            self.first.layout,
            self.first.pseudo_counts,
            self.second.pseudo_counts,
            self.first.counts,
            self.scope.settings.tolerance,
            self.scope.reports(self.size),
            self.scope.neighbours,
        )

    def shifts(self) -> Floats:
        """The total variation between the two posterior means, as data sets × rows."""
        return self.first.layout.sum(np.abs(self.first.mean() - self.second.mean())) / 2

    def query(self, question: Question, state: int) -> QueryFigures:
        moments = [side.query_moments(question, state) for side in (self.first, self.second)]
        label_distance = 0.0
        if self.design and self.adjustment:
            moments = queries.with_gaps(question, state, moments, self.design, self.adjustment)
            if self.design.names_unmeasured(question):
                label_distance = self.label_distance[question.rows].max()
        reported = self.scope.reports(self.size)
        return queries.against_prior(moments, label_distance, self.scope.settings, reported)

    def chance_differs(self, decision: Choice) -> float:
        """The share of data sets in which the two Bayes actions differ."""
        differ = self.first.bayes_actions(decision) != self.second.bayes_actions(decision)
        return float(np.mean(differ))


@dataclass(frozen=True, eq=False)
class _ClassStage(_Stage):
    """The same for a class around the first prior. Each figure is a bound for all its members."""

    members: PriorClass

    @cached_property
    def _sd(self) -> Floats:
        first = self.first
        _, sd = dirichlet_moments(first.layout, first.pseudo_counts + first.counts)
        return sd * ~first.network.given_cells[first.cells]

    @cached_property
    def _terms(self) -> Floats:
        first = self.first
        # A cell with a tiny pseudo-count stands for an impossible one, which no member moves.
        sd = self._sd * (self._sd > 1e-40)
        return self.members.terms(first.layout, first.pseudo_counts, first.counts, sd)

    @cached_property
    def _bounds(self) -> Floats:
        return self.members.bound(self._terms)

    def disputed_cells(self) -> Bools:
        return np.ones(self.first.layout.cells, bool)

    def distance_quantiles(self) -> Floats:
        return np.quantile(self._bounds, LEVELS, axis=0, method="inverted_cdf")

    def shifts(self) -> Floats:
        by_chi = self.members.chi(self._terms) * self.first.layout.sum(self._sd) / 2
        return np.minimum(self._bounds, by_chi)

    def query(self, question: Question, state: int) -> QueryFigures:
        total = self._terms[..., np.isin(self.first.rows, question.rows)].sum(axis=-1)
        return queries.against_class(
            self.first.query_moments(question, state),
            self.members.bound(total),
            self.members.chi(total),
            self.scope.settings,
        )


def _next_stage(
    scope: Scope, studies: GrowingStudies, size: float, first: Prior, second: AnyPrior
) -> _Stage:
    """Grow the studies to this size, and replace each prior by the Dirichlet that acts like it."""
    network = scope.network
    design = studies.design
    alpha, beta = stand_ins(first, second, studies.truth, size)
    adjustment = studies.grow_to(size, alpha, beta)
    label_distance = np.zeros(network.layout.rows)
    cells = network.layout.cells_of(studies.rows)
    priors = alpha[cells], beta[cells]
    if design and adjustment:
        label_distance = design.label_distance(alpha, beta, Order.of(first))
    if design and adjustment and not isinstance(second, PriorClass):
        counts = np.tile(design.counts_in(size), (len(studies.counts), 1))
        counts[:, cells] = studies.counts
        means = network.layout.normalise((alpha + beta) / 2 + counts)
        leak = design.leak(adjustment, beta - alpha, means, studies.rng)[:, cells]
        # Whichever prior the leak would lower, the other is raised instead, so both stay positive.
        priors = alpha[cells] + np.maximum(-leak, 0), beta[cells] + np.maximum(leak, 0)

    f, g = (
        SimulatedPosteriors(network, studies.rows, studies.layout, prior, studies.counts)
        for prior in priors
    )
    if isinstance(second, PriorClass):
        return _ClassStage(scope, size, f, g, design, adjustment, label_distance, second)
    return _Stage(scope, size, f, g, design, adjustment, label_distance)


def _record_rows(found: Forecast, step: int, stage: _Stage, truth: Truth) -> None:
    """Write one size's figures into the rows' curves."""
    scope = stage.scope
    rows = stage.first.rows
    places = np.searchsorted(scope.rows, rows)
    quantiles = stage.distance_quantiles()
    if stage.design and stage.adjustment:
        unreliability = stage.design.unreliability(stage.adjustment)[rows]
        quantiles[-1] += _MARGIN * unreliability * quantiles[-1] * (1 - quantiles[-1])
        # The last size at which a row is near the tolerance decides.
        near = (quantiles[-1] > scope.settings.tolerance / 2) | (unreliability == 1)
        found.rows.doubted[places[near]] = unreliability[near] > _TRUSTED
    median, q90 = np.maximum(quantiles, stage.label_distance[rows])
    found.rows.median[step, places] = median
    found.rows.q90[step, places] = q90
    if scope.reports(stage.size):
        impacts = stage.shifts() * truth.reach[:, rows]
        found.rows.impact[step, places] = np.quantile(impacts, ASSURANCE, axis=0)


def _record_questions(found: Forecast, step: int, stage: _Stage) -> None:
    """Write one size's figures into the curves of the queries and decisions."""
    scope = stage.scope
    if np.isin(stage.first.rows, scope.asked_rows).any():
        for place, (question, state) in enumerate(scope.queries):
            found.queries.put(step, place, stage.query(question, state))
        found.chance_differs[step] = [stage.chance_differs(one) for one in scope.decisions]


def _still_open(found: Forecast, step: int, stage: _Stage, truth: Truth) -> Bools:
    """Which rows to follow further. The rest are well seen, and within half of every limit."""
    scope = stage.scope
    rows = stage.first.rows
    if stage.size < max(scope.reported_sizes, default=0):
        return np.ones(len(rows), bool)
    half_tolerance = scope.settings.tolerance / 2
    # Some draw from a prior nearly always has a cell too rare to see, so the rarest are let go.
    spared = RISK if truth.only_for_questions else 0.0
    seldom_seen = stage.disputed_cells() & (
        (stage.first.counts <= _WELL_SEEN).mean(axis=0) > spared
    )
    distant = found.rows.q90[step, np.searchsorted(scope.rows, rows)] > half_tolerance
    open_rows = stage.first.layout.any(seldom_seen) | distant

    # A query needs all of its rows, so those that were asked about stay or go together.
    asked = np.isin(rows, scope.asked_rows)
    open_queries = (found.queries.q90[step] > half_tolerance) | (found.queries.excess[step] > 0.5)
    open_decisions = found.chance_differs[step] > RISK / 2
    if open_queries.any() or open_decisions.any() or open_rows[asked].any():
        return open_rows | asked
    return open_rows
