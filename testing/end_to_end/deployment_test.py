"""Installing, and the files that deploy the server."""

import os
import re
import subprocess

import pytest
import yaml

from testing.support.hub import serving_hub, variables_for
from testing.support.programs import (
    REFERENCE,
    ROOT,
    SAMPLE,
    SOURCE,
    TOKEN_DROP,
    Server,
    command,
    report,
)
from testing.support.python_package import output


def manifests(name):
    text = output("kustomize", "build", ROOT / "docker/kubernetes" / name)
    return {item["kind"]: item["spec"] for item in yaml.safe_load_all(text)}


def why_no_gpu(prefix):
    command = [prefix / "bin/tokendrop-server", "--model", TOKEN_DROP, "--device=cuda"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stderr


def container(spec):
    [only] = spec["template"]["spec"]["containers"]
    return only


@pytest.mark.covers(
    ".", ":!*.md", ":!*_test.*", programs=["tokendrop", "tokendrop-server"]
)
def test_an_installed_prefix_stands_alone_and_has_a_cmake_package(tmp_path):
    prefix = tmp_path / "prefix"
    output(ROOT / "run", "install", "prefix", cwd=tmp_path)
    assert not (prefix / "share/tokendrop/examples").exists()
    assert (prefix / "share/tokendrop/proto/tokendrop/v1/translation.proto").exists()
    for program in [*(prefix / "bin").iterdir(), prefix / "lib/libtokendrop-gpu.so"]:
        assert not re.search(f"{ROOT}|not found", output("ldd", program))
    assert re.search("has no CUDA|no usable GPU", why_no_gpu(prefix))
    table = output(
        prefix / "bin/tokendrop",
        "eval",
        "--model",
        TOKEN_DROP,
        *SAMPLE,
        "--variants",
        1,
    )
    assert "token-drop" in table

    build = tmp_path / "out"
    output(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        ROOT / "examples/cpp",
        "-B",
        build,
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    output("cmake", "--build", build)
    with Server(tmp_path, "--model", TOKEN_DROP) as server:
        assert "Hund" in output(build / "translate", server.address, "A dog runs.")

    text, page, *scores = output(
        build / "engine", TOKEN_DROP, SOURCE, REFERENCE
    ).splitlines()
    assert "Hund" in text
    assert "<b>Männer</b>" in page
    job = [*SAMPLE, "--rates", "0,0.15", "--variants", 2]
    [system] = report("--model", TOKEN_DROP, *job)["systems"]
    assert [float(line.split()[-1]) for line in scores] == pytest.approx(
        [cell["bleu"] for cell in system["results"]], abs=1e-3
    )
    assert not re.search("libtorch|libgrpc", output("ldd", build / "engine"))


@pytest.mark.covers(
    ".", ":!*.md", ":!*_test.*", programs=["tokendrop", "tokendrop-server"]
)
def test_a_slim_prefix_translates_without_libtorch(tmp_path):
    output(ROOT / "run", "install", tmp_path, "--slim")
    assert list(tmp_path.glob("lib/**/libtorch*")) == []
    programs = {path.name for path in (tmp_path / "bin").iterdir()}
    assert programs == {"tokendrop", "tokendrop-server"}
    flags = ["--model", TOKEN_DROP, "--input", SOURCE]
    assert "Hund" in output(tmp_path / "bin/tokendrop", "translate", *flags)
    assert "which a slim installation lacks" in why_no_gpu(tmp_path)
    assert (
        tmp_path / "share/tokendrop/adapters/t5-small-robust/tokendrop.json"
    ).exists()
    files = {"config.json": b'{"model_type": "t5"}', "spiece.model": b"1"}
    with serving_hub({"small": files | {"model.safetensors": b"2"}}) as hub:
        env = variables_for(hub.server_port, tmp_path / "home")
        output(tmp_path / "bin/tokendrop", "pull", "a/small", tmp_path / "m", env=env)
    assert (tmp_path / "m/model.safetensors").read_bytes() == b"2"


def test_the_recipe_pins_what_the_environment_pins():
    recipe = yaml.safe_load((ROOT / "packaging/recipe.yaml").read_text())
    script = "root=.; source scripts/install.sh; library_specs environment.yml"
    needs = recipe["outputs"][0]["requirements"]
    assert needs["run"][0] == needs["host"][0]
    [build] = yaml.safe_load((ROOT / "packaging/variants.yaml").read_text())[
        "torch_build"
    ]
    host = [
        pin.replace("${{ torch_build }}", build)
        for pin in needs["host"][: needs["host"].index("python")]
    ]
    assert [pin.replace(".*", "").replace(" ", "=") for pin in host] == output(
        "bash", "-c", script, cwd=ROOT
    ).split()
    assert (
        output(*command("tokendrop", "--version")).split()[1]
        == recipe["context"]["version"]
    )


def test_compose_accepts_its_file():
    text = output(
        "docker-compose",
        "-f",
        ROOT / "docker/compose.yaml",
        "--profile",
        "gpu",
        "config",
        env=os.environ | {"MODEL": str(TOKEN_DROP)},
    )
    for service in yaml.safe_load(text)["services"].values():
        assert service["volumes"][0]["source"] == str(TOKEN_DROP)


@pytest.mark.parametrize("overlay", ["base", "gpu"])
def test_the_deployment_probes_the_port_that_the_image_opens(overlay):
    specs = manifests(overlay)
    server = container(specs["Deployment"])
    port = re.search(
        r"--health-listen=0.0.0.0:(\d+)", (ROOT / "docker/Dockerfile").read_text()
    )[1]
    for probe in ("startup", "readiness", "liveness"):
        assert server[probe + "Probe"]["grpc"]["port"] == int(port)
    assert "replicas" not in specs["Deployment"]
    [metric] = specs["HorizontalPodAutoscaler"]["metrics"]
    assert metric["type"] == ("Pods" if overlay == "gpu" else "Resource")
    assert ("nvidia.com/gpu" in server["resources"]["limits"]) == (overlay == "gpu")
    assert (
        specs["Service"]["selector"] == specs["Deployment"]["selector"]["matchLabels"]
    )


def test_no_deployment_fixes_a_precision_that_a_model_might_not_fit():
    files = [path for path in (ROOT / "docker").rglob("*") if path.is_file()]
    assert ROOT / "docker/kubernetes/gpu/kustomization.yaml" in files
    assert [path for path in files if re.search("fp16|bf16", path.read_text())] == []


def test_the_jobs_shards_run_and_merge(tmp_path, system):
    job = manifests("evaluation")["Job"]
    (tmp_path / "test.tsv").write_text(
        "".join(f"{s}\t{s}\n" for s in SOURCE.read_text().split("\n")[:4])
    )
    for index in range(job["completions"]):
        words = " ".join(container(job)["command"] + container(job)["args"])
        for old, new in [
            ("/data", tmp_path),
            ("$(SHARD)", index),
            ("dns:///tokendrop:50051", system[1]),
        ]:
            words = words.replace(old, str(new))
        output(*command(*words.split()))
    assert "4 sentences" in output(
        *command("tokendrop", "merge", *tmp_path.glob("shard-*.json"))
    )
