"""From the inputs of a plan to its result."""

from collections.abc import Sequence

import numpy as np

from bnrobust.priors import AnyPrior
from bnrobust.priors.base import PriorClass
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.results.plan import PlanResult, Structure
from bnrobust.simulation.scope import DEFAULT_SIZES, HORIZON
from bnrobust.study.chosen_priors import ChosenPrior, choose_several
from bnrobust.study.inputs import Inputs, missing_rates
from bnrobust.study.order import ordered
from bnrobust.study.prior_pair import options_for_dirichlets
from bnrobust.study.provenance import provenance
from bnrobust.study.structures import on_second_structure
from bnrobust.support.errors import InputError
from bnrobust.support.sources import PriorSource
from bnrobust.verbs.plan.pairs import singles_first
from bnrobust.verbs.plan.structure import StructurePlan

_BETAS = (
    "A query's posterior is approximated by the Beta with its predictive value and first-order "
    "variance."
)
_GAPS = (
    "Cells go missing completely at random. A row that keeps half of its information or more gets "
    "the complete records that it is worth, plus the other priors' leak and a margin. Any other "
    "row that gaps link gets its size from real posteriors, or none. What is unidentified is "
    "measured by auditing one data set of 2,000 records."
)
_ORDER = "The rows that --order names get their sizes from real posteriors that keep the order."
_CLASS_WITH_GAPS = (
    "An audit bounds a class over all the rows that gaps link at once, which a plan cannot follow. "
    "So those rows and their queries get no size, and only the trivial bound of 1."
)
_TRIALS = (
    "The sizes for queries and decisions come from the real posteriors of simulated data sets, by "
    "short chains that start at the truth, with hidden labels aligned."
)
_REACH_AT_MEAN = (
    "The network is large, so a truth that is drawn from a prior varies only the rows that queries "
    "and decisions use, and reaches each as often as the prior's mean does."
)
_STAND_IN = (
    "A prior that is not Dirichlet is approximated, at each size, by the Dirichlet that acts like "
    "it near the truth."
)


def run_plan(inputs: Inputs, given: Sequence[PriorSource] | None) -> PlanResult:
    """Plan a study for the `given` priors, or else for those of the study file."""
    study = inputs.study
    chosen, priors = _priors(inputs, given)
    sizes = sorted(set(study.sizes or DEFAULT_SIZES))
    missing = missing_rates(inputs)

    def prepare(inputs: Inputs, priors: Sequence[AnyPrior]) -> StructurePlan:
        by_name = {c.used.name: prior for c, prior in zip(chosen, priors)}
        stated = [c.used.name for c in chosen if c.stated]
        return StructurePlan.of(inputs, by_name, [c.used for c in chosen], stated, sizes, missing)

    # Both structures are prepared first, so that bad input is refused before any simulation.
    own = prepare(inputs, priors)
    notes = options_for_dirichlets(inputs, [(p.first, p.second) for p in own.pairs])
    against = None
    if inputs.second_network is not None:
        other = prepare(*on_second_structure(inputs, chosen, priors))
        title = other.inputs.title
        against = Structure(title=title, pairs=other.results())
        notes += other.notes
        notes.append(
            f"For {title}, tables and sheets that it lacks are those implied by the first "
            "structure."
        )
    for c, prior in zip(chosen, priors):
        notes += [f"The prior {c.used.name}: {note}" for note in prior.notes]

    pairs = own.results()
    notes = list(dict.fromkeys(own.notes + notes))
    worth_measuring = own.worth_measuring()
    roles = {f"prior {c.used.name}": c for c in chosen}
    unset = [name for name in ("sizes", "truth") if not getattr(study, name)]
    rates = zip(inputs.network.nodes, missing.tolist())
    return PlanResult(
        provenance=provenance(inputs, roles, unset, notes=notes),
        priors=[c.used for c in chosen],
        sizes=sizes,
        truths=[truth.name for truth in own.truths],
        data_sets=own.scope.data_sets,
        horizon=HORIZON,
        missing={node.name: rate for node, rate in rates if rate},
        worth_measuring=worth_measuring,
        approximations=_approximations(own, priors),
        pairs=pairs,
        against=against,
    )


def _priors(
    inputs: Inputs, given: Sequence[PriorSource] | None
) -> tuple[list[ChosenPrior], list[AnyPrior]]:
    """The priors as chosen and as built, in the order in which their pairs name them."""
    no_counts = np.zeros(inputs.network.layout.cells)
    chosen = {c.used.name: c for c in choose_several(inputs, given, 2)}
    priors = {name: ordered(inputs, c.on(inputs.network, no_counts)) for name, c in chosen.items()}
    if inputs.study.decisions and any(isinstance(p, PriorClass) for p in priors.values()):
        raise InputError(
            "a plan cannot follow decisions over a class of priors. Leave out one or the other."
        )
    names = singles_first(priors)
    return [chosen[name] for name in names], [priors[name] for name in names]


def _approximations(plan: StructurePlan, priors: Sequence[AnyPrior]) -> list[str]:
    """A sentence on each approximation that this plan rests on."""
    used = []
    if plan.missing.any():
        used.append(_GAPS)
        if any(isinstance(prior, PriorClass) for prior in priors):
            used.append(_CLASS_WITH_GAPS)
    singles = any(not isinstance(pair.second, PriorClass) for pair in plan.pairs)
    if singles and plan.inputs.study.order:
        used.append(_ORDER)
    if singles and plan.checking.for_questions:
        used.append(_TRIALS)
    elif plan.scope.queries:
        used.append(_BETAS)
    if any(len(truth.reach) < len(truth.theta) for truth in plan.truths):
        used.append(_REACH_AT_MEAN)
    if not all(isinstance(prior, DirichletPrior | PriorClass) for prior in priors):
        used.append(_STAND_IN)
    return used
