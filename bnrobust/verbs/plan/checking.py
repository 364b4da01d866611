"""Which of a plan's needs are checked with real posteriors, and in what order."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bnrobust.priors.base import Prior, PriorClass
from bnrobust.priors.own import OwnDensity
from bnrobust.simulation.curves import Forecast, Needs
from bnrobust.simulation.order import Order
from bnrobust.simulation.scope import Scope
from bnrobust.simulation.truths import Truth
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.progress import progress
from bnrobust.verbs.plan.pairs import PriorPair

if TYPE_CHECKING:
    from bnrobust.simulation.design import Design

_OUT_OF_TIME = (
    "The time budget stopped the trials with real posteriors, so some sizes are rough or withheld. "
    "Raise --time-budget, or name one --truth."
)
_TOO_SLOW = (
    "Only real posteriors can give some rows' sizes, and that would take about {:,.0f} seconds. "
    "Raise --time-budget, or ask about the cells that you need as queries."
)

_Priors = tuple[Prior, Prior | OwnDensity]


@dataclass(frozen=True, eq=False)
class Checking:
    scope: Scope
    truths: Sequence[Truth]
    designs: Sequence["Design | None"]
    missing: Floats
    order: Order
    notes: list[str]
    """It gains a note if time is short."""

    @property
    def for_questions(self) -> bool:
        """Whether queries and decisions need trials: with gaps, or if the order bears on them."""
        asked = self.scope.asked_rows
        return bool(asked.size and (self.missing.any() or np.isin(self._ordered, asked).any()))

    def run(self, by_pair: Mapping[PriorPair, Sequence[Forecast]]) -> dict[PriorPair, list[Needs]]:
        """Correct each pair's forecast under each truth, and give the needs of its questions."""
        needs = {pair: [one.needs(self.scope) for one in own] for pair, own in by_pair.items()}
        singles = {
            pair: (pair.first, second)
            for pair in by_pair
            if not isinstance(second := pair.second, PriorClass)
        }
        rows = [
            (priors, truth, forecast, doubted)
            for pair, priors in singles.items()
            for truth, forecast in zip(self.truths, by_pair[pair])
            if not truth.only_for_questions and (doubted := self._doubted(forecast)).size
        ]
        asked = singles if self.for_questions else {}
        if not (rows or asked):
            return needs
        from bnrobust.simulation.checks import Check, find_needs, refine_needs  # imports numba
        from bnrobust.simulation.question_trials import QuestionTrials
        from bnrobust.support.compiled import announcing

        deadline = time.time() + self.scope.settings.time_budget
        checks: dict[PriorPair, list[Check]] = {pair: [] for pair in asked}
        for pair, priors in asked.items():
            for truth, design, forecast in zip(self.truths, self.designs, by_pair[pair]):
                trials = QuestionTrials(self.scope, *priors, truth, self.missing, self._read)
                checks[pair].append(Check.of(trials, design, forecast, deadline))
        with announcing(), progress("Checking the sizes with real posteriors"):
            if checks:
                find_needs(list(checks.values()))
            self._check_rows(rows, deadline)
            for pair, own in checks.items():
                refine_needs(own)
                needs[pair] = [check.needs() for check in own]
                for check in own:
                    check.correct()
        if time.time() > deadline:
            self.notes.append(_OUT_OF_TIME)
        return needs

    def _check_rows(
        self, doubts: Sequence[tuple[_Priors, Truth, Forecast, Ints]], deadline: float
    ) -> None:
        """Check the doubted rows of each forecast, unless that alone would use up the budget."""
        from bnrobust.simulation.checks import check_rows, seconds_for_rows  # imports numba
        from bnrobust.simulation.row_trials import RowTrials

        seconds = []
        budget = self.scope.settings.time_budget
        for priors, truth, forecast, rows in doubts:
            trials = RowTrials(self.scope, *priors, truth, self.missing, rows)
            seconds.append(seconds_for_rows(trials, forecast))
            check_rows(trials, forecast, deadline if seconds[-1] <= budget else 0.0)
        if max(seconds, default=0) > budget:
            self.notes.append(_TOO_SLOW.format(float(f"{sum(seconds):.1g}")))

    def _doubted(self, forecast: Forecast) -> Ints:
        """The rows for which the approximation finds a size, but cannot vouch for it."""
        doubted = forecast.rows.doubted | np.isin(self.scope.rows, self._ordered)
        return np.flatnonzero(doubted & np.isfinite(forecast.rows.records_needed(self.scope)))

    @cached_property
    def _ordered(self) -> Ints:
        """The rows that the constraints name."""
        return self.scope.network.layout.row_of[self.order.cells.ravel()]

    @cached_property
    def _read(self) -> Ints:
        """The rows that the questions read."""
        return np.unique(np.concatenate([question.whole_rows for question in self.scope.questions]))
