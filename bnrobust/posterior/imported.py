"""A posterior from another tool: its means and standard deviations, or its chains.

Its likelihood is never seen, so any row may depend on any other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnrobust.ldr.estimates import BATCHES
from bnrobust.model.network import Network
from bnrobust.posterior.base import Diagnostics, ImportSummary, Moments, Posterior
from bnrobust.posterior.data import Data
from bnrobust.posterior.draws import Draws
from bnrobust.posterior.mcmc.diagnostics import LEAST_ESS, MOST_RHAT
from bnrobust.posterior.weighted import Weighted, in_batches
from bnrobust.priors.base import Prior
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError

_FEWEST_DRAWS = 400
_FEWEST_IN_A_CHAIN = 2 * BATCHES
_MOST_DIVERGENT = 0.01
_MOST_INTERLEAVED = 32
# A value of χ² that chance does not reach with that many degrees of freedom.
_BEYOND_CHANCE = 150
# A cell that is 1 minus the rest of its row varies by this much through rounding alone.
_CONSTANT = 1e-12
# R-hat is infinite for chains that each stand still, and JSON has no infinity.
_ENDLESS_RHAT = 999.0
_REMEDY = "Run the other tool for longer, or mend its model."
_ONLY_SUMMARIES = ImportSummary(None)


@dataclass(frozen=True, eq=False)
class Summarised(Posterior):
    mean: Floats
    sd: Floats
    notes: tuple[str, ...] = ()
    summary: ImportSummary = _ONLY_SUMMARIES
    """What is known of the draws that they summarise, if those were given too."""

    @cached_property
    def moments(self) -> Moments:
        return Moments.exact(self.mean, self.sd, self.data.counts)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        plain = Diagnostics.of(np.ones(len(self.all_rows), bool))
        unmixed = np.full(len(self.all_rows), self.summary.withheld is not None)
        return replace(plain, unconverged=unmixed, notes=self.notes, imported=self.summary)

    @property
    def most_draws(self) -> float:
        return 0

    def draws(self, rows: Ints, count: int, seed: int) -> Draws:
        raise InputError(
            "this needs the posterior's draws, and only its means and standard deviations were "
            "given. Save the draws from the other tool."
        )


def of_chains(
    prior: Prior, data: Data, chains: Sequence[Floats], notes: tuple[str, ...], divergent: int
) -> Weighted:
    """The posterior that some chains stand for, each given as draws × cells.

    They are laid end to end, so that a batch is a run of successive draws, and the spread between
    batches takes in their autocorrelation.
    """
    kept = _of_one_length(chains)
    if len(set(map(len, chains))) > 1:
        notes += (f"The chains differ in length, so the last {kept.shape[1]:,} of each were used.",)
    summary = _mixing(data.network, kept, data.free_rows(prior.support))
    share = divergent / sum(map(len, chains))
    if share > _MOST_DIVERGENT and not summary.withheld:
        cause = f"{share:.1%} of the transitions diverged, so the draws miss part of the posterior"
        summary = replace(summary, withheld=f"{cause}. Raise adapt_delta, or mend the model.")
    draws = kept.reshape(-1, kept.shape[-1])
    summarised = Summarised(
        prior, data, None, draws.mean(axis=0), draws.std(axis=0, ddof=1), notes, summary
    )
    efficiency = min((summary.effective_draws or math.inf) / len(draws), 1.0)
    return replace(Weighted.of(summarised, in_batches(draws)), efficiency=efficiency)


def _of_one_length(chains: Sequence[Floats]) -> Floats:
    """The ends of the chains, as chains × draws × cells, so long that they make whole batches."""
    shortest = min(map(len, chains))
    if shortest * len(chains) < _FEWEST_DRAWS or shortest < _FEWEST_IN_A_CHAIN:
        raise InputError(
            f"there are fewer than {_FEWEST_DRAWS} draws in chains of one length, or fewer than "
            f"{_FEWEST_IN_A_CHAIN} in each: the shortest has {shortest:,}. Run the other tool for "
            "longer."
        )
    length = shortest - shortest % (BATCHES // math.gcd(BATCHES, len(chains)))
    kept = np.array([chain[-length:] for chain in chains])
    if len({chain.tobytes() for chain in kept}) < len(kept):
        raise InputError("two chains hold the same draws. Give each once, with its own seed.")
    return kept


def _takes_turns(series: Floats) -> bool:
    """Whether chains that differ seem to take turns in these cells × draws."""
    centred = series - series.mean(axis=1, keepdims=True)
    variance = centred.var(axis=1)
    for period in range(2, _MOST_INTERLEAVED + 1):
        turns = centred.shape[1] // period
        means = centred[:, : turns * period].reshape(-1, turns, period).mean(axis=1)
        if (turns * period * means.var(axis=1) > _BEYOND_CHANCE * variance).any():
            return True
    return False


def _mixing(network: Network, chains: Floats, free_rows: Bools) -> ImportSummary:
    """The worst rank-normalised split R-hat and bulk effective size (Vehtari et al., 2021)."""
    from arviz_stats.base import array_stats  # slow to import

    count, length, _ = chains.shape
    found = ImportSummary(count * length, chains=count)
    varies = np.ptp(chains, axis=(0, 1)) > _CONSTANT * chains.max(axis=(0, 1))
    stuck = free_rows & ~network.layout.any(varies)
    if stuck.any():
        name = network.row_name(int(stuck.argmax()))
        cause = f"P({name}) is the same in every draw, though the prior lets it vary"
        return replace(found, withheld=f"The chains did not mix: {cause}. {_REMEDY}")
    cells = np.flatnonzero(varies)
    if not len(cells):
        return found
    series = np.moveaxis(chains[..., cells], -1, 0)
    if count == 1 and _takes_turns(series[:, 0]):
        cause = "The lines repeat a pattern, as if chains that did not mix took turns"
        return replace(found, withheld=f"{cause}. Say in a column 'chain' which each is from.")
    # arviz splits each chain in two, but wants at least two to begin with.
    if count == 1:
        series = series.reshape(len(cells), 2, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        rhat = np.fmin(array_stats.rhat(series), _ENDLESS_RHAT)
        effective = np.nan_to_num(array_stats.ess(series))
    found = replace(found, rhat=float(rhat.max()), effective_draws=float(effective.min()))
    if rhat.max() > MOST_RHAT:
        who = (
            "The chains did not mix" if count > 1 else "The chain did not mix, as its parts differ"
        )
        name = network.cell_name(cells[rhat.argmax()])
        cause = f"{who}: R-hat is {rhat.max():.3f} for P({name}), and may be at most {MOST_RHAT}"
    elif effective.min() < LEAST_ESS:
        name = network.cell_name(cells[effective.argmin()])
        cause = (
            f"The draws did not mix enough: for P({name}) they are worth {int(effective.min()):,} "
            f"independent ones, and {LEAST_ESS:g} are needed"
        )
    else:
        return found
    return replace(found, withheld=f"{cause}. {_REMEDY}")
