"""Posteriors with several modes, against enumeration and symmetry."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import bnrobust
from bnrobust.posterior import modes
from bnrobust.posterior.mcmc import exploring
from bnrobust.posterior.mcmc.moves.mode_jump import NO_JUMPS
from bnrobust.posterior.updating import posterior
from bnrobust.priors.dirichlet import of_counts
from bnrobust.priors.pools import linear_pool
from bnrobust.study.inputs import load_inputs

TWO_MODES = Path(__file__).parents[1] / "cases" / "two_modes.csv"
SEVERAL = "separate modes"


def latent_class(columns):
    return "[H]" + "".join(f"[{column}|H]" for column in columns)


class Problem:
    """A few kinds of record, about equally far apart, and two classes to share them out to."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        kinds = rng.integers(3, 5)
        self.shown = np.repeat(np.eye(kinds, dtype=bool), rng.integers(2, 5), axis=1)
        self.shown ^= rng.random(self.shown.shape[1]) < 0.5
        self.copies = rng.integers(8, 13) + rng.integers(0, 2, kinds)
        items = self.shown.shape[1]
        self.alpha = rng.choice([0.7, 1, 1.4], 2 + 4 * items)
        self.columns = [f"X{item}" for item in range(items)]
        self.frame = pd.DataFrame(np.where(self.shown, "a", "b"), columns=self.columns)
        states = dict.fromkeys(["H", *self.columns], ("a", "b"))
        self.options = {"states": states, "count_column": "n"}
        self.records = self.frame.assign(n=self.copies)

    def inputs(self, **options):
        return load_inputs(latent_class(self.columns), self.records, self.options | options)

    def enumerated(self, alpha):
        """The means, the log evidence, and the mass of each way to split the kinds in two."""
        first = np.array(list(itertools.product(*(range(n + 1) for n in self.copies))))
        sides = np.stack([first, self.copies - first], axis=1)
        by_item = np.stack([sides @ self.shown, sides @ ~self.shown], axis=-1).swapaxes(1, 2)
        counts = np.hstack([sides.sum(axis=2), by_item.reshape(len(first), -1)])
        rows = (alpha + counts).reshape(len(first), -1, 2)
        logs = special.betaln(*rows.T).sum(axis=0) - special.betaln(*alpha.reshape(-1, 2).T).sum()
        logs += np.log(special.comb(self.copies, first)).sum(axis=1)
        weights = special.softmax(logs)
        means = weights @ (rows / rows.sum(axis=2, keepdims=True)).reshape(len(first), -1)
        mostly = 2 * first > self.copies
        split = (mostly ^ mostly[:, :1]) @ 2 ** np.arange(len(self.copies))
        return means, special.logsumexp(logs), np.bincount(split, weights)


def multimodal(count):
    """Seeds of problems in which a second mode has at least a twentieth of the mass."""
    problems = map(Problem, itertools.count())
    several = (p for p in problems if np.sort(p.enumerated(p.alpha)[2])[-2] > 0.05)
    return list(itertools.islice(several, count))


@pytest.mark.parametrize("count", [1, pytest.param(30, marks=pytest.mark.slow)])
def test_means_agree_with_enumeration(count):
    for problem in multimodal(count):
        inputs = problem.inputs()
        found = posterior(of_counts(inputs.network, problem.alpha), inputs.data, inputs.study)
        assert found.diagnostics.sampling.converged
        assert SEVERAL in " ".join(found.diagnostics.notes)
        gaps = np.abs(found.moments.mean - problem.enumerated(problem.alpha)[0])
        assert (gaps < 5 * found.moments.error + 1e-4).all()
        assert gaps.max() < 0.007


@pytest.mark.slow
def test_a_prior_that_is_not_dirichlet_weighs_the_modes_too():
    (problem,) = multimodal(1)
    inputs = problem.inputs(max_shift=0.9)
    alphas = [problem.alpha, problem.alpha[::-1] * 1.5]
    experts = [of_counts(inputs.network, alpha) for alpha in alphas]
    pool = linear_pool(inputs.network, experts, np.array([0.5, 0.5]), by_row=False)
    found = posterior(pool, inputs.data, inputs.study)
    means, evidences, _ = zip(*map(problem.enumerated, alphas))
    assert not found.diagnostics.unconverged.any()
    assert found.moments.mean == pytest.approx(special.softmax(evidences) @ means, abs=0.012)


def test_modes_that_are_not_mixed_are_undecided(monkeypatch):
    monkeypatch.setattr(exploring, "jumps_between", lambda *_: NO_JUMPS)
    result = audit_of_two_modes(time_budget=0.5, genuine="jeffreys")
    assert not result.provenance.sampling.converged
    assert result.provenance.sampling.rhat > 1.5
    assert [query.matters for query in result.queries] == [None, None]


def test_a_best_mode_that_was_reached_only_once_is_not_trusted(monkeypatch):
    monkeypatch.setattr(modes, "_FEWEST_HITS", 10**6)
    (problem,) = multimodal(1)
    with pytest.raises(bnrobust.InputError, match=r"no result to trust.*may have modes"):
        bnrobust.fit(
            latent_class(problem.columns),
            problem.records,
            **problem.options,
            time_budget=5,
            max_shift=0.9,
        )


def audit_of_two_modes(**options):
    return bnrobust.audit(
        latent_class(pd.read_csv(TWO_MODES, nrows=0).columns[:-1]),
        TWO_MODES,
        count_column="n",
        states={"H": ["a", "b"]},
        queries=["A2=y | A1=y", "B2=y | B1=y"],
        **options,
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_records_that_are_symmetric_in_two_modes(seed):
    result = audit_of_two_modes(seed=seed)
    assert result.provenance.sampling.converged
    assert SEVERAL in str(result)
    assert SEVERAL in result.to_html()
    assert result.provenance.sampling.modes == 2
    assert "row 1" not in result.figures()
    for query in result.queries:
        for answer in (query.functioning, query.genuine):
            assert answer.mean == pytest.approx(0.737, abs=0.012)
            assert answer.interval == pytest.approx((0.48, 0.98), abs=0.01)


def test_a_node_that_is_never_shown_with_its_children_has_both_labellings():
    """Half the records show H alone, so its labels can swap. This seed starts all chains in one."""
    children = pd.DataFrame(itertools.product("yn", repeat=3), columns=list("ABC"))
    alone = pd.DataFrame({"H": ["a", "b"], "n": 200})
    records = pd.concat([children.assign(n=[146, *[18] * 6, 146]), alone])
    result = bnrobust.fit(
        latent_class("ABC"), records, count_column="n", prior="uniform", seed=11, max_shift=0.6
    )
    assert result.nodes[1].rows[0].probabilities[0] == pytest.approx(0.5, abs=0.05)
    assert SEVERAL in " ".join(result.provenance.notes)
