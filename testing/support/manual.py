"""The code blocks of the manual's pages."""

import re

from testing.support.programs import ROOT


def blocks(page, language):
    text = (ROOT / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
