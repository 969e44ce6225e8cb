"""Android's strings.xml."""

import pytest

from testing.support.catalogues import FileTranslator, resources, string, umlauts

COUNT = '<xliff:g id="n" example="a dog">%d</xliff:g>'


@pytest.fixture
def translate(tmp_path):
    return FileTranslator(tmp_path)


def group(kind, name, items):
    body = "".join(f"\n        <item{key}>{text}</item>" for key, text in items)
    return f'\n    <{kind} name="{name}">{body}\n    </{kind}>'


def plurals(**forms):
    return group("plurals", "n", [(f' quantity="{k}"', x) for k, x in forms.items()])


def array(*items):
    return group("string-array", "n", [("", x) for x in items])


@pytest.mark.parametrize(
    ("typed", "read", "written"),
    [
        (r"Don\'t go &amp; run", "Don't go & run", r"Dön\'t gö &amp; rün"),
        ('"Don\'t go: "', "Don't go:", r"Dön\'t gö:\u0020"),
        ("\n  A dog\n  runs ", "A dog runs", "\n  A dög rüns "),
        (r"Go on\u2026\nNow", "Go on…", r"Gö ön…\nNöw"),
        ("A <b>dog</b> runs", "A dog runs", "A <b>dög</b> rüns"),
        ("A &lt;b>dog&lt;/b> runs", "A dog runs", "A &lt;b&gt;dög&lt;/b&gt; rüns"),
        (
            r'<![CDATA[A <a href="/a">dog</a> won\'t run]]>',
            "A dog won't run",
            r'<![CDATA[A <a href="/a">dög</a> wön\'t rün]]>',
        ),
        (f"Found {COUNT} dogs", "Found 23 dogs", f"Föünd {COUNT} dögs"),
        ("Go to <xliff:g>Oslo</xliff:g>", "Go to X", "Gö tö <xliff:g>Oslo</xliff:g>"),
    ],
)
def test_a_string_is_read_as_android_reads_it(translate, typed, read, written):
    text = translate("strings.xml", resources(string("a", typed)))
    assert (translate.sent[0], text) == (read, resources(string("a", written)))


@pytest.mark.parametrize(
    ("source", "answer", "written", "attributes"),
    [
        ("Go on", '@l\'un "<" \\', r"\@l\'un \"&lt;\" \\", ""),
        ("%1$d percent", "23 % weg", "%1$d %% weg", ""),
        ("Some percent", "Ein % weg", "Ein % weg", ""),
        ("Percent to percent", "Von % bis %", "Von % bis %", ' formatted="false"'),
    ],
)
def test_new_text_is_escaped(translate, source, answer, written, attributes):
    text = resources(string("a", source))
    assert translate("strings.xml", text, model=lambda _: answer) == resources(
        string("a", written, attributes)
    )


def test_plurals_and_arrays_are_translated_and_the_rest_stays(translate):
    rest = string("a", "A dog", ' translatable="false"') + string("b", "@string/a")
    rest += '\n    <!-- A dog. -->\n    <color name="c">a dog</color><string name="e"/>'
    body = plurals(one="One dog", other="%d dogs") + array("Go", "@string/a")
    expected = plurals(one="One dög", few="%d dögs", other="%d dögs")
    assert translate("strings.xml", resources(body + rest), into="ro") == resources(
        expected + array("Gö", "@string/a") + rest
    )
    assert translate.sent == ["One dog", "14 dogs", "23 dogs", "Go"]


def test_an_update_keeps_all_and_adds_the_new(translate):
    kept = "\n    <!-- Checked. -->" + string("b", "Înapoi") + string("e", "")
    gone = string("g", "Plecat")
    old = kept + gone + plurals(one="Un câine", other="%d de câini")
    old = resources(old).replace(resources("").split("\n")[1], "<resources>")
    source = string("b", "Back") + string("e", "Ago") + string("c", f"{COUNT} cats")
    source += string("url", "a.com", ' translatable="false"')
    source = resources(source + plurals(one="One dog", other="%d dogs"))
    text = translate("strings.xml", source, old=old, into="ro")
    forms = plurals(one="Un câine", few="%d dögs", other="%d de câini")
    assert text == resources(kept + string("c", f"{COUNT} cäts") + gone + forms)
    assert translate("strings.xml", source, old=text, into="ro") == text
    assert translate.sent == []


@pytest.mark.parametrize("old", ["<resources/>", "<resources><!-- A --></resources>"])
def test_a_file_without_strings_is_filled(translate, old):
    text = translate("strings.xml", resources(string("a", "Go")), old=old)
    assert string("a", "Gö") in text
    assert text.count("<!--") == old.count("<!--")


def test_a_copy_of_what_is_not_translated_does_not_grow_stale_in_silence(translate):
    def file(address):
        return resources(string("url", address, ' translatable="false"'))

    assert translate("strings.xml", file("b.com"), old=file("a.com")) == file("a.com")
    assert "(url): in the existing translation it differs" in translate.said


def test_a_string_with_a_warning_is_marked(translate):
    source = resources(string("a", "Wait 17 days"))
    text = translate("strings.xml", source, model=lambda _: "Warte 18 Tage")
    mark = "\n    <!-- Needs review: numbers -->"
    assert text == resources(mark + string("a", "Warte 18 Tage"))
    assert "strings.xml line 3 (a)" in translate.said
    assert translate("strings.xml", source, old=text) == text
    text = translate("strings.xml", source, "--replace-translated", old=text)
    assert text == resources(string("a", umlauts("Wait 17 days")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (resources(string("a", "A & B")), "line 3 is not well-formed XML"),
        ("<manifest/>", "whose root is <resources>"),
        ('<!DOCTYPE resources [<!ENTITY a "b">]><resources/>', "declares entities"),
    ],
)
def test_what_android_would_not_compile_is_refused(translate, text, words):
    translate("strings.xml", text, code=2)
    assert words in translate.said
