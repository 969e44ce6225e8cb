"""Translating an XLIFF file keeps what people wrote, and translates only the rest."""

import random
import re
import xml.etree.ElementTree as ET

import pytest

from testing.support.catalogues import unit, xliff
from testing.support.programs import lines, tokendrop

RUNS, SLEEPS, SINGS = "A dog runs.", "A man sleeps.", "A woman sings."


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
