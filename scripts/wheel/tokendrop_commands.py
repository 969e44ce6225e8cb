"""The wheel's commands. Each becomes one of the programs in tokendrop/bin.

It lies outside the package, whose import would slow every start.
"""

import os
import signal
import ssl
import sys
from typing import NoReturn


def become(name: str) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them.
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("TOKENDROP_PYTHON", sys.executable)
    # The wheel's OpenSSL cannot know where this system keeps its authorities.
    trusted = ssl.get_default_verify_paths()
    if trusted.cafile:
        os.environ.setdefault("SSL_CERT_FILE", trusted.cafile)
    if trusted.capath:
        os.environ.setdefault("SSL_CERT_DIR", trusted.capath)
    program = os.path.join(os.path.dirname(__file__), "tokendrop", "bin", name)
    os.execv(program, [program, *sys.argv[1:]])


def client() -> NoReturn:
    become("tokendrop")


def server() -> NoReturn:
    become("tokendrop-server")
