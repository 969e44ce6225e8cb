import os
from pathlib import Path

import pytest

from testing.support.programs import BASELINE, TOKEN_DROP, Server

# The tests expect a CPU's exact arithmetic, and `--device auto` would take a GPU.
if "TOKENDROP_TEST_DEVICE" not in os.environ:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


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
