"""Training, serving and evaluating through the real programs."""

import statistics
import subprocess
from pathlib import Path

import pytest
import sacrebleu

from testing.support.programs import (
    PAIRS,
    REFERENCE,
    SAMPLE,
    SMALL,
    SOURCE,
    TOKEN_DROP,
    Server,
    command,
    lines,
    report,
    run,
    tokendrop,
    training_log,
)


def test_train_serve_evaluate(tmp_path):
    config = tmp_path / "recipe.toml"
    config.write_text(
        "max-steps = 300\nwarmup-steps = 20\nlearning-rate = 0.01\n"
        'preset = "tiny"\nsource-lang = "en"\n'
    )
    model = tmp_path / "mine"
    run("tokendrop-train", *PAIRS, *SMALL, "--config", config, "--output", model)
    log = training_log(model)
    assert [entry["step"] for entry in log] == list(range(50, 301, 50))
    assert log[-1]["loss"] < log[0]["loss"] / 2

    with Server(tmp_path, "--model", model) as server:
        listed = tokendrop("models", "--server", server.address)
        assert lines(listed)[1].split()[:2] == ["mine", "en"]
        table = report(
            "--server", server.address, "--raw", *SAMPLE, "--variants", 5, "--beam", 1
        )
    results = table["systems"][0]["results"]
    assert [cell["rate"] for cell in results] == [0, 0.05, 0.1, 0.15]
    assert results[0]["bleu"] == pytest.approx(log[-1]["valid_bleu"])
    assert results[0]["bleu"] > 30


def test_the_table_can_be_checked_from_outside(system):
    table = report(*system, *SAMPLE, "--variants", 3, "--seed", 7, "--chunk-size", 9)
    references = [lines(REFERENCE.read_text())]
    inputs = set()
    for cell in table["systems"][0]["results"]:
        scores = []
        for variant in range(3):
            noisy = tokendrop(
                "noise",
                "--source",
                SOURCE,
                "--rate",
                cell["rate"],
                "--variant",
                variant,
                "--seed",
                7,
            )
            assert (noisy == SOURCE.read_text()) == (cell["rate"] == 0)
            inputs.update(lines(noisy))
            output = tokendrop("translate", *system, stdin=noisy)
            scores.append(sacrebleu.corpus_bleu(lines(output), references).score)
        assert cell["bleu"] == pytest.approx(statistics.mean(scores), abs=1e-9)
        assert cell["bleu_stddev"] == pytest.approx(statistics.stdev(scores), abs=1e-9)
    assert table["systems"][0]["decoded"] == len(inputs)
    assert table == report(*system, *SAMPLE, "--variants", 3, "--seed", 7)
    assert table["systems"] != report(*system, *SAMPLE, "--variants", 3)["systems"]


def test_decoded_counts_the_distinct_noisy_lines_of_test2016(data):
    source = data / "multi30k/test2016.en"
    table = report("--command", "cat", "--source", source, "--chunk-size", 20)
    inputs = set(lines(source.read_text()))
    for cell in table["systems"][0]["results"][1:]:
        assert cell["replaced_fraction"] == pytest.approx(cell["rate"], abs=0.002)
        for variant in range(100):
            inputs.update(
                lines(
                    tokendrop(
                        "noise",
                        "--source",
                        source,
                        "--rate",
                        cell["rate"],
                        "--variant",
                        variant,
                    )
                )
            )
    assert table["systems"][0]["decoded"] == len(inputs)


def test_the_noise_follows_its_documented_hash():
    def mix(state):
        z = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    def word(*keys):
        state = 0
        for key in keys:
            state = mix(state ^ key)
        return "<unk>" if (mix(state) >> 11) / 2**53 < 0.3 else "w"

    flags = ["--source", "-", "--rate", 0.3, "--variant", 4, "--seed", 9]
    noisy = tokendrop("noise", *flags, stdin="w w w w w w w w\n" * 20)
    assert lines(noisy) == [
        " ".join(word(9, s, 4, w) for w in range(8)) for s in range(20)
    ]


def test_the_bundled_models_on_test2016(data, server):
    systems = [
        f"--server={server.address}#{name}" for name in ("baseline", "token-drop")
    ]
    test = [
        "--source",
        data / "multi30k/test2016.en",
        "--reference",
        data / "multi30k/test2016.de",
    ]
    table = report("--raw", *systems, *test, "--variants", 1, "--rates", "0,0.15")
    assert all(system["results"][0]["bleu"] >= 32 for system in table["systems"])
    assert table["systems"][1]["results"][1]["difference"]["bleu"] >= 4


def test_a_model_runs_in_the_commands_own_process():
    flags = command("tokendrop", "translate", "--model", TOKEN_DROP)
    with subprocess.Popen(
        flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as client:
        client.stdin.write(b"A dog.\n")
        client.stdin.flush()
        assert b"Hund" in client.stdout.readline()  # The pipe is still open.
        assert client.pid not in map(parent_of, Path("/proc").glob("[0-9]*"))


def parent_of(process):
    try:
        return int((process / "stat").read_text().rsplit(")", 1)[1].split()[1])
    except OSError:
        return 0
