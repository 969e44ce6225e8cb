"""Runs that share a path, are interrupted or find damaged state leave whole files."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from testing.support.programs import SAMPLE, command, report, run, wait_until

JOB = ["--command", "cat", *SAMPLE, "--variants", 2, "--chunk-size", 1]


def translating(system, path):
    """A run that has opened `path`, and has read most of 100 KB of digits."""
    process = subprocess.Popen(
        command("tokendrop", "translate", *system, "--output", path),
        stdin=subprocess.PIPE,
        text=True,
    )
    text = f"{process.pid:099}\n" * 3000
    print(text, end="", file=process.stdin, flush=True)
    return process, text


def test_two_runs_with_one_output_do_not_mix(tmp_path, system):
    path = tmp_path / "out"
    for process, text in [translating(system, path) for _ in range(2)]:
        process.communicate(timeout=60)
        assert process.returncode == 0
        assert path.read_text() == text
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing_behind(tmp_path, system, number):
    path = tmp_path / "out"
    path.write_text("old")
    process, _ = translating(system, path)
    process.send_signal(number)
    wait_until(lambda: process.poll() is not None)
    process.stdin.close()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_evaluations_may_share_their_state(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda _: report(*JOB, "--state", tmp_path), range(4)))
    assert tables == [report(*JOB)] * 4
    assert {path.suffix for path in tmp_path.iterdir()} == {".counts"}


def test_damaged_state_is_not_reported_as_done(tmp_path):
    job = ["tokendrop", "eval", *JOB, "--limit", 3, "--state", tmp_path]
    table = run(*job).stdout
    damaged = min(tmp_path.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-5])
    again = run(*job)
    assert f"{damaged} is damaged" in again.stderr
    assert "resuming with 2 of 3 sentences done" in again.stderr
    assert again.stdout == table
