"""The functioning posterior, where another tool computed it."""

from bnrobust.posterior.base import Posterior
from bnrobust.posterior.imported import Summarised, of_chains
from bnrobust.priors.base import Prior
from bnrobust.study.inputs import Inputs
from bnrobust.support.errors import located
from bnrobust.support.phrases import listing
from bnrobust.support.sources import is_path


def imported_posterior(inputs: Inputs, prior: Prior) -> Posterior:
    """The posterior that `inputs` names, which the other tool found under this prior."""
    from bnrobust.formats.posterior_sheet import Summaries, read_posterior  # imports polars

    sources = inputs.posterior
    assert sources is not None
    read = read_posterior(sources, inputs.network, prior.support, inputs.study.posterior_columns)
    if isinstance(read, Summaries):
        return Summarised(prior, inputs.data, None, read.mean, read.sd)
    with located(listing(str(one) if is_path(one) else "the data frame" for one in sources)):
        return of_chains(prior, inputs.data, read.draws, read.notes, read.divergent)
