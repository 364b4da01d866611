import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
from gibbs import matters
from samples import AB, FROGS, MODELS, random_records, single
from scipy import stats

import bnrobust
from bnrobust import InputError
from bnrobust.formats.networks import read_network
from bnrobust.ldr.exact import exact_measures
from bnrobust.ldr.layout import Layout, grouped
from bnrobust.ldr.pair import DirichletPair
from bnrobust.report.plan.summary import matrix
from bnrobust.verbs.plan.structure import StructurePlan

QUERY = "Frogs=breeding | Calls=silent"


def sheet(*counts):
    return pd.DataFrame({"node": "X", "state": list("abc")[: len(counts)], "count": counts})


def by_binomial_sums(alpha, beta, chance):
    """The size from which on 90% of the binomial distribution gives a distance within 0.1."""
    last = 0
    for size in np.unique(np.geomspace(1, 4000, 400).astype(int)):
        seen = np.arange(*(stats.binom.ppf([1e-6, 1 - 1e-6], size, chance) + np.array([0, 1])))
        counts, rows = np.column_stack([seen, size - seen]).ravel(), len(seen)
        pair = DirichletPair.of(
            Layout.of_widths(np.full(rows, 2)), np.tile(alpha, rows), np.tile(beta, rows), counts
        )
        within = exact_measures(pair, grouped(np.arange(rows), rows)).distance <= 0.1
        last = size if stats.binom.pmf(seen, size, chance) @ within < 0.9 else last
    return last


def test_one_binary_node_matches_binomial_sums_under_each_truth():
    result = bnrobust.plan("[X]", [sheet(0.1, 9.9), sheet(1, 9)], states={"X": ["a", "b"]})
    row = result.pairs[0].nodes[0].rows[0]
    exact = [by_binomial_sums([0.1, 9.9], [1.0, 9], chance) for chance in (0.01, 0.1)]
    assert list(row.needed_by_truth.values()) == pytest.approx(exact, rel=0.1)
    assert exact == pytest.approx([1800, 200], rel=0.15)
    assert row.records_needed == max(row.needed_by_truth.values())


def test_curves_fall_for_ordinary_rows_and_level_off_for_unseen_cells(write):
    network, sizes = write("x.bif", single(["a", "b", "c"], [0.3, 0.7, 0])), [100, 10_000, 10**6]
    falling = (
        bnrobust.plan(network, ["uniform", "uniform:5"], sizes=sizes).pairs[0].nodes[0].rows[0]
    )
    assert [point.median for point in falling.curve] == pytest.approx(
        [0.12845, 0.01392, 0.00139], rel=0.06
    )
    stuck = (
        bnrobust.plan(network, [sheet(1, 1, 1), sheet(1, 1, 2)], sizes=sizes, truth="network")
        .pairs[0]
        .nodes[0]
        .rows[0]
    )
    assert (stuck.records_needed, stuck.obstacle) == (None, "never_seen")
    assert (
        stuck.floor
        == pytest.approx(stuck.curve[-1].median, abs=1e-4)
        == pytest.approx(0.36788, abs=1e-4)
    )


def test_a_row_that_cannot_be_reached(write):
    result = bnrobust.plan(write("n.bif", AB.replace("0.9, 0.1", "1, 0")), ["uniform", "uniform:2"])
    row = result.pairs[0].nodes[1].rows[1]
    assert (row.records_needed, row.obstacle, row.floor) == (
        None,
        "unreachable",
        pytest.approx(0.1924501),
    )
    assert "never reached" in str(result)


@cache
def frogs_plan(missing, *queries):
    priors = ["elicited:10", "uniform"]
    return bnrobust.plan(FROGS, priors, queries=queries, missing=missing, truth="network").pairs[0]


def fresh_audits(size, count, missing, **options):
    network, rng = read_network(FROGS), np.random.default_rng(size)
    return [
        bnrobust.audit(FROGS, random_records(rng, network, size, missing), **options)
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("missing", "count"), [(0.0, 100), pytest.param(0.25, 40, marks=pytest.mark.slow)]
)
def test_plans_come_true(missing, count):
    pair, shares = frogs_plan(missing), []
    for node, row in ((4, 1), (5, 1)):
        audits = fresh_audits(pair.nodes[node].rows[row].records_needed, count, missing)
        shares.append(np.mean([audit.nodes[node].rows[row].distance <= 0.1 for audit in audits]))
    print(shares)
    assert 0.78 <= np.mean(shares) <= 0.99


@pytest.mark.slow
@pytest.mark.parametrize("missing", [0.0, 0.25])
def test_plans_for_queries_come_true(missing):
    (query,) = frogs_plan(missing, QUERY).queries
    same = np.mean(
        [
            a.queries[0].distance <= 0.1
            for a in fresh_audits(query.records_needed, 30, missing, queries=[QUERY])
        ]
    )
    settled = np.mean(
        [
            a.queries[0].shift <= 0.01
            for a in fresh_audits(query.records_until_settled, 30, missing, queries=[QUERY])
        ]
    )
    print(same, settled)
    assert min(same, settled) >= 0.75


@pytest.mark.slow
def test_a_planned_query_follows_audits():
    (query,) = frogs_plan(0.0, QUERY).queries
    point = next(point for point in query.curve if point.records == 300)
    distances = [audit.queries[0].distance for audit in fresh_audits(300, 30, 0.0, queries=[QUERY])]
    assert np.quantile(distances, [0.5, 0.9]) == pytest.approx([point.median, point.q90], rel=0.3)


def test_gaps_call_for_more_records():
    ratios = [
        b.records_needed / a.records_needed
        for (_, a), (_, b) in zip(frogs_plan(0.0).rows(), frogs_plan(0.25).rows())
    ]
    assert 1.2 < np.median(ratios) < 3


def test_strongyloides_never_settles():
    result = bnrobust.plan(
        MODELS / "strongyloides" / "study.toml",
        unmeasured=["infected"],
        queries=["infected=yes", "stool=pos"],
        time_budget=1,
    )
    (pair,) = result.pairs
    assert all(row.unidentified for _, row in pair.rows())
    assert {(row.records_needed, row.obstacle) for node, row in pair.rows()} == {
        (None, "unidentified")
    }
    assert [query.unidentified for query in pair.queries] == [True, False]
    assert pair.queries[0].records_needed is None
    assert pair.queries[1].obstacle in (None, "unchecked")
    assert result.worth_measuring == "infected"


def test_the_node_most_worth_measuring():
    result = bnrobust.plan(
        FROGS,
        ["elicited", "uniform"],
        unmeasured=["Calls", "Frogs"],
        queries=["Frogs=breeding | Fish=absent"],
        sizes=[100],
        time_budget=1,
    )
    assert result.worth_measuring == "Frogs"


def test_decisions_come_to_agree(write):
    decision = {"target": "X", "losses": {"p": {"a": 1, "b": 0}, "q": {"a": 0, "b": 1}}}
    network = write("x.bif", single(["a", "b"], [0.4, 0.6]))
    result = bnrobust.plan(
        network,
        [sheet(4.5, 1), sheet(1, 4.5)],
        sizes=[0, 20, 1000],
        decisions=[decision],
        truth="network",
    )
    chances = [point.chance_differs for point in result.pairs[0].decisions[0].curve]
    assert chances == pytest.approx([1, stats.binom.pmf([9, 10, 11], 20, 0.4).sum(), 0], abs=0.025)
    # The actions differ when the two counts are within 3 of each other.
    sizes = np.arange(1, 200)
    differ = stats.binom.cdf((sizes + 3) // 2, sizes, 0.4) - stats.binom.cdf(
        (sizes - 4) // 2, sizes, 0.4
    )
    settled = result.pairs[0].decisions[0].records_until_settled
    assert sizes[differ <= 0.1].min() * 0.9 <= settled <= sizes[differ > 0.1].max() * 1.1


def test_questions_are_also_planned_for_tables_drawn_from_judgements(write):
    network = write("x.bif", single(["a", "b"], [0.3, 0.7]))
    priors = ["elicited:100", "elicited:10", "jeffreys"]
    result = bnrobust.plan(network, priors, queries=["X=a"], sizes=[30_000])
    assert result.truths == ("network", "predictive:elicited:100", "predictive:elicited:10")
    (query,) = result.pairs[0].queries
    rng = np.random.default_rng(0)
    needs = [(query.settled_if_exact, 0.3), (query.records_until_settled, rng.beta(3, 7, 5000))]
    for size, chance in needs:
        seen = rng.binomial(size, chance, 5000)
        sides = [stats.beta(0.3 * n + seen, 0.7 * n + size - seen) for n in (100, 10)]
        answers = [[side.mean(), side.mean(), *side.interval(0.95)] for side in sides]
        assert matters(np.array(answers)).mean() == pytest.approx(0.1, abs=0.025)
    assert query.records_until_settled > 2 * query.settled_if_exact
    assert "If they are exactly right" in " ".join(str(result).split())

    # Rows keep to the fixed truths, and an audit without records gives both needs.
    assert list(result.pairs[0].nodes[0].rows[0].needed_by_truth) == ["network"]
    audit = bnrobust.audit(network, functioning=priors[0], genuine=priors[1], queries=["X=a"])
    forecast = audit.queries[0].forecast
    assert (forecast.settled_if_exact, forecast.records_until_settled) == pytest.approx(
        [size for size, _ in needs], rel=0.2
    )
    assert "If the tables are exactly right" in " ".join(str(audit).split())


def test_a_large_network_draws_only_the_rows_that_are_asked_about(monkeypatch):
    def planned():
        return bnrobust.plan(FROGS, ["elicited:100", "elicited"], queries=["Frogs=breeding"])

    # By the means alone the fixed truth would need 794. The intervals take longer.
    (query,) = planned().pairs[0].queries
    assert 794 < query.settled_if_exact < 1500
    assert query.records_until_settled == pytest.approx(4550, rel=0.15)
    monkeypatch.setattr("bnrobust.simulation.truths._ENTRIES_FOR_REACH", 0)
    result = planned()
    assert result.pairs[0].queries[0].records_until_settled == pytest.approx(4550, rel=0.2)
    assert "The network is large" in " ".join(result.approximations)


def test_extra_arcs_cost_records(command):
    dense = (
        "[Water][Grazing][Fish|Water][Plants|Grazing][Frogs|Plants:Fish][Calls|Frogs:Water:Plants]"
    )
    result = bnrobust.plan(FROGS, ["elicited", "uniform"], against=dense)
    own, other = (pairs[0].nodes[5].rows for pairs in (result.pairs, result.against.pairs))
    assert (len(own), len(other)) == (2, 12)
    assert other[0].distance == pytest.approx(own[0].distance)
    assert min(row.records_needed for row in other[:6]) > 2 * own[0].records_needed
    status, out, _ = command(
        "plan",
        FROGS,
        "--prior",
        "elicited",
        "--prior",
        "jeffreys",
        "--prior",
        "uniform",
        "--sizes",
        "10,1e3",
        "--against",
        dense,
        "--truth",
        "predictive:elicited",
    )
    assert (status, "What does the other structure cost?" in out) == (0, True)


def test_an_audit_without_records_gives_the_need():
    result = bnrobust.audit(FROGS, genuine="uniform", queries=[QUERY])
    assert result.nodes[5].rows[1].forecast.records_needed == pytest.approx(
        frogs_plan(0.0).nodes[5].rows[1].records_needed, rel=0.25
    )
    assert "records would settle it" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": ["uniform"]}, "at least 2 priors"),
        ({"truth": "netwrk"}, "Did you mean 'network'"),
        ({"missing": 20}, "missing"),
        ({"unmeasured": ["Frog"]}, "Did you mean 'Frogs'"),
        ({"against": "[Water]"}, "it lacks Grazing"),
    ],
)
def test_bad_plans(options, message):
    with pytest.raises(InputError, match=message):
        bnrobust.plan(FROGS, **options)


@pytest.mark.parametrize("priors", [*itertools.permutations(["elicited", "within:1", "uniform"])])
def test_a_class_lies_around_every_prior_whatever_the_order(priors, write):
    network = write("x.bif", single(["a", "b"], [0.4, 0.6]))
    result = bnrobust.plan(network, priors, sizes=[100])
    found = {pair.priors: pair for pair in result.pairs}
    assert len(found) == 3
    for centre in ("elicited", "uniform"):
        assert (
            found[centre, "within:1"]
            == bnrobust.plan(network, [centre, "within:1"], sizes=[100]).pairs[0]
        )
    assert "not compared" not in " ".join(result.provenance.notes)
    assert sum(bool(cell) for line in matrix(result).rows for cell in line[1:]) == 3


def flat(tables):
    return np.zeros(len(tables["X"]))


def test_pairs_without_a_meaning_are_named(write):
    network = write("x.bif", single(["a", "b"], [0.4, 0.6]))
    result = bnrobust.plan(network, [flat, "within:1", "logistic:1", "ratio:2"], sizes=[100])
    assert [pair.priors for pair in result.pairs] == [
        ("logistic:1", "flat"),
        ("logistic:1", "ratio:2"),
    ]
    assert [note.partition(": ")[0] for note in result.provenance.notes] == [
        "The prior logistic:1 is not compared with within:1",
        "The prior flat is not compared with within:1",
        "The prior flat is not compared with ratio:2",
        "The prior within:1 is not compared with ratio:2",
    ]
    # De Robertis's bound holds at every size.
    (point,) = result.pairs[1].nodes[0].rows[0].curve
    assert point.q90 == pytest.approx(np.tanh(np.log(2) / 4))


LOSSES = {"p": {"present": 1, "absent": 0}, "q": {"present": 0, "absent": 1}}
FISH = {"target": "Fish", "losses": LOSSES}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": ["within:1", "ratio:2"]}, "no pair .* can only be the genuine prior"),
        ({"priors": ["within:1", "logistic:1"]}, "no pair .* logistic:1 .* must be Dirichlet"),
        ({"priors": ["ratio:2", "uniform"], "truth": "ratio:2"}, "that can be drawn from"),
        ({"priors": ["ratio:2", "uniform"], "decisions": [FISH]}, "decisions over a class"),
        ({"against": "[Water]"}, "it lacks Grazing"),
    ],
)
def test_refusals_come_before_any_simulation(options, message, monkeypatch):
    monkeypatch.delattr(StructurePlan, "results")
    with pytest.raises(InputError, match=message):
        bnrobust.plan(FROGS, **options)


@pytest.mark.parametrize("prior", ["within:1", "smooth:2,3", "logistic:0.5", flat])
def test_losing_half_of_one_nodes_records_doubles_the_need(prior, write):
    network = write("x.bif", single(["a", "b"], [0.2, 0.8]))
    complete, halved = (
        bnrobust.plan(network, [prior, "uniform:5"], missing=rate).pairs[0].nodes[0].rows[0]
        for rate in (0.0, 0.5)
    )
    assert halved.records_needed == pytest.approx(2 * complete.records_needed, rel=0.15)


def test_a_class_cannot_bound_a_query_through_unidentified_rows(write):
    result = bnrobust.plan(
        write("n.bif", AB), ["within:1", "uniform"], unmeasured=["A"], queries=["B"], time_budget=1
    )
    assert {(query.records_needed, query.obstacle) for query in result.pairs[0].queries} == {
        (None, "linked")
    }


def test_a_class_gets_no_size_for_what_gaps_link():
    options = {"queries": [QUERY, "Water=seasonal"], "sizes": [1000], "missing": {"Frogs": 0.2}}
    result = bnrobust.plan(FROGS, ["uniform", "within:1"], **options)
    (pair,) = result.pairs
    for node, row in pair.rows():
        linked = node.name in ("Frogs", "Calls")
        assert (row.obstacle == "linked") == (row.records_needed is None) == linked
        assert (row.curve[0].q90 == 1) == linked
    assert [query.withheld for query in pair.queries] == ["linked", None]
    assert [query.records_until_settled is None for query in pair.queries] == [True, False]
    assert "No size is quoted for 8 rows" in str(result)
    assert "never" not in str(result)
