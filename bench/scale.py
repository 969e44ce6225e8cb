"""How time and memory grow with the input, against a server that only copies."""

import itertools
import tempfile
from pathlib import Path

from bench.programs import BIN, CLIENT, measured, megabytes, read_lines, started


def write_lines(path: Path, lines: list[str], count: int) -> str:
    """Numbers the lines when it must repeat them, so that they stay distinct."""
    with path.open("w") as file:
        for i, line in zip(range(count), itertools.cycle(lines)):
            file.write(f"{line}\n" if i < len(lines) else f"{i} {line}\n")
    return str(path)


def measure(label: str, *arguments: str) -> float:
    with started(BIN / "copy-server") as server:
        seconds, client = measured([CLIENT, *arguments, "--server", server.address])
        print(
            f"{label}: {seconds:.1f} s, client {client:.0f} MB, "
            f"server {megabytes(server.pid):.0f} MB"
        )
    return seconds


def run_eval(data: Path | None) -> None:
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (2_000, 20_000):
            source, reference = (
                write_lines(
                    Path(folder, side), read_lines(data, "multi30k/train", side), count
                )
                for side in ("en", "de")
            )
            flags = ["--source", source, "--reference", reference, "--format=json"]
            seconds.append(measure(f"eval, {count} sentences", "eval", *flags))
    print(f"ten times the sentences take {seconds[1] / seconds[0]:.1f} times as long")


def run_translate(data: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for count in (100_000, 1_000_000):
            path = write_lines(
                Path(folder, "en"), read_lines(data, "multi30k/train", "en"), count
            )
            measure(f"translate, {count} lines", "translate", "--input", path)
