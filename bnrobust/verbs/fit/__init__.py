"""Each row's Bayes estimate."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Unpack

from bnrobust.support.options import OnePriorOptions, Option
from bnrobust.support.sources import NetworkSource, TableSource
from bnrobust.support.verbs import verb
from bnrobust.verbs.fit.fitted import Fit

__all__ = ["Fit", "fit"]

_LOSS = Option(
    "What each row's estimate minimises.", "squared|kl|hellinger", default="squared", as_given=True
)


class FitOptions(OnePriorOptions, total=False):
    """The keywords of `fit`."""

    loss: Annotated[str | Callable[[Any, Any], Any] | None, _LOSS]


@verb(fits=True)
def fit(
    network: NetworkSource, data: TableSource | None = None, **options: Unpack[FitOptions]
) -> Fit:
    """Find the network with each row's Bayes estimate.

    The network and the data are as for `audit`.

    Args:
        prior: a form, a sheet, a name from the study, or a log density.
        loss: "squared", "kl", "hellinger", or a function of (estimate, truth), both over the row's
            possible states, which is minimised over posterior draws.
    """
    from bnrobust.verbs.fit.run import run_fit

    run = partial(run_fit, given=options.get("prior"), loss=options.get("loss") or _LOSS.default)
    return Fit.found_by(run, network, data, options)
