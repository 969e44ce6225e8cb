"""Starts the programs that the benchmarks measure, and finds their text."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CLIENT = "build/bin/tokendrop"


def read_lines(data: Path | None, split: str, language: str) -> list[str]:
    """A part of Multi30k, or without `data` the bundled sample."""
    stem = data / "multi30k" / split if data else Path("examples/sample/captions")
    return stem.with_suffix("." + language).read_text().split("\n")[:-1]


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def serving(*command: str) -> Iterator[tuple[str, int]]:
    """Yields the address and process id of a server."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().split()[-1], server.pid
        finally:
            server.kill()
