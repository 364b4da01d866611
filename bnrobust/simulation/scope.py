"""What a forecast covers, and how much simulation is spent on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnrobust.inference.questions import Choice, Question
from bnrobust.model.network import Network
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.settings import Settings

DEFAULT_SIZES = (30, 100, 300, 1000, 3000, 10_000)
"""The numbers of records to report on, unless the user names others."""

HORIZON = 1e10
"""The largest number of records that a forecast tries."""

# What one forecast may spend, over all of its sizes and data sets.
_SIMULATED_CELLS = 9e6
_EXACT_DISTANCES = 6000


@dataclass(frozen=True, eq=False)
class Scope:
    """The rows, queries and decisions to forecast, and the sizes to report on."""

    network: Network
    settings: Settings
    rows: Ints
    """The rows to forecast, in rising order. They include the `asked_rows`."""
    queries: Sequence[tuple[Question, int]]
    """Each query is a question and one state of its target."""
    decisions: Sequence[Choice] = ()
    reported_sizes: Sequence[int] = ()
    effort: float = 1.0
    """The share of a full plan's simulation to spend."""

    @cached_property
    def questions(self) -> list[Question]:
        """The question of each query, and then of each decision."""
        of_queries = [question for question, _ in self.queries]
        return of_queries + [decision.question for decision in self.decisions]

    @cached_property
    def asked_rows(self) -> Ints:
        """The rows on which some query or decision depends."""
        return np.concatenate([np.zeros(0, int), *(question.rows for question in self.questions)])

    @cached_property
    def sizes(self) -> Floats:
        """The sizes to simulate: 0, a geometric grid up to the horizon, and the reported ones."""
        for_each_decade = int(np.clip(1000 / self._cost, 4, 12))
        grid = np.round(np.geomspace(1, HORIZON, 10 * for_each_decade + 1))
        return np.unique(np.concatenate([[0], grid, self.reported_sizes]))

    @cached_property
    def data_sets(self) -> int:
        """The number of data sets to simulate from each truth, a multiple of ten."""
        affordable = _SIMULATED_CELLS / len(self.sizes) / self._cost
        return int(np.clip(affordable, 100, 4000)) // 10 * 10

    @cached_property
    def neighbours(self) -> int:
        """The number of data sets on each side of a quantile that get an exact distance."""
        affordable = _EXACT_DISTANCES * self.effort / len(self.rows) / (len(self.sizes) / 4)
        return int(min(affordable, self.data_sets / 20, 20)) // 2

    def reports(self, size: float) -> bool:
        """Whether the result shows figures for this size."""
        return size in self.reported_sizes or size == HORIZON

    @property
    def _cost(self) -> float:
        """The work of one data set at one size, counted in cells."""
        cells = self.network.layout.widths[self.rows].sum()
        entries = sum(question.local.entries for question, _ in self.queries)
        return float(cells + 2 * entries) / self.effort
