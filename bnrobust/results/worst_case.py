"""How far the priors near the functioning one take an answer, and when a conclusion changes."""

from typing import Literal

from bnrobust.results.common import Basis, Vector
from bnrobust.support.settings import Frozen


class ExtremeRow(Frozen):
    """A row's prior mean under the functioning prior, and in the members at the two ends.

    For a prior that is not Dirichlet they are its centre, such as the table of a logistic prior.
    """

    node: str
    given: dict[str, str]
    share: float
    """Its part in the width of the attained range."""
    functioning: Vector
    low: Vector
    high: Vector
    low_counts: Vector | None
    high_counts: Vector | None
    """The members' pseudo-counts; null unless the prior is Dirichlet."""


class WorstCase(Frozen):
    """The range of the predictive value over a class of priors."""

    over: str
    """The class, such as odds:2."""
    attained: tuple[float, float] | None
    """The values of two members; null if sampling could not confirm them."""
    attained_error: float
    basis: Basis
    """Of `attained`."""
    certified: tuple[float, float] | None
    """No member goes beyond it."""
    reason: str | None
    """Why a range is null."""
    rows: tuple[ExtremeRow, ...]
    """Up to 50 of the rows that those two members change, by their shares."""
    rows_changed: int


class Outcome(Frozen):
    """One state of a leaf, standing in for a query."""

    query: str
    predictive: float
    worst_case: WorstCase


class BreakingRow(Frozen):
    """A row's prior mean under the functioning prior, and in a member that breaks a conclusion."""

    node: str
    given: dict[str, str]
    share: float
    """Its part in the breaking."""
    functioning: Vector
    broken: Vector


class Alone(BreakingRow):
    breaks_at: float
    """The factor that is enough if only this row is off."""


class AtFactor(Frozen):
    """The range of a conclusion's `margin` that members attain."""

    factor: float
    low: float
    high: float


class Statement(Frozen):
    """A statement about predictive values."""

    kind: Literal["threshold", "contrast", "likeliest", "strategy"]
    statement: str
    about: str
    """The query or contrast, as it would be asked."""
    compared: tuple[float, float]
    """The two sides of a contrast, a value and its threshold, or the likeliest state's probability
    and the rival's."""
    compared_error: float
    """The standard error of their difference."""
    rival: str | None = None
    """The state that is first to overtake the likeliest, or else the next likeliest."""

    @property
    def margin(self) -> float:
        """The first of the two figures compared, less the second."""
        return self.compared[0] - self.compared[1]


class Untested(Statement):
    """A statement for which sampling could not tell how wrong the prior may be."""

    reason: str


class Conclusion(Statement):
    """A statement with the factors at which it breaks. They are the K of `odds:K`."""

    breaks_at: float | None
    """The least factor found at which a member contradicts it; null if none up to 1,000 did."""
    breaks_at_error: float
    basis: Basis
    """Whether that member's answer is exact or sampled."""
    holds_until: float | None
    """Up to this factor, no member contradicts it."""
    reason: str | None
    """Why `holds_until` is null."""
    rows: tuple[BreakingRow, ...]
    """The few that do most of the breaking."""
    rows_changed: int
    tables: dict[str, float]
    """The few nodes whose rows together do most, with their shares."""
    alone: Alone | None
    """The single row that breaks it soonest; null if none was found to by a factor of 1,000."""
    before_records: float | None
    """With records: where the prior alone breaks. It is 1 if the prior did not support the
    statement, and 1,000 if no factor was enough. Null without records, or if it is not known."""
    curve: tuple[AtFactor, ...]
