"""The trainer's speed against eager PyTorch, and its start on a large corpus."""

import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.programs import BIN, measured, read_lines

STEPS, WARM_UP = 25, 5


def data_flags(folder: Path, sources: list[str], targets: list[str]) -> list[str]:
    """Writes the text. Validation gets two lines, as it is not being measured."""
    flags = []
    for side, lines in (("source", sources), ("target", targets)):
        for flag, part in ((side, lines), ("valid-" + side, lines[:2])):
            with (folder / flag).open("w") as file:
                file.writelines(line + "\n" for line in part)
            flags.append(f"--{flag}={folder / flag}")
    return flags


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Step:
    loss: float
    tokens: int
    seconds: float


def rate(steps: list[Step]) -> float:
    timed = steps[WARM_UP:]
    return sum(step.tokens for step in timed) / sum(step.seconds for step in timed)


def token_counts(batches: str) -> list[int]:
    return [len(json.loads(line)["labels"]) for line in batches.splitlines()]


def logged_steps(run: Path, tokens: list[int]) -> list[Step]:
    log = map(json.loads, (run / "log.jsonl").read_text().splitlines())
    return [
        Step(entry["loss"], count, count / entry["tokens_per_second"])
        for entry, count in zip(log, tokens, strict=True)
    ]


def loss_gap(ours: list[Step], peer: list[Step], tolerance: float) -> float:
    apart = max(abs(a.loss - b.loss) for a, b in zip(ours, peer, strict=True))
    if not apart <= tolerance:
        raise RuntimeError(f"the two trainers' losses differ by {apart}")
    return apart


def median_round(rates: list[tuple[float, float]]) -> str:
    """Takes our rate and the peer's for each round. Both shown are from one round."""
    rates = sorted(rates, key=lambda pair: pair[0] / pair[1])
    ratios = [ours / peer for ours, peer in rates]
    ours, peer = rates[(len(rates) - 1) // 2]
    return (
        f"{ours:.0f} against {peer:.0f} target tokens/s, "
        f"{ours / peer:.2f} times as fast ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    )


class Race:
    """Both trainers take the same batches from the same weights."""

    def __init__(self, folder: Path, data: Path | None, device: str = "cpu") -> None:
        """A CPU trains the tiny preset in fp32, and a GPU the base one in bf16."""
        preset = "tiny" if device == "cpu" else "base"
        self.folder, self.setting = folder, [f"--device={device}", f"--preset={preset}"]
        text = (read_lines(data, "multi30k/train", side) for side in ("en", "de"))
        self.trainer = [str(BIN / "tokendrop-train"), *data_flags(folder, *text)]
        self.trainer += self.setting
        # A step too small to change a weight leaves the initial ones for the peer.
        start = folder / "start"
        output_of(
            *self.trainer, "--max-steps=1", "--learning-rate=1e-15", f"--output={start}"
        )
        self.state = start / "training-state.safetensors"
        batches = output_of(BIN / "print-batches", start, preset, str(STEPS))
        (folder / "batches").write_text(batches)
        self.tokens = token_counts(batches)

    def ours(self, threads: int, dropout: float, ranks: int = 1) -> list[Step]:
        run = self.folder / "run"
        shutil.rmtree(run, ignore_errors=True)
        launcher = ["mpirun", "-hosts", "127.0.0.1", "-n", str(ranks)] * (ranks > 1)
        flags = [f"--threads={threads}", f"--dropout={dropout}", f"--output={run}"]
        output_of(
            *launcher, *self.trainer, *flags, f"--max-steps={STEPS}", "--log-every=1"
        )
        return logged_steps(run, self.tokens)

    def peer(self, threads: int, dropout: float) -> list[Step]:
        program = [sys.executable, "-m", "bench.eager_trainer", *self.setting]
        flags = [f"--threads={threads}", f"--dropout={dropout}"]
        lines = output_of(*program, self.state, self.folder / "batches", *flags)
        return [Step(*json.loads(line)) for line in lines.splitlines()]

    def check_alike(self, threads: int, tolerance: float) -> None:
        apart = loss_gap(self.ours(threads, 0), self.peer(threads, 0), tolerance)
        print(f"without dropout, {STEPS} steps' losses differ by at most {apart:.1e}")

    def compare(self, threads: int, rounds: int) -> str:
        rates = [
            (rate(self.ours(threads, 0.1)), rate(self.peer(threads, 0.1)))
            for _ in range(rounds)
        ]
        return median_round(rates)


def run_speed(data: Path | None, rounds: int) -> None:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        race = Race(Path(folder), data)
        race.check_alike(cores, 1e-2)
        for threads in sorted({1, cores}):
            print(f"{threads} threads: {race.compare(threads, rounds)}")
        if cores > 1:
            shared = [rate(race.ours(1, 0.1, ranks=cores)) for _ in range(rounds)]
            print(f"{cores} ranks: {statistics.median(shared):.0f} target tokens/s")


def zipf_text(
    count: int, separator: str, new_word: Callable[[], str], chance: random.Random
) -> list[str]:
    """Sentences of 5 to 50 words, from 200,000 with Zipf's frequencies."""
    words = [new_word() for _ in range(200_000)]
    weights = list(itertools.accumulate(1 / n for n in range(1, len(words) + 1)))
    return [
        separator.join(
            chance.choices(words, cum_weights=weights, k=chance.randint(5, 50))
        )
        for _ in range(count)
    ]


def write_large_corpus(folder: Path, pairs: int) -> list[str]:
    """Like the paper's ZH-EN in size, with a source that has no spaces."""
    chance = random.Random(1)
    han = [chr(0x4E00 + i) for i in range(5000)]
    commonness = list(itertools.accumulate(1 / (n + 20) for n in range(len(han))))

    def chinese() -> str:
        return "".join(
            chance.choices(han, cum_weights=commonness, k=chance.randint(1, 3))
        )

    def english() -> str:
        return "".join(
            chance.choices("eeettaaooinnsshrdlcumwfgypbvk", k=chance.randint(2, 9))
        )

    sources = zipf_text(pairs, "", chinese, chance)
    return data_flags(folder, sources, zipf_text(pairs, " ", english, chance))


def run_start(pairs: int = 1_250_000) -> None:
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as pool:
        folder = Path(name)
        # In another process, as a child's peak memory starts at its parent's.
        flags = pool.submit(write_large_corpus, folder, pairs).result()
        size = sum((folder / side).stat().st_size for side in ("source", "target"))
        print(f"{pairs} generated pairs, {size / 1e6:.0f} MB")
        flags += [
            "--separate-vocabs",
            "--vocab-size=42000",
            "--target-vocab-size=31000",
        ]
        flags += [f"--output={folder / 'run'}", "--device=cpu"]
        for steps, label in enumerate(["the first start", "resuming"], 1):
            command = [str(BIN / "tokendrop-train"), *flags, f"--max-steps={steps}"]
            seconds, megabytes = measured(command)
            print(f"{label}, a step and a save: {seconds:.0f} s, {megabytes:.0f} MB")
