"""The least time that a model's matrix products could take on this machine."""

import json
from pathlib import Path

import torch

from bench.timing import timed

# The server's counters of encoded tokens and of decoded rows.
COUNTERS = ['tokens_total{side="source"}', "batch_rows_sum"]


def multiplications(folder: Path, source_tokens: float, rows: float) -> float:
    """Those of the linear layers, for so many encoded tokens and decoded rows."""
    config = json.loads((folder / "config.json").read_text())
    shape = config.get("architecture", config)
    width = shape.get("width") or shape["d_model"]
    inner = (
        shape.get("feed_forward_width") or shape.get("d_ff") or shape["decoder_ffn_dim"]
    )
    encoder = shape.get("encoder_layers") or shape["num_layers"]
    decoder = shape.get("decoder_layers") or shape.get("num_decoder_layers") or encoder
    vocabulary = shape.get("target_vocabulary_size") or shape["vocab_size"]
    layer, cross = 4 * width + 2 * inner, 2 * width
    encoding = encoder * layer + decoder * cross
    decoding = decoder * (layer + cross) + vocabulary
    return float(width * (source_tokens * encoding + rows * decoding))


def peak_multiplications(device: str) -> float:
    """A second, in the best of several large products.

    That is fp32 on all cores of a CPU, and fp16 on a GPU.
    """
    size, kind = (2048, torch.float32) if device == "cpu" else (8192, torch.float16)
    matrix = torch.randn(size, size, dtype=kind, device=device)
    product = timed(lambda: (matrix @ matrix)[0, 0].item())
    return size**3 / min(product()[0] for _ in range(10))
