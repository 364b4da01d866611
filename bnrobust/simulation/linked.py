"""What a plan must leave unsaid of a class of priors when records have gaps.

A plan bounds a class row by row. An audit bounds all the rows that gaps link at once, and may
find many times as much.
"""

from copy import deepcopy

import numpy as np

from bnrobust.priors.base import PriorClass
from bnrobust.simulation.curves import Forecast
from bnrobust.simulation.data_sets import linked_rows
from bnrobust.simulation.scope import Scope
from bnrobust.simulation.truths import Truth
from bnrobust.support.arrays import Floats


def without_linked(
    scope: Scope, members: PriorClass, truth: Truth, missing: Floats, found: Forecast
) -> Forecast:
    """The forecast with no need, and only the trivial bound, for whatever gaps link."""
    linked = linked_rows(scope.network, missing)
    found = deepcopy(found)
    if members.shrinks_with_records:
        places = np.flatnonzero(linked[scope.rows])
        reach = truth.reach.mean(axis=0)[scope.rows[places]]
        found.rows.raise_to(places, np.ones(len(places)), reach, found.rows.never_within[places])
        found.rows.withheld[places] = True
    for place, (question, _) in enumerate(scope.queries):
        if linked[question.rows].any():
            found.queries.withhold(place)
    return found
