"""Writes an experiment's results as Markdown."""

import statistics
from collections.abc import Callable, Sequence
from typing import Any

from scripts.reproduce import paper


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = "|---|" + "--:|" * (len(header) - 1)
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], rule, *lines[1:]])


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+.{digits}f}".replace("-", "\N{MINUS SIGN}")


def difference(cell: dict[str, Any]) -> str:
    if not cell.get("difference"):
        return ""
    low, high = (signed(bound, 1) for bound in cell["difference"]["interval"])
    return f"{signed(cell['difference']['bleu'])} [{low}, {high}]"


def table_1(rows: list[dict[str, Any]], direction: str | None) -> str:
    tests = list(rows[0]["tests"])
    header = ["System", *(title for test in tests for title in (test, "Difference"))]
    header += ["Mean"] * (len(tests) > 1)
    header += [f"The paper, {direction}", "Difference"] if direction else []
    lines = []
    for row in rows:
        line = [row["system"]]
        for cell in row["tests"].values():
            line += [f"{cell['bleu']:.2f}", difference(cell)]
        line += [f"{row['bleu']:.2f}"] * (len(tests) > 1)
        if direction:
            scores = paper.TABLE_1[direction]
            place = list(paper.SYSTEMS).index(row["system"])
            gain = signed(scores[place] - scores[0]) if place else ""
            line += [f"{scores[place]:.2f}", gain]
        lines.append(line)
    return table(header, lines)


def seeds(entries: list[dict[str, Any]]) -> str:
    baseline, full = ([e["systems"][i]["bleu"] for e in entries] for i in (0, 1))
    gains = [b - a for a, b in zip(baseline, full, strict=True)]

    def row(name: str, scores: list[float], show: Callable[[float], str]) -> list[str]:
        cells = map(show, [*scores, statistics.mean(scores)])
        return [name, *cells, f"{statistics.stdev(scores):.2f}"]

    return table(
        ["Seed", *(str(e["seed"]) for e in entries), "Mean", "Standard deviation"],
        [
            row(paper.BASELINE, baseline, "{:.2f}".format),
            row(paper.FULL, full, "{:.2f}".format),
            row("Difference", gains, signed),
        ],
    )


def table_2(systems: dict[str, list[dict[str, Any]]]) -> str:
    rows = [
        [name, *(f"{c['bleu']:.2f}" for c in cells)] for name, cells in systems.items()
    ]
    rows.append(["Difference", *map(difference, systems[paper.FULL])])
    rows += [
        [f"Difference, {name}", *map(difference, systems[name])]
        for name in paper.RIVALS
        if name in systems
    ]
    rows += [
        [f"The paper, zh-en: {name}", *(f"{x:.2f}" for x in scores)]
        for name, scores in paper.TABLE_2.items()
        if name in systems
    ]
    return table(["Noise rate", *(f"{rate:.2f}" for rate in paper.NOISE_RATES)], rows)


def sweep(points: list[dict[str, Any]]) -> str:
    rates = sorted({point["source_drop"] for point in points})
    return table(
        ["Source drop rate", *(f"{rate:.2f}" for rate in rates)],
        [
            [method, *(f"{p['bleu']:.2f}" for p in points if p["system"] == method)]
            for method in paper.METHODS
        ],
    )


def tuning(trials: list[dict[str, Any]]) -> str:
    def label(trial: dict[str, Any]) -> str:
        return ", ".join(f"{key} {value}" for key, value in trial["settings"].items())

    def cell(trial: dict[str, Any]) -> str:
        return ("**{:.2f}**" if trial["chosen"] else "{:.2f}").format(trial["bleu"])

    return table(
        ["System", *dict.fromkeys(map(label, trials))],
        [
            [name, *(cell(trial) for trial in trials if trial["system"] == name)]
            for name in (paper.BASELINE, paper.FULL)
        ],
    )


def page(results: dict[str, Any], direction: str | None) -> str:
    """`direction` names the column of the paper's Table 1 to show beside ours."""
    parts = [
        f"# {results['recipe']}",
        f"BLEU of each run's {results['weights']} weights, from {results['steps']} "
        "steps. A difference is against the baseline. Its brackets are a paired 95% "
        "interval over test sentences, and leave out the luck of training.",
        "## Table 1: clean text",
        table_1(results["table_1"], direction),
    ]
    if len(results["seeds"]) > 1:
        parts += ["## Training seeds", seeds(results["seeds"])]
    parts += [
        "## Table 2: words replaced by `<unk>`",
        table_2(results["table_2"]["systems"]),
        f"`{results['table_2']['signature']}`",
    ]
    if results["figure_1"]:
        parts += [
            "## Figure 1: the source drop rate",
            "![BLEU against the source drop rate](figure-1.svg)",
            sweep(results["figure_1"]),
        ]
    parts += [
        "## Figure 2: learning curves",
        "![Validation perplexity and BLEU against steps](figure-2.svg)",
    ]
    if results["tuning"]:
        parts += [
            "## Settings tried",
            "BLEU on the validation set; the choice is in bold.",
            tuning(results["tuning"]),
        ]
    return "\n\n".join(parts) + "\n"
