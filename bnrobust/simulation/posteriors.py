"""One prior's Dirichlet posteriors in all the simulated data sets of one size."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from bnrobust.inference.questions import Choice, Question
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class QueryMoments:
    """A query's predictive value and posterior variance under one prior, in each data set."""

    value: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class SimulatedPosteriors:
    """The posteriors of some rows. Every figure that it gives has data sets on its first axis."""

    network: Network
    rows: Ints
    """The rows that are simulated, in rising order."""
    layout: Layout
    """How their cells lie."""
    pseudo_counts: Floats
    """The prior, over the cells of `rows`. With gaps, each data set has its own."""
    counts: Floats
    """The records, as data sets × the cells of `rows`."""

    @cached_property
    def cells(self) -> Ints:
        return self.network.layout.cells_of(self.rows)

    def mean(self) -> Floats:
        """The posterior mean of each cell."""
        return self.layout.normalise(self.pseudo_counts + self.counts)

    def query_moments(self, question: Question, state: int) -> QueryMoments:
        """A query's predictive value, and its posterior variance to first order.

        With s = θ·∂q/∂θ, a row of strength A adds Σⱼ (sⱼ − θⱼ Σ s)² / θⱼ / (A + 1) to the variance.
        """
        layout, cells, used = _cells_of(question)
        theta, strength = self._mean_and_strength(layout, cells)
        value, gradients = question.local.gradients(theta.T[used], state)
        scaled = np.zeros_like(theta)
        scaled[:, used] = gradients.T
        squares = (scaled - theta * layout.total(scaled)) ** 2
        spread = np.divide(squares, theta, out=np.zeros_like(theta), where=theta > 0)
        return QueryMoments(value, (spread / (strength + 1)).sum(axis=1))

    def bayes_actions(self, decision: Choice) -> Ints:
        """The action of least expected loss."""
        question = decision.question
        layout, cells, used = _cells_of(question)
        theta, _ = self._mean_and_strength(layout, cells)
        predictive = special.softmax(question.local.log_joint(theta.T[used]), axis=0)
        actions: Ints = (decision.losses @ predictive).argmin(axis=0)
        return actions

    def _mean_and_strength(self, layout: Layout, cells: Ints) -> tuple[Floats, Floats]:
        """For each of these cells of whole rows, its posterior mean and its row's total count.

        A given condition learns nothing from records, and its strength is infinite.
        """
        given = self.network.given_cells[cells]
        places = np.searchsorted(self.cells, cells)
        parameters = self.pseudo_counts[..., places] + self.counts[:, places] * ~given
        strength = layout.total(parameters)
        return parameters / strength, np.where(given, np.inf, strength)


# A new layout is slow at its first sum, and every size of every forecast needs the same ones.
@lru_cache(maxsize=64)
def _cells_of(question: Question) -> tuple[Layout, Ints, Ints]:
    """The layout and the cells of a question's rows, and the places of those that it reads."""
    layout = question.network.layout
    cells = layout.cells_of(question.rows)
    return layout.of_rows(question.rows), cells, np.searchsorted(cells, question.local.cells)
