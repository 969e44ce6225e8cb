"""Starts CTranslate2, and finds its best settings."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bench.subjects import Subject

COMPUTE_TYPES = {
    "fp32": "float32",
    "int8": "int8",
    "fp16": "float16",
    "bf16": "bfloat16",
}


@dataclass(frozen=True)
class Settings:
    inter_threads: int
    intra_threads: int
    packed: bool = True


class Peer:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def call(self, method: str, **arguments: Any) -> tuple[float, Any]:
        """The seconds that a method of peer_process.Engine took, and its result."""
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        print(
            json.dumps({"method": method, **arguments}),
            file=self.process.stdin,
            flush=True,
        )
        seconds, result = json.loads(self.process.stdout.readline())
        return seconds, result


@contextmanager
def running(
    subject: Subject, device: str, precision: str, settings: Settings
) -> Iterator[Peer]:
    options = {
        "folder": str(subject.converted),
        "max_length": subject.max_length,
        "device": device,
        "compute_type": COMPUTE_TYPES[precision],
        "inter_threads": settings.inter_threads,
        "intra_threads": settings.intra_threads,
    }
    with subprocess.Popen(
        [sys.executable, "-m", "bench.peer_process", json.dumps(options)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"CT2_PACKED_GEMM": str(int(settings.packed))},
    ) as process:
        peer = Peer(process)
        peer.call("translate", texts=subject.sources[:4], batch=2)
        yield peer


def tune_for_files(
    subject: Subject, device: str, precision: str
) -> tuple[Settings, int]:
    """Climbs to the best batch size, then tries the other splits and packing at it."""
    cores = len(os.sched_getaffinity(0)) if device == "cpu" else 2
    seconds: dict[tuple[Settings, int], float] = {}

    def attempt(peer: Peer, settings: Settings, batch: int) -> float:
        if (settings, batch) not in seconds:
            took, _ = peer.call("translate", texts=subject.sources, batch=batch)
            print(f"    {settings}, batch {batch}: {took:.2f} s", file=sys.stderr)
            seconds[settings, batch] = took
        return seconds[settings, batch]

    splits = [Settings(cores // n, n) for n in range(1, cores + 1) if cores % n == 0]
    batch = 32
    with running(subject, device, precision, splits[0]) as peer:
        for factor in (2, 0.5):
            while 1 <= (other := int(batch * factor)) <= len(subject.sources) and (
                attempt(peer, splits[0], other) < attempt(peer, splits[0], batch)
            ):
                batch = other
    for settings in [*splits[1:], Settings(cores, 1, packed=False)]:
        with running(subject, device, precision, settings) as peer:
            attempt(peer, settings, batch * settings.intra_threads)
    return min(seconds, key=seconds.__getitem__)


def tune_for_one(subject: Subject, device: str, precision: str) -> Settings:
    def seconds(settings: Settings) -> float:
        with running(subject, device, precision, settings) as peer:
            took, _ = peer.call(
                "translate_each", texts=subject.singles[: len(subject.singles) // 2]
            )
        print(f"    {settings}, one at a time: {took:.2f} s", file=sys.stderr)
        return took

    threads = {1, len(os.sched_getaffinity(0))}
    return min(
        (Settings(1, n, packed) for n in threads for packed in (True, False)),
        key=seconds,
    )
