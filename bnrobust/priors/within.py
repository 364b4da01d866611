"""The class `within:K`: Dirichlets whose pseudo-counts are within K of the functioning prior's."""

import numpy as np

from bnrobust.inference.extremes.rows import VANISHING, RowSets
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.priors.dirichlet_class import DirichletClass
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError


class Within(DirichletClass):
    sizes = np.geomspace(1e-4, 1e6, 400)

    def row_sets(self, layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets:
        centre = alpha[:, None]
        reach = sizes * (alpha + counts > 0)[:, None]
        low = np.maximum(centre - reach, centre * VANISHING)
        return RowSets(layout, centre, low, centre + reach, counts[:, None])


def within(network: Network, possible: Bools, size: float) -> Within:
    if size > limits.PSEUDO_COUNTS[1]:
        raise InputError(f"K is past the limit of a pseudo-count, {limits.PSEUDO_COUNTS[1]:g}.")
    return Within(size)
