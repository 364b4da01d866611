"""What a validation finds. A p-value is already multiplied by the number of tests."""

from typing import Literal

from bnrobust.results.common import (
    Basis,
    Conflicts,
    PriorUsed,
    Result,
    Unbounded,
    Withholdable,
)
from bnrobust.support.settings import Frozen


class Evidence(Frozen):
    log_marginal_likelihood: float | None
    """Of the records in their order; null if it is −∞ or cannot be estimated, and `reason` says
    which."""
    error: float | None
    basis: Basis
    reason: str | None


class Gap(Frozen):
    """The first less the second."""

    value: float
    error: float


class CalibrationBin(Frozen):
    predicted: float
    observed: float
    predictions: float


class Surprise(Frozen):
    line: int
    shows: dict[str, str]
    influence: Unbounded
    """How far it lowers the log marginal likelihood: its log loss when held out."""


class CrossValidation(Frozen):
    folds: int
    log_score: float | None
    """The mean log probability of a held-out record; null if one was called impossible."""
    error: float | None
    by_node: dict[str, float | None]
    """Of the node given its parents."""
    calibration: tuple[CalibrationBin, ...]
    calibration_error: float | None
    """The mean gap between what the bins predicted and what happened."""
    influential: tuple[Surprise, ...]


class Monitor(Frozen):
    name: str
    z: tuple[float | None, ...]
    """At each checkpoint; a row has only its last."""
    alarm: bool | None
    """Null if too few records bear on it."""


class Monitors(Frozen):
    records: tuple[int, ...]
    network: Monitor
    nodes: tuple[Monitor, ...]
    rows: tuple[Monitor, ...]


class RowConcentration(Frozen):
    row: str
    errors: tuple[Withholdable, ...]
    """At each size, the mean total variation between the posterior mean and the truth. It is null
    for a hidden node and its children."""
    limit: Withholdable
    """The same with a billion records."""
    concentrates: bool
    unidentified: bool


class Concentration(Frozen):
    data_sets: int
    rows: tuple[RowConcentration, ...]


class CoveragePoint(Frozen):
    records: int
    coverage: float
    error: float


class Coverage(Frozen):
    """How often the cells' 95% intervals hold the truth, when that is drawn from the prior
    `truth`."""

    truth: str
    curve: tuple[CoveragePoint, ...]


class CheckedPrior(Evidence, PriorUsed):
    """The first three checks need records, and the last two are made without."""

    conflicts: Conflicts | None = None
    cross_validation: CrossValidation | None = None
    monitors: Monitors | None = None
    concentration: Concentration | None = None
    coverage: tuple[Coverage, ...] = ()


class Contest(Frozen):
    priors: tuple[str, str]
    log_bayes_factor: Gap | None
    log_score: Gap | None
    """For each held-out record."""


class Drifting(Frozen):
    node: str
    p_value: float
    near: int | None
    """The line near which it changes."""


class Drift(Frozen):
    column: str | None
    """Null for the order of the records."""
    tested: int
    false_alarms: float
    nodes: tuple[Drifting, ...]


class SecondStructure(Frozen):
    title: str
    evidence: tuple[Evidence, ...]
    log_bayes_factors: tuple[Gap | None, ...]
    """For the first structure, under each prior."""
    prediction_bounds: tuple[float | None, float | None]
    """For each structure, the most that the choice among the priors moves a probability."""


class ValidationResult(Result):
    verb: Literal["validate"] = "validate"
    priors: tuple[CheckedPrior, ...]
    contests: tuple[Contest, ...] = ()
    drift: tuple[Drift, ...] = ()
    against: SecondStructure | None = None
    sizes: tuple[int, ...] = ()
