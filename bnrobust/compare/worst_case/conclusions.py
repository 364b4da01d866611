"""The statements that follow from what was asked, and how wrong the prior may be for each."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from bnrobust.compare.worst_case.extremes import by_share, named
from bnrobust.compare.worst_case.fitted import Fitted
from bnrobust.compare.worst_case.search import Search
from bnrobust.inference.extremes.quantity import signed_sum
from bnrobust.inference.extremes.witnesses import Witness
from bnrobust.inference.questions import Asked
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.results.worst_case import Alone, AtFactor, BreakingRow, Conclusion
from bnrobust.support.arrays import Floats
from bnrobust.support.phrases import conditional, conditions

_MOST_ROWS = 5
_MOST_OF_IT = 0.8
# Figures that agree to within this share are equal, and rounding must not order them.
_TIE = 1e-12


class Claim(NamedTuple):
    """A statement, which is true while each of the aims stays below the level."""

    kind: Literal["threshold", "contrast", "likeliest"]
    statement: str
    about: str
    aims: Floats
    level: float
    compared: tuple[float, float]
    sign: float
    """What turns an aim less the level into the first of the figures compared less the second.

    It is 0 if they tie, and then there is nothing to claim.
    """


def claims(asked: Asked, search: Search) -> Iterator[Claim]:
    """Its contrasts' signs, its sides of any threshold, and a bare node's likeliest state."""
    sides = search.sides_now()
    values = signed_sum(sides)
    for state in asked.states:
        aim = search.quantity.aim(state)
        name = asked.name(state)
        if asked.versus:
            sign = _order(*sides[:, state])
            statement = _contrast(asked, state, "higher" if sign > 0 else "lower")
            yield Claim("contrast", statement, name, -sign * aim, 0, tuple(sides[:, state]), -sign)
        if limit := asked.threshold:
            sign = _order(values[state], limit)
            statement = f"P({name}) is {'above' if sign > 0 else 'below'} {limit:g}"
            pair = values[state], limit
            yield Claim("threshold", statement, name, -sign * aim, -sign * limit, pair, -sign)
    if len(asked.states) > 1 and not asked.versus:
        yield _likeliest(asked, values)


def _order(first: float, second: float) -> float:
    """1 if the first is greater, −1 if it is less, and 0 if they tie."""
    return float(np.sign(first - second)) if abs(first - second) > _TIE * second else 0.0


def _contrast(asked: Asked, state: int, word: str) -> str:
    network = asked.question.network
    node = network.nodes[asked.question.target]
    first, second = (conditions(side.query(state).given(network)) for side in asked.sides)
    return f"P({node.name}={node.states[state]}) is {word} with {first} than with {second}"


def _likeliest(asked: Asked, values: Floats) -> Claim:
    question = asked.question
    node = question.network.nodes[question.target]
    about = conditional(node.name, question.query(0).given(question.network))
    best, *rivals = np.argsort(-values, kind="stable")
    states = np.eye(len(values))
    statement = f"The likeliest state of {about} is {node.states[best]}"
    pair = values[best], values[rivals[0]]
    aims = states[:, rivals] - states[:, [best]]
    return Claim("likeliest", statement, about, aims, 0.0, pair, -_order(*pair))


def conclude(claim: Claim, search: Search) -> Conclusion:
    """When a claim breaks. `Unconfirmed` is raised if sampling cannot tell."""
    found = search.breaking(claim.aims, claim.level)
    witness = found.witness
    compared = claim.compared
    rival = None
    if claim.kind == "likeliest":
        state = int((witness.aim if witness else claim.aims)[:, 0].argmax())
        rival = search.quantity.network.nodes[search.quantity.sides[0].target].states[state]
        compared = compared[0], search.sides_now()[0, state]
    rows = _rows(search, witness) if witness else []
    shares = np.cumsum([row["share"] for row in rows[:_MOST_ROWS]])
    return Conclusion(
        kind=claim.kind,
        statement=claim.statement,
        about=claim.about,
        compared=compared,
        rival=rival,
        breaks_at=witness.size if witness else None,
        breaks_at_error=found.error,
        basis=search.basis,
        holds_until=found.holds_until,
        reason=found.reason,
        rows=[BreakingRow(**row) for row in rows[: 1 + np.sum(shares[:-1] < _MOST_OF_IT)]],
        rows_changed=_changed(search, witness),
        alone=found.alone and Alone(**_rows(search, found.alone)[0], breaks_at=found.alone.size),
        before_records=_before_records(claim, search),
        curve=[_as_margin(claim, point) for point in found.curve],
    )


def _as_margin(claim: Claim, point: AtFactor) -> AtFactor:
    low, high = sorted(claim.sign * (end - claim.level) for end in (point.low, point.high))
    return AtFactor(factor=point.factor, low=low, high=high)


def _changed(search: Search, witness: Witness | None) -> int:
    if witness is None:
        return 0
    rows = search.odds(np.array([witness.size]))
    counts = rows.pseudo_counts(rows.corner(witness.sides))
    return len(by_share(search, np.zeros(len(search.rows)), counts)[0])


def _rows(search: Search, witness: Witness) -> list[dict[str, Any]]:
    """The fields of the first few rows that a witness changes, most effective first."""
    rows = search.odds(np.array([witness.size]))
    weights = rows.corner(witness.sides)
    counts = rows.pseudo_counts(weights)
    changed, shares = by_share(search, search.effects(witness.aim, rows, weights), counts)
    means = search.layout.normalise(counts[:, 0])
    return [
        named(search, row)
        | {"share": shares[row], "broken": means[search.layout.span(row)].tolist()}
        for row in changed[:_MOST_ROWS].tolist()
    ]


def _before_records(claim: Claim, search: Search) -> float | None:
    first = search.first
    if not first.data.tally.total or not isinstance(first.prior, DirichletPrior):
        return None
    return Fitted(search.quantity, first, search.seed, 0).before_records(claim.aims, claim.level)
