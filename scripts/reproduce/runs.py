"""Trains and scores runs, by calling the programs."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scripts.reproduce import paper
from scripts.reproduce.recipe import ROOT, Failure, Recipe, Setting, TestSet

BIN = Path(os.environ.get("TOKENDROP_BIN", ROOT / "build/bin"))


@dataclass(frozen=True)
class Run:
    system: str
    settings: tuple[tuple[str, Setting], ...]  # Flags laid over train.toml.

    def having(self, settings: Mapping[str, Setting]) -> "Run":
        return Run(
            self.system, tuple(sorted((dict(self.settings) | dict(settings)).items()))
        )

    @property
    def name(self) -> str:
        return "_".join([self.system, *(f"{k}-{v}" for k, v in self.settings)])

    def flags(self) -> list[str]:
        settings = [f"--{key}={value}" for key, value in self.settings]
        if self.system in paper.RIVALS:
            return [*paper.RIVALS[self.system], *settings]
        method, rtd, dtp = paper.SYSTEMS[self.system]
        return [
            f"--drop-method={method}",
            *([] if rtd else ["--rtd-weight=0"]),
            *([] if dtp else ["--dtp-weight=0"]),
            *settings,
        ]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass
class Workshop:
    """Where and how the runs of a recipe are made. Paths are absolute."""

    recipe: Recipe
    data: Path
    output: Path
    jobs: int
    launcher: list[str]
    train_flags: list[str]
    eval_flags: list[str]
    trained: set[Run] = field(default_factory=set)

    def folder(self, run: Run) -> Path:
        return self.output / "runs" / run.name

    def model(self, run: Run) -> Path:
        weights = self.recipe.weights
        return self.folder(run) if weights == "last" else self.folder(run) / weights

    def log(self, run: Run) -> list[dict[str, Any]]:
        lines = (self.folder(run) / "log.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def train(self, runs: Iterable[Run]) -> None:
        """The trainer itself resumes a run, and sees that one is finished."""
        waiting = [run for run in dict.fromkeys(runs) if run not in self.trained]
        running: dict[Run, subprocess.Popen[bytes]] = {}
        stop = signal.SIGTERM
        try:
            while waiting or running:
                while waiting and len(running) < self.jobs:
                    run = waiting.pop(0)
                    say(f"training {run.name}; {len(waiting)} more in this stage")
                    running[run] = self.start(run)
                time.sleep(0.05)
                for run in [r for r in running if running[r].poll() is not None]:
                    self.finish(run, running.pop(run).returncode)
        except SystemExit:
            # A scheduler's SIGTERM may have reached the trainers too, and the same
            # signal twice would kill them before they save.
            stop = signal.SIGINT
            raise
        finally:
            for process in running.values():
                process.send_signal(stop)
            for process in running.values():
                process.wait()

    def start(self, run: Run) -> subprocess.Popen[bytes]:
        command = [*self.launcher, str(BIN / "tokendrop-train"), *run.flags()]
        command += [f"--config={self.recipe.train_config}", *self.train_flags]
        command += [f"--output={self.folder(run)}"]
        if self.jobs > 1 and not any("--threads" in f for f in self.train_flags):
            command += [
                f"--threads={max(1, len(os.sched_getaffinity(0)) // self.jobs)}"
            ]
        self.folder(run).mkdir(parents=True, exist_ok=True)
        with (self.folder(run) / "messages.txt").open("a") as messages:
            return subprocess.Popen(
                command,
                cwd=self.data,
                stdin=subprocess.DEVNULL,
                stdout=messages,
                stderr=messages if self.jobs > 1 else None,
            )

    def finish(self, run: Run, code: int) -> None:
        if code != 0:
            if self.jobs > 1:
                said = (self.folder(run) / "messages.txt").read_text().splitlines()
                say("\n".join(said[-1:]))
            raise Failure(f"training {run.name} failed", 2 if code == 2 else 1)
        if self.recipe.weights == "average":
            kept = sorted(self.folder(run).glob("checkpoints/step-*"))
            if not kept:
                raise Failure(f"{self.folder(run)} has no checkpoints/ to average")
            shutil.rmtree(self.model(run), ignore_errors=True)
            self.call("tokendrop-train", "average", *kept, "--output", self.model(run))
        self.trained.add(run)

    def call(self, program: str, *arguments: str | Path, quiet: bool = False) -> bytes:
        """A quiet call shows its messages only if it fails."""
        done = subprocess.run(
            [BIN / program, *arguments],
            cwd=self.data,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if quiet else None,
        )
        if done.returncode != 0:
            if quiet:
                say(done.stderr.decode(errors="replace").rstrip())
            code = 2 if done.returncode == 2 else 1
            raise Failure(f"{program} {arguments[0]} failed", code)
        return done.stdout

    def evaluate(self, runs: list[Run], test: TestSet, *flags: str) -> Any:
        """The JSON report, in which each run is compared with the first."""
        models = [f"--model={run.name}={self.model(run)}" for run in runs]
        # The paper's systems neither split, repair nor protect their input.
        return json.loads(
            self.call(
                "tokendrop", "eval", "--raw", *models, *self.scoring(test), *flags
            )
        )

    def check_scoring(self, test: TestSet) -> None:
        """Has the files and flags tried on a system that only copies."""
        flags = ["--command=cat", "--rates=0", "--limit=1"]
        flags += self.scoring(test, local=False)
        self.call("tokendrop", "eval", *flags, quiet=True)

    def scoring(self, test: TestSet, local: bool = True) -> list[str]:
        return [
            f"--source={test.source}",
            *(f"--reference={name}" for name in test.references),
            "--format=json",
            *self.recipe.eval_flags,
            *(self.eval_flags if local else []),
        ]
