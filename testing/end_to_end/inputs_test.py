"""Text and files as users bring them, through the real programs."""

import contextlib
import csv
import gzip
import io
import json
import random
import resource
import subprocess
import unicodedata
from xml.sax.saxutils import escape

import pytest

from testing.support.programs import (
    REFERENCE,
    SOURCE,
    command,
    lines,
    refusal,
    report,
    run,
    tokendrop,
)

SAVED_AS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "unended": lambda text: text.rstrip("\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "iwslt": lambda text: iwslt(text).encode(),
    "sgml": lambda text: f"<srcset>\n<doc>{segs(lines(text))}</doc></srcset>".encode(),
}
PAIRS = list(zip(lines(SOURCE.read_text()), lines(REFERENCE.read_text()), strict=True))
QUICK = ["--variants", 1, "--rates", 0.1, "--limit", 10]


def sheet(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def segs(texts):
    return "".join(f'<seg id="{i}"> {escape(x)} </seg>\n' for i, x in enumerate(texts))


def iwslt(text):
    return (
        '<?xml version="1.0"?>\n<mteval>\n<srcset>\n<doc docid="1">\n'
        f"<title>A talk</title>\n{segs(lines(text))}</doc>\n</srcset>\n</mteval>\n"
    )


DATA_FILES = {
    "json": json.dumps([{"src": en, "ref": de} for en, de in PAIRS], indent=1),
    "wmt": f"<dataset><doc><src>{segs(en for en, _ in PAIRS)}</src>"
    f"<ref>{segs(de for _, de in PAIRS)}</ref></doc></dataset>",
    "tsv": "".join(f"{en}\t{de}\tcredit\n" for en, de in PAIRS),
    "csv": sheet(
        [["My tests", ""], ["", ""], ["English", "GERMAN"], *PAIRS, ["", ""]], ";"
    ),
    "jsonl": "".join(
        json.dumps({"source": en, "target": de}) + "\n" for en, de in PAIRS
    ),
    "languages": sheet(
        [
            ["rowNo", "fromLang", "toLang", "sourceString", "targetString"],
            *([i, "en", "de", *pair] for i, pair in enumerate(PAIRS)),
        ],
        ",",
    ),
    "noisy": "noisy\tclean\tde\n"
    + "".join(f"{en.upper()}\t{en}\t{de}\n" for en, de in PAIRS),
    "wmt25": "".join(
        json.dumps({"src_text": en, "ask": "Do it.", "refs": {"refA": {"ref": de}}})
        + "\n"
        for en, de in PAIRS
    ),
    "po": "".join(
        f"msgid {json.dumps(en, ensure_ascii=False)}\n"
        f"msgstr {json.dumps(de, ensure_ascii=False)}\n\n"
        for en, de in PAIRS
    ),
    "xliff": '<xliff><file source-language="en" target-language="de"><body>'
    + "".join(
        f"<trans-unit><source>{escape(en)}</source>"
        f"<target>{escape(de)}</target></trans-unit>"
        for en, de in PAIRS
    )
    + "</body></file></xliff>",
    "tmx": '<tmx><header srclang="en-US"/><body>'
    + "".join(
        f'<tu><tuv xml:lang="{"en-GB" if i % 2 else "en-US"}"><seg>{escape(en)}</seg>'
        f'</tuv><tuv xml:lang="de"><seg>{escape(de)}</seg></tuv></tu>'
        for i, (en, de) in enumerate(PAIRS)
    )
    + "</body></tmx>",
}


def weights_from(folder, *flags):
    tiny = ["--width", 8, "--feed-forward-width", 8, "--max-steps", 1, "--threads", 1]
    run("tokendrop-train", *flags, *tiny, "--vocab-size", 200, "--output", folder)
    return (folder / "model.safetensors").read_bytes()


def results(folder, system, source, reference):
    """What each program makes of two files."""
    pairs = [
        "--source",
        source,
        "--target",
        reference,
        "--valid-source",
        source,
        "--valid-target",
        reference,
    ]
    return [
        tokendrop("translate", *system, "--input", source),
        report(*system, "--source", source, "--reference", reference, *QUICK),
        tokendrop("score", "--hypothesis", SOURCE, "--reference", reference),
        weights_from(folder, *pairs),
    ]


@pytest.fixture(scope="module")
def clean(tmp_path_factory, system):
    return results(tmp_path_factory.mktemp("clean"), system, SOURCE, REFERENCE)


@pytest.mark.parametrize("way", SAVED_AS)
def test_plain_files_saved_another_way(tmp_path, system, clean, way):
    paths = [tmp_path / "en", tmp_path / "de"]
    for path, original in zip(paths, (SOURCE, REFERENCE), strict=True):
        path.write_bytes(SAVED_AS[way](original.read_text()))
    assert results(tmp_path / "model", system, *paths) == clean


@pytest.mark.parametrize("kind", DATA_FILES)
def test_both_sides_in_one_file(tmp_path, system, clean, kind):
    path = tmp_path / "data"
    path.write_bytes(DATA_FILES[kind].encode("utf-8-sig"))
    assert clean == [
        tokendrop("translate", *system, "--data", path),
        report(*system, "--data", path, *QUICK),
        tokendrop("score", "--hypothesis", SOURCE, "--data", path),
        weights_from(tmp_path / "model", "--data", path, "--valid-data", path),
    ]


def test_every_program_takes_the_flags_for_reading(tmp_path, system, clean):
    path = tmp_path / "data"
    rows = [["draft", "final", "given"], *([en.lower(), de, en] for en, de in PAIRS)]
    path.write_bytes(gzip.compress(sheet(rows, ",").encode("cp1252")))
    data = ["--data", path, "--encoding", "cp1252"]
    train = ["--valid-data", path, "--output", tmp_path / "none"]
    for program in (["tokendrop", "eval", *system], ["tokendrop-train", *train]):
        assert "which of 'draft', 'final', 'given'" in refusal(*program, *data)
    data += ["--source-column", "given", "--target-column", 2]
    assert clean == [
        tokendrop("translate", *system, *data),
        report(*system, *data, *QUICK),
        tokendrop("score", "--hypothesis", SOURCE, *data),
        weights_from(tmp_path / "model", *data, "--valid-data", path),
    ]


@pytest.mark.parametrize(
    ("files", "segments", "references"),
    [
        ("--data hf-wmt16-sample.en-ro.jsonl --source-lang=en", 10, 1),
        ("--data pontoon.en-fo.tmx", 440, 1),
        ("--data symfony-validators.de.xlf", 116, 1),
        ("--data tico19-terms.en-de.csv", 337, 1),
        ("--source iwslt17-tst2017.en.xml", 1138, 0),
        ("--data tatoeba.en-ro.tsv", 300, 1),
        ("--data wmt-sample-src-ref.xml", 1000, 1),
        ("--source newstest2009-src.fr.sgm --reference newstest2009-ref.en.sgm", 85, 1),
    ],
)
def test_real_files(data, files, segments, references):
    flags = [
        word if word.startswith("--") else data / "formats" / word
        for word in files.split()
    ]
    table = report("--command", "cat", *flags, "--variants", 1, "--rates", 0)
    assert (table["sentences"], table["references"]) == (segments, references)


def test_real_files_give_their_sentences(data):
    copy = ["translate", "--command", "cat"]
    terms = tokendrop(*copy, "--data", data / "formats/tico19-terms.en-de.csv")
    assert lines(terms)[:2] == ["contagious", "active cases"]
    talks = lines(tokendrop(*copy, "--input", data / "formats/iwslt17-tst2017.en.xml"))
    assert (len(talks), talks[-1]) == (1138, "Thank you.")


def test_translate_takes_no_tags_for_text():
    copy = ["translate", "--command", "cat"]
    assert tokendrop(*copy, stdin=iwslt("A & B\n")) == "A & B\n"
    for kind in ("tmx", "xliff"):
        assert "--data" in refusal("tokendrop", *copy, stdin=DATA_FILES[kind])
    assert tokendrop(*copy, stdin="<b>A</b>\n") == "<b>A</b>\n"


def test_a_models_languages_choose_the_columns(system, clean):
    rows = "".join(
        json.dumps({"translation": {"de": de, "en": en}}) + "\n" for en, de in PAIRS
    )
    assert (
        tokendrop("translate", *system, "--data", "/dev/stdin", stdin=rows) == clean[0]
    )


def test_paragraphs_and_awkward_lines(system):
    sentences = ["A dog is running.", "Dr. Pop has 3.5 keys.", "A café is open."]
    texts = [
        *sentences,
        "  ".join(sentences),
        unicodedata.normalize("NFD", sentences[2]),
        " \u200b\u3000\u200e\u00ad",
        " ".join(["a man rides a red bicycle"] * 500),
        "the <unk> boat 🎉",
        sentences[0],
    ]
    result = run("tokendrop", "translate", *system, stdin="\n".join(texts))
    output = lines(result.stdout)
    assert output[3:6] == ["  ".join(output[:3]), output[2], ""]
    assert output[6].count("Fahrrad") > 100
    assert "translated in parts: 1, the first being line 7" in result.stderr
    assert "Boot" in output[7]
    assert "<unk>" not in result.stdout
    assert "⁇" not in result.stdout
    assert output[8] == output[0]
    assert (
        tokendrop("translate", *system, "--no-split", stdin=texts[3])
        != output[3] + "\n"
    )


def test_any_text_gives_as_many_lines_out_as_in(system):
    rng = random.Random(1)
    parts = [
        *" .?\t\r\x0b\x0c\x1c\x85\u2028\u2029\u0301\u2581门。🎉",
        "<unk>",
        "</s>",
        "Dog ",
        "Dr. ",
    ]
    texts = [
        "".join(
            rng.choice([*parts, chr(rng.randrange(0xE000, 0x110000))])
            for _ in range(rng.randrange(8))
        )
        for _ in range(300)
    ]
    output = lines(
        tokendrop(
            "translate", *system, "--beam", 1, stdin="".join(t + "\n" for t in texts)
        )
    )
    assert [bool(line.strip()) for line in output] == [
        bool(text.strip()) for text in texts
    ]


@pytest.mark.parametrize(
    ("start", "filler", "words"),
    [
        (b"", b"a", "limit of 1 MiB a line"),
        (b"<tmx>", b"a", "limit of 256 MiB for XML"),
        (
            gzip.compress(b""),
            gzip.compress(b"\n" * 2**22),
            "more than 200 times its size",
        ),
    ],
    ids=["line", "xml", "gzip"],
)
def test_endless_input_is_refused_within_two_gigabytes(start, filler, words):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    flags = command("tokendrop", "noise", "--data", "-", "--rate", 0)
    with subprocess.Popen(
        flags, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=cap, bufsize=0
    ) as reader:
        with contextlib.suppress(BrokenPipeError):
            reader.stdin.write(start)
            for _ in range(1024):
                reader.stdin.write(filler * (2**20 // len(filler)))
        assert words in reader.communicate()[1].decode()
    assert reader.returncode == 2
