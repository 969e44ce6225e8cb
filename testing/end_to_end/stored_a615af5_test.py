"""What release a615af5 stored must keep working.

Its own programs made everything in stored/a615af5. Never make those files again.
"""

import json
import shutil
import threading
from http.server import ThreadingHTTPServer

import pytest

from testing.end_to_end.release_test import holds
from testing.support.engine import Engine
from testing.support.programs import (
    BASELINE,
    ROOT,
    lines,
    report,
    run,
    tokendrop,
    training_log,
)

STORED = ROOT / "testing/stored/a615af5"
JOB = ["--source", STORED / "text.en", "--reference", STORED / "text.de", "--limit", 8]
JOB += ["--noise", "unk,typo", "--rates", "0,0.15", "--variants", 2]
HARDEN = ["harden", BASELINE, "--source", STORED / "text.en", "--lora-rank", 1]
HARDEN += ["--threads", 1, "--device", "cpu", "--precision", "fp32", "--log-every", 1]
# A journal is named by its engine's address, so the port cannot be a free one.
PORT = 29517


def stored(name):
    return json.loads((STORED / name).read_text())


def copy(name, tmp_path):
    return shutil.copytree(STORED / name, tmp_path / name)


def test_a_report_opens_whole(tmp_path):
    old = stored("report.json")
    new = json.loads(tokendrop("merge", STORED / "report.json", "--format", "json"))
    assert old["systems"][0]["fragile_sentences"]
    assert old["systems"][0]["error_examples"]
    for system in old["systems"]:
        del system["counts"]  # They are written again in today's version.
        for cell in system["results"]:
            del cell["error_intervals"]  # These follow from the counts.
    assert holds(new, old)


def test_a_report_gates_todays_model():
    old = ["--report", f"{STORED / 'report.json'}#plain", *JOB]
    found = report(*old, "--model", BASELINE, "--raw", "--max-regression", 1)
    assert found["verdict"]["result"] == "pass"
    saved, today = found["systems"]
    assert saved["model_hash"] == today["model_hash"]
    assert {cell["difference"]["bleu"] for cell in today["results"]} == {0}


def test_counts_of_version_2_resume(tmp_path):
    state = copy("state", tmp_path)
    assert {path.read_bytes()[0] for path in state.iterdir()} == {2}
    flags = ["--model", BASELINE, "--raw", "--state", state, "--chunk-size", 2]
    done = run("tokendrop", "eval", *flags, *JOB, "--format", "json")
    assert "resuming with 6 of 8 sentences done" in done.stderr
    found, expected = json.loads(done.stdout), stored("report.json")
    for new, old in zip(
        *(x["systems"][0]["results"] for x in (found, expected)), strict=True
    ):
        assert (new["bleu"], new["errors"]["any"]) == pytest.approx(
            (old["bleu"], old["errors"]["any"])
        )


def test_a_hardenings_folder_serves_as_an_adapter():
    flags = ["--model", BASELINE, "--adapter", STORED / "hardened", "--raw"]
    [today] = report(*flags, *JOB)["systems"]
    plain, hardened = stored("report.json")["systems"]
    assert today["model_hash"] == hardened["model_hash"] != plain["model_hash"]
    assert [cell["bleu"] for cell in today["results"]] == pytest.approx(
        [cell["bleu"] for cell in hardened["results"]]
    )


def test_a_hardening_goes_on_with_its_labels_and_its_state(tmp_path):
    folder = copy("hardened", tmp_path)
    done = run("tokendrop-train", *HARDEN, "--max-steps", 6, "--output", folder)
    assert "resuming after step 4" in done.stderr
    [labels] = tmp_path.glob("*/labels.jsonl")
    assert labels.read_bytes() == (STORED / "hardened/labels.jsonl").read_bytes()
    log = training_log(labels.parent)
    assert log[:4] == training_log(STORED / "hardened")
    assert [entry["step"] for entry in log] == [1, 2, 3, 4, 5, 6]
    record = json.loads((folder / "hardening.json").read_text())
    assert record["bleu_before"] == stored("hardened/hardening.json")["bleu_before"]
    weights = "adapter_model.safetensors"
    assert (folder / weights).read_bytes() != (
        STORED / "hardened" / weights
    ).read_bytes()


class EngineAtPort(Engine):
    def server_bind(self):
        self.server_address = ("127.0.0.1", PORT)
        ThreadingHTTPServer.server_bind(self)


def test_a_journal_is_confirmed_and_goes_on(tmp_path):
    state = copy("journal", tmp_path)
    [journal] = state.iterdir()
    answered = {json.loads(line)["input"] for line in lines(journal.read_text())}
    with EngineAtPort("libretranslate") as engine:
        threading.Thread(target=engine.serve_forever, args=[0.005]).start()
        try:
            job = [*engine.flags, "--source", STORED / "text.en", "--rates", 0]
            job += ["--limit", 8, "--state", state]
            done = run("tokendrop", "eval", *job)
        finally:
            engine.shutdown()
    # It is so short that the sample, which is asked again, is all of it.
    sources = lines((STORED / "text.en").read_text())
    assert answered == set(sources[:6])
    assert "has changed" not in done.stderr
    assert (set(engine.answered[:6]), engine.answered[6:]) == (answered, sources[6:8])
    assert len(lines(journal.read_text())) == 8
