"""The least time that a model's matrix products could take on this machine."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch

from bench.programs import BIN
from bench.timing import timed

# The server's counters of encoded tokens, of decoded rows and of steps.
COUNTERS = ['tokens_total{side="source"}', "batch_rows_sum", "batch_rows_count"]
BYTES_OF_A_WEIGHT = {"fp32": 4, "int8": 1, "fp16": 2, "bf16": 2}
TORCH_TYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Peak:
    multiplications: float  # A second, as is the next.
    bytes_read: float


def weights_used(folder: Path, device: str) -> tuple[int, int]:
    """For an encoded token and for a decoded row.

    A CPU skips the zeros of T5's ReLU, and may skip most of the output layer. So
    those products count as free there.
    """
    config = json.loads((folder / "config.json").read_text())
    shape = config.get("architecture", config)
    width = shape.get("width") or shape["d_model"]
    inner = (
        shape.get("feed_forward_width") or shape.get("d_ff") or shape["decoder_ffn_dim"]
    )
    encoder = shape.get("encoder_layers") or shape["num_layers"]
    decoder = shape.get("decoder_layers") or shape.get("num_decoder_layers") or encoder
    vocabulary = shape.get("target_vocabulary_size") or shape["vocab_size"]
    is_t5, is_gated = "d_ff" in shape, "gated" in shape.get("feed_forward_proj", "")
    products = 3 if is_gated else 1 if is_t5 and device == "cpu" else 2
    layer, cross = 4 * width + products * inner, 2 * width
    return width * (encoder * layer + decoder * cross), width * (
        decoder * (layer + cross) + (0 if device == "cpu" else vocabulary)
    )


def measure_peak(device: str, precision: str) -> Peak:
    """On a CPU, by loops that do nothing else; on a GPU, by a product and a sum."""
    if device == "cpu":
        cores = str(len(os.sched_getaffinity(0)))
        rates = json.loads(subprocess.check_output([BIN / "machine-peak", cores]))
        return Peak(rates[precision], rates["bytes"])
    matrix = torch.randn(8192, 8192, dtype=TORCH_TYPES[precision], device=device)
    large = matrix.repeat(8, 1)
    product, reading = (
        timed(lambda: (matrix @ matrix)[0, 0].item()),
        timed(lambda: large.sum().item()),
    )
    return Peak(
        8192**3 / min(product()[0] for _ in range(10)),
        large.nbytes / min(reading()[0] for _ in range(10)),
    )


def describe_floor(
    folder: Path, device: str, precision: str, counts: list[float], seconds: float
) -> str:
    """For a job that took `seconds`, and raised the COUNTERS by `counts`.

    Each step reads the decoder's weights once, from memory if they are many.
    """
    (tokens, rows, steps), peak = counts, measure_peak(device, precision)
    encoding, decoding = weights_used(folder, device)
    computing = (tokens * encoding + rows * decoding) / peak.multiplications
    size = decoding * BYTES_OF_A_WEIGHT[precision]
    reading = steps * size / peak.bytes_read if size > 32 << 20 else 0
    return (
        f"{seconds / max(computing, reading):.2f} times the floor, which is "
        f"{computing:.2f} s at {peak.multiplications / 1e9:.0f} G multiply-adds/s, "
        f"or {reading:.2f} s at {peak.bytes_read / 1e9:.0f} GB/s"
    )
