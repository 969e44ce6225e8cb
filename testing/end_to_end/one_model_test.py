"""All of one run of translate comes from one model."""

import signal
import subprocess

import pytest

from testing.support.programs import (
    BASELINE,
    TOKEN_DROP,
    Server,
    command,
    tokendrop,
    wait_until,
)

DOG = "A dog runs.\n"


@pytest.mark.parametrize(
    ("models", "code"),
    [
        ([f"m={BASELINE}"], 1),
        ([f"other={BASELINE}"], 1),
        ([f"m={TOKEN_DROP}", f"other={BASELINE}"], 0),
    ],
    ids=["replaced", "removed", "kept"],
)
def test_a_reload_ends_a_run_whose_model_it_changes(tmp_path, models, code):
    config, output = tmp_path / "server.toml", tmp_path / "out.de"
    config.write_text(f"model = 'm={TOKEN_DROP}'")
    output.write_text("as it was\n")
    with Server(tmp_path, "--config", config, "--threads", 1) as server:
        system = ["--server", server.address]
        before = tokendrop("models", *system)
        with subprocess.Popen(
            command("tokendrop", "translate", *system, "--output", output),
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as client:
            print(DOG, end="", file=client.stdin, flush=True)
            wait_until(lambda: '"rpc":"Translate"' in server.log)
            config.write_text(f"model = {models}")
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda: tokendrop("models", *system) != before)
            _, said = client.communicate(DOG, timeout=120)
    assert (client.returncode, "the model changed" in said) == (code, code == 1), said
    assert output.read_text() == ("as it was\n" if code else "Ein Hund rennt.\n" * 2)
