"""The callers of the soak test. Each goes on until `end`, by time.monotonic."""

import functools
import http.client
import itertools
import json
import random
import socket
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from typing import Any

import grpc

from bench.largest_requests import MESSAGE_BYTES, Request, largest_requests
from bench.load import Load, Outcomes
from bench.programs import Server
from bench.stubs import messages

SMALL_CALLERS = 8  # Every other one calls over HTTP.
LARGE_CALLERS = 4
# Their path, their size and their number.
STALLED_UPLOADS = [("/v1/translate", MESSAGE_BYTES, 8), ("/translate", 1 << 20, 256)]


def send(channel: Any, request: Request, payload: bytes, timeout: float) -> Any:
    method = "/tokendrop.v1.TranslationService/" + request.rpc
    if request.rpc == "Translate":
        return channel.unary_unary(method).future(payload, timeout=timeout)
    return channel.unary_stream(method)(payload, timeout=timeout)


def invites_a_retry(call: Any) -> bool:
    details = dict(call.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    return b"RetryInfo" in details


def outcome_of(call: Any, request: Request) -> str:
    """Starts with "wrong" unless the server may end `request` in that way."""
    code = call.code().name
    if invites_a_retry(call):
        return "told to retry"
    ends = ["INVALID_ARGUMENT" if request.is_too_large else "OK"]
    if code in [*ends, "CANCELLED", "DEADLINE_EXCEEDED"]:
        return str(code)
    return f"wrong: {request.name}: {code} {call.details()}"


def send_large_calls(
    address: str, lines: list[str], end: float, seed: int
) -> Counter[str]:
    """Gives up the largest requests, but leaves its last to the server's end."""
    requests = largest_requests(lines)
    payload_of = functools.cache(lambda request: request.make())
    longest = (end - time.monotonic()) / 10
    # With a window that does not grow, an unread stream soon stalls.
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    options += [("grpc.http2.bdp_probe", 0), ("grpc.max_receive_message_length", -1)]

    def caller(number: int) -> list[str]:
        rng = random.Random(f"{seed} large {number}")
        channel = grpc.insecure_channel(address, options)
        outcomes, unread = [], []
        while time.monotonic() < end:
            request, fate = (
                rng.choice(requests),
                rng.choice(["read", "cancel", "stall"]),
            )
            seconds = rng.uniform(0, longest)
            timeout = seconds if fate == "read" else 3600
            call = send(channel, request, payload_of(request), timeout)
            try:
                if request.rpc == "NoisyEval" and fate == "read":
                    list(call)
                call.result(timeout=None if fate == "read" else seconds)
            except (grpc.RpcError, grpc.FutureTimeoutError):
                pass
            if fate == "stall" and request.name == "a long stream":
                unread.append(call)
                outcomes.append("left unread")
            elif call.done() or time.monotonic() < end:
                call.cancel()
                outcomes.append(outcome_of(call, request))
            time.sleep(0.1)
        return outcomes

    with ThreadPoolExecutor(LARGE_CALLERS) as pool:
        return sum(map(Counter, pool.map(caller, range(LARGE_CALLERS))), Counter())


@dataclass
class Patience:
    """What became of one kind of large call whose caller waits."""

    seconds: list[float] = field(default_factory=list)  # With their retries.
    retries: int = 0
    failures: list[str] = field(default_factory=list)


def send_patient_calls(
    server: Server, lines: list[str], count: int, end: float
) -> dict[str, Patience]:
    """One call of each RPC after another, of `count` sentences and with no deadline."""
    stub, texts = server.stub(), list(itertools.islice(itertools.cycle(lines), count))
    translation = messages.TranslateRequest(texts=texts)
    document = messages.TranslateDocumentRequest(
        content="\n".join(texts).encode(), format="text"
    )
    evaluation = messages.NoisyEvalRequest(
        examples=[{"source": text} for text in texts[: count // 10]],
        options={"rates": [0.1], "variants": 10},
    )

    def evaluate() -> None:
        done = 0
        try:
            for message in stub.NoisyEval(evaluation):
                done = max(done, message.progress.sentences_done)
        except grpc.RpcError as error:
            if done > 0:
                raise RuntimeError(f"after {done} sentences: {error}") from None
            raise

    def caller(call: Callable[[], Any]) -> Patience:
        patience, start = Patience(), time.monotonic()
        while start < end:
            try:
                call()
                patience.seconds.append(time.monotonic() - start)
            except (grpc.RpcError, RuntimeError) as error:
                if isinstance(error, grpc.RpcError) and invites_a_retry(error):
                    patience.retries += 1
                    time.sleep(0.5)
                    continue
                patience.failures.append(str(error))
            time.sleep(1)
            start = time.monotonic()
        return patience

    calls: dict[str, Callable[[], Any]] = {
        "Translate": lambda: stub.Translate(translation),
        "TranslateDocument": lambda: stub.TranslateDocument(document),
        "NoisyEval": evaluate,
    }
    with ThreadPoolExecutor(len(calls)) as pool:
        return dict(zip(calls, pool.map(caller, calls.values()), strict=True))


def stall_uploads(address: str, end: float) -> int:
    """Sends all but the end of some bodies, anew every 20 s. Gives their number."""
    host, port = address.split(":")
    body, count = memoryview(b" " * MESSAGE_BYTES), 0
    while (start := time.monotonic()) < end:
        with ExitStack() as stalled:
            for path, size, copies in STALLED_UPLOADS:
                head = f"POST {path} HTTP/1.1\r\nHost: {address}\r\n"
                head += (
                    f"Content-Type: application/json\r\nContent-Length: {size}\r\n\r\n"
                )
                for _ in range(copies):
                    with suppress(OSError):  # The server may refuse it.
                        upload = socket.create_connection((host, int(port)), timeout=1)
                        stalled.enter_context(upload).sendall(head.encode())
                        upload.sendall(body[: size - 100])
                        count += 1
            time.sleep(max(0, min(start + 20, end) - time.monotonic()))
    return count


def call_over_http(load: Load, first: int, count: int, outcomes: Outcomes) -> None:
    chosen = [i % len(load.texts) for i in range(first, first + count)]
    body = json.dumps({"texts": [load.texts[i] for i in chosen]})
    start = time.perf_counter()
    with closing(http.client.HTTPConnection(str(load.server.http_address))) as web:
        web.request("POST", "/v1/translate", body.encode())
        response = web.getresponse()
        answer = json.load(response)
    texts = [entry["text"] for entry in answer.get("translations", [])]
    if response.status == http.HTTPStatus.TOO_MANY_REQUESTS:
        outcomes.refused.append(time.perf_counter() - start)
    elif texts == [load.expected[i][0] for i in chosen]:
        outcomes.right.append(time.perf_counter() - start)
    else:
        outcomes.wrong.append(f"{response.status} {answer}")


def send_small_calls(load: Load, pause: float, end: float, seed: int) -> Outcomes:
    """`pause` is the mean of the seconds between a caller's calls."""
    outcomes = Outcomes()

    def caller(number: int) -> None:
        rng, stub = random.Random(f"{seed} small {number}"), load.server.stub()
        while time.monotonic() < end:
            first, count = rng.randrange(10**6), rng.randint(1, 3)
            if number % 2:
                call_over_http(load, first, count, outcomes)
            else:
                outcomes.add(*load.send(stub, first, count))
            time.sleep(rng.expovariate(1 / pause))

    with ThreadPoolExecutor(SMALL_CALLERS) as pool:
        list(pool.map(caller, range(SMALL_CALLERS)))
    return outcomes
