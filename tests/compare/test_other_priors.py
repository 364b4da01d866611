"""Priors that are not Dirichlet, against quadrature on a grid of logits."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import beta_distance
from samples import AB, FROGS, MODELS, single
from scipy import special, stats

import bnrobust
from bnrobust import InputError

GRID = np.linspace(-14, 14, 561)
X, Y = np.meshgrid(GRID, GRID, indexing="ij")


def counted(*counts):
    return {
        "data": pd.DataFrame({"X": list("abc")[: len(counts)], "n": counts}),
        "count_column": "n",
    }


def posteriors(likelihood, *log_priors):
    return [special.softmax(likelihood + prior) for prior in log_priors]


def assert_distance(part, first, second):
    truth = np.abs(first - second).sum() / 2
    assert part.interval[0] - 0.004 <= truth <= part.interval[1] + 0.004
    assert truth <= part.bound <= part.ldr_bound
    return truth


@pytest.mark.parametrize("counts", [(0, 0), (0, 40), (30, 70), (3000, 7000)])
def test_a_logistic_row_of_two_states(write, counts):
    logit = np.linspace(-14, 14, 100_001)
    logs = np.array([special.log_expit(logit), special.log_expit(-logit)])
    normal = stats.norm.logpdf(logit, special.logit(0.2), 1.5 * np.sqrt(2))
    f, g = posteriors(counts @ logs, normal, logs.sum(axis=0))
    result = bnrobust.audit(
        write("x.bif", single(["a", "b"], [0.2, 0.8])),
        **counted(*counts),
        functioning="logistic:1.5",
    )
    row = result.nodes[0].rows[0]
    assert row.distance == pytest.approx(assert_distance(row, f, g), abs=0.006)
    assert row.functioning_mean[0] == pytest.approx(f @ np.exp(logs[0]), abs=0.004)
    assert row.functioning_prior is None
    # The separation is at least the range of h on its box.
    mean, sd = np.array(row.functioning_mean), np.array(row.functioning_sd)
    inside = (np.abs(logs.T - np.log(mean)) <= 3 * sd / mean).all(axis=1)
    assert np.ptp((logs.sum(axis=0) - normal)[inside]) <= row.separation


def three_states():
    return special.log_softmax(np.stack([X, Y, 0 * X], axis=-1), axis=-1)


def test_a_logistic_row_of_three_states(write):
    table, logs = np.array([0.1, 0.3, 0.6]), three_states()
    normal = stats.multivariate_normal(np.log(table[:2] / table[2]), [[2, 1], [1, 2]]).logpdf(
        np.stack([X, Y], axis=-1)
    )
    result = bnrobust.audit(
        write("x.bif", single(list("abc"), table.tolist())),
        **counted(0, 5, 20),
        genuine="logistic:1",
    )
    assert_distance(result.network, *posteriors(logs @ [0, 5, 20], logs @ (10 * table), normal))


POOL = """network = "x.bif"
genuine = "panel"
[priors]
one = "one.csv"
two = "two.csv"
panel = {{ experts = {{ one = 3, two = 1 }}, pool = "{}" }}
"""


@pytest.mark.parametrize("size", [2, 3])
def test_pools(write, size):
    experts, counts = np.array([[8, 2, 1], [1, 5, 3]])[:, :size], [4, 6, 2][:size]
    write("x.bif", single(list("abc")[:size]))
    for name, expert in zip(("one", "two"), experts):
        write(
            f"{name}.csv",
            "node,state,count\n" + "".join(f"X,{s},{n}\n" for s, n in zip("abc", expert)),
        )
    logs = (
        three_states()
        if size == 3
        else special.log_softmax(np.column_stack([GRID, 0 * GRID]), axis=-1)
    )
    parts = [
        np.log(w) + logs @ e - special.gammaln(e).sum() + special.gammaln(e.sum())
        for w, e in zip((0.75, 0.25), experts)
    ]
    result = bnrobust.audit(
        write("s.toml", POOL.format("linear")), **counted(*counts), functioning="uniform"
    )
    assert_distance(
        result.network, *posteriors(logs @ counts, logs.sum(axis=-1), np.logaddexp(*parts))
    )
    weights = special.softmax([special.logsumexp(part + logs @ counts) for part in parts])
    assert result.panels[0].rows[0].weights == pytest.approx(weights, abs=1e-5)
    assert "experts disagree" in str(result)
    logarithmic = bnrobust.audit(write("s.toml", POOL.format("logarithmic")), **counted(*counts))
    assert logarithmic.nodes[0].rows[0].genuine_prior == pytest.approx([0.75, 0.25] @ experts)


@pytest.mark.parametrize("gaps", [0, 6])
def test_a_dependent_pair_of_rows(write, gaps):
    """B's two rows share a level. A is a given condition, so they are all there is."""
    network = write("n.bif", AB.replace("table 0.9, 0.1;", ""))
    data = pd.DataFrame(
        {"A": ["a0", "a0", "a1", None], "B": ["b0", "b1", "b0", "b1"], "n": [2, 9, 1, gaps]}
    )
    first, second = special.expit(X), special.expit(Y)
    likelihood = np.log(first**2 * (1 - first) ** 9 * second * (2 - first - second) ** gaps)
    priors = [
        stats.multivariate_normal(
            special.logit([0.7, 0.2]), 2 * 0.5**2 * np.eye(2) + 2 * shared**2
        ).logpdf(np.stack([X, Y], axis=-1))
        for shared in (0, 1)
    ]
    f, g = posteriors(likelihood, *priors)
    result = bnrobust.audit(
        network,
        data,
        count_column="n",
        functioning="logistic:0.5",
        genuine="hierarchy:0.5,1",
        queries=["B=b0 | A=a1"],
    )
    node = result.node("B")
    assert_distance(node, f, g)
    for part, axis in ((node.rows[0], 1), (node.rows[1], 0), (result.queries[0], 0)):
        assert part.distance == pytest.approx(
            assert_distance(part, f.sum(axis=axis), g.sum(axis=axis)), abs=0.015
        )
    assert result.queries[0].genuine.mean == pytest.approx((g * second).sum(), abs=0.005)
    (m0, _), (m1, _) = (row.functioning_mean for row in node.rows)
    box = (np.abs(first - m0) < node.rows[0].functioning_sd[0] * 2) & (
        np.abs(second - m1) < node.rows[1].functioning_sd[0] * 2
    )
    assert np.ptp((priors[1] - priors[0])[box]) <= node.separation


def test_ties_across_nodes_are_the_correlated_family(write):
    study = write(
        "s.toml",
        f"network = '{FROGS}'\n[priors.tied]\nprior = 'logistic:1'\nties = "
        f"[{{ states = ['Water=permanent', 'Grazing=fenced'], sd = 2 }}]",
    )
    result = bnrobust.audit(
        study,
        pd.DataFrame({"Water": ["permanent"] * 50, "Fish": "absent"}),
        functioning="logistic:1",
        genuine="tied",
    )
    assert (
        result.node("Grazing").genuine_marginal[0]
        > result.node("Grazing").functioning_marginal[0] + 0.15
    )
    assert result.node("Calls").distance == 0


def test_a_log_density_of_the_users_own(write):
    def leaning(tables):
        return stats.beta.logpdf(tables["X"][:, 0], 5, 5)

    network = write("x.bif", single(["a", "b"]))
    result = bnrobust.audit(
        network, **counted(30, 70), functioning="uniform", genuine=leaning, queries=["X=a"]
    )
    assert result.network.distance == pytest.approx(
        beta_distance((1, 1), (5, 5), (30, 70)), abs=0.003
    )
    assert result.queries[0].genuine.mean == pytest.approx(35 / 110, abs=0.001)
    assert "Pareto k" in str(result)
    wild = bnrobust.audit(
        network, functioning="uniform:50", genuine=lambda tables: 0 * tables["X"][:, 0]
    )
    assert wild.network.distance is None
    planned, exact = (
        bnrobust.plan(network, ["uniform", g], sizes=[1000], truth="uniform")
        .pairs[0]
        .nodes[0]
        .rows[0]
        for g in (leaning, "uniform:5")
    )
    assert planned.distance == pytest.approx(exact.distance, abs=0.01)


def test_a_plan_with_a_logistic_prior_follows_audits(write):
    network = write("x.bif", single(["a", "b"], [0.2, 0.8]))
    point = (
        bnrobust.plan(network, ["logistic:0.5", "uniform"], sizes=[200])
        .pairs[0]
        .nodes[0]
        .rows[0]
        .curve[0]
    )
    distances = [
        bnrobust.audit(network, **counted(n, 200 - n), functioning="logistic:0.5").network.distance
        for n in (40, 47)
    ]
    assert [point.median, point.q90] == pytest.approx(distances, rel=0.2)


@pytest.mark.slow
def test_a_logistic_prior_with_a_hidden_node_matches_importance_sampling():
    result = bnrobust.audit(MODELS / "strongyloides" / "study.toml", genuine="logistic:1")
    theta = special.expit(np.random.default_rng(0).normal(0, np.sqrt(2), (5, 5_000_000)))
    weights = 0
    for (stool, serology), count in np.ndenumerate([[38, 2], [87, 35]]):
        chances = np.abs(stool - theta[1:3]) * np.abs(serology - theta[3:5])
        weights = weights + count * np.log(theta[0] * chances[0] + (1 - theta[0]) * chances[1])
    assert [row.genuine_mean[0] for _, row in result.rows()] == pytest.approx(
        theta @ special.softmax(weights), abs=0.012
    )


def test_what_cannot_be_the_functioning_prior():
    with pytest.raises(InputError, match="only be the genuine prior"):
        bnrobust.audit(FROGS, functioning="within:1")


def test_with_one_free_row_a_pool_by_network_is_a_pool_by_row(write):
    write("n.bif", AB.replace("0.2, 0.8", "0, 1").replace("0.7, 0.3", "1, 0"))
    text = 'network = "n.bif"\n[priors.p]\nexperts = ["elicited:50", "elicited:200"]\nby = "{}"'
    found = [
        bnrobust.audit(
            write("s.toml", text.format(by)), functioning="elicited:100", genuine="p"
        ).network
        for by in ("row", "network")
    ]
    assert found[0].distance == pytest.approx(found[1].distance, abs=0.003)


def test_a_query_that_cannot_move_is_never_sensitive(write):
    text = AB.replace("0.2, 0.8", "1, 0").replace("0.7, 0.3", "0, 1") + single(
        ["c0", "c1"], name="C"
    ).replace("table 0.5, 0.5;", "")
    text += (
        "variable D { type discrete [2] { d0, d1 }; } probability (D | A, C) { (a0, c0) 1, 0; (a1, "
        "c1) 1, 0; default 0, 1; }"
    )
    path = write("n.bif", text)
    assert bnrobust.audit(path, queries=["D=d0"]).queries[0].distance == pytest.approx(0, abs=1e-12)
    assert (
        bnrobust.audit(path, genuine="within:1", queries=["D=d0"]).queries[0].verdict != "sensitive"
    )


def test_a_log_density_over_chains_that_did_not_mix_names_the_target():
    cases = Path(__file__).parents[1] / "cases"
    result = bnrobust.audit(
        cases / "undecided.bif",
        cases / "undecided.csv",
        count_column="n",
        functioning="logistic:2",
        genuine=lambda tables: 0 * tables["X"][:, 0, 0],
        time_budget=0.01,
    )
    assert "against a target of 1.01" in result.network.reason
