"""./run reproduce on a toy recipe, the shipped recipes, and their downloads."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from xml.etree import ElementTree

import pytest

from scripts.reproduce import paper, tables
from scripts.reproduce.recipe import RECIPES, Failure, load
from scripts.reproduce.runs import Workshop
from testing.support.programs import (
    REFERENCE,
    ROOT,
    SAMPLE,
    SMALL,
    SOURCE,
    report,
    run,
    training_log,
    wait_until,
)

TRAIN = """
source = "captions.en"
target = "captions.de"
valid-source = "captions.en"
valid-target = "captions.de"
source-drop = 0.15
max-steps = 40
warmup-steps = 5
save-every = 20
keep-last = 2
"""
TESTS = """
[tests.captions]
source = "captions.en"
references = ["captions.de"]
"""
EXPERIMENT = """
paper = "en-ro"
weights = "average"
seeds = [1, 2]
source-drops = [0.3, 0.15]
eval-flags = ["--variants=2", "--beam=1"]

[tuning]
learning-rate = [1e-5, 0.02]
"""


def write_recipe(folder, experiment):
    folder.mkdir()
    (folder / "train.toml").write_text(TRAIN)
    (folder / "experiment.toml").write_text(experiment)
    return folder


def start(recipe, output, *flags):
    arguments = [recipe, "--data", SOURCE.parent, "--output", output, *flags]
    return subprocess.Popen(
        [sys.executable, "-m", "scripts.reproduce", *map(str, arguments)],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_an_experiment_is_stopped_resumed_and_reported(tmp_path):
    recipe = write_recipe(tmp_path / "toy", EXPERIMENT + TESTS)
    output = tmp_path / "out"
    flags = ["--jobs", 2, "--", *SMALL]
    job = start(recipe, output, *flags)
    wait_until(lambda: any(output.glob("runs/*/config.json")) or job.poll())
    job.terminate()
    assert "the same command resumes" in job.communicate(timeout=60)[1]
    assert job.returncode == 1

    job = start(recipe, output, *flags)
    page, said = job.communicate(timeout=600)
    assert job.returncode == 0, said
    assert page == (output / "results.md").read_text()
    results = json.loads((output / "results.json").read_text())

    # Four trials, five more systems, a second pair, and three at another rate.
    runs = list((output / "runs").iterdir())
    assert [training_log(folder)[-1]["step"] for folder in runs] == [40] * 14
    chosen = [trial["settings"] for trial in results["tuning"] if trial["chosen"]]
    assert chosen == [{"learning-rate": 0.02}] * 2

    rows = results["table_1"]
    models = [output / "runs" / row["run"] / "average" for row in rows]
    settings = [
        json.loads((model / "config.json").read_text())["training"]["settings"]
        for model in models
    ]
    assert [
        (s["drop-method"], s["rtd-weight"] > 0, s["dtp-weight"] > 0) for s in settings
    ] == list(paper.SYSTEMS.values())
    pair = ["--model", f"a={models[0]}", "--model", f"b={models[-1]}"]
    flags = ["--raw", *pair, *SAMPLE, "--variants=2", "--beam=1"]
    direct = report(*flags)["systems"][1]["results"]
    assert results["table_2"]["systems"][paper.FULL] == direct
    assert rows[-1]["bleu"] == direct[0]["bleu"] > 0
    assert f"| {paper.FULL} | {direct[0]['bleu']:.2f} |" in page
    assert "| 35.67 | +1.07 |" in page

    usual = [p["bleu"] for p in results["figure_1"] if p["source_drop"] == 0.15]
    assert usual == [row["bleu"] for row in rows[1:4]]
    for name, label in [("figure-1.svg", "drop-tag"), ("figure-2.svg", paper.FULL)]:
        assert label in ElementTree.parse(output / name).getroot().itertext()


def test_table_2_takes_the_adversarial_row_and_importance(tmp_path):
    systems = [paper.BASELINE, paper.FULL, *paper.RIVALS]
    experiment = f"systems = {systems}\neval-flags = ['--variants=1', '--beam=1']"
    recipe = write_recipe(tmp_path / "toy", experiment + TESTS)
    job = start(recipe, tmp_path / "out", "--", *SMALL, "--max-steps", 5)
    page, said = job.communicate(timeout=600)
    assert job.returncode == 0, said
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert list(results["table_2"]["systems"]) == systems
    assert "| The paper, zh-en: adversarial | 46.95 |" in page

    runs = tmp_path / "out/runs"
    attacked = training_log(runs / "adversarial_seed-1")[-1]
    assert attacked["adversarial_loss"] > attacked["dtp_loss"] == 0
    config = json.loads((runs / "importance_seed-1/config.json").read_text())
    assert config["training"]["settings"]["drop-by"] == "importance"


def test_seeds_are_shown_with_their_spread_and_signed_differences():
    entries = [
        {"seed": seed, "systems": [{"bleu": baseline}, {"bleu": full}]}
        for seed, baseline, full in [(1, 20, 24), (2, 21, 22), (7, 22, 20)]
    ]
    assert tables.seeds(entries).splitlines()[2:] == [
        "| baseline | 20.00 | 21.00 | 22.00 | 21.00 | 1.00 |",
        f"| {paper.FULL} | 24.00 | 22.00 | 20.00 | 22.00 | 2.00 |",
        "| Difference | +4.00 | +1.00 | \N{MINUS SIGN}2.00 | +1.00 | 3.00 |",
    ]


@pytest.mark.parametrize(
    ("experiment", "words"),
    [
        ("", "'tests' must be a table"),
        ("seed = 1" + TESTS, "there is no setting 'seed'"),
        ("seeds = []" + TESTS, "'seeds' must not be empty"),
        ("seeds = [1, 1]" + TESTS, "'seeds' must be distinct"),
        ("weights = 'first'" + TESTS, "last, best or average"),
        ("systems = ['zero-out']" + TESTS, "must hold baseline"),
        ("[tuning]\ndropout = 0.1" + TESTS, "'dropout' must be a list"),
        ("[tuning]\nseed = [1, 2]" + TESTS, "'seed' must be left to the experiment"),
        ("=", "cannot read"),
    ],
)
def test_a_wrong_recipe_is_refused_by_name(tmp_path, experiment, words):
    with pytest.raises(Failure, match=words):
        load(str(write_recipe(tmp_path / "toy", experiment)))


def test_a_copied_recipe_is_read_and_not_its_namesake(tmp_path, monkeypatch):
    folder = write_recipe(tmp_path / "multi30k", "weights = 'average'" + TESTS)
    monkeypatch.chdir(tmp_path)
    assert list(load("multi30k").tests) == ["captions"]
    (folder / "train.toml").write_text(TRAIN.replace("keep-last = 2", ""))
    with pytest.raises(Failure, match="'keep-last' must be"):
        load("./multi30k")


@pytest.mark.parametrize(
    ("experiment", "flags", "words"),
    [
        (TESTS.replace("captions.de", "absent.de"), [], "lacks absent.de"),
        (TESTS.replace("captions.de", "README.md"), [], "has 40 lines but"),
        ("eval-flags = ['--bean=4']" + TESTS, [], "--bean"),
        (TESTS, ["--", "--source-drop=0.05"], "is set by the experiment"),
        (TESTS, ["--launcher", "mpirn -n 2"], "no program mpirn"),
    ],
)
def test_what_would_fail_later_fails_before_training(
    tmp_path, experiment, flags, words
):
    job = start(write_recipe(tmp_path / "toy", experiment), tmp_path / "out", *flags)
    assert words in job.communicate(timeout=60)[1]
    assert job.returncode == 2
    assert not (tmp_path / "out").exists()


def test_checking_an_unspaced_source_warns_of_nothing(tmp_path, capfd):
    (tmp_path / "test.zh").write_text("狗在海滩上跑。\n", "utf-8")
    (tmp_path / "test.en").write_text("A dog runs on the beach.\n")
    recipe = load("tatoeba-zhen")
    Workshop(recipe, tmp_path, tmp_path, 1, [], [], []).check_scoring(recipe.noisy)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "name", sorted(p.name for p in RECIPES.glob("*") if p.is_dir())
)
def test_each_recipe_trains(tmp_path, name):
    recipe = load(name)
    for file, text in zip(recipe.train_files, [SOURCE, REFERENCE] * 2, strict=True):
        shutil.copy(text, tmp_path / file)
    flags = ["--config", recipe.train_config, *SMALL, "--max-steps", 2, "--output", "m"]
    assert "m: 2 steps" in run("tokendrop-train", *flags, cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("model", "recipe"), [("token-drop", "train.toml"), ("robust", "robust.toml")]
)
def test_a_bundled_model_was_trained_as_its_recipe_says(model, recipe):
    config = json.loads((ROOT / "examples/models" / model / "config.json").read_text())
    recorded = config["training"]["settings"]
    flags = tomllib.loads((RECIPES / "multi30k" / recipe).read_text())
    if "noise" in flags:
        flags["noise"] = ",".join(flags["noise"])
    files = {"source", "target", "valid-source", "valid-target"}
    unrecorded = files | {"source-lang", "target-lang", "preset", "save-every"}
    assert flags.keys() - recorded.keys() == unrecorded
    for name in flags.keys() - unrecorded:
        assert recorded[name] == flags[name], name


def serve_archives(folder):
    """Stand-ins for the makers' files, and a curl that copies them."""

    def sgml(text):
        seg = f'<doc docid="d">\n<seg id="1">{text}</seg>\n</doc>'
        return f'<srcset setid="s">\n{seg}\n</srcset>\n'

    sides = {"en": "src.en", "ro": "ref.ro"}
    archives = {
        "training-parallel-ep-v8.tgz": {
            f"training-parallel-ep-v8/europarl-v8.ro-en.{x}": f"one {x}\n"
            for x in sides
        },
        "dev-romanian-updated.tgz": {
            f"dev/newsdev2016-enro-{side}.sgm": sgml(x) for x, side in sides.items()
        },
        "test.tgz": {
            f"test/newstest2016-enro-{side}.sgm": sgml(x) for x, side in sides.items()
        },
    }
    for name, members in archives.items():
        with tarfile.open(folder / name, "w:gz") as archive:
            for path, text in members.items():
                member = tarfile.TarInfo(path)
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
    with zipfile.ZipFile(folder / "en-ro.txt.zip", "w") as archive:
        for language in sides:
            archive.writestr(f"SETIMES.en-ro.{language}", f"two {language}\n")
    for part in ("train", "val", "test_2016_flickr"):
        for language in ("en", "de"):
            (folder / f"{part}.{language}.gz").write_bytes(gzip.compress(b"A dog.\n"))
    with zipfile.ZipFile(folder / "ron-eng.zip", "w") as archive:
        # Neighbouring pairs share a sentence, which makes groups of four.
        pairs = [f"e{i // 2}\tr{i // 4}-{i % 2}\tby {i}\n" for i in range(4000)]
        archive.writestr("ron.txt", "".join(pairs))
    (folder / "curl").write_text(f'#!/bin/sh\ncp "{folder}/${{7##*/}}" "$6"\n')
    (folder / "curl").chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_tatoeba_is_split_so_that_no_sentence_is_in_two_parts(tmp_path):
    script = [RECIPES / "download.sh", "tatoeba-enro"]
    subprocess.run(script, cwd=tmp_path, env=serve_archives(tmp_path), check=True)
    folder = tmp_path / "data/tatoeba-enro"
    for side in ("en", "ro", "attribution"):
        parts = [
            (folder / f"{part}.{side}").read_text().splitlines()
            for part in ("test", "val", "train")
        ]
        assert list(map(len, parts)) == [1000, 500, 2500]
        assert sum(len(set(part)) for part in parts) == len(set().union(*parts))

    few = [sys.executable, RECIPES / "split_tatoeba.py", "en", "ro"]
    for text, words in [("a\tb\tc\n", "too few"), ("a\tb\n", "line 1")]:
        done = subprocess.run(
            few, cwd=tmp_path, input=text, capture_output=True, text=True
        )
        assert done.returncode == 1
        assert words in done.stderr


def test_the_download_script_gives_the_files_that_the_recipes_name(tmp_path):
    environment = serve_archives(tmp_path)

    def download(corpus):
        script = [RECIPES / "download.sh", corpus]
        return subprocess.run(script, cwd=tmp_path, env=environment).returncode

    (tmp_path / "test.tgz").rename(tmp_path / "away")
    assert download("wmt16-enro") == 1
    (tmp_path / "away").rename(tmp_path / "test.tgz")
    assert [download(x) for x in ("wmt16-enro", "multi30k", "ldc-zhen")] == [0, 0, 2]
    for recipe in map(load, ("wmt16-enro", "wmt16-roen", "multi30k")):
        assert recipe.files() <= set(os.listdir(tmp_path / "data" / recipe.data))
    wmt = tmp_path / "data/wmt16-enro"
    assert (wmt / "train.ro").read_text() == "one ro\ntwo ro\n"
    flags = ["--source", wmt / "newstest2016.ro", "--rate", 0, "--variant", 0]
    assert run("tokendrop", "noise", *flags).stdout == "ro\n"
