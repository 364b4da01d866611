import itertools
import re

import numpy as np
import pandas as pd
import pytest
from enumeration import Enumerated, tiny_problem
from samples import AB, FROGS, MODELS, single, to_pgmpy
from scipy import integrate, optimize, special, stats

import bnrobust
from bnrobust.formats.networks import read_network
from bnrobust.ldr.affinity import Affinity
from bnrobust.ldr.bounds import jeffreys_divergence
from bnrobust.ldr.distance import distance as exact_distance
from bnrobust.ldr.exact import exact_measures
from bnrobust.ldr.layout import Layout, grouped
from bnrobust.ldr.pair import DirichletPair, dirichlet_moments
from bnrobust.ldr.separation import log_box
from bnrobust.model.completions import OpenCounts
from bnrobust.priors.dirichlet_class import divergence_over_completions
from bnrobust.priors.idm import Idm
from bnrobust.priors.odds import Odds
from bnrobust.priors.within import Within
from bnrobust.support.phrases import as_given

STUDY = MODELS / "frogs" / "study.toml"
DATA = pd.DataFrame(
    {"A": ["a0", "a0", "a1", "a1"], "B": ["b0", "b1", "b0", "b1"], "n": [300, 100, 20, 90]}
)


@pytest.mark.parametrize("size", [0.3, 2.0])
def test_within_holds_for_random_members(size):
    result, rng = (
        bnrobust.audit(STUDY, genuine=f"within:{size}", queries=[]),
        np.random.default_rng(0),
    )
    for part in result.nodes[3:5]:
        alpha, counts = (
            np.concatenate([getattr(row, key) for row in part.rows])
            for key in ("functioning_prior", "counts")
        )
        steps = np.where(
            rng.random((1000, 1)) < 0.5,
            rng.choice([-1, 1], (1000, len(alpha))),
            rng.uniform(-1, 1, (1000, len(alpha))),
        )
        beta, rows = np.maximum(alpha + size * steps, 1e-6).ravel(), len(part.rows)
        layout = Layout.of_widths(np.full(1000 * rows, len(part.states)))
        pair = DirichletPair.of(layout, np.tile(alpha, 1000), beta, np.tile(counts, 1000))
        assert (
            exact_measures(pair, grouped(np.arange(1000 * rows) // rows, 1000)).distance.max()
            <= part.bound
            <= part.ldr_bound
        )
        by_row = (
            exact_measures(pair, grouped(np.arange(1000 * rows), 1000 * rows))
            .distance.reshape(1000, -1)
            .max(axis=0)
        )
        for row, worst in zip(part.rows, by_row):
            assert 0.98 * worst <= row.interval[0] <= row.bound < 1.5 * worst


def test_within_is_one_where_a_member_can_empty_an_unseen_cell():
    row = bnrobust.audit(FROGS, functioning="uniform", genuine="within:1").nodes[0].rows[0]
    assert (row.bound, row.verdict, row.matters) == (1, "sensitive", True)


def test_the_largest_k_is_where_the_verdict_turns():
    for form in ("within:{}", "odds:{}", "idm:{}", "ratio:{}", "smooth:{},40"):
        size = (
            bnrobust.audit(STUDY, genuine=form.format(2), queries=[])
            .node("Frogs")
            .rows[0]
            .largest_k
        )
        verdicts = [
            bnrobust.audit(STUDY, genuine=form.format(k), queries=[]).node("Frogs").rows[0].verdict
            for k in (size, 1.1 * size)
        ]
        assert verdicts[0] == "robust" != verdicts[1]


@pytest.mark.parametrize(("form", "slope"), [("ratio:3", 1e3), ("smooth:3,4", 4.0)])
def test_ratio_and_smooth_hold_for_dependent_members(write, form, slope):
    result = bnrobust.audit(
        write("n.bif", AB),
        DATA,
        count_column="n",
        functioning="uniform",
        genuine=form,
        queries=["A=a0 | B=b1"],
    )
    rng = np.random.default_rng(0)
    theta = rng.beta([401, 301, 21], [111, 101, 91], (20_000, 3))
    joint = np.array([theta[:, 0] * (1 - theta[:, 1]), (1 - theta[:, 0]) * (1 - theta[:, 2])])
    value, (query,), distances = joint[0] / joint.sum(axis=0), result.queries, []
    for _ in range(1000):
        # Both cells of a row move together, so a step in θ is √2 times the step in one of them.
        direction = rng.normal(size=3)
        along = (
            (theta - theta[rng.integers(len(theta))])
            @ direction
            / np.linalg.norm(direction)
            * np.sqrt(2)
        )
        weights = np.exp(
            np.clip(slope * rng.choice([np.abs, np.positive])(along), -np.log(3) / 2, np.log(3) / 2)
        )
        weights /= weights.sum()
        distances.append(np.abs(weights - 1 / len(theta)).sum() / 2)
        assert query.range.mean[0] - 0.001 <= weights @ value <= query.range.mean[1] + 0.001
        assert (
            query.range.predictive[0] - 0.001
            <= weights @ joint[0] / (weights @ joint.sum(axis=0))
            <= query.range.predictive[1] + 0.001
        )
    assert 0.3 * result.network.bound < max(distances) <= result.network.bound + 0.003


def test_the_range_of_a_mean_under_ratio_is_exact(write):
    data = pd.DataFrame({"X": list("aabbbbbbbb")})
    (query,) = bnrobust.audit(
        write("x.bif", single(["a", "b"])),
        data,
        functioning="uniform",
        genuine="ratio:4",
        queries=["X=a"],
    ).queries

    def balance(level, above, below):
        parts = [
            integrate.quad(lambda x: (x - level) * stats.beta.pdf(x, 3, 9), *ends)[0]
            for ends in ((level, 1), (0, level))
        ]
        return above * parts[0] + below * parts[1]

    assert query.range.mean == pytest.approx(
        [optimize.brentq(balance, 0, 1, w) for w in ((1, 4), (4, 1))], abs=1e-5
    )
    assert (query.range.basis, query.matters) == ("exact", True)


def test_within_holds_through_gaps(write):
    path, data = (
        write("n.bif", AB),
        pd.DataFrame({"A": ["a1", *[None] * 5], "B": ["b1", *["b0"] * 4, "b1"]}),
    )
    result = bnrobust.audit(path, data, functioning="uniform:6", genuine="within:0.2")
    exact, rng = Enumerated(read_network(path), data), np.random.default_rng(0)
    worst = max(
        exact.distance(np.full(6, 6.0), 6 + 0.2 * rng.choice([-1, 1], 6), range(3), 3000, rng)
        for _ in range(20)
    )
    assert worst <= result.node("A").bound == result.network.bound < 4 * worst


def test_a_plan_for_a_class(write):
    network = write("x.bif", single(["a", "b"]))
    pair = bnrobust.plan(network, ["uniform:2", "within:1"], queries=["X=a"]).pairs[0]
    # With n even records, J is about 2·(1/(n/2)), so ½√J is 0.1 near n = 100.
    assert (
        pair.nodes[0].rows[0].records_needed
        == pair.queries[0].records_needed
        == pytest.approx(100, rel=0.1)
    )


# Each is a row's pseudo-counts and its records.
ROWS = {
    "two states": ([3, 7], [40, 60]),
    "no records": ([2, 3, 5], [0, 0, 0]),
    "a rare cell, unseen": ([1e-5, 4, 6], [0, 300, 500]),
    "a rare cell, seen": ([1e-5, 4, 6], [9, 300, 500]),
    "a zero": ([0, 4, 5, 1], [0, 30, 50, 20]),
    "a contradicted zero": ([0, 4, 6], [12, 30, 50]),
    "one possible state, contradicted": ([0, 10], [15, 50]),
    "records against the prior": ([8, 1, 0.5, 0.5], [20, 100, 300, 50]),
    "six states": ([1, 2, 3, 1, 2, 1], [90, 210, 300, 120, 180, 100]),
    "many records": ([30, 60, 10], [3e8, 6e8, 1e8]),
}
CLASSES = [Odds(1.2), Odds(2.0), Odds(50.0), Idm(0.5), Idm(2.0), Idm(40.0), Within(0.7)]


def form_of(members):
    return f"{type(members).__name__.lower()}:{members.size}"


def members_of(members, alpha, counts, rng, extra=40):
    """Every corner and some random members, straight from the definition of the class."""
    corners = np.array(list(itertools.product([0.0, 1.0], repeat=len(alpha))))
    places = np.vstack([corners, rng.random((extra, len(alpha)))])
    possible = alpha + counts > 0
    if isinstance(members, Within):
        return np.maximum(alpha + members.size * (2 * places - 1), 1e-9 * alpha) * possible
    if isinstance(members, Odds):
        weights, strength = alpha * members.size**places, alpha.sum()
    else:
        weights, strength = (places + 1e-9 * alpha.clip(1e-6, 1)) * possible, members.size
    return strength * weights / weights.sum(axis=1, keepdims=True)


def one_row(alpha, counts):
    states = [f"s{index}" for index in range(len(alpha))]
    table = ", ".join(map(str, alpha / alpha.sum()))
    text = (
        f"network n {{}} variable X {{ type discrete [{len(states)}] {{ {', '.join(states)} }}; }}"
        f" probability (X) {{ table {table}; }}"
    )
    return text, pd.DataFrame({"X": states, "n": counts})[counts > 0] if counts.any() else None


@pytest.mark.parametrize("members", CLASSES, ids=repr)
def test_the_figures_of_a_class_of_dirichlets_against_brute_force(members):
    layout = Layout.of_widths(np.array([len(alpha) for alpha, _ in ROWS.values()]))
    alpha, counts = (np.concatenate(own).astype(float) for own in zip(*ROWS.values()))
    mean, sd = dirichlet_moments(layout, alpha + counts)
    terms = members.terms(layout, alpha, counts, sd)
    box = log_box(np.maximum(mean, 1e-300), sd, 3)
    separation = members.separation(layout, alpha, counts, box)
    used = sd > 0
    each_row = grouped(np.arange(layout.rows), layout.rows)
    ldr_bound = members.ldr_bound(layout.keeping(used), alpha[used], counts[used], each_row)
    shifts = members.around(layout, alpha, counts).shifts(mean)
    rng = np.random.default_rng(0)
    for row, name in enumerate(ROWS):
        span = layout.span(row)
        beta = members_of(members, alpha[span], counts[span], rng)
        pair, distance = distances_to(alpha[span], beta, counts[span])
        assert distance.max() <= min(members.bound(terms)[row], ldr_bound[row]) + 1e-7, name

        narrow = isinstance(members, Idm) or (isinstance(members, Odds) and name != "six states")
        divergence = jeffreys_divergence(pair).max()
        assert divergence <= terms[0, row] * (1 + 1e-6) + 1e-20, name
        if narrow and divergence < 1e4:
            assert terms[0, row] == pytest.approx(divergence, rel=1e-4, abs=1e-15), name
        widest = (np.abs(beta - alpha[span]) @ (box[1] - box[0])[span]).max()
        assert widest <= separation[row] * (1 + 1e-9) + 1e-12, name
        assert not narrow or separation[row] == pytest.approx(widest, rel=1e-6), name

        b = beta + counts[span]
        shift = np.abs(b / b.sum(axis=1, keepdims=True) - mean[span]).sum(axis=1).max() / 2
        assert [shifts.attained[row], shifts.bound[row]] == pytest.approx([shift] * 2, rel=1e-5)
        if name != "many records":  # Plain log-gammas have too few digits for it.
            assert log_mean_square(alpha[span] + counts[span], b).max() <= terms[1, row] + 1e-9


def distances_to(alpha, beta, counts):
    count = len(beta)
    layout = Layout.of_widths(np.full(count, len(alpha)))
    pair = DirichletPair.of(layout, np.tile(alpha, count), beta.ravel(), np.tile(counts, count))
    each = grouped(np.arange(count), count)
    return pair, exact_distance(Affinity.of_dirichlets(pair, each))


def log_mean_square(a, b):
    """log E_f[(g/f)²] = log B(2b − a) + log B(a) − 2 log B(b), up to 10⁹⁹ for infinity."""
    a, b = a[a > 0], b[:, a > 0]

    def log_beta(x):
        return special.gammaln(x).sum(axis=-1) - special.gammaln(x.sum(axis=-1))

    finite = (2 * b > a).all(axis=1)
    return np.where(finite, log_beta(np.abs(2 * b - a)) + log_beta(a) - 2 * log_beta(b), 1e99)


@pytest.mark.parametrize("members", [Odds(3.0), Idm(2.0), Within(0.7)], ids=repr)
def test_the_shift_of_a_row_too_wide_to_try_every_event_is_bracketed(members):
    rng = np.random.default_rng(0)
    alpha, counts = rng.gamma(1, size=13), rng.poisson(3, 13).astype(float)
    mean = (alpha + counts) / (alpha + counts).sum()
    b = members_of(members, alpha, counts, rng) + counts
    shift = np.abs(b / b.sum(axis=1, keepdims=True) - mean).sum(axis=1).max() / 2
    found = members.around(Layout.of_widths(np.array([13])), alpha, counts).shifts(mean)
    assert 0.7 * shift < found.attained[0] <= shift + 1e-8 <= found.bound[0] + 2e-8 < 3 * shift


@pytest.mark.parametrize("members", [Odds(2.0), Idm(2.0)], ids=repr)
@pytest.mark.parametrize("name", ROWS)
def test_an_audit_finds_the_worst_member_and_decides(write, members, name):
    alpha, counts = (np.array(own, float) for own in ROWS[name])
    text, data = one_row(alpha, counts)
    result = bnrobust.audit(
        write("x.bif", text),
        data,
        count_column="n" if counts.any() else None,
        functioning=f"elicited:{alpha.sum()}",
        genuine=form_of(members),
    )
    (row,) = result.nodes[0].rows
    assert row.functioning_prior == pytest.approx(alpha)
    beta = members_of(members, alpha, counts, np.random.default_rng(0))
    worst = distances_to(alpha, beta, counts)[1].max()
    assert 0.95 * worst - 1e-7 <= row.interval[0] <= worst + 1e-6 <= row.bound + 2e-6
    named = distances_to(alpha, np.array([row.worst_member]), counts)[1]
    assert [row.attained.distance, row.interval[0]] == pytest.approx([named[0]] * 2, abs=1e-7)
    assert sum(row.worst_member) == pytest.approx(beta[0].sum())
    assert row.matters is result.nodes[0].matters is (row.attained.shift > 0.01)


def test_odds_of_one_move_nothing_and_still_have_a_largest_k():
    rows = [
        bnrobust.audit(STUDY, genuine=form, queries=[]).node("Frogs").rows[0]
        for form in ("odds:1", "odds:2")
    ]
    assert rows[0].bound < 1e-12
    assert 1 < rows[0].largest_k == rows[1].largest_k < 1e6


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("form", ["odds:1e50", "idm:1e-100", "idm:1e10"])
@pytest.mark.parametrize("first", ["uniform:1e-100", "uniform:1e10"])
def test_the_ends_of_the_allowed_sizes_never_look_robust(write, form, first):
    result = bnrobust.audit(write("n.bif", AB), GAPS[:2], functioning=first, genuine=form)
    # Each of these rows has an unseen cell.
    assert {row.bound for row in result.node("B").rows} == {1}


def test_idm_says_where_it_allows_anything(write):
    complete = DATA[DATA.A == "a0"]
    result = bnrobust.audit(write("n.bif", AB), complete, count_column="n", genuine="idm:2")
    text = " ".join(str(result).split())
    assert "idm:2 allows any probabilities at all: in 1 row of B." in text
    assert "largest robust S" in text


GAPS = pd.DataFrame(
    {"A": ["a1", "a0", "a0", *[None] * 5], "B": ["b1", "b0", None, *["b0"] * 4, "b1"]}
)


def corners_of_rows(members, alpha, rows):
    """For each row, the priors that differ from α only by a corner of that row."""
    for cells in rows:
        corners = members_of(members, alpha[cells], 0 * alpha[cells], np.random.default_rng(0), 0)
        priors = np.tile(alpha, (len(corners), 1))
        priors[:, cells] = corners
        yield priors


@pytest.mark.parametrize("members", [Odds(3.0), Idm(2.0), Within(1.0)], ids=repr)
def test_what_members_attain_through_gaps_against_enumeration(write, members):
    path = write("n.bif", AB)
    form = form_of(members)
    result = bnrobust.audit(path, GAPS, functioning="uniform:2", genuine=form)
    exact, rng = Enumerated(read_network(path), GAPS), np.random.default_rng(0)
    alpha = np.full(6, 2.0)
    means = exact.means(alpha)
    rows = zip(result.rows(), corners_of_rows(members, alpha, exact.rows))
    for index, ((_, row), priors) in enumerate(rows):
        found = row.attained
        assert found.basis == "estimate"
        beta = alpha.copy()
        beta[exact.rows[index]] = row.worst_member
        distance = exact.distance(alpha, beta, [index], 20_000, rng)
        assert found.distance == pytest.approx(distance, abs=4 * found.distance_error + 0.004)
        assert found.distance_error < 0.01
        assert row.interval[0] < distance + 0.004
        assert row.verdict == "sensitive"
        shift = max(abs(exact.means(own)[index][0] - means[index][0]) for own in priors)
        # The members of idm that come nearest to 0 are beyond what the draws can stand for.
        least = 0.3 if isinstance(members, Idm) else 1.0
        assert least * shift - 4 * found.shift_error < found.shift < shift + 4 * found.shift_error
        assert row.matters


@pytest.mark.parametrize("members", [Odds(20.0), Idm(3.0), Within(2.0)], ids=repr)
def test_a_few_gaps_leave_useful_bounds_even_beside_a_rare_cell(write, members):
    path = write("n.bif", AB)
    whole = np.array([100, 61, 60, 40, 60, 1], float)
    gaps = pd.DataFrame({"A": [None, None], "B": ["b0", "b1"]})
    data = pd.concat([DATA.assign(n=whole[2:]), gaps.assign(n=1)])
    form = form_of(members)
    result = bnrobust.audit(path, data, count_column="n", functioning="uniform", genuine=form)
    exact, rng = Enumerated(read_network(path), gaps), np.random.default_rng(0)
    alpha = np.ones(6)
    means = exact.means(alpha + whole)
    corners = [members_of(members, alpha[:2], whole[:2], rng, 0)[1:3]] * 3
    priors = [np.concatenate(rows) + whole for rows in itertools.product(*corners)]
    for index, (_, row) in enumerate(result.rows()):
        shift = max(abs(exact.means(own)[index][0] - means[index][0]) for own in priors)
        assert shift <= row.shift_bound < 3 * shift
        worst = max(exact.distance(alpha + whole, own, [index], 1000, rng) for own in priors)
        assert worst <= row.bound
        assert index == 2 or row.bound < 0.6


@pytest.mark.parametrize("members", [Odds(1.5), Idm(2.0), Within(0.5)], ids=repr)
def test_the_limits_over_completions_against_all_of_them(members):
    alpha, counts = np.array([1.0, 2, 0, 4]), np.array([20.0, 50, 0, 30])
    gaps = OpenCounts(showing=np.array([2.0, 0, 1, 1]), lacking=np.full(4, 2.0))
    added = [
        np.array([first, 0, 0, last]) + np.bincount(states, minlength=5)[:4]
        for first, last in itertools.product(range(3), range(2))
        for states in itertools.combinations_with_replacement([0, 1, 3, 4], 2)
    ]
    completed = counts + np.array(added)
    corners = members_of(members, alpha, counts, np.random.default_rng(0), 0)
    a = (alpha + completed)[:, None, alpha > 0]
    b = (corners[:, None] + completed).reshape(-1, 4)[:, alpha > 0]
    f_logs, g_logs = (special.digamma(x) - special.digamma(x.sum(-1))[..., None] for x in (a, b))
    divergence = ((b - a) * (g_logs - f_logs)).sum(axis=-1).max()
    around = members.around(Layout.of_widths(np.array([4])), alpha, counts)
    assert divergence <= divergence_over_completions(around, gaps)[0] < 3 * divergence
    mean = (alpha + counts) / (alpha + counts).sum()
    shift = np.abs(b / b.sum(axis=1, keepdims=True) - mean[alpha > 0]).sum(axis=1).max() / 2
    assert around.shifts(mean, gaps).bound[0] == pytest.approx(shift)


@pytest.mark.slow
def test_a_shift_is_attained_under_matched_labels():
    network = "[H][A|H][B|H][C|H]"
    data = pd.DataFrame({name: ["y"] * 5 + ["n"] * 2 for name in "ABC"})
    options = {"functioning": "uniform:0.5", "states": {"H": ["h0", "h1"]}}
    result = bnrobust.audit(network, data, genuine="within:0.2", **options)
    row = result.node("A").rows[0]
    assert row.attained.aligned
    shifts = []
    for counts in ([0.7, 0.3], [0.3, 0.7]):
        sheet = pd.DataFrame(
            [
                (node.name, as_given(own.given), state, count)
                for node, own in result.rows()
                for state, count in zip(node.states, counts if own is row else [0.5, 0.5])
            ],
            columns=["node", "given", "state", "count"],
        )
        paired = bnrobust.audit(network, data, genuine=sheet, **options).node("A").rows[0]
        shifts.append((paired.aligned.shift, paired.aligned.shift_error))
    shift, error = max(shifts)
    assert row.attained.shift == pytest.approx(
        shift, abs=4 * np.hypot(error, row.attained.shift_error)
    )
    assert error < shift / 8


@pytest.mark.slow
def test_a_vacuous_bound_is_never_shown_as_a_figure(tmp_path):
    study = MODELS / "strongyloides" / "study.toml"
    result = bnrobust.audit(study, genuine="within:1")
    assert result.network.bound == 1
    assert "no useful bound" in result.node("stool").rows[0].reason
    result.saved([tmp_path / "r.html", tmp_path / "r.md"])
    for text in (str(result), *(path.read_text(encoding="utf-8") for path in tmp_path.iterdir())):
        text = " ".join(text.split())
        assert "No useful bound on the distance was found for 5 rows, 3 nodes" in text
        assert "an estimate and its standard error" in text
        assert not re.search(r"(at most|to) (1|100)(?![.,]?\d)\b|0% to 100%|\| 1 \||>1<", text)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_a_class_through_random_gaps_zeros_and_hidden_nodes(seed):
    network, data, priors = tiny_problem(seed)
    members = [Odds(1.1), Odds(4.0), Idm(1.0), Within(0.05), Within(1.0)][seed % 5]
    options = {"functioning": priors["functioning"], "genuine": form_of(members)}
    result = bnrobust.audit(to_pgmpy(network), data, **options)
    exact, rng = Enumerated(network, data), np.random.default_rng(seed)
    alpha = np.concatenate([row.functioning_prior for _, row in result.rows()])
    means = exact.means(alpha)
    by_row = [members_of(members, alpha[cells], 0 * cells, rng, 0) for cells in exact.rows]
    corners = [np.concatenate([rng.choice(own) for own in by_row]) for _ in range(30)]
    moved = [exact.means(beta) for beta in corners]
    for index, (_, row) in enumerate(result.rows()):
        shifts = [np.abs(own[index] - means[index]).sum() / 2 for own in moved]
        assert max(shifts) <= row.shift_bound + 1e-9
        if row.bound in (0, 1):
            continue
        worst = exact.distance(alpha, corners[np.argmax(shifts)], [index], 2000, rng)
        assert worst <= row.bound + 0.02
    for index, (_, row) in enumerate(result.rows()):
        if row.attained and row.attained.basis == "estimate" and row.bound:
            beta = alpha.copy()
            beta[exact.rows[index]] = row.worst_member
            distance = exact.distance(alpha, beta, [index], 4000, rng)
            margin = 4 * row.attained.distance_error + 0.015
            assert row.attained.distance == pytest.approx(distance, abs=margin)
            shifts = []
            for corner in by_row[index]:
                beta[exact.rows[index]] = corner
                shifts.append(np.abs(exact.means(beta)[index] - means[index]).sum() / 2)
            least = row.attained.shift - 4 * row.attained.shift_error
            assert row.attained.aligned or least <= max(shifts) + 1e-9
