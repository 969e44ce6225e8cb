import os
import signal
from pathlib import Path

import huggingface_hub
import pytest

from testing.support.programs import BASELINE, TOKEN_DROP, Server
from testing.support.unchanged import (  # noqa: F401 (pytest finds its hooks here.)
    pytest_runtest_makereport,
    pytest_runtest_setup,
)

# The tests expect a CPU's exact arithmetic, and `--device auto` would take a GPU.
if "TOKENDROP_TEST_DEVICE" not in os.environ:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

# A shell's background job ignores Ctrl-C, and the programs would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Serves both bundled models."""
    folder = tmp_path_factory.mktemp("server")
    with Server(folder, "--model", BASELINE, "--model", TOKEN_DROP) as running:
        yield running


@pytest.fixture(scope="session")
def system(server):
    return ["--server", server.address + "#token-drop"]


@pytest.fixture(scope="session")
def data():
    if "TOKENDROP_DATA" not in os.environ:
        pytest.skip("TOKENDROP_DATA does not name the folder of public data")
    return Path(os.environ["TOKENDROP_DATA"])


@pytest.fixture(scope="session")
def t5_small():
    names = ["config.json", "model.safetensors", "spiece.model", "tokenizer*.json"]
    return huggingface_hub.snapshot_download("google-t5/t5-small", allow_patterns=names)
