"""Requests that repeat one bit of text, and what work-probe measures of them."""

import gzip
import io
import json
import os
import subprocess
import zipfile
from dataclasses import dataclass, field

from bench.stubs import messages
from testing.support.documents import xliff
from testing.support.programs import command, lines

CUE = "00:00:01,000 --> 00:00:02,000\n"


def bare_word_file(body):
    """With no styles, whose own memory would hide that of a small `body`."""
    file, schemas = io.BytesIO(), "http://schemas.openxmlformats.org"
    role = f"{schemas}/officeDocument/2006/relationships/officeDocument"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{schemas}/package/2006/relationships">'
            f'<Relationship Id="a" Type="{role}" Target="word/document.xml"/>'
            "</Relationships>",
        )
        archive.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{schemas}/wordprocessingml/2006/main">'
            f"<w:body>{body}</w:body></w:document>",
        )
    return file.getvalue()


@dataclass(frozen=True)
class Shape:
    """`unit`, over and over, in the place of the "…" of `frame`. "№" counts them."""

    unit: str
    frame: str = "…"
    format: str = ""  # Of a document. Without one it is a text for Translate.
    options: dict = field(default_factory=dict)
    is_update: bool = False
    is_packed: bool = False

    def __str__(self):
        notes = [self.format, self.frame[:20], *self.options.values()]
        notes += ["update"] * self.is_update + ["gzip"] * self.is_packed
        return " ".join(ascii(note) for note in (self.unit[:40], *notes) if note)

    def text(self, size):
        count = max(size // len(self.unit.replace("№", "000000").encode()), 1)
        if "№" not in self.unit:
            return self.frame.replace("…", self.unit * count)
        units = (self.unit.replace("№", f"{i:06}") for i in range(count))
        return self.frame.replace("…", "".join(units))

    def request(self, size):
        """The RPC and its request, with about `size` bytes of units."""
        text = self.text(size)
        if not self.format:
            texts = text.split("‖")
            return "Translate", messages.TranslateRequest(
                texts=texts, options=self.options
            )
        content = bare_word_file(text) if self.format == "docx" else text.encode()
        content = gzip.compress(content, 0) if self.is_packed else content
        return "TranslateDocument", messages.TranslateDocumentRequest(
            content=content,
            existing=content if self.is_update else b"",
            format=self.format,
            options=self.options,
        )


def unit_of_xliff(source):
    return f'<trans-unit id="№"><source>{source}</source></trans-unit>'


# Where a document has the text of one message.
FRAMES = {
    "text": "a …",
    "html": "<p>a …",
    "markdown": "a …",
    "srt": f"1\n{CUE}a …",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\na …",
    "po": 'msgid "a …"\nmsgstr ""\n',
    "json": '{"a": "a …"}',
    "android": '<resources><string name="a">a …</string></resources>',
    "xliff": xliff('<trans-unit id="1"><source>a …</source></trans-unit>'),
    "docx": "<w:p><w:r><w:t>a …</w:t></w:r></w:p>",
}


def probe(folder, requests, launcher=(), environment=()):
    """What testing/support/work_probe.cc says of each RPC and request."""
    jobs = ""
    for number, (rpc, request) in enumerate(requests):
        path = folder / f"request-{number}"
        path.write_bytes(request.SerializeToString())
        jobs += f"{rpc} {path}\n"
    words = [*launcher, *command("work-probe")]
    printed = subprocess.check_output(
        words, input=jobs, text=True, env=os.environ | dict(environment)
    )
    return [json.loads(line) for line in lines(printed)]
