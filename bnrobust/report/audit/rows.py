"""Ranking and describing the rows of an audit."""

import heapq
import math
from collections.abc import Sequence

from bnrobust.report import numbers, wording
from bnrobust.report.document import Table
from bnrobust.results.audit import AuditResult, Flag, Node, Prediction, Row, WholeNetwork
from bnrobust.results.common import Vector
from bnrobust.support.phrases import amount, listing

NodeRow = tuple[Node, Row]


def has_posterior(result: AuditResult) -> bool:
    """Tell whether posteriors were compared, and not just the priors."""
    return bool(result.provenance.records or result.provenance.imported)


def matters_overall(part: Node | WholeNetwork) -> bool | None:
    """Tell whether marginals or impacts matter, which is all that some saved results judged."""
    return part.matters_overall if part.given_finding else part.matters


def worst_given_finding(part: Node | WholeNetwork) -> Prediction | None:
    return part.given_finding.worst if part.given_finding else None


def flagged(result: AuditResult, flag: Flag) -> list[NodeRow]:
    return [(node, row) for node, row in result.rows() if flag in row.flags]


def nodes_of(rows: Sequence[NodeRow]) -> str:
    return listing(dict.fromkeys(node.name for node, _ in rows), 4)


def means(row: Row) -> tuple[Vector, Vector] | None:
    """Give a row's functioning and genuine means, if both are known, with labels aligned."""
    if row.aligned:
        return row.aligned.functioning_mean, row.aligned.genuine_mean
    if row.functioning_mean and row.genuine_mean:
        return row.functioning_mean, row.genuine_mean
    return None


def impact(row: Row) -> float:
    """Give the impact that goes with a row's `means`, or 0 if it is unknown."""
    if row.aligned:
        return row.reach * row.aligned.shift
    return row.impact or 0


def attained_impact(row: Row) -> float:
    """Give the impact that a member of a class is known to have, or 0."""
    found = row.attained
    if found is None or found.shift is None:
        return 0.0
    return row.reach * max(found.shift - 3 * (found.shift_error or 0), 0.0)


def most_impact(result: AuditResult, most: int) -> list[NodeRow]:
    """Give the rows of most impact, among those known to have some."""
    moved = [(node, row) for node, row in result.rows() if impact(row) and means(row)]
    sampling = result.provenance.sampling
    if sampling and sampling.missed.keys() - {"error"}:
        # Only a row whose chains mixed keeps its distance.
        moved = [(node, row) for node, row in moved if row.distance is not None]
    return heapq.nlargest(most, moved, key=lambda pair: impact(pair[1]))


def most_moved(first: Vector, second: Vector) -> int:
    """Give the first state whose probability differs most, ignoring rounding error."""
    return max(range(len(first)), key=lambda state: round(abs(first[state] - second[state]), 12))


def records_in(row: Row) -> str:
    """Give a row's records as counted, or rounded if they include shares of records with gaps."""
    if math.isclose(row.records, sum(row.counts)):
        return amount(row.records)
    whole = all(count.is_integer() for count in row.counts)
    return numbers.fixed(row.records, 0 if whole else 1)


def impact_table(rows: Sequence[NodeRow]) -> Table:
    """Show the cell that moves most in each of these rows."""
    forecast = any(row.forecast for _, row in rows)
    lines = []
    for node, row in rows:
        if both := means(row):
            state = most_moved(*both)
            name = wording.cell(node.name, node.states[state], row.given)
            records = _records_needed(row) if forecast else records_in(row)
            values = _means_of(row, both, state)
            size = numbers.in_points(impact(row))
            distance = "mostly labels" if "labels" in row.flags else numbers.distance(row)
            lines.append((name, records, *values, size, distance))
    heading = "records needed" if forecast else "records"
    return Table(("", heading, "functioning", "genuine", "impact", "distance"), lines)


def _means_of(row: Row, both: tuple[Vector, Vector], state: int) -> list[str]:
    """Give a cell's two means, each with its interval if they are aligned."""
    values = [numbers.percent(mean[state]) for mean in both]
    found = row.aligned
    if not (found and found.functioning_interval and found.genuine_interval):
        return values
    ends = found.functioning_interval[state], found.genuine_interval[state]
    return [
        f"{value} {interval(own, found.interval_error or 0)}" for value, own in zip(values, ends)
    ]


def interval(ends: tuple[float, float], error: float) -> str:
    """Give an interval in percent, to follow the figure that it is around."""
    low, high = (numbers.percent(end, error).rstrip("%").replace("<0.000001", "0") for end in ends)
    return f"[{low}, {high}]"


def _records_needed(row: Row) -> str:
    return numbers.records(row.forecast.records_needed) if row.forecast else numbers.UNKNOWN
