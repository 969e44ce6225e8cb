"""Compiles the service's .proto into the wheel, so no generated code is committed."""

import tempfile
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos = Path(self.root, "proto")  # In a source archive.
        if not protos.exists():
            protos = Path(self.root).parents[1] / "proto"
        self.scratch = tempfile.TemporaryDirectory()
        outputs = [
            f"--{kind}_out={self.scratch.name}"
            for kind in ("python", "pyi", "grpc_python")
        ]
        if protoc.main(
            ["protoc", f"-I{protos}", *outputs, "tokendrop/v1/translation.proto"]
        ):
            raise RuntimeError(f"cannot compile the .proto in {protos}")
        stubs = Path(self.scratch.name, "tokendrop/v1")
        (stubs / "__init__.py").touch()
        build_data["force_include"][str(stubs)] = "tokendrop/v1"
