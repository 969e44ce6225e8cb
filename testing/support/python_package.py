"""Runs the Python package's own tests, in an environment that has it installed."""

import re
import subprocess
from xml.etree import ElementTree

from testing.support.programs import ROOT

PACKAGE = ROOT / "client/python"


def output(*words, **options):
    result = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=3000, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def passes_its_tests(python, name, scratch, **options):
    tests, results = PACKAGE / name, scratch / "results.xml"
    flags = ["-q", "-c/dev/null", "-pno:cacheprovider", f"--junit-xml={results}"]
    output(python, "-m", "pytest", *flags, tests, cwd=ROOT, **options)
    cases = list(ElementTree.parse(results).iter("testcase"))
    # A case has an element inside it if it failed or was skipped.
    assert [case.get("name") for case in cases if len(case)] == []
    written = re.findall(r"^def (test_\w+)", tests.read_text(), re.MULTILINE)
    assert {case.get("name").split("[")[0] for case in cases} == set(written)
