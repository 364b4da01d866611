"""An independence move between modes (Tierney, 1994).

It proposes θ from the Dirichlets of some mode's expected counts, and accepts on the likelihood with
the missing cells summed out. So it is exact, however roughly the modes were weighed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bnrobust.inference.circuit.kernels import Scratch, log_likelihood, scratch_at
from bnrobust.inference.circuit.making import Wiring
from bnrobust.ldr.dirichlet import log_beta
from bnrobust.ldr.pair import dirichlet_moments
from bnrobust.posterior.mcmc.moves.dirichlet import draw_dirichlets
from bnrobust.posterior.mcmc.state import State, Target
from bnrobust.posterior.modes import Landscape, Mode
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.compiled import compiled

# Incomplete records are worth less than their expected counts, by a share that is not known.
# These are the shares that are tried, and how often.
_WORTH = {1.0: 0.6, 0.75: 0.25, 0.4: 0.15}
_MOST_PEAKS = 96
# A draw of a cell with a smaller parameter may underflow, so no density may depend on its value.
_LEAST_PARAMETER = 0.05


class Jumps(NamedTuple):
    """A mixture of product Dirichlets over the rows in which the modes differ."""

    cells: Ints
    offsets: Ints
    """The layout of those cells."""
    prior: Floats
    counts: Floats
    """What each component adds to the prior, as components × those cells."""
    cumulative: Floats
    """The running total of the components' weights."""
    log_scales: Floats
    """The log of each component's weight over its normalising constant."""
    mode: Ints
    """The mode that each component belongs to."""

    def shares(self, theta: Floats) -> Floats:
        """The share of these draws of the circuit's cells that lies in each mode."""
        terms = np.log(np.maximum(theta[:, self.cells], 1e-300)) @ self.counts.T + self.log_scales
        return np.bincount(self.mode[terms.argmax(axis=1)]) / len(theta)


_NONE = np.zeros(0, np.int64)
NO_JUMPS = Jumps(_NONE, _NONE, np.zeros(0), np.zeros((0, 0)), np.zeros(0), np.zeros(0), _NONE)


def jumps_between(landscape: Landscape, modes: Sequence[Mode]) -> Jumps:
    """The proposal for these modes under all their labellings. A single mode needs none."""
    if len(modes) < 2:
        return NO_JUMPS
    # If there are too many, each mode keeps its best labellings.
    each = max(_MOST_PEAKS // len(modes), 1)
    peaks = [(number, peak) for number, m in enumerate(modes) for peak in m.labellings[:each]]
    counts = np.array([peak.counts for _, peak in peaks])
    whole = landscape.circuit.layout
    means, sds = dirichlet_moments(whole, landscape.prior + counts)
    rows = np.flatnonzero(whole.any(np.ptp(means, axis=0) > sds.min(axis=0)))
    if not rows.size:
        return NO_JUMPS

    layout = whole.of_rows(rows)
    cells = whole.cells_of(rows)
    prior = landscape.prior[cells]
    counts = np.concatenate([worth * counts[:, cells] for worth in _WORTH])
    counts[prior + counts < _LEAST_PARAMETER] = 0.0
    # The masses are rough, so the weights are kept nearer to each other than they are.
    of_peaks = special.softmax([peak.log_mass / 2 for _, peak in peaks])
    weights = np.outer(list(_WORTH.values()), of_peaks).ravel()
    log_scales = np.log(weights) - log_beta(layout, prior[None], counts).sum(axis=1)
    mode = np.tile([number for number, _ in peaks], len(_WORTH))
    counts = np.ascontiguousarray(counts)
    return Jumps(cells, layout.offsets, prior, counts, weights.cumsum(), log_scales, mode)


@compiled
def _log_weight(wiring: Wiring, jumps: Jumps, work: Scratch, spare: Floats) -> float:
    """The log of the posterior density over the proposal's, in which the prior cancels."""
    terms = jumps.log_scales.copy()
    for place in range(len(jumps.cells)):
        log_theta = np.log(max(work.values[jumps.cells[place] + 1], 1e-300))
        for component in range(len(terms)):
            terms[component] += jumps.counts[component, place] * log_theta
    top = -np.inf
    for term in terms:
        top = max(top, term)
    total = 0.0
    for term in terms:
        total += np.exp(term - top)
    return log_likelihood(wiring, work, spare) - top - np.log(total)


@compiled
def jump(
    wiring: Wiring, jumps: Jumps, work: Scratch, spare: Floats, rng: np.random.Generator
) -> bool:
    """Try to replace the θ in `work` by one near some mode. False if that is rejected."""
    point = rng.random()
    component = 0
    while component < len(jumps.cumulative) - 1 and jumps.cumulative[component] < point:
        component += 1
    other = np.empty(len(jumps.cells))
    draw_dirichlets(jumps.offsets, jumps.prior, jumps.counts[component], other, rng)

    before = _log_weight(wiring, jumps, work, spare)
    _exchange(work.values, jumps.cells, other)
    if -rng.standard_exponential() < _log_weight(wiring, jumps, work, spare) - before:
        return True
    _exchange(work.values, jumps.cells, other)
    return False


@compiled
def _exchange(values: Floats, cells: Ints, other: Floats) -> None:
    for place in range(len(cells)):
        values[cells[place] + 1], other[place] = other[place], values[cells[place] + 1]


@compiled
def _jump_each(
    wiring: Wiring,
    jumps: Jumps,
    work: Scratch,
    rng: np.random.Generator,
    lines: Floats,
    moved: Bools,
) -> None:
    spare = np.empty(len(work.values))
    for line in range(len(lines)):
        for cell in range(lines.shape[1]):
            work.values[cell + 1] = lines[line, cell]
        moved[line] = jump(wiring, jumps, work, spare, rng)
        for cell in range(lines.shape[1]):
            lines[line, cell] = work.values[cell + 1]


def on_circuit(state: State, rng: np.random.Generator) -> None:
    if len(state.jumps.cells):
        jump(state.wiring, state.jumps, state.work, state.spare, rng)


def on_tables(target: Target, logs: Floats, rng: np.random.Generator) -> Floats:
    """Try a jump from each line of log θ, under any prior.

    The jumps were made for a Dirichlet that stands in for the prior. One that it accepts must pass
    a second test, on the ratio of the two (delayed acceptance: Christen and Fox, 2005).
    """
    circuit = target.circuit
    jumps = target.jumps
    if not jumps.cells.size:
        return logs
    lines = np.ascontiguousarray(np.exp(logs[:, circuit.cells]))
    moved = np.zeros(len(lines), bool)
    _jump_each(circuit.wiring, jumps, scratch_at(circuit.wiring, lines[0]), rng, lines, moved)
    cells = circuit.cells[jumps.cells]
    possible = jumps.prior > 0
    proposed = logs.copy()
    proposed[:, cells[possible]] = np.log(np.maximum(lines[:, jumps.cells[possible]], 1e-300))
    change = proposed[:, cells[possible]] - logs[:, cells[possible]]
    gain = (target.prior.log_density(proposed) - target.prior.log_density(logs)).sum(axis=1)
    gain -= change @ (jumps.prior - target.whole[cells])[possible]
    accepted = moved & (-rng.standard_exponential(len(logs)) < gain)
    return np.where(accepted[:, None], proposed, logs)
