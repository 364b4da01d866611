"""All that the samplers need to know about a set of incomplete records."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnrobust.inference.circuit.identifiability import MOST_PARAMETERS, Identification, identify
from bnrobust.inference.circuit.making import Circuit, CircuitMaker, Unworkable
from bnrobust.posterior.data import Data
from bnrobust.posterior.labels import Swaps, find_swaps
from bnrobust.posterior.mcmc.exploring import Exploration
from bnrobust.posterior.mcmc.moves import each_move
from bnrobust.posterior.mcmc.moves.completion import drawn_counts
from bnrobust.posterior.mcmc.moves.mode_jump import NO_JUMPS
from bnrobust.posterior.mcmc.state import Target
from bnrobust.posterior.modes import Landscape
from bnrobust.priors.base import Prior
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats

_MOVES = each_move("on_tables")
_SELDOM_SEEN = 0.6
_NOT_ALL_CHECKED = (
    f"Not every row was checked for being unidentified: more than {MOST_PARAMETERS:,} "
    "parameters, or too wide a piece, are never seen whole."
)


@dataclass(frozen=True, eq=False)
class Gaps:
    circuit: Circuit
    swaps: Swaps
    """The swaps of hidden labels, on the circuit's cells."""
    identification: Identification
    counts: Floats
    """The counts of the families that records show whole."""
    seldom_seen: bool
    """Whether most records lack some node that matters to them, which makes for several modes."""

    @classmethod
    def of(cls, data: Data, supports: Sequence[Bools], seed: int) -> "Gaps":
        """One circuit for priors with these supports. Each record must be possible under each."""
        network = data.network
        tally = data.tally
        possible = data.possible(np.any(supports, axis=0))
        for own in map(data.possible, supports):
            if (own != possible).any():
                CircuitMaker(network, own, data.place)(tally.incomplete)
        circuit = CircuitMaker(network, possible, data.place)(tally.incomplete)
        if len(circuit.cells) > limits.SAMPLED_CELLS:
            raise Unworkable(
                f"missing cells touch {len(circuit.cells):,} table cells, past the limit of "
                f"{limits.SAMPLED_CELLS:,}. Audit a smaller part of the network."
            )
        swaps = find_swaps(network, possible, circuit, hidden=~tally.patterns.max(axis=1))
        rng = np.random.default_rng([seed, 2])
        identification = identify(network, possible, tally.patterns, rng)
        touched = network.node_rows.row_of[circuit.rows]
        seldom_seen = bool((tally.lacking[touched] > _SELDOM_SEEN * tally.total).any())
        return cls(circuit, swaps, identification, data.counts, seldom_seen)

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.identification.checked else (_NOT_ALL_CHECKED,)

    @property
    def network_swaps(self) -> Swaps:
        """The swaps of hidden labels, on the network's cells."""
        return self.swaps.renumbered(self.circuit.cells)

    def explored(
        self, parameters: Floats, seed: np.random.SeedSequence, seconds: float
    ) -> Exploration:
        """A search for modes, given each cell's pseudo-count plus its whole families."""
        landscape = Landscape(self.circuit, parameters[self.circuit.cells], self.swaps)
        return Exploration.of(landscape, seed, seconds)

    def step(
        self, prior: Prior, exploration: Exploration | None, logs: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Each line of log θ after every move, and the counts that its completion adds."""
        jumps = exploration.jumps if exploration else NO_JUMPS
        target = Target(self.circuit, prior, self.counts, self.network_swaps, jumps)
        for move in _MOVES:
            logs = move(target, logs, rng)
        return logs, drawn_counts(self.circuit, logs, rng)
