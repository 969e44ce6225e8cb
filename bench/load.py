"""The server under load on loopback: many clients, overload, and cancellation."""

import contextlib
import itertools
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from bench import overload, overload_plot
from bench.programs import BUNDLED, CLIENT, Server, megabytes, read_lines, serving
from bench.stubs import messages

CLIENTS = 64
SECONDS_OF_A_LOAD = 10
T5_FLAGS = ["--precision=int8", "--target-lang=de"]
TEXTS_IN_A_LARGE_CALL = 200

Answer = tuple[str, float]


@dataclass
class Outcomes:
    """How calls ended, with the seconds that each took."""

    right: list[float] = field(default_factory=list)
    refused: list[float] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)

    def add(self, call: Any, expected: list[Answer], start: float) -> None:
        """Waits for `call`."""
        code, seconds = call.code(), time.perf_counter() - start
        if code == grpc.StatusCode.RESOURCE_EXHAUSTED:
            self.refused.append(seconds)
        elif code == grpc.StatusCode.OK and answers(call.result()) == expected:
            self.right.append(seconds)
        else:
            self.wrong.append(f"{code} {call.details()}")


def answers(reply: Any) -> list[Answer]:
    return [(entry.text, entry.score) for entry in reply.translations]


def p99_ms(seconds: list[float]) -> float:
    return 1000 * statistics.quantiles(seconds, n=100, method="inclusive")[-1]


class Load:
    """Sends `texts`, and checks each answer against that of the idle server."""

    def __init__(self, server: Server, texts: list[str]) -> None:
        self.server, self.texts, self.stub = server, texts, server.stub()
        self.expected = answers(
            self.stub.Translate(messages.TranslateRequest(texts=texts))
        )

    def send(
        self, stub: Any, first: int, count: int
    ) -> tuple[Any, list[Answer], float]:
        """The arguments of Outcomes.add."""
        chosen = [i % len(self.texts) for i in range(first, first + count)]
        request = messages.TranslateRequest(texts=[self.texts[i] for i in chosen])
        start = time.perf_counter()
        return (
            stub.Translate.future(request, timeout=300),
            [self.expected[i] for i in chosen],
            start,
        )

    def clients(self, count: int, go_on: Callable[[int], bool]) -> Outcomes:
        """Each sends one sentence after another while `go_on(calls it has made)`."""
        outcomes = Outcomes()

        def client(number: int) -> None:
            stub = self.server.stub()
            for made in itertools.takewhile(go_on, itertools.count()):
                outcomes.add(*self.send(stub, number * 17 + made, 1))

        with ThreadPoolExecutor(count) as pool:
            list(pool.map(client, range(count)))
        return outcomes

    def flood(self, calls: int) -> Outcomes:
        """Sends large calls without waiting for their answers."""
        outcomes = Outcomes()
        for i in range(calls):
            call, expected, sent = self.send(self.stub, i, TEXTS_IN_A_LARGE_CALL)
            call.add_done_callback(partial(outcomes.add, expected=expected, start=sent))
        while len(outcomes.right) + len(outcomes.refused) + len(outcomes.wrong) < calls:
            time.sleep(0.01)
        return outcomes

    def seconds_for_health(self) -> float:
        """With the start of the program that asks. Raises unless it is SERVING."""
        start = time.perf_counter()
        subprocess.check_output([CLIENT, "health", "--server", self.server.address])
        return time.perf_counter() - start

    def long_call(self, rpc: str, timeout: float = 3600) -> Any:
        """One that keeps the server busy for several seconds."""
        texts = list(itertools.islice(itertools.cycle(self.texts), 10_000))
        if rpc == "Translate":
            return self.stub.Translate.future(
                messages.TranslateRequest(texts=texts), timeout=timeout
            )
        examples = [messages.Example(source=text) for text in texts[:1000]]
        return self.stub.NoisyEval(
            messages.NoisyEvalRequest(examples=examples), timeout=timeout
        )

    @contextlib.contextmanager
    def decoding(self, rpc: str) -> Iterator[Any]:
        """Enters once the server decodes a long call, and cancels it at the end."""
        steps = self.server.metric("batch_rows_count")
        call = self.long_call(rpc)
        while self.server.metric("batch_rows_count") == steps and not call.done():
            time.sleep(0.01)
        try:
            yield call
        finally:
            call.cancel()


def milliseconds_until_idle(server: Server) -> float:
    """Until the start of the first 50 ms in which it runs for under 2 ms."""

    def cpu_seconds() -> float:
        # The clock of a process, as clock_getcpuclockid makes it on Linux.
        return time.clock_gettime(~server.pid << 3 | 2)

    samples: list[tuple[float, float]] = []
    while len(samples) < 11 or samples[-1][1] - samples[-11][1] > 0.002:
        samples.append((time.perf_counter(), cpu_seconds()))
        time.sleep(0.005)
    return 1000 * (samples[-11][0] - samples[0][0])


def soak(load: Load, seconds: float) -> None:
    start = time.perf_counter()
    memory = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(
            load.clients, CLIENTS, lambda _: time.perf_counter() < start + seconds
        )
        time.sleep(seconds / 10)
        while time.perf_counter() < start + seconds:
            memory.append(megabytes(load.server.pid, "VmRSS"))
            time.sleep(1)
    outcomes = running.result()
    print(
        f"{CLIENTS} clients for {seconds:.0f} s: {len(outcomes.right)} right, "
        f"{len(outcomes.wrong) + len(outcomes.refused)} wrong or lost, p99 "
        f"{p99_ms(outcomes.right):.0f} ms"
    )
    print(
        f"  memory after the first tenth: {min(memory):.1f} to {max(memory):.1f} MB, "
        f"{max(memory) / min(memory) - 1:.1%} apart"
    )


def interference(load: Load) -> None:
    idle = load.clients(1, lambda made: made < 1000)
    with load.decoding("NoisyEval") as call:
        busy = load.clients(1, lambda made: made < 1000)
        assert not call.done()
    print(
        f"Translate's p99: {p99_ms(idle.right):.1f} ms idle, {p99_ms(busy.right):.1f} "
        f"ms beside a NoisyEval; {len(idle.wrong + busy.wrong)} wrong"
    )


def stopping(load: Load) -> None:
    """A Translate that would expire is refused, so only NoisyEval is left to."""
    cancelled, expired = [], []
    for turn in range(5):
        for rpc in ("Translate", "NoisyEval"):
            milliseconds_until_idle(load.server)
            with load.decoding(rpc):
                time.sleep(turn / 5)
            cancelled.append(milliseconds_until_idle(load.server))
        call = load.long_call("NoisyEval", timeout=0.1 + turn / 2)
        assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        expired.append(milliseconds_until_idle(load.server))
    print(
        f"a call leaves the CPU within {max(cancelled):.0f} ms of a cancellation and "
        f"{max(expired):.0f} ms of its deadline"
    )


def run_closed_loop(lines: list[str], seconds: float) -> None:
    with serving(BUNDLED) as server:
        load = Load(server, lines)
        soak(load, seconds)
        interference(load)
        stopping(load)


def run_open_loop(lines: list[str], t5: Path, seconds: float, plot: Path) -> None:
    """Exits with an error if the server misses a target."""
    models = {"bundled": (BUNDLED, []), "t5-small": (t5, T5_FLAGS)}
    sweeps = {
        name: overload.sweep(name, model, flags, lines, seconds)
        for name, (model, flags) in models.items()
    }
    plot.write_text(overload_plot.draw(sweeps))
    print(f"wrote {plot}")
    points = [p for sweep in sweeps.values() for each in sweep.values() for p in each]
    if not all(point.meets_targets() for point in points):
        raise SystemExit("the server missed a target under overload")


def run(data: Path | None, t5: Path, seconds: float, plot: Path) -> None:
    lines = read_lines(data, "multi30k/test2016", "en")
    run_closed_loop(lines, seconds)
    run_open_loop(lines, t5, min(seconds, SECONDS_OF_A_LOAD), plot)
