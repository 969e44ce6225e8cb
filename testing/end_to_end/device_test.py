"""The programs on the device that TOKENDROP_TEST_DEVICE names, against a CPU's fp32."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from testing.support.programs import (
    PAIRS,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    Server,
    command,
    lines,
    report,
    run,
    tokendrop,
    training_log,
    wait_until,
)

DEVICE = os.environ.get("TOKENDROP_TEST_DEVICE", "cpu")
ON_DEVICE = ["--model", TOKEN_DROP, "--device", DEVICE]
ENGINES = [(b, p) for b in ("aten", "cuda") for p in ("fp32", "fp16", "auto")]
needs_a_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")


def translate(*system, text=None):
    return lines(tokendrop("translate", *system, stdin=text or SOURCE.read_text()))


def chrf_under_noise(*system):
    results = report(*system, *SAMPLE, "--variants", 5)["systems"][0]["results"]
    return [cell["chrf"] for cell in results]


def share_equal(found, expected):
    return sum(a == b for a, b in zip(found, expected, strict=True)) / len(expected)


@pytest.fixture(scope="module")
def expected():
    on_cpu = ["--model", TOKEN_DROP, "--device", "cpu"]
    return translate(*on_cpu), chrf_under_noise(*on_cpu)


@pytest.mark.parametrize(
    ("backend", "precision"), [("auto", "int8")] if DEVICE == "cpu" else ENGINES
)
def test_translate_and_noisy_eval_stay_close(tmp_path, expected, backend, precision):
    flags = ["--backend", backend, "--precision", precision]
    with Server(tmp_path, *ON_DEVICE, *flags) as server:
        assert f"backend {'cpu' if DEVICE == 'cpu' else backend}" in server.log
        share = share_equal(translate("--server", server.address), expected[0])
        assert share >= (0.975 if precision == "fp32" else 0.75)
        found = chrf_under_noise("--server", server.address)
        assert found == pytest.approx(expected[1], abs=1.5)


def test_a_short_training_resumes_learns_and_serves_on_the_cpu(tmp_path):
    recipe = ["--init", TOKEN_DROP, "--warmup-steps", 2, "--learning-rate", 2e-3]
    flags = [*PAIRS, *recipe, "--device", DEVICE, "--output", tmp_path, "--max-steps"]
    run("tokendrop-train", *flags, 1)
    assert "resuming after step 1" in run("tokendrop-train", *flags, 25).stderr
    first, last = (entry["valid_bleu"] for entry in training_log(tmp_path))
    assert last > first + 10  # It has learnt the sample by heart.
    flags = ["--model", tmp_path, "--device", "cpu", *SAMPLE, "--rates", 0, "--beam", 1]
    [cell] = report(*flags)["systems"][0]["results"]
    assert cell["bleu"] == pytest.approx(last, abs=2)


@needs_a_gpu
@pytest.mark.parametrize("backend", ["aten", "cuda"])
def test_reloads_under_load_disturb_no_call(tmp_path, expected, backend):
    def client(count):
        text = "".join(SOURCE.read_text().splitlines(keepends=True)[:count]) * 9
        while server.log.count("reloaded") < 4:
            found = translate("--server", server.address, text=text)
            assert share_equal(found, expected[0][:count] * 9) > 0.9

    # A reload replaces only a model that has changed. No text has this term.
    terms = tmp_path / "terms.tsv"
    terms.write_text("quark\tQuark\n")
    flags = ["--backend", backend, "--precision", "fp32", "--glossary", terms]
    with (
        Server(tmp_path, *ON_DEVICE, *flags) as server,
        ThreadPoolExecutor() as pool,
    ):
        clients = pool.map(client, (3, 17, 40))
        for done in range(4):
            terms.write_text(f"quark\tQuark {done}\n")
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda done=done: server.log.count("reloaded") > done)
        list(clients)
        assert "warning" not in server.log


@needs_a_gpu
@pytest.mark.parametrize("backend", ["aten", "cuda"])
def test_a_card_that_fills_up_later_fails_no_call(tmp_path, expected, backend):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA to fill the card with")
    flags = ["--backend", backend, "--precision", "fp32", "--threads", 1]
    with Server(tmp_path, *ON_DEVICE, *flags) as server:
        translate("--server", server.address, text="A dog.\n")
        spared = 48 << 20  # A full batch needs over twice as much.
        size = torch.cuda.mem_get_info(DEVICE)[0] - spared
        ballast = torch.empty(size, dtype=torch.uint8, device=DEVICE)
        try:
            found = translate("--server", server.address, text=SOURCE.read_text() * 25)
        finally:
            del ballast
            torch.cuda.empty_cache()
        assert share_equal(found, expected[0] * 25) > 0.9


@needs_a_gpu
def test_the_server_exits_once_cuda_reports_a_fatal_error(tmp_path):
    """A stand-in for the runtime's query gives the error, so no card is harmed."""
    source = f"""#include <unistd.h>
        int cudaStreamQuery(void* stream) {{
          return access("{tmp_path}/failed", F_OK) == 0 ? 700 : 0;
        }}"""
    library = tmp_path / "failing.so"
    build = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(build, input=source, text=True, check=True)
    with subprocess.Popen(
        command("tokendrop-server", *ON_DEVICE, "--listen", "127.0.0.1:0"),
        env=os.environ | {"LD_PRELOAD": str(library)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            assert server.stdout.readline().startswith("listening on")
            (tmp_path / "failed").touch()
            assert "has failed: an illegal memory" in server.communicate(timeout=30)[1]
        finally:
            server.kill()
    assert server.returncode == 1
