"""Trial studies that measure rows' distances, with hidden labels left as they fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from bnrobust.simulation.chains import PairedDraws, ShortChains
from bnrobust.simulation.quantiles import ASSURANCE, LEVELS, RISK
from bnrobust.simulation.trials import Effort, Outcome, Trials, has_mixed
from bnrobust.support.arrays import Bools, Floats, Ints

_POINTS = 128


class _Judged(NamedTuple):
    """One data set's figures for each row."""

    distances: Floats
    mixed: Bools


@dataclass(frozen=True, eq=False)
class RowTrials(Trials[_Judged]):
    """The targets are the `rows`, each to be brought within tolerance."""

    def _judge(self, chains: ShortChains, effort: Effort) -> _Judged:
        places = np.searchsorted(self._drawn_rows, self.rows)
        layout = self.scope.network.layout.of_rows(self._drawn_rows)
        for count in effort.draws:
            draws = chains.draws(count, aligned=False)
            unmixed = layout.any(~has_mixed(np.moveaxis(draws.theta, -1, 0)))
            mixed = ~unmixed[places] & draws.enough_in_order()
            if mixed.all():
                break
        distances = [row_distance(draws, layout.cells_of(row)) for row in places[:, None]]
        return _Judged(np.array(distances), mixed)

    def _outcome(self, judged: Sequence[_Judged], effort: Effort) -> Outcome:
        distances, mixed = map(np.array, zip(*judged))
        # A size must pass by a standard error, or luck would pass many that are too small.
        cautious = ASSURANCE + np.sqrt(ASSURANCE * RISK / len(judged))
        distances = np.where(mixed, distances, 1.0)
        median, q90, high = np.quantile(distances, [*LEVELS, cautious], axis=0, method="higher")
        ratios = high / self.scope.settings.tolerance
        return Outcome(effort, ratios, 1 - mixed.mean(axis=0), {"median": median, "q90": q90})


def row_distance(draws: PairedDraws, cells: Ints) -> float:
    """The distance between the two posteriors of the row that has these of the draws' cells.

    Each posterior is a mixture of Dirichlets, one for each completion. Their densities are compared
    at points from both. Of each Dirichlet only that part counts which keeps the order.
    """
    cells = cells[draws.parameters[0, 0, cells] > 0]
    count = draws.weights.shape[1]
    picked = np.arange(0, count, max(draws.count_in_order() // _POINTS, 1))
    points = np.maximum(draws.theta[2 * picked // count, picked], 1e-300)
    parameters = draws.parameters[..., cells]
    log_norms = special.gammaln(parameters).sum(axis=2) - special.gammaln(parameters.sum(axis=2))
    logs = np.log(points[:, cells]) @ parameters.transpose(0, 2, 1) - log_norms[:, None]
    # Priors × points × completions. The floor keeps clear of slow subnormals.
    terms = np.exp(np.maximum(logs - logs.max(axis=(0, 2), keepdims=True), -50))
    terms *= draws.weights[:, None]
    drawn_from = terms.sum(axis=(0, 2))
    for pair in draws.order.cells.T:
        greater, lesser = (
            points[:, cell, None] if cell in cells else draws.theta[:, None, :, cell]
            for cell in pair
        )
        terms *= greater >= lesser
    weights = terms.sum(axis=2) / drawn_from + 1e-300
    f, g = weights / weights.sum(axis=1, keepdims=True)
    return float(np.abs(f - g).sum() / 2)
