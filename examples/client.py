"""Calls Translate and NoisyEval from Python.

pip install grpcio grpcio-tools
python examples/client.py 127.0.0.1:50051 token-drop
"""

import sys
from pathlib import Path

import grpc

# grpcio-tools compiles the .proto on import, and looks for it on sys.path.
sys.path.append(str(Path(__file__).resolve().parent.parent / "proto"))
messages, services = grpc.protos_and_services("tokendrop/v1/translation.proto")


def main(target: str = "127.0.0.1:50051", model: str = "") -> None:
    source, reference = "A dog runs on the beach.", "Ein Hund rennt am Strand."
    with grpc.insecure_channel(target) as channel:
        stub = services.TranslationServiceStub(channel)

        request = messages.TranslateRequest(model=model, texts=[source])
        print(stub.Translate(request, timeout=60).translations[0].text)

        example = messages.Example(source=source, references=[reference])
        request = messages.NoisyEvalRequest(model=model, examples=[example])
        *_progress, last = stub.NoisyEval(request, timeout=600)
        for cell in last.report.systems[0].results:
            print(f"rate {cell.rate:.2f}: BLEU {cell.bleu:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
