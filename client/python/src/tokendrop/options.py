"""The keyword arguments of a call. The .proto says what each field does."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict


class TranslateOptions(TypedDict, total=False):
    source_language: str
    target_language: str
    beam: int
    beam_margin: float
    n_best: int
    length_penalty: float
    max_length: int
    no_repeat_ngram: int
    split_sentences: bool
    repair: bool
    protect: bool
    raw: bool
    markup: Literal["html", "xml", "markdown", "icu", "printf"]
    glossary: Mapping[str, str]  # From a term to its translation.
    keep: Sequence[str]


class Gates(TypedDict, total=False):
    max_regression: float
    min_gain: float
    min_bleu: float
    min_robust: float
    min_consistency: float
    max_errors: float


class EvalOptions(TranslateOptions, Gates, total=False):
    baseline: str
    noise: Sequence[str]
    rates: Sequence[float]
    variants: int
    auto_variants: bool
    seed: int
    unit: Literal["word", "piece"]
    tokenize: str
    lowercase: bool
    multi_bleu: bool
    fragile_sentences: int
    intervals: bool
    misspellings: Mapping[str, str]  # From a wrong spelling to the right one.
    informal: Mapping[str, str]


PAIRS = {
    "glossary": ("source", "target"),
    "misspellings": ("wrong", "right"),
    "informal": ("wrong", "right"),
}


def listed(value: str | Sequence[str]) -> Sequence[str]:
    """A string is one item, and not a sequence of letters."""
    return [value] if isinstance(value, str) else value


def as_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    fields = dict(options)
    for name in fields.keys() & PAIRS.keys():
        fields[name] = [
            dict(zip(PAIRS[name], pair, strict=True)) for pair in fields[name].items()
        ]
    for name in fields.keys() & {"keep", "noise"}:
        fields[name] = listed(fields[name])
    return fields
