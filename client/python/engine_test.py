"""Run by testing/end_to_end/wheel_test.py, with the installed wheel."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tokendrop
from tokendrop import Engine, Model

from testing.support.hub import serving_hub, variables_for
from testing.support.programs import (
    BASELINE,
    REFERENCE,
    ROOT,
    SOURCE,
    TOKEN_DROP,
    Server,
    lines,
    wait_until,
)

DOG, HUND = "A dog runs.", "Ein Hund rennt."
SOURCES, REFERENCES = lines(SOURCE.read_text()), lines(REFERENCE.read_text())
# Each takes far longer than a test waits, unless it is stopped.
ENDLESS_CALLS = {
    "translate": lambda engine, **more: engine.translate(
        [f"{i} {' '.join(SOURCES[:9])}" for i in range(20_000)], beam=32, **more
    ),
    "noisy_eval": lambda engine, **more: engine.noisy_eval(
        SOURCES * 1000, noise="typo", variants=1000, **more
    ),
}


@pytest.fixture
def engine():
    with Engine(TOKEN_DROP, threads=1) as engine:
        yield engine


def failure(code, words):
    return pytest.raises(tokendrop.Error, match=f"^{code}: .*{words}")


def is_working(engine):
    return bool(engine._runner._running)


def python(program):
    command = [sys.executable, "-c", program, TOKEN_DROP]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_it_gives_the_servers_results_bit_for_bit(tmp_path, precision):
    flags = ["--model", TOKEN_DROP, "--model", f"b={BASELINE}", "--threads", 1]
    gate = {"compare_with": ["b"], "rates": [0, 0.3], "variants": 3, "min_gain": 0}

    def results(system):
        progress = []
        return [
            system.models(),
            system.translate(DOG, model="b", glossary={"dog": "Dackel"}),
            system.translate([*SOURCES, "", "u r %s"], n_best=2),
            system.translate_document(b"<p>A <b>dog</b> runs.</p>", "html"),
            system.noisy_eval(SOURCES, REFERENCES, on_progress=progress.append, **gate),
            progress[-1],
        ]

    with (
        Server(tmp_path, *flags, "--precision", precision) as server,
        tokendrop.Client(server.address) as client,
        Engine(TOKEN_DROP, Model(BASELINE, name="b"), precision=precision) as engine,
    ):
        assert results(engine) == results(client)


def test_it_has_none_of_the_servers_limits_on_counts(engine):
    assert len(engine.translate([""] * 10_001)) == 10_001
    report = engine.noisy_eval([DOG], rates=[0.5], variants=1001)
    assert report.sentences == 1


def test_an_adapter_goes_by_its_name_or_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with failure("INVALID_ARGUMENT", "t5-small-robust: it was made for other weights"):
        Engine(TOKEN_DROP, adapter="t5-small-robust")
    with failure("INVALID_ARGUMENT", f"{ROOT}.*other weights"):
        Engine(Model(TOKEN_DROP, adapter=[ROOT / "examples/models/t5-small-robust"]))
    with pytest.raises(ValueError, match="each Model its own"):
        Engine(TOKEN_DROP, BASELINE, adapter="t5-small-robust")


def test_what_cannot_be_opened_raises_an_error_that_says_why(tmp_path):
    for models, options, code, words in [
        ([], {}, "INVALID_ARGUMENT", "no model"),
        ([tmp_path / "none"], {}, "NOT_FOUND", "no such folder"),
        ([os.fsdecode(b"caf\xe9")], {}, "NOT_FOUND", "no such folder"),
        ([tmp_path], {}, "NOT_FOUND", "no config.json"),
        ([TOKEN_DROP] * 2, {}, "INVALID_ARGUMENT", "`name`"),
        ([TOKEN_DROP], {"precision": "int4"}, "INVALID_ARGUMENT", "`precision`"),
        ([TOKEN_DROP], {"threads": -1}, "INVALID_ARGUMENT", "`threads`"),
        ([TOKEN_DROP], {"device": "cuda"}, "INVALID_ARGUMENT", "GPU plug-in"),
        ([TOKEN_DROP], {"target_language": "ro"}, "INVALID_ARGUMENT", "ro"),
    ]:
        with failure(code, words):
            Engine(*models, **options)
    with pytest.raises(TypeError):
        Engine(TOKEN_DROP, threads="2")


def test_a_name_needs_a_hub_that_has_it(tmp_path, monkeypatch):
    with serving_hub({}) as hub:
        wanted = variables_for(hub.server_port, tmp_path)
        for name in os.environ.keys() - wanted.keys():
            monkeypatch.delenv(name)
        for name, value in wanted.items():
            monkeypatch.setenv(name, value)
        with failure("NOT_FOUND", "cannot download google/none"):
            Engine("google/none")
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        with failure("UNAVAILABLE", "cannot download google/none"):
            Engine("google/none")


def test_a_failed_call_has_the_clients_error_and_leaves_it_usable(engine):
    with failure("NOT_FOUND", "no model is named"):
        engine.translate(DOG, model="other")
    with failure("INVALID_ARGUMENT", "text 2") as raised:
        engine.translate([DOG, "<b>"], markup="xml")
    assert raised.value.text == 2
    with failure("DEADLINE_EXCEEDED", ""):
        ENDLESS_CALLS["noisy_eval"](engine, timeout=0.05)
    with pytest.raises(ZeroDivisionError):
        ENDLESS_CALLS["noisy_eval"](engine, on_progress=lambda _: 1 / 0)
    wait_until(lambda: not is_working(engine))
    assert engine.translate(DOG).text == HUND


@pytest.mark.parametrize("call", ENDLESS_CALLS.values(), ids=ENDLESS_CALLS)
def test_ctrl_c_stops_a_call_and_its_work(engine, call):
    engine.models()

    def interrupt():
        wait_until(lambda: is_working(engine))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        call(engine)
    wait_until(lambda: not is_working(engine))
    assert engine.translate(DOG).text == HUND


def test_threads_share_it_until_it_is_closed(engine):
    alone = engine.translate(SOURCES)
    with ThreadPoolExecutor(5) as pool:
        endless = pool.submit(ENDLESS_CALLS["noisy_eval"], engine)
        wait_until(lambda: is_working(engine))
        assert list(pool.map(engine.translate, SOURCES)) == alone
        engine.close()
        with failure("CANCELLED", ""):
            endless.result()
    for call in (engine.models, lambda: engine.translate(DOG)):
        with failure("FAILED_PRECONDITION", "the Engine is closed"):
            call()


def test_a_fork_gets_an_error_and_a_busy_process_ends_cleanly():
    program = """if True:
        import os, sys, threading, warnings, tokendrop
        warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork with threads.
        engine = tokendrop.Engine(sys.argv[1])
        if os.fork() == 0:
            try:
                engine.translate("A dog runs.")
            except tokendrop.Error as error:
                print(error.message)
            del engine
            print(tokendrop.Engine(sys.argv[1]).translate("A dog runs.").text)
            sys.exit()
        assert os.wait()[1] == 0
        begun = threading.Event()
        def work():
            try:
                sources = ["A dog runs on the beach."] * 10_000
                job = {"noise": "typo", "variants": 999}
                engine.noisy_eval(sources, on_progress=lambda _: begun.set(), **job)
            except tokendrop.Error:
                pass
        threading.Thread(target=work, daemon=True).start()
        begun.wait()
    """
    refusal, text = lines(python(program))
    assert "does not survive a fork" in refusal
    assert text == HUND


@pytest.mark.parametrize("place", [0, 3])
def test_it_works_beside_modules_with_their_own_copies_of_its_libraries(place):
    steps = [
        "import torch; assert str(torch.ones(2).sum()) == 'tensor(2.)'",
        "import grpc; grpc.server(None).stop(0)",
        "import sentencepiece as s; "
        "s.SentencePieceProcessor(f'{sys.argv[1]}/joint.spm')",
    ]
    steps.insert(
        place,
        "import tokendrop; "
        "print(tokendrop.Engine(sys.argv[1]).translate('A dog runs.').text)",
    )
    # As PyPI's PyTorch does.
    start = "import ctypes, sys; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)"
    assert python("\n".join([start, *steps, *steps])) == f"{HUND}\n" * 2


def test_the_manual_lists_every_option():
    page = Path(ROOT, "docs/python.md").read_text()
    names = [*tokendrop.EvalOptions.__annotations__, *Engine.__init__.__kwdefaults__]
    assert [name for name in names if f"`{name}`" not in page] == []
