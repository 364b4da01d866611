"""A plan in plain words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bnrobust.report import numbers, wording
from bnrobust.report.document import NO_SECTION, Section, Summary, Table
from bnrobust.report.plan import needs
from bnrobust.report.plan.needs import is_open, size_of
from bnrobust.report.terms import terms
from bnrobust.results.plan import Pair, PlannedQuery, PlannedRow, PlanResult, Settling
from bnrobust.support.phrases import counted, listing

_ROWS_SHOWN = 5
_SIZES_SHOWN = 8
_IF_EXACT = "if tables are exact"
Planned = PlannedRow | PlannedQuery


def summarise(result: PlanResult) -> Summary:
    about = result.provenance
    each_pair = Section(
        f"Each pair: its distance now; and its rows still open with {result.sizes[-1]:,} records",
        [matrix(result)] if len(result.pairs) > 1 else [],
    )
    closing = terms(about, "max_shift", "tolerance")
    sections = [
        advice(result),
        Section("How much is still open?", [by_size(result), question_table(result, 4)]),
        Section("Rows, those still open first", [_row_table(result)]),
        each_pair,
        against(result),
        Section(closing.title, [*basis(result), *closing.parts]),
    ]
    return Summary(about.title, subject(result), sections)


def subject(result: PlanResult) -> str:
    return f"A plan for the priors {listing((prior.name for prior in result.priors), 8)}."


def advice(result: PlanResult) -> Section:
    size = result.sizes[-1]
    lines = _about_questions(result)
    lines += [
        f"With {size:,} records, the chance that the priors disagree on {name!r} is "
        f"{chances[-1]:.0%}."
        for name, chances in needs.worst_decisions(result.pairs)
    ]
    rows = needs.worst_rows(result.pairs)
    lines.append(_about_rows(result, rows))
    obstacles = Counter[str](row.obstacle for _, row, _ in rows if row.obstacle)
    for cause, words in needs.WITHHELD.items():
        if withheld := obstacles.pop(cause, 0):
            lines.append(f"No size is quoted for {counted(withheld, 'row')}: {words}.")
    if never := Counter({needs.OBSTACLES[cause]: count for cause, count in obstacles.items()}):
        causes = ", ".join(f"{cause} ({count:,})" for cause, count in never.items())
        lines.append(f"No size settles {counted(never.total(), 'row')}: {causes}.")
    if result.worth_measuring:
        lines.append(f"The further node most worth measuring is {result.worth_measuring}.")
    return Section("What will the study settle, in 9 of 10 data sets?", lines)


def _about_questions(result: PlanResult) -> list[str]:
    """Say what settles the queries and decisions, with and without trust in the tables."""
    size = result.sizes[-1]
    versions = needs.settling(result.pairs)
    worst = {name: needs.slowest(own) for name, own in versions.items()}
    need = {name: size_of(own.records_until_settled) for name, own in worst.items()}
    lines = []
    if settled := [name for name in need if need[name] <= size]:
        enough = int(max(need[name] for name in settled))
        when = "With any number of records"
        if enough:
            when = f"From {numbers.records(enough)} records on"
        lines.append(f"{when}, the choice of prior does not matter for {listing(settled, 3)}.")
        lines += _if_exact({name: versions[name] for name in settled}, enough)
    if stuck := [name for name in need if need[name] > size and not worst[name].withheld]:
        lines.append(f"With {size:,} records it may still matter for {listing(stuck, 3)}.")
    for cause, words in needs.WITHHELD.items():
        if unknown := [name for name in worst if worst[name].withheld == cause]:
            lines.append(f"No size is quoted for {listing(unknown, 3)}: {words}.")
    return lines


def _if_exact(versions: Mapping[str, Sequence[Settling]], enough: int) -> list[str]:
    """Say how many records would do for all of these if no truth were drawn from a prior."""
    fewer = max(map(needs.settled_if_exact, versions.values()), key=size_of)
    if fewer is None or numbers.records(fewer) == numbers.records(enough):
        return []
    return [
        "That allows for the tables being only as good as the priors say. If they are exactly "
        f"right, {numbers.records(fewer)} records are enough."
    ]


def _about_rows(result: PlanResult, rows: Sequence[needs.WorstRow]) -> str:
    still_open = [f"({name})" for name, row, _ in rows if is_open(row)]
    if not still_open:
        return f"From {_for_every_row(rows)} records on, every row is within tolerance."
    impacts = "though none with an impact that matters"
    if mattering := _rows_with_impact(result)[-1]:
        impacts = f"and the impact of {mattering:,} may still matter"
    return (
        f"With {result.sizes[-1]:,} records, {len(still_open):,} of {counted(len(rows), 'row')} "
        f"may still have posteriors that differ, {impacts}. Elicit these first: "
        f"{listing(still_open, 3)}."
    )


def _for_every_row(rows: Sequence[needs.WorstRow]) -> str:
    return needs.of_slowest_row([row for _, row, _ in rows])


def _count_above(by_pair: Sequence[Sequence[Planned]], figure: str, limit: float) -> list[int]:
    """Count, at each size, the rows or queries whose `figure` is above a limit for some pair."""
    values = [[[getattr(point, figure) for point in own.curve] for own in pair] for pair in by_pair]
    return (np.array(values) > limit).any(axis=0).sum(axis=0).tolist()


def _rows_with_impact(result: PlanResult) -> list[int]:
    by_pair = [[row for _, row in pair.rows()] for pair in result.pairs]
    return _count_above(by_pair, "impact", result.provenance.settings.max_shift)


def _rows_beyond_tolerance(result: PlanResult) -> list[int]:
    """Count them at each size. A row whose need is withheld may be one at any size."""
    tolerance = result.provenance.settings.tolerance
    beyond = [
        [
            [point.q90 > tolerance or row.obstacle in needs.WITHHELD for point in row.curve]
            for _, row in pair.rows()
        ]
        for pair in result.pairs
    ]
    return np.any(beyond, axis=0).sum(axis=0).tolist()


def by_size(result: PlanResult) -> Table:
    lines: dict[str, Sequence[int]] = {
        "with so many records": result.sizes,
        "rows beyond tolerance": _rows_beyond_tolerance(result),
        "rows whose impact matters": _rows_with_impact(result),
    }
    if result.pairs[0].queries:
        by_pair = [pair.queries for pair in result.pairs]
        lines["queries that matter"] = _count_above(by_pair, "chance_matters", 0.1)
    header, *rows = (
        (name, *(f"{count:,}" for count in counts[-_SIZES_SHOWN:]))
        for name, counts in lines.items()
    )
    return Table(header, rows)


def question_table(result: PlanResult, most: int | None = None) -> Table:
    """List the needs of the first so many queries, and of as many decisions."""
    count = len(result.pairs[0].queries)
    same = [needs.needed(query) for query in needs.worst_queries(result.pairs)]
    lines = []
    for place, (name, versions) in enumerate(needs.settling(result.pairs).items()):
        if_exact = needs.settled_if_exact(versions)
        settled = needs.settled(needs.slowest(versions))
        fewer = "" if if_exact is None else numbers.records(if_exact)
        lines.append((name, settled, fewer, same[place] if place < count else ""))
    header = ("records needed for", "no longer mattering", _IF_EXACT, "the same posteriors")
    table = Table(header, lines[:count][:most] + lines[count:][:most])
    return replace(table.without_blank(*header[2:]), text_columns=1)


def _row_table(result: PlanResult) -> Table:
    several = len(result.pairs) > 1
    lines = [
        (name, " / ".join(pair.priors) if several else "", *needs.row_figures(row))
        for name, row, pair in needs.worst_rows(result.pairs)[:_ROWS_SHOWN]
    ]
    header = ("row", "worst pair", *needs.row_headings(result.sizes[-1]))
    return Table(header, lines, text_columns=2).without_blank("worst pair")


def matrix(result: PlanResult) -> Table:
    """Give each pair's distance now, and the number of its rows that stay open."""
    cells = {}
    for pair in result.pairs:
        still_open = sum(is_open(row) for _, row in pair.rows())
        cells[pair.priors] = f"{numbers.distance(pair.network)}; {still_open:,}"
    names = [prior.name for prior in result.priors]
    lines = [
        (first, *(cells.get((first, second), "") for second in names[1:])) for first in names[:-1]
    ]
    return Table(("", *names[1:]), lines)


def against(result: PlanResult) -> Section:
    if result.against is None:
        return NO_SECTION
    own = _costs(result.pairs, result.sizes[-1])
    other = _costs(result.against.pairs, result.sizes[-1])
    lines = list(zip(own, own.values(), other.values()))
    table = Table(("", "this one", result.against.title), lines)
    return Section("What does the other structure cost?", [table])


def _costs(pairs: Sequence[Pair], size: int) -> dict[str, str]:
    rows = needs.worst_rows(pairs)
    costs = {
        "arcs": f"{sum(len(node.parents) for node in pairs[0].nodes):,}",
        "rows": f"{len(rows):,}",
        f"rows open with {size:,} records": f"{sum(is_open(row) for _, row, _ in rows):,}",
        "records for every row": _for_every_row(rows),
    }
    for query in needs.worst_queries(pairs)[:3]:
        costs[f"records to settle P({query.query})"] = needs.settled(query)
    return costs


def _checked(result: PlanResult) -> str:
    """Say how many real posteriors stand behind the quoted sizes, and what error that leaves."""
    worst = [needs.slowest(own).checked_with for own in needs.settling(result.pairs).values()]
    worst += [row.checked_with for pair in result.pairs for _, row in pair.rows()]
    fewest = min(filter(None, worst), default=0)
    if not fewest:
        return ""
    return (
        f"A size that comes from real posteriors rests on {fewest:,} or more data sets at a size "
        "on each side of it, so its 9 in 10 has a standard error of "
        f"about {100 * (0.9 * 0.1 / fewest) ** 0.5:.0f} points."
    )


def basis(result: PlanResult) -> list[str]:
    """Say what was simulated, and what was approximated."""
    hidden = [name for name, rate in result.missing.items() if rate == 1]
    simulated = wording.sentences(
        f"All figures are estimates from {result.data_sets:,} data sets simulated from each of: "
        f"{listing(result.truths)}. The worst is shown.",
        _checked(result),
        f"Not measured: {listing(hidden)}." if hidden else "",
    )
    return [simulated, *result.approximations]
