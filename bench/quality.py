"""A T5's BLEU on whole test sets, by us and by CTranslate2."""

import os
from pathlib import Path

from sacrebleu import corpus_bleu

from bench import peer, subjects
from bench.programs import serving


def show(name: str, outputs: list[str], subject: subjects.Subject) -> None:
    """`intl` is the tokenizer of T5's paper."""
    usual, international = (
        corpus_bleu(outputs, [subject.references], tokenize=kind).score
        for kind in ("13a", "intl")
    )
    print(f"  {name:<17} BLEU {usual:.2f}, or {international:.2f} by intl")


def run(
    data: Path | None, folder: Path | None, lines: int, languages: list[str]
) -> None:
    for language in languages if data else ["de"]:
        subject = subjects.t5(data, folder, language, lines)
        sources = subject.sources
        print(f"{subject.name}, English to {language}, {len(sources)} lines, beam 4")
        ours = {}
        for precision in ("fp32", "int8"):
            flags = [*subject.flags, "--device=cpu", f"--precision={precision}"]
            with serving(subject.folder, *flags) as server:
                _, found = server.translate_as_clients(
                    sources, subject.max_length, 2, 500
                )
            ours[precision] = [text for text, _ in found]
            show(f"tokendrop {precision}", ours[precision], subject)
        settings = peer.Settings(len(os.sched_getaffinity(0)), 1)
        with peer.running(subject, "cpu", "fp32", settings) as theirs:
            _, outputs = theirs.call("translate", texts=sources, batch=16)
        show("CTranslate2 fp32", outputs, subject)
        same = sum(a == b for a, b in zip(ours["fp32"], outputs, strict=True))
        print(f"  {same} outputs are equal in fp32")
