"""Every verb with every kind of prior and of records, against brute force and in every format."""

import re

import brute_force
import numpy as np
import pandas as pd
import pytest
from brute_force import DECISION, QUERY, ROWS, SINGLE, Posterior, density, records, summaries

import bnrobust
from bnrobust import InputError

KINDS = ["none", "complete", pytest.param("gaps", marks=pytest.mark.slow)]
OF_DIRICHLETS = ["within:1", "odds:2", "idm:10"]
CLASSES = [*OF_DIRICHLETS, "ratio:2", "smooth:2,5"]
# These two differ from "tied" only in the cells that they tie; the longest tests omit them.
ONE_OF_EACH_KIND = [name for name in SINGLE if not name.startswith(("hierarchy", "correlated"))]
# What needs no chains is quick. The rest is among the statistical tests.
QUICK = {"by_row", "density", "within:1", "ratio:2"}
UNREADABLE = re.compile(r"[a-z,:(=] ?None\b|\b(nan|inf)\b")
CLOSE = 0.008
CONTRAST = "B=y | do(A=y) vs do(A=n)"


def each(*names):
    marked = [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in names]
    return pytest.mark.parametrize("name", marked)


def source(name):
    return density if name == "density" else name


@pytest.fixture
def study(write):
    write("tiny.bif", brute_force.NETWORK)
    write("other.csv", brute_force.SHEET)
    return write("study.toml", brute_force.STUDY)


@pytest.fixture
def reported(tmp_path):
    """Checks that a result reads well and opens again, and gives it back."""

    def check(result, *words):
        result.saved([tmp_path / "r.html", tmp_path / "r.json"])
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        text = re.sub(r"(?s)<(script|style|svg).*?</\1>|<.*?>", " ", page)
        for output in (str(result), text):
            assert not UNREADABLE.search(output)
            assert all(word in output for word in words)
        assert bnrobust.load(tmp_path / "r.json").to_json() == result.to_json()
        return result

    return check


def firsts(result, key):
    return np.array([getattr(row, key)[0] for node in result.nodes for row in node.rows])


@each(*ONE_OF_EACH_KIND)
@pytest.mark.parametrize("kind", KINDS)
def test_an_audit_of_a_functioning_prior(study, reported, name, kind):
    options = {"queries": [QUERY], "decisions": [DECISION], "threshold": 0.8, "sweep": True}
    result = reported(bnrobust.audit(study, records(kind), functioning=name, **options), name)
    query = result.queries[0]
    for side, prior in (("functioning", name), ("genuine", "uniform")):
        expected = summaries(prior, kind)
        assert firsts(result, f"{side}_mean") == pytest.approx(expected.means, abs=CLOSE)
        assert getattr(query, side).predictive == pytest.approx(expected.predictive, abs=CLOSE)
    assert len(result.conflicts) == (0 if kind == "none" else 2)

    swept = dict(zip(result.sweep.factors, result.sweep.queries[0].values))
    for factor in (0.3, 3.0):
        assert swept[factor] == pytest.approx(summaries(name, kind, factor).predictive, abs=0.012)

    assert query.breakdown.added == (name not in ("elicited:10", "log_pool"))
    change = np.zeros((5, 2))
    for row in query.breakdown.rows:
        given = "".join(f"{parent}={state}" for parent, state in row.given.items())
        change[ROWS.index((row.node, given))] = np.subtract(row.after, row.before)
    if change.min() >= 0:
        assert Posterior(name, kind, added=change).predictive == pytest.approx(0.8, abs=0.02)
    assert query.breakdown.reached == pytest.approx(0.8, abs=0.01)


def odds_factors(rows, key):
    """How a member multiplies the odds of each of the five rows."""
    factors = np.ones(5)
    for row in rows:
        given = "".join(f"{parent}={state}" for parent, state in row.given.items())
        moved = np.divide(getattr(row, key), row.functioning)
        factors[ROWS.index((row.node, given))] = moved[0] / moved[1]
    return factors


@each("elicited:10", "by_row", "logistic:0.7", "tied")
@pytest.mark.parametrize("kind", KINDS)
def test_contrasts_worst_cases_and_conclusions(study, reported, name, kind):
    threshold = summaries(name, kind).predictive + 0.06
    queries = [{"query": QUERY, "threshold": threshold}, CONTRAST]
    result = bnrobust.audit(
        study, records(kind), functioning=name, genuine="uniform", queries=queries
    )
    reported(result, "How wrong may the prior be", "do(A=y) vs do(A=n)", "some prior gives")
    (contrast,) = result.contrasts
    for answer, prior in ((contrast.functioning, name), (contrast.genuine, "uniform")):
        exact = Posterior(prior, kind)
        assert answer.mean == pytest.approx(exact.weights @ exact.effect, abs=CLOSE)
        assert answer.chance_positive == pytest.approx(
            exact.weights @ (exact.effect > 0), abs=0.015
        )
        below = [exact.weights @ (exact.effect < end) for end in answer.interval]
        assert below == pytest.approx([0.025, 0.975], abs=CLOSE)

    worst = result.queries[0].worst_case
    for end, key in zip(worst.attained, ("low", "high")):
        factors = odds_factors(worst.rows, key)
        assert np.abs(np.log(factors)).max() == pytest.approx(np.log(2))
        assert Posterior(name, kind, odds=factors).predictive == pytest.approx(end, abs=0.012)
    # No member of the obvious kind goes further.
    obvious = Posterior(name, kind, odds=np.array([2, 2, 0.5, 1, 1])).predictive
    assert worst.attained[1] > obvious - 0.012
    assert (worst.certified is None) == (kind == "gaps" or name != "elicited:10")

    found = next(one for one in result.conclusions if one.kind == "threshold")
    assert found.compared == (result.queries[0].functioning.predictive, threshold)
    assert found.breaks_at < found.alone.breaks_at
    factors = odds_factors([found.alone], "broken")
    assert Posterior(name, kind, odds=factors).predictive == pytest.approx(threshold, abs=0.012)


@each(*SINGLE, "density")
@pytest.mark.parametrize("kind", KINDS)
def test_an_audit_against_a_genuine_prior(study, reported, name, kind):
    first = "elicited:10" if name == "density" else "logistic:0.7"
    result = bnrobust.audit(study, records(kind), functioning=first, genuine=source(name))
    reported(result, name)
    expected = summaries(name, kind)
    assert firsts(result, "genuine_mean") == pytest.approx(expected.means, abs=CLOSE)
    if name != first:
        sides = [Posterior(prior, kind) for prior in (first, name)]
        masses = [np.histogram(s.theta[:, 0], 30, (0, 1), weights=s.weights)[0] for s in sides]
        distance = np.abs(masses[0] - masses[1]).sum() / 2
        low, high = result.nodes[0].interval
        assert low - 0.02 <= distance <= high + 0.02


@each(*CLASSES)
@pytest.mark.parametrize("first", ["elicited:10", "by_network"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_audit_against_a_class(study, reported, name, first, kind):
    options = {
        "functioning": first,
        "genuine": name,
        "queries": [QUERY, CONTRAST],
        "decisions": [DECISION],
    }
    if name in OF_DIRICHLETS and first != "elicited:10":
        with pytest.raises(InputError, match="lies around pseudo-counts"):
            bnrobust.audit(study, records(kind), **options)
        return
    result = reported(bnrobust.audit(study, records(kind), **options), name)
    # One member of each class: the prior times a gentle function of P(A=y).
    centre = Posterior(first, kind)
    assert firsts(result, "functioning_mean") == pytest.approx(centre.means, abs=CLOSE)
    chance = centre.theta[:, 0]
    tilt = (chance / (1 - chance)) ** 0.9 if name in OF_DIRICHLETS else 1 + chance
    tilted = centre.weights * tilt
    assert result.network.bound >= np.abs(tilted / tilted.sum() - centre.weights).sum() / 2
    low, high = result.queries[0].range.predictive
    assert low < centre.predictive < high
    for asked in (*result.queries, *result.contrasts):
        assert asked.worst_case.over == (name if name in OF_DIRICHLETS else "odds:2")
        assert asked.matters or name == "smooth:2,5"


def imported(name, drawn):
    theta = Posterior(name, "complete").sample(8000)
    if drawn:
        return pd.DataFrame(theta, columns=[f"{n}=y | {given}".strip("| ") for n, given in ROWS])
    frame = pd.DataFrame(ROWS, columns=["node", "given"])
    return frame.assign(state="y", mean=theta.mean(axis=0), sd=theta.std(axis=0))


@each(*SINGLE, "density", *CLASSES)
@pytest.mark.parametrize("drawn", [True, False], ids=["draws", "summaries"])
def test_an_audit_of_an_imported_posterior(study, reported, name, drawn):
    first = "elicited:10" if name in ("density", *OF_DIRICHLETS) else "hierarchy:0.5,1"
    options = {"functioning": first, "genuine": source(name), "queries": [QUERY, CONTRAST]}
    if not drawn and name in ("density", *OF_DIRICHLETS):
        with pytest.raises(InputError, match="needs the posterior's draws"):
            bnrobust.audit(study, posterior=imported(first, drawn), **options)
        return
    result = reported(bnrobust.audit(study, posterior=imported(first, drawn), **options), name)
    if drawn and name in SINGLE[:4] and result.network.distance is None:
        assert "Pareto k" in result.network.reason  # A Dirichlet's tails are the heavier.
    elif drawn and name not in CLASSES:
        expected = summaries(name, "complete")
        errors = np.array([row.shift_error for _, row in result.rows()])
        assert (np.abs(firsts(result, "genuine_mean") - expected.means) < CLOSE + 4 * errors).all()
    else:
        assert result.network.distance is None
    if name == "ratio:2":
        assert result.network.bound == pytest.approx(np.tanh(np.log(2) / 4))


@each(*SINGLE, "density")
@pytest.mark.parametrize("kind", KINDS)
def test_a_fit(study, reported, name, kind):
    expected = summaries(name, kind)
    for loss, estimates in (
        ("squared", expected.means),
        ("hellinger", expected.hellinger),
        (lambda estimate, truth: ((estimate - truth) ** 2).sum(axis=-1), expected.means),
    ):
        result = bnrobust.fit(study, records(kind), prior=source(name), loss=loss)
        assert firsts(result, "probabilities") == pytest.approx(estimates, abs=0.012)
        if loss == "squared":
            reported(result, name)
            closed = name in ("elicited:10", "log_pool", "by_row", "by_network") and kind != "gaps"
            assert {row.basis for row in result.nodes[1].rows} == {
                "exact" if closed else "estimate"
            }


@each(*SINGLE)
@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_validation(study, reported, name, kind):
    result = bnrobust.validate(study, records(kind), [name, "uniform"], against="[A][B|A][C|B]")
    own = reported(result, name).priors[0]
    expected = summaries(name, kind).log_evidence
    assert own.log_marginal_likelihood == pytest.approx(expected, abs=0.02 + 4 * own.error)
    assert own.error < 0.05
    assert not own.conflicts.rows
    assert own.cross_validation.log_score == pytest.approx(expected / 24, abs=0.25)
    assert result.against.log_bayes_factors[0] is not None


@each(*SINGLE)
def test_a_validation_without_records(study, reported, name):
    result = bnrobust.validate(study, priors=[name, "elicited:1000"], sizes=[20, 300])
    own, narrow = reported(result, name).priors
    for point in own.coverage[0].curve:
        assert point.coverage == pytest.approx(0.95, abs=0.005 + 4 * point.error)
    assert narrow.coverage[0].curve[0].coverage < 0.3
    assert all(row.concentrates for row in own.concentration.rows)


@each(*SINGLE, "density")
def test_a_clustering(study, reported, name):
    result = bnrobust.cluster(
        study, records("gaps"), node="A", functioning="elicited:10", genuine=source(name)
    )
    reported(result, name)
    means = summaries(name, "gaps").means
    assert means[1] * means[3] * means[0] > 2 * means[2] * means[4] * (1 - means[0])
    # So records that show B=y and C=y belong with those that show A=y.
    cluster_of = {tuple(kind.shows.items()): np.argmax(kind.genuine) for kind in result.kinds}
    assert cluster_of[("B", "y"), ("C", "y")] == cluster_of[(("A", "y"),)]
    assert cluster_of[("B", "n"), ("C", "n")] == cluster_of[(("A", "n"),)]
    assert cluster_of[(("A", "y"),)] != cluster_of[(("A", "n"),)]


@each(*ONE_OF_EACH_KIND, "density", *CLASSES)
@pytest.mark.parametrize("missing", [None, pytest.param(0.2, marks=pytest.mark.slow)])
def test_a_plan(study, reported, name, missing):
    priors = ["elicited:4", source(name)]
    options = {"queries": [QUERY], "sizes": [10, 3000], "missing": missing, "time_budget": 0.3}
    root = reported(bnrobust.plan(study, priors, **options), name).pairs[0].nodes[0].rows[0]
    has_no_size = name == "ratio:2" or bool(missing and name in CLASSES)
    assert (root.records_needed is None) == has_no_size
    if not has_no_size:
        assert root.curve[1].q90 < root.curve[0].q90 / 3


@pytest.mark.parametrize(
    ("verb", "options", "cause"),
    [
        ("fit", {"prior": "within:1"}, "a class holds many priors"),
        ("fit", {"prior": "odds:2"}, "a class holds many priors"),
        ("validate", {"priors": ["idm:2"]}, "allows neither"),
        ("cluster", {"node": "A", "genuine": "odds:2"}, "no one partition"),
        ("audit", {"functioning": "idm:2"}, "can only be the genuine prior"),
        ("audit", {"genuine": "odds:0.5"}, "must be 1 or more"),
        ("validate", {"priors": ["ratio:2"]}, "allows neither"),
        ("validate", {"priors": [density]}, "allows neither"),
        ("cluster", {"node": "A", "genuine": "within:1"}, "no one partition"),
        ("audit", {"functioning": "ratio:2"}, "can only be the genuine prior"),
        ("audit", {"genuine": "within:1", "radius": 0.01}, "--radius .* two Dirichlet"),
        ("audit", {"genuine": "logistic:1", "radius": 0.01}, "--radius .* two Dirichlet"),
        ("audit", {"genuine": "ratio:1e308"}, "past the limit"),
    ],
)
def test_what_has_no_meaning_is_refused_before_any_sampling(
    study, monkeypatch, verb, options, cause
):
    monkeypatch.setattr("bnrobust.posterior.updating.drive", lambda runs: pytest.fail("sampled"))
    with pytest.raises(InputError, match=cause):
        getattr(bnrobust, verb)(study, records("gaps"), **options)


def test_two_frames_are_two_priors(study):
    frame = pd.DataFrame({"node": "A", "given": "", "state": ["y", "n"]})
    first, second = (frame.assign(count=counts) for counts in ([1, 3], [3, 1]))
    result = bnrobust.audit(study, functioning=first, genuine=second)
    assert result.nodes[0].shift == pytest.approx(0.5)
    assert result.functioning.name != result.genuine.name
