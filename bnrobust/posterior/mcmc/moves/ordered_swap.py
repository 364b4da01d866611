"""Exchanging hidden labels across an order constraint.

A chain that takes the wrong labels is pressed against the constraint, and no plain swap is in order
from there. So it steps without the constraint, swaps, and steps again, and the whole is undone if
it ends out of order. The sequence reads the same backwards, which keeps it reversible.
"""

import numpy as np

from bnrobust.priors.ordered import OrderedPrior
from bnrobust.support.arrays import Floats, Ints


def swap_across_order(
    labellings: Ints,
    prior: OrderedPrior,
    seen: Floats,
    logs: Floats,
    added: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Each line of log θ and of the counts that gaps add, after trying one of the labellings.

    `labellings` holds the inverse of each of its lines. `seen` counts the families shown whole.
    """
    order = rng.choice(labellings, len(logs))
    before = prior.base.update(logs, seen + added, rng)
    after = np.take_along_axis(before, order, axis=1)
    gain = (prior.base.log_density(after) - prior.base.log_density(before)).sum(axis=1)
    gain += (np.maximum(after, -1e100) - np.maximum(before, -1e100)) @ seen
    allowed = (np.isfinite(after) == np.isfinite(before)).all(axis=1)
    swapped = ((rng.logistic(size=len(logs)) < gain) & allowed)[:, None]

    counts = np.where(swapped, np.take_along_axis(added, order, axis=1), added)
    proposed = prior.base.update(np.where(swapped, after, before), seen + counts, rng)
    accepted = prior.holds(proposed)[:, None]
    return np.where(accepted, proposed, logs), np.where(accepted, counts, added)
