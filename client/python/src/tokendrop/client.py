"""The three RPCs."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self, Unpack, overload

from tokendrop.connection import Connection, Error, File, metadata_for, open_channel
from tokendrop.options import EvalOptions, TranslateOptions, as_fields, listed
from tokendrop.v1 import translation_pb2 as messages
from tokendrop.v1.translation_pb2 import ModelInfo, Progress, Report, Translation


def deadline_after(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def split_to_fit(
    texts: Sequence[str], most_texts: int, most_bytes: int
) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for text in texts:
        own = len(text.encode()) + 6  # With its tag and length.
        if part and (len(part) == most_texts or size + own > most_bytes):
            yield part
            part, size = [], 0
        part.append(text)
        size += own
    if part:
        yield part


class Client:
    """Calls one server, or in turn all the replicas that `target` names.

    Threads may share it. A failed call raises `Error`. A full queue is retried
    until the call's `timeout`, and a server that has answered before for
    `retry_for` seconds. `tls` trusts gRPC's usual authorities; any of the PEM
    files turns it on too. A `token` for a host beyond loopback needs TLS or
    `allow_plaintext`; without either, this raises `ValueError`.
    """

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
        metadata = metadata_for(token)
        must_be_private = bool(metadata) and not allow_plaintext
        channel = open_channel(
            target, tls, tls_ca, tls_cert, tls_key, must_be_private=must_be_private
        )
        self._connection = Connection(channel, metadata, retry_for)
        self._limits: messages.Limits | None = None

    def close(self) -> None:
        self._connection.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def models(self, *, timeout: float | None = None) -> list[ModelInfo]:
        return list(self._describe(deadline_after(timeout)).models)

    @overload
    def translate(
        self,
        texts: str,
        *,
        model: str = "",
        timeout: float | None = None,
        **options: Unpack[TranslateOptions],
    ) -> Translation: ...

    @overload
    def translate(
        self,
        texts: list[str] | tuple[str, ...],
        *,
        model: str = "",
        timeout: float | None = None,
        **options: Unpack[TranslateOptions],
    ) -> list[Translation]: ...

    def translate(
        self,
        texts: str | Sequence[str],
        *,
        model: str = "",
        timeout: float | None = None,
        **options: Unpack[TranslateOptions],
    ) -> Translation | list[Translation]:
        """One text or several, in as many requests as the server's limits need."""
        deadline = deadline_after(timeout)
        request = messages.TranslateRequest(model=model, options=as_fields(options))
        limits = self._limits or self._describe(deadline).limits
        room = limits.message_bytes - request.ByteSize()
        translations: list[Translation] = []
        hashes: set[str] = set()
        for part in split_to_fit(listed(texts), limits.texts, room):
            request.texts[:] = part
            attempt = partial(self._connection.stub.Translate, request)
            response = self._connection.call(attempt, deadline)
            hashes.add(response.model_hash)
            if len(hashes) > 1:
                raise Error(
                    "ABORTED",
                    "the model changed during the call, or the replicas differ, "
                    "so the translations would be mixed",
                )
            translations += response.translations
        return translations[0] if isinstance(texts, str) else translations

    def noisy_eval(
        self,
        sources: Sequence[str],
        references: Sequence[str | Sequence[str]] | None = None,
        *,
        noisy_sources: Sequence[str] | None = None,
        model: str = "",
        compare_with: Sequence[str] = (),
        on_progress: Callable[[Progress], object] | None = None,
        timeout: float | None = None,
        **options: Unpack[EvalOptions],
    ) -> Report:
        """Each source has one reference or a list of them. A retry starts anew."""
        examples = [messages.Example(source=source) for source in listed(sources)]
        for name, side in (
            ("references", references),
            ("noisy_sources", noisy_sources),
        ):
            if side is not None and (
                isinstance(side, str) or len(side) != len(examples)
            ):
                raise ValueError(
                    f"{name} must have an item for each of the {len(examples)} sources"
                )
        for example, own in zip(examples, references or (), strict=False):
            example.references.extend(listed(own))
        for example, typed in zip(examples, noisy_sources or (), strict=False):
            example.noisy_source = typed
        request = messages.NoisyEvalRequest(
            model=model,
            examples=examples,
            options=as_fields(options),
            compare_with=listed(compare_with),
        )

        def attempt(**keywords: Any) -> Report:
            stream = self._connection.stub.NoisyEval(request, **keywords)
            report: Report | None = None
            try:
                for event in stream:
                    if event.HasField("report"):
                        report = event.report
                    elif on_progress is not None:
                        on_progress(event.progress)
            finally:
                stream.cancel()  # So that Ctrl-C frees the server.
            if report is None:
                raise Error("INTERNAL", "the server sent no report")
            return report

        return self._connection.call(attempt, deadline_after(timeout))

    def _describe(self, deadline: float) -> messages.ListModelsResponse:
        attempt = partial(
            self._connection.stub.ListModels, messages.ListModelsRequest()
        )
        response: messages.ListModelsResponse = self._connection.call(attempt, deadline)
        self._limits = response.limits
        return response
