"""What the reader of an audit should do next."""

from collections import Counter
from collections.abc import Sequence

from bnrobust.report import wording
from bnrobust.report.audit import conclusions
from bnrobust.report.audit.queries import ranked
from bnrobust.report.audit.rows import (
    flagged,
    has_posterior,
    impact,
    matters_overall,
    nodes_of,
    worst_given_finding,
)
from bnrobust.report.document import Section
from bnrobust.results.audit import AuditResult
from bnrobust.results.queries import Blame
from bnrobust.results.worst_case import ExtremeRow
from bnrobust.support.phrases import conditional, listing

_TOP_ROWS = 5


def to_do(result: AuditResult) -> Section:
    steps = []
    if result.contradicted_zeros:
        steps.append(
            "Check the records that contradict a zero; if they are right, correct the zero."
        )
    first = conclusions.come_first(result)
    if elicitation := conclusions.what_to_check(result) if first else _elicitation(result):
        steps.append(elicitation)
    unsettled = [repr(found.name) for found in result.decisions if found.changes is not False]
    if unsettled:
        steps.append(f"Settle which prior you trust before you decide {listing(unsettled, 2)}.")
    sampling = result.provenance.sampling
    if sampling and not sampling.converged:
        steps.append(wording.MORE_TIME)
    if assumed := [node.name for node in result.nodes if node.assumed_zeros]:
        kept = ", which no factor moves" if first else ""
        steps.append(
            f"Confirm the zeros in {listing(assumed, 3 - first)}{kept}: declare logical nodes --deterministic, "
            "or try --zeros rare."
        )
    if not steps and not first and result.matters is False:
        scope = "these queries" if result.asked else "predictions"
        steps.append(f"Nothing, for {scope}. Before you quote a single row, look up its own shift.")
    if len(steps) > 1:
        steps = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    return Section("What to do", steps)


def _elicitation(result: AuditResult) -> str:
    """Say what to elicit first, if the prior matters."""
    if stuck := [(node, row) for node, row in flagged(result, "unidentified") if row.matters]:
        return (
            f"More of these records will not settle {nodes_of(stuck)}. Elicit them with care, or "
            "measure more nodes, even in a few cases."
        )
    if not result.answers_change:
        return ""
    if result.asked:
        return _for_the_first_query(result)
    return _for_the_network(result) if matters_overall(result.network) else _for_a_finding(result)


def _for_a_finding(result: AuditResult) -> str:
    worst = worst_given_finding(result.network)
    if worst is None or not worst.rows:
        return _for_the_tables(result)
    row = worst.rows[0]
    return (
        f"Elicit {conditional(row.node, row.given)} with care first, or collect records there: it "
        f"does most to move {wording.cell(worst.node, worst.state, worst.given)}."
    )


def _for_the_tables(result: AuditResult) -> str:
    nodes = listing((node.name for node in result.nodes if node.matters), 3) or "every node"
    return f"Elicit the tables of {nodes} with care, or collect records there."


def _for_the_first_query(result: AuditResult) -> str:
    rows: Sequence[Blame | ExtremeRow] = ()
    if any(query.matters for query in result.queries):
        blamed = ranked(result)[0].rows
        rows = blamed if has_posterior(result) else sorted(blamed, key=lambda row: -row.leaning)
    elif worst := next(own for own in result.contrasts if own.matters).worst_case:
        rows = worst.rows
    if not rows:
        return ""
    row = rows[0]
    return f"Elicit {conditional(row.node, row.given)} with care first, or collect records there."


def _for_the_network(result: AuditResult) -> str:
    by_node = Counter({node.name: sum(map(impact, node.rows)) for node in result.nodes})
    total = by_node.total()
    if not total:
        # A class has no one genuine mean, so its rows have no impacts to rank.
        return _for_the_tables(result)
    mattering = sorted((impact(row) for _, row in result.rows() if row.matters), reverse=True)
    top = mattering[:_TOP_ROWS]
    if sum(top) > total / 4:
        rows = "row" if len(top) == 1 else f"{len(top)} rows"
        others = len(mattering) - len(top)
        return wording.sentences(
            f"Elicit the {rows} of most impact with care: {sum(top) / total:.0%} of all impact.",
            f"{others:,} more also matter." if others else "",
        )
    heaviest = {name: size for name, size in by_node.most_common(3) if size}
    share = sum(heaviest.values()) / total
    return (
        "The shifts of many rows add up, so first settle how strong the prior should be. Then "
        f"review the tables of {listing(heaviest)}: {share:.0%} of all impact."
    )
