"""The kind of search that a question and a posterior call for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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

    def of(self, sides: Sequence[Question]) -> Search | None:
        """None if the functioning posterior has no draws to trust."""
        first = self.comparison.first
        if not all(can_answer(side, first) for side in sides):
            return None
        quantity = Quantity(sides)
        seed = self.comparison.settings.seed
        if all(is_conjugate(side, first) for side in sides):
            return Fitted(quantity, first, seed, self.work)
        labels = labels_for_all(sides, self.comparison.sides)
        return Sampled(quantity, first, seed, Members(quantity, first, labels, self._allowance))
