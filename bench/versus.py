"""Us through gRPC against CTranslate2 in its own process, on the same weights."""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sacrebleu

from bench import peer
from bench.floor import COUNTERS, describe_floor
from bench.load import answers
from bench.programs import CLIENT, Server, megabytes, serving
from bench.stubs import messages
from bench.subjects import Subject
from bench.timing import take_turns, timed

CLIENTS = 16
MARGIN = 2


@dataclass(frozen=True)
class Setup:
    subject: Subject
    device: str
    precision: str
    rounds: int


def translate(
    stub: Any, subject: Subject, texts: list[str], **search: float
) -> list[tuple[str, float]]:
    options = messages.TranslateOptions(
        raw=True, max_length=subject.max_length, **search
    )
    return answers(
        stub.Translate(messages.TranslateRequest(texts=texts, options=options))
    )


def describe(subject: Subject, seconds: float, outputs: list[str]) -> str:
    bleu = sacrebleu.corpus_bleu(outputs, [subject.references]).score
    words = statistics.mean(len(text.split()) for text in outputs)
    return (
        f"{len(outputs) / seconds:8.1f} sentences/s, BLEU {bleu:.2f}, {words:.1f} "
        "words each"
    )


def counting(server: Server, work: Callable[[], object]) -> list[float]:
    before = [server.metric(name) for name in COUNTERS]
    work()
    return [server.metric(name) - b for name, b in zip(COUNTERS, before, strict=True)]


def peer_memory(setup: Setup, settings: peer.Settings, batch: int) -> float:
    """With its allocator's cache at the default size, which is slower."""
    variables = tuple(v for v in settings.variables if "ALLOCATOR" not in v)
    usual = replace(settings, variables=variables)
    with peer.running(setup.subject, setup.device, setup.precision, usual) as theirs:
        theirs.call("translate", texts=setup.subject.sources, batch=batch)
        return megabytes(theirs.process.pid)


def compare_files(
    setup: Setup, server: Server, theirs: peer.Peer, batch: int, their_memory: float
) -> None:
    subject = setup.subject
    whole = partial(translate, server.stub(), subject, subject.sources)
    counts, memory = counting(server, whole), megabytes(server.pid)
    (ours, together), (other, outputs) = take_turns(
        setup.rounds,
        timed(whole),
        partial(theirs.call, "translate", texts=subject.sources, batch=batch),
    )
    # These two are only compared with our own file, which is timed between them.
    (clients, alone), (beside, _), (pruned, narrow) = take_turns(
        1,
        partial(
            server.translate_as_clients, subject.sources, subject.max_length, CLIENTS
        ),
        timed(whole),
        timed(partial(whole, beam_margin=MARGIN)),
    )
    texts = [text for text, _ in together]
    same = sum(a == b for a, b in zip(texts, outputs, strict=True))
    print(f"  tokendrop   {describe(subject, ours, texts)}, peak {memory:.0f} MB")
    print(
        f"  CTranslate2 {describe(subject, other, outputs)}, peak {their_memory:.0f} MB"
    )
    print(
        f"  throughput {other / ours:.2f} times, memory {memory / their_memory:.2f} "
        f"times; {same} outputs are equal"
    )
    print(
        f"  {CLIENTS} clients reach {beside / clients:.0%} of the file's throughput; "
        f"texts and scores {'are equal' if alone == together else 'differ'}"
    )
    narrowed = describe(subject, pruned, [text for text, _ in narrow])
    print(f"  margin {MARGIN}    {narrowed}, {beside / pruned:.2f} times our speed")
    print(
        " ", describe_floor(subject.folder, setup.device, setup.precision, counts, ours)
    )


def compare_singles(setup: Setup, server: Server) -> None:
    subject, stub = setup.subject, server.stub()

    def each_alone(beam: int) -> None:
        for text in subject.singles:
            translate(stub, subject, [text], beam=beam)

    for beam in (4, 1):
        settings = peer.tune_for_one(subject, setup.device, setup.precision, beam)
        with peer.running(subject, setup.device, setup.precision, settings) as theirs:
            (ours, _), (other, _) = take_turns(
                setup.rounds,
                timed(partial(each_alone, beam)),
                partial(
                    theirs.call, "translate_each", texts=subject.singles, beam=beam
                ),
            )
        each = 1000 / len(subject.singles)
        print(
            f"  one sentence at beam {beam}: {ours * each:.1f} ms against "
            f"{other * each:.1f} ms, {ours / other:.2f} of the time ({settings})"
        )


def compare_evaluations(
    setup: Setup, server: Server, theirs: peer.Peer, batch: int, size: int
) -> None:
    """Of `size` sentences, at as many variants."""
    sources = setup.subject.sources[:size]
    references = setup.subject.references[:size]

    def noisy(rate: float, variant: int) -> list[str]:
        command = [
            CLIENT,
            "noise",
            "--source=-",
            f"--rate={rate}",
            f"--variant={variant}",
        ]
        return subprocess.check_output(
            command, input="\n".join(sources), text=True
        ).split("\n")[:-1]

    def noisy_eval() -> list[float]:
        examples = [
            messages.Example(source=s, references=[r])
            for s, r in zip(sources, references, strict=True)
        ]
        request = messages.NoisyEvalRequest(
            examples=examples, options={"raw": True, "variants": size}
        )
        *_, last = server.stub().NoisyEval(request)
        return [cell.bleu for cell in last.report.systems[0].results]

    variants = [[sources]] + [
        [noisy(rate, k) for k in range(size)] for rate in (0.05, 0.1, 0.15)
    ]
    script = partial(
        theirs.call, "evaluate", variants=variants, references=references, batch=batch
    )
    (ours, table), (other, their_table) = take_turns(
        setup.rounds, timed(noisy_eval), script
    )
    print(
        f"  NoisyEval of {len(sources)} sentences: {ours:.1f} s, BLEU",
        *(f"{x:.2f}" for x in table),
    )
    print(
        f"  the script: {other:.1f} s, {other / ours:.2f} times as long, BLEU",
        *(f"{x:.2f}" for x in their_table),
    )


def run(setup: Setup, evaluation_size: int = 0) -> None:
    """Compares NoisyEval if it is given a size, and else Translate."""
    subject, device, precision = setup.subject, setup.device, setup.precision
    print(
        f"{subject.name} model, {device}, {precision}, {len(subject.sources)} "
        f"sentences, beam 4, medians of {setup.rounds}"
    )
    settings, batch = peer.tune_for_files(subject, device, precision)
    print(f"  CTranslate2 is best at batch {batch}, {settings}")
    flags = [*subject.flags, f"--device={device}", f"--precision={precision}"]
    start = time.perf_counter()
    with serving(subject.folder, *flags) as server:
        print(f"  the server is ready in {time.perf_counter() - start:.1f} s")
        with peer.running(subject, device, precision, settings) as theirs:
            if evaluation_size:
                compare_evaluations(setup, server, theirs, batch, evaluation_size)
                return
            compare_files(
                setup, server, theirs, batch, peer_memory(setup, settings, batch)
            )
        compare_singles(setup, server)
