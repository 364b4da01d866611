"""Contrasts, and the ranges of answers over a class of priors, in plain words."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bnrobust.report import numbers, wording
from bnrobust.report.audit.rows import most_moved
from bnrobust.report.document import NO_SECTION, Part, Section, Table
from bnrobust.results.audit import AuditResult
from bnrobust.results.queries import Contrast, Difference
from bnrobust.results.worst_case import WorstCase

_ROWS_LISTED = 6
_ALL_OF_IT = 0.999


class Ranged(NamedTuple):
    """An answer with its worst case."""

    name: str
    value: float
    found: WorstCase
    is_contrast: bool

    @property
    def shown(self) -> Callable[[float], str]:
        error = self.found.attained_error
        return lambda v: numbers.difference(v) if self.is_contrast else numbers.percent(v, error)

    def span(self, ends: tuple[float, float]) -> str:
        return " to ".join(map(self.shown, ends))


def ranged(result: AuditResult, stand_ins: bool) -> list[Ranged]:
    """Give all that have a worst case. Contrasts that nobody asked for come only if `stand_ins`."""
    found = [Ranged(own.query, own.predictive, own.worst_case, False) for own in result.outcomes]
    for query in result.queries:
        if query.worst_case and (answer := query.quoted.functioning):
            found.append(Ranged(query.query, answer.predictive, query.worst_case, False))
    for own in result.contrasts:
        if own.worst_case and own.functioning and (own.asked or stand_ins):
            found.append(Ranged(own.contrast, own.functioning.predictive, own.worst_case, True))
    return found


def _title(over: str) -> str:
    family, _, size = over.partition(":")
    if family.strip().casefold() == "odds":
        return (
            f"How far can the answers go if the prior's odds are off by up to a factor of {size}?"
        )
    return f"How far can the answers go under the priors in {over}?"


def ranges(result: AuditResult, most: int, stand_ins: bool = False) -> Section:
    """Tabulate the predictive values, with what members attain and what none goes beyond."""
    found = ranged(result, stand_ins)
    if not found:
        return NO_SECTION
    shown = found[:most]
    lines = [
        (f"P({one.name})", one.shown(one.value), _attained(one), _certified(one)) for one in shown
    ]
    unit = " (contrasts in points)" if any(one.is_contrast for one in shown) else ""
    header = (f"for a new case{unit}", "now", "some prior gives", "none goes beyond")
    parts: list[Part] = [Table(header, lines)]
    if len(found) > most:
        parts.append(f"The report has {len(found) - most:,} more.")
    parts += dict.fromkeys(one.found.reason or "" for one in shown)
    if any(_is_everything(one, one.found.attained) for one in shown):
        parts.append(f"Where {found[0].found.over} allows anything, it is too wide to learn from.")
    return Section(_title(found[0].found.over), parts)


def _is_everything(one: Ranged, ends: tuple[float, float] | None) -> bool:
    return ends is not None and ends[1] - ends[0] > _ALL_OF_IT * (1 + one.is_contrast)


def _attained(one: Ranged) -> str:
    if one.found.attained is None:
        return "not confirmed"
    if _is_everything(one, one.found.attained):
        return "anything"
    return one.span(one.found.attained) + ("" if one.found.basis == "exact" else " (estimate)")


def _certified(one: Ranged) -> str:
    found = one.found
    if found.certified is None or _is_everything(one, found.certified):
        return "no useful bound" if found.certified else "not certified"
    if found.attained and one.span(found.certified) == one.span(found.attained):
        return "the same"
    return one.span(numbers.outward(found.certified))


def extreme_rows(result: AuditResult, one: Ranged) -> Section:
    """List the rows that take an answer to the ends of its range."""
    lines = []
    for row in one.found.rows[:_ROWS_LISTED]:
        state = most_moved(row.low, row.high)
        name = wording.cell(row.node, result.node(row.node).states[state], row.given)
        means = (numbers.percent(own[state]) for own in (row.functioning, row.low, row.high))
        lines.append((name, *means, f"{row.share:.0%}"))
    header = ("", "prior mean", "at the low end", "at the high end", "share of the range")
    rest = one.found.rows_changed - len(lines)
    more = f"{rest:,} more rows change too. The JSON lists up to 50." if rest else ""
    return Section(f"What takes P({one.name}) to {_attained(one)}", [Table(header, lines), more])


def contrast_table(contrasts: Sequence[Contrast], compared: bool) -> Table:
    """Tabulate contrasts under the functioning prior, and if `compared` under the genuine one."""
    header = ["mean [95% interval], points, of", "functioning", "chance positive"]
    both = compared and any(own.genuine for own in contrasts)
    header += ["genuine", "chance positive"] if both else []
    header += ["matters"] if compared else []
    lines = []
    for own in contrasts:
        line = [f"P({own.contrast})", *_difference(own.functioning)]
        line += _difference(own.genuine) if both else []
        line += [wording.MATTERS[own.matters]] if compared else []
        lines.append(line)
    return Table(header, lines)


def _difference(found: Difference | None) -> list[str]:
    if found is None:
        return [numbers.UNKNOWN] * 2
    low, high = (numbers.difference(end, found.interval_error) for end in found.interval)
    chance = found.chance_positive
    shown = ">99%" if chance > 0.99 else "<1%" if chance < 0.01 else f"{chance:.0%}"
    return [f"{numbers.difference(found.mean, found.mean_error)} [{low}, {high}]", shown]


def method(result: AuditResult) -> str:
    """Say what the ranges are, for a methods paragraph."""
    if not (found := ranged(result, stand_ins=True)):
        return ""
    return (
        f"Ranges of predictive values were taken over the class {found[0].found.over} of priors: "
        "attained ranges by a local search, and any certified ranges by bounding."
    )
