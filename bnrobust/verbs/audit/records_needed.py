"""The records needed, for an audit that has none yet."""

from dataclasses import dataclass

import numpy as np

from bnrobust.inference.cliques import JunctionTree
from bnrobust.inference.questions import Asked
from bnrobust.results.common import Forecasted
from bnrobust.simulation.curves import if_exact, round_up
from bnrobust.simulation.forecast import forecast
from bnrobust.simulation.scope import Scope
from bnrobust.simulation.truths import choose_truths
from bnrobust.study.inputs import Inputs
from bnrobust.study.prior_pair import PriorPair
from bnrobust.support.arrays import Floats

_MOST_CELLS = 1500
_FEWEST_ROWS = 5
_MOST_ENTRIES = 20_000
_EFFORT = 0.05
_ORDERED = "Records needed under an order constraint take real posteriors: run `bnrobust plan`."


@dataclass(frozen=True)
class RecordsNeeded:
    """The needs of rows by their index, and of queries by their name."""

    rows: dict[int, Forecasted]
    queries: dict[str, Forecasted]
    notes: tuple[str, ...] = ()


def records_needed(
    inputs: Inputs,
    tree: JunctionTree,
    pair: PriorPair,
    questions: list[Asked],
    impact: Floats,
) -> RecordsNeeded:
    """A quick plan for complete records. Each need is the worst over the truths."""
    if inputs.study.order:
        return RecordsNeeded({}, {}, (_ORDERED,))
    scope = _cheap_scope(inputs, questions, impact)
    priors = {c.used.name: prior for c, prior in zip(pair.chosen, pair.priors)}
    stated = [c.used.name for c in pair.chosen if c.stated]
    used = [c.used for c in pair.chosen]
    truths = choose_truths(scope, tree, priors, used, stated, inputs.study.truth)
    forecasts = [forecast(scope, pair.first, pair.second, truth, None) for truth in truths]

    for_rows = np.max([one.rows.records_needed(scope) for one in forecasts], axis=0)
    rows = {
        row: Forecasted(records_needed=round_up(need), records_until_settled=None)
        for row, need in zip(scope.rows.tolist(), for_rows)
    }
    for_queries = np.max([one.queries.records_needed(scope) for one in forecasts], axis=0)
    to_settle = np.array([one.queries.records_until_settled(scope) for one in forecasts])
    drawn = np.array([truth.drawn for truth in truths])
    queries = {
        question.query(state).name(inputs.network): Forecasted(
            records_needed=round_up(need),
            records_until_settled=round_up(settled.max()),
            settled_if_exact=if_exact(settled, drawn),
        )
        for (question, state), need, settled in zip(scope.queries, for_queries, to_settle.T)
    }
    note = (
        f"Records needed are estimates from {scope.data_sets} complete data sets simulated from "
        f"{' and '.join(truth.name for truth in truths)}; `bnrobust plan` gives more."
    )
    return RecordsNeeded(rows, queries, (note,))


def _cheap_scope(inputs: Inputs, questions: list[Asked], impact: Floats) -> Scope:
    """The queries that are cheap to answer, and as many rows of most impact as is cheap."""
    queries = [
        (asked.question, state)
        for asked in questions
        if not asked.versus and asked.question.local.entries <= _MOST_ENTRIES
        for state in asked.states
    ]
    ranked = np.argsort(-np.nan_to_num(impact), kind="stable")
    cells_so_far = inputs.network.layout.widths[ranked].cumsum()
    count = max(int(np.searchsorted(cells_so_far, _MOST_CELLS)), _FEWEST_ROWS)
    rows = np.unique(np.concatenate([ranked[:count], *(question.rows for question, _ in queries)]))
    return Scope(inputs.network, inputs.study, rows, queries, effort=_EFFORT)
