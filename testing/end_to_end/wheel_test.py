"""The wheel, built by pip and installed into environments outside the checkout."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from testing.support.hub import serving_hub, variables_for
from testing.support.manual import blocks
from testing.support.programs import ROOT, SAMPLE, SOURCE, TOKEN_DROP, lines, tokendrop
from testing.support.python_package import output, passes_its_tests

TOOLS = ROOT / ".env/wheel/bin"
# So that no new release fails a test. Beside PyTorch, its environment's are kept.
PINS = [
    "grpcio<=1.86.1",
    "huggingface_hub<=2.8.0",
    "nanobind-backend<=1.0.0",
    "protobuf<=7.37.1",
]
CATALOGUE = 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "Good morning"\nmsgstr ""\n'

pytestmark = pytest.mark.covers(
    ".", ":!*_test.cc", programs=["tokendrop", "tokendrop-server"]
)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
    [wheel] = folder.iterdir()
    return wheel


def installed(wheel, python, folder, *flags):
    output(python, "-m", "venv", *flags, "env", cwd=folder)
    (folder / "pins.txt").write_text("\n".join(PINS))
    install = ["install", "--no-compile", "--constraint=pins.txt", wheel]
    output(folder / "env/bin/pip", *install, cwd=folder)
    return folder / "env/bin"


@pytest.fixture(scope="module")
def alone(wheel, tmp_path_factory):
    """The programs of an empty environment, with the oldest Python."""
    return installed(wheel, TOOLS / "python", tmp_path_factory.mktemp("alone"))


def test_it_is_small_portable_and_has_its_licences(wheel):
    """Only auditwheel gives it that tag."""
    version = tokendrop("--version").split()[1]
    assert wheel.name.startswith(f"tokendrop-{version}-cp311-abi3-manylinux_2_28_")
    assert wheel.stat().st_size <= 60e6
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        toolchain = os.fsencode(ROOT / ".env")
        assert [name for name in names if toolchain in archive.read(name)] == []
        licences = f"tokendrop-{version}.dist-info/licenses"
        assert b"GNU GENERAL" in archive.read(f"{licences}/libgettextpo/COPYING")
    assert [name for name in names if "torch" in name] == []


def test_the_module_exports_one_symbol_and_needs_only_the_systems_basics(alone):
    [module] = alone.parent.glob("lib/python3.11/*/tokendrop/_engine.*.so")
    [nm] = (ROOT / ".env/cpu/bin").glob("*-conda-linux-gnu-nm")
    symbols = output(nm, "--dynamic", "--defined-only", module, cwd=alone)
    assert [line.split()[-1] for line in lines(symbols)] == ["PyInit__engine"]
    found = output("ldd", module, *module.parent.glob("bin/*"), cwd=alone)
    outside = re.findall(
        rf"lib([\w+]+)\S* => (?!{re.escape(str(alone.parent))})", found
    )
    assert set(outside) <= {"c", "dl", "m", "pthread", "resolv", "rt", "z"}


def test_a_new_user_downloads_translates_and_gates(alone, tmp_path, t5_small):
    files = {file.name: file.read_bytes() for file in Path(t5_small).iterdir()}
    model = ["--model", "google-t5/t5-small", "--target-lang", "de"]
    (tmp_path / "de.po").write_text(CATALOGUE)
    with serving_hub({"t5-small": files}) as hub:
        env = variables_for(hub.server_port, tmp_path / "home") | {"PATH": str(alone)}

        def run(program, *words):
            return output(alone / program, *words, cwd=tmp_path, env=env)

        [three_lines] = blocks("README.md", "python")
        assert run("python", "-c", three_lines) == blocks("README.md", "text")[0]
        page = run("tokendrop", "translate", *model, "--input", "de.po")
        assert 'msgstr "Guten Morgen"' in page
        job = [*SAMPLE, "--limit=4", "--rates=0", "--min-bleu=10", "--format=json"]
        report = run("tokendrop", "eval", *model, "--adapter=t5-small-robust", *job)
    assert json.loads(report)["verdict"]["result"] == "pass"
    shutil.rmtree(tmp_path / "home")


def test_a_command_is_the_program_itself(alone):
    """So a closed pipe ends it in silence, though Python ignores that signal."""
    reader, writer = os.pipe()
    os.close(reader)
    words = ["translate", "--model", TOKEN_DROP, "--input", SOURCE]
    result = subprocess.run([alone / "tokendrop", *words], stdout=writer, timeout=300)
    os.close(writer)
    assert result.returncode == -signal.SIGPIPE


def test_the_engine_passes_its_own_tests(wheel, tmp_path):
    """Beside PyTorch, and against the wheel's own server."""
    beside = installed(wheel, sys.executable, tmp_path, "--system-site-packages")
    env = os.environ | {"TOKENDROP_BIN": str(beside)}
    passes_its_tests(beside / "python", "engine_test.py", tmp_path, env=env)
