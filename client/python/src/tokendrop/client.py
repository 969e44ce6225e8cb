"""The RPCs, as methods that wait."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import grpc

from tokendrop.connection import Connection
from tokendrop.methods import Methods
from tokendrop.retries import Retries
from tokendrop.v1 import translation_pb2 as messages

Result = TypeVar("Result")


class Client(Connection, Methods):
    """Calls one server, or in turn all the replicas that `target` names.

    Threads may share it. A failed call raises `Error`. A full queue is retried
    until the call's `timeout`, and a server that has answered before for
    `retry_for` seconds. `tls` trusts gRPC's usual authorities; any of the PEM
    files turns it on too. A `token` for a host beyond loopback needs TLS or
    `allow_plaintext`; without either, this raises `ValueError`.
    """

    _library = grpc

    def close(self) -> None:
        self._is_closed = True
        self._channel.close()

    def _ask(self, rpc: str, request: Any, deadline: float) -> Any:
        return self._call(partial(getattr(self._stub, rpc), request), deadline)

    def _evaluate(
        self,
        request: messages.NoisyEvalRequest,
        deadline: float,
        hear: Callable[[messages.NoisyEvalResponse], None],
    ) -> None:
        def attempt(**keywords: Any) -> None:
            stream = self._stub.NoisyEval(request, **keywords)
            try:
                for event in stream:
                    hear(event)
            finally:
                stream.cancel()  # So that Ctrl-C frees the server.

        self._call(attempt, deadline)

    def _call(self, attempt: Callable[..., Result], deadline: float) -> Result:
        """Gives `attempt` the keywords of a stub's method, as often as is needed."""
        retries = Retries(deadline, self._retry_for)
        while True:
            try:
                result = attempt(timeout=retries.timeout(), metadata=self._metadata)
            except grpc.RpcError as error:
                time.sleep(self._pause_or_raise(error, retries))
            else:
                self._has_answered = True
                return result
