"""From priors and data to posteriors, each by the most exact means that it allows."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from bnrobust.model.network import Network
from bnrobust.posterior.base import Posterior
from bnrobust.posterior.conjugate import Conjugate
from bnrobust.posterior.data import Data
from bnrobust.posterior.mcmc.driver import Run, drive, start_clock
from bnrobust.posterior.mcmc.ensemble import Ensemble
from bnrobust.posterior.mcmc.sampler import Sampler
from bnrobust.posterior.mixture import Mixture
from bnrobust.posterior.sampled import Augmented, FullySampled
from bnrobust.priors.base import Prior
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.priors.pools import MixturePrior
from bnrobust.support import limits
from bnrobust.support.errors import InputError
from bnrobust.support.settings import Settings

if TYPE_CHECKING:
    from bnrobust.posterior.gaps import Gaps


def posterior(prior: Prior, data: Data, settings: Settings) -> Posterior:
    """The posterior of one prior."""
    return posteriors([prior], data, settings)[0]


def posteriors(priors: Sequence[Prior], data: Data, settings: Settings) -> list[Posterior]:
    """The posterior of each prior. Their chains run side by side, within one time budget."""
    with _explaining_waits(data):
        gaps = _gaps(data, priors, settings.seed)
        runs = {}
        for place, prior in enumerate(priors):
            if sampler := _sampler(prior, data, gaps):
                seed = settings.seed, 0, place
                runs[place] = Run(sampler, seed, data.network.node_rows.row_of, settings)
        if runs:
            start_clock(list(runs.values()), settings.time_budget)
            # Elsewhere, chains that start far apart show whether there is a second mode.
            if gaps and _may_have_modes(gaps):
                for run in runs.values():
                    run.explore()
            drive(list(runs.values()))
    return [_posterior(prior, data, gaps, runs.get(place)) for place, prior in enumerate(priors)]


def refuse_too_large(network: Network) -> None:
    """Refuse a network of which the draws of every cell would not fit in memory."""
    if network.layout.cells > limits.GENERAL_CELLS:
        raise InputError(
            f"a prior that is not Dirichlet is limited to {limits.GENERAL_CELLS:,} table cells, "
            f"and this network has {network.layout.cells:,}."
        )


def _explaining_waits(data: Data) -> AbstractContextManager[object]:
    if not data.has_gaps:
        return nullcontext()
    from bnrobust.support.compiled import announcing  # imports numba

    return announcing()


def _gaps(data: Data, priors: Sequence[Prior], seed: int) -> "Gaps | None":
    if not data.has_gaps:
        return None
    from bnrobust.posterior.gaps import Gaps  # imports numba

    return Gaps.of(data, [prior.support for prior in priors], seed)


def _may_have_modes(gaps: "Gaps") -> bool:
    from bnrobust.posterior.modes import has_unanchored_rows  # imports numba

    if not gaps.circuit.rows.size:
        return False
    return gaps.seldom_seen or has_unanchored_rows(gaps.circuit, gaps.counts)


def _sampler(prior: Prior, data: Data, gaps: "Gaps | None") -> Sampler | None:
    """The sampler that the posterior needs, if any."""
    if gaps and not gaps.circuit.rows.size:
        gaps = None  # Nothing that was observed depends on a missing cell.
    if gaps is None and isinstance(prior, DirichletPrior | MixturePrior):
        return None
    if gaps and isinstance(prior, DirichletPrior):
        from bnrobust.posterior.mcmc.augmentation import Augmentation  # imports numba

        parameters = prior.counts + data.counts
        return Augmentation(gaps.circuit, parameters[gaps.circuit.cells], gaps.swaps)
    refuse_too_large(data.network)
    return Ensemble(prior, data, gaps)


def _posterior(prior: Prior, data: Data, gaps: "Gaps | None", run: Run | None) -> Posterior:
    if isinstance(prior, DirichletPrior):
        if run is None:
            return Conjugate(prior, data, gaps)
        return Augmented(prior, data, gaps, run, run.sample(), run.finished)
    if run is None:
        assert isinstance(prior, MixturePrior)
        return Mixture(prior, data, gaps)
    return FullySampled(prior, data, gaps, run, run.sample(), run.finished)
