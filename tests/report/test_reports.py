import csv
import itertools
import json
import os
import shlex
import shutil
from functools import cache
from pathlib import Path

import fastexcel
import jsonschema
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from samples import FROGS, MODELS, random_network, random_records, to_pgmpy

import bnrobust
from bnrobust import InputError
from bnrobust.formats.networks import read_network
from bnrobust.presenting import json_schema

NAMES = ["<script>", "a|b", "[red]", "$x^$", "=1+1", "</script><b>", "{=2}"]
SCHEMA = Path(__file__).parents[2] / "docs" / "result.schema.json"


@cache
def awkward():
    """Each name is a node in a chain, and a state of every node."""
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork(list(itertools.pairwise(NAMES)))
    data = pd.DataFrame(np.random.default_rng(0).choice(NAMES, (40, len(NAMES))), columns=NAMES)
    return bnrobust.audit(model, data, queries=["$x^$=[red] | a|b==1+1"])


@cache
def every_verb():
    records = random_records(np.random.default_rng(0), read_network(FROGS), 200)
    return [
        awkward(),
        bnrobust.audit(FROGS, radius=0.4),
        bnrobust.audit(FROGS, records, genuine="within:1", queries=["Fish"]),
        bnrobust.audit(
            FROGS, records.drop(columns="Fish"), queries=["Fish=present"], time_budget=2
        ),
        bnrobust.plan(FROGS, ["elicited", "uniform", "ratio:2"], queries=["Calls=heard"]),
        bnrobust.validate(FROGS, records),
        bnrobust.validate(FROGS, sizes=[10, 100]),
        bnrobust.fit(FROGS, records),
        bnrobust.cluster(MODELS / "strongyloides" / "study.toml", node="infected"),
    ]


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA.read_text()) == json_schema()


@pytest.mark.parametrize("index", range(9))
def test_every_result_saves_in_every_format_and_loads_again(tmp_path, index):
    result = every_verb()[index]
    for suffix in ("html", "md", "csv", "xlsx", "json"):
        result.write(tmp_path / f"r.{suffix}")
    jsonschema.validate(json.loads((tmp_path / "r.json").read_text()), json_schema())
    assert bnrobust.load(tmp_path / "r.json").to_html() == (tmp_path / "r.html").read_text(
        encoding="utf-8"
    )
    assert len(pd.read_csv(tmp_path / "r.csv")) == len(result.to_frame())
    assert " nan" not in (tmp_path / "r.md").read_text(encoding="utf-8").lower()


def test_show_renders_a_saved_result(command, write, tmp_path):
    awkward().write(tmp_path / "r.json")
    status, out, _ = command("show", tmp_path / "r.json", "--report", tmp_path / "r.md")
    assert (status, out.startswith(str(awkward())[:60]), (tmp_path / "r.md").exists()) == (
        0,
        True,
        True,
    )
    with pytest.raises(InputError, match="not a whole result"):
        bnrobust.load(write("cut.json", awkward().to_json()[:500]))


def test_the_command_in_a_report_repeats_it(command):
    result = bnrobust.audit(
        FROGS,
        FROGS.with_name("surveys.csv"),
        count_column="ponds",
        genuine="bdeu:3",
        queries=["Fish | Calls=heard"],
        seed=4,
    )
    assert (
        command(*shlex.split(result.provenance.command)[1:], "--json")[1].strip()
        == result.to_json()
    )


def test_names_stay_text_in_markdown_and_spreadsheets(tmp_path):
    for suffix in ("md", "csv", "xlsx"):
        awkward().write(tmp_path / f"r.{suffix}")
    page = MarkdownIt().enable("table").render((tmp_path / "r.md").read_text(encoding="utf-8"))
    assert "<script>" not in page
    assert all(
        f"<td>{name}</td>" in page for name in ("a|b", "[red]", "$x^$", "=1+1", "&lt;script&gt;")
    )
    cells = {
        cell
        for line in csv.reader((tmp_path / "r.csv").read_text(encoding="utf-8-sig").splitlines())
        for cell in line
    }
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)
    assert set(
        fastexcel.read_excel(tmp_path / "r.xlsx").load_sheet("Table").to_polars()["node"]
    ) == set(NAMES)


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_figures_save_with_names_as_text(tmp_path, suffix, start):
    """As mathematics, $x^$ would not parse."""
    figures = awkward().figures()
    for name in ("network", "query 1", "row 1", "cliques"):
        figures[name].savefig(tmp_path / f"f.{suffix}")
        assert (tmp_path / f"f.{suffix}").read_bytes().startswith(start)


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("BNROBUST_BROWSER") or shutil.which("chromium")
    if path is None:
        pytest.skip("no chromium on PATH, and BNROBUST_BROWSER is not set")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it raised no error and asked for nothing."""
    page, trouble = browser.new_page(viewport={"width": 380, "height": 800}), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on(
        "request", lambda request: request.url.endswith("/r.html") or trouble.append(request.url)
    )

    def show(content):
        (tmp_path / "r.html").write_text(content, encoding="utf-8")
        page.goto((tmp_path / "r.html").as_uri())
        return page

    yield show
    page.close()
    assert not trouble


@pytest.mark.parametrize("index", range(9))
def test_every_report_fits_a_phone(visit, index):
    page = visit(every_verb()[index].to_html())
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.locator(".answer h2").first.is_visible()


def test_choosing_sorting_and_searching(visit):
    page = visit(awkward().to_html())
    assert set(NAMES) <= set(page.locator("#network text").all_text_contents())
    assert page.locator("b").count() == 0
    page.get_by_role("button", name="</script><b>", exact=True).click()
    assert page.locator("#chosen tbody td:first-child").all_text_contents() == ["</script><b>"] * 7

    page.locator("#rows").get_by_role("button", name="records").click()
    records = [
        int(text) for text in page.locator("#rows tbody td:nth-child(6)").all_text_contents()
    ]
    assert records == sorted((int(row.records) for _, row in awkward().rows()), reverse=True)[:15]
    page.locator("#rows input").fill("A|B=[red]")
    assert page.locator("#rows tbody td:first-child").all_text_contents() == ["[red]"]


def test_a_large_network_shows_its_neighbourhoods(visit):
    result = bnrobust.audit(
        to_pgmpy(random_network(np.random.default_rng(0), nodes=90, most_states=2, most_parents=2)),
        genuine="uniform",
    )
    page = visit(result.to_html())
    assert 20 < page.locator("#network [role=button]").count() <= 44
    assert (
        page.locator(
            f"#network [aria-label={max(result.nodes, key=lambda node: node.shift).name}]"
        ).count()
        == 1
    )


def test_a_notebook_shows_the_report(visit):
    frame = visit(awkward()._repr_html_()).frame_locator("iframe")
    assert frame.locator("h1").text_content() == "the pgmpy model"
