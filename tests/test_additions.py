"""Each kind of addition in docs/architecture.md, made to a copy of the package.

The files are in additions/, at the places that they take in the package.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bnrobust

ADDITIONS = Path(__file__).parent / "additions"
# For each new file: the list that names it, the line there that it follows, and its own line.
LINES = {
    "priors/leaning.py": ("priors/__init__.py", "FAMILIES = {", '"leaning": "leaning",'),
    "priors/contaminated.py": (
        "priors/__init__.py",
        "FAMILIES = {",
        '"contaminated": "contaminated",',
    ),
    "formats/networks/node_lines.py": (
        "formats/networks/__init__.py",
        "FORMATS = {",
        '".nodes": "node_lines",',
    ),
    "formats/tables/json_lines.py": (
        "formats/tables/__init__.py",
        "FORMATS = {",
        '".jsonl": "json_lines",',
    ),
    "verbs/thinnest.py": (
        "__init__.pyi",
        "from bnrobust.verbs.init import init as init",
        "from bnrobust.verbs.thinnest import Thinnest as Thinnest, thinnest as thinnest",
    ),
    "posterior/mcmc/moves/prior_draw.py": (
        "posterior/mcmc/moves/__init__.py",
        "MOVES = (",
        '"prior_draw",',
    ),
}
NODES = """["A", ["a0", "a1"], [], [[0.5, 0.5]]]
["B", ["b0", "b1"], ["A"], [[0.9, 0.1], [0.2, 0.8]]]"""
RECORDS = [("a0", "b0"), ("a0", "b0"), ("a0", "b1"), ("a1", "b1")]


class Copy:
    """A copy of the package, in a folder that also holds a network and its records."""

    def __init__(self, folder):
        self.folder = folder
        self.package = folder / "bnrobust"
        shutil.copytree(Path(bnrobust.__file__).parent, self.package)
        (folder / "n.nodes").write_text(NODES)
        (folder / "r.jsonl").write_text("\n".join(json.dumps(dict(zip("AB", r))) for r in RECORDS))

    def add(self, *files):
        for file in files:
            shutil.copy(ADDITIONS / file, self.package / file)
            name, before, line = LINES[file]
            lines = (self.package / name).read_text(encoding="utf-8").split("\n")
            lines.insert(lines.index(before) + 1, line)
            (self.package / name).write_text("\n".join(lines), encoding="utf-8")

    def python(self, *words):
        environment = os.environ | {"PYTHONPATH": str(self.folder)}
        return subprocess.run(
            [sys.executable, *words],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
        )

    def prints(self, *words):
        done = self.python(*words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def command(self, line):
        return self.prints("-m", "bnrobust", *line.split())


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    copy = Copy(tmp_path_factory.mktemp("extended"))
    copy.add(*(file for file in LINES if "moves" not in file))
    return copy


def test_a_new_prior_and_class_on_new_formats(extended):
    line = "audit n.nodes r.jsonl -f leaning:3 -g contaminated:1 -q B=b0 --report a.html --json"
    row = json.loads(extended.command(line))["nodes"][0]["rows"][0]
    assert row["functioning_mean"] == pytest.approx([6 / 8, 2 / 8])
    assert row["bound"] == pytest.approx((2**0.5 - 1) / (2**0.5 + 1))
    assert "contaminated:1" in (extended.folder / "a.html").read_text(encoding="utf-8")


def test_a_new_network_format_is_written(extended):
    extended.command("fit n.nodes r.jsonl --prior leaning:3 --out fitted.nodes")
    _, child = map(json.loads, (extended.folder / "fitted.nodes").read_text().splitlines())
    assert np.array(child[3]) == pytest.approx(np.array([[5 / 7, 2 / 7], [3 / 5, 2 / 5]]))


def test_a_new_verb_is_a_command(extended):
    assert "Name the rows that the fewest records inform." in extended.command("--help")
    assert "How many rows to name. Default: 5." in extended.command("thinnest --help")
    printed = extended.command("thinnest n.nodes r.jsonl --rows 2 --report t.html --report t.json")
    assert "B | A=a1 1 B | A=a0 3" in " ".join(printed.split())
    page = (extended.folder / "t.html").read_text(encoding="utf-8")
    assert "The thinnest rows" in page
    assert "bnrobust thinnest n.nodes r.jsonl --rows 2" in page
    refused = extended.python("-m", "bnrobust", "audit", "n.nodes", "--rows", "2")
    assert "audit does not use --rows, which is for thinnest" in refused.stderr


FROM_PYTHON = """
import inspect, bnrobust
from bnrobust.presenting import json_schema

result = bnrobust.thinnest("n.nodes", "r.jsonl", rows=1)
for name in ("p.csv", "p.csv", "p.md", "p.json"):
    result.write(name)
again = bnrobust.load("p.json")
print(type(again) is bnrobust.Thinnest, again.records, "Thinnest" in json_schema()["$defs"])
print(inspect.signature(bnrobust.thinnest).parameters["rows"])
for wrong in (0, "3"):
    try:
        bnrobust.thinnest("absent.bif", rows=wrong)
    except bnrobust.InputError as error:
        print(error)
"""


def test_a_new_verb_is_a_function(extended):
    assert extended.prints("-c", FROM_PYTHON).splitlines() == [
        "True {'B | A=a1': 1.0} True",
        "rows: int | None = None",
        "rows: Input should be greater than or equal to 1.",
        "rows: Input should be a valid integer.",
    ]
    assert (extended.folder / "p.csv").read_text("utf-8-sig").split("\n")[0] == "row,records"


@pytest.mark.slow
def test_a_type_checker_knows_a_new_verbs_keywords(extended):
    pytest.importorskip("mypy")
    program = "import bnrobust\nbnrobust.thinnest('n', rows=1)\nbnrobust.thinnest('n', rows='1')"
    flags = "--follow-imports=silent", "--ignore-missing-imports", "--no-site-packages"
    checked = extended.python("-m", "mypy", *flags, "-c", program).stdout
    assert ':3: error: Argument "rows" to "thinnest" has incompatible type "str"' in checked
    assert "Found 1 error" in checked


@pytest.mark.slow
def test_a_new_move_joins_both_samplers_and_keeps_the_posterior(tmp_path):
    copy = Copy(tmp_path)
    (tmp_path / "gaps.csv").write_text("A,B\na0,b0\na1,b1\n?,b0\n?,b0\n?,b1\n")

    def means():
        found = []
        for prior in ("uniform", "logistic:1"):
            fit = copy.command(f"fit [A][B|A] gaps.csv --prior {prior} --out f.bif --json")
            found.append([r["probabilities"] for n in json.loads(fit)["nodes"] for r in n["rows"]])
        return np.array(found)

    # The first run leaves compiled code in the cache, which the new move must displace.
    before = means()
    copy.add("posterior/mcmc/moves/prior_draw.py")
    after = means()
    assert (after != before).any(axis=(1, 2)).all()
    assert after == pytest.approx(before, abs=0.008)
