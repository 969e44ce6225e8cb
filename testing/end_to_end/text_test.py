"""Placeholders, tags, terms and capitals, through a bundled model and t5-small."""

import json
import re
from xml.etree import ElementTree

import pytest

from testing.support.programs import (
    TOKEN_DROP,
    Server,
    grpcurl,
    lines,
    refusal,
    run,
    tokendrop,
)

TRANSLATE = "tokendrop.v1.TranslationService/Translate"
RUNS = "A dog runs on the beach."


@pytest.fixture(scope="module", params=["bundled", "t5-small"])
def any_model(request, tmp_path_factory, system):
    if request.param == "bundled":
        yield system
        return
    flags = ["--model", request.getfixturevalue("t5_small"), "--target-lang=de"]
    with Server(tmp_path_factory.mktemp("t5"), *flags) as server:
        yield ["--server", server.address]


def translate(system, texts, *flags):
    return lines(tokendrop("translate", *system, *flags, stdin="\n".join(texts) + "\n"))


def with_warnings(system, texts, *flags):
    rows = map(json.loads, translate(system, texts, "--format=jsonl", *flags))
    return [(row["text"], row["warnings"]) for row in rows]


def test_what_has_no_language_is_copied(any_model):
    texts = ["-", "2024", "😀", "https://example.com"]
    assert translate(any_model, texts) == texts


def test_what_stands_beside_a_sentence_leaves_its_translation_alone(any_model):
    [plain] = translate(any_model, [RUNS])
    expected = {
        f"1. {RUNS}": f"1. {plain}",
        f"{RUNS} 😀": f"{plain} 😀",
        f"\ufeff{RUNS}": plain,
        RUNS.upper(): plain.upper(),
        RUNS.lower()[:-1]: plain,
        RUNS[:-1]: plain[:-1],
        RUNS.replace("dog", "ｄｏｇ"): plain,
        f"{RUNS} {RUNS.lower()}": f"{plain} {plain}",
        f"{RUNS}{RUNS}": f"{plain} {plain}",
    }
    assert translate(any_model, expected) == list(expected.values())
    fancy, simple = translate(any_model, ["A ﬁsh on a ﬂag.", "A fish on a flag."])
    assert fancy == simple


def test_spans_and_numbers_come_out_once_where_the_model_wrote_them(any_model):
    spans = ["{name}", "%s", "%d", "%1$s", "%(n)s", "${x}", "{{x}}", "{0}", "@ann"]
    spans += ["#tag", "`ls -l`", "https://example.com/a?b=1", "ann@example.com"]
    spans += ["😀", "€", "東京", "4817", "84213"]
    for frame in ("SPAN is riding a bike.", "A man has SPAN on his shirt."):
        outputs = with_warnings(any_model, [frame.replace("SPAN", x) for x in spans])
        for span, (output, warnings) in zip(spans, outputs, strict=True):
            assert output.count(span) == 1, output
            assert len(output.split()) >= 3, output
            assert warnings == [], output  # A place that is guessed gives one.


@pytest.mark.parametrize(
    ("text", "span", "stand_in"),
    [
        ("A girl in a red dress is watching {name}.", "{name}", "X"),
        ("A man has 4817 on his shirt.", "4817", "4817"),
    ],
)
def test_a_second_search_writes_what_the_first_leaves_out(system, text, span, stand_in):
    [first] = translate(system, [text.replace(span, stand_in)], "--raw")
    assert stand_in not in first
    [(second, warnings)] = with_warnings(system, [text])
    assert (second.count(span), warnings) == (1, [])


def test_tags_wrap_the_words_that_correspond(any_model):
    texts = [
        'A man with a <a href="/x?a=1&amp;b">dog</a> sits on a <b>bench</b>.',
        "A <i>woman <b>and</b> a child</i> eat fish &amp; chips.<br/>",
        'A boy types <code>a dog</code> on <span translate="no">The Cat</span>.',
    ]
    first, second, third = (
        ElementTree.fromstring(f"<r>{output}</r>")
        for output in translate(any_model, texts, "--markup=html")
    )
    # A tag may take in the article of its noun.
    wrapped = [(x.tag, x.text.removeprefix("einer ")) for x in first]
    assert wrapped == [("a", "Hund"), ("b", "Bank")]
    assert first[0].get("href") == "/x?a=1&b"
    assert [x.tag for x in second.iter()] == ["r", "i", "b", "br"]
    assert "amp" not in "".join(second.itertext())  # It is read as "and".
    assert sorted(x.text for x in third) == ["The Cat", "a dog"]


def test_a_glossary_takes_the_place_of_the_usual_word(any_model, tmp_path):
    (tmp_path / "terms").write_text("dog\tVierbeiner\nice cream\tSpeiseeis\n")
    texts = [RUNS, "A girl eats ice cream.", "A man holds a dogma."]
    found = with_warnings(any_model, texts, "--glossary", tmp_path / "terms")
    (dog, ice, other), warnings = zip(*found, strict=True)
    assert not any(warnings)
    assert "Vierbeiner" in dog
    assert "Hund" not in dog
    assert "Speiseeis" in ice
    assert [other] == translate(any_model, texts[2:])


def test_a_glossary_may_be_quoted_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "terms").write_text('"dog"\t"Pudel ""Rex"""\n')
    flags = ["--glossary", tmp_path / "terms"]
    [output] = translate(["--model", TOKEN_DROP], [RUNS], *flags)
    assert 'Pudel "Rex"' in output


def test_a_requests_terms_go_before_the_served_ones(tmp_path):
    (tmp_path / "terms").write_text("dog\tPudel\nbeach\tUfer\n")
    flags = ["--model", TOKEN_DROP, "--glossary", tmp_path / "terms"]
    with Server(tmp_path, *flags) as server:
        [served] = translate(["--server", server.address], [RUNS])
        options = {"glossary": [{"source": "dog", "target": "Dackel"}]}
        [own] = grpcurl(
            server.address, TRANSLATE, {"texts": [RUNS], "options": options}
        )
    terms = "Pudel|Dackel|Ufer"
    assert re.findall(terms, served) == ["Pudel", "Ufer"]
    assert re.findall(terms, own["translations"][0]["text"]) == ["Dackel", "Ufer"]


def test_each_step_can_be_turned_off_and_warnings_show_the_harm(system):
    text = "{name} wears the number 84213."
    flags = ["translate", *system, "--format=jsonl"]
    safe, raw = (
        run("tokendrop", *flags, *x, stdin=text) for x in ([], ["--no-protect"])
    )
    assert json.loads(safe.stdout)["warnings"] == []
    warnings = json.loads(raw.stdout)["warnings"]
    assert {"kind": "spans", "text": "{name}"} in warnings
    assert {"kind": "numbers", "text": "84213"} in warnings
    assert (safe.stderr, "warning" in raw.stderr) == ("", True)
    assert "HUND" not in translate(system, [RUNS.upper()], "--no-repair")[0]
    kept = translate(system, ["A man drives a Red Car."], "--keep", "Red Car")
    assert "Red Car" in kept[0]


@pytest.mark.parametrize(
    ("flags", "text", "words"),
    [
        (["--markup=xml"], "A <b>dog.", "'<b>' is never closed"),
        (["--markup=xml"], "<b><i>A</b></i>", "'<i>' is not closed before </b>"),
        (["--markup=icu"], "A {n, plural, one {dog}}", "lacks the branch 'other'"),
        (["--markup=xml"], "Fish & chips.", "write an ampersand as &amp;"),
        (["--markup=xml"], "<a>" * 300, "deeper than the limit of 256"),
        (["--keep", "(a"], RUNS, "missing )"),
    ],
)
def test_bad_markup_and_patterns_are_refused(system, flags, text, words):
    assert words in refusal("tokendrop", "translate", *system, *flags, stdin=text)


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ("".join(f"a{i}\tb\n" for i in range(20001)), "20000"),
        ("dog\tHund\ncat\n", "line 2"),
        ("dog\t" + "a" * 201, "200"),
    ],
    ids=["too many", "no tab", "too long"],
)
def test_a_bad_glossary_is_refused(system, tmp_path, terms, words):
    (tmp_path / "terms").write_text(terms)
    flags = ["--glossary", tmp_path / "terms"]
    assert words in refusal("tokendrop", "translate", *system, *flags, stdin=RUNS)


def test_t5_small_keeps_the_codes_of_each_syntax(t5_small, tmp_path):
    cases = {
        "none": {
            "Write to anna.müller@example.de for help.": "anna.müller@example.de",
            "Go to example.de/contact-us to write to us.": " example.de/contact-us",
            r"Save it to D:\Projects\new\data.csv now.": r"D:\Projects\new\data.csv",
            "The dose is 5 × 10⁶ cells.": "5 × 10⁶ Zellen",
            "The word می\u200cروم is on the door.": "Wort می\u200cروم ",
            "Hello { $name }, your parcel has shipped.": "Hallo { $name }, Ihr",
            "You have %#@items@ in your basket.": "haben %#@items@ in",
            "We have reached 50%% of %(total)s files.": "50%% von %(total)s",
            "You must *restart* the server now.": "*neu starten*",
            "  -r, --recursive   copy all folders too": "  -r, --recursive   Kop",
            "max_size must be larger than zero.": "max_size muss",
            "Enter the code ABCD EFGH JKLM to unlock it.": "ABCD EFGH JKLM",
            "The cant of the roof is too steep.": "ist zu steil",
            "Tho lives in Hanoi with her sister.": "Tho lebt",
            "Name\tAge\tTown": "Name\tAlter\tStadt",
            "The wall is 8 feet high.": "8 Fuß",
            "The town is 12 miles from the coast.": "12 Meilen",
            "It costs €5 or £4.": "£4",
            "{who, select, male {He left.} other {They left.}}": "select, male {Er ",
        },
        "html": {
            "<p>The tank holds 10<sup>3</sup> litres.</p>": "10<sup>3</sup> Liter",
            '<a href="/m">Music</a> <a href="/g">Games</a>': ">Musik</a> <a",
            "<p>I <3 this <b>app</p>": "<3",
            '<img alt="A red door">': '<img alt="Eine rote Tür">',
        },
        "printf": {
            "You have been a member of %s for %d years.": "seit %2$d Jahren Mitglied",
            "Version %d.%d is ready.": "Version %d.%d ist",
        },
        "xml": {'<x id="1"/> has invited <x id="2"/> to the party.': '"1"/> hat <x'},
    }
    flags = ["--model", t5_small, "--target-lang=de"]
    with Server(tmp_path, *flags) as server:
        for markup, rows in cases.items():
            found = with_warnings(
                ["--server", server.address], rows, "--markup", markup
            )
            for (output, warnings), words in zip(found, rows.values(), strict=True):
                assert (words in output, warnings) == (True, []), output


def test_noise_leaves_tags_whole(system, tmp_path):
    (tmp_path / "en").write_text('A <a href="/home">dog</a> runs &amp; jumps.\n')
    flags = ["--source", tmp_path / "en", "--markup=xml", "--variants=20"]
    assert "CONSIS" in tokendrop("eval", *system, *flags, "--noise=unk,delete")
