"""The GPU kit's trimmed libraries still serve the programs."""

import os
import re
import shutil
import subprocess

from scripts.kit import trim
from testing.support.programs import BIN, TOKEN_DROP, run


def test_trimmed_icu_names_languages_and_spells_numbers(tmp_path):
    linked = subprocess.check_output(["ldd", BIN / "tokendrop"], text=True)
    library = tmp_path / "libicudata.so"
    shutil.copyfile(re.search(r"libicudata\S+ => (\S+)", linked)[1], library)
    trim.blank_unused_locale_data(library)
    flags = ["--model", TOKEN_DROP, "--target-lang=German", "--format=jsonl"]
    text = "Forty-eight men and 731 dogs run.\n"
    whole, trimmed = (
        run("tokendrop", "translate", *flags, stdin=text, env=os.environ | more).stdout
        for more in ({}, {"LD_PRELOAD": str(library)})
    )
    assert "731" in whole
    assert trimmed == whole
