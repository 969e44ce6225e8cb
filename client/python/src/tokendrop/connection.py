"""How both clients reach a server: TLS, the token, balancing and retries."""

import ipaddress
import json
import math
import os
import random
import re
import threading
import time
from pathlib import Path
from typing import Any

import grpc

from tokendrop.v1 import translation_pb2_grpc
from tokendrop.v1.translation_pb2 import Limits

File = str | os.PathLike[str]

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


def credentials_for(
    tls: bool, ca: File | None, cert: File | None, key: File | None
) -> grpc.ChannelCredentials | None:
    """None means plaintext."""
    if (cert is None) != (key is None):
        raise ValueError("tls_cert and tls_key go together")
    if not tls and ca is None and cert is None:
        return None
    pems = [
        None if file is None else Path(file).read_bytes() for file in (ca, key, cert)
    ]
    return grpc.ssl_channel_credentials(*pems)


def queue_is_full(error: Any) -> bool:
    """A message that is too large has the same code, but not this detail."""
    return any(
        key == "grpc-status-details-bin" and b"google.rpc.RetryInfo" in value
        for key, value in error.trailing_metadata() or ()
    )


def deadline_after(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


class Retries:
    """The attempts of one request."""

    def __init__(self, deadline: float, retry_for: float) -> None:
        self._deadline, self._retry_for = deadline, retry_for
        self._pause, self._give_up = 0.1, math.inf
        # A wrong address should fail soon, but a replica may die as it is first called.
        self._first_calls_until = time.monotonic() + 0.5

    def timeout(self) -> float | None:
        return None if self._deadline == math.inf else self._deadline - time.monotonic()

    def pause_after(self, error: Any, has_answered: bool) -> float:
        """The seconds until the next attempt. Raises `Error` if none would help."""
        now, pause = time.monotonic(), self._pause
        is_away = error.code() == grpc.StatusCode.UNAVAILABLE and (
            has_answered or now + pause < self._first_calls_until
        )
        self._give_up = (
            min(self._give_up, now + self._retry_for) if is_away else math.inf
        )
        is_late = now + pause > min(self._give_up, self._deadline)
        if is_late or not (is_away or queue_is_full(error)):
            raise Error(error.code().name, error.details() or "") from None
        self._pause = min(2 * pause, 1)
        return pause * random.uniform(0.5, 1)


class Connection:
    """The arguments and the channel of either client."""

    _library: Any  # grpc, or grpc.aio.

    def __init__(
        self,
        target: str = "127.0.0.1:50051",
        *,
        token: str | None = None,
        tls: bool = False,
        tls_ca: File | None = None,
        tls_cert: File | None = None,
        tls_key: File | None = None,
        retry_for: float = 30,
        allow_plaintext: bool = False,
    ) -> None:
        self._metadata = metadata_for(token)
        self._credentials = credentials_for(tls, tls_ca, tls_cert, tls_key)
        is_private = self._credentials is not None or is_local(target)
        if self._metadata and not is_private and not allow_plaintext:
            raise ValueError(
                f"the token would go to {target} in the clear, as that is beyond "
                "loopback and has no TLS; use tls or tls_ca, or on a network that "
                "you trust allow_plaintext=True"
            )
        self._target = target
        self._retry_for = retry_for
        self._has_answered = False
        self._limits: Limits | None = None
        self._opening = threading.Lock()
        self._open: tuple[Any, Any] | None = None

    def _channel_and_stub(self) -> tuple[Any, Any]:
        """Made at the first call, as an asynchronous channel needs its event loop."""
        with self._opening:
            if self._open is None:
                channel = self._new_channel()
                stub_type: Any = translation_pb2_grpc.TranslationServiceStub
                self._open = channel, stub_type(channel)
            return self._open

    def _new_channel(self) -> Any:
        options = list(CHANNEL_OPTIONS)
        if is_local(self._target):
            # A proxy named in the environment would take the calls off this machine.
            options.append(("grpc.enable_http_proxy", 0))
        if self._credentials is None:
            return self._library.insecure_channel(self._target, options)
        return self._library.secure_channel(self._target, self._credentials, options)

    @property
    def _channel(self) -> Any:
        return self._channel_and_stub()[0]

    @property
    def _stub(self) -> Any:
        return self._channel_and_stub()[1]
