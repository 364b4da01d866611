"""The classes `ratio:K` and `smooth:K,M`: De Robertis's band of densities around a prior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.priors.base import LogSpread, PriorClass
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError


@dataclass(frozen=True)
class Ratio(PriorClass):
    """Every prior whose ratio to the functioning one varies by at most a factor `size`."""

    slope: float = np.inf
    """If finite, h also changes by at most this times the Euclidean distance between two θ."""

    sizes = 1 + np.geomspace(1e-4, 1e6, 2000)

    @property
    def shrinks_with_records(self) -> bool:
        return self.slope < np.inf

    def terms(self, layout: Layout, alpha: Floats, counts: Floats, sd: Floats) -> Floats:
        return np.array([layout.sum(sd**2)] * 2)

    def _sd_of_h(self, terms: Floats) -> Floats:
        """A bound on the sd of the log ratio of the two priors."""
        return np.where(terms[0] > 0, min(self.slope, 1e100) * np.sqrt(terms[0]), 0.0)

    def bound(self, terms: Floats) -> Floats:
        span = np.log(self.size)
        spread = self._sd_of_h(terms)
        curvature = (self.size - 1 - span) / span**2 if span > 1e-4 else 0.5001
        return np.minimum(np.tanh(span / 4), spread / 2 + spread**2 * curvature)

    def chi(self, terms: Floats) -> Floats:
        of_the_band = (self.size - 1) / (2 * np.sqrt(self.size))
        return np.minimum(of_the_band, self.size * self._sd_of_h(terms))

    def linked_limits(
        self, terms: Floats, linked_terms: Floats, spread: Callable[[], LogSpread | None]
    ) -> tuple[Floats, Floats]:
        # Variances of cells bound E|θ − μ|² whether or not the rows are independent.
        total = terms + linked_terms[:, None]
        return self.bound(total), self.chi(total)

    def separation(
        self, layout: Layout, alpha: Floats, counts: Floats, box: tuple[Floats, Floats]
    ) -> Floats:
        log_low, log_high = box
        diameter = np.sqrt(layout.sum((np.exp(log_high) - np.exp(log_low)) ** 2))
        return np.minimum(np.log(self.size), min(self.slope, 1e100) * diameter)

    def mean_range(self, values: Floats, weights: Floats) -> tuple[Floats, bool]:
        """An extreme gives the factor K to all values beyond some point. Every point is tried."""
        order = np.argsort(values, axis=None)
        ends = []
        for ranked in (order, order[::-1]):
            mass = np.append(0, weights.ravel()[ranked].cumsum())
            moment = np.append(0, (weights * values).ravel()[ranked].cumsum())
            extra = self.size - 1
            ends.append((moment[-1] + extra * moment) / (mass[-1] + extra * mass))
        return np.array([ends[0].min(), ends[1].max()]), self.slope == np.inf


def smooth(network: Network, possible: Bools, size: float, slope: float) -> Ratio:
    if size < 1:
        raise InputError("K is a ratio of densities, so it must be 1 or more.")
    return Ratio(size, slope)


def ratio(network: Network, possible: Bools, size: float) -> Ratio:
    return smooth(network, possible, size, np.inf)
