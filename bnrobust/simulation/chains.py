"""Two Dirichlet priors' real posteriors given one simulated data set, from a short chain for each.

The chains start at the truth, so they need little warming up. Both chains' completed counts serve
both priors, by weights (Meng and Wong, 1996), and the two draws of θ from each completion share
their noise. So the difference between the posteriors is known far better than either of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bnrobust.inference.circuit.making import CircuitMaker
from bnrobust.ldr.dirichlet import log_beta
from bnrobust.ldr.estimates import Weights, centred
from bnrobust.ldr.layout import Layout
from bnrobust.ldr.pair import dirichlet_moments
from bnrobust.posterior.data import Data
from bnrobust.posterior.labels import align, find_swaps
from bnrobust.posterior.mcmc.augmentation import Augmentation
from bnrobust.posterior.mcmc.moves.hamiltonian import Leapfrog
from bnrobust.posterior.mcmc.sampler import Chain
from bnrobust.support.arrays import Bools, Floats, Ints

_PILOT_DRAWS = 32
_MOST_PILOTS = 6
# When a posterior is this many times wider than one step of data augmentation, leaps are quicker.
_RIDGE = 3.0
_LONGEST_LEAP = 400
_TINY = 1e-300


@dataclass(eq=False)
class _TunedChain:
    """One prior's chain, with the settings that make its kept draws nearly independent."""

    sampler: Augmentation
    chain: Chain
    truth: Floats
    stride: int = 2

    def run(self, draws: int) -> tuple[Floats, float]:
        """The next completed counts as draws × the circuit's cells, and the share of good leaps."""
        stretch = self.sampler.advance(self.chain, 1, draws, self.stride)
        self.chain = stretch.chain
        return stretch.kept[0, 0].astype(float), stretch.acceptance

    def aligned(self, counts: Floats) -> Floats:
        """The Dirichlet parameters given each completion, with hidden labels as in the truth."""
        sampler = self.sampler
        parameters = sampler.prior + counts
        if not sampler.swaps.target.size:
            return parameters
        return align(sampler.layout, sampler.swaps, parameters, self.truth).parameters

    def warm_up(self, watched: Bools) -> None:
        """Lengthen the chain's moves until they cross the posterior of the `watched` cells."""
        for _ in range(_MOST_PILOTS):
            counts, acceptance = self.run(_PILOT_DRAWS)
            ridge = self._ridge(counts, watched)
            _, step, steps = self.sampler.leapfrog
            if not steps and ridge < _RIDGE:
                self.stride = int(np.ceil(ridge**2))
                return
            rejected = steps > 0 and acceptance < 0.5
            step = 0.6 * step if rejected else step or 0.6
            wanted = int(min(2 * ridge / step, _LONGEST_LEAP))
            mass = np.maximum(self.sampler.prior + counts.mean(axis=0), 1.0)
            self.sampler = replace(self.sampler, leapfrog=Leapfrog(mass, step, max(wanted, steps)))
            self.stride = 1
            if wanted < 1.5 * steps and not rejected:
                return

    def _ridge(self, counts: Floats, watched: Bools) -> float:
        """How many times wider than one step of data augmentation the widest cell is."""
        means, sds = dirichlet_moments(self.sampler.layout, self.aligned(counts))
        ratios = means.var(axis=0) / np.maximum((sds**2).mean(axis=0), _TINY)
        return float(np.sqrt(1 + ratios[watched].max(initial=0)))


@dataclass(frozen=True, eq=False)
class PairedDraws:
    """Weighted draws under two priors. The first half came from one chain, the rest the other."""

    theta: Floats
    """The probabilities, as priors × draws × the cells of the rows asked for."""
    weights: Floats
    """The weights, as priors × draws. Each prior's add up to 1."""
    parameters: Floats
    """The parameters of the Dirichlets that `theta` was drawn from, in the same shape."""


@dataclass(eq=False)
class ShortChains:
    """The chains of one data set, and the completed counts that they have gathered so far."""

    data: Data
    priors: Floats
    """The pseudo-counts, as priors × cells."""
    rows: Ints
    """The rows to draw, in rising order."""
    rng: np.random.Generator
    chains: Sequence[_TunedChain]
    """None are needed if nothing that was observed depends on a missing cell."""
    gathered: list[list[Floats]]

    @classmethod
    def of(
        cls, data: Data, priors: Floats, truth: Floats, rows: Ints, rng: np.random.Generator
    ) -> Self:
        """Chains that have warmed up from the tables `truth`. Both priors allow the same cells."""
        network = data.network
        possible = priors[0] > 0
        circuit = CircuitMaker(network, possible)(data.tally.incomplete)
        chains = []
        if circuit.rows.size:
            swaps = find_swaps(network, possible, circuit, ~data.tally.patterns.max(axis=1))
            start = np.maximum(truth[circuit.cells], 1e-100)
            for parameters in (priors + data.counts)[:, circuit.cells]:
                chain = _TunedChain(
                    Augmentation(circuit, parameters, swaps), Chain(start, rng), start
                )
                chain.warm_up(np.isin(network.layout.row_of[circuit.cells], rows))
                chains.append(chain)
        return cls(data, priors, rows, rng, chains, [[] for _ in chains])

    def draws(self, count: int, aligned: bool = True) -> PairedDraws:
        """Run each chain on until it has `count` draws, and give those of both."""
        network = self.data.network
        cells = network.layout.cells_of(self.rows)
        known = (self.priors + self.data.counts)[:, None, cells]
        parameters = np.repeat(known, 2 * count, axis=1)
        weights = np.ones((2, 2 * count))
        if self.chains:
            counts = self._completions(count)
            sampled = self.chains[0].sampler.circuit.cells
            _, own, theirs = np.intersect1d(cells, sampled, return_indices=True)
            for side, chain in zip(parameters, self.chains):
                completed = chain.aligned(counts) if aligned else chain.sampler.prior + counts
                side[:, own] = completed[:, theirs]
            weights = self._weights(counts)
        theta = _coupled(network.layout.of_rows(self.rows), parameters, self.rng)
        theta = np.where(network.given_cells[cells], network.probabilities[cells], theta)
        return PairedDraws(theta, weights / weights.sum(axis=1, keepdims=True), parameters)

    def _completions(self, count: int) -> Floats:
        for chain, parts in zip(self.chains, self.gathered):
            parts.append(chain.run(count - sum(map(len, parts)))[0])
        return np.concatenate([part for parts in self.gathered for part in parts])

    def _weights(self, counts: Floats) -> Floats:
        """The chance that each completion came from each chain, as priors × draws."""
        first, second = (
            log_beta(chain.sampler.layout, chain.sampler.prior, counts).sum(axis=1)
            for chain in self.chains
        )
        pooled = Weights.pooled(centred((second - first)[None]))
        return np.concatenate([pooled.f, pooled.g])


def _coupled(layout: Layout, parameters: Floats, rng: np.random.Generator) -> Floats:
    """A draw from each of two Dirichlets, which share the Gammas of what they have in common."""
    shared = parameters.min(axis=0)
    gammas = rng.standard_gamma(shared) + rng.standard_gamma(parameters - shared)
    # A row of tiny parameters can underflow whole, and then stands at its mean.
    return layout.normalise(np.where(layout.total(gammas) > _TINY, gammas, parameters))
