"""Each unit of an XLIFF file gets the target and the state that it should."""

import re

import pytest

from testing.support.catalogues import FileTranslator, umlauts, unit, xliff


@pytest.fixture
def translate(tmp_path):
    return FileTranslator(tmp_path)


def targets(text):
    return re.findall(r"(?s)<target[^>]*>(.*?)</target>", text)


def segment(number, text):
    return f'<mrk mtype="seg" mid="{number}">{text}</mrk>'


def segmented(target="", attributes=""):
    segments = f'<g id="1">{segment(1, "A dog.")}</g> {segment(2, "A cat.")}'
    return (
        f'<trans-unit id="a"{attributes}><source><g id="1">A dog.</g> A cat.</source>'
        f"<seg-source>{segments}</seg-source>{target}</trans-unit>"
    )


def test_a_target_has_the_segments_of_its_source(translate):
    def target(first, second):
        return (
            f'<target><g id="1">{segment(1, first)}</g> {segment(2, second)}</target>'
        )

    text = translate("a.xlf", xliff(1, segmented()))
    assert text == xliff(1, segmented(target("A dög.", "A cät.")))
    half = target("Ein Hund.", "").replace('"2"></mrk>', '"2"/>')
    text = translate("a.xlf", xliff(1, segmented(half, ' approved="yes"')))
    assert text == xliff(1, segmented(target("Ein Hund.", "A cät."), ' approved="no"'))


def test_translate_is_inherited_and_can_be_switched_on_again(translate):
    again = unit(2, "b", "A cat").replace('"b"', '"b" translate="yes"')
    body = f'<group id="g" translate="no">{unit(2, "a", "A dog")}{again}</group>'
    assert targets(translate("a.xlf", xliff(2, body))) == ["A cät"]


def test_a_protected_stretch_may_run_over_segments(translate):
    start, end = '<sm id="m" translate="no"/>', '<em startRef="m"/>'
    sources = [f"Say {start}a dog.", "A cat.", f"A cow{end} now.", "Go on."]
    body = "".join(f"<segment><source>{x}</source></segment>" for x in sources)
    text = translate("a.xlf", xliff(2, f'<unit id="a">{body}</unit>'))
    assert targets(text) == [
        f"Säy {start}a dog.",
        "A cat.",
        f"A cow{end} nöw.",
        "Gö ön.",
    ]


@pytest.mark.parametrize("v", [1, 2])
class TestVersions:
    def test_line_ends_count_only_where_spaces_are_preserved(self, translate, v):
        body = unit(v, "a", "A dog\nAnd a cat")
        assert targets(translate("a.xlf", xliff(v, body))) == ["A dög And ä cät"]
        kept = f'<group id="g" xml:space="preserve">{body}</group>'
        assert targets(translate("a.xlf", xliff(v, kept))) == ["A dög\nAnd ä cät"]

    @pytest.mark.parametrize("draft", [None, "Wait 17 days"])
    def test_only_a_warning_asks_for_a_review(self, translate, v, draft):
        text = xliff(v, unit(v, "a.b", "Wait 17 days", draft, "initial"))
        assert "needs-review" not in translate("a.xlf", text)
        marked = translate("a.xlf", text, model=lambda _: "Warte 18 Tage")
        assert "a.xlf line 3 (a.b)" in translate.said
        assert "needs-review" in marked
        edited = marked.replace("18 Tage", "17 Tage")
        assert translate("a.xlf", text, old=edited) == edited
        assert "needs-review" not in translate("a.xlf", edited, "--replace-translated")

    @pytest.mark.parametrize("named", ["", "de"])
    def test_a_region_is_written(self, translate, v, named):
        text = xliff(v, unit(v, "a", "A dog"))
        if not named:
            text = re.sub(r' \S+="de"', "", text)
        assert '="de-CH"' in translate("a.xlf", text, into="de-CH")

    def test_new_text_is_escaped_where_it_stands(self, translate, v):
        sources = ["A dog", "<![CDATA[A dog]]>", "A &lt;b&gt;dog&lt;/b&gt;"]
        body = "".join(unit(v, i, x) for i, x in enumerate(sources))
        text = translate("a.xlf", xliff(v, body), model=lambda x: "Ich & " + umlauts(x))
        assert targets(text) == [
            "Ich &amp; A dög",
            "<![CDATA[Ich & A dög]]>",
            "Ich &amp;amp; A &lt;b&gt;dög&lt;/b&gt;",
        ]

    def test_an_emoji_in_two_halves_is_kept(self, translate, v):
        text = xliff(v, unit(v, "a", "A dog &#xD83D;&#xDC15; runs"))
        assert targets(translate("a.xlf", text)) == ["A dög 🐕 rüns"]

    def test_a_unit_may_have_very_many_codes(self, translate, v):
        name = "x" if v == 1 else "ph"
        source = "".join(f'<{name} id="{i}"/>' for i in range(40_000)) + "A dog"
        text = translate("a.xlf", xliff(v, unit(v, "a", source)))
        assert targets(text) == [source.replace("dog", "dög")]
