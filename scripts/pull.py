"""Downloads a model from Hugging Face's hub: only the files that we read."""

import argparse
import fcntl
import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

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
CONFIG = "config.json"
WEIGHTS = ["model.safetensors", "pytorch_model.bin"]
INDEXES = [name + ".index.json" for name in WEIGHTS]
# Left in a folder, any of these would be loaded as a part of its model.
LOADED = {CONFIG, *WEIGHTS, *INDEXES, *OPTIONAL} - {"README.md"} | {
    name for kind in VOCABULARIES.values() for names in kind for name in names
}
# The client keeps a note here for each file that it has downloaded.
NOTES = Path(".cache/huggingface/download")


class RefusedError(Exception):
    """The repository is not a model that tokendrop reads, or the folder is taken."""


class Revision:
    """One revision of a repository on the hub."""

    def __init__(self, repository: str, name: str | None) -> None:
        self.repository, self.name = repository, name
        # Not every mirror of the hub says that a file is missing, so we ask for none.
        self.files = huggingface_hub.list_repo_files(repository, revision=name)

    def fetch(self, file: str, into: Path | None = None) -> Path:
        """With no folder to go into, the file goes into the client's cache."""
        download = huggingface_hub.hf_hub_download
        return Path(download(self.repository, file, revision=self.name, local_dir=into))

    def etag(self, file: str) -> str:
        url = huggingface_hub.hf_hub_url(self.repository, file, revision=self.name)
        return str(huggingface_hub.get_hf_file_metadata(url).etag)

    def weights(self) -> list[str]:
        for name, index in zip(WEIGHTS, INDEXES, strict=True):
            if name in self.files:
                return [name]
            if index in self.files:
                places = json.loads(self.fetch(index).read_text())["weight_map"]
                shards = sorted(set(places.values()))
                for shard in shards:
                    if "/" in shard or shard not in self.files:
                        raise RefusedError(f"it has no shard {shard}")
                return [index, *shards]
        raise RefusedError("it has neither " + " nor ".join(WEIGHTS))

    def needed(self) -> list[str]:
        """The files that we read. The config is the last."""
        config = self.fetch(CONFIG).read_text() if CONFIG in self.files else "{}"
        kind = json.loads(config).get("model_type")
        if kind not in VOCABULARIES:
            known = ", ".join(VOCABULARIES)
            raise RefusedError(f"its model_type is {kind}; those supported are {known}")
        wanted = set(OPTIONAL)
        for names in VOCABULARIES[kind]:
            if not set(names) & set(self.files):
                raise RefusedError("it has no " + " or ".join(names))
            wanted.update(names)
        return [*sorted(wanted & set(self.files)), *self.weights(), CONFIG]


class CachedRevision(Revision):
    """As much of one as the client's cache has. It makes no request."""

    def __init__(self, repository: str, name: str | None) -> None:
        config = huggingface_hub.try_to_load_from_cache(
            repository, CONFIG, revision=name
        )
        if not isinstance(config, str):
            raise RefusedError("it is not in the cache")
        self.folder = Path(config).parent
        self.files = [file.name for file in self.folder.iterdir() if file.exists()]

    def fetch(self, file: str, into: Path | None = None) -> Path:
        return self.folder / file


def own_reference(name: str | None) -> str:
    """Names our last whole download in the cache.

    Any fetch of one file moves the client's own reference to the newest commit.
    """
    return "tokendrop-" + quote(name or "main", safe="")


def cached(repository: str, name: str | None) -> Path | None:
    """The weights arrive last, so a download that broke off does not count."""
    for reference in (own_reference(name), name):
        with suppress(RefusedError):
            revision = CachedRevision(repository, reference)
            revision.needed()
            return revision.folder
    return None


def pull_into_cache(revision: Revision) -> Path:
    folder, *others = {revision.fetch(name).parent for name in revision.needed()}
    if others:
        raise OSError("it changed on the hub meanwhile; try again")
    references = folder.parent.parent / "refs"
    references.mkdir(exist_ok=True)
    (references / own_reference(revision.name)).write_text(folder.name)
    return folder


def note_of(file: Path) -> Path:
    return file.parent / NOTES / f"{file.name}.metadata"


def is_current(file: Path, etag: str) -> bool:
    """Whether `file` was downloaded with this content, and not changed since."""
    if not (file.exists() and note_of(file).exists()):
        return False
    noted = note_of(file).read_text().split()  # A commit, an etag and a time.
    return noted[1:2] == [etag] and file.stat().st_mtime <= float(noted[2]) + 1


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def move(name: str, draft: Path, folder: Path) -> None:
    """The note goes first, so that no kill leaves a file that seems the user's."""
    (folder / name).unlink(missing_ok=True)
    (folder / NOTES).mkdir(parents=True, exist_ok=True)
    note_of(draft / name).replace(note_of(folder / name))
    (draft / name).replace(folder / name)


def pull(revision: Revision, folder: Path) -> None:
    """Downloads into a draft, which a failure leaves for the next try to go on with."""
    needed = revision.needed()
    for name in sorted(LOADED.union(needed)):
        if (folder / name).exists() and not note_of(folder / name).exists():
            raise RefusedError(
                f"{folder} holds another model, or a file of your own: {name}; "
                "name another folder"
            )
    etags = {name: revision.etag(name) for name in needed}
    is_new = not folder.exists()
    draft = (
        folder.parent / f".{folder.name}.partial"
        if is_new
        else folder / ".cache/partial"
    )
    with locked(draft):
        new = [name for name in needed if not is_current(folder / name, etags[name])]
        stale = [
            file
            for file in (folder.iterdir() if not is_new else ())
            if file.name not in needed
            and note_of(file).exists()
            and (file.name in LOADED or file.name not in revision.files)
        ]
        if (new or stale) and CONFIG not in new:
            new.append(CONFIG)
        for name in new:
            if not is_current(revision.fetch(name, draft), etags[name]):
                raise OSError(f"{name} changed on the hub meanwhile; try again")
        if is_new:
            for file in draft.iterdir():  # An earlier try may be of another revision.
                if file.is_file() and file.name not in needed:
                    file.unlink()
            draft.rename(folder)
            return
        # With no config, nothing loads the folder while it holds two revisions.
        if new:
            (folder / CONFIG).unlink(missing_ok=True)
        for file in stale:
            file.unlink()
            note_of(file).unlink()
        for name in new:
            move(name, draft, folder)
        shutil.rmtree(draft)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run pull", description=__doc__)
    parser.add_argument("repository", help="such as google-t5/t5-small")
    parser.add_argument("folder", type=Path, nargs="?", help="default: models/NAME")
    parser.add_argument("--revision", help="a branch, tag or commit; default: main")
    # For ./run. With neither this nor a folder, the model goes into the cache.
    parser.add_argument("--under", type=Path, help=argparse.SUPPRESS)
    # For flags/hub/locate.cc.
    for switch in ("--unless-cached", "--errors-to-stdout"):
        parser.add_argument(switch, action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def download(args: argparse.Namespace) -> Path:
    repository, _, name = args.repository.removeprefix("hf://").partition("@")
    if name and args.revision:
        raise RefusedError("give its revision either after @ or with --revision")
    name = name or args.revision or None
    if args.unless_cached and (found := cached(repository, name)):
        return found
    revision = Revision(repository, name)
    if args.unless_cached:
        print(f"downloading {repository} from the hub", file=sys.stderr)
    if args.folder is None and args.under is None:
        return pull_into_cache(revision)
    folder: Path = args.folder or args.under / repository.split("/")[-1]
    pull(revision, folder)
    return folder


def main() -> int:
    args = parse_arguments()
    huggingface_hub.logging.set_verbosity_error()  # It would log every retry.
    cause: BaseException
    try:
        sys.stdout.buffer.write(os.fsencode(download(args)) + b"\n")
        return 0
    except (
        RefusedError,
        errors.HFValidationError,
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
    ) as error:
        cause, code = error, 2
    except Exception as error:  # The client's HTTP library differs by its version.
        cause, code = error.__cause__ or error, 1
    except KeyboardInterrupt:
        cause, code = OSError("stopped; the same command goes on"), 1
    line = f"cannot download {args.repository}: {' '.join(str(cause).split())[:300]}"
    if args.errors_to_stdout:
        print(line)
    else:
        print(f"./run pull: {line}", file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
