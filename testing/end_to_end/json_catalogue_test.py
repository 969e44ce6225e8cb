"""JSON catalogues: nested ones, i18next's and ARB."""

import json

import icu
import pytest

from testing.support.catalogues import FileTranslator, umlauts
from testing.support.programs import refusal, tokendrop

DAYS = "Wait 17 days"


@pytest.fixture
def translate(tmp_path):
    return FileTranslator(tmp_path)


def dump(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def miscounting(text):
    return umlauts(text).replace("17", "18")


def test_only_messages_change(translate):
    text = r"""{ "a dog":"A dog",	"n": [1.50, true, null, "", ["Go \"on\"\u2026"]],
  "$schema": "a form", "@metadata": {"authors": ["Anna"]},
  "tab": {"message": "Go to $A$", "description": "A tab",
          "placeholders": {"a": {"content": "$1", "example": "a dog"}}} }"""
    expected = text.replace(':"A dog"', ':"A dög"').replace("Go to", "Gö tö")
    expected = expected.replace(r"Go \"on\"\u2026", r"Gö \"ön\"…")
    assert translate("a.json", text) == expected


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", {"one": "One dög", "other": "{{count}} dögs"}),
        ("fr", {"one": "{{count}} dög", "other": "{{count}} dögs"}),
        ("ro", {"one": "One dög", "few": "{{count}} dögs", "other": "{{count}} dögs"}),
    ],
)
def test_a_plural_gets_the_forms_of_the_language(translate, language, forms):
    source = {"n_one": "One dog", "n_other": "{{count}} dogs", "kind_other": "Cat"}
    expected = {f"n_{k}": x for k, x in forms.items()} | {"kind_other": "Cät"}
    text = translate("a.json", dump({"pets": source}), into=language)
    assert text == dump({"pets": expected})


def test_a_form_that_the_source_does_without_is_not_added(translate):
    text = translate("a.json", dump({"n": "A dog", "n_other": "{{count}} dogs"}))
    assert text == dump({"n": "A dög", "n_other": "{{count}} dögs"})


def test_an_update_keeps_all_and_adds_the_new(translate):
    source = {"a": "Add", "b": "Back", "c": {"d": "Do", "e": "End", "f": 1}, "g": "Go"}
    source |= {"n_one": "{{count}} dog", "n_other": "{{count}} dogs", "h": "Hot"}
    old = {"g": "", "b": "Înapoi", "gone": "Plecat", "c": {"e": "End"}, "h": None}
    old |= {"n_other": "{{count}} de câini"}
    expected = {"a": "Adaugă", "g": "Gö", "n_one": "{{count}} dög"}
    expected |= {"n_few": "{{count}} dögs", "b": "Înapoi", "gone": "Plecat"}
    expected |= {"c": {"d": "Dö", "e": "End", "f": 1}, "h": "Höt"}
    expected |= {"n_other": "{{count}} de câini"}

    def model(text):
        return umlauts(text).replace("Add", "Adaugă")

    for end in ("\n", "\r\n"):
        existing = dump(old).replace("\n", end)
        text = translate("a.json", dump(source), old=existing, into="ro", model=model)
        assert text == dump(expected).replace("\n", end)
        assert translate("a.json", dump(source), old=text, into="ro") == text
        assert translate.sent == []
    text = translate("a.json", dump(source), "--replace-translated", old=text)
    assert (json.loads(text)["b"], json.loads(text)["gone"]) == ("Bäck", "Plecat")


@pytest.mark.parametrize("old", ["{}", '{"a": {}}', dump({"a": {"b": "Back"}})])
def test_a_file_without_translations_is_filled(translate, old):
    text = translate("a.json", dump({"a": {"b": "Back"}}), old=old)
    assert json.loads(text) == {"a": {"b": "Bäck"}}


@pytest.mark.parametrize("old", ["Zurück", ["Zurück"], {"b": "Zurück"}])
def test_what_cannot_be_paired_stays_with_a_warning(translate, old):
    text = translate("a.json", dump({"a": ["Go", "Back"]}), old=dump({"a": old}))
    assert text == dump({"a": old})
    assert "a.json line 2 (a): in the existing translation it" in translate.said


def test_arb_has_icu_messages_and_a_language(translate):
    def arb(language, *messages):
        notes = {"description": "A dog", "placeholders": {"n": {"type": "int"}}}
        image = {"logo": "a dog", "@logo": {"type": "image"}}
        head = {"@@locale": language, "a": messages[0], "@a": notes}
        return dump(head | {"b": messages[1]} | image)

    choice = "{n, plural, =0{No dog} one{{n} dog} other{{n} dogs}}"
    source = arb("en", choice, "Go to '{name}' now")
    german = choice.replace("dog", "dög").replace("No", "Nö")
    expected = arb("de_CH", german, "Gö tö '{name}' nöw")
    assert translate("a.arb", source, into="de-CH") == expected
    assert translate("a.arb", source, old=expected) == expected
    translate("a.arb", source, old=expected, into="fr", code=2)
    assert "holds translations into de_CH" in translate.said


@pytest.mark.parametrize("count", ["#", "{n}"])
@pytest.mark.parametrize(("language", "number"), [("fr", 0), ("ru", 21)])
def test_a_branch_without_the_count_serves_only_one(translate, count, language, number):
    source = dump({"a": f"{{n, plural, one {{One dog}} other {{{count} dogs}}}}"})
    text = json.loads(translate("a.arb", source, into=language))["a"]
    message = icu.MessageFormat(text, icu.Locale(language))
    shown = [message.format(["n"], [icu.Formattable(n)]) for n in (1, number)]
    assert shown == ["One dög", f"{number} dögs"]


@pytest.mark.parametrize(
    "notes", [None, {}, {"type": "text"}, {"x-needs-review": "old", "type": "text"}]
)
def test_arb_marks_a_message_with_a_warning(translate, notes):
    source = dump({"a": DAYS} | ({} if notes is None else {"@a": notes}))
    own = {k: x for k, x in (notes or {}).items() if k == "type"}
    marked = translate("a.arb", source, model=miscounting)
    assert json.loads(marked)["@a"] == {"x-needs-review": "numbers"} | own
    text = translate("a.arb", source, "--replace-translated", old=marked)
    assert json.loads(text) == {"a": "Wäit 17 däys", "@a": own}


def test_a_malformed_icu_message_stays_and_is_named(translate):
    text = translate("a.arb", dump({"a": "Go", "b": "{n, plural, one {A dog}}"}))
    assert json.loads(text) == {
        "a": "Gö",
        "b": "{n, plural, one {A dog}}",
        "@b": {"x-needs-review": "structure"},
    }
    assert "a.arb line 3 (b)" in translate.said


def test_the_words_of_an_output_tell_its_language(translate):
    french = [
        "Votre panier est vide, et nous sommes désolés de ne rien trouver.",
        "Veuillez choisir un autre mot de passe avant de continuer vos achats.",
    ]
    old = dump(dict(enumerate(french)))
    assert translate("a.json", dump({"a": "Go"}), old=old, code=2) == old
    assert "holds translations into fr" in translate.said


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"a": "b",\n}', "not valid JSON: parse error at line 2"),
        ('[{"id": "a"}]', "is no catalogue"),
        ('{"a":' * 65 + "1" + "}" * 65, "limit of 64 levels"),
        ('{"a": [' + "1," * 400_000 + "1]}", "limit of 400000 entries"),
    ],
    ids=["comma", "list", "deep", "long"],
)
def test_what_is_no_catalogue_is_refused(translate, text, words):
    translate("a.json", text, code=2)
    assert words in translate.said
    assert translate("a.json", '{"a": "Go"}', old=text, code=2) == text


def test_sources_are_never_replaced(tmp_path):
    path = tmp_path / "en.json"
    path.write_text(dump({"a": "Go"}))
    flags = ["translate", "--command", "cat", "--output", path]
    assert "write elsewhere" in refusal("tokendrop", *flags, "--input", path)
    assert "may hold translations" in refusal("tokendrop", *flags, stdin="Go\n")
    assert path.read_text() == dump({"a": "Go"})


def test_json_lines_of_results_are_written_again(tmp_path):
    flags = ["--command", "cat", "--format", "jsonl", "--output", tmp_path / "a.json"]
    for line in ("Go", "Stop"):
        tokendrop("translate", *flags, stdin=line)
        assert json.loads((tmp_path / "a.json").read_text())["text"] == line
