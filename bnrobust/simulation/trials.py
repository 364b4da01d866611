"""Trial studies of one size, each judged as an audit would judge it, from its real posteriors."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bnrobust.inference.circuit.making import Unworkable
from bnrobust.priors.base import Prior
from bnrobust.priors.own import OwnDensity
from bnrobust.simulation.chains import ShortChains
from bnrobust.simulation.data_sets import most_distinct, seldom_seen, simulated_data
from bnrobust.simulation.forecast import stand_ins
from bnrobust.simulation.order import Order
from bnrobust.simulation.scope import Scope
from bnrobust.simulation.truths import Truth
from bnrobust.support.arrays import Bools, Floats, Ints
from bnrobust.support.parallel import spread_out

_Judged = TypeVar("_Judged")

_DATA_SETS_IN_A_JOB = 10
_MOST_DISTINCT_RECORDS = 50_000
_BATCHES = 8
# A chain has not mixed if the means of its batches hold more than this share of its variance.
_UNMIXED = 0.5


class Effort(NamedTuple):
    data_sets: int
    draws: tuple[int, ...]
    """The draws in each chain. It runs on to the next number while a verdict is in doubt."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the trial studies of one size found. A *target* is one need that they can meet."""

    effort: Effort
    ratios: Floats
    """Each target's figure over its limit, so that 1 or less meets it."""
    unmixed: Floats
    """For each target, the share of data sets whose chains did not mix."""
    figures: Mapping[str, Floats]
    """A point on each of the forecast's curves of that name."""


@dataclass(frozen=True, eq=False)
class Trials(ABC, Generic[_Judged]):
    """Studies from one truth under two priors, in which each node is `missing` with some chance."""

    scope: Scope
    first: Prior
    second: Prior | OwnDensity
    truth: Truth
    missing: Floats
    rows: Ints
    """The rows that are judged, or on which what is judged depends, in rising order."""

    def outcome(self, size: int, effort: Effort, deadline: float) -> Outcome | None:
        """Run the studies of one size; None if they are too large, or the clock runs out."""
        if self.too_large(size) or time.time() > deadline:
            return None
        starts = range(0, effort.data_sets, _DATA_SETS_IN_A_JOB)
        try:
            explore = self._has_several_modes(size)
            jobs = [(size, effort, start, explore, deadline) for start in starts]
            judged = [one for part in spread_out(self._job, jobs) for one in part]
        except Unworkable:
            return None
        return self._outcome(judged, effort) if len(judged) >= effort.data_sets else None

    def too_large(self, size: float) -> bool:
        return most_distinct(self.scope.network, self.missing, size) > _MOST_DISTINCT_RECORDS

    @abstractmethod
    def _judge(self, chains: ShortChains, effort: Effort) -> _Judged:
        """One data set's figures."""

    @abstractmethod
    def _outcome(self, judged: Sequence[_Judged], effort: Effort) -> Outcome:
        """What the figures of all the data sets come to."""

    @cached_property
    def _drawn_rows(self) -> Ints:
        """The `rows`, and those that order constraints name."""
        return np.union1d(self.rows, self.scope.network.layout.row_of[Order.of(self.first).cells])

    def _job(
        self, size: int, effort: Effort, start: int, explore: bool, deadline: float
    ) -> list[_Judged]:
        priors = stand_ins(self.first, self.second, self.truth, size)
        rng = np.random.default_rng([self.scope.settings.seed, 8, size, start])
        judged: list[_Judged] = []
        while len(judged) < _DATA_SETS_IN_A_JOB and time.time() <= deadline:
            chains = self._study(size, priors, rng)
            if explore:
                for chain in chains.chains:
                    chain.explore()
            chains.warm_up()
            judged.append(self._judge(chains, effort))
        return judged

    def _study(self, size: int, priors: Floats, rng: np.random.Generator) -> ShortChains:
        theta = rng.choice(self.truth.theta)
        data = simulated_data(self.scope.network, theta, self.missing, size, rng)
        return ShortChains.of(data, priors, Order.of(self.first), theta, self._drawn_rows, rng)

    def _has_several_modes(self, size: int) -> bool:
        """Whether a study for each prior shows that all need a search, which is slow."""
        if not seldom_seen(self.missing):
            return False
        priors = stand_ins(self.first, self.second, self.truth, size)
        rng = np.random.default_rng([self.scope.settings.seed, 9, size])
        studies = (self._study(size, priors, rng) for _ in priors)
        return any(one.chains and one.chains[side].explore() for side, one in enumerate(studies))


def has_mixed(values: Floats) -> Bools:
    """Whether each prior's own chain has crossed its posterior often, given … × priors × draws."""
    own = values.reshape(*values.shape[:-1], 2, _BATCHES, -1)[..., [0, 1], [0, 1], :, :]
    between = own.mean(axis=-1).var(axis=-1)
    mixed: Bools = (between <= _UNMIXED * own.var(axis=(-2, -1)) + 1e-20).all(axis=-1)
    return mixed
