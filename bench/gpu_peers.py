"""The engines that we race on a GPU, each at the best settings that a search finds."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from bench.floor import TORCH_TYPES
from bench.timing import Way, timed


@dataclass(frozen=True)
class Job:
    folder: Path
    device: str
    precision: str
    max_length: int
    sources: list[str]
    singles: list[str]  # Sent one at a time.
    prefix: str = ""  # T5 has one, which a peer's caller puts before each source.


@dataclass(frozen=True)
class Rival:
    name: str
    whole: Way  # Gives the translations of all sources.
    singles: Way


def best_batch(
    name: str, translate: Callable[..., tuple[float, Any]]
) -> tuple[float, int]:
    """Doubles the batch while that helps. Gives the seconds and the size."""
    best = (float("inf"), 0)
    for batch in (128, 256, 512, 1024, 2048):
        seconds, outputs = translate(batch=batch)
        print(f"    {name}, by {batch}: {seconds:.2f} s", file=sys.stderr)
        if seconds > 1.05 * best[0]:
            break
        best = min(best, (seconds, batch))
        if batch >= len(outputs):
            break
    return best


@contextmanager
def ctranslate2(job: Job) -> Iterator[Rival]:
    # These import CTranslate2, which may not load here.
    from bench import peer, subjects

    convert = subjects.convert_t5 if job.prefix else subjects.convert_marian
    subject = subjects.Subject(
        job.folder.name,
        job.folder,
        convert(job.folder),
        job.sources,
        [],
        job.singles,
        job.max_length,
        job.prefix,
    )
    running = partial(peer.running, subject, job.device, job.precision)

    def trial(settings: peer.Settings) -> tuple[float, int, peer.Settings]:
        with running(settings) as engine:
            whole = partial(engine.call, "translate", texts=job.sources)
            whole(batch=512)  # Every thread loads its kernels.
            return *best_batch(str(settings), whole), settings

    trials = [trial(peer.Settings(streams, 1)) for streams in (1, 2, 4)]
    *_, settings = min(trials, key=lambda t: t[0])
    trials.append(
        trial(replace(settings, variables=("CT2_CUDA_ALLOCATOR=cub_caching",)))
    )
    _, batch, settings = min(trials, key=lambda t: t[0])
    with running(settings) as engine:
        yield Rival(
            f"CTranslate2 (batch {batch}, {settings})",
            partial(engine.call, "translate", texts=job.sources, batch=batch),
            partial(engine.call, "translate_each", texts=job.singles),
        )


@contextmanager
def transformers(job: Job) -> Iterator[Rival]:
    tokenizer = AutoTokenizer.from_pretrained(job.folder)
    model = AutoModelForSeq2SeqLM.from_pretrained(
        job.folder, dtype=TORCH_TYPES[job.precision]
    ).to(job.device)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape.

    def translate(texts: list[str], batch: int) -> list[str]:
        ordered, outputs = sorted(texts, key=len), []
        for first in range(0, len(ordered), batch):
            prompts = [job.prefix + text for text in ordered[first : first + batch]]
            inputs = tokenizer(prompts, padding=True, return_tensors="pt")
            ids = model.generate(
                **inputs.to(job.device), num_beams=4, max_new_tokens=job.max_length
            )
            outputs += tokenizer.batch_decode(ids, skip_special_tokens=True)
        by_source = dict(zip(ordered, outputs, strict=True))
        return [by_source[text] for text in texts]

    def whole(batch: int) -> tuple[float, list[str]]:
        return timed(partial(translate, job.sources, batch))()

    translate(job.singles, len(job.singles))
    _, batch = best_batch("transformers", whole)
    yield Rival(
        f"transformers (batch {batch})",
        partial(whole, batch),
        timed(lambda: [translate([text], 1) for text in job.singles]),
    )
