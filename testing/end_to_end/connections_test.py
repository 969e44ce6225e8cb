"""Idle, pipelined and foreign connections, on every port."""

import http.client
import json
import os
import re
import resource
import select
import socket
import ssl
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from testing.support.calls import DOG, HUND, channel
from testing.support.certificates import make_certificate
from testing.support.programs import SOURCE, lines, wait_until
from testing.support.web import WebServer, head

ONE = json.dumps({"texts": [DOG]})
HEALTH = ["--health-listen", "127.0.0.1:0"]
SERVING = b"\x08\x01"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    flags = ["--allow-origin", "https://friend.example", "--max-evaluations", 1]
    with WebServer(tmp_path_factory.mktemp("web"), *flags) as server:
        yield server


def connect(address):
    host, port = address.removeprefix("http://").split(":")
    return socket.create_connection((host, port), timeout=60)


def all_that_comes(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b"")).decode()


def is_closed(connection):
    waiting = select.poll()
    waiting.register(connection, select.POLLRDHUP)
    return bool(waiting.poll(0))


def health(address):
    with channel(address) as own:
        check = own.unary_unary("/grpc.health.v1.Health/Check")
        return check(b"", timeout=60, wait_for_ready=True)


def threads_of(server):
    return list(Path(f"/proc/{server.pid}/task").iterdir())


@pytest.mark.parametrize("has_tls", [False, True], ids=["plain", "tls"])
def test_pipelined_requests_are_answered_in_order(tmp_path, has_tls):
    pem, key = make_certificate(tmp_path, "server")
    flags = ["--tls-cert", pem, "--tls-key", key] * has_tls
    bodies = [json.dumps({"texts": [number]}) for number in ("111", "222", "333")]
    first, second, third = (f"{head(body)}{body}".encode() for body in bodies)
    with WebServer(tmp_path, *flags) as web, ExitStack() as stack:
        peer = stack.enter_context(web.send(""))
        if has_tls:
            context = ssl.create_default_context(cafile=pem)
            peer = context.wrap_socket(peer, server_hostname="127.0.0.1")
        peer.sendall(first + second)
        answers = stack.enter_context(peer).recv(1 << 16).decode()
        peer.sendall(third.replace(b"Host", b"Connection: close\r\nHost"))
        answers += all_that_comes(peer)
    assert re.findall(r'"text":"(\d+)"', answers) == ["111", "222", "333"]


def test_the_unread_body_of_a_refused_request_is_no_request(web):
    inner = "GET /v1/models HTTP/1.1\r\nHost: localhost\r\n\r\n"
    for start in (head(inner, "/nowhere"), head(inner).replace("POST", "OPTIONS")):
        with web.send(start + inner) as peer:
            answers = all_that_comes(peer)
        assert (answers.count("HTTP/1.1"), "Connection: close" in answers) == (1, True)


def test_a_head_past_its_limit_is_refused(web):
    with web.send("GET / HTTP/1.1\r\n" + "Cookie: a\r\n" * 10_000) as peer:
        assert all_that_comes(peer).startswith("HTTP/1.1 431")


def test_a_refusal_keeps_its_connection_and_large_calls_leave_its_priority(web):
    examples = [{"source": f"{DOG} {i}"} for i in range(1000)]
    with closing(http.client.HTTPConnection("127.0.0.1", web.port)) as peer:

        def status_of(path, body):
            peer.request("POST", path, json.dumps(body))
            response = peer.getresponse()
            assert response.read()
            assert not response.will_close
            return response.status

        def lowered():
            with suppress(ProcessLookupError):
                return any(
                    os.getpriority(os.PRIO_PROCESS, int(thread.name)) > os.nice(0)
                    for thread in threads_of(web)
                )
            return True

        assert status_of("/v1/translate", {"texts": ["1" * 100_000]}) == 200
        wait_until(lambda: not lowered())
        assert not is_closed(peer.sock)
        running = web.evaluate(*examples)
        next(running)
        assert status_of("/v1/noisy-eval", {"examples": examples[:1]}) == 429
        running.cancel()
        assert status_of("/v1/translate", {"texts": [DOG]}) == 200


def test_no_call_starts_on_a_busy_connection_after_sigterm(tmp_path):
    long = json.dumps({"texts": lines(SOURCE.read_text()) * 10})
    with WebServer(tmp_path, grace=300) as web:
        steps = web.steps()
        with (
            web.send(head(long) + long + (head(ONE) + ONE) * 3) as busy,
            web.send("POST /v1/tr") as begun,
            web.send("") as idle,
        ):
            wait_until(lambda: web.steps() > steps)
            web.process.terminate()
            assert (idle.recv(1), begun.recv(1)) == (b"", b"")
            answers = all_that_comes(busy)
        assert web.process.wait(60) == 0
    assert re.findall(r"HTTP/1.1 \d+", answers) == ["HTTP/1.1 200"]
    assert "Connection: close" in answers
    assert [call["status"] for call in web.requests()] == ["OK"]


@pytest.mark.parametrize(
    ("hard_limit", "crowded"),
    [
        (4096, "gRPC"),
        (1024, "gRPC"),
        (1024, "health"),
        (1024, "HTTP"),
        (1024, "metrics"),
    ],
)
def test_a_crowd_on_one_port_leaves_files_for_the_others(tmp_path, hard_limit, crowded):
    ours = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (ours, ours))
    launcher = ["prlimit", f"--nofile=1024:{hard_limit}"]
    with WebServer(tmp_path, *HEALTH, launcher=launcher) as web, ExitStack() as crowd:
        address = web.address if crowded == "gRPC" else web.side_address(crowded)
        for _ in range(1100):
            crowd.enter_context(connect(address))
        if crowded != "health":
            assert health(web.side_address("health")) == SERVING
        if crowded != "gRPC" or hard_limit > 1024:
            assert web.translate(DOG) == HUND
        assert HUND in web.ask("/v1/translate", ONE).text
        assert web.steps() > 0
        assert len(os.listdir(f"/proc/{web.pid}/fd")) < hard_limit * 7 / 8


def test_silent_peers_of_grpc_lose_their_places(tmp_path):
    launcher, flags = ["prlimit", "--nofile=256:256"], [*HEALTH, "--stall-timeout", 1]
    with WebServer(tmp_path, *flags, launcher=launcher) as web, ExitStack() as stack:
        addresses = [web.address, web.side_address("health")]
        crowd = [stack.enter_context(connect(each)) for each in addresses * 100]
        wait_until(lambda: all(map(is_closed, crowd)))
        assert [health(address) for address in addresses] == [SERVING] * 2


def test_idle_connections_make_way_and_cost_no_work(web):
    def wakings(threads):
        pattern = re.compile(r"\nvoluntary_ctxt_switches:\s*(\d+)")
        return sum(int(pattern.search((t / "status").read_text())[1]) for t in threads)

    with ExitStack() as stack:
        metrics = web.side_address("metrics")
        idle = [stack.enter_context(connect(metrics)) for _ in range(100)]
        assert web.steps() >= 0
        assert (is_closed(idle[0]), is_closed(idle[-1])) == (True, False)

        before = set(threads_of(web))
        for _ in range(200):
            stack.enter_context(connect(web.url))
        wait_until(lambda: len(set(threads_of(web)) - before) >= 200)
        time.sleep(0.2)  # In which a loop that polls would wake each of them often.
        assert wakings(set(threads_of(web)) - before) < 200 * 5


def test_past_the_limit_only_a_connection_that_waits_for_its_peer_is_closed(tmp_path):
    examples = [{"source": f"{DOG} {i}"} for i in range(1000)]
    long = json.dumps({"examples": examples})
    with WebServer(tmp_path, "--max-http-connections", 1) as web:
        steps = web.steps()
        with web.send("GET /") as stalled:
            working = web.send(head(long, "/v1/noisy-eval") + long)
            wait_until(lambda: is_closed(stalled) and web.steps() > steps)
        with working, web.send("") as newcomer:
            assert newcomer.recv(1) == b""
            assert not is_closed(working)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "other.example:PORT"}, 403),
        ({"Host": "localhost.other.example:PORT"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "other.example:PORT", "X-Forwarded-For": "192.0.2.1"}, 403),
        ({"Host": "other.example", "X-Forwarded-For": "192.0.2.1"}, 200),
        ({"Host": "Friend.example:PORT"}, 200),
        ({"Host": "LOCALHOST:9"}, 200),
        ({"Host": "app.localhost:PORT"}, 200),
        ({"Host": "[::1]"}, 200),
    ],
    ids=str,
)
def test_on_loopback_a_foreign_name_is_refused(web, headers, status):
    own = {k: v.replace("PORT", str(web.port)) for k, v in headers.items()}
    assert web.ask("/v1/models", headers=own).status == status


def test_the_metrics_port_refuses_a_foreign_name_too(web):
    peer = http.client.HTTPConnection(web.side_address("metrics"), timeout=60)
    with closing(peer):
        peer.request("GET", "/metrics", headers={"Host": "other.example"})
        assert peer.getresponse().status == 403
