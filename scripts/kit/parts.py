"""Runs commands side by side, goes on past failures, and sums them up in a table."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

TAIL = 25  # The lines shown of a failed part's log.


@dataclass(frozen=True)
class Part:
    name: str
    command: Sequence[str | Path]
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    name: str
    passed: bool
    seconds: float
    output: str


def run_part(part: Part, logs: Path, limit: float) -> Outcome:
    """After `limit` seconds it ends the command, with all that it started."""
    logs.mkdir(parents=True, exist_ok=True)
    path, start = logs / (part.name.replace(" ", "-") + ".log"), time.monotonic()
    with path.open("w") as log:
        try:
            process = subprocess.Popen(
                part.command,
                stdout=log,
                stderr=subprocess.STDOUT,
                env=os.environ | dict(part.variables),
                process_group=0,
            )
            try:
                passed = process.wait(limit) == 0
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        except (OSError, subprocess.TimeoutExpired) as error:
            passed = False
            print(error, file=log)
    output = path.read_text(errors="replace")
    outcome = Outcome(part.name, passed, time.monotonic() - start, output)
    print(row(outcome), flush=True)
    if not passed:
        print(*output.splitlines()[-TAIL:], f"(all of it: {path})", sep="\n")
    return outcome


def run_parts(parts: Sequence[Part], logs: Path, limit: float) -> list[Outcome]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(lambda part: run_part(part, logs, limit), parts))


def row(outcome: Outcome) -> str:
    verdict = "passed" if outcome.passed else "FAILED"
    return f"{outcome.name:<28} {verdict} {outcome.seconds:5.0f} s"


def conclude(outcomes: Sequence[Outcome]) -> int:
    """Prints the table, and gives the exit code."""
    print("", *map(row, outcomes), sep="\n")
    return 0 if all(outcome.passed for outcome in outcomes) else 1
