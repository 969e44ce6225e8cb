"""The job of docs/gating.md, run as it is printed, and that page's simulation."""

import json
import math
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from testing.support.programs import BASELINE, BIN, ROOT, lines, run, tokendrop

PAGE = (ROOT / "docs/gating.md").read_text()
[JOB] = re.findall(r"```sh\n(#!.*?)```", PAGE, re.DOTALL)
ROBUST = ROOT / "examples/models/robust"
ADAPTER = ROOT / "testing/stored/a615af5/hardened"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("job")
    (path / "gate.sh").write_text(JOB)
    shutil.copytree(BASELINE, path / "models/released")
    (path / "test").mkdir()
    for name, side in [("tidy.en", "en"), ("reference.de", "de")]:
        rows = lines((data / f"multi30k/val.{side}").read_text())[:500]
        (path / "test" / name).write_text("\n".join(rows) + "\n")
    noise = ["--source", path / "test/tidy.en", "--noise", "keyboard", "--rate", 0.15]
    (path / "test/typed.en").write_text(tokendrop("noise", *noise))
    return path


def gate(folder, *candidate):
    return subprocess.run(
        ["bash", "gate.sh", *candidate],
        cwd=folder,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
        timeout=300,
    ).returncode


@pytest.fixture(scope="module")
def passed(folder):
    """The report of a better model, after which the job uses a saved baseline."""
    assert gate(folder, "--model", ROBUST) == 0
    assert (folder / "report.md").read_text().startswith("# Verdict\\: ship")
    assert "Verdict: ship" in (folder / "report.html").read_text()
    path = shutil.copy(folder / "report.json", folder / "released.json")
    [saved] = re.findall(r"^--report .*", PAGE, re.MULTILINE)
    saved = saved.replace("#candidate", "#released")
    first = "--model released=models/released"
    assert first in JOB
    (folder / "gate.sh").write_text(JOB.replace(first, saved))
    return path


def test_a_better_model_ships(passed):
    verdict = json.loads(passed.read_text())["verdict"]
    assert [check["result"] for check in verdict["gates"]] == ["pass"] * 3


DAMAGE = {
    "does nothing": (np.zeros_like, 3),
    "random": (lambda x: np.random.default_rng(1).normal(0, 0.03, x.shape), 3),
    "not a number": (lambda x: x * np.nan, 2),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_adapter_does_not(tmp_path, folder, passed, damage):
    change, code = DAMAGE[damage]
    config = json.loads((ADAPTER / "adapter_config.json").read_text())
    config["base_model_name_or_path"] = None
    (tmp_path / "adapter_config.json").write_text(json.dumps(config))
    weights = load_file(ADAPTER / "adapter_model.safetensors")
    damaged = {name: change(x).astype(x.dtype) for name, x in weights.items()}
    save_file(damaged, tmp_path / "adapter_model.safetensors")
    assert gate(folder, "--model", "models/released", "--adapter", tmp_path) == code
    # The page of an earlier run, which said to ship, is gone in either case.
    pages = [page.read_text() for page in folder.glob("report.html")]
    assert ["Verdict: ship" in page for page in pages] == [False] * (code == 3)


def test_an_adapter_that_lost_a_layer_is_refused(tmp_path):
    config = json.loads((ADAPTER / "adapter_config.json").read_text())
    config["base_model_name_or_path"] = None
    (tmp_path / "adapter_config.json").write_text(json.dumps(config))
    lost = config["target_modules"][0]
    weights = load_file(ADAPTER / "adapter_model.safetensors")
    kept = {name: x for name, x in weights.items() if lost not in name}
    save_file(kept, tmp_path / "adapter_model.safetensors")
    flags = ["--model", BASELINE, "--adapter", tmp_path]
    done = run("tokendrop", "translate", *flags, stdin="A dog.", code=2)
    assert f"lacks {lost}" in done.stderr


@pytest.mark.parametrize(
    ("margin", "sentences", "cells", "trials"),
    [(7, 50, 1, 300), (7, 50, 2, 100), (2, 500, 1, 100)],
)
def test_a_worse_system_seldom_passes(passed, margin, sentences, cells, trials):
    """On 50 lines nothing passes a small margin, which would test nothing."""
    done = run("false-passes", passed, margin, sentences, cells, trials)
    shares = json.loads(done.stdout)
    assert shares.pop("equal") > 0.1
    assert len(shares) == 3
    assert max(shares.values()) <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / trials)
