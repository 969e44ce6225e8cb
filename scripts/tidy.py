"""Runs clang-tidy on many files at once, skipping those that passed unchanged.

A file counts as unchanged while it, the project headers it reaches, the protos,
the checks and the toolchain are the same.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

NVCC = shutil.which("nvcc")
NEEDS_CUDA = Path("model/backends/cuda/card")


def reached_from(source: Path) -> list[Path]:
    found = [source]
    for path in found:
        for name in re.findall(r'#include "(.+)"', path.read_text()):
            if Path(name).exists() and Path(name) not in found:
                found.append(Path(name))
    return found


def check(source: Path, toolchain: Path, passed: Path) -> bool:
    shared = [Path(".clang-tidy"), toolchain / ".spec"]
    shared += sorted(Path("proto").rglob("*.proto"))
    digest = hashlib.sha256()
    for path in shared + reached_from(source):
        digest.update(path.read_bytes())
    mark = passed / digest.hexdigest()
    if mark.exists():
        return True
    flags = [
        f"--gcc-toolchain={toolchain}",
        f"--sysroot={toolchain}/x86_64-conda-linux-gnu/sysroot",
        f"-isystem{toolchain}/include",
        "-isystem" + str(Path("build/include").resolve()),  # For the example.
    ]
    if NVCC:
        flags.append(f"-idirafter{Path(NVCC).resolve().parent.parent}/include")
    result = subprocess.run(
        ["clang-tidy", "--quiet", "-p", "build", str(source)]
        + [f"--extra-arg={flag}" for flag in flags],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("--toolchain", type=Path, required=True)
    parser.add_argument("--passed", type=Path, required=True, help="for its marks")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    args.passed.mkdir(parents=True, exist_ok=True)
    sources = [s for s in args.sources if NVCC or s.parent != NEEDS_CUDA]
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(
            pool.map(lambda s: check(s, args.toolchain, args.passed), sources)
        )
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
