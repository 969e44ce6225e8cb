"""Translates in this process or on a server. Results are the .proto's messages."""

from tokendrop.async_client import AsyncClient
from tokendrop.client import Client
from tokendrop.engine import Engine, Model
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
    "Engine",
    "Error",
    "EvalOptions",
    "Model",
    "ModelInfo",
    "Progress",
    "Report",
    "TranslateOptions",
    "TranslatedDocument",
    "Translation",
]
