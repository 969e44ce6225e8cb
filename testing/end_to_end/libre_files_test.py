"""LibreTranslate's /translate_file, and the download that follows it."""

import json
import re
import subprocess

import pytest

from testing.support.calls import DOG, HUND
from testing.support.programs import wait_until
from testing.support.web import WebServer

pytestmark = pytest.mark.covers(programs=["tokendrop-server"])

TEXT = f"{DOG}\n".encode()


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with WebServer(tmp_path_factory.mktemp("web")) as server:
        yield server


def page_of(size):
    """It has nothing to translate."""
    return b"<!--" + b"1" * size + b"-->"


def test_curl_uploads_and_saves_a_file(web, tmp_path):
    def curl(*words):
        words = ["curl", "-sSf", "--noproxy", "*", *words]
        return subprocess.check_output(words, cwd=tmp_path, timeout=120)

    (tmp_path / "my notes.txt").write_bytes(TEXT.replace(b"\n", b"\r\n"))
    form = ["-Ffile=@my notes.txt", "-Fsource=auto", "-Ftarget=de", "-Fapi_key="]
    first, second = (
        json.loads(curl(*form, web.url + "/translate_file"))["translatedFileUrl"]
        for _ in range(2)
    )
    assert re.fullmatch(rf"{web.url}/download_file/[0-9a-f]{{32}}\.txt", first)
    assert first != second
    curl("-OJ", first)
    assert (tmp_path / "my notes_de.txt").read_bytes() == f"{HUND}\r\n".encode()
    assert curl(first) == f"{HUND}\r\n".encode()


def test_an_uploaded_page_is_never_served_as_a_page(web):
    answer = web.download(web.upload("a.html", b"<script>alert(1)</script>"))
    assert answer.body == b"<script>alert(1)</script>"
    assert answer.headers["Content-Type"] == "application/octet-stream"
    assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert answer.headers.get_content_disposition() == "attachment"
    assert "sandbox" in answer.headers.get_all("Content-Security-Policy")
    assert answer.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    ("name", "plain", "encoded"),
    [
        ("/home/me/a.txt", "a_de.txt", "a_de.txt"),
        ("C:\\Users\\me\\a.TXT", "a_de.TXT", "a_de.TXT"),
        ('a"\r\nSet-Cookie: b;.txt', "a___Set-Cookie_ b__de.txt", None),
        ("Büro.txt", "B_ro_de.txt", "B%C3%BCro_de.txt"),
        (".a\u202e.txt", "_a__de.txt", "_a__de.txt"),
        (b"caf\xe9.txt", "caf__de.txt", "caf__de.txt"),
        ("a" * 1000 + ".txt", "a" * 196 + "_de.txt", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_files_name_stays_a_name(web, name, plain, encoded):
    headers = web.download(web.upload(name, TEXT)).headers
    start = f"attachment; filename=\"{plain}\"; filename*=UTF-8''"
    assert headers["Content-Disposition"].startswith(start + (encoded or ""))
    assert headers["Set-Cookie"] is None


@pytest.mark.parametrize(
    ("headers", "start"),
    [
        ({"Host": "mt.example", "X-Forwarded-Proto": "https"}, "https://mt.example/"),
        ({"Host": "a/b?", "X-Forwarded-For": "192.0.2.1"}, "http://127.0.0.1:"),
    ],
)
def test_the_address_is_the_one_that_the_client_called(web, headers, start):
    answer = web.upload("a.txt", TEXT, headers)
    assert answer.json["translatedFileUrl"].startswith(start)


def test_a_bad_upload_gets_its_cause(web):
    for answer, words in [
        (web.ask("/translate_file", {"file": "/etc/passwd"}), "multipart form"),
        (web.upload("a.txt", TEXT, target=""), "'target' is missing"),
        (web.upload("a.txt", TEXT, target="fr"), "does not translate en-fr"),
        (web.upload("a.txt", b""), "a.txt is empty"),
        (web.upload("a.pdf", b"%PDF-1.7"), "a.pdf looks like PDF"),
        (web.upload("a.yaml", TEXT), "give `format` text"),
    ]:
        assert (answer.status, words in answer.json["error"]) == (400, True), words
    assert web.upload("a.yaml", TEXT, format="text").status == 200
    latin = web.upload("a.txt", b"1 \xa3", encoding="latin1")
    assert web.download(latin).text == "1 £"
    page = web.download(web.upload("a.html", b"<p>" + TEXT, format="text"))
    assert page.text == f"<p>{HUND}\n"
    for path in ("", "0" * 32, "../v1/models", "%2e%2e%2f%2e%2e%2fetc%2fpasswd"):
        assert web.ask("/download_file/" + path).status == 404


def test_an_upload_needs_the_token_and_its_download_does_not(tmp_path):
    (tmp_path / "token").write_text("secret\n")
    key, large = {"api_key": "secret"}, page_of(2**20)
    with WebServer(tmp_path, "--token-file", tmp_path / "token") as web:
        for wrong in ({}, {"api_key": "guess"}):
            assert web.upload("a.txt", TEXT, **wrong).status == 403
        assert web.download(web.upload("a.txt", TEXT, after=key)).text == f"{HUND}\n"
        assert web.download(web.upload("a.html", large, **key)).body == large
        header = {"Authorization": "Bearer secret"}
        assert web.upload("a.html", large, header).status == 200
        assert web.upload("a.html", large, api_key="guess").status == 403
        late = web.upload("a.html", large, after=key)
        assert (late.status, "before the file" in late.json["error"]) == (413, True)


def test_only_a_file_that_was_fetched_makes_room_for_another(tmp_path):
    half = page_of(500_000)
    with WebServer(tmp_path, "--max-download-mib", 1) as web:
        first, second, third = (web.upload("a.html", half) for _ in range(3))
        assert (third.status, third.headers["Retry-After"]) == (429, "1")
        assert web.download(second).body == half
        wait_until(lambda: web.upload("a.html", half).status == 200)
        assert [web.download(a).status for a in (first, second)] == [200, 404]
        never = web.upload("a.html", page_of(2**20))
        assert (never.status, "--max-download-mib" in never.text) == (400, True)


def test_a_file_that_nobody_fetches_expires(tmp_path):
    most = page_of(1_000_000)
    flags = ["--max-download-mib", 1, "--download-timeout", 0.1]
    with WebServer(tmp_path, *flags) as web:
        first = web.upload("a.html", most)
        wait_until(lambda: web.upload("a.html", page_of(100_000)).status == 200)
        assert web.download(first).status == 404
