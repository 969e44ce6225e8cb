"""The server's page, in a real browser."""

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from testing.support.browser import ELSEWHERE, showing
from testing.support.calls import DOG, HUND
from testing.support.programs import BASELINE, SOURCE, wait_until
from testing.support.web import WebServer

pytestmark = pytest.mark.covers(programs=["tokendrop-server"])

MARKUP = '<img src=x onerror="document.title=1"> <b>A dog</b> and 731 men.'


def test_typing_shows_each_models_translation_and_markup_stays_text(tmp_path):
    (tmp_path / "token").write_text("secret")
    flags = ["--model", f"<u>plain={BASELINE}", "--token-file", tmp_path / "token"]
    with WebServer(tmp_path, *flags) as web, showing(web.url) as browser:

        def texts(selector):
            wait_until(
                lambda: browser.find_elements("css selector", "[aria-busy=false]")
            )
            return [x.text for x in browser.find_elements("css selector", selector)]

        def type_into(name, text):
            browser.find_element("id", name).clear()
            browser.find_element("id", name).send_keys(text)

        assert texts("#error") == ["this server needs a bearer token"]
        type_into("token", "secret")
        type_into("text", DOG)
        assert texts(".name") == ["token-drop", "<u>plain"]
        assert texts(".clean p")[0] == HUND

        Select(browser.find_element("id", "noise")).select_by_value("upper")
        browser.find_element("id", "rate").send_keys(Keys.END)
        assert texts("#noisy-source mark") == ["DOG", "RUNS."]
        browser.find_element("id", "rate").send_keys(Keys.HOME)
        assert texts("mark") == []
        assert texts(".noisy p") == texts(".clean p")

        type_into("text", MARKUP)
        assert texts("#noisy-source") == [MARKUP]
        assert "<b>" in texts(".clean p")[0]
        assert texts("main img, main b, main u") == []
        assert browser.title == "tokendrop"

        type_into("text", "Hola, no puedo iniciar sesión en mi cuenta.")
        request = {"model": "token-drop", "texts": texts("#clean-source")}
        [found] = web.ask(
            "/v1/translate", request, {"Authorization": "Bearer secret"}
        ).json["translations"]
        assert (
            len(texts("#models section:first-child .clean li"))
            == len(found["warnings"])
            > 0
        )

        browser.set_window_size(400, 800)
        assert browser.execute_script(
            "return document.documentElement.scrollWidth <= innerWidth"
        )


def test_a_file_comes_back_with_its_warnings_and_never_runs(tmp_path):
    page = tmp_path / "<b>a.html"
    script = "<script>document.title = 1</script>"
    page.write_text(f"{script}\n<p>{DOG}</p>\n<p>{'the ' * 50}</p>\n")
    (tmp_path / "a.pdf").write_text("%PDF-1.7")
    (tmp_path / "long.txt").write_text(SOURCE.read_text() * 500)
    saved = tmp_path / "saved"
    saved.mkdir()
    with WebServer(tmp_path) as web, showing(web.url, saved) as browser:

        def found(name):
            return browser.find_element("id", name)

        def translate(file):
            found("file").clear()
            found("file").send_keys(str(file))
            found("document").find_element("tag name", "button").click()

        wait_until(lambda: found("document-model").text == "token-drop")
        translate(tmp_path / "a.pdf")
        wait_until(lambda: "looks like PDF" in found("document-error").text)

        translate(tmp_path / "long.txt")
        wait_until(lambda: found("count").text.endswith(" of 20000 texts"))
        found("stop").click()
        wait_until(lambda: '"TranslateDocument","status":"CANCELLED"' in web.log)

        translate(page)
        wait_until(lambda: found("download").text == "Save <b>a.de.html")
        expected = web.start_document(page.read_bytes(), format="html").result()
        shown = found("warnings").find_elements("tag name", "li")
        assert [item.text[:6] for item in shown] == ["Line 3"] * len(expected.warnings)
        assert shown
        found("download").click()
        wait_until(
            lambda: [f.read_bytes() for f in saved.glob("*.html")] == [expected.content]
        )
        assert browser.title == "tokendrop"


def test_the_page_sends_no_token_beyond_loopback_in_the_clear(tmp_path):
    (tmp_path / "token").write_text("secret")
    # The page makes two calls at once, and shows the first error. A server on loopback
    # would refuse one of them for its foreign origin, and the other for the token.
    flags = ["--token-file", tmp_path / "token", "--allow-origin", "*"]
    with (
        WebServer(tmp_path, *flags) as web,
        showing(f"http://{ELSEWHERE}:{web.port}") as browser,
    ):
        error = browser.find_element("id", "error")
        wait_until(lambda: error.text == "this server needs a bearer token")
        browser.find_element("id", "token").send_keys("secret")
        wait_until(lambda: "unencrypted" in error.text)
        assert browser.find_elements("css selector", ".name") == []
