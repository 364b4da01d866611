"""The class `idm:S`: all Dirichlets of strength S (Walley's imprecise Dirichlet model)."""

import numpy as np

from bnrobust.inference.extremes.rows import VANISHING, RowSets
from bnrobust.ldr.layout import Layout
from bnrobust.model.network import Network
from bnrobust.priors.dirichlet_class import DirichletClass
from bnrobust.support import limits
from bnrobust.support.arrays import Bools, Floats
from bnrobust.support.errors import InputError


class Idm(DirichletClass):
    """The functioning prior gives only the zeros, and is no member unless its strength is S.

    A larger S does not contain a smaller one, so distances need not grow with it.
    """

    sizes = np.geomspace(1e-4, 1e6, 400)

    def row_sets(self, layout: Layout, alpha: Floats, counts: Floats, sizes: Floats) -> RowSets:
        mean = layout.normalise(alpha)[:, None]
        ones = np.ones((layout.cells, len(sizes)))
        low = VANISHING * mean * ones
        high = (alpha + counts > 0)[:, None] * ones
        return RowSets(layout, mean, low, high, counts[:, None], sizes * ones)


def idm(network: Network, possible: Bools, size: float) -> Idm:
    least, most = limits.PSEUDO_COUNTS
    if not least <= size <= most:
        raise InputError(f"S is past the limits of a pseudo-count, {least:g} to {most:g}.")
    return Idm(size)
