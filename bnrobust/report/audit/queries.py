"""Queries, the leaves that stand in for them, and decisions, in plain words."""

from collections.abc import Sequence

from bnrobust.report import numbers, wording
from bnrobust.report.audit.rows import has_posterior, interval
from bnrobust.report.audit.worst_cases import contrast_table
from bnrobust.report.document import NO_SECTION, Part, Section, Table
from bnrobust.results.audit import AuditResult
from bnrobust.results.common import USELESS_BOUND
from bnrobust.results.queries import Answer, Blame, ClassRange, Decision, Query
from bnrobust.support.phrases import conditional, counted, listing

_BECAUSE = {
    "mean": "its mean",
    "predictive": "its value for a new case",
    "odds": "its odds",
    "interval": "its interval",
}


def ranked(result: AuditResult) -> list[Query]:
    """Give the queries that matter first, and otherwise keep the user's order."""
    return sorted(result.queries, key=lambda query: wording.URGENCY[query.matters])


def about_queries(result: AuditResult, most: int) -> list[Part]:
    """Tabulate the first queries and contrasts, and describe the very first query."""
    queries = ranked(result)
    contrasts = [contrast for contrast in result.contrasts if contrast.asked]
    contrasts.sort(key=lambda contrast: wording.URGENCY[contrast.matters])
    header = ("mean [95% interval] of", "functioning", "genuine", "points", "odds ratio", "matters")
    parts: list[Part] = [Table(header, [_query_line(query) for query in queries[:most]])]
    parts.append(contrast_table(contrasts[:most], compared=True))
    if others := [own.matters for own in queries[most:]] + [
        own.matters for own in contrasts[most:]
    ]:
        may_matter = sum(matters is not False for matters in others)
        parts.append(f"The report has {len(others):,} more, of which {may_matter:,} may matter.")
    aligned = [query.query for query in queries[:most] if query.aligned_answers]
    parts.append(_aligned(aligned + [own.contrast for own in contrasts[:most] if own.aligned]))
    parts += [_first_query(query, has_posterior(result)) for query in queries[:1]]
    breakdowns = [breakdown(query) for query in queries if query.breakdown]
    return [*parts, *breakdowns[:2]]


def under_the_prior(result: AuditResult, most: int) -> Section:
    """Give the first queries and contrasts under the functioning prior alone."""
    lines = [
        (f"P({query.query})", _mean_and_interval(query.functioning)) for query in result.queries
    ]
    contrasts = [contrast for contrast in result.contrasts if contrast.asked]
    breakdowns = [breakdown(query) for query in result.queries if query.breakdown]
    parts: list[Part] = [
        Table(("mean [95% interval] of", "functioning"), lines[:most]),
        contrast_table(contrasts[:most], compared=False),
    ]
    if rest := len(lines[most:]) + len(contrasts[most:]):
        parts.append(f"The report has {rest:,} more.")
    return Section("How sure is the prior itself?", [*parts, *breakdowns[:1]])


def _aligned(asked: Sequence[str]) -> str:
    names = [f"P({name})" for name in asked]
    if not names:
        return ""
    return f"Hidden states can trade labels, so labels were aligned for {listing(names, 3)}."


def _query_line(query: Query) -> tuple[str, ...]:
    own = query.quoted
    genuine = _class_range(own.range) if own.range else _mean_and_interval(own.genuine)
    shift = "" if own.shift is None else numbers.in_points(own.shift, own.shift_error)
    odds = ""
    if own.odds_ratio is not None:
        odds = numbers.short(own.odds_ratio, 3 if abs(own.odds_ratio - 1) < 0.1 else 2)
    functioning = _mean_and_interval(own.functioning)
    return f"P({query.query})", functioning, genuine, shift, odds, wording.MATTERS[query.matters]


def because(query: Query) -> str:
    """Say what moves too far, if the query matters."""
    if not query.matters_because:
        return ""
    return f"What moves too far: {listing(_BECAUSE[own] for own in query.matters_because)}."


def _mean_and_interval(answer: Answer | None) -> str:
    if answer is None:
        return numbers.UNKNOWN
    ends = interval(answer.interval, answer.interval_error)
    return f"{numbers.percent(answer.mean, answer.mean_error)} {ends}"


def _class_range(found: ClassRange) -> str:
    if found.basis == "bound" and found.mean[1] - found.mean[0] > USELESS_BOUND:
        return numbers.NO_BOUND
    low, high = map(numbers.percent, found.mean)
    if found.mean[1] - found.mean[0] > 0.999:
        return "no useful bound"
    return f"within {low} to {high}" if found.basis == "bound" else f"{low} to {high}"


def answers(query: Query) -> dict[str, Answer]:
    """Give those of a query's two answers that are known, by the role of their prior."""
    both = {"functioning": query.quoted.functioning, "genuine": query.quoted.genuine}
    return {role: answer for role, answer in both.items() if answer}


def predictive(answer: Answer) -> str:
    return numbers.percent(answer.predictive, answer.predictive_error)


def _first_query(query: Query, updated: bool) -> str:
    own = query.quoted
    text = [
        f"For the first, the distance is {numbers.distance(own)}: {own.verdict}.",
        numbers.if_unbounded(own),
        because(query),
    ]
    if own.functioning and own.genuine:
        text.append(
            f"For a new case it is {predictive(own.functioning)} functioning, "
            f"{predictive(own.genuine)} genuine."
        )
    if not updated and (rows := _leant_on(query.rows, 3)):
        text.append(f"It leans most on {rows}.")
    elif query.matters is not False and (rows := blamed(query.rows, 3)):
        opening = "Most to blame:" if query.blames == "priors" else "It moves most through"
        text.append(f"{opening} {rows}.")
    if query.aligned and not query.aligned_answers:
        first, second = map(numbers.percent, query.aligned)
        text.append(
            f"That averages over hidden labels; with them matched it is {first} and {second}."
        )
    if query.forecast:
        need = query.forecast.records_until_settled
        if need is None:
            text.append("No number of records that was tried would settle it.")
        elif need:
            text.append(f"About {numbers.records(need)} records would settle it.")
        if (if_exact := query.forecast.settled_if_exact) not in (None, need):
            text.append(f"If the tables are exactly right, {numbers.records(if_exact)} would.")
    return wording.sentences(*text)


def blamed(rows: Sequence[Blame], most: int) -> str:
    """List the rows most to blame for a change, each with its part in points."""
    largest = max((abs(row.blame) for row in rows), default=0)
    named = []
    for row in rows[:most]:
        if abs(row.blame) > max(largest / 10, 1e-13):
            sign = "+" if row.blame > 0 else "-"
            size = numbers.points(abs(row.blame))
            named.append(f"{conditional(row.node, row.given)} ({sign}{size})")
    return "; ".join(named)


def _leant_on(rows: Sequence[Blame], most: int) -> str:
    chosen = sorted((row for row in rows if row.leaning > 0.03), key=lambda row: -row.leaning)
    return "; ".join(
        f"{conditional(row.node, row.given)} ({row.leaning:.0%})" for row in chosen[:most]
    )


def blame_table(rows: Sequence[Blame]) -> Table:
    """Tabulate those of the rows that move an answer or add to its uncertainty."""
    lines = []
    for row in rows:
        moves = abs(row.blame) > 1e-7
        if moves or row.leaning > 0.005:
            blame = numbers.short(100 * row.blame) if moves else "0"
            lines.append((conditional(row.node, row.given), blame, f"{row.leaning:.0%}"))
    return Table(("row", "moves it by, points", "share of its uncertainty"), lines)


def breakdown(query: Query) -> str:
    """Say what change of the prior takes a query to its threshold, if it has one."""
    found = query.breakdown
    if found is None:
        return ""
    if found.reason:
        return f"What takes P({query.query}) to its threshold is not known. {found.reason}"
    if found.change is None:
        change = "addition of imaginary records" if found.added else "change of pseudo-counts"
        threshold = numbers.percent(found.threshold)
        return f"No {change} was found that takes P({query.query}) to {threshold}."
    if not found.rows:
        return f"P({query.query}) is already at {numbers.percent(found.threshold)}."
    size = numbers.short(found.change, 3, up=True)
    change = f"Changing {size} pseudo-counts"
    reached = numbers.percent(found.threshold if found.reached is None else found.reached)
    if found.added:
        change = f"Adding {size} imaginary records to the functioning prior"
        if found.basis != "exact":
            reached = f"about {reached}"
    rows = listing((f"({conditional(row.node, row.given)})" for row in found.rows), 2)
    return f"{change} takes P({query.query}) to {reached}: in {rows}. A smaller change may exist."


def leaning(result: AuditResult) -> Section:
    """Name the rows that the leaves lean on, for an audit with no records and no query."""
    title = "Which rows do the leaves lean on? With each row's share of the uncertainty."
    lines = [
        f"P({leaf.query}), {numbers.percent(leaf.functioning)}: {rows}."
        for leaf in result.leaves
        if (rows := _leant_on(leaf.rows, 2))
    ]
    return Section(title, lines)


def decisions(result: AuditResult, most: int) -> Section:
    """Describe the first decisions, starting with those that the prior changes."""
    if not result.decisions:
        return NO_SECTION
    found = sorted(result.decisions, key=lambda decision: wording.URGENCY[decision.changes])
    lines = [f"{decision.name}: {_actions(decision)}" for decision in found[:most]]
    if len(found) > most:
        lines.append(f"The report has {counted(len(found) - most, 'more decision')}.")
    word = wording.YES_OR_NO[found[0].changes]
    return Section(f"Does the prior change a decision? {word}.", lines)


def _actions(decision: Decision) -> str:
    if decision.functioning is None:
        return "the comparison is out of reach."
    action = decision.functioning.action
    if decision.genuine is None:
        return f"{action} under the functioning prior; the comparison is out of reach."
    if decision.changes is False:
        return f"{action} under both priors."
    text = f"{action} under the functioning prior, {decision.genuine.action} under the genuine one"
    if decision.changes is None:
        return f"{text}, but it is too close to call."
    bound = numbers.short(decision.regret_bound, up=True)
    return f"{text}. The regret is {numbers.short(decision.regret)} (bound {bound})."
