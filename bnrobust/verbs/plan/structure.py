"""The plan for one structure: a forecast for every pair of priors under every truth."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from bnrobust.compare.comparing import compare
from bnrobust.compare.levels import Levels
from bnrobust.inference.cliques import JunctionTree, junction_tree
from bnrobust.priors import AnyPrior, is_single
from bnrobust.priors.base import PriorClass
from bnrobust.results.common import PriorUsed
from bnrobust.results.plan import Pair
from bnrobust.simulation.curves import Forecast
from bnrobust.simulation.forecast import forecast
from bnrobust.simulation.linked import without_linked
from bnrobust.simulation.order import Order
from bnrobust.simulation.scope import Scope
from bnrobust.simulation.truths import Truth, choose_truths
from bnrobust.study.inputs import Inputs
from bnrobust.study.questions import asked, choices, probabilities
from bnrobust.support.arrays import Floats
from bnrobust.support.parallel import spread_out
from bnrobust.support.progress import progress
from bnrobust.verbs.plan.assemble import PairForecasts
from bnrobust.verbs.plan.checking import Checking
from bnrobust.verbs.plan.pairs import PriorPair, pair_up

if TYPE_CHECKING:
    from bnrobust.simulation.design import Design

_JOBS_AT_ONCE = 16

_CONTRASTS = (
    "A contrast is planned as its two sides. Once both are settled, its mean and its predictive "
    "value move by at most twice --max-shift."
)


@dataclass(frozen=True, eq=False)
class StructurePlan:
    """All that is to be simulated for one structure. Making it checks the inputs, and is quick."""

    inputs: Inputs
    tree: JunctionTree
    scope: Scope
    pairs: list[PriorPair]
    notes: list[str]
    """A note on each pair of priors that is left out, and any that simulating adds."""
    truths: list[Truth]
    missing: Floats
    """Each node's chance of being missing."""

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        priors: Mapping[str, AnyPrior],
        used: Sequence[PriorUsed],
        stated: Collection[str],
        sizes: Sequence[int],
        missing: Floats,
    ) -> Self:
        """The plan for the priors by name. Somebody wrote down those that are `stated`."""
        network = inputs.network
        pairs, notes = pair_up(priors)
        singles = filter(is_single, priors.values())
        supports = [prior.support for prior in singles]
        questions = asked(inputs, supports)
        queries = probabilities(questions)
        if any(one.versus for one in questions):
            notes = [*notes, _CONTRASTS]
        rows = np.arange(network.layout.rows)
        scope = Scope(network, inputs.study, rows, queries, choices(inputs, supports), sizes)
        tree = junction_tree(network)
        truths = choose_truths(scope, tree, priors, used, stated, inputs.study.truth)
        return cls(inputs, tree, scope, pairs, notes, truths, missing)

    def results(self) -> list[Pair]:
        """Simulate the studies, and give the result for each pair of priors."""
        levels = Levels.of(self.scope.network, self.tree)
        forecasts = iter(self._forecasts())
        by_pair = {
            pair: [self._limited(pair, *own, next(forecasts)) for own in self._designed_truths]
            for pair in self.pairs
        }
        needs = self.checking.run(by_pair)
        results = []
        for pair, own in by_pair.items():
            now = compare(pair.first, pair.second, self.inputs.data, self.scope.settings)
            found = PairForecasts(self.scope, pair, self.truths, self._designs, own, needs[pair])
            results.append(found.result(self.tree, levels, now))
        return results

    def worth_measuring(self) -> str | None:
        """The unmeasured node that is best to measure, if there is one."""
        if not (self.missing == 1).any():
            return None
        from bnrobust.verbs.plan.measuring import worth_measuring  # imports numba

        with progress("Weighing the unmeasured nodes"):
            return worth_measuring(self.scope, self.pairs, self.truths[0], self.missing)

    @cached_property
    def checking(self) -> Checking:
        order = Order.of(self.pairs[0].first)
        return Checking(self.scope, self.truths, self._designs, self.missing, order, self.notes)

    @cached_property
    def _designs(self) -> list["Design | None"]:
        """The design under each truth; None for complete records."""
        if not self.missing.any():
            return [None] * len(self.truths)
        from bnrobust.simulation.design import Design  # imports numba
        from bnrobust.support.compiled import announcing

        network = self.scope.network
        seed = self.scope.settings.seed
        with announcing(), progress("Weighing the design's information"):
            return [Design(network, truth, self.missing, seed) for truth in self.truths]

    @property
    def _designed_truths(self) -> list[tuple[Truth, "Design | None"]]:
        return list(zip(self.truths, self._designs))

    def _forecasts(self) -> list[Forecast]:
        """The first pair's forecast under each truth, then the second pair's, and so on."""
        jobs = [
            (self.scope, pair.first, pair.second, truth, design)
            for pair in self.pairs
            for truth, design in self._designed_truths
        ]
        forecasts: list[Forecast] = []
        with progress("Simulating studies") as show:
            for start in range(0, len(jobs), _JOBS_AT_ONCE):
                show(f"{start} of {len(jobs)} comparisons")
                forecasts += spread_out(forecast, jobs[start : start + _JOBS_AT_ONCE])
        return forecasts

    def _limited(
        self, pair: PriorPair, truth: Truth, design: "Design | None", found: Forecast
    ) -> Forecast:
        """The forecast, with floors under what is unidentified, and without what it cannot say."""
        if design is None:
            return found
        # Trials follow a drawn truth along its ridges, which an audit of its mean would not.
        if design.unidentified.any() and not truth.only_for_questions:
            from bnrobust.simulation.ridges import with_ridges  # imports numba

            found = with_ridges(self.scope, pair.first, pair.second, design, found)
        if isinstance(pair.second, PriorClass):
            return without_linked(self.scope, pair.second, truth, self.missing, found)
        return found
