"""Needs under gaps or order constraints, checked with real posteriors.

The normal approximation can be several times too hopeful, so it gives no size to a query or a
decision, nor to a row that it doubts.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnrobust.simulation.curves import Forecast, Needs
from bnrobust.simulation.data_sets import most_distinct
from bnrobust.simulation.design import Design
from bnrobust.simulation.ladder import Ladder
from bnrobust.simulation.question_trials import QuestionTrials
from bnrobust.simulation.row_trials import RowTrials
from bnrobust.simulation.trials import Effort

_ROUGH = Effort(data_sets=40, draws=(160,))
_FINE = Effort(data_sets=300, draws=(160, 800))
# Short chains alone would put two equal posteriors nearly a tenth apart.
_LONG = Effort(data_sets=40, draws=(800,))
_FOR_ROWS = Effort(data_sets=200, draws=(160, 800))
_FINE_STEP = 1.5
# A rough need this near to the worst may be the worst.
_RIVAL = 0.8
# About the seconds that one data set takes: for each row, and for each cell of a distinct record.
_SECONDS_FOR_A_ROW = 1e-3
_SECONDS_FOR_A_CELL = 1e-6


@dataclass(frozen=True, eq=False)
class Check:
    """The check of one forecast: a ladder for what matters, and one for the queries' distances."""

    forecast: Forecast
    settling: Ladder
    nearing: Ladder

    @classmethod
    def of(
        cls, trials: QuestionTrials, design: Design | None, forecast: Forecast, deadline: float
    ) -> Self:
        scope = trials.scope
        approximate = forecast.needs(scope).sizes
        for target, decision in enumerate(scope.decisions, len(scope.queries)):
            # Rows along a ridge never agree when simulated apart, though what they add up to does.
            if design and approximate[target] == np.inf and design.settles(decision.question):
                approximate[target] = scope.reported_sizes[-1]
        return cls(forecast, *(Ladder(trials, approximate, deadline) for _ in range(2)))

    def targets(self) -> list[list[int]]:
        """The targets of each of the two ladders."""
        every = np.arange(len(self.settling.approximate))
        return [part.tolist() for part in Needs.split(every, len(self.forecast.queries.withheld))]

    def needs(self) -> Needs:
        """The needs that the trials have shown."""
        found = [
            (ladder.need(target), ladder.too_few(target), ladder.data_sets(target))
            for ladder, targets in zip((self.settling, self.nearing), self.targets())
            for target in targets
        ]
        return Needs(*map(np.array, zip(*found)))

    def correct(self) -> None:
        """Draw the curves of the forecast's queries and decisions through the trials."""
        ladders = {"chance_matters": self.settling, "median": self.nearing, "q90": self.nearing}
        settled, within = self.targets()
        for (name, ladder), targets in zip(ladders.items(), (settled, within, within)):
            for place, curve in enumerate(getattr(self.forecast.queries, name).T):
                # Where no size is enough, the curve holds a floor that short chains would miss.
                if not ladder.never(targets[place]):
                    ladder.draw_through(curve, name, place)
        for place, curve in enumerate(self.forecast.chance_differs.T):
            self.settling.draw_through(curve, "chance_differs", place)


def check_rows(trials: RowTrials, forecast: Forecast, deadline: float) -> None:
    """Give the trials' rows the needs and curves that real posteriors show, or withhold them."""
    curves = forecast.rows
    ladder = Ladder(trials, curves.records_needed(trials.scope)[trials.rows], deadline)
    _search([ladder], np.argsort(ladder.approximate).tolist(), _FOR_ROWS)
    for target, row in enumerate(trials.rows):
        curves.shown[row] = ladder.need(target)
        curves.checked_with[row] = ladder.data_sets(target)
        for name in ("median", "q90"):
            ladder.draw_through(getattr(curves, name)[:, row], name, target)
    curves.withheld[trials.rows] = np.isnan(curves.shown[trials.rows])


def seconds_for_rows(trials: RowTrials, forecast: Forecast) -> float:
    """About how long `check_rows` would take."""
    network = trials.scope.network
    needs = np.maximum(forecast.rows.records_needed(trials.scope)[trials.rows], 1)
    sizes = np.unique(2 ** np.floor(np.log2([needs, 2 * needs])))
    distinct = [most_distinct(network, trials.missing, n) for n in sizes if not trials.too_large(n)]
    for_cells = _SECONDS_FOR_A_CELL * len(network.nodes) * np.array(distinct)
    return float(_FOR_ROWS.data_sets * (for_cells + _SECONDS_FOR_A_ROW * len(needs)).sum())


def find_needs(by_pair: Sequence[Sequence[Check]]) -> None:
    """Run each pair's checks, with what readers most want first, since time may run out."""
    checks = [check for own in by_pair for check in own]
    settled, within = checks[0].targets()
    every = [check.settling for check in checks]
    for count, target in enumerate(settled):
        for ladder in every:
            ladder.probe(target, _ROUGH)
        _search(every, settled[: count + 1], _ROUGH)
    fixed = [ladder for ladder in every if not ladder.trials.truth.drawn]
    for rivals, target in itertools.product((every, fixed), settled):
        _refine_worst(rivals, target, settled)
    for count in range(len(within)):
        _search([check.nearing for check in checks], within[: count + 1], _LONG)


def refine_needs(checks: Sequence[Check]) -> None:
    """Spend more data sets on one pair's worst needs, under fixed and under drawn truths."""
    settled, _ = checks[0].targets()
    for drawn, target in itertools.product((False, True), settled):
        rivals = [one.settling for one in checks if one.settling.trials.truth.drawn == drawn]
        _refine_worst(rivals, target, settled)


def _search(ladders: Sequence[Ladder], targets: Sequence[int], effort: Effort) -> None:
    """One target's trials can reopen another's search, so they take turns until all are done."""
    for ladder in ladders:
        before = None
        while before != len(ladder.rungs):
            before = len(ladder.rungs)
            for target in targets:
                ladder.search(target, effort)


def _refine_worst(ladders: Sequence[Ladder], target: int, others: Sequence[int]) -> None:
    """Spend more data sets on the largest of these ladders' needs, and on its near rivals."""
    needs = {ladder: ladder.need(target) for ladder in ladders}
    if not np.isfinite(list(needs.values())).all():
        return
    worst = 0.0
    for ladder in sorted(needs, key=lambda ladder: -needs[ladder]):
        if needs[ladder] > max(_RIVAL * worst, 1):
            ladder.search(target, _ROUGH, _FINE_STEP)
            ladder.search(target, _FINE, _FINE_STEP)
            _search([ladder], others, _ROUGH)
            worst = max(worst, ladder.need(target))
