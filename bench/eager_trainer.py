"""A preset with Token Drop in plain eager PyTorch: the trainer's peer.

It has what a careful user would turn on: fused attention and Adam, logits for real
tokens only, flushed denormals, and memory kept between steps. On a GPU it has bf16
autocast, and leaves out cuDNN's attention, which plans anew for each shape. Prints
each step's loss, target tokens and seconds as JSON.

Shapes: B pairs, S and T the longest source and target, D width.
"""

import argparse
import ctypes
import itertools
import json
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional as F

ZERO_VECTOR = -1


@dataclass(frozen=True)
class Preset:
    heads: int
    encoder_layers: int
    decoder_layers: int
    pre_norm: bool
    rate_a_step: float  # The learning rate's growth within the warm-up.


PRESETS = {
    "tiny": Preset(4, 3, 2, True, 4e-3 / 300),
    "base": Preset(8, 6, 6, False, 3e-4 / 4000),
}


def padded(sequences: dict[str, list[int]], device: str) -> tuple[Any, Any, Any]:
    """Ids [B, longest], where they are real, and those places in the flattened ids."""
    bounds = itertools.pairwise(sequences["offsets"])
    rows = [torch.tensor(sequences["ids"][first:end]) for first, end in bounds]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-2)
    ids = ids.to(device)
    return ids, ids != -2, (ids != -2).flatten().nonzero()[:, 0]


class Model:
    def __init__(
        self, state: Path, preset: Preset, dropout: float, device: str
    ) -> None:
        self.weights = {
            name.removeprefix("weights/"): tensor.to(device, copy=True).requires_grad_()
            for name, tensor in load_file(state).items()
            if name.startswith("weights/")
        }
        self.embedding = self.weights["model.shared.weight"]
        self.preset, self.dropout = preset, dropout
        width = self.embedding.size(1)
        frequencies = 10000 ** (-torch.arange(0, width, 2) / width)
        angles = torch.arange(256).outer(frequencies)
        self.positions = torch.cat([angles.sin(), angles.cos()], 1).to(device)

    def affine(self, name: str) -> tuple[Any, Any]:
        return self.weights[name + ".weight"], self.weights[name + ".bias"]

    def linear(self, name: str, x: Any) -> Any:
        return F.linear(x, *self.affine(name))

    def norm(self, name: str, x: Any) -> Any:
        return F.layer_norm(x, x.shape[-1:], *self.affine(name))

    def before(self, name: str, x: Any) -> Any:
        return self.norm(name, x) if self.preset.pre_norm else x

    def add(self, name: str, x: Any, y: Any) -> Any:
        x = x + F.dropout(y, self.dropout)
        return x if self.preset.pre_norm else self.norm(name, x)

    def embed(self, ids: Any) -> Any:
        scale = (ids != ZERO_VECTOR)[..., None] * math.sqrt(self.embedding.size(1))
        x = F.embedding(ids.clamp_min(0), self.embedding) * scale
        return F.dropout(x + self.positions[: ids.size(1)], self.dropout)

    def attend(self, name: str, x: Any, memory: Any, **masking: Any) -> Any:
        normed = self.before(name + "_layer_norm", x)
        memory = normed if memory is None else memory
        query, key, value = (
            self.linear(f"{name}.{part}_proj", source)
            .unflatten(2, (self.preset.heads, -1))
            .transpose(1, 2)
            for part, source in zip("qkv", (normed, memory, memory), strict=True)
        )
        y = F.scaled_dot_product_attention(query, key, value, **masking)
        y = self.linear(name + ".out_proj", y.transpose(1, 2).flatten(2))
        return self.add(name + "_layer_norm", x, y)

    def feed_forward(self, name: str, x: Any) -> Any:
        norm = name + ".final_layer_norm"
        y = self.linear(name + ".fc1", self.before(norm, x))
        return self.add(norm, x, self.linear(name + ".fc2", y.relu_()))

    def loss(self, batch: dict[str, Any]) -> Any:
        sources, real_sources, source_places = batch["sources"]
        inputs, _, input_places = batch["inputs"]
        visible = real_sources[:, None, None]  # [B, 1, 1, S]
        x = self.embed(sources)
        for i in range(self.preset.encoder_layers):
            name = f"model.encoder.layers.{i}"
            x = self.attend(name + ".self_attn", x, None, attn_mask=visible)
            x = self.feed_forward(name, x)
        encoded = self.before("model.encoder.layer_norm", x)  # [B, S, D]
        x = self.embed(inputs)
        for i in range(self.preset.decoder_layers):
            name = f"model.decoder.layers.{i}"
            x = self.attend(name + ".self_attn", x, None, is_causal=True)
            x = self.attend(name + ".encoder_attn", x, encoded, attn_mask=visible)
            x = self.feed_forward(name, x)
        x = self.before("model.decoder.layer_norm", x.flatten(0, 1)[input_places])
        logits = F.linear(x, self.embedding, self.weights["final_logits_bias"][0])
        total = F.cross_entropy(
            logits, batch["labels"], reduction="sum", label_smoothing=0.1
        )

        tokens, dropped = encoded.flatten(0, 1)[source_places], batch["dropped_rows"]
        scores = self.linear("rtd", tokens)
        marks = torch.zeros_like(scores).index_fill_(0, dropped, 1)
        total += F.binary_cross_entropy_with_logits(scores, marks, reduction="sum")
        guesses = F.linear(tokens[dropped], self.embedding)
        total += F.cross_entropy(guesses, batch["dropped_ids"], reduction="sum")
        return total / len(batch["labels"])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("state", type=Path)
    parser.add_argument("batches", type=Path)
    parser.add_argument("--dropout", type=float, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--device", required=True)
    parser.add_argument("--preset", choices=PRESETS, required=True)
    args = parser.parse_args()
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD and M_TRIM_THRESHOLD, as ours are.
    mallopt(-1, 512 << 20)
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)

    torch.backends.cuda.enable_cudnn_sdp(False)

    model = Model(args.state, PRESETS[args.preset], args.dropout, args.device)
    weights = list(model.weights.values())
    adam = torch.optim.Adam(weights, betas=(0.9, 0.98), fused=True)
    for step, line in enumerate(args.batches.read_text().splitlines(), 1):
        batch = {
            key: padded(ids, args.device)
            if isinstance(ids, dict)
            else torch.tensor(ids, device=args.device).long()
            for key, ids in json.loads(line).items()
            if key != "clean_sources"  # This model has no teacher.
        }
        start = time.perf_counter()
        adam.param_groups[0]["lr"] = step * model.preset.rate_a_step
        adam.zero_grad()
        with torch.autocast(args.device, torch.bfloat16, args.device != "cpu"):
            loss = model.loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1, foreach=True)
        adam.step()
        value = loss.item()  # A GPU has finished the step only now.
        seconds = time.perf_counter() - start
        print(json.dumps([value, len(batch["labels"]), seconds]))


main()
