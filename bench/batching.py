"""A file in one Translate call against one call for each sentence."""

import statistics
import time
from pathlib import Path

import grpc

from bench.programs import read_lines, serving
from examples.client import messages, services

ROUNDS = 5


def run(data: Path | None) -> None:
    texts = read_lines(data, "test2016", "en")
    ways = {"as a file": [texts], "one at a time": [[text] for text in texts]}
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    outputs = set()
    flags = ["--model=examples/models/token-drop", "--listen=127.0.0.1:0"]
    with (
        serving("build/bin/tokendrop-server", *flags, "--no-request-log") as (
            address,
            _,
        ),
        grpc.insecure_channel(address) as channel,
    ):
        translate = services.TranslationServiceStub(channel).Translate
        for _ in range(ROUNDS):
            for way, calls in ways.items():
                start = time.perf_counter()
                replies = [translate(messages.TranslateRequest(texts=c)) for c in calls]
                seconds[way].append(time.perf_counter() - start)
                outputs.add(tuple(t.text for r in replies for t in r.translations))

    print(f"{len(texts)} sentences, beam 4, median of {ROUNDS} rounds taken in turn")
    together, alone = (statistics.median(times) for times in seconds.values())
    for way, median in zip(ways, (together, alone), strict=True):
        print(f"  {way:14} {median:6.2f} s {len(texts) / median:7.0f} sentences/s")
    print(f"  a file is {alone / together:.2f} times as fast")
    print(f"  the translations {'are the same' if len(outputs) == 1 else 'differ'}")
