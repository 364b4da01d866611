"""Posteriors that are known through Markov chains."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from bnrobust.ldr.dirichlet import mean_roots
from bnrobust.ldr.estimates import BATCHES, evenly
from bnrobust.posterior.base import ChainSummary, Diagnostics, Moments, Posterior
from bnrobust.posterior.conjugate import Conjugate, draws_of_row
from bnrobust.posterior.draws import Completions, Draws
from bnrobust.posterior.labels import Alignment, best_labelling, best_labelling_in_order
from bnrobust.posterior.linkage import linked_to
from bnrobust.posterior.mcmc.diagnostics import DISAGREEING_RHAT, MOST_ERROR
from bnrobust.posterior.mcmc.driver import Run, drive
from bnrobust.posterior.mcmc.ensemble import Ensemble
from bnrobust.posterior.mcmc.sampler import Sample
from bnrobust.posterior.orientation import Orientation, orientation
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.priors.ordered import OrderedPrior
from bnrobust.support.arrays import Bools, Floats, Ints

_REPLICATES = 8
_STOPPED = "The time budget stopped the sampler, so a rerun may differ."


@dataclass(frozen=True, eq=False)
class Sampled(Posterior):
    run: Run
    sample: Sample
    """What the run had gathered when this posterior was made."""
    in_time: bool
    reference: Floats | None = None
    """The tables whose hidden labels it takes, if not its own."""

    @property
    @abstractmethod
    def cells(self) -> Ints:
        """The network's cells that are sampled."""

    @abstractmethod
    def _mean_counts(self) -> Floats:
        """The completed counts of the sampled cells, on average."""

    def labelled_like(self, reference: Floats) -> Self:
        return replace(self, reference=reference)

    @cached_property
    def _orientation(self) -> Orientation | None:
        """How it names the hidden states, unless they cannot swap or it follows a reference."""
        if self.sample.alignment is None or self.reference is not None:
            return None
        return orientation(self.prior, self.data, self.sample.sampler.swaps.renumbered(self.cells))

    @cached_property
    def alignment(self) -> Alignment | None:
        """The draws under one labelling, or None unless they are spread over several."""
        sample = self.sample
        if sample.alignment is None:
            return None
        wanted = self._orientation.reference if self._orientation else self.reference
        assert wanted is not None
        layout = sample.sampler.layout
        # The draws agree with each other already, so they are all turned as their mean is.
        swaps = sample.sampler.swaps
        if isinstance(self.prior, OrderedPrior):
            order = best_labelling_in_order(self.prior, swaps, sample.expected, wanted)
        else:
            order = best_labelling(swaps, sample.expected, wanted[self.cells])
        parameters = sample.alignment.parameters[:, order]
        return Alignment(parameters, layout.any(parameters != sample.parameters))

    @property
    def aligned_parameters(self) -> Floats:
        return self.alignment.parameters if self.alignment else self.sample.parameters

    @cached_property
    def _relabelled(self) -> Floats:
        """For each sampled row, the share of draws that had to be relabelled."""
        return (
            self.alignment.crossed if self.alignment else np.zeros(self.sample.sampler.layout.rows)
        )

    def _with_aligned_labels(self, counts: Floats) -> Floats:
        """One completion's counts, under the labels of `moments.fitted`.

        Labels that suit the prior less, as another prior's may, would invent a conflict with it.
        The completion then keeps those with which it was drawn.
        """
        if self.alignment is None or self.gaps is None:
            return counts
        layout = self.data.network.layout
        # The added one keeps a row without records from being 0/0.
        aligned = counts[best_labelling(self.gaps.network_swaps, counts + 1, self.moments.fitted)]
        logs = np.log(layout.normalise(np.array([counts, aligned]) + 1))
        before, after = self.prior.log_density(logs).sum(axis=1)
        return aligned if after > before or np.isclose(after, before) else counts

    def _sampled_moments(self) -> Moments:
        sample = self.sample
        row_of = sample.sampler.layout.row_of
        raw = sample.raw
        aligned = sample.averages_of(self.alignment)
        turned = self._relabelled[row_of] > 0
        free = self.data.free_rows(self.prior.support)[sample.sampler.rows][row_of] & (raw.mean > 0)
        halves = np.where(turned, aligned.halves, raw.halves)
        return Moments(
            mean=raw.mean,
            sd=raw.sd * free,
            error=raw.error,
            fitted=np.where(turned, aligned.mean, raw.mean),
            fitted_sd=np.where(turned, aligned.sd, raw.sd) * free,
            replicates=halves.reshape(_REPLICATES, -1, len(row_of)).mean(axis=1),
            counts=self._mean_counts(),
        )

    def _on_all_rows(self, values: Floats | Bools) -> Floats:
        full = np.zeros(self.data.network.layout.rows)
        full[self.sample.sampler.rows] = values
        return full

    @cached_property
    def diagnostics(self) -> Diagnostics:
        sample = self.sample
        sampler = sample.sampler
        shortfall = self.run.shortfall(sample)
        disagreeing = sampler.layout.max(sample.rhat) > DISAGREEING_RHAT
        unconverged = (shortfall.mixing > 1) | linked_to(sampler.component, disagreeing)
        notes: tuple[str, ...] = (self._orientation.note,) if self._orientation else ()
        if isinstance(self.prior, OrderedPrior):
            notes += tuple(self.prior.contradictions(self.data.network, self.moments.counts))
        modes = 1
        if found := sampler.exploration:
            unconverged |= not found.modes.exhausted
            kept = sample.batches[:, evenly(128, sample.batches.shape[1])]
            theta = sampler.layout.normalise(sampler.parameters(kept.reshape(-1, kept.shape[-1])))
            modes = found.visited(sampler.on_circuit(theta))
            notes += found.notes(modes, mixed=not unconverged.any())
        chains = len(sample.kept)
        summary = ChainSummary(
            missed=ChainSummary.missing(
                sample.rhat.max(),
                sample.ess.min(),
                shortfall.error.max() > 1,
                not unconverged.any(),
            ),
            modes=modes,
            chains=chains,
            steps=sample.steps,
            rhat=float(sample.rhat.max()),
            effective_draws=float(min(sample.ess.min(), chains * sample.steps)),
            error=MOST_ERROR * float(shortfall.error.max()) ** 0.5,
            converged=bool(np.max(shortfall) <= 1 and not unconverged.any()),
        )
        plain = Diagnostics.of(np.isin(self.all_rows, sampler.rows), self.gaps)
        return replace(
            plain,
            unconverged=self._on_all_rows(unconverged) > 0,
            imprecise=self._on_all_rows(shortfall.error) > 1,
            relabelled=self._on_all_rows(self._relabelled),
            notes=plain.notes + notes + (() if self.in_time else (_STOPPED,)),
            sampling=summary,
        )


@dataclass(frozen=True, eq=False)
class Augmented(Sampled):
    """Under a Dirichlet prior only the rows that a gap touches are sampled. The rest stay exact."""

    prior: DirichletPrior

    @cached_property
    def conjugate(self) -> Conjugate:
        """The posterior given only the families that records show whole."""
        return Conjugate(self.prior, self.data, self.gaps)

    @property
    def cells(self) -> Ints:
        assert self.gaps is not None
        return self.gaps.circuit.cells

    def _mean_counts(self) -> Floats:
        expected = self.aligned_parameters.mean(axis=0) if self.alignment else self.sample.expected
        return np.maximum(expected - self.prior.counts[self.cells], 0)

    @cached_property
    def moments(self) -> Moments:
        return self.conjugate.moments.with_cells(self.cells, self._sampled_moments())

    def draws(self, rows: Ints, count: int, seed: int) -> Draws:
        kept = self.sample.batches
        same = np.zeros(kept.shape[:2], int)
        completions = Completions(self.cells, kept, same[0], 1.0 * same)
        both = self.conjugate.parameters, self.conjugate.parameters
        return Draws.of_dirichlets(self.prior.layout, both, rows, count, seed, completions)

    def completed_counts(self) -> Floats:
        counts = self.data.counts.copy()
        counts[self.cells] += self.sample.kept[0, -1, -1]
        return self._with_aligned_labels(counts)

    @cached_property
    def _fitted_parameters(self) -> Floats:
        return self.aligned_parameters

    def row_draws(self, cells: Ints, count: int, rng: np.random.Generator) -> Floats:
        if cells[0] not in self.cells:
            return self.conjugate.row_draws(cells, count, rng)
        lines = evenly(count, len(self._fitted_parameters))
        chosen = np.ix_(lines, np.searchsorted(self.cells, cells))
        return draws_of_row(self._fitted_parameters[chosen], rng)

    def mean_roots(self) -> Floats:
        roots = self.conjugate.mean_roots()
        given_counts = mean_roots(self.sample.sampler.layout, self.aligned_parameters)
        roots[self.cells] = given_counts.mean(axis=0)
        return roots


@dataclass(frozen=True, eq=False)
class FullySampled(Sampled):
    """Under any other prior every row is sampled, and the draws of θ themselves are kept."""

    @property
    def cells(self) -> Ints:
        return np.arange(self.data.network.layout.cells)

    @property
    def _ensemble(self) -> Ensemble:
        return cast(Ensemble, self.sample.sampler)

    def _mean_counts(self) -> Floats:
        return self._ensemble.counts(self.sample.kept.mean(axis=(0, 1, 2)))

    @cached_property
    def moments(self) -> Moments:
        return self._sampled_moments()

    @property
    def most_draws(self) -> float:
        return self.sample.kept[..., 0].size // BATCHES

    def draws(self, rows: Ints, count: int, seed: int) -> Draws:
        cells = self.data.network.layout.cells_of(rows)
        logs = self.sample.kept[..., cells].reshape(BATCHES, -1, len(cells))
        return Draws.stored(cells, logs, None, count)

    def completed_counts(self) -> Floats:
        return self._with_aligned_labels(self._ensemble.counts(self.sample.kept[0, -1, -1]))

    @cached_property
    def fitted_draws(self) -> Floats:
        return self.data.network.layout.normalise(self.aligned_parameters)


def sampled_further(posteriors: Sequence[Augmented]) -> list[Augmented] | None:
    """The same posteriors after twice the sampling, or None if the time does not allow it."""
    runs = [posterior.run for posterior in posteriors]
    if not all(run.finished and time.monotonic() <= run.deadline for run in runs):
        return None
    for run in runs:
        run.double()
    drive(runs)
    if not all(run.finished for run in runs):
        return None
    return [replace(one, sample=one.run.sample(), reference=None) for one in posteriors]
