"""The service's messages and stubs, compiled from the checkout's .proto."""

import sys
from pathlib import Path

import grpc

# grpcio-tools compiles the .proto on import, and looks for it on sys.path.
sys.path.append(str(Path(__file__).resolve().parent.parent / "proto"))
messages, services = grpc.protos_and_services("tokendrop/v1/translation.proto")
