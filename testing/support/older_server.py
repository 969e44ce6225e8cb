"""A stand-in for a server whose NoisyEval does not know an option."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc

from bench.stubs import services


@contextmanager
def ignoring(field, address):
    """Yields the address of a proxy that drops `field` on the way to `address`."""
    channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
    stub = services.TranslationServiceStub(channel)

    class Proxy(services.TranslationServiceServicer):
        def ListModels(self, request, context):  # noqa: N802
            return stub.ListModels(request)

        def NoisyEval(self, request, context):  # noqa: N802
            request.options.ClearField(field)
            yield from stub.NoisyEval(request)

    server = grpc.server(ThreadPoolExecutor(4))
    services.add_TranslationServiceServicer_to_server(Proxy(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)
        channel.close()
