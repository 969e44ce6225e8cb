"""What repairs, protection, tags and glossaries are worth and cost, from EN to DE."""

import html
import json
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from sacrebleu import corpus_bleu

from bench.programs import Server, serving
from bench.stubs import messages

TAG = re.compile("<[^<>]+>")
Options = dict[str, Any]


def read(path: Path) -> list[str]:
    return path.read_text().split("\n")[:-1]


def processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def translate(
    server: Server, texts: list[str], options: Options | list[Options]
) -> tuple[list[str], float]:
    """The outputs, and the server's processor time. Options may be for each text."""
    if isinstance(options, dict):
        calls = [(texts[at : at + 250], options) for at in range(0, len(texts), 250)]
    else:
        calls = [([text], own) for text, own in zip(texts, options, strict=True)]
    requests = [messages.TranslateRequest(texts=t, options=o) for t, o in calls]
    start = processor_seconds(server)
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(server.stub().Translate, requests))
    outputs = [entry.text for answer in answers for entry in answer.translations]
    return outputs, processor_seconds(server) - start


def bleu(outputs: list[str], references: list[str]) -> str:
    return f"{corpus_bleu(outputs, [references]).score:.2f}"


def careless(server: Server, data: Path) -> None:
    sources, references = (read(data / f"rocs-mt/test.{x}") for x in ("raw.en", "de"))
    for name, options in (
        ("raw", {"raw": True}),
        ("repairs alone", {"protect": False}),
        ("repairs and protection", {}),
    ):
        outputs, _ = translate(server, sources, options)
        print(f"  RoCS-MT as typed, {name}: BLEU {bleu(outputs, references)}")


def news(server: Server, data: Path) -> None:
    stem = data / "wmt-news-ende/test2014"
    sources, references = (read(stem.with_suffix(x)) for x in (".en", ".de"))
    for name, texts, options in (
        ("raw", sources, {"raw": True}),
        ("as by default", sources, {}),
        ("in capitals", [text.upper() for text in sources], {}),
    ):
        outputs, _ = translate(server, texts, options)
        # Folding makes ß and SS equal.
        folded = ([x.casefold() for x in side] for side in (outputs, references))
        print(
            f"  newstest2014 {name}: BLEU {bleu(outputs, references)}, caseless "
            f"{bleu(*folded)}"
        )


def time_on_news(server: Server, data: Path) -> None:
    """In short turns, as a machine's speed wanders by more than the difference."""
    sources = read(data / "wmt-news-ende/test2014.en")[::3]
    raw = usual = 0.0
    for at in range(0, len(sources), 100):
        raw += translate(server, sources[at : at + 100], {"raw": True})[1]
        usual += translate(server, sources[at : at + 100], {})[1]
    print(f"  every third line: {raw:.1f} s raw, and {usual:.1f} s by default")


def without_tags(text: str) -> str:
    """An empty element parts two words, as a line break or a tab would."""
    return " ".join(html.unescape(TAG.sub("", text.replace("/>", "/> "))).split())


def wrapped_words(text: str) -> dict[tuple[str, int], set[str]]:
    """By an element's start, and its place among those that start alike."""
    seen: Counter[str] = Counter()
    found = {}
    for element in ElementTree.fromstring(f"<r>{text}</r>").iterfind(".//*"):
        start = f"{element.tag}{element.attrib}"
        seen[start] += 1
        if words := re.findall(r"\w+", "".join(element.itertext()).casefold()):
            found[start, seen[start]] = set(words)
    return found


def markup(server: Server, data: Path) -> None:
    for name in ("eurlex", "help"):
        sources, references = (read(data / f"markup/{name}.{x}") for x in ("en", "de"))
        outputs, _ = translate(server, sources, {"markup": "xml"})
        plain, _ = translate(server, list(map(without_tags, sources)), {})
        whole = pairs = present = exact = 0
        for source, output, reference in zip(sources, outputs, references, strict=True):
            ours = wrapped_words(output)  # It fails unless that is well formed.
            whole += sorted(TAG.findall(source)) == sorted(TAG.findall(output))
            written = set(re.findall(r"\w+", without_tags(output).casefold()))
            for element, words in wrapped_words(reference).items():
                pairs += 1
                present += words <= written
                exact += words == ours.get(element)
        bare = list(map(without_tags, references))
        print(
            f"  {name}: {whole} of {len(sources)} are well formed with all tags; BLEU "
            f"{bleu(list(map(without_tags, outputs)), bare)}, and {bleu(plain, bare)} "
            f"if sent without\n    {exact} of {pairs} pairs wrap just the reference's "
            f"words, which {present} of the outputs hold"
        )


def terms(server: Server, data: Path) -> None:
    sources, references = (read(data / f"terms/iate.{x}") for x in ("en", "de"))
    required = list(map(json.loads, read(data / "terms/iate.terms.jsonl")))
    # Of two translations of one term, the later counts.
    merged = {s: t for own in required for s, t in own.items()}
    one_list = [{"source": s, "target": t} for s, t in merged.items()]
    for name, glossary in (("without", []), ("with", one_list)):
        outputs, seconds = translate(server, sources, {"glossary": glossary})
        found = [
            merged[term] in output
            for output, own in zip(outputs, required, strict=True)
            for term in own
        ]
        print(
            f"  {name} the glossary: {sum(found)} of {len(found)} terms, BLEU "
            f"{bleu(outputs, references)}, {seconds:.1f} s"
        )


def run(data: Path, folder: Path, precision: str) -> None:
    print(f"{folder.name}, {precision}, beam 4; the times are processor time")
    flags = ["--target-lang=de", "--device=cpu", f"--precision={precision}"]
    # One worker, so that no time goes to waiting for another.
    with serving(folder, *flags, "--threads=1") as server:
        for part in (careless, terms, markup, news, time_on_news):
            part(server, data)
