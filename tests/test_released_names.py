"""The names that the manual of version 0.1.0 gave, less those that the changelog withdraws."""

import inspect
import json
import re

import pytest

import bnrobust
from bnrobust.formats import networks, tables
from bnrobust.formats.study import NamedPrior, Study, StudyDecision
from bnrobust.presenting import json_schema
from bnrobust.priors import FAMILIES

SHARED = """--max-shift --zeros --rare-probability --deterministic --states --time-budget
--scheduler --seed --report --json"""
RECORDS = "--count-column --ignore-column"
PAIR = "-f --functioning -g --genuine --check"
DESIGN = "--prior --sizes --unmeasured --missing --against"
FLAGS = {
    "audit": f"""{SHARED} {RECORDS} {PAIR} -q --query --threshold --sweep --tolerance --near-zero
    --radius --posterior --tail-ratio""",
    "plan": f"{SHARED} {DESIGN} -q --query --truth --tolerance",
    "validate": f"{SHARED} {RECORDS} {DESIGN} --group",
    "fit": f"{SHARED} {RECORDS} --prior --loss --out",
    "cluster": f"{SHARED} {RECORDS} {PAIR} --node",
    "init": "--out --states",
    "show": "--report",
    "example": "--help",
}
SETTINGS = "max_shift zeros rare_probability deterministic states time_budget seed"
RUNNING = f"{SETTINGS} scheduler"
COLUMNS = "count_column ignore_columns indicators"
QUESTIONS = "queries decisions tolerance radius"
# Each function's positional parameters, and then its keywords.
PARAMETERS = {
    "audit": (
        "network data",
        f"""{RUNNING} {COLUMNS} {QUESTIONS} functioning genuine posterior threshold sweep near_zero
        tail_ratio""",
    ),
    "plan": ("network priors", f"{RUNNING} {QUESTIONS} against sizes truth unmeasured missing"),
    "validate": (
        "network data priors",
        f"{RUNNING} {COLUMNS} against group sizes unmeasured missing",
    ),
    "fit": ("network data", f"{RUNNING} {COLUMNS} prior loss"),
    "cluster": ("network data", f"{RUNNING} {COLUMNS} node functioning genuine"),
    "init": ("network out", "states"),
    "load": ("path", ""),
    "bayes_estimate": ("loss draws", ""),
}
STUDY_KEYS = {
    Study: f"""{SETTINGS} {COLUMNS} {QUESTIONS} format_version title network
    data posterior functioning genuine threshold sweep near_zero tail_ratio compare sizes truth
    unmeasured missing group against priors""",
    NamedPrior: "prior source strength experts pool by ties",
    StudyDecision: "name target given losses",
}
FORMS = "uniform jeffreys bdeu elicited logistic hierarchy correlated within ratio smooth"
RESULT_KEYS_AND_VALUES = """
against aligned assumed_zeros assumptions basis blame blames bound box_bound breakdown
chance_differs chance_matters changes class cliques concentrates concentration conflicts contests
contradicted_zero contradicted_zeros count counts coverage cross_validation curve decisions defaults
derivatives deterministic distance drift estimate estimates exact experience first_records flags
floor floor_above_tolerance floor_shift forecast functioning functioning_marginal functioning_mean
functioning_range gaps genuine genuine_marginal genuine_mean genuine_range given if_rare impact
imported inputs interval judgements keep kind labels largest_k largest_move largest_shift ldr_bound
leaning leaves log_bayes_factor log_marginal_likelihood log_score loss matters max_shift mean median
members met missing monitors name near_zero near_zero_states needed_by_truth network never_seen
newly_matter no_records node nodes not_compared notes obstacle odds_ratio pairs panels parents
prediction_basis prediction_bound predictive predictive_odds_ratio predictive_shift prior priors
probability provenance q90 quantiles queries radius range rare rare_probability reach reach_error
reason records records_needed records_until_settled regret regret_bound robust rows sampling
schema_version seed sensitive sensitivity separation settings shift shift_error sizes source state
states structural_zero sweep tail_ratio threshold time_budget title tolerance too_rare truth
undecided unidentified unreachable verdict version worst_member worth_measuring zeros
"""


@pytest.mark.parametrize("verb", FLAGS)
def test_each_command_has_its_options(verb, command):
    status, out, _ = command(verb, "--help")
    shown = re.findall(r"^  (?:(-\w), )?(--[a-z-]+)", out, re.MULTILINE)
    assert status == 0
    assert set(FLAGS[verb].split()) <= {flag for flags in shown for flag in flags}


@pytest.mark.parametrize("name", PARAMETERS)
def test_each_function_has_its_parameters(name):
    positional, keywords = map(str.split, PARAMETERS[name])
    signature = inspect.signature(getattr(bnrobust, name))
    bound = signature.bind(*positional, **{key: key for key in keywords})
    assert bound.arguments == {key: key for key in (*positional, *keywords)}


@pytest.mark.parametrize("name", ["Audit", "Plan", "Validation", "Fit", "Clustering"])
def test_each_result_has_its_methods(name):
    methods = {"to_frame", "write", "figures", "to_html", "to_json"}
    methods |= {"Audit": {"node"}, "Fit": {"to_pgmpy"}}.get(name, set())
    assert methods <= set(dir(getattr(bnrobust, name)))


def test_the_keys_of_studies_and_results_remain():
    for model, keys in STUDY_KEYS.items():
        assert set(keys.split()) <= model.model_fields.keys()
    in_the_schema = set(re.findall(r'"(\w+)"', json.dumps(json_schema())))
    assert set(RESULT_KEYS_AND_VALUES.split()) <= in_the_schema


def test_the_priors_and_formats_remain():
    assert set(FORMS.split()) <= FAMILIES.keys()
    read = {".dne", ".net", ".oobn", ".xdsl", ".xml", ".xmlbif", ".bif", ".dsc", ".uai"}
    assert read <= networks.FORMATS.keys()
    assert {".xlsx", ".xls", ".xlsb", ".ods", ".parquet", ".arff"} <= tables.FORMATS.keys()
