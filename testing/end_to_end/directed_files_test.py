"""An adapter or a glossary holds in its own direction, and in no other."""

import json
import re
import shutil
import signal

import pytest

from bench.stubs import messages
from testing.support.calls import DOG, CalledServer
from testing.support.programs import (
    PAIRS,
    ROOT,
    SAMPLE,
    TOKEN_DROP,
    Server,
    refusal,
    report,
    run,
    tokendrop,
    wait_until,
)
from testing.support.small_folders import build, with_languages

ROBUST = ROOT / "examples/models/t5-small-robust"
POST = "i dont realy know wat to say abuot teh new updaet"
NO_PORT = "--listen=127.0.0.1:0"


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    """It has German and Romanian."""
    return build(tmp_path_factory.mktemp("plain"), "t5")[0]


@pytest.fixture(scope="module")
def adapters(tmp_path_factory, t5):
    folders = {}
    for seed, language in enumerate(("German", "ro")):
        folder = folders[language] = tmp_path_factory.mktemp(language)
        flags = ["--lora-rank=2", "--max-steps=2", "--warmup-steps=1", "--threads=1"]
        flags += ["--learning-rate=0.05", "--seed", seed, "--target-lang", language]
        run("tokendrop-train", *PAIRS, "--init", t5, *flags, "--output", folder)
    return folders["German"], folders["ro"]


def translate(language, *system, text=DOG):
    """With its score, which any change of the weights moves."""
    flags = ["--target-lang", language, "--format=jsonl", "--max-length=16"]
    return tokendrop("translate", *system, *flags, stdin=text)


def listed_hash(server):
    return server.stub.ListModels(messages.ListModelsRequest()).models[0].model_hash


def test_the_bundled_adapter_is_for_german_alone(t5_small):
    plain = ["--model", t5_small]
    adapted = [*plain, "--adapter", ROBUST]
    assert translate("fr", *adapted, text=POST) == translate("fr", *plain, text=POST)
    assert translate("de", *adapted, text=POST) != translate("de", *plain, text=POST)


def test_the_bundled_adapter_finds_its_model_under_any_name(tmp_path, t5_small):
    model = shutil.copytree(t5_small, tmp_path / "model")
    assert "Hund" in translate("de", "--model", model, "--adapter", ROBUST)


def test_an_adapter_is_refused_by_other_weights_under_the_same_name(
    tmp_path, t5, adapters
):
    other = tmp_path / t5.name
    run("tokendrop-train", "export", t5, "--adapter", adapters[0], "--output", other)
    flags = ["--model", other, "--adapter", adapters[0], "--target-lang=de"]
    assert "made for other weights" in refusal("tokendrop", "translate", *flags)


def test_a_model_has_an_adapter_for_each_direction(tmp_path, t5, adapters):
    german, romanian = (["--adapter", folder] for folder in adapters)
    plain = {x: translate(x, "--model", t5) for x in ("de", "ro")}
    adapted = {
        "de": translate("de", "--model", t5, *german),
        "ro": translate("ro", "--model", t5, *romanian),
    }
    assert plain["de"] != adapted["de"]
    assert plain["ro"] != adapted["ro"]
    assert translate("ro", "--model", t5, *german, *romanian) == adapted["ro"]

    config = tmp_path / "server.toml"
    config.write_text(f"adapter = {json.dumps([f't5={x}' for x in adapters[::-1]])}")
    hashes = []
    for flags, expected in [
        ([], plain),
        (german, plain | {"de": adapted["de"]}),
        ([*german, *romanian], adapted),
        (["--config", config], adapted),
    ]:
        with CalledServer(tmp_path, *flags, model=t5) as server:
            remote = ["--server", server.address]
            assert {x: translate(x, *remote) for x in ("de", "ro")} == expected
            job = [*SAMPLE, "--limit=1", "--rates=0", "--target-lang=de"]
            [system] = report(*remote, *job)["systems"]
            assert system["model_hash"] == listed_hash(server) + "-en-de"
            hashes.append(listed_hash(server))
    assert len(set(hashes)) == 3
    assert hashes[2] == hashes[3]

    assert "are both for en-de" in refusal(
        "tokendrop-server", "--model", t5, *german, *german, NO_PORT
    )


def test_a_merged_adapter_leaves_only_its_direction(tmp_path, t5, adapters):
    german, output = ["--adapter", adapters[0]], ["--output", tmp_path / "merged"]
    train = [*PAIRS, "--init", t5, *german, "--target-lang=ro", "--max-steps=1"]
    done = run("tokendrop-train", *train, "--output", tmp_path / "tuned", code=2)
    assert "does not translate any-ro; it has en-de" in done.stderr
    run("tokendrop-train", "export", t5, *german, *output)
    assert "does not translate any-ro" in refusal(
        "tokendrop", "translate", "--model", output[1], "--target-lang=ro"
    )


def test_an_adapter_that_records_nothing_still_loads(tmp_path, t5, adapters):
    older = tmp_path / "older"
    older.mkdir()
    for name in ("adapter_config.json", "adapter_model.safetensors"):
        shutil.copy(adapters[0] / name, older)
    assert translate("de", "--model", t5, "--adapter", older) == (
        translate("de", "--model", t5, "--adapter", adapters[0])
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"format_version": 1, "target_language": "ja"}', "does not translate any-ja"),
        ('{"format_version": 1, "target_lang": "de"}', "target_language"),
        ('{"format_version": 99}', "tokendrop.json"),
        ("[", "tokendrop.json"),
    ],
)
def test_a_wrong_record_is_refused(tmp_path, t5, adapters, content, words):
    folder = shutil.copytree(adapters[0], tmp_path / "adapter")
    (folder / "tokendrop.json").write_text(content)
    flags = ["--model", t5, "--adapter", folder, "--target-lang=de"]
    assert words in refusal("tokendrop", "translate", *flags)


@pytest.fixture
def terms(tmp_path):
    def write(word):
        (tmp_path / f"{word}.tsv").write_text(f"dog\t{word}\n")
        return tmp_path / f"{word}.tsv"

    return write


def test_a_glossary_that_would_be_ignored_is_refused(tmp_path, t5, terms):
    welsh = with_languages(tmp_path / "welsh", target_language="cy")
    file, model = terms("Pudel"), ["--model", t5]
    for flags, words in [
        ([*model, "--glossary", file], "no default direction for this glossary"),
        ([*model, f"--glossary=fr={file}"], "does not translate any-fr"),
        ([f"--glossary=fr={file}", *model], "does not translate any-fr"),
        (
            [*model, f"--glossary=de={file}", f"--glossary=en-de={file}"],
            "are both for en-de",
        ),
        (
            ["--glossary", file, "--model", TOKEN_DROP, "--model", welsh],
            "would hold for both en-de and en-cy",
        ),
    ]:
        assert words in refusal("tokendrop-server", *flags, NO_PORT)


def test_a_reload_cannot_put_a_glossary_into_another_language(tmp_path, terms):
    welsh = with_languages(tmp_path / "welsh", target_language="cy")
    config = tmp_path / "server.toml"

    def write(*models):
        glossary = f'glossary = "{terms("Pudel")}"'
        config.write_text(f"model = {json.dumps(list(map(str, models)))}\n{glossary}")

    write(TOKEN_DROP)
    with Server(tmp_path, "--config", config) as server:
        write(TOKEN_DROP, welsh)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "the reload failed for the list" in server.log)
        assert "would hold for both" in server.log
        assert "welsh" not in tokendrop("models", "--server", server.address)


def test_a_config_gives_each_direction_a_glossary(tmp_path, t5_small, terms):
    def serve(*glossaries):
        config = tmp_path / "server.toml"
        config.write_text(f"glossary = {json.dumps(glossaries)}")
        with CalledServer(tmp_path, "--config", config, model=t5_small) as server:
            texts = [
                server.start(DOG, target_language=x).result().translations[0].text
                for x in ("de", "French", "ro")
            ]
            found = [re.findall("Pudel|caniche", text) for text in texts]
            return found, listed_hash(server)

    german, french = terms("Pudel"), terms("caniche")
    found, both = serve(f"de={german}", f"en-fr={french}")
    assert found == [["Pudel"], ["caniche"], []]
    found, moved = serve(f"de={german}", f"ro={french}")
    assert found == [["Pudel"], [], ["caniche"]]
    _, changed = serve(f"de={french}", f"en-fr={french}")
    assert len({both, moved, changed}) == 3
