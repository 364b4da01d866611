"""Interventions, contrasts, worst cases and conclusions, as an audit gives them."""

import corners
import numpy as np
import pandas as pd
import pytest
from enumeration import Enumerated, priors_of
from samples import AB, CASES, MODELS, random_network, single

import bnrobust
from bnrobust import InputError
from bnrobust.formats.networks import read_network
from bnrobust.inference.questions import Question
from bnrobust.model.conditions import sides
from bnrobust.model.names import Names
from bnrobust.model.network import Node
from bnrobust.support import limits

SPRAY = CASES / "spray.xdsl"
SPRAYING = "Crop=good | Spray=yes vs Spray=no"
CONFOUNDED = """
variable U { type discrete [2] { y, n }; }
variable A { type discrete [2] { y, n }; }
variable Y { type discrete [2] { y, n }; }
probability (U) { table 0.5, 0.5; }
probability (A | U) { (y) 0.9, 0.1; (n) 0.1, 0.9; }
probability (Y | U, A) { (y, y) 0.7, 0.3; (y, n) 0.8, 0.2; (n, y) 0.1, 0.9; (n, n) 0.2, 0.8; }
"""


def flat(text):
    return " ".join(str(text).split())


def test_the_reference_values_for_spraying():
    result = bnrobust.audit(
        SPRAY, queries=["Pest=yes | Trap=full", "Crop=good | Spray=no", SPRAYING]
    )
    expected = [(0.6957, 0.3538, 0.9038), (0.705, 0.5065, 0.8508), (0.135, -0.0820, 0.3837)]
    for found, (value, *ends) in zip(result.asked, expected, strict=True):
        assert found.functioning.predictive == pytest.approx(value, abs=5e-5)
        assert found.worst_case.attained == pytest.approx(ends, abs=5e-5)
        assert found.worst_case.certified == pytest.approx(ends, abs=5e-5)
        assert sum(row.share for row in found.worst_case.rows) == pytest.approx(1)
    answer = result.contrasts[0].functioning
    assert answer.interval == pytest.approx((-0.116, 0.392), abs=0.005)
    assert answer.chance_positive == pytest.approx(0.870, abs=0.004)
    (found,) = result.conclusions
    assert [found.breaks_at, found.holds_until] == pytest.approx([1.5183] * 2, abs=1e-4)
    # 0.7 × (0.9 − x) = 0.135 in either row where there is no pest; lowering one takes less.
    assert found.alone.given == {"Pest": "no", "Spray": "yes"}
    chance = 0.9 - 0.135 / 0.7
    assert found.alone.breaks_at == pytest.approx(9 / (chance / (1 - chance)))
    at_two = next(point for point in found.curve if point.factor == 2)
    assert (at_two.low, at_two.high) == pytest.approx(expected[2][1:], abs=5e-5)


def test_setting_a_node_is_not_seeing_it(write):
    queries = [
        "Y=y | A=y vs A=n",
        "Y=y | do(A=y) vs do(A=n)",
        "U=y | do(A=y)",
        "U=y | DO (A=y), Y=y",
    ]
    result = bnrobust.audit(write("n.bif", CONFOUNDED), queries=queries)
    assert [c.functioning.predictive for c in result.contrasts] == pytest.approx([0.38, -0.1])
    assert [q.functioning.predictive for q in result.queries] == pytest.approx([0.5, 0.875])
    assert result.queries[1].query == "U=y | do(A=y), Y=y"
    assert {row.node for row in result.contrasts[1].worst_case.rows} == {"U", "Y"}
    assert any("causal" in note for note in result.provenance.notes)


def test_interventions_in_random_networks():
    rng = np.random.default_rng(0)
    for _ in range(60):
        network = random_network(rng)
        target, *others = rng.permutation(6)[:4]
        evidence = np.full(6, -1)
        evidence[others] = rng.integers(network.sizes[others])
        done = frozenset(others[: rng.integers(1, 4)])
        question = Question(network, target, evidence, done)
        expected = corners.conditional(network, network.probabilities[None], target, evidence, done)
        for contraction in (question.local, question.whole):
            assert contraction.conditional(network.probabilities) == pytest.approx(expected[0])


NAMES = Names([Node("A", ("a", "x vs y")), Node("Dose", ("(0,5]", "f(1)")), Node("B", ("b", "c"))])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(A=a, B=b) vs (B=c)", [({0: 0, 2: 0}, set()), ({2: 1}, set())]),
        ("A=x vs y", [({0: 1}, set())]),
        ("A=x vs y VS. A=a", [({0: 1}, set()), ({0: 0}, set())]),
        ("do(Dose=f(1)), B=c", [({1: 1, 2: 1}, {1})]),
        ("B=b; do(Dose=(0,5], A=a)", [({0: 0, 1: 0, 2: 0}, {0, 1})]),
        ("do(A=a),do(B=b) versus B=c", [({0: 0, 2: 0}, {0, 2}), ({2: 1}, set())]),
    ],
)
def test_conditions_are_read(text, expected):
    assert sides(NAMES, text) == expected


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("Crop=good | Spray=yes vs no", "each side of vs needs a condition"),
        ("Crop=good | Spray=yes vs", "each side of vs needs a condition"),
        ("Crop=good | Spray=yes vs Spray=yes", "two sides are the same"),
        ("Crop=good | Spray=yes vs Spray=no vs Pest=no", "two sides"),
        ("Crop=good | Spray=yes vs Spray=maybe", "'maybe' is not a state"),
        ("Crop=good | do(Spray=yes", "do.A=a."),
        ("P(Crop=good | Spray=yes) - P(Crop=good | Spray=no)", "write a contrast as"),
        ("Crop=good | do()", "do.A=a."),
        ("Crop=good | do(Spray)", "needs a state"),
        ("Crop=good | do(Spray=yes), Spray=no", "given twice"),
        ("Crop=good | do(Crop=good)", "both the target"),
    ],
)
def test_a_malformed_query_is_refused(query, cause):
    with pytest.raises(InputError, match=cause):
        bnrobust.audit(SPRAY, queries=[query])


def test_the_likeliest_state_may_fall_to_the_third(write):
    """The second state is pinned by records, in which no prior can be wrong."""
    network = write("x.bif", single(["a", "b", "c"], [0.58, 0.02, 0.4]))
    data = pd.DataFrame({"X": ["b"] * 4})
    (found,) = bnrobust.audit(network, data, queries=["X"]).conclusions
    assert found.statement == "The likeliest state of X is a"
    # 5.8 = 0.2 K + 4 (5.8 + 0.2 K + 4 K)/10 for b, which is later than 5.8 = 4 K for c.
    assert (found.rival, found.breaks_at) == ("c", pytest.approx(1.45))
    assert found.holds_until == pytest.approx(1.45, rel=1e-3)
    assert found.compared == pytest.approx((5.8 / 14, 4 / 14))


def test_records_free_a_conclusion_from_the_prior(write):
    network = write("x.bif", single(["a", "b"], [0.6, 0.4]))

    def concluded(a, b):
        data = pd.DataFrame({"X": ["a"] * a + ["b"] * b})
        result = bnrobust.audit(network, data, queries=["X=a"], threshold=0.5)
        return result.conclusions[0], flat(result)

    # With 6 and 2 records, the prior mean must fall to 0.3.
    found, text = concluded(6, 2)
    assert (found.breaks_at, found.before_records) == pytest.approx((3.5, 1.5))
    assert "Before the records, a factor of 1.5 broke it" in text
    found, text = concluded(30, 10)
    assert (found.breaks_at, found.alone, found.holds_until) == (None, None, 1000)
    assert "holds even if odds are off by a factor of 1,000" in text
    assert "The prior alone did not support it" in concluded(0, 5)[1]


def test_a_tie_is_no_conclusion(write):
    result = bnrobust.audit(write("x.bif", single(["a", "b"])), queries=["X"])
    assert not result.conclusions
    assert "X is a tie: no conclusion" in flat(result)


def test_with_no_records_the_conclusions_lead(tmp_path):
    result = bnrobust.audit(SPRAY)
    assert result.network.matters is result.matters is True
    assert [outcome.query for outcome in result.outcomes] == ["Crop=good", "Trap=full"]
    assert result.conclusions[0].about == SPRAYING
    factors = [found.breaks_at for found in result.conclusions]
    assert factors == sorted(factors)
    assert not result.asked
    result.write(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for text in (flat(result), flat(page)):
        assert "by 13.5 points (84.0% against 70.5%). That holds unless odds are off" in text
        assert "a factor of 1.51 turn 50% into 60.2%" in text
        assert "Does the prior change" not in text
        assert "equally likely states in a figure that does not name them: Spray" in text
    assert page.count("the factor by which odds may be off") == len(factors)
    assert "Does the prior change the answers? Yes" in flat(
        bnrobust.audit(SPRAY, genuine="uniform")
    )


def test_records_and_no_query_have_no_conclusions():
    result = bnrobust.audit(MODELS / "frogs" / "frogs.bif", MODELS / "frogs" / "surveys.csv")
    assert not (result.conclusions or result.contrasts or result.outcomes)


def test_a_contrast_decides_the_check(command):
    asking = "audit", SPRAY, "--check", "-q", SPRAYING, "-f", "elicited:1000", "-g"
    status, out, _ = command(*asking, "elicited:1001")
    assert (status, "queries? No." in out) == (0, True)
    status, out, _ = command(*asking, "elicited:10")
    assert (status, "queries? Yes." in out) == (1, True)


def test_a_class_is_shown_to_matter_or_not_by_its_worst_case():
    def asked(form):
        options = {"functioning": "elicited:10000", "genuine": form}
        return bnrobust.audit(SPRAY, queries=["Pest=yes | Trap=full", SPRAYING], **options).asked

    assert [own.matters for own in asked("within:0.1")] == [False, False]
    assert [own.matters for own in asked("odds:1.2")] == [True, True]


def test_the_pumps_have_a_useful_range():
    result = bnrobust.audit(MODELS / "pumps" / "study.toml", genuine="within:2")
    query = result.queries[0]
    assert query.worst_case.over == "within:2"
    assert query.range.predictive == query.worst_case.certified
    assert np.ptp(query.worst_case.certified) < 1.01 * np.ptp(query.worst_case.attained) < 0.15


def test_a_class_that_allows_anything_says_so():
    text = flat(bnrobust.audit(SPRAY, genuine="idm:2", queries=["Crop=good"]))
    assert "anything no useful bound" in text
    assert "0% to 100%" not in text


def test_without_room_for_a_certificate_nothing_is_said_to_hold(monkeypatch):
    monkeypatch.setattr(limits, "CERTIFICATE_ENTRIES", 1)
    result = bnrobust.audit(SPRAY, queries=[SPRAYING])
    worst = result.contrasts[0].worst_case
    assert worst.certified is result.conclusions[0].holds_until is None
    assert worst.attained == pytest.approx((-0.0820, 0.3837), abs=5e-5)
    assert "A certificate needs tables of more than" in flat(result)
    assert "holds" not in flat(result)


def test_other_verbs_take_contrasts_and_interventions(write):
    network = write("n.bif", CONFOUNDED)
    contrast = "Y=y | do(A=y) vs do(A=n)"
    plan = bnrobust.plan(
        network, priors=["elicited:10", "elicited:12"], queries=[contrast], sizes=[50]
    )
    assert [own.query for own in plan.pairs[0].queries] == ["Y=y | do(A=y)", "Y=y | do(A=n)"]
    assert any("two sides" in note for note in plan.provenance.notes)
    data = pd.DataFrame({"U": ["y"] * 10, "A": "y", "Y": "y"})
    decision = {
        "target": "U",
        "given": "do(A=n)",
        "losses": {"a": {"y": 0, "n": 1}, "b": {"y": 1, "n": 0}},
    }
    result = bnrobust.audit(network, data, queries=[contrast], sweep=True, decisions=[decision])
    assert result.decisions[0].functioning.predictive == pytest.approx((0.75, 0.25))
    swept = result.sweep.queries[0]
    assert swept.name == contrast
    assert swept.values[2] == pytest.approx(0.75 * (0.85 - 0.8) - 0.25 * 0.1)


@pytest.mark.parametrize("form", ["odds:2", "within:0.5", "idm:3"])
@pytest.mark.slow
def test_with_gaps_members_attain_the_range_and_it_is_nearly_the_whole(write, form):
    """B's priors leak into A=a0, and reweighting cannot reach the wider classes."""
    path = write("n.bif", AB)
    data = pd.DataFrame({"A": ["a1", *[None] * 8], "B": ["b1", *["b0"] * 3, *["b1"] * 5]})
    result = bnrobust.audit(path, data, queries=["A=a0"], genuine=form)
    worst = result.queries[0].worst_case
    exact = Enumerated(read_network(path), data)
    prior = next(priors_of(result))
    for end, key in zip(worst.attained, ("low_counts", "high_counts")):
        member = prior.copy()
        for row in worst.rows:
            start = {None: 0, "a0": 2, "a1": 4}[row.given.get("A")]
            member[start : start + 2] = getattr(row, key)
        assert exact.means(member)[0][0] == pytest.approx(end, abs=4 * worst.attained_error + 1e-3)
    network = read_network(path)
    means = corners.corners(network, prior, 0 * prior, form, range(3))
    strength = 3 if form == "idm:3" else 10
    values = [exact.means(strength * own)[0][0] for own in means]
    assert worst.certified is None
    # Sampled members stop short of the pseudo-counts of 0 at which idm has its corners.
    least = 0.7 if form == "idm:3" else 0.9
    assert least < np.ptp(worst.attained) / np.ptp(values) < 1.1


@pytest.mark.slow
def test_with_gaps_a_conclusion_breaks_where_enumeration_says(write):
    path = write("n.bif", AB)
    data = pd.DataFrame({"A": ["a1", *[None] * 8], "B": ["b1", *["b0"] * 3, *["b1"] * 5]})
    result = bnrobust.audit(path, data, queries=["A=a0"], threshold=0.5)
    (found,) = result.conclusions
    assert (found.basis, found.holds_until) == ("estimate", None)
    network = read_network(path)
    exact = Enumerated(network, data)
    prior = next(priors_of(result))

    def lowest(size):
        means = corners.corners(network, prior, 0 * prior, f"odds:{size}", range(3))
        return min(exact.means(10 * own)[0][0] for own in means)

    assert lowest(found.breaks_at * 0.95) > 0.5 > lowest(found.breaks_at * 1.05)
    assert "less may be enough" in flat(result)


@pytest.mark.slow
def test_a_member_that_cannot_be_sampled_gives_no_figure(write, monkeypatch):
    monkeypatch.setattr("bnrobust.compare.worst_case.members.can_answer", lambda *_: False)
    data = pd.DataFrame({"A": [None] * 4, "B": ["b0", "b0", "b1", "b0"]})
    result = bnrobust.audit(
        write("n.bif", AB), data, queries=["A=a0"], genuine="odds:50", threshold=0.1
    )
    assert result.queries[0].worst_case.attained is None
    assert not result.conclusions
    assert result.untested[0].statement == "P(A=a0) is above 0.1"
    assert "When that breaks is not known" in flat(result)
    assert "not confirmed" in flat(result)


RARE = """
variable Power { type discrete [2] { out, on }; }
variable Pump { type discrete [2] { fails, runs }; }
probability (Power) { table 0.1, 0.9; }
probability (Pump | Power) { (out) 0.00001, 0.99999; (on) 0.000001, 0.999999; }
"""


@pytest.mark.slow
def test_with_gaps_a_rare_cell_keeps_its_mean(write):
    """Its pseudo-count is 0.00001, so its mean lies in one draw of 100,000."""
    path = write("n.bif", RARE)
    data = pd.DataFrame({"Power": ["on", "on", "out", None], "Pump": "runs"})
    losses = {"mend": {"fails": 0, "runs": 1}, "wait": {"fails": 1e6, "runs": 0}}
    decision = {"target": "Pump", "losses": losses}
    result = bnrobust.audit(
        path, data, queries=["Pump=fails"], threshold=1e-6, decisions=[decision]
    )
    exact = Enumerated(read_network(path), data)

    def predictive(prior):
        parameters, weights, _ = exact.mixture(prior)
        means = parameters[:, ::2] / (parameters[:, ::2] + parameters[:, 1::2])
        return weights @ (means[:, 0] * means[:, 1] + (1 - means[:, 0]) * means[:, 2])

    prior = next(priors_of(result))
    (query,) = result.queries
    assert query.functioning.predictive == pytest.approx(predictive(prior), rel=0.02)
    assert query.functioning.mean == query.functioning.predictive
    assert result.decisions[0].functioning.action == "mend"
    values = [
        predictive(10 * own)
        for own in corners.corners(read_network(path), prior, 0 * prior, "odds:2", range(3))
    ]
    assert query.worst_case.attained == pytest.approx((min(values), max(values)), rel=0.03)
    assert result.conclusions[0].statement == "P(Pump=fails) is above 1e-06"
    assert 1.3 < result.conclusions[0].breaks_at < 2
    near = bnrobust.audit(path, data, queries=["Pump=fails"], genuine="odds:1.01")
    assert not near.queries[0].matters
    ordered = bnrobust.audit(path, order=["Power=on > Power=out"])
    assert ordered.conclusions[0].breaks_at == pytest.approx(10**0.5, rel=0.02)


@pytest.mark.slow
def test_noise_is_no_conclusion():
    query = "Trap=full | Pest=yes, Crop=good vs Pest=yes, Crop=poor"
    result = bnrobust.audit(SPRAY, functioning="logistic:0.5", queries=[query])
    assert not (result.conclusions or result.untested)


@pytest.mark.slow
def test_a_row_that_only_leaks_in_can_break_a_conclusion_alone():
    """A plain Gibbs sampler gives 0.463 if the stool test's sensitivity alone is off by 5.5."""
    study = MODELS / "strongyloides" / "study.toml"
    (found,) = bnrobust.audit(study, queries=["infected=yes"], threshold=0.5).conclusions
    assert (found.alone.node, found.alone.given) == ("stool", {"infected": "yes"})
    assert found.breaks_at < 4 < found.alone.breaks_at < 5.5


def test_near_ties_and_slight_causes_do_not_lead(write):
    text = AB.replace("0.2, 0.8", "0.499, 0.501").replace("0.7, 0.3", "0.502, 0.498")
    result = bnrobust.audit(write("n.bif", text))
    assert not (result.conclusions or result.contrasts)
    assert "B is nearly a tie" in flat(result)
    assert "Does the prior change" not in flat(result)
