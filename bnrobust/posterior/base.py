"""One posterior of one prior: what every kind provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from bnrobust.ldr.estimates import BATCHES, evenly
from bnrobust.ldr.pair import dirichlet_moments
from bnrobust.model.network import Network
from bnrobust.posterior.data import Data
from bnrobust.posterior.draws import Draws
from bnrobust.posterior.mcmc.diagnostics import LEAST_ESS, MOST_ERROR, MOST_RHAT
from bnrobust.priors.base import Prior
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError
from bnrobust.support.targets import Target, left_open, missed_in_words

if TYPE_CHECKING:
    from bnrobust.posterior.gaps import Gaps

_FITTED_VALUES = 8e6


@dataclass(frozen=True, eq=False)
class Moments:
    """The moments of each cell under one posterior."""

    mean: Floats
    sd: Floats
    error: Floats
    """The Monte Carlo standard error of the mean; 0 where it is exact."""
    fitted: Floats
    """The means once the labels of hidden nodes are aligned."""
    fitted_sd: Floats
    replicates: Floats
    """Independent estimates of `fitted`, one on each line; none if it is exact."""
    counts: Floats
    """The records in the cell, with the expected share of those that have a gap."""

    @classmethod
    def exact(cls, mean: Floats, sd: Floats, counts: Floats) -> Self:
        return cls(mean, sd, np.zeros(len(mean)), mean, sd, np.empty((0, len(mean))), counts)

    @classmethod
    def conjugate(cls, network: Network, pseudo_counts: Floats, counts: Floats) -> Self:
        """The moments of a product Dirichlet. Records never move a given condition."""
        judged = ~network.given_cells
        mean, sd = dirichlet_moments(network.layout, pseudo_counts + counts * judged)
        return cls.exact(mean, sd * judged, counts)

    def with_cells(self, cells: Ints, theirs: "Moments") -> "Moments":
        """These exact moments, with those of some cells replaced by sampled ones."""
        own = replace(self, replicates=self.replicated(len(theirs.replicates)))
        merged = {field.name: getattr(own, field.name).copy() for field in fields(own)}
        for name, values in merged.items():
            values[..., cells] = getattr(theirs, name)
        return Moments(**merged)

    def replicated(self, count: int) -> Floats:
        """The replicates, or so many copies of `fitted` if it is exact."""
        return self.replicates if len(self.replicates) else np.tile(self.fitted, (count, 1))


@dataclass(frozen=True)
class ChainSummary:
    """The worst figures over all the sampled cells."""

    chains: int
    steps: int
    rhat: float
    effective_draws: float
    error: float
    converged: bool
    missed: dict[Target, float | None]
    """The value of each target that it missed."""
    modes: int = 1

    @staticmethod
    def missing(
        rhat: float, effective_draws: float, imprecise: bool, mixed: bool
    ) -> dict[Target, float | None]:
        """The targets that these figures miss. Chains that agree may still have left modes out."""
        missed: dict[Target, float | None] = {}
        if rhat > MOST_RHAT:
            missed["rhat"] = MOST_RHAT
        if effective_draws < LEAST_ESS:
            missed["effective_draws"] = LEAST_ESS
        if not (mixed or missed):
            missed["modes"] = None
        if imprecise:
            missed["error"] = MOST_ERROR
        return missed

    def reason(self, seconds: float) -> str:
        return f"{missed_in_words(self)} {left_open(self)} Raise --time-budget from {seconds:g} s."


@dataclass(frozen=True)
class ImportSummary:
    """How draws were reweighted, and what summaries from another tool could bound."""

    draws: int | None
    pareto_k: float | None = None
    box_mass: float = 0.0
    needs_tail_ratio: bool = False
    largest_tail_ratio: float | None = None
    chains: int | None = None
    rhat: float | None = None
    effective_draws: float | None = None
    withheld: str | None = None
    """Why nothing may rest on the draws, if their chains have not mixed."""


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """What is known of each row of a posterior, or of a pair of them, besides its moments."""

    nonconjugate: Bools
    """Rows that are not an independent Dirichlet of the prior plus the counts."""
    unconverged: Bools
    """Rows whose chains did not mix."""
    imprecise: Bools
    """Rows whose chains may have mixed, but whose means are not yet precise enough."""
    unidentified: Bools
    relabelled: Floats
    """The share of draws in another labelling of the hidden nodes. For a pair it is the difference
    of the two shares: the part of the distance that is only about which state is called what."""
    notes: tuple[str, ...] = ()
    sampling: ChainSummary | None = None
    imported: ImportSummary | None = None

    @classmethod
    def of(cls, nonconjugate: Bools, gaps: "Gaps | None" = None) -> Self:
        """The diagnostics of a posterior that needed no chains."""
        none = np.zeros(len(nonconjugate), bool)
        unidentified = gaps.identification.unidentified if gaps else none
        notes = gaps.notes if gaps else ()
        return cls(nonconjugate, none, none, unidentified, np.zeros(len(none)), notes)

    @property
    def withheld(self) -> str | None:
        """Why no figure at all may be given, if the posterior is imported chains that differ."""
        return self.imported.withheld if self.imported else None

    def together_with(self, other: "Diagnostics") -> "Diagnostics":
        return Diagnostics(
            self.nonconjugate | other.nonconjugate,
            self.unconverged | other.unconverged,
            self.imprecise | other.imprecise,
            self.unidentified | other.unidentified,
            np.abs(self.relabelled - other.relabelled),
            tuple(dict.fromkeys(self.notes + other.notes)),
            _worst([one.sampling for one in (self, other) if one.sampling]),
            self.imported,
        )

    @property
    def why_unmixed(self) -> str | None:
        """The targets that were missed and the remedy, if some row did not mix."""
        if self.sampling and self.unconverged.any():
            return f"{missed_in_words(self.sampling)} Raise --time-budget."
        return self.withheld

    def refuse_unconverged(self) -> None:
        """For verbs whose output has no place to say that a figure is undecided."""
        if reason := self.why_unmixed:
            raise InputError(f"there is no result to trust. {reason}")


def _worst(summaries: Sequence[ChainSummary]) -> ChainSummary | None:
    if not summaries:
        return None
    return replace(
        min(summaries, key=lambda summary: summary.effective_draws),
        rhat=max(summary.rhat for summary in summaries),
        modes=max(summary.modes for summary in summaries),
        error=max(summary.error for summary in summaries),
        converged=all(summary.converged for summary in summaries),
        missed={name: target for one in summaries for name, target in one.missed.items()},
    )


@dataclass(frozen=True, eq=False)
class Posterior(ABC):
    """The distribution of all the tables given the data. `posterior.updating` makes one."""

    prior: Prior
    data: Data
    gaps: "Gaps | None"

    @cached_property
    @abstractmethod
    def moments(self) -> Moments: ...

    @cached_property
    @abstractmethod
    def diagnostics(self) -> Diagnostics: ...

    @abstractmethod
    def draws(self, rows: Ints, count: int, seed: int) -> Draws:
        """Draws of these rows: `count` in each batch, or `most_draws` if that is fewer."""

    @property
    def most_draws(self) -> float:
        """How many different draws it can give in each batch."""
        return math.inf

    @property
    def all_rows(self) -> Ints:
        return np.arange(self.data.network.layout.rows)

    @cached_property
    def like_dirichlet(self) -> Floats:
        """The parameters of the Dirichlet that is most like it, under the fitted labels."""
        counts = self.moments.counts * ~self.data.network.given_cells
        return self.prior.stand_in(counts) + counts

    def completed_counts(self) -> Floats:
        """The counts of all the records, with their gaps filled by one draw from the posterior.

        If prior and model are right, records completed so are distributed as complete ones are. So
        a test on them keeps its rate of false alarms.
        """
        return self.data.counts

    def labelled_like(self, reference: Floats) -> Self:
        """The same, with any hidden labels that can swap aligned to these tables."""
        return self

    @cached_property
    def fitted_draws(self) -> Floats:
        """Equally weighted draws of θ under the labels of `moments.fitted`, as draws × cells."""
        cells = self.data.network.layout.cells
        count = int(np.clip(_FITTED_VALUES / BATCHES / cells, 32, 1024))
        return np.exp(self.draws(self.all_rows, count, 0).logs()).reshape(-1, cells)

    def row_draws(self, cells: Ints, count: int, rng: np.random.Generator) -> Floats:
        """Draws of the possible cells of one row, under the labels of `moments.fitted`."""
        return self.fitted_draws[np.ix_(evenly(count, len(self.fitted_draws)), cells)]

    def mean_roots(self) -> Floats:
        """E√θ for each cell, under the labels of `moments.fitted`."""
        # The mean is known better than these draws know it, and √θ rises and falls with θ.
        theta = self.fitted_draws
        ratio = self.moments.fitted / np.maximum(theta.mean(axis=0), 1e-300)
        return np.sqrt(theta).mean(axis=0) * np.sqrt(ratio)


_Side = TypeVar("_Side", bound=Posterior)


def with_matching_labels(first: _Side, second: _Side) -> tuple[_Side, _Side]:
    """The two, with one that is spread over several labellings aligned to the other."""
    if first is second:
        return first, second
    if second.diagnostics.relabelled.any():
        return first, second.labelled_like(first.moments.fitted)
    if first.diagnostics.relabelled.any():
        return first.labelled_like(second.moments.fitted), second
    return first, second
