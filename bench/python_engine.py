"""The rate of Python's Engine, against that of the server with Python's Client."""

import importlib
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from bench.programs import BUNDLED, ROOT, read_lines, serving
from bench.timing import take_turns, timed


def run(data: Path | None, t5: Path, rounds: int) -> None:
    """Installs the wheel into an empty environment, and measures there."""
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "bin/python")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", ROOT], check=True)
        arguments = map(str, (t5, rounds, *([data.resolve()] if data else [])))
        subprocess.run([python, "-um", __name__, *arguments], cwd=ROOT, check=True)


def as_a_list(system: Any, texts: list[str]) -> Any:
    return system.translate(texts)


def one_by_one(system: Any, texts: list[str]) -> Any:
    return [system.translate(text) for text in texts]


def compare(model: Path, precision: str, texts: list[str], rounds: int) -> None:
    tokendrop = importlib.import_module("tokendrop")  # Only that environment has it.
    with (
        serving(model, "--precision", precision, "--target-lang=de") as server,
        tokendrop.Client(server.address) as client,
        tokendrop.Engine(model, precision=precision, target_language="de") as engine,
    ):
        for job, some in ((as_a_list, texts), (one_by_one, texts[: len(texts) // 4])):
            ways = (timed(partial(job, system, some)) for system in (engine, client))
            (ours, found), (theirs, expected) = take_turns(rounds, *ways)
            print(
                f"{model.name}, {precision}, {job.__name__.replace('_', ' ')}: "
                f"Engine {len(some) / ours:.1f} sentences a second, "
                f"server {len(some) / theirs:.1f}, {theirs / ours:.0%}; "
                f"{'the same' if found == expected else 'DIFFERENT'} results"
            )


def main(t5: str, rounds: str, data: str = "") -> None:
    texts = read_lines(Path(data) if data else None, "multi30k/test2016", "en")
    compare(BUNDLED, "fp32", texts, int(rounds))
    for precision in ("fp32", "int8"):
        compare(Path(t5), precision, texts[:100], int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
