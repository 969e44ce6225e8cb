"""Whole catalogues, when the model copies, answers as people did, or scrambles."""

import gettext
import json
import random
import re
import xml.etree.ElementTree as ET
from pathlib import Path
from xml.sax.saxutils import escape

import django
import icu
import pytest
from translate.storage import po

from testing.support.catalogues import (
    HEADER,
    FileTranslator,
    compiled,
    entry,
    resources,
    string,
    unit,
    xliff,
)

PYTHON_FIELD = r"%(?:\(\w+\))?[sdr]|\{\w*\}"
SUBJECTS = ["The dog", "Don't say a cat", '"A man" & a boy', "100% of them"]


def messages(variables, pairs, escaped=str):
    """Seeded sentences, each with its own number, of all `variables` and a pair."""
    chance, made = random.Random(len(variables)), []
    for i in range(40):
        start, end = chance.choice(pairs)
        first, second = variables
        subject = escaped(chance.choice(SUBJECTS))
        made.append(
            f"{subject} gave {first} to {start}the old man{end} in room {900 + i}"
            + chance.choice([f" for {second} days.", f". It was {second} days ago"])
        )
    return made


HTML = [("", ""), ("<b>", "</b>"), ('<a href="/a">', "</a>")]


def in_po(sources, targets):
    def quoted(text):
        return json.dumps(text)[1:-1]

    return HEADER + "".join(
        entry(quoted(source), quoted(target), "#, c-format\n")
        for source, target in zip(sources, targets, strict=True)
    )


def printf(text):
    return text.replace("%", "%%")


def android(text):
    return escape(printf(text)).replace("'", r"\'").replace('"', r"\"")


PO = messages(["%s", "%d"], HTML, printf)
ICU = messages(["{who}", "{n, plural, one {# or so} other {# or more}}"], HTML[:2])
I18NEXT = messages(["{{who}}", "{{count, number}}"], [*HTML, ("<0>", "</0>")])
ANDROID = messages(['<xliff:g id="a">%1$s</xliff:g>', "%2$d"], HTML, android)
ESCAPED = ("&lt;i&gt;", "&lt;/i&gt;")
XLIFF = {
    1: messages(
        ['<x id="1"/>', '<ph id="2">%d</ph>'],
        [('<g id="3">', "</g>"), ('<bx id="3"/>', '<ex id="3"/>'), ESCAPED],
        escape,
    ),
    2: messages(
        ['<ph id="1"/>', '<ph id="2" equiv="%d"/>'],
        [('<pc id="3">', "</pc>"), ('<sc id="3"/>', '<ec startRef="3"/>'), ESCAPED],
        escape,
    ),
}


def in_xliff(v):
    return xliff(v, "".join(unit(v, i, x) for i, x in enumerate(XLIFF[v])))


FILES = {
    "a.po": in_po(PO, [""] * len(PO)),
    "1.xlf": in_xliff(1),
    "2.xlf": in_xliff(2),
    "a.json": json.dumps({"a": dict(enumerate(I18NEXT))}, indent="\t"),
    "a.arb": json.dumps(dict(enumerate(ICU)), indent=1),
    "strings.xml": resources("".join(string(i, x) for i, x in enumerate(ANDROID))),
}


@pytest.fixture
def translate(tmp_path):
    return FileTranslator(tmp_path)


def without_marks(text):
    marks = [
        r"# Translated by a machine.*\n|fuzzy, ",
        r' (state|state-qualifier|subState)="[\w:-]+"',
        r"<!-- Needs review.*?-->\s*",
        r',\s*"@\d+": \{"x-needs-review".*?\}',
    ]
    return re.sub("|".join(marks), "", text)


@pytest.mark.parametrize("name", FILES)
def test_a_copying_model_gives_the_file_back(translate, name):
    expected = re.sub(
        "<source>(.*?)</source>", r"\g<0><target>\1</target>", FILES[name]
    )
    if name == "a.po":
        expected = in_po(PO, PO)
    assert without_marks(translate(name, FILES[name], model=str)) == expected
    assert len(translate.sent) >= 40


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("way", ["crlf", "cr", "mark", "utf-16", "capitals"])
def test_a_file_saved_another_way_gives_the_same(translate, name, way):
    text, expected = FILES[name], translate(name, FILES[name])
    end = {"crlf": "\r\n", "cr": "\r"}.get(way, "\n")
    encoding = {"mark": "utf-8-sig", "utf-16": "utf-16"}.get(way, "utf-8")
    if way == "capitals":
        name = name.upper()
    result = translate(name, text.replace("\n", end).encode(encoding))
    assert result.removeprefix("\ufeff") == expected.replace("\n", end)


def django_catalogue(language):
    folder = Path(django.__file__).parent / "conf/locale" / language
    return (folder / "LC_MESSAGES/django.po").read_text()


def forms(message):
    return [str(x) for x in getattr(message, "strings", [message])]


def units(text):
    parsed = po.pofile.parsestring(text.encode()).units
    return [x for x in parsed if not x.isheader() and not x.isobsolete()]


class Translators:
    """Answers with what people wrote, in which it puts the model's stand-ins."""

    def __init__(self, text):
        rule = re.search("plural=(.*?);", text.replace('"\n"', ""))[1]
        self.form_of, self.known = gettext.c2py(rule), []
        for x in units(text):
            for source in forms(x.source) if x.istranslated() else []:
                parts = re.split(PYTHON_FIELD, source.strip())
                pattern = re.compile(r"([A-Z]|\d+)".join(map(re.escape, parts)))
                self.known.append((pattern, source, forms(x.target)))

    def answers(self, text):
        found = set()
        for pattern, source, targets in self.known:
            if match := pattern.fullmatch(text):
                names = re.findall(PYTHON_FIELD, source)
                shown = dict(zip(names, match.groups(), strict=True))
                counts = [int(x) for x in match.groups() if x.isdigit()] or [1]
                form = self.form_of(counts[0]) if len(targets) > 1 else 0
                found.add(self.filled(targets[form], shown).strip())
        return found

    @staticmethod
    def filled(target, shown):
        return re.sub(PYTHON_FIELD, lambda x: shown.get(x[0], x[0]), target)


@pytest.mark.parametrize("language", ["de", "fr", "ro"])
def test_what_people_wrote_for_django_is_not_changed(translate, language):
    text = django_catalogue(language)
    people = Translators(text)

    def model(source):
        answers = people.answers(source)
        if len(answers) == 1:
            return answers.pop()
        return f"{source} ¿unclear"  # Such as "May", which has three contexts.

    result = translate("a.po", text, "--replace-translated", into=language, model=model)
    compared = 0
    for theirs, ours in zip(units(text), units(result), strict=True):
        if theirs.istranslated() and "¿" not in "".join(forms(ours.target)):
            compared += 1
            # No number below 1000 has French's form for millions.
            pairs = list(zip(forms(theirs.target), forms(ours.target), strict=True))
            for a, b in pairs[:: 2 if language == "fr" else 1]:
                assert a.strip() == b.strip()
    assert compared > 0.85 * sum(x.istranslated() for x in units(text))


class Scrambler:
    """Damages some sentences, and notes the rooms of those that lose a number."""

    def __init__(self, seed):
        self.seed, self.damaged = seed, set()

    def __call__(self, text):
        chance = random.Random(f"{self.seed} {text}")
        words = text.replace("o", "ö").split()
        signs = ["%", "%s", "{", "}", "'", '"', "<b>", "</a>", "&", "\\", "]]>", "#"]
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(words))
            words[at : at + 1] = chance.choice(
                [[words[at]] * 2, [chance.choice(signs), words[at]], ["ü"]]
            )
        if chance.random() < 0.3:
            chance.shuffle(words)
        answer = " ".join(words)
        room = re.search(r"\b9\d\d\b", text)
        if room and room[0] not in answer:
            self.damaged.add(int(room[0]) - 900)
        return answer


def codes(element):
    return sorted((x.tag, sorted(x.attrib.items())) for x in element.iterfind(".//*"))


def read_po(text, translate):
    compiled(text, translate.folder)
    return [x.isfuzzy() for x in units(text)]


def read_xliff(text, _):
    found = []
    for x in [x for x in ET.fromstring(text).iter() if x.tag.endswith("unit")]:
        source, target = x.find(".//{*}source"), x.find(".//{*}target")
        assert codes(source) == codes(target)
        names = " ".join(code.tag.split("}")[1] for code in target.iter())
        assert not re.search("ex.*bx|ec.*sc", names)
        found.append(b"needs-review" in ET.tostring(x))
    return found


def read_arb(text, _):
    found = json.loads(text)
    for i in range(len(ICU)):
        message = icu.MessageFormat(found[str(i)], icu.Locale("de"))
        values = [icu.Formattable("Ann"), icu.Formattable(5)]
        assert "Ann" in message.format(["who", "n"], values)
    return [f"@{i}" in found for i in range(len(ICU))]


def read_i18next(text, translate):
    found = json.loads(text)["a"]
    assert list(found) == [str(i) for i in range(len(I18NEXT))]
    assert all(x.count("{{who}}") == 1 for x in found.values())
    return [f"(a.{i})" in translate.said for i in found]


def read_android(text, _):
    found = []
    for x in ET.fromstring(text):
        typed = "".join(x.itertext())
        assert not re.search("['\"]", re.sub(r"\\.", "", typed))
        assert sorted(re.findall("%[^%]{0,3}", typed.replace("%%", ""))) == [
            "%1$s",
            "%2$d",
        ]
        found.append(f'-->\n    <string name="{x.get("name")}"' in text)
    return found


READERS = [read_po, read_xliff, read_xliff, read_i18next, read_arb, read_android]


@pytest.mark.parametrize(("name", "read"), list(zip(FILES, READERS, strict=True)))
def test_a_scrambling_model_breaks_no_file(translate, name, read):
    for seed in range(3):
        model = Scrambler(seed)
        marks = read(translate(name, FILES[name], model=model), translate)
        assert model.damaged
        assert model.damaged <= {i for i, is_marked in enumerate(marks) if is_marked}
