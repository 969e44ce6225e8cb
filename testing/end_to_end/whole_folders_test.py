"""A folder of results is whole or absent, and a hardened one holds no text."""

import json
import resource
import shutil
import signal
import subprocess

import pytest

from testing.end_to_end import stored_a615af5_test as release
from testing.support.programs import (
    BASELINE,
    PAIRS,
    SOURCE,
    command,
    lines,
    refusal,
    run,
)

HARDEN = ["harden", BASELINE, "--source", SOURCE, "--threads", 1, "--device", "cpu"]
RESULT = {"adapter_config.json", "adapter_model.safetensors", "hardening.json"}
RESULT |= {"tokendrop.json"}


def names(folder):
    return {path.name for path in folder.iterdir()}


def on_a_full_disk(args, action):
    """No file can pass 1 MB. Writing more fails, or with SIG_DFL it kills."""

    def limit():
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    line = command("tokendrop-train", *args)
    return subprocess.run(line, preexec_fn=limit, capture_output=True).returncode


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(
    ("action", "code"), [(signal.SIG_IGN, 1), (signal.SIG_DFL, -signal.SIGXFSZ)]
)
@pytest.mark.parametrize("way", ["export", "average"])
def test_a_failure_leaves_no_part_and_the_same_command_works(
    tmp_path, way, action, code, exists
):
    output = tmp_path / "out"
    if exists:
        output.mkdir()
        (output / "README.md").write_text("mine")
    args = [way, BASELINE, "--output", output]
    assert on_a_full_disk(args, action) == code
    assert output.exists() == exists
    assert [p.name for p in output.glob("[!.]*")] == ["README.md"] * exists
    run("tokendrop-train", *args)
    run("tokendrop-train", way, BASELINE, "--output", tmp_path / "at once")
    for path in (tmp_path / "at once").iterdir():
        assert (output / path.name).read_bytes() == path.read_bytes()
    assert list(tmp_path.rglob(".*")) == []
    assert (output / "README.md").exists() == exists


def test_average_replaces_no_vocabulary(tmp_path):
    (tmp_path / "joint.spm").write_text("mine")
    said = refusal("tokendrop-train", "average", BASELINE, "--output", tmp_path)
    assert "already holds joint.spm" in said
    assert names(tmp_path) == {"joint.spm"}


def harden(output, *flags, **options):
    args = [*HARDEN, "--max-steps", 2, "--output", output, *flags]
    return run("tokendrop-train", *args, **options)


def assert_holds_no_text(folder, work):
    assert names(folder) == RESULT
    record = json.loads((work / "hardening.json").read_text())
    labels = json.loads(lines((work / "labels.jsonl").read_text())[0])
    texts = record["held_out_targets"] + labels["sources"] + labels["targets"]
    assert len(texts) > 10
    content = b"".join(path.read_bytes() for path in folder.iterdir())
    assert [text for text in texts if text[:20].encode() in content] == []


def test_a_hardened_folder_holds_the_adapter_and_its_scores_alone(tmp_path):
    harden(f"{tmp_path}/robust/")
    assert_holds_no_text(tmp_path / "robust", tmp_path / "robust.work")
    assert names(tmp_path) == {"robust", "robust.work"}


@pytest.mark.parametrize("name", ["log.jsonl", "corpus.bin", "labels.jsonl"])
@pytest.mark.parametrize("folder", ["out", "out.work"])
def test_hardening_replaces_no_file_of_the_users(tmp_path, folder, name):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / name).write_text("mine")
    assert f"already holds {name}" in harden(tmp_path / "out", code=2).stderr
    assert list(tmp_path.glob("*/*")) == [tmp_path / folder / name]
    assert (tmp_path / folder / name).read_text() == "mine"


def test_an_unfinished_hardening_leaves_no_adapter(tmp_path):
    args = [*HARDEN, "--max-steps", 2, "--merge", "--output", tmp_path / "out"]
    assert on_a_full_disk(args, signal.SIG_IGN) == 1
    assert names(tmp_path) == {"out.work"}
    run("tokendrop-train", *args)
    expected = {"config.json", "model.safetensors", "joint.spm", "hardening.json"}
    assert names(tmp_path / "out") == expected


def test_the_work_folder_may_lie_anywhere_but_in_the_output(tmp_path):
    output, work = tmp_path / "out", tmp_path / "scratch/work"
    assert "lie apart" in harden(output, "--work-dir", output / "work", code=2).stderr
    harden(output, "--work-dir", work)
    adapter = (output / "adapter_model.safetensors").read_bytes()
    assert "give their --work-dir" in harden(output, code=2).stderr
    shutil.rmtree(output)
    assert "resuming after step 2" in harden(output, "--work-dir", work).stderr
    assert (output / "adapter_model.safetensors").read_bytes() == adapter


def test_taking_the_result_away_starts_anew_and_keeps_the_earlier_work(tmp_path):
    harden(tmp_path / "out")
    (tmp_path / "out").rename(tmp_path / "first")
    assert "resuming" not in harden(tmp_path / "out", "--learning-rate", 0.1).stderr
    first, second = (
        tmp_path / x / "adapter_model.safetensors" for x in ("first", "out")
    )
    assert first.read_bytes() != second.read_bytes()
    aside = ["--work-dir", tmp_path / "out.work.1"]
    assert "resuming" in harden(tmp_path / "first", *aside).stderr


@pytest.mark.parametrize("was_killed", [False, True])
def test_an_older_folder_loses_its_text_when_it_resumes(tmp_path, was_killed):
    folder, work = release.copy("hardened", tmp_path), tmp_path / "hardened.work"
    args = [*release.HARDEN, "--max-steps", 4, "--output", folder]
    before = names(folder)
    assert "--seed differs" in refusal("tokendrop-train", *args, "--seed", 2)
    assert (names(tmp_path), names(folder)) == ({"hardened"}, before)
    if was_killed:  # After the files were copied, and one was deleted.
        shutil.copytree(folder, work)
        (folder / "labels.jsonl").unlink()
    assert "resuming after step 4" in run("tokendrop-train", *args).stderr
    assert_holds_no_text(folder, work)
    assert names(work) >= before


def test_a_trained_adapters_folder_holds_no_encoded_text(tmp_path):
    args = [*PAIRS, "--init", BASELINE, "--lora-rank", 2, "--threads", 1]
    for steps in (1, 2):
        run("tokendrop-train", *args, "--max-steps", steps, "--output", tmp_path)
        assert "corpus.bin" not in names(tmp_path)
