"""A stand-in for Hugging Face's hub, on loopback."""

import hashlib
import http.server
import json
import os
import threading
from contextlib import contextmanager


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        if self.path.startswith("/api/"):
            files = self.server.repositories.get(self.path.split("/")[4])
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": "0"}
                for name, data in (files or {}).items()
            ]
            body = json.dumps(tree).encode() if files else None
        else:
            _, _, repository, *_, name = self.path.split("/")
            body = self.server.repositories[repository][name]
        self.send_response(404 if body is None else 200)
        if body is None:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.server.fetched.append(self.path)
        if self.path.endswith("/broken/resolve/main/model.safetensors"):
            self.send_error(403)
        else:
            self.wfile.write(self.do_HEAD())


@contextmanager
def serving_hub(repositories):
    """Any owner has all `repositories`. The weights of "broken" are refused."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.repositories, server.fetched = repositories, []
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


def variables_for(port, home):
    """The environment of a client that knows no other hub, and has its own cache."""
    others = {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and not name.startswith("HF_")
    }
    return others | {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home)}
