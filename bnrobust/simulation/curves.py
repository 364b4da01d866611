"""What a forecast finds: curves over the size of a study, and the records that they call for."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bnrobust.simulation.quantiles import RISK
from bnrobust.simulation.scope import Scope
from bnrobust.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class QueryFigures:
    """One query at one size, over the simulated data sets."""

    median: float
    q90: float
    """The median and the 90th percentile of the distance."""
    excess: float
    """The 90th percentile of how far the query moves, where more than 1 matters."""
    chance_matters: float


@dataclass(frozen=True, eq=False)
class _Curves:
    """Each curve is an array of `Scope.sizes` × the rows, or × the queries."""

    median: Floats
    q90: Floats
    """The median and the 90th percentile of the distance, over the simulated data sets."""
    never_within: Bools
    """Those that no size brings within tolerance, whatever the curves say."""
    withheld: Bools
    """Those whose curves cannot be trusted to give a size. Their need is NaN."""

    @classmethod
    def worst(cls, versions: Sequence[Self]) -> Self:
        """The largest of each figure over several versions, such as one for each truth."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.max([getattr(one, name) for one in versions], axis=0) for name in names))

    def records_needed(self, scope: Scope) -> Floats:
        """The size from which on each distance is within tolerance in 90% of data sets."""
        needed = crossing(scope.sizes, self.q90, scope.settings.tolerance)
        return np.select([self.never_within, self.withheld], [np.inf, np.nan], needed)


@dataclass(frozen=True, eq=False)
class RowCurves(_Curves):
    """The curves of `Scope.rows`."""

    impact: Floats
    """The 90th percentile of the impact, at the reported sizes only."""
    doubted: Bools
    """Those whose need only real posteriors can give."""
    shown: Floats
    """The need that real posteriors showed, or NaN."""
    checked_with: Ints
    """The data sets whose real posteriors were taken on each side of that need, or 0."""

    @classmethod
    def of_zeros(cls, sizes: int, rows: int) -> Self:
        median, q90, impact = np.zeros((3, sizes, rows))
        never_within, withheld, doubted = np.zeros((3, rows), bool)
        unchecked = np.full(rows, np.nan), np.zeros(rows, int)
        return cls(median, q90, never_within, withheld, impact, doubted, *unchecked)

    def records_needed(self, scope: Scope) -> Floats:
        return np.where(np.isnan(self.shown), super().records_needed(scope), self.shown)

    def raise_to(self, places: Ints, distance: Floats, impact: Floats, never_within: Bools) -> None:
        """Put a floor under some rows' curves, at every size but 0. NaN stands for no floor."""
        for curve, floor in ((self.median, distance), (self.q90, distance), (self.impact, impact)):
            curve[1:, places] = np.fmax(curve[1:, places], floor)
        self.never_within[places] = never_within


@dataclass(frozen=True, eq=False)
class QueryCurves(_Curves):
    """The curves of `Scope.queries`, with the figures that `QueryFigures` explains."""

    excess: Floats
    chance_matters: Floats
    never_settled: Bools
    """Those that matter at every size, whatever the curves say."""

    @classmethod
    def of_zeros(cls, sizes: int, queries: int) -> Self:
        median, q90, excess, chance_matters = np.zeros((4, sizes, queries))
        never_within, withheld, never_settled = np.zeros((3, queries), bool)
        return cls(median, q90, never_within, withheld, excess, chance_matters, never_settled)

    def put(self, step: int, place: int, figures: QueryFigures) -> None:
        """Store the figures of the query at `place`, for the size at `step`."""
        self.median[step, place] = figures.median
        self.q90[step, place] = figures.q90
        self.excess[step, place] = figures.excess
        self.chance_matters[step, place] = figures.chance_matters

    def raise_to(self, place: int, distance: float, matters: bool, never_within: bool) -> None:
        """Put a floor under one query's curves, at every size but 0."""
        for curve in (self.median, self.q90):
            curve[1:, place] = np.maximum(curve[1:, place], distance)
        if matters:
            self.chance_matters[1:, place] = 1.0
        self.never_within[place] = never_within
        self.never_settled[place] = matters

    def withhold(self, place: int) -> None:
        """Give one query no need, and curves that promise nothing."""
        for curve in (self.median, self.q90, self.chance_matters):
            curve[1:, place] = 1.0
        self.withheld[place] = True

    def records_until_settled(self, scope: Scope) -> Floats:
        """The size from which on each query does not matter in 90% of data sets."""
        needed = crossing(scope.sizes, self.excess, 1.0)
        return np.select([self.withheld, self.never_settled], [np.nan, np.inf], needed)


@dataclass(frozen=True, eq=False)
class Needs:
    """The records that the queries and decisions need, for one pair of priors and one truth."""

    sizes: Floats
    """To settle each query, then each decision, and then to bring each query within tolerance.
    Infinity means never, and NaN that no size can be vouched for."""
    too_few: Ints
    """For each, the largest size that real posteriors showed to be too small, or 0."""
    data_sets: Ints
    """For each, the data sets whose real posteriors were taken on each side of it, or 0."""

    @staticmethod
    def split(values: Floats, queries: int) -> list[Floats]:
        """Values in the order of `sizes`, cut into those for settling and those for tolerance."""
        return np.split(values, [values.shape[-1] - queries], axis=-1)


@dataclass(frozen=True, eq=False)
class Forecast:
    """The curves for one pair of priors and one truth."""

    rows: RowCurves
    queries: QueryCurves
    chance_differs: Floats
    """The chance that the two Bayes actions differ, as sizes × decisions."""

    @classmethod
    def of_zeros(cls, scope: Scope) -> Self:
        sizes = len(scope.sizes)
        return cls(
            RowCurves.of_zeros(sizes, len(scope.rows)),
            QueryCurves.of_zeros(sizes, len(scope.queries)),
            np.zeros((sizes, len(scope.decisions))),
        )

    def needs(self, scope: Scope) -> Needs:
        """The needs that the curves give."""
        settled = self.queries.records_until_settled(scope)
        agreed = crossing(scope.sizes, self.chance_differs, RISK)
        sizes = np.concatenate([settled, agreed, self.queries.records_needed(scope)])
        return Needs(sizes, *np.zeros((2, len(sizes)), int))


def crossing(sizes: Floats, curves: Floats, limit: float) -> Floats:
    """The size from which on each column of `curves` stays within the limit, or infinity.

    Between two sizes, a curve is taken to be straight on logarithmic axes.
    """
    above = curves > limit
    last = len(sizes) - 1 - above[::-1].argmax(axis=0)
    after = np.minimum(last + 1, len(sizes) - 1)
    columns = np.arange(curves.shape[1])
    high, low = np.log(np.maximum([curves[last, columns], curves[after, columns]], 1e-3 * limit))
    share = np.clip((high - np.log(limit)) / np.maximum(high - low, 1e-12), 0, 1)
    start = np.maximum(sizes[last], 0.5)
    size = np.ceil(start * (sizes[after] / start) ** share - 1e-9)
    return np.select([above[-1], above.any(axis=0)], [np.inf, size], 0.0)


def worst_of(needs: Floats) -> float:
    """The greatest of some needs. Never outranks an unknown size, which outranks any known."""
    return np.inf if np.isinf(needs).any() else float(needs.max())


def if_exact(needs: Floats, drawn: Bools) -> int | None:
    """The worst need under the fixed truths, if the truths are both fixed and `drawn`."""
    return round_up(worst_of(needs[~drawn])) if drawn.any() and not drawn.all() else None


def round_up(size: float) -> int | None:
    """A size to three digits, which is more than a simulation can vouch for; None unless finite."""
    if not np.isfinite(size):
        return None
    unit = 10 ** max(len(str(int(size))) - 3, 0)
    return int(np.ceil(size / unit)) * unit
