"""tokendrop-train as one process: its flags, and what it leaves in its folder."""

import json
import resource
import shutil
import signal
import subprocess

import pytest
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from testing.support.programs import (
    PAIRS,
    ROOT,
    SMALL,
    SOURCE,
    TOKEN_DROP,
    command,
    refusal,
    run,
    tokendrop,
    training_log,
    wait_until,
)

STATE = "training-state.safetensors"


def train(folder, *flags, **options):
    return run("tokendrop-train", *PAIRS, *SMALL, "--output", folder, *flags, **options)


def training(folder):
    return json.loads((folder / "config.json").read_text())["training"]


def test_flags_are_laid_over_the_preset(tmp_path):
    train(tmp_path, "--preset", "base", "--max-steps", 1)
    settings = training(tmp_path)["settings"]
    assert (settings["width"], settings["heads"], settings["norm"]) == (32, 8, "post")


@pytest.mark.parametrize(
    ("stored", "typed"), [("epochs", "--max-steps"), ("max-steps", "--epochs")]
)
def test_a_length_on_the_command_line_replaces_the_config_files(
    tmp_path, stored, typed
):
    (tmp_path / "c.toml").write_text(f"{stored} = 5\n")
    train(tmp_path / "m", "--config", tmp_path / "c.toml", typed, 2)
    assert training(tmp_path / "m")["steps"] == 2  # An epoch is one step.


@pytest.mark.parametrize(("warmup", "warns"), [(300, True), (1, False)])
def test_a_run_that_ends_in_its_warmup_gets_a_warning(tmp_path, warmup, warns):
    done = train(tmp_path, "--max-steps", 2, "--warmup-steps", warmup)
    assert ("step 2, inside the warm-up" in done.stderr) == warns


def test_text_that_the_model_cannot_spell_gets_a_warning(tmp_path):
    (tmp_path / "data").write_text(
        "A dog runs.\t犬が走っている。\nA man sleeps.\t男の人が寝ている。\n"
    )
    flags = ["--data", tmp_path / "data", "--valid-data", tmp_path / "data"]
    flags += ["--init", TOKEN_DROP, "--max-steps", 1, "--output", tmp_path / "m"]
    notes = run("tokendrop-train", *flags, "--threads", 1).stderr
    assert "50.0% of the training text's target pieces are unknown" in notes
    assert "source pieces" not in notes
    assert "validation BLEU is by tok:icu" in notes


def test_the_best_and_the_last_checkpoints_are_kept_and_averaged(tmp_path):
    # It learns the sample by heart, and grows worse at translating English to English.
    flags = ["--source", SOURCE, "--target", PAIRS[3], *SMALL, "--output", tmp_path]
    flags += ["--valid-source", SOURCE, "--valid-target", SOURCE, "--warmup-steps", 5]
    flags += ["--max-steps", 45, "--save-every", 10, "--keep-last", 3]
    printed = run("tokendrop-train", *flags, "--best-by", "perplexity").stdout
    best = min(training_log(tmp_path), key=lambda entry: entry["valid_perplexity"])
    assert training(tmp_path / "best")["steps"] == best["step"] < 45
    assert f"best: {best['step']} steps" in printed
    kept = sorted((tmp_path / "checkpoints").iterdir())
    assert [training(folder)["steps"] for folder in kept] == [30, 40, 45]

    mean = tmp_path / "mean"
    run("tokendrop-train", "average", *kept, "--output", mean)
    parts = [load_file(folder / "model.safetensors") for folder in kept]
    for name, values in load_file(mean / "model.safetensors").items():
        assert abs(values - sum(part[name] for part in parts) / 3).max() < 1e-6
    assert len(set(training(mean)["averaged"])) == 3
    assert tokendrop("translate", "--model", mean, stdin="A dog.\n").strip()

    train(tmp_path / "far", "--seed", 2, "--max-steps", 1)
    unrelated = ["average", mean, tmp_path / "far", "--output", tmp_path / "mixed"]
    assert "by another --seed" in run("tokendrop-train", *unrelated, code=2).stderr

    output = ["--output", tmp_path / "other"]
    for arguments, words in [
        ([*kept, "--output", tmp_path], "so that nothing is lost"),
        ([kept[0], TOKEN_DROP, *output], "width is 32 in one and 128 in the other"),
        ([kept[0], tmp_path / "checkpoints", *output], "is not a checkpoint"),
        (output, "required"),
    ]:
        assert words in refusal("tokendrop-train", "average", *arguments)


@pytest.mark.parametrize(
    ("hang_up", "signals"),
    [
        (signal.SIG_DFL, [signal.SIGHUP]),
        (signal.SIG_IGN, [signal.SIGHUP, signal.SIGTERM]),
    ],
)
def test_a_signal_saves_and_the_run_goes_on_as_if_never_stopped(
    tmp_path, hang_up, signals
):
    flags = ["--log-every", 1, "--decay", "inverse-sqrt", "--max-steps"]
    stopped, whole = tmp_path / "stopped", tmp_path / "whole"
    arguments = [*PAIRS, *SMALL, "--output", stopped, *flags, 10**6]
    with subprocess.Popen(
        command("tokendrop-train", *arguments),
        preexec_fn=lambda: signal.signal(signal.SIGHUP, hang_up),
    ) as trainer:
        for number in signals:
            goal = len(training_log(stopped)) + 7
            wait_until(lambda goal=goal: len(training_log(stopped)) >= goal)
            trainer.send_signal(number)
    assert trainer.returncode == 1
    steps = training(stopped)["steps"]
    assert steps == training_log(stopped)[-1]["step"]
    for folder in (stopped, whole):
        train(folder, *flags, steps + 13)
    assert (stopped / STATE).read_bytes() == (whole / STATE).read_bytes()


def test_tensorboard_reads_the_log_without_the_steps_that_were_undone(tmp_path):
    flags = ["--log-every", 1, "--max-steps"]
    train(tmp_path, *flags, 3)
    earlier = (tmp_path / STATE).read_bytes()
    train(tmp_path, *flags, 6)
    (tmp_path / STATE).write_bytes(earlier)  # As after a kill.
    train(tmp_path, *flags, 5)
    log = training_log(tmp_path)
    assert [entry["step"] for entry in log] == [1, 2, 3, 4, 5]
    events = EventAccumulator(str(tmp_path)).Reload()
    assert set(events.Tags()["scalars"]) == set(log[-1]) - {"step"}
    for key in ("loss", "valid_perplexity"):
        assert {e.step: e.value for e in events.Scalars(key)} == pytest.approx(
            {entry["step"]: entry[key] for entry in log if key in entry}
        )
    assert len(events.Scalars("loss")) == 5


def test_resuming_writes_the_copies_that_a_kill_left_out(tmp_path):
    folder, best = tmp_path / "run", tmp_path / "run/best"
    flags = ["--keep-last", 2, "--save-every", 3, "--best-by", "perplexity"]
    train(folder, *flags, "--max-steps", 3)
    shutil.copytree(best, tmp_path / "earlier")
    train(folder, *flags, "--max-steps", 6)
    assert training(best)["steps"] == 6
    assert training(folder / "checkpoints/step-000000003")["settings"]["max-steps"] == 3
    weights = (best / "model.safetensors").read_bytes()

    shutil.copytree(tmp_path / "earlier", best, dirs_exist_ok=True)
    shutil.rmtree(folder / "checkpoints/step-000000006")
    # A step so long that it cannot be the best.
    train(folder, *flags, "--max-steps", 7, "--learning-rate", 1000)
    for copy in (best, folder / "checkpoints/step-000000006"):
        assert training(copy)["steps"] == 6
        assert (copy / "model.safetensors").read_bytes() == weights


def test_a_refused_command_leaves_the_log_whole(tmp_path):
    train(tmp_path, "--max-steps", 1)
    with (tmp_path / "log.jsonl").open("a") as log:
        log.write('{"step": 2}\n')  # As after a kill.
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    flags = [*PAIRS[:4], "--valid-source", SOURCE, "--valid-target", SOURCE, *SMALL]
    said = refusal("tokendrop-train", *flags, "--output", tmp_path)
    assert "the validation text is not the one" in said
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_the_text_is_encoded_once_unless_its_file_is_damaged(tmp_path):
    corpus = tmp_path / "corpus.bin"
    train(tmp_path, "--max-steps", 1)
    inode, contents = corpus.stat().st_ino, corpus.read_bytes()
    train(tmp_path, "--max-steps", 2)
    assert corpus.stat().st_ino == inode
    corpus.write_bytes(contents[:-999])
    train(tmp_path, "--max-steps", 3)
    assert corpus.read_bytes() == contents


def test_a_full_disk_leaves_the_last_save(tmp_path):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    flags = ["--best-by", "perplexity", "--max-steps"]
    train(tmp_path, *flags, 1)
    room = (tmp_path / STATE).stat().st_size // 2  # Enough for a checkpoint.
    result = train(tmp_path, *flags, 5, code=1, preexec_fn=fill_disk)
    assert "cannot write" in result.stderr
    assert training(tmp_path / "best")["steps"] == 1
    assert tokendrop("translate", "--model", tmp_path, stdin="A dog.\n").strip()
    assert "resuming after step 1" in train(tmp_path, *flags, 2).stderr


def test_a_diverging_run_ends_without_a_checkpoint(tmp_path):
    flags = ["--learning-rate", 1e12, "--warmup-steps", 0, "--max-steps", 500]
    result = train(tmp_path, *flags, code=1)
    assert "skipped step" in result.stderr
    assert "20 steps in a row" in result.stderr
    assert not (tmp_path / "model.safetensors").exists()


def test_a_run_stored_in_format_1_translates_and_resumes(tmp_path):
    stored = ROOT / "testing/stored/format-1"
    expected = json.loads((stored / "expected.json").read_text())
    folder = shutil.copytree(stored / "run", tmp_path / "run")
    found = tokendrop("translate", "--model", folder, stdin=expected["source"])
    assert found == expected["translation"]

    flags = ["--config", "train.toml", "--output", folder]
    assert (
        "resuming after step 300" in run("tokendrop-train", *flags, cwd=stored).stderr
    )
    # These follow from the weights, Adam's moments and the random streams.
    losses = [entry["loss"] for entry in training_log(folder)]
    assert losses == pytest.approx(expected["losses"], rel=1e-3)
    assert training(folder)["updates"] == 305
