"""Unpacks a kit, and builds with it against this interpreter's PyTorch."""

import hashlib
import importlib.util
import os
import shutil
import sys
import tarfile
from pathlib import Path

FOLDER = Path("build-kit").resolve()
KIT = FOLDER / "kit"


def unpack(archive: Path) -> None:
    """Leaves the files of the same archive alone, so that nothing is rebuilt."""
    digest, mark = hashlib.sha256(archive.read_bytes()).hexdigest(), KIT / "digest"
    if mark.exists() and mark.read_text() == digest:
        return
    with tarfile.open(archive) as packed:
        shutil.rmtree(KIT, ignore_errors=True)
        packed.extractall(FOLDER, filter="data")
    mark.write_text(digest)


def pytorch_folder() -> Path:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise FileNotFoundError(f"{sys.executable} has no PyTorch; set PYTHON")
    return Path(spec.origin).parent


def cuda_library(name: str) -> Path | None:
    """The copy that PyTorch loads. A process must not mix it with the toolkit's."""
    return next(pytorch_folder().parent.glob(f"nvidia/*/lib/lib{name}.so.*"), None)


def configure_command() -> list[str]:
    libraries = KIT / "prefix/lib"  # Its libstdc++ must come before the machine's.
    linking = f"-L{libraries} -Wl,-rpath,{libraries}"
    settings = {
        "CMAKE_PREFIX_PATH": KIT / "prefix",
        "Torch_DIR": Path("cmake/pytorch").resolve(),
        "TOKENDROP_PYTORCH": pytorch_folder(),
        "CMAKE_CXX_FLAGS_RELEASE": "-O2",
        "CMAKE_EXE_LINKER_FLAGS": linking,
        "CMAKE_MODULE_LINKER_FLAGS": linking,
        "CMAKE_DISABLE_FIND_PACKAGE_MPI": "ON",
    }
    for name in ("cudart", "cublasLt"):
        if library := cuda_library(name):
            settings[f"CUDA_{name}_LIBRARY"] = library
            # A toolkit may be the compiler alone.
            settings["CMAKE_CXX_FLAGS"] = f"-idirafter {library.parent.parent}/include"
    options = [f"-D{name}={value}" for name, value in settings.items()]
    return ["cmake", "-G", "Ninja", "-S", ".", "-B", str(FOLDER), *options]


def peer_environment() -> dict[str, str]:
    """Variables under which Python finds CTranslate2, and CTranslate2 cuBLAS.

    Its wheel opens libcublas.so.12. Version 13 has the same few calls, so it is
    offered under that name.
    """
    folders = {"PYTHONPATH": KIT / "peer"}
    if cublas := cuda_library("cublas"):
        alias = FOLDER / "cublas/libcublas.so.12"
        alias.parent.mkdir(exist_ok=True)
        alias.unlink(missing_ok=True)
        alias.symlink_to(cublas)
        folders["LD_LIBRARY_PATH"] = Path(f"{alias.parent}:{cublas.parent}")
    return {
        name: ":".join(filter(None, [str(folder), os.environ.get(name)]))
        for name, folder in folders.items()
    }
