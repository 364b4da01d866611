"""The long tables of an audit's report."""

from bnrobust.report import numbers, wording
from bnrobust.report.audit.rows import attained_impact, impact, records_in, worst_given_finding
from bnrobust.report.document import Entry, Table
from bnrobust.results.audit import AuditResult, Node, Row
from bnrobust.results.common import USELESS_BOUND, Measures
from bnrobust.support.phrases import as_given

COLUMNS = tuple(dict.fromkeys(["node", "given", "states", *Row.model_fields]))
_MEASURES = ("distance", "bound", "LDR bound", "separation")
_MOST_NEAR_ZERO = 1000


def frame_rows(result: AuditResult) -> list[Entry]:
    """Give one entry for each row of the network, with `given` spelt as in a prior sheet."""
    entries: list[Entry] = []
    for node, row in result.rows():
        names = {"node": node.name, "given": as_given(row.given), "states": node.states}
        entries.append(names | row.model_dump(exclude={"given"}))
    return entries


def _measures(measures: Measures) -> tuple[str, ...]:
    return (
        numbers.distance(measures),
        numbers.bound(measures.bound, measures),
        numbers.bound(measures.ldr_bound, measures),
        numbers.short(measures.separation),
    )


def row_table(result: AuditResult) -> Table:
    names = ("node", "given", "matters overall", "verdict", "flags")
    figures = ("records", "applies", "impact, points", "distance", "bound")
    lines = [
        (
            node.name,
            as_given(row.given),
            wording.MATTERS[row.matters],
            _verdict(node, row),
            ", ".join(flag.replace("_", " ") for flag in row.flags),
            records_in(row),
            numbers.percent(row.reach, row.reach_error),
            _impact(row),
            numbers.distance(row),
            numbers.bound(row.bound, row),
        )
        for node, row in sorted(
            result.rows(), key=lambda pair: -(impact(pair[1]) or attained_impact(pair[1]))
        )
    ]
    return Table(names + figures, lines, text_columns=len(names), by_node=True)


def _verdict(node: Node, row: Row) -> str:
    if "not_compared" in row.flags:
        return "not compared"
    untested = "structural_zero" in row.flags and node.kind == "chance"
    return "robust if zeros hold" if row.verdict == "robust" and untested else row.verdict


def _impact(row: Row) -> str:
    if row.shift_bound is not None:
        # A bound that leaves nearly every row possible is worth giving only if it decides.
        anything = row.shift_bound > 0.9 * (1 - min(row.functioning_mean or [0.0]))
        most = 1.0 if anything and row.matters is None else row.reach * row.shift_bound
        return numbers.limits_in_points(attained_impact(row), most)
    if row.impact is None:
        return numbers.UNKNOWN
    error = (row.aligned or row).shift_error or 0
    return numbers.in_points(impact(row), row.reach * error)


def node_table(result: AuditResult) -> Table:
    lines = []
    for node in sorted(result.nodes, key=lambda node: -(node.shift or 0)):
        untested = node.verdict == "robust" and node.assumed_zeros
        verdict = "robust if zeros hold" if untested else node.verdict
        shift = numbers.in_points(node.shift, node.shift_error)
        names = (node.name, wording.MATTERS[node.matters], verdict)
        name, moved = _worst_given_finding(node)
        lines.append((*names, name, moved, shift, *_measures(node)))
    matters = "matters overall" if result.asked else "matters"
    worst = ("worst given a finding", "its shift, points")
    header = ("node", matters, "verdict", *worst, "marginal's shift, points", *_MEASURES)
    return Table(header, lines, text_columns=4)


def _worst_given_finding(node: Node) -> tuple[str, str]:
    worst = worst_given_finding(node)
    if worst is None:
        return "", ""
    low, high = worst.shift_limits
    name = wording.cell(worst.node, worst.state, worst.given)
    if worst.shift is None:
        # A prediction is not the worst for having the emptiest bound.
        return name if low or high <= USELESS_BOUND else "", numbers.limits_in_points(low, high)
    return name, numbers.in_points(worst.shift, worst.shift_error)


def clique_table(result: AuditResult) -> Table:
    lines = [
        (", ".join(clique.members), ", ".join(clique.nodes), *_measures(clique))
        for clique in sorted(result.cliques, key=lambda clique: -clique.separation)
    ]
    return Table(("clique", "its tables", *_MEASURES), lines, text_columns=2)


def floor_table(result: AuditResult) -> Table:
    """List the rows with a state that is near zero or never seen, the most often used first."""
    rows = [(node, row) for node, row in result.rows() if row.near_zero_states or row.floor]
    rows.sort(key=lambda pair: -pair[1].reach)
    names = ("row", "states near zero")
    figures = ("records", "distance", "floor", "unseen state moves, points")
    lines = [
        (
            row.name(node),
            ", ".join(row.near_zero_states),
            records_in(row),
            numbers.distance(row),
            "" if row.floor is None else numbers.fraction(row.floor),
            "" if row.floor is None else numbers.in_points(row.floor_shift),
        )
        for node, row in rows[:_MOST_NEAR_ZERO]
    ]
    return Table(names + figures, lines, text_columns=len(names))


def prior_table(result: AuditResult) -> Table:
    """List each row's pseudo-counts and records, and with gaps the range of its means."""
    priors = ("functioning pseudo-counts", "genuine pseudo-counts")
    ranges = "range of the means, however cells went missing"
    header = ("node", "given", "states", *priors, "records seen whole", ranges)
    lines = []
    for node, row in result.rows():
        counts = map(numbers.counts, (row.functioning_prior, row.genuine_prior, row.counts))
        ends = [f"{100 * low:.0f}-{100 * high:.0f}%" for low, high in row.functioning_range or ()]
        names = (node.name, as_given(row.given), " ".join(node.states))
        lines.append((*names, *counts, ", ".join(ends)))
    return Table(header, lines, text_columns=len(header)).without_blank(*priors, ranges)
