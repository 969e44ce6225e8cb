"""Whether ten times the text takes at most twelve times the instructions."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from bench.programs import BIN

MOST_RATIO = 12

# The C library copies and fills a large block with one repeated instruction, which
# valgrind counts once for each byte. It counts a small block's loop once for 32.
PLAIN_COPIES = {
    "GLIBC_TUNABLES": ":".join(
        f"glibc.cpu.x86_rep_{name}_threshold={2**30}" for name in ("movsb", "stosb")
    )
}


def callgrind(dumps: Path) -> list[str]:
    """What starts a program so that each call of its function Counted is counted."""
    flags = "--tool=callgrind -q --dump-line=no --combine-dumps=yes "
    flags += "--collect-atstart=no --toggle-collect=Counted --dump-after=Counted"
    return ["valgrind", *flags.split(), f"--callgrind-out-file={dumps}"]


def instructions(dumps: Path) -> list[int]:
    totals = re.findall(r"^totals: (\d+)", dumps.read_text(), re.MULTILINE)
    return list(map(int, totals[:-1]))  # The last is that of the program's end.


def ratios(size: int, words: str) -> dict[str, float]:
    """For each case of linear-work with `words` in its name."""
    with tempfile.TemporaryDirectory() as folder:
        dumps = Path(folder) / "dumps"
        command = [*callgrind(dumps), str(BIN / "linear-work"), str(size), words]
        environment = os.environ | PLAIN_COPIES
        printed = subprocess.check_output(command, text=True, env=environment)
        counts = instructions(dumps)
    return {
        name: large / small
        for name, small, large in zip(
            printed.splitlines(), counts[::2], counts[1::2], strict=True
        )
    }


def run(size: int, words: str) -> None:
    """Exits with an error if a case grows faster."""
    if not shutil.which("valgrind"):
        raise SystemExit("counting instructions needs valgrind; install it")
    found = ratios(size, words)
    if not found:
        raise SystemExit(f"no case has {words!r} in its name")
    print(
        f"Instructions for {10 * size} bytes over those for {size}: {len(found)} cases"
    )
    for place, name in enumerate(sorted(found, key=lambda name: -found[name])):
        if place < 5 or found[name] > MOST_RATIO:
            print(f"  {found[name]:6.2f}  {name}")
    if max(found.values()) > MOST_RATIO:
        raise SystemExit(f"ten times the text took over {MOST_RATIO} times the work")
