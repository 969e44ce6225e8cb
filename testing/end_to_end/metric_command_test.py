"""An outside metric in eval and in score."""

import json
import shlex
import statistics
import sys

import huggingface_hub
import pytest
import sacrebleu

from testing.support.programs import (
    REFERENCE,
    ROOT,
    SAMPLE,
    SOURCE,
    lines,
    refusal,
    report,
    run,
    tokendrop,
)

CLEAN = lines(SOURCE.read_text())
REFERENCES = lines(REFERENCE.read_text())
# Scores an output by its length, and logs what each run was given.
LENGTH = """
import json, sys
rows = [json.loads(line) for line in sys.stdin]
print(json.dumps(rows), file=open(sys.argv[1], "a"))
print(*(len(row["output"]) for row in rows), sep="\\n")
"""
JOB = [*SAMPLE, "--noise", "delete", "--rates", "0,0.3", "--variants", 3]
SHORTER = ["--command", "sed s/.$//"]


def python(*args):
    return ["--metric-command", shlex.join([sys.executable, *map(str, args)])]


@pytest.fixture
def length(tmp_path):
    return python("-c", LENGTH, tmp_path / "runs")


def runs(folder):
    return [json.loads(line) for line in lines((folder / "runs").read_text())]


def test_a_cell_is_the_mean_over_all_outputs(tmp_path, system, length):
    flags = ["--chunk-size", 4, "--save-translations", tmp_path]
    cells = report(*system, *JOB, *length, *flags)["systems"][0]["results"]
    saved = list(map(json.loads, lines((tmp_path / "token-drop.jsonl").read_text())))
    for cell in cells:
        sizes = [len(row["output"]) for row in saved if row["rate"] == cell["rate"]]
        assert cell["metric"] == pytest.approx(statistics.mean(sizes))
        assert cell["metric_interval"][0] < cell["metric"] < cell["metric_interval"][1]
    first, rest = runs(tmp_path)
    given = [(row["source"], row["reference"], row["output"]) for row in first + rest]
    assert sorted(given) == sorted(
        {(CLEAN[r["sentence"]], REFERENCES[r["sentence"]], r["output"]) for r in saved}
    )


def test_differences_are_paired_and_gate(tmp_path, length):
    old = tmp_path / "old.json"
    # These systems copy, and no gate passes with references that fit none.
    test = [SOURCE if word == REFERENCE else word for word in JOB]
    tokendrop("eval", "--command", "cat", *test, *length, "--output", old)
    job = ["--report", old, *SHORTER, *test, *length, "--max-metric-regression"]
    for cell in report(*job, 5)["systems"][1]["results"]:
        gap = cell["metric_difference"]
        assert gap["metric"] == pytest.approx(-1)
        # Every line loses 1. Only the line that was not seen widens the interval.
        assert -5 < gap["interval"][0] < -1 < gap["interval"][1] < 3
    failed = run("tokendrop", "eval", *job, 0.9, code=3)
    assert "sed under delete at 0.3: the metric differs by -1.0000" in failed.stderr
    other = ["--report", old, *SHORTER, *test]
    assert "not made with" in refusal("tokendrop", "eval", *other, *python("-V"))
    gate = ["--max-metric-regression", 1]
    assert "needs a --metric-command" in refusal("tokendrop", "eval", *other, *gate)


def test_shards_and_resuming_keep_the_metric(tmp_path, length):
    job = ["--command", "cat", *JOB, *length]
    whole = report(*job, "--state", tmp_path / "state")
    done = run(
        "tokendrop", "eval", *job, "--state", tmp_path / "state", "--format=json"
    )
    assert "resuming with 40 of 40" in done.stderr
    assert json.loads(done.stdout) == whole
    shards = [tmp_path / f"{i}.json" for i in range(2)]
    for i, path in enumerate(shards):
        tokendrop("eval", *job, "--shard", f"{i}/2", "--output", path)
    assert json.loads(tokendrop("merge", *shards, "--format", "json")) == whole


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("false", "exited with code 1"),
        ("echo 1", "wrote 1 lines for the"),
        ("sed s/.*/nan/", "wrote 'nan' in line 1"),
    ],
)
def test_a_faulty_metric_is_never_scored(program, words):
    flags = ["--command", "cat", *JOB, "--metric-command", program]
    done = run("tokendrop", "eval", *flags, code=1)
    assert words in done.stderr
    assert done.stdout == ""


def test_score_compares_several_hypotheses(tmp_path, length):
    cut = tmp_path / "cut.de"
    cut.write_text("".join(line[:-3] + "\n" for line in REFERENCES))
    job = ["score", "--hypothesis", REFERENCE, "--hypothesis", cut, *SAMPLE, *length]
    first, second = json.loads(tokendrop(*job, "--format", "json"))["systems"]
    wanted = sacrebleu.corpus_bleu(lines(cut.read_text()), [REFERENCES]).score
    assert [first["bleu"], second["bleu"]] == pytest.approx([100, wanted])
    low, high = second["difference"]["interval"]
    assert low < wanted - 100 < high < 0
    assert second["metric_difference"]["metric"] == pytest.approx(-3)
    low, high = second["metric_difference"]["interval"]
    assert low < -3 < high
    assert [row["source"] for row in runs(tmp_path)[1]] == CLEAN
    failed = run("tokendrop", *job, "--max-metric-regression", 2, code=3)
    assert "cut.de: the metric differs by -3.0000" in failed.stderr
    assert f"-3.0000 [{low:+.4f}, {high:+.4f}]" in failed.stdout


def test_the_example_metric_with_a_real_model(tmp_path):
    model = huggingface_hub.snapshot_download(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        allow_patterns=["config.json", "model.safetensors", "tokenizer*.json"],
    )
    # With no reference it compares across languages. The noisy twins get the right
    # German of other sentences.
    for name, rows in [("clean", CLEAN[:8]), ("other", CLEAN[8:16])]:
        (tmp_path / name).write_text("".join(row + "\n" for row in rows))
    table = dict(zip(CLEAN, REFERENCES, strict=True))
    script = f"import sys\nfor line in sys.stdin: print({table}[line.strip()])"
    (tmp_path / "system.py").write_text(script)
    right, wrong = report(
        *["--command", shlex.join([sys.executable, str(tmp_path / "system.py")])],
        *["--source", tmp_path / "clean", "--noisy-source", tmp_path / "other"],
        *python(ROOT / "examples/embedding_metric.py", model),
    )["systems"][0]["results"]
    assert right["metric_interval"][0] > 0.8
    assert wrong["metric_interval"][1] < 0.4
