"""Trial studies that tell whether queries matter and whether decisions differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from bnrobust.inference.questions import Question
from bnrobust.simulation import queries
from bnrobust.simulation.chains import PairedDraws, ShortChains
from bnrobust.simulation.posteriors import QueryMoments
from bnrobust.simulation.quantiles import RISK
from bnrobust.simulation.trials import Effort, Outcome, Trials, has_mixed
from bnrobust.support.arrays import Bools, Floats, Ints

# Noise could carry an excess across 1 from within this factor of it.
_DOUBT = 1.5
# Each end of an interval is the mean of the quantiles around it, which is steadier than one.
_TAIL = np.linspace(0.0175, 0.0335, 5)


class _Judged(NamedTuple):
    """One data set's figures. Each has queries, or decisions, on its last axis."""

    means: Floats
    variances: Floats
    excess: Floats
    mixed: Bools
    differs: Bools


@dataclass(frozen=True, eq=False)
class QuestionTrials(Trials[_Judged]):
    """The targets are those of `Needs.sizes`, and the `rows` are all that the questions read."""

    def _judge(self, chains: ShortChains, effort: Effort) -> _Judged:
        for count in effort.draws:
            found = self._figures(chains.draws(count))
            in_doubt = (found.excess > 1 / _DOUBT) & (found.excess < _DOUBT)
            if found.mixed.all() and not in_doubt.any():
                break
        return found

    def _outcome(self, judged: Sequence[_Judged], effort: Effort) -> Outcome:
        means, variances, excess, mixed, differs = map(np.array, zip(*judged))
        count = len(self.scope.queries)
        # What has not mixed is undecided, and so is not settled.
        excess = np.where(mixed[:, :count], excess, np.maximum(excess, _DOUBT))
        found = []
        for place in range(count):
            moments = [QueryMoments(*side) for side in zip(means.T[place], variances.T[place])]
            distances = queries.distance_between(moments, self.scope.settings, reported=True)
            found.append(queries.figures(distances, excess[:, place]))
        figures = {
            name: np.array([getattr(one, name) for one in found])
            for name in ("median", "q90", "excess", "chance_matters")
        }
        figures["chance_differs"] = (differs | ~mixed[:, count:]).mean(axis=0)
        # A share of 0 would pull the need down to the size below, so half a data set stands in.
        differing = np.maximum(figures["chance_differs"], 0.5 / effort.data_sets) / RISK
        apart = figures["q90"] / self.scope.settings.tolerance
        unmixed = 1 - mixed.mean(axis=0)
        ratios = np.concatenate([figures["excess"], differing, apart])
        return Outcome(effort, ratios, np.concatenate([unmixed, unmixed[:count]]), figures)

    @cached_property
    def _cells(self) -> Ints:
        return self.scope.network.layout.cells_of(self._drawn_rows)

    def _figures(self, draws: PairedDraws) -> _Judged:
        scope = self.scope
        weights = draws.weights_in_order()
        answers = {one: self._answer(one, draws.theta, weights) for one in set(scope.questions)}
        means, variances = np.zeros((2, 2, len(scope.queries)))
        excess = np.zeros(len(scope.queries))
        mixed = []
        for place, (question, state) in enumerate(scope.queries):
            values, predictive = (part[state] for part in answers[question])
            mean = (values * weights).sum(axis=1)
            means[:, place] = mean
            variances[:, place] = ((values - mean[:, None]) ** 2 * weights).sum(axis=1)
            ends = np.array([_interval(*side) for side in zip(values, weights)])
            first, second = np.column_stack([mean, predictive])
            moves = queries.value_excess(first, second, scope.settings)
            excess[place] = max(*moves, queries.interval_excess(ends, scope.settings))
            mixed.append(has_mixed(values).all())
        differs = []
        for decision in scope.decisions:
            values, predictive = answers[decision.question]
            actions = (decision.losses @ predictive).argmin(axis=0)
            differs.append(actions[0] != actions[1])
            mixed.append(has_mixed(values).all())
        decided = np.array(mixed) & draws.enough_in_order()
        return _Judged(means, variances, excess, decided, np.array(differs, bool))

    def _answer(self, question: Question, theta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each state's chance, as states × priors × draws, and its predictive values."""
        used = np.searchsorted(self._cells, question.whole.cells)
        theta = np.maximum(theta[..., used], 1e-300).reshape(-1, len(used))
        log_joint = question.whole.log_joint(np.ascontiguousarray(theta.T))
        log_joint = log_joint.reshape(-1, *weights.shape)
        joint = np.exp(log_joint - log_joint.max(axis=(0, 2), keepdims=True))
        expected = (joint * weights).sum(axis=2)
        return special.softmax(log_joint, axis=0), expected / expected.sum(axis=0)


def _interval(values: Floats, weights: Floats) -> Floats:
    """The central 95% of weighted draws."""
    order = np.argsort(values)
    order = order[weights[order] > 0]
    below = weights[order].cumsum() - weights[order] / 2
    return np.interp([_TAIL, 1 - _TAIL], below, values[order]).mean(axis=1)
