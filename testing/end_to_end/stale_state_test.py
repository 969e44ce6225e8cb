"""An outside system may change while its --state folder stays."""

import json

import pytest

from testing.support.engine import serving
from testing.support.programs import SOURCE, lines, refusal, report, run, tokendrop

JOB = ["--source", SOURCE, "--reference", SOURCE, "--noise", "typo"]
JOB += ["--rates", "0,0.3", "--variants", 3, "--chunk-size", 10]


class Program:
    """A --command that runs a filter, and logs the lines that it is sent."""

    def __init__(self, folder):
        self.script, self.log = folder / "engine.sh", folder / "sent"
        self.flags = ["--command", f"sh {self.script}"]
        self.become("cat")

    def become(self, command):
        self.script.write_text(f"tee -a {self.log} | {command}\n")

    def take_sent(self):
        sent = lines(self.log.read_text())
        self.log.write_text("")
        return sent


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def job(tmp_path):
    return [*JOB, "--state", tmp_path / "state"]


def clean_bleu(text):
    return json.loads(text)["systems"][-1]["results"][0]["bleu"]


def test_a_changed_program_does_not_pass_on_its_old_scores(tmp_path, program):
    gated = ["eval", *program.flags, *JOB[:4], "--rates", 0, "--min-bleu", 99]
    gated += ["--state", tmp_path / "state"]
    tokendrop(*gated)
    program.become("sed /ducks/s/.*/no/")  # It wrecks one line of the 40.
    done = run("tokendrop", *gated, code=3)
    assert "give --system-version" in done.stderr
    assert "resuming" not in done.stderr


def test_a_sample_tells_whether_a_program_has_changed(program, job):
    flags = ["eval", *program.flags, *job, "--format", "json"]
    first = tokendrop(*flags)
    whole = program.take_sent()
    again = run("tokendrop", *flags)
    assert again.stdout == first
    assert "will be sent 50 lines" in again.stderr
    assert len(program.take_sent()) == 50 < len(whole)

    program.become("tr a e")
    changed = run("tokendrop", *flags)
    assert "has changed" in changed.stderr
    assert json.loads(changed.stdout) == report(*program.flags, *JOB)


def test_a_killed_run_leaves_no_stale_chunk(tmp_path, program, job):
    report(*program.flags, *job)
    # It answers the sample, and then fails.
    program.become(f"tr a e; test ! -e {tmp_path}/once && touch {tmp_path}/once")
    run("tokendrop", "eval", *program.flags, *job, code=1)
    assert list((tmp_path / "state").iterdir()) == []


def test_a_named_version_is_trusted_and_no_other(tmp_path, program, job):
    def gate(version):
        flags = ["--command", "cat", *program.flags, "--system-version", version]
        return tokendrop("eval", *flags, *job, "--min-bleu", 0, "--format", "json")

    program.become("sed s/man/men/")
    first = gate("1.0")
    assert program.take_sent()
    assert gate("1.0") == first
    assert program.take_sent() == []
    assert json.loads(first)["systems"][1]["regressed_sentences"][0]["noisy_output"]
    program.become("cat")
    assert clean_bleu(first) < clean_bleu(gate("1.1")) == pytest.approx(100)

    shards = [tmp_path / f"{i}.json" for i in range(2)]
    for i, path in enumerate(shards):
        flags = [*program.flags, "--system-version", i, "--shard", f"{i}/2"]
        tokendrop("eval", *flags, *JOB, "--output", path)
    assert "version 0) against" in refusal("tokendrop", "merge", *shards)


@pytest.mark.parametrize("keeps_chunks", [True, False])
@pytest.mark.parametrize("gate", [[], ["--min-bleu", 0]])
def test_a_changed_engine_is_not_answered_from_its_journal(
    tmp_path, job, keeps_chunks, gate
):
    with serving("libretranslate") as engine:
        # The references are the sources.
        flags = ["eval", *engine.flags[:2], "--target-lang", "en", *job]
        before = clean_bleu(tokendrop(*flags, "--format", "json"))
        for chunk in [] if keeps_chunks else (tmp_path / "state").glob("*.counts"):
            chunk.unlink()
        engine.rule = lambda texts: (200, engine.reply(texts))
        after = clean_bleu(tokendrop(*flags, *gate, "--format", "json"))
        assert before < after == pytest.approx(100)
        assert "has changed" not in run("tokendrop", *flags).stderr


def test_a_version_belongs_to_an_outside_system(system):
    for flags in (
        ["--system-version", 1, "--command", "cat"],
        [*system, "--system-version", 1],
    ):
        assert "must come after" in refusal("tokendrop", "eval", *flags, *JOB)
