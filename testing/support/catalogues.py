"""Writes small catalogues in PO and XLIFF."""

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
