"""Which hidden state is called what, when a posterior is spread over several labellings."""

from typing import NamedTuple

import numpy as np

from bnrobust.posterior.data import Data
from bnrobust.posterior.labels import Swaps
from bnrobust.priors.base import Prior
from bnrobust.priors.ordered import OrderedPrior
from bnrobust.support.arrays import Floats
from bnrobust.support.phrases import listing

# Each guide counts this much less than the one before, so it only breaks that one's ties.
_PRECEDENCE = 1e-3


class Orientation(NamedTuple):
    reference: Floats
    """Scores for the cells, to which the labels are matched as to a set of tables."""
    note: str


def orientation(prior: Prior, data: Data, swaps: Swaps) -> Orientation:
    """The labelling nearest the prior, else the network's tables, else with common states first.

    `swaps` are on the network's cells.
    """
    network = data.network
    layout = network.layout
    swapped_nodes = np.unique(network.node_cells.row_of[swaps.target])
    hidden = swapped_nodes[data.tally.patterns[swapped_nodes].sum(axis=1) == 0]
    place_in_row = np.arange(layout.cells) - layout.offsets[layout.row_of]
    guides = {
        "the prior": layout.normalise(prior.stand_in(np.zeros(layout.cells))),
        "the network's tables": np.nan_to_num(network.probabilities, nan=1.0),
    }
    logs = np.log(np.maximum(list(guides.values()), 1e-12))
    by_frequency = -1.0 * place_in_row * np.isin(network.node_cells.row_of, hidden)
    reference = np.exp(logs[0] + _PRECEDENCE * (logs[1] + _PRECEDENCE * by_frequency))

    # Guides × swaps: whether the guide tells the two labellings apart.
    tells = np.transpose(
        [np.abs(logs[:, t] - logs[:, s]).max(axis=1) > 1e-6 for t, s in swaps.moves()]
    )
    names = listing(network.nodes[node].name for node in hidden)
    start = f"The states of {names} can trade places, so they were aligned before averaging."
    if not tells.any(axis=0).all():
        rule = "Nothing says which is which: the names are arbitrary, with common states first."
    else:
        used = tells[0].any(), not tells[0].all()
        rule = f"They are named as in {' and '.join(g for g, u in zip(guides, used) if u)}."
    if isinstance(prior, OrderedPrior):
        rule = f"The stated order is kept, but does not name them all. For the rest: {rule}"
    return Orientation(reference, f"{start} {rule} --order states which is which.")
