"""The step of `tokendrop-train harden` for a T5, in transformers with PEFT.

It prints the loss, the target tokens and the seconds of each batch.
"""

import argparse
import itertools
import json
import time
from pathlib import Path
from typing import Any

import peft
import torch
from torch.nn.functional import kl_div, linear
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM


def padded(values: list[int], offsets: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    """Sequences as rows, and which of their cells are real."""
    rows = [torch.tensor(values[a:b]) for a, b in itertools.pairwise(offsets)]
    real = [torch.ones(len(row), dtype=torch.bool) for row in rows]
    return pad_sequence(rows, batch_first=True), pad_sequence(real, batch_first=True)


def predict(t5: Any, batch: Any, side: str) -> torch.Tensor:
    """Log-probabilities over the shortlist, like ours."""
    sources, real = padded(batch[side]["ids"], batch[side]["offsets"])
    inputs, real_inputs = padded(batch["inputs"]["ids"], batch["inputs"]["offsets"])
    states = t5.encoder(sources, attention_mask=real).last_hidden_state
    decoded = t5.decoder(
        inputs,
        encoder_hidden_states=states,
        encoder_attention_mask=real,
        use_cache=False,
    ).last_hidden_state[real_inputs]
    if t5.config.scale_decoder_outputs:
        decoded = decoded * t5.config.d_model**-0.5
    logits = linear(decoded, t5.lm_head.weight[batch["shortlist"]])
    return logits.float().log_softmax(1)


def loss_of(model: Any, batch: Any) -> torch.Tensor:
    t5 = model.get_base_model()
    with torch.no_grad(), model.disable_adapter():
        teacher = predict(t5, batch, "clean_sources")
    student = predict(t5, batch, "sources")
    return kl_div(student, teacher, reduction="batchmean", log_target=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "adapter", "batches"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    args = parser.parse_args()
    base = AutoModelForSeq2SeqLM.from_pretrained(args.model, dtype=torch.float32)
    # Like ours, it has no dropout.
    model = peft.PeftModel.from_pretrained(base, args.adapter, is_trainable=True).eval()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    adam = torch.optim.Adam(weights, lr=1e-15, betas=(0.9, 0.98), fused=True)
    torch.set_flush_denormal(True)
    for batch in map(json.loads, args.batches.read_text().splitlines()):
        start = time.perf_counter()
        adam.zero_grad()
        with torch.autocast("cpu", enabled=args.precision == "bf16"):
            loss = loss_of(model, batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(weights, 1)
        adam.step()
        seconds = time.perf_counter() - start
        print(json.dumps([loss.item(), len(batch["labels"]), seconds]))


if __name__ == "__main__":
    main()
