"""What a busy server refuses, and how it says so.

engine/overload_test.cc has the rates, by a fake clock. Nothing here is timed.
"""

from collections import Counter
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest

from bench import overload, overload_plot
from bench.programs import BUNDLED, serving
from testing.support.calls import DOG, HUND, invites_a_retry
from testing.support.programs import SOURCE, lines, tokendrop, wait_until
from testing.support.web import WebServer

TEXTS = lines(SOURCE.read_text())
BOOK = SOURCE.read_text() * 100
WIDE = {"beam": 32}  # With it a book takes minutes.


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with WebServer(tmp_path_factory.mktemp("admission"), "--max-wait", 0.01) as server:
        yield server


def expected_wait(web, kind):
    return web.handle.metric(f'expected_wait_seconds{{kind="{kind}"}}')


def refusals(web, reason):
    return web.handle.metric(f'refusals_total{{reason="{reason}"}}')


@contextmanager
def kept_busy(web, start, sentences):
    """Enters once over so many sentences of eight calls wait. Cancels them after."""
    calls = [start() for _ in range(8)]
    try:
        wait_until(lambda: web.handle.metric("queued_sentences") > sentences)
        yield
        assert not any(call.done() for call in calls)
    finally:
        for call in calls:
            call.cancel()
        wait_until(
            lambda: expected_wait(web, "large") + expected_wait(web, "bulk") == 0
        )


@pytest.mark.parametrize(("transport", "deadline"), [("grpc", 0.5), ("http", 100)])
def test_a_flood_of_small_calls_is_refused_in_part(transport, deadline):
    call = tuple(TEXTS[:16])
    flags = ["--threads=1", "--http-listen=127.0.0.1:0", "--max-wait=0.01"]
    with serving(BUNDLED, *flags) as server:
        calls = overload.offer(server, transport, [(0, call)] * 200, deadline)
        outcomes = Counter(call.outcome for call in calls)
        assert outcomes["refused"] > 0
        assert outcomes["failed"] == 0
        assert len({call.answer for call in calls if call.outcome == "answered"}) <= 1
        wait_until(lambda: server.metric('expected_wait_seconds{kind="small"}') == 0)
        assert (
            overload.offer(server, transport, [(0, call)], 100)[0].outcome == "answered"
        )


def test_eight_large_calls_shut_out_a_ninth_and_no_small_one(web):
    with kept_busy(web, lambda: web.start(BOOK, timeout=None, **WIDE), 7 * 4000):
        assert expected_wait(web, "large") > 10
        answer = web.ask("/v1/translate", {"texts": [BOOK], "options": WIDE})
        assert answer.status == 429
        assert refusals(web, "sentences") == 1
        assert sum(map(len, TEXTS[:24])) > 1200
        assert web.ask("/v1/translate", {"texts": TEXTS[:24]}).status == 200


def test_a_refusal_says_how_long_to_wait(web):
    chapter = SOURCE.read_text() * 20
    with kept_busy(web, lambda: web.start(chapter, timeout=None, **WIDE), 7 * 800):
        answer = web.ask("/v1/translate", {"texts": [chapter], "options": WIDE})
        assert (answer.status, answer.headers["Retry-After"]) == (429, "10")
        assert "`max_wait`" in answer.json["error"]
        hurried = web.start(chapter, timeout=10, **WIDE)
        assert invites_a_retry(hurried)
        assert "its deadline is in" in hurried.details()
        assert (refusals(web, "wait"), refusals(web, "deadline")) == (1, 1)


def test_a_document_is_refused_at_its_start(web):
    def start(timeout=None):
        content = SOURCE.read_bytes() * 12
        return web.start_document(content, timeout, format="text", options=WIDE)

    with kept_busy(web, start, 7 * 480):
        for refused in (start(), start(timeout=5)):
            assert invites_a_retry(refused)
        assert (
            HUND.encode()
            in web.start_document(DOG.encode(), format="text").result().content
        )


def test_a_batch_job_is_never_refused(web):
    before = web.log.count("RESOURCE_EXHAUSTED")
    job = ["--server", web.address, "--beam", 1]
    assert tokendrop("translate", *job, stdin=f"{DOG}\n" * 5000) == f"{HUND}\n" * 5000
    web.calls_answered("Translate")
    assert web.log.count("RESOURCE_EXHAUSTED") == before


def test_the_plot_has_a_curve_for_each_model_and_transport():
    points = [overload.Point(load, 0.9, 0.5, 0, 0, 1, 0, 0) for load in overload.LOADS]
    sweep = dict.fromkeys(overload.TRANSPORTS, points)
    picture = ElementTree.fromstring(overload_plot.draw({"a": sweep, "<b>": sweep}))
    assert len(picture.findall("{*}polyline")) == 2 * 4
