"""Writes small catalogues, and has them translated."""

import gettext
import subprocess

from testing.support.engine import Handler, serving
from testing.support.programs import run

HEADER = r"""# German for the shop.
# Checked by the team, 2025.
msgid ""
msgstr ""
"Project-Id-Version: shop 1.0\n"
"Last-Translator: A. Muster <a@example.com>\n"
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"
"""


def entry(source, target="", before=""):
    return f'\n{before}msgid "{source}"\nmsgstr "{target}"\n'


def xliff(version, body, header=""):
    if version == 1:
        return (
            '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
            '<file original="ui" source-language="en" target-language="de">'
            f"{header}<body>{body}\n</body></file></xliff>\n"
        )
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" '
        f'srcLang="en" trgLang="de">\n<file id="f">{header}{body}\n</file></xliff>\n'
    )


def unit(version, name, source, target=None, state="final", note="", key=""):
    key = key and f' {"resname" if version == 1 else "name"}="{key}"'
    note = note and f"<note>{note}</note>"
    if version == 1:
        approved = ' approved="yes"' * (target is not None and state == "final")
        state = state.replace("initial", "new")
        target = f'<target state="{state}">{target}</target>' if target else ""
        pair = f"<source>{source}</source>{target}{note}"
        return f'\n  <trans-unit id="{name}"{key}{approved}>{pair}</trans-unit>'
    state = f' state="{state}"' if target else ""
    target = f"<target>{target}</target>" if target else ""
    pair = f"<segment{state}><source>{source}</source>{target}</segment>"
    notes = note and f"<notes>{note}</notes>"
    return f'\n  <unit id="{name}"{key}>{notes}{pair}</unit>'


def po_header(language="de", rule="nplurals=2; plural=n != 1;"):
    header = HEADER.replace(": de", f": {language}")
    return header.replace("nplurals=2; plural=n != 1;", rule)


def plural(one, many, *forms, before="#, c-format\n"):
    texts = "".join(f'msgstr[{i}] "{x}"\n' for i, x in enumerate(forms or ["", ""]))
    return f'\n{before}msgid "{one}"\nmsgid_plural "{many}"\n{texts}'


def resources(body):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">'
        f"{body}\n</resources>\n"
    )


def string(name, text, attributes=""):
    return f'\n    <string name="{name}"{attributes}>{text}</string>'


def compiled(text, folder):
    """What Python's gettext makes of a PO file that `msgfmt --check` accepts."""
    (folder / "checked.po").write_bytes(text.encode())
    command = ["msgfmt", "--check", "--use-fuzzy", "checked.po", "-o", "checked.mo"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with (folder / "checked.mo").open("rb") as file:
        return gettext.GNUTranslations(file)


def umlauts(text):
    """A translation that keeps all stand-ins, and is plainly no copy."""
    return text.translate(str.maketrans("aou", "äöü"))


class PromptHandler(Handler):
    protocol_version = "HTTP/1.1"  # Or a long request waits a second for its "100".


class FileTranslator:
    """Translates files with a system's flags, or with a function as the model."""

    def __init__(self, folder, system=None):
        self.folder, self.system = folder, system
        self.said, self.sent = "", []

    def __call__(self, name, text, *flags, model=umlauts, into="de", old=None, code=0):
        source, output = self.folder / name, self.folder / "out" / name
        source.write_bytes(text if isinstance(text, bytes) else text.encode())
        output.parent.mkdir(exist_ok=True)
        output.write_bytes((old or "").encode())
        self.sent = []

        def reply(texts):
            self.sent += texts
            return 200, {"translatedText": [model(x) for x in texts]}

        files = ["--input", source, "--output", output, "--target-lang", into]
        with serving("libretranslate") as engine:
            engine.rule, engine.RequestHandlerClass = reply, PromptHandler
            system = self.system or engine.flags[:4]
            done = run("tokendrop", "translate", *system, *files, *flags, code=code)
        self.said = done.stderr
        return output.read_bytes().decode()
