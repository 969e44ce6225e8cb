"""The tiny preset with Token Drop in plain eager PyTorch: the trainer's peer.

It has what a careful user would turn on: fused attention and Adam, logits for real
tokens only, flushed denormals, and memory kept between steps. Prints each step's
loss, target tokens and seconds as JSON.

Shapes: B pairs, S and T the longest source and target, D width.
"""

import argparse
import ctypes
import itertools
import json
import math
import time
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional as F

HEADS, ENCODER_LAYERS, DECODER_LAYERS = 4, 3, 2
ZERO_VECTOR = -1


def padded(sequences: dict[str, list[int]]) -> tuple[Any, Any]:
    """Ids [B, longest], and where they are real."""
    bounds = itertools.pairwise(sequences["offsets"])
    rows = [torch.tensor(sequences["ids"][first:end]) for first, end in bounds]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-2)
    return ids, ids != -2


class Model:
    def __init__(self, state: Path, dropout: float) -> None:
        self.weights = {
            name.removeprefix("weights/"): tensor.clone().requires_grad_()
            for name, tensor in load_file(state).items()
            if name.startswith("weights/")
        }
        self.embedding = self.weights["model.shared.weight"]
        self.dropout = dropout
        width = self.embedding.size(1)
        frequencies = 10000 ** (-torch.arange(0, width, 2) / width)
        angles = torch.arange(256).outer(frequencies)
        self.positions = torch.cat([angles.sin(), angles.cos()], 1)

    def affine(self, name: str) -> tuple[Any, Any]:
        return self.weights[name + ".weight"], self.weights[name + ".bias"]

    def linear(self, name: str, x: Any) -> Any:
        return F.linear(x, *self.affine(name))

    def norm(self, name: str, x: Any) -> Any:
        return F.layer_norm(x, x.shape[-1:], *self.affine(name))

    def embed(self, ids: Any) -> Any:
        scale = (ids != ZERO_VECTOR)[..., None] * math.sqrt(self.embedding.size(1))
        x = F.embedding(ids.clamp_min(0), self.embedding) * scale
        return F.dropout(x + self.positions[: ids.size(1)], self.dropout)

    def attend(self, name: str, x: Any, memory: Any, **masking: Any) -> Any:
        normed = self.norm(name + "_layer_norm", x)
        memory = normed if memory is None else memory
        query, key, value = (
            self.linear(f"{name}.{part}_proj", source)
            .unflatten(2, (HEADS, -1))
            .transpose(1, 2)
            for part, source in zip("qkv", (normed, memory, memory), strict=True)
        )
        y = F.scaled_dot_product_attention(query, key, value, **masking)
        y = self.linear(name + ".out_proj", y.transpose(1, 2).flatten(2))
        return x + F.dropout(y, self.dropout)

    def feed_forward(self, name: str, x: Any) -> Any:
        y = self.linear(name + ".fc1", self.norm(name + ".final_layer_norm", x))
        return x + F.dropout(self.linear(name + ".fc2", y.relu_()), self.dropout)

    def loss(self, batch: dict[str, Any]) -> Any:
        sources, real_sources = batch["sources"]
        inputs, real_inputs = batch["inputs"]
        visible = real_sources[:, None, None]  # [B, 1, 1, S]
        x = self.embed(sources)
        for i in range(ENCODER_LAYERS):
            name = f"model.encoder.layers.{i}"
            x = self.attend(name + ".self_attn", x, None, attn_mask=visible)
            x = self.feed_forward(name, x)
        encoded = self.norm("model.encoder.layer_norm", x)  # [B, S, D]
        x = self.embed(inputs)
        for i in range(DECODER_LAYERS):
            name = f"model.decoder.layers.{i}"
            x = self.attend(name + ".self_attn", x, None, is_causal=True)
            x = self.attend(name + ".encoder_attn", x, encoded, attn_mask=visible)
            x = self.feed_forward(name, x)
        x = self.norm("model.decoder.layer_norm", x[real_inputs])
        logits = F.linear(x, self.embedding, self.weights["final_logits_bias"][0])
        total = F.cross_entropy(
            logits, batch["labels"], reduction="sum", label_smoothing=0.1
        )

        tokens, dropped = encoded[real_sources], batch["dropped_rows"]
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
    args = parser.parse_args()
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD and M_TRIM_THRESHOLD, as ours are.
    mallopt(-1, 512 << 20)
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)

    model = Model(args.state, args.dropout)
    weights = list(model.weights.values())
    adam = torch.optim.Adam(weights, betas=(0.9, 0.98), fused=True)
    for step, line in enumerate(args.batches.read_text().splitlines(), 1):
        batch = {
            key: padded(ids) if isinstance(ids, dict) else torch.tensor(ids).long()
            for key, ids in json.loads(line).items()
        }
        start = time.perf_counter()
        adam.param_groups[0]["lr"] = 4e-3 * step / 300  # Within the warm-up.
        adam.zero_grad()
        loss = model.loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1, foreach=True)
        adam.step()
        seconds = time.perf_counter() - start
        print(json.dumps([loss.item(), len(batch["labels"]), seconds]))


main()
