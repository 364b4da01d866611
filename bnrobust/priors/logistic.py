"""Logistic-normal priors: each row is the softmax of normals centred on the table's logarithms.

Rows may also share normal *factors*, which makes them dependent.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from bnrobust.ldr.dirichlet import log_normalise
from bnrobust.ldr.layout import Layout, grouped
from bnrobust.model.network import Network
from bnrobust.priors.base import local_dirichlet, merged_blocks
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError

CONTRADICTED_ZERO = 1e-4
_MOST_FACTORS = 2000
_MEAN_DRAWS = 4000

Tie = tuple[Bools, float]
"""The cells whose logits share one normal, and its sd."""


@dataclass(frozen=True, eq=False)
class LogisticPrior:
    layout: Layout
    support: Bools
    centre: Floats
    sd: float
    loadings: sparse.csr_array
    """How much each factor adds to each logit, as factors × cells."""
    notes: tuple[str, ...] = ()

    @cached_property
    def blocks(self) -> Ints:
        leaders = [np.arange(self.layout.rows)]
        for cells in np.split(self.loadings.indices, self.loadings.indptr[1:-1]):
            rows = self.layout.row_of[cells]
            leaders.append(leaders[0].copy())
            leaders[-1][rows] = rows[:1]
        return merged_blocks(leaders)

    @cached_property
    def _width(self) -> Floats:
        return self.layout.total(self.support)

    def _centred(self, values: Floats) -> Floats:
        """The values less their row's mean, since a constant added to a row leaves θ alone."""
        values = np.where(self.support, values, 0.0)
        return (values - self.layout.total(values) / self._width) * self.support

    @cached_property
    def _factor_covariance(self) -> Floats:
        """The covariance of the factors given θ."""
        in_rows = self.loadings @ grouped(self.layout.row_of, self.layout.rows).T
        shifts = in_rows.multiply(1 / self.layout.sum(self.support)) @ in_rows.T
        gram = (self.loadings @ self.loadings.T - shifts).toarray()
        return np.linalg.inv(np.eye(len(gram)) + gram / self.sd**2)

    @cached_property
    def _factor_root(self) -> Floats:
        return np.linalg.cholesky(self._factor_covariance)

    def _factors(self, deviations: Floats) -> Floats:
        """The mean of the factors, given how far the centred logits are from the centre."""
        return (self.loadings @ deviations.T).T @ self._factor_covariance / self.sd**2

    def _slope(self, logs: Floats) -> Floats:
        deviations = self._centred(logs - self.centre)
        if self.loadings.shape[0]:
            deviations = deviations - self._centred(self._factors(deviations) @ self.loadings)
        return -deviations / self.sd**2

    def log_density(self, logs: Floats) -> Floats:
        logs = np.maximum(logs, -1e100)
        return self.layout.sum(self._centred(logs - self.centre) * self._slope(logs)) / 2

    def log_normaliser(self, rows: Bools) -> float:
        # A row's k centred logits fill a space of k − 1 dimensions, in which a volume is √k times
        # smaller than in the measure of `log_density`.
        states = self.layout.sum(self.support)[rows]
        by_row = (states - 1) * np.log(2 * np.pi * self.sd**2) + np.log(states)
        return float(by_row.sum() - np.linalg.slogdet(self._factor_covariance)[1]) / 2

    def slopes(self, log_low: Floats, log_high: Floats) -> tuple[Floats, Floats]:
        half = np.where(self.support, log_high - log_low, 0.0) / 2
        within = half + (self.layout.total(half) - 2 * half) / self._width
        # The factors' part of the precision matrix, bounded term by term.
        spread = half + self.layout.total(half) / self._width
        shared = (
            (np.abs(self._factor_covariance) @ (self.loadings @ spread))
            @ self.loadings
            / self.sd**2
        )
        reach = (
            (within + shared + self.layout.total(shared) / self._width) / self.sd**2 * self.support
        )
        middle = self._slope((log_low + log_high) / 2)
        return middle - reach, middle + reach

    def _logs(self, normals: Floats) -> Floats:
        return log_normalise(self.layout, np.where(self.support, normals, -np.inf))

    def log_draws(self, count: int, rng: np.random.Generator, rows: Ints | None = None) -> Floats:
        rows = np.arange(self.layout.rows) if rows is None else rows
        cells = self.layout.cells_of(rows)
        loadings = self.loadings[:, cells]
        loadings = loadings[np.flatnonzero(np.diff(loadings.indptr))]
        shared = rng.standard_normal((count, loadings.shape[0])) @ loadings
        normals = self.centre[cells] + shared + self.sd * rng.standard_normal((count, len(cells)))
        normals[:, ~self.support[cells]] = -np.inf
        return log_normalise(self.layout.of_rows(rows), normals)

    def update(self, logs: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        if not self.loadings.shape[0]:
            return self._given_centre(logs, self.centre, counts, rng)
        factors = self._factors(self._centred(logs - self.centre))
        factors += rng.standard_normal(factors.shape) @ self._factor_root.T
        # The same move on both sides keeps the whole step reversible.
        logs, factors = self._shifted(logs, factors, counts, rng)
        logs = self._given_centre(logs, self.centre + factors @ self.loadings, counts, rng)
        return self._shifted(logs, factors, counts, rng)[0]

    @cached_property
    def _block_of_factor(self) -> Ints:
        first_cells = self.loadings.indices[self.loadings.indptr[:-1]]
        return self.blocks[self.layout.row_of[first_cells]]

    def _shifted(
        self, logs: Floats, factors: Floats, counts: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Move the factors and take the logits along, since θ pins them if they are the wider.

        The proposal keeps their prior (Crank-Nicolson), so only the likelihood decides.
        """
        layout = self.layout
        information = (self.loadings**2 @ np.atleast_2d(layout.total(counts)).T).T / 6
        size = 10 ** rng.uniform(-0.3, 0.5, (len(logs), 1)) / np.sqrt(1 + information)
        size = np.minimum(size, 1.0)
        proposed = np.sqrt(1 - size**2) * factors + size * rng.standard_normal(factors.shape)
        moved = self._logs(logs + (proposed - factors) @ self.loadings)
        gain = layout.sum(counts * (np.maximum(moved, -1e100) - np.maximum(logs, -1e100)))
        by_block = (grouped(self.blocks, layout.rows) @ gain.T).T
        accepted = -rng.standard_exponential(by_block.shape) < by_block
        return (
            np.where(accepted[:, self.blocks[layout.row_of]], moved, logs),
            np.where(accepted[:, self._block_of_factor], proposed, factors),
        )

    def _given_centre(
        self, logs: Floats, centre: Floats, counts: Floats, rng: np.random.Generator
    ) -> Floats:
        """Given each row's level and a Gamma variable for each row, the normals are independent
        and log-concave. This draws those two, and then moves the normals."""
        layout = self.layout
        logs = np.where(self.support, logs, 0.0)
        width = layout.sum(self.support)
        level = layout.sum((centre - logs) * self.support) / width
        level += self.sd * rng.standard_normal(level.shape) / np.sqrt(width)

        gamma = rng.standard_gamma(np.broadcast_to(layout.sum(counts), level.shape))
        log_rate = np.log(np.maximum(gamma, 1e-300)) - level
        normals = logs + level[:, layout.row_of]
        moved = _metropolis(normals, centre, self.sd, counts, log_rate[:, layout.row_of], rng)
        return self._logs(moved)

    def mean(self) -> Floats:
        return np.exp(self.log_draws(_MEAN_DRAWS, np.random.default_rng(0))).mean(axis=0)

    def stand_in(self, counts: Floats) -> Floats:
        layout = self.layout
        precision = np.maximum(layout.sum(self.support) - 1, 1e-9) / self.sd**2

        def slope_and_strength(theta: Floats) -> tuple[Floats, Floats]:
            spread = np.maximum(layout.sum(theta * layout.rest(theta)), 1e-9)
            return self._slope(np.log(np.where(theta > 0, theta, 1.0))), precision / spread

        start = np.exp(self._logs(self.centre))
        return local_dirichlet(layout, start, counts, slope_and_strength)

    def tilted(self, factors: Floats) -> "LogisticPrior":
        return replace(self, centre=self.centre + np.log(factors))

    def scaled(self, network: Network, factor: float) -> "LogisticPrior":
        """Raising a normal density to a power divides its variance by that power."""
        return replace(self, sd=self.sd / factor**0.5, loadings=self.loadings / factor**0.5)


def _metropolis(
    now: Floats,
    centre: Floats,
    sd: float,
    counts: Floats,
    log_rate: Floats,
    rng: np.random.Generator,
) -> Floats:
    """One step for each x with the density N(x | centre, sd²) · exp(counts·x − rate·eˣ).

    The proposal is a logistic curve fitted at the peak, which Wright's ω gives in closed form.
    """
    variance = sd**2
    bend = special.wrightomega(log_rate + np.log(variance) + centre + variance * counts)
    peak = np.where(
        bend > 1,
        np.log(np.maximum(bend, 1) / variance) - log_rate,
        centre + variance * counts - bend,
    )
    scale = 0.62 * sd / np.sqrt(1 + bend)

    def log_weight(normal: Floats) -> Floats:
        step = normal - peak
        standard = np.abs(step) / scale
        target = (
            counts * step
            - bend / variance * np.expm1(np.minimum(step, 600))
            - (normal - centre) ** 2 / (2 * variance)
        )
        return target + standard + 2 * np.log1p(np.exp(-standard))

    proposed = peak + scale * rng.logistic(size=now.shape)
    accepted = -rng.standard_exponential(now.shape) < log_weight(proposed) - log_weight(now)
    return np.where(accepted, proposed, now)


def with_ties(network: Network, possible: Bools, sd: float, ties: Sequence[Tie]) -> LogisticPrior:
    if len(ties) > _MOST_FACTORS:
        raise InputError(
            f"it ties {len(ties):,} sets of cells, past the limit of {_MOST_FACTORS:,}."
        )
    least, most = limits.LOGISTIC_SD
    if not all(least <= size <= most for size in (sd, *(size for _, size in ties))):
        raise InputError(f"a standard deviation of logits must lie between {least:g} and {most:g}.")
    table = np.where(network.blank_cells, 1.0, network.probabilities)
    notes = []
    if not network.has_tables:
        notes.append("Where the network has no table, it is centred on equal probabilities.")
    free = possible & ~network.given_cells & (network.layout.total(possible) > 1)
    lines = [sparse.csr_array(size * (cells & free)[None]) for cells, size in ties]
    lines = [line for line in lines if line.nnz]
    loadings = sparse.vstack(lines, format="csr") if lines else sparse.csr_array((0, len(possible)))
    centre = np.log(np.where(table > 0, table, CONTRADICTED_ZERO))
    return LogisticPrior(network.layout, possible, centre, sd, loadings, tuple(notes))


def logistic(network: Network, possible: Bools, sd: float) -> LogisticPrior:
    return with_ties(network, possible, sd, [])


def hierarchy(network: Network, possible: Bools, sd: float, shared_sd: float) -> LogisticPrior:
    """A node's rows share a level for each state."""
    tied = range(network.node_states.cells)
    return with_ties(
        network, possible, sd, [(network.state_of_cell == state, shared_sd) for state in tied]
    )


def correlated(network: Network, possible: Bools, sd: float, shared_sd: float) -> LogisticPrior:
    """The first state of every row of every node shares one error, as from a hopeful expert."""
    first = np.isin(np.arange(len(possible)), network.layout.offsets)
    return with_ties(network, possible, sd, [(first, shared_sd)])
