"""Translating a PO file keeps what people wrote, and sends only the rest."""

import random
import subprocess

import pytest
from translate.storage import po

from testing.support.catalogues import HEADER, entry
from testing.support.programs import lines, refusal, run, tokendrop

TEMPLATE_HEADER = r"""# SOME DESCRIPTIVE TITLE.
#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
"""

REVIEWED = """
# Legal wants "Rechnung" here.
#: shop.c:10
msgid "The bill is due on Friday."
msgstr ""
"Die Rechnung ist "
"am Freitag fällig."

#: shop.c:11
msgctxt "door"
msgid "Open"
msgstr "Offen"

#: shop.c:12
#, c-format
msgid "%d item"
msgid_plural "%d items"
msgstr[0] "%d Artikel"
msgstr[1] "%d Artikel insgesamt"
"""

UNCHANGED = """
#: shop.c:10
msgid "The bill is due on Friday."
msgstr ""

#: shop.c:11
msgctxt "door"
msgid "Open"
msgstr ""

#: shop.c:12
#, c-format
msgid "%d item"
msgid_plural "%d items"
msgstr[0] ""
msgstr[1] ""
"""

NEW = ["The house is small.", "Thank you very much.", "Where is the station?"]


@pytest.fixture
def update(tmp_path):
    """Translates into capitals. Gives the new catalogue, and the texts sent."""

    def update(template, existing, *flags, code=0):
        source, output, sent = (tmp_path / x for x in ("new.pot", "de.po", "sent"))
        sent.write_text("")
        if existing is not None:
            output.write_bytes(existing.encode())
        if template is None:
            source = output
        else:
            source.write_bytes(template.encode())
        engine = ["--command", f"sed -e 'w {sent}' -e 's/.*/\\U&/'"]
        files = ["--input", source, "--output", output, "--target-lang", "de"]
        update.said = run(
            "tokendrop", "translate", *engine, *files, *flags, code=code
        ).stderr
        if code == 0:
            subprocess.run(["msgfmt", "-o", tmp_path / "de.mo", output], check=True)
        return output.read_bytes().decode(), [x for x in lines(sent.read_text()) if x]

    return update


def test_a_reviewed_catalogue_survives_an_update_with_t5_small(t5_small, tmp_path):
    template, output = tmp_path / "new.pot", tmp_path / "de.po"
    template.write_text(TEMPLATE_HEADER + UNCHANGED + "".join(map(entry, NEW)))
    output.write_text(HEADER + REVIEWED)
    model = ["translate", "--model", t5_small, "--target-lang", "de"]
    done = run("tokendrop", *model, "--input", template, "--output", output)
    german = lines(tokendrop(*model, stdin="\n".join(NEW)))
    assert german[0] == "Das Haus ist klein."
    assert output.read_text() == HEADER + REVIEWED + "".join(map(entry, NEW, german))
    assert "entries translated: 3; kept: 3" in done.stderr


@pytest.mark.parametrize("flags", [[], ["--keep-translated"]])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_only_new_entries_are_sent_and_a_second_run_changes_nothing(update, flags, end):
    template = TEMPLATE_HEADER + entry(NEW[0]) + UNCHANGED + entry("Open")
    text, sent = update(template, (HEADER + REVIEWED).replace("\n", end), *flags)
    expected = HEADER + entry(NEW[0], NEW[0].upper()) + REVIEWED + entry("Open", "OPEN")
    assert (text, sent) == (expected.replace("\n", end), [NEW[0], "Open"])
    assert update(template, None) == (text, [])


def test_a_catalogue_is_updated_in_place(update):
    text, sent = update(None, HEADER + REVIEWED + entry(NEW[0]))
    assert (text, sent) == (HEADER + REVIEWED + entry(NEW[0], NEW[0].upper()), NEW[:1])


def test_the_input_keeps_its_translations_unless_they_are_to_be_replaced(update):
    assert update(HEADER + REVIEWED, "") == (HEADER + REVIEWED, [])
    text, sent = update(TEMPLATE_HEADER + UNCHANGED, None, "--replace-translated")
    assert len(sent) == 4
    assert text.startswith(HEADER + '\n# Legal wants "Rechnung" here.')
    assert "fällig" not in text


def test_an_entry_that_left_the_template_is_obsolete_until_it_returns(update):
    text, _ = update(TEMPLATE_HEADER + entry(NEW[0]), HEADER + REVIEWED)
    assert '#~ msgctxt "door"\n#~ msgid "Open"\n#~ msgstr "Offen"\n' in text
    assert not any(line.startswith('msgid "Open') for line in lines(text))
    text, sent = update(TEMPLATE_HEADER + UNCHANGED, None)
    assert (text[: len(HEADER + REVIEWED)], sent) == (HEADER + REVIEWED, [])


def test_the_template_gives_places_and_formats_and_the_translator_the_rest(update):
    old = entry("%s", "„%s“", "# Mine.\n#. Old hint.\n#: a.c:1\n#, c-format, no-wrap\n")
    new = entry("%s", "", "#. New hint.\n#: b.py:2\n#, python-format\n")
    both = "# Mine.\n#. New hint.\n#: b.py:2\n#, python-format, no-wrap\n"
    text, _ = update(TEMPLATE_HEADER + new, HEADER + old + "\n# The end.\n")
    assert text == HEADER + entry("%s", "„%s“", both) + "\n# The end.\n"


def test_a_draft_that_is_translated_anew_stays_as_a_comment(update):
    text, sent = update(None, HEADER + entry("Save", "Sichern?", "#, fuzzy\n"))
    assert sent == ["Save"]
    assert '\n# Earlier translation: "Sichern?"\n' in text
    assert 'msgstr "SAVE"' in text
    assert update(None, None)[0] == text


def test_plurals_have_the_catalogues_forms_and_keep_those_that_are_written(update):
    def plural(one, many, *forms):
        texts = "".join(f'msgstr[{i}] "{form}"\n' for i, form in enumerate(forms))
        return f'\nmsgid "{one}"\nmsgid_plural "{many}"\n{texts}'

    header = HEADER.replace("nplurals=2; plural=n != 1", "nplurals=3; plural=n % 3")
    old = plural("a", "as", "x", "", "z") + plural("b", "bs", "u", "v", "w")
    new = plural("a", "as", "", "") + plural("b", "bees", "", "")
    text, _ = update(TEMPLATE_HEADER + new + plural("c", "cs", "", ""), header + old)
    assert plural("a", "as", "x", "A", "z") in text
    assert '"w"' + plural("b", "bees", "BEES", "B", "BEES") in text
    assert plural("c", "cs", "CS", "C", "CS") in text


def test_where_both_files_translate_an_entry_the_outputs_counts(update):
    text, _ = update(HEADER + entry("Open", "Auf"), HEADER + entry("Open", "Offen"))
    assert text == HEADER + entry("Open", "Offen")
    assert "translates otherwise: 1, the first being 'Open'" in update.said


@pytest.mark.parametrize(
    ("existing", "flags", "words"),
    [
        (HEADER.replace(": de", ": fr_CA") + REVIEWED, [], "translations into fr_CA"),
        (HEADER + REVIEWED + "<<<<<<< HEAD\n", [], "cannot update the output"),
        (HEADER + REVIEWED, ["--input-format", "text"], "give --input-format po"),
        (HEADER + REVIEWED, ["--input-format", "xliff"], "XML"),
    ],
    ids=["language", "damaged", "text", "xliff"],
)
def test_an_output_that_cannot_be_updated_is_left_alone(update, existing, flags, words):
    template = TEMPLATE_HEADER + entry("a < b")
    assert update(template, existing, *flags, code=2) == (existing, [])
    assert words in update.said


def test_a_catalogue_that_is_saved_during_the_run_is_not_replaced(tmp_path):
    path = tmp_path / "de.po"
    path.write_text(HEADER + entry("Open"))
    (tmp_path / "engine").write_text("echo '# Saved.' >>de.po; cat")
    args = ["--command", "sh engine", "--input", path, "--output", path]
    said = refusal("tokendrop", "translate", *args, cwd=tmp_path, code=1)
    assert "changed meanwhile" in said
    assert path.read_text() == HEADER + entry("Open") + "# Saved.\n"


def test_a_catalogue_that_is_made_during_the_run_is_not_replaced(tmp_path):
    (tmp_path / "a.pot").write_text(TEMPLATE_HEADER + entry("Open"))
    (tmp_path / "engine").write_text("echo '# Saved.' >de.po; cat")
    args = ["--command", "sh engine", "--input", "a.pot", "--output", "de.po"]
    said = refusal("tokendrop", "translate", *args, cwd=tmp_path, code=1)
    assert "changed meanwhile" in said
    assert (tmp_path / "de.po").read_text() == "# Saved.\n"


@pytest.mark.parametrize("flags", [[], ["--replace-translated"]])
@pytest.mark.parametrize(
    "body", [REVIEWED, REVIEWED + "<<<<<<< HEAD\n", entry("a", "b", "#, fuzzy\n")]
)
def test_lines_of_text_never_replace_a_catalogue(tmp_path, body, flags):
    path = tmp_path / "de.po"
    path.write_text(HEADER + body)
    args = ["translate", "--command", "cat", "--output", path, *flags]
    assert "give --input-format po" in refusal("tokendrop", *args, stdin=UNCHANGED)
    assert path.read_text() == HEADER + body


def test_no_run_of_templates_loses_a_word_of_the_translators(update):
    chance, text, written = random.Random(1), HEADER, {}
    for step in range(12):
        sources = [f"text {i}" for i in chance.sample(range(15), 8)]
        text, sent = update(TEMPLATE_HEADER + "".join(map(entry, sources)), text)
        assert not set(sent) & set(written)
        units = po.pofile.parsestring(text.encode()).units[1:]
        assert [u.source for u in units if not u.isobsolete()] == sources
        found = {u.source: (u.target, u.getnotes("translator")) for u in units}
        assert written.items() <= found.items()
        for source in chance.sample([x for x in sources if x not in written], 1):
            written[source] = (f"Text {step}", f"Note {step}")
            reviewed = entry(source, f"Text {step}", f"# Note {step}\n")
            text = text.replace(entry(source, source.upper()), reviewed)


@pytest.mark.parametrize(
    "header",
    [
        "",
        TEMPLATE_HEADER,
        TEMPLATE_HEADER.replace('"Language: \\n"\n', ""),
        TEMPLATE_HEADER.replace("Language: ", 'Language: "\n"LL'),
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8"\n',
    ],
)
def test_a_catalogue_from_a_template_records_its_language(update, tmp_path, header):
    text, _ = update(header + entry("Open"), None)
    assert po.pofile.parsestring(text.encode()).parseheader()["Language"] == "de"
    assert update(header + entry("Open"), None) == (text, [])
    files = ["--input", tmp_path / "new.pot", "--output", tmp_path / "de.po"]
    flags = ["--command", "cat", "--target-lang", "fr", *files]
    assert "translations into de" in refusal("tokendrop", "translate", *flags)


@pytest.mark.parametrize("existing", ["", HEADER])
@pytest.mark.parametrize("language", ["fr", ""])
def test_no_obsolete_french_comes_back_as_german(update, language, existing):
    gone = '\n#~ msgid "Goodbye"\n#~ msgstr "Au revoir"\n'
    french = HEADER.replace(": de", f": {language}") + entry("Open", "Ouvrir") + gone
    text, _ = update(french, existing, "--replace-translated")
    assert ("Au revoir" in text) == (language == "")
    text, _ = update(TEMPLATE_HEADER + entry("Goodbye"), None)
    assert 'msgid "Goodbye"\nmsgstr "GOODBYE"' in text
