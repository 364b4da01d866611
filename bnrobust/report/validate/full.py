"""A validation in full: its tables, its pictures and the page for the reviewer."""

from functools import partial

from bnrobust.report import numbers, wording
from bnrobust.report.conflict import conflict_table
from bnrobust.report.document import NO_SECTION, Entry, Picture, Report, Section, Table
from bnrobust.report.figures import charts
from bnrobust.report.reviewer import for_the_reviewer, numbered
from bnrobust.report.validate import summary
from bnrobust.results.validate import CheckedPrior, ValidationResult
from bnrobust.support.phrases import listing

_EVIDENCE = ("prior", "log_marginal_likelihood", "error")
COLUMNS = (*_EVIDENCE, "log_score", "conflicts", "rows_that_never_concentrate")
_PRIORS_DRAWN = 4
_MOST_ROWS = 2000


def report(result: ValidationResult) -> Report:
    about = result.provenance
    priors = result.priors
    conflicts = conflict_table(prior.conflicts for prior in priors if prior.conflicts)
    body = [
        Section("The checks, drawn", [_pictures(result)]),
        Section("Every conflict", [conflicts]),
        _node_scores(result),
        _influential(result),
        *(_errors(prior, result.sizes) for prior in priors),
    ]
    methods = (
        f"With bnrobust {about.version} we checked the priors "
        f"({listing((prior.form for prior in priors), 8)}) by {_checks_made(result)}."
    )
    appendix = for_the_reviewer(about, numbered(priors), methods)
    return Report(about.title, summary.subject(result), summary.answer(result), body, appendix)


def frame_rows(result: ValidationResult) -> list[Entry]:
    """Give one entry for each prior."""
    entries: list[Entry] = []
    for prior in result.priors:
        evidence = (prior.name, prior.log_marginal_likelihood, prior.error)
        score = prior.cross_validation.log_score if prior.cross_validation else None
        conflicts = len(prior.conflicts.rows) if prior.conflicts else None
        found = prior.concentration
        never = sum(not row.concentrates for row in found.rows) if found else None
        entries.append(dict(zip(COLUMNS, (*evidence, score, conflicts, never))))
    return entries


def _pictures(result: ValidationResult) -> list[Picture]:
    pictures = []
    if monitors := {prior.name: prior.monitors for prior in result.priors if prior.monitors}:
        sizes = next(iter(monitors.values())).records
        paths = {name: found.network.z for name, found in monitors.items()}
        caption = "The whole network's monitor. Above 2, it predicts worse than it expects to."
        draw = partial(charts.curves, sizes, paths, "Z", {2: "", -2: ""}, logarithmic=False)
        pictures.append(Picture("monitors", caption, draw))
    for prior in result.priors[:_PRIORS_DRAWN]:
        name = prior.name
        if prior.cross_validation and (bins := prior.cross_validation.calibration):
            points = [(own.predicted, own.observed) for own in bins]
            caption = f"Held-out predictions under {name}. Calibrated ones lie on the diagonal."
            draw = partial(charts.scatter, points, ("predicted", "observed"))
            pictures.append(Picture(f"calibration of {name}", caption, draw))
        if covered := [found for found in prior.coverage if found.curve]:
            lines = {found.truth: [point.coverage for point in found.curve] for found in covered}
            caption = f"How often the 95% intervals of {name} hold a truth drawn from each prior."
            draw = partial(charts.curves, result.sizes, lines, "coverage", {0.95: ""})
            pictures.append(Picture(f"coverage of {name}", caption, draw))
    return pictures


def _node_scores(result: ValidationResult) -> Section:
    header = ["node"]
    by_node: dict[str, list[str]] = {}
    for prior in result.priors:
        if prior.cross_validation and prior.cross_validation.by_node:
            header.append(prior.name)
            for node, score in prior.cross_validation.by_node.items():
                text = "−∞" if score is None else numbers.fixed(score, 3)
                by_node.setdefault(node, [node]).append(text)
    table = Table(header, list(by_node.values()))
    return Section("Held-out log score of each node, given its parents", [table])


def _influential(result: ValidationResult) -> Section:
    name, records = summary.influential(result)
    lines = [
        (wording.record(record.shows, 12), str(record.line), numbers.short(record.influence, 3))
        for record in records
    ]
    table = Table(("record", "first line", "log loss"), lines)
    return Section(f"The most influential records under {name}", [table])


def _errors(prior: CheckedPrior, sizes: tuple[int, ...]) -> Section:
    if prior.concentration is None:
        return NO_SECTION
    rows = sorted(
        prior.concentration.rows,
        key=lambda row: (
            row.concentrates,
            -row.errors[-1] if numbers.is_known(row.errors[-1]) else 0,
        ),
    )
    lines = [
        (row.row, "yes" if row.concentrates else "never", *map(numbers.in_points, row.errors))
        for row in rows[:_MOST_ROWS]
    ]
    table = Table(("row", "closes in", *(f"{size:,}" for size in sizes)), lines, text_columns=2)
    return Section(f"Mean error in points under {prior.name}", [table])


def _checks_made(result: ValidationResult) -> str:
    if not result.provenance.records:
        return "simulation of posterior concentration and of the coverage of 95% intervals"
    conflicts = any(prior.conflicts for prior in result.priors)
    monitors = any(prior.monitors for prior in result.priors)
    made = {
        "prior predictive checks of each row": conflicts,
        "cross-validated log scores": any(prior.cross_validation for prior in result.priors),
        "sequential monitors": monitors,
        "a permutation test for drift": result.drift,
    }
    *first, last = ["marginal likelihoods", *(check for check in made if made[check])]
    if not first:
        return f"{last}, with each record's likelihood raised to its weight"
    text = f"{', '.join(first)} and {last}"
    if conflicts or monitors or result.drift:
        text += ". Tests were corrected for their number by Bonferroni's method"
    return text
