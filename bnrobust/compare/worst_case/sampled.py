"""The search where gaps, or the prior, make rows depend on each other.

The derivative of the predictive value by a pseudo-count is its posterior covariance with the log of
that cell. Members are taken where that points, and what they answer is then found by sampling.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bnrobust.compare.queries.distributions import Figure
from bnrobust.compare.worst_case.members import Drawn, Member, Members
from bnrobust.compare.worst_case.search import FACTORS, Breaking, Extent, Search, Unconfirmed
from bnrobust.inference.extremes.quantity import signed_sum
from bnrobust.inference.extremes.rows import RowSets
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
_TRIALS = 7
_RIVALS = 2
_CLIMBS = 2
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

    def _derivatives(self, aim: Floats) -> Floats:
        """By each pseudo-count. In a row where draws show nothing, the fitted network's stand."""
        quantity = self.quantity
        layout = quantity.layout
        moments = self.first.moments
        theta = moments.fitted[quantity.cells]
        slopes = quantity.slopes(theta[:, None], aim)[1][:, 0]
        own = self.cells.searchsorted(quantity.cells)
        strength = layout.total(self.alpha[own] + moments.counts[quantity.cells])
        fitted = np.zeros(len(self.cells))
        fitted[own] = (slopes - layout.total(theta * slopes)) / strength
        return self._steered(fitted, self.members.functioning, aim)

    def _steered(self, derivatives: Floats, drawn: Drawn, aim: Floats) -> Floats:
        """The derivatives, with those of the draws in each row where they show anything."""
        own = drawn.derivatives(aim, self.cells)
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
        try:
            tried = [self._least_witness(aim, level) for aim in aims.T[:_RIVALS, :, None]]
        except Unconfirmed as cause:
            short = [point.factor for point in self._curve(aims[:, :1]) if point.high < level]
            if short[1:] and aims.shape[1] == 1:
                safe = f"Priors tried up to a factor of {short[-1]:g} did not break it."
                raise Unconfirmed(f"{safe} {cause}") from None
            raise
        found = [one for one in tried if one]
        if not found:
            return Breaking(None, 0.0, None, None, _UNCERTIFIED, self._curve(aims[:, :1]))
        witness, error = min(found, key=lambda one: one[0].size)
        alone = self._alone(witness.aim, level)
        if alone and alone.size < witness.size:
            witness = alone
        return Breaking(witness, error, alone, None, _UNCERTIFIED, self._curve(witness.aim))

    def _now(self, aim: Floats) -> float:
        return float(signed_sum(self.sides_now()) @ aim[:, 0])

    def _alone(self, aim: Floats, level: float) -> Witness | None:
        slopes = self._derivatives(aim) * self.layout.total(self.alpha)
        factors, could = self.factors_alone(slopes, level - self._now(aim))
        row = int(np.lexsort((-could, factors))[0])
        found = self._witness(aim, level, partial(self.only, row), self._derivatives(aim))
        if found is None:
            return None
        return found[0]._replace(sides=found[0].sides * (self.layout.row_of == row)[:, None])

    def _least_witness(self, aim: Floats, level: float) -> tuple[Witness, float] | None:
        """A witness where the derivatives point, and then one where they point from there."""
        derivatives = self._derivatives(aim)
        found = self._witness(aim, level, self.odds, derivatives)
        rows = self.odds(np.array([found[0].size if found else limits.ODDS_FACTOR]))
        try:
            steered = self._climbed(aim, rows, derivatives).derivatives
            again = (
                None if steered is derivatives else self._witness(aim, level, self.odds, steered)
            )
        except Unconfirmed:
            if found is None:
                raise
            return found
        return min(filter(None, (found, again)), key=lambda one: one[0].size, default=None)

    def _witness(
        self, aim: Floats, level: float, rows_at: RowsAt, derivatives: Floats
    ) -> tuple[Witness, float] | None:
        """The factor at which the steepest members reach the level, and its standard error."""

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
        crossed = crossing(value_at, now, level, level - now, rises[-1])
        if crossed is None:
            return None
        found = crossed[0]
        size = size_of(found.value)
        rows, weights = steepest(size)
        error = float(size_of(found.value + found.error)[0] - size_of(found.value - found.error)[0])
        return Witness(float(size[0]), aim, rows.sides_of(weights)), error / 2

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


def crossing(
    value_at: Callable[[float], Figure], now: float, level: float, guess: float, most: float
) -> tuple[Figure, float] | None:
    """Where a sampled value that is `now` at 0 gets to the level by `most`, and its value there.

    Each trial is where a line through the nearest two on either side would cross.
    """
    short = 0.0, Figure.exact(now)
    enough = None
    place = min(guess, most)
    for trial in range(_TRIALS):
        found = value_at(place)
        if found.value >= level:
            enough = place, found
        elif place >= most:
            return None
        else:
            short = place, found
        if enough is None:
            gained = max((found.value - now) / (level - now), 0.25)
            place = most if trial >= _TRIALS - 3 else min(1.1 * place / gained, most)
            continue
        per_value = (enough[0] - short[0]) / (enough[1].value - short[1].value)
        place = short[0] + (level - short[1].value) * per_value
        if abs(found.value - level) <= 2 * found.error + 0.005 * (level - now):
            reached = level
            break
    else:
        # The value may jump, as when another mode takes over, so only a trial itself will do.
        assert enough is not None
        place = enough[0]
        reached = enough[1].value
    # The whole rise gives a steadier slope than two near values that both have noise.
    slope = enough[0] / (enough[1].value - now)
    return Figure(place, place + (found.replicates - found.value) * slope), reached
