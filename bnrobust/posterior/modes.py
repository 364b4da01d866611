"""The modes of a posterior with gaps, found by many runs of EM (Dempster, Laird and Rubin, 1977).

R-hat sees only the modes that chains visit, so they are looked for first. The relabellings of a
peak count as one mode, and so do the points of a ridge.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnrobust.inference.circuit.kernels import Scratch, expected_counts, log_likelihood, scratch_at
from bnrobust.inference.circuit.making import Circuit, Wiring
from bnrobust.ldr.dirichlet import log_beta, log_draws
from bnrobust.ldr.pair import dirichlet_moments
from bnrobust.posterior.labels import Swaps, best_labelling, swap_greedily
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.compiled import compiled
from bnrobust.support.parallel import in_threads

# Work is counted in multiplications, of which a core does some hundreds of millions a second.
_FIRST_WORK = 1e8
_MOST_WORK_IN_A_SECOND = 5e7
_FIRST_STARTS = (24, 200)
_MOST_STARTS = 3000
_SHORT_CLIMB = (150, 0.01)
_LONG_CLIMB = (1500, 1e-4)
"""The most steps of EM, and the least gain in log density for which it goes on."""
_TYPICAL_STEPS = 30
# A mode that few starts reach suggests better ones that none did.
_ENOUGH_HITS = 4
_FEWEST_HITS = 2
# The sum over records of the squared gap between two log chances, which is about twice their KL.
_SAME_CHANCES = 4.0
# A mode whose log mass is within this much of the best one's could move a mean.
_NOTABLE = 4.0
_MOST_MODES = 24
_MOST_LABELLINGS = 24
_ANCHORING_SHARE = 0.25


class Peak(NamedTuple):
    """Where one run of EM ended."""

    counts: Floats
    """The counts that the gaps are expected to add there."""
    log_chances: Floats
    """The log chance of each distinct piece of a record."""
    log_mass: float
    """The posterior mass around it up to a constant, by Cheeseman and Stutz's (1996) formula."""


class Mode(NamedTuple):
    labellings: list[Peak]
    """Its peaks under each labelling that has mass, the best first."""
    ends: list[Peak]
    """The runs that ended in it. They may lie far apart along a ridge."""


class Modes(NamedTuple):
    comparable: list[Mode]
    """The modes whose mass may be near the best one's, the best first."""
    others: bool
    """Whether there are also lower ones, in which a chain could be caught."""
    exhausted: bool
    """Whether the best was reached more than once, and no notable one had to be left out."""


@compiled
def _climb(
    wiring: Wiring, prior: Floats, work: Scratch, flow: Floats, steps: int, least_gain: float
) -> None:
    """Move the θ in `work` uphill by EM, on the scale of its logits."""
    theta = work.values[1 : len(prior) + 1]
    before = -np.inf
    for _ in range(steps):
        height = expected_counts(wiring, work, flow)
        for row in range(len(wiring.offsets) - 1):
            total = 0.0
            for cell in range(wiring.offsets[row], wiring.offsets[row + 1]):
                height += prior[cell] * np.log(max(theta[cell], 1e-300))
                total += prior[cell] + flow[cell + 1]
            for cell in range(wiring.offsets[row], wiring.offsets[row + 1]):
                theta[cell] = (prior[cell] + flow[cell + 1]) / total
        if height - before < least_gain:
            break
        before = height


def has_unanchored_rows(circuit: Circuit, counts: Floats) -> bool:
    """Whether some row applies to many records and few of them show it whole.

    Its parents are then as good as hidden, however often other records show them. `counts` are
    the whole families in the network's cells.
    """
    layout = circuit.layout
    shown = counts[circuit.cells]
    work = scratch_at(circuit.wiring, layout.normalise(shown + 1))
    flow = np.empty_like(work.values)
    expected_counts(circuit.wiring, work, flow)
    whole = layout.sum(shown)
    records = whole + layout.sum(flow[1 : len(shown) + 1])
    # Among a few records, chance alone often leaves none whole.
    return bool((whole + 3 * np.sqrt(whole + 1) < _ANCHORING_SHARE * records).any())


@dataclass(frozen=True, eq=False)
class Landscape:
    """The posterior density over a circuit's cells, under a Dirichlet prior."""

    circuit: Circuit
    prior: Floats
    """The pseudo-counts plus the records that show a whole family."""
    swaps: Swaps

    def modes(self, seed: np.random.SeedSequence, seconds: float) -> Modes:
        """Search until each notable mode is reached several times, or about `seconds` are spent.

        The limit is on the work done and not on the clock, so the seed fixes the outcome.
        """
        rng = np.random.default_rng(seed)
        cost = _TYPICAL_STEPS * len(self.circuit.wiring.factors)
        count = int(np.clip(_FIRST_WORK / cost, *_FIRST_STARTS))
        most = min(seconds * _MOST_WORK_IN_A_SECOND / cost, _MOST_STARTS)
        ends: list[Peak] = []
        while True:
            ends += self._from_random_starts(count, rng)
            found = self._grouped(ends)
            least = found.comparable[0].labellings[0].log_mass - _NOTABLE
            hits = min(len(m.ends) for m in found.comparable if m.labellings[0].log_mass > least)
            count = int(min(len(ends), most - len(ends)))
            if hits >= _ENOUGH_HITS or count < 1:
                return found

    def nearest_peak(self) -> Peak:
        """The peak that EM reaches from the prior's mean."""
        return self._peaks_near(np.zeros((1, len(self.prior))), _LONG_CLIMB)[0]

    def _from_random_starts(self, count: int, rng: np.random.Generator) -> list[Peak]:
        # Nearly even rows lead to the widest modes, and extreme ones to others.
        shapes = rng.choice([0.3, 1.0, 4.0], (count, 1)) * (self.prior > 0)
        starts = np.exp(np.maximum(log_draws(self.circuit.layout, shapes, rng), -20)) * (shapes > 0)
        peaks = self._peaks(self.circuit.layout.normalise(starts), _SHORT_CLIMB)
        found = np.array([peak.counts for peak in peaks])
        counts = self._best_labelled(found)
        turned = np.flatnonzero((counts != found).any(axis=1))
        for place, peak in zip(turned, self._peaks_near(counts[turned], _SHORT_CLIMB)):
            peaks[place] = peak
        return peaks

    def _best_labelled(self, counts: Floats) -> Floats:
        """Each line of counts after every swap of labels that the prior prefers."""
        layout = self.circuit.layout
        counts = counts.copy()

        def improves(target: Ints, source: Ints) -> Bools:
            swapped = counts.copy()
            swapped[:, target] = counts[:, source]
            after, before = (log_beta(layout, self.prior[None], c) for c in (swapped, counts))
            return (after - before).sum(axis=1) > 0.5

        swap_greedily(list(self.swaps.moves()), counts, improves)
        return counts

    def _peaks_near(self, counts: Floats, climb: tuple[int, float]) -> list[Peak]:
        return self._peaks(
            self.circuit.layout.normalise(self.prior + counts * (self.prior > 0)), climb
        )

    def _peaks(self, starts: Floats, climb: tuple[int, float]) -> list[Peak]:
        def from_each(lines: Floats) -> list[Peak]:
            return [self._peak(theta, climb) for theta in lines]

        if len(starts) * len(self.circuit.wiring.factors) < _FIRST_WORK / 100:
            return from_each(starts)
        parts = in_threads(from_each, zip(np.array_split(starts, 8)))
        return [peak for part in parts for peak in part]

    def _peak(self, start: Floats, climb: tuple[int, float]) -> Peak:
        wiring = self.circuit.wiring
        work = scratch_at(wiring, start)
        flow = np.empty_like(work.values)
        _climb(wiring, self.prior, work, flow, *climb)
        height = log_likelihood(wiring, work, flow)
        log_chances = flow[wiring.roots]
        expected_counts(wiring, work, flow)
        counts = flow[1 : len(start) + 1].copy()
        entropy = height - counts @ np.log(np.maximum(work.values[1 : len(start) + 1], 1e-300))
        log_mass = entropy + log_beta(self.circuit.layout, self.prior[None], counts[None]).sum()
        return Peak(counts, log_chances, float(log_mass))

    def _same_chances(self, first: Peak, second: Peak) -> bool:
        gaps = first.log_chances - second.log_chances
        return bool(self.circuit.wiring.weights @ gaps**2 < _SAME_CHANCES)

    def _alike(self, first: Peak, second: Peak) -> bool:
        """Whether two peaks are one, but for their labels or for a ridge that joins them."""
        if not self._same_chances(first, second):
            return False
        layout = self.circuit.layout
        mean, sd = dirichlet_moments(layout, self.prior + first.counts)
        counts = second.counts[best_labelling(self.swaps, second.counts, mean)]
        if (np.abs(layout.normalise(self.prior + counts) - mean) <= sd).all():
            return True
        # From halfway, EM stays on a ridge. From a pass it slides down to one side, or stays low.
        (halfway,) = self._peaks_near((first.counts + counts)[None] / 2, _SHORT_CLIMB)
        line = counts - first.counts
        along = (halfway.counts - first.counts) @ line / (line @ line)
        return bool(0.15 < along < 0.85) and self._same_chances(first, halfway)

    def _grouped(self, ends: list[Peak]) -> Modes:
        """The modes in which these runs ended."""
        # The formula for the mass leaves out the missing information, which differs between modes.
        window = 10 + np.sqrt(len(self.prior))
        pending = sorted(ends, key=lambda peak: -peak.log_mass)
        least = pending[0].log_mass - window
        modes: list[Mode] = []
        while pending and pending[0].log_mass > least and len(modes) < _MOST_MODES:
            end = pending.pop(0)
            # A run may have stopped on a plateau that is only the way to a mode already known.
            (top,) = self._peaks_near(end.counts[None], _LONG_CLIMB)
            mode = next((m for m in modes if any(self._alike(top, p) for p in m.labellings)), None)
            if mode is None:
                mode = Mode(self._labellings(top, window), [])
                modes.append(mode)
            same = [self._alike(top, peak) for peak in pending]
            mode.ends.extend([end, *(peak for peak, alike in zip(pending, same) if alike)])
            pending = [peak for peak, alike in zip(pending, same) if not alike]
        modes.sort(key=lambda mode: -mode.labellings[0].log_mass)
        least = modes[0].labellings[0].log_mass - window
        comparable = [mode for mode in modes if mode.labellings[0].log_mass > least]
        left_out = bool(pending) and pending[0].log_mass > least + window - _NOTABLE
        exhausted = len(modes[0].ends) >= _FEWEST_HITS and not left_out
        return Modes(comparable, bool(pending) or len(comparable) < len(modes), exhausted)

    def _labellings(self, top: Peak, window: float) -> list[Peak]:
        orders = self.swaps.labellings(len(self.prior), _MOST_LABELLINGS)
        peaks = [top, *self._peaks_near(top.counts[orders[1:]], _SHORT_CLIMB)]
        peaks.sort(key=lambda peak: -peak.log_mass)
        return [peak for peak in peaks if peak.log_mass > peaks[0].log_mass - window]
