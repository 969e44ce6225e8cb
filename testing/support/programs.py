"""Runs the built programs as a user would."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("TOKENDROP_BIN", ROOT / "build/bin"))
BASELINE = ROOT / "examples/models/baseline"
TOKEN_DROP = ROOT / "examples/models/token-drop"
SOURCE = ROOT / "examples/sample/captions.en"
REFERENCE = ROOT / "examples/sample/captions.de"
SAMPLE = ["--source", SOURCE, "--reference", REFERENCE]
SMALL = ["--width", 32, "--feed-forward-width", 64, "--vocab-size", 300]
SMALL += ["--encoder-layers", 1, "--decoder-layers", 1, "--threads", 1]
PAIRS = ["--source", SOURCE, "--target", REFERENCE]
PAIRS += ["--valid-source", SOURCE, "--valid-target", REFERENCE]


def command(program, *args):
    return [str(BIN / program), *map(str, args)]


def run(program, *args, stdin=b"", code=0, **options):
    """Checks the exit code, and decodes the output without touching line ends."""
    result = subprocess.run(
        command(program, *args),
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        timeout=300,
        **options,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert result.returncode == code, result.stderr
    return result


def tokendrop(*args, **options):
    return run("tokendrop", *args, **options).stdout


def refusal(program, *args, code=2, **options):
    """The one line that a failing program prints."""
    result = run(program, *args, code=code, **options)
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def report(*args):
    return json.loads(tokendrop("eval", *args, "--format", "json"))


def lines(text):
    return text.split("\n")[:-1]


def training_log(folder):
    path = folder / "log.jsonl"
    return [json.loads(x) for x in lines(path.read_text())] if path.exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def grpcurl(address, method, request=None, flags=()):
    """The messages of the answer, or the error's text."""
    body = json.dumps(request or {})
    result = subprocess.run(
        ["grpcurl", "-plaintext", *flags, "-d", body, address, method],
        capture_output=True,
        text=True,
        timeout=300,
    )
    if result.returncode != 0:
        return result.stderr
    return json.loads("[" + result.stdout.replace("}\n{", "},{") + "]")


class Server:
    """A tokendrop-server on a free loopback port, for a `with` block."""

    def __init__(self, folder, *args, listen="127.0.0.1:0", delay=0, launcher=()):
        self.log_path = folder / f"server-{time.monotonic_ns()}.log"
        flags = ["--listen", listen, "--shutdown-delay", delay, *args]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [*launcher, *command("tokendrop-server", *flags)],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        line = self.process.stdout.readline()
        assert line.startswith("listening on "), self.log
        self.address = line.split()[-1]

    @property
    def log(self):
        return self.log_path.read_text()

    def calls_answered(self, rpc):
        """Counts them in the log, which may lag: a marked call shows its end."""
        mark = f"mark-{time.monotonic_ns()}"
        method = "tokendrop.v1.TranslationService/ListModels"
        grpcurl(self.address, method, flags=["-rpc-header", f"x-request-id: {mark}"])
        wait_until(lambda: mark in self.log)
        return self.log.count(f'"rpc":"{rpc}"')

    def side_address(self, kind):
        return re.search(rf"{kind} on (\S+)", self.log)[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        self.process.communicate(timeout=60)
        assert self.process.returncode in (0, -signal.SIGKILL), self.log
