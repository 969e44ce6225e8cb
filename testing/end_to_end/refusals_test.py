"""Bad input gets one line that names the cause, and the right exit code."""

import os
import shutil

import pytest

from testing.support.programs import (
    BASELINE,
    REFERENCE,
    SOURCE,
    refusal,
    report,
    run,
)

EVAL = "tokendrop eval --command cat --source {en} "
TRAIN = "tokendrop-train --source {en} --valid-source {en} --valid-target {de} "
CASES = [
    ("tokendrop", "name a subcommand"),
    ("tokendrop translate", "name a system"),
    (
        "tokendrop translate --model {tmp}/none",
        "none is not a checkpoint: no such folder",
    ),
    ("tokendrop translate --model {tmp}/damaged", "model.safetensors: tensor"),
    ("tokendrop translate --model {model} --keep `model`(", "'`model`('"),
    ("tokendrop translate --model {model} --input `seed`.txt", "`seed`.txt"),
    ("tokendrop translate --model {model} --device cuda", "--device cuda"),
    (
        "tokendrop translate --server {server}#nope",
        "no model is named 'nope'; the models are baseline, token-drop",
    ),
    ("tokendrop translate --server {server} --target-lang fr", "no model is known"),
    (
        "tokendrop translate --server {server}#baseline --input {tmp}/latin",
        "latin line 2 is not valid UTF-8",
    ),
    ("tokendrop translate --command cat --input {tmp}/empty", "is empty"),
    ("tokendrop translate --command cat --input {tmp}", "is a folder"),
    (
        "tokendrop translate --command cat --input {model}/model.safetensors",
        "binary data",
    ),
    ("tokendrop translate --command cat --output {tmp}/no/out", "cannot write"),
    ("tokendrop translate --command cat --beam 33", "beam must be between 1 and 32"),
    ("tokendrop noise --source {en} --rate -0.1", "--rate must be between 0 and 1"),
    ("tokendrop noise --source {en} --rate nan", "--rate must be between 0 and 1"),
    (
        "tokendrop score --hypothesis {tmp}/short --reference {de}",
        "captions.de has 40 lines but",
    ),
    ("tokendrop merge {en}", "no usable report"),
    (EVAL + "--reference {tmp}/short", "captions.en has 40 lines but"),
    (EVAL + "--rates 0,1.5", "a rate must be between 0 and 1, got 1.5"),
    (EVAL + "--variants 0", "variants must be at least 1"),
    (EVAL + "--noise loud", "unknown noise 'loud'"),
    (EVAL + "--unit piece", "needs a model's vocabulary"),
    (EVAL + "--shard 3/3", "I from 0 to N - 1"),
    (EVAL + "--min-bleu 3", "gates need references"),
    (EVAL + "--reference {de} --max-regression 1", "needs two systems"),
    (EVAL + "--reference {de} --min-gain 1", "--min-gain needs two systems"),
    (EVAL + "--reference {de} --command cat --min-gain nan", "--min-gain must be"),
    (EVAL + "--reference {de} --command cat --rates 0 --min-gain 0", "a rate above 0"),
    (EVAL + "--reference {de} --min-bleu 1 --baseline cat", "needs another system"),
    (EVAL + "--reference {de} --min-bleu 1 --shard 0/2", "give them to merge"),
    (EVAL + "--model a=", "the system 'a=' names no folder"),
    (EVAL + "--report #a", "the system '#a' names no file"),
    ("tokendrop-server --model a=", "a --model has no folder"),
    (EVAL + "--output {tmp}/no/out", "cannot write"),
    (EVAL + "--config {tmp}/typo.toml", "typo.toml: no flag or section is named"),
    (EVAL + "--reference {de} --rates 0 --min-robust 0.9", "a rate above 0"),
    (
        EVAL + "--reference {tmp}/short --output {tmp}/./short",
        "would replace the input",
    ),
    ("tokendrop-server --model {tmp}/damaged", "truncated"),
    ("tokendrop-server --model {model} --device cuda", "--device cuda"),
    ("tokendrop translate --model {model} --backend cuda", "cuda needs a GPU"),
    ("tokendrop-server --model {model} --model {model}", "two models are named"),
    (
        "tokendrop-server --model {model} --glossary {en} --glossary {de}",
        "only one --glossary",
    ),
    ("tokendrop-server --model {model} --glossary {en}", "line 1 must have a term"),
    ("tokendrop-server --model {model} --listen 50051", "--listen must be HOST:PORT"),
    (TRAIN + "--target {tmp}/short --output {tmp}/m", "short has 1"),
    (TRAIN + "--target {tmp}/latin --output {tmp}/m", "try --encoding"),
    (TRAIN + "--target {de} --output {tmp}/short/m", "cannot make the folder"),
    (
        TRAIN + "--target {de} --output {tmp}/m --source-drop 2",
        "--source-drop must be between 0 and 1",
    ),
    (TRAIN + "--target {de} --output {tmp}/m --accumulate 0", "--accumulate must"),
    (TRAIN + "--target {de} --output {tmp}/m --keep-last -1", "--keep-last must"),
    (TRAIN + "--target {de} --output {tmp}/m --precision int8", "CPU trains in fp32"),
    (TRAIN + "--target {de} --output {tmp}/m --epochs 1 --max-steps 1", "excludes"),
    (TRAIN + "--target {de} --output {tmp}/m --device cuda", "--device cuda"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("bad")
    shutil.copytree(BASELINE, path / "damaged")
    os.truncate(path / "damaged/model.safetensors", 100_000)
    (path / "latin").write_bytes("ok\nMänner\n".encode("latin1"))
    (path / "short").write_text("one line\n")
    (path / "empty").touch()
    (path / "typo.toml").write_text("variant = 3\n")
    return path


@pytest.mark.parametrize(("template", "words"), CASES)
def test_refusal(folder, server, template, words):
    names = {
        "tmp": folder,
        "en": SOURCE,
        "de": REFERENCE,
        "model": BASELINE,
        "server": server.address,
    }
    args = [word.format(**names) for word in template.split()]
    assert words in refusal(*args, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert server.process.poll() is None


@pytest.mark.parametrize(
    "program", ["tokendrop", "tokendrop-server", "tokendrop-train"]
)
def test_help_and_version(program):
    assert "Examples:" in run(program, "--help").stdout
    assert run(program, "--version").stdout.startswith(program + " 0.")


def test_flags_come_from_a_config_file(tmp_path):
    config = tmp_path / "eval.toml"
    config.write_text(
        f'command = ["cat", "sort"]\nsource = "{SOURCE}"\n'
        "seed = 2\n[eval]\nseed = 3\n"
        "rates = [0, 0.5]\nvariants = 2\n[score]\nlowercase = true\n"
    )
    table = report("--model", BASELINE, "--config", config, "--variants", 3)
    assert table["options"]["seed"] == 3
    assert [system["name"] for system in table["systems"]] == [
        "cat",
        "sort",
        "baseline",
    ]
    assert (table["options"]["rates"], table["options"]["variants"]) == ([0, 0.5], 3)


SERVE = ["tokendrop-server", "--model", BASELINE, "--listen", "127.0.0.1:0"]
GATE = ["tokendrop", "eval", "--command", "cat", "--source", SOURCE]
GATE += ["--reference", REFERENCE]
FILES = ["--token-file", "--tls-cert", "--tls-key"]
GUARDS = [
    *((SERVE, flag) for flag in [*FILES, "--tls-client-ca", "--max-texts"]),
    *((GATE, flag) for flag in [*FILES, "--tls-ca", "--seed", "--rates", "--limit"]),
    *((GATE, flag) for flag in ["--min-bleu", "--min-robust", "--max-regression"]),
    *((GATE, flag) for flag in ["--min-consistency", "--max-errors"]),
    *((GATE, flag) for flag in ["--max-metric-regression", "--min-gain", "--baseline"]),
    (["tokendrop", "merge", SOURCE], "--min-bleu"),
    (["tokendrop-train"], "--source-drop"),
]


@pytest.mark.parametrize(("program", "flag"), GUARDS)
@pytest.mark.parametrize("in_config", [None, '""', "[]", ""])
def test_an_empty_value_turns_no_guard_off(tmp_path, program, flag, in_config):
    config = tmp_path / "flags.toml"
    config.write_text(f"{flag[2:]} = {in_config}\n")
    empty = [flag, ""] if in_config is None else ["--config", config]
    assert flag in refusal(*program, *empty)


@pytest.mark.parametrize("program", [SERVE, GATE])
def test_an_empty_config_path_drops_no_guard(program):
    assert "--config: the value is empty" in refusal(*program, "--config", "")
