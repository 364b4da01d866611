"""An independence move between the experts of a linear pool (Tierney, 1994).

Where records cannot tell sure experts apart, each makes a mode: completed records always suit the
expert who completed them. The move proposes θ from the pool's posterior given the counts that some
expert expects, and accepts on the likelihood with the missing cells summed out.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from bnrobust.inference.circuit.kernels import Scratch, log_likelihood, scratch_at
from bnrobust.inference.circuit.making import Circuit, Wiring
from bnrobust.posterior.data import Data
from bnrobust.posterior.labels import NO_SWAPS
from bnrobust.posterior.modes import Landscape
from bnrobust.priors.pools import MixturePrior
from bnrobust.support.arrays import Floats
from bnrobust.support.compiled import compiled

# Incomplete records are worth less than their expected counts, by a share that is not known.
_WORTH = (1.0, 0.5, 0.15, 0.0)


@compiled
def _log_likelihoods(wiring: Wiring, work: Scratch, lines: Floats) -> Floats:
    found = np.empty(len(lines))
    spare = np.empty(len(work.values))
    for line in range(len(lines)):
        for cell in range(lines.shape[1]):
            work.values[cell + 1] = lines[line, cell]
        found[line] = log_likelihood(wiring, work, spare)
    return found


@dataclass(frozen=True, eq=False)
class ExpertJump:
    prior: MixturePrior
    circuit: Circuit
    data: Data
    added: Floats
    """What each component of the proposal adds to the whole families, as components × cells."""
    log_constants: Floats
    """The log of each component's normalising constant."""

    @classmethod
    def of(cls, prior: MixturePrior, circuit: Circuit, data: Data) -> Self:
        expected = np.zeros(prior.experts.shape)
        for own, parameters in zip(expected, prior.experts + data.informative_counts):
            landscape = Landscape(circuit, parameters[circuit.cells], NO_SWAPS)
            own[circuit.cells] = landscape.nearest_peak().counts
        added = np.vstack([worth * expected for worth in _WORTH]) * ~data.network.given_cells
        log_constants = prior.given_counts(data.counts + added).log_totals.sum(axis=1)
        return cls(prior, circuit, data, added, log_constants)

    def tried(self, logs: Floats, rng: np.random.Generator) -> Floats:
        """Each line of log θ after one attempt to jump."""
        network = self.data.network
        counts = self.data.counts + rng.choice(self.added, len(logs))
        proposed = self.prior.update(logs, counts, rng)
        proposed[:, network.given_cells] = np.log(network.probabilities[network.given_cells])
        gain = self._log_weights(proposed) - self._log_weights(logs)
        return np.where((-rng.standard_exponential(len(logs)) < gain)[:, None], proposed, logs)

    def _log_weights(self, logs: Floats) -> Floats:
        """The log of the posterior density over the proposal's, in which the prior cancels."""
        wiring = self.circuit.wiring
        logs = np.maximum(logs, -1e100)
        lines = np.ascontiguousarray(np.exp(np.maximum(logs[:, self.circuit.cells], -600)))
        proposal = special.logsumexp(logs @ self.added.T - self.log_constants, axis=1)
        return _log_likelihoods(wiring, scratch_at(wiring, lines[0]), lines) - proposal
