"""--config reads any valid TOML, and names the line of what is not. Files' limits."""

import pytest

from testing.support.programs import SOURCE, refusal, report

JOB = ["--command", "cat", "--source", SOURCE, "--limit", 2, "--variants", 1]


@pytest.mark.parametrize(
    "text",
    [
        "rates = [\n  0,  # Clean, as in [1].\n  0.125,\n]\nseed = 1000\n",
        "eval = { rates = [0.0, 1.25e-1], seed = 1_000 }\n",
        "eval.rates = [0, +0.125]\n'seed' = 0x3e8\nscore.lowercase = true\n",
        '\ufeff[ eval ]\r\nrates = """\r\n0,\\\r\n  0.125"""\r\nseed = 1000',
    ],
)
def test_any_valid_toml_is_read(tmp_path, text):
    (tmp_path / "c.toml").write_bytes(text.encode())
    options = report(*JOB, "--config", tmp_path / "c.toml")["options"]
    assert (options["rates"], options["seed"]) == ([0, 0.125], 1000)
    assert not options["lowercase"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed = 1\nrates = [0, 0.1\nbeam = 2\n", "line 3 is not valid TOML"),
        ("unit = word\n", "give --unit one value, with text in quotes"),
        ("rates = [[0]]\n", "line 1 has a list or a table in a list"),
        ("[evl]\nseed = 1\n", "no flag or section is named evl"),
        ("#" * 2**21, "limit of 1 MiB"),
        ("a." * 200_000 + "a = 1", "limit of 10000 dots"),
        ("a." * 10_000 + "a = 1", "no flag or section is named a"),
    ],
    ids=["unclosed", "unquoted", "nested", "section", "large", "too-deep", "deep"],
)
def test_a_faulty_file_is_refused(tmp_path, text, words):
    (tmp_path / "c.toml").write_text(text)
    assert words in refusal("tokendrop", "eval", *JOB, "--config", tmp_path / "c.toml")


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        (["models", "--server", "unix:none", "--token-file"], "16 KiB for a token"),
        (["models", "--server", "unix:none", "--tls-ca"], "8192 KiB for a PEM file"),
        (["merge"], "1024 MiB for a report"),
    ],
    ids=["token", "pem", "report"],
)
def test_other_files_have_their_limits(tmp_path, words, limit):
    with (tmp_path / "huge").open("w") as file:
        file.write("{" * 100_000)
        file.truncate(1 << 40)  # A hole, which takes no room on the disk.
    assert limit in refusal("tokendrop", *words, tmp_path / "huge")
