"""A search by trial studies for the sizes that queries, decisions and rows need.

Trials climb or descend a ladder of sizes that double, until two neighbours lie on either side of a
need. Targets share their trials.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bnrobust.simulation.curves import crossing
from bnrobust.simulation.quantiles import RISK
from bnrobust.simulation.trials import Effort, Outcome, Trials
from bnrobust.support.arrays import Floats

_LARGEST_SIZE = 2**24
_MOST_RUNGS_AT_ONCE = 3
_PROBE = 2**13


@dataclass(eq=False)
class Ladder:
    """The trials so far of one pair of priors under one truth."""

    trials: Trials[Any]
    approximate: Floats
    """Each target's need by the normal approximation, which says where to begin."""
    deadline: float
    rungs: dict[int, Outcome] = field(default_factory=dict)
    probed: bool = False

    def never(self, target: int) -> bool:
        """Whether the approximation finds no size enough, and no large trial has refuted it."""
        tried = self.probed and _PROBE in self.rungs and not self._unmixed(_PROBE, target)
        refuted = tried and self._ratio(_PROBE, target) <= 1
        return bool(self.approximate[target] == np.inf and not refuted)

    def probe(self, target: int, effort: Effort) -> None:
        """Try one large size, if the approximation finds none enough."""
        self.probed = True
        untried = self.never(target) and _PROBE not in self.rungs
        if untried and (outcome := self.trials.outcome(_PROBE, effort, self.deadline)):
            self.rungs[_PROBE] = outcome

    def search(self, target: int, effort: Effort, widest: float = 2.0) -> None:
        """Run trials until a need is hemmed in, or no more can be run.

        The sizes around it must have had this effort, and differ by a factor of at most `widest`.
        """
        if self.never(target):
            return
        while size := self._next_size(target, effort, widest):
            outcome = self.trials.outcome(size, effort, self.deadline)
            if outcome is None:
                return
            self.rungs[size] = outcome

    def need(self, target: int) -> float:
        """The size from which on trials meet the target; NaN unless they have shown one."""
        if self.never(target):
            return np.inf
        low, high = self._around(target)
        if high == 1:
            return float(self.approximate[target] > 0)
        if not (low and high and high <= 2 * low):
            return np.nan
        ratios = np.array([[self._ratio(size, target)] for size in (low, high)])
        return float(crossing(np.array([low, high]), ratios, 1.0)[0])

    def data_sets(self, target: int) -> int:
        """The number of data sets at each of the sizes that a need rests on."""
        if not np.isfinite(self.need(target)):
            return 0
        return min(self.rungs[size].effort.data_sets for size in self._around(target) if size)

    def too_few(self, target: int) -> int:
        """The largest size that was shown to be too small, or 0."""
        shown = [size for size in self._failing(target) if not self._unmixed(size, target)]
        return max(shown, default=0)

    def draw_through(self, curve: Floats, name: str, place: int) -> None:
        """Make a curve follow the figure of that name. Beyond the rungs it keeps its own shape."""
        if not self.rungs:
            return
        tried = [one.figures[name][place] for one in self.rungs.values()]
        sizes = np.log(self.trials.scope.sizes[1:])
        rungs, figures = np.array(sorted(zip(np.log(list(self.rungs)), tried))).T
        own = curve[1:]
        through = np.interp(sizes, rungs, figures)
        at_last = np.interp(rungs[-1], sizes, own)
        falling = np.minimum(own / at_last, 1) if at_last else 1.0
        beyond = [np.maximum(own, through), through * falling]
        curve[1:] = np.select([sizes < rungs[0], sizes > rungs[-1]], beyond, through)

    def _ratio(self, size: int, target: int) -> float:
        """A target's figure at this size, over its limit."""
        return float(self.rungs[size].ratios[target])

    def _unmixed(self, size: int, target: int) -> bool:
        return bool(self.rungs[size].unmixed[target] > RISK)

    def _failing(self, target: int) -> list[int]:
        """The sizes that miss a target. One whose chains did not mix yields to a success below."""
        unmixed = {size for size in self.rungs if self._unmixed(size, target)}
        missed = {size for size in self.rungs if self._ratio(size, target) > 1}
        least_met = min(self.rungs.keys() - missed - unmixed, default=np.inf)
        return [*(missed - unmixed), *(size for size in unmixed if size < least_met)]

    def _around(self, target: int) -> tuple[int, int]:
        """The largest size that missed a target, and the next that met it; 0 if there is none."""
        low = max(self._failing(target), default=0)
        met = [size for size in self.rungs if size > low and not self._unmixed(size, target)]
        return low, min(met, default=0)

    def _next_size(self, target: int, effort: Effort, widest: float) -> int | None:
        low, high = self._around(target)
        if not high:
            return self._higher(target, low)
        if high > 1 and not low:
            return max(_rung_below(high / 4), 1)
        size = round(np.sqrt(low * high))
        if low and high > 2 * low:
            size = _rung_below(max(size, 2 * low))
        if high > widest * low and low < size < high and size not in self.rungs:
            return size
        hasty = [size for size in (low, high) if size and self.rungs[size].effort < effort]
        return min(hasty, default=None)

    def _higher(self, target: int, low: int) -> int | None:
        """The size to try above one that missed, unless chains no longer mix up there."""
        if any(self._unmixed(size, target) for size in self.rungs if size >= max(low, 1)):
            return None
        guess = self.approximate[target] or self.trials.scope.reported_sizes[-1]
        size = min(max(2 * guess, 1), _LARGEST_SIZE)
        if low:
            # No figure falls faster than one over the size.
            size = low * np.clip(2 * self._ratio(low, target), 2, 2**_MOST_RUNGS_AT_ONCE)
        return _rung_below(size) if size <= _LARGEST_SIZE else None


def _rung_below(size: float) -> int:
    return int(2 ** np.floor(np.log2(size)))
