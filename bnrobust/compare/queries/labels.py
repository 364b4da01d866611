"""Answers about hidden states that can swap, under the labels of the fitted networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bnrobust.inference.questions import Question
from bnrobust.posterior.base import Posterior
from bnrobust.posterior.draws import Draws
from bnrobust.posterior.labels import relabel
from bnrobust.support.arrays import Floats, Ints

_LEAST_LOG = -700.0


@dataclass(frozen=True, eq=False)
class FittedLabels:
    """One map from any draw to its relabelling that is nearest to the fitted tables.

    It is a function of the draw alone, so weighted draws keep their weights.
    """

    rows: Ints
    """The rows that it needs to see."""
    cells: Ints
    moves: list[tuple[Ints, Ints]]
    """The swaps, as places in `cells`."""
    reference: Floats

    def applied_to(self, draws: Draws) -> Draws:
        """The same draws after relabelling. Their cells must be in order, and include `cells`."""
        own = np.searchsorted(draws.cells, self.cells)

        def make(batch: int, part: slice) -> tuple[Floats, Floats]:
            logs, ratio = draws.make(batch, part)
            swapped = logs[:, own]
            # Underflow must not make a possible cell impossible.
            theta = np.exp(np.maximum(swapped, _LEAST_LOG)) * np.isfinite(swapped)
            relabel(self.moves, theta, self.reference)
            logs = logs.copy()
            with np.errstate(divide="ignore"):
                logs[:, own] = np.log(theta)
            return logs, ratio

        return replace(draws, make=make)


def fitted_labels(question: Question, sides: Sequence[Posterior]) -> FittedLabels | None:
    """The map, if the question names a node that no record shows and rests on relabelled rows."""
    network = question.network
    layout = network.layout
    gaps = sides[0].gaps
    if gaps is None:
        return None
    unseen = sides[0].data.tally.patterns.sum(axis=1) == 0
    named = [question.target, *np.flatnonzero(question.evidence >= 0)]
    turned = np.any([side.diagnostics.relabelled for side in sides], axis=0)
    if not (unseen[named].any() and turned[question.rows].any()):
        return None
    # Labels that both posteriors hold fixed stay, for there the priors may truly disagree.
    moves = [move for move in gaps.network_swaps.moves() if turned[layout.row_of[move[0]]].all()]
    if not moves:
        return None
    cells = np.unique(np.concatenate([target for target, _ in moves]))
    return FittedLabels(
        rows=np.unique(layout.row_of[cells]),
        cells=cells,
        moves=[
            (cells.searchsorted(target), cells.searchsorted(source)) for target, source in moves
        ],
        reference=np.mean([side.moments.fitted[cells] for side in sides], axis=0),
    )


def labels_for_all(
    questions: Sequence[Question], sides: Sequence[Posterior]
) -> FittedLabels | None:
    """The map, if any of the questions needs it. It is the same for all that do."""
    return next(filter(None, (fitted_labels(question, sides) for question in questions)), None)
