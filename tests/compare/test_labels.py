"""Hidden states that can swap: Hui and Walter's (1980) two tests in two populations."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest

import bnrobust

COUNTS = np.array([14, 4, 9, 528, 887, 31, 37, 367])
KINDS = list(itertools.product(["p1", "p2"], ["pos", "neg"], ["pos", "neg"]))
DATA = pd.DataFrame(KINDS, columns=["pop", "T1", "T2"]).assign(n=COUNTS)
PRIOR = pd.DataFrame(
    [
        (test, f"D={d}", state, 9 if (d == "yes") == (state == "pos") else 1)
        for test, d, state in itertools.product(["T1", "T2"], ["yes", "no"], ["pos", "neg"])
    ],
    columns=["node", "given", "state", "count"],
)
QUERY = "D=yes | pop=p1"
DECISION = {
    "target": "D",
    "given": "pop=p1",
    "losses": {"treat": {"yes": 0, "no": 1}, "wait": {"yes": 4, "no": 0}},
}


def audit(**options):
    options = {"functioning": PRIOR, "states": {"D": ["yes", "no"]}, "count_column": "n"} | options
    return bnrobust.audit("[pop][D|pop][T1|D][T2|D]", DATA, **options)


@cache
def prevalences():
    """Draws of P(D=yes | p1) under the uniform prior, by a Gibbs sampler that never swaps."""
    rng = np.random.default_rng(0)
    chains = 400
    counts = COUNTS.reshape(2, 2, 2)
    prevalence = np.full((chains, 2), 0.3)
    positive = np.tile([0.9, 0.1], (2, chains, 1))
    kept = []
    for _ in range(150):
        d, t1, t2 = (np.stack([p, 1 - p], axis=-1) for p in (prevalence, *positive))
        joint = np.einsum("cpd,cda,cdb->cdpab", d, t1, t2)
        ill = rng.binomial(counts, joint[:, 0] / joint.sum(axis=1))
        full = np.stack([ill, counts - ill], axis=1)
        prevalence = rng.beta(*(1 + full.sum(axis=(3, 4)).swapaxes(0, 1)))
        positive = [
            rng.beta(*np.moveaxis(1 + full.sum(axis=(2, other)), -1, 0)) for other in (4, 3)
        ]
        kept.append(prevalence[:, 0])
    return np.ravel(kept[50:])


def assert_is_the_prevalence(mean, interval):
    assert mean == pytest.approx(prevalences().mean(), abs=0.001)
    assert interval == pytest.approx(np.quantile(prevalences(), [0.025, 0.975]), abs=0.002)


@pytest.fixture(scope="module")
def result():
    return audit(queries=[QUERY], decisions=[DECISION])


def test_a_query_is_judged_under_aligned_labels(result):
    query = result.queries[0]
    aligned = query.aligned_answers
    assert_is_the_prevalence(aligned.genuine.mean, aligned.genuine.interval)
    assert (query.matters, aligned.verdict) == (False, "robust")
    assert query.genuine.mean == pytest.approx(0.5, abs=0.03)
    assert max(abs(row.blame) for row in query.rows) < 0.001


def test_a_row_is_judged_under_aligned_labels(result):
    row = result.node("D").rows[0]
    assert_is_the_prevalence(row.aligned.genuine_mean[0], row.aligned.genuine_interval[0])
    assert row.genuine_mean[0] == pytest.approx(0.5, abs=0.03)
    assert row.matters is result.network.given_finding.matters is False


def test_a_decision_is_taken_under_aligned_labels(result):
    decision = result.decisions[0]
    assert (decision.genuine.action, decision.changes, decision.regret) == ("wait", False, 0)
    assert decision.genuine.aligned_predictive[0] == pytest.approx(prevalences().mean(), abs=0.001)
    assert np.argmin(decision.genuine.expected_losses) == decision.actions.index("treat")


def test_the_reports_quote_aligned_figures(result, tmp_path):
    result.saved([tmp_path / "r.html", tmp_path / "r.json"])
    for text in (str(result), (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert text.count("2.9% [1.6, 4.5]") >= 2
        assert "Elicit D" not in text
    assert bnrobust.load(tmp_path / "r.json").to_json() == result.to_json()


@pytest.mark.slow
def test_priors_that_disagree_beyond_labels_still_matter():
    strong = PRIOR.assign(count=PRIOR["count"] * 100)
    query = audit(functioning=strong, queries=["T1=pos | D=yes"]).queries[0]
    assert "mean" in query.matters_because
    assert query.aligned_answers.genuine.mean == pytest.approx(0.966, abs=0.003)
    assert (query.rows[0].node, query.rows[0].given) == ("T1", {"D": "yes"})


def flat(tables):
    return np.zeros(len(tables["D"]))


@pytest.mark.slow
@pytest.mark.parametrize("genuine", ["uniform:3", "logistic:2", flat, "ratio:1.1"])
def test_every_kind_of_prior_is_aligned(genuine, write):
    text = "".join(
        f"variable {name} {{ type discrete [2] {{ {states} }}; }}\n"
        for name, states in zip(
            ["pop", "D", "T1", "T2"], ["p1, p2", "yes, no", "pos, neg", "pos, neg"]
        )
    )
    text += "probability (pop) { table 0.5, 0.5; }\n"
    text += "probability (D | pop) { (p1) 0.5, 0.5; (p2) 0.5, 0.5; }\n"
    text += "".join(f"probability (T{n} | D) {{ (yes) 0.5, 0.5; (no) 0.5, 0.5; }}\n" for n in "12")
    options = {"functioning": "uniform", "genuine": genuine, "count_column": "n"}
    result = bnrobust.audit(write("n.bif", text), DATA, queries=[QUERY], **options)
    aligned = result.queries[0].aligned_answers
    # Nothing says which state is which, but both sides must agree on it.
    own = aligned.functioning
    turned = own.mean > 0.5
    assert_is_the_prevalence(abs(turned - own.mean), sorted(abs(turned - e) for e in own.interval))
    others = aligned.range.mean if aligned.range else [aligned.genuine.mean] * 2
    assert others == pytest.approx([own.mean] * 2, abs=0.004)
    assert result.matters is False


@pytest.mark.slow
def test_a_sweep_and_a_breakdown_are_aligned():
    result = audit(
        functioning="uniform", genuine=PRIOR, queries=[QUERY], sweep=True, threshold=0.04
    )
    swept = result.sweep.queries[0]
    assert swept.values[2] == pytest.approx(0.5, abs=0.03)
    assert swept.aligned[2] == pytest.approx(prevalences().mean(), abs=0.001)
    found = result.queries[0].breakdown
    (row,) = found.rows
    assert (row.node, row.given) == ("D", {"pop": "p1"})
    yes, no = np.subtract(row.after, row.before)
    tilt = prevalences() ** yes * (1 - prevalences()) ** no
    assert np.average(prevalences(), weights=tilt) == pytest.approx(0.04, abs=0.002)


@pytest.mark.slow
def test_a_change_that_only_favours_the_other_labels_is_no_breakdown():
    query = {"query": "D=yes | T1=pos, T2=neg, pop=p2", "threshold": 0.5}
    result = audit(functioning="uniform", genuine=PRIOR, queries=[query])
    assert result.queries[0].breakdown.change is None
    assert result.conclusions[0].breaks_at is None
    assert "to its threshold is not known" in " ".join(str(result).split())
