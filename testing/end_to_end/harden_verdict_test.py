"""harden's verdict, and that it publishes no adapter that is measurably worse."""

import json

import pytest

from testing.support.programs import BASELINE, lines, refusal, run

HARDEN = ["harden", BASELINE, "--threads", 1, "--device", "cpu"]
RUINOUS = ["--max-steps", 10, "--learning-rate", 0.5, "--held-out", 30]

# Model-written.
SPANISH = [
    f"{who} {what} {where}."
    for who in ("Un perro", "La niña", "Un hombre mayor")
    for what in ("corre por la hierba", "está jugando con una pelota")
    for where in ("cerca del río", "delante de la casa", "durante la tarde")
]


def write(path, texts):
    path.write_text("".join(f"{text}\n" for text in texts))
    return path


@pytest.fixture
def text(tmp_path, data):
    """Captions and their translations, of which a tenth is held out."""
    return [
        write(
            tmp_path / side, lines((data / f"multi30k/train.{side}").read_text())[:1500]
        )
        for side in ("en", "de")
    ]


def harden(tmp_path, *flags, code=0):
    flags = [*HARDEN, *flags, "--output", tmp_path / "out"]
    return run("tokendrop-train", *flags, code=code)


def verdict_in(folder):
    return json.loads((folder / "hardening.json").read_text())["verdict"]


@pytest.mark.parametrize("references", ["right", "none", "shifted"])
def test_a_worse_adapter_is_not_published(tmp_path, text, references):
    flags = ["--source", text[0], *RUINOUS]
    if references == "shifted":
        german = lines(text[1].read_text())
        write(text[1], german[1:] + german[:1])
    if references != "none":
        flags += ["--target", text[1]]
    for _ in range(2):  # Resuming a finished run does not publish it either.
        done = harden(tmp_path, *flags, code=3)
        assert done.stdout.startswith("Verdict: do not ship")
        assert "--adapter" not in done.stdout
        assert "nothing was written" in done.stderr
        assert not (tmp_path / "out").exists()
    assert verdict_in(tmp_path / "out.work") == "fail"


def test_a_better_adapter_ships_on_the_evidence_of_references(tmp_path, text):
    """The references end in a way that is quick to learn."""
    write(text[1], [line + " Siehe Foto." for line in lines(text[1].read_text())])
    flags = ["--source", text[0], "--target", text[1], "--prediction-weight", 0]
    flags += ["--lora-layers", "all", "--lora-strength", 1, "--learning-rate", 0.01]
    done = harden(tmp_path, *flags, "--max-steps", 40)
    assert done.stdout.startswith("Verdict: ship")
    assert "150 held-out lines, against their references" in done.stdout
    assert verdict_in(tmp_path / "out") == "pass"


def test_without_references_a_sound_adapter_is_published_undecided(tmp_path, text):
    done = harden(tmp_path, "--source", text[0], "--max-steps", 10, "--held-out", 30)
    assert done.stdout.startswith("Verdict: cannot tell")
    assert "no sign of damage" in done.stdout
    assert "100.0" not in done.stdout + done.stderr
    assert verdict_in(tmp_path / "out") == "cannot_tell"


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--source", "sentences to train on are in Spanish, but must be in English"),
        ("--target", "translations to train on are in Spanish, but must be in German"),
        ("--valid-source", "sentences to validate on are in Spanish"),
    ],
)
def test_text_in_another_language_is_refused(tmp_path, flag, words):
    english = [
        f"A dog number {i} is running through the grass." for i in range(len(SPANISH))
    ]
    files = {"--source": write(tmp_path / "en", english)}
    files[flag] = write(tmp_path / "es", SPANISH)
    flags = [part for pair in files.items() for part in pair]
    assert words in refusal(
        "tokendrop-train", *HARDEN, *flags, "--output", tmp_path / "out"
    )
    assert list(tmp_path.glob("out*")) == []
