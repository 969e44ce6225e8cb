"""The build backend behind `pip install .` and `pip install git+URL`.

scikit-build-core alone would find no compiler and no libraries. `./run wheel` installs
those, runs it, and puts the libraries into the wheel.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path


def build_wheel(
    wheel_directory: str,
    config_settings: object = None,
    metadata_directory: str | None = None,
) -> str:
    # With it, pip hides the packages of every Python, and those of our tools too.
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["./run", "wheel", folder], env=variables, check=True)
        [wheel] = Path(folder).iterdir()
        shutil.copy(wheel, wheel_directory)
    return wheel.name


class UnsupportedOperation(Exception):
    """Front ends know this name."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("there is no source archive; build the wheel alone")
