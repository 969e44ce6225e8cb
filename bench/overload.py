"""Calls that arrive at a fixed rate whatever the server does, and that give up."""

import itertools
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench.programs import BIN, Server, serving
from bench.stubs import messages

LOADS = [0.5, 1, 1.5, 2, 10]  # Times capacity.
TRANSPORTS = ["grpc", "http"]
SENTENCES = 4  # In a call.
DEADLINE = 1
PROBES = [0.25 * i for i in range(1, 11)]  # Seconds after the load's end.

# The targets, from twice the capacity on.
LEAST_ANSWERED = 0.8
MOST_REFUSAL_SECONDS = 0.02
MOST_RECOVERY_SECONDS = 2


@dataclass(frozen=True)
class Call:
    at: float
    texts: tuple[str, ...]
    outcome: str  # answered, refused, late or failed.
    seconds: float
    answer: str  # A hash.


@dataclass(frozen=True)
class Point:
    """One load, by one transport."""

    load: float
    answered: float  # In time, as a share of capacity.
    p99: float  # Seconds, of the answered calls.
    refusal_p99: float
    recovery: float  # Seconds from the load's end until calls are as quick as ever.
    calls: int
    late: int
    failed: int  # Or answered differently than the same call before.

    def meets_targets(self) -> bool:
        return self.failed == 0 and (
            self.load < 2
            or (
                self.answered >= LEAST_ANSWERED
                and self.refusal_p99 < MOST_REFUSAL_SECONDS
                and self.recovery <= MOST_RECOVERY_SECONDS
            )
        )

    def __str__(self) -> str:
        return (
            f"{self.load:g} times capacity: {self.answered:.0%} answered in time, p99 "
            f"{1000 * self.p99:.0f} ms; a refusal's p99 {1000 * self.refusal_p99:.1f} "
            f"ms; normal after {self.recovery:.2f} s; of {self.calls} calls "
            f"{self.late} late and {self.failed} failed"
            + ("" if self.meets_targets() else "  MISSED")
        )


def offer(
    server: Server,
    transport: str,
    plan: list[tuple[float, tuple[str, ...]]],
    deadline: float = DEADLINE,
) -> list[Call]:
    """Sends each call of `plan` at its time."""
    address = server.address if transport == "grpc" else server.http_address
    report = subprocess.check_output(
        [str(BIN / "open-loop"), transport, str(address), str(deadline)],
        input="".join(f"{at} {json.dumps({'texts': texts})}\n" for at, texts in plan),
        text=True,
    )
    ends = map(str.split, report.splitlines())
    return [
        Call(at, texts, outcome, float(seconds), answer)
        for (at, texts), (outcome, seconds, answer) in zip(plan, ends, strict=True)
    ]


def p99(seconds: list[float]) -> float:
    return sorted(seconds)[int(0.99 * len(seconds))] if seconds else 0


def capacity(server: Server, lines: list[str]) -> float:
    """Characters a second in one large call, whose batches are full."""
    stub, count = server.stub(), 65
    while True:
        texts = list(itertools.islice(itertools.cycle(lines), count))
        start = time.perf_counter()
        stub.Translate(messages.TranslateRequest(texts=texts))
        seconds = time.perf_counter() - start
        if seconds > 2:
            return sum(map(len, texts)) / seconds
        count = int(count * 3 / seconds)


def recovery(probes: list[Call]) -> float:
    """The time of the first probe from which on all are about as quick as the last."""
    normal = 2 * probes[-1].seconds + 0.01
    slow = [p.outcome != "answered" or p.seconds > normal for p in probes]
    return next(
        (after for i, after in enumerate(PROBES) if not any(slow[i:])), float("inf")
    )


def measure(
    server: Server, transport: str, lines: list[str], load: float, seconds: float
) -> Point:
    """Capacity is measured just before, as a virtual machine's speed wanders.

    Work is counted in characters, so that answering only short calls gains nothing.
    """
    most = capacity(server, lines)
    rate = load * most / (SENTENCES * sum(map(len, lines)) / len(lines))
    texts = itertools.cycle(lines)
    plan = [
        (i / rate, tuple(itertools.islice(texts, SENTENCES)))
        for i in range(int(rate * seconds))
    ]
    probes = [(seconds + after, (lines[0],)) for after in PROBES]
    ended = offer(server, transport, [*plan, *probes])
    calls = ended[: len(plan)]
    answered = [c for c in calls if c.outcome == "answered" and c.seconds <= DEADLINE]
    refused = [c for c in calls if c.outcome == "refused"]
    failed = sum(c.outcome == "failed" for c in calls)
    first_answers = {c.texts: c.answer for c in reversed(answered)}
    during = [c for c in answered if c.at + c.seconds <= seconds]
    return Point(
        load,
        answered=sum(len(text) for c in during for text in c.texts) / seconds / most,
        p99=p99([c.seconds for c in answered]),
        refusal_p99=p99([c.seconds for c in refused]),
        recovery=recovery(ended[len(plan) :]),
        calls=len(calls),
        late=len(calls) - len(answered) - len(refused) - failed,
        failed=failed + sum(c.answer != first_answers[c.texts] for c in answered),
    )


def sweep(
    name: str, model: Path, flags: list[str], lines: list[str], seconds: float
) -> dict[str, list[Point]]:
    """The points of each transport.

    The server has one worker, which leaves a second core to the callers.
    """
    points: dict[str, list[Point]] = {transport: [] for transport in TRANSPORTS}
    with serving(model, "--threads=1", "--http-listen=127.0.0.1:0", *flags) as server:
        for transport, load in itertools.product(TRANSPORTS, LOADS):
            points[transport].append(measure(server, transport, lines, load, seconds))
            print(f"{name}, {transport}, {points[transport][-1]}")
    return points
