"""Pages, Markdown, subtitles and DOCX, through translators that are no models."""

import gzip
import random
import re
import sys

import pytest

from testing.support.page_files import (
    FILES,
    MARKDOWN,
    RAISED,
    SRT,
    members_of,
    paragraph,
    rendered,
    run_of,
    structure,
    word_letter,
    zip_of,
)
from testing.support.programs import ROOT, refusal, run, tokendrop

COPY = "cat"
SCRAMBLE = f"{sys.executable} {ROOT}/testing/support/scrambler.py"
ACCENT = "sed s/e/é/g"
TEXTS = [name for name in FILES if name != "a.docx"]


@pytest.fixture
def through(tmp_path):
    """Gives the output and the warnings."""

    def translate(command, name, content, *flags):
        source, output = tmp_path / name, tmp_path / "out"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        files = ["--input", source, "--output", output]
        result = run("tokendrop", "translate", "--command", command, *files, *flags)
        return output.read_bytes(), result.stderr

    return translate


def answering(tmp_path, answers):
    """A command that knows the translations of some sentences."""
    script = f"import sys\nfor x in sys.stdin: print({answers!r}[x.strip()])"
    (tmp_path / "answers.py").write_text(script)
    return f"{sys.executable} {tmp_path}/answers.py"


def cues(*texts):
    return "".join(
        f"{i + 1}\n00:00:{i:02},000 --> 00:00:{i + 1:02},000\n{text}\n\n"
        for i, text in enumerate(texts)
    )


@pytest.mark.parametrize("name", FILES)
def test_a_copy_gives_the_file_back(through, name):
    assert through(COPY, name, FILES[name])[0] == FILES[name]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("command", [ACCENT, SCRAMBLE], ids=["accent", "scramble"])
def test_the_structure_stays(through, name, command):
    output, _ = through(command, name, FILES[name])
    assert output != FILES[name]
    assert structure(name, output) == structure(name, FILES[name])


def generated_markdown(chance):
    spans = ["*{}*", "**{}**", "_{}_", "~~{}~~", "[{}](/a)", "[{}][map]", "<b>{}</b>"]
    codes = ["`a b`", "[map]", "![A dog](b)", "<!-- c -->", "www.a.org/b", "&lt;"]
    nouns = ["dog", "house", "green tree", "old man", "runs", "sees the", "12"]

    def words(count):
        for _ in range(count):
            noun = chance.choice(nouns)
            yield chance.choice(
                [noun, noun, chance.choice(spans).format(noun), chance.choice(codes)]
            )

    blocks = ["# {}", "{}\n{}", "> - {}\n>   {}", "1. {}  \n   {}", "{}\n==="]
    blocks += ["| {} | {} |\n|-|-|\n| {} |"]
    for _ in range(400):
        lines = [f"The {' '.join(words(chance.randint(1, 6)))}." for _ in range(3)]
        yield chance.choice(blocks).format(*lines) + "\n\n***\n\n"
    yield "[map]: /map\n"


def test_no_sign_that_a_model_writes_becomes_markdown(through):
    source = "".join(generated_markdown(random.Random(1))).encode()
    output, warnings = through(SCRAMBLE, "a.md", source)
    assert "too unusual" not in warnings
    assert structure("a.md", output) == structure("a.md", source)


@pytest.mark.parametrize("name", FILES)
def test_each_damaged_piece_has_a_warning_with_its_place(through, name):
    output, warnings = through("sed -E s/10[1-9]//", name, FILES[name])
    if name == "a.docx":
        text = b"".join(members_of(output).values()).decode("latin-1")
        assert not re.search(r"\b10[1-5] [a-z]", text)
        for place in ["paragraph 2: The house", "footnotes, paragraph 3: The garden"]:
            assert re.search(rf"\({place}.*\): .* number", warnings)
        return
    for line, text in enumerate(FILES[name].decode().split("\n"), 1):
        for number in re.findall(r"\b10[1-9]\b", text):
            assert number.encode() not in output
            named = re.search(rf"{name} line (\d+)\b.*'\$?{number}'", warnings)
            assert line - 4 <= int(named[1]) <= line


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_saved_another_way_gives_the_same(through, name):
    text = FILES[name].decode()
    clean = through(ACCENT, name, text)[0].decode()
    for end in ["\r\n", "\r"]:
        output = through(ACCENT, name.upper(), text.replace("\n", end))[0]
        assert output.decode() == clean.replace("\n", end)
    for encoding in ["utf-8-sig", "utf-16"]:
        output = through(ACCENT, name, text.encode(encoding))[0]
        assert output.decode() == "\ufeff" + clean
    packed = gzip.compress(text.encode("gb18030"))
    output = through(ACCENT, name + ".gz", packed, "--encoding=gb18030")[0]
    assert output.decode() == clean


def test_a_docx_saved_another_way_gives_the_same(through):
    clean = members_of(through(ACCENT, "a.docx", FILES["a.docx"])[0])
    members = members_of(FILES["a.docx"])
    body = members.pop("word/document.xml").decode()
    body = re.sub(r"\bw:", "ns0:", body).replace("xmlns:w=", "xmlns:ns0=")
    members["word/Main.xml"] = body.replace("UTF-8", "UTF-16").encode("utf-16")
    members["word/_rels/Main.xml.rels"] = members.pop("word/_rels/document.xml.rels")
    listed = members["_rels/.rels"]
    members["_rels/.rels"] = listed.replace(b"word/document", b"/word/main")
    other = members_of(through(ACCENT, "A.DOCX", zip_of(members))[0])
    main = other["word/Main.xml"].decode("utf-8-sig").replace("ns0", "w")
    assert main == clean["word/document.xml"].decode()
    assert other["word/notes.xml"] == clean["word/notes.xml"]


@pytest.mark.parametrize(
    ("language", "tag"),
    [("de-CH", 'w:val="de-CH"'), ("fr", 'w:val="fr-FR"'), ("ja", 'w:eastAsia="ja-JP"')],
)
def test_a_docx_names_its_new_language(through, language, tag):
    old = members_of(FILES["a.docx"])
    new = members_of(through(COPY, "a.docx", zip_of(old), "--target-lang", language)[0])
    assert list(new) == list(old)
    assert tag in re.search("<w:lang .*?>", new["word/styles.xml"].decode())[0]
    for name, content in old.items():
        assert re.sub(b"<w:lang .*?>", b"", new[name]) == re.sub(
            b"<w:lang .*?>", b"", content
        )
    old["word/styles.xml"] = b'<w:styles xmlns:w="w"><w:docDefaults/></w:styles>'
    new = members_of(through(COPY, "a.docx", zip_of(old), "--target-lang", language)[0])
    assert f"<w:rPrDefault><w:rPr><w:lang {tag}/>" in new["word/styles.xml"].decode()


def test_a_page_names_its_new_language_and_encoding(through):
    page = (
        '<html{} lang="{}"><meta charset={}>'
        '<p lang={}>“A”</p><p lang="fr">B</p><p lang=en translate=no>C</p>'
    )
    source = page.format("", "en-GB", "iso-8859-1", "en").encode("cp1252")
    for language, direction in [("de-CH", ""), ("ar", ' dir="rtl"')]:
        output, _ = through(COPY, "a.html", source, "--target-lang", language)
        assert output.decode() == page.format(direction, language, "UTF-8", language)


def test_a_form_sends_what_it_sent_before(through):
    page = '<select><option{}>{}</option><option value="r">{}'
    page += "<OPTION{} selected>{}</select>"
    source = page.format("", 'Deep\n "green"', "Red", "", "Blue &amp; grey")
    assert through(COPY, "a.html", source)[0].decode() == source
    values = ' value="Deep &quot;green&quot;"', ' value="Blue &amp; grey"'
    assert through(ACCENT, "a.html", source)[0].decode() == page.format(
        values[0], 'Déép "gréén"', "Réd", values[1], "Blué &amp; gréy"
    )


def test_markdown_leaves_all_but_its_text(through):
    output = through(ACCENT, "a.md", MARKDOWN)[0].decode()
    assert output.startswith(MARKDOWN[: MARKDOWN.index("# ")] + "# Thé *small* guidé {")
    for kept in [
        "[thé rulés][the rules], [thé map][map]",
        "> [!NOTE]\n> Thé shop",
        "ann@example.org",
        "[^1]: Thé noté",
        "  make clean install\n  ```\n\n      indented code",
        "$a_1 * b_1$",
        "\nBlue Moon\n",
        '(https://ci.example.org "Thé last build")',
        '[the rules]: /rules "Rules"\n[map]: /map\nThé téxt',
    ]:
        assert kept in output
    assert "<kbd>Ctrl</kbd>" in rendered(output.encode())


def test_a_table_is_found_after_a_line_with_trailing_spaces(through):
    output, _ = through(ACCENT, "a.md", "The end \n| Red |\n|-|\n")
    assert output.decode() == "Thé énd \n| Réd |\n|-|\n"


@pytest.mark.parametrize("raised", [RAISED, '<w:position w:val="8"/>'])
def test_the_ending_of_an_ordinal_number_is_text(through, raised):
    letter = word_letter(
        paragraph(run_of("Pay on the 1"), run_of("st", raised), run_of(" of May."))
    )
    body = members_of(through("sed s/1st/1./", "a.docx", letter)[0])
    assert run_of("Pay on the 1. of May.") in body["word/document.xml"].decode()


def test_a_link_to_a_translated_heading_is_reported(through):
    text = "See [it](#the-prices).\n\n## The prices\n\n## The rest\n"
    warnings = through(ACCENT, "a.md", text)[1]
    assert re.findall(r"line (\d+): links still lead to (\S+),", warnings) == [
        ("3", "#the-prices")
    ]


@pytest.mark.parametrize(
    ("source", "answers", "result"),
    [
        (
            ["I went to", "London, and", "she stayed."],
            {"I went to London, and she stayed.": "Ich fuhr nach London, sie blieb."},
            ["Ich fuhr", "nach London,", "sie blieb."],
        ),
        (
            ["Chapter One", "It was dark."],
            {"Chapter One": "Kapitel Eins", "It was dark.": "Es war dunkel."},
            ["Kapitel Eins", "Es war dunkel."],
        ),
        (
            ["<i>I have never...</i>", "<i>...seen it.</i>"],
            {"I have never seen it.": "Ich habe es nie gesehen."},
            ["<i>Ich habe es nie...</i>", "<i>...gesehen.</i>"],
        ),
        (
            ["Thank\nyou", "so much."],
            {"Thank you so much.": "Dankeschön."},
            ["Dankeschön.", "Dankeschön."],
        ),
        (
            ["If it rains,", "we stay at home."],
            {"If it rains, we stay at home.": "如果下雨，我们就待在家里。"},
            ["如果下雨，", "我们就待在家里。"],
        ),
        (
            ["― Come in\n― Why"],
            {"Come in": "Komm rein", "Why": "Warum"},
            ["― Komm rein\n― Warum"],
        ),
    ],
)
def test_a_sentence_is_shared_among_its_cues(
    through, tmp_path, source, answers, result
):
    output, _ = through(answering(tmp_path, answers), "a.srt", cues(*source))
    assert output.decode() == cues(*result)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.xml", "<a>A dog.</a>\n", "looks like XML"),
        ("a.YML", "a: A dog.\n", "looks like YAML"),
        ("a.properties", "a=A dog.\n", "export it as XLIFF"),
        ("a.pdf", "%PDF-1.7\n", "save it as DOCX"),
        ("a.csv", "a,A dog.\n", "--data"),
        ("a.txt", '<?xml version="1.0"?>\n<a>A dog.</a>\n', "looks like XML"),
        ("a", '{\n  "a": "A dog."\n}\n', "--input-format json"),
        ("a.xml", "<resources>\n</resources>\n", "--input-format android"),
        ("a.en", SRT, "--input-format srt"),
        ("a.en", "\ufeff<!doctype HTML>\n<p>A dog.\n", "--input-format html"),
    ],
)
def test_another_structured_file_is_refused(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    flags = ["translate", "--command", COPY, "--input", tmp_path / name]
    said = refusal("tokendrop", *flags)
    assert words in said
    assert "--input-format text" in said
    assert tokendrop(*flags, "--input-format=text").count("\n") == content.count("\n")


@pytest.mark.parametrize(
    "line",
    ["{name} has a dog.", "[1] A dog.", "<b>A dog.</b>", "--- A dog.", "12", "# A dog"],
)
def test_a_sentence_is_not_taken_for_a_structured_file(line):
    assert tokendrop("translate", "--command", COPY, stdin=f"{line}\n") == f"{line}\n"


def declaring(size, content):
    """The archive, whose last member claims to unpack to `size` bytes."""
    at = content.rindex(b"PK\1\2") + 24
    return content[:at] + size.to_bytes(4, "little") + content[at + 4 :]


PAST_THE_LIMITS = {
    "limit of 10000 members": ("a.docx", lambda: b"PK\1\2" * 10_001),
    "limit of 1024 MiB": ("a.docx", lambda: declaring(2**30, FILES["a.docx"])),
    "limit of 30 MiB of XML": ("a.docx", lambda: declaring(30 << 20, FILES["a.docx"])),
    "damaged zip archive": ("a.docx", lambda: declaring(9, FILES["a.docx"])),
    "but no DOCX": ("a.docx", lambda: zip_of({"a": b"A dog."})),
    "has a password": ("a.docx", lambda: b"\xd0\xcf\x11\xe0"),
    "word/document.xml: ": ("a.docx", lambda: word_letter(paragraph(run_of("<")))),
    "limit of 4 MiB for Markdown": ("a.md", lambda: b"dog\n" * (2**20 + 1)),
    "line 2 nests quotes": ("a.md", lambda: b"\n" + b"> " * 101 + b"A dog."),
    "limits of 200 columns": ("a.md", lambda: b"a|" * 202 + b"\n" + b"-|" * 202),
    "lack most of their cells": ("a.md", lambda: b"-|" * 150 + b"\na" * 100),
    "limit of 64 KiB": ("a.srt", lambda: cues("<i>a</i>" * 20_000).encode()),
    "limit of 200000 paragraphs": ("a.html", lambda: b"<p>a" * 200_001),
    "limit of 30 MiB for": ("a.html", lambda: b"a" * (31 << 20)),
}


@pytest.mark.parametrize("words", PAST_THE_LIMITS)
def test_a_file_that_is_damaged_or_past_a_limit_is_refused(tmp_path, words):
    name, content = PAST_THE_LIMITS[words]
    (tmp_path / name).write_bytes(content())
    files = ["--input", tmp_path / name, "--output", tmp_path / "out"]
    assert words in refusal("tokendrop", "translate", "--command", COPY, *files)
    assert not (tmp_path / "out").exists()
