"""How both clients reach a server: TLS, the token and balancing."""

import ipaddress
import json
import os
import re
import threading
from pathlib import Path
from typing import Any

import grpc

from tokendrop.errors import error_of
from tokendrop.retries import Retries, patience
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
    ("grpc.keepalive_time_ms", 6000),
    ("grpc.http2.max_pings_without_data", 0),
]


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
        self._has_answered = self._is_closed = False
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
        waits = ("keepalive_timeout", "http2.ping_timeout", "min_reconnect_backoff")
        most = round(1000 * patience(self._retry_for))
        options = [*CHANNEL_OPTIONS, *((f"grpc.{wait}_ms", most) for wait in waits)]
        if is_local(self._target):
            # A proxy named in the environment would take the calls off this machine.
            options.append(("grpc.enable_http_proxy", 0))
        if self._credentials is None:
            return self._library.insecure_channel(self._target, options)
        return self._library.secure_channel(self._target, self._credentials, options)

    def _pause_or_raise(self, failure: Any, retries: Retries) -> float:
        error = error_of(failure)
        if self._is_closed:  # That cancels the calls of other threads and tasks.
            raise error from None
        return retries.pause_or_raise(error, self._has_answered)

    @property
    def _channel(self) -> Any:
        return self._channel_and_stub()[0]

    @property
    def _stub(self) -> Any:
        return self._channel_and_stub()[1]
