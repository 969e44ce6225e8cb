# The module that server/python builds. The client alone lacks it.

from collections.abc import Callable, Sequence

from tokendrop.connection import File

class Settings:
    def __init__(
        self,
        prefix: File,
        python: File,
        device: str,
        precision: str,
        threads: int,
        source_language: str,
        target_language: str,
    ) -> None: ...

class Call:
    def __init__(self, seconds: float | None) -> None: ...
    def cancel(self) -> None: ...

class Service:
    def open(
        self,
        models: Sequence[tuple[File, str, Sequence[File]]],
        settings: Settings,
        call: Call,
        /,
    ) -> tuple[str, str, bytes]: ...
    def warnings(self) -> list[str]: ...
    def answer(
        self, rpc: str, request: bytes, call: Call, send: Callable[[bytes], object], /
    ) -> tuple[str, str, bytes]: ...
    def close(self) -> None: ...
    def abandon(self) -> None: ...
