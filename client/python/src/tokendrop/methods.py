"""The methods that `Client` and `Engine` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack, overload

from tokendrop.connection import File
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
from tokendrop.retries import deadline_after
from tokendrop.v1 import translation_pb2 as messages
from tokendrop.v1.translation_pb2 import ModelInfo, Progress, Report, Translation


class Methods(ABC):
    _limits: messages.Limits | None = None

    @abstractmethod
    def close(self) -> None: ...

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
            try:
                call.add(self._ask("Translate", request, deadline))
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
        response: TranslatedDocument = self._ask("TranslateDocument", request, deadline)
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
        report: Report | None = None

        def hear(event: messages.NoisyEvalResponse) -> None:
            nonlocal report
            report = event.report if event.HasField("report") else None
            if report is None and on_progress is not None:
                on_progress(event.progress)

        self._evaluate(request, deadline_after(timeout), hear)
        return require_report(report, request)

    def _describe(self, deadline: float) -> messages.ListModelsResponse:
        response: messages.ListModelsResponse = self._ask(
            "ListModels", messages.ListModelsRequest(), deadline
        )
        self._limits = response.limits
        return response

    @abstractmethod
    def _ask(self, rpc: str, request: Any, deadline: float) -> Any:
        """The response of an RPC that has one."""

    @abstractmethod
    def _evaluate(
        self,
        request: messages.NoisyEvalRequest,
        deadline: float,
        hear: Callable[[messages.NoisyEvalResponse], None],
    ) -> None:
        """Gives `hear` each event of NoisyEval."""
