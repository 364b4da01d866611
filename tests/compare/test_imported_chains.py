"""Imported draws keep their chains, and nothing rests on chains that have not mixed."""

import json

import numpy as np
import pandas as pd
import pytest
from oracles import beta_distance
from samples import AB, single
from scipy import signal, stats

import bnrobust
from bnrobust import InputError

PRIORS = {"functioning": "uniform", "genuine": "uniform:3"}


@pytest.fixture
def binary(write):
    return write("x.bif", single(["a", "b"]))


def chain(seed, length=1000, mean=0.3, worth=100, correlation=0.0):
    """Draws from a Beta, each correlated with the one before."""
    noise = np.random.default_rng(seed).normal(size=length + 500)
    normal = signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[500:]
    return stats.beta.ppf(stats.norm.cdf(normal), mean * worth + 1, (1 - mean) * worth + 1)


def table(chains):
    parts = [
        pd.DataFrame({"chain": number, "draw": range(len(draws)), "X=a": draws})
        for number, draws in enumerate(chains)
    ]
    return pd.concat(parts, ignore_index=True)


MIXED = table([chain(seed) for seed in range(4)])
APART = table([chain(seed, mean=mean) for seed, mean in enumerate([0.2, 0.3, 0.4, 0.5])])


def flat_density(tables):
    return 0.0


@pytest.mark.parametrize(
    "genuine", ["uniform:1.1", "logistic:1", "within:0.1", "smooth:2,1", flat_density]
)
def test_chains_that_differ_give_no_figure(binary, tmp_path, genuine):
    losses = {"act": {"a": 0, "b": 1}, "wait": {"a": 1, "b": 0}}
    result = bnrobust.audit(
        binary,
        posterior=APART,
        functioning="uniform",
        genuine=genuine,
        queries=["X=a"],
        decisions=[{"target": "X", "losses": losses}],
    )
    found = json.loads(result.to_json())
    (node,) = found["nodes"]
    (row,) = node["rows"]
    (query,) = found["queries"]
    for part in (found["network"], node, row, query):
        assert (part["verdict"], part["matters"], part["bound"]) == ("undecided", None, 1)
        assert part["distance"] is part["interval"] is part["separation"] is None
        assert "did not mix" in part["reason"]
    assert row["functioning_mean"] is row["functioning_sd"] is row["reach"] is None
    assert node["functioning_marginal"] is query["functioning"] is None
    assert query["rows"] == query["sensitivity"] == []
    assert found["decisions"][0]["functioning"] is None
    result.write(tmp_path / "r.html")
    for text in (str(result), (tmp_path / "r.html").read_text()):
        assert "is withheld. The chains did not mix: R-hat is 2." in " ".join(text.split())
        assert "No functioning probability" not in text


@pytest.mark.parametrize(
    ("draws", "cause"),
    [
        (table([np.append(chain(0), chain(1, mean=0.33))])[["X=a"]], "its parts differ"),
        (table([chain(0), chain(1, worth=1000)]), "chains did not mix"),
        (table([np.repeat(np.tile(chain(0, 50), 2), 8)]), "independent ones"),
        (table([np.full(500, 0.2), np.full(500, 0.3)]), "chains did not mix"),
        (table([np.full(500, 0.2)]), "the same in every draw"),
    ],
    ids=["drift", "spread", "few", "two still", "one still"],
)
def test_each_way_not_to_mix_is_named(binary, draws, cause):
    result = bnrobust.audit(binary, posterior=draws, **PRIORS)
    assert result.network.verdict == "undecided"
    assert cause in result.provenance.imported.withheld


@pytest.mark.parametrize("heading", ["chain", ".chain", "chain__", "Chain", "chain_id"])
def test_interleaved_chains_are_told_apart(binary, heading):
    interleaved = APART.sort_values("draw", kind="stable").drop(columns="draw")
    draws = interleaved.rename(columns={"chain": heading})
    found = bnrobust.audit(binary, posterior=draws, **PRIORS).provenance.imported
    assert found.chains == 4
    assert found.rhat > 2


def test_the_layout_of_the_chains_plays_no_part(binary):
    def network(posterior):
        return bnrobust.audit(binary, posterior=posterior, **PRIORS).network

    expected = network(MIXED)
    truth = beta_distance((1, 1), (3, 3), (30, 70))
    assert expected.interval[0] < truth < expected.interval[1]
    assert network(MIXED.sort_values("X=a")) == expected
    assert network(MIXED.set_index(["chain", "draw"])) == expected
    assert network([own[["X=a"]] for _, own in MIXED.groupby("chain")]) == expected


def test_chains_of_different_lengths_are_cut_alike(binary):
    draws = table([chain(0, 1003), chain(1, 1500), chain(2, 1100)])
    about = bnrobust.audit(binary, posterior=draws, **PRIORS).provenance
    assert (about.imported.chains, about.imported.draws) == (3, 3 * 992)
    assert "the last 992 of each" in " ".join(about.notes)


@pytest.mark.slow
def test_errors_allow_for_autocorrelation(binary):
    """Each draw is worth a ninth of one, so errors that ignored it would be a third of these."""
    truth = beta_distance((1, 1), (3, 3), (30, 70))
    scores = []
    covered = []
    for seed in range(100):
        draws = table([chain([seed, n], 4000, correlation=0.8) for n in range(3)])
        result = bnrobust.audit(
            binary, posterior=draws.sort_values("draw"), queries=["X=a"], **PRIORS
        )
        if not result.provenance.imported.withheld:
            answer = result.queries[0].genuine
            scores.append((answer.mean - 33 / 106) / answer.mean_error)
            covered.append(result.network.interval[0] <= truth <= result.network.interval[1])
    print(f"{len(scores)} mixed: sd of scores {np.std(scores):.2f}, {np.mean(covered):.0%} cover")
    assert len(scores) >= 95
    assert 0.7 < np.std(scores) < 1.5
    assert np.mean(covered) >= 0.9


def test_a_fit_refuses_chains_that_differ(binary, write):
    study = write("s.toml", 'network = "x.bif"\nposterior = "p.csv"\nfunctioning = "uniform"')
    write("p.csv", APART.to_csv())
    with pytest.raises(InputError, match=r"no result to trust\. The chains did not mix"):
        bnrobust.fit(study)


@pytest.mark.parametrize(
    ("posterior", "message"),
    [
        ([MIXED, MIXED], "two chains hold the same draws"),
        (MIXED.drop(columns="chain"), "row 1000 repeats an iteration"),
        (MIXED.assign(chain=MIXED.chain.where(MIXED.index != 7)), "row 7 lacks its chain"),
        (MIXED.assign(**{".log_weight": 0.0}), "have weights"),
        (MIXED.iloc[:3005], "the shortest has 5"),
        ([MIXED, pd.DataFrame({"node": ["X"]})], "only draws can come in several files"),
        ([MIXED, 3], "each of posterior must be"),
    ],
    ids=range(7),
)
def test_errors(binary, posterior, message):
    with pytest.raises(InputError, match=message):
        bnrobust.audit(binary, posterior=posterior, **PRIORS)


SETTINGS = """\
# stan_version_major = 2
# model = net_model
# method = sample (Default)
#   sample
#     num_samples = 900
#     num_warmup = 100
#     save_warmup = true
#     thin = 3
#     algorithm = hmc (Default)
# data
#   file = net.json
"""
HEADER = "lp__,accept_stat__,divergent__,p,theta.1.1,theta.2.1,theta.1.2,theta.2.2,other\n"
ADAPTATION = """\
# Adaptation terminated
# Step size = 0.81
# Diagonal elements of inverse mass matrix:
# 0.59, 0.4, 0.3, 0.7
"""
TIMING = (
    "# \n#  Elapsed Time: 0.005 seconds (Warm-up)\n#                0.002 seconds (Total)\n# \n"
)
STUDY = """\
network = "n.bif"
functioning = "uniform"
genuine = "uniform:2"
posterior = ["out_1.csv", "out_2.csv", "out_3.csv", "out_4.csv"]
[posterior_columns]
p = "A=a0"
"theta.1.2" = "B=b1 | A=a0"
theta.2.2 = "B=b1 | A=a1"
"""


@pytest.fixture
def stan(write):
    """Write four chains as CmdStan does, and give their study and their true draws."""

    def files(settings=SETTINGS, adaptation=ADAPTATION, warm_up=34):
        draws = np.random.default_rng(0).beta([30, 20, 70], [70, 80, 30], (4, 300, 3)).round(6)
        for number, own in enumerate(draws, 1):
            lines = [f"-7,0.9,0,{p},{1 - a},{1 - b},{a},{b},inf\n" for p, a, b in own]
            lines[5] = lines[5].replace("0.9,0,", f"0.9,{int(number == 2)},", 1)
            early = "-70,0.1,1,0.99,0.01,0.01,0.99,0.99,NaN\n" * warm_up
            parts = [settings, HEADER, early, adaptation, *lines, TIMING]
            write(f"out_{number}.csv", "".join(parts))
        write("n.bif", AB)
        return write("s.toml", STUDY), draws

    return files


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"adaptation": ""},
        {"adaptation": "", "settings": SETTINGS.replace("= true", "= 1")},
        {"settings": SETTINGS.replace("= true", "= false (Default)"), "warm_up": 0},
        {"adaptation": "", "settings": SETTINGS.replace("hmc", "fixed_param"), "warm_up": 0},
    ],
    ids=["saved warm-up", "unmarked", "older", "no warm-up", "fixed_param"],
)
def test_cmdstan_files_are_read_as_saved(stan, form):
    study, draws = stan(**form)
    result = bnrobust.audit(study)
    a, b0, b1 = (row.functioning_mean for _, row in result.rows())
    assert [a[0], b0[1], b1[1]] == pytest.approx(draws.mean(axis=(0, 1)), abs=1e-12)
    assert (result.provenance.imported.chains, result.provenance.imported.draws) == (4, 1200)
    text = " ".join(str(result).split())
    assert "4 chains, which mixed" in text
    assert "out_2.csv: Stan reports 1 divergent transition," in text


def test_chains_that_agree_but_often_diverge_are_withheld(stan):
    study, _ = stan()
    file = study.with_name("out_1.csv")
    file.write_text(file.read_text().replace("-7,0.9,0,", "-7,0.9,1,", 59))
    result = bnrobust.audit(study)
    assert result.network.verdict == "undecided"
    assert result.nodes[0].rows[0].functioning_mean is None
    for text in (" ".join(str(result).split()), result.to_html()):
        assert "5.0% of the transitions diverged" in text


@pytest.mark.parametrize(("last", "verdict"), [(0.3, "robust"), (0.33, "undecided")])
def test_chains_that_take_turns_without_a_column_are_told_apart(last, verdict):
    means = np.array([0.3, 0.3, last])
    draws = np.random.default_rng(0).beta(200 * means, 200 * (1 - means), (1000, 3))
    result = bnrobust.audit(
        "[Y]",
        states={"Y": ["a", "b"]},
        functioning="uniform",
        genuine="uniform:1.1",
        posterior=pd.DataFrame({"Y=a": draws.ravel()}),
    )
    assert result.network.verdict == verdict
    assert ("took turns" in result.to_html()) is (verdict == "undecided")


def test_every_file_is_listed_and_guarded(stan):
    study, _ = stan()
    result = bnrobust.audit(study)
    files = [study.with_name(f"out_{number}.csv") for number in range(1, 5)]
    listed = [file.path for file in result.provenance.inputs if file.role == "posterior"]
    assert listed == [file.as_posix() for file in files]
    some = bnrobust.audit(study, posterior=files[:2])
    assert some.provenance.command.count("--posterior") == 2
    assert some.provenance.unread == tuple(listed[2:])
    for file in files:
        file.write_text("")
        for each in (result, some):
            with pytest.raises(InputError, match="input"):
                each.write(file)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("method = sample", "method = variational", "only approximates"),
        ("theta.2.2", "theta.2.3", "no column 'theta.2.2', which posterior_columns names"),
        (TIMING, "-7,0.9,0,0.3,0.2", r"line 351: B=b1 \| A=a0 is not a probability"),
        (TIMING, ADAPTATION, "several chains"),
    ],
    ids=range(4),
)
def test_errors_in_cmdstan_files(stan, old, new, message):
    study, _ = stan()
    file = study.with_name("out_3.csv")
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"out_3.csv: .*{message}"):
        bnrobust.audit(study)


@pytest.mark.parametrize(
    ("variable", "headings"),
    [
        ("theta[0]", ["chain", "draw", ("posterior", "theta[0]", 0)]),
        ("theta[1,1]", [".chain", ".iteration", "theta[1,1]"]),
    ],
    ids=["arviz", "posterior"],
)
def test_exported_tables(binary, write, variable, headings):
    write("p.csv", MIXED.set_axis(list(map(str, headings)), axis=1).to_csv())
    columns = f'[posterior_columns]\n"{variable}" = "X=a"'
    study = write("s.toml", f'network = "x.bif"\nposterior = "p.csv"\n{columns}')
    expected = bnrobust.audit(binary, posterior=MIXED, **PRIORS)
    assert bnrobust.audit(study, **PRIORS).network == expected.network


@pytest.mark.parametrize(
    "genuine", ["uniform:8000", lambda tables: 7999 * np.log(tables["X"]).sum(axis=-1)]
)
def test_autocorrelated_draws_carry_less_weight(binary, genuine):
    """The same values pass in a random order, and fail when each is repeated in turn."""
    values = np.repeat(chain(0, 800, mean=0.5), 4)
    options = {"functioning": "uniform", "genuine": genuine}
    shuffled = pd.DataFrame({"X=a": np.random.default_rng(0).permutation(values)})
    assert bnrobust.audit(binary, posterior=shuffled, **options).network.distance
    found = bnrobust.audit(binary, posterior=pd.DataFrame({"X=a": values}), **options).network
    assert found.distance is None
    assert "effective draws carry the weight" in found.reason
