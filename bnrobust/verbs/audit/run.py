"""From the inputs of an audit to its result."""

from typing import Any

from bnrobust.compare.base import Comparison
from bnrobust.compare.comparing import compare, compare_with
from bnrobust.compare.conflict import NOT_WITH_FRACTIONS, conflicts
from bnrobust.compare.levels import CLIQUES, NODES, Levels
from bnrobust.compare.naming import clique_results
from bnrobust.compare.queries.decisions import decide
from bnrobust.compare.queries.leaves import leaves
from bnrobust.compare.verdicts import any_of, measures
from bnrobust.inference.cliques import junction_tree
from bnrobust.priors import is_single
from bnrobust.results.audit import AuditResult, WholeNetwork
from bnrobust.results.common import Conflicts
from bnrobust.study.imported import imported_posterior
from bnrobust.study.inputs import Inputs
from bnrobust.study.prior_pair import PriorPair, options_for_dirichlets, prior_pair
from bnrobust.study.provenance import pair_provenance
from bnrobust.study.questions import asked, choices
from bnrobust.support.sources import PriorSource
from bnrobust.verbs.audit import assemble
from bnrobust.verbs.audit.experts import panels
from bnrobust.verbs.audit.findings import find
from bnrobust.verbs.audit.given_finding import for_the_network
from bnrobust.verbs.audit.records_needed import RecordsNeeded, records_needed
from bnrobust.verbs.audit.sweep import sweep
from bnrobust.verbs.audit.zeros import contradictions, find_zeros, if_rare


def run_audit(
    inputs: Inputs, functioning: PriorSource | None, genuine: PriorSource | None
) -> AuditResult:
    """Compare the posteriors of two priors. One that is None is the study's, or the default."""
    network = inputs.network
    study = inputs.study
    pair = prior_pair(inputs, functioning, genuine)
    notes = options_for_dirichlets(inputs, [pair.priors])
    supports = [inputs.data.possible(prior.support) for prior in filter(is_single, pair.priors)]
    questions = asked(inputs, supports)
    decisions = choices(inputs, supports)
    queried = bool(questions)

    tree = junction_tree(network)
    levels = Levels.of(network, tree)
    found = find(_compared(inputs, pair), tree, levels, queried)
    comparison = found.comparison
    effects = found.effects
    zeros = find_zeros(inputs, pair, found)
    ahead = RecordsNeeded({}, {})
    before_data = not inputs.tally.total and inputs.posterior is None
    if before_data:
        ahead = records_needed(inputs, tree, pair, questions, effects.impact)
    notes += ahead.notes
    if inputs.tally.fractional:
        notes.append(NOT_WITH_FRACTIONS)
    answers: dict[str, Any] = {"queries": ()}
    if questions or before_data:
        from bnrobust.verbs.audit.asking import answer  # a tenth of a small audit's time

        answers = vars(answer(questions, pair, comparison, ahead.queries))
        notes += answers.pop("notes")
    swept = None
    if study.sweep and inputs.posterior is None:
        swept = sweep(comparison.first, study, questions, effects.predictions.reach)

    measured = measures(levels.groups @ comparison.separation(), found.distances, study.tolerance)
    rows = [
        own | measure | {"forecast": ahead.rows.get(row)}
        for row, (own, measure) in enumerate(zip(assemble.row_fields(pair, found, zeros), measured))
    ]
    return AuditResult(
        provenance=pair_provenance(inputs, pair, comparison.diagnostics, notes),
        functioning=pair.chosen[0].used,
        genuine=pair.chosen[1].used,
        **answers,
        leaves=() if questions else leaves(network, comparison, effects.predictions),
        decisions=[decide(choice, comparison) for choice in decisions],
        conflicts=_conflicts(pair, comparison),
        panels=panels(pair, found),
        sweep=swept,
        contradicted_zeros=contradictions(inputs, zeros.contradicted),
        if_rare=if_rare(inputs, tree, pair, found, zeros, queried),
        network=WholeNetwork(
            **measured[-1],
            prediction_bound=effects.prediction_bound,
            prediction_basis="exact" if effects.exact else "estimate",
            matters=any_of(effects.node_matters(queried)),
            matters_overall=any_of(effects.overall),
            given_finding=for_the_network(found, queried),
        ),
        cliques=clique_results(network, tree, measured[levels.layout.span(CLIQUES)]),
        nodes=assemble.node_results(
            network, measured[levels.layout.span(NODES)], rows, effects, zeros, queried
        ),
    )


def _compared(inputs: Inputs, pair: PriorPair) -> Comparison:
    if inputs.posterior is None:
        return compare(pair.first, pair.second, inputs.data, inputs.study)
    return compare_with(imported_posterior(inputs, pair.first), pair.second, inputs.study)


def _conflicts(pair: PriorPair, comparison: Comparison) -> list[Conflicts]:
    """The test for each prior that can be drawn from, if there are whole records to test."""
    tally = comparison.first.data.tally
    if not tally.total or tally.fractional or comparison.diagnostics.unconverged.any():
        return []
    return [
        conflicts(chosen.used.name, side, comparison.settings.seed)
        for chosen, prior, side in zip(pair.chosen, pair.priors, comparison.sides)
        if is_single(prior)
    ]
