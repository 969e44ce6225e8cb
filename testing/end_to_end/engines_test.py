"""Engines behind HTTP, played by a server on loopback that can misbehave."""

import email.utils
import json
import time

import pytest

from testing.support.engine import DROP, HANG, chat_reply, serving
from testing.support.programs import SOURCE, refusal, report, run, tokendrop

KEY = "sk-made-up-5e3c7e7"
JOB = ["--source", SOURCE, "--reference", SOURCE, "--noise", "typo"]
JOB += ["--rates", "0,0.2", "--variants", 1]


@pytest.fixture(params=["libretranslate", "openai"])
def engine(request):
    with serving(request.param) as running:
        yield running


@pytest.fixture
def chat():
    with serving("openai") as running:
        yield running


@pytest.fixture
def libre():
    with serving("libretranslate") as running:
        yield running


@pytest.fixture
def key(tmp_path):
    (tmp_path / "key").write_text(KEY + "\n")
    return ["--api-key-file", tmp_path / "key"]


@pytest.fixture(scope="module")
def right():
    return report("--command", "sed s/a/ä/g", *JOB)["systems"][0]["results"]


def test_a_long_request_does_not_wait_for_leave_to_go_on(engine):
    # An HTTP/1.0 server, as this is, never gives that.
    engine.translate(text="a cat " * 1000 + "\n")
    assert int(engine.last_headers["Content-Length"]) > 6000
    assert "Expect" not in engine.last_headers


def test_libretranslates_request(libre, key):
    assert libre.translate(*key, text="a cat\n\na bat\n").stdout == "ä cät\n\nä bät\n"
    request = {"q": ["a cat", "a bat"], "source": "en", "target": "de"}
    request |= {"format": "text", "api_key": KEY}
    assert libre.calls == [("/translate", None, request)]


def test_the_chat_request_and_a_prompt_of_ones_own(chat, key):
    assert chat.translate(*key).stdout == "ä cät\n"
    chat.translate("--prompt", "{source} to {target}: {text}", text="{target}\n")
    (path, authorization, usual), (_, no_key, own) = chat.calls
    assert (path, authorization, no_key) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        None,
    )
    assert (usual["model"], usual["temperature"]) == ("small", 0)
    assert "from English into German" in usual["messages"][0]["content"]
    assert usual["messages"][1] == {"role": "user", "content": "a cat"}
    assert own["messages"] == [
        {"role": "user", "content": "English to German: {target}"}
    ]


def test_a_run_says_what_it_will_send_and_a_dry_run_stops_there(engine, right):
    said = tokendrop("eval", *engine.flags, *JOB, "--dry-run")
    assert engine.calls == []
    done = run("tokendrop", "eval", *engine.flags, *JOB, "--format", "json")
    sent = engine.answered
    amount = f"be sent {len(sent)} lines, with {sum(map(len, sent))} characters\n"
    assert said.endswith("would " + amount)
    assert "will " + amount in done.stderr
    [system] = json.loads(done.stdout)["systems"]
    assert (system["results"], system["settings"]) == (right, None)


def test_the_trial_of_auto_is_announced_too(libre):
    job = [*libre.flags, "--limit", 1, *JOB[:-1]]

    def announced(variants):
        said = tokendrop("eval", *job, variants, "--dry-run")
        return int(said.split(" lines")[0].split()[-1])

    trial = announced("auto") - announced(100)
    chosen = report(*job, "auto")["options"]["variants"]
    assert len(libre.answered) == trial + announced(chosen)


def timeout_for(reply):
    """Only a call that hangs may run out of time, however busy the machine is."""
    return ["--request-timeout", 0.3 if reply is HANG else 60]


@pytest.mark.parametrize("fault", [(503, "busy"), (429, {}), HANG, DROP])
def test_a_passing_fault_changes_nothing(engine, fault):
    engine.script = [fault]
    assert engine.translate(*timeout_for(fault)).stdout == "ä cät\n"
    assert engine.calls[0] == engine.calls[1]


def test_retry_after_is_heeded_in_seconds_and_as_a_date(chat, libre):
    chat.script = [(429, {}, {"Retry-After": "1"})]
    chat.translate("--retry-for", 0)
    assert chat.times[1] - chat.times[0] >= 1
    date = int(time.time()) + 2
    libre.script = [
        (503, {}, {"Retry-After": email.utils.formatdate(date, usegmt=True)})
    ]
    libre.translate("--retry-for", 0)
    assert libre.times[1] >= date


def test_requests_per_minute_hold_across_parallel_calls(chat):
    start = time.time()
    flags = ["--requests-per-minute", 1200, "--limit", 4, "--chunk-size", 1]
    report(*chat.flags, *JOB, *flags)
    assert chat.times[-1] - start >= 0.05 * (len(chat.times) - 1) > 0.2


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((500, {"error": f"broke on {KEY}"}), "HTTP 500: "),
        ((400, {"error": f"bad {KEY}"}), "bad [the key]"),
        ((401, {"error": f"wrong key {KEY[:12]}..."}), "check --api-key-file"),
        ((429, {"error": {"code": "insufficient_quota"}}), "insufficient_quota"),
        ((429, {}, {"Retry-After": "86400"}), "HTTP 429"),
        ((307, "", {"Location": "/elsewhere"}), "HTTP 307"),
        ((200, f"<html>{KEY}"), "it is not JSON"),
        ((200, {"translatedText": [], "choices": []}), "HTTP 200, but "),
        ((200, [1]), "HTTP 200, but "),
        (HANG, "no reply came within 300ms"),
        (DROP, "cannot reach"),
    ],
)
def test_a_failed_call_is_never_scored_and_shows_no_key(engine, key, reply, words):
    engine.rule = lambda texts: reply
    flags = [*engine.flags, *key, "--retry-for", 0, *timeout_for(reply)]
    done = run("tokendrop", "eval", *flags, *JOB, code=1)
    assert done.stdout == ""
    assert words in done.stderr
    assert KEY[:12] not in done.stderr
    assert len(engine.calls) == 1


def test_an_empty_reply_is_an_output_and_lines_are_joined(engine):
    for text, output in [("", "\n"), ("\nEine\r\n\nKatze \n", "Eine Katze\n")]:
        engine.script = [(200, engine.reply([text]))]
        assert engine.translate().stdout == output


@pytest.mark.parametrize(
    ("content", "reason", "words"),
    [
        (None, "stop", "no message with content"),
        ("", "content_filter", "content filter"),
        ("", "length", "cut off"),
        ("<think>Well", "length", "cut off"),
    ],
)
def test_a_chat_that_withholds_its_answer_has_failed(chat, content, reason, words):
    chat.script = [(200, chat_reply(content, reason))]
    message = chat.translate(code=1).stderr
    assert words in message
    assert "'a cat'" in message


def test_a_chats_thoughts_are_not_its_answer(chat):
    chat.script = [(200, chat_reply("<think>A cat.</think>\nEine Katze"))]
    assert chat.translate().stdout == "Eine Katze\n"


def test_batches_shrink_to_libretranslates_limit(libre, right):
    error = {"error": "Invalid request: request (16) exceeds text limit (5)"}
    libre.rule = lambda texts: (400, error) if len(texts) > 5 else None
    assert report(*libre.flags, *JOB)["systems"][0]["results"] == right


def test_with_a_state_no_answer_is_asked_for_twice(tmp_path, engine, key, right):
    job = [*engine.flags, *key, *JOB, "--state", tmp_path / "state", "--retry-for", 0]
    job += ["--system-version", 1]
    engine.rule = lambda texts: (500, "") if len(engine.answered) >= 32 else None
    run("tokendrop", "eval", *job, code=1)
    [journal] = (tmp_path / "state").iterdir()
    assert KEY not in journal.read_text()
    with journal.open("a") as file:
        file.write('{"format_version":1,"inp')  # As a kill may leave it.
    engine.rule = lambda texts: None
    done = run("tokendrop", "eval", *job, "--format", "json")
    assert json.loads(done.stdout)["systems"][0]["results"] == right
    assert KEY not in done.stdout + done.stderr
    assert len(engine.answered) == len(set(engine.answered))
    assert f"sent {len(engine.answered) - 32} lines" in done.stderr
    assert "sent 0 lines" in tokendrop("eval", *job, "--dry-run")
    assert "sent 0 lines" not in tokendrop("eval", *job, "--unk-word=x", "--dry-run")


def test_each_engine_gets_only_its_own_key(chat, libre, key):
    report(*chat.flags[:2], *key, *libre.flags, *JOB, "--limit", 1)
    assert chat.calls[0][1] == f"Bearer {KEY}"
    assert KEY not in repr(libre.calls) != "[]"


def test_bad_flags_are_refused_before_any_call(chat):
    with_password = chat.url.replace("//", f"//me:{KEY}@")
    for flags, words in [
        (["--openai", chat.url, "--target-lang", "de"], "URL#MODEL"),
        (["--libretranslate", chat.url], "needs --target-lang"),
        (["--libretranslate", with_password, "--target-lang", "de"], "no user"),
        ([*chat.flags, "--api-key-file", "missing"], "missing"),
        ([*chat.flags, "--requests-per-minute", 0], "--requests-per-minute"),
    ]:
        message = refusal("tokendrop", "eval", *flags, *JOB)
        assert words in message
        assert KEY not in message
    assert chat.calls == []
