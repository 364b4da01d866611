"""The statements that follow from what was asked, and how wrong the prior may be for each."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from bnrobust.compare.worst_case.extremes import by_share, named
from bnrobust.compare.worst_case.fitted import Fitted
from bnrobust.compare.worst_case.search import Search, Unconfirmed
from bnrobust.inference.extremes.quantity import signed_sum
from bnrobust.inference.extremes.witnesses import Witness
from bnrobust.inference.questions import Asked
from bnrobust.priors.dirichlet import DirichletPrior
from bnrobust.results.worst_case import Alone, AtFactor, BreakingRow, Conclusion, Untested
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


def claims(asked: Asked, search: Search, sides: Floats) -> Iterator[Claim]:
    """Its contrasts' signs, its sides of any threshold, and a bare node's likeliest state.

    `sides` is the predictive values, as the question's sides × states.
    """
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


def conclude(claim: Claim, search: Search, sides: Floats) -> Conclusion | Untested:
    """When a claim breaks, or why sampling cannot tell."""
    try:
        found = search.breaking(claim.aims, claim.level)
    except Unconfirmed as cause:
        return Untested(**_stated(claim, search, sides, claim.aims[:, :1]), reason=str(cause))
    witness = found.witness
    changes = _Changes.of(search, witness) if witness else _Changes([], 0, {})
    shares = np.cumsum([row["share"] for row in changes.rows])
    alone = None
    if found.alone:
        alone = Alone(**_Changes.of(search, found.alone).rows[0], breaks_at=found.alone.size)
    return Conclusion(
        **_stated(claim, search, sides, witness.aim if witness else claim.aims[:, :1]),
        breaks_at=witness.size if witness else None,
        breaks_at_error=found.error,
        basis=search.basis,
        holds_until=found.holds_until,
        reason=found.reason,
        rows=[BreakingRow(**row) for row in changes.rows[: 1 + np.sum(shares[:-1] < _MOST_OF_IT)]],
        rows_changed=changes.total,
        tables=changes.tables,
        alone=alone,
        before_records=_before_records(claim, search),
        curve=[_as_margin(claim, point) for point in found.curve],
    )


def _stated(claim: Claim, search: Search, sides: Floats, aim: Floats) -> dict[str, Any]:
    """The fields of a `Statement`. The aim tells a likeliest state's rival."""
    fields = {key: getattr(claim, key) for key in ("kind", "statement", "about", "compared")}
    if claim.kind == "likeliest":
        state = int(aim.argmax())
        target = search.quantity.network.nodes[search.quantity.sides[0].target]
        fields |= {"rival": target.states[state], "compared": (claim.compared[0], sides[0, state])}
    return fields | {"compared_error": search.error_now(aim)}


def _as_margin(claim: Claim, point: AtFactor) -> AtFactor:
    low, high = sorted(claim.sign * (end - claim.level) for end in (point.low, point.high))
    return AtFactor(factor=point.factor, low=low, high=high)


class _Changes(NamedTuple):
    """What a witness changes."""

    rows: list[dict[str, Any]]
    """The fields of the first few rows, most effective first."""
    total: int
    tables: dict[str, float]

    @classmethod
    def of(cls, search: Search, witness: Witness) -> "_Changes":
        network = search.quantity.network
        sets = search.odds(np.array([witness.size]))
        weights = sets.corner(witness.sides)
        counts = sets.pseudo_counts(weights)
        changed, shares = by_share(search, search.effects(witness.aim, sets, weights), counts)
        means = search.layout.normalise(counts[:, 0])
        rows = [
            {"share": shares[row], "broken": means[search.layout.span(row)].tolist()}
            | named(search, row)
            for row in changed[:_MOST_ROWS].tolist()
        ]
        by_node = np.bincount(network.node_rows.row_of[search.rows], shares).round(10)
        nodes = np.argsort(-by_node, kind="stable")[
            : min(_MOST_ROWS, np.count_nonzero(by_node > 0))
        ]
        return cls(rows, len(changed), {network.nodes[n].name: by_node[n] for n in nodes})


def _before_records(claim: Claim, search: Search) -> float | None:
    first = search.first
    if not first.data.tally.total or not isinstance(first.prior, DirichletPrior):
        return None
    return Fitted(search.quantity, first, search.seed, 0).before_records(claim.aims, claim.level)
