"""A step of hardening against the same step in transformers with PEFT."""

import json
import shutil
import sys
import tempfile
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


def peer(model: Path, run: Path) -> list[Step]:
    program = [sys.executable, "-m", "bench.peft_trainer"]
    lines = output_of(*program, model, run, run / "batches")
    return [Step(*json.loads(line)) for line in lines.splitlines()]


def run(data: Path | None, model: Path, rounds: int) -> None:
    text = (read_lines(data, "wmt-news-ende/val", side) for side in ("en", "de"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [str(BIN / "tokendrop-train"), "harden", str(model)]
        command += [*data_flags(folder, *text), "--target-lang=de", "--device=cpu"]
        # The peer has fp32, and the targets stand in for the model's own labels.
        command += ["--precision=fp32", "--translation-weight=0"]
        rates = []
        for _ in range(rounds):
            own, theirs = ours(command, folder / "run"), peer(model, folder / "run")
            apart = loss_gap(own, theirs, 1e-3)
            rates.append((rate(own), rate(theirs)))
    print(f"{median_round(rates)}; losses within {apart:.0e}")
