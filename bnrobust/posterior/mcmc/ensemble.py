"""Many chains that step together as one array, for any prior, with or without gaps.

Every row is sampled, by the prior's own `update`. A kept draw is log θ, followed by the counts that
completing the records added to each cell of the circuit.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bnrobust.ldr.estimates import BATCHES
from bnrobust.ldr.layout import Layout
from bnrobust.posterior.data import Data
from bnrobust.posterior.labels import NO_SWAPS, Swaps, swapped
from bnrobust.posterior.linkage import components
from bnrobust.posterior.mcmc.moves.ordered_swap import swap_across_order
from bnrobust.posterior.mcmc.sampler import KEPT_VALUES, Chain, Sampler, Schedule, Stretch
from bnrobust.priors.base import Prior
from bnrobust.priors.ordered import OUT_OF_ORDER, OrderedPrior
from bnrobust.priors.pools import MixturePrior
from bnrobust.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from bnrobust.posterior.gaps import Gaps
    from bnrobust.posterior.mcmc.exploring import Exploration
    from bnrobust.posterior.mcmc.moves.expert_jump import ExpertJump

_MOST_BLOCKS = 32
_STEPS_IN_A_BLOCK = 24
_MOST_LABELLINGS = 24
_JUMPING_SHARE = 0.3


def start_near(
    layout: Layout, counts: Floats, possible: Floats, rng: np.random.Generator
) -> Floats:
    """A log θ near each line of counts, since from far off a Metropolis step is seldom accepted."""
    anywhere = layout.normalise(rng.standard_exponential(counts.shape) * possible)
    with np.errstate(divide="ignore"):
        return np.log(layout.normalise(anywhere + counts))


@dataclass(frozen=True, eq=False)
class Ensemble(Sampler):
    prior: Prior
    data: Data
    gaps: "Gaps | None"
    exploration: "Exploration | None" = None

    @property
    def rows(self) -> Ints:
        return np.arange(self.layout.rows)

    @property
    def layout(self) -> Layout:
        return self.data.network.layout

    @cached_property
    def component(self) -> Ints:
        return components([self.prior], self.gaps)

    @cached_property
    def swaps(self) -> Swaps:
        """The swaps that the prior allows. An order constraint may fix the labels."""
        if not self.gaps or not self.gaps.swaps.target.size:
            return NO_SWAPS
        swaps = self.gaps.network_swaps
        logs = self.prior.log_draws(64, np.random.default_rng(0))
        gains = [swapped(self.prior, logs, *move)[1].max() for move in swaps.moves()]
        return swaps.only(np.array(gains) > OUT_OF_ORDER / 2)

    @cached_property
    def _labellings(self) -> Ints | None:
        """The other labellings and their inverses, if the hidden states can swap."""
        if not self.gaps or not self.gaps.swaps.target.size:
            return None
        orders = self.gaps.network_swaps.labellings(self.layout.cells, _MOST_LABELLINGS)[1:]
        return np.vstack([orders, orders.argsort(axis=1)])

    @cached_property
    def _expert_jump(self) -> "ExpertJump | None":
        if not (self.gaps and isinstance(self.prior, MixturePrior)):
            return None
        from bnrobust.posterior.mcmc.moves.expert_jump import ExpertJump  # imports numba

        return ExpertJump.of(self.prior, self.gaps.circuit, self.data)

    def _completed(
        self, gaps: "Gaps", logs: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Each line of log θ after the moves of labels and modes, and the counts that gaps add."""
        if self._expert_jump and rng.random() < _JUMPING_SHARE:
            logs = self._expert_jump.tried(logs, rng)
        logs, added = gaps.step(self.prior, self.exploration, logs, rng)
        if isinstance(self.prior, OrderedPrior) and self._labellings is not None:
            return swap_across_order(self._labellings, self.prior, gaps.counts, logs, added, rng)
        return logs, added

    @property
    def _chains(self) -> int:
        """A step of a small network costs much the same for many chains as for a few."""
        return BATCHES * int(np.clip(250 // self.layout.cells, 1, 16))

    @property
    def _completed_cells(self) -> Ints:
        return self.gaps.circuit.cells if self.gaps else np.zeros(0, int)

    @property
    def schedule(self) -> Schedule:
        affordable = KEPT_VALUES / (self._chains * _MOST_BLOCKS * self.layout.cells)
        stride = int(np.clip(np.ceil(_STEPS_IN_A_BLOCK / affordable), 1, _STEPS_IN_A_BLOCK // 2))
        return Schedule(24, 18, _MOST_BLOCKS, _STEPS_IN_A_BLOCK // stride, stride)

    def explored(self, seed: np.random.SeedSequence, seconds: float) -> Sampler:
        if self.gaps is None:
            return self
        parameters = self.prior.stand_in(self.data.counts) + self.data.counts
        return replace(self, exploration=self.gaps.explored(parameters, seed, seconds))

    def on_circuit(self, values: Floats) -> Floats:
        return values[..., self._completed_cells]

    def start(self, seed: np.random.SeedSequence) -> list[Chain]:
        rng = np.random.default_rng(seed)
        # With gaps the chains must begin far apart, or R-hat could not see a second mode.
        counts = np.zeros(self.layout.cells) if self.gaps else self.data.counts
        possible = 1.0 * self.data.possible(self.prior.support)
        lines = np.tile(counts, (self._chains, 1))
        logs = start_near(self.layout, lines, possible, rng)
        if self.exploration and self.exploration.has_several:
            near_modes = [self.exploration.start(chain, rng) for chain in range(len(logs))]
            logs[:, self._completed_cells] = near_modes
        return [Chain(logs, rng)]

    def advance(self, chain: Chain, blocks: int, draws: int, stride: int) -> Stretch:
        network = self.data.network
        logs, rng = chain
        given = np.log(network.probabilities[network.given_cells])
        completed = self._completed_cells
        moments = np.zeros((len(logs), blocks, 2, self.layout.cells))
        kept = np.empty((len(logs), blocks, draws, self.layout.cells + len(completed)))
        for block, draw in np.ndindex(blocks, draws):
            for _ in range(stride):
                counts = self.data.counts
                if self.gaps:
                    logs, added = self._completed(self.gaps, logs, rng)
                    counts = counts + added
                logs = self.prior.update(logs, counts, rng)
                logs[:, network.given_cells] = given
                theta = np.exp(logs)
                moments[:, block, 0] += theta
                moments[:, block, 1] += theta**2
            kept[:, block, draw] = np.hstack([logs, added[:, completed]]) if self.gaps else logs
        return Stretch(Chain(logs, rng), moments / (draws * stride), kept)

    def counts(self, kept: Floats) -> Floats:
        """The completed counts of each kept draw."""
        counts = np.tile(self.data.counts, (*kept.shape[:-1], 1))
        counts[..., self._completed_cells] += kept[..., self.layout.cells :]
        return counts

    def parameters(self, kept: Floats) -> Floats:
        theta = np.exp(kept[..., : self.layout.cells])
        return theta * (1 + self.layout.total(self.counts(kept)))

    def mean_parameters(self, kept: Floats) -> Floats:
        # It only tells common rows from rare ones, so one draw from each block will do.
        return super().mean_parameters(kept[:, :, :1])

    def squares(self, parameters: Floats) -> Floats:
        return self.layout.normalise(parameters) ** 2
