"""`./run pull`'s script against a stand-in for the hub."""

import hashlib
import http.server
import json
import os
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
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def pull(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        env |= {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "home"),
        }
        yield lambda name: subprocess.run(
            [sys.executable, ROOT / "scripts/pull.py", f"owner/{name}"],
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
        )
        hub.shutdown()


@pytest.mark.parametrize(
    ("name", "weights"), [("new", "model.safetensors"), ("old", "pytorch_model.bin")]
)
def test_pull_fetches_one_form_of_the_weights_and_may_be_repeated(
    tmp_path, pull, name, weights
):
    assert pull(name).stdout == pull(name).stdout == f"models/{name}\n"
    files = {
        p.name: p.read_bytes()
        for p in (tmp_path / "models" / name).iterdir()
        if p.is_file()
    }
    assert files == COMMON | {weights: REPOSITORIES[name][weights]}


def test_pull_fetches_every_shard_of_a_t5(tmp_path, pull):
    assert pull("sharded").returncode == 0
    files = (p for p in (tmp_path / "models/sharded").iterdir() if p.is_file())
    assert {p.name: p.read_bytes() for p in files} == REPOSITORIES["sharded"]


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
