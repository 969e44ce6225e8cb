"""The C++ client, on the cases that it shares with the Python one."""

import grpc
import pytest

from bench.stubs import messages
from testing.support.programs import lines, run
from testing.support.scripted_server import CLIENT_CASES, scripted, texts_of

DETAILS = grpc.protos("tokendrop/internal/v1/status_details.proto")


@pytest.mark.parametrize("name", CLIENT_CASES["calls"])
def test_it_splits_retries_and_renumbers(tmp_path, name):
    case = CLIENT_CASES["calls"][name]
    error, texts = case.get("error"), texts_of(case)
    (tmp_path / "en").write_text("".join(f"{text}\n" for text in texts))
    code = 0 if error is None else 2 if error["code"] == "INVALID_ARGUMENT" else 1
    with scripted(case, messages, DETAILS) as (address, sent):
        flags = ["--server", address, "--input", tmp_path / "en"]
        result = run("tokendrop", "translate", *flags, code=code)
    assert sent == case["sent"]
    if error is None:
        assert lines(result.stdout) == texts
    else:
        assert error["words"] in result.stderr
