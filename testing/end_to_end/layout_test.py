"""Rules of the source tree that no compiler checks."""

import hashlib
import os
import re
import subprocess

import pytest

from testing.support.programs import (
    BIN,
    ROOT,
)

MAY_INCLUDE = {
    "core": set(),
    "eval": {"core"},
    "model": {"core"},
    "train": {"core", "eval", "model"},
    "proto": {"core", "eval"},
    "server": {"core", "eval", "model", "proto"},
    "client": {"core", "eval", "proto"},
}


def product_sources(folder):
    paths = [p for p in (ROOT / folder).rglob("*") if p.suffix in (".cc", ".h")]
    assert paths
    return {
        p.name: p.read_text()
        for p in paths
        if not p.stem.endswith(("_test", "_fuzzer"))
    }


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_dependencies_point_one_way(folder):
    for name, text in product_sources(folder).items():
        included = set(re.findall(r'#include "(\w+)/', text)) & {
            *MAY_INCLUDE,
            "testing",
        }
        assert included <= MAY_INCLUDE[folder] | {folder}, name
        assert folder in ("model", "train") or not re.search(
            "#include <(ATen|c10|torch)/", text
        ), name


def test_the_client_links_no_libtorch():
    linked = {
        p: subprocess.check_output(["ldd", BIN / p], text=True)
        for p in ("tokendrop", "tokendrop-server")
    }
    assert "libtorch" in linked["tokendrop-server"]
    assert "libtorch" not in linked["tokendrop"]


def test_no_tensor_is_created_without_its_device():
    sources = product_sources("model") | product_sources("train")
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
