"""An audit in plain words."""

from collections import Counter

from bnrobust.report import numbers, wording
from bnrobust.report.audit import conclusions, priors, queries, worst_cases, zeros
from bnrobust.report.audit.advice import to_do
from bnrobust.report.audit.gaps import missing_cells
from bnrobust.report.audit.imported import imported, withheld
from bnrobust.report.audit.rows import (
    flagged,
    has_posterior,
    impact_table,
    matters_overall,
    most_impact,
    most_moved,
)
from bnrobust.report.conflict import conflict_line
from bnrobust.report.document import NO_SECTION, Section, Summary
from bnrobust.report.terms import terms
from bnrobust.results.audit import AuditResult, Prediction
from bnrobust.results.common import USELESS_BOUND
from bnrobust.support.phrases import counted
from bnrobust.support.targets import left_open

_BASES = {"exact": "exact", "estimate": "estimate, 95% interval", "bound": "a bound"}
_OF_THE_COMPARISON = ("Records needed", "Genuine prior")
_OF_THE_PRIOR = "Functioning prior: "
_OF_THE_STRENGTH = f"{_OF_THE_PRIOR}elicited takes"


def summarise(result: AuditResult) -> Summary:
    about = result.provenance
    if conclusions.come_first(result):
        return _of_the_prior_alone(result)
    where = Section(
        "Where most? Impact is a row's shift in points, times how often the row applies.",
        [impact_table(most_impact(result, 3 if result.asked else 5))],
    )
    conflicts = Section(
        "The records conflict with a prior, which is the usual cause of a large distance.",
        [conflict_line(found) for found in result.conflicts if found.rows],
    )
    context = [conflicts, *particulars(result, 4, 3), Section("Zeros", zeros.about_zeros(result))]
    lead = answer(result, 4)
    decisions = queries.decisions(result, 3)
    nearby = [conclusions.fragility(result, 1, 3), worst_cases.ranges(result, 4)]
    if result.asked or has_posterior(result):
        body = [lead, decisions, *nearby, where, *context]
    else:
        body = [*context, where, nearby[0] or queries.leaning(result), nearby[1], decisions, lead]
    sections = [
        zeros.contradictions(result, 3),
        *body,
        missed_targets(result),
        apart(result),
        to_do(result),
        terms(about, "max_shift", "tolerance", "near_zero"),
    ]
    return Summary(about.title, subject(result), sections)


def _of_the_prior_alone(result: AuditResult) -> Summary:
    about = result.provenance
    sections = [
        conclusions.fragility(result, 2, 4),
        worst_cases.ranges(result, 4),
        queries.under_the_prior(result, 4),
        queries.decisions(result, 3),
        *particulars(result, 4, 3),
        missed_targets(result),
        to_do(result),
        _own_terms(result),
    ]
    return Summary(about.title, subject(result), sections)


def _own_terms(result: AuditResult) -> Section:
    """List the terms, without those of the comparison with a default genuine prior."""
    about = result.provenance
    # Without records, only a query's interval depends on how strong the prior is.
    idle = _OF_THE_COMPARISON if result.asked else (*_OF_THE_COMPARISON, _OF_THE_STRENGTH)
    notes = [note for note in about.notes if not note.startswith(idle)]
    of_prior = [note for note in notes if note.startswith(_OF_THE_PRIOR)]
    shown = {
        "notes": list(dict.fromkeys([*of_prior, *notes])),
        "defaults": [name for name in about.defaults if name != "genuine"],
    }
    return terms(about.model_copy(update=shown), most=len(of_prior[:3]) + 1 + bool(result.asked))


def particulars(result: AuditResult, most_rows: int, most_disputed: int) -> list[Section]:
    """Give the sections that only some priors, options or records call for."""
    return [
        priors.class_of_priors(result, most_rows),
        priors.experts(result, most_disputed),
        priors.strength(result, most_rows),
        imported(result),
        missing_cells(result),
    ]


def missed_targets(result: AuditResult) -> Section:
    """Name what the sampler missed, if anything, and what that leaves open."""
    sampling = result.provenance.sampling
    if sampling is None or sampling.converged:
        return NO_SECTION
    return Section("Sampling", [f"{wording.convergence(sampling)} {left_open(sampling)}"])


def subject(result: AuditResult) -> str:
    """Say what was audited."""
    about = result.provenance
    data = wording.records_used(about).lower()
    # The draws that are reweighted to a log density are our own.
    if about.imported and not about.records and result.genuine.form != "a log density":
        data = "an imported posterior"
    nodes = counted(len(result.nodes), "node")
    rows = counted(sum(len(node.rows) for node in result.nodes), "row")
    if conclusions.come_first(result):
        return f"{nodes}, {rows}, {data}. Functioning prior {result.functioning.name}."
    return f"{nodes}, {rows}, {data}. {wording.both_priors(result.functioning, result.genuine)}"


def answer(result: AuditResult, most_queries: int) -> Section:
    """Say whether the prior matters: for the queries, or with none for the nodes."""
    word = wording.YES_OR_NO[result.answers_change]
    if result.answers_change is False:
        if flagged(result, "not_compared"):
            word += " in the rows compared"
        if any(node.assumed_zeros for node in result.nodes):
            word += ", if the assumed zeros hold"
    if cause := withheld(result):
        return Section(f"Does the prior change the answers? {word}.", [cause])
    if result.asked:
        title = f"Does the prior change the answers to your queries? {word}."
        return Section(title, queries.about_queries(result, most_queries))
    overall = wording.sentences(
        _nodes_that_move(result), _top_marginal(result), _top_leaf(result), _any_event(result)
    )
    title = f"Does the prior change the answers? {word}{_scope(result)}."
    if matters_overall(result.network) is result.network.matters:
        return Section(title, [overall, _given_a_finding(result)])
    return Section(title, [_given_a_finding(result), overall])


def _scope(result: AuditResult) -> str:
    """Say whether the answer is about overall predictions, or those given a finding."""
    network = result.network
    if network.given_finding is None or network.matters is False:
        return ""
    overall = network.matters_overall
    if overall is network.given_finding.matters:
        return ", for overall predictions and given a finding"
    if overall is network.matters:
        return ", for overall predictions"
    other = "no" if overall is False else "undecided"
    return f", given a finding; {other} for overall predictions"


def _nodes_that_move(result: AuditResult) -> str:
    matters = matters_overall(result.network)
    limit = numbers.points(result.provenance.settings.max_shift)
    if matters is False:
        return f"Overall, no node's marginal, and no row's impact, moves by more than {limit}."
    count = sum(matters_overall(node) is matters for node in result.nodes)
    what = "a marginal or a row's impact" if matters else "it is open whether anything"
    nodes = counted(len(result.nodes), "node")
    return f"Overall, at {count:,} of {nodes}, {what} moves by more than {limit}."


def _given_a_finding(result: AuditResult) -> str:
    found = result.network.given_finding
    if found is None or not any(node.parents for node in result.nodes):
        return ""
    limit = numbers.points(result.provenance.settings.max_shift)
    count = sum(n.given_finding.matters is found.matters for n in result.nodes if n.given_finding)
    where = f"at {count:,} of {counted(len(result.nodes), 'node')}"
    what = {
        True: f"a prediction moves by more than {limit} {where}",
        None: f"it is open whether a prediction moves by more than {limit} {where}",
        False: f"no prediction moves by more than {limit}",
    }[found.matters]
    return wording.sentences(f"Given a finding on a parent or child, {what}.", _worst(found.worst))


def _worst(found: Prediction | None) -> str:
    if found is None:
        return ""
    name = wording.cell(found.node, found.state, found.given)
    first, second = (
        numbers.percent(value, found.shift_error or 0)
        for value in (found.functioning, found.genuine)
    )
    if found.genuine is None:
        low, high = found.shift_limits
        limits = [f"at least {numbers.rounded_down(100 * low)} points"] if low else []
        if high <= USELESS_BOUND:
            limits.append(f"at most {numbers.points(high, up=True)}")
        if not limits:
            return "No useful bound was found on how far."
        return f"The worst is {name}, {first}: it can move by {' and '.join(limits)}."
    error = f" (standard error {numbers.points(found.shift_error)})" if found.shift_error else ""
    return f"The worst is {name}: {first} functioning, {second} genuine{error}."


def _top_marginal(result: AuditResult) -> str:
    node = max(result.nodes, key=lambda node: node.shift or 0)
    if not node.genuine_marginal or (node.shift or 0) <= 1e-12 or matters_overall(node) is None:
        return ""
    if not node.functioning_marginal:
        return ""
    state = most_moved(node.functioning_marginal, node.genuine_marginal)
    return (
        f"The marginal that moves most is P({node.name}={node.states[state]}): "
        f"{numbers.percent(node.functioning_marginal[state])} functioning, "
        f"{numbers.percent(node.genuine_marginal[state])} genuine."
    )


def _top_leaf(result: AuditResult) -> str:
    about = result.provenance
    if not result.leaves or not about.records:
        return ""
    leaf = result.leaves[0]
    if not leaf.rows or abs(leaf.genuine - leaf.functioning) <= about.settings.max_shift:
        return ""
    return (
        f"Of the leaves, P({leaf.query}) goes from {numbers.percent(leaf.functioning)} to "
        f"{numbers.percent(leaf.genuine)}, most through {queries.blamed(leaf.rows, 1)}."
    )


def _any_event(result: AuditResult) -> str:
    network = result.network
    if not 0 < network.prediction_bound < 0.5:
        return ""
    bound = numbers.points(network.prediction_bound, up=True)
    kind = "a bound" if network.prediction_basis == "exact" else "an estimated bound"
    return f"No event's probability moves by more than {bound} ({kind}); conditional ones can."


def apart(result: AuditResult) -> Section:
    """Give the distance over the whole network, and count the rows' verdicts."""
    about = result.provenance
    network = result.network
    rows = [row for _, row in result.rows() if "not_compared" not in row.flags]
    verdicts = Counter(row.verdict for row in rows)
    tallies = {verdict: f"{verdicts[verdict]:,} {verdict}" for verdict in sorted(verdicts)}
    if harmless := sum(row.verdict == "sensitive" and row.matters is False for row in rows):
        tallies["sensitive"] += f" ({harmless:,} with too little impact to matter overall)"
    counts = list(tallies.values())
    if skipped := flagged(result, "not_compared"):
        counts.append(f"{len(skipped):,} not compared")
    basis = _BASES[network.basis]
    if network.largest_k is not None:
        basis = "the greatest in the class"
    elif network.basis == "bound" and network.interval:
        basis = "not estimated, but at least that of its parts"
    text = wording.sentences(
        f"The distance over the whole network is {numbers.distance(network)} "
        f"({basis}; 0 is the same, 1 is disjoint): {network.verdict} at tolerance "
        f"{about.settings.tolerance:g}.",
        numbers.if_unbounded(network),
        f"Rows: {', '.join(counts) or 'none'}.",
    )
    compared = "posteriors" if has_posterior(result) else "priors"
    return Section(f"How far apart are the {compared}? This is the stricter test.", [text])
