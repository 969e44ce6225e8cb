"""LibTorch and CUDA are a plug-in, which only a GPU needs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from testing.support.programs import BIN, TOKEN_DROP, Server

PLUGIN = "lib/libtokendrop-gpu.so"
HEAVY = re.compile("libtorch|libcudart|libtokendrop-gpu")


@pytest.mark.parametrize("program", ["tokendrop", "tokendrop-server"])
def test_the_programs_link_no_libtorch(program):
    assert HEAVY.search(
        subprocess.check_output(["ldd", BIN.parent / PLUGIN], text=True)
    )
    assert not HEAVY.search(subprocess.check_output(["ldd", BIN / program], text=True))


def test_a_server_on_a_cpu_never_loads_it_and_stays_small(tmp_path):
    flags = ["--model", TOKEN_DROP, "--device", "cpu", "--threads", 2]
    with Server(tmp_path, *flags) as server:
        process = Path(f"/proc/{server.process.pid}")
        assert not HEAVY.search((process / "maps").read_text())
        kilobytes = re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1]
        assert int(kilobytes) < 70 * 1024


@pytest.fixture
def translate(tmp_path):
    """Runs a copy of the command that has no plug-in, as if on NVIDIA's driver."""
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    program = shutil.copy(BIN / "tokendrop", tmp_path / "bin")
    driver = ["gcc", "-shared", "-xc", os.devnull, "-o", tmp_path / "lib/libcuda.so.1"]
    subprocess.run(driver, check=True)
    return lambda device: subprocess.run(
        [program, "translate", "--model", TOKEN_DROP, "--device", device],
        input="A dog runs.\n",
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_without_it_a_cpu_serves_and_a_gpu_is_refused(translate):
    assert "Hund" in translate("auto").stdout
    done = translate("cuda")
    assert done.returncode == 2
    assert "--device cuda: the GPU plug-in" in done.stderr
    assert "libtokendrop-gpu.so" in done.stderr


def test_with_it_a_machine_without_a_usable_gpu_says_so(tmp_path, translate):
    shutil.copy(BIN.parent / PLUGIN, tmp_path / PLUGIN)
    assert "Hund" in translate("auto").stdout
    assert re.search("has no CUDA|no usable GPU", translate("cuda").stderr)


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_one_of_another_version_is_refused(tmp_path, translate, device):
    built = (BIN.parent / PLUGIN).read_bytes()
    other = re.sub(rb"interface-[0-9a-f]{64}", b"interface-" + b"0" * 64, built)
    (tmp_path / PLUGIN).write_bytes(other)
    done = translate(device)
    assert done.returncode == 2
    assert "is from another version of tokendrop" in done.stderr
    assert "Hund" in translate("cpu").stdout
