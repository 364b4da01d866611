"""The parts of an audit that concern classes, pools and the prior's strength."""

from collections.abc import Sequence
from dataclasses import replace

from bnrobust.report import numbers, wording
from bnrobust.report.audit.rows import NodeRow, attained_impact, flagged, nodes_of
from bnrobust.report.document import NO_SECTION, Part, Section, Table
from bnrobust.results.audit import AuditResult, Row
from bnrobust.results.common import Measures
from bnrobust.results.queries import Query
from bnrobust.support.phrases import counted, listing


def class_of_priors(result: AuditResult, most: int) -> Section:
    """Show how far a class can move the first queries and the worst rows."""
    if result.network.largest_k is None:
        return NO_SECTION
    is_idm = result.genuine.form.strip().casefold().startswith("idm")
    rows = sorted(result.rows(), key=lambda pair: _urgency(pair[1]), reverse=True)
    rows = [pair for pair in rows if pair[1].attained or not numbers.lacks_bound(pair[1])][:most]
    parts: list[Part] = [
        _anything_goes(result) if is_idm else "",
        _class_table(result.queries[:most], rows, "S" if is_idm else "K"),
        wording.sentences(_how_found(rows), _worst_member(rows)),
        _without_bounds(result),
    ]
    return Section(f"How far can the priors in {result.genuine.name} go?", parts)


def _class_table(queries: Sequence[Query], rows: list[NodeRow], size: str) -> Table:
    lines = [(f"P({own.query})", "", "", *_limits(own.quoted)) for own in queries]
    lines += [(row.name(node), *_attained(row), *_limits(row)) for node, row in rows]
    found = ("shift found, points", "distance found")
    table = Table(("", *found, "distance at most", f"largest robust {size}"), lines)
    return replace(table.without_blank(*found), text_columns=1)


def _urgency(row: Row) -> tuple[bool, float, float]:
    distance = row.reach * numbers.telling_distance(row)
    return row.verdict != "robust" or row.matters is True, attained_impact(row), distance


def _limits(measures: Measures) -> tuple[str, str]:
    return numbers.bound(measures.bound, measures), _largest_k(measures.largest_k)


def _attained(row: Row) -> tuple[str, str]:
    """Give the shift and the distance that members attain in a row."""
    found = row.attained
    if found is None:
        return "", ""
    if found.basis == "exact":
        return numbers.in_points(found.shift), numbers.fraction(found.distance)
    shift = numbers.UNKNOWN
    if found.shift is not None:
        shift = _estimate(100 * found.shift, 100 * (found.shift_error or 0))
    return shift, _estimate(found.distance, found.distance_error)


def _estimate(value: float, error: float) -> str:
    """Give a figure with its error, which is rounded up so as to leave three digits at most."""
    return numbers.with_error(value, max(error, value / 100))


def _how_found(rows: list[NodeRow]) -> str:
    sampled = [row.attained for _, row in rows if row.attained and row.attained.basis != "exact"]
    if not sampled:
        return ""
    return wording.sentences(
        "A figure with ± is an estimate and its standard error, for a member that changes that "
        "row's prior alone. Members that change other rows too may go further.",
        "Shifts are with the hidden labels matched, but distances count a change of labels too."
        if any(found.aligned for found in sampled)
        else "",
    )


def _worst_member(rows: list[NodeRow]) -> str:
    if not rows:
        return ""
    node, row = rows[0]
    if not (row.functioning_prior and row.worst_member):
        return ""
    before = numbers.counts_in_text(row.functioning_prior[:6])
    after = numbers.counts_in_text(row.worst_member[:6])
    return (
        f"In {row.name(node)}, the worst member found changes the pseudo-counts "
        f"({before}) to ({after})."
    )


def _without_bounds(result: AuditResult) -> str:
    """Count the parts for which no useful bound was found."""
    rows = [row for _, row in result.rows()]
    levels = {"row": rows, "node": result.nodes, "clique": result.cliques}
    lacking = {name: sum(map(numbers.lacks_bound, parts)) for name, parts in levels.items()}
    parts = [counted(count, name) for name, count in lacking.items() if count]
    if numbers.lacks_bound(result.network):
        parts.append("the whole network")
    if not parts:
        return ""
    return f"No useful bound on the distance was found for {listing(parts, 4)}."


def _anything_goes(result: AuditResult) -> str:
    """Say where the imprecise Dirichlet model has nothing to go by."""
    rows = [(node, row) for node, row in flagged(result, "no_records") if row.bound]
    if not rows:
        return ""
    return (
        f"Where there are no records, {result.genuine.name} allows any probabilities at all: in "
        f"{counted(len(rows), 'row')} of {nodes_of(rows)}. To stay near the tables, use odds:K."
    )


def _largest_k(size: float | None) -> str:
    if not numbers.is_known(size):
        return numbers.UNKNOWN
    if size >= 1e6:
        return "any"
    if 1 < size < 1.01:
        return f"1{numbers.rounded_down(size - 1, 1).removeprefix('0')}"
    return numbers.rounded_down(size) if size else "none"


def experts(result: AuditResult, most: int) -> Section:
    """Give the weights of each pool's experts, and the rows where they disagree most."""
    lines = []
    for panel in result.panels:
        if panel.weights:
            shares = _shares(dict(zip(panel.experts, panel.weights)))
            lines.append(f"The posterior weights in {panel.prior} are {shares} ({panel.basis}).")
        for row in panel.rows[:most]:
            text = f"{row.row}: their means are up to {numbers.points(row.shift)} apart"
            if row.weights and not panel.weights:
                answers = zip(panel.experts, row.weights, row.means)
                voters = {name: weight for name, weight, mean in answers if mean}
                text += f"; the records weight them {_shares(voters)}"
            lines.append(f"{text}.")
        if not panel.rows:
            lines.append(f"The experts in {panel.prior} agree wherever two of them answer.")
    return Section("Where do the experts disagree most?", lines)


def _shares(weights: dict[str, float]) -> str:
    rough = (f"{name} {numbers.percent(weight, error=1.0)}" for name, weight in weights.items())
    return listing(rough, 4)


def strength(result: AuditResult, most: int) -> Section:
    """Show queries and cells with the functioning prior's strength multiplied by each factor."""
    sweep = result.sweep
    if sweep is None:
        return NO_SECTION
    lines = []
    for swept in (*sweep.queries[:most], *sweep.cells[: most - 1]):
        values = [
            "open" if value is None else numbers.percent(value)
            for value in swept.aligned or swept.values
        ]
        lines.append((f"P({swept.name})", *values))
    header = (f"for a new case ({sweep.basis})", *(f"× {factor:g}" for factor in sweep.factors))
    table = Table(header, lines)
    return Section("With the functioning prior weaker or stronger", [table or "Nothing moves."])
