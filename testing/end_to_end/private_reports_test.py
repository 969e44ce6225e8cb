"""With --fragile 0, a report holds none of the user's sentences."""

import base64
import json
import zlib

import pytest

from testing.support.programs import report, tokendrop
from testing.support.web import WebServer

MARK = "48217"
SENTENCES = [f"a man pays {MARK}{i} to the girl {{n{MARK}}} today" for i in range(6)]
FORMATS = ["table", "markdown", "csv", "json", "html", "latex"]
NOISE = ["--noise", "delete", "--rates", "0,0.5", "--variants", 2]

# Between them, these make most kinds of error.
SYSTEMS = ["--command", "cat", "--command", f"sed 's/.*/{MARK} {MARK} {MARK} {MARK}/'"]


def unpacked(counts):
    return zlib.decompress(counts[counts.index(b"\x78\x5e") :]).decode("latin-1")


def quotes(text, form="json"):
    """Whether any string of a report has the mark, those in its counts included."""
    if form != "json":
        return MARK in text
    saved = json.loads(text, parse_float=lambda _: 0, parse_int=lambda _: 0)
    for system in saved["systems"]:
        system["counts"] = unpacked(base64.b64decode(system["counts"]))
    return MARK in repr(saved)


@pytest.fixture
def job(tmp_path):
    (tmp_path / "test.en").write_text("\n".join(SENTENCES))
    return ["--source", tmp_path / "test.en", *NOISE]


@pytest.mark.parametrize("form", FORMATS)
def test_in_no_format(job, system, tmp_path, form):
    flags = ["eval", *SYSTEMS, *system, *job, "--format", form]
    assert quotes(tokendrop(*flags), form) == (form not in ("csv", "latex"))
    flags += ["--save-translations", tmp_path / "texts", "--state", tmp_path / "state"]
    for _ in ("fresh", "resumed"):
        assert not quotes(tokendrop(*flags, "--fragile", 0), form)


def test_not_from_a_saved_report(job, tmp_path):
    whole = report(*SYSTEMS, *job)
    kinds = {x["kind"] for system in whole["systems"] for x in system["error_examples"]}
    assert len(kinds) == 5
    (tmp_path / "whole.json").write_text(json.dumps(whole))
    saved = ["--report", f"{tmp_path}/whole.json#sed"]
    private = report(*saved, *job, "--fragile", 0)
    assert not quotes(json.dumps(private))
    assert private["systems"][0]["results"][1]["errors"]["repeats"] == 1

    # As an earlier release wrote it.
    whole["options"]["fragile"] = 0
    (tmp_path / "whole.json").write_text(json.dumps(whole))
    assert not quotes(tokendrop("merge", tmp_path / "whole.json", "--format", "json"))


def test_not_over_grpc_or_http(tmp_path):
    examples = [{"source": sentence} for sentence in SENTENCES]
    with WebServer(tmp_path) as web:
        for fragile in (5, 0):
            options = {"fragile_sentences": fragile, "variants": 1, "raw": True}
            options["intervals"] = False
            events = list(web.evaluate(*examples, **options, return_counts=True))
            counts = unpacked(b"".join(event.counts.data for event in events))
            page = web.ask("/v1/noisy-eval", {"examples": examples, "options": options})
            assert page.status == 200
            for text in (str(events[-1].report), counts, page.text):
                assert (f"pays {MARK}" in text) == (fragile > 0)
