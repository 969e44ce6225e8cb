"""What t5-small makes of catalogues."""

import json
import re

import pytest

from testing.end_to_end.catalogue_models_test import django_catalogue, forms, units
from testing.support.catalogues import (
    HEADER,
    FileTranslator,
    compiled,
    entry,
    plural,
    po_header,
    resources,
    string,
    unit,
    xliff,
)
from testing.support.programs import Server

START = '<x id="START_LINK" ctype="x-a" equiv-text="&lt;a&gt;"/>'
CLOSE = '<x id="CLOSE_LINK" ctype="x-a" equiv-text="&lt;/a&gt;"/>'

# A source, and a pattern for its translation.
PO = {
    "You have been a member of %s for %d years.": r".*seit %2\$d Jahren.* %1\$s.*",
    "The server is at %d.%d.%d.%d now.": r"\D* %d\.%d\.%d\.%d\D*",
    "Version %d.%d is ready.": r"\D*Version %d\.%d \D*",
    "Print Pre&view": "[^&]*&[vV]orschau[^&]*",
    "Close the win_dow": "(?!.*dow)[^_]*_[^_]*",
    "{count, plural, one {You have # new letter.} other {You have # new letters.}}": (
        r"\{count, plural, one \{Sie haben # neue.*\} other \{Sie haben # neue .*\}\}"
    ),
}
XLIFF = {
    "<![CDATA[<p>The shop is <b>closed</b> today.</p>]]>": (
        r"<!\[CDATA\[<p>.* <b>geschlossen</b>\.</p>\]\]>"
    ),
    'Read the &lt;a href="/a" class="b c"&gt;first chapter&lt;/a&gt; today.': (
        '.*&lt;a href="/a" class="b c"&gt;(das )?erste Kapitel&lt;/a&gt;.*'
    ),
    f"You can {START}delete{CLOSE} your account at any time.": (
        f".*{START}löschen{CLOSE}."
    ),
    'You must <bx id="1"/>confirm<ex id="1"/> your address today.': (
        '.*<bx id="1"/>bestätigen<ex id="1"/>.'
    ),
    '<x id="1"/> has invited <x id="2"/> to the party.': (
        '<x id="1"/> hat <x id="2"/> zu.* eingeladen.'
    ),
    "The bag is\n    very heavy and\n    hard to carry.": (
        "Die Tasche [^.\n]* und [^.\n]*."
    ),
}


@pytest.fixture(scope="module")
def t5_server(t5_small, tmp_path_factory):
    flags = ["--model", t5_small]
    with Server(tmp_path_factory.mktemp("t5"), *flags) as server:
        yield server


@pytest.fixture
def translate(t5_server, tmp_path):
    return FileTranslator(tmp_path, ["--server", t5_server.address])


def test_po(translate, tmp_path):
    body = "".join(entry(x, "", "#, c-format\n" * ("%" in x)) for x in PO)
    body += plural("You have %d new message.", "You have %d new messages.")
    catalogue = compiled(translate("a.po", HEADER + body), tmp_path)
    for source, pattern in PO.items():
        assert re.fullmatch(pattern, catalogue.gettext(source))
    assert [catalogue.ngettext("You have %d new message.", "", n) for n in (1, 2)] == [
        "Sie haben %d neue Nachricht.",
        "Sie haben %d neue Nachrichten.",
    ]


def test_a_new_percent_sign_is_no_conversion(translate, tmp_path):
    source = "You save %d percent on %s today."
    text = po_header("fr") + entry(source, "", "#, c-format\n")
    french = compiled(translate("a.po", text, into="fr"), tmp_path).gettext(source)
    assert re.search(r"5\s?(%|p\. 100|pour cent) sur tout", french % (5, "tout"))


def test_xliff(translate):
    body = "".join(unit(1, i, x) for i, x in enumerate(XLIFF))
    targets = re.findall(
        "(?s)<target>(.*?)</target>", translate("a.xlf", xliff(1, body))
    )
    for pattern, target in zip(XLIFF.values(), targets, strict=True):
        assert re.fullmatch(pattern, target)


def test_json_and_android(translate):
    source = {"description": "The basket is empty.", "n_one": "{{count}} day"}
    text = translate("a.json", json.dumps(source | {"n_other": "{{count}} days"}))
    assert json.loads(text) == {
        "description": "Der Korb ist leer.",
        "n_one": "{{count}} Tag",
        "n_other": "{{count}} Tage",
    }
    text = resources(string("a", "The <b>school</b> is closed."))
    assert r"L\'<b>école</b> est" in translate("strings.xml", text, into="fr")


@pytest.mark.parametrize("language", ["de", "fr", "ro"])
def test_djangos_messages_with_placeholders_format(translate, tmp_path, language):
    template = django_catalogue("en").split("\n\n")
    text = "\n\n".join([template[0], *[x for x in template if "-format" in x][::4]])
    result = translate("django.pot", text + "\n", into=language)
    compiled(result, tmp_path)
    for x in units(result):
        source = forms(x.source)[-1]
        values = dict.fromkeys(re.findall(r"%\((\w+)\)", source), 1)
        for target in forms(x.target):
            filled = target % (values or (1,) * source.count("%s"))
            assert "%" not in filled
