"""The answers to the user's questions, or to those that stand in for them, and what follows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from bnrobust.compare.base import Comparison
from bnrobust.compare.queries.answers import Nearby, answer_queries
from bnrobust.compare.queries.contrasts import answer_contrasts
from bnrobust.compare.verdicts import STANDARD_ERRORS
from bnrobust.compare.worst_case.breakdown import breakdown
from bnrobust.compare.worst_case.conclusions import claims, conclude
from bnrobust.compare.worst_case.extremes import worst_case
from bnrobust.compare.worst_case.outcomes import stand_ins
from bnrobust.compare.worst_case.search import Search
from bnrobust.compare.worst_case.searching import Searches
from bnrobust.inference.questions import Asked
from bnrobust.model.records import MISSING
from bnrobust.priors.base import PriorClass
from bnrobust.priors.dirichlet_class import DirichletClass
from bnrobust.priors.odds import Odds
from bnrobust.results.common import Forecasted
from bnrobust.results.queries import Breakdown, Contrast, Query
from bnrobust.results.worst_case import Conclusion, Outcome, Untested, WorstCase
from bnrobust.study.prior_pair import PriorPair
from bnrobust.support.arrays import Floats
from bnrobust.support.phrases import listing

_Class = tuple[PriorClass, str]
"""The class of the worst cases, and its name."""

# The table entries that certificates may take: about a third of a second for the user's questions.
_WORK = 3e7
_WORK_WITH_RECORDS = 1e7
_STAND_IN_WORK = 3e6
_LEAST_WORK = 2e6
_TIES = {"contrast": "0", "threshold": "at its threshold", "likeliest": "a tie"}
_CAUSAL = "do(...) takes the arcs to be causal, with no common cause left out of the network."


@dataclass
class Answered:
    queries: list[Query] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    conclusions: list[Conclusion] = field(default_factory=list)
    untested: list[Untested] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def conclude(self, asked: Asked, search: Search | None, least: float = 0.0) -> None:
        """Add the conclusions of the question last answered, keeping the most fragile first.

        A likeliest state must lead by `least`, and any figure by more than its sampling error.
        """
        if search is None:
            return
        sides = self._quoted(asked, search)
        for claim in claims(asked, search, sides):
            noise = STANDARD_ERRORS * search.error_now(claim.aims[:, :1])
            needed = max(noise, least * (claim.kind == "likeliest"))
            if not claim.sign or abs(claim.compared[0] - claim.compared[1]) <= needed:
                nearly = "nearly " if claim.sign else ""
                self.notes.append(f"{claim.about} is {nearly}{_TIES[claim.kind]}: no conclusion.")
            elif isinstance(found := conclude(claim, search, sides), Conclusion):
                self.conclusions.append(found)
            else:
                self.untested.append(found)
        self.conclusions.sort(key=lambda one: (one.breaks_at or math.inf, one.holds_until or 0))

    def _quoted(self, asked: Asked, search: Search) -> Floats:
        """The predictive values, as sides × states. A sampled one must not get a second value."""
        sides = search.sides_now()
        last = slice(-len(asked.states), None)
        if asked.versus:
            for state, contrast in zip(asked.states, self.contrasts[last]):
                if contrast.functioning:
                    sides[:, state] = contrast.functioning.sides
        else:
            for state, query in zip(asked.states, self.queries[last]):
                if query.quoted.functioning:
                    sides[0, state] = query.quoted.functioning.predictive
        return sides


def answer(
    questions: list[Asked],
    pair: PriorPair,
    comparison: Comparison,
    forecasts: Mapping[str, Forecasted],
) -> Answered:
    """Without questions, the network's own outcomes and their causes are taken."""
    if questions:
        return _to_questions(questions, _class(pair), comparison, forecasts)
    return _to_stand_ins(_class(pair), comparison)


def _to_questions(
    questions: list[Asked],
    over: _Class,
    comparison: Comparison,
    forecasts: Mapping[str, Forecasted],
) -> Answered:
    states = sum(len(asked.states) for asked in questions)
    work = _WORK_WITH_RECORDS if comparison.first.data.tally.total else _WORK
    searches = Searches(comparison, max(work / states, _LEAST_WORK))
    found = Answered()
    for asked in questions:
        search = searches.of(asked.sides)
        worst = _worst_cases(asked, search, over)
        if asked.versus:
            found.contrasts += answer_contrasts(asked, comparison, worst, by_user=True)
        else:
            nearby = list(map(Nearby, worst, _breakdowns(asked, search)))
            found.queries += answer_queries(asked, comparison, forecasts, nearby)
        found.conclude(asked, search)
    found.notes[:0] = _assumed(questions)
    return found


def _to_stand_ins(over: _Class, comparison: Comparison) -> Answered:
    first = comparison.first
    searches = Searches(comparison, _STAND_IN_WORK)
    found = Answered()
    chosen = list(
        stand_ins(first.data.network, first.moments.fitted, comparison.settings.max_shift)
    )
    found.notes += _assumed([outcome for outcome, _ in chosen])
    for outcome, contrasts in chosen:
        search = searches.of(outcome.sides)
        if search is None:
            continue
        values = search.sides_now()[0]
        state = contrasts[0].states[0] if contrasts else int(values.argmax())
        worst = worst_case(search, state, *over)
        found.outcomes.append(
            Outcome(query=outcome.name(state), predictive=values[state], worst_case=worst)
        )
        found.conclude(outcome, search, comparison.settings.max_shift)
        for asked in contrasts:
            search = searches.of(asked.sides)
            cases = _worst_cases(asked, search, over)
            found.contrasts += answer_contrasts(asked, comparison, cases, by_user=False)
            found.conclude(asked, search)
    return found


def _assumed(questions: list[Asked]) -> list[str]:
    """Notes on how the questions were read."""
    sides = [side for asked in questions for side in asked.sides]
    nodes = (side.network.nodes[node] for side in sides for node in side.local.nodes)
    notes = []
    if averaged := dict.fromkeys(node.name for node in nodes if node.kind == "given"):
        notes.append(
            "Decisions and given conditions have equally likely states in a figure that does not "
            f"name them: {listing(averaged, 3)}."
        )
    for asked in questions:
        named = {tuple(side.evidence == MISSING) for side in asked.sides}
        if len(named) > 1:
            notes.append(
                f"The sides of {asked.name(asked.states[0])} name different nodes. A condition "
                "holds only on the side where it is written."
            )
    return notes + [_CAUSAL] * any(side.done for side in sides)


def _worst_cases(asked: Asked, search: Search | None, over: _Class) -> list[WorstCase | None]:
    return [worst_case(search, state, *over) if search else None for state in asked.states]


def _class(pair: PriorPair) -> _Class:
    if isinstance(pair.second, DirichletClass):
        return pair.second, pair.chosen[1].used.form
    return Odds(2.0), "odds:2"


def _breakdowns(asked: Asked, search: Search | None) -> list[Breakdown | None]:
    if asked.threshold and search:
        return [breakdown(search, state, asked.threshold) for state in asked.states]
    return [None] * len(asked.states)
