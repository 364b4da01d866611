"""The order constraints that a plan's priors share, as its simulations need them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from bnrobust.priors.base import Prior
from bnrobust.priors.ordered import OrderedPrior
from bnrobust.support.arrays import Bools, Floats, Ints

Moves = Iterable[tuple[Ints, Ints]]
"""For each swap of hidden states, the cells that it changes and those that they copy."""


@dataclass(frozen=True, eq=False)
class Order:
    cells: Ints
    """The greater and the lesser cell of each constraint, as 2 × constraints. There may be none."""

    @classmethod
    def of(cls, prior: Prior) -> Self:
        if isinstance(prior, OrderedPrior):
            return cls(np.array([prior.greater, prior.lesser]))
        return cls(np.zeros((2, 0), int))

    def among(self, cells: Ints) -> Self:
        """The same constraints, on arrays that hold only these cells."""
        return type(self)(np.searchsorted(cells, self.cells))

    def broken(self, theta: Floats) -> Ints:
        """The number of constraints that each set of tables breaks."""
        greater, lesser = self.cells
        count: Ints = (theta[..., greater] < theta[..., lesser]).sum(axis=-1)
        return count

    def relabelled(self, theta: Floats, moves: Moves) -> Floats:
        """The tables after each swap that brings them nearer to the order."""
        for target, source in moves:
            theta = min(theta, _swapped(theta, target, source), key=lambda t: int(self.broken(t)))
        return theta

    def allows(self, theta: Floats, moves: Moves) -> Bools:
        """For each swap, whether it leaves these tables as much in order as they are."""
        after = [self.broken(_swapped(theta, *move)) for move in moves]
        return np.equal(after, self.broken(theta))


def _swapped(theta: Floats, target: Ints, source: Ints) -> Floats:
    after = theta.copy()
    after[target] = theta[source]
    return after
