"""Small callers beside the largest requests, stalled readers, cancellations, reloads.

The seed decides what each caller sends, and what becomes of it.
"""

import functools
import multiprocessing
import os
import random
import re
import signal
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc

from bench.largest_requests import Request, largest_requests
from bench.load import Load, Outcomes, p99_ms
from bench.programs import BUNDLED, ROOT, Server, megabytes, read_lines, serving

SMALL_CALLERS = 8
LARGE_CALLERS = 4
MOST_P99_MS = 250
SECONDS_TO_EXIT = 2  # After the grace period; see docs/serving.md.
MANIFEST = (ROOT / "docker/kubernetes/base/deployment.yaml").read_text()


def from_manifest(pattern: str) -> int:
    return int(re.findall(pattern, MANIFEST)[0])


def send(channel: Any, request: Request, payload: bytes, timeout: float) -> Any:
    method = "/tokendrop.v1.TranslationService/" + request.rpc
    if request.rpc == "Translate":
        return channel.unary_unary(method).future(payload, timeout=timeout)
    return channel.unary_stream(method)(payload, timeout=timeout)


def outcome_of(call: Any, request: Request) -> str:
    """Starts with "wrong" unless the server may end `request` in that way."""
    code = call.code().name
    details = dict(call.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    if b"RetryInfo" in details:
        return "told to retry"
    ends = ["INVALID_ARGUMENT" if request.is_too_large else "OK"]
    if code in [*ends, "CANCELLED", "DEADLINE_EXCEEDED"]:
        return str(code)
    return f"wrong: {request.name}: {code} {call.details()}"


def send_large_calls(
    address: str, lines: list[str], end: float, seed: int
) -> Counter[str]:
    """Until `end`, by time.monotonic. Its last calls are left to the server's end."""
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


def send_small_calls(load: Load, end: float, seed: int) -> Outcomes:
    outcomes = Outcomes()

    def caller(number: int) -> None:
        rng, stub = random.Random(f"{seed} small {number}"), load.server.stub()
        while time.monotonic() < end:
            outcomes.add(*load.send(stub, rng.randrange(10**6), rng.randint(1, 3)))
            time.sleep(rng.expovariate(5))

    with ThreadPoolExecutor(SMALL_CALLERS) as pool:
        list(pool.map(caller, range(SMALL_CALLERS)))
    return outcomes


def send_reloads(server: Server, end: float, seed: int) -> int:
    rng, count = random.Random(f"{seed} reloads"), 0
    while time.monotonic() + (pause := rng.uniform(2, 10)) < end:
        time.sleep(pause)
        os.kill(server.pid, signal.SIGHUP)
        count += 1
    return count


def terminate(server: Server) -> tuple[float, bool]:
    """The seconds that it takes to exit, and whether its code is 0."""
    start = time.monotonic()
    os.kill(server.pid, signal.SIGTERM)
    ended = os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
    is_clean = ended is not None and ended.si_status == 0
    return time.monotonic() - start, is_clean


def run(data: Path | None, seconds: float, seed: int) -> None:
    """Exits with an error if the server misses a target."""
    most_megabytes = 1024 * from_manifest(r"memory: (\d+)Gi")
    delay, grace = from_manifest(r"--shutdown-delay=(\d+)"), min(25, seconds / 6)
    threads = from_manifest(r'cpu: "(\d+)"')
    flags = [f"--shutdown-delay={delay}", f"--shutdown-grace={grace}"]
    flags += [f"--threads={threads}", f"--stall-timeout={min(30, seconds / 10)}"]
    # Large messages would hold up the small callers' interpreter.
    apart = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with apart, serving(BUNDLED, *flags) as server, ThreadPoolExecutor(1) as pool:
        load = Load(server, read_lines(data, "multi30k/test2016", "en"))
        end = time.monotonic() + seconds
        large = apart.submit(send_large_calls, server.address, load.texts, end, seed)
        reloads = pool.submit(send_reloads, server, end, seed)
        small = send_small_calls(load, end, seed)
        peak = megabytes(server.pid)
        endless = load.long_call("NoisyEval")
        took, is_clean = terminate(server)
        endless.cancel()
        outcomes = large.result()
    print(f"Soak for {seconds:.0f} s with seed {seed}, and {reloads.result()} reloads")
    targets = {
        f"small calls: {len(small.right)} right, {len(small.refused)} refused, "
        f"{len(small.wrong)} wrong {small.wrong[:3]}": not small.refused + small.wrong,
        f"their p99: {p99_ms(small.right):.0f} ms of at most {MOST_P99_MS}; the "
        f"slowest took {1000 * max(small.right):.0f} ms": p99_ms(small.right)
        < MOST_P99_MS,
        f"large calls: {dict(outcomes)}": not any("wrong" in key for key in outcomes),
        f"peak memory: {peak:.0f} MB of at most {most_megabytes}": peak
        < most_megabytes,
        f"SIGTERM: exit after {took:.1f} s, with a delay of {delay} and a grace of "
        f"{grace:.0f}": is_clean and took < delay + grace + SECONDS_TO_EXIT,
    }
    for text, is_met in targets.items():
        print(f"  {text}{'' if is_met else '  MISSED'}")
    if not all(targets.values()):
        raise SystemExit("the soak missed a target")
