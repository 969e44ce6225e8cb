"""Starts the programs that the benchmarks measure, and finds their text."""

import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

ROOT = Path(__file__).parent.parent
BIN = Path(os.environ.get("TOKENDROP_BIN", ROOT / "build/bin"))
CLIENT = str(BIN / "tokendrop")
BUNDLED = ROOT / "examples/models/token-drop"
MADE = BIN.parent / "bench-models"


def read_lines(data: Path | None, stem: str, language: str) -> list[str]:
    """A file of the public data, or without `data` the bundled sample."""
    path = data / stem if data else ROOT / "examples/sample/captions"
    return path.with_suffix("." + language).read_text().split("\n")[:-1]


def megabytes(pid: int, key: str = "VmHWM") -> float:
    """The peak resident size, or with VmRSS the present one."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(key + ":")[1].split()[0]) / 1024


def measured(command: list[str]) -> tuple[float, float]:
    """Runs `command`, and gives its seconds and its peak resident megabytes."""
    start, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    # The peak that wait4 gives starts from this process's own size.
    while process.poll() is None:
        with suppress(IndexError):  # It has just ended.
            peak = megabytes(process.pid)
        time.sleep(0.01)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


@dataclass(frozen=True)
class Server:
    address: str
    pid: int
    metrics_address: str | None
    http_address: str | None = None

    def stub(self) -> Any:
        """On a connection of its own."""
        # It needs grpcio-tools, which the GPU benchmark does without.
        from bench.stubs import services

        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        return services.TranslationServiceStub(
            grpc.insecure_channel(self.address, options)
        )

    def translate_as_clients(
        self, texts: list[str], max_length: int, clients: int, texts_a_call: int = 1
    ) -> tuple[float, list[tuple[str, float]]]:
        """The seconds that all took, and each translation with its score."""
        numbers = map(str, (clients, max_length, texts_a_call))
        command = [str(BIN / "many-clients"), self.address, *numbers]
        seconds, answers = json.loads(
            subprocess.check_output(command, input="\n".join(texts), text=True)
        )
        return seconds, [(text, score) for text, score in answers]

    def metric(self, name: str) -> float:
        assert self.metrics_address is not None
        connection = http.client.HTTPConnection(self.metrics_address)
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
        connection.close()
        return float(text.split(f"\ntokendrop_{name} ")[1].split()[0])


@contextmanager
def started(*command: str | Path) -> Iterator[Server]:
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            assert process.stdout is not None
            line = process.stdout.readline()
            errors = Path(log.name).read_text()
            if not line:
                raise RuntimeError(errors)
            ports = dict(re.findall(r"(metrics|HTTP) on (?:http://)?(\S+)", errors))
            yield Server(
                line.split()[-1], process.pid, ports.get("metrics"), ports.get("HTTP")
            )
        finally:
            process.kill()


@contextmanager
def serving(model: Path, *flags: str) -> Iterator[Server]:
    ports = ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]
    with started(
        BIN / "tokendrop-server", "--model", model, *ports, "--no-request-log", *flags
    ) as server:
        yield server
