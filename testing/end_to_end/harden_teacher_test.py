"""harden --teacher, by which a model learns from a better one."""

import json

from testing.support.programs import (
    BASELINE,
    PAIRS,
    ROOT,
    SOURCE,
    TOKEN_DROP,
    lines,
    refusal,
    run,
    tokendrop,
)
from testing.support.small_folders import with_languages

HARDEN = ["harden", BASELINE, "--source", SOURCE, "--threads", 1, "--device", "cpu"]
GREEDY = ["--beam", 1, "--precision", "int8", "--raw"]


def harden(output, steps, *flags):
    flags = [*HARDEN, "--max-steps", steps, "--output", output, *flags]
    return run("tokendrop-train", *flags)


def translate(model, sources, *flags):
    stdin = "\n".join(sources).encode()
    return lines(tokendrop("translate", "--model", model, *flags, *GREEDY, stdin=stdin))


def test_the_model_learns_the_teachers_translations(tmp_path):
    done = harden(tmp_path / "out", 60, "--teacher", TOKEN_DROP)
    assert "against the teacher's translations" in done.stdout
    labels = json.loads((tmp_path / "out.work/labels.jsonl").read_text())
    sources, targets = labels["sources"], labels["targets"]
    assert targets == translate(TOKEN_DROP, sources)

    def agreed(*flags):
        return sum(map(str.__eq__, translate(BASELINE, sources, *flags), targets))

    assert agreed("--adapter", tmp_path / "out") > agreed() + 5


def test_it_resumes_with_the_same_teacher_alone(tmp_path):
    same = ["--teacher", TOKEN_DROP, "--decay", "inverse-sqrt"]
    harden(tmp_path / "whole", 4, *same)
    harden(tmp_path / "parts", 2, *same)
    assert "resuming after step 2" in harden(tmp_path / "parts", 4, *same).stderr
    whole, parts = (
        tmp_path / x / "adapter_model.safetensors" for x in ("whole", "parts")
    )
    assert whole.read_bytes() == parts.read_bytes()
    for other in ([], ["--teacher", BASELINE]):
        flags = [*HARDEN, *other, "--output", tmp_path / "parts"]
        assert "the teacher" in refusal("tokendrop-train", *flags)


def test_flags_go_before_the_defaults_for_a_teacher(tmp_path):
    def adapts_decoder(name, *flags):
        harden(tmp_path / name, 1, "--teacher", TOKEN_DROP, *flags)
        return "decoder" in (tmp_path / name / "adapter_config.json").read_text()

    assert adapts_decoder("usual")
    assert not adapts_decoder("chosen", "--lora-layers", "encoder")


def test_the_config_for_another_engine_has_the_defaults_for_a_teacher(tmp_path):
    def settings(name, *flags):
        harden(tmp_path / name, 1, "--merge", *flags)
        config = json.loads((tmp_path / name / "config.json").read_text())
        return config["training"]["settings"]

    config = ["--config", ROOT / "examples/hardening/taught.toml", *PAIRS[2:4]]
    assert settings("given", *config) == settings("taught", "--teacher", TOKEN_DROP)


def test_a_teacher_that_cannot_teach_is_refused_before_any_work(tmp_path):
    romanian = with_languages(tmp_path / "ro", target_language="ro")
    for flags, words in [
        (["--teacher", tmp_path / "missing"], "missing"),
        (["--teacher", TOKEN_DROP, *PAIRS[2:4]], "has translations already"),
        (["--teacher", romanian], "does not translate en-de"),
    ]:
        flags = [*HARDEN, *flags, "--output", tmp_path / "out"]
        assert words in refusal("tokendrop-train", *flags)
    assert list(tmp_path.glob("out*")) == []
