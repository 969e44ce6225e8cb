"""Model-written pages, Markdown, subtitles and DOCX files with much structure,
and that structure as other people's parsers see it."""

import io
import re
import subprocess
import zipfile
from html.parser import HTMLParser
from typing import Any
from xml.etree import ElementTree

import docx
import pysubs2

PAGE = """<!DOCTYPE html>
<HTML lang="en"><head><title>Red chairs &amp; tables</title>
<meta name=description content="We sell 101 chairs.">
<style>p > b { color: red }</style>
<script>if (1 < 2) document.write("<p>A dog.</p>")</script></head>
<body><!-- The menu -->
<nav><a href=/dogs/>Dogs</a> <a href='/c'>Cats</a></nav>
<p>The <b>old <i>house</i></b> has 102&nbsp;rooms
and a <a href="/g" title='The garden'>large garden</a>.
<p>I <3 this <b>app</p>
<ul><li>Press <kbd>Ctrl</kbd> to see 103 pages.<li class="notranslate">Blue Moon</ul>
<div translate="no">Blue Moon <span translate="yes">is open on 104 days</span></div>
<p>Do not enter<br>Staff only <img src=a.png alt=Door> <input placeholder="Your name">
<p>The tank holds 10<sup>3</sup> litres of <ruby>water<rt>w</ruby>.</p>
<table><tr><td>The café is closed<td>We have 105 tables.</table>
</body></HTML>
"""

MARKDOWN = """---
title: The guide
tags: [a, b]
---

# The *small* guide {#top}

[![Build status](b.svg)](https://ci.example.org "The last build")
![A dog](dog.png 'The dog')

The **old _house_** has 101 rooms, a `front door` and
a [large garden](#garden). See [the rules], [the map][map] or <https://a.org/x_y>.
Write to ann@example.org or visit www.example.org/a_b.[^1]

Second title
------------

> [!NOTE]
> The shop is ~~closed~~ open on 102 days,
and a lazy line follows.\\
> 1. Take 103 apples &amp; a \\* star.
>    Then press <kbd>Ctrl</kbd> and <b>wait</b>.

- [ ] Buy 104 chairs
- [x] Sell the table

  ```sh
  make clean install
  ```

      indented code

A line before the table
| Name | What it `a\\|b` does |
|:-----|---:|
| *Dog* | It runs 105 miles \\| daily |
| Cat |

<details>
<summary>Show the <b>price</b></summary>

The area is $a_1 * b_1$ and it costs $5 or $106.

</details>

> <p align="center">
> We have 107 <i>red</i>
> chairs. <img src="c.png" alt="A chair">
> </p>

<div translate="no">

Blue Moon

</div>

[^1]: The note has 108 words
    and a second line.

[the rules]: /rules "Rules"
[map]: /map
The text after 109 definitions.
"""

SRT = """1
00:00:01,000 --> 00:00:03,000
{\\an8}I have <b>never

2
00:00:03,000 --> 00:00:05,000
seen 101 such
big dogs.

3
00:00:05,000 --> 00:00:07,000 X1:10 X2:20 Y1:30 Y2:40
<font color="#ffff00">- Are you coming with 102 friends?</font>
– <i>No</i>, Tom & I stay in the café.

4
00:00:08,000 --> 00:00:09,000
<i>We went to the...</i>

5
00:00:09,000 --> 00:00:10,000
<i>...house with <u>103 very old
windows</u> and a door.</i>

6
00:00:11,000 --> 00:00:12,000
♪ ♪
"""

VTT = """WEBVTT - A film
Kind: captions
Language: en

STYLE
::cue { color: red }

NOTE The dog comes in.

first
00:01.000 --> 00:03.000 align:start
\x20
<v Ann>I have 101 dogs &amp; cats
<v Bob>and I have <c.loud>no</c> <00:02.000>café.

00:03.000 --> 00:05.000
The tank holds

00:05.000 --> 00:07.000
102 litres of water.
"""

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def run_of(text: str, properties: str = "") -> str:
    look = f"<w:rPr>{properties}</w:rPr>" if properties else ""
    return f'<w:r>{look}<w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction: str, result: str) -> str:
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'
        for kind in ("begin", "separate", "end")
    )
    code = f'<w:r><w:instrText xml:space="preserve"> {instruction} </w:instrText></w:r>'
    return begin + code + separate + result + end


def paragraph(*runs: str) -> str:
    return f"<w:p>{''.join(runs)}</w:p>"


RAISED = '<w:vertAlign w:val="superscript"/>'
LINK = '<w:color w:val="0000FF"/><w:u w:val="single"/>'
BODY = [
    paragraph('<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>', run_of("The old house")),
    paragraph(
        run_of("The ho"),
        '<w:proofErr w:type="spellStart"/><w:bookmarkStart w:id="1" w:name="_GoBack"/>',
        '<w:bookmarkEnd w:id="1"/>',
        run_of("use has a ", '<w:lang w:val="en-GB"/>'),
        run_of("gar", "<w:b/>"),
        run_of("den", '<w:b w:val="1"/><w:noProof/>'),
        run_of(" and 101 rooms."),
        f'<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="2"/></w:r>',
    ),
    paragraph(
        run_of("Please read the "),
        f'<w:hyperlink w:anchor="top">{run_of("book", LINK)}</w:hyperlink>',
        run_of(" and visit our "),
        field('HYPERLINK "https://example.org"', run_of("website", LINK)),
        run_of(" today."),
    ),
    paragraph(run_of("The tank holds 10"), run_of("3", RAISED), run_of(" litres.")),
    paragraph("<w:r><w:t>Name</w:t><w:tab/><w:t>City</w:t></w:r>"),
    paragraph(
        run_of("We have 102 "),
        '<w:del w:id="5" w:author="A"><w:r><w:delText>blue</w:delText></w:r></w:del>',
        f'<w:ins w:id="6" w:author="A">{run_of("red")}</w:ins>',
        run_of(" chairs &amp; tables."),
    ),
    paragraph(
        run_of("The door is closed."),
        '<w:r><w:pict><v:shape xmlns:v="urn:schemas-microsoft-com:vml"'
        ' type="#_x0000_t202" style="width:200pt;height:40pt">'
        "<v:textbox><w:txbxContent>",
        paragraph(run_of("The box holds 103 apples.", "<w:i/>")),
        "</w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
    ),
]
FOOTER = (
    run_of("This is page ")
    + field("PAGE", run_of("1"))
    + run_of(" of the letter to ")
    + f'<w:fldSimple w:instr="MERGEFIELD Name">{run_of("«Name»")}</w:fldSimple>'
    + run_of(".")
)
NOTE = paragraph("<w:r><w:footnoteRef/></w:r>", run_of(" The garden has 104 trees."))


def zip_of(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def members_of(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def word_letter(body: str = "".join(BODY)) -> bytes:
    """Also has a table, a header, a footer and a footnote."""
    document, file = docx.Document(), io.BytesIO()
    cells = document.add_table(1, 2, "Table Grid").rows[0].cells
    cells[0].text, cells[1].text = "The price", "We sell 105 books."
    document.sections[0].header.paragraphs[0].text = "The letter is secret."
    document.sections[0].footer.paragraphs[0].text = "FOOTER"
    document.save(file)
    members = members_of(file.getvalue())
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes"
    for name, old, new in [
        ("word/document.xml", "<w:body>", "<w:body>" + body),
        ("word/footer1.xml", "<w:r><w:t>FOOTER</w:t></w:r>", FOOTER),
        (
            "[Content_Types].xml",
            "</Types>",
            f'<Override PartName="/word/notes.xml" ContentType="{kind}+xml"/></Types>',
        ),
        (
            "word/_rels/document.xml.rels",
            "</Relationships>",
            f'<Relationship Id="n" Type="{RELATIONSHIPS}/footnotes"'
            ' Target="notes.xml"/></Relationships>',
        ),
    ]:
        members[name] = members[name].replace(old.encode(), new.encode())
    members["word/notes.xml"] = (
        f'<w:footnotes xmlns:w="{W}">'
        '<w:footnote w:type="separator" w:id="0"><w:p/></w:footnote>'
        '<w:footnote w:type="continuationSeparator" w:id="1"><w:p/></w:footnote>'
        f'<w:footnote w:id="2">{NOTE}</w:footnote></w:footnotes>'
    ).encode()
    return zip_of(members)


FILES = {
    "a.html": PAGE.encode(),
    "a.md": MARKDOWN.encode(),
    "a.srt": SRT.encode(),
    "a.vtt": VTT.encode(),
    "a.docx": word_letter(),
}


def html_structure(html: str) -> list[Any]:
    """For each block in order, its tags and what they hold that is not text."""
    inline = r"a|b|br|code|del|em|i|img|input|kbd|rt|ruby|span|strong|sub|sup"
    translated = ["alt", "content", "lang", "placeholder", "title"]
    blocks: list[list[str]] = [[]]

    class Reader(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[Any]) -> None:
            if not re.fullmatch(inline, tag):
                blocks.append([])
            kept = [(k, "" if k in translated else v) for k, v in attrs]
            blocks[-1].append(f"{tag} {kept}")

        def handle_endtag(self, tag: str) -> None:
            blocks[-1].append(f"/{tag}")

        def handle_data(self, data: str) -> None:
            if blocks[-1] and blocks[-1][-1].startswith(("code", "kbd", "script")):
                blocks[-1].append(f"text {data}")

    Reader().feed(html)
    return [sorted(block) for block in blocks]


def rendered(markdown: bytes) -> str:
    extensions = ["table", "strikethrough", "autolink", "tasklist", "footnotes"]
    command = ["cmark-gfm", "--unsafe", *(f for e in extensions for f in ("-e", e))]
    return subprocess.check_output(command, input=markdown).decode()


def word_structure(content: bytes) -> list[Any]:
    """For each paragraph, all but its runs of text, and the set of their looks."""
    docx.Document(io.BytesIO(content))
    found = []
    for name, xml in members_of(content).items():
        if not re.fullmatch(r"word/(document|notes|header\d|footer\d)\.xml", name):
            continue
        for p in ElementTree.fromstring(xml).iter(f"{{{W}}}p"):
            tags = [(e.tag.split("}")[1], e) for e in p.iter()]
            noise = ("r", "t", "rPr", "proofErr", "lang", "noProof")
            looks = {x.tag.split("}")[1] for t, e in tags if t == "rPr" for x in e}
            codes = [
                (t, sorted(e.attrib.items()), e.text or "")
                for t, e in tags
                if t not in noise and t not in looks
            ]
            found.append((name, sorted(codes), looks - set(noise)))
    return found


def structure(name: str, content: bytes) -> list[Any]:
    if name.endswith(".docx"):
        return word_structure(content)
    if name.endswith(".md"):
        return html_structure(rendered(content))
    if name.endswith(".html"):
        return html_structure(content.decode())
    cues = pysubs2.SSAFile.from_string(content.decode())
    return [(cue.start, cue.end, bool(cue.plaintext.strip())) for cue in cues]
