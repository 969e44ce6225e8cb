"""A channel with TLS, the token, balancing and retries."""

import ipaddress
import json
import math
import os
import random
import re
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


def is_loopback(address: str) -> bool:
    """No name but localhost counts, as another may come to resolve elsewhere."""
    host = re.sub(r":\d+$", "", address)
    try:
        return (
            host.lower() in ("localhost", "[::1]")
            or ipaddress.IPv4Address(host).is_loopback
        )
    except ValueError:
        return False


def is_local(target: str) -> bool:
    """Whether every address of a gRPC target is loopback or a Unix socket."""
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    addresses = re.sub("^(dns:///|dns:|ipv4:|ipv6:)", "", target)
    return all(map(is_loopback, addresses.split(",")))


def metadata_for(token: str | None) -> list[tuple[str, str]]:
    token = (token or "").removeprefix("\ufeff").strip()
    # gRPC's own error would quote the token.
    if not (token.isascii() and token.isprintable()):
        raise ValueError("the token must be one line of printable ASCII characters")
    return [("authorization", f"Bearer {token}")] if token else []


def open_channel(
    target: str,
    tls: bool,
    ca: File | None,
    cert: File | None,
    key: File | None,
    *,
    must_be_private: bool,
) -> grpc.Channel:
    if (cert is None) != (key is None):
        raise ValueError("tls_cert and tls_key go together")
    options = list(CHANNEL_OPTIONS)
    if is_local(target):
        # A proxy named in the environment would take the calls off this machine.
        options.append(("grpc.enable_http_proxy", 0))
    if not tls and ca is None and cert is None:
        if must_be_private and not is_local(target):
            raise ValueError(
                f"the token would go to {target} in the clear, as that is beyond "
                "loopback and has no TLS; use tls or tls_ca, or on a network that "
                "you trust allow_plaintext=True"
            )
        return grpc.insecure_channel(target, options)
    pems = [
        None if file is None else Path(file).read_bytes() for file in (ca, key, cert)
    ]
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(*pems), options)


def queue_is_full(error: Any) -> bool:
    """A message that is too large has the same code, but not this detail."""
    details = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    return b"google.rpc.RetryInfo" in details


class Connection:
    def __init__(
        self, channel: grpc.Channel, metadata: list[tuple[str, str]], retry_for: float
    ) -> None:
        self.channel = channel
        stub_type: Any = translation_pb2_grpc.TranslationServiceStub
        self.stub = stub_type(channel)
        self.metadata = metadata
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
