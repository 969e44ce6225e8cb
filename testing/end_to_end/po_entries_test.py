"""Each entry of a PO file is filled as gettext needs it."""

import gettext
import re

import icu
import pytest

from testing.support.catalogues import (
    HEADER,
    FileTranslator,
    compiled,
    entry,
    plural,
    po_header,
    umlauts,
)

TEMPLATE = "#, fuzzy\n" + po_header("", "nplurals=INTEGER; plural=EXPRESSION;")
FILES = plural("%d file was found", "%d files were found")
MACHINE = "# Translated by a machine."


@pytest.fixture
def translate(tmp_path):
    return FileTranslator(tmp_path)


def categories(language):
    """For each number, the place of its form among CLDR's."""
    rules = icu.PluralRules.forLocale(icu.Locale(language))
    names = [rules.select(n) for n in range(300)]
    order = [x for x in ("zero", "one", "two", "few", "many", "other") if x in names]
    return tuple(order.index(x) for x in names)


def test_a_template_gets_the_rule_of_any_language(translate, tmp_path):
    locales = [x for x in icu.Locale.getAvailableLocales() if len(x) == 2]
    languages = {categories(x): x for x in sorted(locales, reverse=True)}
    languages[categories("ja")] = "ja"  # And not one that CLDR has no rule for.
    assert len(languages) > 15
    for forms, language in languages.items():
        text = translate("a.pot", TEMPLATE + FILES, into=language)
        header = compiled(text, tmp_path).info()
        rule = gettext.c2py(header["plural-forms"].split("plural=")[1].rstrip(";"))
        assert (header["language"], tuple(map(rule, range(300)))) == (language, forms)
        assert "fuzzy" not in text
        shown = [int(x.split()[0]) for x in translate.sent]
        assert list(map(rule, shown)) == sorted(set(forms))


@pytest.mark.parametrize(
    "header",
    [
        "",
        po_header("en"),
        po_header(""),
        re.sub('"(Plural|Content).*\n', "", po_header("ro")),
        po_header("ro", 'nplurals=INTEGER; "\n"plural=EXPRESSION;'),
    ],
)
def test_the_header_is_completed(translate, tmp_path, header):
    catalogue = compiled(translate("a.po", header + FILES, into="ro"), tmp_path)
    assert (catalogue.charset(), catalogue.info()["language"]) == ("UTF-8", "ro")
    assert [catalogue.plural(n) for n in (1, 19, 20)] == [0, 1, 2]


def test_a_rule_that_people_wrote_stays_or_is_refused(translate):
    own = po_header("ro", "nplurals=2; plural=!(n%7==1);")
    assert translate("a.po", own + FILES, into="ro").startswith(own)
    for rule in ["nplurals=2; plural=n !!= 1;", "nplurals=2; plural=n;"]:
        translate("a.po", po_header("ro", rule) + FILES, into="ro", code=2)
        assert "Plural-Forms is malformed" in translate.said


@pytest.mark.parametrize(
    ("language", "singular", "read", "form"),
    [
        ("de", "One dog runs", "One dog runs", "One dög rüns"),
        ("fr", "One dog runs", "1 dog runs", "%d dög rüns"),
        ("ru", "A dog runs", "1 dog runs", "%d dög rüns"),
        ("ru", "The dog runs", "21 dogs run", "%d dögs rün"),
        ("ja", "%d dog runs", "23 dogs run", "%d dögs rün"),
    ],
)
def test_a_form_that_serves_several_numbers_has_the_count(
    translate, tmp_path, language, singular, read, form
):
    text = translate("a.pot", TEMPLATE + plural(singular, "%d dogs run"), into=language)
    assert translate.sent[0] == read
    assert compiled(text, tmp_path).ngettext(singular, "", 1) == form


def test_an_entry_is_fuzzy_only_with_a_warning(translate):
    def draft(*comments, flags='#, fuzzy, c-format\n#| msgid "Old"\n'):
        return "# Mine.\n" + "".join(f"{x}\n" for x in comments) + "#: a.c:1\n" + flags

    source = "You have 17 days for %s"
    old = HEADER + entry(source, "Entwurf %s", draft())
    earlier = '# Earlier translation: "Entwurf %s"'
    sound = draft(earlier, MACHINE, flags="#, c-format\n")
    assert translate("a.po", old) == HEADER + entry(
        source, "Yöü häve 17 däys för %s", sound
    )
    assert translate.said == ""

    text = translate("a.po", old, model=lambda x: umlauts(x).replace("17", "18"))
    marked = draft(earlier, MACHINE + " Check: numbers.")
    assert text == HEADER + entry(source, "Yöü häve 18 däys för %s", marked)
    again = translate("a.po", text)
    assert (again.count(MACHINE), "fuzzy" in again) == (1, False)


def test_a_warning_names_the_entry_and_its_line_in_the_input(translate):
    template = entry("Open") + entry("Wait 17 days", before='msgctxt "door"\n')
    old = HEADER + entry("Open", "Auf", "# One.\n# Two.\n")
    text = translate("a.pot", template, old=old, model=lambda _: "Warte 18 Tage")
    assert "a.pot line 5 (door: Wait 17 days)" in translate.said
    assert '#, fuzzy\nmsgctxt "door"' in text


@pytest.mark.parametrize(
    ("flag", "source", "answer", "expected"),
    [
        ("c", "%s had %d", "{1} hatte {0}", "%2$d hatte %1$s"),
        ("c", "%d percent", "{0} % weg", "%d %% weg"),
        ("no-c", "Ten percent", "Zehn % weg", "Zehn % weg"),
        ("python", "%(a)s had %(b)d", "{1} hatte {0}", "%(b)d hatte %(a)s"),
        ("python-brace", "{a} had {b:d}", "{1} {{hatte {0}", "{b:d} {{hatte {a}"),
        ("java", "{0} has it", "l'{0} hat es", "l''{0} hat es"),
        ("qt", "%1 had %2", "{1} hatte {0}", "%2 hatte %1"),
        ("lisp", "Open it", "Öffne es", "Öffne es"),
    ],
)
def test_a_flag_chooses_the_syntax(translate, tmp_path, flag, source, answer, expected):
    def model(text):
        return answer.format(*re.findall(r"\b[A-Z]\b|\d+", text))

    text = HEADER + entry(source, "", f"#, {flag}-format\n")
    result = translate("a.po", text, model=model)
    assert compiled(result, tmp_path).gettext(source) == expected
    assert "fuzzy" not in result


def test_what_gettext_would_refuse_stays_the_source(translate, tmp_path):
    text = HEADER + entry("Open ~a now", "", "#, lisp-format\n")
    result = translate("a.po", text, model=lambda x: umlauts(x) + " ~d")
    assert compiled(result, tmp_path).gettext("Open ~a now") == "Open ~a now"
    assert "#, fuzzy, lisp-format" in result


def test_a_hard_wrapped_message_is_one_sentence(translate, tmp_path):
    source = "The bag is very heavy and\nhard to carry.\nOpen it.\n"
    text = translate("a.po", HEADER + entry(source.replace("\n", "\\n")))
    assert translate.sent == ["The bag is very heavy and hard to carry.", "Open it."]
    assert compiled(text, tmp_path).gettext(source).count("\n") == 3


def test_many_references_are_kept(translate):
    references = "".join(f"#: file{i}.c:{i}\n" for i in range(50_000))
    text = translate("a.po", HEADER + entry("Save", "", references))
    assert text == HEADER + entry("Save", "Säve", references)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (plural("a", "b", *[""] * 101), "limit of 100 forms"),
        ('domain "a"\n' * 101, "limit of 100 domains"),
        ('msgid ""\nmsgstr ""\n' * 400_001, "limit of 400000 entries"),
    ],
    ids=["forms", "domains", "entries"],
)
def test_past_a_limit_a_file_is_refused(translate, body, words):
    translate("a.po", HEADER + body, code=2)
    assert words in translate.said
