"""Proves a build on one device: parity, training, and the real server."""

import sys
from pathlib import Path

from scripts.kit.parts import Outcome, Part, conclude, run_part, run_parts

SECONDS_FOR_A_PART = 280


def checks(build: Path, device: str) -> list[Part]:
    """The last needs the device to itself."""
    variables = {
        "TOKENDROP_BIN": str(build / "bin"),
        "TOKENDROP_TEST_DEVICE": device,
        "OMP_NUM_THREADS": "1",
    }

    def unit_tests(program: str, names: str) -> list[str | Path]:
        return [build / program, "--gtest_brief=1", f"--gtest_filter={names}"]

    def program_tests(names: str) -> list[str | Path]:
        pytest = [sys.executable, "-m", "pytest", "--tb=short"]
        return [*pytest, "testing/end_to_end/device_test.py", "-k", names]

    kernels = unit_tests("model/backends/cuda/cuda_test", "*")
    commands = {
        "kernels against ATen": kernels,
        "decoding": unit_tests("model/model_test", "*DecodingTest*:AtenDecoders*"),
        "losses and precisions": unit_tests(
            "train/train_test", "ObjectivesTest*:LearnerTest*:LargeLearnerTest*"
        ),
        "training and resuming": program_tests("training"),
    }
    if device == "cpu":
        commands["Translate and NoisyEval"] = program_tests("not training")
    else:
        for backend in ("aten", "cuda"):
            commands[f"RPCs with backend {backend}"] = program_tests(
                f"stay_close and {backend}"
            )
        commands["server under strain"] = program_tests("reloads or fatal")
        for tool in ("memcheck", "racecheck", "synccheck"):
            commands[f"compute-sanitizer {tool}"] = [
                "compute-sanitizer",
                f"--tool={tool}",
                "--error-exitcode=1",
                # The others would take minutes over cuBLAS's and LibTorch's kernels.
                *([] if tool == "memcheck" else ["--kernel-name", "kns=RunOnCard"]),
                *kernels,
            ]
        commands["a full card"] = program_tests("fills_up")
    return [Part(name, command, variables) for name, command in commands.items()]


def run_checks(build: Path, device: str) -> list[Outcome]:
    *together, last = checks(build, device)
    outcomes = run_parts(together, build / "logs", SECONDS_FOR_A_PART)
    return [*outcomes, run_part(last, build / "logs", SECONDS_FOR_A_PART)]


if __name__ == "__main__":
    sys.exit(conclude(run_checks(Path(sys.argv[1]).resolve(), sys.argv[2])))
