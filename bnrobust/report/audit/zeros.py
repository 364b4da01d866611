"""The parts of an audit that concern zeros."""

from bnrobust.report import numbers, wording
from bnrobust.report.audit.imported import withheld
from bnrobust.report.document import Section
from bnrobust.results.audit import AuditResult
from bnrobust.support.phrases import conditional, counted, listing


def contradictions(result: AuditResult, most: int) -> Section:
    """List the first cells that are called impossible although records show them."""
    found = result.contradicted_zeros
    lines = [
        f"{conditional(f'{zero.node}={zero.state}', zero.given)} has probability 0, but "
        f"{counted(zero.records, 'record')} (first: {zero.first_records})."
        for zero in found[:most]
    ]
    if len(found) > most:
        lines.append(f"The report lists {len(found) - most:,} more.")
    return Section(f"The records contradict {counted(len(found), 'zero')}.", lines)


def about_zeros(result: AuditResult, compared: bool = True) -> list[str]:
    """Give paragraphs on probabilities near zero, states never seen and zeros assumed."""
    lines = [_near_zero(result), _floors(result), _assumed(result, compared)]
    if any(lines) or withheld(result):
        return lines
    return ["No functioning probability is zero or near zero."]


def _near_zero(result: AuditResult) -> str:
    reach = {
        node.name: sum(row.reach for row in node.rows if "near_zero" in row.flags)
        for node in result.nodes
        if node.near_zero
    }
    if not reach:
        return ""
    nodes = sorted(reach, key=lambda name: -reach[name])
    return f"Near zero, where records wash a prior out slowly: {listing(nodes, 4)}."


def _floors(result: AuditResult) -> str:
    tolerance = result.provenance.settings.tolerance
    stuck = [(node, row) for node, row in result.rows() if (row.floor or 0) > tolerance]
    if not stuck:
        return ""
    passing = sum("floor_above_tolerance" in row.flags for _, row in stuck)
    node, row = max(stuck, key=lambda pair: pair[1].reach)
    return wording.sentences(
        f"In {counted(len(stuck), 'row')}, a state is never seen, and while that lasts the "
        f"distance tends to a floor, not to 0. In {row.name(node)} the floor is "
        f"{numbers.fraction(row.floor)}, and the unseen state's probability moves by "
        f"{numbers.points(row.floor_shift)}.",
        f"Of these rows, {passing:,} pass now but would fail with more records." if passing else "",
    )


def _assumed(result: AuditResult, compared: bool) -> str:
    zeros = {node.name: node.assumed_zeros for node in result.nodes if node.assumed_zeros}
    if not zeros:
        return ""
    text = f"Assumed, not tested: {counted(sum(zeros.values()), 'zero')} in {listing(zeros, 3)}."
    rare = result.if_rare
    if rare is None or not compared:
        return text
    more = counted(len(rare.newly_matter), "more node") if rare.newly_matter else "no more nodes"
    return (
        f"{text} With {rare.probability:g} in their place, {more} would matter, and the priors "
        f"would move a marginal by up to {numbers.points(rare.largest_shift)}."
    )
