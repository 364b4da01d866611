"""The class `odds:K`: the odds between any two states of a row are off by at most a factor K."""

import numpy as np

from bnrobust.inference.extremes.rows import RowSets
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.priors.dirichlet_class import DirichletClass
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError


def odds_rows(layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets:
    """The rows whose prior means are θ·w/Σθw, with each w within a factor K of the others."""
    mean = layout.normalise(alpha)[:, None]
    factor = np.sqrt(sizes)
    strength = layout.total(alpha)[:, None]
    return RowSets(layout, mean, mean / factor, mean * factor, counts[:, None], strength)


class Odds(DirichletClass):
    """Each row keeps its strength and its zeros."""

    sizes = 1 + np.geomspace(1e-4, 1e6, 400)

    def row_sets(self, layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets:
        return odds_rows(layout, alpha, counts, sizes)


def odds(network: Network, possible: Bools, size: float) -> Odds:
    if size < 1:
        raise InputError("K is a factor on the odds, so it must be 1 or more.")
    return Odds(size)
