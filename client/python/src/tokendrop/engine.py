"""Translates in this process, with no server."""

import importlib.util
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal

from tokendrop.connection import File
from tokendrop.methods import Methods
from tokendrop.v1 import translation_pb2 as messages

Precision = Literal["auto", "fp32", "int8", "fp16", "bf16"]


@dataclass(frozen=True)
class Model:
    """One of an `Engine`'s models, with a name or adapters of its own.

    `source` is a folder, or a name on the hub. `name` is what a call's `model` gives,
    and by default the last part of `source`.
    """

    source: File
    _: KW_ONLY
    name: str = ""
    adapter: File | Sequence[File] = ()


class Engine(Methods):
    """`Client`'s methods and results, from models in this process.

    Each of `models` is a folder, a name on the hub, or a `Model`. `adapter` is for a
    single one: a LoRA folder or "t5-small-robust", or a list with one for each
    direction. The two languages are the default direction, and `threads=0` uses
    every core.

    Threads may share it, and their sentences share batches. A call releases the GIL,
    and stops at Ctrl-C. A failure raises `Error`, here too.
    """

    def __init__(
        self,
        *models: File | Model,
        adapter: File | Sequence[File] = (),
        precision: Precision = "auto",
        threads: int = 0,
        source_language: str = "",
        target_language: str = "",
        device: str = "auto",
    ) -> None:
        if importlib.util.find_spec("tokendrop._engine") is None:
            raise ImportError(
                "this is tokendrop's client alone, which has no Engine; uninstall it, "
                "and install the wheel that `./run wheel` builds"
            )
        # Not before they are needed, as they load all the C++ libraries.
        from tokendrop import _engine, runner

        if adapter and (len(models) != 1 or isinstance(models[0], Model)):
            raise ValueError("adapter is for a single model; give each Model its own")
        settings = _engine.Settings(
            prefix=Path(__file__).parent,
            python=os.environ.get("TOKENDROP_PYTHON", sys.executable or ""),
            device=device,
            precision=precision,
            threads=threads,
            source_language=source_language,
            target_language=target_language,
        )
        given = [
            m if isinstance(m, Model) else Model(m, adapter=adapter) for m in models
        ]
        specs = [(os.fspath(m.source), m.name, paths_in(m.adapter)) for m in given]
        self._runner = runner.Runner()
        for warning in self._runner.open(specs, settings):
            warnings.warn(warning, stacklevel=2)

    def close(self) -> None:
        """Cancels the calls of other threads, and frees the models."""
        self._runner.close()

    def _ask(self, rpc: str, request: Any, deadline: float) -> Any:
        answers: list[bytes] = []
        self._runner.answer(rpc, request.SerializeToString(), deadline, answers.append)
        return getattr(messages, f"{rpc}Response").FromString(answers[0])

    def _evaluate(
        self,
        request: messages.NoisyEvalRequest,
        deadline: float,
        hear: Callable[[messages.NoisyEvalResponse], None],
    ) -> None:
        self._runner.answer(
            "NoisyEval",
            request.SerializeToString(),
            deadline,
            lambda event: hear(messages.NoisyEvalResponse.FromString(event)),
        )


def paths_in(given: File | Sequence[File]) -> list[str]:
    paths = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(path) for path in paths]
