"""Whether requests that are made to take memory stay within the manifest's cap."""

import http.client
import itertools
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.largest_requests import filled
from bench.programs import BUNDLED, ROOT, Server, megabytes, read_lines, serving
from bench.stubs import messages

MANIFEST = (ROOT / "docker/kubernetes/base/deployment.yaml").read_text()
SECONDS_OF_DECODING = 2  # To decode all of them would take hours.
CHOICE = "{n, select, " + "".join(f"k{i} {{a}} " for i in range(8)) + "other {a}} "


def outcome_of(server: Server, start: Callable[[], list[Any]]) -> str:
    """Cancels the calls that are left once some have been decoded for a while."""
    steps, calls = server.metric("batch_rows_count"), start()
    while not all(call.done() for call in calls):
        if server.metric("batch_rows_count") > steps:
            time.sleep(SECONDS_OF_DECODING)
            break
        time.sleep(0.1)
    ends = {"decoding" if call.cancel() else call.code().name for call in calls}
    if ends == {"RESOURCE_EXHAUSTED"}:  # The call before it still holds its memory.
        time.sleep(1)
        return outcome_of(server, start)
    return ", ".join(sorted(ends))


def translate(server: Server, texts: list[str], copies: int = 1, **options: Any) -> str:
    request = messages.TranslateRequest(texts=texts, options=options)
    method = server.stub().Translate
    return outcome_of(server, lambda: [method.future(request) for _ in range(copies)])


def document(server: Server, text: str, format: str, **options: Any) -> str:
    request = messages.TranslateDocumentRequest(
        content=text.encode(), format=format, options=options
    )
    method = server.stub().TranslateDocument
    return outcome_of(server, lambda: [method.future(request)])


def post(server: Server, path: str, body: dict[str, Any]) -> str:
    assert server.http_address is not None
    connection = http.client.HTTPConnection(server.http_address)
    connection.request("POST", path, json.dumps(body))
    response = connection.getresponse()
    response.read()
    connection.close()
    return f"HTTP {response.status}"


def widest_searches(server: Server, **options: Any) -> str:
    """A small call, a large one and a document, as each kind has its own batches."""
    words = itertools.cycle(" ".join(read_lines(None, "", "en")).split())
    texts = [" ".join(itertools.islice(words, 300)) for _ in range(40)]
    options |= {"beam": 32, "split_sentences": False, "repair": False}
    stub = server.stub()
    requests = [
        (stub.Translate, messages.TranslateRequest(texts=own, options=options))
        for own in (texts, [texts[0][:400]])
    ]
    whole = messages.TranslateDocumentRequest(
        content="\n".join(texts).encode(), format="text", options=options
    )
    requests.append((stub.TranslateDocument, whole))
    return outcome_of(server, lambda: [rpc.future(each) for rpc, each in requests * 2])


def cases(server: Server) -> dict[str, Callable[[], str]]:
    german: dict[str, Any] = {"target_language": "de"}
    libre = {"source": "en", "target": "de"}
    return {
        "the widest searches": lambda: widest_searches(server, **german),
        "lines of one letter": lambda: translate(server, ["a\n" * 950_000], **german),
        "10 MiB of numbers": lambda: translate(
            server, [filled("1 ", 10 << 20)], **german
        ),
        "choices": lambda: translate(server, [CHOICE + "a   " * 1000] * 300, **german),
        "32 requests of 32 MiB": lambda: translate(
            server, [filled("a\n")], 32, **german
        ),
        "a page of paragraphs": lambda: document(
            server, "<p>a" * 199_000, "html", **german
        ),
        "a million spans": lambda: document(
            server, ("a1" * 100 + "\n") * 10_000, "text", keep=["a"], **german
        ),
        "a list of 8 million": lambda: post(
            server, "/translate", libre | {"q": [[]] * 8_000_000}
        ),
        "escapes in JSON": lambda: post(
            server, "/translate", libre | {"q": "\1" * 5_000_000}
        ),
    }


def run(t5_model: Path) -> None:
    """Exits with an error if a server's peak passes the cap."""
    cap = 1024 * int(re.findall(r"memory: (\d+)Gi", MANIFEST)[0])
    threads = re.findall(r'cpu: "(\d+)"', MANIFEST)[0]
    flags = [f"--threads={threads}", "--http-listen=127.0.0.1:0", "--max-wait=86400"]
    for model in (t5_model, BUNDLED):
        with serving(model, *flags) as server:
            print(f"{model.name}: {megabytes(server.pid):.0f} MiB, with a cap of {cap}")
            for name, send in cases(server).items():
                outcome, peak = send(), megabytes(server.pid)
                print(f"  {name}: {outcome}; the peak is now {peak:.0f}", flush=True)
                if peak > cap:
                    raise SystemExit("the server took more than the cap")
