"""Whole documents, judged by the tools that would read them next."""

import gettext
import re
import subprocess

import pysubs2
import pytest
from selenium.webdriver.common.by import By
from translate.storage import xliff, xliff2

from testing.support.browser import showing
from testing.support.programs import lines, refusal, tokendrop

RUNS, SLEEPS = "A dog runs on the beach.", "A man sleeps."

CATALOGUE = rf"""# A comment stays.
msgid ""
msgstr ""
"Content-Type: text/plain; charset=ISO-8859-1\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

#: main.c:12
msgctxt "menu"
msgid "{RUNS}"
msgstr "Schön."

#, c-format
msgid "%s throws a \"ball\" to %d dog.\n"
msgid_plural "%s throws a \"ball\" "
"to %d dogs.\n"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Gone."
#~ msgstr "Fort."
"""

XLIFF_1 = f"""<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
  <file source-language="en" datatype="plaintext" original="ui"><body>
    <trans-unit id="a">
      <source>{RUNS}</source>
      <note>A note stays.</note>
    </trans-unit>
    <trans-unit id="b"><source>A <g id="1">man</g> sleeps.<x id="2"/></source>
      <target state="new"/></trans-unit>
    <trans-unit id="c" translate="no"><source>{SLEEPS}</source></trans-unit>
  </body></file>
</xliff>
"""

XLIFF_2 = f"""<?xml version="1.0"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
 <file id="f">
  <unit id="a"><segment><source>{RUNS}</source></segment></unit>
  <unit id="b"><segment><source>A <pc id="1">man</pc> sleeps.</source></segment></unit>
 </file>
</xliff>
"""

PAGE = f"""<!DOCTYPE html>
<html><head><meta charset="utf-8"><title>{SLEEPS}</title>
<style>p > b {{ color: red }}</style></head>
<body><!-- {SLEEPS} -->
<p>A <b>dog</b> runs
on the beach.
<ul><li>{SLEEPS}<li translate="no">{SLEEPS}</ul>
<script>document.body.id = 1 < 2 ? "ran" : "";</script>
</body></html>
"""

CUES = f"""1
00:00:01,000 --> 00:00:03,500
A dog runs on
the beach.

2
00:00:04,000 --> 00:00:06,000
- <i>{SLEEPS}</i>
- {RUNS}
"""


@pytest.fixture(scope="module")
def german(system):
    output = tokendrop("translate", *system, stdin=f"{RUNS}\n{SLEEPS}\n")
    return dict(zip((RUNS, SLEEPS), lines(output), strict=True))


@pytest.fixture
def translated(system, tmp_path):
    def translate(name, text, *flags, encoding="utf-8"):
        source, output = tmp_path / name, tmp_path / f"de-{name}"
        source.write_bytes(text.encode(encoding))
        tokendrop("translate", *system, "--input", source, "--output", output, *flags)
        return output

    return translate


def test_gettext_compiles_a_catalogue(translated, german, system, tmp_path):
    output = translated("a.po", CATALOGUE, "--replace-translated", encoding="latin-1")
    subprocess.run(["msgfmt", "--check", "-o", tmp_path / "a.mo", output], check=True)
    with (tmp_path / "a.mo").open("rb") as compiled:
        catalogue = gettext.GNUTranslations(compiled)
    assert catalogue.pgettext("menu", RUNS) == german[RUNS]
    singular = '%s throws a "ball" to %d dog.\n'
    for count, text in ((1, singular), (2, singular.replace("dog", "dogs"))):
        form = catalogue.ngettext(singular, "", count)
        assert "Ann" in form % ("Ann", count)
        assert form != text
    assert form == tokendrop("translate", *system, stdin=text)
    assert form != catalogue.ngettext(singular, "", 1)

    def without_translations(text):
        return re.sub(r"(?m)^msgstr.*|charset=.*", "", text)

    # An obsolete entry of an unknown language is not to come back as German.
    labelled = CATALOGUE.replace('1;\\n"\n', '1;\\n"\n"Language: de\\n"\n')
    labelled = labelled.replace("#~ msgid", "#, fuzzy\n#~ msgid")
    assert without_translations(output.read_text()) == without_translations(labelled)
    assert (
        "Schön."
        in translated(
            "b.po",
            output.read_text().replace(german[RUNS], "Schön."),
            "--keep-translated",
        ).read_text()
    )


def test_a_reader_takes_xliff_of_both_versions(translated, german):
    output = translated("a.xlf", XLIFF_1)
    first = xliff.xlifffile.parsefile(str(output))
    assert [u.target for u in first.units] == [german[RUNS], german[SLEEPS], None]
    assert first.gettargetlanguage() == "de"
    assert '<g id="1">Mann</g>' in output.read_text()
    assert "</target>\n      <note>A note stays.</note>" in output.read_text()

    output = translated("b.xliff", XLIFF_2)
    assert xliff2.Xliff2File.parsefile(str(output)).units[0].target == german[RUNS]
    assert '<pc id="1">Mann</pc>' in output.read_text()
    added = r'<target>.*?</target>| trgLang="de"'
    assert re.sub(added, "", output.read_text()) == XLIFF_2


def test_a_real_xliff_file_keeps_its_placeholders(translated, data):
    text = (data / "formats/symfony-validators.de.xlf").read_text()
    assert translated("kept.xlf", text).read_text() == text
    output = translated("a.xlf", text, "--replace-translated")
    units = xliff.xlifffile.parsefile(str(output)).units
    assert len(units) == 116
    for unit in units:
        source, target = (re.findall("{{.*?}}", x) for x in (unit.source, unit.target))
        assert sorted(source) == sorted(target)


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_a_subtitle_parser_finds_the_same_times(translated, german, kind):
    text = (
        CUES if kind == "srt" else "WEBVTT\n\nNOTE A cat.\n\n" + CUES.replace(",", ".")
    )
    output = translated(f"a.{kind}", text.replace("\n", "\r\n"))
    first, second = pysubs2.load(str(output))
    assert [(x.start, x.end) for x in (first, second)] == [(1000, 3500), (4000, 6000)]
    assert first.plaintext.count("\n") == 1
    assert first.plaintext.replace("\n", " ") == german[RUNS]
    assert second.plaintext == f"- {german[SLEEPS]}\n- {german[RUNS]}"
    assert f"- <i>{german[SLEEPS]}</i>\r\n".encode() in output.read_bytes()
    assert ("NOTE A cat." in output.read_text()) == (kind == "vtt")


@pytest.mark.covers(programs=["tokendrop", "tokendrop-server"])
def test_a_browser_shows_the_page(translated, german):
    output = translated("a.html", PAGE)
    assert f"<!-- {SLEEPS} -->" in output.read_text()
    with showing(output) as browser:

        def texts(selector):
            return [x.text for x in browser.find_elements(By.CSS_SELECTOR, selector)]

        assert browser.title == german[SLEEPS]
        assert texts("#ran p") == [german[RUNS]]
        assert texts("p > b") == ["Hund"]
        assert texts("li") == [german[SLEEPS], SLEEPS]


def test_a_document_can_be_taken_as_lines(translated):
    assert (
        len(lines(translated("a.po", "A dog.\n", "--input-format=text").read_text()))
        == 1
    )


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.xlf", XLIFF_1[:-40], "is not well-formed XML"),
        ("a.xlf", "<tmx></tmx>", "it is not XLIFF"),
        ("a.po", 'msgid "A dog.\nmsgstr ""\n', "a.po"),
        ("a.srt", CUES.replace("00:00:04,000", "soon"), "line 7 has '-->'"),
        ("a.vtt", CUES, "starts with WEBVTT"),
        ("a.srt", "", "is empty"),
    ],
)
def test_a_damaged_document_leaves_no_output(system, tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    flags = ["--input", tmp_path / name, "--output", tmp_path / "out"]
    assert words in refusal("tokendrop", "translate", *system, *flags)
    assert not (tmp_path / "out").exists()
