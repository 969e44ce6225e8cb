"""The RPCs, as methods that wait."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar, Unpack, overload

import grpc

from tokendrop.connection import Connection, File
from tokendrop.errors import Error
from tokendrop.options import EvalOptions, TranslateOptions
from tokendrop.requests import (
    DocumentFormat,
    TranslateCall,
    TranslatedDocument,
    document_request,
    eval_request,
    require_report,
)
from tokendrop.retries import Retries, deadline_after
from tokendrop.v1 import translation_pb2 as messages
from tokendrop.v1.translation_pb2 import ModelInfo, Progress, Report, Translation

Result = TypeVar("Result")


class Client(Connection):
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
        call = TranslateCall(texts, model, options)
        for request in call.requests(self._limits or self._describe(deadline).limits):
            attempt = partial(self._stub.Translate, request)
            try:
                call.add(self._call(attempt, deadline))
            except Error as error:
                call.halve_or_raise(error)
        return call.result()

    def translate_document(
        self,
        document: File | bytes,
        format: DocumentFormat | None = None,
        *,
        existing: File | bytes | None = None,
        replace_translated: bool = False,
        encoding: str = "",
        model: str = "",
        timeout: float | None = None,
        **options: Unpack[TranslateOptions],
    ) -> TranslatedDocument:
        """A file, by its path or as bytes. Bytes need their `format`.

        `existing` is a catalogue's earlier translation. No file is written.
        """
        deadline = deadline_after(timeout)
        request = document_request(
            document,
            existing,
            options,
            format=format,
            replace_translated=replace_translated,
            encoding=encoding,
            model=model,
        )
        attempt = partial(self._stub.TranslateDocument, request)
        response: TranslatedDocument = self._call(attempt, deadline)
        return response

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
        request = eval_request(
            sources, references, noisy_sources, model, compare_with, options
        )

        def attempt(**keywords: Any) -> Report:
            stream = self._stub.NoisyEval(request, **keywords)
            report: Report | None = None
            try:
                for event in stream:
                    if event.HasField("report"):
                        report = event.report
                    elif on_progress is not None:
                        on_progress(event.progress)
            finally:
                stream.cancel()  # So that Ctrl-C frees the server.
            return require_report(report, request)

        return self._call(attempt, deadline_after(timeout))

    def _describe(self, deadline: float) -> messages.ListModelsResponse:
        attempt = partial(self._stub.ListModels, messages.ListModelsRequest())
        response: messages.ListModelsResponse = self._call(attempt, deadline)
        self._limits = response.limits
        return response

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
