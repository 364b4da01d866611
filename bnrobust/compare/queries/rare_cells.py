"""Cells whose mean lies in draws that hardly ever come.

A cell with the parameter a is next to 0 in all but about a share a of its draws. An average that
rests on it is then far too small, and its standard error does not show that. A predictive value is
linear in each row, so there such a cell can be held at its mean.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnrobust.inference.questions import Question
from bnrobust.ldr.dirichlet import log_normalise
from bnrobust.ldr.layout import Layout
from bnrobust.posterior.draws import Draws
from bnrobust.support.arrays import Floats

_RARE = 0.02
_MATERIAL = 0.02


def rare_means(layout: Layout, parameters: Floats) -> Floats:
    """The mean of each rare cell of the Dirichlets with these parameters, and 0 elsewhere."""
    means = layout.normalise(parameters)
    likeliest = means == layout.max(means)[layout.row_of]
    return means * ((np.maximum(parameters, means) < _RARE) & ~likeliest)


def rest_on_rare_cells(questions: Sequence[Question], parameters: Floats) -> bool:
    """Whether such cells carry a notable share of some state's chance with the evidence."""
    layout = questions[0].network.layout
    rare = rare_means(layout, parameters) > 0
    theta = layout.normalise(parameters)
    for question in questions:
        whole = question.whole
        if rare[whole.cells].any():
            states = np.eye(question.network.sizes[question.target])
            tables = np.tile(theta[whole.cells, None], len(states))
            chances, shares = whole.weighted_gradients(tables, states, level=0.0)
            if (shares[rare[whole.cells]].sum(axis=0) > _MATERIAL * chances).any():
                return True
    return False


def held_at_means(draws: Draws, layout: Layout, parameters: Floats) -> Draws:
    """The same draws with each rare cell at its mean. The rest of its row keeps its proportions."""
    means = rare_means(layout, parameters)[draws.cells]
    own = layout.of_rows(np.unique(layout.row_of[draws.cells]))
    log_rest = np.log1p(-own.total(means))
    log_means = np.log(np.where(means > 0, means, 1.0))

    def make(batch: int, part: slice) -> tuple[Floats, Floats]:
        logs, ratio = draws.make(batch, part)
        rest = log_normalise(own, np.where(means > 0, -np.inf, logs)) + log_rest
        return np.where(means > 0, log_means, rest), ratio

    return replace(draws, make=make)
