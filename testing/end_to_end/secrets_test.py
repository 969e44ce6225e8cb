"""A key or token reaches its own system and nothing else."""

import itertools
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from testing.support.engine import serving
from testing.support.programs import (
    SOURCE,
    TOKEN_DROP,
    Server,
    command,
    refusal,
    report,
    run,
)

JOB = ["--source", SOURCE, "--limit", 1, "--variants", 1, "--rates", 0]
JOB += ["--source-lang", "en", "--target-lang", "de"]
SECRETS = {name: f"made-up/{name * 12}+5e3c7e7" for name in "ab"}


@pytest.fixture(autouse=True)
def secret_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, secret in SECRETS.items():
        (tmp_path / name).write_text(secret + "\n")


@pytest.fixture
def engines():
    with serving("openai") as one, serving("openai") as two:
        yield {"A": one, "B": two}


def keys_seen(engine):
    """The names of the secrets that it got since it was last asked."""
    calls, engine.calls = repr(engine.calls), []
    return "".join(name for name, secret in SECRETS.items() if secret in calls)


def flags_for(order, engines):
    return [
        word
        for x in order
        for word in (engines[x].flags[:2] if x in engines else ["--api-key-file", x])
    ]


def config(text):
    with open("c.toml", "w") as file:
        file.write(text)
    return ["--config", "c.toml"]


def test_in_no_order_does_an_engine_get_a_key_that_does_not_follow_it(engines):
    clear = {"AaBb": "a b", "BbAa": "a b", "AbBa": "b a", "BaAb": "b a"}
    clear |= {"AaB": "a ", "BAa": "a ", "ABa": " a", "BaA": " a"}
    orders = [*itertools.permutations("ABab"), *itertools.permutations("ABa")]
    for order in map("".join, orders):
        flags = flags_for(order, engines)
        if order in clear:
            report(*flags, *JOB)
        else:
            assert "[[system]]" in refusal("tokendrop", "eval", *flags, *JOB), order
        assert " ".join(map(keys_seen, engines.values())) == clear.get(order, " ")


def test_a_key_may_stand_anywhere_if_it_can_have_only_one_address(engines):
    one = engines["A"]
    other_model = ["--openai", f"large={one.url}/v1/#large"]
    report("--api-key-file", "a", *one.flags[:2], *other_model, *JOB)
    assert [call[1] for call in one.calls] == [f"Bearer {SECRETS['a']}"] * 2
    keys_seen(one)
    report(*one.flags[:2], "--command", "cat", "--api-key-file", "a", *JOB)
    assert keys_seen(one) == "a"


def test_a_config_gives_two_engines_their_keys_only_in_tables(engines):
    a, b = (engine.flags[1] for engine in engines.values())
    for keys in ('["a", "b"]', '"a"'):
        flat = config(f'openai = ["{a}", "{b}"]\napi-key-file = {keys}')
        assert "[[system]]" in refusal("tokendrop", "eval", *flat, *JOB)
    assert engines["A"].calls == engines["B"].calls == []
    tables = "".join(
        f'[[system]]\nlabel = "{name}"\nopenai = "{url}"\napi-key-file = "{name}"\n'
        for name, url in (("b", b), ("a", a))
    )
    systems = report(*config(tables), *JOB)["systems"]
    assert [system["name"] for system in systems] == ["b", "a"]
    assert list(map(keys_seen, engines.values())) == ["a", "b"]


def test_a_configs_key_is_not_for_an_engine_that_is_typed(engines):
    one, two = engines.values()
    text = f'openai = "{one.flags[1]}"\napi-key-file = "a"'
    report(*config(text), *two.flags[:2], *JOB)
    assert (one.calls, keys_seen(two)) == ([], "")
    report(*config(text), "--openai", f"{one.url}/v1#large", *JOB)
    assert keys_seen(one) == "a"
    report(*config(f'{text}\n[eval]\nopenai = "{two.flags[1]}"'), *JOB)
    assert (one.calls, keys_seen(two)) == ([], "")
    report(*config(f'api-key-file = "b"\n[eval]\nopenai = "{two.flags[1]}"'), *JOB)
    assert keys_seen(two) == "b"
    report(*config("[[system]]\n" + text), *two.flags[:2], *JOB)
    assert (keys_seen(one), keys_seen(two)) == ("a", "")


@pytest.mark.parametrize("place", ["[translate]", "[[translate.system]]"])
def test_a_configs_key_is_for_its_engine_in_any_section(engines, place):
    one, two = engines.values()
    text = f'api-key-file = "a"\n{place}\nopenai = "{one.flags[1]}"\n'
    report(*config(text), *two.flags[:2], *JOB)
    assert keys_seen(two) == ""
    both = config(f'{text}[eval]\nopenai = "{two.flags[1]}"')
    assert "[[system]]" in refusal("tokendrop", "eval", *both, *JOB)
    assert one.calls == two.calls == []


def test_a_typed_key_is_not_for_the_last_engine_of_a_config(engines):
    with serving("libretranslate") as libre:
        flags = [*config(f'libretranslate = "{libre.url}"'), *flags_for("bB", engines)]
        assert "[[system]]" in refusal("tokendrop", "eval", *flags, *JOB)
        assert libre.calls == []


@pytest.mark.parametrize("status", [400, 404])
def test_an_error_shows_no_part_of_the_key(engines, status):
    engine, secret = engines["A"], SECRETS["a"]
    escaped = secret.replace("/", "\\/")
    engine.rule = lambda texts: (status, f"bad {escaped}, or {secret[:-3]}***")
    message = engine.translate("--api-key-file", "a", code=1).stderr
    assert "[the key]" in message
    assert "a" * 8 not in message


def test_no_proxy_redirect_child_or_report_gets_a_key(engines, tmp_path):
    one, other = engines.values()
    spy = "sh -c '(env; cat /proc/$$/cmdline) > seen; cat'"
    proxies = {f"{x}_proxy": other.url for x in ("http", "https", "all")}
    proxies |= {name.upper(): url for name, url in proxies.items()}
    environment = os.environ | proxies | {"no_proxy": "", "NO_PROXY": ""}
    flags = ["eval", *flags_for("Aa", engines), "--command", spy, *JOB, "--format=json"]
    done = run("tokendrop", *flags, "--state", "state", env=environment)
    files = [tmp_path / "seen", *(tmp_path / "state").iterdir()]
    written = done.stdout + done.stderr + repr([file.read_bytes() for file in files])
    assert (keys_seen(one), SECRETS["a"] in written) == ("a", False)
    one.rule = lambda texts: (307, "", {"Location": other.url + "/v1/chat/completions"})
    run("tokendrop", *flags, code=1)
    assert other.calls == []


@pytest.fixture
def stranger():
    """The address of a gRPC server that refuses all calls, and the tokens it got."""
    tokens = []

    class Handler(grpc.GenericRpcHandler):
        def service(self, call):
            tokens.append(dict(call.invocation_metadata).get("authorization"))

    server = grpc.server(ThreadPoolExecutor(1), [Handler()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield f"127.0.0.1:{port}", tokens
    server.stop(None)


def test_each_server_gets_its_own_token(tmp_path):
    serve = ["--model", f"m={TOKEN_DROP}", "--threads", 1, "--token-file"]
    with Server(tmp_path, *serve, "a") as one, Server(tmp_path, *serve, "b") as two:
        a, b = ["--server", one.address], ["--server", two.address]
        report(*a, "--token-file", "a", *b, "--token-file", "b", *JOB)
        tables = "".join(
            f'[[eval.system]]\nserver = "{server.address}"\ntoken-file = "{name}"\n'
            for name, server in (("a", one), ("b", two))
        )
        assert len(report(*config(tables), *JOB)["systems"]) == 2
        again = ["--server", f"again={one.address}#m"]
        report("--token-file", "a", *a, *again, *JOB)
        report(*a, *again, "--token-file", "a", *JOB)


def test_a_token_reaches_no_other_server(system, stranger):
    address, tokens = stranger
    other, token = ["--server", address], ["--token-file", "a"]
    assert "[[system]]" in refusal("tokendrop", "eval", *token, *system, *other, *JOB)
    run("tokendrop", "eval", *system, *token, *other, *JOB, code=1)
    own = config(f'server = "{system[1]}"\ntoken-file = "a"')
    for words in (["eval", *JOB], ["translate"], ["models"], ["health"]):
        run("tokendrop", *words, *own, *other, code=1)
    text = f'server = "{system[1]}"\ntoken-file = "a"\nmodels.server = "{address}"'
    run("tokendrop", "models", *config(text), code=1)
    assert tokens == [None] * 6
    own = config(f'server = "{address}"\ntoken-file = "a"')
    for typed in ([], other):
        run("tokendrop", "models", *own, *typed, code=1)
    assert tokens[6:] == [f"Bearer {SECRETS['a']}"] * 2


def test_no_proxy_stands_between_the_command_and_loopback(system):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        names = {"grpc_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        environment = os.environ | names | {"no_grpc_proxy": "other.invalid"}
        flags = ["translate", *system, "--token-file", "a"]
        assert run("tokendrop", *flags, stdin="A dog.", env=environment).stdout


FAR = "192.0.2.1"


@pytest.fixture
def far_away(tmp_path):
    """Runs tokendrop in a network of its own, where FAR serves with the token a."""
    setup = f'ip link set lo up && ip address add {FAR}/32 dev lo && exec "$@"'
    apart = ["unshare", "--map-root-user", "--net", "sh", "-c", setup, "sh"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make a network namespace")
    flags = ["--model", TOKEN_DROP, "--threads", 1, "--token-file", "a"]
    flags += ["--listen", f"{FAR}:50051", "--http-listen", f"{FAR}:8080"]
    server = subprocess.Popen(
        [*apart, *command("tokendrop-server", *flags)], stdout=subprocess.PIPE
    )
    enter = ["nsenter", f"--target={server.pid}", "--user", "--net"]
    enter += ["--preserve-credentials"]
    direct = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}

    def tokendrop(*words):
        done = subprocess.run(
            [*enter, *command("tokendrop", *words)],
            input="A dog runs.",
            capture_output=True,
            text=True,
            env=direct,
            timeout=120,
        )
        return done.returncode, done.stdout + done.stderr

    try:
        assert server.stdout.readline().startswith(b"listening on")
        yield tokendrop
    finally:
        server.send_signal(signal.SIGKILL)
        server.communicate()


def test_a_secret_goes_beyond_loopback_only_under_tls_or_by_consent(far_away):
    grpc_flags = ["--server", f"{FAR}:50051", "--token-file", "a"]
    engine = ["--libretranslate", f"http://{FAR}:8080", "--target-lang=de"]
    engine += ["--source-lang=en"]
    for words in (
        ["translate", *grpc_flags],
        ["eval", *grpc_flags, *JOB],
        ["models", *grpc_flags],
        ["health", *grpc_flags],
        ["translate", *engine, "--api-key-file", "a"],
    ):
        code, said = far_away(*words)
        assert (code, "--allow-plaintext" in said) == (2, True), said
        assert far_away(*words, "--allow-plaintext")[0] == 0
    for flags in (
        ["--server", f"ipv4:127.0.0.1:1,{FAR}:50051", "--token-file", "a"],
        ["--server", "localhost.invalid:1", "--token-file", "a"],
        ["--openai", "http://127.0.0.1.invalid#m", "--api-key-file", "a", "--tls"],
    ):
        code, said = far_away("translate", *flags, "--target-lang=de")
        assert (code, "--allow-plaintext" in said) == (2, True), said
    assert "not TLS" in far_away("models", *grpc_flags, "--tls")[1]
    assert far_away("health", *grpc_flags[:2]) == (0, "SERVING\n")


def test_a_tables_consent_to_plaintext_is_its_own(far_away):
    table = f'[[system]]\nserver = "{FAR}:50051"\ntoken-file = "a"\n'
    allowed = table + "allow-plaintext = true\n"
    assert far_away("eval", *config(allowed), *JOB)[0] == 0
    assert far_away("eval", *config(allowed + table), *JOB)[0] == 2
