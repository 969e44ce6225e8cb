"""Folders that `export` writes for the pre-norm families, in other programs."""

import ctranslate2
import pytest
from transformers import AutoTokenizer

from testing.support import prompted_oracle as oracle
from testing.support.marian_oracle import by_transformers
from testing.support.programs import PAIRS, TOKEN_DROP, lines, refusal, run, tokendrop
from testing.support.small_folders import FORMS, TEXT, build

SOURCES = [source for source, _ in TEXT[:10]]


def convert(folder):
    converter = ctranslate2.converters.TransformersConverter(str(folder))
    return ctranslate2.Translator(converter.convert(f"{folder}-ct2"))


@pytest.mark.parametrize("form", FORMS)
def test_a_published_model_comes_back_as_it_was(tmp_path, form):
    (folder, task), exported = build(tmp_path, form), tmp_path / "exported"
    run("tokendrop-train", "export", folder, "--output", exported)
    expected = oracle.ours(folder, task, SOURCES, 20)
    assert oracle.ours(exported, task, SOURCES, 20) == expected
    theirs = oracle.Oracle(exported, task)
    assert theirs.translate(SOURCES, 20) == expected

    source, target = theirs.ids(*TEXT[0])
    spell = theirs.tokenizer.convert_ids_to_tokens
    [scored] = convert(exported).score_batch([spell(source)], [spell(target[:-1])])
    logits = theirs.logits(source, target).log_softmax(1)
    expected_scores = logits[range(len(target)), target].tolist()
    assert scored.log_probs == pytest.approx(expected_scores, abs=1e-3)


def test_our_pre_norm_model_becomes_a_pegasus(tmp_path):
    exported = tmp_path / "exported"
    done = run("tokendrop-train", "export", TOKEN_DROP, "--output", exported)
    assert "a Pegasus folder" in done.stdout
    flags = ["--model", TOKEN_DROP, "--beam=1", "--raw"]
    expected = lines(tokendrop("translate", *flags, stdin="\n".join(SOURCES)))
    assert by_transformers(exported, SOURCES, 60) == expected
    tokenizer = AutoTokenizer.from_pretrained(exported)
    pieces = map(tokenizer.convert_ids_to_tokens, tokenizer(SOURCES).input_ids)
    results = convert(exported).translate_batch(list(pieces), beam_size=1)
    texts = ["".join(r.hypotheses[0]).replace("▁", " ").strip() for r in results]
    assert texts == expected


def test_bytes_are_spelt_alike_after_an_export(tmp_path):
    model, exported = tmp_path / "model", tmp_path / "exported"
    flags = ["--byte-fallback", "--vocab-size=500", "--norm=post", "--max-steps=1"]
    run("tokendrop-train", *PAIRS, *flags, "--output", model)
    run("tokendrop-train", "export", model, "--output", exported)
    tokenizer, text = AutoTokenizer.from_pretrained(exported), "A \U0001f600 runs."
    ids = tokenizer(text).input_ids
    assert tokenizer.decode(ids, skip_special_tokens=True) == text
    flags = ["translate", "--beam=1", "--raw", "--max-length=20", "--model"]
    ours = [tokendrop(*flags, folder, stdin=text) for folder in (model, exported)]
    assert ours[0] == ours[1]


def test_no_family_is_pre_norm_with_two_vocabularies(tmp_path):
    flags = ["--separate-vocabs", "--vocab-size=200", "--max-steps=1"]
    run("tokendrop-train", *PAIRS, *flags, "--output", tmp_path / "model")
    assert "--norm post" in refusal(
        "tokendrop-train", "export", tmp_path / "model", "--output", tmp_path / "out"
    )
