"""The search and its certificates, against every corner of small random networks."""

from functools import partial
from types import SimpleNamespace

import corners
import numpy as np
import pytest
from samples import random_network

from bnrobust.inference.extremes.differences import contrast_limits
from bnrobust.inference.extremes.holding import certified_size
from bnrobust.inference.extremes.quantity import Quantity
from bnrobust.inference.extremes.ranges import value_range
from bnrobust.inference.extremes.relaxation import Relaxation
from bnrobust.inference.extremes.witnesses import at_sizes, first_witness
from bnrobust.inference.questions import Question
from bnrobust.priors import built_in
from bnrobust.priors.odds import odds_rows
from bnrobust.support import limits
from bnrobust.support.errors import InputError

FORMS = ["odds:2", "odds:2", "odds:7", "within:0.7", "idm:3"]
SIZES = np.array([1, 1.5, 3, 10, 1000.0])


def random_question(rng, network, target, setting):
    others = rng.permutation(np.delete(np.arange(len(network.nodes)), target))[: rng.integers(3)]
    evidence = np.full(len(network.nodes), -1)
    evidence[others] = rng.integers(network.sizes[others])
    done = frozenset(others[rng.random(len(others)) < setting].tolist())
    return Question(network, target, evidence, done)


def problem(seed, sides=1, setting=0.2, forms=FORMS):
    """The first random problem from this seed that has few enough corners, and some range."""
    rng = np.random.default_rng(seed)
    while True:
        network = random_network(
            rng, rng.integers(3, 7), rng.choice([2, 2, 3]), 2, rng.choice([0, 0.15]), 1
        )
        target = int(rng.integers(len(network.nodes)))
        asked = [random_question(rng, network, target, setting) for _ in range(sides)]
        alpha = network.probabilities * rng.uniform(2, 20)
        counts = rng.poisson(alpha * rng.choice([0, 0, 1])).astype(float)
        form = rng.choice(forms)
        try:
            for question in asked:
                question.check_possible(network.probabilities)
        except InputError:
            continue
        quantity = Quantity(asked)
        theta = corners.corners(network, alpha, counts, form, quantity.rows, 5000)
        if theta is None or np.ptp(found := corners.values(asked, theta)[:, 0]) < 1e-6:
            continue
        own = quantity.layout, alpha[quantity.cells], counts[quantity.cells]
        members = built_in(form, network, alpha > 0)
        return SimpleNamespace(
            quantity=quantity,
            rows=members.row_sets(*own, np.array([members.size])),
            odds=partial(odds_rows, *own),
            ends=np.array([found.min(), found.max()]),
            now=corners.values(asked, network.layout.normalise(alpha + counts)[None])[0, 0],
            at=lambda size, n=network, a=alpha, c=counts, q=quantity: corners.values(
                q.sides, corners.corners(n, a, c, f"odds:{size}", q.rows, 10**6)
            )[:, 0],
            whole=network.layout.normalise(alpha + counts),
        )


def true_values(case, sides):
    theta = np.tile(case.whole, (sides.shape[1], 1))
    theta[:, case.quantity.cells] = case.rows.theta(case.rows.corner(sides)).T
    return corners.values(case.quantity.sides, theta)[:, 0]


@pytest.mark.parametrize(("sides", "setting"), [(1, 0.2), (2, 1.0)], ids=["query", "contrast"])
@pytest.mark.parametrize("count", [40, pytest.param(400, marks=pytest.mark.slow)])
def test_every_corner_lies_between_attained_and_certified(sides, setting, count):
    equal = loose = 0
    for seed in range(count):
        case = problem(seed, sides, setting)
        plain, tightened = (
            value_range(case.quantity, case.quantity.aim(0), case.rows, 0, work)
            for work in (0, 1e7)
        )
        for attained, certified in (plain, tightened):
            assert attained.values == pytest.approx(true_values(case, attained.sides), abs=1e-11)
            chain = [certified[0], case.ends[0], *attained.values, case.ends[1], certified[1]]
            assert np.diff(chain).min() > -1e-11, seed
        equal += np.allclose(tightened.attained.values, case.ends, atol=1e-9, rtol=0)
        loose += np.ptp(plain.certified) > 1.01 * np.ptp(case.ends)
        assert np.ptp(tightened.certified) < 1.01 * np.ptp(case.ends), seed
    assert equal >= 0.98 * count
    assert loose, "No problem needed branching."


def test_differences_bound_a_contrast():
    tight = 0
    for seed in range(80):
        case = problem(seed, 2, 1.0)
        limits_ = contrast_limits(Relaxation(case.quantity), case.rows, case.quantity.aim(0))[:, 0]
        assert limits_[0] <= case.ends[0] + 1e-12, seed
        assert limits_[1] >= case.ends[1] - 1e-12, seed
        tight += np.allclose(limits_, case.ends)
    assert 20 < tight < 80


def test_a_contrast_between_findings_is_bounded_inside_the_class_too():
    """It is no longer monotone in a row, so its extremes need not be corners."""
    equal = 0
    for seed in range(30):
        case = problem(seed, 2, 0.0)
        attained, certified = value_range(case.quantity, case.quantity.aim(0), case.rows, 0, 1e6)
        inner = np.random.default_rng(seed).uniform(-1, 1, (len(case.quantity.cells), 300))
        found = np.append(true_values(case, inner), case.ends)
        assert certified[0] - 1e-11 <= found.min() <= found.max() <= certified[1] + 1e-11
        assert attained.values == pytest.approx(true_values(case, attained.sides), abs=1e-11)
        equal += np.ptp(attained.values) > 0.99 * np.ptp(found)
    assert equal >= 28


@pytest.mark.parametrize(("sides", "setting"), [(1, 0.2), (2, 1.0), (2, 0.0)])
@pytest.mark.parametrize("count", [12, pytest.param(100, marks=pytest.mark.slow)])
def test_a_level_is_reached_at_the_witness_and_not_within_the_certificate(sides, setting, count):
    for seed in range(count):
        case = problem(seed, sides, setting, ["odds:4"])
        quantity = case.quantity
        level = (case.now + case.ends[1]) / 2
        if level - case.now < 1e-9:
            continue
        aim = quantity.aim(0)
        on_grid = at_sizes(quantity, aim, case.odds, SIZES)
        witness = first_witness(quantity, aim, level, case.odds, SIZES, on_grid)
        held, witness = certified_size(quantity, aim, level, case.odds, witness, 1e7)
        assert 1 <= held <= witness.size < 4
        assert case.at(held).max() <= level + 1e-9, seed
        case.rows = case.odds(np.array([witness.size]))
        assert true_values(case, witness.sides)[0] >= level - 1e-12
        if quantity.monotone:
            assert np.log(held) > 0.99 * np.log(witness.size), seed


def test_a_certificate_that_would_not_fit_is_left_out(monkeypatch):
    case = problem(0)
    monkeypatch.setattr(limits, "CERTIFICATE_ENTRIES", 1)
    attained, certified = value_range(case.quantity, case.quantity.aim(0), case.rows, 0, 1e6)
    assert certified is None
    assert attained.values == pytest.approx(case.ends)
