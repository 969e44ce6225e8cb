"""Has transformers build a model of t5-small's shape, with random weights."""

import io
from pathlib import Path

import sentencepiece
import torch
from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

from bench.programs import MADE

PREFIX = "translate English to Romanian: "


def make_small(lines: list[str]) -> Path:
    """Its pieces are learnt from `lines`, and its translations never end."""
    folder, pieces = MADE / "random-t5", io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*lines, PREFIX]),
        model_writer=pieces,
        model_type="bpe",
        vocab_size=12000,
        hard_vocab_limit=False,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    tokenizer = T5Tokenizer.from_pretrained(folder, extra_ids=0)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(1)
    config = T5Config(  # Its defaults are t5-small's.
        decoder_start_token_id=0,
        task_specific_params={"translation_en_to_ro": {"prefix": PREFIX}},
    )
    model = T5ForConditionalGeneration(config)
    with torch.no_grad():
        # T5 has no output bias. With a logit of 0, these are never chosen.
        model.shared.weight[:3] = model.shared.weight[len(tokenizer) :] = 0
    model.save_pretrained(folder)
    return folder
