"""A channel with TLS, the token, balancing and retries."""

import json
import math
import os
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import grpc

from tokendrop.v1 import translation_pb2_grpc

File = str | os.PathLike[str]
Result = TypeVar("Result")

CHANNEL_OPTIONS = [
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # Pings find a replica that vanished in the middle of a call.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Error(Exception):
    """A call failed. `code` is gRPC's name for the status, such as "NOT_FOUND"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def open_channel(
    target: str, tls: bool, ca: File | None, cert: File | None, key: File | None
) -> grpc.Channel:
    if (cert is None) != (key is None):
        raise ValueError("tls_cert and tls_key go together")
    if not tls and ca is None and cert is None:
        return grpc.insecure_channel(target, CHANNEL_OPTIONS)
    pems = [
        None if file is None else Path(file).read_bytes() for file in (ca, key, cert)
    ]
    return grpc.secure_channel(
        target, grpc.ssl_channel_credentials(*pems), CHANNEL_OPTIONS
    )


def queue_is_full(error: Any) -> bool:
    """A message that is too large has the same code, but not this detail."""
    details = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    return b"google.rpc.RetryInfo" in details


class Connection:
    def __init__(
        self, channel: grpc.Channel, token: str | None, retry_for: float
    ) -> None:
        self.channel = channel
        stub_type: Any = translation_pb2_grpc.TranslationServiceStub
        self.stub = stub_type(channel)
        self.metadata = (
            [] if token is None else [("authorization", f"Bearer {token.strip()}")]
        )
        self.retry_for = retry_for
        self.has_answered = False

    def call(self, attempt: Callable[..., Result], deadline: float) -> Result:
        """Gives `attempt` the keywords of a stub's method, as often as is needed."""
        pause, give_up = 0.1, math.inf
        # A wrong address should fail soon, but a replica may die as it is first called.
        first_calls_until = time.monotonic() + 0.5
        while True:
            timeout = None if deadline == math.inf else deadline - time.monotonic()
            try:
                result = attempt(timeout=timeout, metadata=self.metadata)
            except grpc.RpcError as error:
                now = time.monotonic()
                is_away = error.code() == grpc.StatusCode.UNAVAILABLE and (
                    self.has_answered or now + pause < first_calls_until
                )
                give_up = min(give_up, now + self.retry_for) if is_away else math.inf
                if not (is_away or queue_is_full(error)) or now + pause > min(
                    give_up, deadline
                ):
                    raise Error(error.code().name, error.details() or "") from None
                time.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, 1)
            else:
                self.has_answered = True
                return result
