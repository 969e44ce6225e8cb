"""T5 and its descendants: small ones that transformers builds, and t5-small."""

import io
import json
import os
import shutil

import huggingface_hub
import pytest
import sentencepiece
import torch
from transformers import (
    MT5Config,
    MT5ForConditionalGeneration,
    T5Config,
    T5ForConditionalGeneration,
    T5Tokenizer,
)

from testing.support import t5_oracle as oracle
from testing.support.programs import (
    PAIRS,
    REFERENCE,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    Server,
    grpcurl,
    lines,
    refusal,
    report,
    run,
    tokendrop,
    training_log,
)

TEXT = list(zip(lines(SOURCE.read_text()), lines(REFERENCE.read_text()), strict=True))
PREFIX = "translate English to German: "
TASKS = {
    "summarization": {"prefix": "summarize: "},
    "translation_en_to_de": {"prefix": PREFIX},
    "translation_en_to_ro": {"prefix": "translate English to Romanian: "},
}
SERVICE = "tokendrop.v1.TranslationService"


def build(folder, mt5=False, tags=(), shard_size="1GB", untied=False, **settings):
    """As transformers 5 saves it, with a tokenizer.json and no spiece.model."""
    folder.mkdir()
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text for pair in TEXT for text in (*pair, PREFIX)),
        model_writer=pieces,
        vocab_size=250,
        user_defined_symbols=list(tags),
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "minloglevel": 2},
    )
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    T5Tokenizer.from_pretrained(folder, extra_ids=3).save_pretrained(folder)
    (folder / "spiece.model").unlink()
    shape = {"d_model": 32, "d_kv": 8, "num_heads": 3, "d_ff": 48, "num_layers": 2}
    shape |= {"vocab_size": 256, "decoder_start_token_id": 0}
    shape |= {"relative_attention_num_buckets": 8, "num_decoder_layers": 3}
    shape |= {"relative_attention_max_distance": 20}
    shape |= {"task_specific_params": None if tags else TASKS} | settings
    torch.manual_seed(1)
    if mt5:
        model = MT5ForConditionalGeneration(MT5Config(**shape))
    else:
        model = T5ForConditionalGeneration(T5Config(**shape))
    with torch.no_grad():
        for name, tensor in model.named_parameters():
            if "layer_norm" in name or "relative" in name:
                tensor.add_(torch.randn_like(tensor), alpha=0.4)
        if untied:
            model.lm_head.weight = torch.nn.Parameter(torch.randn(256, 32) / 3)
    model.save_pretrained(folder, max_shard_size=shard_size)
    return folder


GATED = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
FORMS = {
    "original": {},
    "flan": {**GATED, "untied": True, "shard_size": "40KB"},
    "mt5": {"mt5": True, "untied": True},
    "madlad": {
        **GATED,
        "untied": True,
        "tags": ["<2de>", "<2ro>"],
        "decoder_start_token_id": 5,
    },
}


@pytest.fixture(scope="module")
def flan(tmp_path_factory):
    return build(tmp_path_factory.mktemp("t5") / "flan", **FORMS["flan"])


@pytest.fixture(scope="module")
def t5_small():
    names = ["config.json", "model.safetensors", "spiece.model", "tokenizer*.json"]
    try:
        return huggingface_hub.snapshot_download(
            "google-t5/t5-small", allow_patterns=names
        )
    except OSError as error:
        pytest.skip(f"t5-small cannot be downloaded: {error}")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_agrees_with_transformers(tmp_path, form):
    folder = build(tmp_path / form, **FORMS[form])
    prefix = "<2de> " if form == "madlad" else PREFIX
    found = oracle.compare(folder, TEXT[:10], "de", prefix, limit=30)
    assert (found.equal_ids, found.equal_outputs) == (10, 10)
    assert found.largest_gap < 1e-4


def test_t5_small_agrees_with_transformers(t5_small):
    found = oracle.compare(t5_small, TEXT[:20], "de", PREFIX)
    assert (found.equal_ids, found.equal_outputs) == (20, 20)
    assert found.largest_gap < 1e-3


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_text_and_score_are_the_same_in_any_batch(tmp_path, flan, precision):
    flags = ["--target-lang", "de", "--format", "jsonl", "--max-length", 12]
    with Server(tmp_path, "--model", flan, "--precision", precision) as server:
        call = ["translate", "--server", server.address, *flags]
        together = lines(tokendrop(*call, "--input", SOURCE))
        for (source, _), expected in list(zip(TEXT, together, strict=True))[::8]:
            assert tokendrop(*call, stdin=source) == expected + "\n"


def test_a_direction_comes_from_the_request_or_else_from_the_server(tmp_path, flan):
    def ask(**options):
        request = {"texts": ["A dog."], "options": options | {"max_length": 9}}
        return grpcurl(server.address, f"{SERVICE}/Translate", request)

    with Server(tmp_path, "--model", flan, "--target-lang", "ro") as server:
        assert ask() == ask(target_language="Romanian") != ask(target_language="de")
        assert "does not translate any-fr; it has en-de, en-ro" in ask(
            target_language="fr"
        )
        system = ["--server", server.address]
        [model] = json.loads(tokendrop("models", *system, "--format=json"))["models"]
        assert model["directions"] == ["en-de", "en-ro"]
        assert model["target_language"] == "ro"

        # The second run must not take the first one's counts.
        job = [*system, *SAMPLE, "--limit=2", "--variants=1", "--state", tmp_path / "s"]
        usual, german = (
            report(*job, *flags)["systems"][0] for flags in ([], ["--target-lang=de"])
        )
        assert usual["model_hash"] == model["model_hash"] + "-en-ro"
        assert german["model_hash"] == model["model_hash"] + "-en-de"
        assert len(list((tmp_path / "s").iterdir())) == 2

    assert "translates en-de, en-ro; choose with" in refusal(
        "tokendrop", "translate", "--model", flan
    )
    assert "does not translate de-en" in refusal(
        "tokendrop-server", "--model", flan, "--source-lang=de", "--target-lang=en"
    )


def test_a_model_of_one_pair_warns_of_other_languages():
    flags = ["translate", "--model", TOKEN_DROP, "--target-lang"]
    assert run("tokendrop", *flags, "German", stdin="A dog.").stderr == ""
    done = run("tokendrop", *flags, "fr", stdin="A dog.")
    assert "translates en-de, and not any-fr" in done.stderr
    assert "Hund" in done.stdout


def test_fine_tuning_resumes_learns_and_keeps_its_direction(tmp_path, flan):
    flags = [*PAIRS, "--init", flan, "--output", tmp_path, "--warmup-steps", 2]
    assert "choose with" in run("tokendrop-train", *flags, code=2).stderr
    flags += ["--learning-rate", 0.02, "--dropout", 0, "--target-lang"]
    run("tokendrop-train", *flags, "de", "--max-steps", 2)
    other = run("tokendrop-train", *flags, "ro", "--max-steps", 40, code=2)
    assert "does not translate any-ro; it has en-de" in other.stderr
    run("tokendrop-train", *flags, "de", "--max-steps", 40)
    first, last = training_log(tmp_path)
    assert last["valid_perplexity"] < first["valid_perplexity"] / 10
    [system] = report("--model", tmp_path, *SAMPLE, "--rates=0", "--beam=1")["systems"]
    assert system["model_hash"].endswith("-en-de")
    assert system["results"][0]["bleu"] == pytest.approx(last["valid_bleu"])


def edit_json(name, edit):
    def damage(folder):
        content = json.loads((folder / name).read_text())
        edit(content)
        (folder / name).write_text(json.dumps(content))

    return damage


def configure(**changes):
    return edit_json("config.json", lambda config: config.update(changes))


def second_shard(folder):
    return next(folder.glob("model-00002-*"))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda f: os.truncate(second_shard(f), 5000), "model-00002-of-"),
        (lambda f: second_shard(f).unlink(), ".safetensors: No such file"),
        (lambda f: (f / "tokenizer.json").unlink(), "neither spiece.model nor"),
        (configure(d_kv=4), "SelfAttention.q.weight has shape [24, 32]"),
        (configure(num_layers=3), "encoder.block.2.layer.0.SelfAttention.q.weight"),
        (configure(vocab_size=100), "contradicts the tokenizer"),
        (configure(feed_forward_proj="mish"), "feed_forward_proj 'mish'"),
        (configure(model_type="umt5"), "--command runs any other"),
        (
            edit_json(
                "tokenizer.json",
                lambda t: t["added_tokens"].append({"id": 253, "content": "{"}),
            ),
            "the added token '{' is not supported",
        ),
        (
            edit_json(
                "model.safetensors.index.json",
                lambda index: index["weight_map"].update({"x": "../other"}),
            ),
            "the shard of x is not a file's name",
        ),
    ],
)
def test_a_damaged_folder_gets_one_clear_line(tmp_path, flan, damage, words):
    folder = shutil.copytree(flan, tmp_path / "model")
    damage(folder)
    assert words in refusal("tokendrop-server", "--model", folder)
