"""Choosing a model by its languages, and changing the models of a running server."""

import json
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from bench import programs
from bench.stubs import messages
from testing.support.calls import DOG, HUND, METRICS
from testing.support.programs import BASELINE, TOKEN_DROP, Server, tokendrop, wait_until
from testing.support.small_folders import build
from testing.support.web import WebServer


def test_languages_choose_the_model(tmp_path):
    welsh = shutil.copytree(BASELINE, tmp_path / "welsh")
    config = json.loads((welsh / "config.json").read_text())
    (welsh / "config.json").write_text(json.dumps(config | {"target_language": "cy"}))
    with WebServer(
        tmp_path, "--model", welsh, "--model", f"t5={build(tmp_path, 't5')[0]}"
    ) as web:
        for language in ("cy", "Welsh", "ro"):
            web.start(DOG, target_language=language, max_length=5).result()
        *_, last = web.evaluate({"source": DOG}, target_language="cy", variants=1)
        assert last.report.systems[0].name == "welsh"
        wait_until(lambda: len(web.requests()) >= 3)
        assert [x["model"] for x in web.requests()[:3]] == ["welsh", "welsh", "t5"]
        refused = web.start(DOG, target_language="ja").exception().details()
        assert "no model is known to translate any-ja" in refused
        assert web.ask(
            "/translate", {"q": DOG, "source": "en", "target": "de"}
        ).json == {"translatedText": HUND}
        assert "Hund" in tokendrop(
            "translate", "--server", web.address, "--target-lang", "cy", stdin=DOG
        )


def test_sighup_adds_and_removes_models_with_no_failed_request(tmp_path):
    config = tmp_path / "server.toml"

    def write(**models):
        specs = [f"{name}={folder}" for name, folder in models.items()]
        config.write_text(f"model = {json.dumps(specs)}")

    write(first=TOKEN_DROP)
    with (
        Server(tmp_path, "--config", config, "--threads", 1, *METRICS) as server,
        ThreadPoolExecutor() as pool,
    ):
        handle = programs.Server(server.address, 0, server.side_address("metrics"))
        stub, done = handle.stub(), threading.Event()

        def translate(model):
            return (
                stub.Translate(messages.TranslateRequest(model=model, texts=[DOG]))
                .translations[0]
                .text
            )

        def keep_calling(model):
            answers = {translate(model)}
            while not done.is_set():
                answers.add(translate(model))
            return answers

        def reload(outcome="reloaded"):
            before = server.log.count(outcome)
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda: server.log.count(outcome) > before)
            return [
                m.name for m in stub.ListModels(messages.ListModelsRequest()).models
            ]

        def under_load(model, steps):
            done.clear()
            load = pool.submit(keep_calling, model)
            try:
                for models, outcome, names in steps:
                    write(**models)
                    assert reload(outcome) == names
            finally:
                done.set()
            assert load.result() == {HUND}

        under_load(
            "",
            [
                ({"a": TOKEN_DROP}, "reloaded", ["a"]),
                ({"b": tmp_path / "none"}, "failed for 1 of 1", ["a"]),
            ],
        )
        assert handle.metric("last_reload_failed") == 1
        under_load(
            "a",
            [
                ({"a": TOKEN_DROP, "b": BASELINE}, "reloaded", ["a", "b"]),
                ({}, "failed for the list", ["a", "b"]),
                ({"a": TOKEN_DROP}, "reloaded", ["a"]),
            ],
        )
        assert (
            handle.metric("reload_failures_total"),
            handle.metric("last_reload_failed"),
        ) == (2, 0)
        with pytest.raises(grpc.RpcError, match="no model is named 'b'"):
            translate("b")
