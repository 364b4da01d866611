"""How wrong the prior may be before each conclusion changes, in plain words."""

import math
from functools import partial

from bnrobust.report import numbers, wording
from bnrobust.report.audit.rows import has_posterior, most_moved
from bnrobust.report.audit.worst_cases import ranged
from bnrobust.report.document import NO_SECTION, Part, Picture, Section, Table
from bnrobust.report.figures import charts
from bnrobust.results.audit import AuditResult
from bnrobust.results.worst_case import BreakingRow, Conclusion, Statement
from bnrobust.support import limits
from bnrobust.support.phrases import conditional, counted

# A certificate within this share of log K leaves nothing between it and the witness to speak of.
_TIGHT = 0.03
_ROBUST = 10
"""A conclusion that survives this factor gives no cause to check anything."""
# Where no row does this share of the breaking, whole tables are named instead.
_LEAST_SHARE = 0.1
_LARGEST = f"{limits.ODDS_FACTOR:,.0f}"
_MARGINS = {
    "contrast": "the difference",
    "threshold": "the value less its threshold",
    "likeliest": "its lead",
    "strategy": "its lead",
}


def come_first(result: AuditResult) -> bool:
    """Tell whether they lead: with no records and no genuine prior, there is nothing to compare."""
    unnamed = "genuine" in result.provenance.defaults
    nearby = result.conclusions or result.outcomes or any(own.worst_case for own in result.asked)
    return unnamed and not has_posterior(result) and bool(nearby)


def fragility(result: AuditResult, in_full: int, most: int) -> Section:
    """Give the most fragile conclusions in full, and a few more in brief."""
    found = result.conclusions
    if not found and not result.untested:
        return NO_SECTION
    lines = [
        f"{number}. {described(result, one) if number <= in_full else _brief(one)}"
        for number, one in enumerate(found[:most], 1)
    ]
    untested = result.untested[: max(most - len(found), 1)]
    lines += [f"{claim(one)} When that breaks is not known. {one.reason}" for one in untested]
    if rest := len(found[most:]) + len(result.untested) - len(untested):
        lines.append(f"The report has {rest:,} more.")
    lines += map(_meaning, found[:1])
    order = " The most fragile first." if found[1:] else ""
    return Section(f"How wrong may the prior be before a conclusion changes?{order}", lines)


def _meaning(found: Conclusion) -> str:
    """Say what a conclusion's factor, or else 2, does to a few probabilities."""
    shown = "2"
    if found.breaks_at and found.breaks_at < _ROBUST:
        shown = (_is_tight(found) and _certified(found)) or factor(found.breaks_at)
    size = float(shown)
    half, tenth, rare = (numbers.percent(size * p / (1 - p + size * p)) for p in (0.5, 0.1, 0.01))
    return (
        f"Odds off by a factor of {shown} turn 50% into {half}, 10% into {tenth}, 1% into {rare}."
    )


def factor(size: float, up: bool = True) -> str:
    """Give a factor to two digits of its excess over 1, or of itself from 2 on."""
    excess = size - 1 if size < 2 else size
    decimals = 0 if excess <= 0 else min(max(1 - math.floor(math.log10(excess)), 0), 6)
    scaled = round(size * 10**decimals, 6)
    text = numbers.fixed((math.ceil if up else math.floor)(scaled) / 10**decimals, decimals)
    return text.rstrip("0").rstrip(".") if decimals else text


def _breaks_at(found: Conclusion) -> str:
    assert found.breaks_at is not None
    return f"about {factor(found.breaks_at)}" if found.basis != "exact" else factor(found.breaks_at)


def claim(found: Statement) -> str:
    """Give the statement with the figures that it rests on."""
    first, second = numbers.told_apart(*found.compared, found.compared_error)
    if found.kind == "contrast":
        size = numbers.difference(abs(found.margin), found.compared_error).lstrip("+")
        return f"{found.statement}, by {size} points ({first} against {second})."
    if found.kind == "likeliest":
        return f"{found.statement} ({first}, against {second} for {found.rival})."
    return f"{found.statement}: it is {numbers.in_units(found.compared[0])}."


def _is_tight(found: Conclusion) -> bool:
    size = found.breaks_at or limits.ODDS_FACTOR
    return math.log(found.holds_until or 1) >= (1 - _TIGHT) * math.log(size)


def _certified(found: Conclusion) -> str:
    """Give the certified factor, or a blank if there is none to speak of."""
    size = found.holds_until or 1
    return factor(size, up=False) if size > 1.001 else ""


def _holds(found: Conclusion, where: str = "") -> str:
    """Say that it holds only as far as that is certified."""
    certified = _certified(found)
    if found.breaks_at is None:
        if _is_tight(found):
            return f"That holds even if odds are off by a factor of {certified}."
        limit = f"it is certified up to {certified}" if certified else "there is no certificate"
        return f"Nothing was found to break it up to a factor of {_LARGEST}, but {limit}."
    if certified and _is_tight(found):
        return f"That holds unless odds are off by more than a factor of {certified}{where}."
    sooner = f"it is certified up to {certified}" if certified else "less may be enough"
    return f"That breaks if odds are off by a factor of {_breaks_at(found)}{where}; {sooner}."


def _brief(found: Conclusion) -> str:
    return f"{claim(found)} {_holds(found)}"


def described(result: AuditResult, found: Conclusion) -> str:
    """Give a conclusion, when it breaks, and the row that does most to break it."""
    several = " in several rows at once" if found.rows_changed > 1 else ""
    return wording.sentences(
        claim(found), _holds(found, several), _weakest_row(result, found), _before_records(found)
    )


def _weakest_row(result: AuditResult, found: Conclusion) -> str:
    if alone := found.alone:
        about = "" if found.basis == "exact" else "about "
        name, before, after = _most_changed(result, alone)
        return (
            f"One row is enough at {about}{factor(alone.breaks_at)}: if {name} is {after}, "
            f"not {before}."
        )
    if not found.tables:
        return ""
    opening = "No one row was enough: most" if found.basis == "exact" else "Most"
    return f"{opening} is done by {_culprits(found, 1)}."


def _culprits(found: Conclusion, most: int) -> str:
    """Name the rows that do most to break it, or their tables if each row does little."""
    if found.rows[0].share < _LEAST_SHARE:
        shares = [(f"the table of {node}", share) for node, share in found.tables.items()]
    else:
        shares = [(conditional(row.node, row.given), row.share) for row in found.rows]
    return "; ".join(f"{name} ({share:.0%})" for name, share in shares[:most])


def _most_changed(result: AuditResult, row: BreakingRow) -> tuple[str, str, str]:
    """Give the cell whose probability a member changes most, and its two values."""
    state = most_moved(row.functioning, row.broken)
    name = wording.cell(row.node, result.node(row.node).states[state], row.given)
    return name, *numbers.told_apart(row.functioning[state], row.broken[state])


def _before_records(found: Conclusion) -> str:
    size = found.before_records
    if size is None or size >= limits.ODDS_FACTOR:
        return ""
    if size <= 1:
        return "The prior alone did not support it."
    return f"Before the records, a factor of {factor(size)} broke it."


def what_to_check(result: AuditResult) -> str:
    """Name what does most to break the most fragile conclusion, or else to widen a range."""
    fragile = [one for one in result.conclusions[:1] if (one.breaks_at or math.inf) < _ROBUST]
    if fragile and fragile[0].tables:
        return f"Check first what does most to break conclusion 1: {_culprits(fragile[0], 2)}."
    for one in ranged(result, stand_ins=False)[:1]:
        if one.found.rows:
            row = one.found.rows[0]
            name = conditional(row.node, row.given)
            return f"To narrow P({one.name}), check first {name} ({row.share:.0%} of its range)."
    return ""


def in_detail(result: AuditResult, number: int, found: Conclusion) -> Section:
    """Draw a conclusion's range against the factor, and list the rows that break it."""
    parts: list[Part] = []
    if len(found.curve) > 1:
        margin = _MARGINS[found.kind] + (f" over {found.rival}" if found.rival else "")
        caption = (
            f"The range of {margin} that priors attain, by how far their odds may be off. The "
            "conclusion breaks where the range reaches 0."
        )
        points = [(point.factor, 100 * point.low, 100 * point.high) for point in found.curve]
        draw = partial(charts.range_by_factor, points, found.breaks_at)
        parts.append([Picture(f"conclusion {number}", caption, draw)])
    parts += [described(result, found), found.reason or ""]
    if found.breaks_at:
        lines = [(*_most_changed(result, row), f"{row.share:.0%}") for row in found.rows]
        header = ("", "prior mean", f"at {_breaks_at(found)}", "share of the breaking")
        parts.append(Table(header, lines))
        if found.rows_changed > len(lines):
            parts.append(f"That prior changes {counted(found.rows_changed, 'row')} in all.")
    return Section(f"Conclusion {number}: {found.statement}", parts)


def method(result: AuditResult) -> str:
    """Say how they were found, for a methods paragraph."""
    if not result.conclusions:
        return ""
    certified = any(found.holds_until for found in result.conclusions)
    sampled = any(found.basis != "exact" for found in result.conclusions)
    return wording.sentences(
        "For each conclusion about predictive values, we searched for the least factor by which "
        "the odds within the rows of the prior must change to reverse it.",
        "Factors called certified are lower bounds on that, from variable elimination with branch "
        "and bound."
        if certified
        else "",
        "Where rows were not independent Dirichlets, it was estimated by sampling."
        if sampled
        else "",
    )
