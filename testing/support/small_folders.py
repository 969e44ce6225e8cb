"""Small models of each published family, as transformers builds and saves them."""

import io
import json
import shutil

import sentencepiece
import torch
import transformers

from testing.support.programs import REFERENCE, SOURCE, TOKEN_DROP, lines
from testing.support.prompted_oracle import Task

TEXT = list(zip(lines(SOURCE.read_text()), lines(REFERENCE.read_text()), strict=True))
PREFIX = "translate English to German: "
TO_GERMAN = Task("en", "de", PREFIX)
NLLB_LANGUAGES = [
    "deu_Latn",
    "eng_Latn",
    "fra_Latn",
    "ron_Latn",
    "zho_Hans",
    "zho_Hant",
]
TASKS = {
    "summarization": {"prefix": "summarize: "},
    "translation_en_to_de": {"prefix": PREFIX},
    "translation_en_to_ro": {"prefix": "translate English to Romanian: "},
}


def learn_pieces(path, size=250, **settings):
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text for pair in TEXT for text in (*pair, PREFIX)),
        model_writer=pieces,
        vocab_size=size,
        minloglevel=2,
        **settings,
    )
    path.parent.mkdir()
    path.write_bytes(pieces.getvalue())


@torch.no_grad()
def stir(model):
    """Norms and biases start as ones and zeros, which would hide a mix-up."""
    for name, tensor in model.named_parameters():
        if "layer_norm" in name or "bias" in name:
            tensor.add_(torch.randn_like(tensor), alpha=0.3)


def build_t5(folder, tags=(), added=(), shard_size="1GB", untied=False, **settings):
    """With a tokenizer.json and no spiece.model, as transformers 5 saves it."""
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    size = settings.get("vocab_size", 260) - 10
    learn_pieces(folder / "spiece.model", size, user_defined_symbols=list(tags), **ids)
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=3)
    tokenizer.add_tokens(list(added))
    tokenizer.save_pretrained(folder)
    (folder / "spiece.model").unlink()
    shape = {"d_model": 32, "d_kv": 8, "num_heads": 3, "d_ff": 48, "num_layers": 2}
    shape |= {"vocab_size": 260, "decoder_start_token_id": 0, "model_type": "t5"}
    shape |= {"relative_attention_num_buckets": 8, "num_decoder_layers": 3}
    shape |= {"relative_attention_max_distance": 20}
    shape |= {"task_specific_params": None if tags else TASKS} | settings
    torch.manual_seed(1)
    config = transformers.AutoConfig.for_model(**shape)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    stir(model)
    if untied:
        model.lm_head.weight = torch.nn.Parameter(torch.randn(260, 32) / 3)
    model.save_pretrained(folder, max_shard_size=shard_size)


def build_fairseq(folder, kind, languages=NLLB_LANGUAGES):
    spm = folder / "sentencepiece.bpe.model"
    learn_pieces(spm, model_type="bpe")
    if kind == "m2m100":
        processor = sentencepiece.SentencePieceProcessor(str(spm))
        # Its ids are in another order than SentencePiece's.
        pieces = ["<s>", "<pad>", "</s>", "<unk>"]
        pieces += sorted(processor.id_to_piece(list(range(3, 250))))
        table = folder / "vocab.json"
        table.write_text(json.dumps({piece: i for i, piece in enumerate(pieces)}))
        tokenizer = transformers.M2M100Tokenizer(str(table), str(spm))
    else:
        tokenizer = transformers.NllbTokenizer.from_pretrained(folder)
        tokenizer.add_special_tokens({"extra_special_tokens": languages})
    tokenizer.save_pretrained(folder)
    if kind == "nllb-json":
        spm.unlink()
    shape = {"vocab_size": 460, "d_model": 32, "init_std": 0.3}
    for stack in ("encoder", "decoder"):
        shape |= {f"{stack}_layers": 2, f"{stack}_ffn_dim": 48}
        shape |= {f"{stack}_attention_heads": 2}
    torch.manual_seed(1)
    config = transformers.M2M100Config(**shape)
    model = transformers.M2M100ForConditionalGeneration(config)
    stir(model)
    model.save_pretrained(folder)


GATED = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
NLLB = Task("eng_Latn", "deu_Latn")
FORMS = {
    "t5": (build_t5, {}, TO_GERMAN),
    "flan": (build_t5, {**GATED, "untied": True, "shard_size": "40KB"}, TO_GERMAN),
    "mt5": (build_t5, {"model_type": "mt5", "untied": True}, TO_GERMAN),
    "madlad": (
        build_t5,
        {
            **GATED,
            "untied": True,
            "tags": ["<2de>", "<2ro>"],
            "decoder_start_token_id": 5,
        },
        Task("en", "de", "<2de> "),
    ),
    "added-tokens": (build_t5, {"added": ["{", "{{", "oman"]}, TO_GERMAN),
    "m2m100": (build_fairseq, {"kind": "m2m100"}, Task("en", "de")),
    "nllb": (build_fairseq, {"kind": "nllb"}, NLLB),
    "nllb-json": (build_fairseq, {"kind": "nllb-json"}, NLLB),
}


def build(parent, form):
    """The folder, and how to ask it for German."""
    make, settings, task = FORMS[form]
    make(parent / form, **settings)
    return parent / form, task


def with_languages(folder, **languages):
    """A bundled model that claims other languages."""
    shutil.copytree(TOKEN_DROP, folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | languages))
    return folder
