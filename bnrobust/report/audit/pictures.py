"""The pictures of an audit's report."""

import heapq
import math
from functools import partial

from bnrobust.report import numbers, wording
from bnrobust.report.audit.conclusions import factor
from bnrobust.report.audit.queries import answers
from bnrobust.report.audit.rows import impact, means, most_moved, records_in, worst_given_finding
from bnrobust.report.document import Picture
from bnrobust.report.figures import charts
from bnrobust.report.figures.graph import Box, network_picture
from bnrobust.results.audit import AuditResult, Node, Row
from bnrobust.results.queries import Query

_CLIQUES_DRAWN = 6
_MARKS = {True: "● ", None: "? ", False: ""}
_LEGEND = (
    "Each node shows the most that the prior moves its marginal, or the impact of one of its "
    "rows, or with no query a prediction from one finding along its arcs. Darker is more. "
    "◆: most to blame for a query that matters. ● and a heavy outline: it "
    "matters. ?: undecided. ▲: it has a probability near zero. Dashed: never observed."
)
_BREAKING = (
    "An outlined node has one of the few rows that do most to break a conclusion. It shows the "
    "factor of odds at which the most fragile of those breaks. Darker is sooner."
)


def network(result: AuditResult) -> Picture:
    leading = [query.rows[0] for query in result.queries if query.matters and query.rows]
    blamed = {row.node for row in leading if row.blame}
    boxes = [_box(result, node, node.name in blamed) for node in result.nodes]
    return network_picture(boxes, _LEGEND, result.provenance.titles)


def breaking_rows(result: AuditResult) -> Picture:
    """Draw the network, with the least factor at which each node's rows help to break something."""
    least: dict[str, float] = {}
    for found in result.conclusions:
        for row in found.rows:
            least.setdefault(row.node, found.breaks_at or 1)
    boxes = []
    for node in result.nodes:
        size = least.get(node.name)
        remark = "given" if node.kind == "given" else f"at {factor(size)}" if size else ""
        heat = min(1.5 / size, 1) if size else 0
        boxes.append(Box(node.name, node.parents, remark, heat, heat, heavy=bool(size)))
    return network_picture(boxes, _BREAKING, result.provenance.titles)


def _box(result: AuditResult, node: Node, blamed: bool) -> Box:
    about = result.provenance
    size = max([node.shift or 0, *map(impact, node.rows)])
    if not result.asked and (worst := worst_given_finding(node)):
        size = max(size, worst.shift or 0)
    remark = _MARKS[node.matters]
    if blamed:
        remark = f"◆ {remark}"
    if node.kind == "given":
        remark += "given"
    elif node.shift is not None and node.matters is not None:
        remark += numbers.points(size)
    if node.near_zero:
        remark += " ▲"
    return Box(
        node.name,
        node.parents,
        remark,
        weight=size or numbers.telling_distance(node),
        heat=min(size / about.settings.max_shift, 2) / 2,
        heavy=bool(node.matters) or blamed,
        dashed=about.gaps is not None and node.name in about.gaps.hidden,
    )


def query_densities(number: int, query: Query) -> list[Picture]:
    """Draw the query's posteriors, unless there are none or each is a single point."""
    quantiles = {role: answer.quantiles for role, answer in answers(query).items()}
    if not any(own[0] < own[-1] for own in quantiles.values()):
        return []
    caption = f"What each posterior says of P({query.query})."
    return [Picture(f"query {number}", caption, partial(charts.densities, quantiles))]


def row_intervals(number: int, node: Node, row: Row, has_posterior: bool) -> Picture:
    """Draw the priors and posteriors of the cell that moves most in a row."""
    both = means(row)
    state = most_moved(*both) if both else 0
    own = row.aligned or row
    sides = [
        ("functioning", row.functioning_prior, own.functioning_mean, own.functioning_sd),
        ("genuine", row.genuine_prior, own.genuine_mean, own.genuine_sd),
    ]
    priors = {}
    posteriors = {}
    for role, counts, mean, sd in sides:
        if counts and sum(counts):
            priors[role] = (counts[state], sum(counts) - counts[state])
        if mean and sd and (has_posterior or role not in priors):
            posteriors[role] = _beta_with(mean[state], sd[state])
    caption = (
        f"{wording.cell(node.name, node.states[state], row.given)}: {records_in(row)} records, "
        f"distance {numbers.distance(row)}."
    )
    draw = partial(charts.intervals, {"prior": priors, "posterior": posteriors})
    return Picture(f"row {number}", caption, draw, inches=(4.2, 2.1))


def _beta_with(mean: float, sd: float) -> tuple[float, float]:
    """Give the parameters of the Beta with this mean and standard deviation."""
    strength = mean * (1 - mean) / max(sd**2, 1e-300) - 1
    strength = min(max(strength, 1e-6), 1e12)
    return mean * strength, (1 - mean) * strength


def distances(result: AuditResult) -> list[Picture]:
    """Draw the cliques' shares of the separation, and the rows' bounds against their distances."""
    pictures = []
    total = result.network.separation
    if 0 < total < math.inf:
        cliques = [clique for clique in result.cliques if clique.separation]
        top = heapq.nlargest(_CLIQUES_DRAWN, cliques, key=lambda clique: clique.separation)
        shares = [(", ".join(clique.nodes), 100 * clique.separation / total) for clique in top]
        caption = (
            "The separation measures how differently the priors lean where the posterior lies. It "
            "adds up over the cliques, named here by their tables."
        )
        draw = partial(charts.bars, shares, "share of the separation, %")
        pictures.append(Picture("cliques", caption, draw))
    if points := [(row.distance, row.bound) for _, row in result.rows() if row.distance]:
        caption = "Each row's bound beside its distance. A bound on the diagonal is exact."
        draw = partial(charts.scatter, points, ("distance", "bound"))
        pictures.append(Picture("bounds", caption, draw))
    return pictures
