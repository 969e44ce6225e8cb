"""Compiles the service's .proto into the wheel, so no generated code is committed."""

import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

GOOGLES = files("grpc_tools") / "_proto"
PROTOS = {
    "tokendrop/v1/translation.proto": ("python", "pyi", "grpc_python"),
    "tokendrop/internal/v1/status_details.proto": ("python", "pyi"),
}


class GenerateStubs(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos = Path(self.root, "proto")  # In a source archive.
        if not protos.exists():
            protos = Path(self.root).parents[1] / "proto"
        self.scratch = tempfile.TemporaryDirectory()
        for proto, kinds in PROTOS.items():
            outputs = [f"--{kind}_out={self.scratch.name}" for kind in kinds]
            if protoc.main(["protoc", f"-I{protos}", f"-I{GOOGLES}", *outputs, proto]):
                raise RuntimeError(f"cannot compile {proto} in {protos}")
        for package in ("tokendrop/v1", "tokendrop/internal"):
            stubs = Path(self.scratch.name, package)
            for folder in list(stubs.glob("**/")):
                (folder / "__init__.py").touch()
            build_data["force_include"][str(stubs)] = package
