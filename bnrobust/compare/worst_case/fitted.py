"""The search where the predictive value is the fitted network's: rows that are conjugate."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from bnrobust.compare.worst_case.search import FACTORS, Breaking, Extent, Search
from bnrobust.inference.extremes.holding import certified_size
from bnrobust.inference.extremes.ranges import value_range
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.inference.extremes.witnesses import (
    RowsAt,
    Witness,
    at_sizes,
    first_witness,
    least_size,
)
from bnrobust.priors.base import PriorClass
from bnrobust.results.common import Basis
from bnrobust.results.worst_case import AtFactor
from bnrobust.support import limits
from bnrobust.support.arrays import Floats, Ints

_TOO_LARGE = (
    f"A certificate needs tables of more than {limits.CERTIFICATE_ENTRIES:,} entries, so a member "
    "that goes further may exist."
)
_RIVALS = 3
_WITNESS_WORK = 3e6
_ROWS_TRIED_ALONE = 5
_ENTRIES_FOR_ALL_FACTORS = 50_000
_PATH = np.polynomial.legendre.leggauss(4)


@dataclass(frozen=True, eq=False)
class Fitted(Search):
    work: float
    """The table entries that one certificate may take."""

    @property
    def rows(self) -> Ints:
        return self.quantity.rows

    @property
    def basis(self) -> Basis:
        return "exact"

    @cached_property
    def _theta(self) -> Floats:
        return self.layout.normalise(self.alpha + self.counts)[:, None]

    def sides_now(self) -> Floats:
        return self.quantity.answers(self._theta)[..., 0]

    def extent(self, aim: Floats, members: PriorClass) -> Extent:
        rows = self.rows_of(members)
        attained, certified = value_range(self.quantity, aim, rows, self.seed, self.work)
        reason = _TOO_LARGE if certified is None else None
        return Extent(attained.values, 0.0, rows.corner(attained.sides), certified, reason)

    @property
    def _factors(self) -> Floats:
        return FACTORS[[0, 3, 6, -1]] if self.quantity.cost > _ENTRIES_FOR_ALL_FACTORS else FACTORS

    def breaking(self, aims: Floats, level: float) -> Breaking:
        quantity = self.quantity
        factors = self._factors
        nearest = aims[:, :_RIVALS]
        found = at_sizes(quantity, np.hstack([nearest, -nearest]), self.odds, factors)
        witness = first_witness(quantity, nearest, level, self.odds, factors, found)
        alone = self._alone(aims, level)
        if alone and (witness is None or alone.size < witness.size):
            witness = least_size(quantity, level, self.odds, 1.0, alone)
        held, witness = certified_size(quantity, aims, level, self.odds, witness, self.work)

        drawn = np.flatnonzero((nearest == (witness.aim if witness else aims[:, :1])).all(axis=0))
        if witness and not drawn.size:
            found = at_sizes(quantity, np.hstack([witness.aim, -witness.aim]), self.odds, factors)
        by_factor = found.values.reshape(2, -1, len(factors))[:, drawn.sum()]
        high, low = np.maximum.accumulate(by_factor, axis=1)
        curve = [AtFactor(factor=k, low=-a, high=b) for k, a, b in zip(factors, low, high)]
        return Breaking(witness, 0.0, alone, held, _TOO_LARGE if held is None else None, curve)

    def witness(self, aims: Floats, level: float, rows_at: RowsAt, sizes: Floats) -> Witness | None:
        """The least witness found in a class, with no certificate."""
        found = at_sizes(self.quantity, aims, rows_at, sizes)
        return first_witness(self.quantity, aims, level, rows_at, sizes, found)

    def _alone(self, aims: Floats, level: float) -> Witness | None:
        """With one row free, a monotone quantity crosses its level where a linear function does."""
        theta = np.tile(self._theta, aims.shape[1])
        values, slopes = self.quantity.slopes(theta, aims, level)
        slopes *= self.odds(np.ones(1)).boxes.share
        by_aim = [self.factors_alone(own, level - value) for own, value in zip(slopes.T, values)]
        if not self.quantity.monotone:
            factors, could = by_aim[0]
            rows = np.lexsort((-could, factors))[:_ROWS_TRIED_ALONE].tolist()
            tried = [self.witness(aims, level, partial(self.only, row), FACTORS) for row in rows]
            found = [
                one._replace(sides=one.sides * (self.layout.row_of == row)[:, None])
                for row, one in zip(rows, tried)
                if one
            ]
            return min(found, key=lambda one: one.size, default=None)
        factors = np.array([own for own, _ in by_aim])
        aim, row = np.unravel_index(factors.round(10).argmin(), factors.shape)
        size = float(factors[aim, row])
        if size > limits.ODDS_FACTOR:
            return None
        sides = self.odds(np.array([size])).best_sides(slopes[:, [aim]])
        return Witness(size, aims[:, [aim]], 1.0 * sides * (self.layout.row_of == row)[:, None])

    def effects(self, aim: Floats, rows: RowSets, weights: Floats) -> Floats:
        change = rows.theta(weights) - self._theta
        points, shares = _PATH
        slopes = self.quantity.slopes(self._theta + change * (points + 1) / 2, aim)[1]
        return self.layout.sum(slopes @ shares / 2 * change[:, 0])

    def before_records(self, aims: Floats, level: float) -> float | None:
        """The factor at which the prior alone breaks, from 1 to the largest that is tried."""

        def rows_at(sizes: Floats) -> RowSets:
            return replace(self.odds(sizes), counts=np.zeros((len(self.cells), 1)))

        # Only a record may have shown the evidence to be possible.
        if not np.array_equal(self.alpha > 0, self.alpha + self.counts > 0):
            return None
        found = self.witness(aims[:, :_RIVALS], level, rows_at, self._factors)
        if found is None or found.size > 1:
            # Only for the better witnesses that a certificate turns up.
            found = certified_size(self.quantity, aims, level, rows_at, found, _WITNESS_WORK)[1]
        return found.size if found else limits.ODDS_FACTOR
