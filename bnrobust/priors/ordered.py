"""Any prior, restricted to tables in which some cells exceed others.

That multiplies its density by an indicator. If both priors get the same one, their ratio and every
separation stay as they were, but no posterior is conjugate any longer.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnrobust.ldr.dirichlet import log_draws, log_normalise
from bnrobust.ldr.layout import Groups, Layout, grouped
from bnrobust.model.network import Network
from bnrobust.priors.base import Prior, merged_blocks
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.errors import InputError

OUT_OF_ORDER = -1e5
"""The log density that stands for none. It is finite, so that differences of it mean something."""

_LEAST_CHANCE = 0.01
_RULED_OUT = 0.002
_CHANCE_VALUES = 2_000_000
_MEAN_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class OrderedPrior:
    base: Prior
    layout: Layout
    greater: Ints
    lesser: Ints
    """The two cells of each constraint."""

    @property
    def support(self) -> Bools:
        return self.base.support

    @property
    def notes(self) -> tuple[str, ...]:
        return self.base.notes

    @cached_property
    def blocks(self) -> Ints:
        leaders = np.tile(np.arange(self.layout.rows), (len(self.greater), 1))
        rows = self.layout.row_of
        leaders[np.arange(len(leaders)), rows[self.greater]] = rows[self.lesser]
        return merged_blocks([self.base.blocks, *leaders])

    @cached_property
    def _constrained(self) -> Ints:
        """The rows that the constraints name."""
        return np.unique(self.layout.row_of[[*self.greater, *self.lesser]])

    @cached_property
    def _linked(self) -> Ints:
        """All the rows of the blocks that have a constraint."""
        return np.flatnonzero(np.isin(self.blocks, self.blocks[self._constrained]))

    @cached_property
    def _by_block(self) -> Groups:
        """A matrix that takes each row to the first row of its block."""
        return grouped(self.blocks, self.layout.rows).T

    def _broken(self, logs: Floats, cells: Ints | None = None) -> Floats:
        """The constraints that each line breaks, counted at the first row of their block."""
        ends = np.array([self.greater, self.lesser])
        greater, lesser = ends if cells is None else np.searchsorted(cells, ends)
        of_block = grouped(self.blocks[self.layout.row_of[self.greater]], self.layout.rows)
        return (of_block @ (logs[:, greater] <= logs[:, lesser]).T).T

    def holds(self, logs: Floats) -> Bools:
        """Whether each line meets every constraint."""
        return self._broken(logs).sum(axis=1) == 0

    def log_density(self, logs: Floats) -> Floats:
        return self.base.log_density(logs) + OUT_OF_ORDER * self._broken(logs)

    def chances(self, values: int) -> Floats:
        """For each block with a constraint, the unrestricted prior's chance of its order."""
        cells = self.layout.cells_of(self._constrained)
        count = min(values // len(cells), values // self.layout.rows)
        logs = self.base.log_draws(max(count, 2000), np.random.default_rng(0), self._constrained)
        return (self._broken(logs, cells) == 0).mean(axis=0)[
            np.unique(self.blocks[self._constrained])
        ]

    def contradictions(self, network: Network, counts: Floats) -> Iterator[str]:
        """A note on each constraint that these counts, on their own, all but rule out."""
        layout = self.layout.of_rows(self._constrained)
        cells = self.layout.cells_of(self._constrained)
        parameters = (counts + self.support)[cells]
        logs = log_draws(layout, np.tile(parameters, (_MEAN_DRAWS, 1)), np.random.default_rng(0))
        for pair in zip(self.greater, self.lesser):
            greater, lesser = places = np.searchsorted(cells, pair)
            if np.mean(logs[:, greater] > logs[:, lesser]) < _RULED_OUT:
                stated = " > ".join(f"P({network.cell_name(cell)})" for cell in pair)
                shown = " and ".join(f"{p:.1%}" for p in layout.normalise(parameters)[places])
                yield (
                    f"The records contradict the order {stated}: alone they give {shown}. It "
                    "forces the two together, which distorts the figures and slows the sampler. "
                    "Check that it points the right way."
                )

    def log_normaliser(self, rows: Bools) -> float:
        return self.base.log_normaliser(rows) + float(np.log(self.chances(_CHANCE_VALUES)).sum())

    def slopes(self, log_low: Floats, log_high: Floats) -> tuple[Floats, Floats]:
        return self.base.slopes(log_low, log_high)

    def log_draws(self, count: int, rng: np.random.Generator, rows: Ints | None = None) -> Floats:
        """By rejection, block by block."""
        rows = np.arange(self.layout.rows) if rows is None else rows
        drawn = np.union1d(rows, self._constrained)
        cells = self.layout.cells_of(drawn)
        block_of = self.blocks[self.layout.row_of[cells]]
        logs = self.base.log_draws(count, rng, drawn)
        pending = np.arange(count)
        while pending.size:
            again = self._broken(logs[pending], cells)[:, block_of] > 0
            lines = again.any(axis=1)
            pending = pending[lines]
            if pending.size:
                fresh = self.base.log_draws(len(pending), rng, drawn)
                logs[pending] = np.where(again[lines], fresh, logs[pending])
        return logs[:, np.searchsorted(cells, self.layout.cells_of(rows))]

    def update(self, logs: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        """The unrestricted prior's step, undone in any block that it puts out of order."""
        block_of = self.blocks[self.layout.row_of]
        outside = self._broken(logs)[:, block_of] > 0
        if outside.any():  # Only a chain's start can be.
            logs = np.where(outside, self.log_draws(len(logs), rng), logs)
        proposed = self.base.update(logs, counts, rng)
        logs = np.where(self._broken(proposed)[:, block_of] > 0, logs, proposed)
        return self._walk(logs, counts, rng)

    def _walk(self, logs: Floats, counts: Floats, rng: np.random.Generator) -> Floats:
        """A random walk on the logits, for when the records press against a constraint."""
        layout = self.layout
        rows = self._linked
        cells = layout.cells_of(rows)
        sizes = 10 ** rng.uniform(-1.5, 0.3, (len(logs), 1)) / np.sqrt(1 + counts[..., cells])
        # A block's other rows are held up with the constrained ones, so a few walk too.
        walking = np.isin(rows, self._constrained) | (
            rng.random((len(logs), len(rows))) < 3 / len(rows)
        )
        sizes = sizes * walking[:, layout.of_rows(rows).row_of]
        proposed = logs.copy()
        moved = logs[:, cells] + sizes * rng.standard_normal((len(logs), len(cells)))
        # Raising both sides of a constraint at once slides along it.
        named = np.isin(cells, [*self.greater, *self.lesser])
        records = np.atleast_2d(counts)[:, cells[named]].sum(axis=1, keepdims=True)
        moved += named * rng.standard_normal((len(logs), 1)) * 2 / np.sqrt(1 + records)
        proposed[:, cells] = log_normalise(layout.of_rows(rows), moved)
        change = np.maximum(proposed, -1e100) - np.maximum(logs, -1e100)
        gain = self.log_density(proposed) - self.log_density(logs) + layout.sum(counts * change)
        accepted = -rng.standard_exponential(gain.shape) < gain @ self._by_block
        return np.where(accepted[:, self.blocks[layout.row_of]], proposed, logs)

    def mean(self) -> Floats:
        rows = self._linked
        draws = self.log_draws(_MEAN_DRAWS, np.random.default_rng(0), rows)
        mean = self.base.mean().copy()
        mean[self.layout.cells_of(rows)] = np.exp(draws).mean(axis=0)
        return mean

    def stand_in(self, counts: Floats) -> Floats:
        return self.base.stand_in(counts)

    def scaled(self, network: Network, factor: float) -> "OrderedPrior":
        return replace(self, base=self.base.scaled(network, factor)).checked()

    def tilted(self, factors: Floats) -> "OrderedPrior":
        return replace(self, base=self.base.tilted(factors)).checked()

    def checked(self) -> "OrderedPrior":
        """The prior, unless so little is left of it that it cannot be drawn from."""
        if self.chances(_CHANCE_VALUES // 100).min() < _LEAST_CHANCE:
            raise InputError(
                f"a prior gives this order a chance of less than {_LEAST_CHANCE:.0%}. Check that "
                "the constraints point the right way, and that the hidden states are named as in "
                "the prior."
            )
        return self
