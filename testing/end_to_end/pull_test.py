"""Pulling a model, and the hub's names for models, against a stand-in for the hub."""

import json
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from testing.support import small_folders
from testing.support.hub import serving_hub, variables_for
from testing.support.programs import (
    PAIRS,
    ROOT,
    TOKEN_DROP,
    Server,
    grpcurl,
    refusal,
    run,
    tokendrop,
    wait_until,
)

COMMON = {
    "config.json": b'{"model_type": "marian"}',
    "source.spm": b"s",
    "target.spm": b"t",
    "vocab.json": b"{}",
}
REPOSITORIES = {
    "new": COMMON
    | {"model.safetensors": b"1", "pytorch_model.bin": b"2", "tf_model.h5": b"3"},
    "old": COMMON | {"pytorch_model.bin": b"2"},
    "sharded": {
        "config.json": b'{"model_type": "t5"}',
        "tokenizer.json": b"{}",
        "model.safetensors.index.json": b'{"weight_map": {"a": "1", "b": "2"}}',
        "1": b"a",
        "2": b"b",
    },
    "moved": COMMON | {"source.spm": b"other", "pytorch_model.bin": b"4"},
    "broken": COMMON | {"source.spm": b"other", "model.safetensors": b"refused"},
    "bare": COMMON,
    "bert": {"config.json": b'{"model_type": "bert"}'},
}


@pytest.fixture
def hub():
    with serving_hub(dict(REPOSITORIES)) as server:
        yield server


@pytest.fixture
def env(tmp_path, hub):
    return variables_for(hub.server_port, tmp_path / "home")


@pytest.fixture
def deaf_port():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield deaf.getsockname()[1]


@pytest.fixture
def pull(tmp_path, hub):
    def pull(name, *more, port=hub.server_port):
        script = [sys.executable, ROOT / "scripts/pull.py", "--under", "models"]
        return subprocess.run(
            [*script, f"owner/{name}", *more],
            cwd=tmp_path,
            env=variables_for(port, tmp_path / "home"),
            capture_output=True,
            text=True,
        )

    return pull


def files_in(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if p.is_file()}


@pytest.mark.parametrize(
    ("name", "weights"), [("new", "model.safetensors"), ("old", "pytorch_model.bin")]
)
def test_pull_fetches_one_form_of_the_weights_and_may_be_repeated(
    tmp_path, hub, pull, name, weights
):
    assert pull(name).stdout == pull(name).stdout == f"models/{name}\n"
    files = files_in(tmp_path / "models" / name)
    assert files == COMMON | {weights: REPOSITORIES[name][weights]}
    assert sum(path.endswith(weights) for path in hub.fetched) == 1


def test_pull_fetches_every_shard_of_a_t5(tmp_path, pull):
    assert pull("sharded").returncode == 0
    assert files_in(tmp_path / "models/sharded") == REPOSITORIES["sharded"]


def test_pull_names_what_is_wrong_and_replaces_no_model(tmp_path, pull):
    (tmp_path / "models/new").mkdir(parents=True)
    (tmp_path / "models/new/config.json").write_text("mine")
    for name, words in [
        ("bert", "model_type is bert"),
        ("bare", "neither"),
        ("none", "Not Found"),
        ("new", "holds another model"),
    ]:
        result = pull(name)
        assert (result.returncode, result.stdout) == (2, "")
        assert words in result.stderr
    assert (tmp_path / "models/new/config.json").read_text() == "mine"


@pytest.mark.parametrize("first", ["new", "sharded"])
def test_a_second_pull_leaves_nothing_of_the_first(tmp_path, pull, first):
    assert pull(first, "model").returncode == 0
    (tmp_path / "model/notes.txt").write_bytes(b"mine")
    assert pull("moved", "model").returncode == 0
    expected = REPOSITORIES["moved"] | {"notes.txt": b"mine"}
    assert files_in(tmp_path / "model") == expected


def test_a_pull_that_fails_leaves_the_old_folder_or_none(tmp_path, pull):
    assert pull("broken", "model").returncode == 1
    assert not (tmp_path / "model").exists()
    assert pull("old", "model").returncode == 0
    assert pull("broken", "model").returncode == 1
    assert files_in(tmp_path / "model") == REPOSITORIES["old"]


def test_weights_of_the_users_own_are_neither_replaced_nor_mixed_in(tmp_path, pull):
    pull("old", "model")
    (tmp_path / "model/model.safetensors").write_bytes(b"mine")
    for name in ["old", "new"]:
        result = pull(name, "model")
        assert result.returncode == 2
        assert "model.safetensors" in result.stderr
    assert (tmp_path / "model/model.safetensors").read_bytes() == b"mine"


def test_a_hub_that_cannot_be_reached_gives_one_line(tmp_path, pull, deaf_port):
    result = pull("new", port=deaf_port)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1
    assert "cannot download owner/new" in result.stderr
    assert not (tmp_path / "models").exists()


@pytest.fixture(scope="module")
def small_t5(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published") / "small"
    small_folders.build_t5(folder)
    return folder


@pytest.fixture
def by_name(tmp_path, hub, env, small_t5):
    """Runs a program with a hub that has `small_t5`."""
    hub.repositories["small"] = files_in(small_t5)
    return lambda *words, **more: run(*words, **{"env": env, "cwd": tmp_path} | more)


def translation(by_name, model, **more):
    flags = ["--model", model, "--target-lang=de", "--max-length=9", "--format=jsonl"]
    return by_name("tokendrop", "translate", *flags, stdin="A dog runs.\n", **more)


def test_a_name_is_downloaded_once_and_then_needs_no_hub(
    tmp_path, by_name, small_t5, deaf_port
):
    first = translation(by_name, "hf://owner/small")
    assert "downloading owner/small" in first.stderr
    assert first.stdout == translation(by_name, small_t5).stdout
    # As when another program fetches one file of a later commit.
    (tmp_path / "home/hub/models--owner--small/refs/main").write_text("b" * 40)
    offline = variables_for(deaf_port, tmp_path / "home")
    again = translation(by_name, "hf://owner/small", env=offline)
    assert again.stdout == first.stdout
    assert "downloading" not in again.stderr
    other = translation(by_name, "hf://owner/small@v2", env=offline, code=1)
    assert other.stderr.startswith("tokendrop: cannot download hf://owner/small@v2: ")
    assert other.stderr.count("\n") == 1


def test_only_a_known_publisher_needs_no_scheme_and_a_folder_wins(
    tmp_path, hub, by_name
):
    for mistyped in ["owner/small", "small", "./google/small", "google/small/x"]:
        assert "no such folder" in translation(by_name, mistyped, code=2).stderr
    shutil.copytree(TOKEN_DROP, tmp_path / "facebook/small")
    assert "Hund" in translation(by_name, "facebook/small").stdout
    assert hub.fetched == []
    assert "Not Found" in translation(by_name, "google/none", code=2).stderr
    assert "downloading" in translation(by_name, "google/small").stderr


def test_a_download_that_broke_off_is_not_taken_for_the_model(by_name):
    for _ in range(2):
        failure = translation(by_name, "hf://owner/broken", code=1)
        assert "cannot download hf://owner/broken" in failure.stderr


def test_the_command_pulls_into_the_cache_or_a_folder(tmp_path, hub, by_name, small_t5):
    assert by_name("tokendrop", "pull", "owner/old", "a b").stdout == "a b\n"
    assert files_in(tmp_path / "a b") == REPOSITORIES["old"]
    cached = Path(by_name("tokendrop", "pull", "owner/small").stdout.strip())
    assert cached.is_relative_to(tmp_path / "home")
    assert files_in(cached) == files_in(small_t5)
    hub.fetched.clear()
    translation(by_name, "hf://owner/small")
    assert hub.fetched == []
    assert "bert" in by_name("tokendrop", "pull", "owner/bert", code=2).stderr


def test_without_python_the_error_says_what_to_do(env):
    no_python = env | {"TOKENDROP_PYTHON": "/dev/null/python"}
    assert "TOKENDROP_PYTHON" in refusal(
        "tokendrop", "pull", "owner/old", env=no_python
    )


def test_the_server_downloads_at_its_start_and_not_for_a_request(
    tmp_path, hub, env, by_name
):
    launcher = ["env", "-i", *(f"{name}={value}" for name, value in env.items())]
    with Server(tmp_path, "--model", "google/small", launcher=launcher) as server:
        hub.fetched.clear()
        assert "\nsmall " in tokendrop("models", "--server", server.address)
        asked = {"model": "google/new", "texts": ["A dog runs."]}
        method = "tokendrop.v1.TranslationService/Translate"
        assert "no model is named" in grpcurl(server.address, method, asked)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded" in server.log)
    assert hub.fetched == []


def test_the_trainer_takes_a_name_and_records_it(tmp_path, by_name):
    flags = ["--target-lang=de", "--lora-rank=2", "--max-steps=1", "--threads=1"]
    by_name("tokendrop-train", "--init=google/small", *PAIRS, *flags, "--output=lora")
    config = json.loads((tmp_path / "lora/adapter_config.json").read_text())
    assert config["base_model_name_or_path"] == "small"


def test_the_bundled_adapter_goes_by_its_name(tmp_path, t5_small):
    flags = ["translate", "--model", t5_small, "--target-lang=de", "--format=jsonl"]
    named, by_path, plain = (
        tokendrop(*flags, *more, stdin="u r so late lol\n", cwd=tmp_path)
        for more in (
            ["--adapter", "t5-small-robust"],
            ["--adapter", ROOT / "examples/models/t5-small-robust"],
            [],
        )
    )
    assert named == by_path != plain
