"""The search where gaps, or the prior, make rows depend on each other.

The derivative of the predictive value by a pseudo-count is its posterior covariance with the log of
that cell. Members are taken where that points, and what they answer is then found by sampling.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bnrobust.compare.queries.distributions import Figure
from bnrobust.compare.queries.rare_cells import rare_means
from bnrobust.compare.worst_case.crossing import crossing
from bnrobust.compare.worst_case.members import Drawn, Member, Members
from bnrobust.compare.worst_case.search import FACTORS, Breaking, Extent, Search, Unconfirmed
from bnrobust.inference.extremes.climbing import climb
from bnrobust.inference.extremes.quantity import signed_sum
from bnrobust.inference.extremes.rows import VANISHING, RowSets
from bnrobust.inference.extremes.witnesses import RowsAt, Witness
from bnrobust.priors.base import PriorClass
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.results.common import Basis
from bnrobust.results.worst_case import AtFactor
from bnrobust.support import limits
from bnrobust.support.arrays import Floats, Ints
from bnrobust.support.errors import InputError

_UNCERTIFIED = (
    "Only a Dirichlet prior with complete records can be certified, so a prior that goes further "
    "may exist."
)
_ROWS_TRIED_ALONE = 4
_RIVALS = 2
_CLIMBS = 2
_SWAPS = 2
# Another member is sampled only if it promises this share of the rise so far.
_WORTHWHILE = 0.02
# Chains stick where a pseudo-count is all but 0, so a class's corners are not quite gone into.
_LEAST_SHARE = 0.02
_FINE_FACTORS = np.geomspace(1, limits.ODDS_FACTOR, 61)


class _Reached(NamedTuple):
    """A member, by its weights and the derivatives that chose them."""

    value: Figure
    weights: Floats
    derivatives: Floats
    drawn: Drawn


class _Found(NamedTuple):
    witness: Witness
    error: float
    """Of its size."""


def _least(*found: _Found | None) -> _Found | None:
    return min(filter(None, found), key=lambda one: one.witness.size, default=None)


@dataclass(frozen=True, eq=False)
class Sampled(Search):
    members: Members

    @property
    def rows(self) -> Ints:
        return self.members.rows

    @property
    def basis(self) -> Basis:
        return "estimate"

    def sides_now(self) -> Floats:
        return self.members.functioning.sides()

    def error_now(self, aim: Floats) -> float:
        return self.members.functioning.value(aim).error

    def _derivatives(self, aim: Floats) -> Floats:
        """By each pseudo-count. In a row where draws show nothing, the fitted network's stand."""
        quantity = self.quantity
        layout = quantity.layout
        parameters = self.first.like_dirichlet[quantity.cells]
        theta = layout.normalise(parameters)
        slopes = quantity.slopes(theta[:, None], aim)[1][:, 0]
        own = self.cells.searchsorted(quantity.cells)
        fitted = np.zeros(len(self.cells))
        fitted[own] = (slopes - layout.total(theta * slopes)) / layout.total(parameters)
        return self._steered(fitted, self.members.functioning, aim)

    def _steered(self, derivatives: Floats, drawn: Drawn, aim: Floats) -> Floats:
        """The derivatives, with those of the draws in each row where they show anything."""
        own = drawn.derivatives(aim, self.cells)
        if self.members.rare:
            held = rare_means(self.layout, self.first.like_dirichlet[self.cells]) > 0
            own *= self.layout.total(held) == 0
        found = np.where(self.layout.total(own != 0) > 0, own, derivatives)
        return found * self.judged * (self.alpha + self.counts > 0)

    def _climbed(self, aim: Floats, rows: RowSets, derivatives: Floats) -> _Reached:
        """The steepest member, and then the steepest from there, while that promises a gain."""
        best = self._steepest(aim, rows, derivatives)
        for _ in range(_CLIMBS):
            steered = self._steered(best.derivatives, best.drawn, aim)
            counts = rows.pseudo_counts(rows.corner(_sides(rows, steered[:, None])))
            promise = steered @ (counts - rows.pseudo_counts(best.weights))[:, 0]
            if promise <= best.value.error + _WORTHWHILE * (best.value.value - self._now(aim)):
                break
            try:
                found = self._steepest(aim, rows, steered)
            except Unconfirmed:
                break
            if found.value.value <= best.value.value:
                break
            best = found
        return best

    def _steepest(self, aim: Floats, rows: RowSets, derivatives: Floats) -> _Reached:
        weights = rows.corner(_sides(rows, derivatives[:, None]))
        drawn = self.members.under(self._member(rows, weights))
        return _Reached(drawn.value(aim), weights, derivatives, drawn)

    def _member(self, rows: RowSets, weights: Floats) -> Member:
        prior = self.first.prior
        after = rows.pseudo_counts(weights)[:, 0]
        if isinstance(prior, DirichletPrior):
            counts = prior.counts.copy()
            counts[self.cells] = after
            return Member(replace(prior, counts=counts))
        factors = np.ones(self.quantity.network.layout.cells)
        factors[self.cells] = np.divide(after, self.alpha, out=1 + 0 * after, where=self.alpha > 0)
        try:
            return Member(prior.tilted(factors))
        except InputError:
            raise Unconfirmed("A prior that far off all but forbids the --order.") from None

    def extent(self, aim: Floats, members: PriorClass) -> Extent:
        rows = self.rows_of(members)
        rows = replace(rows, low=np.maximum(rows.low, _LEAST_SHARE * rows.centre))
        ends = [self._climbed(way * aim, rows, way * self._derivatives(aim)) for way in (-1, 1)]
        values = np.array([-ends[0].value.value, ends[1].value.value])
        order = values.argsort(kind="stable")
        weights = np.hstack([end.weights for end in ends])
        error = max(end.value.error for end in ends)
        return Extent(values[order], error, weights[:, order], None, _UNCERTIFIED)

    def effects(self, aim: Floats, rows: RowSets, weights: Floats) -> Floats:
        change = rows.pseudo_counts(weights)[:, 0] - self.alpha
        return self.layout.sum(self._derivatives(aim) * change)

    def breaking(self, aims: Floats, level: float) -> Breaking:
        if level <= self._now(aims[:, :1]):
            raise Unconfirmed("It is too near the opposite for draws to tell.")
        try:
            tried = [self._least_witness(aim, level) for aim in aims.T[:_RIVALS, :, None]]
        except Unconfirmed as cause:
            curves = zip(*(self._curve(aim) for aim in aims.T[:_RIVALS, :, None]))
            short = [own[0].factor for own in curves if all(one.high < level for one in own)]
            if short[1:]:
                safe = f"Priors tried up to a factor of {short[-1]:g} did not break it."
                raise Unconfirmed(f"{safe} {cause}") from None
            raise
        found = _least(*tried)
        aim = found.witness.aim if found else aims[:, :1]
        alone = self._alone(aim, level) if found else None
        found = _least(found, alone)
        witness, error = found or (None, 0.0)
        alone_witness = alone.witness if alone else None
        return Breaking(witness, error, alone_witness, None, _UNCERTIFIED, self._curve(aim))

    def _now(self, aim: Floats) -> float:
        return float(signed_sum(self.sides_now()) @ aim[:, 0])

    def _alone(self, aim: Floats, level: float) -> _Found | None:
        """The best of the rows that, to first order, break it soonest or could move it most."""
        derivatives = self._derivatives(aim)
        slopes = derivatives * self.layout.total(self.alpha)
        factors, could = self.factors_alone(slopes, level - self._now(aim))
        best = None
        for row in np.lexsort((-could, factors))[:_ROWS_TRIED_ALONE].tolist():
            own = derivatives * (self.layout.row_of == row)
            with suppress(Unconfirmed):
                best = _least(best, self._witness(aim, level, partial(self.only, row), own, best))
        return best

    def _least_witness(self, aim: Floats, level: float) -> _Found | None:
        """A witness where the derivatives point, or a lesser one in another direction.

        Those are where they point from there, towards other labels for the hidden states, and where
        the prior alone is weakest.
        """
        derivatives = self._derivatives(aim)
        found = self._witness(aim, level, self.odds, derivatives, None)
        rows = self.odds(np.array([found.witness.size if found else limits.ODDS_FACTOR]))
        tried = [_sides(rows, derivatives[:, None])]
        directions = [*self._towards_other_labels(), self._without_records(aim, rows)]
        with suppress(Unconfirmed):
            directions.insert(0, self._climbed(aim, rows, derivatives).derivatives)
        for direction in directions:
            sides = _sides(rows, direction[:, None])
            if not any(np.array_equal(sides, old) for old in tried):
                tried.append(sides)
                with suppress(Unconfirmed):
                    found = _least(found, self._witness(aim, level, self.odds, direction, found))
        return found

    def _towards_other_labels(self) -> list[Floats]:
        """No derivative shows that a prior could come to swap the names of hidden states."""
        gaps = self.first.gaps
        if gaps is None or self.members.labels:
            return []
        fitted = self.first.moments.fitted
        mean = self.layout.normalise(self.alpha)
        directions: list[Floats] = []
        for target, source in gaps.network_swaps.moves():
            if np.isin(target, self.cells).any() and len(directions) < _SWAPS:
                swapped = fitted.copy()
                swapped[target] = fitted[source]
                own = np.isin(self.cells, target) & (mean > 0) & self.judged
                directions.append(np.divide(swapped[self.cells], mean, out=0 * mean, where=own))
        return directions

    def _without_records(self, aim: Floats, rows: RowSets) -> Floats:
        """The sides of the member that would go furthest in the network of the prior's means."""
        quantity = self.quantity
        own = rows.of_rows(self.rows.searchsorted(quantity.rows))
        # A trace of the records keeps the evidence possible.
        own = replace(own, counts=VANISHING * own.counts)
        sides = np.zeros(len(self.cells))
        found = climb(quantity, aim, own, np.zeros(own.low.shape)).sides
        sides[self.cells.searchsorted(quantity.cells)] = found[:, 0]
        return sides

    def _witness(
        self, aim: Floats, level: float, rows_at: RowsAt, derivatives: Floats, rival: _Found | None
    ) -> _Found | None:
        """The factor at which the steepest members reach the level, if it beats a rival's."""

        def steepest(sizes: Floats) -> tuple[RowSets, Floats]:
            rows = rows_at(sizes)
            return rows, rows.corner(_sides(rows, np.tile(derivatives[:, None], len(sizes))))

        # The search runs over the first-order rise, in which the true one is nearly a line.
        rows, weights = steepest(_FINE_FACTORS)
        rises = derivatives @ (rows.pseudo_counts(weights) - self.alpha[:, None])
        if rises[-1] <= 0:
            return None

        def size_of(rise: float) -> Floats:
            return np.exp(np.interp([rise], rises, np.log(_FINE_FACTORS)))

        def value_at(rise: float) -> Figure:
            return self._steepest(aim, rows_at(size_of(rise)), derivatives).value

        now = self._now(aim)
        guess = level - now
        most = rises[-1]
        if rival:
            guess = most = np.interp(np.log(rival.witness.size), np.log(_FINE_FACTORS), rises)
        crossed = crossing(value_at, now, level, guess, most)
        if crossed is None:
            return None
        found = crossed[0]
        size = size_of(found.value)
        rows, weights = steepest(size)
        error = float(size_of(found.value + found.error)[0] - size_of(found.value - found.error)[0])
        return _Found(Witness(float(size[0]), aim, rows.sides_of(weights)), error / 2)

    def _curve(self, aim: Floats) -> list[AtFactor]:
        """The range at each factor, for as far as it can be had without sampling again."""
        steepest = self._derivatives(aim)[:, None] * [-1, 1]
        curve = []
        for factor in FACTORS:
            rows = self.odds(np.array([factor]))
            both = np.hsplit(rows.corner(_sides(rows, steepest)), 2)
            try:
                low, high = (self.members.cheaply(self._member(rows, w)) for w in both)
            except Unconfirmed:
                break
            if low is None or high is None:
                break
            curve.append(
                AtFactor(factor=factor, low=low.value(aim).value, high=high.value(aim).value)
            )
        return curve


def _sides(rows: RowSets, derivatives: Floats) -> Floats:
    """The sides of the members that gain most, to first order in their pseudo-counts."""
    return np.sign(derivatives) if rows.strength is None else 1.0 * rows.best_sides(derivatives)
