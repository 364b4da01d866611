"""What a search for modes means for the chains: where they start, and how they jump."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bnrobust.ldr.dirichlet import log_draws
from bnrobust.posterior.mcmc.moves.mode_jump import Jumps, jumps_between
from bnrobust.posterior.modes import Landscape, Modes
from bnrobust.support.arrays import Floats

_NOTABLE_SHARE = 0.02
_NOT_EXHAUSTED = (
    "The posterior has too many modes for the search to be sure of the best ones, "
    "so what is sampled is undecided. Raise --time-budget, or use fewer hidden states."
)


@dataclass(frozen=True, eq=False)
class Exploration:
    landscape: Landscape
    modes: Modes
    jumps: Jumps

    @classmethod
    def of(cls, landscape: Landscape, seed: np.random.SeedSequence, seconds: float) -> Self:
        modes = landscape.modes(seed, seconds)
        return cls(landscape, modes, jumps_between(landscape, modes.comparable))

    @property
    def has_several(self) -> bool:
        return self.modes.others or len(self.modes.comparable) > 1

    def start(self, chain: int, rng: np.random.Generator) -> Floats:
        """log θ for the chain of that number. The chains take the comparable modes in turn.

        So R-hat sees it if they cannot move between those, and none is caught in a far lower one.
        """
        turn, place = divmod(chain, len(self.modes.comparable))
        ends = self.modes.comparable[place].ends
        parameters = self.landscape.prior + ends[turn % len(ends)].counts
        return log_draws(self.landscape.circuit.layout, parameters, rng)

    def visited(self, theta: Floats) -> int:
        """The number of modes that hold a notable share of these draws of the circuit's cells."""
        if not self.jumps.cells.size:
            return 1
        return int((self.jumps.shares(theta) >= _NOTABLE_SHARE).sum()) or 1

    def notes(self, count: int, mixed: bool) -> tuple[str, ...]:
        """What a reader should know, given the modes visited and whether the chains mixed."""
        if not self.modes.exhausted:
            return (_NOT_EXHAUSTED,)
        if count < 2:
            return ()
        outcome = (
            "The chains moved between them. A mean averages over them and may suit none, so read "
            "it with its interval."
            if mixed
            else "The chains did not mix, so how much mass each holds is not known."
        )
        return (f"A posterior has {count} separate modes, not counting relabellings. {outcome}",)
