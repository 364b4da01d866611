"""A whole is at least as far apart as any of its parts."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import beta_distance, fourier_distance
from samples import single

import bnrobust
from bnrobust.posterior.sampled import Augmented

CASES = Path(__file__).parents[1] / "cases"
UNDECIDED = CASES / "undecided.bif", CASES / "undecided.csv"


@pytest.fixture
def falls_short(monkeypatch):
    """Make every sampled row miss a target, however fast the machine is."""

    def miss(target):
        diagnose = Augmented.diagnostics.func

        def diagnostics(posterior):
            found = diagnose(posterior)
            missed = {"unconverged": np.zeros_like(found.unconverged), target: found.nonconjugate}
            return replace(found, sampling=replace(found.sampling, converged=False), **missed)

        monkeypatch.setattr(Augmented, "diagnostics", property(diagnostics))

    return miss


@pytest.mark.parametrize("target", ["unconverged", "imprecise"])
def test_an_exact_row_decides_a_network_whose_sampling_fell_short(falls_short, target, tmp_path):
    falls_short(target)
    result = bnrobust.audit(
        *UNDECIDED, functioning="elicited:100", count_column="n", time_budget=0.01
    )
    exact = beta_distance((1, 99), (1, 1))
    assert result.node("X").verdict == "undecided"
    assert result.network.verdict == "sensitive"
    assert result.network.interval[0] >= exact - 1e-6
    if target == "unconverged":
        assert result.network.distance is None
        assert result.network.interval == pytest.approx((exact, 1))
        result.write(tmp_path / "r.html")
        for text in (str(result), (tmp_path / "r.html").read_text()):
            assert "whole network is at least 0.94" in " ".join(text.split())


def test_exact_rows_decide_it_together_where_none_would_alone(falls_short, write):
    falls_short("unconverged")
    names = [f"Z{n}" for n in range(6)]
    network = UNDECIDED[0].read_text().replace("0.01, 0.99", "0.5, 0.5")
    network += "".join(single(["y", "n"], name=name) for name in names)
    result = bnrobust.audit(
        write("n.bif", network),
        pd.DataFrame({"X": ["y", "n"]}),
        functioning="uniform:1.2",
        time_budget=0.01,
    )
    assert {result.node(name).verdict for name in names} == {"robust"}
    assert result.network.verdict == "sensitive"
    together = fourier_distance([((1.2, 1.2), (1, 1), (0, 0))] * 7)
    assert result.network.interval[0] == pytest.approx(together, abs=1e-4)


def test_a_member_of_a_class_that_moves_one_row_moves_the_network(falls_short):
    falls_short("unconverged")
    result = bnrobust.audit(
        UNDECIDED[0],
        pd.DataFrame({"X": ["y", "n"]}),
        functioning="uniform:2",
        genuine="within:1",
        time_budget=0.01,
    )
    assert result.node("X").interval is None
    assert result.network.verdict == result.node("Z").verdict == "sensitive"
    assert result.network.interval[0] == result.node("Z").interval[0]
