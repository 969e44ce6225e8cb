"""--openai with a model that thinks before it answers."""

import json

import pytest

from testing.support.engine import chat_reply, serving
from testing.support.programs import SOURCE, lines, run

JOB = ["--source", SOURCE, "--variants", 1, "--rates", 0, "--format", "json"]
REFUSAL = {"error": {"message": "0 is not supported.", "param": "temperature"}}


@pytest.fixture
def chat():
    with serving("openai") as running:
        yield running


def test_a_model_that_refuses_the_temperature_is_asked_without(chat):
    chat.rule = lambda _: (400, REFUSAL) if "temperature" in chat.calls[-1][2] else None
    flags = [*chat.flags, *JOB, "--chunk-size", 1, "--retry-for", 0]
    said = run("tokendrop", "eval", *flags).stderr
    assert sorted(chat.answered) == sorted(lines(SOURCE.read_text()))
    assert len(chat.calls) <= len(chat.answered) + 4  # The calls at once.
    assert said.count("refuses temperature 0") == 1


def test_a_refusal_that_only_mentions_the_temperature_ends_the_run(chat):
    chat.rule = lambda _: (400, REFUSAL)
    assert "HTTP 400" in chat.translate(code=1).stderr
    assert len(chat.calls) == 2


@pytest.mark.parametrize(
    ("source", "content", "output"),
    [
        ("a cat", "So, a cat.\n</think>\n\nEine Katze", "Eine Katze"),
        ("a cat", "I end with </think>. Done.</think>Eine Katze", "Eine Katze"),
        ("a cat", "[THINK]A cat.[/THINK]Eine Katze", "Eine Katze"),
        ("Type </think> now", "Tippe </think> ein", "Tippe </think> ein"),
        ("Type </think>", "It has </think>.</think>Tippe </think>", "Tippe </think>"),
        ("<think>No</think>", "<think>Nein</think>", "<think>Nein</think>"),
        ("a", [{"type": "thinking"}, {"type": "text", "text": "Eine"}], "Eine"),
    ],
)
def test_thoughts_are_dropped_and_the_users_tags_are_not(chat, source, content, output):
    chat.script = [(200, chat_reply(content))]
    assert chat.translate(text=source).stdout == output + "\n"


def test_an_answer_that_was_cut_off_is_marked(chat):
    chat.script = [(200, chat_reply("Hm.</think>Eine Ka", "length"))]
    done = chat.translate("--format", "jsonl", text="a cat\na bat\n")
    assert [
        (x["text"], x["finish_reason"], x["score"])
        for x in map(json.loads, lines(done.stdout))
    ] == [("Eine Ka", "length_limit", None), ("ä bät", "end", None)]
    assert "stopped at its length limit: 1" in done.stderr
    chat.script = [(200, chat_reply(None, "length"))]
    assert "cut off" in chat.translate(code=1).stderr


def test_a_journal_keeps_the_mark_and_gives_up_its_thoughts(chat, tmp_path):
    chat.script = [(200, chat_reply("Eine Ka", "length"))]
    flags = ["eval", *chat.flags, *JOB, "--limit", 1, "--state", tmp_path / "state"]
    flags += ["--system-version", 1]
    assert "stopped at its length limit" in run("tokendrop", *flags).stderr
    [journal] = (tmp_path / "state").glob("*.calls")
    journal.write_text(journal.read_text().replace("Eine", "Hm. </think> Eine"))
    again = run("tokendrop", *flags, "--save-translations", tmp_path / "out")
    assert "stopped at its length limit" in again.stderr
    assert json.loads((tmp_path / "out/small.jsonl").read_text())["output"] == "Eine Ka"
    assert len(chat.calls) == 1
