"""The load benchmark in short, without its timings; and restarting a replica."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench import load
from bench.programs import BUNDLED, serving
from testing.support.flaky_replica import dropping_first_call
from testing.support.programs import SOURCE, Server, lines, tokendrop, wait_until

TEXTS = lines(SOURCE.read_text())


@pytest.fixture(scope="module")
def loaded():
    with serving(BUNDLED, "--max-queued=400") as server:
        yield load.Load(server, TEXTS)


def test_many_clients_each_get_their_own_answers_beside_a_noisy_eval(loaded):
    with loaded.decoding("NoisyEval"):
        outcomes = loaded.clients(load.CLIENTS, lambda made: made < 5)
        loaded.seconds_for_health()
    assert len(outcomes.right) == 5 * load.CLIENTS


def test_a_flood_is_refused_in_part_and_answered_rightly_for_the_rest(loaded):
    outcomes = loaded.flood(40)
    assert outcomes.right
    assert outcomes.refused
    assert outcomes.wrong == []
    assert len(loaded.clients(1, lambda made: made < 3).right) == 3


def test_a_cancelled_call_is_not_finished(loaded):
    sentences = 'tokens_total{side="source"}'
    before = loaded.server.metric(sentences)
    with loaded.decoding("Translate"):
        pass
    load.milliseconds_until_idle(loaded.server)
    assert loaded.server.metric(sentences) - before < 100_000  # Of about 150,000.


def test_a_first_call_that_a_replica_drops_is_tried_again():
    with dropping_first_call() as (address, calls):
        tokendrop("models", "--server", address)
    assert len(calls) == 2


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_restarting_one_of_two_replicas_fails_no_request(tmp_path, how):
    flags = ["--model", BUNDLED, "--threads", 1]
    text, done = SOURCE.read_text() * 5, threading.Event()
    with (
        Server(tmp_path, *flags) as steady,
        Server(tmp_path, *flags) as old,
        ThreadPoolExecutor(3) as pool,
    ):
        system = ["--server", f"ipv4:{steady.address},{old.address}"]
        expected = tokendrop("translate", *system, stdin=text)

        def client():
            while not done.is_set():
                assert tokendrop("translate", *system, stdin=text) == expected

        clients = [pool.submit(client) for _ in range(3)]
        try:
            wait_until(lambda: old.log.count('"Translate"') > 2)
            old.process.send_signal(how)
            old.process.wait()
            with Server(tmp_path, *flags, listen=old.address) as new:
                wait_until(lambda: new.log.count('"Translate"') > 2)
        finally:
            done.set()
        for running in clients:
            running.result()
