"""A client of tokendrop-server. Results are the messages of its .proto."""

from tokendrop.async_client import AsyncClient
from tokendrop.client import Client
from tokendrop.errors import Error
from tokendrop.options import EvalOptions, TranslateOptions
from tokendrop.requests import DocumentFormat, TranslatedDocument
from tokendrop.v1.translation_pb2 import (
    DocumentWarning,
    ModelInfo,
    Progress,
    Report,
    Translation,
)

__all__ = [
    "AsyncClient",
    "Client",
    "DocumentFormat",
    "DocumentWarning",
    "Error",
    "EvalOptions",
    "ModelInfo",
    "Progress",
    "Report",
    "TranslateOptions",
    "TranslatedDocument",
    "Translation",
]
