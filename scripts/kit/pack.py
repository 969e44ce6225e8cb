"""Packs what a machine with PyTorch and no network lacks into one archive."""

import argparse
import json
import lzma
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from scripts.kit import trim

# Those of environment.yml that the programs and unit tests link, and what their
# CMake packages ask for. They need a newer C++ library than most machines have.
PACKAGES = {
    "bzip2",
    "c-ares",
    "cli11",
    "cmark-gfm",
    "cpp-httplib",
    "gtest",
    "icu",
    "indicators",
    "libabseil",
    "libgcc",
    "libgettextpo",
    "libgettextpo-devel",
    "libgrpc",
    "libhwy",
    "libiconv",
    "libprotobuf",
    "libre2-11",
    "libsentencepiece",
    "libstdcxx",
    "libxml2-16",
    "libxml2-devel",
    "libzip",
    "libzlib",
    "nlohmann_json",
    "openssl",
    "prometheus-cpp",
    "re2",
    "tomlplusplus",
    "zlib",
}
WANTED = re.compile(
    r"include/|(lib|share)/cmake/|lib/lib[^/]+$|bin/(protoc|grpc_\w+_plugin)"
)
# A CMake package fails if a file is missing, but these are never linked, run or read.
UNUSED = re.compile(
    r"lib/lib(grpc(\+\+)?_(unsecure|authorization_provider)|icu(io|test|tu)"
    r"|hwy_(contrib|test)|atomic|itm|quadmath)\.|lib/lib(iconv|bz2|cmark-gfm.*|upb)\.a"
    r"|lib/libgrpc(pp_channelz|\+\+_alts)\.|bin/(protoc-gen-upb|grpc_(?!cpp))"
    r"|include/(upb/|hwy/tests/|hwy/ops/(loongarch|ppc|rvv|wasm))"
)
# Most of the kit is machine code, and the peer repeats itself far apart.
FILTERS = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "dict_size": 192 << 20}]
DATA = [
    "multi30k/train",
    "wmt16-enro/newsdev2016",
    "wmt16-enro/newstest2016",
]


def copy_libraries(toolchain: Path, prefix: Path) -> None:
    records = [json.loads(p.read_text()) for p in toolchain.glob("conda-meta/*.json")]
    files = {record["name"]: record["files"] for record in records}
    cld2 = [*toolchain.glob("include/cld2/*/*"), toolchain / "lib/libcld2.so"]
    names = [name for package in PACKAGES for name in files[package]]
    names += [str(path.relative_to(toolchain)) for path in cld2]
    for name in filter(WANTED.match, names):
        copy = prefix / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(toolchain / name, copy, follow_symlinks=False)
        if copy.is_symlink():
            continue
        if UNUSED.match(name):
            copy.write_bytes(b"")
        elif copy.read_bytes().startswith(b"\x7fELF"):
            strip = toolchain / f"bin/{platform.machine()}-conda-linux-gnu-strip"
            subprocess.run([strip, "--strip-unneeded", copy], check=True)
            if copy.name.startswith("libicudata."):
                trim.blank_unused_locale_data(copy)
    for config in prefix.glob("lib/cmake/*/*.cmake"):
        text = config.read_text()
        text = text.replace(str(toolchain), "${CMAKE_CURRENT_LIST_DIR}/../../..")
        # Only Prometheus's push client needs curl, and we do not link that.
        config.write_text(text.replace("find_dependency(CURL)", ""))


def copy_peer(site: Path, python_version: str, card: int) -> None:
    """Unzipped, as xz makes it half the size of its wheel."""
    pin = re.findall(r"ctranslate2==\S+", Path("environment-python.yml").read_text())
    with tempfile.TemporaryDirectory() as wheels:
        download = ["pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        flags = [f"--python-version={python_version}", f"--dest={wheels}"]
        subprocess.run([sys.executable, "-m", *download, *flags, *pin], check=True)
        for wheel in Path(wheels).iterdir():
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(site)
    for library in site.glob("*/*.so*"):
        loaded = trim.without_unloaded_sections(library.read_bytes())
        library.write_bytes(trim.only_for_card(loaded, card))


def copy_data(data: Path, folder: Path) -> None:
    for stem in map(Path, DATA):
        (folder / stem.parent).mkdir(parents=True, exist_ok=True)
        for language in ("en", "de" if "multi30k" in stem.parts else "ro"):
            name = stem.with_suffix("." + language)
            shutil.copyfile(data / name, folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run gpu-kit", description=__doc__)
    add = parser.add_argument
    add("file", type=Path, help="the archive to write, such as kit.tar.xz")
    add("--python-version", default="3.12", help="that machine's; default: 3.12")
    add("--card", type=int, default=90, help="its compute capability; default: 90")
    add(
        "--data",
        type=Path,
        default=os.environ.get("TOKENDROP_DATA"),
        help="text for the benchmark; default: $TOKENDROP_DATA, or none",
    )
    add("--toolchain", type=Path, required=True, help=argparse.SUPPRESS)
    add("--caller", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    file = args.caller / args.file
    try:
        # Beside the file, so that the archive appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            kit, archive = Path(scratch, "kit"), Path(scratch, "archive")
            if args.data:
                copy_data(args.caller / args.data, kit / "data")
            copy_libraries(args.toolchain.resolve(), kit / "prefix")
            copy_peer(kit / "peer", args.python_version, args.card)
            with (
                lzma.open(archive, "w", filters=FILTERS) as stream,
                tarfile.open(fileobj=stream, mode="w") as packed,
            ):
                packed.add(kit, "kit")
            archive.replace(file)
    except (OSError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"./run gpu-kit: cannot make {args.file}: {error}\n")
    print(f"{args.file}: {file.stat().st_size / 2**20:.1f} MiB")


main()
