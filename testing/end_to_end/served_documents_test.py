"""TranslateDocument, by every way in, and the command beside it."""

import base64
import gzip
import json
import os
import pty
import signal
import subprocess

import pytest
from grpc import StatusCode

from bench.programs import megabytes
from testing.support.calls import DOG, HUND, CalledServer, invites_a_retry
from testing.support.documents import SAMPLES, text_of, word_file_with, xliff
from testing.support.programs import (
    BASELINE,
    SOURCE,
    TOKEN_DROP,
    command,
    lines,
    refusal,
    run,
    tokendrop,
    wait_until,
)
from testing.support.web import WebServer

PATH = "/v1/translate-document"
STREAM = {"Accept": "application/x-ndjson"}
LONG = SOURCE.read_bytes() * 500
MODEL = ["--model", TOKEN_DROP, "--threads", 1]


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with WebServer(tmp_path_factory.mktemp("web"), "--max-beam", 8) as server:
        yield server


def as_json(content, **fields):
    return {"content": base64.b64encode(content).decode(), **fields}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_way_in_gives_the_same_bytes(web, tmp_path, name):
    content = SAMPLES[name]
    expected = web.start_document(content, name=name).result().content
    assert HUND in text_of(expected)
    over_http = web.ask(PATH, as_json(content, name=name)).json["content"]
    assert base64.b64decode(over_http) == expected
    assert web.download(web.upload(name, content)).body == expected
    (tmp_path / name).write_bytes(content)
    for i, system in enumerate([MODEL, ["--server", web.address]]):
        output = tmp_path / f"{i}-{name}"
        files = ["--input", tmp_path / name, "--output", output]
        assert "plain text" not in run("tokendrop", "translate", *system, *files).stderr
        assert output.read_bytes() == expected


def test_a_binary_file_goes_through_pipes_but_not_to_a_terminal(web):
    flags = ["translate", "--server", web.address, "--input-format", "docx"]
    words, content = command("tokendrop", *flags), SAMPLES["a.docx"]
    assert text_of(subprocess.check_output(words, input=content)) == HUND
    ours, its = pty.openpty()
    result = subprocess.run(words, input=content, stdout=its, stderr=subprocess.PIPE)
    os.close(ours)
    os.close(its)
    assert (result.returncode, b"give --output" in result.stderr) == (2, True)


def test_the_command_refuses_a_structured_file_as_lines(web, tmp_path):
    flags = ["translate", "--server", web.address]
    (tmp_path / "a.yaml").write_text(f"dog: {DOG}\n")
    way_out = "--input-format text"
    assert way_out in refusal("tokendrop", *flags, "--input", tmp_path / "a.yaml")
    assert way_out in refusal("tokendrop", *flags, stdin=SAMPLES["a.json"])
    assert "Hund" in tokendrop(*flags, *way_out.split(), stdin=SAMPLES["a.json"])


def test_warnings_name_their_place_and_the_log_holds_no_text(web, tmp_path):
    content = f'msgid "{DOG}"\nmsgstr ""\n\nmsgid "{"the " * 50}zebra"\nmsgstr ""\n'
    answer = web.start_document(content.encode(), name="private.pot").result()
    assert {(w.line, w.entry.count("the the") > 0) for w in answer.warnings} == {
        (4, True)
    }
    counter = f'warnings_total{{kind="{answer.warnings[0].kind}",model="token-drop"}}'
    assert web.handle.metric(counter) >= 1
    uploaded = web.upload("private.pot", content.encode())
    assert [w["message"] for w in uploaded.json["warnings"]] == [
        w.message for w in answer.warnings
    ]
    web.download(uploaded)

    file = tmp_path / "a.pot"
    file.write_text(content)
    said = run("tokendrop", "translate", *MODEL, "--input", file).stderr
    assert lines(said) == [
        f"warning: {file} line 4 ({w.entry}): {w.message}" for w in answer.warnings
    ]

    web.calls_answered("TranslateDocument")
    last = [x for x in web.requests() if x["rpc"] == "TranslateDocument"][-2:]
    assert [(x["transport"], x["model"], x["items"]) for x in last] == [
        ("grpc", "token-drop", 2),
        ("http", "token-drop", 2),
    ]
    key = uploaded.json["translatedFileUrl"].split("/")[-1][:32]
    assert not any(word in web.log for word in ("zebra", "private", key))


def test_a_long_document_shows_its_progress(web, tmp_path):
    content = SOURCE.read_bytes() * 5
    request = as_json(content, format="text")
    *steps, last = map(json.loads, lines(web.ask(PATH, request, STREAM).text))
    done = [step["progress"]["done"] for step in steps]
    assert (done[0], done[-1], steps[0]["progress"]["total"]) == (0, 200, 200)
    assert len(done) > 5
    assert last == web.ask(PATH, request).json
    failed = web.ask(PATH, request | {"model": "x"}, STREAM)
    assert failed.json["code"] == "NOT_FOUND"

    page = tmp_path / "a.html"
    page.write_bytes(SOURCE.read_bytes().replace(b"\n", b"<p>") * 100)
    ours, its = pty.openpty()
    words = command("tokendrop", "translate", "--server", web.address, "--input", page)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=its) as client:
        os.close(its)
        shown = b""
        while b"/4000 texts" not in shown:
            shown += os.read(ours, 1000)
        client.kill()
    os.close(ours)


@pytest.mark.parametrize(
    ("content", "fields", "words"),
    [
        (b"A dog.", {}, "give `format` as one of text, html"),
        (b"A dog.", {"format": "pdf"}, "unknown input format 'pdf'"),
        (b"%PDF-1.7", {"name": "a.pdf"}, "looks like PDF"),
        (b"", {"name": "/etc/passwd", "format": "text"}, "/etc/passwd is empty"),
        (b"caf\xe9 au lait", {"format": "text"}, "`encoding`"),
        (b"PK\3\4", {"name": "a.docx"}, "a.docx"),
        (b'msgid "a" b\n', {"name": "a.po"}, "line 1 is not valid PO"),
        (b"<p>A dog.", {"format": "html", "existing": b"a"}, "is no catalogue"),
        (b"A", {"name": "a/" * 3000}, "4096 bytes"),
        (b"A", {"format": "text", "options": {"beam": 9}}, "--max-beam is 8"),
        (b"A", {"format": "text", "options": {"target_language": "fr"}}, "has en-de"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_document_gets_its_cause(web, content, fields, words):
    call = web.start_document(content, **fields)
    assert call.code() == StatusCode.INVALID_ARGUMENT
    assert words in call.details()


def test_content_that_is_not_in_base64_is_told_so(web):
    answer = web.ask(PATH, {"content": "<p>A dog.</p>", "format": "html"})
    assert (answer.status, "base64" in answer.json["error"]) == (400, True)


def test_no_file_that_a_document_names_is_read(web, tmp_path):
    (tmp_path / "secret").write_text("zebra")
    entity = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "file://{tmp_path}/secret">]>'
    unit = '<trans-unit id="1"><source>A &e; runs.</source></trans-unit>'
    call = web.start_document((entity + xliff(unit)).encode(), format="xliff")
    assert "zebra" not in str(call.exception() or call.result())


def test_parsers_share_the_server_and_print_nothing(tmp_path):
    deep = 100_000
    files = [*SAMPLES.items(), ("a.po", b'msgid "a" b\n' * 100)]
    files += [("a.po", f'msgid "{DOG}"\nmsgstr ""\n\n'.encode() * 2)]
    files += [("a.md", b"~~1~~ | 2\n-|-\n3 | www.example.org\n")]
    nested = [("a.json", b'{"a":' * deep), ("a.md", b">" * deep + b" 1")]
    nested += [("a.html", b"<b>" * deep), ("strings.xml", b"<a>" * deep)]
    nested += [("a.xlf", xliff("<group>" * deep + "</group>" * deep).encode())]
    nested += [("a.docx", word_file_with("<w:sdt>" * deep + "</w:sdt>" * deep))]

    def outcomes(server, files):
        calls = [server.start_document(content, name=name) for name, content in files]
        return [call.details() if call.exception() else call.result() for call in calls]

    with CalledServer(tmp_path, "--no-request-log", "--max-work-mib", 9999) as server:
        at_the_start = server.log
        alone = [outcomes(server, [file])[0] for file in files]
        assert outcomes(server, files * 8) == alone * 8
        outcomes(server, nested)
        assert server.translate(DOG) == HUND
        assert server.log == at_the_start


@pytest.mark.parametrize(
    ("rest", "words"),
    [("", "msgid must come after msgctxt"), ('msgid "a"\nmsgstr "b"\n', "")],
    ids=["malformed", "sound"],
)
def test_a_catalogue_leaves_nothing_in_the_servers_memory(
    tmp_path, monkeypatch, rest, words
):
    # So that a large block goes back to the system as soon as it is freed.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", "65536")
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    content = f'msgctxt "{"a" * 500_000}"\n{rest}'.encode()

    def memory_after(calls):
        for _ in range(calls):
            assert words in (
                server.start_document(content, format="po").details() or ""
            )
        return megabytes(server.pid, "VmRSS")

    with CalledServer(tmp_path) as server:
        before = memory_after(2)
        # A sound one is parsed several times in a call.
        assert memory_after(30 if words else 8) - before < 8


def test_a_long_document_gives_way_and_stops_when_told(web):
    steps = web.steps()
    call = web.start_document(LONG, format="text")
    wait_until(lambda: web.steps() > steps)
    assert web.translate(DOG) == HUND
    assert (
        HUND.encode()
        in web.start_document(SAMPLES["a.txt"], name="a.txt").result().content
    )

    def ended(count):
        over = ("CANCELLED", "DEADLINE_EXCEEDED")
        found = [x for x in web.requests() if x["rpc"] == "TranslateDocument"]
        return sum(x["status"] in over for x in found) == count

    assert call.cancel()
    wait_until(lambda: ended(1))
    late = web.start_document(LONG, format="text", timeout=0.3)
    assert late.code() == StatusCode.DEADLINE_EXCEEDED
    wait_until(lambda: ended(2))
    assert web.handle.metric("queued_sentences") == 0


def test_one_model_translates_all_of_a_document(web, tmp_path):
    content = SOURCE.read_bytes() * 10
    once = web.start_document(SOURCE.read_bytes(), format="text").result()
    (tmp_path / "model").symlink_to(TOKEN_DROP)
    with CalledServer(tmp_path, model=tmp_path / "model") as server:
        steps = server.steps()
        call = server.start_document(content, format="text")
        wait_until(lambda: server.steps() > steps)
        (tmp_path / "model").unlink()
        (tmp_path / "model").symlink_to(BASELINE)
        server.process.send_signal(signal.SIGHUP)
        answer = call.result()
        assert (answer.content, answer.model_hash) == (
            once.content * 10,
            once.model_hash,
        )
        wait_until(lambda: "reloaded" in server.log)
        after = server.start_document(SOURCE.read_bytes(), format="text").result()
        assert after.model_hash != once.model_hash
        assert after.content != once.content


def test_the_token_guards_documents(tmp_path):
    (tmp_path / "token").write_text("secret\n")
    request = as_json(SAMPLES["a.txt"], name="a.txt")
    with WebServer(tmp_path, "--token-file", tmp_path / "token") as web:
        assert web.start_document(b"A").code() == StatusCode.UNAUTHENTICATED
        assert [
            web.ask(PATH, request, STREAM | {"Authorization": f"Bearer {word}"}).status
            for word in ("guess", "secret")
        ] == [401, 200]


def test_documents_share_the_budget_by_their_unpacked_size(tmp_path):
    packed = {
        "a.docx": word_file_with("<w:p/>" * 4_000_000),
        "a.txt.gz": gzip.compress(b"1\n" * 1_000_000),
    }
    with CalledServer(tmp_path, "--max-work-mib", 100) as server:
        before = server.peak_megabytes()
        for name, content in packed.items():
            assert len(content) < 100_000
            call = server.start_document(content, name=name)
            assert "--max-work-mib is 100" in call.details()
            assert not invites_a_retry(call)
        assert server.peak_megabytes() - before < 20

        steps, half = server.steps(), SOURCE.read_bytes() * 400
        first = server.start_document(half, format="text")
        wait_until(lambda: server.steps() > steps)
        assert invites_a_retry(server.start_document(half, format="text"))
        assert server.translate(DOG) == HUND
        first.cancel()


def numbered(pattern):
    return lambda count: "".join(pattern.replace("N", str(i)) for i in range(count))


# Their words are to be kept, so these cost no decoding.
SHAPES = {
    "lines.txt": numbered("a\n"),
    "paragraphs.html": numbered("<p>a"),
    "marks.md": numbered("*a* *a* *a*\n\n"),
    "cues.srt": numbered("N\n00:00:01,000 --> 00:00:02,000\na.\n\n"),
    "entries.po": numbered('msgid "aN"\nmsgstr ""\n'),
    "keys.json": lambda count: "{" + numbered('"N":"a",')(count) + '"a":"a"}',
    "units.xlf": lambda count: xliff(
        numbered('<trans-unit id="N"><source>a</source></trans-unit>')(count)
    ),
    "choices.json": lambda count: (
        '{"a": "{n, select, '
        + "".join(f"k{i} {{a}} " for i in range(15))
        + "other {a}} "
        + "a " * count
        + '"}'
    ),
    "kept.txt": numbered("a1" * 20 + "\n"),
    "runs.docx": lambda count: word_file_with(
        "<w:p><w:r><w:t>a</w:t><w:tab/><w:tab/></w:r></w:p>" * count
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_largest_document_that_is_admitted_stays_within_the_budget(tmp_path, name):
    with CalledServer(tmp_path, "--max-work-mib", 100) as server:
        server.start_document(SAMPLES["a.html"], format="html").result()
        before, count = server.peak_megabytes(), 60_000
        while True:
            content = SHAPES[name](count)
            content = content.encode() if isinstance(content, str) else content
            call = server.start_document(content, name=name, options={"keep": ["a"]})
            if call.exception() is None:
                break
            assert "--max-work-mib" in call.details()
            count = count * 3 // 4
        assert server.peak_megabytes() - before < 100
