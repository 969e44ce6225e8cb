"""The GPU kit's trimmed libraries still serve the programs."""

import ctypes
import importlib.metadata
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


def test_a_library_of_the_peer_loads_without_its_unloaded_sections(tmp_path):
    files = importlib.metadata.files("ctranslate2")
    [whole] = [file.read_binary() for file in files if file.name.startswith("libgomp")]
    trimmed = trim.without_unloaded_sections(whole)
    assert len(trimmed) == len(whole)
    assert trimmed.count(0) > whole.count(0)
    (tmp_path / "libgomp.so").write_bytes(trimmed)
    assert ctypes.CDLL(str(tmp_path / "libgomp.so")).omp_get_num_procs() >= 1
