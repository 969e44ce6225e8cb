"""The Python package, installed into a fresh environment outside the checkout."""

import shutil
import sys

import pytest

from testing.support.programs import ROOT, lines
from testing.support.python_package import PACKAGE, output, passes_its_tests

pytestmark = pytest.mark.covers(
    "client/python", programs=["tokendrop", "tokendrop-server"]
)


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
    interpreter = python("-c", "import sys; print(sys.executable)").strip()
    passes_its_tests(interpreter, "client_test.py", tmp_path)


def test_the_example_runs_anywhere_and_the_types_hold(python, server, tmp_path):
    example = shutil.copy(ROOT / "examples/client.py", tmp_path)
    first, *cells = lines(python(example, server.address, "token-drop"))
    assert "Hund" in first
    assert [cell.split(":")[0] for cell in cells] == [
        f"rate {r:.2f}" for r in (0, 0.05, 0.1, 0.15)
    ]
    python("-m", "mypy", "--strict", example)
    python("-m", "mypy", "--strict", "-p", "tokendrop", "--exclude", "_pb2")
