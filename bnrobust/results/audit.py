"""What an audit finds. Lists of numbers follow the node's states."""

from collections.abc import Iterator
from typing import Literal

from bnrobust.results.common import (
    Basis,
    Conflicts,
    Forecasted,
    Measures,
    PriorUsed,
    Result,
    Vector,
    Withholdable,
)
from bnrobust.results.queries import Blame, Contrast, Decision, Leaf, Query
from bnrobust.results.worst_case import Conclusion, Outcome, Untested
from bnrobust.support.phrases import conditional
from bnrobust.support.settings import Frozen

Flag = Literal[
    "contradicted_zero",
    "near_zero",
    "structural_zero",
    "no_records",
    "floor_above_tolerance",
    "not_compared",
    "unidentified",
    "labels",
]

Ranges = tuple[tuple[float, float], ...]


class Aligned(Frozen):
    """A row of the two fitted networks, where hidden labels had to be matched before averaging."""

    functioning_mean: Vector
    genuine_mean: Vector
    shift: float
    shift_error: float | None = None
    functioning_sd: Vector | None = None
    genuine_sd: Vector | None = None
    functioning_interval: Ranges | None = None
    genuine_interval: Ranges | None = None
    """The central 95% of each cell, estimated from draws."""
    interval_error: float | None = None
    """The largest standard error of an end."""


class Attained(Frozen):
    """How far members of a class were found to take a row, by changing its prior alone."""

    basis: Basis
    distance: float
    distance_error: float
    shift: float | None
    """Null if the hidden states have too many labellings to match."""
    shift_error: float | None
    aligned: bool
    """Whether hidden labels can swap. The distance counts that, and the shift does not."""


class Row(Measures):
    given: dict[str, str]
    records: float
    """The records in this row, with the expected share of those that have a gap."""
    counts: Vector
    """The records that show the whole family."""
    functioning_prior: Vector | None
    genuine_prior: Vector | None
    """Pseudo-counts; null unless the prior is Dirichlet."""
    worst_member: Vector | None
    """For a class of Dirichlets: the pseudo-counts of the furthest member found."""
    functioning_mean: Vector | None
    """Null, like the sd, the reach and the node's marginal, if imported chains have not mixed."""
    genuine_mean: Vector | None
    """Null, like all that follows from it, for a class, or if draws cannot be reweighted."""
    functioning_sd: Vector | None
    genuine_sd: Vector | None
    functioning_range: Ranges | None
    genuine_range: Ranges | None
    """With gaps: each mean's range over all completions, which holds however cells go missing."""
    aligned: Aligned | None
    reach: Withholdable
    """The probability of the parents' states in the functioning fitted network."""
    reach_error: float
    """Its standard error; 0 when it is exact."""
    shift: float | None
    """The total variation between the two posterior means."""
    shift_error: float | None
    impact: float | None
    """reach × shift."""
    matters: bool | None
    flags: tuple[Flag, ...]
    near_zero_states: tuple[str, ...]
    forecast: Forecasted | None
    floor: float | None
    """The limit of the distance while the unseen cells stay unseen; null if there are none."""
    floor_shift: float | None
    """The most by which the priors now move the probability of an unseen cell."""
    attained: Attained | None = None
    """For a class of Dirichlets, unless the row is imported or its chains did not mix."""
    shift_bound: float | None = None
    """For a class: no member's shift is greater."""

    def name(self, node: "Node") -> str:
        return conditional(node.name, self.given)


class Prediction(Frozen):
    """A node given one finding on a parent or a child, in the two fitted networks."""

    node: str
    state: str
    """The state whose probability moves most, or if that is unknown the likeliest."""
    given: dict[str, str]
    functioning: float
    genuine: float | None
    shift: float | None
    """The total variation between the two predictions; null where it is only bounded."""
    shift_error: float | None
    shift_limits: tuple[float, float]
    """What the verdict takes the shift to lie between, given its error or the bounds."""
    rows: tuple[Blame, ...] = ()
    """The rows most to blame, where this prediction is why the whole network matters."""


class GivenFinding(Frozen):
    """What the prior does to the predictions from one finding."""

    matters: bool | None
    worst: Prediction | None
    """Null if none moves, or if there is no figure to trust."""


class Node(Measures):
    name: str
    title: str | None
    kind: Literal["chance", "deterministic", "given"]
    states: tuple[str, ...]
    parents: tuple[str, ...]
    functioning_marginal: Vector | None
    genuine_marginal: Vector | None
    shift: float | None
    """The total variation between the two marginals."""
    shift_error: float | None
    """Its standard error; 0 when it is exact."""
    matters: bool | None
    matters_overall: bool | None = None
    """Whether its marginal, or the impact of one of its rows, matters."""
    given_finding: GivenFinding | None = None
    """Along its arcs, in both directions. It counts in `matters` when there is no query."""
    near_zero: bool
    assumed_zeros: int
    """Cells taken to be impossible although the node is not declared deterministic."""
    rows: tuple[Row, ...]


class Clique(Measures):
    members: tuple[str, ...]
    nodes: tuple[str, ...]
    """The nodes whose families are given to this clique."""


class WholeNetwork(Measures):
    prediction_bound: float
    """No event's probability differs by more between the two fitted networks."""
    prediction_basis: Basis
    """Whether reach, impact, marginals and `prediction_bound` are exact or sampled."""
    matters: bool | None
    matters_overall: bool | None = None
    given_finding: GivenFinding | None = None


class ContradictedZero(Frozen):
    """A cell that a table or prior calls impossible, and that the records show."""

    node: str
    given: dict[str, str]
    state: str
    records: float
    first_records: str
    """Such as 'lines 4, 19'."""


class IfRare(Frozen):
    """What the audit would find with `zeros = "rare"`."""

    probability: float
    prediction_bound: float
    largest_shift: float
    """Of any node's marginal, between the two priors."""
    newly_matter: tuple[str, ...]
    """Nodes that would matter and now do not."""
    largest_move: float
    """Of any node's functioning marginal, from what it is now."""
    basis: Basis
    """With gaps it is an estimate that keeps the present completions of the records."""


class Disagreement(Frozen):
    row: str
    shift: float
    """The most by which two experts' means differ."""
    means: tuple[Vector, ...]
    """Each expert's, which is empty for one who is silent on the row."""
    weights: Vector | None
    """In a linear pool: each expert's posterior weight."""


class OpenedZero(Frozen):
    """A cell that a pool allows, although the tables or some of its experts call it impossible."""

    cell: str
    by: tuple[str, ...]


class Panel(Frozen):
    """The experts of a pool."""

    prior: str
    experts: tuple[str, ...]
    weights: Vector | None
    """After the records, for a linear pool over the whole network."""
    basis: Basis
    rows: tuple[Disagreement, ...]
    opened: tuple[OpenedZero, ...] = ()


class Swept(Frozen):
    name: str
    values: tuple[float | None, ...]
    aligned: tuple[float | None, ...] | None = None
    """Where hidden labels can swap: the same, under the labels of the functioning network."""


class Sweep(Frozen):
    """Predictive values with the functioning prior's strength multiplied by each factor."""

    factors: Vector
    basis: Basis
    queries: tuple[Swept, ...]
    cells: tuple[Swept, ...]


def _any(answers: set[bool | None]) -> bool | None:
    return True if True in answers else None if None in answers else False


class AuditResult(Result):
    verb: Literal["audit"] = "audit"
    functioning: PriorUsed
    genuine: PriorUsed
    contradicted_zeros: tuple[ContradictedZero, ...]
    if_rare: IfRare | None
    """Null when no zero of a table is assumed."""
    network: WholeNetwork
    cliques: tuple[Clique, ...]
    nodes: tuple[Node, ...]
    queries: tuple[Query, ...]
    leaves: tuple[Leaf, ...]
    """With no query, the few leaves that move most."""
    decisions: tuple[Decision, ...]
    conflicts: tuple[Conflicts, ...]
    """For each Dirichlet prior, given records."""
    panels: tuple[Panel, ...]
    sweep: Sweep | None
    contrasts: tuple[Contrast, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    """With no query and no records, up to three."""
    conclusions: tuple[Conclusion, ...] = ()
    """The most fragile first."""
    untested: tuple[Untested, ...] = ()

    @property
    def asked(self) -> tuple[Query | Contrast, ...]:
        """The user's own queries and contrasts."""
        return (*self.queries, *(contrast for contrast in self.contrasts if contrast.asked))

    @property
    def answers_change(self) -> bool | None:
        """Whether the prior matters for the queries, or with none for the nodes."""
        return _any({query.matters for query in self.asked} or {self.network.matters})

    @property
    def matters(self) -> bool | None:
        """Whether the answers change, or a decision does."""
        return _any({self.answers_change, *(decision.changes for decision in self.decisions)})

    def node(self, name: str) -> Node:
        return {node.name: node for node in self.nodes}[name]

    def rows(self) -> Iterator[tuple[Node, Row]]:
        return ((node, row) for node in self.nodes for row in node.rows)
