"""Gates, shards, resuming, replicas and outside systems."""

import json
import signal
import subprocess

import pytest

from testing.support.programs import (
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    Server,
    command,
    lines,
    refusal,
    report,
    run,
    tokendrop,
    wait_until,
)

JOB = [*SAMPLE, "--noise", "unk,typo", "--rates", "0,0.15", "--variants", 6]


@pytest.fixture(scope="module")
def whole(system):
    return report(*system, *JOB)


def start(*args):
    flags = command("tokendrop", "eval", *args, "--format", "json")
    return subprocess.Popen(flags, stdout=subprocess.PIPE)


def test_merged_shards_equal_one_run(tmp_path, system, whole):
    shards = [tmp_path / f"{i}.json" for i in range(3)]
    for i, path in enumerate(shards):
        tokendrop("eval", *system, *JOB, "--shard", f"{i}/3", "--output", path)
    assert json.loads(tokendrop("merge", *shards[::-1], "--format", "json")) == whole

    assert "shard 1/3 is missing" in refusal("tokendrop", "merge", shards[0], shards[2])
    assert "both shard 0/3" in refusal("tokendrop", "merge", *shards, shards[0])
    tokendrop(
        "eval", *system, *JOB, "--shard", "2/3", "--seed", 2, "--output", shards[2]
    )
    assert "seed:1 against seed:2" in refusal("tokendrop", "merge", *shards)


def test_a_killed_run_resumes(tmp_path, system, whole):
    flags = [*system, *JOB, "--state", tmp_path, "--chunk-size", 1, "--parallel", 1]
    with start(*flags) as client:
        wait_until(lambda: len(list(tmp_path.glob("*.counts"))) >= 3)
        client.kill()
    damaged, *kept = tmp_path.glob("*.counts")
    assert len(kept) < 39
    damaged.write_bytes(damaged.read_bytes()[:-3])
    times = [path.stat().st_mtime_ns for path in kept]
    assert report(*flags) == whole
    assert [path.stat().st_mtime_ns for path in kept] == times
    assert report(*flags, "--seed", 2) == report(*system, *JOB, "--seed", 2)


def test_a_replica_may_be_killed(tmp_path, whole):
    flags = ["--model", TOKEN_DROP, "--threads", 1]
    with (
        Server(tmp_path, *flags) as one,
        Server(tmp_path, *flags) as two,
        start(
            "--server", f"ipv4:{one.address},{two.address}", *JOB, "--chunk-size", 1
        ) as client,
    ):
        wait_until(lambda: "NoisyEval" in one.log and "NoisyEval" in two.log)
        one.process.kill()
        assert (one.log + two.log).count("NoisyEval") < 40
        assert json.load(client.stdout) == whole


def test_gates(tmp_path, server, system, whole):
    saved = tmp_path / "old.json"
    saved.write_text(json.dumps(whole))
    same = report("--report", saved, *system, *JOB, "--max-regression", 0)
    assert [entry["name"] for entry in same["systems"]] == [
        "token-drop",
        "token-drop-2",
    ]
    for cell in same["systems"][1]["results"]:
        assert (cell["difference"]["bleu"], cell["difference"]["interval"]) == (
            0,
            [0, 0],
        )

    baseline = ["--server", f"new={server.address}#baseline"]
    noisy = [*SAMPLE, "--rates", 0.3, "--variants", 10]
    failed = run(
        "tokendrop", "eval", *system, *baseline, *noisy, "--max-regression", 1, code=3
    )
    assert "failed: new under unk at 0.3: BLEU differs by -" in failed.stderr
    assert "BLEU by rate" in failed.stdout
    tokendrop("eval", *baseline, *system, *noisy, "--max-regression", 1)

    tokendrop("merge", saved, "--min-bleu", 5, "--min-robust", 0.2)
    assert (
        "typo at 0.15: ROBUST"
        in run("tokendrop", "merge", saved, "--min-robust", 0.99, code=3).stderr
    )
    assert (
        "unk at 0: BLEU"
        in run("tokendrop", "merge", saved, "--min-bleu", 99, code=3).stderr
    )
    assert "beam:4 against beam:2" in refusal(
        "tokendrop", "eval", "--report", saved, *system, *JOB, "--beam", 2
    )


def clean_cell(*flags, code=0):
    """The interval of the difference at rate 0, and the failures."""
    systems = ["--command", "cat", "--command", "sed /man/s/a/x/g", "--variants", 1]
    job = [*systems, "--source", SOURCE, "--reference", SOURCE, "--format", "json"]
    done = run("tokendrop", "eval", *job, *flags, code=code)
    cell = json.loads(done.stdout)["systems"][1]["results"][0]
    return cell["difference"]["interval"], done.stderr.count("failed: ")


def test_the_clean_cell_counts_once():
    bounds, _ = clean_cell("--rates", 0)
    gate = ["--rates", 0, "--max-regression", -bounds[1] - 0.01]
    noises = ["--noise", "unk,typo,case,delete"]
    assert clean_cell(*gate, *noises, code=3) == (bounds, 1)


def test_an_interval_does_not_depend_on_the_other_cells():
    many = ",".join(str(i / 1000) for i in range(30))
    assert clean_cell("--rates", many) == clean_cell("--rates", 0)


@pytest.mark.parametrize(
    ("flags", "warnings"),
    [
        ("--command cat", 1),
        ("--command cat --unk-word <unk>", 0),
        ("--command cat --unk-word x --command cat", 1),
        ("--unk-word x --command cat --command cat", 0),
        ("--command cat --noise typo", 0),
        ("--command cat --rates 0", 0),
    ],
)
def test_a_command_with_no_unknown_word_gets_a_warning(flags, warnings):
    done = run("tokendrop", "eval", *flags.split(), *SAMPLE, "--variants", 1)
    assert done.stderr.count("give --unk-word") == warnings


@pytest.mark.parametrize(
    ("name", "start", "warns"),
    [
        ("t.doc", "40 sentences", True),
        ("t.tex", "\\begin{table}", False),
        ("t.txt", "40 sentences", False),
        ("t.JSON", "{", False),
        ("t.htm", "<!", False),
    ],
)
def test_an_outputs_extension_is_followed_or_warned_of(
    tmp_path, whole, name, start, warns
):
    (tmp_path / "saved").write_text(json.dumps(whole))
    for job in (["merge", tmp_path / "saved"], ["eval", "--command", "cat", *JOB]):
        done = run("tokendrop", *job, "--output", tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
        assert ("no format has the extension" in done.stderr) == warns


def test_plain_translations_under_a_json_name_get_a_warning(tmp_path):
    flags = ["--command", "cat", "--output", tmp_path / "t.jsonl"]
    assert "--format jsonl" in run("tokendrop", "translate", *flags, stdin="a").stderr


def test_a_command_scores_as_the_server_behind_it(system, whole):
    engine = " ".join(command("tokendrop", "translate", *system))
    [outside] = report("--command", engine, *JOB)["systems"]
    assert outside["results"] == whole["systems"][0]["results"]


def test_translations_are_saved_and_the_unknown_word_is_respelled(tmp_path):
    systems = [
        "--command",
        "cat",
        "--unk-word",
        "[?]",
        "--label",
        "a/b",
        "--command",
        "cat",
    ]
    report(*systems, *JOB, "--save-translations", tmp_path)
    for name, spelling in [("a_b", "[?]"), ("cat", "<unk>")]:
        rows = [
            json.loads(line) for line in lines((tmp_path / f"{name}.jsonl").read_text())
        ]
        assert len(rows) == 40 * 4 * 6
        assert all(
            row["output"] == row["input"].replace("<unk>", spelling) for row in rows
        )
    saved = [
        r["input"]
        for r in rows
        if (r["noise"], r["rate"], r["variant"]) == ("typo", 0.15, 2)
    ]
    assert saved == lines(
        tokendrop(
            "noise",
            "--source",
            SOURCE,
            "--rate",
            0.15,
            "--variant",
            2,
            "--noise",
            "typo",
        )
    )


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("false", "exited with code 1"),
        ("sed 1d", "lines for the"),
        ("sleep 600", "did nothing for 2s"),
    ],
)
def test_a_faulty_command_is_never_scored(tmp_path, program, words):
    output = tmp_path / "report.json"
    output.write_text("last night's")
    flags = ["--command", program, "--command-timeout", 2, *JOB, "--output", output]
    done = run("tokendrop", "eval", *flags, code=1)
    announcement, error = lines(done.stderr)
    assert "will be sent" in announcement
    assert words in error
    assert done.stdout == ""
    assert output.read_text() == "last night's"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_only_the_old_output(tmp_path, server, system, how):
    output = tmp_path / "out"
    output.write_text("old\n")
    calls = server.calls_answered("Translate")
    flags = command("tokendrop", "translate", *system, "--output", output)
    with subprocess.Popen(flags, stdin=subprocess.PIPE) as client:
        client.stdin.write(b"A dog runs.\n")
        client.stdin.flush()
        wait_until(lambda: server.calls_answered("Translate") > calls)
        client.send_signal(how)
        assert client.wait(timeout=60) != 0
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out", "old\n")]


def test_two_evals_may_share_a_state_folder(tmp_path, system, whole):
    flags = [*system, *JOB, "--state", tmp_path, "--chunk-size", 1]
    with start(*flags) as one, start(*flags) as two:
        assert json.load(one.stdout) == json.load(two.stdout) == whole
