"""An audit's whole report."""

from bnrobust.report import numbers, wording
from bnrobust.report.audit import (
    conclusions,
    pictures,
    queries,
    summary,
    tables,
    worst_cases,
    zeros,
)
from bnrobust.report.audit.advice import to_do
from bnrobust.report.audit.rows import has_posterior, impact_table, most_impact
from bnrobust.report.conflict import conflict_table
from bnrobust.report.document import NO_SECTION, Part, Report, Section
from bnrobust.report.reviewer import for_the_reviewer
from bnrobust.results.audit import AuditResult
from bnrobust.results.common import Sampling
from bnrobust.results.queries import Query
from bnrobust.support.phrases import counted

_QUERIES_DRAWN = 8
_ROWS_DRAWN = 4
_GLOSSARY = (
    "The functioning prior is the one in use, and the genuine prior is the alternative. A row is "
    "one line of a node's table. Its shift is how far the two priors move its probabilities, and "
    "its impact is that shift times how often the row applies. The distance is the most by which "
    "the two posteriors disagree about any statement: 0 is the same, and 1 is no overlap. A point "
    "is a percentage point."
)
_ROWS_AND_POINTS = (
    "The functioning prior is the one in use. A row is one line of a node's table. Its odds are "
    "off by a factor K if the ratio of two of its probabilities is K times what the prior says, "
    "and no ratio is further off. A certified figure holds for every such prior. A point is a "
    "percentage point."
)


def report(result: AuditResult) -> Report:
    about = result.provenance
    if conclusions.come_first(result):
        return _of_the_prior_alone(result)
    answer = [
        zeros.contradictions(result, 20),
        summary.answer(result, len(result.asked)),
        queries.decisions(result, len(result.decisions)),
        *_nearby(result),
        summary.missed_targets(result),
        to_do(result),
    ]
    drawn = queries.ranked(result)[:_QUERIES_DRAWN]
    apart = summary.apart(result)
    body = [
        Section("Where the prior matters", [pictures.network(result), _GLOSSARY]),
        *(_query(number, query) for number, query in enumerate(drawn, 1)),
        *_nearby_in_detail(result),
        _leaves(result),
        _worst_rows(result),
        Section("Where the records conflict with a prior", [conflict_table(result.conflicts)]),
        *summary.particulars(result, 12, 10),
        Section("Zeros and near-zeros", [*zeros.about_zeros(result), tables.floor_table(result)]),
        Section(
            apart.title, [*apart.parts, pictures.distances(result), tables.clique_table(result)]
        ),
        Section("All rows", [tables.row_table(result)]),
        Section("All nodes", [tables.node_table(result)]),
    ]
    used = {"functioning": result.functioning, "genuine": result.genuine}
    appendix = for_the_reviewer(about, used, _methods(result), [tables.prior_table(result)])
    return Report(about.title, summary.subject(result), answer, body, appendix)


def _of_the_prior_alone(result: AuditResult) -> Report:
    about = result.provenance
    answer = [
        *_nearby(result),
        queries.under_the_prior(result, len(result.asked)),
        queries.decisions(result, len(result.decisions)),
        summary.missed_targets(result),
        to_do(result),
    ]
    body = [
        Section("Where conclusions break", [pictures.breaking_rows(result), _ROWS_AND_POINTS]),
        *_nearby_in_detail(result),
        *summary.particulars(result, 12, 10),
        Section("Zeros and near-zeros", zeros.about_zeros(result, compared=False)),
    ]
    used = {"functioning": result.functioning}
    if result.decisions:
        used["genuine"] = result.genuine
    methods = wording.sentences(
        f"We assessed sensitivity to the prior ({result.functioning.form}) with bnrobust "
        f"{about.version}, before any data.",
        conclusions.method(result),
        worst_cases.method(result),
    )
    appendix = for_the_reviewer(about, used, methods, [tables.prior_table(result)])
    return Report(about.title, summary.subject(result), answer, body, appendix)


def _nearby(result: AuditResult) -> list[Section]:
    """Give every conclusion and every worst case."""
    everything = len(worst_cases.ranged(result, stand_ins=True))
    return [
        conclusions.fragility(result, 3, len(result.conclusions) + len(result.untested)),
        worst_cases.ranges(result, everything, stand_ins=True),
    ]


def _nearby_in_detail(result: AuditResult) -> list[Section]:
    unasked = [contrast for contrast in result.contrasts if not contrast.asked]
    ranged = worst_cases.ranged(result, stand_ins=False)
    return [
        *(conclusions.in_detail(result, *own) for own in enumerate(result.conclusions, 1)),
        Section(
            "How sure the prior is of each contrast", [worst_cases.contrast_table(unasked, False)]
        ),
        *(worst_cases.extreme_rows(result, one) for one in ranged),
    ]


def _query(number: int, query: Query) -> Section:
    own = query.quoted
    answers = queries.answers(query)
    values = [f"{queries.predictive(answer)} ({role})" for role, answer in answers.items()]
    basis = "" if own.distance is None else f" ({own.basis}; bound {numbers.bound(own.bound, own)})"
    text = wording.sentences(
        f"For a new case it is {' and '.join(values)}." if values else "",
        queries.because(query),
        f"The distance is {numbers.distance(own)}{basis}: {own.verdict}.",
        own.reason,
    )
    densities = pictures.query_densities(number, query)
    blame = queries.blame_table(query.rows[:6])
    return Section(f"P({query.query})", [densities, text, queries.breakdown(query), blame])


def _leaves(result: AuditResult) -> Section:
    parts: list[Part] = []
    for leaf in result.leaves:
        parts.append(
            f"P({leaf.query}) is {numbers.percent(leaf.functioning)} functioning and "
            f"{numbers.percent(leaf.genuine)} genuine."
        )
        parts.append(queries.blame_table(leaf.rows[:3]))
    return Section("The leaves that move most", parts)


def _worst_rows(result: AuditResult) -> Section:
    top = most_impact(result, _ROWS_DRAWN)
    if not top:
        return NO_SECTION
    sampling = result.provenance.sampling
    if sampling and sampling.modes > 1:
        # A Beta with the same mean and spread would put its mass between the modes.
        return Section("The rows of most impact", [impact_table(top)])
    legend = "Dots are means, thick bars hold half the probability, and thin ones 95%."
    if any(row.basis != "exact" for _, row in top):
        legend += " Sampled posteriors are drawn as the Beta with their mean and spread."
    drawn = [
        pictures.row_intervals(number, node, row, has_posterior(result))
        for number, (node, row) in enumerate(top, 1)
    ]
    return Section("The rows of most impact", [impact_table(top), legend, drawn])


def _methods(result: AuditResult) -> str:
    about = result.provenance
    compared = "posteriors" if has_posterior(result) else "distributions"
    given = f", given {counted(about.records, 'record')}" if about.records else ""
    aligned = any(row.aligned for _, row in result.rows()) or any(
        query.aligned_answers for query in result.queries
    )
    return wording.sentences(
        f"We assessed sensitivity to the prior with bnrobust {about.version}. We compared the "
        f"{compared} of the network's probabilities under the prior in use "
        f"({result.functioning.form}) and an alternative ({result.genuine.form}){given}.",
        _rule(result),
        "It also mattered if it changed the action of least expected loss."
        if result.decisions
        else "",
        "Posteriors were called robust if their total variation distance was at most "
        f"{about.settings.tolerance:g}; bounds on it include the one from local De Robertis "
        "separations (Smith and Daneshkhah, 2008).",
        "Missing values were taken to be missing at random." if about.gaps else "",
        "The labels of hidden states were aligned before answers were compared." if aligned else "",
        conclusions.method(result),
        worst_cases.method(result),
        _sampling(about.sampling),
    )


def _rule(result: AuditResult) -> str:
    """State what `matters` meant in this audit."""
    limit = f"{result.provenance.settings.max_shift:g}"
    # Results that were saved without predictions from one finding had no rule for intervals.
    in_full = result.network.given_finding is not None
    if result.asked:
        ends = (
            f", or an end of its 95% interval by more than both {limit} and "
            "a tenth of the wider interval"
        )
        return (
            "A prior was taken to matter if it moved a query's posterior mean or predictive value "
            f"by more than {limit}, or the odds of either by more than a factor of "
            f"2{ends if in_full else ''}."
        ) + (" Contrasts were judged likewise, but not by odds." if result.contrasts else "")
    finding = ", or a node's distribution given one state of a parent or of a child"
    return (
        f"A prior was taken to matter if it moved any of these by more than {limit} in total "
        "variation: a node's marginal distribution, or a row of its table, weighted by the "
        f"probability that the row applies{finding if in_full else ''}."
    )


def _sampling(found: Sampling | None) -> str:
    if found is None:
        return ""
    return wording.sentences(
        f"Posteriors were sampled with {found.chains} chains each (largest R-hat "
        f"{numbers.fixed(found.rhat, 3)}).",
        "" if found.converged else wording.convergence(found),
    )
