"""Sizes for designs with gaps, against a sampler that shares no code with the package."""

import numpy as np
import pytest
from gibbs import Gibbs, bif, matters
from scipy import stats

import bnrobust
from bnrobust.formats.networks import read_network
from bnrobust.inference.cliques import junction_tree
from bnrobust.model.records import MISSING, Chunk
from bnrobust.posterior.data import Data
from bnrobust.report.plan.summary import by_size
from bnrobust.simulation.chains import ShortChains
from bnrobust.simulation.data_sets import simulated_data
from bnrobust.simulation.design import Design
from bnrobust.simulation.order import Order
from bnrobust.simulation.row_trials import row_distance
from bnrobust.simulation.truths import Truth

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


def plan(write, network, missing, strengths, query=None, **options):
    return bnrobust.plan(
        write("n.bif", bif(network)),
        [f"elicited:{strength}" for strength in strengths],
        queries=[query] if query else [],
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


FORK = {"A": ((), [0.15]), "B": (("A",), [0.85, 0.1]), "C": (("A",), [0.7, 0.05])}
ROW_DESIGNS = {
    "a fifth of all cells missing": (FORK, dict.fromkeys("ABC", 0.2), (3, 20), 1000, 0),
    "a cause seldom seen": (PAIR, {"A": 0.75}, (5, 20), 2000, 200),
    "a hidden node": (THREE_TESTS, {"D": 1}, (10, 30), 3000, 200),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ROW_DESIGNS)
def test_the_size_for_a_row_is_enough_and_half_of_it_is_not(name, write):
    network, missing, strengths, steps, checked_with = ROW_DESIGNS[name]
    (pair,) = plan(write, network, missing, strengths).pairs
    gibbs = Gibbs(network, missing)
    priors = [strength * gibbs.tables for strength in strengths]
    truths = np.tile(gibbs.tables, (150, 1, 1))
    rng = np.random.default_rng(1)
    shares = []
    for place, (_, row) in enumerate(list(pair.rows())[:3]):
        assert row.checked_with == checked_with
        sizes = row.records_needed, row.records_needed // 2
        found = [gibbs.row_distances(place, priors, truths, n, steps, rng) for n in sizes]
        shares.append(np.mean(np.less_equal(found, 0.1), axis=1))
    print(name, shares)
    enough, short = np.transpose(shares)
    assert enough.min() >= 0.8
    assert enough.mean() >= 0.86
    assert short.max() < 0.9


def test_a_doubtful_row_gets_no_size_without_time_to_check_it(write, tmp_path):
    result = plan(write, FORK | {"E": ((), [0.4])}, {"A": 0.8}, (5, 20), time_budget=1e-9)
    *linked, apart = (row for _, row in result.pairs[0].rows())
    assert {(row.records_needed, row.obstacle) for row in linked} == {(None, "unchecked")}
    assert apart.records_needed
    result.write(tmp_path / "r.html")
    for text in (" ".join(str(result).split()), (tmp_path / "r.html").read_text("utf-8")):
        assert "No size is quoted for 5 rows" in text
        assert "would take about" in text
    assert by_size(result).rows[0][-1] == "5"


@pytest.mark.parametrize("distinct", [10, 100_000])
def test_the_information_is_that_of_every_pattern_of_gaps(distinct, write, monkeypatch):
    if distinct < 100:
        monkeypatch.setattr("bnrobust.simulation.information.most_distinct", lambda *_: np.inf)
    network = read_network(write("n.bif", bif(FORK)))
    gibbs = Gibbs(FORK, {"A": 0.4, "B": 0.2, "C": 0.3})
    truth = Truth.of("network", network, junction_tree(network), network.probabilities[None], 0)
    # The score of each joint state, by the logit of each row's smaller cell.
    uses = gibbs.uses.reshape(8, -1, 2)
    scores = uses - gibbs.tables * uses.sum(axis=2, keepdims=True)
    scores = scores[:, range(5), gibbs.tables.argmin(axis=1)]
    joint = gibbs.joint(gibbs.tables)
    exact = np.zeros((5, 5))
    for completions, counts in gibbs.data_sets(
        gibbs.tables[None], 10**14, np.random.default_rng(0)
    ):
        chances = joint[completions] / joint[completions].sum(axis=1, keepdims=True)
        seen = (chances[..., None] * scores[completions]).sum(axis=1)
        exact += seen.T * counts[0] @ seen / 1e14
    scale = np.sqrt(np.outer(np.diag(exact), np.diag(exact)))
    found = Design(network, truth, gibbs.missing, 0).information
    assert found / scale == pytest.approx(exact / scale, abs=0.04 if distinct < 100 else 1e-3)


CLOSE = {"A": ((), [0.5]), "B": (("A",), [0.3, 0.3])}
B_ABOVE = Order(np.array([[2], [4]]))


def test_a_rows_distance_is_that_of_the_posteriors_in_order(write):
    network = read_network(write("n.bif", bif(CLOSE)))
    rng = np.random.default_rng(0)
    truth = network.probabilities
    data = simulated_data(network, truth, np.zeros(2), 40, rng)
    priors = np.array([np.ones(6), [1, 1, 1, 1, 12, 8]])
    draws = ShortChains.of(data, priors, B_ABOVE, truth, np.arange(3), rng).draws(2000)
    # The priors agree on this row, so only the constraint makes its posteriors differ.
    grid = np.linspace(0, 1, 2001)
    f, g = (
        stats.beta.pdf(grid, *own[2:4]) * stats.beta.cdf(grid, *own[4:])
        for own in priors + data.counts
    )
    exact = np.abs(f / f.sum() - g / g.sum()).sum() / 2
    assert exact > 0.15
    assert row_distance(draws, np.array([2, 3])) == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("sign", [1, -1])
def test_short_chains_take_the_labels_that_an_order_gives(sign, write):
    network = read_network(write("n.bif", bif(THREE_TESTS)))
    rng = np.random.default_rng(0)
    truth = network.probabilities
    data = simulated_data(network, truth, np.array([1.0, 0, 0, 0]), 20_000, rng)
    priors = np.array([np.ones_like(truth), np.full_like(truth, 2)])
    chains = ShortChains.of(data, priors, Order(B_ABOVE.cells[::sign]), truth, np.arange(7), rng)
    chains.warm_up()
    draws = chains.draws(160, aligned=False)
    assert draws.enough_in_order()
    assert draws.theta[..., 0].mean() == pytest.approx(0.5 - 0.2 * sign, abs=0.02)


@pytest.mark.slow
def test_an_order_that_binds_changes_the_size_for_a_query(write):
    design = CLOSE, {}, (2, 30), "B=y | A=y"
    free, ordered = (
        plan(write, *design, order=order).pairs[0].queries[0].records_until_settled
        for order in ([], ["B=y | A=y > B=y | A=n"])
    )
    gibbs = Gibbs(CLOSE, {})
    study = [2 * gibbs.tables, 30 * gibbs.tables], np.tile(gibbs.tables, (400, 1, 1))

    def share(size):
        def in_order(draws):
            return draws[..., 1, 0] > draws[..., 2, 0]

        rng = np.random.default_rng(1)
        return matters(gibbs.answers(design[3], *study, size, 6000, rng, in_order)).mean()

    assert 0.05 <= share(ordered) <= 0.15
    assert share(free) > 0.15


@pytest.mark.slow
def test_an_order_lets_rows_settle_whose_labels_could_swap(write):
    network = write("n.bif", bif(THREE_TESTS))
    options = {"unmeasured": ["D"], "truth": "network", "time_budget": 3600}
    free, ordered = (
        bnrobust.plan(network, ["elicited:4", "uniform"], order=order, **options).pairs[0]
        for order in ([], ["T=y | D=y > T=y | D=n"])
    )
    assert {row.obstacle for _, row in free.rows()} == {"labels"}
    assert {(row.obstacle, row.checked_with) for _, row in ordered.rows()} == {(None, 200)}


def test_a_decision_that_records_pin_down_is_not_said_never_to_settle(write):
    decision = {"target": "B", "losses": {"p": {"y": 2, "n": 0}, "q": {"y": 0, "n": 1}}}
    result = plan(write, PAIR, {"A": 1}, (1, 30), decisions=[decision], time_budget=1e-9)
    assert result.pairs[0].decisions[0].withheld == "unchecked"


def test_short_chains_that_search_move_between_modes(write):
    # One hidden node can explain the first four findings or the last four, which are just as alike.
    children = {f"{group}{n}": (("H",), [0.5, 0.5]) for group in "AB" for n in range(4)}
    network = read_network(write("n.bif", bif({"H": ((), [0.5]), **children})))
    halves = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    codes = np.vstack([np.full(4, MISSING), np.repeat(halves, 4, axis=0)]).astype(np.int16)
    data = Data.of(network, Chunk(codes, np.full(4, 10.0), np.arange(4)))
    start = network.probabilities.copy()
    start[2:18] = [0.9, 0.1, 0.1, 0.9] * 4
    priors = np.ones((2, len(start)))
    shares = []
    for search in (False, True):
        rng = np.random.default_rng(0)
        chains = ShortChains.of(data, priors, NO_ORDER, start, np.arange(17), rng)
        assert not search or all(chain.explore() for chain in chains.chains)
        chains.warm_up()
        theta = chains.draws(400).theta[0]
        shares.append(np.mean(np.abs(theta[:, 2] - theta[:, 4]) > 0.5))
    assert shares == pytest.approx([1, 0.5], abs=0.15)
