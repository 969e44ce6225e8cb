"""Benchmarks of the built programs. Run them on an idle machine."""

import argparse
import os
import sys
from pathlib import Path

from bench import batching, scale

BENCHMARKS = {
    "batching": batching.run,
    "eval-scale": scale.run_eval,
    "translate-memory": scale.run_translate,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument(
        "names", nargs="*", choices=BENCHMARKS, help="default: batching"
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("TOKENDROP_DATA"),
        help="folder that holds multi30k/; default: $TOKENDROP_DATA",
    )
    args = parser.parse_args()
    if args.data is None:
        print("no --data or TOKENDROP_DATA: using the bundled sample", file=sys.stderr)
    elif not (args.data / "multi30k").is_dir():
        parser.error(f"{args.data} holds no folder multi30k")
    for name in args.names or ["batching"]:
        BENCHMARKS[name](args.data)


main()
