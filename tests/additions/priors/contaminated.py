"""The class `contaminated:K`: priors (1 + g)f, up to a constant, for any g between 0 and K."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.priors.base import LogSpread, PriorClass
from bnrobust.support.arrays import Bools, Floats


@dataclass(frozen=True)
class Contaminated(PriorClass):
    sizes = np.geomspace(1e-4, 1e6, 2000)

    @property
    def shrinks_with_records(self) -> bool:
        return False

    def terms(self, layout: Layout, alpha: Floats, counts: Floats, sd: Floats) -> Floats:
        return np.array([layout.sum(sd)] * 2)

    def bound(self, terms: Floats) -> Floats:
        return (terms[0] > 0) * np.tanh(np.log1p(self.size) / 4)

    def chi(self, terms: Floats) -> Floats:
        return (terms[1] > 0) * self.size / (2 * np.sqrt(1 + self.size))

    def linked_limits(
        self, terms: Floats, linked_terms: Floats, spread: Callable[[], LogSpread | None]
    ) -> tuple[Floats, Floats]:
        total = terms + linked_terms[:, None]
        return self.bound(total), self.chi(total)

    def separation(
        self, layout: Layout, alpha: Floats, counts: Floats, box: tuple[Floats, Floats]
    ) -> Floats:
        log_low, log_high = box
        return (layout.sum(log_high > log_low) > 0) * np.log1p(self.size)


def contaminated(network: Network, possible: Bools, size: float) -> Contaminated:
    return Contaminated(size)
