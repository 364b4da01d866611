"""Do the priors and the model fit the records?"""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

from bnrobust.presenting.base import Presented
from bnrobust.results.validate import ValidationResult
from bnrobust.support.options import ValidateOptions
from bnrobust.support.sources import NetworkSource, PriorSource, TableSource
from bnrobust.support.verbs import verb


class Validation(ValidationResult, Presented):
    """What `validate` finds. Its frame has a line for each prior."""

    VIEWS = "bnrobust.report.validate"


@verb()
def validate(
    network: NetworkSource,
    data: TableSource | None = None,
    priors: Sequence[PriorSource] | None = None,
    **options: Unpack[ValidateOptions],
) -> Validation:
    """Check the priors and the model against records, real or simulated.

    Args:
        priors: one or more, each as for `audit`.
        against: a second structure on the same nodes.
    """
    from bnrobust.verbs.validate.run import run_validate

    run = partial(run_validate, given=priors)
    return Validation.found_by(run, network, data, {"priors": priors, **options})
