"""Times rival ways of doing one job, in turns."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

# Gives the seconds that some work took, and its result.
Way = Callable[[], tuple[float, Any]]


def timed(work: Callable[[], Any]) -> Way:
    def way() -> tuple[float, Any]:
        start = time.perf_counter()
        result = work()
        return time.perf_counter() - start, result

    return way


def take_turns(rounds: int, *ways: Way) -> list[tuple[float, Any]]:
    """The median seconds of each way, with its last result."""
    runs = [[way() for way in ways] for _ in range(rounds)]
    for run in runs:
        print("    seconds:", *(f"{took:.2f}" for took, _ in run), file=sys.stderr)
    return [
        (statistics.median(took for took, _ in own), own[-1][1])
        for own in zip(*runs, strict=True)
    ]
