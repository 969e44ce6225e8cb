"""Sentences a second against BLEU, on posts as people typed them."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from sacrebleu import corpus_bleu

from bench import peer, subjects
from bench.load import answers
from bench.programs import ROOT, serving
from bench.stubs import messages
from bench.timing import take_turns, timed
from scripts.reproduce.figures import save

BEAMS = (1, 2, 4)
ADAPTER = ROOT / "examples/models/t5-small-robust"


@dataclass(frozen=True)
class Point:
    label: str
    rate: float  # Sentences a second.
    bleu: float


def translate(stub: Any, texts: list[str], beam: int) -> list[str]:
    request = messages.TranslateRequest(texts=texts, options={"beam": beam})
    return [text for text, _ in answers(stub.Translate(request))]


def draw(ours: list[Point], theirs: list[Point], path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, points, colour in (
        ("tokendrop, t5-small with the bundled adapter", ours, "#0072b2"),
        ("CTranslate2 at beam 4", theirs, "#d55e00"),
    ):
        rates, scores = [p.rate for p in points], [p.bleu for p in points]
        axes.plot(rates, scores, "o-", color=colour, label=name)
        for point in points:
            axes.annotate(
                point.label,
                (point.rate, point.bleu),
                xytext=(0, 7),
                textcoords="offset points",
                ha="center",
            )
    axes.set(xscale="log", xlabel="Sentences a second", ylabel="BLEU")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.margins(0.12, 0.15)
    axes.grid(which="both", color="#eee")
    axes.legend(loc="center right")
    save(figure, path)


def run(data: Path, rounds: int, plot: Path) -> None:
    """All in int8. Each engine gets the text as it is, as its users would give it."""
    sources, references = (
        (data / "rocs-mt" / name).read_text().split("\n")[:-1]
        for name in ("test.raw.en", "test.de")
    )
    small, base = (
        replace(subjects.t5(data, subjects.pulled_t5(name), "de"), sources=sources)
        for name in ("t5-small", "t5-base")
    )
    small_settings, small_batch = peer.tune_for_files(small, "cpu", "int8")
    base_settings, base_batch = peer.tune_for_files(base, "cpu", "int8")
    flags = [*small.flags, f"--adapter={ADAPTER}", "--device=cpu", "--precision=int8"]
    with (
        serving(small.folder, *flags) as server,
        peer.running(small, "cpu", "int8", small_settings) as small_peer,
        peer.running(base, "cpu", "int8", base_settings) as base_peer,
    ):
        results = take_turns(
            rounds,
            *(timed(partial(translate, server.stub(), sources, b)) for b in BEAMS),
            partial(small_peer.call, "translate", texts=sources, batch=small_batch),
            partial(base_peer.call, "translate", texts=sources, batch=base_batch),
        )
    labels = [*(f"beam {beam}" for beam in BEAMS), small.name, base.name]
    points = [
        Point(label, len(sources) / seconds, corpus_bleu(texts, [references]).score)
        for label, (seconds, texts) in zip(labels, results, strict=True)
    ]
    print(f"{len(sources)} typed lines into German, int8, medians of {rounds}")
    for point in points:
        print(
            f"  {point.label:<9}{point.rate:7.1f} sentences/s, BLEU {point.bleu:.2f}, "
            f"{point.rate / points[-1].rate:.1f} times CTranslate2's {base.name}"
        )
    draw(points[: len(BEAMS)], points[len(BEAMS) :], plot)
