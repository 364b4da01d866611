"""How many records would settle a disagreement between priors?"""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

from bnrobust.presenting.base import Presented
from bnrobust.results.plan import PlanResult
from bnrobust.support.options import PlanOptions
from bnrobust.support.sources import NetworkSource, PriorSource
from bnrobust.support.verbs import verb


class Plan(PlanResult, Presented):
    """What `plan` finds. Its frame has a line for each pair, row and size."""

    VIEWS = "bnrobust.report.plan"


@verb()
def plan(
    network: NetworkSource,
    priors: Sequence[PriorSource] | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Before any data: which disagreements between priors will a study settle?

    Args:
        priors: two or more, each as for `audit`.
        against: a second structure on the same nodes.
    """
    from bnrobust.verbs.plan.run import run_plan

    run = partial(run_plan, given=priors)
    return Plan.found_by(run, network, None, {"priors": priors, **options})
