"""Real noise, word lists, text handling, errors and `--variants auto` in eval."""

import json
import shlex
import sys

import pytest
import sacrebleu

from testing.support.programs import (
    REFERENCE,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    grpcurl,
    lines,
    refusal,
    report,
    run,
    tokendrop,
)

CLEAN = lines(SOURCE.read_text())
REFERENCES = lines(REFERENCE.read_text())
TYPED = [line.lower().rstrip(".").replace("ing", "in") for line in CLEAN]
KINDS = ["numbers", "spans", "repeats", "copies", "length", "collapsed"]


def write(path, rows):
    path.write_text("".join(row + "\n" for row in rows))
    return path


def bleu(output, references=REFERENCES):
    score = sacrebleu.corpus_bleu(lines(output), [references]).score
    return pytest.approx(score, abs=1e-9)


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    return write(tmp_path_factory.mktemp("real") / "typed.en", TYPED)


@pytest.fixture(scope="module")
def job(system, typed):
    return [*system, *SAMPLE, "--noisy-source", typed]


@pytest.fixture(scope="module")
def whole(job):
    return report(*job)


def test_real_noise_equals_translate_and_sacrebleu(system, typed, whole):
    clean, noisy = whole["systems"][0]["results"]
    assert [(c["noise"], c["rate"]) for c in (clean, noisy)] == [
        ("given", 0),
        ("given", 1),
    ]
    assert clean["bleu"] == bleu(tokendrop("translate", *system, "--input", SOURCE))
    assert noisy["bleu"] == bleu(tokendrop("translate", *system, "--input", typed))
    assert noisy["bleu_interval"][0] < noisy["bleu"] < noisy["bleu_interval"][1]
    assert noisy["robust"] == pytest.approx(noisy["bleu"] / clean["bleu"])
    fragile = whole["systems"][0]["fragile_sentences"]
    assert [f["noisy_input"] for f in fragile] == [
        TYPED[f["sentence"]] for f in fragile
    ]
    assert len(fragile) == 5


def test_shards_resuming_and_a_column_give_the_same_report(
    tmp_path, system, job, whole
):
    shards = [tmp_path / f"{i}.json" for i in range(2)]
    for i, path in enumerate(shards):
        tokendrop("eval", *job, "--shard", f"{i}/2", "--output", path)
    assert json.loads(tokendrop("merge", *shards, "--format", "json")) == whole

    state = ["--state", tmp_path / "state", "--chunk-size", 10]
    report(*job, *state)
    next((tmp_path / "state").iterdir()).unlink()
    done = run("tokendrop", "eval", *job, *state, "--format", "json")
    assert "resuming with 30 of 40" in done.stderr
    assert json.loads(done.stdout) == whole
    assert "resuming" not in run("tokendrop", "eval", *job, "--raw", *state).stderr

    rows = map("\t".join, zip(TYPED, CLEAN, REFERENCES, strict=True))
    table = write(tmp_path / "all.tsv", ["typed\ten\tde", *rows])
    assert report(*system, "--data", table, "--noisy-column", "typed") == whole


def test_another_noisy_source_is_another_test_set(tmp_path, system, whole):
    (tmp_path / "old.json").write_text(json.dumps(whole))
    flags = ["--report", tmp_path / "old.json", *system, *SAMPLE, "--noisy-source"]
    assert "test sets differ" in refusal("tokendrop", "eval", *flags, SOURCE)
    short = write(tmp_path / "short.en", TYPED[1:])
    assert "short.en has 39" in refusal("tokendrop", "eval", *flags, short)


def test_real_and_made_up_noise_in_one_run(job, whole):
    flags = ["--noise", "lower", "--rates", 1, "--variants", 2]
    cells = report(*job, *flags)["systems"][0]["results"]
    assert [c["noise"] for c in cells] == ["given", "given", "lower"]
    assert cells[1]["bleu"] == whole["systems"][0]["results"][1]["bleu"]


def test_the_rpc_takes_a_noisy_source(server, whole):
    examples = [
        {"source": source, "noisy_source": noisy, "references": [reference]}
        for source, noisy, reference in zip(CLEAN, TYPED, REFERENCES, strict=True)
    ]
    method = "tokendrop.v1.TranslationService/NoisyEval"
    answer = grpcurl(
        server.address, method, {"model": "token-drop", "examples": examples}
    )
    [found], [wanted] = answer[-1]["report"]["systems"], whole["systems"]
    assert found["settings"] == "beam 4, split, repair, protect"
    for key in ("bleu", "errors"):
        assert [c[key] for c in found["results"]] == [c[key] for c in wanted["results"]]


def test_text_flags_hold_for_the_system_before_them_or_for_all(tmp_path, system):
    shouted = write(tmp_path / "shouted.en", [line.upper() for line in CLEAN[:8]])
    references = write(tmp_path / "de", [line.upper() for line in REFERENCES[:8]])
    test = ["--source", shouted, "--reference", references, "--rates", 0]

    def settings(table):
        keys = ("split", "repair", "protect")
        found = [entry["settings"] for entry in table["systems"]]
        return [s and [key for key in keys if s[key]] for s in found]

    table = report(*system, "--raw", *system, "--command", "cat", *test)
    assert settings(table) == [[], ["split", "repair", "protect"], None]
    raw, repaired, _ = (entry["results"][0] for entry in table["systems"])
    for cell, flags in [(raw, ["--raw"]), (repaired, [])]:
        output = tokendrop("translate", *system, *flags, "--input", shouted)
        assert cell["bleu"] == bleu(output, lines(references.read_text()))
    assert repaired["difference"]["interval"][0] > 10

    table = report("--no-split", *system, "--no-protect", *system, *test, "--limit", 1)
    assert settings(table) == [["repair"], ["repair", "protect"]]
    done = run("tokendrop", "eval", "--command", "cat", "--raw", *test)
    assert "--raw does nothing to the system before it" in done.stderr
    assert "beam 4" not in done.stdout


def test_several_sentences_a_line_score_as_in_translate(tmp_path, system):
    source, references = (
        [" ".join(side[i : i + 3]) for i in range(0, 24, 3)]
        for side in (CLEAN, REFERENCES)
    )
    test = ["--source", write(tmp_path / "en", source), "--rates", 0]
    test += ["--reference", write(tmp_path / "de", references)]
    table = report(*system, *system, "--no-split", *test)
    split, unsplit = (entry["results"][0]["bleu"] for entry in table["systems"])
    output = tokendrop("translate", *system, "--input", tmp_path / "en")
    assert split == bleu(output, references)
    assert split > unsplit + 5


def test_a_word_list_reaches_the_server_and_the_signature(tmp_path, system):
    flags = [*system, "--source", SOURCE, "--noise", "misspelling", "--rates", 1]
    flags += ["--variants", 1, "--limit", 4, "--save-translations", tmp_path]
    assert "needs a list" in refusal("tokendrop", "eval", *flags)
    signatures = set()
    for wrong in ("teh", "hte"):
        words = ["--misspellings", write(tmp_path / "list", [f"{wrong}\tthe"])]
        signatures.add(report(*flags, *words)["signature"])
        saved = lines((tmp_path / "token-drop.jsonl").read_text())
        wanted = [line.replace(" the ", f" {wrong} ") for line in CLEAN[:4]]
        assert [json.loads(row)["input"] for row in saved] == wanted != CLEAN[:4]
    assert len(signatures) == 2


@pytest.mark.parametrize("flag", ["--misspellings", "--informal"])
def test_a_word_list_with_a_blank_side_is_refused(tmp_path, flag):
    noise = {"--misspellings": "misspelling", "--informal": "informal"}[flag]
    job = ["--source", SOURCE, "--noise", noise]
    job += [flag, write(tmp_path / "list", ["teh\tthe", '" "\tand'])]
    for command in (["eval", "--model", TOKEN_DROP], ["noise", "--rate", 1]):
        assert "list: entry 2 of a word list" in refusal("tokendrop", *command, *job)


def lookup(path, outputs):
    """A --command that gives each source its entry in `outputs`."""
    path.write_text(json.dumps(outputs))
    script = "import json, sys; table = json.load(open(sys.argv[1]))\n"
    script += "for line in sys.stdin: print(table[line.rstrip('\\n')])"
    return ["--command", shlex.join([sys.executable, "-c", script, str(path)])]


def test_each_planted_fault_has_its_share_interval_example_and_gate(tmp_path):
    planted = {
        "Order 4817 is late.": "Bestellung 401 ist spät.",
        "Hello, {name}!": "Hallo, Name!",
        "A dog runs.": "Ein Hund Hund Hund Hund.",
        "The cat sleeps on the mat.": "The cat sleeps on the mat.",
        "The train to the coast leaves at noon today.": "Zug.",
    }
    planted |= {f"A {animal}.": "Leider nicht." for animal in "ABCDE"}
    outputs = planted | dict(zip(CLEAN, REFERENCES, strict=True))
    job = [*lookup(tmp_path / "table", outputs), "--rates", 0, "--variants", 1]
    job += ["--source", write(tmp_path / "en", outputs)]
    [found] = report(*job, "--max-errors", 0.2)["systems"]
    [cell] = found["results"]
    shares = dict.fromkeys(KINDS, 0.02) | {"collapsed": 0.1, "any": 0.2}
    assert cell["errors"] == shares
    assert all(a <= shares[k] < b for k, (a, b) in cell["error_intervals"].items())
    examples = found["error_examples"]
    assert [(e["kind"], e["sentence"]) for e in examples[:6]] == [
        (kind, i) for i, kind in enumerate(KINDS)
    ]
    assert [e["text"] for e in examples[:3]] == ["4817", "{name}", "Hund"]
    assert all(planted[e["input"]] == e["output"] for e in examples[:5])
    failed = run("tokendrop", "eval", *job, "--max-errors", 0.19, code=3)
    assert "a share of 0.2000 has errors" in failed.stderr


def test_one_apology_for_everything_has_collapsed():
    job = ["--command", "sed 's/.*/Das kann ich leider nicht übersetzen./'"]
    job += ["--source", SOURCE, "--noise", "typo", "--variants", 2, "--format", "json"]
    gates = ["--min-consistency", 99, "--max-errors", 0.5]
    done = run("tokendrop", "eval", *job, *gates, code=3)
    assert "100% of its outputs have collapsed" in done.stderr
    checks = json.loads(done.stdout)["verdict"]["gates"]
    assert {(check["flag"], check["result"]) for check in checks} == {
        ("--min-consistency", "cannot_tell"),
        ("--max-errors", "fail"),
    }
    [found] = json.loads(done.stdout)["systems"]
    assert {cell["errors"]["collapsed"] for cell in found["results"]} == {1}
    assert found["error_examples"][-1]["output"].startswith("Das kann")


def test_consistency_gates_without_references():
    job = ["--command", "cat", "--source", SOURCE, "--noise", "delete", "--variants", 2]
    *_, last = report(*job)["systems"][0]["results"]
    tokendrop("eval", *job, "--min-consistency", last["consistency"] - 0.01)
    gate = ["--min-consistency", last["consistency"] + 0.01]
    failed = run("tokendrop", "eval", *job, *gate, code=3)
    assert failed.stderr.count("failed: cat under delete at 0.15: CONSIS") == 1
    assert "above 0" in refusal("tokendrop", "eval", *job, *gate, "--rates", 0)
    assert "--max-errors" in refusal("tokendrop", "eval", *job, "--max-errors", 5)


@pytest.mark.parametrize(
    ("source", "reference"),
    [
        ("wmt-news-ende/test2014.en", "wmt-news-ende/test2014.de"),
        ("rocs-mt/test.clean.en", "rocs-mt/test.de"),
    ],
)
def test_human_translations_seldom_show_an_error(tmp_path, data, source, reference):
    sides = [lines((data / name).read_text()) for name in (source, reference)]
    system = lookup(tmp_path / "table", dict(zip(*sides, strict=True)))
    table = report(*system, "--source", data / source, "--rates", 0, "--variants", 1)
    assert table["systems"][0]["results"][0]["errors"]["any"] < 0.03


def test_auto_takes_the_variants_that_the_scores_need(tmp_path):
    text = write(tmp_path / "text", [f"{i} {CLEAN[i % 40]}" for i in range(800)])
    job = ["--command", "cat", "--source", text, "--reference", text, "--noise"]
    auto = ["--variants", "auto"]
    found = report(*job, "delete", "--rates", 0.02, *auto)
    variants = found["options"]["variants"]
    assert found == report(*job, "delete", "--rates", 0.02, "--variants", variants)
    spread = found["systems"][0]["results"][0]["bleu_stddev"]
    assert 0.07 < spread * (1 / variants - 1 / 100) ** 0.5 < 0.16
    assert report(*job, "upper", "--rates", 1, *auto)["options"]["variants"] == 1
    for shard in ("0/2", "1/2"):
        part = report(*job, "delete", "--rates", 0.02, *auto, "--shard", shard)
        assert part["signature"] == found["signature"]
