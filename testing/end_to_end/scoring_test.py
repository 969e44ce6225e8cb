"""`tokendrop score` against published scores and against sacreBLEU itself."""

import csv
import json
import random

import pytest
from sacrebleu.metrics import BLEU, CHRF

from testing.support.programs import (
    run,
    tokendrop,
)

PARTS = [
    *"aab  .,-'\"&<>/@[`{~09",
    *[
        "the ",
        "The ",
        "boat ",
        "3.5",
        "1,0",
        "2-",
        "&amp;",
        "&quot;",
        "&lt;",
        "<skipped>",
    ],
    *"门开。，“—…€½٣ßİΣςǅ\u0301🎉\U00020000\u2a6d\u2a6e\u2fdf\u9fbb\u9fbc\uff21",
    *"\t\x0b\x0c\r\x1c\x1f\x85\xa0\u2003\u200b\u2028\u3000",
]


def score(hypothesis, references, *flags):
    flags = ["--hypothesis", hypothesis, "--reference", *references, *flags]
    return json.loads(tokendrop("score", *flags, "--format", "json"))


def write(path, texts):
    path.write_bytes("".join(text + "\n" for text in texts).encode())
    return path


@pytest.mark.parametrize("language", ["de", "zh"])
def test_published_scores(data, language):
    folder = data / f"scoring/wmt22-en{language}"
    with (folder / "published-scores.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) == 18
    for row in rows:
        metric, which = row["metric"].split("-")
        # chrF takes the first of two references that score the same.
        order = {"de": "AB", "zh": "BA"}[language] if which == "all" else which
        references = [folder / f"ref.{name}.{language}" for name in order]
        ours = score(folder / f"hyp.{row['system']}.{language}", references)
        assert ours[metric] == pytest.approx(float(row["score"]), abs=1e-6), row
        assert ("tok:zh" in ours["signature"]) == (language == "zh")


@pytest.mark.parametrize("tokenize", ["13a", "zh", "intl", "char", "none"])
@pytest.mark.parametrize("lowercase", [False, True])
def test_awkward_unicode_scores_as_in_sacrebleu(tmp_path, tokenize, lowercase):
    rng = random.Random(f"{tokenize} {lowercase}")

    def garbled(parts):
        return "".join(p if rng.random() < 0.85 else rng.choice(PARTS) for p in parts)

    for size in (1, 1, 2, 5, 400):  # Small sets reach the smoothing.
        bases = [rng.choices(PARTS, k=rng.randrange(40)) for _ in range(size)]
        bases[-1].append("end")
        hypotheses, *references = ([garbled(b) for b in bases] for _ in range(3))
        ours = score(
            write(tmp_path / "h", hypotheses),
            [write(tmp_path / f"r{i}", texts) for i, texts in enumerate(references)],
            *["--tokenize", tokenize, *["--lowercase"] * lowercase],
        )
        metrics = {
            "bleu": BLEU(tokenize=tokenize, lowercase=lowercase),
            "chrf": CHRF(lowercase=lowercase),
        }
        for name, metric in metrics.items():
            expected = metric.corpus_score(hypotheses, references).score
            assert ours[name] == pytest.approx(expected, abs=1e-9), name


@pytest.mark.parametrize(
    ("hypothesis", "reference", "warning"),
    [
        ("Ştiu că eşti aici acum", "Știu că ești aici acum", "ş and ţ (cedilla)"),
        ("a b c", "a b c", "no 4-gram"),
    ],
)
def test_a_misleading_score_comes_with_its_cause(
    tmp_path, hypothesis, reference, warning
):
    path = write(tmp_path / "r", [reference])
    scored = run("tokendrop", "score", "--reference", path, stdin=hypothesis)
    expected = BLEU().corpus_score([hypothesis], [[reference]]).score
    assert scored.stdout.startswith(f"BLEU {expected:.2f} ")
    assert warning in scored.stderr
    flags = ["--command", "cat", "--source", "-", "--reference", path]
    assert warning in run("tokendrop", "eval", *flags, stdin=hypothesis).stderr


# Model-written: a reference, a good translation and a bad one. The bad one shares
# only the Latin letters, which are all that `13a` would see.
UNSPACED = {
    "ja": (
        "犬が朝の浜辺を元気に走っています。 A, B, C",
        "犬が朝の浜辺を元気に走っている。",
        "今日は雨です。 A, B, C",
    ),
    "ko": (
        "강아지가 아침에 해변에서 달리고 있습니다 A, B, C",
        "강아지는 아침 해변에서 달리고있다",
        "오늘은 비가 온다 A, B, C",
    ),
    "th": (
        "สุนัขกำลังวิ่งอยู่บนชายหาดในตอนเช้าวันนี้ A, B, C",
        "สุนัขกำลังวิ่งอยู่บนชายหาดในตอนเช้า",
        "ฝนตกหนักมาก A, B, C",
    ),
}


@pytest.mark.parametrize("language", UNSPACED)
@pytest.mark.parametrize("named", [False, True])
def test_the_better_translation_wins_in_any_script(tmp_path, language, named):
    reference, *outputs = (
        write(tmp_path / str(i), [text]) for i, text in enumerate(UNSPACED[language])
    )
    flags = ["--target-lang", language] * named
    good, bad = (score(output, [reference], *flags) for output in outputs)
    assert good["bleu"] > bad["bleu"]
    assert good["signature"].startswith("tok:char" if language == "ko" else "tok:icu")
    assert ("|icu:" in good["signature"]) == (language != "ko")


def test_japanese_systems_rank_as_under_mecab(data):
    folder = data / "scoring/wmt24-enja"
    gpt, online = (
        score(folder / f"hyp.{name}.ja", [folder / "ref.A.ja"])["bleu"]
        for name in ("GPT-4", "ONLINE-B")
    )
    assert online - gpt == pytest.approx(31.01 - 26.81, abs=1.5)


def test_a_report_by_the_former_default_keeps_its_tokenizer(tmp_path):
    text = write(tmp_path / "ja", UNSPACED["ja"])
    job = ["eval", "--command", "cat", "--source", text, "--reference", text]
    job += ["--rates", 0, "--format", "json"]
    assert "tok:icu" in json.loads(tokendrop(*job))["signature"]
    tokendrop(*job, "--tokenize", "13a", "--output", tmp_path / "old.json")
    gated = run("tokendrop", *job, "--report", tmp_path / "old.json")
    assert "tok:13a" in json.loads(gated.stdout)["signature"]
    assert "warning: scoring with --tokenize 13a" in gated.stderr


@pytest.mark.parametrize(
    ("tokenized", "plain", "warns"), [(100, 200, True), (99, 200, False), (3, 1, True)]
)
def test_tokenized_output_gets_a_warning(tmp_path, tokenized, plain, warns):
    path = write(tmp_path / "t", ["a b c ."] * tokenized + ["a b c."] * plain)
    for job in (
        ["score", "--hypothesis", path],
        ["eval", "--command", "cat", "--source", path, "--rates", 0, "--variants", 1],
    ):
        done = run("tokendrop", *job, "--reference", path)
        assert ("forgot to detokenize" in done.stderr) == warns
