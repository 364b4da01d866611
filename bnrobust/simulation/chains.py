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
from bnrobust.posterior.labels import Swaps, align, find_swaps
from bnrobust.posterior.mcmc.augmentation import Augmentation
from bnrobust.posterior.mcmc.exploring import Exploration
from bnrobust.posterior.mcmc.moves.hamiltonian import Leapfrog
from bnrobust.posterior.mcmc.sampler import Chain, Stretch
from bnrobust.posterior.modes import Landscape
from bnrobust.simulation.order import Order
from bnrobust.support.arrays import Bools, Floats, Ints

_PILOT_DRAWS = 32
_MOST_PILOTS = 6
# When a posterior is this many times wider than one step of data augmentation, leaps are quicker.
_RIDGE = 3.0
_LONGEST_LEAP = 400
_SECONDS_FOR_MODES = 0.1
_FEWEST_IN_ORDER = 100
_MOST_FOR_ORDER = 1280
_TINY = 1e-300


@dataclass(eq=False)
class _TunedChain:
    """One prior's chain, with the settings that make its kept draws nearly independent."""

    sampler: Augmentation
    chain: Chain
    truth: Floats
    all_swaps: Swaps
    """The sampler's swaps of hidden labels, and also those that would break the order."""
    stride: int = 2

    def run(self, draws: int) -> Stretch:
        stretch = self.sampler.advance(self.chain, 1, draws, self.stride)
        self.chain = stretch.chain
        return stretch

    def explore(self) -> bool:
        """Search for modes. If several have mass, say so, and jump between them from now on."""
        sampler = self.sampler
        landscape = Landscape(sampler.circuit, sampler.prior, self.all_swaps)
        seed = np.random.SeedSequence(self.chain.rng.integers(2**32))
        found = Exploration.of(landscape, seed, _SECONDS_FOR_MODES)
        several = len(found.modes.comparable) > 1
        if several:
            self.sampler = replace(sampler, exploration=found)
        return several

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
            stretch = self.run(_PILOT_DRAWS)
            if isinstance(shortened := self.sampler.after_warm_up([stretch]), Augmentation):
                self.sampler = shortened
                continue
            counts = _counts(stretch)
            ridge = self._ridge(counts, watched)
            _, step, steps = self.sampler.leapfrog
            # The gap between two modes is no ridge, and leaps would not cross it.
            if not steps and (ridge < _RIDGE or self.sampler.exploration):
                self.stride = int(np.ceil(min(ridge, _RIDGE) ** 2))
                return
            step = step or 0.6
            wanted = int(min(2 * ridge / step, _LONGEST_LEAP))
            mass = np.maximum(self.sampler.prior + counts.mean(axis=0), 1.0)
            self.sampler = replace(self.sampler, leapfrog=Leapfrog(mass, step, max(wanted, steps)))
            self.stride = 1
            if wanted < 1.5 * steps:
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
    """The weights without regard to order, as priors × draws. Each prior's add up to 1."""
    parameters: Floats
    """The parameters of the Dirichlets that `theta` was drawn from, in the same shape."""
    order: Order
    """The constraints, on the cells of `theta`."""

    def weights_in_order(self) -> Floats:
        """The weights under the constrained priors. They mean nothing unless `enough_in_order`."""
        weights = self.weights * (self.order.broken(self.theta) == 0)
        weights[weights.sum(axis=1) == 0] = 1.0
        return weights / weights.sum(axis=1, keepdims=True)

    def count_in_order(self) -> int:
        """The draws that keep the order, under the prior that has fewer."""
        return int((self.order.broken(self.theta) == 0).sum(axis=1).min())

    def enough_in_order(self) -> bool:
        return self.count_in_order() >= _FEWEST_IN_ORDER


@dataclass(eq=False)
class ShortChains:
    """The chains of one data set, and the completed counts that they have gathered so far."""

    data: Data
    priors: Floats
    """The pseudo-counts, as priors × cells."""
    order: Order
    rows: Ints
    """The rows to draw, in rising order. They include those that the constraints name."""
    rng: np.random.Generator
    chains: Sequence[_TunedChain]
    """None are needed if nothing that was observed depends on a missing cell."""
    gathered: list[list[Floats]]
    count: int = 0
    """The draws that each chain has given."""

    @classmethod
    def of(
        cls,
        data: Data,
        priors: Floats,
        order: Order,
        truth: Floats,
        rows: Ints,
        rng: np.random.Generator,
    ) -> Self:
        """Chains that stand at the tables `truth`. Both priors allow the same cells."""
        network = data.network
        possible = priors[0] > 0
        circuit = CircuitMaker(network, possible)(data.tally.incomplete)
        chains = []
        if circuit.rows.size:
            swaps = find_swaps(network, possible, circuit, ~data.tally.patterns.max(axis=1))
            moves = list(swaps.renumbered(circuit.cells).moves())
            truth = order.relabelled(truth, moves)
            allowed = swaps.only(order.allows(truth, moves))
            start = np.maximum(truth[circuit.cells], 1e-100)
            chains = [
                _TunedChain(Augmentation(circuit, own, allowed), Chain(start, rng), start, swaps)
                for own in (priors + data.counts)[:, circuit.cells]
            ]
        return cls(data, priors, order, rows, rng, chains, [[] for _ in chains])

    def warm_up(self) -> None:
        for chain in self.chains:
            cells = chain.sampler.circuit.cells
            chain.warm_up(np.isin(self.data.network.layout.row_of[cells], self.rows))

    def draws(self, count: int, aligned: bool = True) -> PairedDraws:
        """Run each chain on until it has `count` draws, or more if few are in order."""
        self.count = max(self.count, count)
        while not (found := self._draws(self.count, aligned)).enough_in_order():
            if self.count >= _MOST_FOR_ORDER:
                break
            self.count *= 2
        return found

    def _draws(self, count: int, aligned: bool) -> PairedDraws:
        network = self.data.network
        cells = network.layout.cells_of(self.rows)
        known = (self.priors + self.data.counts)[:, None, cells]
        parameters = np.repeat(known, 2 * count, axis=1)
        weights = np.full((2, 2 * count), 1 / (2 * count))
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
        return PairedDraws(theta, weights, parameters, self.order.among(cells))

    def _completions(self, count: int) -> Floats:
        for chain, parts in zip(self.chains, self.gathered):
            if further := count - sum(map(len, parts)):
                parts.append(_counts(chain.run(further)))
        return np.concatenate([part for parts in self.gathered for part in parts])

    def _weights(self, counts: Floats) -> Floats:
        """The weight of each completion under each prior, as priors × draws."""
        first, second = (
            log_beta(chain.sampler.layout, chain.sampler.prior, counts).sum(axis=1)
            for chain in self.chains
        )
        pooled = Weights.pooled(centred((second - first)[None]))
        return np.concatenate([pooled.f, pooled.g])


def _counts(stretch: Stretch) -> Floats:
    """The completed counts, as draws × the circuit's cells."""
    return stretch.kept[0, 0].astype(float)


def _coupled(layout: Layout, parameters: Floats, rng: np.random.Generator) -> Floats:
    """A draw from each of two Dirichlets, which share the Gammas of what they have in common."""
    shared = parameters.min(axis=0)
    gammas = rng.standard_gamma(shared) + rng.standard_gamma(parameters - shared)
    # A row of tiny parameters can underflow whole, and then stands at its mean.
    return layout.normalise(np.where(layout.total(gammas) > _TINY, gammas, parameters))
