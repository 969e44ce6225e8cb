"""The commands of the README and of the tutorial, each page in one shell.

They run in a copy of the checkout whose programs are built already, whose texts are
short, and whose hub is a stand-in with t5-small. wheel_test.py runs the README's pip
and its Python.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from testing.support.hub import serving_hub, variables_for
from testing.support.manual import blocks
from testing.support.programs import BIN, ROOT, lines

pytestmark = pytest.mark.covers(
    "README.md",
    "docs/tutorial.md",
    "run",
    "scripts",
    programs=["tokendrop", "tokendrop-server", "tokendrop-train"],
)

# For the end of the last script that ./run reads.
ALREADY_DONE = """
build_programs() { :; }
ensure_environment() { :; }
run_tests() { echo "the tests would run"; }
"""
START = """
set -o pipefail
trap 'echo "$? $BASH_COMMAND" >>failures' ERR
"""


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    unused = shutil.ignore_patterns("__pycache__", "pairs", "baseline", "token-drop")
    for name in ("scripts", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=unused)
    run = Path(shutil.copy(ROOT / "run", folder))
    last = re.findall(r"^source (\S+)", run.read_text(), re.MULTILINE)[-1]
    (folder / last).write_text((ROOT / last).read_text() + ALREADY_DONE)
    for pattern in ("sample/captions.*", "hardening/posts/*.txt"):
        for text in folder.glob(f"examples/{pattern}"):
            text.write_text("".join(text.read_text().splitlines(keepends=True)[:4]))
    for link, target in [("build/bin", BIN), (".env/hub", sys.prefix)]:
        (folder / link).parent.mkdir()
        (folder / link).symlink_to(target)
    (folder / "failures").touch()
    yield folder
    shutil.rmtree(folder)  # It has copies of the model.


def reserved_address(stack):
    """Nobody else is given this port, but a server that names it may listen there."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{holder.getsockname()[1]}"


def follow(page, changes, checkout, t5_small):
    """Gives all that the page's commands print, and those of them that fail."""
    script = "".join(blocks(page, "sh"))
    files = {file.name: file.read_bytes() for file in Path(t5_small).iterdir()}
    output = checkout / "output"
    with ExitStack() as stack:
        ports = {f"127.0.0.1:{x}": reserved_address(stack) for x in (50051, 8080)}
        for old, new in changes.items():
            assert old in script
            script = script.replace(old, new)
        script = re.sub("|".join(ports), lambda found: ports[found[0]], script)
        hub = stack.enter_context(serving_hub({"t5-small": files}))
        env = variables_for(hub.server_port, checkout / "hub")
        env |= {"TOKENDROP_PYTHON": sys.executable, "OMP_NUM_THREADS": "1"}
        shell = subprocess.Popen(
            ["bash", "-c", START + script + "wait"],
            cwd=checkout,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context(output.open("a")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            shell.wait(900)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            print(output.read_text())
    return output.read_text(), lines((checkout / "failures").read_text())


def shape(text):
    """Without the figures, which are those of the whole sample."""
    return " ".join(re.sub(r"[\d.]*\d", "0", text).split())


def test_the_readme(checkout, t5_small):
    changes = {
        "pip install .": "PATH=$PWD/build/bin:$PATH",
        "--http-listen": "--listen 127.0.0.1:50051 --http-listen",
        "--reference examples/sample/captions.de\n": (
            "--reference examples/sample/captions.de\nkill %1\n"
        ),
    }
    printed, failures = follow("README.md", changes, checkout, t5_small)
    assert failures == []
    assert "BLEU by rate of keyboard noise" in printed  # The demo's last table.
    assert "the tests would run" in printed
    shown = blocks("README.md", "text")
    assert [shape(text) in shape(printed) for text in shown] == [True] * 3


def test_the_tutorial(checkout, t5_small):
    page = "docs/tutorial.md"
    changes = {"--minutes 5": "--max-steps 2"}
    printed, [gate] = follow(page, changes, checkout, t5_small)
    assert re.fullmatch(r"3 tokendrop eval .*--min-gain.*", gate)
    # The wording is not compared, as in int8 it may differ between processors.
    assert re.search(
        r'\n[^{\n]*Berlin.*\n{"translations":\[{"text":"[^"]*Berlin', printed
    )
    assert shape(blocks(page, "text")[0]) in shape(printed)
    assert "Verdict" in (checkout / "tutorial/gate.html").read_text()
    assert re.search(r"\nreloaded\n.*403.*\n.*403.*\n$", printed)
