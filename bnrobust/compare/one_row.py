"""What a member of a class does to a sampled row, when it changes that row's prior alone.

Given the completed counts c, the row is a Dirichlet under either prior. So the member's posterior
is the functioning one with each completion weighted by B(β + c)/B(α + c), and needs no new chains.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from bnrobust.ldr.dirichlet import log_beta, log_draws
from bnrobust.ldr.estimates import BATCHES, evenly, standard_error
from bnrobust.ldr.layout import Layout
from bnrobust.posterior.sampled import Augmented
from bnrobust.support.arrays import Floats, Ints

_VALUES = 6e5
_DRAWS_IN_A_BATCH = (32, 1024)
_LEAST_EFFECTIVE_SHARE = 0.2
_MOST_LABELLINGS = 120


class Figures(NamedTuple):
    """A figure for each row, and its standard error. Both are NaN where it cannot be trusted."""

    value: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class OneRowChanges:
    """The figures cover only the sampled rows."""

    posterior: Augmented
    seed: int

    @property
    def _layout(self) -> Layout:
        return self.posterior.sample.sampler.layout

    @cached_property
    def _parameters(self) -> Floats:
        """The functioning prior plus the counts of the families that records show whole."""
        return self.posterior.conjugate.parameters[self.posterior.cells]

    @cached_property
    def _completions(self) -> Floats:
        """The counts that the gaps add, as batches × draws × cells."""
        kept = self.posterior.sample.batches
        affordable = int(np.clip(_VALUES / BATCHES / self._layout.cells, *_DRAWS_IN_A_BATCH))
        return kept[:, evenly(min(affordable, kept.shape[1]), kept.shape[1])].astype(float)

    @cached_property
    def _log_beta(self) -> Floats:
        return log_beta(self._layout, self._parameters, self._completions)

    @cached_property
    def _logs(self) -> Floats:
        """One draw of log θ for each completion, with 0 in the impossible cells."""
        rng = np.random.default_rng([self.seed, 16])
        logs = log_draws(self._layout, self._parameters + self._completions, rng)
        return np.where(self._parameters > 0, logs, 0.0)

    @cached_property
    def _orders(self) -> Ints | None:
        """For each draw, where each cell comes from under the fitted labels; None if too many."""
        posterior = self.posterior
        cells = self._layout.cells
        if posterior.alignment is None:
            return np.arange(cells)[None, None]
        orders = posterior.sample.sampler.swaps.labellings(cells, _MOST_LABELLINGS + 1)
        if len(orders) > _MOST_LABELLINGS:
            return None
        reference = np.log(np.maximum(posterior.moments.fitted[posterior.cells], 1e-300))
        agreement = (self._parameters + self._completions) @ reference[orders.argsort(axis=1)].T
        return orders[agreement.argmax(axis=-1)]

    def figures(self, beta: Floats) -> tuple[Figures, Figures]:
        """Each row's distance and shift, if it alone takes its pseudo-counts from β."""
        posterior = self.posterior
        delta = (beta - posterior.prior.counts)[posterior.cells]
        changed = (beta + posterior.data.informative_counts)[posterior.cells]
        log_weights = log_beta(self._layout, changed, self._completions) - self._log_beta
        weights = special.softmax(log_weights, axis=(0, 1))
        effective = 1 / (weights**2).sum(axis=(0, 1))
        trusted = effective >= _LEAST_EFFECTIVE_SHARE * weights[..., 0].size
        found = np.array([self._distance(delta, log_weights), self._shift(changed, log_weights)])
        distance, shift = np.where(trusted, found, np.nan)
        return Figures(*distance), Figures(*shift)

    def _distance(self, delta: Floats, log_weights: Floats) -> Figures:
        """E_f (1 − g/f)₊, where g/f is ∏ θⱼ^δⱼ over the mean weight.

        A heavy weight that no draw met would raise it, so it errs low if at all.
        """
        h = self._layout.sum(self._logs * delta)
        in_batches = special.logsumexp(log_weights, axis=1, keepdims=True, b=1 / h.shape[1])
        in_all = special.logsumexp(in_batches, axis=0, b=1 / BATCHES)
        pooled, apart = (
            -np.expm1(np.minimum(h - log_mean, 0)).mean(axis=1) for log_mean in (in_all, in_batches)
        )
        # If no draw fell where the two overlap, the batches agree on 1 and show no error.
        value = pooled.mean(axis=0)
        return Figures(value, np.hypot(standard_error(apart), value / h[..., 0].size))

    @cached_property
    def _aligned(self) -> tuple[Floats, Floats]:
        """The parameters of each draw under the fitted labels, and each batch's mean θ."""
        assert self._orders is not None
        parameters = np.take_along_axis(self._parameters + self._completions, self._orders, -1)
        return parameters, self._layout.normalise(parameters).mean(axis=1)

    def _shift(self, changed: Floats, log_weights: Floats) -> Figures:
        layout = self._layout
        row_of = layout.row_of
        if self._orders is None:
            return Figures(*np.full((2, layout.rows), np.nan))
        parameters, before = self._aligned
        # Where a row has traded places with another, the change went with it.
        own = np.take_along_axis(changed + self._completions, self._orders, -1)
        parameters = np.where(row_of[self._orders] == row_of, own, parameters)
        weights = special.softmax(log_weights, axis=1)[..., row_of]
        after = (weights * layout.normalise(parameters)).sum(axis=1)
        shares = special.softmax(special.logsumexp(log_weights, axis=1), axis=0)[:, row_of]
        move = (shares * after).sum(axis=0) - before.mean(axis=0)
        in_batches = layout.sum(np.sign(move) * (after - before)) / 2
        return Figures(layout.sum(np.abs(move)) / 2, standard_error(in_batches))
