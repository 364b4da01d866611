"""Simulated studies that grow from one size to the next."""

from typing import TYPE_CHECKING

import numpy as np

from bnrobust.ldr.dirichlet import multinomials
from bnrobust.ldr.layout import Layout
from bnrobust.simulation.truths import Truth
from bnrobust.support.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from bnrobust.simulation.design import Adjustment, Design


class GrowingStudies:
    """The counts of some rows in many data sets, each of which keeps its records as it grows.

    Each row's counts have their exact distribution, but different rows are drawn independently.
    Under a design with gaps, a row gets the complete records that the study is worth to it.
    """

    def __init__(
        self,
        layout: Layout,
        rows: Ints,
        truth: Truth,
        design: "Design | None",
        data_sets: int,
        rng: np.random.Generator,
    ) -> None:
        self.rows = rows
        self.counts = np.zeros((data_sets, layout.widths[rows].sum()))
        """The counts so far, as data sets × the cells of `rows`."""
        self.layout = layout.of_rows(rows)
        """How the cells of `rows` lie."""
        self._layout = layout
        self.truth = truth
        self.design = design
        self.rng = rng
        self._size = 0.0
        self._worth = np.zeros(layout.rows)

    def grow_to(self, size: float, alpha: Floats, beta: Floats) -> "Adjustment | None":
        """Add records until every data set has `size`, and return the adjustment for gaps, if any.

        What a record with gaps is worth depends on the priors, so `alpha` and `beta` are their
        pseudo-counts, or those of their stand-ins, over all the network's cells.
        """
        adjustment = None
        further = size - self._size
        share = np.ones(self._layout.rows)
        if self.design and size:
            adjustment = self.design.adjust(alpha, beta, size)
            share = np.clip((size * adjustment.efficiency - self._worth) / max(further, 1), 0, 1)
        self.counts += self._draw(int(further), share[self.rows])
        self._size = size
        self._worth += further * share
        return adjustment

    def keep(self, wanted: Bools) -> None:
        """Stop following those of `rows` that are not wanted."""
        if wanted.all():
            return
        self.counts = self.counts[:, wanted[self.layout.row_of]]
        self.rows = self.rows[wanted]
        self.layout = self._layout.of_rows(self.rows)

    def _draw(self, records: int, share: Floats) -> Floats:
        """The counts that further records bring, of which each row can use only a `share`."""
        shape = (len(self.counts), len(self.rows))
        reached = self.rng.binomial(records, self.truth.reach[:, self.rows] * share, shape)
        theta = self.truth.theta[:, self._layout.cells_of(self.rows)]
        return multinomials(self.layout, reached, theta, self.rng)
