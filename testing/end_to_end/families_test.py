"""T5, M2M100 and NLLB: small ones that transformers builds, and t5-small."""

import json
import os
import shutil

import pytest

from testing.support import prompted_oracle as oracle
from testing.support.programs import (
    PAIRS,
    SAMPLE,
    SOURCE,
    Server,
    grpcurl,
    lines,
    refusal,
    report,
    run,
    tokendrop,
    training_log,
)
from testing.support.small_folders import FORMS, NLLB_LANGUAGES, TEXT, TO_GERMAN, build

SERVICE = "tokendrop.v1.TranslationService"


@pytest.fixture(scope="module")
def flan(tmp_path_factory):
    return build(tmp_path_factory.mktemp("t5"), "flan")[0]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_agrees_with_transformers(tmp_path, form):
    folder, task = build(tmp_path, form)
    pairs = [*TEXT[:9], ("A woman {{{ a{b.", "Eine { Frau.")]
    found = oracle.compare(folder, pairs, task, limit=30)
    assert (found.equal_ids, found.equal_outputs) == (10, 10)
    assert found.largest_gap < 1e-4


def test_t5_small_agrees_with_transformers(t5_small):
    found = oracle.compare(t5_small, TEXT[:20], TO_GERMAN)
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


def test_nllb_takes_any_two_of_its_languages(tmp_path):
    folder, _ = build(tmp_path, "nllb")
    with Server(tmp_path, "--model", folder) as server:
        job = ["--server", server.address, *SAMPLE, "--limit=2", "--variants=1"]
        [system] = report(*job, "--source-lang=French", "--target-lang=ro")["systems"]
        assert system["model_hash"].endswith("-fra_Latn-ron_Latn")
        assert "zho_Hans-any, zho_Hant-any; choose" in refusal(
            "tokendrop", "eval", *job, "--target-lang=ro"
        )


def test_the_oldest_folders_list_their_languages_without_ids(tmp_path):
    folder, task = build(tmp_path, "nllb")
    expected = oracle.ours(folder, task, ["A dog."], 9)
    (folder / "tokenizer.json").unlink()
    old = {"additional_special_tokens": ["<mask>", *NLLB_LANGUAGES]}
    for name in ("tokenizer_config.json", "special_tokens_map.json"):
        (folder / name).write_text(json.dumps(old))
    assert oracle.ours(folder, task, ["A dog."], 9) == expected


@pytest.mark.parametrize("form", ["flan", "m2m100"])
def test_fine_tuning_resumes_learns_and_keeps_its_direction(tmp_path, form):
    (folder, task), output = build(tmp_path, form), tmp_path / "tuned"
    flags = [*PAIRS, "--init", folder, "--output", output, "--warmup-steps", 2]
    assert "choose with" in run("tokendrop-train", *flags, code=2).stderr
    flags += ["--learning-rate", 0.02, "--dropout", 0, "--source-lang=en"]
    run("tokendrop-train", *flags, "--target-lang=de", "--max-steps", 2)
    other = run("tokendrop-train", *flags, "--target-lang=ro", "--max-steps=40", code=2)
    assert "does not translate en-ro; it has en-de" in other.stderr
    run("tokendrop-train", *flags, "--target-lang=de", "--max-steps", 40)
    first, last = training_log(output)
    assert last["valid_perplexity"] < first["valid_perplexity"] / 5
    [system] = report("--raw", "--model", output, *SAMPLE, "--rates=0", "--beam=1")[
        "systems"
    ]
    assert system["model_hash"].endswith("-en-de")
    assert system["results"][0]["bleu"] == pytest.approx(last["valid_bleu"])

    run("tokendrop-train", "export", output, "--output", tmp_path / "exported")
    sources = [source for source, _ in TEXT[:10]]
    theirs = oracle.Oracle(tmp_path / "exported", task).translate(sources, 30)
    assert theirs == oracle.ours(output, task, sources, 30)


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
        (edit_json("tokenizer.json", lambda t: t.pop("model")), "json: damaged"),
        (
            edit_json(
                "tokenizer.json",
                lambda t: t["added_tokens"].append({"id": 10**9, "content": "{"}),
            ),
            "more than 100000 added tokens",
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
