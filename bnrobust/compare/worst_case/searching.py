"""The kind of search that a question and a posterior call for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnrobust.compare.base import Comparison
from bnrobust.compare.queries.labels import labels_for_all
from bnrobust.compare.queries.pushing import can_answer, is_conjugate
from bnrobust.compare.worst_case.fitted import Fitted
from bnrobust.compare.worst_case.members import Allowance, Members
from bnrobust.compare.worst_case.sampled import Sampled
from bnrobust.compare.worst_case.search import Search
from bnrobust.inference.extremes.quantity import Quantity
from bnrobust.inference.questions import Question


@dataclass(frozen=True, eq=False)
class Searches:
    """The searches of one audit. `work` is the table entries that each certificate may take."""

    comparison: Comparison
    work: float

    @cached_property
    def _allowance(self) -> Allowance:
        return Allowance(self.comparison.settings)

    def of(self, sides: Sequence[Question], adding: bool = False) -> Search | None:
        """None if there are no draws to trust. With `adding`, members may add imaginary records."""
        first = self.comparison.first
        if not all(can_answer(side, first) for side in sides):
            return None
        quantity = Quantity(sides)
        seed = self.comparison.settings.seed
        if all(is_conjugate(side, first) for side in sides):
            return Fitted(quantity, first, seed, self.work)
        if not adding and self._is_product(sides):
            return Fitted(quantity, first, seed, self.work)
        labels = labels_for_all(sides, self.comparison.sides)
        return Sampled(quantity, first, seed, Members(quantity, first, labels, self._allowance))

    def _is_product(self, sides: Sequence[Question]) -> bool:
        """Whether there are no records, and the prior keeps each side's rows independent."""
        first = self.comparison.first
        if first.data.tally.total or first.diagnostics.imported:
            return False
        blocks = [first.prior.blocks[side.whole_rows] for side in sides]
        alone = np.bincount(first.prior.blocks) == 1
        return all(alone[own].all() for own in blocks)
