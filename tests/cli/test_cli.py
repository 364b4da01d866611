import json
import subprocess
import sys

import numpy as np
import pytest
from samples import AB, FROGS, MODELS, random_records

import bnrobust
from bnrobust.formats.networks import read_network

STUDY = MODELS / "frogs" / "study.toml"
MEASURES = {"separation", "ldr_bound", "bound", "distance", "interval", "verdict"}


def test_json_has_the_promised_keys(command):
    status, out, err = command("audit", STUDY, "--json")
    result = json.loads(out)
    assert (status, err, result["schema_version"]) == (0, "", 1)
    assert result["network"].keys() >= MEASURES | {"prediction_bound"}
    assert result["cliques"][0].keys() >= MEASURES | {"members", "nodes"}
    node = result["nodes"][0]
    assert node.keys() >= MEASURES | {"name", "states", "shift", "matters", "near_zero"}
    assert node["rows"][0].keys() >= MEASURES | {"given", "reach", "shift", "impact", "flags"}


def test_check_sets_the_exit_status(command):
    assert command("audit", STUDY, "--check")[0] == 0
    assert command("audit", FROGS, "--check")[0] == 1
    assert command("audit", FROGS)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["[A|B][B|A]"], "cycle"),
        (["[A][B|A"], "cannot read it from"),
        ([FROGS.with_name("frog.bif")], "Did you mean 'frogs.bif'"),
        ([FROGS, "--tolerance", "5"], "tolerance"),
        ([FROGS, "--zeros", "rar"], "'keep' or 'rare'"),
        ([FROGS, "--deterministic", "Fish"], "cannot be declared deterministic"),
        ([FROGS, "--report", "x.docx"], "must end in"),
        ([FROGS, "--report", FROGS / "x.html"], "is a file, not a folder"),
        ([FROGS, MODELS], "cannot be read"),
    ],
)
def test_bad_input_gives_one_line_and_status_two(command, arguments, message):
    status, out, err = command("audit", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_report_never_overwrites_an_input(command, write):
    data = write("r.json", "A,B\na0,b0\n")
    status, _, err = command("audit", write("n.bif", AB), data, "--report", data)
    assert (status, data.read_text()) == (2, "A,B\na0,b0\n")
    assert "one of the inputs" in err


def test_names_stay_text(command, write, tmp_path):
    network = write("n.bif", AB.replace("a0", "<script>").replace("b0", "[red]\x1bc"))
    _, out, _ = command("audit", network, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "[red]?c" in out
    assert "A=<script>" not in page
    assert "A=&lt;script&gt;" in page


def test_help_imports_no_numerics():
    code = "import sys, bnrobust.cli; print('numpy' in sys.modules or 'pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_summary_of_a_thousand_nodes_is_one_screen(write):
    text = "".join(f"variable N{n} {{ type discrete [2] {{ y, n }}; }}\n" for n in range(1000))
    text += "probability (N0) { table 0.5, 0.5; }\n"
    text += "".join(
        f"probability (N{n + 1} | N{n}) {{ (y) 0.99, 0.01; (n) 1, 0; }}\n" for n in range(999)
    )
    network = write("n.bif", text)
    records = random_records(np.random.default_rng(0), read_network(network), 50)
    assert len(str(bnrobust.audit(network, records)).splitlines()) <= 40


def test_with_no_records_and_a_genuine_prior_zeros_lead():
    result = bnrobust.audit(MODELS / "pumps" / "pumps.bif", genuine="uniform")
    titles = [section.title for section in result.summary().sections]
    assert titles[0] == "Zeros"
    assert titles[1].startswith("Where most?")
