"""Makes the toolchain's libraries fit to go into a wheel, and finds their licences."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from scripts.wheel.private_symbols import make_private

# auditwheel leaves GCC's libraries to the system, but ours are newer than most.
# Under other names they are libraries like any other.
RENAMED = {
    "libgcc_s.so.1": "libtokendrop-gcc_s.so.1",
    "libstdc++.so.6": "libtokendrop-stdc++.so.6",
}
# Our code has these compiled in. nanobind and CLD2 are not conda's.
HEADERS_ONLY = ["cli11", "cpp-httplib", "indicators", "nlohmann_json", "tomlplusplus"]


def needed_by(binaries: Iterable[Path], toolchain: Path) -> set[Path]:
    listing = subprocess.check_output(
        ["ldd", *binaries],
        env=os.environ | {"LD_LIBRARY_PATH": str(toolchain / "lib")},
        text=True,
    )
    found = map(Path, re.findall(r"=> (.+) \(0x", listing))
    return {toolchain / "lib" / p.name for p in found if p.is_relative_to(toolchain)}


def without_prefix(library: bytes, toolchain: Path) -> bytes:
    """conda writes its folder into libraries. OpenSSL, for one, reads settings there.

    On a user's machine, anyone might own that path.
    """
    prefix = os.fsencode(toolchain)
    return library.replace(prefix, b"/dev/null".ljust(len(prefix), b"/"))


def link_to(binary: Path, folder: Path, toolchain: Path) -> None:
    """Has `binary` look for its libraries in `folder`, by their new names."""
    binary.write_bytes(without_prefix(binary.read_bytes(), toolchain))
    make_private(binary)
    renames = [word for pair in RENAMED.items() for word in ("--replace-needed", *pair)]
    subprocess.run(["patchelf", *renames, binary], check=True)
    subprocess.run(["patchelf", "--set-rpath", folder, binary], check=True)


def stage(library: Path, toolchain: Path, folder: Path, strip: str) -> None:
    copy = folder / RENAMED.get(library.name, library.name)
    subprocess.run([strip, "--strip-unneeded", "-o", copy, library], check=True)
    if library.name in RENAMED:
        subprocess.run(["patchelf", "--set-soname", copy.name, copy], check=True)
    link_to(copy, Path("$ORIGIN"), toolchain)


def copy_licences(libraries: set[Path], toolchain: Path, folder: Path) -> None:
    """One folder for each package, and a list of them with their versions."""
    names = {str(library.relative_to(toolchain)) for library in libraries}
    rows = []
    for record in sorted(toolchain.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        name, files = package["name"], package["files"]
        if name not in HEADERS_ONLY and names.isdisjoint(files):
            continue
        texts = [toolchain / f for f in files if f.startswith("share/licenses/")]
        texts += Path(package["extracted_package_dir"], "info/licenses").rglob("*")
        texts = [text for text in texts if text.is_file()]
        if not texts:
            raise FileNotFoundError(
                f"micromamba's cache has no licence of {name}; "
                f"delete {toolchain}, and run this again"
            )
        (folder / name).mkdir(parents=True)
        for text in texts:
            with (folder / name / text.name).open("ab") as file:  # Names may repeat.
                file.write(text.read_bytes())
        rows.append(f"{name} {package['version']}: {package['license']}\n")
    shutil.copytree(toolchain / "share/licenses/cld2", folder / "cld2")
    (folder / "conda-forge.txt").write_text("".join(rows))
