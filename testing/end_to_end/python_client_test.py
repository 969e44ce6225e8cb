"""The Python package, installed into a fresh environment outside the checkout."""

import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from testing.support.programs import ROOT, lines

PACKAGE = ROOT / "client/python"

pytestmark = pytest.mark.covers(
    "client/python", programs=["tokendrop", "tokendrop-server"]
)


def output(*words, cwd):
    result = subprocess.run(
        list(map(str, words)), cwd=cwd, capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs that environment's interpreter. Its wheel is made from a source archive."""
    folder = tmp_path_factory.mktemp("python")
    output(sys.executable, "-m", "venv", "env", cwd=folder)

    def run(*words, cwd=folder):
        return output(folder / "env/bin/python", *words, cwd=cwd)

    install = ["-m", "pip", "install", "--no-compile"]
    run(*install, "build", "mypy==1.20.*", "pytest", "types-grpcio", "types-protobuf")
    run("-m", "build", "--outdir", "dist", PACKAGE)
    run(*install, *folder.glob("dist/*.whl"))
    return run


def test_its_own_tests_all_run_and_pass(python, tmp_path):
    tests, results = PACKAGE / "client_test.py", tmp_path / "results.xml"
    flags = ["-q", "-c/dev/null", "-pno:cacheprovider", f"--junit-xml={results}"]
    python("-m", "pytest", *flags, tests, cwd=ROOT)
    cases = list(ElementTree.parse(results).iter("testcase"))
    # A case has an element inside it if it failed or was skipped.
    assert [case.get("name") for case in cases if len(case)] == []
    written = re.findall(r"^def (test_\w+)", tests.read_text(), re.MULTILINE)
    assert {case.get("name").split("[")[0] for case in cases} == set(written)


def test_the_example_runs_anywhere_and_the_types_hold(python, server, tmp_path):
    example = shutil.copy(ROOT / "examples/client.py", tmp_path)
    first, *cells = lines(python(example, server.address, "token-drop"))
    assert "Hund" in first
    assert [cell.split(":")[0] for cell in cells] == [
        f"rate {r:.2f}" for r in (0, 0.05, 0.1, 0.15)
    ]
    python("-m", "mypy", "--strict", example)
    python("-m", "mypy", "--strict", "-p", "tokendrop", "--exclude", "_pb2")
