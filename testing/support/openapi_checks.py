"""Checks that schemathesis applies to each response, beside its own."""

import json
import re

import schemathesis
from google.protobuf import json_format

from bench.stubs import messages

REQUESTS = {
    "/v1/translate": messages.TranslateRequest,
    "/v1/translate-document": messages.TranslateDocumentRequest,
    "/v1/noisy-eval": messages.NoisyEvalRequest,
}


@schemathesis.check
def a_valid_body_is_its_message(_context, response, case):
    """It may still name a language or a model that the server lacks."""
    is_valid = case.meta.generation.mode.is_positive and isinstance(case.body, dict)
    if is_valid and case.path in REQUESTS:
        json_format.Parse(json.dumps(case.body), REQUESTS[case.path]())
        error = response.json().get("error", "")
        assert not re.search(r"the body is no \w+Request: ", error)
