"""The manual's links lead somewhere, and the README leads to every page."""

import re
import subprocess
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from testing.support.programs import ROOT

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*ROOT.glob("*.md"), *MANUAL, *ROOT.glob("examples/**/README.md")]


@cache
def tree(page):
    xml = subprocess.check_output(["cmark-gfm", "-e", "table", "-t", "xml", page])
    return ElementTree.fromstring(xml)


def anchors(page):
    """As GitHub makes them from the headings."""
    names = Counter()
    for heading in tree(page).iterfind(".//{*}heading"):
        parts = [x.text for x in heading.iter() if x.tag.endswith(("}text", "}code"))]
        names[re.sub(r"[^\w -]", "", "".join(parts).lower()).replace(" ", "-")] += 1
    return {f"{x}-{i}" if i else x for x, count in names.items() for i in range(count)}


def links(page):
    """Those within the checkout, as a path and an anchor."""
    for kind in ("link", "image"):
        for node in tree(page).iterfind(f".//{{*}}{kind}"):
            url = urlsplit(node.get("destination"))
            if not url.scheme:
                path = page.parent / unquote(url.path) if url.path else page
                yield path.resolve(), url.fragment


def broken(page):
    return [
        f"{page.name}: {path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `--b` flag\n[1](#the---b-flag) [2](a.md#b) ![3](c.png)\n")
    assert broken(page) == ["a.md: a.md#b", "a.md: c.png#"]


def test_every_link_has_its_file_and_its_heading():
    assert [link for page in PAGES for link in broken(page)] == []


def test_the_readme_leads_to_every_page():
    reached = {path for path, _ in links(ROOT / "README.md")}
    assert [page.name for page in MANUAL if page.resolve() not in reached] == []


def test_the_pages_that_the_source_names_exist():
    search = ["git", "grep", "-ohE", r"docs/[a-z-]+\.md", "--", ":!testing", ":!*.md"]
    named = set(subprocess.check_output(search, cwd=ROOT, text=True).split())
    assert {name for name in named if not (ROOT / name).exists()} == set()
