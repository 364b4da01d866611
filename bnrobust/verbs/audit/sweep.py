"""The functioning prior at other strengths.

A Dirichlet's pseudo-counts, or a logistic prior's precision, are multiplied by one factor. That is
power scaling of the density in the logits, which stays proper for any factor.
"""

import numpy as np

from bnrobust.compare.queries.labels import FittedLabels, labels_for_all
from bnrobust.compare.queries.pushing import predictive
from bnrobust.compare.verdicts import optional
from bnrobust.inference.extremes.quantity import signed_sum
from bnrobust.inference.questions import Asked
from bnrobust.posterior.base import Posterior
from bnrobust.posterior.updating import posterior
from bnrobust.results.audit import Sweep, Swept
from bnrobust.support.arrays import Floats
from bnrobust.support.settings import Settings

FACTORS = (0.1, 0.3, 1.0, 3.0, 10.0)
_ROWS = 5


def sweep(first: Posterior, settings: Settings, queries: list[Asked], reach: Floats) -> Sweep:
    """The queries, and the cells that move most, at each strength at which sampling converges."""
    network = first.data.network
    # The first line of each array has the true means, and the second the aligned ones.
    means = np.full((2, len(FACTORS), network.layout.cells), np.nan)
    answers = [
        np.full((2, len(FACTORS), network.sizes[q.question.target]), np.nan) for q in queries
    ]
    for place, factor in enumerate(FACTORS):
        found = posterior(first.prior.scaled(network, factor), first.data, settings)
        found = found.labelled_like(first.moments.fitted)
        if found.diagnostics.unconverged.any():
            continue
        means[:, place] = found.moments.mean, found.moments.fitted
        for asked, values in zip(queries, answers):
            values[:, place] = _predictive(asked, found, settings.seed, None)
            if labels := labels_for_all(asked.sides, [found]):
                values[1, place] = _predictive(asked, found, settings.seed, labels)

    by_name = {
        asked.name(state): values[..., state]
        for asked, values in zip(queries, answers)
        for state in asked.states
    }
    layout = network.layout
    moves = np.nan_to_num(np.fmax.reduce(means[1]) - np.fmin.reduce(means[1])).round(12)
    impact = layout.max(moves) * reach
    rows = np.argsort(-impact, kind="stable")[: min(_ROWS, np.count_nonzero(impact))]
    cells = [layout.offsets[row] + moves[layout.span(row)].argmax() for row in rows]
    return Sweep(
        factors=FACTORS,
        basis="estimate" if found.diagnostics.nonconjugate.any() else "exact",
        queries=[_swept(name, values) for name, values in by_name.items()],
        cells=[_swept(network.cell_name(cell), means[..., cell]) for cell in cells],
    )


def _predictive(asked: Asked, found: Posterior, seed: int, labels: FittedLabels | None) -> Floats:
    return signed_sum(np.array([predictive(side, found, seed, labels) for side in asked.sides]))


def _swept(name: str, values: Floats) -> Swept:
    own, aligned = map(optional, values)
    return Swept(name=name, values=own, aligned=None if aligned == own else aligned)
