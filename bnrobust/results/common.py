"""Parts that the results of all verbs share."""

import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, WithJsonSchema

from bnrobust.support.settings import Frozen, Settings
from bnrobust.support.targets import Target

Unbounded = Annotated[
    float,
    WithJsonSchema({"type": ["number", "null"]}),
    BeforeValidator(lambda value: math.inf if value is None else value),
]
"""A number that may be infinite, which JSON holds as null."""

Withholdable = Annotated[
    float,
    WithJsonSchema({"type": ["number", "null"]}),
    BeforeValidator(lambda value: math.nan if value is None else value),
]
"""A number that is NaN when it is withheld, which JSON holds as null."""


def _whole_if_it_is(value: object) -> object:
    if not isinstance(value, float):
        return value
    # Ten weights of 0.1 add up to 1, whatever their last bits say.
    rounded = float(f"{value:.14g}")
    return int(rounded) if rounded.is_integer() else rounded


Amount = Annotated[
    int | float, WithJsonSchema({"type": "number"}), BeforeValidator(_whole_if_it_is)
]
"""A number of records: an integer, unless fractional weights make it otherwise."""

Vector = tuple[float, ...]
Verdict = Literal["robust", "sensitive", "undecided"]
Basis = Literal["exact", "estimate", "bound"]

USELESS_BOUND = 0.99
"""A bound above this, on a figure that cannot pass 1, says nothing."""


class Measures(Frozen):
    """How far apart the two posteriors are over some rows."""

    separation: Unbounded
    """The local De Robertis separation."""
    ldr_bound: float
    """The upper bound on the distance that follows from separations."""
    bound: float
    """The least of the upper bounds on the distance."""
    distance: float | None
    """The total variation between the two posteriors; null where only a bound can be had."""
    interval: tuple[float, float] | None
    """Around the distance. Both ends equal it when it is exact. For a class of Dirichlets, it
    is around the greatest distance of any member."""
    verdict: Verdict
    basis: Basis
    """Whether the distance is exact, is estimated by sampling, or is only bounded."""
    reason: str | None
    """Why the distance is withheld, or why it is no ground for a verdict."""
    box_bound: float | None
    """For an imported posterior: a bound on one box alone, which needs no tail ratio."""
    largest_k: float | None
    """For a class of priors: the largest K, up to 10⁶, that leaves this robust."""


class Forecasted(Frozen):
    """For an audit with no records: estimates of how many complete ones would do. Null is never."""

    records_needed: int | None
    records_until_settled: int | None
    """Only a query has this."""
    settled_if_exact: int | None = None
    """The same if the tables are exactly right, where truths were also drawn from priors."""


class Conflict(Frozen):
    row: str
    cell: str
    """The one furthest from what the prior expects."""
    expected: float
    observed: float
    records: float
    p_value: float
    """An estimate or an upper limit, multiplied by the number of rows tested."""


class Conflicts(Frozen):
    """The rows whose records surprise a prior, the worst first."""

    prior: str
    tested: int
    false_alarms: float
    """The chance that any row is named although the prior is right."""
    rows: tuple[Conflict, ...]


class InputFile(Frozen):
    role: str
    path: str
    sha256: str


class Judgement(Frozen):
    """How well a Dirichlet meets an expert's ranges for a row."""

    row: str
    counts: Vector
    best_as: str
    """Whether the best value was taken as the median, the mean or the mode."""
    misfit: float
    met: bool
    inside: float | None = None
    """The fitted mass in the range whose stated confidence is missed most."""
    best_met: bool | None = None
    """Whether the fit is centred on the best values too."""


class PriorUsed(Frozen):
    name: str
    """As the user gave it."""
    form: str
    """What the name stands for: a built-in form, or a sheet."""
    source: str | None
    judgements: tuple[Judgement, ...] = ()


class Gaps(Frozen):
    incomplete_records: Amount
    missing: dict[str, Amount]
    """For each node with a gap, the records that lack it."""
    hidden: tuple[str, ...]
    """Nodes that no record shows."""
    modelled: tuple[str, ...]
    """Nodes whose missingness an indicator models."""


class Sampling(Frozen):
    """The worst over both priors and all sampled cells."""

    chains: int
    steps: int
    """Of each chain, after its burn-in."""
    rhat: float
    effective_draws: float
    error: float
    """The Monte Carlo error of a mean, among the rows that apply often enough to matter."""
    converged: bool
    """Whether it met every target."""
    missed: dict[Target, float | None] = {}
    """The value of each target that it missed. With `error` alone, the chains mixed."""
    modes: int = 1
    """The separate modes that the chains visited, not counting relabellings."""


class Imported(Frozen):
    draws: int | None
    pareto_k: float | None
    box_mass: float
    """At least this much of the functioning posterior lies in the box of `box_bound`."""
    needs_tail_ratio: bool
    largest_tail_ratio: float | None
    """The largest at which the LDR bound is within tolerance; null if none is, or none is
    needed."""
    chains: int | None = None
    rhat: float | None = None
    """The largest over all cells of the imported draws."""
    effective_draws: float | None = None
    """The fewest over all cells of the imported draws."""
    withheld: str | None = None
    """Why all that rests on the draws is withheld; null if their chains have mixed."""


class Provenance(Frozen):
    """What was analysed, and on what terms."""

    title: str
    version: str
    """Of bnrobust."""
    command: str = ""
    """What repeats the analysis."""
    inputs: tuple[InputFile, ...]
    unread: tuple[str, ...] = ()
    """Files that the study names but this run did not read. No report replaces them either."""
    titles: dict[str, str]
    """The display titles that say more than their nodes' names."""
    records: Amount
    gaps: Gaps | None
    sampling: Sampling | None
    imported: Imported | None
    settings: Settings
    defaults: tuple[str, ...]
    """The settings and priors that the user did not choose."""
    assumptions: tuple[str, ...]
    """What the analysis takes for granted in every study."""
    notes: tuple[str, ...]
    """What was assumed, changed or passed over in this study's inputs."""


class Result(Frozen):
    schema_version: Literal[1] = 1
    verb: str
    provenance: Provenance
