"""Benchmarks of the built programs. Run them on an idle machine."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from bench import (
    documents,
    hardening,
    linear,
    load,
    memory,
    python_engine,
    quality,
    scale,
    soak,
    subjects,
    text,
    training,
    typed,
    versus,
)
from bench.programs import BIN

NAMES = [
    "bundled",
    "t5",
    "load",
    "train",
    "soak",
    "base",
    "t5-base",
    "bundled-eval",
    "t5-eval",
    "t5-quality",
    "typed",
    "t5-soak",
    "text",
    "train-start",
    "eval-scale",
    "translate-memory",
    "memory",
    "linear",
    "documents",
    "harden",
    "output-layer",
    "python",
]
# Their sentences, which are also their variants, and their precision on a CPU.
EVALUATIONS = {"bundled-eval": (100, "fp32"), "t5-eval": (30, "int8")}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", choices=NAMES, help="default: the first five")
    add(
        "--data",
        type=Path,
        default=os.environ.get("TOKENDROP_DATA"),
        help="holds multi30k/, wmt16-enro/, wmt-news-ende/; default: $TOKENDROP_DATA",
    )
    add("--base-model", type=Path, help="a Marian folder; default: random weights")
    add("--t5-model", type=Path, help="a T5 folder; default: downloaded")
    add("--lines", type=int, default=10**9, help="for t5-quality; default: all")
    add("--language", action="append", choices=["ro", "de"], help="for t5-quality")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add(
        "--precision",
        action="append",
        choices=["fp32", "int8", "fp16", "bf16"],
        help="default: fp32 and int8, or on a GPU fp16, and bf16 for T5",
    )
    add("--rounds", type=int, default=3, help="against a peer; default: 3")
    add("--load-seconds", type=float, default=300, help="also the soak's; default: 300")
    add(
        "--plot",
        type=Path,
        help="where load or typed draws its plot; default: build/NAME.svg",
    )
    add("--seed", type=int, default=1, help="for soak; default: 1")
    add("--bytes", type=int, default=5000, help="for linear; default: 5000")
    add("--cases", default="", help="for linear: words in their names; default: all")
    args = parser.parse_args()
    if min(args.rounds, args.lines) < 1 or args.load_seconds < 5:
        parser.error("--rounds and --lines must be at least 1, and --load-seconds 5")
    if args.bytes < 100:
        parser.error("--bytes must be at least 100")
    if args.data is None and {"text", "typed"} & set(args.names):
        parser.error("text and typed need --data or TOKENDROP_DATA")
    if args.data is None:
        print("no --data or TOKENDROP_DATA: using the bundled sample", file=sys.stderr)
    for name in ("multi30k", "wmt16-enro"):
        if args.data and not (args.data / name).is_dir():
            parser.error(f"{args.data} holds no folder {name}")
    return args


def make_subject(name: str, args: argparse.Namespace) -> subjects.Subject:
    if name == "t5-base":
        return subjects.t5(
            args.data, args.t5_model or subjects.pulled_t5(name), lines=60
        )
    if name == "t5":
        return subjects.t5(args.data, args.t5_model)
    if name == "base":
        return subjects.base(args.data, args.base_model)
    return subjects.bundled(args.data)


def main() -> None:
    args = parse_arguments()
    for name in args.names or NAMES[:5]:
        on_a_gpu = "bf16" if name.startswith(("t5", "text")) else "fp16"
        precisions = args.precision or (
            ["fp32", "int8"] if args.device == "cpu" else [on_a_gpu]
        )
        plot = args.plot or BIN.parent / f"{name}.svg"
        if name == "typed":
            typed.run(args.data, args.rounds, plot)
        elif name == "load":
            model = args.t5_model or subjects.pulled_t5()
            load.run(args.data, model, args.load_seconds, plot)
        elif name == "soak":
            soak.run(args.data, None, args.load_seconds, args.seed)
        elif name == "t5-soak":
            model = args.t5_model or subjects.pulled_t5()
            soak.run(args.data, model, args.load_seconds, args.seed)
        elif name == "memory":
            memory.run(args.t5_model or subjects.pulled_t5())
        elif name == "linear":
            linear.run(args.bytes, args.cases)
        elif name == "documents":
            documents.run()
        elif name == "output-layer":
            subprocess.run([BIN / name], check=True)
        elif name == "train":
            training.run_speed(args.data, args.rounds)
        elif name == "harden":
            model = args.t5_model or subjects.pulled_t5()
            hardening.run(args.data, model, args.rounds)
        elif name == "python":
            model = args.t5_model or subjects.pulled_t5()
            python_engine.run(args.data, model.resolve(), args.rounds)
        elif name == "train-start":
            training.run_start()
        elif name == "eval-scale":
            scale.run_eval(args.data)
        elif name == "translate-memory":
            scale.run_translate(args.data)
        elif name == "text":
            text.run(args.data, args.t5_model or subjects.pulled_t5(), precisions[-1])
        elif name == "t5-quality":
            quality.run(
                args.data, args.t5_model, args.lines, args.language or ["ro", "de"]
            )
        elif name in EVALUATIONS:
            size, precision = EVALUATIONS[name]
            precision = (
                precisions[0] if args.precision or args.device != "cpu" else precision
            )
            subject = make_subject(name.removesuffix("-eval"), args)
            versus.run(versus.Setup(subject, args.device, precision, args.rounds), size)
        else:
            subject = make_subject(name, args)
            for precision in precisions:
                versus.run(versus.Setup(subject, args.device, precision, args.rounds))


main()
