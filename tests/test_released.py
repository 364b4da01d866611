"""What users stored with version 0.1.0, which wrote everything in released/."""

import json
import shlex
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

import bnrobust

FOLDER = Path(__file__).parent / "released"
RESULTS = sorted(FOLDER.glob("*.json"))
# Wording, and what a sampler spent, may change.
NOT_FIGURES = {"provenance", "reason", "approximations", "draws"}
# How far a sampled figure may move where the result gives no error beside it.
SAMPLED = {"audit-gaps": 0.02, "audit-logistic": 0.02, "fit-gaps": 0.005, "cluster": 0.005}
# These follow from sampled figures, but in ways that magnify their errors.
MAGNIFIED = {"separation", "ldr_bound", "bound", "experience", "odds_ratio", "records", "rows"}
MAGNIFIED |= {"predictive_odds_ratio", "sensitivity", "breakdown", "conflicts", "expected_losses"}
# These rest on the rows above as well, so they may be sampled where the distance is exact.
FROM_OTHER_ROWS = {"functioning_marginal", "genuine_marginal", "shift", "shift_error", "rows"}
FROM_OTHER_ROWS |= {"reach", "reach_error", "impact"}
# Verdicts that have changed on purpose: the place of each, and what it is now.
CHANGED = {
    # The means are equal, but the intervals are [30, 68] and [10, 89].
    "audit-starter": [(("queries", 0, "matters"), True)],
}
# Figures that now allow for truths drawn from the priors, and for the ends of a query's interval.
_NEEDS = ("records_needed", "records_until_settled")
REPLANNED = {
    # The search for a breakdown, and for a class's range, is that of the worst case.
    "audit": [("queries", "breakdown", key) for key in ("change", "reached", "rows")],
    "audit-class": [("queries", "range", key) for key in ("mean", "predictive", "reached")],
    "audit-starter": [("queries", "forecast", key) for key in _NEEDS],
    "plan": [
        ("truths",),
        *(("pairs", "queries", key) for key in (*_NEEDS, "curve")),
    ],
}


def forget(found, key, *within):
    """Remove a key from a result, in every entry of each list on the way."""
    for entry in found if isinstance(found, list) else [found]:
        if entry is None:
            continue
        if within:
            forget(entry[key], *within)
        else:
            del entry[key]


def assert_holds(new, old, place=""):
    """Everything in `old` is in `new`, unchanged."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value, f"{place}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), place
        for index, (own, theirs) in enumerate(zip(new, old)):
            assert_holds(own, theirs, f"{place}[{index}]")
    else:
        assert new == old, place


def assert_agrees(new, old, slack, place=""):
    """Exact figures to nine digits, and sampled ones within their errors or else `slack`."""
    if isinstance(old, dict):
        sampled = slack > 0 and old.get("basis") != "exact"
        for key in old.keys() - NOT_FIGURES:
            of_a_node = key == "rows" and "name" in old
            if sampled and key in MAGNIFIED and not of_a_node:
                continue
            if sampled and key in ("distance", "interval") and "verdict" in old:
                assert new["interval"][0] <= old["interval"][1], place
                assert old["interval"][0] <= new["interval"][1], place
            elif sampled and old.get(f"{key}_error"):
                error = np.hypot(old[f"{key}_error"], new[f"{key}_error"])
                assert new[key] == pytest.approx(old[key], abs=4 * error), f"{place}.{key}"
            else:
                sampled_above = key in FROM_OTHER_ROWS
                assert_agrees(
                    new[key], old[key], slack * (sampled or sampled_above), f"{place}.{key}"
                )
    elif isinstance(old, list):
        assert len(new) == len(old), place
        # The outermost quantiles rest on a few draws.
        ends = slice(2, -2) if slack and place.endswith("quantiles") else slice(None)
        for index, (own, theirs) in list(enumerate(zip(new, old)))[ends]:
            assert_agrees(own, theirs, slack, f"{place}[{index}]")
    else:
        expected = pytest.approx(old, rel=1e-9, abs=slack or 1e-12) if type(old) is float else old
        assert new == expected, place


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_a_result_opens_whole(path, tmp_path):
    result = bnrobust.load(path)
    assert_holds(json.loads(result.to_json()), json.loads(path.read_text(encoding="utf-8")))
    assert result.provenance.title in str(result)
    for name in ("r.md", "r.csv"):
        result.write(tmp_path / name)
        assert (tmp_path / name).stat().st_size


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_its_command_gives_the_same_figures(path, command, monkeypatch, tmp_path):
    monkeypatch.chdir(FOLDER)
    old = json.loads(path.read_text(encoding="utf-8"))
    words = shlex.split(old["provenance"]["command"])[1:]
    words = [tmp_path / word if word == "fitted.bif" else word for word in words]
    for keys in REPLANNED.get(path.stem, ()):
        forget(old, *keys)
    status, out, err = command(*words, "--json")
    assert status == 0, err
    new = json.loads(out)
    assert new["provenance"]["inputs"] == old["provenance"]["inputs"]
    for (*within, key), value in CHANGED.get(path.stem, ()):
        reduce(getitem, within, old)[key] = value
    assert_agrees(new, old, SAMPLED.get(path.stem, 0))


def test_the_comparison_notices_a_changed_figure():
    old = json.loads((FOLDER / "audit.json").read_text(encoding="utf-8"))
    new = json.loads(json.dumps(old))
    new["nodes"][2]["rows"][1]["distance"] *= 1 + 1e-7
    for check in (assert_holds, lambda *pair: assert_agrees(*pair, 0)):
        with pytest.raises(AssertionError, match=r"nodes\[2\]"):
            check(new, old)
