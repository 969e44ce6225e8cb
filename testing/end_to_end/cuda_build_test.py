"""What only nvcc can tell of the CUDA code. It needs no GPU."""

import re
import shutil
import subprocess

import pytest

from scripts.kit import trim
from testing.support.programs import ROOT

KERNELS = 13  # As kernels/dispatch.h makes them, for each of three types.

pytestmark = [
    pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH"),
    pytest.mark.covers("*.cu", "*.h", programs=["nvcc", "gcc"]),
]


@pytest.mark.parametrize("card", ["sm_80", "sm_90"])
def test_every_kernel_compiles_and_stays_in_registers(tmp_path, card):
    source = ROOT / "model/backends/cuda/card/start_kernel.cu"
    flags = ["-std=c++20", f"-arch={card}", f"-I{ROOT}", "--ftz=true"]
    flags += ["--prec-div=false", "--resource-usage", "-Werror=all-warnings"]
    done = subprocess.run(
        ["nvcc", "-c", *flags, source, "-o", tmp_path / "kernels.o"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    usage = r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill"
    assert re.findall(usage, done.stderr) == [("0", "0", "0")] * KERNELS * 3


def test_the_kit_trims_gpu_code_to_what_nvcc_makes_for_one_card(tmp_path):
    source, output = tmp_path / "one.cu", tmp_path / "one.fatbin"
    source.write_text("__global__ void One(int* x) { *x = 1; }")

    def compiled_for(*cards):
        flags = [f"-gencode=arch=compute_{card},code=sm_{card}" for card in cards]
        subprocess.run(["nvcc", "-fatbin", *flags, source, "-o", output], check=True)
        return output.read_bytes()

    whole, fitting = compiled_for(75, 80, 86, 90), compiled_for(80, 86)
    trimmed = trim.only_for_card(b"before" + whole + b"after", card=89)
    assert len(fitting) < len(whole)
    assert trimmed == b"before" + fitting.ljust(len(whole), b"\0") + b"after"
