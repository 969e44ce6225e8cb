"""Posts as a support site gets them. All texts are model-written."""

import json
import shutil

import pytest
from libretranslatepy import LibreTranslateAPI

from testing.support.calls import DOG, HUND
from testing.support.programs import BASELINE, SOURCE, lines, refusal, tokendrop
from testing.support.web import WebServer

SPANISH = "Hola, no puedo iniciar sesión en mi cuenta."
FRENCH = "Je ne peux pas me connecter à mon compte."
GERMAN = "Ich kann mich nicht mehr anmelden."
RUN_ONS = [
    "hi i bought a phone from your store two weeks ago and it was fine at first but "
    "now the screen goes black every time i open the camera i already tried turning "
    "it off and on again and i also did the update you told me about it still does "
    "the same thing so i want to send it back please do not delete my password",
    "so my brother used my laptop last weekend to play some game and after that i "
    "got like five emails saying someone logged in from another country i changed "
    "the email on the account but the old one still gets the codes can you look "
    "into it because i need the account for work please do not delete my password",
]


def rows(system, texts, *flags):
    text = "\n".join(texts) + "\n"
    found = tokendrop("translate", *system, "--format=jsonl", *flags, stdin=text)
    return [json.loads(line) for line in lines(found)]


def kinds(warnings):
    return [warning["kind"] for warning in warnings]


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """Serves English, and a second model that is said to read Spanish."""
    folder = tmp_path_factory.mktemp("posts")
    config = shutil.copytree(BASELINE, folder / "spanish") / "config.json"
    spanish = json.loads(config.read_text()) | {"source_language": "es"}
    config.write_text(json.dumps(spanish))
    with WebServer(folder, "--model", config.parent) as server:
        yield server


def test_auto_gives_each_text_to_the_model_of_its_language(web):
    remote = ["--server", web.address]
    [spanish] = rows(remote, [SPANISH], "--source-lang=es")
    assert spanish["text"] != SPANISH
    assert "detected_language" not in spanish
    texts = [DOG, SPANISH, FRENCH, GERMAN, "Jiří Krejčí", ""]
    # Few texts and many take different ways through the server.
    for times in (1, 20):
        found = rows(remote, texts * times, "--source-lang=auto")[-len(texts) :]
        assert [x["text"] for x in found[:4]] == [HUND, spanish["text"], FRENCH, GERMAN]
        assert [x["detected_language"] for x in found] == [
            *("en", "es", "fr", "de", "en", "en")
        ]
        assert [kinds(x["warnings"]) for x in found[2:4]] == [["language"], []]


def test_a_named_model_copies_what_it_cannot_read(web):
    named = ["--server", web.address + "#token-drop"]
    for source in ("auto", "en"):
        [found] = rows(named, [SPANISH], "--source-lang", source)
        assert (found["text"], kinds(found["warnings"])) == (SPANISH, ["language"])


def test_an_error_under_auto_counts_the_texts_of_the_whole_call(web):
    options = {"source_language": "auto", "markup": "xml"}
    body = {"texts": [SPANISH, DOG, SPANISH, "A <b>dog."], "options": options}
    assert web.ask("/v1/translate", body).json["error"].startswith("text 4")


def test_a_documents_labels_go_with_its_language(web, tmp_path):
    page = tmp_path / "a.html"
    page.write_text(f"<h1>Ayuda</h1><p>{SPANISH}</p>")
    as_spanish, as_auto = (
        tokendrop("translate", "--server", web.address, "--input", page, flag)
        for flag in ("--source-lang=es", "--source-lang=auto")
    )
    assert as_auto == as_spanish
    answer = web.upload("a.html", page.read_bytes(), source="auto")
    assert web.download(answer).text == as_spanish


def test_auto_may_be_a_servers_default_but_no_evaluations(tmp_path):
    with WebServer(tmp_path, "--source-lang=auto") as web:
        [found] = web.ask("/v1/translate", {"texts": [FRENCH]}).json["translations"]
        assert found["detectedLanguage"] == "fr"
        flags = ["--server", web.address, "--source", SOURCE, "--variants=1"]
        assert "CONSIS" in tokendrop("eval", *flags)
        assert "cannot be auto" in refusal(
            "tokendrop", "eval", *flags, "--source-lang=auto"
        )


def test_libretranslate_detects_and_warns(web, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    libre = LibreTranslateAPI(web.url)
    [found] = libre.detect(f"{FRENCH} https://example.com/the/way/to/log/in")
    assert (found["language"], found["confidence"] > 90) == ("fr", True)
    assert libre.detect("12345") == [{"language": "en", "confidence": 0}]
    assert web.ask("/detect", {"text": DOG}).status == 400

    ask = {"source": "auto", "target": "de"}
    answer = web.ask("/translate", ask | {"q": [DOG, FRENCH]}).json
    assert [x["language"] for x in answer["detectedLanguage"]] == ["en", "fr"]
    warning = {"kind": "language", "text": FRENCH}
    assert answer["warnings"] == [[], [warning]]
    assert web.ask("/translate", ask | {"q": FRENCH}).json["warnings"] == [warning]


def test_t5_small_translates_all_of_a_careless_post(t5_small, tmp_path):
    with WebServer(tmp_path, "--model", f"t5={t5_small}") as web:

        def into(language, texts):
            t5 = ["--server", web.address + "#t5", "--target-lang", language]
            return [(x["text"], kinds(x["warnings"])) for x in rows(t5, texts)]

        for language, word in [("de", "Passwort"), ("fr", "mot de passe")]:
            for text, warnings in into(language, RUN_ONS):
                assert (word in text, warnings) == (True, []), text
        copied = "cant login since teh last update, it jsut says error 403"
        [(text, warnings)] = into("de", [copied])
        assert ("Fehler 403" in text, warnings) == (True, []), text
        assert into("de", [SPANISH, 'He said "no".', "OK", "Google Chrome"]) == [
            (SPANISH, ["language"]),
            ("Er sagte „Nein“.", []),
            ("OK", []),
            ("Google Chrome", []),
        ]
