"""Sizes for designs with gaps, against a sampler that shares no code with the package."""

import numpy as np
import pytest
from gibbs import Gibbs, bif, matters

import bnrobust
from bnrobust.formats.networks import read_network
from bnrobust.model.records import MISSING
from bnrobust.simulation.chains import ShortChains
from bnrobust.simulation.data_sets import simulated_data
from bnrobust.simulation.order import Order

NO_ORDER = Order(np.zeros((2, 0), int))

# All of these networks are invented.
PAIR = {"A": ((), [0.3]), "B": (("A",), [0.8, 0.1])}
TWO_TESTS = {
    "P": ((), [0.5]),
    "D": (("P",), [0.05, 0.3]),
    "T": (("D",), [0.8, 0.05]),
    "U": (("D",), [0.7, 0.02]),
}
THREE_TESTS = {
    "D": ((), [0.3]),
    "T": (("D",), [0.85, 0.1]),
    "U": (("D",), [0.8, 0.05]),
    "V": (("D",), [0.9, 0.15]),
}
CHAIN = {"A": ((), [0.4]), "B": (("A",), [0.8, 0.2]), "C": (("B",), [0.9, 0.2])}
COLLIDER = {"A": ((), [0.4]), "B": ((), [0.3]), "C": (("A", "B"), [0.9, 0.6, 0.5, 0.1])}


def plan(write, network, missing, strengths, query, **options):
    return bnrobust.plan(
        write("n.bif", bif(network)),
        [f"elicited:{strength}" for strength in strengths],
        queries=[query],
        unmeasured=[node for node, rate in missing.items() if rate == 1],
        missing={node: rate for node, rate in missing.items() if rate < 1},
        **{"truth": "network", "time_budget": 3600} | options,
    )


def share_that_matters(network, missing, strengths, query, size, steps, drawn=False):
    """The share of 200 data sets in which the query matters. Truths may be drawn from a prior."""
    gibbs = Gibbs(network, missing)
    rng = np.random.default_rng(1)
    priors = [strength * gibbs.tables for strength in strengths]
    truths = np.tile(gibbs.tables, (200, 1, 1))
    if drawn:
        truths = np.stack([rng.dirichlet(row, 200) for row in priors[0]], axis=1)
    return matters(gibbs.answers(query, priors, truths, size, steps, rng)).mean()


DESIGNS = {
    "prevalence from two tests": (TWO_TESTS, {"D": 1}, (10, 30), "D=y | P=n", 30_000),
    "sensitivity from three tests": (THREE_TESTS, {"D": 1}, (10, 30), "T=y | D=y", 8000),
    "diagnosis from three tests": (THREE_TESTS, {"D": 1}, (10, 30), "D=y | T=y, U=n", 8000),
    "across a hidden link": (CHAIN, {"B": 1}, (10, 30), "C=y | A=y", 5000),
    "a cause seldom seen": (PAIR, {"A": 0.8}, (5, 20), "A=y | B=y", 6000),
    "two causes with gaps": (COLLIDER, {"A": 0.4, "B": 0.4}, (5, 20), "C=y | A=y", 4000),
    "tables drawn from a prior": (PAIR, {"A": 0.5}, (10, 30), "B=y | A=y", 4000, True),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", DESIGNS)
def test_the_planned_size_is_enough_and_three_quarters_of_it_is_not(name, write):
    *design, steps = DESIGNS[name][:5]
    drawn = len(DESIGNS[name]) > 5
    truth = f"predictive:elicited:{design[2][0]}" if drawn else "network"
    (query,) = plan(write, *design, truth=truth).pairs[0].queries
    size = query.records_until_settled
    enough, short = (share_that_matters(*design, n, steps, drawn) for n in (size, size * 3 // 4))
    print(name, size, enough, short)
    assert query.checked_with == 300
    assert 0.05 <= enough <= 0.15
    assert short > 0.1


def test_intervals_count_as_in_an_audit(write):
    # Before any record the means are equal, and only the intervals differ.
    design = {"A": ((), [0.5])}, {}, (1, 200), "A=y"
    result = plan(write, *design, sizes=[0])
    (query,) = result.pairs[0].queries
    assert query.curve[0].chance_matters == 1
    assert 0.05 <= share_that_matters(*design, query.records_until_settled, 3000) <= 0.15


def test_simulated_records_have_the_tables_and_the_gaps(write):
    network = read_network(write("n.bif", bif(PAIR)))
    rng = np.random.default_rng(0)
    tally = simulated_data(network, network.probabilities, np.array([0.25, 0]), 10**8, rng).tally
    assert tally.total == 10**8
    assert tally.counts / 0.75e8 == pytest.approx([0.3, 0.7, 0.24, 0.06, 0.07, 0.63], abs=3e-4)
    assert tally.incomplete.codes.tolist() == [[MISSING, MISSING], [0, 1]]
    assert tally.incomplete.weights / 0.25e8 == pytest.approx([0.31, 0.69], abs=4e-4)


def test_short_chains_align_labels_that_a_symmetric_prior_swaps(write):
    network = read_network(write("n.bif", bif(THREE_TESTS)))
    rng = np.random.default_rng(0)
    truth = network.probabilities
    data = simulated_data(network, truth, np.array([1.0, 0, 0, 0]), 20_000, rng)
    priors = np.array([np.ones_like(truth), 10 * truth])
    chains = ShortChains.of(data, priors, NO_ORDER, truth, np.arange(network.layout.rows), rng)
    chains.warm_up()
    draws = chains.draws(400)
    for theta, weights in zip(draws.theta, draws.weights):
        assert weights @ theta == pytest.approx(truth, abs=0.025)


@pytest.mark.slow
def test_a_query_on_labels_that_can_swap_settles(write):
    result = bnrobust.plan(
        write("n.bif", bif(THREE_TESTS)),
        ["elicited:10", "uniform"],
        queries=["D=y"],
        unmeasured=["D"],
        truth="network",
        time_budget=3600,
    )
    (query,) = result.pairs[0].queries
    assert 100 < query.records_until_settled < 2000
    assert (query.records_needed, query.obstacle) == (None, "labels")


def test_no_size_is_quoted_that_there_was_no_time_to_check(write, tmp_path):
    decision = {"target": "B", "losses": {"p": {"y": 1, "n": 0}, "q": {"y": 0, "n": 1}}}
    design = PAIR, {"A": 0.5}, (5, 20), "A=y | B=y"
    result = plan(write, *design, decisions=[decision], time_budget=1e-9)
    (pair,) = result.pairs
    for found in (*pair.queries, *pair.decisions):
        assert (found.records_until_settled, found.withheld) == (None, "unchecked")
    assert (pair.queries[0].records_needed, pair.queries[0].obstacle) == (None, "unchecked")
    result.write(tmp_path / "r.html")
    for text in (" ".join(str(result).split()), (tmp_path / "r.html").read_text("utf-8")):
        assert "No size is quoted for P(A=y | B=y)" in text
        assert "Raise --time-budget" in text
    assert "never" not in str(result)
