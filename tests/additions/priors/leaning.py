"""The family `leaning:N`: N pseudo-counts for the first state of each row, and 1 for the rest."""

import numpy as np

from bnrobust.model.network import Network
from bnrobust.priors.dirichlet import DirichletPrior, of_counts
from bnrobust.support.arrays import Bools


def leaning(network: Network, possible: Bools, first: float) -> DirichletPrior:
    counts = np.ones(network.layout.cells)
    counts[network.layout.offsets[:-1]] = first
    return of_counts(network, counts * possible)
