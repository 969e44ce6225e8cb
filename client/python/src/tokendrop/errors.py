"""A failed call, and the details by which the clients know what to do about it."""

from typing import Any

from google.protobuf.message import DecodeError

from tokendrop.internal.v1 import status_details_pb2 as details


class Error(Exception):
    """A call failed. `code` is gRPC's name for the status, such as "NOT_FOUND".

    `text` is the number of the text at fault, counting from 1, or None.
    `retry_delay` is None unless the server was busy. It then asked for so many seconds.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message
        self.text: int | None = None
        self.retry_delay: float | None = None
        self.is_too_much_at_once = False

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def text_error(number: int, rest: str) -> Error:
    error = Error("INVALID_ARGUMENT", f"text {number}{rest}")
    error.text = number
    return error


def renumbered(error: Error, before: int) -> Error:
    """For a request that had so many texts of the call `before` it."""
    if error.text is None:
        return error
    rest = error.message.removeprefix(f"text {error.text}")
    return text_error(before + error.text, rest)


def error_of(failure: Any) -> Error:
    """From a `grpc.RpcError` of either library."""
    metadata = dict(tuple(failure.trailing_metadata() or ()))
    status = metadata.get("grpc-status-details-bin", b"")
    return error_with(failure.code().name, failure.details() or "", status)


def error_with(code: str, message: str, status: bytes) -> Error:
    """`status` is a google.rpc.Status, or empty."""
    error = Error(code, message)
    try:
        for detail in details.RichStatus.FromString(status).details:
            if detail.type_url.endswith("/google.rpc.RetryInfo"):
                delay = details.RetryInfo.FromString(detail.value).retry_delay
                error.retry_delay = delay.seconds + delay.nanos / 1e9
            elif detail.type_url.endswith("/google.rpc.ErrorInfo"):
                info = details.ErrorInfo.FromString(detail.value)
                error.is_too_much_at_once = info.reason == "TOO_MUCH_AT_ONCE"
                number = info.metadata.get("text", "")
                error.text = int(number) if number.isdecimal() else None
    except DecodeError:
        pass  # The code and the message still say what went wrong.
    return error
