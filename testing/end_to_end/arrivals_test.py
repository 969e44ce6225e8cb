"""Requests that never finish arriving, and strangers, take nothing from the rest."""

import json
import socket
import struct
from contextlib import ExitStack

import grpc
import pytest

from bench.stubs import messages
from testing.support.calls import channel
from testing.support.programs import wait_until
from testing.support.web import WebServer, head

SERVICE = "tokendrop.v1.TranslationService"
TOKEN = {"Authorization": "Bearer secret"}
LARGE = "1" * 500_000  # Digits are copied, so this costs no decoding.
LIBRE = {"q": LARGE, "source": "en", "target": "de", "api_key": "secret"}


@pytest.fixture
def web(tmp_path):
    (tmp_path / "token").write_text("secret\n")
    flags = ["--token-file", tmp_path / "token", "--stall-timeout", 600]
    with WebServer(tmp_path, *flags) as server:
        yield server


def stall(web, path, size, headers=""):
    """Sends all of a body but its last byte."""
    body = " " * size
    return web.send(head(body, path).replace("Host", f"{headers}Host") + body[:-1])


def stall_a_call(web, token):
    """Begins a gRPC call of 30 MiB, in HTTP/2's own frames."""

    def frame(kind, flags, stream, payload=b""):
        size = len(payload).to_bytes(3)
        return size + struct.pack(">BBI", kind, flags, stream) + payload

    fields = {":method": "POST", ":scheme": "http", ":authority": "localhost"}
    fields |= {":path": f"/{SERVICE}/Translate", "te": "trailers"}
    fields |= {"content-type": "application/grpc", "authorization": f"Bearer {token}"}
    block = "".join(f"\0{chr(len(k))}{k}{chr(len(v))}{v}" for k, v in fields.items())
    peer = socket.create_connection(tuple(web.address.split(":")), timeout=60)
    peer.sendall(
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + frame(4, 0, 0)  # SETTINGS, and then the answer to the server's.
        + frame(4, 1, 0)
        + frame(1, 4, 1, block.encode())  # HEADERS
        + frame(0, 0, 1, struct.pack(">BI", 0, 30 << 20) + b"a" * 1000)  # DATA
    )
    return peer


def ended(web, status):
    return sum(call["status"] == status for call in web.requests())


def large_calls_are_served(web):
    assert web.ask("/v1/translate", {"texts": [LARGE]}, TOKEN).status == 200
    assert web.ask("/translate", LIBRE).status == 200
    assert (
        web.upload("a.txt", LARGE.encode(), after={"api_key": "secret"}).status == 200
    )
    message = messages.TranslateRequest(texts=[LARGE])
    metadata = [("authorization", TOKEN["Authorization"])]
    assert web.stub.Translate(message, metadata=metadata).translations[0].text == LARGE


def test_uploads_that_stall_near_their_end_make_way(web):
    before, header = web.peak_megabytes(), "Authorization: Bearer secret\r\n"
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(stall(web, "/v1/translate", 32 << 20, header))
            for _ in range(12)
        ]
        large_calls_are_served(web)
        assert stalled[0].recv(12) == b"HTTP/1.1 429"
        wait_until(lambda: ended(web, "RESOURCE_EXHAUSTED") >= 4)
        assert web.peak_megabytes() - before < 12 * 32


def test_strangers_hold_little_and_only_what_is_set_apart_for_them(web):
    with ExitStack() as stack:
        header = "Authorization: Bearer secret\r\n"
        known = stack.enter_context(stall(web, "/v1/translate", 100_000, header))
        for path in ["/translate", "/translate_file"] * 128:
            stack.enter_context(stall(web, path, 1 << 20))
        wait_until(lambda: ended(web, "RESOURCE_EXHAUSTED") >= 256 - 32)
        large_calls_are_served(web)
        known.sendall(b" ")
        assert known.recv(12) == b"HTTP/1.1 400"


def test_a_strangers_request_is_neither_parsed_nor_given_a_share(tmp_path):
    (tmp_path / "token").write_text("secret\n")
    flags = ["--token-file", tmp_path / "token", "--max-work-mib", 1]
    with WebServer(tmp_path, *flags) as web:
        wide = json.dumps({"q": [[]] * 200_000, "api_key": "guess"})
        assert web.ask("/translate", wide).status == 403
        assert "--max-work-mib" in web.ask("/translate", wide, TOKEN).text


@pytest.mark.parametrize("start", [b"", b"--edge\r\n"], ids=["preamble", "headers"])
def test_nothing_is_held_unseen_between_the_parts_of_a_form(web, start):
    before = web.peak_megabytes()
    form = {"Content-Type": "multipart/form-data; boundary=edge"}
    assert (
        web.ask("/translate_file", start + b"a: b\r\n" * 5_000_000, form).status == 400
    )
    assert web.peak_megabytes() - before < 10


def test_a_grpc_call_is_refused_or_made_to_give_way_before_it_has_arrived(web):
    with ExitStack() as stack:
        for token in ["guess", "secret"] * 12:
            stack.enter_context(stall_a_call(web, token))
        wait_until(lambda: ended(web, "UNAUTHENTICATED") == 12)
        wait_until(lambda: ended(web, "RESOURCE_EXHAUSTED") == 12 - 8)
        large_calls_are_served(web)


def test_a_grpc_call_that_stalls_is_cut_off(tmp_path):
    flags = ["--stall-timeout", 0.1, "--max-message-mib", 1]
    with WebServer(tmp_path, *flags) as web, stall_a_call(web, "unused"):
        wait_until(lambda: ended(web, "DEADLINE_EXCEEDED") == 1)


def test_a_compressed_message_is_not_unpacked(web):
    before, zeros = web.peak_megabytes(), bytes(50 << 20)
    metadata = [("authorization", TOKEN["Authorization"])]
    for method in ("grpc.health.v1.Health/Check", f"{SERVICE}/Translate"):
        send = channel(web.address).unary_unary(f"/{method}").future
        call = send(zeros, metadata=metadata, compression=grpc.Compression.Gzip)
        assert call.code() == grpc.StatusCode.UNIMPLEMENTED
    assert web.peak_megabytes() - before < 20
