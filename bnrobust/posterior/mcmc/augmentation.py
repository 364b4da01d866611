"""Data augmentation (Tanner and Wong, 1987), for a Dirichlet prior and incomplete records.

Only the rows that a gap touches are sampled. A chain keeps completed counts, given which the
posterior is a Dirichlet again.
"""

from dataclasses import dataclass, replace

import numpy as np

from bnrobust.inference.circuit.kernels import scratch_at
from bnrobust.inference.circuit.making import Circuit
from bnrobust.ldr.dirichlet import log_draws
from bnrobust.ldr.layout import Layout
from bnrobust.ldr.pair import dirichlet_moments
from bnrobust.posterior.labels import Swaps
from bnrobust.posterior.mcmc.exploring import Exploration
from bnrobust.posterior.mcmc.moves import each_move
from bnrobust.posterior.mcmc.moves.hamiltonian import NO_LEAPS, Leapfrog
from bnrobust.posterior.mcmc.moves.mode_jump import NO_JUMPS
from bnrobust.posterior.mcmc.sampler import KEPT_VALUES, Chain, Sample, Sampler, Schedule, Stretch
from bnrobust.posterior.mcmc.state import State
from bnrobust.posterior.modes import Landscape
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.compiled import compiled, in_turn

_CHAINS = 4
_MOST_BLOCKS = 128
# When a posterior is this many times wider than one step of data augmentation, leaps are quicker.
_RIDGE = 10.0

_make_moves = in_turn(each_move("on_circuit"))


@compiled
def _advance(
    state: State, rng: np.random.Generator, stride: int, moments: Floats, kept: Floats
) -> None:
    """Run one chain on.

    `kept` (blocks × draws × cells) receives the completed counts of every `stride`-th step.
    `moments` (blocks × 2 × cells) gains each step's E[θ | counts] and E[θ² | counts].
    """
    offsets = state.wiring.offsets
    prior = state.prior
    counts = state.counts
    for block in range(len(kept)):
        for step in range(kept.shape[1] * stride):
            _make_moves(state, rng)
            for row in range(len(offsets) - 1):
                strength = 0.0
                for cell in range(offsets[row], offsets[row + 1]):
                    strength += prior[cell] + counts[cell]
                first = 1 / strength
                second = 1 / (strength * (strength + 1))
                for cell in range(offsets[row], offsets[row + 1]):
                    own = prior[cell] + counts[cell]
                    moments[block, 0, cell] += own * first
                    moments[block, 1, cell] += own * (own + 1) * second
            if step % stride == 0:
                for cell in range(len(prior)):
                    kept[block, step // stride, cell] = counts[cell]


@dataclass(frozen=True, eq=False)
class Augmentation(Sampler):
    circuit: Circuit
    prior: Floats
    """For the circuit's cells, the pseudo-counts plus the records that show a whole family."""
    label_swaps: Swaps
    leapfrog: Leapfrog = NO_LEAPS
    exploration: Exploration | None = None

    @property
    def rows(self) -> Ints:
        return self.circuit.rows

    @property
    def layout(self) -> Layout:
        return self.circuit.layout

    @property
    def component(self) -> Ints:
        return self.circuit.component

    @property
    def swaps(self) -> Swaps:
        return self.label_swaps

    @property
    def schedule(self) -> Schedule:
        cost = len(self.circuit.wiring.factors) * (1 + 2 * self.leapfrog.steps)
        affordable = min(KEPT_VALUES / len(self.prior), 1e10 / cost)
        draws = int(np.clip(affordable / (_CHAINS * _MOST_BLOCKS), 2, 64))
        return Schedule(24, _MOST_BLOCKS // 2, _MOST_BLOCKS, draws, stride=1)

    def explored(self, seed: np.random.SeedSequence, seconds: float) -> Sampler:
        landscape = Landscape(self.circuit, self.prior, self.swaps)
        return replace(self, exploration=Exploration.of(landscape, seed, seconds))

    def on_circuit(self, values: Floats) -> Floats:
        return values

    def start(self, seed: np.random.SeedSequence) -> list[Chain]:
        chains = []
        for number, child in enumerate(seed.spawn(_CHAINS)):
            rng = np.random.Generator(np.random.SFC64(child))
            if self.exploration and self.exploration.has_several:
                logs = self.exploration.start(number, rng)
            else:
                logs = log_draws(self.layout, 1.0 * (self.prior > 0), rng)
            chains.append(Chain(np.exp(logs), rng))
        return chains

    def _state_at(self, theta: Floats) -> State:
        work = scratch_at(self.circuit.wiring, theta)
        cells = slice(1, len(theta) + 1)
        return State(
            wiring=self.circuit.wiring,
            prior=self.prior,
            work=work,
            theta=work.values[cells],
            counts=work.records[cells],
            spare=np.zeros(len(work.values)),
            swaps=self.swaps,
            jumps=self.exploration.jumps if self.exploration else NO_JUMPS,
            leapfrog=self.leapfrog,
            leaps=np.zeros(1, np.int64),
        )

    def advance(self, chain: Chain, blocks: int, draws: int, stride: int) -> Stretch:
        state = self._state_at(chain.position)
        moments = np.zeros((blocks, 2, len(self.prior)))
        kept = np.empty((blocks, draws, len(self.prior)))
        _advance(state, chain.rng, stride, moments, kept)
        return Stretch(
            Chain(state.theta.copy(), chain.rng),
            moments[None] / (draws * stride),
            kept[None].astype(np.float32 if kept.max() < 2**24 else float),
            int(state.leaps[0]) / (blocks * draws * stride),
        )

    def parameters(self, kept: Floats) -> Floats:
        return self.prior + kept

    def mean_parameters(self, kept: Floats) -> Floats:
        return self.prior + kept.mean(axis=(0, 1, 2), dtype=float)

    def squares(self, parameters: Floats) -> Floats:
        total = self.layout.total(parameters)
        return parameters / total * (parameters + 1) / (total + 1)

    def after_warm_up(self, stretches: list[Stretch]) -> Sampler | None:
        """Shorten the leapfrog's steps if too few leaps are accepted."""
        mass, step, steps = self.leapfrog
        if step > 0.02 and min(stretch.acceptance for stretch in stretches) < 0.6:
            return replace(self, leapfrog=Leapfrog(mass, step * 0.6, int(steps / 0.6)))
        return None

    def after_review(self, sample: Sample, shortfall: float) -> Sampler | None:
        """Switch the Hamiltonian move on, or lengthen it, if the chains crawl along a ridge."""
        # The gap between two modes is no ridge, and leaps would not cross it.
        if shortfall < 3 or (self.exploration and self.exploration.jumps.cells.size):
            return None
        _, one_step = dirichlet_moments(self.layout, sample.expected)
        widths = sample.aligned.sd / np.maximum(one_step, 1e-12)
        ridge = float(widths[sample.expected > 5].max(initial=0))
        step = self.leapfrog.step or 0.6
        steps = int(min(2 * ridge / step, 3000))
        if ridge < _RIDGE or steps < 2 * self.leapfrog.steps:
            return None
        # The chains visit every labelling, so the masses must suit them all.
        mass = np.maximum(sample.parameters.mean(axis=0), 1.0)
        return replace(self, leapfrog=Leapfrog(mass, step, steps))
