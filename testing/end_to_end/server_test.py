"""The server as outside clients and operators see it."""

import http.client
import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from testing.support.certificates import make_certificate
from testing.support.programs import (
    BASELINE,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    Server,
    grpcurl,
    lines,
    refusal,
    report,
    run,
    tokendrop,
    wait_until,
)

SERVICE = "tokendrop.v1.TranslationService/"
EXAMPLE = {
    "source": "A dog runs on the beach.",
    "references": ["Ein Hund rennt am Strand."],
}


def translate(address, *flags, **options):
    return tokendrop(
        "translate", "--server", address, *flags, stdin=SOURCE.read_text(), **options
    )


def test_grpcurl_needs_no_proto_file(server):
    [listed] = grpcurl(server.address, SERVICE + "ListModels")
    assert [model["name"] for model in listed["models"]] == ["baseline", "token-drop"]

    [answer] = grpcurl(
        server.address,
        SERVICE + "Translate",
        {"model": "baseline", "texts": ["A dog runs.\nA cat sleeps.", ""]},
    )
    first, blank = answer["translations"]
    assert first["text"].startswith("Ein Hund rennt.\n")
    assert first["score"] < 0
    assert blank == {"finish_reason": "FINISH_REASON_EMPTY_SOURCE"}

    request = {
        "model": "baseline",
        "compare_with": ["token-drop"],
        "examples": [EXAMPLE],
    }
    *progress, last = grpcurl(server.address, SERVICE + "NoisyEval", request)
    assert progress[-1]["progress"] == {"sentences_done": "2", "sentences_total": "2"}
    assert "variants:100|seed:1|beam:4|tok:13a" in last["report"]["signature"]
    old, new = (system["results"] for system in last["report"]["systems"])
    assert [cell["rate"] for cell in new] == [0, 0.05, 0.1, 0.15]
    assert new[3]["difference"]["bleu"] == pytest.approx(
        new[3]["bleu"] - old[3]["bleu"]
    )

    assert grpcurl(server.address, "grpc.health.v1.Health/Check") == [
        {"status": "SERVING"}
    ]


@pytest.mark.parametrize(
    ("method", "fields", "words"),
    [
        ("Translate", {"model": str(BASELINE)}, "NotFound"),
        ("Translate", {"options": {"target_language": "fr"}}, "does not translate"),
        ("Translate", {"options": {"beam": 0}}, "beam must be between"),
        ("Translate", {"texts": [""] * 10001}, "--max-texts is 10000"),
        ("NoisyEval", {"examples": []}, "no examples"),
        (
            "NoisyEval",
            {"examples": [EXAMPLE, {"source": "a"}]},
            "examples[1] has 0 references",
        ),
        ("NoisyEval", {"examples": [{"index": 1}, {}]}, "already taken"),
        ("NoisyEval", {"options": {"rates": [1.5]}}, "rate must be between 0 and 1"),
        ("NoisyEval", {"options": {"variants": 1001}}, "--max-variants is 1000"),
        ("NoisyEval", {"options": {"unit": "byte"}}, "unknown unit"),
        (
            "NoisyEval",
            {"examples": [{}] * 13000, "options": {"variants": 1000}},
            "--max-noisy-inputs",
        ),
    ],
)
def test_a_bad_request_gets_a_clear_status(server, method, fields, words):
    usual = {"model": "baseline"} | (
        {"examples": [EXAMPLE]} if method == "NoisyEval" else {}
    )
    error = grpcurl(server.address, SERVICE + method, usual | fields)
    assert words in error
    assert "InvalidArgument" in error or "NotFound" in error
    assert tokendrop("health", "--server", server.address) == "SERVING\n"


def test_noise_by_piece_is_its_own_run(system):
    flags = [*system, *SAMPLE, "--variants", 3, "--rates", "0,0.3"]
    word, piece = (
        report(*flags, "--unit", unit)["systems"][0]["results"]
        for unit in ("word", "piece")
    )
    assert word[0]["bleu"] == piece[0]["bleu"]
    assert word[1]["bleu"] != piece[1]["bleu"]
    assert piece[1]["replaced_fraction"] == pytest.approx(0.3, abs=0.04)


def test_a_port_in_use_is_an_error(server):
    flags = ["--model", BASELINE, "--listen", server.address]
    assert "cannot listen" in refusal("tokendrop-server", *flags, code=1)


def test_a_proxy_variable_does_not_catch_loopback_calls(server):
    # The proxy named is the server itself, which is none.
    env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    assert translate(
        server.address + "#baseline",
        env=env | {"https_proxy": "http://" + server.address},
    )


def test_overload_is_refused_and_retried_with_no_wrong_answer(tmp_path, system):
    expected = translate(system[1])
    flags = ["--model", TOKEN_DROP, "--max-queued", 5, "--threads", 1]
    with Server(tmp_path, *flags) as server, ThreadPoolExecutor(12) as pool:
        assert set(pool.map(translate, [server.address] * 12)) == {expected}
    assert "RESOURCE_EXHAUSTED" in server.log


def test_metrics_and_log_hold_no_text(tmp_path):
    with Server(
        tmp_path, "--model", BASELINE, "--metrics-listen", "127.0.0.1:0"
    ) as server:
        translate(server.address)
        grpcurl(server.address, SERVICE + "Translate", {"model": "raincoat"})
        connection = http.client.HTTPConnection(server.side_address("metrics"))
        connection.request("GET", "/metrics")
        metrics = connection.getresponse().read().decode()
    assert (
        'tokendrop_requests_total{model="baseline",rpc="Translate",status="OK"}'
        in metrics
    )
    assert (
        'tokendrop_requests_total{model="",rpc="Translate",status="NOT_FOUND"} 1'
        in metrics
    )
    for name in (
        "request_seconds_bucket",
        "queue_seconds_bucket",
        "batch_rows_bucket",
        "tokens_total",
        "model_info",
    ):
        assert f"tokendrop_{name}{{" in metrics
    entries = [json.loads(line) for line in lines(server.log) if line.startswith("{")]
    assert sum(entry["items"] for entry in entries) == 40
    assert "raincoat" in SOURCE.read_text()
    assert "raincoat" not in server.log + metrics


def test_sighup_reloads_and_a_bad_checkpoint_leaves_the_old(tmp_path, system):
    folder = shutil.copytree(BASELINE, tmp_path / "model")
    with Server(tmp_path, "--model", folder) as server, ThreadPoolExecutor(2) as pool:
        old, new = translate(server.address), translate(system[1])
        os.truncate(folder / "model.safetensors", 10)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "the reload failed for 1 of 1 models" in server.log)
        assert "keeping the old model" in server.log
        assert "reloaded" not in server.log
        assert translate(server.address) == old != new

        shutil.copytree(TOKEN_DROP, folder, dirs_exist_ok=True)
        during = [pool.submit(translate, server.address) for _ in range(8)]
        server.process.send_signal(signal.SIGHUP)
        # A run that the reload falls into must stop, and say why.
        for error in filter(None, (call.exception() for call in during)):
            assert "the model changed during the run" in str(error)
        assert {c.result() for c in during if not c.exception()} <= {old, new}
        wait_until(lambda: "reloaded" in server.log)
        assert translate(server.address) == new


def test_sigterm_turns_health_off_and_finishes_running_calls(tmp_path):
    flags = [
        "--model",
        BASELINE,
        "--health-listen",
        "127.0.0.1:0",
        "--shutdown-grace",
        300,
    ]
    examples = [{"source": line} for line in lines(SOURCE.read_text())[:20]]
    with Server(tmp_path, *flags) as server:
        health = server.side_address("health")
        assert tokendrop("health", "--server", health) == "SERVING\n"
        call = [
            "grpcurl",
            "-plaintext",
            "-d",
            json.dumps({"examples": examples}),
            server.address,
            SERVICE + "NoisyEval",
        ]
        with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as client:
            client.stdout.readline()
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: "shutting down" in server.log)
            assert run("tokendrop", "health", "--server", health, code=1).stdout == ""
            assert '"report"' in client.stdout.read()
        assert client.returncode == 0
        assert server.process.wait() == 0


def test_tls_and_token_refusals_say_which(tmp_path):
    def make(name):
        pem, key = make_certificate(tmp_path, name)
        (tmp_path / name).write_text(f"token-of-{name}\n")
        return ["--tls-cert", pem, "--tls-key", key]

    ours, theirs = make("server"), make("client")
    trust, token = ["--tls-ca", ours[1]], ["--token-file", tmp_path / "server"]
    with Server(
        tmp_path, "--model", BASELINE, *ours, "--tls-client-ca", theirs[1], *token
    ) as server:
        assert translate(server.address, *trust, *theirs, *token)
        for flags, words in [
            ([*trust, *theirs, "--token-file", tmp_path / "client"], "token is wrong"),
            ([*trust, *theirs], "needs a bearer token"),
            ([*trust, *token], "needs a client certificate"),
            ([*trust, *ours, *token], "did not accept the client certificate"),
            (["--tls-ca", theirs[1], *theirs, *token], "certificate is not trusted"),
            (token, "hung up on plaintext"),
        ]:
            assert words in refusal(
                "tokendrop", "models", "--server", server.address, *flags, code=1
            )
    assert "is not the key of" in refusal(
        "tokendrop-server", "--model", BASELINE, *ours[:2], *theirs[2:]
    )


def test_a_glossary_belongs_to_the_model_before_it_and_is_reloaded(tmp_path):
    terms = tmp_path / "terms.tsv"
    terms.write_text("dog\tDackel\n")
    flags = ["--model", f"with={TOKEN_DROP}", "--glossary", terms]
    with Server(tmp_path, *flags, "--model", f"without={TOKEN_DROP}") as server:

        def dog(model):
            system = ["--server", f"{server.address}#{model}"]
            return tokendrop("translate", *system, stdin="A dog runs.")

        assert "Dackel" in dog("with")
        assert "Hund" in dog("without")
        [listed] = grpcurl(server.address, SERVICE + "ListModels")
        assert len({model["model_hash"] for model in listed["models"]}) == 2

        terms.write_text("dog\tPudel\n")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded" in server.log)
        assert "Pudel" in dog("with")
