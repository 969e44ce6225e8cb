"""What a call sends, alike for `Client`, `AsyncClient` and `Engine`."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

from tokendrop.connection import File
from tokendrop.errors import Error, renumbered, text_error
from tokendrop.options import Gates, as_fields, listed
from tokendrop.v1 import translation_pb2 as messages
from tokendrop.v1.translation_pb2 import Report, Translation

TranslatedDocument = messages.TranslateDocumentResponse
DocumentFormat = Literal[
    "text", "html", "xliff", "po", "srt", "vtt", "markdown", "json", "android", "docx"
]


def size_in_a_request(text: str, number: int) -> int:
    try:
        return len(text.encode()) + 32  # With its framing, generously.
    except UnicodeEncodeError:
        raise text_error(number, " is not valid UTF-8") from None


def model_changed() -> Error:
    return Error(
        "ABORTED",
        "the model changed during the call, or the replicas differ, "
        "so the translations would be mixed",
    )


class TranslateCall:
    """One call of `translate`, in as many requests as the server needs.

    Each request must be followed by `add` or by `halve_or_raise`.
    """

    def __init__(
        self, texts: str | Sequence[str], model: str, options: Mapping[str, Any]
    ) -> None:
        self._is_one, self._texts = isinstance(texts, str), list(listed(texts))
        self._sizes = [size_in_a_request(t, i) for i, t in enumerate(self._texts, 1)]
        self._most_texts = len(self._texts)
        self._request = messages.TranslateRequest(
            model=model, options=as_fields(options)
        )
        self._translations: list[Translation] = []
        self._hash = ""

    def requests(self, limits: messages.Limits) -> Iterator[messages.TranslateRequest]:
        """A text that fits no request goes alone, and gets the server's own refusal."""
        room = limits.message_bytes - self._request.options.ByteSize() - 4096
        while (sent := len(self._translations)) < len(self._texts):
            sizes = self._sizes[sent : sent + min(self._most_texts, limits.texts)]
            count = max(bisect_right(list(accumulate(sizes)), room), 1)
            self._request.texts[:] = self._texts[sent : sent + count]
            yield self._request

    def add(self, response: messages.TranslateResponse) -> None:
        self._hash = self._hash or response.model_hash
        if response.model_hash not in ("", self._hash):
            raise model_changed()
        if len(response.translations) != len(self._request.texts):
            raise Error("INTERNAL", "the server miscounted the translations")
        self._translations += response.translations

    def halve_or_raise(self, error: Error) -> None:
        """Only the server knows how much memory a request takes."""
        if error.code == "NOT_FOUND" and self._hash:
            raise model_changed() from None
        if not error.is_too_much_at_once or len(self._request.texts) == 1:
            raise renumbered(error, len(self._translations)) from None
        self._most_texts = (len(self._request.texts) + 1) // 2

    def result(self) -> Translation | list[Translation]:
        return self._translations[0] if self._is_one else self._translations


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
