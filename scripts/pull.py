"""Downloads a model from Hugging Face's hub: only the files that we read."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

# For each model_type, the vocabulary's files. Of each tuple, one must be there.
T5 = [("spiece.model", "tokenizer.json")]
VOCABULARIES: dict[str, Sequence[tuple[str, ...]]] = {
    "marian": [("source.spm",), ("target.spm",), ("vocab.json",)],
    "t5": T5,
    "mt5": T5,
    "m2m_100": [("sentencepiece.bpe.model", "tokenizer.json")],
}
# The first is for transformers, and the last has the licence.
OPTIONAL = [
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "target_vocab.json",
    "README.md",
]
WEIGHTS = ["model.safetensors", "pytorch_model.bin"]


class RefusedError(Exception):
    """The repository is not a model that tokendrop reads."""


def pull(repository: str, revision: str | None, folder: Path) -> None:
    # Not every mirror of the hub says that a file is missing, so we ask for none.
    files = huggingface_hub.list_repo_files(repository, revision=revision)

    def fetch(name: str, into: Path | None = folder) -> Path | None:
        if name not in files:
            return None
        download = huggingface_hub.hf_hub_download
        return Path(download(repository, name, revision=revision, local_dir=into))

    # Into the client's cache, so that a refusal leaves no folder.
    config = fetch("config.json", into=None)
    kind = json.loads(config.read_text()).get("model_type") if config else None
    if kind not in VOCABULARIES:
        known = ", ".join(VOCABULARIES)
        raise RefusedError(f"its model_type is {kind}; those supported are {known}")
    # The client keeps notes there, which tell a download from someone's own model.
    if (folder / "config.json").exists() and not (
        folder / ".cache/huggingface"
    ).exists():
        raise RefusedError(f"{folder} holds another model; name another folder")
    for name in ["config.json", *OPTIONAL]:
        fetch(name)
    for names in VOCABULARIES[kind]:
        if list(map(fetch, names)).count(None) == len(names):
            raise RefusedError("it has no " + " or ".join(names))
    for name in WEIGHTS:
        if fetch(name):
            return
        if index := fetch(name + ".index.json"):
            for shard in set(json.loads(index.read_text())["weight_map"].values()):
                if "/" in shard or not fetch(shard):
                    raise RefusedError(f"it has no shard {shard}")
            return
    raise RefusedError("it has neither " + " nor ".join(WEIGHTS))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run pull", description=__doc__)
    parser.add_argument("repository", help="such as google-t5/t5-small")
    parser.add_argument("folder", type=Path, nargs="?", help="default: models/NAME")
    parser.add_argument("--revision", help="a branch, tag or commit; default: main")
    args = parser.parse_args()
    folder = args.folder or Path("models", args.repository.split("/")[-1])
    try:
        pull(args.repository, args.revision, folder)
    except (
        RefusedError,
        errors.HFValidationError,
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
    ) as error:
        return fail(args.repository, error, 2)
    except (OSError, ValueError) as error:
        return fail(args.repository, error.__cause__ or error, 1)
    print(folder)
    return 0


def fail(repository: str, error: BaseException, code: int) -> int:
    cause = " ".join(str(error).split())[:300]
    print(f"./run pull: cannot download {repository}: {cause}", file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
