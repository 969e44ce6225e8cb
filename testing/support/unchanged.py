"""Skips a slow test while nothing that it covers has changed since it passed.

    @pytest.mark.covers("docker/monitoring", programs=["prometheus"])

The arguments are git's pathspecs, and the programs that the test runs. Every such test
also covers its own file, the files of SUPPORT, the installed packages and VARIABLES.
It cannot cover what a registry serves today.

A pass leaves a mark in build/passed-tests, which holds the hash of all that. A clean
checkout has no marks, so it runs every test.
"""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess

import pytest

from testing.support.programs import BIN

# All that a test may import, its settings, and the bundled models and text.
SUPPORT = ["*.py", ":!*_test.py", "pyproject.toml", "proto", "examples"]
SUPPORT += ["testing/support"]
VARIABLES = ("PATH", "LD_", "PYTHON", "CUDA_", "NVCC_", "TOKENDROP_")


def files(root, pathspecs):
    """A pathspec that matches nothing is an error, as its files may have moved."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    left_out = {spec for spec in pathspecs if spec.startswith(":!")}
    for spec in set(pathspecs) - left_out:
        names = subprocess.check_output(
            [*listing, spec, *left_out], cwd=root, text=True
        )
        found = [root / name for name in names.split("\0") if (root / name).is_file()]
        assert found, f"the test covers {spec}, which matches no file"
        yield from found


def program(name):
    found = shutil.which(name, path=BIN) or shutil.which(name)
    assert found, f"the test covers the program {name}, which is not installed"
    return found


def hash_of_covered(item):
    root, covers = item.config.rootpath, item.get_closest_marker("covers")
    paths = {item.path, *files(root, SUPPORT), *files(root, covers.args)}
    paths |= set(map(program, covers.kwargs.get("programs", [])))
    facts = [f"{k}={v}" for k, v in os.environ.items() if k.startswith(VARIABLES)]
    facts += map(str, root.glob(".env/*/conda-meta/*.json"))  # Named for their builds.
    facts += [f"{p.name} {p.version}" for p in importlib.metadata.distributions()]
    for path in paths:
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        facts.append(f"{path} {os.stat(path).st_mode} {digest}")
    return hashlib.sha256(repr(sorted(set(facts))).encode()).hexdigest()


def mark_of(item):
    name = hashlib.sha256(item.nodeid.encode()).hexdigest()
    return item.config.rootpath / "build/passed-tests" / name


def pytest_runtest_setup(item):
    if not item.get_closest_marker("covers"):
        return
    mark, item.covered = mark_of(item), hash_of_covered(item)
    if mark.exists() and mark.read_text() == item.covered:
        pytest.skip(
            f"nothing that {item.name} covers has changed since it passed; "
            "delete build/passed-tests to run it"
        )
    mark.unlink(missing_ok=True)
    item.passed = []


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if hasattr(item, "passed") and report.passed:
        item.passed.append(report.when)
        # If a file was edited meanwhile, nobody knows which version passed.
        is_whole = item.passed == ["setup", "call", "teardown"]
        if is_whole and hash_of_covered(item) == item.covered:
            mark_of(item).parent.mkdir(parents=True, exist_ok=True)
            mark_of(item).write_text(item.covered)
    return report
