"""What the first release stored must keep opening.

Its own programs made everything in stored/54bbba5. Never make those files again.
"""

import json
import re
import shutil

import pytest

from scripts.reproduce import figures, tables
from testing.support.programs import ROOT, report, run, tokendrop

STORED = ROOT / "testing/stored/54bbba5"
MODELS = ROOT / "examples/models"
JOB = ["--source", STORED / "test.en", "--reference", STORED / "test.de"]
JOB += ["--noise", "unk,typo", "--rates", "0,0.15", "--variants", 4]


def stored(name):
    return json.loads((STORED / name).read_text())


def holds(new, old):
    """Whether all of `old` is in `new`, which may have gained keys."""
    if isinstance(old, dict) and "adjusted_interval" in old:
        # Today's interval also allows for a line that was not seen.
        old = {key: x for key, x in old.items() if key != "adjusted_interval"}
        inner, (low, high) = old.pop("interval"), new["interval"]
        is_wider = low <= inner[0] + 1e-9 and inner[1] - 1e-9 <= high
        return is_wider and new["adjusted_interval"] == [low, high] and holds(new, old)
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def without_ends(table):
    rows = [line.split(",", 14) for line in table.splitlines()]
    assert rows[0][12:14] == ["difference_low", "difference_high"]
    return [row[:12] + row[14:] for row in rows]


def merged(*names):
    paths = (STORED / name for name in names)
    return json.loads(tokendrop("merge", *paths, "--format", "json"))


@pytest.mark.parametrize(("system", "model_hash"), stored("hashes.json").items())
def test_the_bundled_models_keep_their_hashes(system, model_hash):
    name, precision = system.split()
    flags = ["--model", MODELS / name, "--precision", precision, "--limit", 1]
    assert report(*flags, *JOB)["systems"][0]["model_hash"] == model_hash


def test_a_report_and_its_shards_open_whole(tmp_path):
    old, new = stored("report.json"), merged("report.json")
    for system in old["systems"]:
        del system["counts"]  # They are written again in today's version.
    assert holds(new, old)
    assert merged("shard-1.json", "shard-0.json") == new
    (tmp_path / "new.json").write_text(json.dumps(new))
    assert merged(tmp_path / "new.json") == new
    table = tokendrop("merge", STORED / "report.json", "--format", "csv")
    # The ends of a difference's interval are checked above.
    assert without_ends(table) == without_ends((STORED / "report.csv").read_text())


def test_a_report_gates_todays_model():
    old = ["--report", f"{STORED / 'report.json'}#token-drop", *JOB]
    model = ["--model", MODELS / "token-drop"]
    both = report(*old, *model, "--raw", *model)
    saved, raw, _ = both["systems"]
    gated = report(*old, *model, "--raw", "--max-regression", 1)
    assert gated["verdict"]["result"] == "pass"
    assert {c["difference"]["bleu"] for c in raw["results"]} == {0}
    assert [s["settings"]["repair"] for s in both["systems"]] == [False, False, True]
    assert saved["results"][0]["errors"] is None
    copier = ["--command", "cat", "--max-regression", 1]
    assert "failed: " in run("tokendrop", "eval", *old, *copier, code=3).stderr


def test_a_state_folder_resumes(tmp_path):
    state = shutil.copytree(STORED / "state", tmp_path / "state")
    times = {path: path.stat().st_mtime_ns for path in state.iterdir()}
    flags = ["--model", MODELS / "baseline", "--state", state, "--chunk-size", 2]
    done = run("tokendrop", "eval", *flags, *JOB, "--format", "json")
    assert "resuming with 6 of 8 sentences done" in done.stderr
    assert "goes on as --raw" in done.stderr
    assert {path: path.stat().st_mtime_ns for path in times} == times
    found, expected = json.loads(done.stdout), stored("report.json")
    assert holds(found["systems"][0]["results"], expected["systems"][0]["results"])
    assert report(*flags, *JOB) == found
    assert "resuming" not in run("tokendrop", "eval", *flags, *JOB, "--no-split").stderr


def test_an_experiments_results_give_the_same_tables_and_figures(tmp_path):
    results = stored("results.json")
    numbers = re.compile(r"\d+\.\d+").findall
    page = (STORED / "results.md").read_text()
    assert numbers(tables.page(results, "en-ro")) == numbers(page)
    figures.drop_rates(results, tmp_path / "1.svg")
    figures.learning_curves(results, tmp_path / "2.svg")
    assert "drop-tag" in (tmp_path / "1.svg").read_text()
