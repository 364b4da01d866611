import numpy as np
import pandas as pd
import pytest
from enumeration import Enumerated, tiny_problem
from samples import FROGS, MODELS, random_network, random_records, single, to_pgmpy
from scipy import special, stats

import bnrobust
from bnrobust import InputError
from bnrobust.formats.networks import read_network
from bnrobust.model.build import with_probabilities

STRONGYLOIDES = MODELS / "strongyloides" / "study.toml"


@pytest.mark.filterwarnings("ignore")
def test_marginal_likelihoods_equal_pgmpys_scores():
    from pgmpy.structure_score import K2, BDeu

    rng = np.random.default_rng(0)
    network = random_network(rng, most_parents=1)
    records, model = random_records(rng, network, 5000), to_pgmpy(network)
    # pgmpy's K2 adds a constant for each row without records, so there must be none.
    assert all(row.records for _, row in bnrobust.audit(model, records).rows())
    bdeu, uniform = bnrobust.validate(model, records, ["bdeu:7", "uniform"]).priors
    for prior, score in ((bdeu, BDeu(records, equivalent_sample_size=7)), (uniform, K2(records))):
        theirs = sum(score.local_score(node.name, node.parents) for node in network.nodes)
        assert prior.log_marginal_likelihood == pytest.approx(theirs, abs=1e-7)


def test_strongyloides_bayes_factors():
    result = bnrobust.validate(STRONGYLOIDES, priors=["published", "half", "uniform"])
    assert [contest.log_bayes_factor.value for contest in result.contests[:2]] == pytest.approx(
        [-0.2115, 2.0756], abs=0.05
    )


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_evidence_with_gaps_matches_enumeration(seed):
    network, records, _ = tiny_problem(seed)
    (prior,) = bnrobust.validate(to_pgmpy(network), records, ["jeffreys"]).priors
    truth = Enumerated(network, records).mixture(0.5 * (network.probabilities > 0))[2]
    assert prior.log_marginal_likelihood == pytest.approx(truth, abs=4 * prior.error + 1e-6)
    assert prior.error < 0.02


def test_a_contradicted_zero_has_no_evidence(write):
    result = bnrobust.validate(
        write("x.bif", single(["a", "b"], [1, 0])), pd.DataFrame({"X": list("aab")})
    )
    assert [prior.log_marginal_likelihood for prior in result.priors] == [
        None,
        pytest.approx(np.log(1 / 12)),
    ]
    assert "impossible" in str(result)


def from_the_prior(seed, count, missing):
    rng, network = np.random.default_rng(seed), read_network(FROGS)
    return random_records(
        rng,
        with_probabilities(
            network, network.layout.normalise(rng.gamma(10 * network.probabilities))
        ),
        count,
        missing,
    )


@pytest.mark.parametrize(
    ("trials", "missing"),
    [
        (40, 0),
        pytest.param(400, 0, marks=pytest.mark.slow),
        pytest.param(60, 0.2, marks=pytest.mark.slow),
    ],
)
def test_false_alarms_stay_within_their_rate(trials, missing):
    results = [
        bnrobust.validate(FROGS, from_the_prior(seed, 300, missing), ["elicited"], seed=seed)
        for seed in range(trials)
    ]
    alarms = np.sum(
        [
            [
                bool(r.priors[0].conflicts.rows),
                bool(r.drift[0].nodes),
                bool(r.priors[0].monitors.network.alarm),
            ]
            for r in results
        ],
        axis=0,
    )
    print(trials, missing, alarms)
    assert alarms.max() <= stats.binom.ppf(0.995, trials, 0.05)


def altered(row, values):
    network = read_network(FROGS)
    theta = network.probabilities.copy()
    theta[network.layout.span(row)] = values
    return with_probabilities(network, theta)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_planted_wrong_row_is_named(missing):
    records = random_records(np.random.default_rng(0), altered(7, [0.1, 0.9]), 2000, missing)
    (found,) = bnrobust.validate(FROGS, records, ["elicited:50"]).priors[0].conflicts.rows
    assert found.row == "Frogs | Plants=dense, Fish=absent"
    audit = bnrobust.audit(FROGS, records, functioning="elicited:50")
    assert audit.conflicts[0].rows[0].row == found.row
    assert "conflict with a prior" in str(audit)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_planted_change_of_regime_is_named(write, missing):
    rng = np.random.default_rng(0)
    parts = [
        random_records(rng, network, size, missing)
        for network, size in ((read_network(FROGS), 1400), (altered(2, [0.15, 0.85]), 600))
    ]
    records = pd.concat(
        [part.assign(year=year) for year, part in enumerate(parts)], ignore_index=True
    )
    in_order, by_year = bnrobust.validate(FROGS, records, ["elicited"], group="year").drift
    assert (in_order.nodes[0].node, in_order.nodes[0].near) == ("Fish", 1400)
    assert by_year.nodes[0].node == "Fish"
    with pytest.raises(InputError, match="is a node"):
        bnrobust.validate(FROGS, records, group="Fish")


def test_monitors_and_scores_follow_their_definitions(write):
    labels = np.random.default_rng(0).choice(list("abc"), 600, p=[0.8, 0.15, 0.05])
    labels[300] = "d"
    result = bnrobust.validate(
        write("x.bif", single(list("abcd"))),
        pd.DataFrame({"X": labels}),
        ["jeffreys", "uniform:300"],
    )
    counts, excess, variance = np.full(4, 0.5), 0, 0
    for state in map("abcd".index, labels):
        chances = counts / counts.sum()
        excess += -np.log(chances[state]) - stats.entropy(chances)
        variance += chances @ (np.log(chances) + stats.entropy(chances)) ** 2
        counts[state] += 1
    good, stubborn = result.priors
    assert good.monitors.network.z[-1] == pytest.approx(excess / np.sqrt(variance))
    left_out = (counts - 0.5) @ np.log((counts - 1) / (counts.sum() - 1)) / 600
    assert (
        good.cross_validation.log_score
        == pytest.approx(left_out, abs=0.005)
        == good.cross_validation.by_node["X"]
    )
    assert good.cross_validation.influential[0].line == 300
    assert (
        good.cross_validation.calibration_error
        < 0.01
        < 0.1
        < stubborn.cross_validation.calibration_error
    )
    assert result.contests[0].log_score.value > 5 * result.contests[0].log_score.error


def test_held_out_scores_with_gaps_sum_over_the_gaps():
    network = read_network(FROGS)
    records = random_records(np.random.default_rng(0), network, 200, 0.3)
    held = bnrobust.validate(FROGS, records, ["elicited:1e9"]).priors[0].cross_validation
    joint = np.einsum(
        *(
            x
            for n, family in enumerate(network.families)
            for x in (network.table_of(network.probabilities, n), family)
        ),
        range(6),
    )
    chances = [
        joint[
            tuple(
                n.states.index(s) if s in n.states else slice(None)
                for n, s in zip(network.nodes, record)
            )
        ].sum()
        for record in records.to_numpy()
    ]
    assert held.log_score == pytest.approx(np.log(chances).mean(), abs=1e-5)


def test_the_true_structure_is_favoured():
    result = bnrobust.validate(
        MODELS / "frogs" / "study.toml",
        priors=["bdeu:4", "uniform"],
        against="[Water][Grazing][Fish][Plants|Grazing][Frogs|Plants:Fish][Calls|Frogs]",
    )
    counts = (
        pd.read_csv(MODELS / "frogs" / "surveys.csv")
        .pivot_table("ponds", "Water", "Fish", "sum")
        .to_numpy()
    )
    expected = special.betaln(*(counts.T + 1)).sum() - special.betaln(*(counts.sum(axis=0) + 1))
    assert result.against.log_bayes_factors[1].value == pytest.approx(expected)
    assert "very strongly favour this structure" in " ".join(str(result).split())


def test_coverage_is_nominal_under_the_prior_itself_and_not_under_another():
    result = bnrobust.validate(
        FROGS, priors=["elicited:50", "uniform", "uniform:0.002"], sizes=[10, 1000]
    )
    for place, prior in enumerate(result.priors):
        assert [point.coverage for point in prior.coverage[place].curve] == pytest.approx(
            [0.95, 0.95], abs=0.01
        )
    assert result.priors[0].coverage[1].curve[0].coverage < 0.4
    assert all(
        row.concentrates and row.errors[1] < row.errors[0]
        for row in result.priors[0].concentration.rows
    )


def test_doob_names_the_rows_that_never_concentrate():
    result = bnrobust.validate(FROGS, priors=["uniform"], unmeasured=["Calls"])
    assert [row.row for row in result.priors[0].concentration.rows if not row.concentrates] == [
        "Calls | Frogs=breeding",
        "Calls | Frogs=absent",
    ]
    assert "2 of 14 rows never do" in str(result)


def test_doob_clears_a_hidden_node_that_is_identified():
    """Two tests in two populations identify every row (Hui and Walter, 1980)."""
    states = dict.fromkeys(["P", "D", "T1", "T2"], ("y", "n"))
    options = {"priors": ["uniform"], "unmeasured": ["D"], "sizes": [100, 2000], "states": states}
    result = bnrobust.validate("[P][D|P][T1|D][T2|D]", **options)
    assert "all 7 rows do" in str(result)
    rows = result.priors[0].concentration.rows
    assert [row.row for row in rows if not np.isnan(row.errors).any()] == ["P"]
    assert ">unknown<" in result.to_html()
