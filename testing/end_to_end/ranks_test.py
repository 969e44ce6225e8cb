"""tokendrop-train as two processes under mpirun, on this machine."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from testing.support.programs import (
    PAIRS,
    SMALL,
    command,
    refusal,
    run,
    training_log,
    wait_until,
)

STATE = "training-state.safetensors"
SMALL = [*SMALL, "--device", "cpu"]


def start(*flags):
    launcher = ["mpirun", "-hosts", "127.0.0.1", "-n", "2"]
    return subprocess.Popen(
        [*launcher, *command("tokendrop-train", *flags)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(job):
    try:
        printed, _ = job.communicate(timeout=120)
    finally:
        job.kill()
    return job.returncode, printed


def process_of_rank(job, rank):
    """mpirun starts a proxy, and that the ranks."""

    def children(pid):
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    [proxy] = children(job.pid)
    [found] = [
        int(pid)
        for pid in children(proxy)
        if f"PMI_RANK={rank}\0".encode() in Path(f"/proc/{pid}/environ").read_bytes()
    ]
    return found


@pytest.mark.parametrize(
    ("method", "pairs"),
    [
        ("none", ["a cat\teine Katze", "a dog runs on the beach\t" + "der Hund " * 9]),
        ("none", ["one rank\tdem anderen bleibt nichts"]),
        ("unk-tag", None),
    ],
)
def test_two_ranks_give_the_gradients_of_one_process(tmp_path, method, pairs):
    flags = [*SMALL, "--drop-method", method, "--dropout", 0, "--clip-norm", 0]
    flags += ["--max-steps", 1, *PAIRS[4:]]
    if pairs:
        (tmp_path / "pairs.tsv").write_text("\n".join(pairs))
        flags += ["--data", tmp_path / "pairs.tsv", "--no-header", "--vocab-size", 28]
        del flags[4:6]  # SMALL's size.
    else:
        flags += [*PAIRS[:4], "--accumulate", 2]
    run("tokendrop-train", *flags, "--output", tmp_path / "one")
    code, printed = finish(start(*flags, "--output", tmp_path / "two"))
    assert code == 0, printed
    assert printed.count("on each of 2 ranks") == printed.count("greedy BLEU") == 1

    # After one step, Adam's first moments are a tenth of the gradients.
    one, two = (load_file(tmp_path / name / STATE) for name in ("one", "two"))
    names = [name for name in one if name.startswith("first_moments/")]
    largest = max(abs(one[name]).max() for name in names)
    assert max(abs(one[name] - two[name]).max() for name in names) < 1e-5 * largest
    [one], [two] = (training_log(tmp_path / name) for name in ("one", "two"))
    assert two["loss"] == pytest.approx(one["loss"], rel=1e-5)


@pytest.mark.parametrize(
    ("rank", "how"), [(0, signal.SIGKILL), (1, signal.SIGKILL), (1, signal.SIGTERM)]
)
def test_the_job_ends_with_an_error_when_a_rank_does_and_resumes(tmp_path, rank, how):
    flags = [*PAIRS, *SMALL, "--save-every", 5, "--log-every", 1]
    flags += ["--noise", "social,typo", "--decay", "inverse-sqrt", "--output"]
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    job = start(*flags, broken, "--max-steps", 10**6)
    wait_until(lambda: len(training_log(broken)) >= 7 or job.poll() is not None)
    os.kill(process_of_rank(job, rank), how)
    code, printed = finish(job)
    assert code != 0
    if how == signal.SIGTERM:
        [step] = re.findall(r"stopped after step (\d+)", printed)
        config = json.loads((broken / "config.json").read_text())
        assert config["training"]["steps"] == int(step)

    steps = ["--max-steps", (training_log(broken)[-1]["step"] // 5 + 1) * 5]
    code, printed = finish(start(*flags, broken, *steps))
    assert code == 0, printed
    assert "resuming after step" in printed
    assert finish(start(*flags, whole, *steps))[0] == 0
    assert (broken / STATE).read_bytes() == (whole / STATE).read_bytes()


def test_wrong_input_is_reported_once(tmp_path):
    flags = ["--source", tmp_path / "absent", *PAIRS[2:], "--output", tmp_path]
    code, printed = finish(start(*flags))
    assert code == 2
    assert printed.count("cannot read") == 1


def test_a_launcher_that_mpi_does_not_know_is_named(tmp_path):
    environment = os.environ | {"SLURM_STEP_NUM_TASKS": "2"}
    said = refusal("tokendrop-train", *PAIRS, "--output", tmp_path, env=environment)
    assert "one of 2 processes, but MPI sees 1" in said
