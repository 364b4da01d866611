"""Studies simulated from a prior: tables are drawn from it, and a data set from each draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnrobust.inference.cliques import JunctionTree
from bnrobust.model.network import Network
from bnrobust.priors.base import Prior
from bnrobust.simulation.growth import GrowingStudies
from bnrobust.simulation.truths import Truth, tables_of
from bnrobust.support.arrays import Bools, Floats

ENDLESS = 10**9
"""The number of records that stands for endlessly many."""

_SIMULATED_CELLS = 150_000


@dataclass(frozen=True, eq=False)
class PriorPredictive:
    """Tables drawn from one prior, and the counts of each one's data set at each size."""

    sizes: Sequence[int]
    logs: Floats
    """The drawn log θ, as data sets × cells."""
    counts: list[Floats]
    """Data sets × cells for each size, and then once more for endless records."""
    unidentified: Bools
    """The rows that endless records would leave uncertain."""


def prior_predictive(
    network: Network,
    tree: JunctionTree,
    prior: Prior,
    sizes: Sequence[int],
    missing: Floats,
    seed: int,
) -> PriorPredictive:
    """Simulate studies of rising `sizes`, in which each node is `missing` with some chance."""
    layout = network.layout
    rng = np.random.default_rng([seed, 13])
    data_sets = int(np.clip(_SIMULATED_CELLS / (layout.cells + tree.entries / 50), 20, 1000))
    logs = prior.log_draws(data_sets, rng)
    truth = Truth.of("prior predictive", network, tree, tables_of(network, logs), seed)

    design = None
    unidentified = np.zeros(layout.rows, bool)
    if missing.any():
        from bnrobust.simulation.design import Design  # imports numba

        # At a symmetric prior's own mean, a hidden node would tell nothing.
        typical = (truth.theta[:1] + prior.mean()) / 2
        design = Design(network, Truth.of("typical", network, tree, typical, seed), missing, seed)
        unidentified = design.unidentified

    studies = GrowingStudies(layout, np.arange(layout.rows), truth, design, data_sets, rng)
    counts = []
    for size in (*sizes, ENDLESS):
        alpha = prior.stand_in(size * truth.cell_rates)
        studies.grow_to(size, alpha, alpha)
        counts.append(studies.counts.copy())
    if design:
        # Gaps only slow an identified row, and by how much was found at one truth alone.
        whole = GrowingStudies(layout, np.arange(layout.rows), truth, None, data_sets, rng)
        whole.grow_to(ENDLESS, alpha, alpha)
        counts[-1] = np.where(unidentified[layout.row_of], counts[-1], whole.counts)
    return PriorPredictive(sizes, logs, counts, unidentified)
