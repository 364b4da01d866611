"""What a move is given to work on."""

from typing import TYPE_CHECKING, NamedTuple

from bnrobust.inference.circuit.kernels import Scratch
from bnrobust.inference.circuit.making import Circuit, Wiring
from bnrobust.posterior.labels import Swaps
from bnrobust.priors.base import Prior
from bnrobust.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from bnrobust.posterior.mcmc.moves.hamiltonian import Leapfrog
    from bnrobust.posterior.mcmc.moves.mode_jump import Jumps


class State(NamedTuple):
    """One chain under a Dirichlet prior, on the circuit's cells."""

    wiring: Wiring
    prior: Floats
    """The pseudo-counts, plus the records that show a whole family."""
    work: Scratch
    theta: Floats
    counts: Ints
    """The tables and the completed counts, which are both views of `work`."""
    spare: Floats
    """A number for each slot of the circuit, for any move to use."""
    swaps: Swaps
    jumps: "Jumps"
    leapfrog: "Leapfrog"
    leaps: Ints
    """Its one entry counts the leaps that were accepted."""


class Target(NamedTuple):
    """The posterior of any prior, on the network's cells."""

    circuit: Circuit
    prior: Prior
    whole: Floats
    """The counts of the families that records show whole."""
    swaps: Swaps
    jumps: "Jumps"
