"""Calls a server's HTTP port."""

import http.client
import json
import socket
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from testing.support.calls import CalledServer


def head(body, path="/v1/translate"):
    size = f"Content-Length: {len(body)}"
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{size}\r\n\r\n"


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.text)


class WebServer(CalledServer):
    def __init__(self, folder, *flags, **options):
        super().__init__(folder, "--http-listen", "127.0.0.1:0", *flags, **options)
        self.url = self.side_address("HTTP")
        self.port = urlsplit(self.url).port

    def ask(self, path, body=None, headers=(), method=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"Content-Type": "application/json"} | dict(headers)
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request(
            method or ("GET" if body is None else "POST"), path, data, headers
        )
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read())
        connection.close()
        return answer

    def upload(self, name, content, headers=(), after=(), **fields):
        """Posts a file to /translate_file, between `fields` and those of `after`."""
        fields = {"source": "en", "target": "de"} | fields
        parts = [(f'name="{k}"', v.encode()) for k, v in fields.items()]
        parts.append((f"name=\"file\"; filename*=UTF-8''{quote(name, '')}", content))
        parts += [(f'name="{k}"', v.encode()) for k, v in dict(after).items()]
        body = b"".join(
            b"--edge\r\nContent-Disposition: form-data; %b\r\n\r\n%b\r\n"
            % (head.encode(), value)
            for head, value in parts
        )
        form = {"Content-Type": "multipart/form-data; boundary=edge"} | dict(headers)
        return self.ask("/translate_file", body + b"--edge--\r\n", form)

    def download(self, answer):
        return self.ask(urlsplit(answer.json["translatedFileUrl"]).path)

    def send(self, text):
        """A socket on which `text` has been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=120)
        connection.sendall(text.encode())
        return connection

    def requests(self):
        return [json.loads(line) for line in self.log.split("\n") if line.endswith("}")]
