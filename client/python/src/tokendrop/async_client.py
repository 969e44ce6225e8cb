"""The RPCs, as coroutines."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar, Unpack, overload

import grpc.aio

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


class AsyncClient(Connection):
    """`Client` for asyncio, with the same arguments, results and errors.

    It belongs to the event loop of its first call, whose tasks may share it.
    Cancelling a task cancels its work on the server.
    """

    _library = grpc.aio

    async def close(self) -> None:
        self._is_closed = True
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def models(self, *, timeout: float | None = None) -> list[ModelInfo]:
        return list((await self._describe(deadline_after(timeout))).models)

    @overload
    async def translate(
        self,
        texts: str,
        *,
        model: str = "",
        timeout: float | None = None,
        **options: Unpack[TranslateOptions],
    ) -> Translation: ...

    @overload
    async def translate(
        self,
        texts: list[str] | tuple[str, ...],
        *,
        model: str = "",
        timeout: float | None = None,
        **options: Unpack[TranslateOptions],
    ) -> list[Translation]: ...

    async def translate(
        self,
        texts: str | Sequence[str],
        *,
        model: str = "",
        timeout: float | None = None,
        **options: Unpack[TranslateOptions],
    ) -> Translation | list[Translation]:
        deadline = deadline_after(timeout)
        call = TranslateCall(texts, model, options)
        limits = self._limits or (await self._describe(deadline)).limits
        for request in call.requests(limits):
            attempt = partial(self._stub.Translate, request)
            try:
                call.add(await self._call(attempt, deadline))
            except Error as error:
                call.halve_or_raise(error)
        return call.result()

    async def translate_document(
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
        deadline = deadline_after(timeout)
        request = await asyncio.to_thread(
            document_request,
            document,
            existing,
            options,
            format=format,
            replace_translated=replace_translated,
            encoding=encoding,
            model=model,
        )
        attempt = partial(self._stub.TranslateDocument, request)
        response: TranslatedDocument = await self._call(attempt, deadline)
        return response

    async def noisy_eval(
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
        request = eval_request(
            sources, references, noisy_sources, model, compare_with, options
        )

        async def attempt(**keywords: Any) -> Report:
            stream = self._stub.NoisyEval(request, **keywords)
            report: Report | None = None
            try:
                async for event in stream:
                    if event.HasField("report"):
                        report = event.report
                    elif on_progress is not None:
                        on_progress(event.progress)
            finally:
                stream.cancel()
            return require_report(report, request)

        return await self._call(attempt, deadline_after(timeout))

    async def _describe(self, deadline: float) -> messages.ListModelsResponse:
        attempt = partial(self._stub.ListModels, messages.ListModelsRequest())
        response: messages.ListModelsResponse = await self._call(attempt, deadline)
        self._limits = response.limits
        return response

    async def _call(
        self, attempt: Callable[..., Awaitable[Result]], deadline: float
    ) -> Result:
        retries = Retries(deadline, self._retry_for)
        while True:
            try:
                result = await attempt(
                    timeout=retries.timeout(), metadata=self._metadata
                )
            except grpc.aio.AioRpcError as error:
                await asyncio.sleep(self._pause_or_raise(error, retries))
            else:
                self._has_answered = True
                return result
