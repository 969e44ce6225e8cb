"""A server that answers as a case of client_cases.json says, and else copies."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc

CLIENT_CASES = json.loads(Path(__file__).with_name("client_cases.json").read_text())


def texts_of(case):
    return [f"t{i}".ljust(case.get("text_bytes", 0), "x") for i in range(case["texts"])]


def failure_of(answer, details):
    """The code, the message and the trailing metadata. `details` has their types."""
    rich, message = details.RichStatus(), answer.get("message", "no")
    code = answer.get("code", "INVALID_ARGUMENT")

    def add(detail):
        url = f"type.googleapis.com/google.rpc.{type(detail).__name__}"
        rich.details.add(type_url=url, value=detail.SerializeToString())

    if "delay" in answer:
        code, retry = "RESOURCE_EXHAUSTED", details.RetryInfo()
        retry.retry_delay.FromMilliseconds(round(1000 * answer["delay"]))
        add(retry)
    if "reason" in answer:
        number = {"text": str(answer["text"])} if "text" in answer else {}
        add(details.ErrorInfo(reason=answer["reason"], metadata=number))
    metadata = [("grpc-status-details-bin", rich.SerializeToString())]
    return grpc.StatusCode[code], message, metadata if rich.details else []


@contextmanager
def answering(**methods):
    """Yields the address of a server whose RPCs are these functions of bytes."""
    handlers = {k: grpc.unary_unary_rpc_method_handler(v) for k, v in methods.items()}
    service = "tokendrop.v1.TranslationService"
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service, handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)


@contextmanager
def scripted(case, messages, details):
    """Yields its address, and the number of texts in each request that it has had."""
    answers, sent = list(case.get("answers", [])), []

    def list_models(_request, _context):
        limits = {"texts": 10_000, "message_bytes": 1 << 20} | case.get("limits", {})
        model = {"name": "m", "model_hash": "usual"}
        return messages.ListModelsResponse(
            models=[model], limits=limits
        ).SerializeToString()

    def translate(request, context):
        texts = messages.TranslateRequest.FromString(request).texts
        sent.append(len(texts))
        answer = answers.pop(0) if answers else {}
        if answer.keys() & {"code", "delay", "reason"}:
            code, message, metadata = failure_of(answer, details)
            context.set_trailing_metadata(metadata)
            context.abort(code, message)
        return messages.TranslateResponse(
            translations=[{"text": text} for text in texts[answer.get("lacks", 0) :]],
            model_hash=answer.get("hash", "usual"),
        ).SerializeToString()

    with answering(ListModels=list_models, Translate=translate) as address:
        yield address, sent
