"""A catalogue in PO or XLIFF never gets translations into another language."""

import re

import pytest

from testing.support.catalogues import HEADER, entry, unit, xliff
from testing.support.programs import run, tokendrop

RUNS = "A dog runs."


@pytest.fixture(scope="module")
def german(system):
    return tokendrop("translate", *system, stdin=RUNS).strip()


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
        flags, expected = ["--target-lang", "de"], catalogue(kind, "de", german)
        assert into(catalogue(kind, "fr"), "", *flags) == expected
        french = catalogue(kind, "fr", "Un chien.")
        assert into(french, "", *flags, "--replace-translated") == expected
        into(french, "", *flags, code=2)
        into(catalogue(kind, "fr", "Un chien.", draft=True), "", *flags, code=2)

    @pytest.mark.parametrize("flags", [[], ["--target-lang", "de"]])
    def test_the_sources_language_makes_a_template(self, into, kind, german, flags):
        expected = catalogue(kind, "de", german)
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
