"""Prior-data conflict: the rows whose records surprise a prior."""

import numpy as np

from bnrobust.compare.surprise import FALSE_ALARMS, conflict_p_values
from bnrobust.posterior.base import Posterior
from bnrobust.priors.base import Prior
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.priors.ordered import OrderedPrior
from bnrobust.results.common import Conflict, Conflicts
from bnrobust.support.arrays import Bools

NOT_WITH_FRACTIONS = (
    "Conflict with a prior was not tested: its p-values are chances of whole counts, and some "
    "weights are fractional."
)


def _expects_nothing(prior: Prior) -> Bools | None:
    """The rows that have the uniform or Jeffreys' prior, whose mean is nobody's expectation."""
    if isinstance(prior, OrderedPrior):
        return _expects_nothing(prior.base)
    if not isinstance(prior, DirichletPrior):
        return None
    others = (prior.layout.any(prior.support & (prior.counts != count)) for count in (1, 0.5))
    return ~np.logical_and(*others)


def conflicts(name: str, posterior: Posterior, seed: int) -> Conflicts:
    """The rows in which the posterior's records, once completed, conflict with its prior."""
    network = posterior.data.network
    layout = network.layout
    prior = posterior.prior
    counts = posterior.completed_counts() * ~network.given_cells
    mean = prior.mean()
    rng = np.random.default_rng([seed, 10])
    values, tests = conflict_p_values(layout, prior, mean, counts, rng, _expects_nothing(prior))

    totals = layout.sum(counts)
    rows = np.flatnonzero(values * tests <= FALSE_ALARMS)
    found = []
    for row in rows[np.lexsort((-totals[rows], values[rows]))].tolist():
        span = layout.span(row)
        cell = span.start + int(np.abs(counts[span] / totals[row] - mean[span]).round(12).argmax())
        found.append(
            Conflict(
                row=network.row_name(row),
                cell=network.cell_name(cell),
                expected=mean[cell],
                observed=counts[cell] / totals[row],
                records=totals[row],
                p_value=values[row] * tests,
            )
        )
    return Conflicts(prior=name, tested=tests, false_alarms=FALSE_ALARMS, rows=found)
