"""Options: their one declaration, and the refusal of those that cannot apply."""

import inspect
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from samples import AB, FROGS, MODELS

import bnrobust
from bnrobust.support.verbs import all_options, all_verbs

VERBS = {verb.name: verb for verb in all_verbs()}
OPTIONS = all_options()
MANUAL = Path(__file__).parents[2] / "docs" / "commands.md"
STUDY = MODELS / "frogs" / "study.toml"


def manual_rows():
    table = MANUAL.read_text(encoding="utf-8").split("| Meaning |\n")[1].split("\n\n")[0]
    for line in table.splitlines()[1:]:
        yield [cell.strip().replace("`", "") for cell in line.split("|")[1:5]]


def test_the_manual_lists_each_option_as_it_is_declared():
    rows = list(manual_rows())
    assert sorted(key for _, key, _, _ in rows) == sorted(OPTIONS)
    for flags, key, verbs, default in rows:
        option = OPTIONS[key]
        assert set(re.findall(r"--?[a-z-]+", flags)) == set(option.spellings)
        users = verbs.replace("all", "audit, plan, validate, fit, cluster").split(", ")
        assert users == [name for name, verb in VERBS.items() if key in verb.options]
        if option.default is None or option.default is False:
            assert default == ""
        else:
            assert type(option.default)(default) == option.default


@pytest.mark.parametrize("name", VERBS)
def test_help_and_the_signature_show_the_verbs_own_options(name, command):
    options = VERBS[name].options
    shown = set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", command(name, "-h")[1], re.MULTILINE))
    flags = {option.spellings[0] for option in options.values() if option.spellings}
    assert shown - {"--help", "--out", "--check", "--report", "--json"} == flags
    parameters = inspect.signature(getattr(bnrobust, name)).parameters
    assert parameters.keys() - {"network", "data", "out"} == options.keys()


# None of these files exists, so each refusal comes before anything is read.
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit n.bif --out f.bif -q A", "fit does not use --query (queries), which is for audit"),
        ("fit n.bif --out f.bif --tolerance 0.2", "fit does not use --tolerance"),
        ("validate n.bif --tolerance 0.2", "validate does not use --tolerance"),
        ("cluster n.bif r.csv --node H --tolerance 0.2", "cluster does not use --tolerance"),
        ("plan n.bif --count-column n", "plan does not use --count-column"),
        ("plan n.bif -q A --threshold 0.5", "plan does not use --threshold"),
        ("audit n.bif --prior uniform", "audit does not use --prior"),
        ("audit n.bif --tail-ratio 2", "Add --posterior"),
        ("audit n.bif --threshold 0.5", "--threshold needs a query"),
        ("audit n.bif --count-column n", "needs records"),
        ("audit n.bif --posterior p.csv --ignore-column n", "needs records"),
        ("fit n.bif --out f.bif --missing-mark=-99", "needs records"),
        ("validate n.bif --group year", "--group needs records"),
        ("validate n.bif --against m.bif", "--against needs records"),
        ("validate n.bif r.csv --sizes 10", "--sizes is for simulated records"),
        ("validate n.bif r.csv --missing 0.1", "--missing is for simulated records"),
        ("validate n.bif r.csv --unmeasured A", "--unmeasured is for simulated records"),
        ("audit n.bif r.csv --truth network", "--truth is for simulated records"),
        ("audit n.bif r.csv --posterior p.csv", "not both"),
        ("audit n.bif --posterior p.csv --sweep", "--sweep cannot go with --posterior"),
        ("audit n.bif --posterior p.csv -q A --threshold 0.5", "cannot go with --posterior"),
        ("audit n.bif --posterior p.csv --rare-probability 0.01", "Add --zeros rare"),
        ("plan n.bif --rare-probability 0.01", "Add --zeros rare"),
    ],
)
def test_an_option_that_cannot_apply_is_refused_first(command, line, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = command(*line.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("verb", "keywords", "cause"),
    [
        ("fit", {"queries": ["A"]}, "fit does not use --query"),
        ("audit", {"tolerence": 0.2}, "not an option of audit. Did you mean 'tolerance'"),
        ("audit", {"queries": [{"query": "A", "threshold": 0.5}], "posterior": "p.csv"}, "thresh"),
        ("cluster", {}, "cluster needs --node"),
        ("cluster", {"node": 0}, "node must be text, not int"),
        ("audit", {"states": ["A"]}, "states: Input should be a valid dictionary"),
        ("plan", {"priors": pd.DataFrame({"a": [1]})}, "priors must be a list, not DataFrame"),
        ("plan", {"priors": ["uniform", 3]}, "each of priors must be"),
        ("audit", {"data": [[0, 1]]}, "the records must be"),
        ("init", {"out": 3}, "out must be"),
    ],
)
def test_a_wrong_keyword_is_refused_first(verb, keywords, cause):
    with pytest.raises(bnrobust.InputError, match=cause):
        getattr(bnrobust, verb)("absent.bif", **keywords)


@pytest.mark.parametrize("value", [object(), [[None]], {1: object()}], ids=type)
def test_every_keyword_refuses_a_value_of_the_wrong_type(value):
    for name, verb in VERBS.items():
        required = {key: "H" for key, option in verb.options.items() if option.required}
        for key in verb.options:
            keywords = required | {key: value}
            with pytest.raises(bnrobust.InputError, match=f"^(each of )?{key}"):
                getattr(bnrobust, name)("absent.bif", **keywords)


def test_a_study_may_hold_the_keys_of_other_verbs(write):
    write("n.bif", AB)
    write("r.csv", "A,B\na0,b0\na0,b1\na1,b1\n")
    keys = 'queries = ["B"]\nsizes = [10]\ntail_ratio = 2\nagainst = "later.bif"\n'
    study = write("s.toml", f'network = "n.bif"\ndata = "r.csv"\n{keys}')
    fitted = bnrobust.fit(study, prior="uniform")
    assert fitted.nodes[0].rows[0].probabilities == pytest.approx([3 / 5, 2 / 5])
    assert [Path(name).name for name in fitted.provenance.unread] == ["later.bif"]


def test_harmless_options_are_taken():
    plain = bnrobust.fit(STUDY)
    other = bnrobust.fit(STUDY, seed=3, time_budget=5, max_shift=0.1, queries=[], tolerance=None)
    assert other.nodes == plain.nodes


def test_an_audit_tries_the_rare_probability_on_the_zeros_that_it_keeps():
    result = bnrobust.audit(MODELS / "pumps" / "pumps.bif", rare_probability=0.01)
    assert result.if_rare.probability == 0.01


def test_the_replay_line_repeats_the_run(command):
    result = bnrobust.audit(
        "[A][B|A]",
        states={"A": [0, 1], "B": ("x", "y")},
        queries="B=x",
        truth="uniform",
        sweep=True,
        radius=0.1,
    )
    assert result.provenance.command == (
        "bnrobust audit '[A][B|A]' --query B=x --radius 0.1 --states A=0,1 --states B=x,y --sweep "
        "--truth uniform"
    )
    words = shlex.split(result.provenance.command)[1:]
    assert command(*words, "--json")[1].strip() == result.to_json()


def test_frames_are_placeholders_in_the_replay_line():
    sheet = pd.DataFrame({"node": "A", "given": "", "state": ["a0", "a1"], "count": [1, 3]})
    records = pd.Series(["a0", "a1"], name="A")
    result = bnrobust.fit("[A]", records, prior=sheet)
    assert result.nodes[0].rows[0].probabilities == pytest.approx([2 / 6, 4 / 6])
    assert "'<a Python Series>' --prior '<a Python DataFrame>'" in result.provenance.command


def test_init_keeps_the_nodes_declared_deterministic(tmp_path):
    pumps = MODELS / "pumps" / "pumps.bif"
    study, _ = bnrobust.init(pumps, tmp_path, deterministic=["Cooling"])
    assert '\n    "Cooling",\n' in study.read_text(encoding="utf-8")


def test_a_result_is_written_only_to_a_path():
    for result in (bnrobust.fit(FROGS), bnrobust.audit(STUDY)):
        with pytest.raises(bnrobust.InputError, match="the path must be"):
            result.write(None)
