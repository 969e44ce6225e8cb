"""The demo must show what the bundled models are there for."""

import re
import subprocess

from testing.support.programs import BIN, ROOT


def test_the_demo_shows_that_each_model_bears_the_noise_it_was_trained_on():
    shown = subprocess.check_output(
        [ROOT / "examples/demo.sh", BIN], text=True, timeout=300
    )
    assert (
        "A little girl is playing with a dog on the beach.\n"
        "  baseline   Ein kleines Mädchen spielt mit einem Hund am Strand.\n"
        "  token-drop Ein kleines Mädchen spielt mit einem Hund am Strand.\n"
        "  robust     Ein kleines Mädchen spielt mit einem Hund am Strand.\n"
    ) in shown

    tables = re.findall(r"BLEU by rate of (\S+) noise\nsystem.*\n((?:.+\n)+)", shown)
    noisy = {
        kind: {row.split()[0]: float(row.split()[-1]) for row in rows.splitlines()}
        for kind, rows in tables
    }
    assert list(noisy) == ["unk", "typo", "keyboard"]
    assert noisy["unk"]["token-drop"] > noisy["unk"]["baseline"] + 5
    for bleu in noisy.values():
        assert bleu["robust"] > bleu["baseline"] + 5
