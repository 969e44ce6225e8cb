"""Calls a server's HTTP port."""

import http.client
import json
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from testing.support.calls import CalledServer


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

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
        answer = Answer(response.status, response.headers, response.read().decode())
        connection.close()
        return answer

    def send(self, text):
        """A socket on which `text` has been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=120)
        connection.sendall(text.encode())
        return connection

    def requests(self):
        return [json.loads(line) for line in self.log.split("\n") if line.endswith("}")]
