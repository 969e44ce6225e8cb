"""Decides which runs a recipe needs, and gathers their scores."""

import itertools
import json
import statistics
from typing import Any

from scripts.reproduce import paper
from scripts.reproduce.recipe import Setting, TestSet
from scripts.reproduce.runs import Run, Workshop, say

FORMAT_VERSION = 1
PAIR = [paper.BASELINE, paper.FULL]


class Experiment:
    def __init__(self, shop: Workshop) -> None:
        self.shop = shop
        self.recipe = shop.recipe
        self.chosen: dict[str, dict[str, Setting]] = {}

    def conduct(self) -> dict[str, Any]:
        """The contents of results.json."""
        recipe = self.recipe
        for test in (recipe.validation, recipe.noisy, *recipe.tests.values()):
            self.shop.check_scoring(test)
        tuning = self.tune()
        table = [self.run(name) for name in paper.SYSTEMS if name in recipe.systems]
        pairs = {seed: [self.run(name, seed) for name in PAIR] for seed in recipe.seeds}
        swept = {
            (method, rate): self.swept(method, rate)
            for method in paper.METHODS
            for rate in sorted(recipe.source_drops)
        }
        rivals = [self.run(name) for name in paper.RIVALS if name in recipe.systems]
        self.shop.train(
            [*rivals, *table, *itertools.chain(*pairs.values()), *swept.values()]
        )

        say("scoring")
        first_pair = pairs[recipe.seeds[0]]
        return {
            "format_version": FORMAT_VERSION,
            "recipe": recipe.name,
            "weights": recipe.weights,
            "steps": self.shop.log(table[0])[-1]["step"],
            "tuning": tuning,
            "table_1": self.compare(table),
            "seeds": [
                {"seed": s, "systems": self.compare(p)} for s, p in pairs.items()
            ],
            "table_2": self.add_noise([*first_pair, *rivals]),
            "figure_1": [
                {
                    "system": method,
                    "source_drop": rate,
                    "bleu": self.compare([run])[0]["bleu"],
                }
                for (method, rate), run in swept.items()
            ],
            "figure_2": {run.system: self.curve(run) for run in first_pair},
        }

    def run(self, system: str, seed: int | None = None) -> Run:
        """Every system but the baseline takes the settings tuned for the full one."""
        tuned = self.chosen[system if system == paper.BASELINE else paper.FULL]
        seed = self.recipe.seeds[0] if seed is None else seed
        return Run(system, ()).having({**tuned, "seed": seed})

    def swept(self, method: str, rate: float) -> Run:
        run = self.run(method)
        usual = dict(run.settings).get("source-drop", self.recipe.source_drop)
        return run if rate == usual else run.having({"source-drop": float(rate)})

    def tune(self) -> list[dict[str, Any]]:
        """Gives the baseline and the full system the same choice of settings."""
        grid = self.recipe.tuning
        candidates = [
            dict(zip(grid, values, strict=True))
            for values in itertools.product(*grid.values())
        ]
        self.chosen = dict.fromkeys(PAIR, candidates[0])
        if len(candidates) == 1:
            return []
        trials = [(c, self.run(name).having(c)) for c in candidates for name in PAIR]
        self.shop.train(run for _, run in trials)
        rows = [
            {
                "system": run.system,
                "settings": settings,
                "bleu": self.clean([run], self.recipe.validation)[0]["bleu"],
            }
            for settings, run in trials
        ]
        for name in PAIR:
            best = max(
                (r for r in rows if r["system"] == name), key=lambda r: r["bleu"]
            )
            self.chosen[name] = best["settings"]
        return [r | {"chosen": r["settings"] == self.chosen[r["system"]]} for r in rows]

    def clean(self, runs: list[Run], test: TestSet) -> list[dict[str, Any]]:
        report = self.shop.evaluate(runs, test, "--rates=0")
        return [system["results"][0] for system in report["systems"]]

    def compare(self, runs: list[Run]) -> list[dict[str, Any]]:
        """Each run's result on every test set, and their mean BLEU."""
        results = {name: self.clean(runs, t) for name, t in self.recipe.tests.items()}
        return [
            {
                "system": run.system,
                "run": run.name,
                "bleu": statistics.mean(cells[i]["bleu"] for cells in results.values()),
                "tests": {name: cells[i] for name, cells in results.items()},
            }
            for i, run in enumerate(runs)
        ]

    def add_noise(self, runs: list[Run]) -> dict[str, Any]:
        output = self.shop.output
        report = self.shop.evaluate(
            runs,
            self.recipe.noisy,
            "--rates=" + ",".join(map(str, paper.NOISE_RATES)),
            f"--state={output / 'table-2-state'}",
        )
        (output / "table-2.json").write_text(json.dumps(report))
        systems = zip(runs, report["systems"], strict=True)
        return {
            "signature": report["signature"],
            "systems": {run.system: system["results"] for run, system in systems},
        }

    def curve(self, run: Run) -> list[dict[str, float]]:
        keys = ["step", "valid_perplexity", "valid_bleu"]
        entries = [entry for entry in self.shop.log(run) if "valid_bleu" in entry]
        return [{key: entry[key] for key in keys} for entry in entries]
