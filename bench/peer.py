"""Starts CTranslate2, and finds its best settings."""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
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
    variables: tuple[str, ...] = ()  # For its environment.

    def __str__(self) -> str:
        threads = f"{self.inter_threads} x {self.intra_threads} threads"
        return " ".join([threads, *self.variables])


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
        "prefix": subject.prefix,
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
        env=os.environ | dict(pair.split("=") for pair in settings.variables),
    ) as process:
        peer = Peer(process)
        peer.call("translate", texts=subject.sources[:2], batch=1)
        yield peer


def tune(
    splits: list[Settings], device: str, seconds: Callable[[Settings], float]
) -> Settings:
    """Takes the best split of the cores, then each switch that helps."""
    switches = ["CT2_PACKED_GEMM=0", "CT2_CPU_ALLOCATOR_CACHE_MB=1024"]
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        switches.append("CT2_FORCE_CPU_ISA=AVX512")
    seconds = functools.cache(seconds)
    best = min(splits, key=seconds)
    for switch in switches if device == "cpu" else []:
        best = min(
            best, replace(best, variables=(*best.variables, switch)), key=seconds
        )
    return best


def tune_for_files(
    subject: Subject, device: str, precision: str
) -> tuple[Settings, int]:
    """Tunes on a third of the text, then climbs to the best batch size on all."""

    def seconds(settings: Settings, texts: list[str], batch: int) -> float:
        with running(subject, device, precision, settings) as peer:
            took, _ = peer.call("translate", texts=texts, batch=batch)
        print(f"    {settings}, {len(texts)} by {batch}: {took:.2f} s", file=sys.stderr)
        return took

    cores = len(os.sched_getaffinity(0)) if device == "cpu" else 2
    splits = [Settings(cores // n, n) for n in range(1, cores + 1) if cores % n == 0]
    sample = subject.sources[: max(32 * cores, len(subject.sources) // 3 // 32 * 32)]
    best = tune(splits, device, lambda s: seconds(s, sample, 16 * s.intra_threads))
    whole = functools.cache(lambda batch: seconds(best, subject.sources, batch))
    batch = 32
    for factor in (2, 0.5):
        while 1 <= (other := int(batch * factor)) <= len(subject.sources) and whole(
            other
        ) < whole(batch):
            batch = other
    return best, batch


def tune_for_one(
    subject: Subject, device: str, precision: str, beam: int = 4
) -> Settings:
    def seconds(settings: Settings) -> float:
        with running(subject, device, precision, settings) as peer:
            took, _ = peer.call(
                "translate_each",
                texts=subject.singles[: len(subject.singles) // 2],
                beam=beam,
            )
        print(f"    {settings}, one at a time: {took:.2f} s", file=sys.stderr)
        return took

    threads = {1, len(os.sched_getaffinity(0))}
    return tune([Settings(1, n) for n in threads], device, seconds)
