"""tokendrop-train harden, and training with text noise and adapters."""

import json
import signal
import subprocess

import peft
import pytest
from safetensors.numpy import load_file

from testing.support import prompted_oracle as oracle
from testing.support.programs import (
    BASELINE,
    PAIRS,
    SAMPLE,
    SOURCE,
    command,
    lines,
    refusal,
    report,
    run,
    training_log,
    wait_until,
)
from testing.support.small_folders import TEXT, build

WEIGHTS = "adapter_model.safetensors"
HARDEN = ["harden", BASELINE, "--source", SOURCE, "--threads", 1, "--device", "cpu"]


def harden(*flags):
    return run("tokendrop-train", *HARDEN, *flags)


def work(folder):
    return folder.with_name(folder.name + ".work")


def record(folder):
    return json.loads((folder / "hardening.json").read_text())


@pytest.fixture(scope="module")
def hardened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hardened")
    return folder, harden("--max-steps", 150, "--output", folder).stdout


def test_source_text_alone_makes_a_model_that_bears_noise(hardened):
    folder, printed = hardened
    job = [*SAMPLE, "--noise", "keyboard", "--rates", 0.2, "--variants", 3]
    both = ["--model", BASELINE, "--model", BASELINE, "--adapter", folder]
    plain, adapted = report(*both, *job)["systems"]
    gain = adapted["results"][-1]["bleu"] - plain["results"][-1]["bleu"]
    assert gain > 2

    assert printed.startswith("Verdict: cannot tell")
    assert "4 held-out lines, which have no references" in printed
    assert record(folder)["verdict"] == "cannot_tell"
    [labels] = map(json.loads, lines((work(folder) / "labels.jsonl").read_text()))
    assert len(labels["sources"]) == 36


def test_a_stopped_hardening_resumes_bit_for_bit(tmp_path, hardened):
    flags = [*HARDEN, "--max-steps", 150, "--log-every", 1, "--output", tmp_path]
    job = subprocess.Popen(command("tokendrop-train", *flags), stderr=subprocess.PIPE)
    wait_until(lambda: training_log(work(tmp_path)) or job.poll() is not None)
    job.send_signal(signal.SIGTERM)
    assert b"the same command resumes" in job.communicate(timeout=120)[1]
    with (work(tmp_path) / "labels.jsonl").open("a") as labels:
        labels.write('{"tokens": 1, "sour')
    resumed = run("tokendrop-train", *flags)
    assert "resuming after step" in resumed.stderr
    assert lines(resumed.stdout)[:-1] == lines(hardened[1])[:-1]
    assert (tmp_path / WEIGHTS).read_bytes() == (hardened[0] / WEIGHTS).read_bytes()


def test_a_published_model_resumes_bit_for_bit_too(tmp_path):
    folder, task = build(tmp_path, "t5")
    flags = [folder, *task.flags(), *PAIRS[:4], "--threads=1", "--device=cpu"]
    flags += ["--decay=inverse-sqrt", "--held-out=1"]
    for name, steps in [("whole", 4), ("parts", 2), ("parts", 4)]:
        more = ["--max-steps", steps, "--output", tmp_path / name]
        run("tokendrop-train", "harden", *flags, *more)
    whole, parts = (tmp_path / name / WEIGHTS for name in ("whole", "parts"))
    assert whole.read_bytes() == parts.read_bytes()


def test_the_strength_scales_the_result_and_not_the_training(tmp_path):
    def factors(name, *flags):
        harden("--max-steps", 3, "--output", tmp_path / name, *flags)
        return load_file(tmp_path / name / WEIGHTS)

    whole = factors("whole", "--lora-strength", 1)
    for name, usual in factors("usual").items():
        share = 0.7 if "lora_B" in name else 1
        assert usual.any()
        assert usual.dtype == "float16"
        assert usual == pytest.approx(share * whole[name], rel=2e-3, abs=1e-7)


def test_spent_minutes_stay_spent_and_more_go_on(tmp_path):
    def steps_after(minutes):
        harden("--minutes", minutes, "--output", tmp_path)
        return training_log(work(tmp_path))[-1]["step"]

    first = steps_after(0.01)
    spent = record(work(tmp_path)) | {"seconds": 6000, "scoring_seconds": 0}
    (work(tmp_path) / "hardening.json").write_text(json.dumps(spent))
    assert steps_after(99) == first
    flags = [*HARDEN, "--minutes", 200, "--log-every", 1, "--output", tmp_path]
    job = subprocess.Popen(command("tokendrop-train", *flags), stderr=subprocess.PIPE)
    wait_until(
        lambda: (
            training_log(work(tmp_path))[-1]["step"] > first or job.poll() is not None
        )
    )
    job.terminate()
    assert b"the same command resumes" in job.communicate(timeout=120)[1]
    assert record(work(tmp_path))["seconds"] > 6000


def test_references_replace_the_labels_and_merge_gives_a_checkpoint(tmp_path):
    flags = [*PAIRS[2:4], "--max-steps", 2, "--merge", "--output", tmp_path]
    assert "against their references" in harden(*flags).stdout
    assert not (work(tmp_path) / "labels.jsonl").exists()
    assert not (tmp_path / WEIGHTS).exists()
    both = ["--model", BASELINE, "--model", tmp_path]
    plain, merged = report(*both, *SAMPLE, "--limit=1", "--rates=0")["systems"]
    assert plain["model_hash"] != merged["model_hash"]


@pytest.mark.parametrize(
    ("form", "way"),
    [("t5", "harden"), ("madlad", "harden"), ("nllb", "harden"), ("flan", "--init")],
)
def test_peft_loads_our_adapter_and_translates_as_we_do(tmp_path, form, way):
    folder, task = build(tmp_path, form)
    flags = [*task.flags(), "--max-steps=5", "--warmup-steps=0", "--threads=1"]
    flags += ["--learning-rate=0.05", "--lora-rank=3", "--noise=typo"]
    text = PAIRS[:4] if way == "harden" else PAIRS
    run("tokendrop-train", way, folder, *text, *flags, "--output", tmp_path / "lora")
    sources = [source for source, _ in TEXT[:10]]
    theirs = oracle.Oracle(folder, task)
    before = theirs.translate(sources, 20)
    theirs.model = peft.PeftModel.from_pretrained(theirs.model, tmp_path / "lora")
    found = oracle.ours(folder, task, sources, 20, "--adapter", tmp_path / "lora")
    assert found == theirs.translate(sources, 20) != before


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--noise", "typos"], "unknown noise 'typos'"),
        (["--noise", "typo=much"], "the rate is not a number"),
        (["--noise", "typo=nan"], "a rate of --noise must be between"),
        (["--noise", "given"], "for evaluations only"),
        (["--noise", "misspelling"], "needs --misspellings"),
        (["--minutes", 0], "--minutes must be between"),
        (["--minutes", 1, "--max-steps", 1], "excludes"),
        (["--lora-rank", 0], "--lora-rank must be between 1"),
        (["--prediction-weight", 0], "nothing would be learnt"),
        (["--valid-source", SOURCE], "at least 10 different lines"),
    ],
)
def test_wrong_flags_are_refused_before_any_work(tmp_path, flags, words):
    output = tmp_path / "new"
    assert words in refusal("tokendrop-train", *HARDEN, *flags, "--output", output)
    assert list(tmp_path.iterdir()) == []


def test_no_other_job_or_model_is_overwritten(tmp_path, hardened):
    before = (hardened[0] / WEIGHTS).read_bytes()
    for flags, words in [(["--seed=2"], "--seed differs"), (["--merge"], "--merge")]:
        again = [*HARDEN, "--max-steps=200", *flags, "--output", hardened[0]]
        assert words in refusal("tokendrop-train", *again)
    assert (hardened[0] / WEIGHTS).read_bytes() == before
    (tmp_path / WEIGHTS).write_bytes(before)
    said = refusal("tokendrop-train", *HARDEN, "--output", tmp_path)
    assert "so that nothing is lost" in said


def test_an_adapter_needs_a_model_that_it_can_be_given_with(tmp_path, hardened):
    flags = [*PAIRS, "--lora-rank=2", "--output", tmp_path]
    assert "needs --init" in refusal("tokendrop-train", *flags)
    stacked = ["--init", BASELINE, "--adapter", hardened[0]]
    assert "give --merge" in refusal("tokendrop-train", *flags, *stacked)
