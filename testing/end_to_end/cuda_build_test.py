"""What only nvcc can tell of the CUDA code. It needs no GPU."""

import re
import shutil
import subprocess

import pytest

from testing.support.programs import ROOT

KERNELS = 13  # As kernels/dispatch.h makes them, for each of three types.


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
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
