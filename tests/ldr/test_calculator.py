"""The public calculator, against reference values, slow oracles and an audit of the same rows."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import beta_distance, fourier_distance
from samples import random_network, random_records, single, to_pgmpy
from scipy import stats

import bnrobust
from bnrobust import InputError, ldr
from bnrobust.support.settings import Settings


def summaries(parameters):
    """The means and standard deviations of Dirichlet rows, by scipy."""
    rows = [stats.dirichlet(row) for row in parameters]
    return {"mean": [row.mean() for row in rows], "sd": [np.sqrt(row.var()) for row in rows]}


@pytest.mark.parametrize(
    ("a", "b", "printed"),
    [
        ((1, 1), (2, 2), "0.1924501"),
        ((1, 1), (0.5, 0.5), "0.2105137"),
        ((31, 71), (38, 72), "0.3546883"),
        ((501, 501), (505, 505), "0.001925184"),
        ((0.01, 5), (1, 5), "0.9494335"),
        ((1, 1e6), (2, 1e6), "0.3678793"),
        ((3e9, 7e9), (3e9 + 4, 7e9 + 4), "0.000013929015"),
        ((6, 26, 71), (6, 28, 76), "0.069418"),
        ((1, 4, 40, 9), (0.25, 3.25, 39.25, 8.25), "0.538827"),
    ],
)
def test_reference_distances_of_one_row(a, b, printed):
    [value] = ldr.distances(a, b).distance
    assert f"{value:.{len(printed) - 2}f}" == printed


def test_reference_distance_of_ragged_rows_in_overlapping_groups():
    a = [(6, 26, 71), (1, 4, 40, 9), (31, 71)]
    b = [(6, 28, 76), (0.25, 3.25, 39.25, 8.25), (35, 75)]
    found = ldr.distances(a, b, groups=[[2, 0, 1], [], np.array([1]), range(1)])
    assert found.distance == pytest.approx([0.5516815, 0, 0.538827, 0.069418], abs=5e-7)


def test_reference_bounds():
    counts = np.outer([100, 10**4, 10**6], [0.3, 0.7])
    found = ldr.distances(np.ones((3, 2)), np.full((3, 2), 5), counts)
    assert found.distance == pytest.approx([0.12845, 0.01392, 0.00139], abs=5e-6)
    assert found.bound == pytest.approx([0.162, 0.0174, 0.00174], rel=0.01)
    assert found.ldr_bound == pytest.approx([0.60, 0.12, 0.015], rel=0.05)


def test_reference_floors_and_flags():
    functioning = [[1, 1]] * 5
    genuine = [[2, 1], [0.5, 1], [2, 1], [2, 1], [1, 1]]
    counts = [[0, 1000], [0, 1000], [0, 0], [400, 9600], [0, 1000]]
    flags = ldr.zero_flags(functioning, genuine, counts)
    assert flags.floor == pytest.approx([0.36788, 0.30244, np.nan, np.nan, 0], 1e-4, nan_ok=True)
    assert flags.floor_shift[0] == pytest.approx(2 / 1003 - 1 / 1002)
    assert flags.near_zero.tolist() == [True, True, False, False, True]
    assert flags.near_zero_cells == [[0], [0], [], [], [0]]
    assert not ldr.zero_flags(functioning, genuine, counts, near_zero=1e-4).near_zero.any()


def test_a_distance_that_will_rise_past_the_tolerance_is_flagged():
    row = [100, 100], [150, 150], [0, 1]
    assert beta_distance(*row) < 0.1
    assert ldr.zero_flags(*row).floor_above_tolerance.tolist() == [True]
    assert ldr.zero_flags(*row, tolerance=0.01).floor_above_tolerance.tolist() == [False]


def test_summaries_give_cells_near_zero_but_no_floor():
    flags = ldr.zero_flags([1, 1, 1], [2, 2, 2], mean=[0.02, 0.02, 0.96], sd=[0.001, 0.01, 0.01])
    assert flags.near_zero_cells == [[1]]
    assert np.isnan(flags.floor).all()


def test_a_group_agrees_with_mpmath():
    rows = [((1, 2, 1), (2, 1, 1.5), (7, 0, 30)), ((0.5, 0.5), (3, 1), (200, 11))]
    found = ldr.distances(*zip(*rows), groups=[[0, 1]])
    assert found.distance[0] == pytest.approx(fourier_distance(rows), abs=1e-7)


def test_separations_follow_their_formulas():
    row = [1, 1], [5, 3], [30, 70]
    mean = np.array([31, 71]) / 102
    on_box = np.array([4, 2]) @ (6 * stats.beta.std(31, 71) / mean)
    assert ldr.separations(*row) == pytest.approx([on_box])
    assert ldr.separations(*row[:2], **summaries([(31, 71)])) == pytest.approx([on_box])
    on_ball = 2 * 0.1 * 6 / (mean[0] - 0.1)
    assert ldr.separations(*row, radius=0.1) == pytest.approx([on_ball])
    assert ldr.separations(*row, radius=0.31) == [np.inf]


def test_separators_add():
    # The clique terms x and y less the separator term z range over 3 when each lies in [0, 1].
    assert ldr.joint_separation([1, 1], separators=[1]) == 3
    assert ldr.joint_separation([1, np.inf]) == np.inf


def test_forbidden_cells():
    functioning = [[1, 0, 1], [1, 0, 1], [1, 0], [4]]
    genuine = [[1, 1, 1], [2, 0, 2], [9, 0], [1]]
    groups = [[0], [1], [2, 3], [0, 1]]
    found = ldr.distances(functioning, genuine, groups=groups)
    assert found.distance == pytest.approx([1, 0.1924501, 0, 1], abs=1e-7)
    separation = ldr.separations(functioning, genuine, groups=groups)
    assert np.isinf(separation).tolist() == [True, False, False, True]
    posterior = {"mean": [0.5, 0, 0.5], "sd": [1e-4, 0, 1e-4], "tail_ratio": 1}
    assert ldr.bounds_from_summaries([1, 0, 1], [1, 1, 1], **posterior).ldr_bound == 1


def test_equal_priors_are_no_distance_apart():
    assert ldr.distances([1, 2], [1, 2], [3, 4]).ldr_bound == [0]
    assert ldr.separations([1, 2], [1, 2], radius=0.9) == [0]
    assert ldr.bounds_from_summaries([1, 2], [1, 2], **summaries([(4, 6)])).ldr_bound == 0


@pytest.mark.parametrize("seed", range(30))
def test_no_bound_is_below_the_distance(seed):
    rng = np.random.default_rng(seed)
    widths = rng.integers(2, 5, rng.integers(1, 4))
    alpha = [10 ** rng.uniform(-1, 1, width) for width in widths]
    falls = seed % 2 == 1
    beta = [row * rng.uniform(1, 2, len(row)) for row in alpha]
    if falls:
        beta[0][0] = alpha[0][0] / 2
    counts = [rng.multinomial(10 ** rng.integers(2, 8), rng.dirichlet([3] * w)) for w in widths]
    exact = ldr.distances(alpha, beta, counts, groups=[range(len(widths))])
    assert 0 < exact.distance[0] <= exact.bound[0] <= exact.ldr_bound[0] <= 1

    posterior = summaries([prior + seen for prior, seen in zip(alpha, counts)])
    found = ldr.bounds_from_summaries(alpha, beta, **posterior)
    assert found.needs_tail_ratio == falls
    assert exact.distance[0] <= found.ldr_bound <= 1
    assert found.ldr_bound == 1 or not falls


@pytest.mark.parametrize("seed", range(10))
def test_the_bound_from_summaries_holds_under_another_likelihood(seed):
    """A sharp peak with a faint, distant second one, integrated on a grid."""
    rng = np.random.default_rng(seed)
    theta = np.linspace(0, 1, 200_001)[1:-1]
    likelihood = stats.norm.pdf(theta, rng.uniform(0.1, 0.9), 10 ** rng.uniform(-3.5, -2.5))
    likelihood += 10 ** rng.uniform(-7, -4) * stats.norm.pdf(theta, rng.random(), 0.01)
    alpha = rng.uniform(0.5, 3, 2)
    beta = alpha + rng.uniform(0, 3, 2)
    f, g = (likelihood * stats.beta.pdf(theta, *prior) for prior in (alpha, beta))
    f /= f.sum()
    g /= g.sum()
    mean = f @ theta
    sd = np.sqrt(f @ (theta - mean) ** 2)
    found = ldr.bounds_from_summaries(alpha, beta, mean=[mean, 1 - mean], sd=[sd, sd])
    assert np.abs(f - g).sum() / 2 <= found.ldr_bound < 0.5


@pytest.mark.parametrize(("seed", "radius"), [(0, None), (1, None), (2, 0.02), (3, None)])
def test_figures_equal_an_audits(seed, radius):
    rng = np.random.default_rng(seed)
    network = random_network(rng, zeros=0.1)
    records = random_records(rng, network, 300)
    audit = bnrobust.audit(
        to_pgmpy(network), records, functioning="elicited:20", genuine="jeffreys", radius=radius
    )
    nodes, rows = zip(*audit.rows())
    arrays = list(zip(*((row.functioning_prior, row.genuine_prior, row.counts) for row in rows)))
    groups = [[number] for number in range(len(rows))]
    for clique in audit.cliques:
        groups.append([number for number, node in enumerate(nodes) if node.name in clique.nodes])
    groups.append(range(len(rows)))
    parts = [*rows, *audit.cliques, audit.network]

    figures = vars(ldr.distances(*arrays, groups=groups))
    figures["separation"] = ldr.separations(*arrays, groups=groups, radius=radius)
    for name, values in figures.items():
        assert values == pytest.approx([getattr(part, name) for part in parts], abs=1e-12)
    flags = ldr.zero_flags(*arrays)
    for name in ("floor", "floor_shift"):
        expected = np.array([getattr(row, name) for row in rows], float)
        assert getattr(flags, name) == pytest.approx(expected, nan_ok=True)
    for name in ("near_zero", "floor_above_tolerance"):
        assert getattr(flags, name).tolist() == [name in row.flags for row in rows]


@pytest.mark.parametrize("tail_ratio", [None, 3])
def test_bounds_from_summaries_equal_an_audits(write, tail_ratio):
    posterior = {"mean": [0.3, 0.7], "sd": [0.001, 0.001]}
    audit = bnrobust.audit(
        write("x.bif", single(["a", "b"])),
        posterior=pd.DataFrame({"node": "X", "given": "", "state": ["a", "b"], **posterior}),
        functioning="uniform:5",
        genuine="uniform",
        tail_ratio=tail_ratio,
    )
    found = ldr.bounds_from_summaries([5, 5], [1, 1], **posterior, tail_ratio=tail_ratio)
    assert found.ldr_bound == audit.network.ldr_bound
    assert found.box_bound == audit.network.box_bound
    assert found.largest_tail_ratio == audit.provenance.imported.largest_tail_ratio


def test_defaults_are_an_audits():
    for function in (ldr.zero_flags, ldr.bounds_from_summaries, ldr.separations):
        for name, parameter in inspect.signature(function).parameters.items():
            if name in Settings.model_fields:
                assert parameter.default == getattr(Settings(), name)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, iter, tuple])
def test_rows_may_come_in_any_form(form):
    found = ldr.distances(form([[1, 1], [31, 71]]), form([[2, 2], [38, 72]]))
    assert found.distance == pytest.approx([0.1924501, 0.3546883], abs=1e-7)


def test_a_record_opens_a_forbidden_cell():
    assert ldr.distances([0, 1], [1, 2], [1, 0]).distance == pytest.approx([0.1924501], abs=1e-7)


HALVES = {"mean": [0.5, 0.5], "sd": [0.1, 0.1]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"counts": [3, -1]}, "counts: row 0, cell 1 is -1. It cannot be negative"),
        ({"counts": [np.nan, 1]}, "counts: row 0, cell 0 is nan"),
        ({"counts": [1e14, 1]}, "from 1e-100 to 1e.13"),
        ({"genuine": [np.inf, 1]}, "genuine: row 0, cell 0 is inf"),
        ({"genuine": [1e-200, 1]}, "from 1e-100 to 1e.10"),
        ({"genuine": [0, 0]}, "genuine: row 0 is all 0"),
        ({"genuine": [1, 1, 1]}, "genuine: row 0 has 3 cells, but in functioning it has 2"),
        ({"counts": [[1, 1], [1, 1]]}, "counts has 2 rows, but functioning has 1"),
        *(
            ({"functioning": bad}, "functioning must be one row of numbers")
            for bad in (
                1,
                None,
                "11",
                {1: 1, 2: 1},
                [],
                [[1, 1], []],
                [1, [1, 1]],
                np.ones((2, 2, 2)),
            )
        ),
        ({"groups": [[0, 0]]}, "group 0 names a row twice"),
        ({"groups": [[0], [1]]}, "group 1 holds 1, but the rows are 0 to 0"),
        ({"groups": [[-1]]}, "holds -1"),
        ({"groups": [[0.0]]}, "holds 0.0"),
        ({"groups": [[False]]}, "holds False"),
        ({"groups": [0]}, "a list of lists"),
        ({"groups": []}, "a list of lists"),
        ({"radius": 0}, "radius is 0"),
        ({"radius": np.nan}, "radius is nan"),
        ({"mean": [0.5, 0.5]}, "mean and sd go together"),
        (HALVES | {"counts": [1, 1]}, "not both"),
        (HALVES | {"mean": [0.5, 0.6]}, "does not sum to 1"),
        (HALVES | {"mean": [50, 50]}, "at most 1"),
        (HALVES | {"mean": [0, 1]}, "Give more digits"),
        (HALVES | {"sd": [0, 0]}, "Give more digits"),
        (HALVES | {"sd": [0.9, 0.9]}, "too large"),
        (HALVES | {"sd": [0.1, 0.01]}, "must be equal"),
        (HALVES | {"functioning": [0, 1]}, "forbids that cell"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, message):
    with pytest.raises(InputError, match=message):
        ldr.separations(**{"functioning": [1, 1], "genuine": [2, 2]} | changes)


def test_bad_options_are_refused_with_their_cause():
    for ratio in (0.5, np.inf, "2"):
        with pytest.raises(InputError, match="tail_ratio is"):
            ldr.bounds_from_summaries([1, 1], [2, 2], **HALVES, tail_ratio=ratio)
    with pytest.raises(InputError, match="mean and sd are needed"):
        ldr.bounds_from_summaries([1, 1], [2, 2], mean=None, sd=None)
    with pytest.raises(InputError, match="tolerance is 1"):
        ldr.zero_flags([1, 1], [2, 2], tolerance=1)
    with pytest.raises(InputError, match="separators: entry 1 is -1"):
        ldr.joint_separation([1, 2], [0, -1])
    with pytest.raises(InputError, match="cliques is empty"):
        ldr.joint_separation([])


def modules_after(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    root = Path(bnrobust.__file__).parents[1]
    return set(subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split())


def test_importing_it_leaves_the_rest_of_the_package_alone():
    modules = modules_after("from bnrobust.ldr import distances")
    rooms = {name.split(".")[1] for name in modules if name.startswith("bnrobust.")}
    assert rooms == {"ldr", "support"}
    assert not {"numba", "pandas", "polars", "pydantic", "networkx"} & modules


def test_importing_one_of_its_modules_loads_no_others():
    modules = modules_after("import bnrobust.ldr.layout")
    assert {name for name in modules if name.startswith("bnrobust.ldr.")} == {"bnrobust.ldr.layout"}
