"""Monte Carlo tests of how much each row's counts surprise a prior."""

from collections.abc import Callable

import numpy as np

from bnrobust.compare.deviance_tails import (
    VALUES_AT_ONCE,
    DirichletRows,
    deviance,
    dirichlet_p_values,
    less_rounding,
)
from bnrobust.ldr.dirichlet import multinomials
from bnrobust.ldr.layout import Layout
from bnrobust.priors.base import Prior
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.support.arrays import Bools, Floats, Ints

FALSE_ALARMS = 0.05
"""The chance that any test of a family raises an alarm when nothing is wrong."""

_MOST_REPLICATES = 300_000


def staged_p_values(
    observed: Floats,
    simulate: Callable[[Ints, int], Floats],
    costs: Ints,
    tests: int,
    pending: Ints,
) -> Floats:
    """P(statistic ≥ observed) for the `pending` tests, and 1 for the others.

    Only tests that could still raise an alarm go on to a larger, fresh stage.
    """
    values = np.ones(len(observed))
    replicates = 19
    most = int(np.clip(10 * tests / FALSE_ALARMS, 1000, _MOST_REPLICATES))
    while pending.size:
        reached = np.zeros(len(pending))
        done = 0
        while pending.size and done < replicates:
            count = min(max(VALUES_AT_ONCE // int(costs[pending].sum()), 1), replicates - done)
            edge = less_rounding(observed[pending])
            reached += (simulate(pending, count) >= edge).sum(axis=0)
            done += count
            values[pending] = (1 + reached) / (1 + done)
            open_still = reached <= 1 + 3 * replicates * FALSE_ALARMS / tests
            pending = pending[open_still]
            reached = reached[open_still]
        if replicates == most:
            break
        replicates = min(8 * replicates, most)
    return values


def conflict_p_values(
    layout: Layout,
    prior: Prior,
    mean: Floats,
    counts: Floats,
    rng: np.random.Generator,
    exempt: Bools | None = None,
) -> tuple[Floats, int]:
    """For each row, the prior's chance of a deviance from its `mean` as large; and the rows tested.

    A row that is sure to raise no alarm may get 1, and one whose records the prior forbids gets 0.
    An `exempt` row gets 1 unless it is forbidden.
    """
    possible = prior.support
    contradicted = layout.any(~possible & (counts > 0))
    tested = np.flatnonzero(layout.any(counts > 0) & (layout.sum(possible) > 1) & ~contradicted)
    tests = max(len(tested) + int(contradicted.sum()), 1)
    values = np.where(contradicted, 0.0, 1.0)
    if exempt is not None:
        tested = tested[~exempt[tested]]
    if not tested.size:
        return values, tests
    if isinstance(prior, DirichletPrior):
        rows = DirichletRows(layout.keeping(possible), prior.counts[possible], counts[possible])
        values[tested] = dirichlet_p_values(rows.of_rows(tested), FALSE_ALARMS / tests, rng)
        return values, tests
    totals = layout.sum(counts)

    def simulate(rows: Ints, replicates: int) -> Floats:
        own = layout.of_rows(rows)
        theta = np.exp(prior.log_draws(replicates, rng, rows))
        drawn = multinomials(own, np.tile(totals[rows], (replicates, 1)), theta, rng)
        return deviance(own, mean[layout.cells_of(rows)], drawn)

    observed = deviance(layout, mean, counts)
    return values * staged_p_values(observed, simulate, layout.widths, tests, tested), tests
