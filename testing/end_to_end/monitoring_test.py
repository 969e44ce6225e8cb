"""The dashboard and the alerts, against a real Prometheus."""

import http.client
import json
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import yaml

from testing.support.calls import CalledServer
from testing.support.programs import ROOT, wait_until

FOLDER = ROOT / "docker/monitoring"


@contextmanager
def scraping(folder, target):
    """Gives a function that calls Prometheus's API."""
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(FOLDER / "alerts.yaml")],
        "scrape_configs": [
            {"job_name": "tokendrop", "static_configs": [{"targets": [target]}]}
        ],
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def ask(path, **query):
        connection = http.client.HTTPConnection(address, timeout=60)
        connection.request("GET", f"/api/v1/{path}?{urlencode(query)}")
        answer = json.load(connection.getresponse())
        connection.close()
        assert answer["status"] == "success", answer
        return answer["data"]

    log = folder / "prometheus.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            ["prometheus", f"--web.listen-address={address}"], cwd=folder, stderr=errors
        ) as process,
    ):
        try:
            wait_until(
                lambda: (
                    "Server is ready" in log.read_text() or process.poll() is not None
                )
            )
            yield ask
        finally:
            process.kill()


@pytest.mark.covers("docker/monitoring", programs=["tokendrop-server", "prometheus"])
def test_every_panel_has_data_and_every_alert_is_evaluated(tmp_path):
    (tmp_path / "terms.tsv").write_text("cat\tKatze\n")
    panels = json.loads((FOLDER / "dashboard.json").read_text())["panels"]
    queries = [
        t["expr"].replace("$__rate_interval", "1m")
        for p in panels
        for t in p["targets"]
    ]
    with (
        CalledServer(tmp_path, "--glossary", tmp_path / "terms.tsv") as server,
        scraping(tmp_path, server.side_address("metrics")) as ask,
    ):
        assert server.start("731 men.", max_length=2).result().translations[0].warnings
        (tmp_path / "terms.tsv").unlink()
        server.process.send_signal(signal.SIGHUP)
        for query in queries:
            wait_until(lambda query=query: ask("query", query=query)["result"])

        def rules():
            return ask("rules")["groups"][0]["rules"]

        wait_until(
            lambda: (
                [r["name"] for r in rules() if r["alerts"]] == ["TokendropReloadFailed"]
            )
        )
        assert {rule["health"] for rule in rules()} == {"ok"}
        scraped = set(ask("label/__name__/values"))
        for rule in rules():
            assert set(re.findall(r"tokendrop_\w+", rule["query"])) <= scraped
