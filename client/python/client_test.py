"""Run by testing/end_to_end/python_client_test.py, with the installed package."""

import asyncio
import inspect
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import grpc.aio
import pytest
import tokendrop
from tokendrop.errors import error_of
from tokendrop.internal.v1 import status_details_pb2 as details
from tokendrop.requests import eval_request, require_report
from tokendrop.retries import Retries
from tokendrop.v1 import translation_pb2 as messages

from testing.support.certificates import make_certificate
from testing.support.flaky_replica import dropping_first_call
from testing.support.programs import (
    BASELINE,
    REFERENCE,
    SOURCE,
    TOKEN_DROP,
    Server,
    lines,
    wait_until,
)
from testing.support.scripted_server import CLIENT_CASES, failure_of, scripted, texts_of

DOG, HUND = "A dog runs.", "Ein Hund rennt."
MODEL = ["--model", TOKEN_DROP, "--threads", 1]


def test_gates_give_a_verdict(tmp_path):
    sides = lines(SOURCE.read_text()), lines(REFERENCE.read_text())
    job = {"compare_with": ["baseline"], "rates": [0.3], "variants": 3, "min_gain": 0}
    flags = [*MODEL, "--model", BASELINE]
    with Server(tmp_path, *flags) as server, tokendrop.Client(server.address) as client:
        assert client.noisy_eval(*sides, **job).verdict.result == "fail"
        verdict = client.noisy_eval(*sides, **job, baseline="baseline").verdict
        assert (verdict.result, verdict.gates[0].system) == ("pass", "token-drop")

    # An older server ignores the gates, and so sends a report with no verdict.
    request = eval_request([DOG], None, None, "", (), {"max_errors": 0})
    with pytest.raises(tokendrop.Error, match="has no gates"):
        require_report(tokendrop.Report(), request)


def test_the_three_calls(tmp_path):
    flags = [*MODEL, "--model", BASELINE, "--max-texts", 2, "--max-message-mib", 1]
    with Server(tmp_path, *flags) as server, tokendrop.Client(server.address) as client:
        assert [model.name for model in client.models()] == ["token-drop", "baseline"]
        ours = {"model": "token-drop"}
        assert client.translate(DOG, **ours).text == HUND
        texts = [DOG, "", DOG, " " * 600_000, " " * 600_000, " " * 600_000]
        assert [t.text.strip() for t in client.translate(texts, **ours)] == [
            HUND,
            "",
            HUND,
            "",
            "",
            "",
        ]
        assert (
            "Dackel" in client.translate(DOG, glossary={"dog": "Dackel"}, **ours).text
        )
        assert "dog" in client.translate(DOG, keep="dog", **ours).text

        seen = []
        report = client.noisy_eval(
            [DOG],
            [HUND],
            noise="typo",
            rates=[0, 1],
            variants=2,
            compare_with="baseline",
            on_progress=seen.append,
            **ours,
        )
        clean, noisy = report.systems[0].results
        assert clean.bleu == pytest.approx(100)
        assert (noisy.noise, len(report.systems), seen[-1].sentences_done) == (
            "typo",
            2,
            2,
        )

        with pytest.raises(ValueError, match="each of the 2 sources"):
            client.noisy_eval([DOG, DOG], [HUND])
        with pytest.raises(tokendrop.Error, match="NOT_FOUND: no model is named"):
            client.translate(DOG, model="other")
        with pytest.raises(tokendrop.Error, match="RESOURCE_EXHAUSTED"):
            client.translate("a" * 2**21, **ours)
        with pytest.raises(tokendrop.Error, match="DEADLINE_EXCEEDED"):
            client.noisy_eval(
                lines(SOURCE.read_text()), variants=1000, timeout=0.01, **ours
            )


def test_a_document_is_a_path_or_bytes(tmp_path):
    template, old = tmp_path / "new.pot", tmp_path / "de.po"
    template.write_text(f'msgid "{DOG}"\nmsgstr ""\n\nmsgid "Open"\nmsgstr ""\n')
    old.write_text('msgid "Open"\nmsgstr "Öffnen"\n')

    async def in_a_task(address):
        async with tokendrop.AsyncClient(address) as client:
            return await client.translate_document(template, existing=old)

    with Server(tmp_path, *MODEL) as server, tokendrop.Client(server.address) as client:
        result = client.translate_document(str(template), existing=old)
        assert (result.format, result.translated, result.kept) == ("po", 1, 1)
        assert all(text in result.content.decode() for text in (HUND, "Öffnen"))
        assert asyncio.run(in_a_task(server.address)) == result
        assert result == client.translate_document(
            template.read_bytes(), format="po", existing=old.read_bytes()
        )
        anew = client.translate_document(
            template, existing=old, replace_translated=True
        )
        assert anew.translated == 2

        text = "A dog runs to the café.".encode("latin1")
        options = {"encoding": "latin1", "glossary": {"dog": "Dackel"}}
        assert b"Dackel" in client.translate_document(text, "text", **options).content
        with pytest.raises(tokendrop.Error, match="give `format` as one of") as error:
            client.translate_document(DOG.encode())
        known = error.value.message.split("one of ")[1].split(", ")
        assert set(known) == set(get_args(tokendrop.DocumentFormat))
        with pytest.raises(FileNotFoundError):
            client.translate_document(template, existing=tmp_path / "fr.po")


def test_tls_and_the_token(tmp_path):
    (pem, key), (own, own_key) = (
        make_certificate(tmp_path, n) for n in ("server", "client")
    )
    (tmp_path / "token").write_text("secret\n")
    flags = [
        "--tls-cert",
        pem,
        "--tls-key",
        key,
        "--tls-client-ca",
        own,
        "--token-file",
        tmp_path / "token",
    ]
    right = {"tls_ca": pem, "tls_cert": own, "tls_key": own_key, "token": "secret\n"}
    with Server(tmp_path, *MODEL, *flags) as server:
        assert tokendrop.Client(server.address, **right).translate(DOG).text == HUND
        for change, code in [
            ({"token": "guess"}, "UNAUTHENTICATED"),
            ({"tls_ca": own}, "UNAVAILABLE"),
        ]:
            with pytest.raises(tokendrop.Error, match=code):
                tokendrop.Client(server.address, **right | change).models()


@pytest.mark.parametrize(
    "target",
    [
        "192.0.2.1:50051",
        "ipv4:127.0.0.1:1,192.0.2.1:1",
        "dns:///localhost.invalid:1",
        "127.0.0.1.invalid:1",
        "dns://192.0.2.1/localhost:1",
    ],
)
def test_a_token_leaves_the_machine_only_under_tls_or_by_consent(target):
    # A client connects at its first call, so nothing is sent here.
    with pytest.raises(ValueError, match="allow_plaintext"):
        tokendrop.Client(target, token="secret")
    for consent in ({"tls": True}, {"allow_plaintext": True}, {"token": None}):
        tokendrop.Client(target, **{"token": "secret"} | consent).close()


def test_no_error_shows_the_token():
    with pytest.raises(ValueError, match="printable ASCII") as error:
        tokendrop.Client("localhost:1", token="secret\nsecond line")
    assert "secret" not in str(error.value)


def test_no_proxy_stands_between_a_client_and_loopback(monkeypatch):
    with (
        socket.create_server(("127.0.0.1", 0)) as proxy,
        dropping_first_call() as (address, _),
    ):
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "other.invalid")
        with tokendrop.Client(address, token="secret") as client:
            assert client.models(timeout=30) == []


def test_one_call_is_never_answered_by_two_models(tmp_path):
    limit = ["--max-texts", 1, "--threads", 1]
    with (
        Server(tmp_path, "--model", f"m={TOKEN_DROP}", *limit) as one,
        Server(tmp_path, "--model", f"m={BASELINE}", *limit) as two,
        tokendrop.Client(f"ipv4:{one.address},{two.address}") as client,
    ):
        wait_until(
            lambda: (
                client.translate(DOG) and all("Translate" in s.log for s in (one, two))
            )
        )
        with pytest.raises(tokendrop.Error, match="ABORTED: the model changed"):
            client.translate([DOG] * 4)


@pytest.mark.parametrize("name", CLIENT_CASES["retries"])
def test_it_pauses_as_the_other_client_does(name):
    case, now = CLIENT_CASES["retries"][name], 0
    retries = Retries(case.get("timeout", 1e9), case.get("retry_for", 30))
    for attempt in case["attempts"]:
        code, message, metadata = failure_of(attempt, details)
        failure = grpc.aio.AioRpcError(code, (), grpc.aio.Metadata(*metadata), message)
        now += attempt.get("takes", 0)
        pause = retries.pause_after(
            error_of(failure),
            case.get("has_answered", True),
            now,
            case.get("chance", 0),
        )
        assert pause == pytest.approx(attempt["pause"])
        now += pause or 0


def waiting(address, texts):
    with tokendrop.Client(address) as client:
        return client.translate(texts)


def awaiting(address, texts):
    async def call():
        async with tokendrop.AsyncClient(address) as client:
            return await client.translate(texts)

    return asyncio.run(call())


@pytest.mark.parametrize("translate", [waiting, awaiting])
@pytest.mark.parametrize("name", CLIENT_CASES["calls"])
def test_it_splits_retries_and_renumbers_as_the_other_client_does(name, translate):
    case = CLIENT_CASES["calls"][name]
    expected, texts = case.get("error"), texts_of(case)
    with scripted(case, messages, details) as (address, sent):
        if expected is None:
            assert [t.text for t in translate(address, texts)] == texts
        else:
            with pytest.raises(tokendrop.Error, match=expected["words"]) as error:
                translate(address, texts)
            assert error.value.code == expected["code"]
            assert error.value.text == expected.get("text")
    assert sent == case["sent"]


def test_a_text_that_is_not_unicode_is_named_before_any_is_sent():
    with (
        scripted({}, messages, details) as (address, sent),
        pytest.raises(tokendrop.Error, match="text 2 is not valid UTF-8"),
    ):
        waiting(address, [DOG, "caf\udce9"])
    assert sent == []


def test_a_full_queue_is_retried(tmp_path):
    texts = lines(SOURCE.read_text())
    with (
        Server(tmp_path, *MODEL, "--max-queued", 1) as server,
        ThreadPoolExecutor(8) as pool,
    ):
        client = tokendrop.Client(server.address)
        assert (
            list(pool.map(client.translate, [texts] * 8))
            == [client.translate(texts)] * 8
        )
    assert "RESOURCE_EXHAUSTED" in server.log


def test_a_first_call_that_a_replica_drops_is_tried_again():
    with dropping_first_call() as (address, calls), tokendrop.Client(address) as client:
        assert list(client.models()) == []
    assert len(calls) == 2


def test_replicas_share_the_calls_and_may_restart(tmp_path):
    with (
        Server(tmp_path, *MODEL) as one,
        Server(tmp_path, *MODEL) as two,
        ThreadPoolExecutor() as pool,
    ):
        client = tokendrop.Client(f"ipv4:{one.address},{two.address}", retry_for=120)
        wait_until(
            lambda: (
                client.translate(DOG) and all("Translate" in s.log for s in (one, two))
            )
        )
        for server in (one, two):
            os.kill(server.process.pid, signal.SIGKILL)
            server.process.wait()
        waiting = pool.submit(client.translate, DOG)
        with Server(tmp_path, *MODEL, listen=one.address):
            assert waiting.result().text == HUND


def test_both_clients_have_the_same_methods():
    def methods(kind):
        found = inspect.getmembers(kind, inspect.isfunction)
        return {name: inspect.signature(f) for name, f in found if name[0] != "_"}

    assert methods(tokendrop.AsyncClient) == methods(tokendrop.Client)


def test_the_asynchronous_client_gives_the_same_results_and_errors(tmp_path):
    (tmp_path / "token").write_text("secret")
    flags = ["--token-file", tmp_path / "token", "--max-texts", 20, "--max-queued", 1]
    texts, seen = lines(SOURCE.read_text()), []

    async def compare(ours, other):
        async with ours:
            assert await ours.models() == other.models()
            assert await ours.translate(DOG, beam=2) == other.translate(DOG, beam=2)
            together = await asyncio.gather(*(ours.translate(texts) for _ in range(8)))
            assert together == [other.translate(texts)] * 8
            report = await ours.noisy_eval(
                [DOG], [HUND], variants=2, on_progress=seen.append
            )
            assert report == other.noisy_eval([DOG], [HUND], variants=2)
            with pytest.raises(tokendrop.Error, match="NOT_FOUND: no model is named"):
                await ours.noisy_eval([DOG], model="other")

            started = asyncio.Event()
            long = asyncio.create_task(
                ours.noisy_eval(
                    texts, variants=1000, on_progress=lambda _: started.set()
                )
            )
            await started.wait()
            long.cancel()
            await asyncio.to_thread(wait_until, lambda: "CANCELLED" in server.log)

    with Server(tmp_path, *MODEL, *flags) as server:
        kinds = (tokendrop.AsyncClient, tokendrop.Client)
        asyncio.run(compare(*(kind(server.address, token="secret") for kind in kinds)))
    assert seen[-1].sentences_done == 1
    assert "RESOURCE_EXHAUSTED" in server.log


def test_the_client_alone_says_that_it_has_no_engine():
    with pytest.raises(ImportError, match="client alone"):
        tokendrop.Engine(TOKEN_DROP)
