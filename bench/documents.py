"""Whether a document ten times as long takes ten times the time and memory."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.programs import BIN, measured
from testing.support import page_files

# Each makes a file from so many copies of a sample, and the copies in a usual one.
FORMATS: dict[str, tuple[Callable[[int], bytes], int]] = {
    "html": (lambda n: page_files.PAGE.encode() * n, 300),
    "md": (lambda n: page_files.MARKDOWN.encode() * n, 100),
    "srt": (lambda n: f"{page_files.SRT}\n".encode() * n, 300),
    "vtt": (lambda n: f"{page_files.VTT}\n".encode() * n, 600),
    "docx": (lambda n: page_files.word_letter("".join(page_files.BODY) * n), 200),
}


def run() -> None:
    """A program that changes one letter takes the place of the model."""
    with tempfile.TemporaryDirectory() as folder:
        for extension, (make, usual) in FORMATS.items():
            for copies in (usual, 10 * usual):
                source, content = Path(folder) / f"a.{extension}", make(copies)
                source.write_bytes(content)
                if extension == "docx":
                    content = page_files.members_of(content)["word/document.xml"]
                command = [str(BIN / "tokendrop"), "translate", "--input", str(source)]
                seconds, peak = measured([*command, "--command", "sed s/e/é/g"])
                size = len(content) / 1e6
                print(f"{extension}: {size:.2f} MB in {seconds:.2f} s, {peak:.0f} MB")
