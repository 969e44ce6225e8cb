"""Precision, and the options of Translate."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from testing.support.older_server import ignoring
from testing.support.programs import (
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    Server,
    lines,
    refusal,
    report,
    run,
    tokendrop,
)

TEXT = SOURCE.read_text()


def translate(system, *flags, text=TEXT):
    output = tokendrop("translate", *system, "--format", "jsonl", *flags, stdin=text)
    return [json.loads(line) for line in lines(output)]


def test_n_best_adds_worse_translations_and_changes_nothing_else(system):
    text = TEXT + "A dog runs. Two men sit.\n"
    for one, many in zip(
        translate(system, text=text),
        translate(system, "--n-best", 4, text=text),
        strict=True,
    ):
        assert many | {"alternatives": []} == one
        scores = [entry["score"] for entry in [many, *many["alternatives"]]]
        assert len(scores) == 4
        assert scores == sorted(scores, reverse=True)


def test_a_higher_length_penalty_gives_longer_translations(system):
    short, usual, long = (
        sum(
            len(entry["text"])
            for entry in translate(system, "--length-penalty", penalty)
        )
        for penalty in (0, 1, 3)
    )
    assert short < usual < long


def test_the_maximum_length_stops_and_marks(system):
    for entry in translate(system, "--max-length", 3):
        assert 0 < len(entry["text"].split()) <= 3
        assert entry["finish_reason"] == "length_limit"


SEARCHES = {"beam": 1, "beam_margin": 0.1, "length_penalty": 3, "max_length": 4}
SEARCHES |= {"no_repeat_ngram": 1}
CLEAN = [*SAMPLE, "--rates", 0, "--variants", 1]


@pytest.mark.parametrize(("name", "value"), SEARCHES.items())
def test_eval_searches_as_translate_does(tmp_path, system, name, value):
    flag = ["--" + name.replace("_", "-"), value]
    found = report(*system, *CLEAN, *flag, "--save-translations", tmp_path)
    [saved] = tmp_path.iterdir()
    outputs = [json.loads(line)["output"] for line in lines(saved.read_text())]
    assert outputs == [entry["text"] for entry in translate(system, *flag)]
    assert outputs != [entry["text"] for entry in translate(system)]
    assert f"|{name}:{value}|" in found["signature"]
    assert found["options"][name] == found["systems"][0]["settings"][name] == value
    assert found["format_version"] == (1 if name == "beam" else 2)


def test_results_of_different_searches_never_mix(tmp_path, system):
    job, longer = [*CLEAN, "--state", tmp_path / "state"], ["--length-penalty", 3]
    saved = tmp_path / "longer.json"
    usual = report(*system, *job)
    assert "length_penalty" not in usual["signature"]
    assert report(*system, *job, "--n-best", 2) == usual
    first = run("tokendrop", "eval", *system, *job, *longer, "--output", saved)
    assert "resuming" not in first.stderr
    assert "resuming" in run("tokendrop", "eval", *system, *job, *longer).stderr
    both = ["--report", saved, *system, *CLEAN]
    assert "length_penalty:3 against the default" in refusal("tokendrop", "eval", *both)
    assert len(report(*both, *longer)["systems"]) == 2


def test_a_server_that_ignores_an_option_gives_no_scores(tmp_path):
    with (
        Server(tmp_path, "--model", TOKEN_DROP) as server,
        ignoring("max_length", server.address) as older,
    ):
        job = ["--server", older, *CLEAN, "--state", tmp_path / "state"]
        assert "cannot evaluate with max_length; upgrade it" in refusal(
            "tokendrop", "eval", *job, "--max-length", 3
        )
        assert list((tmp_path / "state").iterdir()) == []
        assert report(*job)["systems"][0]["results"][0]["bleu"] > 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--n-best", 5], "cannot exceed the beam"),
        (["--n-best", 2, "--format", "text"], "needs --format jsonl"),
        (["--length-penalty", "nan"], "length penalty must be between"),
        (["--max-length", -1], "maximum length must be between"),
        (["--no-repeat-ngram", -1], "n-gram size must be between"),
        (["--device", "cpu", "--precision", "bf16"], "needs a GPU"),
        (["--precision", "int4"], "unknown precision"),
    ],
)
def test_a_bad_option_is_refused(flags, words):
    assert words in refusal(
        "tokendrop", "translate", "--model", TOKEN_DROP, *flags, stdin=TEXT
    )


def test_a_flag_for_a_model_is_not_ignored_silently(system):
    assert (
        "apply only to a --model"
        in run("tokendrop", "translate", *system, "--precision", "int8").stderr
    )


@pytest.mark.parametrize("command", [["translate"], ["eval", *SAMPLE]])
def test_a_command_takes_no_search_options(command):
    assert "does its own search" in refusal(
        "tokendrop", *command, "--command", "cat", "--max-length", 5
    )


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_text_and_score_do_not_depend_on_batch_threads_or_load(tmp_path, precision):
    flags = ["--model", TOKEN_DROP, "--device", "cpu", "--precision", precision]
    expected = translate([*flags, "--threads", 1])
    with (
        Server(tmp_path, *flags, "--threads", 3) as server,
        ThreadPoolExecutor(8) as pool,
    ):
        system = ["--server", server.address]
        assert [
            translate(system, text=line + "\n")[0] for line in lines(TEXT)
        ] == expected
        load = pool.submit(report, *system, *SAMPLE, "--variants", 10)
        tails = pool.map(
            lambda n: translate(system, text="\n".join(lines(TEXT)[n:])), range(20)
        )
        assert list(tails) == [expected[n:] for n in range(20)]
        load.result()


def test_int8_is_close_to_fp32_and_has_its_own_hash():
    flags = ["--model", TOKEN_DROP, "--device", "cpu", *SAMPLE, "--rates", 0]
    full, small = (
        report(*flags, "--precision", p)["systems"][0] for p in ("fp32", "int8")
    )
    assert small["model_hash"] == full["model_hash"] + "-int8"
    assert small["results"][0]["chrf"] == pytest.approx(
        full["results"][0]["chrf"], abs=1.5
    )
