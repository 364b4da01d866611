"""The worst case of a query or a contrast, as a result."""

from typing import Any

import numpy as np

from bnrobust.compare.worst_case.search import Search, Unconfirmed
from bnrobust.priors.base import PriorClass
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.results.worst_case import ExtremeRow, WorstCase
from bnrobust.support.arrays import Floats, Ints

_MOST_ROWS = 50


def worst_case(search: Search, state: int, members: PriorClass, name: str) -> WorstCase:
    """The range of one state's value over a class of Dirichlets with this name."""
    aim = search.quantity.aim(state)
    try:
        found = search.extent(aim, members)
    except Unconfirmed as cause:
        return WorstCase(
            over=name,
            attained=None,
            attained_error=0.0,
            basis=search.basis,
            certified=None,
            reason=str(cause),
            rows=(),
            rows_changed=0,
        )
    rows = search.rows_of(members)
    low, high = (search.effects(aim, rows, own) for own in np.hsplit(found.weights, 2))
    counts = rows.pseudo_counts(found.weights)
    changed, shares = by_share(search, high - low, counts)
    dirichlet = isinstance(search.first.prior, DirichletPrior)

    def described(row: int) -> ExtremeRow:
        ends = counts[search.layout.span(row)].T
        return ExtremeRow(
            **named(search, row),
            share=shares[row],
            low=(ends[0] / ends[0].sum()).tolist(),
            high=(ends[1] / ends[1].sum()).tolist(),
            low_counts=ends[0].tolist() if dirichlet else None,
            high_counts=ends[1].tolist() if dirichlet else None,
        )

    return WorstCase(
        over=name,
        attained=found.values.tolist(),
        attained_error=found.error,
        basis=search.basis,
        certified=None if found.certified is None else found.certified.tolist(),
        reason=found.reason,
        rows=[described(row) for row in changed[:_MOST_ROWS].tolist()],
        rows_changed=len(changed),
    )


def by_share(search: Search, effects: Floats, counts: Floats) -> tuple[Ints, Floats]:
    """The rows that a column of pseudo-counts changes, most effective first, and their shares."""
    differs = ~np.isclose(counts, search.alpha[:, None], rtol=1e-9, atol=0)
    changed = np.flatnonzero(search.layout.sum(differs.sum(axis=1)))
    shares = effects / effects.sum() if effects.sum() > 0 else np.zeros(len(effects))
    return changed[np.argsort(-shares[changed].round(10), kind="stable")], shares


def named(search: Search, row: int) -> dict[str, Any]:
    """The fields that name one of a search's rows, with its functioning prior mean."""
    network = search.quantity.network
    whole = search.rows[row]
    alpha = search.alpha[search.layout.span(row)]
    return {
        "node": network.nodes[network.node_rows.row_of[whole]].name,
        "given": network.given(whole),
        "functioning": (alpha / alpha.sum()).tolist(),
    }
