"""`./run pull`'s script against a stand-in for the hub."""

import hashlib
import http.server
import json
import os
import socket
import subprocess
import sys
import threading

import pytest

from testing.support.programs import ROOT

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


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        if self.path.startswith("/api/"):
            files = REPOSITORIES.get(self.path.split("/")[4])
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": "0"}
                for name, data in (files or {}).items()
            ]
            body = json.dumps(tree).encode() if files else None
        else:
            _, _, repository, *_, name = self.path.split("/")
            body = REPOSITORIES[repository][name]
        self.send_response(404 if body is None else 200)
        if body is None:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.server.fetched.append(self.path)
        if self.path.endswith("/broken/resolve/main/model.safetensors"):
            self.send_error(403)
        else:
            self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fetched = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def pull(tmp_path, hub):
    def pull(name, *more, port=hub.server_port):
        env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{port}",
            "HF_HOME": str(tmp_path / "home"),
        }
        return subprocess.run(
            [sys.executable, ROOT / "scripts/pull.py", f"owner/{name}", *more],
            cwd=tmp_path,
            env=env,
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


def test_a_hub_that_cannot_be_reached_gives_one_line(tmp_path, pull):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = pull("new", port=deaf.getsockname()[1])
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1
    assert "cannot download owner/new" in result.stderr
    assert not (tmp_path / "models").exists()
