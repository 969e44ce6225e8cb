"""What t5-small makes of pages, subtitles, Markdown and DOCX."""

import io
import re

import docx
import pysubs2
import pytest

from testing.support.page_files import FILES, members_of, structure
from testing.support.programs import Server, tokendrop


@pytest.fixture(scope="module")
def german(t5_small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("t5")
    flags = ["--model", t5_small, "--threads=1"]
    with Server(folder, *flags) as server:

        def translate(name, content):
            source, output = folder / name, folder / f"de-{name}"
            source.write_bytes(content)
            files = ["--input", source, "--output", output, "--target-lang=de"]
            tokendrop("translate", "--server", server.address, *files)
            return output.read_bytes()

        yield translate


@pytest.mark.parametrize(
    ("page", "pattern"),
    [
        ("<p>The tank holds 10<sup>3</sup> litres.", r" 10<sup>3</sup> Liter\.$"),
        ("<p>It was founded in 1850<sup>4</sup> by farmers.", " 1850<sup>4</sup> von"),
        ("<p>The plant needs CO<sub>2</sub> and light.", "CO<sub>2</sub> und Licht"),
        ("<p>The room has 20 m<sup>2</sup> and a window.", "20 m<sup>2</sup> und"),
        (
            "<p>Do not enter<br>Staff only<br>Keep the door closed</p>",
            "^<p>[^<]*nicht[^<]*<br>[^<]+<br>[^<]*Tür geschlossen</p>$",
        ),
        (
            "<p>We sell the house and<br>the old garden.</p>",
            r"^<p>Wir verkaufen das Haus[^<]*<br>[^<]*alten Garten\.</p>$",
        ),
        (
            "<nav><a href=/b/>Books</a> <a>Music</a> <a>Games</a></nav>",
            "^<nav><a href=/b/>Bücher</a> <a>Musik</a> <a>Spiele</a></nav>$",
        ),
        (
            '\ufeff<html lang="en"><title>Red chairs</title>',
            '^\ufeff<html lang="de"><title>Rote Stühle</title>$',
        ),
        (
            '<img alt=Door title="The garden"><input placeholder="Your name">',
            '^<img alt="Tür" title="Der Garten"><input placeholder="Ihr Name">$',
        ),
        (
            '<p class="notranslate">Red chairs<p translate="no">Red chairs'
            '<b translate="yes">Red chairs</b>',
            ">Red chairs<p .*>Red chairs<b .*>Rote Stühle</b>$",
        ),
    ],
)
def test_a_page(german, page, pattern):
    assert re.search(pattern, german("a.html", page.encode()).decode())


def subtitled(german, *texts):
    """The lines of each cue."""
    cues = "".join(
        f"{i + 1}\r00:00:0{i},000 --> 00:00:0{i + 1},000\r{text}\r\r"
        for i, text in enumerate(texts)
    )
    output = german("a.srt", cues.encode()).decode()
    return [cue.split("\r")[2:] for cue in output.split("\r\r")[:-1]]


def test_a_sentence_runs_over_its_cues(german):
    [first], [second] = subtitled(german, "I have never", "seen such a big dog.")
    assert f"{first} {second}" == "Ich habe nie einen so großen Hund gesehen."


def test_each_speaker_keeps_a_line(german):
    asks, coloured = subtitled(
        german,
        "– Are you coming?\r– No.",
        '<font color="#ffff00">- Are you coming with us tonight?</font>\r'
        '<font color="#00ffff">- No.</font>',
    )
    assert re.fullmatch(r"– \w.* Sie.*\?", asks[0])
    assert asks[1:] == ["– Nein."]
    assert coloured == [
        '<font color="#ffff00">- Kommen Sie heute Abend mit uns?</font>',
        '<font color="#00ffff">- Nein.</font>',
    ]


def test_webvtt_keeps_its_voices_and_notes(german):
    output = german("a.vtt", FILES["a.vtt"]).decode()
    assert "\n \n<v Ann>Ich habe 101 Hunde &amp; Katzen\n<v Bob>" in output
    assert "Language: de\n" in output
    assert "NOTE The dog comes in." in output
    assert "Liter Wasser" in pysubs2.SSAFile.from_string(output)[-1].text


def test_markdown_keeps_imports_and_branches_but_no_english_ordinal(german):
    text = (
        "import Tabs from '@theme/Tabs';\n\n"
        "{% if a %}Red chairs{% else %}The garden{% endif %}\n\n"
        "We open on the 21<sup>st</sup> of May.\n"
    )
    first, second, third = german("a.md", text.encode()).decode().split("\n\n")
    assert first == "import Tabs from '@theme/Tabs';"
    assert second == "{% if a %}Rote Stühle{% else %}Der Garten{% endif %}"
    assert third.endswith(" am 21. Mai.\n")


def test_markdown_keeps_fences_code_and_targets(german):
    output = german("a.md", FILES["a.md"])
    assert structure("a.md", output) == structure("a.md", FILES["a.md"])
    for expected in [
        "[großen Garten](#garden)",
        "Das **alte _Haus_** verfügt",
        "- [ ] Kauf",
    ]:
        assert expected in output.decode()


def test_a_docx_keeps_its_formatting_on_the_right_words(german):
    output = german("a.docx", FILES["a.docx"])
    assert structure("a.docx", output) == structure("a.docx", FILES["a.docx"])
    document = docx.Document(io.BytesIO(output))
    title, house, links, tank, columns, *_ = document.paragraphs
    assert (title.text, title.style.name) == ("Das alte Haus", "Heading 1")
    assert house.text == "Das Haus verfügt über einen Garten und 101 Zimmer."
    assert [run.text for run in house.runs if run.bold] == ["Garten"]
    assert [link.text for link in links.hyperlinks] == ["Buch"]
    assert [run.text for run in links.runs if run.underline] == ["Website"]
    assert [run.text for run in tank.runs] == ["Der Tank hält 10", "3", " Liter."]
    assert columns.text == "Name\tStadt"
    assert document.tables[0].cell(0, 1).text == "Wir verkaufen 105 Bücher."
    assert "geheim" in document.sections[0].header.paragraphs[0].text
    assert "Seite 1" in document.sections[0].footer.paragraphs[0].text
    members = members_of(output)
    assert "104 Bäume" in members["word/notes.xml"].decode()
    assert "enthält 103" in members["word/document.xml"].decode()
