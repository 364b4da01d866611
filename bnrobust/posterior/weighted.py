"""A posterior that is known by weighted draws: imported ones, or another posterior's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bnrobust.ldr.estimates import BATCHES, Weights, standard_error
from bnrobust.posterior.base import Diagnostics, Moments, Posterior
from bnrobust.posterior.draws import Draws, by_weight
from bnrobust.posterior.labels import CROSSING, Alignment, align, best_labelling, tie_broken
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.priors.own import MOST_CELLS_FOR_MODES, OwnDensity
from bnrobust.support.arrays import Floats, Ints

MOST_PARETO_K = 0.5
"""Past this the weights have no finite variance, so a standard error would mean nothing."""
MOST_PARETO_K_ACROSS_FAMILIES = 0.35
"""A Dirichlet's tails outlast a logistic prior's by more than any power, so k reads low."""
_FEWEST_EFFECTIVE = 100
_DRAWN_VALUES = 8e6
_RESAMPLED = 4000


def in_batches(values: Floats) -> Floats:
    """Draws × … as batches × draws × …, without the first few if they do not divide evenly."""
    return values[len(values) % BATCHES :].reshape(BATCHES, -1, *values.shape[1:])


@dataclass(frozen=True, eq=False)
class Weighted(Posterior):
    """Its `prior` is the one under which the draws were made, whatever their weights."""

    source: Posterior
    """The posterior that the draws came from."""
    theta: Floats
    """The draws, as batches × draws × cells."""
    weights: Floats
    """Their weights, which add up to about 1 in each batch."""
    reference: Floats | None = None
    """The tables whose hidden labels it takes, if not its own."""
    efficiency: float = 1.0
    """How many independent draws each is worth."""

    @classmethod
    def of(cls, source: Posterior, theta: Floats) -> Self:
        """Equally weighted draws from `source`, given as batches × draws × cells."""
        even = np.full(theta.shape[:2], 1 / theta.shape[1])
        return cls(source.prior, source.data, source.gaps, source, theta, even)

    def labelled_like(self, reference: Floats) -> Self:
        return replace(self, reference=reference)

    def _average(self, values: Floats) -> Floats:
        return np.einsum("bd,bdc->c", self.weights, values) / BATCHES

    def _crossed(self, alignment: Alignment) -> Floats:
        return self._average(in_batches(1.0 * alignment.relabelled))

    @cached_property
    def _alignment(self) -> Alignment | None:
        if not self.gaps or not self.source.diagnostics.relabelled.any():
            return None
        layout = self.data.network.layout
        lines = self.theta.reshape(-1, layout.cells)
        own = tie_broken(self._average(self.theta), self.source.moments.fitted)
        found = align(layout, self.gaps.network_swaps, lines, own)
        if self._crossed(found).max() <= CROSSING:
            return None
        if self.reference is None:
            return found
        return align(layout, self.gaps.network_swaps, lines, self.reference)

    @property
    def _aligned(self) -> Floats:
        return in_batches(self._alignment.parameters) if self._alignment else self.theta

    def _summaries(self, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """The mean, the sd, and each batch's estimate of the mean."""
        mean = self._average(theta)
        replicates = mean + np.einsum("bd,bdc->bc", self.weights, theta - mean)
        return mean, np.sqrt(self._average((theta - mean) ** 2)), replicates

    @cached_property
    def moments(self) -> Moments:
        mean, sd, replicates = aligned = self._summaries(self.theta)
        error = standard_error(replicates)
        if self._alignment:
            aligned = self._summaries(self._aligned)
        fitted, fitted_sd, replicates = aligned
        counts = self.source.moments.counts
        return Moments(mean, sd, error, fitted, fitted_sd, np.maximum(replicates, 0), counts)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        rows = len(self.all_rows)
        relabelled = self._crossed(self._alignment) if self._alignment else np.zeros(rows)
        return replace(
            self.source.diagnostics, nonconjugate=np.ones(rows, bool), relabelled=relabelled
        )

    @property
    def most_draws(self) -> float:
        return self.theta.shape[1]

    def logs(self, cells: Ints) -> Floats:
        """log θ in these cells, as batches × draws × cells."""
        # Rounding can turn a tiny draw into 0, which would make possible evidence impossible.
        least = 1e-300 * self.data.possible(self.prior.support)[cells]
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(self.theta[..., cells], least))

    def draws(self, rows: Ints, count: int, seed: int) -> Draws:
        cells = self.data.network.layout.cells_of(rows)
        return Draws.stored(cells, self.logs(cells), Weights(self.weights, self.weights), count)

    def completed_counts(self) -> Floats:
        return self.source.completed_counts()

    @cached_property
    def fitted_draws(self) -> Floats:
        lines = self._aligned.reshape(-1, self.theta.shape[-1])
        return lines[by_weight(self.weights.ravel(), _RESAMPLED)]


class Reweighting(NamedTuple):
    """Draws weighted to stand for the posterior of another prior, or why they cannot be."""

    posterior: Weighted | None
    pareto_k: float | None = None
    reason: str | None = None


def reweighted(draws: Weighted, h: Floats, most_k: float) -> Reweighting:
    """Pareto-smoothed importance sampling (Vehtari et al., 2024), given log g/f at each draw."""
    from arviz_stats.base import array_stats  # slow to import

    h = h.ravel()
    k = 0.0
    tail = np.sort(h)[-int(min(len(h) / 5, 3 * np.sqrt(len(h) / draws.efficiency))) - 1 :]
    # A tail that is mostly tied has no Pareto fit, and needs none: the weights are bounded.
    if tail[len(tail) // 4] - tail[0] > 1e-12:
        # arviz takes log likelihoods, the negatives of log weights.
        h, k = array_stats.psislw(-h, r_eff=draws.efficiency)
    weights = in_batches(np.exp(h - h.max()))
    limit = min(1 - 1 / np.log10(len(h)), most_k)
    effective = draws.efficiency * weights.sum() ** 2 / (weights**2).sum()
    if not k <= limit or effective < _FEWEST_EFFECTIVE:
        reason = (
            f"The draws cannot be reweighted to this prior: Pareto k is {k:.2f} (limit "
            f"{limit:.2f}), and {effective:,.0f} effective draws carry the weight. Fit it in "
            "another tool."
        )
        return Reweighting(None, float(k), reason)
    # One total for all batches: a batch alone is too short to normalise its own weights.
    return Reweighting(replace(draws, weights=weights / weights.sum() * BATCHES), float(k))


def under_density(
    source: Posterior, density: OwnDensity, seed: int
) -> tuple[Weighted, Floats, Reweighting]:
    """Draws from `source`, log g/f at each for the density g, and the draws reweighted to it."""
    network = source.data.network
    count = int(np.clip(_DRAWN_VALUES / BATCHES / network.layout.cells, 32, 4096)) // 2 * 2
    logs = source.draws(source.all_rows, count, seed).logs()
    logs[..., network.given_cells] = np.log(network.probabilities[network.given_cells])
    draws = Weighted.of(source, np.exp(logs))
    if isinstance(source, Weighted):
        worth = source.efficiency * source.weights.size / draws.weights.size
        draws = replace(draws, efficiency=min(worth, 1.0))

    lines = logs.reshape(-1, network.layout.cells)
    density = replace(density, support=source.data.possible(source.prior.support))
    judged = ~network.rows_of_kind("given")
    h = in_batches(density.total(lines) - source.prior.log_density(lines)[:, judged].sum(axis=1))
    if unmixed := source.diagnostics.why_unmixed:
        reason = unmixed
    elif np.isnan(h).any() or np.isinf(h.max()):
        reason = "The log density is not a number at some draws, or is −∞ at all."
    else:
        h = np.maximum(h, h.max() - 100)
        of_dirichlet = isinstance(source.prior, DirichletPrior)
        most_k = MOST_PARETO_K if of_dirichlet else MOST_PARETO_K_ACROSS_FAMILIES
        return draws, h, _unless_far_mode(density, reweighted(draws, h, most_k))
    return draws, h, Reweighting(None, reason=reason)


def _unless_far_mode(density: OwnDensity, outcome: Reweighting) -> Reweighting:
    """Weights cannot tell of a mode that no draw comes near, so such modes are looked for."""
    if outcome.posterior is None or density.network.layout.cells > MOST_CELLS_FOR_MODES:
        return outcome
    found = outcome.posterior.moments
    counts = found.counts
    if (gaps := outcome.posterior.gaps) and gaps.swaps.target.size:
        counts = counts[best_labelling(gaps.network_swaps, counts, found.fitted)]
    if not density.has_far_mode(counts, found.fitted, found.fitted_sd):
        return outcome
    reason = (
        "The log density has a mode far from all the draws. If it joins several opinions, give "
        "them as a linear pool."
    )
    return outcome._replace(posterior=None, reason=reason)
