"""Builds with a kit and this interpreter's PyTorch, then checks or measures."""

import argparse
import sys
import tarfile
from pathlib import Path

from scripts.kit import check, machine
from scripts.kit.machine import FOLDER, KIT
from scripts.kit.parts import Outcome, Part, conclude, run_part

LOGS = FOLDER / "logs"
PROGRAMS = ["tokendrop", "tokendrop-server", "tokendrop-train"]
TARGETS = {
    "check": [*PROGRAMS, "cuda_test", "model_test", "train_test"],
    "bench": [*PROGRAMS, "machine-peak", "many-clients", "print-batches"],
}
AN_HOUR = 3600


def build(targets: list[str], jobs: int) -> list[Outcome]:
    ninja = ["ninja", "-C", str(FOLDER), f"-j{jobs}", "-k0", *targets]
    steps = [Part("configure", machine.configure_command()), Part("build", ninja)]
    return [run_part(step, LOGS, AN_HOUR) for step in steps]


def measure(device: str, arguments: list[str]) -> list[Outcome]:
    """One at a time, so that each has the machine to itself."""
    variables = machine.peer_environment() | {"TOKENDROP_BIN": str(FOLDER / "bin")}
    flags = [f"--device={device}", *arguments]
    if (KIT / "data").exists():
        flags.insert(0, f"--data={KIT / 'data'}")
    outcomes = []
    for name in ("t5", "opus-mt", "training"):
        command = [sys.executable, "-u", "-m", "bench.gpu", name, *flags]
        outcomes.append(run_part(Part(name, command, variables), LOGS, AN_HOUR))
    for outcome in outcomes:
        # The indented lines are single trials, and stay in the log.
        results = [x for x in outcome.output.splitlines() if not x.startswith(" ")]
        print("", *results, sep="\n")
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./run kit-" + sys.argv[1], description=__doc__
    )
    add = parser.add_argument
    add("action", choices=TARGETS, help=argparse.SUPPRESS)
    add("file", type=Path, help="the archive from ./run gpu-kit")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="default: cuda")
    add("--caller", type=Path, required=True, help=argparse.SUPPRESS)
    add("--jobs", type=int, required=True, help=argparse.SUPPRESS)
    args, others = parser.parse_known_args()
    if others and args.action == "check":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        machine.pytorch_folder()
        machine.unpack(args.caller / args.file)
    except (OSError, EOFError, tarfile.TarError) as error:
        parser.exit(2, f"{parser.prog}: cannot use {args.file}: {error}\n")

    outcomes = build(TARGETS[args.action], args.jobs)
    if args.action == "bench":
        outcomes += measure(args.device, others)
    else:
        outcomes += check.run_checks(FOLDER, args.device)
    return conclude(outcomes)


sys.exit(main())
