"""What a plan finds. Every curve and need is an estimate, and the worst over the truths
simulated."""

from collections.abc import Iterator
from typing import Literal

from bnrobust.results.audit import Clique
from bnrobust.results.common import Measures, PriorUsed, Result, Vector
from bnrobust.support.settings import Frozen

Withheld = Literal["linked", "unchecked"]
"""Why no size is quoted, though some size may be enough."""

Obstacle = Literal[
    "unidentified", "unreachable", "never_seen", "labels", "class", "too_rare", Withheld
]


class Point(Frozen):
    records: int
    median: float
    q90: float
    """Of the distance, over the data sets that might come."""


class RowPoint(Point):
    impact: float
    """Its 90th percentile."""


class QueryPoint(Point):
    chance_matters: float


class DecisionPoint(Frozen):
    records: int
    chance_differs: float


class Need(Frozen):
    records_needed: int | None
    """From this size on, the distance is within tolerance in 90% of data sets; null if never."""
    needed_by_truth: dict[str, int | None]
    obstacle: Obstacle | None
    """Why no size is enough, or why none is quoted."""
    floor: float | None
    """If none is: the 90th percentile of the distance at the horizon."""
    unidentified: bool


class PlannedRow(Need, Measures):
    """Its measures are those of the two priors, before any record."""

    given: dict[str, str]
    pseudo_counts: tuple[Vector | None, Vector | None]
    """Of the two priors, where they are Dirichlet."""
    reach: float
    curve: tuple[RowPoint, ...]
    checked_with: int = 0
    """The data sets whose real posteriors were taken at a size on each side of the need."""


class PlannedNode(Measures):
    name: str
    parents: tuple[str, ...]
    rows: tuple[PlannedRow, ...]


class Settling(Frozen):
    """The records that it takes until the choice of prior does not matter."""

    records_until_settled: int | None = None
    """From this size on, a query does not matter, or a decision is the same, in 90% of data sets;
    null if never, or if `withheld`."""
    settled_if_exact: int | None = None
    """The same under the fixed truths alone, where others were drawn from priors."""
    settled_by_truth: dict[str, int | None] = {}
    checked_with: int = 0
    """The data sets whose real posteriors were taken at a size on each side of the need."""
    withheld: Withheld | None = None
    more_than: int | None = None
    """If it is withheld: a size that real posteriors showed to be too small."""


class PlannedQuery(Need, Settling):
    query: str
    curve: tuple[QueryPoint, ...]


class PlannedDecision(Settling):
    name: str
    curve: tuple[DecisionPoint, ...]


class Pair(Frozen):
    priors: tuple[str, str]
    network: Measures
    cliques: tuple[Clique, ...]
    nodes: tuple[PlannedNode, ...]
    queries: tuple[PlannedQuery, ...]
    decisions: tuple[PlannedDecision, ...]

    def rows(self) -> Iterator[tuple[PlannedNode, PlannedRow]]:
        return ((node, row) for node in self.nodes for row in node.rows)


class Structure(Frozen):
    title: str
    pairs: tuple[Pair, ...]


class PlanResult(Result):
    verb: Literal["plan"] = "plan"
    priors: tuple[PriorUsed, ...]
    sizes: tuple[int, ...]
    truths: tuple[str, ...]
    """What the data sets were simulated from."""
    data_sets: int
    """For each truth."""
    horizon: float
    """The largest size tried."""
    missing: dict[str, float]
    """The chance that a node is missing; 1 if it is not measured."""
    worth_measuring: str | None
    approximations: tuple[str, ...]
    pairs: tuple[Pair, ...]
    against: Structure | None
