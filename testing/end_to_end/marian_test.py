"""Serving, fine-tuning and exporting Hugging Face Marian folders."""

import json
import os
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from bench import marian_model
from testing.support import marian_oracle as oracle
from testing.support.programs import (
    REFERENCE,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    Server,
    lines,
    refusal,
    report,
    run,
    tokendrop,
)

SOURCES, TARGETS = lines(SOURCE.read_text()), lines(REFERENCE.read_text())
AWKWARD = [">>ron<< A dog runs.", "Größe\u00a0ﬁve ½ 🎉 won\u200b't", "Ma\u0308nner  門"]
DATA = ["--source", SOURCE, "--target", REFERENCE]
DATA += ["--valid-source", SOURCE, "--valid-target", REFERENCE]


def save(folder, model, layout="safetensors", dtype=torch.float32, name=None):
    model.to(dtype).save_pretrained(folder)
    path = folder / "model.safetensors"
    if layout != "safetensors":
        # Every tied name, as transformers 4 wrote it; 3 added the positions, in F32.
        path.unlink()
        tensors = model.state_dict()
        if dtype != torch.float32:
            tensors = {k: v for k, v in tensors.items() if "positions" not in k}
        torch.save(
            tensors,
            folder / "pytorch_model.bin",
            _use_new_zipfile_serialization=layout == "zip",
        )
    elif name:
        edit_weights(folder, lambda t: t.update({name: t.pop("model.shared.weight")}))
    return folder


def edit_weights(folder, edit):
    tensors = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    edit(tensors)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def build(
    folder,
    separate=False,
    start_row=0,
    text=(SOURCES, TARGETS),
    saving=None,
    **settings,
):
    tokenizer = marian_model.make_tokenizer(folder, *text, 300, separate=separate)
    model = marian_model.make_model(tokenizer, marian_model.SMALL, 2, **settings)
    model.lm_head.weight.data[-1, ::2] = start_row
    return save(folder, model, **(saving or {}))


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    return build(tmp_path_factory.mktemp("marian") / "opus")


LAYOUTS = {
    "safetensors": {},
    "zip": {"saving": {"layout": "zip"}},
    "older": {"saving": {"layout": "older"}},
    "older-f16": {"saving": {"layout": "older", "dtype": torch.float16}},
    "bf16-as-lm-head": {"saving": {"dtype": torch.bfloat16, "name": "lm_head.weight"}},
    "separate-relu": {"separate": True, "activation_function": "relu"},
    "trained-start-gelu-unscaled": {
        "start_row": 0.3,
        "activation_function": "gelu",
        "scale_embedding": False,
    },
}


def assert_agreement(found):
    assert found["other_ids"] == 0
    assert found["largest_gap"] < 1e-3
    assert found["other_outputs"] <= 0.005 * found["lines"]
    assert found["distinct_outputs"] > found["lines"] / 2


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_agrees_with_transformers(tmp_path, layout):
    folder = build(tmp_path / "model", **LAYOUTS[layout])
    assert_agreement(
        oracle.compare(
            folder, SOURCES[:17] + AWKWARD, TARGETS[:17] + AWKWARD[1:] + ["Ja"], 20
        )
    )


def test_newstest2016_agrees_with_transformers(tmp_path, data):
    def sides(name):
        return [
            lines((data / f"wmt16-enro/{name}.{side}").read_text())
            for side in ("en", "ro")
        ]

    folder = build(tmp_path / "model", text=sides("newsdev2016"))
    assert_agreement(
        oracle.compare(folder, *(side[:200] for side in sides("newstest2016")), 30)
    )


def test_no_repeat_ngram_agrees_with_transformers(marian):
    flags = ["--beam", 1, "--max-length", 30]
    found = oracle.ours(marian, SOURCES, *flags, "--no-repeat-ngram", 2)
    assert found == oracle.by_transformers(marian, SOURCES, 30, no_repeat_ngram_size=2)
    assert found != oracle.ours(marian, SOURCES, *flags)


def test_languages_and_tags(tmp_path, marian):
    with Server(tmp_path, "--model", marian) as server:
        system = ["--server", server.address]
        [model] = json.loads(tokendrop("models", *system, "--format", "json"))["models"]
        assert (model["source_language"], model["target_language"]) == ("en", "ro")
        assert model["language_tags"] == marian_model.LANGUAGE_TAGS
        assert "no language tag >>fra<<" in refusal(
            "tokendrop", "translate", *system, stdin=">>fra<< Hi.\n"
        )
        for unit in ("word", "piece"):
            flags = [
                "--rates",
                1,
                "--variants",
                1,
                "--unit",
                unit,
                "--save-translations",
                tmp_path,
            ]
            tokendrop("eval", *system, "--source", "-", *flags, stdin=">>ron<< A dog\n")
            noisy = json.loads((tmp_path / "opus.jsonl").read_text())["input"]
            assert noisy.replace("<unk>", "").strip() == ">>ron<<"


def add_tensor(name, *shape):
    return lambda f: edit_weights(
        f,
        lambda t: t.update({name: torch.ones(shape or t["model.shared.weight"].shape)}),
    )


def rename(old, new):
    return lambda folder: os.rename(folder / old, folder / new)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ({"model_type": "mbart"}, "mbart"),
        ({"activation_function": "mish"}, "activation_function 'mish'"),
        ({"normalize_before": True}, "normalize_before = true"),
        ({"decoder_ffn_dim": 8}, "encoder_ffn_dim (64) and decoder_ffn_dim (8) differ"),
        ({"d_model": "32"}, "'d_model' has the wrong type"),
        ({"vocab_size": 9000}, "but the architecture has 9000"),
        ({"eos_token_id": 2}, "eos_token_id is 2"),
        (
            {"encoder_layers": 3},
            "model.encoder.layers.2.self_attn.q_proj.weight is missing",
        ),
        ({"tie_word_embeddings": False}, "tie_word_embeddings = false"),
        (
            add_tensor("model.encoder.embed_positions.weight", 512, 32),
            "learned positions",
        ),
        (
            add_tensor("adapter.weight", 2),
            "adapter.weight is not part of the architecture",
        ),
        (rename("model.safetensors", "tf_model.h5"), "TensorFlow"),
        (rename("model.safetensors", "model.safetensors.index.json"), "not valid JSON"),
        (rename("model.safetensors", "pytorch_model.bin"), "torch.save"),
        (rename("vocab.json", "vocab.yml"), "vocab.json: No such file"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, marian, damage, words):
    folder = shutil.copytree(marian, tmp_path / "model")
    if isinstance(damage, dict):
        edit_config(folder, **damage)
    else:
        damage(folder)
    assert words in refusal("tokendrop-server", "--model", folder)


def test_a_stale_output_layer_is_ignored_with_a_warning(tmp_path, marian):
    folder = shutil.copytree(marian, tmp_path / "model")
    add_tensor("lm_head.weight")(folder)
    with Server(tmp_path, "--model", folder, "--model", f"right={marian}") as server:
        assert server.log.count("lm_head.weight differs") == 1
        listed = tokendrop("models", "--server", server.address, "--format", "json")
    stale, right = json.loads(listed)["models"]
    assert stale["model_hash"] == right["model_hash"]


def test_a_pickle_with_code_is_refused_and_not_run(tmp_path, marian):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = shutil.copytree(
        marian, tmp_path / "model", ignore=shutil.ignore_patterns("model.*")
    )
    torch.save({"x": MakesAFolder()}, folder / "pytorch_model.bin")
    assert "refers to posix.mkdir" in refusal("tokendrop-server", "--model", folder)
    assert not (tmp_path / "ran").exists()


def train(output, *flags):
    run("tokendrop-train", *DATA, "--output", output, "--threads", 1, *flags)
    return [json.loads(line) for line in lines((output / "log.jsonl").read_text())]


def test_fine_tuning_starts_from_the_loss_that_transformers_has(tmp_path):
    folder = build(tmp_path / "model", **LAYOUTS["trained-start-gelu-unscaled"])
    [entry] = train(
        tmp_path / "tuned", "--init", folder, "--max-steps", 1, "--learning-rate", 1e-12
    )
    tokenizer, model = oracle.load(folder)
    _, labels, logits = zip(
        *(
            oracle.teacher_forced(tokenizer, model, *pair)
            for pair in zip(SOURCES, TARGETS, strict=True)
        ),
        strict=True,
    )
    loss = torch.nn.functional.cross_entropy(torch.cat(logits), torch.cat(labels))
    assert entry["valid_perplexity"] == pytest.approx(loss.exp().item(), rel=1e-4)


@pytest.mark.parametrize("start", ["joint", "separate", "marian", "separate-marian"])
def test_an_exported_model_translates_alike_in_both_peers(tmp_path, start):
    trained, exported = tmp_path / "trained", tmp_path / "exported"
    flags = [
        "--learning-rate",
        0.01,
        "--warmup-steps",
        10,
        "--batch-tokens",
        300,
        "--log-every",
        20,
    ]
    if start.endswith("marian"):
        flags += ["--init", build(tmp_path / "model", separate=start != "marian")]
    else:
        flags += [
            "--norm",
            "post",
            "--width",
            32,
            "--feed-forward-width",
            64,
            "--vocab-size",
            200,
        ]
        flags += ["--encoder-layers", 1, "--decoder-layers", 1]
        flags += ["--separate-vocabs"] * (start == "separate")
    train(trained, *flags, "--max-steps", 40)
    log = train(trained, *flags, "--max-steps", 300)  # Resumes.
    assert log[-1]["loss"] < log[0]["loss"] - 1
    assert log[-1]["rtd_loss"] > 0
    run("tokendrop-train", "export", trained, "--output", exported)

    greedy = ["--beam", 1, "--max-length", 60]
    expected = oracle.ours(trained, SOURCES, *greedy)
    assert len(set(expected)) > 10
    assert oracle.ours(exported, SOURCES, *greedy) == expected
    assert oracle.by_transformers(exported, SOURCES, 60) == expected
    assert (
        oracle.by_ctranslate2(exported, tmp_path / "converted", SOURCES, 60) == expected
    )


def test_fine_tuning_keeps_vocabulary_and_languages(tmp_path, marian):
    tuned = tmp_path / "tuned"
    train(tuned, "--init", marian, "--max-steps", 2)
    for name in ("source.spm", "target.spm", "vocab.json"):
        assert (tuned / name).read_bytes() == (marian / name).read_bytes()
    assert json.loads((tuned / "config.json").read_text())["target_language"] == "ro"
    job = [*SAMPLE, "--variants=1", "--limit=4"]
    before, after = report("--model", marian, "--model", tuned, *job)["systems"]
    assert before["model_hash"] != after["model_hash"]
    assert [cell["rate"] for cell in after["results"]] == [0, 0.05, 0.1, 0.15]
    for old, new in zip(before["results"], after["results"], strict=True):
        gain = new["bleu"] - old["bleu"]
        assert new["difference"]["bleu"] == pytest.approx(gain, abs=1e-6)
    assert "the --init model is not the one" in refusal(
        "tokendrop-train", *DATA, "--init", TOKEN_DROP, "--output", tuned
    )


def test_refusals_of_the_trainer(tmp_path, marian):
    (tmp_path / "vocab.json").write_text("mine")
    init = [*DATA, "--init", marian]
    output = ["--output", tmp_path / "out"]
    for flags, words in [
        ([*init, *output, "--drop-method", "drop-tag"], "needs <dropped>"),
        ([*init, *output, "--width", 64], "--width"),
        ([*init, *output, "--preset", "base"], "--preset"),
        ([*init, "--output", marian], "so that nothing is lost"),
        (init, "--output is required"),
        (["export", marian, *output, "--max-steps", 3], "--max-steps"),
        (["export", marian, "--output", tmp_path], "already holds vocab.json"),
        (["export", marian, "--output", marian], "so that nothing is lost"),
    ]:
        assert words in refusal("tokendrop-train", *flags)
