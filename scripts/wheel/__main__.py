"""Builds the wheel, and gives it the libraries that it needs. `./run wheel` runs it."""

import argparse
import importlib.metadata
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from scikit_build_core.build import build_wheel

from scripts.wheel import libraries

PLATFORM = "manylinux_2_28"  # The toolchain's sysroot.


def run_module(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], stdout=sys.stderr, check=True)


def only_item(folder: Path) -> Path:
    [item] = folder.iterdir()
    return item


def prepare(tree: Path, toolchain: Path, staging: Path, strip: str) -> None:
    """Links an unpacked wheel to copies of its libraries, and adds their licences."""
    binaries = [*tree.glob("tokendrop/bin/*"), *tree.glob("tokendrop/*.so")]
    needed = libraries.needed_by(binaries, toolchain)
    for library in needed:
        libraries.stage(library, toolchain, staging, strip)
    for binary in binaries:
        libraries.link_to(binary, staging, toolchain)
    [metadata] = tree.glob("*.dist-info")
    licences = metadata / "licenses"
    libraries.copy_licences(needed, toolchain, licences)
    (licences / "nanobind").mkdir()
    [text] = [
        file
        for file in importlib.metadata.files("nanobind") or ()
        if file.name == "LICENSE" and ".dist-info" in file.parts[0]
    ]
    (licences / "nanobind/LICENSE").write_bytes(text.read_binary())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("toolchain", type=Path)
    parser.add_argument("cmake_options", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    defined = dict(word.split("=", 1) for word in args.cmake_options if "=" in word)
    with tempfile.TemporaryDirectory() as name:
        built, unpacked, staging, packed, repaired = (
            Path(tempfile.mkdtemp(dir=name)) for _ in range(5)
        )
        with redirect_stdout(sys.stderr):
            build_wheel(str(built), {"cmake.args": args.cmake_options})
        run_module("wheel", "unpack", "--dest", unpacked, only_item(built))
        prepare(only_item(unpacked), args.toolchain, staging, defined["-DCMAKE_STRIP"])
        run_module("wheel", "pack", "--dest-dir", packed, only_item(unpacked))
        tag = f"{PLATFORM}_{only_item(packed).stem.split('-linux_')[1]}"
        flags = ["--plat", tag, "--only-plat", "--wheel-dir", str(repaired)]
        run_module("auditwheel", "repair", *flags, only_item(packed))
        shutil.copy(only_item(repaired), args.folder)


main()
