"""The class `odds:K`: the odds between any two states of a row are off by at most a factor K."""

import numpy as np

from bnrobust.inference.extremes.rows import RowSets
from bnrobust.ldr.layout import Layout
from bnrobust.support.arrays import Floats


def odds_rows(layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets:
    """The rows whose prior means are θ·w/Σθw, with each w within a factor K of the others."""
    mean = layout.normalise(alpha)[:, None]
    factor = np.sqrt(sizes)
    strength = layout.total(alpha)[:, None]
    return RowSets(layout, mean, mean / factor, mean * factor, counts[:, None], strength)
