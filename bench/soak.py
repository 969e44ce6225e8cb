"""Small and patient callers beside the largest requests, stalls and reloads.

The seed decides what each caller sends, and what becomes of it.
"""

import multiprocessing
import os
import random
import re
import signal
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import soak_callers as callers
from bench.load import T5_FLAGS, Load, Outcomes, p99_ms
from bench.programs import BUNDLED, ROOT, Server, megabytes, read_lines, serving

SECONDS_TO_EXIT = 2  # After the grace period; see docs/serving.md.
MANIFEST = (ROOT / "docker/kubernetes/base/deployment.yaml").read_text()


@dataclass(frozen=True)
class Scale:
    """What follows from a model's speed."""

    sentences: int  # In a patient call.
    pause: float  # Seconds between the calls of a small caller.
    most_p99_ms: int  # Of small calls.


def from_manifest(pattern: str) -> int:
    return int(re.findall(pattern, MANIFEST)[0])


def send_reloads(server: Server, end: float, seed: int) -> int:
    rng, count = random.Random(f"{seed} reloads"), 0
    while time.monotonic() + (pause := rng.uniform(2, 10)) < end:
        time.sleep(pause)
        os.kill(server.pid, signal.SIGHUP)
        count += 1
    return count


def terminate(server: Server) -> tuple[float, bool]:
    """The seconds that it takes to exit, and whether its code is 0."""
    start = time.monotonic()
    os.kill(server.pid, signal.SIGTERM)
    ended = os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
    is_clean = ended is not None and ended.si_status == 0
    return time.monotonic() - start, is_clean


def judge_small(small: Outcomes, most_p99_ms: int) -> dict[str, bool]:
    p99 = p99_ms(small.right)
    return {
        f"small calls: {len(small.right)} right, {len(small.refused)} refused, "
        f"{len(small.wrong)} wrong {small.wrong[:3]}": not small.refused + small.wrong,
        f"their p99: {p99:.0f} ms of at most {most_p99_ms}; the slowest took "
        f"{1000 * max(small.right):.0f} ms": p99 < most_p99_ms,
    }


def judge_patient(calls: dict[str, callers.Patience]) -> dict[str, bool]:
    """A second call shows that the first finished while the others were busy."""
    return {
        f"patient {rpc}: {len(each.seconds)} finished, the slowest in "
        f"{max(each.seconds, default=0):.1f} s; {each.retries} retries, "
        f"{len(each.failures)} failed {each.failures[:1]}": not each.failures
        and len(each.seconds) >= 2
        for rpc, each in calls.items()
    }


def run(data: Path | None, t5: Path | None, seconds: float, seed: int) -> None:
    """Without `t5`, on the bundled model. A missed target is an error."""
    scale = Scale(100, 2, 3000) if t5 else Scale(1000, 0.2, 250)
    most_megabytes = 1024 * from_manifest(r"memory: (\d+)Gi")
    delay, grace = from_manifest(r"--shutdown-delay=(\d+)"), min(25, seconds / 6)
    threads = from_manifest(r'cpu: "(\d+)"')
    flags = [f"--shutdown-delay={delay}", f"--shutdown-grace={grace}"]
    flags += [f"--threads={threads}", f"--stall-timeout={min(30, seconds / 10)}"]
    flags += ["--http-listen=127.0.0.1:0", *(T5_FLAGS if t5 else [])]
    lines = read_lines(data, "multi30k/test2016", "en")[: scale.sentences]
    # Large messages would hold up the small callers' interpreter.
    apart = ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))
    with apart, serving(t5 or BUNDLED, *flags) as server, ThreadPoolExecutor(2) as pool:
        load = Load(server, lines)
        end = time.monotonic() + seconds
        large = apart.submit(callers.send_large_calls, server.address, lines, end, seed)
        stalled = apart.submit(callers.stall_uploads, str(server.http_address), end)
        patient = pool.submit(
            callers.send_patient_calls, server, lines, scale.sentences, end
        )
        reloads = pool.submit(send_reloads, server, end, seed)
        small = callers.send_small_calls(load, scale.pause, end, seed)
        finished = judge_patient(patient.result())
        peak = megabytes(server.pid)
        endless = load.long_call("NoisyEval")
        took, is_clean = terminate(server)
        endless.cancel()
        outcomes = large.result()
        print(
            f"Soak for {seconds:.0f} s with seed {seed}, {reloads.result()} reloads "
            f"and {stalled.result()} stalled uploads"
        )
    targets = {
        **judge_small(small, scale.most_p99_ms),
        **finished,
        f"largest calls: {dict(outcomes)}": not any("wrong" in key for key in outcomes),
        f"peak memory: {peak:.0f} MB of at most {most_megabytes}": peak
        < most_megabytes,
        f"SIGTERM: exit after {took:.1f} s, with a delay of {delay} and a grace of "
        f"{grace:.0f}": is_clean and took < delay + grace + SECONDS_TO_EXIT,
    }
    for text, is_met in targets.items():
        print(f"  {text}{'' if is_met else '  MISSED'}")
    if not all(targets.values()):
        raise SystemExit("the soak missed a target")
