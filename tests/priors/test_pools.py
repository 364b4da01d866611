"""Pools in which experts skip rows and dispute a zero, against draws that use no package code."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import bnrobust
from bnrobust.formats.networks import read_network
from bnrobust.model.build import build_network
from bnrobust.model.network import Node
from bnrobust.study.structures import _silent_rows

NETWORK = """
variable A { type discrete [2] { y, n }; }
variable B { type discrete [3] { a, b, c }; }
probability (A) { table 0.6, 0.4; }
probability (B | A) { (y) 0.7, 0.3, 0; (n) 0.3, 0.3, 0.4; }
"""
ROWS = [("A", "", "yn"), ("B", "A=y", "abc"), ("B", "A=n", "abc")]
ANSWERS = {
    "ann": [(2, 8), (5, 4, 1), None],
    "bob": [None, (9, 3, 0), (1, 2, 5)],
    "cy": [None, None, (4, 1, 1)],
}
WEIGHTS = np.array([1, 2, 1]) / 4
KINDS = {
    "by_row": 'pool = "linear"',
    "by_network": 'pool = "linear", by = "network"',
    "logarithmic": 'pool = "logarithmic"',
}
COMPLETE = {("y", "a"): 4, ("y", "b"): 1, ("n", "a"): 3, ("n", "b"): 1, ("n", "c"): 2}
RECORDS = {
    "none": {},
    "complete": COMPLETE,
    "opened": COMPLETE | {("y", "c"): 1},
    "gaps": COMPLETE | {(None, "c"): 3, (None, "a"): 2},
}
DRAWS = 200_000
LINEAR = ["by_row", "by_network"]
SHOWN = ["complete", *(pytest.param(s, marks=pytest.mark.slow) for s in ("opened", "gaps"))]


@pytest.fixture
def study(write):
    write("n.bif", NETWORK)
    lines = ['network = "n.bif"', "[priors]"]
    for name, answers in ANSWERS.items():
        cells = [
            f"{node},{given},{state},{count}\n"
            for (node, given, states), counts in zip(ROWS, answers)
            for state, count in zip(states, counts or ())
        ]
        write(f"{name}.csv", "node,given,state,count\n" + "".join(cells))
        lines.append(f'{name} = "{name}.csv"')
    for name, kind in KINDS.items():
        lines.append(f"{name} = {{ experts = {{ ann = 1, bob = 2, cy = 1 }}, {kind} }}")
    return write("s.toml", "\n".join(lines))


def frame(shown):
    lines = [cells for cells, count in RECORDS[shown].items() for _ in range(count)]
    return pd.DataFrame(lines, columns=["A", "B"]) if lines else None


class Oracle:
    """Draws from a pool, in which a zero is exactly 0, weighted by their likelihood."""

    def __init__(self, kind, shown, strength=1.0):
        rng = np.random.default_rng(0)
        self.right = rng.choice(3, DRAWS, p=WEIGHTS)
        self.sources = []
        self.tables = []
        for row, (_, _, states) in enumerate(ROWS):
            answers = [own[row] for own in ANSWERS.values()]
            votes = np.array([answer is not None for answer in answers])
            counts = np.array([answer or [0] * len(states) for answer in answers])
            shares = WEIGHTS * votes / (WEIGHTS @ votes)
            source = rng.choice(3, DRAWS, p=shares)
            if kind == "by_network":
                source = np.where(votes[self.right], self.right, source)
            alpha = shares @ counts if kind == "logarithmic" else counts[source]
            gammas = rng.gamma(strength * alpha, size=(DRAWS, len(states)))
            self.sources.append(source)
            self.tables.append(gammas / gammas.sum(axis=1, keepdims=True))
        joint = self.tables[0][:, :, None] * np.stack(self.tables[1:], axis=1)
        chances = np.ones(DRAWS)
        for (a, b), count in RECORDS[shown].items():
            of_b = joint[..., "abc".index(b)]
            chances *= (of_b.sum(axis=1) if a is None else of_b[:, "yn".index(a)]) ** count
        self.log_evidence = np.log(chances.mean())
        self.weights = chances / chances.sum()
        self.means = self.weights @ np.hstack(self.tables)

    def shares(self, experts):
        return np.bincount(experts, self.weights, 3)


oracle = cache(Oracle)


def cells(result, key):
    return np.concatenate([getattr(row, key) for node in result.nodes for row in node.rows])


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("kind", KINDS)
def test_silence_is_no_vote_and_a_zero_is_opened(study, tmp_path, kind):
    result = bnrobust.audit(study, functioning=kind, genuine="elicited")
    assert result.nodes[0].rows[0].functioning_mean == pytest.approx([0.2, 0.8])
    opened = 1 / 34 if kind == "logarithmic" else 0.1 / 3
    assert result.nodes[1].rows[0].functioning_mean[2] == pytest.approx(opened)
    (panel,) = result.panels
    assert [(zero.cell, zero.by) for zero in panel.opened] == [("B=c | A=y", ("ann",))]
    answered = {row.row: [bool(mean) for mean in row.means] for row in panel.rows}
    assert answered == {"B | A=y": [True, True, False], "B | A=n": [False, True, True]}
    assert {row.row: row.shift for row in panel.rows}["B | A=y"] == pytest.approx(0.25)
    result.write(tmp_path / "r.html")
    for text in (words(result), (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert "ann opens 1 cell" in text
        assert "no vote where silent: ann on 1 row, bob on 1 row, cy on 2 rows" in text
        assert "left elicited" not in text
        assert not re.search(r"(ann|cy) 0%", text)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shown", SHOWN)
def test_an_audit_and_a_fit(study, kind, shown):
    expected = oracle(kind, shown)
    options = {"functioning": kind, "genuine": kind, "queries": ["A=y"], "sweep": True}
    result = bnrobust.audit(study, frame(shown), **options)
    assert cells(result, "functioning_mean") == pytest.approx(expected.means, abs=0.008)
    swept = dict(zip(result.sweep.factors, result.sweep.queries[0].values))
    assert swept[3] == pytest.approx(oracle(kind, shown, 3).means[0], abs=0.01)
    fitted = bnrobust.fit(study, frame(shown), prior=kind, loss="squared")
    assert cells(fitted, "probabilities") == pytest.approx(expected.means, abs=0.008)
    panel = result.panels[0]
    if kind == "by_network":
        assert panel.weights == pytest.approx(expected.shares(expected.right), abs=0.02)
    for row in panel.rows if kind in LINEAR else ():
        source = expected.sources[1 + row.row.endswith("n")]
        assert row.weights == pytest.approx(expected.shares(source), abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shown", SHOWN)
def test_the_evidence_under_both_structures(study, kind, shown):
    result = bnrobust.validate(study, frame(shown), [kind], against="[A][B|A]")
    (own,) = result.priors
    error = 0.05 + 4 * (own.error or 0)
    assert own.log_marginal_likelihood == pytest.approx(oracle(kind, shown).log_evidence, abs=error)
    assert result.against.log_bayes_factors[0].value == pytest.approx(0, abs=1e-9)


def test_silence_carries_over_to_another_structure(study):
    first = read_network(study.with_name("n.bif"))
    turned = build_network([Node("A", ("y", "n"), ("B",)), Node("B", ("a", "b", "c"), ())])
    apart = build_network([Node("A", ("y", "n"), ()), Node("B", ("a", "b", "c"), ())])
    votes = np.array([False, False, True])
    assert _silent_rows(first, np.ones(8), votes, first).tolist() == [True, True, False]
    assert _silent_rows(first, np.ones(8), votes, apart).tolist() == [True, False]
    assert not _silent_rows(first, np.ones(8), votes, turned).any()


@pytest.mark.parametrize("shown", ["none", "complete"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_pool_shares_a_zero_with_an_expert_who_keeps_it(study, shown, order):
    """The two posteriors differ only if ann is right, so her weight is their distance."""
    first, second = ["by_row", "bob"][::order]
    result = bnrobust.audit(study, frame(shown), functioning=first, genuine=second)
    expected = oracle("by_row", shown)
    row = result.nodes[1].rows[0]
    assert row.distance == pytest.approx(expected.shares(expected.sources[1])[0], abs=0.015)
    assert row.distance <= row.bound


def test_rows_that_nobody_answers_keep_the_tables(study, write):
    write("cy.csv", "node,given,state,count\nA,,y,1\nA,,n,1\n")
    write("bob.csv", "node,given,state,count\nA,,y,1\nA,,n,1\n")
    result = bnrobust.audit(study, functioning="by_network", genuine="uniform")
    assert result.nodes[1].rows[1].functioning_mean == pytest.approx([0.3, 0.3, 0.4])
    assert "no expert answers 1 row, left elicited" in words(result)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_verbs_that_simulate(study, kind):
    plan = bnrobust.plan(study, [kind, "ann"], queries=["A=y | B=a"], sizes=[10, 3000])
    curve = plan.pairs[0].nodes[1].rows[1].curve
    assert curve[1].q90 < curve[0].q90 / 3
    assert "ann opens 1 cell" in words(plan)
    checked = bnrobust.validate(study, priors=[kind], sizes=[20, 300]).priors[0]
    for point in checked.coverage[0].curve:
        assert point.coverage == pytest.approx(0.95, abs=0.01 + 4 * point.error)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_the_network_has_no_vote_on_rows_that_it_leaves_blank(write, kind):
    write(
        "n.net",
        """net {}
        node A { states = ("y" "n"); }
        node B { states = ("y" "n"); }
        node C { states = ("y" "n"); }
        potential (A) { data = (0.6 0.4); }
        potential (B | A) {}
        potential (C | A) {}""",
    )
    write("ann.csv", "node,given,state,count\nB,A=y,y,2\nB,A=y,n,8\n")
    pool = f'pool = {{ experts = {{ elicited = 1, "ann.csv" = 1 }}, {kind} }}'
    result = bnrobust.fit(write("s.toml", f'network = "n.net"\n[priors]\n{pool}'), prior="pool")
    assert result.nodes[1].rows[0].probabilities == pytest.approx((0.2, 0.8))
    notes = " ".join(result.provenance.notes)
    assert "elicited on 1 row" in notes
    assert "no expert answers 3 rows, where their defaults are pooled" in notes
    assert "bdeu" not in notes


@pytest.mark.slow
@pytest.mark.parametrize("by", ["row", "network"])
def test_sure_experts_whom_the_records_cannot_tell_apart_are_both_weighed(write, by):
    """H is hidden, and both experts expect X in 30% of the records, for different reasons."""
    chances = np.array([[0.1, 0.9, 0.233], [0.5, 0.55, 0.05]])
    for name, own in zip("ab", chances):
        rows = zip(["H,", "X,H=y", "X,H=n"], 300 * own)
        cells = "".join(f"{row},y,{count}\n{row},n,{300 - count}\n" for row, count in rows)
        write(f"{name}.csv", "node,given,state,count\n" + cells)
    pool = f'pool = {{ experts = {{ "a.csv" = 1, "b.csv" = 3 }}, by = "{by}" }}'
    result = bnrobust.fit(
        write("s.toml", f'network = "[H][X|H]"\n[priors]\n{pool}'),
        pd.DataFrame({"X": ["y", "n"], "n": [600, 1400]}),
        prior="pool",
        count_column="n",
        states={"H": ["y", "n"], "X": ["y", "n"]},
    )
    rng = np.random.default_rng(0)
    right = rng.random((500_000, 3 if by == "row" else 1)) < 0.75
    means = np.where(right, chances[1], chances[0])
    h, given_y, given_n = rng.beta(300 * means, 300 * (1 - means)).T
    x = h * given_y + (1 - h) * given_n
    logs = 600 * np.log(x) + 1400 * np.log1p(-x)
    expected = np.average(h, weights=np.exp(logs - logs.max()))
    assert result.nodes[0].rows[0].probabilities[0] == pytest.approx(expected, abs=0.006)
