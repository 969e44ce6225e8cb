"""The mark `covers`, in a small checkout that has one test."""

import os
import shutil
import subprocess
import sys

import pytest

from testing.support.programs import ROOT

RAN, SKIPPED, FAILED = "ran", "skipped", "failed"
TEST = """
import os, pathlib, pytest

@pytest.fixture
def fixture():
    pathlib.Path("started").touch()
    yield
    assert os.environ["TROUBLE"] != "teardown"

@pytest.mark.covers("covered", programs=["tool"])
def test_it(fixture):
    assert os.environ["TROUBLE"] != "call"
    if os.environ["TROUBLE"] == "skip":
        pytest.skip("nothing to test on")
    if os.environ["TROUBLE"] == "edit":
        pathlib.Path("covered/a").write_text("edited")
"""


class Checkout:
    def __init__(self, root):
        self.root = root
        self.append("one_test.py", TEST)
        self.append(".gitignore", "/build\n/.env\n")
        for name in ("covered/a", "helper.py", "pyproject.toml", "build/bin/tool"):
            self.append(name)
        for folder in ("proto", "examples", "testing/support"):
            self.append(f"{folder}/a")
        (root / "build/bin/tool").chmod(0o755)
        subprocess.run(["git", "init", "--quiet", root], check=True)

    def append(self, name, text="#\n"):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / name).open("a") as file:
            file.write(text)

    def test(self, trouble="", **variables):
        started = self.root / "started"
        started.unlink(missing_ok=True)
        variables |= {"TOKENDROP_BIN": str(self.root / "build/bin"), "TROUBLE": trouble}
        variables |= {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(
            [
                sys.executable,
                "-P",
                "-m",
                "pytest",
                "-ptesting.support.unchanged",
                "-rs",
            ],
            cwd=self.root,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            return FAILED
        assert ("has changed since it passed" in done.stdout) != started.exists()
        return RAN if started.exists() else SKIPPED


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_a_test_runs_again_only_when_what_it_covers_changes(checkout):
    assert checkout.test() == RAN
    checkout.append("README.md")
    checkout.append("other_test.py")
    (checkout.root / "covered/a").touch()
    assert checkout.test() == SKIPPED
    for name in [
        "covered/a",
        "covered/new",
        "one_test.py",
        "helper.py",
        "build/bin/tool",
        ".env/cpu/conda-meta/gcc-15.json",
    ]:
        checkout.append(name)
        assert checkout.test() == RAN, name
    assert checkout.test() == SKIPPED
    shutil.rmtree(checkout.root / "build/passed-tests")
    assert checkout.test() == RAN
    assert checkout.test(TOKENDROP_ENV="other") == RAN


@pytest.mark.parametrize(
    ("trouble", "outcome"),
    [("call", FAILED), ("teardown", FAILED), ("skip", RAN), ("edit", RAN)],
)
def test_only_a_whole_pass_leaves_a_mark(checkout, trouble, outcome):
    assert checkout.test() == RAN
    checkout.append("covered/a")
    assert checkout.test(trouble) == outcome
    assert list((checkout.root / "build/passed-tests").iterdir()) == []


@pytest.mark.parametrize("name", ["covered/a", "build/bin/tool"])
def test_covering_what_is_not_there_is_an_error(checkout, name):
    (checkout.root / name).unlink()
    assert checkout.test() == FAILED
    assert not (checkout.root / "started").exists()
