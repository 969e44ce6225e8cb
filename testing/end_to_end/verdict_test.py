"""A gate passes only on evidence, and every front end and format says why."""

import csv
import io
import json
import random
import shlex
import sys

import pytest
from selenium.webdriver.common.by import By

from testing.support.browser import showing
from testing.support.programs import (
    BASELINE,
    REFERENCE,
    ROOT,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    lines,
    refusal,
    report,
    tokendrop,
)
from testing.support.web import WebServer

CLEAN = lines(SOURCE.read_text())
REFERENCES = lines(REFERENCE.read_text())
TYPED = ROOT / "examples/sample/captions.typed.en"
ONCE = ["--rates", 0, "--variants", 1]


def write(path, rows):
    path.write_text("".join(row + "\n" for row in rows))
    return path


def program(label, command):
    return ["--command", command, "--label", label]


def judged(*flags, code, command="eval"):
    return json.loads(tokendrop(command, *flags, "--format", "json", code=code))


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    """Lines of made-up words that are their own references, so `cat` is perfect.

    In their typed form, an x stands for one w.
    """
    folder, draw = tmp_path_factory.mktemp("words"), random.Random(1)
    rows = [
        " ".join(f"w{draw.randrange(1000)}" for _ in range(draw.randrange(8, 28)))
        for _ in range(600)
    ]
    tidy = write(folder / "tidy", rows)
    typed = write(folder / "typed", [row.replace(" w", " x", 1) for row in rows])
    return ["--source", tidy, "--reference", tidy, "--noisy-source", typed]


PLAIN = program("plain", "cat")
MENDS = program("mends", "tr x w")
# It loses nothing to noise, as it gets every line wrong in the same way.
DULL = program("dull", r"sed 's/x/w/g; s/w[0-2]/v/g'")


def test_a_likely_loss_cannot_be_told_from_an_allowed_one(words):
    sloppy = program("new", "sed 's/w1[0-2]/v/g'")
    job = [*PLAIN, *sloppy, *words[:4], *ONCE, "--max-regression", 5]
    few = judged(*job, "--limit", 40, code=3)
    [gate] = few["verdict"]["gates"]
    gap = few["systems"][1]["results"][0]["difference"]
    low, high = gap["interval"]
    assert low < gap["bleu"] < -5 < high
    assert few["verdict"]["result"] == gate["result"] == "cannot_tell"
    assert few["verdict"]["baseline"] == "plain"
    place = [gate[key] for key in ("flag", "system", "noise", "rate")]
    assert place == ["--max-regression", "new", "unk", 0]
    assert f"about {gate['sentences_needed']} sentences would tell" in gate["reason"]

    # One interval stands for the difference, wherever it is shown.
    figures = f"{gap['bleu']:+.2f} [{low:+.2f}, {high:+.2f}]"
    assert figures in gate["reason"]
    assert tokendrop("eval", *job, "--limit", 40, code=3).count(figures) == 3
    assert judged(*job, code=3)["verdict"]["result"] == "fail"


@pytest.mark.parametrize("gate", [["--max-regression", 2], ["--min-bleu", 90]])
def test_a_candidate_before_the_report_is_judged(tmp_path, words, gate):
    tokendrop("eval", *PLAIN, *words, "--output", tmp_path / "old.json")
    job = [*DULL, "--report", tmp_path / "old.json", *words]
    found = judged(*job, *gate, code=3)
    assert found["verdict"]["baseline"] == "plain"
    assert {check["system"] for check in found["verdict"]["gates"]} == {"dull"}
    assert found["format_version"] == 2

    shards = [tmp_path / f"{i}.json" for i in range(2)]
    for i, path in enumerate(shards):
        tokendrop("eval", *job, "--shard", f"{i}/2", "--output", path)
    assert judged(*shards, *gate, command="merge", code=3) == found


def test_the_baseline_may_be_named(tmp_path, words):
    job = [*MENDS, *PLAIN, *words, "--min-gain", 1, "--max-regression", 2]
    assert judged(*job, code=3)["verdict"]["result"] == "fail"
    found = judged(*job, "--baseline", "plain", code=0)
    assert [(g["flag"], g["rate"]) for g in found["verdict"]["gates"]] == [
        ("--max-regression", 0),
        ("--max-regression", 1),
        ("--min-gain", 1),
    ]
    saved = write(tmp_path / "saved.json", [json.dumps(found)])
    assert judged(saved, command="merge", code=0) == found
    tokendrop("merge", saved, "--baseline", "mends", code=3)
    assert "choose from" in refusal("tokendrop", "eval", *job, "--baseline", "old")
    twice = [*PLAIN, *job, "--baseline", "plain"]
    assert "leaves doubt" in refusal("tokendrop", "eval", *twice)


@pytest.mark.parametrize(
    ("references", "cause"),
    [
        (REFERENCES[1:] + REFERENCES[:1], "shifted by"),
        (CLEAN, "references are in English"),
        (REFERENCES[::-1], "of another test set"),
    ],
    ids=["shifted", "language", "unrelated"],
)
def test_references_that_do_not_fit_give_no_pass(tmp_path, system, references, cause):
    job = [*system, *program("broken", "sed s/.*/nein/"), "--source", SOURCE, *ONCE]
    job += ["--reference", write(tmp_path / "de", references)]
    gate = ["--max-regression", 20]
    verdict = judged(*job, *gate, code=3)["verdict"]
    assert verdict["result"] == "cannot_tell"
    assert cause in verdict["reason"]
    tokendrop("eval", *job, "--output", tmp_path / "saved.json")
    merged = judged(tmp_path / "saved.json", *gate, command="merge", code=3)
    assert merged["verdict"] == verdict


@pytest.mark.parametrize(
    ("first", "second", "note"),
    [
        ("", "", "same hash and the same settings"),
        ("raw = true", "", 'text has "split, repair, protect" where old has "raw"'),
        ("", 'precision = "int8"', 'text has "int8" where old has "fp32"'),
    ],
)
def test_the_verdict_first_says_how_the_systems_differ(tmp_path, first, second, note):
    tables = [
        f'[[system]]\nlabel = "{label}"\nmodel = "{TOKEN_DROP}"\n{more}'
        for label, more in [("old", first), ("text", second)]
    ]
    job = ["--config", write(tmp_path / "job.toml", tables), *SAMPLE, *ONCE]
    headline, why, *_ = lines(tokendrop("eval", *job, "--max-regression", 30))
    assert headline == "Verdict: ship"
    assert note in why


def test_the_verdict_names_another_releases_handling_of_text():
    stored = ROOT / "testing/stored/a615af5"
    saved = json.loads((stored / "report.json").read_text())
    assert saved["systems"][0]["settings"]["repair"] is False
    # The same counts, as if that release had made them with its default settings.
    saved["systems"][0]["settings"] |= {"split": True, "repair": True, "protect": True}
    job = ["--source", stored / "text.en", "--reference", stored / "text.de"]
    job += ["--limit", 8, "--noise", "unk,typo", "--rates", "0,0.15", "--variants", 2]
    flags = ["--report", "/dev/stdin#plain", "--model", BASELINE, *job]
    text = tokendrop("eval", *flags, stdin=json.dumps(saved))
    assert 'where plain has "text handling 1"' in lines(text)[1]


@pytest.mark.parametrize("gate", [["--min-robust", 0.95], ["--min-consistency", 95]])
def test_falling_less_does_not_make_up_for_being_worse(words, gate):
    found = judged(*PLAIN, *DULL, *words, *gate, code=3)
    plain, dull = (system["results"][1] for system in found["systems"])
    assert dull["robust"] > plain["robust"]
    assert dull["consistency"] > plain["consistency"]
    assert "translates worse than plain" in found["verdict"]["gates"][0]["reason"]
    page = tokendrop("eval", *PLAIN, *DULL, *words, "--format", "html")
    assert "dull is worse on tidy text" in page[: page.index("<table")]


def test_no_error_in_40_lines_allows_for_some(system):
    [cell] = report(*system, *SAMPLE, *ONCE)["systems"][0]["results"]
    assert cell["errors"]["numbers"] == 0
    clopper_pearson = 1 - 0.025 ** (1 / 40)
    assert cell["error_intervals"]["numbers"] == pytest.approx(
        [0, clopper_pearson], abs=0.001
    )


@pytest.mark.parametrize(
    ("noise", "rates", "version"),
    [
        ("social", [0, 1], 1),
        ("upper,lower", [0, 1, 0, 1], 1),
        ("typo,social", [0, 0.05, 0.1, 0.15, 0, 1], 2),
    ],
)
def test_noise_of_whole_lines_hits_all_by_default(
    tmp_path, system, noise, rates, version
):
    found = report(*system, *SAMPLE, "--limit", 3, "--noise", noise, "--variants", 1)
    assert [cell["rate"] for cell in found["systems"][0]["results"]] == rates
    assert found["format_version"] == version
    saved = write(tmp_path / "saved.json", [json.dumps(found)])
    assert judged(saved, command="merge", code=0) == found


def test_http_gives_the_commands_verdict(tmp_path):
    sides = zip(CLEAN, lines(TYPED.read_text()), REFERENCES, strict=True)
    examples = [
        {"source": source, "noisy_source": typed, "references": [reference]}
        for source, typed, reference in sides
    ]
    options = {"variants": 5, "min_gain": 0, "baseline": "old", "intervals": False}
    models = ["--model", f"new={TOKEN_DROP}", "--model", f"old={BASELINE}"]
    with WebServer(tmp_path, *models) as web:
        request = {"model": "new", "compare_with": ["old"], "examples": examples}
        answer = web.ask("/v1/noisy-eval", request | {"options": options})
    found = json.loads(answer.text)["report"]
    job = [*models, *SAMPLE, "--noisy-source", TYPED, "--variants", 5]
    wanted = judged(*job, "--min-gain", 0, "--baseline", "old", code=3)
    assert found["signature"] == wanted["signature"]
    assert "|variants:1|" in found["signature"]
    for key in ("result", "baseline", "reason"):
        assert found["verdict"][key] == wanted["verdict"][key]
    assert [g["reason"] for g in found["verdict"]["gates"]] == [
        g["reason"] for g in wanted["verdict"]["gates"]
    ]
    worse = wanted["systems"][0]["regressed_sentences"]
    assert len(worse) == 5
    assert [s["baselineOutput"] for s in found["systems"][0]["regressedSentences"]] == [
        s["baseline_output"] for s in worse
    ]


def test_typed_text_alone_has_one_variant_in_the_rpc_too(tmp_path):
    request = {"examples": [{"source": "A dog.", "noisy_source": "a dog"}]}
    with WebServer(tmp_path) as web:
        answer = web.ask("/v1/noisy-eval", request | {"options": {"variants": 5}})
    assert "|variants:1|" in json.loads(answer.text)["report"]["signature"]


def test_the_sentences_that_got_worse_are_quoted_truly(tmp_path, server, system):
    job = [*system, "--server", f"{server.address}#baseline", *SAMPLE]
    job += ["--rates", 0.2, "--variants", 2, "--fragile", 3]
    old, new = report(*job, "--save-translations", tmp_path)["systems"]
    assert "regressed_sentences" not in old
    worse = new["regressed_sentences"]
    losses = [sentence["mean_chrf_loss"] for sentence in worse]
    assert len(losses) == 3
    assert losses == sorted(losses, reverse=True)
    for name, key in [("baseline", "noisy_output"), ("token-drop", "baseline_output")]:
        rows = map(json.loads, lines((tmp_path / f"{name}.jsonl").read_text()))
        saved = {(r["sentence"], r["variant"]): (r["input"], r["output"]) for r in rows}
        for one in worse:
            assert one.keys() >= new["fragile_sentences"][0].keys()
            assert saved[one["sentence"], 0] == (one["noisy_input"], one[key])
            assert one["reference"] == REFERENCES[one["sentence"]]
            assert one["clean_output"]
    assert report(*job[:-1], 0)["systems"][1]["regressed_sentences"] == []


@pytest.fixture(scope="module")
def rejected(tmp_path_factory, words):
    path = tmp_path_factory.mktemp("rejected") / "report.json"
    hostile = program("<b>=new", DULL[1])
    gates = ["--max-regression", 2, "--min-gain", 0]
    tokendrop("eval", *PLAIN, *hostile, *words, *gates, "--output", path, code=3)
    return path


@pytest.mark.parametrize(
    ("form", "start"),
    [
        ("table", "Verdict: do not ship\n  For <b>=new, 3 of 3 checks failed."),
        ("markdown", "# Verdict\\: do not ship\n\nFor \\<b\\>=new, 3 of 3"),
        ("latex", "\\paragraph{Verdict: do not ship.}\nFor \\textless{}b"),
        ("json", '{\n  "format_version": 1,\n  "verdict": {\n    "result": "fail"'),
        ("csv", "verdict,baseline,reason,system,"),
    ],
)
def test_every_format_opens_with_the_verdict(rejected, form, start):
    text = tokendrop("merge", rejected, "--format", form, code=3)
    assert text.startswith(start)
    if form == "csv":
        assert {row["verdict"] for row in csv.DictReader(io.StringIO(text))} == {"fail"}


def test_a_dry_run_passes_no_gate(words):
    job = [*PLAIN, *MENDS, *words, "--dry-run"]
    assert tokendrop("eval", *job, "--min-gain", 0, code=3) == tokendrop("eval", *job)


def test_with_no_gate_there_is_no_verdict(words):
    assert report(*PLAIN, *DULL, *words)["verdict"] is None


@pytest.mark.covers(programs=["tokendrop"])
def test_the_verdict_in_a_browser(rejected, tmp_path):
    tokendrop("merge", rejected, "--output", tmp_path / "report.html", code=3)
    with showing(tmp_path / "report.html") as browser:

        def find(selector):
            return browser.find_elements(By.CSS_SELECTOR, selector)

        assert find("h1 + .verdict.fail h2")[0].text == "Verdict: do not ship"
        assert not find("b, polyline")
        text = find("body")[0].text
        assert "Sentences that <b>=new translates worse than plain" in text
        assert "ROBUST BLEU on noisy text divided by" in text
        assert {"tidy", "typed"} <= {label.text for label in find("svg text")}
        heights = [bar.rect["height"] for bar in find(".bar")]
    systems = json.loads(rejected.read_text())["systems"]
    scores = [cell["bleu"] for system in systems for cell in system["results"]]
    assert [100 * h / heights[0] for h in heights] == pytest.approx(scores, abs=1)


def test_score_gives_a_verdict_too(tmp_path, words):
    tidy, typed = words[1], words[5]
    job = ["--hypothesis", typed, "--hypothesis", tidy, "--reference", tidy]
    job += ["--max-regression", 2]
    assert judged(*job, command="score", code=0)["verdict"]["result"] == "pass"
    text = tokendrop("score", *job, "--baseline", tidy, code=3)
    assert text.startswith("Verdict: do not ship")
    rows = lines(tidy.read_text())
    job[5] = write(tmp_path / "shifted", rows[1:] + rows[:1])
    assert "shifted by 1 line" in tokendrop("score", *job, code=3)
    metric = ["--metric-command", shlex.join([sys.executable, "-V"])]
    assert "needs --source" in refusal("tokendrop", "score", *job, *metric)
