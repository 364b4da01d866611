import numpy as np
import pytest
from samples import FROGS, single

from bnrobust.formats.networks import read_network
from bnrobust.inference.cliques import junction_tree
from bnrobust.priors import built_in
from bnrobust.simulation.design import Design
from bnrobust.simulation.growth import GrowingStudies
from bnrobust.simulation.prior_predictive import ENDLESS, prior_predictive
from bnrobust.simulation.truths import Truth


def truth_of(network):
    return Truth.of("network", network, junction_tree(network), network.probabilities[None], 0)


@pytest.mark.parametrize("missing", [0.0, 0.4])
def test_a_study_keeps_its_records_and_gains_binomial_counts(missing, write):
    network = read_network(write("x.bif", single(["a", "b"], [0.3, 0.7])))
    truth = truth_of(network)
    design = Design(network, truth, np.array([missing]), 0) if missing else None
    rng = np.random.default_rng(0)
    studies = GrowingStudies(network.layout, np.arange(1), truth, design, 4000, rng)
    for size in (0, 100, 1000):
        before = studies.counts.copy()
        studies.grow_to(size, np.ones(2), np.ones(2))
        seen = size * (1 - missing)
        assert (studies.counts >= before).all()
        assert studies.counts.mean(axis=0) == pytest.approx([0.3 * seen, 0.7 * seen], rel=0.06)
        assert studies.counts[:, 0].var() == pytest.approx(
            0.3 * seen * (1 - 0.3 * (1 - missing)), rel=0.1
        )


def test_rows_that_are_kept_keep_their_counts():
    network = read_network(FROGS)
    layout = network.layout
    rows = np.arange(layout.rows)
    studies = GrowingStudies(layout, rows, truth_of(network), None, 5, np.random.default_rng(0))
    studies.grow_to(50, np.ones(layout.cells), np.ones(layout.cells))
    before = studies.counts.copy()
    studies.keep(rows % 3 == 1)
    assert np.array_equal(studies.counts, before[:, layout.row_of % 3 == 1])


@pytest.mark.parametrize("missing", [0.0, 0.4])
@pytest.mark.parametrize("form", ["uniform", "logistic:1"])
def test_each_data_set_comes_from_its_own_draw_of_any_prior(form, missing, write):
    network = read_network(write("x.bif", single(["a", "b"], [0.3, 0.7])))
    prior = built_in(form, network, np.ones(2, bool))
    found = prior_predictive(network, junction_tree(network), prior, [10], np.array([missing]), 0)
    endless = found.counts[-1]
    assert network.layout.normalise(endless) == pytest.approx(np.exp(found.logs), abs=1e-3)
    assert endless.sum(axis=1) == pytest.approx(ENDLESS)
    assert found.counts[0].sum(axis=1).mean() == pytest.approx(10 * (1 - missing), rel=0.06)
    assert not found.unidentified.any()
