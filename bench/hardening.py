"""A step of hardening against the same step in transformers with PEFT."""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from bench.programs import BIN, read_lines
from bench.training import STEPS, Step, data_flags, output_of, rate


def ours(command: list[str], run: Path) -> list[Step]:
    """At a rate too small to change a weight, so that the losses can be compared."""
    shutil.rmtree(run, ignore_errors=True)
    flags = [f"--max-steps={STEPS}", "--learning-rate=1e-15", "--log-every=1"]
    output_of(*command, *flags, f"--output={run}")
    batches = output_of(BIN / "print-batches", run, "harden", str(STEPS))
    (run / "batches").write_text(batches)
    tokens = [len(json.loads(line)["labels"]) for line in batches.splitlines()]
    log = map(json.loads, (run / "log.jsonl").read_text().splitlines())
    return [
        Step(entry["loss"], count, count / entry["tokens_per_second"])
        for entry, count in zip(log, tokens, strict=True)
    ]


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
            apart = max(abs(a.loss - b.loss) for a, b in zip(own, theirs, strict=True))
            if not apart <= 1e-3:
                raise RuntimeError(f"the two trainers' losses differ by {apart}")
            rates.append((rate(own), rate(theirs)))
    ratios = [a / b for a, b in rates]
    own_rate, their_rate = map(statistics.median, zip(*rates, strict=True))
    print(
        f"{own_rate:.0f} against {their_rate:.0f} target tokens/s, "
        f"{statistics.median(ratios):.2f} times as fast "
        f"({min(ratios):.2f} to {max(ratios):.2f}); losses within {apart:.0e}"
    )
