"""Rules of the source tree that no compiler checks."""

import hashlib
import os
import re
import subprocess
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

import pytest

from testing.support.programs import (
    BIN,
    ROOT,
)

MODEL = "model model/*"
EVAL = "eval eval/noise eval/metrics"
TRAIN = ["data", "kernels", "ranks", "learner", "run", "harden", "cli"]
BACKENDS = "model/backends model/transformer model/weights"
CHECKPOINT = "model/transformer model/vocabulary model/weights"
# Besides itself. Outside core, a folder may also use all of core.
MAY_INCLUDE = {
    "core": "",
    "core/os": "core",
    "core/input/table": "core",
    "core/input": "core core/os core/input/table",
    "core/text": "core",
    "core/text/handling": "core core/text",
    "core/cli": "core core/os core/input",
    "eval/noise": "",
    "eval/metrics": "",
    "eval": EVAL,
    "eval/render": EVAL,
    "model/vocabulary": "",
    "model/weights": "",
    "model/transformer": "model/weights",
    "model/search": "model/transformer model/vocabulary",
    "model/checkpoint": CHECKPOINT,
    "model/huggingface/tokenizer": f"model/checkpoint {CHECKPOINT}",
    "model/huggingface": f"model/huggingface/tokenizer model/checkpoint {CHECKPOINT}",
    "model/backends": BACKENDS,
    "model/backends/aten": BACKENDS,
    "model/backends/cpu": BACKENDS,
    "model/backends/cuda": BACKENDS,
    "model/backends/cuda/kernels": "model/backends/cuda",
    "model/backends/cuda/card": "model/backends/cuda model/backends/cuda/kernels",
    "model": MODEL,
    **{
        f"train/{name}": f"{MODEL} eval/noise eval/metrics "
        + " ".join(f"train/{earlier}" for earlier in TRAIN[:i])
        for i, name in enumerate(TRAIN)
    },
    "proto": EVAL,
    "server": f"{MODEL} {EVAL} proto",
    "server/grpc": f"{MODEL} {EVAL} proto server",
    "server/http": f"{MODEL} {EVAL} proto server",
    "server/cli": f"{MODEL} {EVAL} proto server server/grpc server/http",
    "client": f"{EVAL} proto",
    "client/documents": "",
    "client/engines": "",
    "client/systems": f"{EVAL} proto client client/engines",
    "client/cli": f"{EVAL} eval/render proto client client/*",
}


def product_sources(*tops):
    paths = [p for top in tops for p in (ROOT / top).rglob("*")]
    return {
        p.relative_to(ROOT): p.read_text()
        for p in paths
        if p.suffix in (".cc", ".cu", ".h")
        and not p.stem.endswith(("_test", "_fuzzer"))
    }


SOURCES = product_sources(*{folder.split("/")[0] for folder in MAY_INCLUDE})


def test_every_folder_has_a_rule_and_few_files():
    sizes = Counter(str(path.parent) for path in SOURCES)
    assert set(sizes) == set(MAY_INCLUDE)
    assert {folder: size for folder, size in sizes.items() if size > 25} == {}


def test_dependencies_point_one_way():
    wrong = []
    for path, text in SOURCES.items():
        allowed = [str(path.parent), *MAY_INCLUDE[str(path.parent)].split()]
        allowed += [] if path.parts[0] == "core" else ["core", "core/*"]
        for header in map(Path, re.findall(r'#include "(.+)"', text)):
            ours = (ROOT / header).exists()
            if ours and not any(fnmatch(str(header.parent), a) for a in allowed):
                wrong.append(f"{path} includes {header}")
    assert wrong == []


def test_libtorch_stays_in_the_folders_that_compute_with_it():
    torch = re.compile("#include <(ATen|c10|torch)/")
    assert {str(p.parent) for p, text in SOURCES.items() if torch.search(text)} == {
        "model",
        "model/backends/aten",
        "train/kernels",
        "train/learner",
    }


def test_the_client_links_no_libtorch():
    linked = {
        p: subprocess.check_output(["ldd", BIN / p], text=True)
        for p in ("tokendrop", "tokendrop-server")
    }
    assert "libtorch" in linked["tokendrop-server"]
    assert "libtorch" not in linked["tokendrop"]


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
