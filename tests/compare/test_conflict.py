"""Prior-data conflict, against enumeration and plain simulation of the deviance."""

import itertools

import numpy as np
import pandas as pd
import pytest
from samples import single
from scipy import special, stats

import bnrobust
from bnrobust.compare.deviance_tails import DirichletRows, dirichlet_p_values
from bnrobust.compare.surprise import conflict_p_values
from bnrobust.formats.networks import read_network
from bnrobust.inference.simulate import simulate
from bnrobust.ldr.layout import Layout
from bnrobust.model.build import build_network, with_probabilities
from bnrobust.model.network import Node
from bnrobust.model.records import Chunk
from bnrobust.posterior.data import Data
from bnrobust.posterior.updating import posterior
from bnrobust.priors import built_in
from bnrobust.priors.dirichlet import elicited
from bnrobust.support.settings import Settings


def alike(prior, lines):
    layout = Layout.of_widths(np.full(len(lines), len(prior)))
    return DirichletRows(layout, np.tile(prior, len(lines)).astype(float), 1.0 * np.ravel(lines))


def deviances(prior, lines):
    expected = np.array(prior) / sum(prior) * lines.sum(axis=1, keepdims=True)
    return special.rel_entr(lines, expected).sum(axis=1)


def tails(statistics, chances):
    order = np.argsort(-statistics)
    reached = np.searchsorted(-statistics[order], -statistics + 1e-9, side="right")
    return np.cumsum(chances[order])[reached - 1]


@pytest.mark.parametrize(
    ("prior", "total"),
    [
        ((2, 18), 300),
        ((45, 5), 200),
        ((9, 0.5, 1e-4), 60),
        ((2, 30, 8), 60),
        ((1, 1, 1, 1), 40),
        ((5e6, 4e6, 1e6), 50),
    ],
)
def test_alarms_match_enumeration(prior, total):
    heads = itertools.product(range(total + 1), repeat=len(prior) - 1)
    lines = np.array([[*head, total - sum(head)] for head in heads if sum(head) <= total])
    exact = tails(deviances(prior, lines), stats.dirichlet_multinomial.pmf(lines, prior, total))
    rows = alike(prior, lines)
    assert np.all(np.maximum(rows.own_chance(), rows.one_cell_chance()) <= exact * (1 + 1e-6))
    level = max(1e-6, 8 * exact.min())
    rng = np.random.default_rng(0)
    near = rng.permutation(np.flatnonzero(exact < 4 * level))[:150]
    values = dirichlet_p_values(rows.of_rows(near), level, rng)
    assert (exact[near] < level / 2).any()
    assert np.all(values[exact[near] < level / 2] <= level)
    assert np.all(values[exact[near] > level * 1.2] > level)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prior", "total"),
    [
        ([1] * 21, 5000),
        ([0.2] * 50, 5000),
        ([300] * 30, 3000),
        ([2] * 40, 15),
        ((10 * 0.4 ** np.arange(12)).tolist(), 800),
    ],
    ids=["uniform", "sparse", "strong", "few records", "skewed"],
)
def test_wide_rows_keep_their_false_alarms_and_their_power(prior, total):
    rng = np.random.default_rng(0)
    lines = rng.multinomial(total, rng.dirichlet(prior, 100_000))
    furthest = lines[np.argsort(-deviances(prior, lines))[:1000]]
    alarms = dirichlet_p_values(alike(prior, furthest), 0.002, rng) <= 0.002
    assert alarms.sum() <= 215
    assert alarms[:50].mean() > 0.85


@pytest.mark.parametrize(
    "prior",
    [
        "elicited",
        "elicited:0.1",
        "uniform:0.9",
        "uniform:0.4",
        pytest.param("logistic:1", marks=pytest.mark.slow),
    ],
)
def test_records_that_equal_the_mean_never_conflict(write, prior):
    states = [f"s{number}" for number in range(50)]
    data = pd.DataFrame({"X": states, "n": 100})
    result = bnrobust.validate(write("x.bif", single(states)), data, [prior], count_column="n")
    assert result.priors[0].conflicts.tested == 1
    assert not result.priors[0].conflicts.rows


def test_records_all_in_one_state_conflict_only_with_a_prior_that_expects_something(write):
    """Under Dirichlet(2, 2, 2), only the three such counts are as far from the mean."""
    network = write("x.bif", single(list("abc")))
    data = pd.DataFrame({"X": ["a"] * 100})
    result = bnrobust.validate(network, data, ["uniform:2", "uniform", "jeffreys"])
    (row,), *others = (prior.conflicts.rows for prior in result.priors)
    chance = 3 * stats.dirichlet_multinomial.pmf([100, 0, 0], [2, 2, 2], 100)
    assert 0.8 < row.p_value / chance < 5
    assert not any(others)
    assert "conflict" not in str(bnrobust.audit(network, data, functioning="jeffreys"))


@pytest.mark.slow
def test_records_from_the_tables_of_diabetes_conflict_only_where_planted(corpus):
    network = read_network(corpus / "networks" / "diabetes.bif.gz")
    layout = network.layout
    rng = np.random.default_rng(0)
    prior = elicited(network, network.probabilities > 0)
    totals = rng.integers(200, 10_000, layout.rows)
    counts = np.concatenate(
        [rng.multinomial(n, prior.mean()[layout.span(row)]) for row, n in enumerate(totals)]
    ).astype(float)
    rarest = layout.min(np.where(prior.support, prior.mean(), np.inf))
    planted = np.sort(rng.choice(np.flatnonzero(rarest < 0.05), 50, replace=False))
    for row in planted:
        span = layout.span(row)
        counts[span.start + (prior.mean()[span] == rarest[row]).argmax()] += 20 * totals[row]
    values, tests = conflict_p_values(layout, prior, prior.mean(), counts, rng)
    assert np.flatnonzero(values * tests <= 0.05).tolist() == planted.tolist()


TRUTH = np.array([0.25, 0.75, *[0.9, 0.1, 0.1, 0.9] * 4])


def with_a_hidden_root(name, tables, seed=0):
    nodes = [Node("H", ("y", "n"), ()), *(Node(child, ("y", "n"), ("H",)) for child in "ABCD")]
    network = with_probabilities(build_network(nodes), tables)
    codes = simulate(network, TRUTH, 200, np.random.default_rng(0))
    codes[0] = -1
    data = Data.of(network, Chunk(codes, np.ones(200), np.arange(200)))
    found = posterior(built_in(name, network, np.ones(18, bool)), data, Settings(seed=seed))
    assert found.diagnostics.relabelled.any()
    return found


@pytest.mark.parametrize("name", ["uniform", pytest.param("logistic:2", marks=pytest.mark.slow)])
def test_a_completion_has_the_labels_of_the_reported_means(name):
    found = with_a_hidden_root(name, np.full(18, 0.5))
    for reference in (TRUTH, 1 - TRUTH):
        labelled = found.labelled_like(reference)
        shares = found.prior.layout.normalise(labelled.completed_counts())
        assert shares == pytest.approx(labelled.moments.fitted, abs=0.15)
        assert shares == pytest.approx(reference, abs=0.2)


def test_another_priors_labels_are_not_forced_on_a_completion():
    """The prior favours the true labels about ten to one, so most completions keep them."""
    kept = []
    for seed in range(4):
        found = with_a_hidden_root("elicited:2", 0.5 + (TRUTH - 0.5) / 12, seed)
        counts = found.labelled_like(1 - TRUTH).completed_counts()
        kept.append(counts[0] < counts[1])
    assert sum(kept) >= 2
