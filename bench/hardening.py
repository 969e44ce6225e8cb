"""A step of hardening against the same step in transformers with PEFT."""

import itertools
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench.programs import BIN, read_lines
from bench.training import (
    STEPS,
    Step,
    data_flags,
    logged_steps,
    loss_gap,
    median_round,
    output_of,
    rate,
    token_counts,
)

OUR_PRECISIONS = ("fp32", "int8")  # The last is the default on a CPU.


def ours(command: list[str], run: Path) -> list[Step]:
    """At a rate too small to change a weight, so that the losses can be compared."""
    adapter = run.with_name("adapter")
    for folder in (run, adapter):
        shutil.rmtree(folder, ignore_errors=True)
    flags = [f"--max-steps={STEPS}", "--learning-rate=1e-15", "--log-every=1"]
    output_of(*command, *flags, f"--work-dir={run}", f"--output={adapter}")
    batches = output_of(BIN / "print-batches", run, "harden", str(STEPS))
    (run / "batches").write_text(batches)
    return logged_steps(run, token_counts(batches))


def peer(model: Path, run: Path, precision: str) -> list[Step]:
    program = [sys.executable, "-m", "bench.peft_trainer", f"--precision={precision}"]
    lines = output_of(*program, model, run, run / "batches")
    return [Step(*json.loads(line)) for line in lines.splitlines()]


def run(data: Path | None, model: Path, rounds: int) -> None:
    text = (read_lines(data, "wmt-news-ende/val", side) for side in ("en", "de"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [str(BIN / "tokendrop-train"), "harden", str(model)]
        command += [*data_flags(folder, *text), "--target-lang=de", "--device=cpu"]
        # The targets stand in for the model's own labels.
        command.append("--translation-weight=0")
        # Without these instructions, bf16 is many times slower than fp32.
        has_bf16 = "bf16" in Path("/proc/cpuinfo").read_text()
        work = folder / "run"
        rates: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        gaps = {}
        for _ in range(rounds):
            own = {
                p: ours([*command, f"--precision={p}"], work) for p in OUR_PRECISIONS
            }
            theirs = {p: peer(model, work, p) for p in ["fp32", *["bf16"] * has_bf16]}
            for a, b in itertools.product(own, theirs):
                gaps[a, b] = loss_gap(own[a], theirs[b], 1e-3 if a == b else 0.05)
                rates[a, b].append((rate(own[a]), rate(theirs[b])))
    for (a, b), pairs in rates.items():
        print(f"{a} against {b}: {median_round(pairs)}; losses within {gaps[a, b]:.0e}")
