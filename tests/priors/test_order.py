"""Order constraints, and how hidden states are named without them."""

import itertools

import brute_force
import numpy as np
import pandas as pd
import pytest
from brute_force import Posterior, density, records
from scipy import special

import bnrobust
from bnrobust import InputError

TWO_TESTS = "[pop][D|pop][T1|D][T2|D]"
# Hui and Walter (1980): both positive, the first only, the second only, and neither.
COUNTS = np.array([[14, 4, 9, 528], [887, 31, 37, 367]])
HUI_WALTER = pd.DataFrame(
    {
        "pop": np.repeat(["p1", "p2"], 4),
        "T1": ["pos", "pos", "neg", "neg"] * 2,
        "T2": ["pos", "neg"] * 4,
        "n": COUNTS.ravel(),
    }
)
OPTIONS = {"count_column": "n", "states": {"D": ["yes", "no"]}}
ORDER = ["T1=pos | D=yes > T1=pos | D=no", "T2=pos | D=no < T2=pos | D=yes"]


def gibbs(chains=400, steps=400):
    """Draws of the two prevalences under uniform priors. A step out of order is undone."""
    rng = np.random.default_rng(0)
    positive = np.array([[1, 1, 0, 0], [1, 0, 1, 0]])
    prevalence = np.full((chains, 2), 0.5)
    rates = np.tile([[0.8, 0.8], [0.2, 0.2]], (chains, 1, 1))
    kept = []
    for _ in range(steps):
        chances = np.where(positive, rates[..., None], 1 - rates[..., None]).prod(axis=2)
        odds = special.logit(prevalence)[..., None] + np.log(chances[:, :1] / chances[:, 1:])
        ill = rng.binomial(COUNTS, special.expit(odds))
        prevalence = rng.beta(1 + ill.sum(axis=2), 1 + (COUNTS - ill).sum(axis=2))
        by_state = np.stack([ill.sum(axis=1), (COUNTS - ill).sum(axis=1)], axis=1)
        drawn = rng.beta(1 + by_state @ positive.T, 1 + by_state @ (1 - positive).T)
        rates = np.where((drawn[:, 0] > drawn[:, 1])[:, None], drawn, rates)
        kept.append(prevalence)
    return np.concatenate(kept[100:])


def test_hui_and_walters_prevalences():
    queries = ["D=yes | pop=p1", "D=yes | pop=p2"]
    result = bnrobust.audit(
        TWO_TESTS, HUI_WALTER, functioning="uniform", order=ORDER, queries=queries, **OPTIONS
    )
    assert result.provenance.sampling.converged
    for query, draws, published in zip(result.queries, gibbs().T, (0.03, 0.72)):
        assert query.functioning.mean == pytest.approx(published, abs=0.005)
        assert query.functioning.mean == pytest.approx(draws.mean(), abs=0.0005)
        expected = np.quantile(draws, [0.025, 0.975])
        assert query.functioning.interval == pytest.approx(expected, abs=0.001)
    assert "aligned" not in str(result)
    assert "restricted to" in result.to_html()


@pytest.fixture
def study(write):
    write("tiny.bif", brute_force.NETWORK)
    write("other.csv", brute_force.SHEET)
    return write("study.toml", brute_force.STUDY)


def restricted(name, kind, greater, lesser):
    """The means and the log evidence, when one of the five chances must exceed another."""
    found = Posterior(name, kind)
    holds = found.theta[:, greater] > found.theta[:, lesser]
    weights = found.weights * holds
    evidence = found.log_evidence + np.log(weights.sum() / holds.mean())
    return weights @ found.theta / weights.sum(), evidence


SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in ("by_network", "tied", "density")]


@pytest.mark.parametrize("name", SLOW[:2])
@pytest.mark.parametrize("kind", ["complete", "gaps"])
def test_a_constraint_on_a_prior_that_links_rows(study, name, kind):
    fitted = bnrobust.fit(study, records(kind), prior=name, order=["B=y | A=n > A=y"])
    found = [row.probabilities[0] for node in fitted.nodes for row in node.rows]
    assert found == pytest.approx(restricted(name, kind, 2, 0)[0], abs=0.008)


@pytest.mark.parametrize("name", ["elicited:10", SLOW[2]])
@pytest.mark.parametrize("kind", ["complete", "gaps"])
def test_a_constraint_against_the_grain_of_prior_and_records(study, name, kind):
    prior = density if name == "density" else name
    fitted = bnrobust.fit(study, records(kind), prior=prior, order=["C=y | A=y < B=y | A=n"])
    found = [row.probabilities[0] for node in fitted.nodes for row in node.rows]
    assert found == pytest.approx(restricted(name, kind, 2, 3)[0], abs=0.012)


@pytest.mark.parametrize("name", ["elicited:10", SLOW[1]])
def test_the_evidence_under_a_constraint(study, name):
    result = bnrobust.validate(study, records("complete"), [name], order=["B=y | A=n > A=y"])
    own = result.priors[0]
    expected = restricted(name, "complete", 2, 0)[1]
    assert own.log_marginal_likelihood == pytest.approx(expected, abs=0.02 + 4 * own.error)


@pytest.mark.slow
def test_every_verb_takes_an_order(study):
    options = {"order": ["B=y | A=y > B=y | A=n"]}
    asked = {"queries": [brute_force.QUERY], **options}
    for result in (
        bnrobust.audit(study, records("gaps"), sweep=True, threshold=0.8, **asked),
        bnrobust.audit(study, genuine="ratio:2", **asked),
        bnrobust.plan(study, ["elicited", "by_row"], sizes=[100], **asked),
        bnrobust.validate(study, priors=["elicited"], sizes=[100], **options),
        bnrobust.validate(
            study, records("complete"), ["by_row"], against="[A][B|A][C|B]", **options
        ),
        bnrobust.cluster(study, records("gaps"), node="A", **options),
    ):
        assert "restricted to" in result.to_html()
        assert "--order" in result.provenance.command


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"order": ["B=y | A=y"]}, "compare two cells"),
        ({"order": ["B | A=y > B | A=n"]}, "name a state"),
        ({"order": ["B=y > C=y"]}, "a state for each parent"),
        ({"order": ["A=y > A=y"]}, "the same cell"),
        ({"order": ["A=y > A=n", "A=y < A=n"]}, "chance of less than 1%"),
        ({"order": ["A=y > A=n"], "functioning": "elicited:500"}, "point the right way"),
        ({"order": ["A=y < A=n"], "genuine": "within:1"}, "without --order"),
        ({"order": ["A=y < A=n"], "posterior": "draws.csv"}, "cannot go with --posterior"),
    ],
)
def test_refusals(study, options, cause):
    with pytest.raises(InputError, match=cause):
        bnrobust.audit(study, **options)


def test_a_state_may_hold_a_sign():
    result = bnrobust.fit(
        "[P]", states={"P": ["<140", ">140"]}, prior="uniform", order=["P=>140 > P=<140"]
    )
    assert result.nodes[0].rows[0].probabilities == pytest.approx((0.25, 0.75), abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_without_a_guide_the_commoner_hidden_state_comes_first(seed):
    result = bnrobust.fit(TWO_TESTS, HUI_WALTER, prior="uniform", seed=seed, **OPTIONS)
    # Of the 1,877 people, about 963 are ill: 15 of the first 555, and 948 of the rest.
    assert result.nodes[1].rows[0].probabilities[0] == pytest.approx(0.03, abs=0.005)
    assert "names are arbitrary" in " ".join(result.provenance.notes)


@pytest.mark.parametrize("sensitivity", [0.8, 0.1])
def test_the_networks_tables_name_the_hidden_states(write, sensitivity):
    rates = f"(yes) {sensitivity}, {1 - sensitivity:g}; (no) 0.4, 0.6;"
    network = f"""network x {{}}
    variable pop {{ type discrete [2] {{ p1, p2 }}; }}
    variable D {{ type discrete [2] {{ yes, no }}; }}
    variable T1 {{ type discrete [2] {{ pos, neg }}; }}
    variable T2 {{ type discrete [2] {{ pos, neg }}; }}
    probability (pop) {{ table 0.5, 0.5; }}
    probability (D | pop) {{ (p1) 0.5, 0.5; (p2) 0.5, 0.5; }}
    probability (T1 | D) {{ {rates} }}
    probability (T2 | D) {{ {rates} }}
    """
    result = bnrobust.fit(write("n.bif", network), HUI_WALTER, prior="uniform", count_column="n")
    expected = 0.03 if sensitivity > 0.4 else 0.97
    assert result.nodes[1].rows[0].probabilities[0] == pytest.approx(expected, abs=0.005)
    assert "named as in the network's tables" in " ".join(result.provenance.notes)


def latent_classes(shares, rates, size):
    """A model with one hidden parent, and the expected counts of every pattern of its children."""
    rates = np.array(rates)
    names = [f"T{place}" for place in range(rates.shape[1])]
    patterns = np.array(list(itertools.product([True, False], repeat=len(names))))
    chances = np.where(patterns[:, None], rates, 1 - rates).prod(axis=2) @ shares
    table = pd.DataFrame(np.where(patterns, "y", "n"), columns=names)
    model = "[H]" + "".join(f"[{name}|H]" for name in names)
    return model, table.assign(n=np.round(size * chances).astype(int))


def test_one_constraint_is_enough_to_name_two_states():
    options = {"prior": "uniform", "order": ORDER[:1], "time_budget": 20}
    rows = bnrobust.fit(TWO_TESTS, HUI_WALTER, **options, **OPTIONS).nodes[1].rows
    found = [row.probabilities[0] for row in rows]
    assert found == pytest.approx(gibbs().mean(axis=0), abs=0.0005)


@pytest.mark.slow
def test_a_constraint_that_barely_tells_the_states_apart_leaves_both_labellings():
    """T1 to T3 all but show the state, so T0's rates are Betas of 42 in 80 and 154 in 320."""
    rates = [[0.525, 0.999, 0.999, 0.999], [0.481, 0.001, 0.001, 0.001]]
    model, table = latent_classes([0.2, 0.8], rates, 400)
    result = bnrobust.fit(
        model,
        table,
        prior="uniform",
        order=["T0=y | H=a > T0=y | H=b"],
        count_column="n",
        states={"H": ["a", "b"]},
    )
    rng = np.random.default_rng(0)
    in_order = np.mean(rng.beta(43, 39, 100_000) > rng.beta(155, 167, 100_000))
    expected = 0.2 * in_order + 0.8 * (1 - in_order)
    assert result.nodes[0].rows[0].probabilities[0] == pytest.approx(expected, abs=0.012)


@pytest.mark.slow
def test_aligned_labels_keep_a_constraint_that_names_only_some_states():
    rates = [[0.9, 0.9, 0.9, 0.1, 0.1], [0.5, 0.1, 0.9, 0.9, 0.9], [0.1, 0.1, 0.1, 0.1, 0.9]]
    model, table = latent_classes([0.2, 0.5, 0.3], rates, 600)
    result = bnrobust.fit(
        model,
        table,
        prior="uniform",
        order=["T0=y | H=a > T0=y | H=b"],
        count_column="n",
        states={"H": ["a", "b", "c"], "T0": ["y", "n"]},
    )
    a, b, c = (row.probabilities[0] for row in result.nodes[1].rows)
    assert a > b
    assert sorted([a, b, c]) == pytest.approx([0.1, 0.5, 0.9], abs=0.02)


@pytest.mark.parametrize(("positives", "said"), [(20, True), (65, False)])
def test_records_that_contradict_the_order_are_named(positives, said):
    counts = [positives, 100 - positives, 140, 60]
    table = pd.DataFrame({"D": list("yynn"), "T": list("ynyn"), "n": counts})
    options = {"count_column": "n", "order": ["T=y | D=y > T=y | D=n"], "time_budget": 0.1}
    result = bnrobust.audit("[D][T|D]", table, functioning="uniform", **options)
    note = "contradict the order P(T=y | D=y) > P(T=y | D=n): alone they give 20.6% and 69.8%"
    assert (note in " ".join(str(result).split())) is said
    assert ("contradict the order" in result.to_html()) is said


def test_an_audit_gives_no_forecast_that_ignores_the_order():
    options = {"genuine": "jeffreys", "states": {"A": ["y", "n"], "B": ["y", "n"]}}
    plain = bnrobust.audit("[A][B|A]", **options)
    ordered = bnrobust.audit("[A][B|A]", order=["B=y | A=y > B=y | A=n"], **options)
    assert all(row.forecast for _, row in plain.rows())
    assert not any(row.forecast for _, row in ordered.rows())
    assert "bnrobust plan" in " ".join(ordered.provenance.notes)
