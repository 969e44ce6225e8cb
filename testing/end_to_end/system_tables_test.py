"""[[system]] tables in a config file."""

import pytest

from testing.support.engine import serving
from testing.support.programs import (
    BASELINE,
    SOURCE,
    TOKEN_DROP,
    refusal,
    report,
    tokendrop,
)

JOB = ["--source", SOURCE, "--limit", 2, "--variants", 1, "--rates", 0]


@pytest.fixture
def config(tmp_path, system):
    """Writes a config file, in which URL is an engine and TARGET a server."""

    def write(text):
        text = text.replace("URL", engine.flags[1]).replace("TARGET", system[1])
        (tmp_path / "c.toml").write_text(text)
        return ["--config", tmp_path / "c.toml"]

    with serving("openai") as engine:
        yield write


def test_tables_give_what_the_same_flags_give(config, system):
    text = f"""
        [[system]]
        command = "sed s/a/b/"
        label = "sed"
        unk-word = "xyzzy"

        [[system]]
        server = "{system[1]}"
        no-repair = true
    """
    typed = ["--command", "sed s/a/b/", "--label", "sed", "--unk-word", "xyzzy"]
    typed += [*system, "--no-repair"]
    assert report(*config(text), "--command", "cat", *JOB) == report(
        *typed, "--command", "cat", *JOB
    )


def test_a_table_changes_the_settings_of_its_own_system_alone(config, tmp_path):
    (tmp_path / "terms").write_text("dog\tPudel\n")
    text = f"""
        raw = true
        threads = 1
        precision = "int8"

        [[system]]
        model = "{TOKEN_DROP}"
        raw = false
        precision = "fp32"
        glossary = "{tmp_path / "terms"}"
        keep = ["a", "b"]

        [[system]]
        model = "{BASELINE}"
    """
    own, usual = report(*config(text), *JOB)["systems"]
    for system, is_own in ((own, True), (usual, False)):
        assert system["settings"]["repair"] == is_own
        assert bool(system["settings"]["terms_hash"]) == is_own
        assert system["model_hash"].endswith("-int8") != is_own


def test_translate_takes_the_table_of_its_own_section(config):
    text = """
        [[system]]
        command = "cat"

        [[translate.system]]
        label = "chat"
        openai = "URL"
        prompt = "{text}!"
    """
    assert tokendrop("translate", *config(text), stdin="a") == "ä!\n"
    assert [x["name"] for x in report(*config(text), *JOB)["systems"]] == ["cat"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n[[system]]\nlabel = 'a'", "line 2 of the --config file: it needs just one"),
        ("[[system]]\ncommand = ['cat', 'sort']", "just one"),
        ("[[system]]\ncommand = 'cat'\nserver = 'TARGET'", "just one"),
        ("[[system]]\ncommand = 'cat'\nvariants = 3", "no key named variants"),
        ("[[system]]\ncommand = 'cat'\napi-key-file = 'k'", "api-key-file does not"),
        ("[[system]]\nopenai = 'URL'\ntoken-file = 't'", "not apply"),
        ("[[system]]\nserver = 'TARGET'\ntoken-file = ''", "value is empty"),
        ("[[system]]\nserver = 'TARGET'\ntoken-file = ['a', 'b']", "not clear"),
        ("[[system]]\ncommand = 'cat'\ncommand-timeout = 'x'", "--command-timeout"),
        ("[[system]]\nserver = 'TARGET'\ntoken-file = []", "value is empty"),
        ("[[system]]\nserver = 'TARGET'\nallow-plaintext = ''", "value is empty"),
        ("server = 'TARGET'\nallow-plaintext = []", "value is empty"),
        ("[system]\ncommand = 'cat'", "[[system]], in two brackets"),
        ("[[systems]]\ncommand = 'cat'", "takes no [[systems]] tables"),
    ],
)
def test_a_faulty_table_is_refused(config, text, words):
    assert words in refusal("tokendrop", "eval", *config(text), *JOB)


@pytest.mark.parametrize("command", [["translate"], ["eval", *JOB]])
@pytest.mark.parametrize(
    "start",
    [
        "openai = 'URL'\napi-key-file",
        "server = 'TARGET'\ntoken-file",
        "server = 'TARGET'\ntls-ca",
        "server = 'TARGET'\nglossary",
    ],
)
def test_no_output_replaces_a_file_of_a_table(config, tmp_path, command, start):
    file = tmp_path / "file"
    file.write_text("dog\tHund\n")
    flags = [*config(f"[[system]]\n{start} = '{file}'"), "--output", file]
    assert "would replace" in refusal("tokendrop", *command, *flags)
    assert file.read_text() == "dog\tHund\n"
