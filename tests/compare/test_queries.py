import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from enumeration import Enumerated, priors_of
from samples import AB, FROGS, MODELS, random_network, random_records, single, to_pgmpy
from scipy import stats

import bnrobust
from bnrobust import InputError
from bnrobust.formats.networks import read_network
from bnrobust.inference.questions import Question
from bnrobust.inference.simulate import simulate
from bnrobust.support import limits


def random_question(rng, network, shown=2):
    case = simulate(network, network.probabilities, 1, rng)[:, 0].astype(int)
    target, *observed = rng.permutation(len(case))[: shown + 1]
    return Question(network, target, np.where(np.isin(np.arange(len(case)), observed), case, -1))


def brute_force(question, theta):
    """P(each state, evidence) for each line of θ, from the whole joint table."""
    network = question.network
    factors = [
        x
        for n, family in enumerate(network.families)
        for x in (network.table_of(theta, n), [..., *family])
    ]
    for node, code in enumerate(question.evidence):
        factors += [np.eye(network.sizes[node])[code], [node]] * int(code >= 0)
    return np.einsum(*factors, [..., question.target], optimize=True)


def given_evidence(joint):
    return joint / joint.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("seed", range(25))
def test_values_and_derivatives_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, nodes=7, zeros=0.1)
    question, theta = random_question(rng, network, seed % 4), network.probabilities
    for contraction in (question.local, question.whole):
        assert contraction.conditional(theta) == pytest.approx(
            given_evidence(brute_force(question, theta)), abs=1e-12
        )
    nudged = network.layout.normalise(
        theta * (1 + 1e-6 * np.array([np.eye(len(theta)), -np.eye(len(theta))]))
    )
    up, down = given_evidence(brute_force(question, nudged))[..., 0]
    scaled = question.local.gradient(theta, 0)[1]
    assert scaled - theta * network.layout.total(scaled) == pytest.approx(
        (up - down) / 2e-6, abs=1e-8
    )


def narrow_order(network, question):
    """pgmpy's own orders depend on hashing, and now and then need tables of many gigabytes."""
    graph = nx.Graph(pair for f in network.families for pair in itertools.combinations(f, 2))
    graph.add_nodes_from(range(len(network.nodes)))
    graph.remove_nodes_from(np.flatnonzero(question.evidence >= 0).tolist())
    needed = network.with_ancestors(
        (question.evidence >= 0) | (np.arange(len(network.nodes)) == question.target)
    )
    graph.remove_nodes_from(np.flatnonzero(~needed).tolist())
    tree = nx.approximation.treewidth_min_fill_in(graph)[1]
    root = next(bag for bag in tree if question.target in bag)
    inwards = list(dict.fromkeys(node for bag in nx.bfs_tree(tree, root) for node in bag))[::-1]
    return [network.nodes[node].name for node in inwards if node != question.target]


@pytest.mark.parametrize(
    "name",
    [
        "asia",
        "child",
        "alarm",
        "insurance",
        *(
            pytest.param(n, marks=pytest.mark.slow)
            for n in ("hepar2", "hailfinder", "win95pts", "sachs", "water", "andes")
        ),
    ],
)
def test_values_equal_pgmpys(corpus, name):
    from pgmpy.inference import VariableElimination

    network, rng = read_network(corpus / "networks" / f"{name}.bif.gz"), np.random.default_rng(0)
    inference = VariableElimination(to_pgmpy(network))
    for shown in range(5):
        question = random_question(rng, network, shown)
        theirs = inference.query(
            [network.nodes[question.target].name],
            question.query(0).given(network),
            elimination_order=narrow_order(network, question),
            show_progress=False,
        )
        assert question.local.conditional(network.probabilities) == pytest.approx(
            theirs.values, abs=1e-10
        )


def assert_matches_draws(query, joints):
    """`joints` holds P(each state, evidence) for many draws under each posterior."""
    values = [given_evidence(joint)[:, 0] for joint in joints]
    for answer, joint, value in zip((query.functioning, query.genuine), joints, values):
        assert answer.mean == pytest.approx(value.mean(), abs=0.003 + 3 * answer.mean_error)
        assert answer.interval == pytest.approx(
            np.quantile(value, [0.025, 0.975]), abs=0.006 + 3 * answer.interval_error
        )
        assert answer.predictive == pytest.approx(
            joint[:, 0].sum() / joint.sum(), abs=0.003 + 3 * answer.predictive_error
        )
    edges = np.unique(np.quantile(values, np.linspace(0, 1, 41)))
    distance = (
        np.abs(np.subtract(*(np.histogram(v, edges)[0] for v in values))).sum() / 2 / len(values[0])
    )
    assert query.distance == pytest.approx(distance, abs=0.015)
    assert query.distance <= query.bound <= query.ldr_bound
    assert distance <= query.bound + 0.01


@pytest.mark.parametrize("seed", range(5))
def test_posteriors_of_queries_match_monte_carlo(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, nodes=5, fewest_parents=1)
    question = random_question(rng, network, 1 + seed % 2)
    result = bnrobust.audit(
        to_pgmpy(network),
        random_records(rng, network, 60),
        queries=[question.query(0).name(network)],
    )
    counts = np.concatenate([row.counts for _, row in result.rows()])
    draws = [
        network.layout.normalise(rng.gamma(prior + counts, size=(100_000, len(counts))))
        for prior in priors_of(result)
    ]
    (query,) = result.queries
    assert_matches_draws(query, [brute_force(question, theta) for theta in draws])
    change = query.genuine.predictive - query.functioning.predictive
    assert sum(row.blame for row in query.rows) == pytest.approx(change, abs=1e-5)
    assert sum(row.leaning for row in query.rows) == pytest.approx(1)


def test_a_row_outside_the_requisite_set_leaks_in_and_the_bound_holds(write):
    """A's prior is the same on both sides, but B's decides what the gaps in A were."""
    path, sheet = (
        write("n.bif", AB),
        write(
            "p.csv", "node,given,state,count\nB,A=a0,b0,1\nB,A=a0,b1,9\nB,A=a1,b0,9\nB,A=a1,b1,1\n"
        ),
    )
    data = pd.DataFrame({"A": ["a1", *[None] * 8], "B": ["b1", *["b0"] * 7, "b1"]})
    result = bnrobust.audit(path, data, genuine=sheet, queries=["A=a0", "A=a0 | B=b1"])
    network, rng = read_network(path), np.random.default_rng(0)
    draws = [
        np.exp(Enumerated(network, data).log_draws(prior, 200_000, rng))
        for prior in priors_of(result)
    ]
    for query, evidence in zip(result.queries, ([-1, -1], [-1, 1])):
        assert_matches_draws(
            query, [brute_force(Question(network, 0, np.array(evidence)), theta) for theta in draws]
        )
    leaked = result.queries[0]
    assert (leaked.separation, leaked.matters) == (0, True)
    assert leaked.rows[0].node == "B"


@pytest.mark.parametrize(
    ("counts", "interval"), [((2, 8), (0.0602, 0.5178)), ((29, 89), (0.1770, 0.3309))]
)
def test_a_query_on_one_cell_is_exact(write, counts, interval):
    data = pd.DataFrame({"X": ["a", "b"], "n": counts})
    result = bnrobust.audit(
        write("x.bif", single(["a", "b"])),
        data,
        count_column="n",
        functioning="uniform",
        genuine="jeffreys",
        queries=["X"],
    )
    query = result.queries[0]
    assert [q.query for q in result.queries] == ["X=a", "X=b"]
    assert (query.functioning.mean, query.basis) == (0.25, "exact")
    assert query.functioning.interval == pytest.approx(interval, abs=5e-5)
    assert query.distance == pytest.approx(result.network.distance)


def test_derivatives_and_sensitivity_functions_follow_the_network():
    network = read_network(FROGS)
    (query,) = bnrobust.audit(
        FROGS, queries=["P(Fish=present | Calls=heard, grazing = FENCED)"]
    ).queries
    question = Question(network, 2, np.array([-1, 0, -1, -1, -1, 0]))
    cells = {network.cell_name(cell): cell for cell in range(network.layout.cells)}

    def with_cell(name, value):
        theta, span = (
            network.probabilities.copy(),
            network.layout.span(network.layout.row_of[cells[name]]),
        )
        theta[span] *= (1 - value) / (1 - theta[cells[name]])
        theta[cells[name]] = value
        return given_evidence(brute_force(question, theta))[0]

    assert len(query.sensitivity) == 5
    for f in query.sensitivity:
        assert (f.a * 0.83 + f.b) / (f.c * 0.83 + f.d) == pytest.approx(with_cell(f.cell, 0.83))
        assert f.derivative == pytest.approx(
            (with_cell(f.cell, f.value + 1e-6) - with_cell(f.cell, f.value - 1e-6)) / 2e-6
        )
    plants = next(row for row in query.rows if row.node == "Plants")
    name = "Plants=patchy | Grazing=fenced"
    assert plants.derivatives[1] == pytest.approx(
        (with_cell(name, 0.350001) - with_cell(name, 0.349999)) / 2e-6, abs=1e-8
    )


def test_breakdown_of_one_cell_is_the_least_change(write):
    network = write("x.bif", single(["a", "b"], [0.2, 0.8]))
    found = bnrobust.audit(network, queries=["X=a"], threshold=0.4).queries[0].breakdown
    # From (2, 8), adding 10/3 to the first count is less than taking 5 from the second.
    assert found.change == pytest.approx(10 / 3, rel=1e-4)
    assert (
        bnrobust.audit(write("z.bif", single(["a", "b"], [0, 1])), queries=["X=a"], threshold=0.4)
        .queries[0]
        .breakdown.change
        is None
    )


def test_a_breakdown_does_what_it_says():
    study, text = MODELS / "frogs" / "study.toml", "Frogs=breeding | Calls=silent"
    result = bnrobust.audit(study, queries=[{"query": text, "threshold": 0.3}])
    found = result.queries[0].breakdown
    changed = {(row.node, str(row.given)): row.after for row in found.rows}
    sheet = pd.DataFrame(
        {
            "node": node.name,
            "given": "; ".join(map("=".join, row.given.items())),
            "state": state,
            "count": count,
        }
        for node, row in result.rows()
        for state, count in zip(
            node.states, changed.get((node.name, str(row.given)), row.functioning_prior)
        )
    )
    assert bnrobust.audit(study, functioning=sheet, queries=[text]).queries[
        0
    ].functioning.predictive == pytest.approx(0.3, abs=1e-6)


def test_long_evidence_does_not_underflow(write):
    """The first 600 findings favour a as strongly as the next 600 favour b."""
    text = single(["a", "b"], [0.3, 0.7], "C")
    for n in range(1200):
        rows = "(a) 0.4, 0.6; (b) 0.1, 0.9;" if n < 600 else "(a) 0.1, 0.9; (b) 0.4, 0.6;"
        text += (
            f"variable X{n} {{ type discrete [2] {{ y, n }}; }} probability (X{n} | C) "
            f"{{ {rows} }}\n"
        )
    evidence = ", ".join(f"X{n}=y" for n in range(1200))
    (query,) = bnrobust.audit(
        write("n.bif", text),
        pd.DataFrame([{"C": "a"} | {f"X{n}": "y" for n in range(1200)}]),
        functioning="elicited:1e9",
        genuine="elicited:2e9",
        queries=[f"C=a | {evidence}"],
    ).queries
    assert query.functioning.predictive == pytest.approx(0.3, rel=1e-4)
    assert query.functioning.mean == pytest.approx(0.3, abs=0.001)


def test_tiny_pseudo_counts_give_no_nan(write):
    (query,) = bnrobust.audit(
        write("n.bif", AB),
        functioning="uniform:0.001",
        genuine="uniform:0.002",
        queries=["A=a0 | B=b0"],
    ).queries
    assert query.functioning.mean == pytest.approx(0.5, abs=0.01)
    assert 0 < query.distance <= query.bound


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A | B=b1", "B=b1 has probability zero"),
        ("A=a9", "not a state"),
        ("A | A=a0", "both the target"),
        ("A | B", "needs a state"),
        ("Q=1", "not a node"),
    ],
)
def test_bad_queries(write, text, message):
    network = write("n.bif", AB.replace("0.9, 0.1", "1, 0").replace("0.7, 0.3", "1, 0"))
    with pytest.raises(InputError, match=message):
        bnrobust.audit(network, queries=[text])


def test_a_query_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "QUERY_ENTRIES", 10)
    with pytest.raises(InputError, match="past the limit"):
        bnrobust.audit(FROGS, queries=["Calls"])


def test_a_rare_query_matters_by_its_odds_and_sets_the_exit_status(command):
    study = MODELS / "pumps" / "study.toml"
    (query,) = bnrobust.audit(study, queries=["Cooling=lost"]).queries
    assert query.shift < 0.01 < 2 < query.odds_ratio
    assert command("audit", study, "-q", "Cooling=lost", "--check")[0] == 1
    assert command("audit", study, "-q", "Power", "--check")[0] == 0


def test_leaves_stand_in_and_name_the_rows_leant_on():
    (leaf,) = bnrobust.audit(FROGS).leaves
    assert leaf.query == "Calls=heard"
    # The variance of Calls | Frogs=breeding times the square of its derivative, P(breeding).
    shares = {str(row.given): row.leaning for row in leaf.rows if row.node == "Calls"}
    breeding = bnrobust.audit(FROGS).node("Frogs").functioning_marginal[0]
    expected = stats.beta.var(8, 2) * breeding**2 / (stats.beta.var(1.5, 8.5) * (1 - breeding) ** 2)
    assert shares["{'Frogs': 'breeding'}"] / shares["{'Frogs': 'absent'}"] == pytest.approx(
        expected
    )


def test_a_decision_and_its_regret(write):
    decision = {
        "target": "A",
        "given": "B=b1",
        "losses": {"act": {"a0": 1, "a1": 0}, "wait": {"a0": 0, "a1": 2}},
    }
    (found,) = bnrobust.audit(write("n.bif", AB), decisions=[decision]).decisions
    chance = 0.08 / (0.08 + 0.27)
    assert found.functioning.expected_losses == pytest.approx([1 - chance, 2 * chance])
    assert (found.functioning.action, found.genuine.action, found.changes) == ("wait", "act", True)
    assert found.regret == pytest.approx(0.5)
    assert found.regret_bound == pytest.approx(2 * 2 * (0.5 - chance))
    decision["losses"]["act"].pop("a1")
    with pytest.raises(InputError, match="'act' has no loss for the state 'a1'"):
        bnrobust.audit(write("n.bif", AB), decisions=[decision])


def test_queries_on_imported_posteriors(write):
    network, priors = (
        write("x.bif", single(["a", "b"])),
        {"functioning": "uniform", "genuine": "uniform:3", "queries": ["X=a"]},
    )
    draws = pd.DataFrame({"X=a": np.random.default_rng(0).beta(31, 71, 20_000)})
    (query,) = bnrobust.audit(network, posterior=draws, **priors).queries
    assert query.genuine.mean == pytest.approx(33 / 106, abs=0.001)
    assert query.rows[0].blame == pytest.approx(33 / 106 - 31 / 102, abs=0.001)
    sheet = pd.DataFrame({"node": ["X"], "state": "a", "mean": 0.3, "sd": 0.0001})
    (query,) = bnrobust.audit(network, posterior=sheet, **priors).queries
    assert (query.genuine, query.verdict) == (None, "robust")


@pytest.mark.slow
def test_a_breakdown_with_gaps_holds_under_enumeration(write):
    path, data = (
        write("n.bif", AB),
        pd.DataFrame({"A": ["a1", *[None] * 8], "B": ["b1", *["b0"] * 7, "b1"]}),
    )
    result = bnrobust.audit(path, data, queries=["A=a0"], threshold=0.6)
    found, prior = result.queries[0].breakdown, next(priors_of(result))
    for row in found.rows:
        start = {"{}": 0, "{'A': 'a0'}": 2, "{'A': 'a1'}": 4}[str(row.given)]
        prior[start : start + 2] = row.after
    assert Enumerated(read_network(path), data).means(prior)[0][0] == pytest.approx(0.59, abs=0.015)
