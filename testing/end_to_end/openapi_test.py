"""The server against its own OpenAPI documents, with requests from schemathesis."""

import json
import os
import subprocess
import sys
from base64 import b64encode

import jsonschema_rs
import pytest

from bench.stubs import messages
from testing.support.calls import DOG, HUND
from testing.support.programs import ROOT
from testing.support.web import WebServer

pytestmark = pytest.mark.covers(programs=["tokendrop-server"])

EXAMPLES = os.environ.get("TOKENDROP_OPENAPI_EXAMPLES", "20")
TOKEN = {"Authorization": "Bearer secret"}
# A schema cannot say which languages a server has, and protobuf takes more than its
# own JSON form, such as a number in a string. openapi_checks.py checks what is left.
NOT_CHECKED = "positive_data_acceptance,negative_data_rejection"


def one_of(*values):
    return {"enum": list(values)}


OPTIONS = {
    "sourceLanguage": one_of("en", "auto"),
    "targetLanguage": one_of("de"),
    "markup": one_of("html", "xml", "markdown", "icu", "printf"),
    "beam": one_of(2, 4),
    "nBest": one_of(1, 2),
}
PAIR = {"source": one_of("en", "auto"), "target": one_of("de")}
FILE = f"{DOG}\n\n<b>A *cat*</b> {{sits}}.\n"
FORMAT = {
    "format": one_of("text", "html", "markdown"),
    "encoding": one_of("", "latin1"),
}
# A random name or file is all but always refused, and the code behind it would never
# run. So a second run narrows these fields of each schema, and requires its first two.
NARROWED = {
    "/openapi.json": {
        "TranslateRequest": {"texts": {}, "options": {}, "model": one_of("")},
        "TranslateOptions": OPTIONS,
        "TranslateDocumentRequest": {
            "content": one_of(b64encode(FILE.encode()).decode()),
            **FORMAT,
            "existing": one_of(""),
            "model": one_of(""),
        },
        "NoisyEvalRequest": {
            "examples": {"minItems": 1, "maxItems": 2},
            "options": {},
            "model": one_of(""),
            "compareWith": one_of([]),
        },
        "Example": {
            "source": {"minLength": 1},
            "references": {"minItems": 1, "maxItems": 1},
            "index": one_of("3", "4"),
        },
        "NoisyEvalOptions": {
            "variants": one_of(1, 2),
            "noise": one_of(["unk"], ["typo", "social"]),
            "rates": one_of([0, 0.5], [1]),
            "unit": one_of("word", "piece"),
            "tokenize": one_of("13a", "zh", "intl", "char", "icu", "none"),
            **OPTIONS,
            "sourceLanguage": one_of("en"),
        },
    },
    "/spec": {
        "TranslateRequest": PAIR,
        "FileRequest": FORMAT | PAIR | {"file": one_of(FILE)},
    },
}


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    (folder / "token").write_text("secret")
    with WebServer(folder, "--token-file", folder / "token") as server:
        yield server


def strict(node):
    """Allows no field that is not described, and no number of over 64 bits."""
    if isinstance(node, dict):
        node = {key: strict(value) for key, value in node.items()}
        if "properties" in node:
            node["additionalProperties"] = False
        if "pattern" in node:
            node["maxLength"] = 18
    return node


def check(web, folder, document, **flags):
    """Gives the paths that were answered with 200 at least once."""
    flags |= {
        "url": web.url,
        "header": "Authorization: " + TOKEN["Authorization"],
        "checks": "all",
        "exclude-checks": NOT_CHECKED,
        "max-examples": EXAMPLES,
        "seed": 1,
        "generation-database": "none",
        "suppress-health-check": "all",
        "request-timeout": 120,
        "report-har-path": "calls.har",
    }
    (folder / "api.json").write_text(json.dumps(document))
    own = {"PYTHONPATH": str(ROOT), "PYTHONHASHSEED": "0", "no_proxy": "127.0.0.1"}
    own["SCHEMATHESIS_HOOKS"] = "testing.support.openapi_checks"
    done = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", "api.json", "--no-color"]
        + [f"--{name}={value}" for name, value in flags.items()],
        cwd=folder,
        env=os.environ | own,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return {
        call["request"]["url"].removeprefix(web.url)
        for call in json.loads((folder / "calls.har").read_text())["log"]["entries"]
        if call["response"]["status"] == 200
    }


@pytest.mark.parametrize("path", NARROWED)
def test_the_answer_to_any_request_is_as_described(web, tmp_path, path):
    document = strict(web.ask(path).json)
    assert "/health" in check(web, tmp_path, document, phases="coverage,fuzzing")


@pytest.mark.parametrize("path", NARROWED)
def test_the_answer_to_a_likely_request_is_as_described(web, tmp_path, path):
    document = strict(web.ask(path).json)
    for name, fields in NARROWED[path].items():
        schema = document["components"]["schemas"][name]
        schema["required"] = sorted({*schema.get("required", []), *list(fields)[:2]})
        for field, rules in fields.items():
            schema["properties"][field] |= rules
    document["paths"].pop("/download_file/{name}", None)  # Nobody can guess one.
    served = check(web, tmp_path, document, phases="fuzzing", mode="positive")
    assert served == set(document["paths"])


def test_a_whole_report_is_as_described(web):
    """Random requests seldom reach its verdict."""
    examples = [{"source": DOG, "references": [HUND]}]
    request = {"examples": examples, "options": {"variants": 2, "minBleu": 1}}
    answer = web.ask("/v1/noisy-eval", request, TOKEN).json
    assert answer["report"]["verdict"]["gates"]
    schema = strict(web.ask("/openapi.json").json)
    schema["$ref"] = "#/components/schemas/NoisyEvalResponse"
    jsonschema_rs.validate(schema, answer)
    del answer["report"]["signature"]
    assert not jsonschema_rs.is_valid(schema, answer)


def test_the_document_has_the_whole_proto(web):
    document = web.ask("/openapi.json").json
    [service] = messages.DESCRIPTOR.services_by_name.values()
    operations = [x for path in document["paths"].values() for x in path.values()]
    needs_token = {x["operationId"]: "security" in x for x in operations}
    assert needs_token == dict.fromkeys(service.methods_by_name, True) | {
        "Health": False
    }
    schemas = document["components"]["schemas"]
    for name, message in messages.DESCRIPTOR.message_types_by_name.items():
        described = schemas.get(name, {}).get("properties", {})
        assert list(described) == [field.json_name for field in message.fields]
    beam = schemas["TranslateOptions"]["properties"]["beam"]
    assert (beam["description"], beam["minimum"]) == ("Default 4.", 1)
