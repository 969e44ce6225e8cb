"""No peer, log or file that stalls holds up the server or its client.

Nothing here is timed. What used to stall would outlast a test's generous wait.
"""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import struct
import subprocess
import threading

import grpc
import pytest

from bench import programs
from bench.stubs import messages, services
from testing.support.calls import DOG, HUND, METRICS, CalledServer, channel
from testing.support.certificates import make_certificate
from testing.support.programs import (
    TOKEN_DROP,
    command,
    lines,
    refusal,
    wait_until,
)

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@contextlib.contextmanager
def started(*words, **options):
    with subprocess.Popen(command(*words), **PIPES, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_log_that_nobody_reads_loses_lines_and_stops_nothing():
    # A long name makes long lines.
    flags = ["--model", f"{'m' * 5000}={TOKEN_DROP}", "--listen", "127.0.0.1:0"]
    with started("tokendrop-server", *flags, *METRICS, "--shutdown-delay=0") as process:
        address = process.stdout.readline().split()[-1]
        metrics = next(x for x in process.stderr if "metrics on" in x).split()[-1]
        server = programs.Server(address, process.pid, metrics)
        stub = server.stub()
        for text in [""] * 600 + [DOG]:
            reply = stub.Translate(messages.TranslateRequest(texts=[text]), timeout=30)
        assert reply.translations[0].text == HUND
        assert 100 < server.metric("log_lines_dropped_total") < 600
        process.terminate()
        assert process.wait(30) == 0


def test_a_stream_that_nobody_reads_gives_up_its_slot(tmp_path):
    # Its counts hold these texts, which are more than the peer's window takes.
    rng = random.Random(1)
    examples = [{"source": str(rng.getrandbits(10_000))} for _ in range(300)]
    request = messages.NoisyEvalRequest(
        examples=examples, options={"rates": [0], "variants": 1, "return_texts": True}
    )
    flags = ["--max-evaluations", 1, "--stall-timeout", 0.5]
    with CalledServer(tmp_path, *flags) as server:
        narrow = channel(server.address, ("grpc.http2.bdp_probe", 0))
        unread = services.TranslationServiceStub(narrow).NoisyEval(request)
        wait_until(lambda: "CANCELLED" in server.log)
        assert list(server.evaluate({"source": DOG}, variants=1))[-1].report.sentences
        unread.cancel()


def test_shutdown_does_not_wait_for_a_health_watch(tmp_path):
    with CalledServer(tmp_path, "--health-listen", "127.0.0.1:0", grace=300) as server:
        watches = [
            channel(address).unary_stream("/grpc.health.v1.Health/Watch")(b"")
            for address in (server.address, server.side_address("health"))
        ]
        assert [next(watch) for watch in watches] == [b"\x08\x01"] * 2  # SERVING
        server.process.terminate()
        assert server.process.wait(30) == 0


def test_the_grace_period_is_kept_while_noise_is_made(tmp_path):
    with CalledServer(tmp_path) as server:
        call = server.evaluate({"source": "word " * 20_000}, noise=["typo"], rates=[1])
        next(call)
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert call.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


def test_a_cancelled_evaluation_stops_making_noise(tmp_path):
    examples = [{"source": f"{i} " + "word " * 2000} for i in range(1000)]
    with CalledServer(tmp_path) as server:
        call = server.evaluate(*examples, noise=["typo"], rates=[1], variants=1000)
        next(call)
        call.cancel()
        wait_until(lambda: "CANCELLED" in server.log)


@pytest.fixture
def slow_model(tmp_path):
    """A model, and a function after which loading it never ends."""
    folder = shutil.copytree(TOKEN_DROP, tmp_path / "model")
    path = folder / "config.json"

    @contextlib.contextmanager
    def stall(start):
        path.unlink()
        os.mkfifo(path)
        # Opening a pipe waits for its reader.
        with start() as process, path.open("w"):
            yield process

    return folder, stall


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_server_that_is_loading(slow_model, number):
    folder, stall = slow_model
    flags = ["--model", folder, "--listen", "127.0.0.1:0"]
    with stall(lambda: started("tokendrop-server", *flags)) as process:
        process.send_signal(number)
        assert process.wait(30) == 0


def test_a_reload_that_hangs_stops_neither_calls_nor_the_end(tmp_path, slow_model):
    folder, stall = slow_model
    with CalledServer(tmp_path, model=folder) as server:
        hang_up = server.process.send_signal
        with stall(lambda: contextlib.nullcontext(hang_up(signal.SIGHUP))):
            assert server.translate(DOG) == HUND
            server.process.terminate()
            assert server.process.wait(30) == 0
        assert "reloaded" not in server.log


@contextlib.contextmanager
def name_server(addresses):
    """Answers every query for an IPv4 address with those now in `addresses`."""

    def answer():
        while (received := listener.recvfrom(512))[0]:
            query, peer = received
            question = query[12 : query.index(0, 12) + 5]
            found = list(addresses) if question[-4:-2] == b"\0\1" else []
            reply = query[:2] + struct.pack(">5H", 0x8180, 1, len(found), 0, 0)
            reply += question
            for address in found:
                reply += struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4)
                reply += socket.inet_aton(address)
            listener.sendto(reply, peer)

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=answer)
        thread.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            listener.sendto(b"", listener.getsockname())
            thread.join()


def test_a_running_client_finds_a_replica_added_to_dns(tmp_path):
    addresses = ["127.0.0.1"]
    direct = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    with (
        CalledServer(tmp_path, "--max-connection-age", 0.5) as old,
        CalledServer(tmp_path, listen=old.address.replace(".1:", ".2:")) as new,
        name_server(addresses) as authority,
    ):
        target = f"dns://{authority}/replicas.test.:{old.address.split(':')[1]}"
        with started(
            "tokendrop", "translate", "--server", target, env=direct
        ) as client:

            def new_one_was_called():
                print(DOG, file=client.stdin, flush=True)
                assert client.stdout.readline() == HUND + "\n"
                return "Translate" in new.log

            assert not new_one_was_called()
            addresses.append("127.0.0.2")
            wait_until(new_one_was_called)


def test_a_call_outlives_the_age_of_its_connection(tmp_path):
    with CalledServer(tmp_path, "--max-connection-age", 0.05) as server:
        assert server.translate(f"{DOG}\n" * 1000) == f"{HUND}\n" * 1000
        assert server.translate(DOG) == HUND
        wait_until(lambda: server.log.count("Translate") == 2)
        calls = [json.loads(line) for line in lines(server.log) if line[0] == "{"]
        assert calls[0]["peer"] != calls[1]["peer"]


@pytest.mark.parametrize(
    ("number", "words"),
    [(signal.SIGSTOP, "it may be frozen"), (signal.SIGKILL, "nothing listens there")],
)
def test_a_client_gives_up_on_a_server_that_is_gone(tmp_path, number, words):
    with CalledServer(tmp_path) as server:
        flags = ["--server", server.address, "--retry-for", 1]
        with started("tokendrop", "translate", *flags) as client:
            print(DOG, file=client.stdin, flush=True)
            assert client.stdout.readline() == HUND + "\n"
            server.process.send_signal(number)
            # Until the signal takes effect, the server's threads may still answer.
            changes = os.WSTOPPED | os.WEXITED | os.WNOWAIT
            os.waitid(os.P_PID, server.process.pid, changes)
            try:
                # The default is 30 seconds.
                error = client.communicate(DOG, timeout=29)[1]
            finally:
                server.process.send_signal(signal.SIGCONT)
        assert client.returncode == 1
        assert words in error


def test_an_expired_certificate_is_called_that(tmp_path):
    dates = ["-not_before", "20200101000000Z", "-not_after", "20200102000000Z"]
    pem, key = make_certificate(tmp_path, "expired", *dates)
    with CalledServer(tmp_path, "--tls-cert", pem, "--tls-key", key) as server:
        flags = ["--server", server.address, "--tls-ca", pem]
        assert "has expired" in refusal("tokendrop", "models", *flags, code=1)
