"""The least class that holds a member who takes a quantity to a level."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bnrobust.inference.extremes.climbing import Members, climb
from bnrobust.inference.extremes.quantity import Quantity
from bnrobust.inference.extremes.rows import RowSets
from bnrobust.support.arrays import Bools, Floats

RowsAt = Callable[[Floats], RowSets]
"""From sizes of a class to its rows, with one set for each size."""

_MOST_STEPS = 40
_TRIED_AT_ONCE = 12
_PRECISION = 1e-6


class Witness(NamedTuple):
    """A member that takes a quantity to a level, in the least class found to hold one."""

    size: float
    aim: Floats
    sides: Floats
    """Both are single columns."""


def at_sizes(quantity: Quantity, aims: Floats, rows_at: RowsAt, sizes: Floats) -> Members:
    """The best member found for each aim at each size, aim after aim."""
    rows = rows_at(np.tile(sizes, aims.shape[1]))
    return climb(quantity, aims.repeat(len(sizes), axis=1), rows, np.zeros(rows.low.shape))


def first_witness(
    quantity: Quantity, aims: Floats, level: float, rows_at: RowsAt, sizes: Floats, found: Members
) -> Witness | None:
    """The least witness near the members that `at_sizes` found, if any of them reaches the level.

    The sizes rise from the one at which the class holds only the functioning prior.
    """
    reached = found.values[: aims.shape[1] * len(sizes)].reshape(-1, len(sizes)) >= level
    if not reached.any():
        return None
    place = int(reached.any(axis=0).argmax())
    rough = [
        Witness(sizes[place], aims[:, [aim]], found.sides[:, [aim * len(sizes) + place]])
        for aim in np.flatnonzero(reached[:, place])
    ]
    shrunk = (least_size(quantity, level, rows_at, sizes[0], one) for one in rough)
    return min(shrunk, key=lambda witness: witness.size)


def least_size(
    quantity: Quantity, level: float, rows_at: RowsAt, least: float, found: Witness
) -> Witness:
    """Shrink the class around a witness, and climb again, for as long as that gains anything.

    `least` is the size at which the class holds only the functioning prior.
    """
    for _ in range(_MOST_STEPS):

        def reaches(sizes: Floats, found: Witness = found) -> Floats:
            rows = rows_at(sizes)
            return quantity.values(rows.theta(rows.corner(found.sides)), found.aim) - level

        size = first_crossing(reaches, least, found.size)
        rows = rows_at(np.array([size]))
        sides = climb(quantity, found.aim, rows, found.sides).sides
        settled = np.array_equal(rows.corner(sides), rows.corner(found.sides))
        settled |= found.size - size <= _PRECISION * (size - least)
        found = Witness(size, found.aim, sides)
        if settled:
            break
    return found


def first_crossing(excess: Callable[[Floats], Floats], short: float, enough: float) -> float:
    """The least size found at which `excess` is not negative. It must not be so at `enough`."""
    origin = short
    sizes = short + (enough - short) * np.append(0, np.geomspace(1e-4, 1, _TRIED_AT_ONCE))
    for _ in range(_MOST_STEPS):
        sizes[-1] = enough
        values = excess(sizes)
        passed: Bools = values >= 0
        if passed[0] or not passed.any():
            return float(sizes[0] if passed[0] else enough)
        place = int(passed.argmax())
        short, enough = sizes[place - 1 : place + 1]
        if enough - short <= _PRECISION * (enough - origin):
            break
        # The next sizes crowd around where a straight line would cross.
        guess = values[place - 1] / (values[place - 1] - values[place])
        near = np.geomspace(1e-5, 0.3, _TRIED_AT_ONCE // 2)
        shares = np.unique(np.clip([0, *(guess - near), *(guess + near), 1], 0, 1))
        sizes = short + (enough - short) * shares
    return float(enough)
