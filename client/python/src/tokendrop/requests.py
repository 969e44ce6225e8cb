"""What a call sends, alike for `Client` and `AsyncClient`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from tokendrop.connection import Error, File
from tokendrop.options import Gates, as_fields, listed
from tokendrop.v1 import translation_pb2 as messages
from tokendrop.v1.translation_pb2 import Report, Translation

TranslatedDocument = messages.TranslateDocumentResponse
DocumentFormat = Literal[
    "text", "html", "xliff", "po", "srt", "vtt", "markdown", "json", "android", "docx"
]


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


class TranslateCall:
    """One call of `translate`, in as many requests as the server's limits need."""

    def __init__(
        self, texts: str | Sequence[str], model: str, options: Mapping[str, Any]
    ) -> None:
        self._texts = texts
        self._request = messages.TranslateRequest(
            model=model, options=as_fields(options)
        )
        self._translations: list[Translation] = []
        self._hashes: set[str] = set()

    def requests(self, limits: messages.Limits) -> Iterator[messages.TranslateRequest]:
        room = limits.message_bytes - self._request.ByteSize()
        for part in split_to_fit(listed(self._texts), limits.texts, room):
            self._request.texts[:] = part
            yield self._request

    def add(self, response: messages.TranslateResponse) -> None:
        self._hashes.add(response.model_hash)
        if len(self._hashes) > 1:
            raise Error(
                "ABORTED",
                "the model changed during the call, or the replicas differ, "
                "so the translations would be mixed",
            )
        self._translations += response.translations

    def result(self) -> Translation | list[Translation]:
        is_one = isinstance(self._texts, str)
        return self._translations[0] if is_one else self._translations


def name_and_bytes(file: File | bytes) -> tuple[str, bytes]:
    """The server is told a file's own name, and none of its folders."""
    if isinstance(file, bytes):
        return "", file
    path = Path(file)
    return os.fsencode(path.name).decode(errors="replace"), path.read_bytes()


def document_request(
    document: File | bytes,
    existing: File | bytes | None,
    options: Mapping[str, Any],
    **fields: Any,
) -> messages.TranslateDocumentRequest:
    request = messages.TranslateDocumentRequest(options=as_fields(options), **fields)
    request.name, request.content = name_and_bytes(document)
    if existing is not None:
        request.existing_name, request.existing = name_and_bytes(existing)
    return request


def eval_request(
    sources: Sequence[str],
    references: Sequence[str | Sequence[str]] | None,
    noisy_sources: Sequence[str] | None,
    model: str,
    compare_with: Sequence[str],
    options: Mapping[str, Any],
) -> messages.NoisyEvalRequest:
    examples = [messages.Example(source=source) for source in listed(sources)]
    for name, side in (("references", references), ("noisy_sources", noisy_sources)):
        if side is not None and (isinstance(side, str) or len(side) != len(examples)):
            raise ValueError(
                f"{name} must have an item for each of the {len(examples)} sources"
            )
    for example, own in zip(examples, references or (), strict=False):
        example.references.extend(listed(own))
    for example, typed in zip(examples, noisy_sources or (), strict=False):
        example.noisy_source = typed
    return messages.NoisyEvalRequest(
        model=model,
        examples=examples,
        options=as_fields(options),
        compare_with=listed(compare_with),
    )


def require_report(report: Report | None, request: messages.NoisyEvalRequest) -> Report:
    if report is None:
        raise Error("INTERNAL", "the server sent no report")
    # A server ignores a field that it does not know.
    asked = {field.name for field, _ in request.options.ListFields()}
    if asked & Gates.__optional_keys__ and not report.HasField("verdict"):
        raise Error("UNIMPLEMENTED", "the server has no gates; upgrade it")
    return report
