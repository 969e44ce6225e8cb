"""The programs on the device that `./run gpu-check` names, against fp32 on the CPU."""

import os

import pytest

from testing.programs import (
    REFERENCE,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    lines,
    report,
    run,
    tokendrop,
    training_log,
)

DEVICE = os.environ.get("TOKENDROP_TEST_DEVICE", "cpu")
PRECISIONS = ["int8"] if DEVICE == "cpu" else ["fp32", "fp16", "auto"]
ON_CPU = ["--model", TOKEN_DROP, "--device", "cpu"]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_translate_and_noisy_eval_stay_close(precision):
    systems = (
        ON_CPU,
        ["--model", TOKEN_DROP, "--device", DEVICE, "--precision", precision],
    )
    expected, found = (
        lines(tokendrop("translate", *system, "--input", SOURCE)) for system in systems
    )
    equal = sum(a == b for a, b in zip(expected, found, strict=True))
    assert equal >= (39 if precision == "fp32" else 30)
    expected, found = (
        [
            cell["chrf"]
            for cell in report(*system, *SAMPLE, "--variants", 5)["systems"][0][
                "results"
            ]
        ]
        for system in systems
    )
    assert found == pytest.approx(expected, abs=1.5)


def test_a_short_training_learns_and_its_checkpoint_serves_on_the_cpu(tmp_path):
    data = [
        "--source",
        SOURCE,
        "--target",
        REFERENCE,
        "--valid-source",
        SOURCE,
        "--valid-target",
        REFERENCE,
    ]
    recipe = [
        "--init",
        TOKEN_DROP,
        "--max-steps",
        20,
        "--warmup-steps",
        2,
        "--learning-rate",
        2e-3,
    ]
    run(
        "tokendrop-train",
        *data,
        *recipe,
        "--device",
        DEVICE,
        "--output",
        tmp_path / "model",
    )
    [entry] = training_log(tmp_path / "model")
    assert entry["valid_bleu"] > 70  # It has learnt the sample by heart.
    found = report(
        "--model",
        tmp_path / "model",
        "--device",
        "cpu",
        *SAMPLE,
        "--rates",
        0,
        "--beam",
        1,
    )
    assert found["systems"][0]["results"][0]["bleu"] == pytest.approx(
        entry["valid_bleu"], abs=2
    )
