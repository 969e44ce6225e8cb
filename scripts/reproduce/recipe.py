"""Reads a recipe: a folder with train.toml and experiment.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.reproduce import paper

ROOT = Path(__file__).parent.parent.parent
RECIPES = ROOT / "examples/recipes"

# The experiment sets these flags of the trainer. Patience would end equal budgets.
OWN_FLAGS = ["config", "drop-method", "output", "patience", "seed"]

type Setting = str | int | float


class Failure(Exception):
    """Ends the program with a message. The default code is for wrong input."""

    def __init__(self, message: str, code: int = 2) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class TestSet:
    source: str
    references: list[str]


@dataclass(frozen=True)
class Recipe:
    name: str
    train_config: Path
    train_files: list[str]
    source_drop: float
    data: str
    weights: str
    systems: list[str]
    seeds: list[int]
    source_drops: list[float]
    tuning: dict[str, list[Setting]]
    tests: dict[str, TestSet]
    validation: TestSet
    noisy: TestSet
    eval_flags: list[str]
    paper: str | None

    def files(self) -> set[str]:
        sets = [*self.tests.values(), self.validation, self.noisy]
        return {
            *self.train_files,
            *(f for s in sets for f in [s.source, *s.references]),
        }


class Table:
    """A TOML table whose keys are each taken once, with their types checked."""

    def __init__(self, name: str, values: dict[str, Any]) -> None:
        self.name = name
        self.values = dict(values)

    @staticmethod
    def read(path: Path) -> "Table":
        try:
            return Table(str(path), tomllib.loads(path.read_text("utf-8-sig")))
        except (OSError, ValueError) as error:
            raise Failure(f"cannot read {path}: {error}") from error

    def check(self, key: str, holds: bool, rule: str) -> None:
        if not holds:
            raise Failure(f"{self.name}: '{key}' must {rule}")

    def take(self, key: str, kind: Any, rule: str, default: Any = None) -> Any:
        value = self.values.pop(key, default)
        self.check(key, isinstance(value, kind), f"be {rule}")
        return value

    def take_list(self, key: str, kind: Any, rule: str, default: Any = None) -> Any:
        values = self.take(key, list, f"a list of {rule}", default)
        fits = all(isinstance(value, kind) for value in values)
        self.check(key, fits, f"be a list of {rule}")
        self.check(key, bool(values) or default == [], "not be empty")
        return values

    def take_table(self, key: str, default: Any = None) -> "Table":
        return Table(f"{self.name} [{key}]", self.take(key, dict, "a table", default))

    def take_test_set(self, key: str, default: TestSet | None = None) -> TestSet:
        if default and key not in self.values:
            return default
        table = self.take_table(key)
        result = TestSet(
            table.take("source", str, "a file's name"),
            table.take_list("references", str, "files' names"),
        )
        table.finish()
        return result

    def finish(self) -> None:
        for key in self.values:
            raise Failure(f"{self.name}: there is no setting '{key}'")


def find(name: str) -> Path:
    for folder in (Path(name), RECIPES / name):
        if (folder / "experiment.toml").is_file():
            return folder.resolve()
    known = sorted(path.parent.name for path in RECIPES.glob("*/experiment.toml"))
    raise Failure(
        f"{name} is neither a folder with an experiment.toml nor one of "
        + ", ".join(known)
    )


def load(name: str) -> Recipe:
    folder = find(name)
    train = Table.read(folder / "train.toml")
    table = Table.read(folder / "experiment.toml")
    listed, tuning = table.take_table("tests"), table.take_table("tuning", {})
    tests = {key: listed.take_test_set(key) for key in list(listed.values)}
    table.check("tests", bool(tests), "hold a test set")
    sides = ["source", "target", "valid-source", "valid-target"]
    files = [train.take(side, str, "a file's name") for side in sides]
    recipe = Recipe(
        name=folder.name,
        train_config=folder / "train.toml",
        train_files=files,
        source_drop=train.take("source-drop", int | float, "a number"),
        data=table.take("data", str, "a folder's name", folder.name),
        weights=table.take("weights", str, "a string", "last"),
        systems=table.take_list("systems", str, "strings", list(paper.SYSTEMS)),
        seeds=table.take_list("seeds", int, "whole numbers", [1]),
        source_drops=table.take_list("source-drops", int | float, "numbers", []),
        tuning={
            key: tuning.take_list(key, str | int | float, "a flag's values")
            for key in list(tuning.values)
        },
        tests=tests,
        validation=table.take_test_set("validation", TestSet(files[2], files[3:])),
        noisy=table.take_test_set("noisy", next(iter(tests.values()))),
        eval_flags=table.take_list("eval-flags", str, "strings", []),
        paper=table.take("paper", str | None, "a string"),
    )
    table.finish()
    check(recipe, table)
    for flag in OWN_FLAGS:
        given = flag in train.values or flag in recipe.tuning
        train.check(flag, not given, "be left to the experiment")
    if recipe.weights == "average":
        kept = train.take("keep-last", int, "a number, for weights = 'average'")
        train.check("keep-last", kept > 0, "be positive, for weights = 'average'")
    return recipe


def check(recipe: Recipe, table: Table) -> None:
    """Finds what would otherwise fail only after days of training."""
    table.check(
        "weights",
        recipe.weights in ("last", "best", "average"),
        "be last, best or average",
    )
    known = [*paper.SYSTEMS, *paper.RIVALS]
    table.check(
        "systems",
        {paper.BASELINE, paper.FULL} <= set(recipe.systems) <= set(known),
        f"hold {paper.BASELINE} and {paper.FULL}, and no name but " + ", ".join(known),
    )
    table.check(
        "seeds",
        min(recipe.seeds) >= 0 and len(set(recipe.seeds)) == len(recipe.seeds),
        "be distinct and not negative",
    )
    table.check(
        "source-drops",
        all(0 <= rate <= 1 for rate in recipe.source_drops),
        "be between 0 and 1",
    )
    table.check(
        "paper",
        recipe.paper in (None, *paper.TABLE_1),
        "be one of " + ", ".join(paper.TABLE_1),
    )
