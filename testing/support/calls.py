"""Calls a server through gRPC, as a program of someone else's would."""

import grpc

from bench import programs
from bench.stubs import messages
from testing.support.programs import TOKEN_DROP, Server

DOG, HUND = "A dog runs.", "Ein Hund rennt."
METRICS = ["--metrics-listen", "127.0.0.1:0"]


class CalledServer(Server):
    """Serves a bundled model on one thread. It cancels its calls when it ends."""

    def __init__(self, folder, *flags, model=TOKEN_DROP, grace=0, **options):
        usual = ["--model", model, "--threads", 1, "--shutdown-grace", grace]
        super().__init__(folder, *usual, *METRICS, *flags, **options)
        self.pid = self.process.pid
        self.handle = programs.Server(
            self.address, self.pid, self.side_address("metrics")
        )
        self.stub = self.handle.stub()

    def start(self, *texts, timeout=120, **options):
        request = messages.TranslateRequest(texts=texts, options=options)
        return self.stub.Translate.future(request, timeout=timeout)

    def translate(self, text):
        return self.start(text).result().translations[0].text

    def start_document(self, content, timeout=120, **fields):
        request = messages.TranslateDocumentRequest(content=content, **fields)
        return self.stub.TranslateDocument.future(request, timeout=timeout)

    def evaluate(self, *examples, **options):
        request = messages.NoisyEvalRequest(examples=examples, options=options)
        return self.stub.NoisyEval(request, timeout=120)

    def steps(self):
        return self.handle.metric("batch_rows_count")

    def peak_megabytes(self):
        return programs.megabytes(self.pid)


def channel(address, *options):
    own = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    return grpc.insecure_channel(address, [*own, *options])


def invites_a_retry(call):
    details = dict(call.trailing_metadata()).get("grpc-status-details-bin", b"")
    return b"google.rpc.RetryInfo" in details
