"""The largest requests that a server's default limits allow, and two past them."""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bench.stubs import messages

MESSAGE_BYTES = (32 << 20) - (1 << 16)


@dataclass(frozen=True)
class Request:
    name: str
    rpc: str
    make: Callable[[], bytes]
    is_too_large: bool = False


def translate(texts: list[str], **options: Any) -> bytes:
    return bytes(
        messages.TranslateRequest(texts=texts, options=options).SerializeToString()
    )


def evaluate(examples: list[dict[str, Any]], **options: Any) -> bytes:
    request = messages.NoisyEvalRequest(examples=examples, options=options)
    return bytes(request.SerializeToString())


def filled(unit: str, size: int = MESSAGE_BYTES) -> str:
    return unit * (size // len(unit.encode()))


def translations(lines: list[str]) -> list[Request]:
    prose = " ".join(lines[:40]) + " "
    terms = [{"source": f"term{i}", "target": f"Wort{i}"} for i in range(20_000)]
    page = filled("<p>A <b>dog</b> gives {name} a ball.</p>", 1_500_000)
    makers: dict[str, Callable[[], bytes]] = {
        "10,000 paragraphs": lambda: translate([prose[:3300]] * 10_000),
        "one text of 32 MiB": lambda: translate([filled(prose)]),
        "lines of one letter": lambda: translate(["a\n" * 1_000_000]),
        "one word": lambda: translate([filled("a")]),
        "combining marks": lambda: translate(["a" + filled("\u0301\u0323")]),
        "careless capitals": lambda: translate([filled("A DOG RUNS\n", 8 << 20)]),
        "32 best of each": lambda: translate(
            [prose[:300]] * 10_000, beam=32, n_best=32
        ),
        "pages of tags": lambda: translate([page] * 4, markup="html"),
        "a full glossary": lambda: translate([prose] * 2000, glossary=terms),
    }
    return [Request(name, "Translate", make) for name, make in makers.items()]


def evaluations(lines: list[str]) -> list[Request]:
    def examples(count: int, references: int = 0) -> list[dict[str, Any]]:
        return [
            {"source": f"{i} {line}", "references": [line[:100]] * references}
            for i, line in zip(range(count), itertools.cycle(lines))
        ]

    def incompressible() -> list[dict[str, Any]]:
        rng = random.Random(1)
        return [{"source": str(rng.getrandbits(10_000))} for _ in range(3000)]

    makers: dict[str, Callable[[], bytes]] = {
        "100,000 examples": lambda: evaluate(examples(100_000, 1), variants=125),
        "64 references": lambda: evaluate(examples(4000, 64), variants=1),
        "texts of 1,000 variants": lambda: evaluate(
            examples(12_500), variants=1000, return_texts=True
        ),
        "64 MiB of typos": lambda: evaluate(
            [{"source": filled("word ", 160_000)}], noise=["typo"]
        ),
        "a long stream": lambda: evaluate(
            incompressible(), rates=[0], variants=1, return_texts=True
        ),
    }
    return [Request(name, "NoisyEval", make) for name, make in makers.items()]


def largest_requests(lines: list[str]) -> list[Request]:
    """`lines` are sentences to fill them with."""
    return [
        *translations(lines),
        *evaluations(lines),
        Request(
            "too many lines", "Translate", lambda: translate([filled("a\n")]), True
        ),
        Request("too many examples", "NoisyEval", lambda: b"\x12\0" * 16_000_000, True),
    ]
