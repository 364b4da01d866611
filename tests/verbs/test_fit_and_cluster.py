import itertools

import numpy as np
import pandas as pd
import pytest
from enumeration import Enumerated
from samples import AB, MODELS, latent_classes, single
from scipy import optimize, special

import bnrobust
from bnrobust import InputError
from bnrobust.formats.networks import read_network
from bnrobust.ldr.estimates import Weights
from bnrobust.verbs.cluster.partitions import Partition, disagreeing_pairs, gains, rand_partition
from bnrobust.verbs.cluster.run import _each_prefers_its_own, _partitions

STUDY = MODELS / "frogs" / "study.toml"
LOSSES = {
    "squared": lambda a, z: ((a - z) ** 2).sum(axis=-1),
    "kl": lambda a, z: special.rel_entr(z, a).sum(axis=-1),
    "hellinger": lambda a, z: 1 - np.sqrt(a * z).sum(axis=-1),
}


@pytest.mark.parametrize("name", LOSSES)
def test_the_minimiser_reproduces_the_closed_forms(write, name):
    network, data = write("x.bif", single(["a", "b", "c"])), pd.DataFrame({"X": list("aaaaab")})
    closed, found = (
        bnrobust.fit(network, data, prior="jeffreys", loss=loss).nodes[0].rows[0]
        for loss in (name, LOSSES[name])
    )
    assert found.probabilities == pytest.approx(closed.probabilities, abs=0.006)
    assert (closed.probabilities[2] < 0.05) == (name == "hellinger")
    assert (closed.basis, found.basis, closed.experience) == ("exact", "estimate", 7.5)


def test_a_normal_mean_under_kl_loss_is_the_posterior_mean():
    draws = np.random.default_rng(0).normal(1.7, 0.4, 2000)
    assert bnrobust.bayes_estimate(lambda a, z: (a - z) ** 2 / 2, draws) == pytest.approx(
        draws.mean(), abs=1e-5
    )


def test_an_exponential_rate_under_hellinger_loss():
    draws = np.random.default_rng(0).gamma(2, 1.5, 2000)
    found = bnrobust.bayes_estimate(lambda a, z: 1 - 2 * np.sqrt(a * z) / (a + z), draws)
    stationary = optimize.brentq(
        lambda a: np.mean(np.sqrt(draws) * (draws - a) / (a + draws) ** 2), 0.1, 20
    )
    assert found == pytest.approx(stationary, abs=1e-4)


def test_a_loss_written_for_one_draw_is_not_given_many():
    draws = np.random.default_rng(0).dirichlet([1, 6], 301)
    found = bnrobust.bayes_estimate(lambda a, z: np.abs(a - z).max(), draws, simplex=True)
    assert found[0] == pytest.approx(np.median(draws[:, 0]), abs=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".bif", ".xmlbif", ".net", ".xdsl"])
def test_a_fitted_network_reads_back(command, tmp_path, suffix):
    from pgmpy import readwrite

    path, fitted = tmp_path / f"fitted{suffix}", bnrobust.fit(STUDY, loss="hellinger")
    assert command("fit", STUDY, "--loss", "hellinger", "--out", path)[0] == 0
    rows, network = [row for node in fitted.nodes for row in node.rows], read_network(path)
    assert network.probabilities.tolist() == [p for row in rows for p in row.probabilities]
    assert network.experience.tolist() == [row.experience for row in rows]
    reader = {
        ".bif": "BIFReader",
        ".xmlbif": "XMLBIFReader",
        ".net": "NETReader",
        ".xdsl": "XDSLReader",
    }[suffix]
    for model in (getattr(readwrite, reader)(str(path)).get_model(), fitted.to_pgmpy()):
        for node in fitted.nodes:
            for row in node.rows:
                theirs = [
                    model.get_cpds(node.name).get_value(**row.given, **{node.name: s})
                    for s in node.states
                ]
                assert theirs == pytest.approx(row.probabilities, abs=1e-12)


def test_fit_never_overwrites_its_network(command, write):
    network = write("n.bif", AB)
    assert (command("fit", network, "--out", network)[0], network.read_text()) == (2, AB)


def test_a_fit_with_a_hidden_node_predicts_as_the_posterior_does():
    structure, data = latent_classes(4)
    options = {"states": {"H": ["a", "b"]}}
    fitted = bnrobust.fit(structure, data, prior="uniform", **options).to_pgmpy()
    query = ["X0=y | X1=y, X2=y"]
    posterior = bnrobust.audit(
        structure, data, functioning="uniform", genuine="uniform", queries=query, **options
    )
    predicted = bnrobust.audit(fitted, queries=query).queries[0].functioning.predictive
    assert predicted == pytest.approx(posterior.queries[0].functioning.predictive, abs=0.005)
    assert predicted > (data.X0 == "y").mean() + 0.3


def partitions(size):
    if size == 0:
        yield ()
        return
    for smaller in partitions(size - 1):
        for label in range(max(smaller, default=-1) + 2):
            yield (*smaller, label)


def best_gain(together):
    labels = np.array(list(partitions(len(together))))
    return (
        ((labels[:, :, None] == labels[:, None, :]) * np.triu(together - 0.5, 1))
        .sum(axis=(1, 2))
        .max()
    )


@pytest.mark.parametrize("seed", range(40))
def test_the_rand_partition_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    counts = np.unique(rng.integers(0, rng.integers(3, 12), 9), return_counts=True)[1]
    chances = rng.dirichlet(np.full(rng.integers(2, 5), 0.5), (len(counts), 3))
    features = chances.reshape(len(counts), -1) / np.sqrt(3)
    found, each = (
        rand_partition(features, counts, chances[:, 0].argmax(axis=1), rng),
        np.repeat(features, counts, axis=0),
    )
    assert found.gain == pytest.approx(best_gain(each @ each.T))


def test_identical_records_that_probably_differ_are_left_apart():
    found = rand_partition(
        np.full((1, 3), 1 / 3), np.array([10**6]), np.zeros(1, int), np.random.default_rng(0)
    )
    assert found.members.sum(axis=0).max(initial=0) <= 1


def test_the_rand_distance_counts_pairs():
    labels = np.random.default_rng(0).integers(0, 4, (2, 30))
    first, second = (side[:, None] == np.arange(3) for side in labels)
    expected = sum(
        (a[0] == b[0] != 3) != (a[1] == b[1] != 3) for a, b in itertools.combinations(labels.T, 2)
    )
    assert disagreeing_pairs(1 * first, 1 * second, np.ones(30, int)) == expected


def test_clusters_match_the_enumerated_posterior(write):
    text = single(["a", "b"], name="H") + "".join(
        f"variable X{n} {{ type discrete [2] {{ y, n }}; }} probability (X{n} | H) "
        f"{{ (a) 0.9, 0.1; (b) 0.2, 0.8; }}"
        for n in range(2)
    )
    path, data = (
        write("n.bif", text),
        pd.DataFrame({"X0": list("yyynnny"), "X1": [*"yyynny", None]}),
    )
    result = bnrobust.cluster(path, data, node="H")
    network = read_network(path)
    for prior, loss in (
        (10 * network.probabilities, result.functioning_loss),
        (np.ones(10), result.genuine_loss),
    ):
        theta = np.exp(
            Enumerated(network, data).log_draws(prior, 200_000, np.random.default_rng(0))
        )
        chances = np.tile(theta[:, None, :2], (1, 7, 1))
        for (record, n), label in np.ndenumerate(data.to_numpy()):
            if label in ("y", "n"):
                chances[:, record] *= network.table_of(theta, n + 1)[:, :, "yn".index(label)]
        chances /= chances.sum(axis=2, keepdims=True)
        together = np.einsum("dik,djk->ij", chances, chances) / len(theta)
        assert loss == pytest.approx(
            (np.triu(together, 1).sum() - 2 * best_gain(together)) / 21, abs=0.01
        )
    assert result.to_frame()["line"].tolist() == list(range(7))
    assert result.moved == sum(kind.moved for kind in result.kinds)


def test_clustering_needs_a_node_with_gaps():
    with pytest.raises(InputError, match="every record shows 'Frogs'"):
        bnrobust.cluster(STUDY, node="Frogs")


def test_results_load_again(tmp_path):
    for result in (
        bnrobust.audit(MODELS / "pumps" / "study.toml", radius=0.5),
        bnrobust.fit(STUDY),
    ):
        result.write(tmp_path / "r.json")
        again = bnrobust.load(tmp_path / "r.json")
        assert (again.to_json(), str(again)) == (result.to_json(), str(result))


def test_the_gain_at_each_draw_is_the_sum_over_pairs():
    chances = np.random.default_rng(0).dirichlet([1, 1, 1], (3, 5)).swapaxes(1, 2)
    members = np.array([[2, 1], [1, 0], [0, 3]])
    expected = sum(
        (chances[one] * chances[other]).sum(axis=0) - 0.5
        for copies in members.T
        for one, other in itertools.combinations(np.repeat(range(3), copies), 2)
    )
    assert gains(Partition(members, 0), chances) == pytest.approx(expected)


@pytest.mark.parametrize(("lean", "shown"), [(0.005, False), (0.2, True)])
def test_partitions_that_differ_within_sampling_error_show_no_effect(lean, shown):
    """The first kind of record joins the second or the third, and the priors lean either way."""
    rng = np.random.default_rng(0)
    with_second = rng.permutation(1600) < 800
    first = np.array([with_second, ~with_second])
    chances = np.array([first, np.eye(2)[[0]].T + 0 * first, np.eye(2)[[1]].T + 0 * first])
    leaning = lean * np.where(with_second, 1, -1).reshape(16, -1)
    weights = Weights((1 + leaning) / 100, (1 - leaning) / 100)
    partitions, _ = _partitions(chances, weights, np.full(3, 10), 0)
    assert [(one.members[0] == one.members[1]).all() for one in partitions] == [True, False]
    assert _each_prefers_its_own(partitions, chances, weights) is shown
