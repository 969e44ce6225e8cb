"""A stand-in for a replica that dies just as it is first called."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc


@contextmanager
def dropping_first_call():
    """Yields its address, and the ListModels requests that it has had."""
    calls = []

    def list_models(request, context):
        calls.append(request)
        if len(calls) == 1:
            context.abort(grpc.StatusCode.UNAVAILABLE, "Socket closed")
        return b""

    handlers = {"ListModels": grpc.unary_unary_rpc_method_handler(list_models)}
    service = "tokendrop.v1.TranslationService"
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service, handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}", calls
    finally:
        server.stop(None)
