"""Large requests leave room for small ones, and stay within the server's memory."""

import os
import resource
import signal
from contextlib import suppress

import pytest
from grpc import StatusCode

from bench.programs import megabytes
from bench.stubs import messages
from testing.support.calls import DOG, HUND, CalledServer, channel, invites_a_retry
from testing.support.programs import TOKEN_DROP, refusal, report, tokendrop, wait_until

LIMITS = ["--max-message-mib", 1, "--max-variant-mib", 1, "--max-evaluations", 1]
LIMITS += ["--max-references", 2, "--max-work-mib", 40, "--max-queued", 100]


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with CalledServer(tmp_path_factory.mktemp("limited"), *LIMITS) as server:
        yield server


def failure(call):
    """The code and message that end a call, and whether to send it again."""
    return call.code(), call.details(), invites_a_retry(call)


def end(server, call):
    """Cancels `call`, and waits until the server has let go of it."""
    before = server.log.count("CANCELLED")
    assert call.cancel()
    wait_until(lambda: server.log.count("CANCELLED") > before)


def being_decoded(server, text):
    """A call for `text`, sent again while an ended call still holds its memory."""
    steps = server.steps()
    call = server.start(text)
    wait_until(lambda: call.done() or server.steps() > steps)
    if call.done():
        assert invites_a_retry(call), call.details()
        return being_decoded(server, text)
    return call


def test_a_text_longer_than_the_queue_leaves_room_for_others(limited):
    huge = being_decoded(limited, f"{DOG}\n" * 20_000)
    assert limited.translate(DOG) == HUND
    assert limited.translate(f"{DOG}\n" * 50) == f"{HUND}\n" * 50
    end(limited, huge)


def test_large_calls_share_one_budget_and_small_ones_need_none(limited):
    text = f"{DOG}\n" * 25_000
    first = being_decoded(limited, text)
    code, message, retry = failure(limited.start(text))
    assert (code, retry) == (StatusCode.RESOURCE_EXHAUSTED, True)
    assert "--max-work-mib is 40" in message
    assert limited.translate(DOG) == HUND
    end(limited, first)


def test_a_message_past_its_limit_is_not_worth_a_retry(limited):
    code, message, retry = failure(limited.start("1" * 2**20))
    assert (code, retry) == (StatusCode.RESOURCE_EXHAUSTED, False)
    assert str(2**20) in message


@pytest.mark.parametrize(
    "line", ["1" * 100_000, "1.2." * 1000], ids=["by-bytes", "by-memory"]
)
def test_the_client_splits_its_requests_to_fit(limited, tmp_path, line):
    text = "".join(f"{i}{line}\n" for i in range(12 if len(line) > 4000 else 80))
    (tmp_path / "en").write_text(text)
    flags = ["--server", limited.address, "--input", tmp_path / "en"]
    assert tokendrop("translate", *flags) == text


def test_a_fault_in_a_later_request_names_its_own_line(limited, tmp_path):
    (tmp_path / "en").write_text(("1" * 100_000 + "\n") * 12 + "<b>A dog</i>\n")
    flags = ["--server", limited.address, "--markup", "xml", "--input", tmp_path / "en"]
    assert "line 13" in refusal("tokendrop", "translate", *flags)


def test_an_evaluation_lowers_the_priority_of_its_own_thread_alone(limited):
    call = limited.evaluate(*({"source": f"{DOG} {i}"} for i in range(1000)))
    next(call)
    niceness = {}
    for thread in map(int, os.listdir(f"/proc/{limited.pid}/task")):
        with suppress(ProcessLookupError):
            niceness[thread] = os.getpriority(os.PRIO_PROCESS, thread)
    end(limited, call)
    assert niceness[limited.pid] == os.nice(0)
    assert max(niceness.values()) == min(os.nice(0) + 10, 19)


def test_evaluations_past_their_number_wait_for_a_free_one(limited):
    examples = [{"source": f"{DOG} {i}"} for i in range(1000)]
    first = limited.evaluate(*examples)
    next(first)
    code, message, retry = failure(limited.evaluate(examples[0]))
    assert (code, retry) == (StatusCode.RESOURCE_EXHAUSTED, True)
    assert "--max-evaluations is 1" in message
    end(limited, first)
    assert list(limited.evaluate(examples[0], variants=1))[-1].report.sentences == 1


@pytest.mark.parametrize(
    ("example", "words"),
    [
        ({"source": DOG, "references": [HUND] * 3}, "--max-references is 2"),
        ({"source": "a " * 2000}, "limit is 1 (a server's --max-variant-mib)"),
    ],
)
def test_an_example_past_a_limit_is_refused(limited, example, words):
    code, message, _ = failure(limited.evaluate(example))
    assert code == StatusCode.INVALID_ARGUMENT
    assert words in message


def test_the_client_names_a_line_too_long_for_its_variants(limited):
    calls = limited.calls_answered("NoisyEval")
    flags = ["--server", limited.address, "--source", "-", "--variants", 500]
    error = refusal("tokendrop", "eval", *flags, stdin=f"{DOG}\n{'a ' * 500_000}\n")
    assert "line 2 has 1000000 bytes" in error
    assert "--max-variant-mib" in error
    assert limited.calls_answered("NoisyEval") == calls


@pytest.mark.parametrize(
    ("flags", "limit"),
    [
        (["--rates", 0, "--variants", 1001], "--max-variants"),
        (["--rates", ",".join(str(i / 100) for i in range(33))], "--max-rates"),
        (["--reference", *["{text}"] * 65], "--max-references"),
    ],
    ids=["variants", "rates", "references"],
)
def test_a_servers_limits_do_not_hold_for_a_model(server, tmp_path, flags, limit):
    text = tmp_path / "text"
    text.write_text("A dog.\n")
    job = ["--source", text, *(str(flag).format(text=text) for flag in flags)]
    assert limit in refusal("tokendrop", "eval", "--server", server.address, *job)
    assert report("--model", TOKEN_DROP, *job)["sentences"] == 1


def test_an_evaluation_that_needs_too_much_at_once_goes_in_parts(limited, tmp_path):
    (tmp_path / "en").write_text("".join(f"{i:01000}\n" for i in range(10)))
    flags = ["--source", tmp_path / "en", "--rates", 0, "--variants", 500]
    assert report("--server", limited.address, *flags)["sentences"] == 10


def test_a_deadline_passes_in_the_middle_of_decoding(tmp_path):
    # A server that knows its pace would refuse the call.
    with CalledServer(tmp_path) as server:
        steps = server.steps()
        for seconds in (1, 4, 16):  # A busy machine is slow to start decoding.
            late = server.start(f"{DOG}\n" * 8_000, timeout=seconds, beam=32)
            assert failure(late)[0] == StatusCode.DEADLINE_EXCEEDED
            if server.steps() > steps:
                break
        assert server.steps() > steps
        steps = server.steps()
        assert server.translate(DOG) == HUND
        assert server.steps() - steps < 50


def test_a_request_is_measured_before_it_is_taken_apart(tmp_path):
    with CalledServer(tmp_path) as server:
        before = server.peak_megabytes()
        raw = channel(server.address)
        service = "/tokendrop.v1.TranslationService/"
        empty_items = b"\x12\x00" * 15_000_000
        for call in (
            lambda: server.start("a\n" * 15_000_000),
            lambda: raw.unary_unary(service + "Translate").future(empty_items),
            lambda: raw.unary_stream(service + "NoisyEval")(empty_items),
        ):
            code, message, _ = failure(call())
            assert code == StatusCode.INVALID_ARGUMENT
            assert "--max-work-mib is 1024" in message
        assert server.peak_megabytes() - before < 300

        not_utf8 = raw.unary_unary(service + "Translate").future(b"\x12\x01\xff")
        assert "not valid UTF-8" in failure(not_utf8)[1]


def test_the_texts_of_an_evaluation_are_not_all_held_at_once(tmp_path):
    # Digits are copied, so this costs no decoding. The texts take 200 MB.
    examples = [messages.Example(source=f"{i:02000}") for i in range(50)]
    with CalledServer(tmp_path, "--max-variant-mib", 2) as server:
        before = server.peak_megabytes()
        *parts, last = server.evaluate(
            *examples, rates=[0], variants=1000, return_texts=True, intervals=False
        )
        assert last.report.sentences == 50
        assert any(part.counts.data for part in parts)
        assert server.peak_megabytes() - before < 60


def test_running_out_of_memory_is_the_servers_failure(tmp_path):
    with CalledServer(tmp_path) as server:
        text = f"{DOG}\n" * 500_000
        assert failure(server.start(text, beam=33))[0] == StatusCode.INVALID_ARGUMENT
        most = int(megabytes(server.pid, "VmData") + 60) << 20
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (most, most))
        code, message, _ = failure(server.start(text))
        assert (code, message) == (
            StatusCode.INTERNAL,
            "the server failed: out of memory",
        )
        assert server.translate(DOG) == HUND


def test_with_no_memory_for_a_thread_it_still_stops_cleanly(tmp_path, monkeypatch):
    # The C library would otherwise reuse the stacks of threads that have ended.
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.pthread.stack_cache_size=0")
    with CalledServer(tmp_path) as server:
        most = int(megabytes(server.pid, "VmData") + 1) << 20
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (most, most))
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reload failed: cannot start a thread" in server.log)
    assert server.process.returncode == 0
