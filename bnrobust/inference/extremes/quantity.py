"""A probability or a contrast in a fitted network, as a function of the rows that it needs."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from bnrobust.inference.questions import Question
from bnrobust.inference.schedule import log_sum
from bnrobust.ldr.layout import Layout
from bnrobust.support.arrays import Floats

SIGNS = (1.0, -1.0)
"""What each side of a contrast is multiplied by."""


def signed_sum(by_side: Floats) -> Floats:
    """The first side, less the second if there is one."""
    return by_side[0] - by_side[1:].sum(axis=0)


class Quantity:
    """Σ aimₛ·P(state s | the first side's conditions), less the same for any second side.

    `aims` is states × sets. A column of them picks out one state, its negative, or its lead over
    another. `theta` is `cells` × sets.
    """

    def __init__(self, sides: Sequence[Question]) -> None:
        self.sides = tuple(sides)
        self.network = sides[0].network
        self.rows = reduce(np.union1d, (side.rows for side in sides))
        self.cells = self.network.layout.cells_of(self.rows)
        self.layout = self.network.layout.of_rows(self.rows)
        self._places = [self.cells.searchsorted(side.local.cells) for side in sides]
        nodes = self.network.node_cells.row_of[self.cells]
        self.tables = Layout.of_widths(np.unique(nodes, return_counts=True)[1])
        """How the cells lie within nodes."""
        self.entries = sum(side.local.entries for side in sides)
        self.monotone = len(sides) == 1 or all(side.linear for side in sides)
        """If so, it only rises or only falls along any line in one table."""

    def aim(self, state: int) -> Floats:
        """The column that picks out one state."""
        return np.eye(self.network.sizes[self.sides[0].target])[:, [state]]

    def answers(self, theta: Floats) -> Floats:
        """P(state | conditions), as sides × states × sets."""
        joints = [side.local.log_joint(theta[own]) for side, own in zip(self.sides, self._places)]
        return np.array([np.exp(joint - log_sum(joint)) for joint in joints])

    def values(self, theta: Floats, aims: Floats) -> Floats:
        return signed_sum((self.answers(theta) * aims).sum(axis=1))

    def slopes(
        self, theta: Floats, aims: Floats, level: float | None = None
    ) -> tuple[Floats, Floats]:
        """The values, and their derivatives by each cell.

        With a `level`, a conditional probability's are those of (value − level)·P(evidence), over
        the present P(evidence). That has the sign of value − level, and is linear in each table.
        """
        total = np.zeros(theta.shape[1])
        scaled = np.zeros(theta.shape)
        level = level if len(self.sides) == 1 else None
        for sign, side, places in zip(SIGNS, self.sides, self._places):
            values, gradients = side.local.weighted_gradients(theta[places], aims, level)
            total += sign * values
            scaled[places] += sign * gradients
        return total, np.divide(scaled, theta, out=scaled, where=theta > 0)
