"""One pair's forecasts, put under the names of nodes, rows, queries and decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bnrobust.compare.base import Comparison
from bnrobust.compare.levels import CLIQUES, NODES, Levels
from bnrobust.compare.naming import clique_results, givens, pseudo_counts, split
from bnrobust.compare.verdicts import measures, records
from bnrobust.inference.cliques import JunctionTree
from bnrobust.priors import is_single
from bnrobust.priors.base import PriorClass
from bnrobust.results.plan import (
    Obstacle,
    Pair,
    PlannedDecision,
    PlannedNode,
    PlannedQuery,
    Withheld,
)
from bnrobust.simulation.curves import (
    Forecast,
    Needs,
    QueryCurves,
    RowCurves,
    if_exact,
    round_up,
    worst_of,
)
from bnrobust.simulation.scope import Scope
from bnrobust.simulation.truths import Truth
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.verbs.plan.pairs import PriorPair

if TYPE_CHECKING:
    from bnrobust.simulation.design import Design

Fields = dict[str, Any]


@dataclass(frozen=True, eq=False)
class PairForecasts:
    """One pair of priors' forecasts over all rows, with a design and a forecast for each truth."""

    scope: Scope
    pair: PriorPair
    truths: Sequence[Truth]
    """Those that are only for questions come last."""
    designs: Sequence["Design | None"]
    forecasts: Sequence[Forecast]
    needs: Sequence[Needs]

    def result(self, tree: JunctionTree, levels: Levels, now: Comparison) -> Pair:
        """The pair's result, in which every curve and need is the worst over the truths.

        `now` compares the two priors before any record.
        """
        network = self.scope.network
        settings = self.scope.settings
        separation = levels.groups @ now.separation()
        measured = measures(separation, levels.distances(now), settings.tolerance)
        rows = [own | planned for own, planned in zip(measured, self._rows())]
        nodes = [
            PlannedNode(
                **own,
                name=node.name,
                parents=node.parents,
                rows=() if node.kind == "given" else rows[network.node_rows.span(index)],
            )
            for index, (node, own) in enumerate(
                zip(network.nodes, measured[levels.layout.span(NODES)])
            )
        ]
        return Pair(
            priors=self.pair.names,
            network=measured[-1],
            cliques=clique_results(network, tree, measured[levels.layout.span(CLIQUES)]),
            nodes=nodes,
            queries=self._queries(),
            decisions=self._decisions(),
        )

    def _rows(self) -> list[Fields]:
        network = self.scope.network
        design = self.designs[0]
        truths = [truth for truth in self.truths if not truth.only_for_questions]
        by_truth = [one.rows for one in self.forecasts[: len(truths)]]
        worst = RowCurves.worst(by_truth)
        needs = np.array([curves.records_needed(self.scope) for curves in by_truth])
        checked_with = worst.checked_with * np.isfinite(needs).all(axis=0)
        reach = np.max([truth.reach.mean(axis=0) for truth in truths], axis=0)
        alpha = split(network.layout, pseudo_counts(self.pair.first))
        beta = split(network.layout, pseudo_counts(self.pair.second))
        rows = []
        for row, given in enumerate(givens(network)):
            unidentified = bool(design and design.unidentified[row])
            curve = self._curve(row, median=worst.median, q90=worst.q90, impact=worst.impact)
            rows.append(
                {
                    **self._need(needs[:, row], worst.q90[-1, row]),
                    "obstacle": self._obstacle(np.array([row]), needs[:, row], unidentified),
                    "unidentified": unidentified,
                    "given": given,
                    "pseudo_counts": (alpha[row], beta[row]),
                    "reach": reach[row],
                    "curve": curve,
                    "checked_with": int(checked_with[row]),
                }
            )
        return rows

    def _queries(self) -> list[PlannedQuery]:
        design = self.designs[0]
        worst = QueryCurves.worst([one.queries for one in self.forecasts])
        sizes = np.array([one.sizes for one in self.needs])
        settled, needs = Needs.split(sizes, len(self.scope.queries))
        queries = []
        for place, (question, state) in enumerate(self.scope.queries):
            unidentified = bool(design and design.leaves_open(question, state))
            for_both = np.where(np.isinf(settled[:, place]), np.inf, needs[:, place])
            curve = self._curve(
                place, median=worst.median, q90=worst.q90, chance_matters=worst.chance_matters
            )
            queries.append(
                PlannedQuery(
                    **self._need(needs[:, place], worst.q90[-1, place]),
                    **self._settling(place),
                    obstacle=self._obstacle(question.rows, for_both, unidentified),
                    unidentified=unidentified,
                    query=question.query(state).name(self.scope.network),
                    curve=curve,
                )
            )
        return queries

    def _decisions(self) -> list[PlannedDecision]:
        worst = np.max([one.chance_differs for one in self.forecasts], axis=0)
        return [
            PlannedDecision(
                **self._settling(len(self.scope.queries) + place),
                name=decision.name,
                curve=self._curve(place, chance_differs=worst),
            )
            for place, decision in enumerate(self.scope.decisions)
        ]

    def _settling(self, target: int) -> Fields:
        """The fields of `Settling` for one query or decision, counted as in `Needs.sizes`."""
        sizes = np.array([one.sizes[target] for one in self.needs])
        worst = worst_of(sizes)
        fields: Fields = {
            "records_until_settled": round_up(worst),
            "settled_if_exact": if_exact(sizes, np.array([one.drawn for one in self.truths])),
            "settled_by_truth": self._by_truth(sizes),
        }
        if np.isnan(worst):
            too_few = max(int(one.too_few[target]) for one in self.needs)
            return fields | {"withheld": self._why_withheld, "more_than": too_few or None}
        return fields | {
            "checked_with": int(self.needs[int(np.nanargmax(sizes))].data_sets[target])
        }

    @property
    def _why_withheld(self) -> Withheld:
        return "linked" if isinstance(self.pair.second, PriorClass) else "unchecked"

    def _by_truth(self, needs: Floats) -> dict[str, int | None]:
        return {truth.name: round_up(need) for truth, need in zip(self.truths, needs)}

    def _curve(self, place: int, **curves: Floats) -> list[Fields]:
        """The points of one row, query or decision at the reported sizes."""
        figures = {name: curve[self._steps, place].tolist() for name, curve in curves.items()}
        return records(records=list(self.scope.reported_sizes), **figures)

    def _need(self, needs: Floats, last_distance: float) -> Fields:
        """The fields of a need, from the records needed under each truth."""
        worst = worst_of(needs)
        return {
            "records_needed": round_up(worst),
            "needed_by_truth": self._by_truth(needs),
            "floor": last_distance if worst == np.inf else None,
        }

    def _obstacle(self, rows: Ints, needs: Floats, unidentified: bool) -> Obstacle | None:
        """Why no size is quoted for these rows under some truth, or None if one is."""
        if not np.isinf(needs).any():
            return self._why_withheld if np.isnan(needs).any() else None
        network = self.scope.network
        second = self.pair.second
        truth = self.truths[int(np.nanargmax(needs))]
        design = self.designs[int(np.nanargmax(needs))]
        if isinstance(second, PriorClass) and not second.shrinks_with_records:
            return "class"
        if unidentified:
            return "unidentified"
        # A class bounds a query through its rows, even if the query itself is identified.
        if design and design.unidentified[rows].any() and isinstance(second, PriorClass):
            return "unidentified"
        if not truth.reach[:, rows].any(axis=0).all():
            return "unreachable"
        cells = network.layout.cells_of(rows)
        occurs = truth.theta[:, cells].any(axis=0)
        if (self._possible[cells] & ~occurs).any():
            return "never_seen"
        nodes = network.node_rows.row_of[rows]
        members = [member for node in nodes for member in network.families[node]]
        if design and (design.missing[members] == 1).any():
            return "labels"
        return "too_rare"

    @cached_property
    def _steps(self) -> Ints:
        """The places of the reported sizes among all that were simulated."""
        return np.searchsorted(self.scope.sizes, self.scope.reported_sizes)

    @cached_property
    def _possible(self) -> Bools:
        """The cells that either prior allows."""
        singles = filter(is_single, (self.pair.first, self.pair.second))
        return np.any([prior.support for prior in singles], axis=0)
