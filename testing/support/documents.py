"""One small, model-written file of each format, which says that a dog runs."""

import io
import zipfile

import docx

from testing.support.calls import DOG


def word_file(*paragraphs):
    document, file = docx.Document(), io.BytesIO()
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(file)
    return file.getvalue()


def word_file_with(body):
    """`body` is the XML of its paragraphs."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(word_file())) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            start = b"<w:body>"
            new.writestr(name, old.read(name).replace(start, start + body.encode()))
    return file.getvalue()


def text_of(content):
    if not content.startswith(b"PK"):
        return content.decode()
    return "\n".join(p.text for p in docx.Document(io.BytesIO(content)).paragraphs)


def xliff(units):
    return (
        '<xliff version="1.2"><file original="a" source-language="en" '
        f'datatype="plaintext"><body>{units}</body></file></xliff>'
    )


TEXTS = {
    "a.txt": f"{DOG}\n\nTwo men talk.\n",
    "a.html": f"\ufeff<p>{DOG}</p>\r\n<p>Two <b>men</b> talk.</p>",
    "a.xlf": xliff(f'<trans-unit id="1"><source>{DOG}</source></trans-unit>'),
    "a.pot": f'msgid "{DOG}"\nmsgstr ""\n',
    "a.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n{DOG}\n",
    "a.md": f"# {DOG}\n\nTwo *men* talk.\n",
    "a.json": f'{{"dog": "{DOG}"}}\n',
    "strings.xml": f'<resources><string name="dog">{DOG}</string></resources>\n',
}
SAMPLES = {name: text.encode() for name, text in TEXTS.items()} | {
    "a.srt": f"1\n00:00:01,000 --> 00:00:02,000\n{DOG}\n".encode("utf-16"),
    "a.docx": word_file(DOG),
}
