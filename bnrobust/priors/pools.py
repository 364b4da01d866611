"""Several experts' Dirichlet priors, pooled.

An expert who is silent on a row has no vote on it, and one who gives weight to a zero opens it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from bnrobust.ldr.dirichlet import log_beta, log_draws
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.priors.dirichlet import DirichletPrior, of_counts, tilted_counts
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats, Ints

_AS_ZERO = limits.PSEUDO_COUNTS[0]
"""The pseudo-count with which an expert keeps a zero that another opens."""


def votes_of(experts: Sequence[DirichletPrior]) -> Bools:
    """Who has a vote on each row, as experts × rows. If nobody answers, all their defaults do."""
    silent = np.array([expert.omitted for expert in experts])
    return ~silent | silent.all(axis=0)


def openers(network: Network, experts: Sequence[DirichletPrior]) -> dict[int, Ints]:
    """For each zero of the tables or of an expert that the pool allows, the experts who open it."""
    votes = votes_of(experts)[:, network.layout.row_of]
    allows = np.array([expert.support for expert in experts])
    zeros = (votes & ~allows).any(axis=0) | (network.probabilities == 0)
    opens = votes & allows & zeros & ~network.given_cells
    cells = np.flatnonzero(opens.any(axis=0)).tolist()
    return {cell: np.flatnonzero(opens[:, cell]) for cell in cells}


def _shares(weights: Floats, votes: Bools) -> Floats:
    """Each expert's share of each row."""
    return weights[:, None] * votes / (weights @ votes)


def logarithmic_pool(
    network: Network, experts: Sequence[DirichletPrior], weights: Floats
) -> DirichletPrior:
    """∏ fₖ^wₖ is the Dirichlet with the weighted pseudo-counts of those who vote."""
    shares = _shares(weights, votes_of(experts))[:, network.layout.row_of]
    counts = (shares * [expert.counts for expert in experts]).sum(axis=0)
    omitted = np.all([expert.omitted for expert in experts], axis=0)
    return replace(of_counts(network, counts), omitted=omitted)


def linear_pool(
    network: Network, experts: Sequence[DirichletPrior], weights: Floats, by_row: bool
) -> "MixturePrior":
    """The mixture of the Dirichlets of those who vote."""
    layout = network.layout
    votes = votes_of(experts)
    counts = np.array([expert.counts for expert in experts])
    shares = _shares(weights, votes)[:, layout.row_of]
    mean = (shares * layout.normalise(counts)).sum(axis=0)
    strength = (shares * layout.total(counts)).sum(axis=0)
    counts = np.where(shares > 0, counts, mean * strength)
    counts = np.where(mean > 0, np.maximum(counts, _AS_ZERO), 0.0)
    return MixturePrior(layout, counts, votes, weights, by_row, ~network.rows_of_kind("given"))


@dataclass(frozen=True, eq=False)
class Weighing:
    """The experts of a linear pool, weighed by a term for each of them in each row.

    In a pool by network, the expert who is right leaves a row that they omit to the pool of those
    who answer it. So each row alone has the same prior in both kinds of pool.
    """

    prior: "MixturePrior"
    log_terms: Floats
    """As … × experts × rows."""

    @cached_property
    def _voted(self) -> Floats:
        with np.errstate(divide="ignore"):
            return self.log_terms * self.prior.judged + np.log(self.prior.shares)

    @cached_property
    def _pooled(self) -> Floats:
        return special.logsumexp(self._voted, axis=-2, keepdims=True)

    @cached_property
    def _whole(self) -> Floats:
        terms = self.log_terms
        if not self.prior.votes.all():
            terms = np.where(self.prior.votes, terms, self._pooled)
        return (terms * self.prior.judged).sum(axis=-1) + np.log(self.prior.weights)

    @property
    def log_totals(self) -> Floats:
        """The log of the weighted sum of the terms, in each block."""
        if self.prior.by_row:
            return self._pooled[..., 0, :]
        return special.logsumexp(self._whole, axis=-1, keepdims=True)

    @cached_property
    def overall(self) -> Floats:
        """In a pool by network, the chance that each expert is right."""
        return special.softmax(self._whole, axis=-1)

    @cached_property
    def _among_voters(self) -> Floats:
        return special.softmax(self._voted, axis=-2)

    @cached_property
    def by_row(self) -> Floats:
        """The chance that each row comes from each expert, as … × experts × rows."""
        if self.prior.by_row:
            return self._among_voters
        overall = self.overall[..., None]
        left = (overall * ~self.prior.votes).sum(axis=-2, keepdims=True)
        return overall * self.prior.votes + left * self._among_voters

    def choose(self, rows: Ints, count: int, rng: np.random.Generator) -> Ints:
        """Draws of the expert from whom each of these rows comes, as draws × rows."""
        if self.prior.by_row:
            return _drawn_experts(self._among_voters[..., rows], count, rng)
        right = _drawn_experts(self.overall[..., None], count, rng)
        if self.prior.votes.all():
            return np.broadcast_to(right, (count, len(rows)))
        stand_ins = _drawn_experts(self._among_voters[..., rows], count, rng)
        return np.where(self.prior.votes[right, rows], right, stand_ins)


def _drawn_experts(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    ends = chances[..., :-1, :].cumsum(axis=-2)
    return (ends <= rng.random((count, 1, chances.shape[-1]))).sum(axis=1)


@dataclass(frozen=True, eq=False)
class MixturePrior:
    """Σ wₖ fₖ: one expert is right about each row, or about the whole network."""

    layout: Layout
    experts: Floats
    """The pseudo-counts, as experts × cells. A row without a vote holds the pool's mean."""
    votes: Bools
    """As experts × rows."""
    weights: Floats
    by_row: bool
    judged: Bools
    """The rows that have a prior, which are all but those of given conditions."""
    notes: tuple[str, ...] = ()

    @property
    def support(self) -> Bools:
        return self.experts[0] > 0

    @property
    def disputed(self) -> Bools:
        """The cells that are exactly zero if some experts are right."""
        return (self.experts == _AS_ZERO).any(axis=0)

    @property
    def blocks(self) -> Ints:
        return np.arange(self.layout.rows) * self.by_row

    @cached_property
    def shares(self) -> Floats:
        """Each expert's share of each row, before any records."""
        return _shares(self.weights, self.votes)

    def given_counts(self, counts: Floats) -> Weighing:
        """The experts, weighed by their chances of the records."""
        experts, before = self._opened
        chances = [log_beta(self.layout, own, counts) for own in experts]
        return Weighing(self, np.stack(chances, axis=-2) - before)

    @cached_property
    def _opened(self) -> tuple[Floats, Floats]:
        """The experts with a tiny count for each zero, which records may contradict, and log B."""
        experts = np.maximum(self.experts, 1e-300)
        return experts, log_beta(self.layout, experts, np.zeros(self.layout.cells))

    @cached_property
    def _log_norms(self) -> Floats:
        return log_beta(self.layout, self.experts, np.zeros(self.layout.cells))

    def given_tables(self, logs: Floats) -> Weighing:
        """The experts, weighed by their densities at log θ."""
        logs = np.maximum(logs, -1e100)
        powers = self.experts * (self.experts > _AS_ZERO)
        terms = [self.layout.sum(logs * own) for own in powers]
        return Weighing(self, np.stack(terms, axis=-2) - self._log_norms)

    def log_density(self, logs: Floats) -> Floats:
        by_block = self.given_tables(logs).log_totals
        if self.by_row:
            return by_block
        # One row that can vary carries the density of the whole network.
        carrier = (self.judged & (self.layout.sum(self.support) > 1)).argmax()
        return by_block * (np.arange(self.layout.rows) == carrier)

    def log_normaliser(self, rows: Bools) -> float:
        return 0.0

    def slopes(self, log_low: Floats, log_high: Floats) -> tuple[Floats, Floats]:
        voted = np.where(self.votes[:, self.layout.row_of], self.experts, np.nan)
        return np.nanmin(voted, axis=0), np.nanmax(voted, axis=0)

    def posterior_draws(
        self, rows: Ints, weighing: Weighing, counts: Floats, count: int, rng: np.random.Generator
    ) -> Floats:
        """log θ in some rows, given counts and the experts as those weigh them."""
        layout = self.layout.of_rows(rows)
        cells = self.layout.cells_of(rows)
        pseudo_counts = self.experts[weighing.choose(rows, count, rng)[:, layout.row_of], cells]
        return log_draws(layout, pseudo_counts + counts[..., cells], rng)

    def update(self, logs: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        weighing = self.given_counts(counts)
        return self.posterior_draws(np.arange(self.layout.rows), weighing, counts, len(logs), rng)

    def log_draws(self, count: int, rng: np.random.Generator, rows: Ints | None = None) -> Floats:
        rows = np.arange(self.layout.rows) if rows is None else rows
        return self.posterior_draws(rows, self._unweighed, np.zeros(self.layout.cells), count, rng)

    @cached_property
    def _unweighed(self) -> Weighing:
        return Weighing(self, np.zeros(self.votes.shape))

    def mean(self) -> Floats:
        means = self.layout.normalise(self.experts)
        return (self.shares[:, self.layout.row_of] * means).sum(axis=0)

    def stand_in(self, counts: Floats) -> Floats:
        shares = self.given_counts(np.round(counts)).by_row[:, self.layout.row_of]
        return (shares * self.experts).sum(axis=0)

    def tilted(self, factors: Floats) -> "MixturePrior":
        return replace(self, experts=tilted_counts(self.layout, self.experts, factors))

    def scaled(self, network: Network, factor: float) -> "MixturePrior":
        """Every expert is that much surer, and keeps the same weight and the same zeros."""
        experts = [of_counts(network, e).scaled(network, factor).counts for e in self.experts]
        return replace(self, experts=np.where(self.experts > _AS_ZERO, experts, self.experts))
