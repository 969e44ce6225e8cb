"""LibreTranslate's protocol, in the requests that four of its clients send.

Each test makes the calls of one client, and reads what that client reads.
"""

import os
import re
import signal
from urllib.parse import urlencode

import pytest

from testing.support.calls import DOG, HUND
from testing.support.programs import wait_until
from testing.support.web import WebServer

pytestmark = pytest.mark.covers(programs=["tokendrop-server"])

KEY = "s3cret+/="
PAIR = {"source": "en", "target": "de"}


@pytest.fixture(scope="module")
def open_web(tmp_path_factory):
    with WebServer(tmp_path_factory.mktemp("open")) as server:
        yield server


@pytest.fixture(scope="module")
def keyed_web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    (folder / "token").write_text(KEY)
    with WebServer(folder, "--token-file", folder / "token") as server:
        yield server


@pytest.fixture(params=["", KEY], ids=["open", "keyed"])
def key(request):
    return request.param


@pytest.fixture
def web(key, open_web, keyed_web):
    return keyed_web if key else open_web


def post_form(web, path, **fields):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    return web.ask(path, urlencode(fields), form)


def test_weblate(web, key):
    """It puts a mark such as [X4X] in the place of each placeholder and tag."""
    headers = {
        "Accept": "application/json; charset=utf-8",
        "Referer": "https://weblate.example/",
    }
    listed = web.ask("/languages", headers=headers).json
    assert {"en", "de"} <= {entry["code"] for entry in listed}
    marked = [
        "The dog of [X11X] runs.",
        "[X0X] and [X7X] play in the snow.",
        "A man rides [X12X]a red bike[X25X].",
    ]
    answer = web.ask(
        "/translate", PAIR | {"api_key": key, "q": [DOG, *marked]}, headers
    )
    plain, *translated = answer.json["translatedText"]
    assert plain == HUND
    for source, text in zip(marked, translated, strict=True):
        marks = [sorted(re.findall(r"\[X\d+X]", each)) for each in (source, text)]
        assert marks[0] == marks[1]
        assert text != source
    assert re.search(r"\[X12X]\w.*\w\[X25X]", translated[-1])
    # Its older releases send one text in a form.
    answer = post_form(web, "/translate", api_key=key, q=DOG, **PAIR)
    assert answer.json["translatedText"] == HUND


MASTODON_CODES = [
    '<a href="https://social.example/tags/dog" class="mention hashtag" rel="tag">'
    "#<span>dog</span></a>",
    '<span class="h-card" translate="no"><a href="https://social.example/@boy" '
    'class="u-url mention">@<span>boy</span></a></span>',
    '<span translate="no">:red_ball:</span>',
    # These two are from servers that do not write translate="no".
    '<span class="h-card"><a href="https://other.example/@girl" '
    'class="u-url mention">@<span>girl</span></a></span>',
    '<a href="https://example.org/a/street?the=man&amp;a=woman">'
    '<span class="invisible">https://</span><span class="ellipsis">example.org/a/'
    '</span><span class="invisible">street?the=man&amp;a=woman</span></a>',
]


@pytest.mark.parametrize("source", ["en", "auto"])
def test_mastodon(web, key, source):
    """It sends a post's content, its warning and its images' texts as one list."""
    targets = {x["code"]: x["targets"] for x in web.ask("/languages").json}
    assert "de" in targets["en"]
    posts = [f"<p>A dog runs with {code} in the snow.</p>" for code in MASTODON_CODES]
    request = {"q": [DOG, "", *posts], "source": source, "target": "de"}
    answer = web.ask("/translate", request | {"format": "html", "api_key": key or None})
    plain, empty, *translated = answer.json["translatedText"]
    assert (plain, empty) == (HUND, "")
    for code, text in zip(MASTODON_CODES, translated, strict=True):
        assert code in text
        assert re.fullmatch("<p>.*Hund.*</p>", text)
    detected = [x["language"] for x in answer.json.get("detectedLanguage", [])]
    assert detected == ["en"] * len(request["q"]) * (source == "auto")


def test_discourse(web, key):
    """It has the language detected, looks that up, and sends it as the source."""
    post = '<p>A dog runs.</p>\n<p><a class="mention" href="/u/man">@man</a></p>'
    for text in ("A dog runs over the grass in the park.", ""):
        [found] = post_form(web, "/detect", q=text, api_key=key).json
        assert found["language"] == "en"
    assert {"en", "de"} <= {entry["code"] for entry in web.ask("/languages").json}
    answer = post_form(web, "/translate", q=post, format="html", api_key=key, **PAIR)
    assert answer.json["translatedText"] == post.replace(DOG, HUND)


def test_dialect(web, key):
    """It takes an address only if the title fits, and asks for a key if told to."""
    assert web.ask("/spec").json["info"]["title"] == "LibreTranslate"
    assert [x["name"] for x in web.ask("/languages").json] == ["German", "English"]
    settings = web.ask("/frontend/settings").json
    assert settings["apiKeys"] == settings["keyRequired"] == bool(key)
    assert (settings["suggestions"], settings["charLimit"]) == (False, -1)
    assert "confidence" in post_form(web, "/detect", q="hello", api_key=key).json[0]
    request = {"q": DOG, "source": "auto", "target": "de"}
    answer = web.ask("/translate", request | ({"api_key": key} if key else {})).json
    assert answer["translatedText"] == HUND
    assert answer["detectedLanguage"]["language"] == "en"


def test_dialect_knows_a_refused_key_by_the_message(keyed_web):
    missing = "Please contact the server operator to obtain an API key"
    for key, message in [("", missing), ("guess", "Invalid API key")]:
        header = {"Authorization": f"Bearer {key}"} if key else {}
        for answer in (
            post_form(keyed_web, "/detect", q="hello", api_key=key),
            keyed_web.ask("/translate", PAIR | {"q": DOG, "api_key": key}),
            keyed_web.ask("/translate", PAIR | {"q": DOG}, header),
            keyed_web.upload("a.txt", DOG.encode(), api_key=key),
        ):
            assert (answer.status, answer.json["error"]) == (403, message)


def test_what_the_settings_offer_is_served(open_web):
    settings = open_web.ask("/frontend/settings").json
    pair = {side: value["code"] for side, value in settings["language"].items()}
    assert open_web.ask("/translate", pair | {"q": DOG}).json["translatedText"] == HUND
    assert {".txt", ".docx", ".po"} <= set(settings["supportedFilesFormat"])
    assert all(x.startswith(".") for x in settings["supportedFilesFormat"])


def test_a_number_may_come_as_a_string(open_web):
    request = PAIR | {"q": DOG}
    expected = open_web.ask("/translate", request | {"alternatives": 2}).json
    assert len(expected["alternatives"]) == 2
    for answer in (
        open_web.ask("/translate", request | {"alternatives": "2"}),
        post_form(open_web, "/translate", alternatives=2, **request),
        open_web.ask("/translate?" + urlencode(request | {"alternatives": 2}), b""),
    ):
        assert answer.json == expected
    for wrong in ("two", "2.5", "", "32", -1, "9" * 20, [2]):
        answer = open_web.ask("/translate", request | {"alternatives": wrong})
        assert answer.status == 400
        assert "'alternatives'" in answer.json["error"]


def test_health_needs_no_key(web):
    answer = web.ask("/health")
    assert (answer.status, answer.json) == (200, {"status": "ok"})


def test_health_fails_while_calls_are_still_served(tmp_path):
    with WebServer(tmp_path, delay=3600) as web:
        try:
            os.kill(web.pid, signal.SIGTERM)
            wait_until(lambda: web.ask("/health").status == 503)
            assert web.ask("/translate", PAIR | {"q": DOG}).status == 200
        finally:
            web.process.kill()
