"""Arrays over cells and rows, put under the names of nodes and states."""

import itertools
from typing import Any

import numpy as np

from bnrobust.compare.base import Bounded, Paired
from bnrobust.compare.effects import Effects
from bnrobust.compare.naming import givens, pseudo_counts, split
from bnrobust.compare.verdicts import optional, records
from bnrobust.model.completions import OpenCounts
from bnrobust.model.network import Network
from bnrobust.posterior.data import Data
from bnrobust.results.audit import Flag, Node
from bnrobust.study.prior_pair import PriorPair
from bnrobust.support.arrays import Bools
from bnrobust.verbs.audit.aligned import aligned_rows
from bnrobust.verbs.audit.class_rows import class_rows
from bnrobust.verbs.audit.findings import Findings
from bnrobust.verbs.audit.given_finding import for_each_node
from bnrobust.verbs.audit.zeros import Zeros

Fields = dict[str, Any]


def _ranges(data: Data, pair: PriorPair) -> list[list[Any]]:
    """Under each Dirichlet prior, each row's least and greatest means over all completions."""
    network = data.network
    open_counts = OpenCounts.of(network, data.tally.incomplete) if data.has_gaps else None
    ranges = []
    for prior in map(pseudo_counts, pair.priors):
        ends = None
        if open_counts and prior is not None:
            ends = np.column_stack(open_counts.mean_range(network, prior + data.counts))
        ranges.append(split(network.layout, ends))
    return ranges


def _flags(found: Findings, zeros: Zeros) -> list[tuple[Flag, ...]]:
    comparison = found.comparison
    distance = found.distances.distance[: comparison.layout.rows]
    mostly_labels = comparison.diagnostics.relabelled > 0.48 * distance
    flags: dict[Flag, Bools] = zeros.flags | {
        "unidentified": comparison.diagnostics.unidentified,
        "labels": (distance > comparison.settings.tolerance) & mostly_labels,
    }
    raised = np.column_stack(list(flags.values())).tolist()
    return [tuple(itertools.compress(flags, row)) for row in raised]


def _states_by_row(network: Network, cells: Bools) -> list[list[str]]:
    """The names of the states of these cells."""
    by_row: list[list[str]] = [[] for _ in range(network.layout.rows)]
    states = [state for node in network.nodes for state in node.states]
    for row, state in zip(
        network.layout.row_of[cells].tolist(), network.state_of_cell[cells].tolist()
    ):
        by_row[row].append(states[state])
    return by_row


def row_fields(pair: PriorPair, found: Findings, zeros: Zeros) -> list[Fields]:
    """The fields of each row's result, apart from its measures and its forecast."""
    comparison = found.comparison
    effects = found.effects
    data = comparison.first.data
    layout = comparison.layout
    first = comparison.first.moments
    second = comparison.second.moments if isinstance(comparison, Paired) else None
    ranges = _ranges(data, pair)
    trusted = not comparison.diagnostics.withheld
    return records(
        given=givens(data.network),
        records=layout.sum(first.counts).tolist(),
        counts=split(layout, data.counts),
        functioning_prior=split(layout, pseudo_counts(pair.first)),
        genuine_prior=split(layout, pseudo_counts(pair.second)),
        worst_member=split(
            layout, comparison.worst_member if isinstance(comparison, Bounded) else None
        ),
        functioning_mean=split(layout, first.mean if trusted else None),
        genuine_mean=split(layout, second.mean if second else None),
        functioning_sd=split(layout, first.sd if trusted else None),
        genuine_sd=split(layout, second.sd if second else None),
        functioning_range=ranges[0],
        genuine_range=ranges[1],
        aligned=aligned_rows(found),
        reach=effects.predictions.reach.tolist(),
        reach_error=effects.predictions.reach_error.tolist(),
        shift=optional(effects.shift),
        shift_error=optional(effects.shift_error),
        impact=optional(effects.impact),
        matters=effects.row_matters,
        flags=_flags(found, zeros),
        near_zero_states=_states_by_row(data.network, zeros.near),
        floor=optional(zeros.floor),
        floor_shift=optional(zeros.floor_shift),
        **class_rows(comparison),
    )


def node_results(
    network: Network,
    measures: list[Fields],
    rows: list[Fields],
    effects: Effects,
    zeros: Zeros,
    queried: bool,
) -> list[Node]:
    predicted = effects.predictions
    first, second = (
        split(network.node_states, None if np.isnan(marginals).any() else marginals)
        for marginals in predicted.marginals
    )
    shifts = optional(predicted.shift)
    errors = optional(effects.marginal_error)
    matters = effects.node_matters(queried)
    given_finding = for_each_node(effects.given_finding)
    near = network.node_cells.any(zeros.near)
    assumed = network.node_cells.sum(zeros.assumed)
    return [
        Node(
            **measures[index],
            name=node.name,
            title=node.title,
            kind=node.kind,
            states=node.states,
            parents=node.parents,
            functioning_marginal=first[index],
            genuine_marginal=second[index],
            shift=shifts[index],
            shift_error=errors[index],
            matters=matters[index],
            matters_overall=effects.overall[index],
            given_finding=given_finding[index],
            near_zero=bool(near[index]),
            assumed_zeros=int(assumed[index]),
            rows=() if node.kind == "given" else rows[network.node_rows.span(index)],
        )
        for index, node in enumerate(network.nodes)
    ]
