"""Does the prior still matter, and where?"""

from functools import partial
from typing import Unpack

from bnrobust.presenting.base import Presented
from bnrobust.results.audit import AuditResult
from bnrobust.support.options import AuditOptions
from bnrobust.support.sources import NetworkSource, TableSource
from bnrobust.support.verbs import verb


class Audit(AuditResult, Presented):
    """What `audit` finds. Its frame has a line for each row of the network."""

    VIEWS = "bnrobust.report.audit"


@verb(checks=True)
def audit(
    network: NetworkSource, data: TableSource | None = None, **options: Unpack[AuditOptions]
) -> Audit:
    """Find out whether the choice between two priors still matters, and where.

    Args:
        network: a network file, a study file, a model string such as "[A][B|A]", or a pgmpy model.
        data: a file of records, or a pandas or polars frame. Without it the priors are compared.
        functioning: the prior in use: a form such as "bdeu:10", a sheet (path or frame), or a
            name from the study. The default is "elicited", or "bdeu:10" without tables.
        genuine: the prior to compare it with; also a class such as "within:1", or a function
            from tables to their log density. The default is "uniform".
        posterior: in place of data, the functioning posterior from another tool: a path or a
            frame, or a list of them with different chains.

    docs/commands.md describes the other keywords. One that is None is left to the study file, or
    else to its default.

    Raises:
        InputError: with the place, the cause and the remedy.
    """
    from bnrobust.verbs.audit.run import run_audit

    run = partial(run_audit, functioning=options.get("functioning"), genuine=options.get("genuine"))
    return Audit.found_by(run, network, data, options)
