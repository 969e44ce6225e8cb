"""Runs clang-tidy on many files at once, skipping those that passed unchanged.

A file counts as unchanged while it, the project's headers and protos that it
reaches, the checks and the toolchain are the same. Most of a file's time would go
into parsing libraries, so files that use the same ones share a precompiled header.
"""

import argparse
import hashlib
import json
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

NVCC = shutil.which("nvcc")
NEEDS_CUDA = Path("model/backends/cuda/card")
COMMON = "cmake/common_headers.h"
# For an include that starts so, the header to precompile.
LARGE = {
    "ATen/": "ATen/core/Tensor.h",
    "CLI/": "CLI/CLI.hpp",
    "gmock/": "gmock/gmock.h",
    "grpcpp/": "grpcpp/grpcpp.h",
    "nlohmann/json.hpp": "nlohmann/json.hpp",
    "tokendrop/v1/": "tokendrop/v1/translation.pb.h",
}
FILES_TO_PAY = 3  # Precompiling costs as much as it saves in fewer.


@dataclass(frozen=True)
class Source:
    path: Path
    key: str  # Of all that its result depends on.
    large: tuple[str, ...]  # Those of LARGE that it reaches.


def find(include: str) -> Path | None:
    """The project's file behind an include: a header, or a generated one's proto."""
    proto = Path("proto", re.sub(r"(\.grpc)?\.pb\.h$", ".proto", include))
    installed = Path(include.removeprefix("tokendrop/"))
    return next((p for p in (installed, proto) if p.suffix and p.is_file()), None)


def read_source(source: Path, toolchain: Path) -> Source:
    # Without the environment's path, so that every checkout shares the marks.
    packages = (toolchain / ".spec").read_text().replace(str(toolchain), "")
    digest = hashlib.sha256(Path(".clang-tidy").read_bytes() + packages.encode())
    reached, large = [source], set()
    for path in reached:
        text = path.read_text()
        if path.suffix == ".proto":
            text = " ".join(re.sub("//.*", "", text).split())
        digest.update(text.encode())
        for name in re.findall(r'(?:#include|\bimport) ["<]([\w./-]+)[">]', text):
            large |= {LARGE[start] for start in LARGE if name.startswith(start)}
            if (found := find(name)) and found not in reached:
                reached.append(found)
    return Source(source, digest.hexdigest(), tuple(sorted(large)))


def compiler_flags(toolchain: Path, scratch: Path) -> list[str]:
    """What any file of the build is compiled with, so that one set serves all."""
    flags = set()
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        wanted = ("-D", "-I", "-isystem", "-m", "-std=", "-fopenmp", "-pthread")
        flags |= {word for word in words if word.startswith(wanted)}
    (scratch / "tokendrop").symlink_to(Path.cwd())  # As the examples see it.
    cuda = [f"-idirafter{Path(NVCC).resolve().parent.parent}/include"] if NVCC else []
    return [
        *sorted(flags),
        f"--gcc-toolchain={toolchain}",
        f"--sysroot={toolchain}/{platform.machine()}-conda-linux-gnu/sysroot",
        f"-isystem{toolchain}/include",
        f"-isystem{scratch}",
        *cuda,
    ]


def precompile(large: tuple[str, ...], flags: list[str], scratch: Path) -> list[str]:
    """Returns the flags that use the result."""
    header = Path(tempfile.mkdtemp(dir=scratch), "all.h")
    header.write_text("".join(f"#include <{name}>\n" for name in (COMMON, *large)))
    result = f"{header}.pch"
    command = ["clang++-22", *flags, "-w", "-fpch-instantiate-templates"]
    subprocess.run([*command, "-xc++-header", header, "-o", result], check=True)
    return ["-include-pch", result]


def check(source: Source, flags: list[str], passed: Path) -> bool:
    result = subprocess.run(
        ["clang-tidy", "--quiet", source.path, "--", *flags],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode == 0:
        (passed / source.key).touch()
    else:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("--toolchain", type=Path, required=True)
    parser.add_argument("--passed", type=Path, required=True, help="for its marks")
    parser.add_argument("--headers", action="append", default=[], help="more of them")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    args.passed.mkdir(parents=True, exist_ok=True)
    paths = [s for s in args.sources if NVCC or s.parent != NEEDS_CUDA]
    sources = [read_source(path, args.toolchain) for path in paths]
    changed = [s for s in sources if not (args.passed / s.key).exists()]
    uses = Counter(source.large for source in changed)
    shared = [large for large in uses if uses[large] >= FILES_TO_PAY]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(args.jobs) as pool:
        flags = compiler_flags(args.toolchain, Path(name))
        flags += [f"-isystem{folder}" for folder in args.headers]
        made = pool.map(lambda large: precompile(large, flags, Path(name)), shared)
        using = dict(zip(shared, made, strict=True))
        results = pool.map(
            lambda s: check(s, flags + using.get(s.large, []), args.passed), changed
        )
        clean = len(sources) - list(results).count(False)
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
