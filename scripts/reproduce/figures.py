"""Draws an experiment's results as the paper's two figures."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from scripts.reproduce import paper


def save(figure: Figure, path: Path) -> None:
    """The same results give the same bytes."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tokendrop"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def drop_rates(results: dict[str, Any], path: Path) -> None:
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="Source drop rate", ylabel="BLEU")
    for method, marker in zip(paper.METHODS, "s^o", strict=True):
        points = [p for p in results["figure_1"] if p["system"] == method]
        rates = [point["source_drop"] for point in points]
        axes.plot(rates, [p["bleu"] for p in points], marker=marker, label=method)
        axes.set_xticks(rates)
    scores = [entry["systems"][0]["bleu"] for entry in results["seeds"]]
    axes.axhline(scores[0], color="grey", linestyle="--", label=paper.BASELINE)
    if len(scores) > 1:
        label = f"its range over {len(scores)} seeds"
        axes.axhspan(min(scores), max(scores), color="grey", alpha=0.15, label=label)
    axes.legend()
    save(figure, path)


def learning_curves(results: dict[str, Any], path: Path) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    left = figure.add_subplot(121, ylabel="Validation perplexity", yscale="log")
    left.yaxis.set_major_formatter(LogFormatter())
    left.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 1)))
    right = figure.add_subplot(122, ylabel="Validation BLEU, greedy")
    for axes, key in ((left, "valid_perplexity"), (right, "valid_bleu")):
        for system, curve in results["figure_2"].items():
            steps = [entry["step"] for entry in curve]
            axes.plot(steps, [entry[key] for entry in curve], marker=".", label=system)
        axes.set_xlabel("Steps")
    left.legend()
    save(figure, path)
