"""The shares that the cells of a row can have, when each cell's weight has a range of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnrobust.inference.extremes.rows import best_mean
from bnrobust.ldr.layout import Layout
from bnrobust.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Shares:
    """The rows w/Σw, for all weights w from `low` to `high`."""

    layout: Layout
    low: Floats
    high: Floats

    @cached_property
    def rests(self) -> Floats:
        """The weight of the rest of the row where each cell's share is least, and where most."""
        return np.array([self.layout.rest(self.high), self.layout.rest(self.low)])

    @cached_property
    def totals(self) -> Floats:
        """The weight of the whole row in the same two cases."""
        return self.rests + np.array([self.low, self.high])

    @cached_property
    def ends(self) -> Floats:
        """Each cell's least and greatest share."""
        return np.array([self.low, self.high]) / self.totals

    def greatest_sum(self, at_least: Floats, at_most: Floats) -> Floats:
        """For each row, a limit of Σ uⱼ(shareⱼ), given convex uⱼ ≥ 0 at the `ends`.

        Each uⱼ lies below its chord, and the sum of the chords is a linear score. The limit is
        attained if the row has two cells, or if any cell can take all of it.
        """
        layout = self.layout
        least, most = self.ends
        slopes = (at_most - at_least) / np.where(most > least, most - least, np.inf)
        scores = slopes.reshape(-1, layout.cells).T
        best = np.zeros((layout.rows, scores.shape[1]))
        for cells in layout.cells_by_width:
            weights = self.low[cells, None], self.high[cells, None]
            best[layout.row_of[cells[0]]] = best_mean(*weights, scores[cells])
        chords = layout.sum(at_least - slopes * least)
        chords += best.T.reshape(chords.shape)
        # Both of these hold anyway, and they contain the rounding of a steep chord.
        largest = np.maximum(at_least, at_most)
        return np.clip(chords, layout.max(largest), layout.sum(largest))
