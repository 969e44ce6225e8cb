"""Trains a recipe's systems, and writes the Token Drop paper's tables and figures.

The same command, run again, resumes.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import sys
from pathlib import Path

from scripts.reproduce import figures, tables
from scripts.reproduce.experiment import Experiment
from scripts.reproduce.recipe import OWN_FLAGS, Failure, load
from scripts.reproduce.runs import Workshop, say

EXAMPLES = """Flags after -- go to every run of tokendrop-train, over the recipe's.

examples:
  ./run reproduce tatoeba-enro --data tatoeba-enro --jobs 2
  ./run reproduce wmt16-enro --launcher 'mpirun -n 2' -- --accumulate 1"""


def set_up(arguments: list[str]) -> Workshop:
    parser = argparse.ArgumentParser(
        prog="./run reproduce",
        description=__doc__,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("recipe", help="a name in examples/recipes, or a folder like those")
    add("--data", type=Path, help="default: its folder in $TOKENDROP_DATA or data/")
    add("--output", type=Path, help="default: experiments/RECIPE")
    add("--jobs", type=int, default=1, help="runs at once, sharing the cores")
    add("--launcher", type=shlex.split, default=[], help="such as 'mpirun -n 2'")
    add("--device", help="for training and scoring: auto, cpu, cuda or cuda:N")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    args = parser.parse_args(arguments[:split])
    if args.jobs < 1:
        parser.error("--jobs must be at least 1")

    recipe = load(args.recipe)
    fixed = [*OWN_FLAGS, *recipe.tuning, "source-drop", "rtd-weight", "dtp-weight"]
    for flag in arguments[split + 1 :]:
        if flag.startswith("--") and flag[2:].split("=")[0] in fixed:
            raise Failure(f"{flag} is set by the experiment, and cannot follow --")
    if args.launcher and not shutil.which(args.launcher[0]):
        raise Failure(f"--launcher: there is no program {args.launcher[0]}")
    data = args.data or Path(os.environ.get("TOKENDROP_DATA", "data"), recipe.data)
    missing = sorted(name for name in recipe.files() if not (data / name).is_file())
    if missing:
        raise Failure(
            f"{data} lacks {', '.join(missing)}; give --data, and see "
            "docs/reproducing.md for where to get them"
        )
    device = [f"--device={args.device}"] if args.device else []
    return Workshop(
        recipe=recipe,
        data=data.resolve(),
        output=(args.output or Path("experiments", recipe.name)).resolve(),
        jobs=args.jobs,
        launcher=args.launcher,
        train_flags=device + arguments[split + 1 :],
        eval_flags=device,
    )


def reproduce(shop: Workshop) -> None:
    results = Experiment(shop).conduct()
    (shop.output / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    if results["figure_1"]:
        figures.drop_rates(results, shop.output / "figure-1.svg")
    figures.learning_curves(results, shop.output / "figure-2.svg")
    page = tables.page(results, shop.recipe.paper)
    (shop.output / "results.md").write_text(page, "utf-8")
    print(page, end="")
    say(f"wrote {shop.output / 'results.md'}")


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: sys.exit())
    try:
        shop = set_up(sys.argv[1:])
        try:
            reproduce(shop)
        except (KeyboardInterrupt, SystemExit):
            raise Failure("stopped; the same command resumes", 1) from None
    except (Failure, OSError) as error:
        say(f"./run reproduce: {error}")
        return error.code if isinstance(error, Failure) else 1
    return 0


sys.exit(main())
