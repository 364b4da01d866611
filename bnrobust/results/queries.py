"""What the prior does to queries and decisions. A key that ends in _error is 0 if its figure is
exact."""

from typing import Literal

from bnrobust.results.common import Basis, Forecasted, Measures, Vector
from bnrobust.results.worst_case import WorstCase
from bnrobust.support.settings import Frozen

LEVELS = (0.001, 0.005, *(step / 40 for step in range(1, 40)), 0.995, 0.999)
"""The quantiles kept for drawing a law. The 95% interval is among them."""
ENDS = (2, -3)
"""The places of the 95% interval's ends among the levels."""

Because = Literal["mean", "predictive", "odds", "interval"]


class Answer(Frozen):
    """A query under one posterior."""

    mean: float
    mean_error: float
    interval: tuple[float, float]
    """The central 95% of the posterior."""
    interval_error: float
    predictive: float
    """The probability for a new case with this evidence."""
    predictive_error: float
    quantiles: Vector
    """At 0.1%, 0.5%, then 2.5% to 97.5% in steps of 2.5%, then 99.5% and 99.9%."""


class Blame(Frozen):
    node: str
    given: dict[str, str]
    blame: float
    """This row's prior's part in the change from the functioning answer to the genuine one."""
    leaning: float
    """Its share of the answer's posterior variance, to first order."""
    derivatives: tuple[float | None, ...]
    """Of the answer by each cell, as the rest of the row keeps its proportions; null if fixed."""


class Sensitivity(Frozen):
    """The query as a function of one cell x of the functioning fitted network: (ax + b)/(cx +
    d)."""

    cell: str
    value: float
    derivative: float
    a: float
    b: float
    c: float
    d: float


class ChangedRow(Frozen):
    node: str
    given: dict[str, str]
    before: Vector
    after: Vector


class Breakdown(Frozen):
    """The smallest change to the functioning prior found that takes the predictive value to a
    threshold."""

    threshold: float
    change: float | None
    """The sum of the absolute changes of pseudo-counts; null if none was found."""
    reached: float | None
    basis: Basis
    """Of `reached`."""
    rows: tuple[ChangedRow, ...]
    added: bool = False
    """Whether the prior has no pseudo-counts of its own, so that the change is imaginary records
    added to it, and each row's `before` is 0."""
    reason: str | None = None
    """Why there is no `change`, if sampling could not confirm one."""


class ClassRange(Frozen):
    """Over all members of a class of priors."""

    mean: tuple[float, float]
    predictive: tuple[float, float]
    basis: Basis
    """A `bound` holds every member's value; the ends of any other range are attained."""
    reached: tuple[float, float] | None
    """The predictive values of the furthest members found, if those are Dirichlet."""


class Answers(Measures):
    """A query under both priors."""

    functioning: Answer | None
    genuine: Answer | None
    """Null, like the shifts, where the posterior is out of reach; `reason` says why."""
    shift: float | None
    """Between the two means."""
    shift_error: float | None
    predictive_shift: float | None
    odds_ratio: float | None
    """The genuine mean's odds over the functioning mean's; null if one mean is 0 or 1."""
    predictive_odds_ratio: float | None
    range: ClassRange | None


class Query(Answers):
    """Where hidden labels can swap, its own figures are averages over the labellings."""

    query: str
    matters: bool | None
    matters_because: tuple[Because, ...] = ()
    """What is shown to move too far."""
    aligned: tuple[float, float] | None
    """Where hidden labels can swap: its value in the two fitted networks, whose labels match."""
    aligned_answers: Answers | None = None
    """Where hidden labels can swap: its figures under those labels, on which `matters` rests."""
    blames: Literal["priors", "estimates"]
    """What `blame` divides the change among: the rows' priors, or failing that their estimates."""
    rows: tuple[Blame, ...]
    """The requisite rows, and any others whose priors leak in, most to blame first."""
    sensitivity: tuple[Sensitivity, ...]
    breakdown: Breakdown | None
    forecast: Forecasted | None
    worst_case: WorstCase | None = None
    """Null if the functioning posterior has no draws to trust."""

    @property
    def quoted(self) -> Answers:
        """The figures to quote: the aligned ones, if there are any."""
        return self.aligned_answers or self


class Difference(Answer):
    """A contrast under one posterior. Both of its sides are computed in each draw."""

    chance_positive: float
    chance_positive_error: float
    sides: tuple[float, float]
    """The predictive values of the two."""


class Contrast(Frozen):
    """One probability less another. Where hidden labels can swap, they are aligned."""

    contrast: str
    asked: bool
    """If not, it stands in for queries, and does not count in whether the prior matters."""
    aligned: bool
    functioning: Difference | None
    genuine: Difference | None
    """Null for a class, and where the posterior is out of reach."""
    matters: bool | None
    matters_because: tuple[Because, ...]
    worst_case: WorstCase | None


class Leaf(Frozen):
    """A marginal of the two fitted networks, standing in for a query."""

    query: str
    functioning: float
    genuine: float
    rows: tuple[Blame, ...]


class Outlook(Frozen):
    action: str
    """The Bayes action."""
    predictive: Vector
    expected_losses: Vector
    aligned_predictive: Vector | None = None
    aligned_losses: Vector | None = None
    """Where hidden labels can swap: the same under aligned labels. The action, whether it changes
    and the regret then rest on these."""


class Decision(Frozen):
    name: str
    target: str
    given: dict[str, str]
    actions: tuple[str, ...]
    functioning: Outlook | None
    genuine: Outlook | None
    changes: bool | None
    regret: float | None
    """The expected loss, under the genuine prior, of taking the functioning prior's action."""
    regret_bound: float | None
    """Twice the range of the losses, times the total variation between the two predictives."""
    basis: Basis
