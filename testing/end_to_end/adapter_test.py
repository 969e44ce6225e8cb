"""--adapter, against folders that PEFT writes and merges."""

import json
import shutil

import peft
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from testing.support import prompted_oracle as oracle
from testing.support.programs import (
    PAIRS,
    SAMPLE,
    Server,
    refusal,
    report,
    run,
    tokendrop,
)
from testing.support.small_folders import TEXT, TO_GERMAN, build

SOURCES = [source for source, _ in TEXT[:10]]


def adapt(folder, output, **settings):
    torch.manual_seed(2)
    settings = {"r": 3, "lora_alpha": 5, "target_modules": "all-linear"} | settings
    config = peft.LoraConfig(init_lora_weights=False, **settings)
    model = peft.get_peft_model(AutoModelForSeq2SeqLM.from_pretrained(folder), config)
    model.save_pretrained(output)
    return model.eval()


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    parent = tmp_path_factory.mktemp("adapted")
    folder, _ = build(parent, "t5")
    adapt(folder, parent / "lora")
    return folder, parent / "lora"


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        ("t5", {"target_modules": ["q", "v"]}),
        ("flan", {"use_rslora": True}),
        ("m2m100", {}),
    ],
)
def test_an_adapter_translates_as_in_peft(tmp_path, form, settings):
    folder, task = build(tmp_path, form)
    theirs = oracle.Oracle(folder, task)
    before = theirs.translate(SOURCES, 20)
    theirs.model = adapt(folder, tmp_path / "lora", **settings)
    found = oracle.ours(folder, task, SOURCES, 20, "--adapter", tmp_path / "lora")
    assert found == theirs.translate(SOURCES, 20) != before


def test_an_adapter_belongs_to_the_model_before_it(tmp_path, pair):
    folder, lora = pair
    job = [*SAMPLE, *TO_GERMAN.flags(), "--limit=1", "--rates=0"]
    adapted, plain = report(
        "--model", folder, "--adapter", lora, "--model", folder, *job
    )["systems"]
    assert (adapted["name"], plain["name"]) == ("t5+lora", "t5")
    assert adapted["model_hash"] != plain["model_hash"]
    flags = ["--model", f"a={folder}", "--model", f"b={folder}", "--adapter", lora]
    with Server(tmp_path, *flags) as server:
        listed = tokendrop("models", "--server", server.address, "--format=json")
    hashes = [model["model_hash"] + "-en-de" for model in json.loads(listed)["models"]]
    assert hashes == [plain["model_hash"], adapted["model_hash"]]

    config = tmp_path / "server.toml"
    models = f'model = ["a={folder}", "b={folder}"]\n'
    config.write_text(f'{models}adapter = ["b={lora}"]')
    with Server(tmp_path, "--config", config) as server:
        assert (
            tokendrop("models", "--server", server.address, "--format=json") == listed
        )

    config.write_text(f'{models}adapter = "{lora}"')
    for flags, words in [
        (["--adapter", lora, "--model", folder], "must come after its --model"),
        (["--model", folder, "--adapter", lora, "--adapter", lora], "only one"),
        (["--model", folder, "--adapter", ""], "--adapter"),
        (["--model", lora], "it is an adapter"),
        (["--config", config], "must be NAME=DIR"),
    ]:
        assert words in refusal("tokendrop-server", *flags)


def test_init_and_export_merge_an_adapter(tmp_path, pair):
    folder, lora = pair
    expected = oracle.ours(folder, TO_GERMAN, SOURCES, 20, "--adapter", lora)
    flags = ["--adapter", lora, "--output"]
    run("tokendrop-train", "export", folder, *flags, tmp_path / "exported")
    still = [*PAIRS, *TO_GERMAN.flags(), "--max-steps=1", "--learning-rate=1e-12"]
    run("tokendrop-train", *still, "--init", folder, *flags, tmp_path / "tuned")
    for name in ("exported", "tuned"):
        assert oracle.ours(tmp_path / name, TO_GERMAN, SOURCES, 20) == expected


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"base_model_name_or_path": "google/flan-t5"}, "made for google/flan-t5"),
        ({"r": 4}, "lora_B.weight has shape [24, 3]"),
        ({"use_dora": True}, "use_dora is not supported"),
        ({"init_lora_weights": "pissa"}, "init_lora_weights"),
        ({"peft_type": "IA3"}, "is not LORA"),
    ],
)
def test_an_adapter_that_would_merge_wrongly_is_refused(tmp_path, pair, changes, words):
    lora = shutil.copytree(pair[1], tmp_path / "lora")
    config = lora / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    assert words in refusal("tokendrop-server", "--model", pair[0], "--adapter", lora)


def test_an_adapter_for_another_architecture_is_refused(tmp_path, pair):
    other = build(tmp_path, "flan")[0].rename(tmp_path / "t5")
    assert "DenseReluDense.wi.lora_A.weight is not part" in refusal(
        "tokendrop-server", "--model", other, "--adapter", pair[1]
    )
