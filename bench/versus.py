"""Us through gRPC against CTranslate2 in its own process, on the same weights."""

import statistics
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import sacrebleu

from bench import peer
from bench.floor import COUNTERS, multiplications, peak_multiplications
from bench.load import answers
from bench.programs import CLIENT, Server, megabytes, serving
from bench.subjects import Subject
from bench.timing import take_turns, timed
from examples.client import messages

CLIENTS = 16
EVAL_SENTENCES = 100


@dataclass(frozen=True)
class Setup:
    subject: Subject
    device: str
    precision: str
    rounds: int


def translate(stub: Any, subject: Subject, texts: list[str]) -> list[tuple[str, float]]:
    options = messages.TranslateOptions(raw=True, max_length=subject.max_length)
    return answers(
        stub.Translate(messages.TranslateRequest(texts=texts, options=options))
    )


def describe(
    subject: Subject, seconds: float, outputs: list[str], memory: float
) -> str:
    bleu = sacrebleu.corpus_bleu(outputs, [subject.references]).score
    words = statistics.mean(len(text.split()) for text in outputs)
    return (
        f"{len(outputs) / seconds:8.1f} sentences/s, BLEU {bleu:.2f}, {words:.1f} "
        f"words each, peak {memory:.0f} MB"
    )


def compare_files(setup: Setup, server: Server, theirs: peer.Peer, batch: int) -> None:
    subject = setup.subject
    before = [server.metric(name) for name in COUNTERS]
    (ours, together), (other, outputs), (clients, alone) = take_turns(
        setup.rounds,
        timed(partial(translate, server.stub(), subject, subject.sources)),
        partial(theirs.call, "translate", texts=subject.sources, batch=batch),
        partial(
            server.translate_as_clients, subject.sources, subject.max_length, CLIENTS
        ),
    )
    texts = [text for text, _ in together]
    memory, their_memory = megabytes(server.pid), megabytes(theirs.process.pid)
    same = sum(a == b for a, b in zip(texts, outputs, strict=True))
    print(f"  tokendrop   {describe(subject, ours, texts, memory)}")
    print(f"  CTranslate2 {describe(subject, other, outputs, their_memory)}")
    print(
        f"  throughput {other / ours:.2f} times, memory {memory / their_memory:.2f} "
        f"times; {same} outputs are equal"
    )
    print(
        f"  {CLIENTS} clients reach {ours / clients:.0%} of the file's throughput; "
        f"texts and scores {'are equal' if alone == together else 'differ'}"
    )
    if (setup.device, setup.precision) == ("cpu", "fp32"):
        tokens, rows = (
            (server.metric(n) - b) / setup.rounds / 2
            for n, b in zip(COUNTERS, before, strict=True)
        )
        peak = peak_multiplications("cpu")
        floor = multiplications(subject.folder, tokens, rows) / peak
        print(
            f"  floor       {len(texts) / floor:8.1f} sentences/s, at "
            f"{2 * peak / 1e9:.0f} GFLOP/s"
        )


def compare_singles(setup: Setup, server: Server) -> None:
    subject, stub = setup.subject, server.stub()
    settings = peer.tune_for_one(subject, setup.device, setup.precision)
    with peer.running(subject, setup.device, setup.precision, settings) as theirs:
        (ours, _), (other, _) = take_turns(
            setup.rounds,
            timed(
                lambda: [translate(stub, subject, [text]) for text in subject.singles]
            ),
            partial(theirs.call, "translate_each", texts=subject.singles),
        )
    each = 1000 / len(subject.singles)
    print(
        f"  one sentence: {ours * each:.1f} ms against {other * each:.1f} ms, "
        f"{ours / other:.2f} of the time ({settings})"
    )


def compare_evaluations(
    setup: Setup, server: Server, theirs: peer.Peer, batch: int
) -> None:
    sources = setup.subject.sources[:EVAL_SENTENCES]
    references = setup.subject.references[:EVAL_SENTENCES]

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
        request = messages.NoisyEvalRequest(examples=examples, options={"raw": True})
        *_, last = server.stub().NoisyEval(request)
        return [cell.bleu for cell in last.report.systems[0].results]

    variants = [[sources]] + [
        [noisy(rate, k) for k in range(100)] for rate in (0.05, 0.1, 0.15)
    ]
    script = partial(
        theirs.call, "evaluate", variants=variants, references=references, batch=batch
    )
    (ours, table), (other, their_table) = take_turns(
        setup.rounds, timed(noisy_eval), partial(script, distinct=True)
    )
    plain, _ = script(distinct=False)
    print(
        f"  NoisyEval of {len(sources)} sentences: {ours:.1f} s, BLEU",
        *(f"{x:.2f}" for x in table),
    )
    print(
        f"  the script: {other:.1f} s, {other / ours:.2f} times as long, BLEU",
        *(f"{x:.2f}" for x in their_table),
    )
    print(
        f"  without removing duplicates: {plain:.1f} s, {plain / ours:.2f} times as "
        "long"
    )


def run(setup: Setup, with_evaluation: bool) -> None:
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
            compare_files(setup, server, theirs, batch)
            if with_evaluation:
                compare_evaluations(setup, server, theirs, batch)
        compare_singles(setup, server)
