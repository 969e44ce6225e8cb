"""No command writes over a file that it reads, writes otherwise, or may not change."""

import json
import os
import re
import shutil
import subprocess

import pytest

from testing.support.programs import (
    BASELINE,
    PAIRS,
    REFERENCE,
    SMALL,
    SOURCE,
    command,
    refusal,
    report,
    run,
)

TRANSLATE = ["tokendrop", "translate", "--command", "cat"]
EVAL = ["tokendrop", "eval", "--command", "cat", "--rates", 0]


def tree(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def refused_untouched(folder, *args, **options):
    before = tree(folder)
    said = refusal(*args, **options)
    assert tree(folder) == before
    return said


def with_streams(args, **streams):
    return subprocess.run(command(*args), stderr=subprocess.PIPE, timeout=20, **streams)


def file_flags(subcommand):
    page = run("tokendrop", subcommand, "--help").stdout
    return set(re.findall(r"(?m)^ +(--[\w-]+) \S*FILE", page)) - {"--output"}


@pytest.mark.parametrize("subcommand", ["translate", "eval"])
def test_the_output_is_no_file_of_any_flag(tmp_path, subcommand):
    """The flags come from --help, so a new one is tested too."""
    mine = tmp_path / "mine"
    mine.write_text("# Also valid as a config.\n")
    needs = {"--tls-cert": "--tls-key", "--tls-key": "--tls-cert"}
    flags = file_flags(subcommand)
    assert {"--glossary", "--token-file", "--api-key-file", "--tls-ca"} <= flags
    for flag in sorted(flags | {"--config"}):
        args = [flag, mine, *([needs[flag], SOURCE] if flag in needs else [])]
        args += ["--command", "cat", "--output", mine]
        said = refused_untouched(tmp_path, "tokendrop", subcommand, *args)
        assert f"would replace the input {mine} ({flag})" in said


@pytest.mark.parametrize("alias", ["link", "hard link", "folder's link", "dots"])
def test_another_name_is_the_same_file(tmp_path, system, alias):
    glossary, other = tmp_path / "terms.tsv", tmp_path / "other"
    glossary.write_text("dog\tKöter\n")
    if alias == "link":
        other.symlink_to(glossary)
    elif alias == "hard link":
        os.link(glossary, other)
    elif alias == "dots":
        other = f"{tmp_path}/../{tmp_path.name}/terms.tsv"
    else:
        other.symlink_to(tmp_path)
        other /= "terms.tsv"
    args = ["translate", *system, "--glossary", glossary, "--output", other]
    assert "would replace" in refusal("tokendrop", *args, stdin="A dog.\n")
    assert glossary.read_text() == "dog\tKöter\n"


def test_the_output_is_not_standard_inputs_file(tmp_path):
    path = shutil.copy(SOURCE, tmp_path / "a")
    with path.open() as text:
        done = with_streams([*TRANSLATE, "--output", path], stdin=text)
    assert done.returncode == 2
    assert b"standard input" in done.stderr


@pytest.mark.parametrize(
    "args",
    [
        [*TRANSLATE, "--input", "FILE"],
        [*TRANSLATE],
        [*EVAL, "--source", "FILE"],
        ["tokendrop", "noise", "--rate", 0.1, "--source", "FILE"],
        ["tokendrop", "score", "--reference", "FILE", "--hypothesis", SOURCE],
        ["tokendrop-server", "--model", "none", "--token-file", "FILE"],
        ["tokendrop-train", "--data", "FILE", "--output", "none"],
    ],
)
def test_standard_output_does_not_go_into_an_input(tmp_path, args):
    path = shutil.copy(SOURCE, tmp_path / "a")
    args = [path if arg == "FILE" else arg for arg in args]
    with path.open("a") as end, path.open() as text:
        stdin = subprocess.DEVNULL if path in args else text
        done = with_streams(args, stdin=stdin, stdout=end, cwd=tmp_path)
    assert done.returncode == 2
    assert b"standard output goes into" in done.stderr
    assert path.read_bytes() == SOURCE.read_bytes()


def test_a_read_only_file_is_not_replaced(tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(report(*EVAL[2:], "--source", SOURCE)))
    for name in ["out", "cat.jsonl"]:
        (tmp_path / name).write_text("mine")
        (tmp_path / name).chmod(0o444)
    output = ["--output", tmp_path / "out"]
    for args in [
        [*TRANSLATE, "--input", SOURCE, *output],
        [*EVAL, "--source", SOURCE, *output],
        [*EVAL, "--source", SOURCE, "--save-translations", tmp_path],
        ["tokendrop", "merge", saved, *output],
    ]:
        assert "read-only" in refused_untouched(tmp_path, *args)


def test_a_saved_report_is_not_replaced(tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(report(*EVAL[2:], "--source", SOURCE)))
    args = [*EVAL, "--source", SOURCE, "--report", f"old={saved}#cat"]
    assert "(--report)" in refused_untouched(tmp_path, *args, "--output", saved)


def test_saved_translations_meet_no_other_file_before_any_system_works(tmp_path):
    rows = "".join(json.dumps({"source": f"A dog {i}."}) + "\n" for i in range(3))
    (tmp_path / "test.jsonl").write_text(rows)
    args = ["tokendrop", "eval", "--data", "test.jsonl", "--rates", 0]
    args += ["--save-translations", ".", "--command", "tee worked", "--command", "cat"]
    for more, words in [
        (["--label", "test"], "would replace the input test.jsonl"),
        (["--output", "cat.jsonl"], "would both write"),
    ]:
        assert words in run(*args, *more, cwd=tmp_path, code=2).stderr
        assert tree(tmp_path) == {tmp_path / "test.jsonl": rows.encode()}
    run(*args, cwd=tmp_path)
    assert (tmp_path / "cat.jsonl").exists()


def test_a_models_files_are_inputs_and_its_folder_may_hold_others(tmp_path):
    model = shutil.copytree(BASELINE, tmp_path / "model")
    args = ["tokendrop", "translate", "--model", f"de={model}", "--input", SOURCE]
    for path in model.iterdir():
        assert "(--model)" in refused_untouched(tmp_path, *args, "--output", path)
    for _ in range(2):
        run(*args, "--output", model / "translations.json")


@pytest.mark.parametrize("key", ["model", "glossary"])
def test_the_files_of_a_configs_system_are_inputs(tmp_path, key):
    shutil.copytree(BASELINE, tmp_path / "m")
    (tmp_path / "terms.tsv").write_text("dog\tKöter\n")
    (tmp_path / "c.toml").write_text('[[system]]\nmodel="m"\nglossary="terms.tsv"\n')
    output = {"model": "m/config.json", "glossary": "terms.tsv"}[key]
    args = ["tokendrop", "translate", "--config", "c.toml", "--output", output]
    assert f"(--{key})" in refused_untouched(tmp_path, *args, cwd=tmp_path)


def test_a_commands_script_is_an_input(tmp_path):
    (tmp_path / "engine.sh").write_text("cat\n")
    args = ["tokendrop", "translate", "--command", "sh engine.sh de", "--output"]
    assert "(--command)" in refused_untouched(
        tmp_path, *args, "engine.sh", cwd=tmp_path
    )
    for _ in range(2):
        run(*args, "de", cwd=tmp_path, stdin="A dog.\n")


def test_devices_overlap_with_nothing():
    with open(os.devnull, "r+") as null:
        args = [*TRANSLATE, "--output", os.devnull]
        assert with_streams(args, stdin=null, stdout=null).returncode == 0


@pytest.mark.parametrize("name", ["log.jsonl", "corpus.bin", "joint.spm"])
def test_training_replaces_no_file_of_the_users(tmp_path, name):
    args = ["tokendrop-train", *PAIRS, *SMALL, "--max-steps", 1, "--output", tmp_path]
    shutil.copy(REFERENCE, tmp_path / name)
    assert f"already holds {name}" in refused_untouched(tmp_path, *args)
    args[args.index(REFERENCE)] = tmp_path / name
    assert "would replace the input" in refused_untouched(tmp_path, *args)
