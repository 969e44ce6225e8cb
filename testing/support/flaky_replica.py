"""A stand-in for a replica that dies just as it is first called."""

from contextlib import contextmanager

import grpc

from testing.support.scripted_server import answering


@contextmanager
def dropping_first_call():
    """Yields its address, and the ListModels requests that it has had."""
    calls = []

    def list_models(request, context):
        calls.append(request)
        if len(calls) == 1:
            context.abort(grpc.StatusCode.UNAVAILABLE, "Socket closed")
        return b""

    with answering(ListModels=list_models) as address:
        yield address, calls
