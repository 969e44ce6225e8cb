"""The HTTP port: the RPCs as JSON, LibreTranslate's protocol, and their guards."""

import http.client
import json
import os
import select
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from libretranslatepy import LibreTranslateAPI

from bench.stubs import messages
from testing.support.calls import DOG, HUND
from testing.support.certificates import make_certificate
from testing.support.programs import (
    SOURCE,
    TOKEN_DROP,
    lines,
    refusal,
    tokendrop,
    wait_until,
)
from testing.support.web import WebServer, head

CAPTIONS = lines(SOURCE.read_text())
ONE = {"texts": [DOG]}
LIBRE = {"q": DOG, "source": "en", "target": "de"}
EVAL = {"examples": [{"source": DOG, "references": [HUND]}], "options": {"variants": 3}}
LONG = {
    "examples": [{"source": text} for text in CAPTIONS * 20],
    "options": {"variants": 1000},
}
FRIEND = "https://friend.example"
PARENT = "00-" + "1a" * 16 + "-" + "2b" * 8 + "-01"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    flags = ["--max-message-mib", 1, "--allow-origin", FRIEND]
    with WebServer(tmp_path_factory.mktemp("web"), *flags) as server:
        yield server


def curl(*words):
    return subprocess.run(
        ["curl", "-sS", "--noproxy", "*", *map(str, words)],
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_every_way_in_gives_the_text_that_grpc_gives(web, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    texts = [*CAPTIONS[:3], "Two men & a dog + 100% “fun”.", ""]
    expected = [web.translate(text) for text in texts]
    answer = curl("-d", json.dumps({"texts": texts * 40}), web.url + "/v1/translate")
    assert [
        t["text"] for t in json.loads(answer.stdout)["translations"]
    ] == expected * 40
    assert web.ask("/translate", LIBRE | {"q": texts}).json == {
        "translatedText": expected
    }
    libre = LibreTranslateAPI(web.url, api_key="unused")
    assert [libre.translate(text, "en", "de") for text in texts] == expected
    assert libre.languages() == [
        {"code": "de", "name": "German", "targets": []},
        {"code": "en", "name": "English", "targets": ["de"]},
    ]
    form = curl(
        *(f"-F{key}={value}" for key, value in LIBRE.items()), web.url + "/translate"
    )
    assert json.loads(form.stdout) == {"translatedText": HUND}
    ours = ["--libretranslate", web.url, "--source-lang", "en", "--target-lang", "de"]
    assert tokendrop("translate", *ours, stdin=DOG + "\n") == HUND + "\n"


def test_libretranslates_options(web):
    more = {
        "q": "<b>A dog runs.</b>",
        "source": "auto",
        "format": "html",
        "alternatives": 2,
    }
    answer = web.ask("/translate", LIBRE | more).json
    assert answer["translatedText"] == f"<b>{HUND}</b>"
    assert len(answer["alternatives"]) == 2
    assert answer["detectedLanguage"]["language"] == "en"


def test_an_evaluation_comes_whole_or_as_a_stream(web):
    *_, last = web.evaluate(*EVAL["examples"], variants=3)
    whole = web.ask("/v1/noisy-eval", EVAL).json
    assert [cell["bleu"] for cell in whole["report"]["systems"][0]["results"]] == [
        cell.bleu for cell in last.report.systems[0].results
    ]
    stream = {"Accept": "application/x-ndjson"}
    first, *_, report = map(
        json.loads, lines(web.ask("/v1/noisy-eval", EVAL, stream).text)
    )
    assert (list(first), report) == (["progress"], whole)
    assert (
        web.ask("/v1/noisy-eval", EVAL | {"model": "x"}, stream).json["code"]
        == "NOT_FOUND"
    )
    assert web.ask("/v1/models").json["models"][0]["name"] == "token-drop"


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/v1/translate", b'{"texts": [', 400, "no TranslateRequest"),
        ("/v1/translate", b'{"texts": ["\xff"]}', 400, "UTF-8"),
        ("/v1/translate", {"text": DOG}, 400, "text"),
        ("/v1/translate", ONE | {"options": {"beam": 0}}, 400, "beam must be"),
        ("/v1/translate", ONE | {"model": "<i>"}, 404, "no model is named '<i>'"),
        ("/v1/translate", {"texts": ["a" * 2**20]}, 413, "limit of 1048576"),
        ("/v1/translate", [b" " * 2**19] * 3, 413, "limit of 1048576"),
        ("/v1/translate", None, 405, "only POST"),
        (
            "/v1/noisy-eval",
            EVAL | {"options": {"return_counts": True}},
            400,
            "x-ndjson",
        ),
        ("/translate", b"[" * 1000, 400, "nested"),
        ("/translate", b"[]", 400, "'q'"),
        ("/translate", LIBRE | {"q": [1]}, 400, "'q'"),
        ("/translate", LIBRE | {"target": "fr"}, 400, "does not translate en-fr"),
        ("/translate", LIBRE | {"format": "pdf"}, 400, "text or html"),
        (
            "/page/noise",
            {"text": DOG, "noise": "given", "rate": 1, "variant": 0},
            400,
            "needs a file",
        ),
        ("/etc/passwd", None, 404, "no such path"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_status_and_its_cause(web, path, body, status, words):
    answer = web.ask(path, body)
    assert (answer.status, answer.headers["Content-Type"]) == (
        status,
        "application/json",
    )
    assert words in answer.json["error"]


@pytest.mark.parametrize(
    ("start", "status", "words"),
    [
        ("QUERY /translate?q=a HTTP/1.1", 405, "only POST"),
        ("GET /health HTTP/7", 400, "malformed"),
        (f"GET /health?{'a' * 9000} HTTP/1.1", 414, "too long"),
    ],
    ids=["method", "version", "length"],
)
def test_a_head_that_cannot_be_read_gets_its_cause_too(web, start, status, words):
    with web.send(f"{start}\r\nHost: localhost\r\n\r\n") as connection:
        answer = http.client.HTTPResponse(connection)
        answer.begin()
        assert answer.status == status
        assert words in json.load(answer)["error"]


def test_only_its_own_page_and_named_origins_may_call(web):
    rebound = {
        "Origin": f"http://other.example:{web.port}",
        "Host": f"other.example:{web.port}",
    }
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"}, rebound):
        answer = web.ask("/translate", LIBRE, headers)
        assert (answer.status, answer.headers["Access-Control-Allow-Origin"]) == (
            403,
            None,
        )
    for origin in (web.url, FRIEND):
        answer = web.ask("/translate", LIBRE, {"Origin": origin})
        assert (answer.status, answer.headers["Access-Control-Allow-Origin"]) == (
            200,
            origin,
        )
    before = web.ask("/v1/translate", headers={"Origin": FRIEND}, method="OPTIONS")
    assert "Authorization" in before.headers["Access-Control-Allow-Headers"]


def test_trace_headers_reach_the_log_and_the_response(web):
    trace = {"traceparent": PARENT, "x-request-id": 'id"1'}
    _, call = web.stub.Translate.with_call(
        messages.TranslateRequest(**ONE), metadata=list(trace.items())
    )
    for echoed in (
        dict(call.initial_metadata()),
        web.ask("/v1/translate", ONE, trace).headers,
    ):
        assert {name: echoed[name] for name in trace} == trace

    def traced():
        return [
            (x["transport"], x["traceparent"])
            for x in web.requests()
            if x.get("request_id") == 'id"1'
        ]

    wait_until(lambda: len(traced()) == 2)
    assert traced() == [("grpc", PARENT), ("http", PARENT)]
    malformed = web.ask(
        "/v1/translate", ONE, {"traceparent": "x", "x-request-id": "a" * 201}
    )
    assert [malformed.headers[name] for name in trace] == [None, None]


def test_the_token_guards_every_call(tmp_path):
    (tmp_path / "token").write_text("secret\n")
    right, wrong = ({"Authorization": f"Bearer {word}"} for word in ("secret", "guess"))
    with WebServer(tmp_path, "--token-file", tmp_path / "token") as web:
        noise = {"text": DOG, "noise": "unk", "rate": 1, "variant": 0}
        for path, body in [
            ("/v1/translate", ONE),
            ("/v1/noisy-eval", EVAL),
            ("/v1/models", None),
            ("/page/noise", noise),
        ]:
            assert [web.ask(path, body, h).status for h in ({}, wrong, right)] == [
                401,
                401,
                200,
            ]
        keys = ("", "guess", "secret")
        assert [
            web.ask("/translate", LIBRE | {"api_key": key}).status for key in keys
        ] == [403, 403, 200]
        assert web.ask("/translate", LIBRE, right).status == 200
        assert web.ask("/translate", LIBRE | {"q": "a" * 2**20}).status == 413


def test_tls_is_the_same_as_for_grpc(tmp_path):
    (pem, key), (client, its_key) = (
        make_certificate(tmp_path, n) for n in ("server", "client")
    )
    with WebServer(
        tmp_path, "--tls-cert", pem, "--tls-key", key, "--tls-client-ca", client
    ) as web:
        call = ["--cacert", pem, "-d", json.dumps(ONE), web.url + "/v1/translate"]
        assert HUND in curl(*call, "--cert", client, "--key", its_key).stdout
        for stranger in ([], ["--cert", pem, "--key", key]):
            assert curl(*call, *stranger).returncode != 0
        assert curl(web.url.replace("https", "http")).returncode != 0


def test_senders_that_trickle_are_cut_off_and_stall_nobody(tmp_path):
    with WebServer(tmp_path, "--stall-timeout", 2) as web, ExitStack() as stack:
        starts = ["POST /v1/translate HTTP/1.1\r\nHost: ", head("a" * 10**5)] * 40
        slow = [stack.enter_context(web.send(start)) for start in starts]
        assert web.ask("/v1/translate", ONE).status == 200
        for connection in slow[:2]:
            while not select.select([connection], [], [], 0.2)[0]:
                connection.sendall(b"a")
        assert {connection.recv(12) for connection in slow} == {b"HTTP/1.1 408"}


def test_limits_and_cancelling_are_shared_with_grpc(tmp_path):
    with WebServer(tmp_path, "--max-evaluations", 1) as web:
        idle, body = web.steps(), json.dumps(LONG)
        with web.send(head(body, "/v1/noisy-eval") + body):
            wait_until(lambda: web.steps() > idle)
            refused = web.ask("/v1/noisy-eval", EVAL)
            assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
            assert web.evaluate(*EVAL["examples"]).code().name == "RESOURCE_EXHAUSTED"
        wait_until(lambda: "CANCELLED" in web.log)
        assert web.ask("/v1/noisy-eval", EVAL).status == 200


@pytest.mark.parametrize(
    ("grace", "path", "body", "status"),
    [
        (300, "/v1/translate", {"texts": CAPTIONS * 10}, 200),
        (0, "/v1/noisy-eval", LONG, 503),
    ],
    ids=["finished", "cancelled"],
)
def test_sigterm_gives_a_running_call_its_grace(tmp_path, grace, path, body, status):
    with WebServer(tmp_path, grace=grace) as web, ThreadPoolExecutor() as pool:
        idle, running = web.steps(), pool.submit(web.ask, path, body)
        wait_until(lambda: web.steps() > idle)
        os.kill(web.pid, signal.SIGTERM)
        assert running.result().status == status
        assert web.process.wait(60) == 0


def test_wrong_flags_are_named(web):
    usual = [
        "tokendrop-server",
        "--model",
        TOKEN_DROP,
        "--listen=127.0.0.1:0",
        "--http-listen",
    ]
    assert "HOST:PORT" in refusal(*usual, "8080")
    assert "no path" in refusal(*usual, "127.0.0.1:0", "--allow-origin", FRIEND + "/")
    assert "--http-listen" in refusal(*usual, f"127.0.0.1:{web.port}", code=1)
