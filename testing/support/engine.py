"""An engine behind HTTP, played by a server on loopback that can misbehave."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from testing.support.programs import run

HANG, DROP = "hang", "drop"


def translated(text):
    return text.replace("a", "ä")


def chat_reply(content, reason="stop"):
    return {"choices": [{"message": {"content": content}, "finish_reason": reason}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        engine = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = request.get("q") or [request["messages"][-1]["content"]]
        with engine.lock:
            engine.calls.append((self.path, self.headers["Authorization"], request))
            engine.times.append(time.time())
            engine.last_headers = self.headers
            reply = engine.script.pop(0) if engine.script else engine.rule(texts)
            if reply is None:
                engine.answered += texts
                reply = (200, engine.reply(list(map(translated, texts))))
        if reply == HANG:
            engine.closing.wait()
        elif reply != DROP:
            self.answer(*reply)

    def answer(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Engine(ThreadingHTTPServer):
    """Replies from `script`, then by `rule`. None stands for the right reply."""

    request_queue_size = 64

    def __init__(self, kind):
        super().__init__(("127.0.0.1", 0), Handler)
        self.kind, self.rule = kind, lambda texts: None
        self.script, self.calls, self.times, self.answered = [], [], [], []
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        place = self.url + ("/v1#small" if kind == "openai" else "")
        self.flags = [f"--{kind}", place, "--source-lang", "en", "--target-lang", "de"]

    def reply(self, texts):
        is_chat = self.kind == "openai"
        return chat_reply(texts[0]) if is_chat else {"translatedText": texts}

    def translate(self, *flags, text="a cat\n", code=0):
        return run("tokendrop", "translate", *self.flags, *flags, stdin=text, code=code)


@contextlib.contextmanager
def serving(kind):
    with Engine(kind) as engine:
        threading.Thread(target=engine.serve_forever, args=[0.005]).start()
        try:
            yield engine
        finally:
            engine.closing.set()
            engine.shutdown()
