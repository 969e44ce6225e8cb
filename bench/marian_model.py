"""Has transformers build Marian models with random weights, as OPUS-MT lays them out.

The tests check our reading against them, and the benchmark needs one of base size.
"""

import io
import json
from pathlib import Path
from typing import Any

import sentencepiece
import torch
from transformers import GenerationConfig, MarianConfig, MarianMTModel, MarianTokenizer

from bench.programs import MADE, read_lines

LANGUAGE_TAGS = [">>mol<<", ">>ron<<"]

SMALL: dict[str, Any] = {"d_model": 32, "layers": 2, "heads": 4, "ffn_dim": 64}
BASE: dict[str, Any] = {"d_model": 512, "layers": 6, "heads": 8, "ffn_dim": 2048}
BASE_VOCABULARY = 59543
BASE_LENGTH = 30  # Where the benchmarks stop its translations, which never end.


def learn_pieces(lines: list[str], size: int, path: Path) -> list[str]:
    """With SentencePiece's own normalisation, as in OPUS-MT."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [pieces.id_to_piece(i) for i in range(3, pieces.get_piece_size())]


def write_table(pieces: list[str], size: int, path: Path) -> int:
    """Sorts the pieces, so that no id is SentencePiece's, and fills up to `size`."""
    ordered = ["</s>", "<unk>", *sorted(set(pieces))]
    ordered += [f"▁filler{i}" for i in range(size - 1 - len(ordered))] + ["<pad>"]
    path.write_text(json.dumps({piece: i for i, piece in enumerate(ordered)}))
    return len(ordered)


def make_tokenizer(
    folder: Path,
    sources: list[str],
    targets: list[str],
    pieces: int,
    size: int = 0,
    separate: bool = False,
) -> MarianTokenizer:
    """Saves it too. Each language gets up to `pieces` of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    source = learn_pieces(sources, pieces, folder / "source.spm") + LANGUAGE_TAGS
    target = learn_pieces(targets, pieces, folder / "target.spm")
    write_table(source if separate else source + target, size, folder / "vocab.json")
    if separate:
        write_table(target, size, folder / "target_vocab.json")
    tokenizer = MarianTokenizer(
        str(folder / "source.spm"),
        str(folder / "target.spm"),
        str(folder / "vocab.json"),
        target_vocab_file=str(folder / "target_vocab.json") if separate else None,
        separate_vocabs=separate,
        source_lang="en",
        target_lang="ro",
    )
    tokenizer.save_pretrained(folder)
    return tokenizer


def make_model(
    tokenizer: MarianTokenizer, shape: dict[str, Any], end_bias: float, **settings: Any
) -> MarianMTModel:
    """`end_bias` sets how soon translations end; `settings` go to MarianConfig."""
    targets = len(tokenizer.decoder)
    usual = {"activation_function": "swish", "scale_embedding": True}
    for stack in ("encoder", "decoder"):
        usual |= {
            f"{stack}_layers": shape["layers"],
            f"{stack}_attention_heads": shape["heads"],
            f"{stack}_ffn_dim": shape["ffn_dim"],
        }
    config = MarianConfig(
        d_model=shape["d_model"],
        max_position_embeddings=512,
        vocab_size=len(tokenizer.encoder),
        decoder_vocab_size=targets,
        share_encoder_decoder_embeddings=not tokenizer.separate_vocabs,
        pad_token_id=min(targets, len(tokenizer.encoder)) - 1,
        decoder_start_token_id=targets - 1,
        **(usual | settings),
    )
    torch.manual_seed(1)
    model: MarianMTModel = MarianMTModel(config).eval()
    with torch.no_grad():
        # Left as they are, layers would be too weak for a slip in them to show,
        # and every translation would repeat one piece.
        for name, tensor in model.named_parameters():
            if "embed" in name or "shared" in name:
                if tensor.requires_grad and "positions" not in name:
                    tensor.normal_(0, 1.5 / model.model.encoder.embed_scale)
            elif tensor.dim() == 2:
                gain = 2.5 if "encoder_attn" in name else 1
                tensor.normal_(0, gain / tensor.shape[1] ** 0.5)
            else:
                tensor.add_(torch.randn_like(tensor), alpha=0.1)
        model.lm_head.weight[-1] = 0
        bias = model.final_logits_bias[0].normal_(0, 0.3)
        bias[0], bias[1], bias[-1] = end_bias, -9, 0  # A trained model shuns <unk>.
    model.generation_config = GenerationConfig(
        bad_words_ids=[[targets - 1]],
        decoder_start_token_id=targets - 1,
        eos_token_id=0,
        pad_token_id=targets - 1,
        renormalize_logits=True,
    )
    return model


def make_base(data: Path | None) -> Path:
    """Gives the folder of a model with the shape of opus-mt-en-ro."""
    sides = ("en", "ro") if data else ("en", "de")
    first, second = (read_lines(data, "wmt16-enro/newsdev2016", s) for s in sides)
    tokenizer = make_tokenizer(MADE / "base", first, second, 12000, BASE_VOCABULARY)
    make_model(tokenizer, BASE, end_bias=-30).save_pretrained(MADE / "base")
    return MADE / "base"
