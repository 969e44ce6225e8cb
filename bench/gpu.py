"""Two shapes of model on a GPU, with only what a machine with PyTorch and a kit has."""

import argparse
import sys
import tempfile
import warnings
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import torch
import transformers

from bench import gpu_peers, marian_model, t5_model
from bench.floor import COUNTERS, describe_floor
from bench.gpu_peers import Job, Rival
from bench.programs import Server, read_lines, serving
from bench.timing import take_turns
from bench.training import Race


def make_job(shape: str, args: argparse.Namespace) -> Job:
    """A CPU only rehearses, on a few sentences."""
    stems = ("wmt16-enro/newstest2016", "wmt16-enro/newsdev2016")
    sources = [line for stem in stems for line in read_lines(args.data, stem, "en")]
    length, prefix, precision = marian_model.BASE_LENGTH, t5_model.PREFIX, "bf16"
    if shape == "opus-mt":
        folder, prefix, precision = marian_model.make_base(args.data), "", "fp16"
    elif args.t5_model:
        folder, length = args.t5_model, 256
    else:
        folder = t5_model.make_small(sources)
    if args.device == "cpu":
        return Job(folder, "cpu", "fp32", length, sources[:4], sources[:1], prefix)
    sources *= max(1, 4000 // len(sources))
    return Job(folder, args.device, precision, length, sources, sources[:50], prefix)


def start_rival(job: Job, name: str, stack: ExitStack) -> Rival:
    if name == "ctranslate2":
        try:
            return stack.enter_context(gpu_peers.ctranslate2(job))
        except (ImportError, OSError, ValueError) as error:
            print(f"CTranslate2 does not run here: {error}")
    return stack.enter_context(gpu_peers.transformers(job))


def race(job: Job, servers: dict[str, Server], rival: Rival, rounds: int) -> None:
    count, length = len(job.sources), job.max_length
    calls = [server.translate_as_clients for server in servers.values()]
    wholes = [partial(call, job.sources, length, 1, count) for call in calls]
    singles = [partial(call, job.singles, length, 1) for call in calls]
    take_turns(1, rival.whole, rival.singles, *wholes, *singles)  # A warm-up.

    first = next(iter(servers.values()))
    before = [first.metric(name) for name in COUNTERS]
    (theirs, expected), *ours = take_turns(rounds, rival.whole, *wholes)
    counts = [
        (first.metric(n) - b) / rounds for n, b in zip(COUNTERS, before, strict=True)
    ]
    (their_one, _), *our_ones = take_turns(rounds, rival.singles, *singles)

    each = 1000 / len(job.singles)
    print(f"{rival.name}: {count / theirs:.0f} sentences/s, {their_one * each:.1f} ms")
    for name, (took, found), (one, _) in zip(servers, ours, our_ones, strict=True):
        same = sum(a == b for (a, _), b in zip(found, expected, strict=True))
        print(
            f"{name}: {count / took:.0f} sentences/s ({theirs / took:.2f} times), "
            f"{one * each:.1f} ms ({one / their_one:.2f} of the time), "
            f"{same} outputs equal"
        )
    floor = describe_floor(job.folder, job.device, job.precision, counts, ours[0][0])
    print(f"{next(iter(servers))}: {floor}")


def run_serving(args: argparse.Namespace) -> None:
    job = make_job(args.part, args)
    place = "cpu" if job.device == "cpu" else torch.cuda.get_device_name()
    print(
        f"{job.folder.name} on {place}, {job.precision}, beam 4, "
        f"{len(job.sources)} sentences in one call "
        f"and {len(job.singles)} one at a time, medians of {args.rounds}"
    )
    backends = ["auto"] if job.device == "cpu" else ["cuda", "aten"]
    flags = [f"--device={job.device}", f"--precision={job.precision}"]
    flags += ["--target-lang=ro"] if job.prefix else []
    with ExitStack() as stack:
        servers = {
            f"--backend {name}": stack.enter_context(
                serving(job.folder, *flags, f"--backend={name}")
            )
            for name in backends
        }
        race(job, servers, start_rival(job, args.peer, stack), args.rounds)


def run_training(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        trainers = Race(Path(folder), args.data, args.device)
        trainers.check_alike(threads=2, tolerance=0.05)
        print("trainer and eager PyTorch:", trainers.compare(threads=2, rounds=1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run kit-bench", description=__doc__)
    add = parser.add_argument
    add("part", choices=["t5", "opus-mt", "training"])
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--data", type=Path, help="holds multi30k/ and wmt16-enro/")
    add("--t5-model", type=Path, help="a published T5, in place of random weights")
    add("--peer", choices=["ctranslate2", "transformers"], default="ctranslate2")
    add("--rounds", type=int, choices=range(1, 100), metavar="N", default=5)
    args = parser.parse_args()
    if args.data is None:
        print("the kit has no data: repeating the bundled sample", file=sys.stderr)
    warnings.simplefilter("ignore")  # The results are to be read in one screen.
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    (run_training if args.part == "training" else run_serving)(args)


main()
