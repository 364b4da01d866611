"""The smallest change of pseudo-counts found that moves a query to a threshold.

It is the least class `within:K` that holds a witness, with only the steepest few cells free. Size
is the sum of absolute changes. A prior without pseudo-counts is given imaginary records instead.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from bnrobust.compare.queries.distributions import Figure
from bnrobust.compare.worst_case.crossing import crossing
from bnrobust.compare.worst_case.members import Member
from bnrobust.compare.worst_case.sampled import Sampled
from bnrobust.compare.worst_case.search import Search, Unconfirmed
from bnrobust.inference.extremes.quantity import Quantity
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.inference.extremes.witnesses import at_sizes, first_witness
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.priors.within import Within
from bnrobust.results.queries import Breakdown, ChangedRow
from bnrobust.support.arrays import Bools, Floats

_SIZES = np.append(0, np.geomspace(1e-3, 1e9, 7))
# A pseudo-count may fall to this share of itself, but not to 0, which would forbid its cell.
_LEAST_SHARE = 1e-3
_MOST_SCALE = 1000.0


def breakdown(search: Search, state: int, threshold: float) -> Breakdown:
    """The change that takes one state's predictive value to the threshold."""
    sampled = search if isinstance(search, Sampled) else None
    quantity = search.quantity
    first = search.first
    prior = first.prior
    added = not isinstance(prior, DirichletPrior)
    result = Breakdown(
        threshold=threshold,
        change=None,
        reached=None,
        basis="estimate" if sampled else "exact",
        rows=(),
        added=added,
    )
    now = search.sides_now()[0, state]
    sign = 1.0 if now <= threshold else -1.0
    aim = sign * quantity.aim(state)

    # A Dirichlet with the expected counts shows the direction, and real posteriors the size.
    counts = first.moments.counts * ~quantity.network.given_cells
    alpha = prior.stand_in(counts)[quantity.cells]
    before = 0 * alpha if added else alpha
    change = _least_change(quantity, aim, sign * (threshold - now), alpha, counts, before)
    if change is None:
        return result

    def changed(scale: float) -> Floats:
        return np.maximum(before + scale * change, before * _LEAST_SHARE)

    def value_at(scale: float) -> Figure:
        assert sampled is not None
        own = np.zeros(len(counts))
        own[quantity.cells] = changed(scale) - before
        member = Member(prior, own)
        if isinstance(prior, DirichletPrior):
            member = Member(replace(prior, counts=prior.counts + own))
        return sampled.members.under(member, same_labels=True).value(aim)

    after = changed(1.0)
    reached = now
    if not sampled:
        theta = quantity.layout.normalise(after + search.counts)
        reached = quantity.answers(theta[:, None])[0, state, 0]
    elif change.any() and now != threshold:
        try:
            crossed = crossing(value_at, sign * now, sign * threshold, 1.0, _MOST_SCALE)
        except Unconfirmed as cause:
            return result.model_copy(update={"reason": str(cause)})
        if crossed is None:
            return result
        after = changed(crossed[0].value)
        reached = sign * crossed[1]
    size = float(np.abs(after - before).sum())
    rows = _changed_rows(quantity, before, after)
    return result.model_copy(update={"change": size, "reached": float(reached), "rows": rows})


def _least_change(
    quantity: Quantity, aim: Floats, rise: float, alpha: Floats, counts: Floats, removable: Floats
) -> Floats | None:
    """The least change found that raises the aim by so much in the fitted network."""
    layout = quantity.layout
    counts = counts[quantity.cells]
    theta = layout.normalise(alpha + counts)
    value, slopes = (own[..., 0] for own in quantity.slopes(theta[:, None], aim))
    gains = (slopes - layout.total(theta * slopes)) / layout.total(alpha + counts)
    gains *= (theta > 0) & ~quantity.network.given_cells[quantity.cells]
    steepness = np.where((gains > 0) | (removable > 0), np.abs(gains), 0.0)
    rank = np.argsort(np.argsort(-steepness, kind="stable"))

    def rows_at(free: Bools, sizes: Floats) -> RowSets:
        rows = Within(1.0).row_sets(layout, alpha, counts, sizes)
        least = (alpha - removable * (1 - _LEAST_SHARE))[:, None]
        return replace(rows, low=np.maximum(rows.low, least)).freeing(free[:, None])

    level = float(value + rise)
    changes: list[Floats] = []
    for count in 2 ** np.arange(len(rank).bit_length() + 1):
        rows_of = partial(rows_at, (rank < count) & (steepness > 0))
        found = at_sizes(quantity, aim, rows_of, _SIZES)
        if witness := first_witness(quantity, aim, level, rows_of, _SIZES, found):
            changes.append(rows_of(np.array([witness.size])).corner(witness.sides)[:, 0] - alpha)
        # More cells share the work, but each is less steep. Once that stops paying, it never will.
        if len(changes) > 2 and _size(changes[-1]) >= _size(changes[-2]):
            break
    return min(changes, key=_size, default=None)


def _size(change: Floats) -> float:
    return float(np.abs(change).sum())


def _changed_rows(quantity: Quantity, before: Floats, after: Floats) -> tuple[ChangedRow, ...]:
    """The rows that differ, the most changed first."""
    network = quantity.network
    layout = quantity.layout
    sizes = layout.sum(np.abs(after - before))
    return tuple(
        ChangedRow(
            node=network.nodes[network.node_rows.row_of[quantity.rows[row]]].name,
            given=network.given(quantity.rows[row]),
            before=before[layout.span(row)].tolist(),
            after=after[layout.span(row)].tolist(),
        )
        for row in np.argsort(-sizes)[: np.count_nonzero(sizes)].tolist()
    )
