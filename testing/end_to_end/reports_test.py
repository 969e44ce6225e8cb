"""Users' text stays text in every format, and the HTML page works in a browser."""

import csv
import io
import json
import re

import pytest
from selenium.webdriver.common.by import By

from testing.support.browser import showing
from testing.support.programs import (
    SOURCE,
    lines,
    tokendrop,
)

LABEL = '=1+1,"<b>x</b>|\x1b[31m'
SENTENCE = (
    "<script>document.title='x'</script> <img src=x> [a](b) *c* | \x1b[2J \u202e end"
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    text = folder / "text"
    text.write_text(SENTENCE + "\n" + SOURCE.read_text())
    systems = ["--command", "cat", "--label", LABEL, "--command", "tr a e"]
    flags = [
        "--noise",
        "unk,delete",
        "--variants",
        5,
        "--fragile",
        41,
        "--output",
        folder / "r.json",
    ]
    tokendrop("eval", *systems, "--source", text, "--reference", text, *flags)
    return folder / "r.json"


@pytest.mark.parametrize("form", ["table", "markdown", "csv", "html", "latex"])
def test_no_control_codes(saved, form):
    text = tokendrop("merge", saved, "--format", form)
    assert "u001b" in text
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", text)


def test_markdown_has_no_markup_of_the_users(saved):
    text = tokendrop("merge", saved, "--format", "markdown")
    assert "script" in text
    unescaped = re.sub(r"\\.", "", text)
    assert not re.search(r"[<>\[\]*]", unescaped)
    for table in re.findall(r"(?:^\|.*\n)+", unescaped, re.MULTILINE):
        assert len({row.count("|") for row in lines(table)}) == 1


def test_csv_has_no_formula(saved):
    rows = list(
        csv.DictReader(io.StringIO(tokendrop("merge", saved, "--format", "csv")))
    )
    assert len(rows) == 2 * 2 * 4
    assert rows[0]["system"].startswith("'=1+1,\"<b>")
    assert float(rows[0]["bleu"]) == 100
    assert float(rows[8]["difference"]) == float(rows[8]["bleu"]) - 100


def test_latex_has_no_command_of_the_users(saved):
    text = tokendrop("merge", saved, "--format", "latex")
    assert r"/b\textgreater{}\textbar{}\textbackslash{}u001b{[}31m" in text
    tables = re.findall(r"begin\{tabular\}\{([lr]+)\}(.*?)\\end", text, re.DOTALL)
    assert len(tables) == text.count(r"\caption{") == 4
    for columns, body in tables:
        rows = [row for row in lines(body) if row.endswith(r"\\")]
        assert {row.count("&") for row in rows} == {len(columns) - 1}
        assert not re.search(r"(?<!\\)[%#$_^~<>|]", body)
    assert "& 100.00 &" in tables[0][1]


@pytest.mark.covers(programs=["tokendrop"])
def test_the_page_in_a_browser(saved, tmp_path):
    page = tmp_path / "report.html"
    tokendrop("merge", saved, "--output", page)
    with showing(page) as browser:

        def find(selector):
            return browser.find_elements(By.CSS_SELECTOR, selector)

        assert browser.title == "Robustness"
        [verdict] = find("h1 + .verdict")
        cells = json.loads(saved.read_text())["systems"][0]["results"]
        worst = min(cells, key=lambda cell: cell["bleu"])
        assert (
            f"suffers most from {worst['noise']} noise at 0.15: "
            f"BLEU goes from 100.0 to {worst['bleu']:.1f}"
        ) in verdict.text
        assert "most often an untranslated copy" in verdict.text
        assert not find("script, img, b, link, a")
        assert "<script>document.title='x'</script> <img src=x>" in find("body")[0].text
        fragile = "//h2[starts-with(., 'Most fragile')]/following::ins"
        marks = browser.find_elements(By.XPATH, fragile)
        assert "<unk>" in [mark.text for mark in marks[:20]]
        assert [len(find(part)) for part in ("svg", "polyline", "polygon")] == [2, 4, 4]
        plot = find("svg")[0].rect
        dots = [dot.rect for dot in find("circle")[:4]]
        assert plot["x"] < dots[0]["x"] < dots[3]["x"] < plot["x"] + plot["width"]
        assert plot["y"] < dots[0]["y"] < dots[3]["y"] < plot["y"] + plot["height"]
        assert find("polygon")[0].rect["height"] > dots[3]["y"] - dots[0]["y"]
