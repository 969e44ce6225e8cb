"""Rules of the source tree that no compiler checks."""

import hashlib
import os
import re
import subprocess
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

import pytest

from testing.support.programs import ROOT

BELOW_ENGINE = "base api text formats model eval"
# The rooms that each room may include, besides itself.
ROOMS = {
    "base": "",
    "api": "base",
    "text": "base api",
    "formats": "base api text",
    "model": "base api",
    "eval": "base api text formats",
    "engine": BELOW_ENGINE,
    "proto": "base api",
    "flags": "base api formats",
    "server": f"{BELOW_ENGINE} engine proto flags",
    "client": f"{BELOW_ENGINE} engine proto flags",
    "train": f"{BELOW_ENGINE} engine flags",
}
SILENT_ROOMS = ["base", "api", "text", "model", "engine"]
SILENT_ROOMS += [
    "eval/metrics",
    "eval/run",
    "eval/verdict",
    "formats/documents",
    "formats/catalogues",
]
TRAIN = ["data", "kernels", "ranks", "learner", "run", "harden", "cli"]
BACKENDS = "model/backends model/transformer model/weights"
CHECKPOINT = "model/transformer model/vocabulary model/weights"
# The other folders of its own room that each folder may include.
FOLDERS = {
    "base": "",
    "base/os": "base",
    "api": "",
    "text": "",
    "text/message": "text",
    "text/words": "text",
    "text/handling": "text text/message text/words",
    "text/noise": "text text/message",
    "formats/table": "",
    "formats": "formats/table",
    "formats/documents": "formats",
    "formats/catalogues": "formats formats/documents",
    "formats/catalogues/po": "formats formats/documents formats/catalogues",
    "formats/catalogues/xliff": "formats formats/documents formats/catalogues",
    "model/vocabulary": "",
    "model/weights": "",
    "model/transformer": "model/weights",
    "model/search": "model/transformer model/vocabulary",
    "model/checkpoint": CHECKPOINT,
    "model/huggingface/tokenizer": f"model/checkpoint {CHECKPOINT}",
    "model/huggingface": f"model/huggingface/tokenizer model/checkpoint {CHECKPOINT}",
    "model/backends": BACKENDS,
    "model/backends/aten": BACKENDS,
    "model/backends/cpu": f"model/backends/cpu/simd {BACKENDS}",
    "model/backends/cpu/simd": BACKENDS,
    "model/backends/cuda": BACKENDS,
    "model/backends/cuda/kernels": "model/backends/cuda",
    "model/backends/cuda/card": "model/backends/cuda model/backends/cuda/kernels",
    "model/backends/plugin": "model/backends/aten model/backends/cuda",
    "model": "model/*",
    "eval/metrics": "",
    "eval": "eval/metrics",
    "eval/verdict": "eval",
    "eval/render": "eval eval/metrics eval/verdict",
    "eval/run": "eval eval/verdict",
    "engine": "",
    "proto": "",
    "flags/console": "",
    "flags/hub": "",
    "flags": "flags/console",
    "server": "",
    "server/grpc": "server",
    "server/http": "server",
    "server/http/libre": "server server/http",
    "server/python": "server",
    "server/cli": "server server/*",
    "client": "",
    "client/http": "",
    "client/systems": "client client/http",
    "client/cli": "client client/*",
    **{
        f"train/{name}": " ".join(f"train/{earlier}" for earlier in TRAIN[:i])
        for i, name in enumerate(TRAIN)
    },
}


def product_sources(*tops):
    paths = [p for top in tops for p in (ROOT / top).rglob("*")]
    return {
        p.relative_to(ROOT): p.read_text()
        for p in paths
        if p.suffix in (".cc", ".cu", ".h")
        and not p.stem.endswith(("_test", "_fuzzer"))
    }


SOURCES = product_sources(*ROOMS)


def test_every_folder_has_a_rule_and_few_files():
    sizes = Counter(str(path.parent) for path in SOURCES)
    assert set(sizes) == set(FOLDERS)
    assert {folder: size for folder, size in sizes.items() if size > 25} == {}


def may_include(folder, other):
    room, other_room = folder.parts[0], other.parts[0]
    if room == other_room:
        allowed = [str(folder), *FOLDERS[str(folder)].split()]
        return any(fnmatch(str(other), pattern) for pattern in allowed)
    if str(other) == "flags" and folder.name != "cli":
        return False  # Only the programs themselves have flags.
    return other_room in ROOMS[room].split()


def test_dependencies_point_one_way():
    assert [
        f"{path} includes {header}"
        for path, text in SOURCES.items()
        for header in map(Path, re.findall(r'#include "(.+)"', text))
        if (ROOT / header).exists() and not may_include(path.parent, header.parent)
    ] == []


def found_in(rooms, pattern):
    return {
        (str(path), found)
        for path, text in product_sources(*rooms).items()
        for found in re.findall(pattern, text)
    }


@pytest.mark.parametrize(
    "pattern",
    [
        r'"(?:[^"\n]*[ (])?--[a-z][\w-]*',
        r"std::c(?:out|err|log)\b|\b(?:f?printf|f?puts|perror)\(|\bABSL_LOG\b"
        r"|write\(STD|\bWarn\(",
    ],
    ids=["flags", "printing"],
)
def test_the_libraries_name_no_flag_and_print_nothing(pattern):
    assert found_in(["flags"], pattern)
    assert found_in(SILENT_ROOMS, pattern) == set()


def test_each_option_that_an_error_names_has_its_flag():
    advice = SOURCES[Path("flags/console/advice.cc")]
    strings = found_in([*SILENT_ROOMS, "eval", "formats"], r'(?m)^[^"/\n]*(".*")')
    named = {name for _, text in strings for name in re.findall(r"`[a-z_]+`", text)}
    assert named == set(re.findall(r"`[a-z_]+`", advice))


def test_libtorch_stays_in_the_folders_that_compute_with_it():
    torch = re.compile("#include <(ATen|c10|torch)/")
    assert {str(p.parent) for p, text in SOURCES.items() if torch.search(text)} == {
        "model/backends/aten",
        "train/kernels",
        "train/learner",
    }


def test_no_tensor_is_created_without_its_device():
    sources = product_sources("model", "train")
    factory = (
        r"at::(?:empty|zeros|ones|full|arange|rand\w*|tensor|eye|from_blob)\([^;]*"
    )
    calls = [
        (name, call)
        for name, text in sources.items()
        for call in re.findall(factory, text)
    ]
    assert calls
    assert [
        name for name, call in calls if not re.search(r"at::device\(|options\)", call)
    ] == []


@pytest.mark.parametrize(
    ("gpus", "kind"),
    [
        ("", "cpu"),
        ("550.54.15, 9.0", "cuda"),
        ("470.82, 8.0", "cpu"),
        ("535.1, 3.7", "cpu"),
        ("535.1, 3.7\n535.1, 7.5", "cuda"),
        ("NVIDIA-SMI has failed", "cpu"),
    ],
)
def test_run_picks_cuda_only_for_a_driver_and_card_that_it_supports(gpus, kind):
    script = f"nvidia-smi() {{ echo '{gpus}'; }}; root=.; "
    script += "source scripts/environment.sh; environment_kind"
    assert (
        subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True)
        == kind + "\n"
    )


def test_the_two_environments_pin_the_same_libraries():
    def pins(name):
        found = re.findall(r"^  - (\S+)", (ROOT / name).read_text(), re.MULTILINE)
        return [
            pin
            for pin in found
            if not pin.startswith(("libtorch", "cuda", "cxx-compiler"))
        ]

    assert pins("environment.yml") == pins("environment-cuda.yml")


@pytest.mark.parametrize("intact", [True, False])
def test_run_fetches_micromamba_and_checks_it(tmp_path, intact):
    digest = hashlib.sha256(b"program\n" if intact else b"other").hexdigest()
    script = f"""
        root={tmp_path}; source scripts/environment.sh
        command() {{ return 1; }}  # As if micromamba were not on PATH.
        curl() {{ if [[ $4 == -o ]]; then echo program >"$5"; else echo {digest}; fi }}
        find_micromamba
    """
    result = subprocess.run(["bash", "-c", script], cwd=ROOT, capture_output=True)
    assert (result.returncode == 0) == intact
    assert os.access(tmp_path / ".env/bin/micromamba", os.X_OK) == intact


def test_a_failed_download_leaves_the_old_environment(tmp_path):
    (tmp_path / "env").mkdir()
    (tmp_path / "env/.spec").write_text("old")
    script = f"""
        root=.; source scripts/environment.sh
        find_micromamba() {{ echo false; }}
        create_environment {tmp_path}/env new
    """
    assert subprocess.run(["bash", "-c", script], cwd=ROOT).returncode == 1
    assert (tmp_path / "env/.spec").read_text() == "old"


def installed_pins(tmp_path, processor, name):
    """What ./run would ask micromamba for, on a machine with that processor."""
    (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    script = f"""
        uname() {{ if [[ $1 == -m ]]; then echo {processor}; else echo Linux; fi }}
        root={tmp_path}; source scripts/environment.sh
        find_micromamba() {{ echo show; }}
        show() {{ mkdir "$5"; cat "${{@: -1}}"; }}
        ensure_environment {processor} {name}
    """
    done = subprocess.run(["bash", "-ec", script], cwd=ROOT, capture_output=True)
    return re.findall(r"(?m)^ +- (\S+=\S+)", done.stderr.decode())


@pytest.mark.parametrize("kind", ["", "-cuda", "-python"])
def test_on_arm_run_asks_for_the_same_versions_and_nothing_of_x86(tmp_path, kind):
    name = f"environment{kind}.yml"
    x86, arm = (installed_pins(tmp_path, p, name) for p in ("x86_64", "aarch64"))
    assert any("_mkl" in pin for pin in x86)
    assert [pin for pin in arm if re.search("mkl|linux-64|x86", pin)] == []
    assert [pin.split("=")[1] for pin in arm] == [pin.split("=")[1] for pin in x86]
    assert installed_pins(tmp_path, "riscv64", name) == []


def test_the_check_for_arm_compiles_with_the_pinned_headers():
    def pin(library, name):
        return re.search(rf"- {library}=(\S+)", (ROOT / name).read_text())[1]

    for library, name in [
        ("libhwy", "environment-arm.yml"),
        ("libabseil", "environment-arm-libraries.yml"),
    ]:
        assert pin(library, name) == pin(library, "environment.yml")


def test_only_the_amx_file_has_the_intrinsics_of_x86():
    found = found_in([*ROOMS, "bench"], r"intrin\.h|\b_mm\d*_|__builtin_ia32")
    assert {path for path, _ in found} == {"model/backends/cpu/simd/amx.cc"}
