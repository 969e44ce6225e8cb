"""Translating a catalogue keeps what people wrote, and sends only the rest."""

import random
import re
import subprocess
import xml.etree.ElementTree as ET

import pytest
from translate.storage import po

from testing.support.programs import lines, refusal, run, tokendrop

HEADER = r"""# German for the shop.
# Checked by the team, 2025.
msgid ""
msgstr ""
"Project-Id-Version: shop 1.0\n"
"Last-Translator: A. Muster <a@example.com>\n"
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"
"""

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


def entry(source, target="", before=""):
    return f'\n{before}msgid "{source}"\nmsgstr "{target}"\n'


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
    assert plural("a", "as", "x", "AS", "z") in text
    assert '"w"' + plural("b", "bees", "B", "BEES", "BEES") in text
    assert plural("c", "cs", "C", "CS", "CS") in text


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


RUNS, SLEEPS, SINGS = "A dog runs.", "A man sleeps.", "A woman sings."


def xliff(version, body, header=""):
    if version == 1:
        return (
            '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
            '<file original="ui" source-language="en" target-language="de">'
            f"{header}<body>{body}\n</body></file></xliff>\n"
        )
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" '
        f'srcLang="en" trgLang="de">\n<file id="f">{header}{body}\n</file></xliff>\n'
    )


def unit(version, name, source, target=None, state="final", note="", key=""):
    key = key and f' {"resname" if version == 1 else "name"}="{key}"'
    note = note and f"<note>{note}</note>"
    if version == 1:
        approved = ' approved="yes"' * (target is not None and state == "final")
        state = state.replace("initial", "new")
        target = f'<target state="{state}">{target}</target>' if target else ""
        pair = f"<source>{source}</source>{target}{note}"
        return f'\n  <trans-unit id="{name}"{key}{approved}>{pair}</trans-unit>'
    state = f' state="{state}"' if target else ""
    target = f"<target>{target}</target>" if target else ""
    pair = f"<segment{state}><source>{source}</source>{target}</segment>"
    notes = note and f"<notes>{note}</notes>"
    return f'\n  <unit id="{name}"{key}>{notes}{pair}</unit>'


def with_code(version, text, code):
    """`text`, a unit, with a code that stands for `code` in the place of "@"."""
    if version == 1:
        return text.replace("@", f'<x id="1" equiv-text="{code}"/>')
    data = f'<originalData><data id="d1">{code}</data></originalData><segment'
    return text.replace("@", '<ph id="1" dataRef="d1"/>').replace("<segment", data, 1)


def facts(text):
    """By id, what a template says of each unit, its notes and its target."""
    found = {}
    for x in [x for x in ET.fromstring(text).iter() if x.tag.endswith("unit")]:
        assert x.get("id") not in found
        source = x.find(".//{*}source")
        codes = [code.attrib for code in source], x.findtext(".//{*}data")
        said = x.get("resname", x.get("name")), "".join(source.itertext()), codes
        notes = {note.text for note in x.iterfind(".//{*}note")}
        found[x.get("id")] = said, notes, x.findtext(".//{*}target")
    return found


def targets(text):
    """The ids and the targets, in order. No id may occur twice."""
    units = [x for x in ET.fromstring(text).iter() if x.tag.endswith("unit")]
    found = {x.get("id"): x.findtext(".//{*}target") for x in units}
    assert len(found) == len(units)
    return list(found.items())


@pytest.fixture(scope="module")
def german(system):
    sources = [RUNS, SLEEPS, SINGS]
    output = tokendrop("translate", *system, stdin="\n".join(sources))
    return dict(zip(sources, lines(output), strict=True))


@pytest.fixture
def update_xliff(system, tmp_path):
    def update(template, existing, *flags):
        source, output = tmp_path / "new.xlf", tmp_path / "de.xlf"
        source.write_text(template)
        output.write_text(existing)
        tokendrop("translate", *system, "--input", source, "--output", output, *flags)
        return output.read_text()

    return update


@pytest.mark.parametrize("v", [1, 2])
class TestXliff:
    def test_a_reviewed_target_is_kept_or_loses_its_state(
        self, update_xliff, german, v
    ):
        reviewed = xliff(v, unit(v, "a", RUNS, "Ein Köter rennt."))
        assert update_xliff(reviewed, "") == reviewed
        text = update_xliff(reviewed, "", "--replace-translated")
        assert targets(text) == [("a", german[RUNS])]
        assert "final" not in text
        assert 'approved="yes"' not in text

    def test_an_unfinished_target_is_translated_once(self, update_xliff, german, v):
        copy = unit(v, "a", RUNS, RUNS, "initial")
        draft = unit(v, "b", SLEEPS, "Ein Herr -- ruht.", "initial")
        text = update_xliff(xliff(v, copy + draft), "", "--keep-translated")
        assert targets(text) == [("a", german[RUNS]), ("b", german[SLEEPS])]
        assert "<!-- Earlier: Ein Herr -&#45; ruht. -->" in text
        edited = text.replace(german[RUNS], "Ein Köter rennt.")
        assert update_xliff(edited, "") == edited

    def test_an_update_keeps_all_and_adds_the_new(self, update_xliff, german, v):
        kept = unit(v, "a", "It&apos;s\n here.", "Es ist da.", note="Keep it short.")
        gone = unit(v, "g", "Gone.", "Fort.")
        changed = unit(v, "c", "A man rests.", "Ein Herr ruht.", note="Polite.")
        old = xliff(v, kept + gone + changed, "<!-- Reviewed in May. -->")
        template = unit(v, "n", RUNS) + unit(v, "a", "It's here.")
        template += f'<group id="more">{unit(v, "m", SINGS)}</group>'
        template = xliff(v, template + unit(v, "c", SLEEPS))
        text = update_xliff(template, old)
        assert targets(text) == [
            ("n", german[RUNS]),
            ("a", "Es ist da."),
            ("m", german[SINGS]),
            ("c", german[SLEEPS]),
        ]
        for part in [kept, gone.strip(), changed.strip(), "<!-- Reviewed in May. -->"]:
            assert part in text
        assert update_xliff(template, text) == text
        back = unit(v, "g", "Gone.") + unit(v, "c", "A man rests.")
        text = update_xliff(xliff(v, back), text)
        assert targets(text) == [("g", "Fort."), ("c", "Ein Herr ruht.")]
        assert all(part in text for part in [gone, changed])

    def test_translations_follow_units_that_are_numbered_anew(self, update_xliff, v):
        words = [("One", "Eins"), ("Two", "Zwei"), ("Three", "Drei")]
        old = "".join(unit(v, i, *pair) for i, pair in enumerate(words))
        template = unit(v, 0, "Two") + unit(v, 1, "Three")
        text = update_xliff(xliff(v, template), xliff(v, old))
        assert targets(text) == [("0", "Zwei"), ("1", "Drei")]
        assert "Eins" in text

    def test_like_sources_that_are_numbered_anew_keep_their_order(
        self, update_xliff, v
    ):
        old = unit(v, 1, "Open", "Öffnen") + unit(v, 2, "Open", "Geöffnet")
        new = xliff(v, unit(v, 2, "Open") + unit(v, 3, "Open"))
        text = update_xliff(new, xliff(v, old))
        assert targets(text) == [("2", "Öffnen"), ("3", "Geöffnet")]
        assert text.count("needs-review") == 2
        assert update_xliff(new, text) == text

    def test_a_name_counts_before_an_id(self, update_xliff, v):
        def both(first, *words):
            menu = unit(v, first, "Open", *words[:1], key="menu.open")
            return xliff(v, menu + unit(v, first + 1, "Open", *words[1:], key="shop"))

        words = ["Öffnen", "Geöffnet"]
        assert update_xliff(both(2), both(1, *words)) == both(2, *words)

    @pytest.mark.parametrize(
        ("old", "new"),
        [(("1", "menu"), ("1", "shop")), (("menu", ""), ("shop", "")), ("1", "2")],
    )
    def test_what_may_be_another_message_needs_review(self, update_xliff, v, old, new):
        old = unit(v, old[0], "Open", "Öffnen", key="".join(old[1:]))
        new = xliff(v, unit(v, new[0], "Open", note="A door.", key="".join(new[1:])))
        text = update_xliff(new, xliff(v, old))
        assert facts(text) == {k: (*x[:2], "Öffnen") for k, x in facts(new).items()}
        assert "needs-review" in text
        assert not re.search('final|approved="yes"', text.split("-->")[1])
        assert update_xliff(new, text) == text

    @pytest.mark.parametrize("draft", [None, RUNS])
    def test_a_finished_input_beats_a_machines_output(self, update_xliff, v, draft):
        machines = update_xliff(xliff(v, unit(v, "a", RUNS, draft, "initial")), "")
        finished = unit(v, "a", RUNS, "Ein Köter rennt.")
        text = update_xliff(xliff(v, finished), machines)
        assert targets(text) == [("a", "Ein Köter rennt.")]
        assert finished in text
        assert update_xliff(machines, text) == text

    def test_a_code_that_stands_for_something_else_is_a_change(self, update_xliff, v):
        old = xliff(v, with_code(v, unit(v, "a", "Hi @", "Servus @"), "{name}"))
        new = xliff(v, with_code(v, unit(v, "a", "Hi @"), "{user}"))
        assert update_xliff(new.replace("{user}", "{name}"), old) == old
        before, live = update_xliff(new, old).split("-->")
        assert "Servus" in before
        assert "{user}" in live
        assert not re.search("{name}|final", live)

    def test_a_templates_notes_are_renewed(self, update_xliff, v):
        def noted(line, meaning, target=None, mine=""):
            role = "from" if v == 1 else "category"
            notes = f'<note {role}="location">{line}</note>'
            notes += f'<note {role}="meaning">{meaning}</note>{mine}'
            text = unit(v, "a", "Open", target, note="-")
            return xliff(v, text.replace("<note>-</note>", notes))

        old = noted("a.c:1", "Verb", "Auf", "<note>Mine.</note>")
        text = update_xliff(noted("a.c:2", "A verb"), old)
        assert facts(text)["a"][1:] == ({"a.c:2", "A verb", "Mine."}, "Auf")

    def test_a_file_that_has_left_comes_back(self, update_xliff, v):
        old = xliff(v, unit(v, "a", "Gone.", "Fort -- weg.<!-- Sure? -->"))
        other = (
            xliff(v, unit(v, "b", RUNS)).replace('"ui"', '"x"').replace('"f"', '"x"')
        )
        text = update_xliff(other, old)
        assert list(facts(text)) == ["b"]
        text = update_xliff(xliff(v, unit(v, "a", "Gone.")), text)
        assert targets(text) == [("a", "Fort -- weg.")]

    def test_the_units_are_always_the_inputs(self, update_xliff, v):
        def message(number, key, source, code, target=None, note=""):
            text = unit(v, number, f"{source} @", target, note=note, key=key)
            return with_code(v, text, code)

        def draw(key):
            return key, chance.choice(["Open", "Shut"]), chance.choice(["{a}", "{b}"])

        chance = random.Random(v)
        written = {draw(f"k{i}"): f"Wort {i}! " for i in range(8)}
        body = [message(i, *x, written[x] + "@") for i, x in enumerate(written)]
        text = xliff(v, "".join(body))
        for step in range(25):
            pool = {x[0]: x for x in written if chance.random() < 0.7}
            keys = chance.sample(range(10), 6)
            chosen = [pool.get(f"k{i}") or draw(f"k{i}") for i in keys]
            notes = [chance.choice(["", f"Note {step}"]) for _ in chosen]
            body = [message(i, *x, note=notes[i]) for i, x in enumerate(chosen)]
            template = xliff(v, "".join(body))
            text = update_xliff(template, text)
            found, wanted = facts(text), facts(template)
            assert found.keys() == wanted.keys()
            for number, (said, notes, target) in found.items():
                assert said == wanted[number][0]
                assert notes >= wanted[number][1]
                assert target == written.get(chosen[int(number)], target)
            assert all(words in text for words in written.values())
        assert update_xliff(template, text) == text

    def test_no_run_of_templates_loses_a_translation(self, update_xliff, v):
        chance = random.Random(v)
        text = xliff(v, "".join(unit(v, i, f"No {i}", f"Nr. {i}!") for i in range(9)))
        for _ in range(10):
            ids, sources = (chance.sample(range(12), 7) for _ in range(2))
            sources[:4] = ids[:4]
            parts = [unit(v, i, f"No {n}") for i, n in zip(ids, sources, strict=True)]
            first, last = sorted(chance.sample(range(8), 2))
            parts.insert(last, "</group>")
            parts.insert(first, f'<group id="g{chance.randrange(2)}">')
            text = update_xliff(xliff(v, "".join(parts)), text)
            found = dict(targets(text))
            assert all(found[str(i)] for i in ids)
            assert all(f"Nr. {i}!" in text for i in range(9))
            assert max(text.count(f'<group id="g{i}"') for i in range(2)) <= 1


def test_only_the_changed_segment_of_a_unit_is_translated(update_xliff, german):
    def segments(*pairs):
        parts = [re.search("<segment.*</segment>", unit(2, "", *x))[0] for x in pairs]
        return f'<unit id="a">{"".join(parts)}</unit>'

    old = segments(("Gone. ", "Fort. "), (RUNS, "Ein Köter rennt."))
    new = xliff(2, segments((RUNS + " ",), (SLEEPS,)))
    text = update_xliff(new, xliff(2, old))
    found = [
        (x.get("state"), x.findtext("{*}source"), x.findtext("{*}target"))
        for x in ET.fromstring(text).iterfind(".//{*}segment")
    ]
    assert found == [
        ("final", RUNS + " ", "Ein Köter rennt. "),
        (None, SLEEPS, german[SLEEPS]),
    ]
    assert old in text
    assert update_xliff(new, text) == text


def catalogue(kind, language, target="", draft=False):
    """RUNS alone, in PO or in a version of XLIFF."""
    if kind == "po":
        flags = "#, fuzzy\n" * draft
        return HEADER.replace(": de", f": {language}") + entry(RUNS, target, flags)
    text = xliff(kind, unit(kind, "a", RUNS, target or None, "initial"))
    if not draft:
        text = re.sub(' state="[a-z]+"', "", text)
    return re.sub(r'( \S+)="de"', rf'\1="{language}"' if language else "", text)


@pytest.mark.parametrize("kind", ["po", 1, 2])
class TestLanguages:
    @pytest.fixture
    def into(self, kind, system, tmp_path):
        """Gives the output. Without `given`, that is also the input."""

        def into(given, existing, *flags, code=0, system=system):
            suffix = "po" if kind == "po" else "xlf"
            source, output = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
            source.write_text(given or "")
            output.write_text(existing)
            files = ["--input", source if given else output, "--output", output]
            done = run("tokendrop", "translate", *system, *files, *flags, code=code)
            into.said = done.stderr
            assert code == 0 or output.read_text() == existing
            return output.read_text()

        return into

    @pytest.mark.parametrize("flags", [[], ["--replace-translated"]])
    @pytest.mark.parametrize("held", [[], ["Un chien."], ["Un chien.", True]])
    def test_a_file_for_french_never_gets_german(self, into, kind, held, flags):
        french = catalogue(kind, "fr", *held)
        into(french, "", *flags, code=2)
        assert "asks for fr" in into.said
        for given in [catalogue(kind, ""), None]:
            into(given, french, "--target-lang", "de", *flags, code=2)
            assert "translations into fr" in into.said

    def test_the_inputs_language_is_asked_for(self, into, kind, t5_small):
        model = ["--model", t5_small]
        french = tokendrop("translate", *model, "--target-lang", "fr", stdin=RUNS)
        assert french.startswith("Un chien")
        text = into(catalogue(kind, "fr"), "", system=model)
        assert text == catalogue(kind, "fr", french.strip())

    def test_a_flag_relabels_only_an_input_that_loses_nothing(self, into, kind, german):
        flags, expected = ["--target-lang", "de"], catalogue(kind, "de", german[RUNS])
        assert into(catalogue(kind, "fr"), "", *flags) == expected
        french = catalogue(kind, "fr", "Un chien.")
        assert into(french, "", *flags, "--replace-translated") == expected
        into(french, "", *flags, code=2)
        into(catalogue(kind, "fr", "Un chien.", draft=True), "", *flags, code=2)

    @pytest.mark.parametrize("flags", [[], ["--target-lang", "de"]])
    def test_the_sources_language_makes_a_template(self, into, kind, german, flags):
        expected = catalogue(kind, "de", german[RUNS])
        for given in [("en", RUNS), ("en", "A dog is running."), ("", RUNS)]:
            assert into(catalogue(kind, *given), "", *flags) == expected
            assert into(catalogue(kind, *given), expected, *flags) == expected
        into(None, catalogue(kind, "en", "A dog is running."), *flags, code=2)
        deliberate = catalogue(kind, "de", RUNS)
        assert into(deliberate, "", *flags) == deliberate

    def test_an_output_gets_its_language(self, into, kind):
        text = into(catalogue(kind, ""), catalogue(kind, "", "Ein Köter."))
        assert text == catalogue(kind, "de", "Ein Köter.")

    def test_regions_are_kept_apart(self, into, kind):
        swiss = catalogue(kind, "de-CH", "Ein Köter.")
        assert into(catalogue(kind, ""), swiss, "--target-lang", "de") == swiss
        into(catalogue(kind, ""), swiss, "--target-lang", "de_AT", code=2)
        assert "translations into de-CH" in into.said
        austrian = catalogue(kind, "de-AT", "Ein Hunderl.")
        into(austrian, swiss, "--target-lang", "de", code=2)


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
