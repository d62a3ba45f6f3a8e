"""What the wheel puts on PATH. Each launcher becomes the program of its name, which lies beside kern's libraries."""

import os
import signal
import sys
from typing import NoReturn


def _become(name: str) -> NoReturn:
    from . import __path__ as folders  # An editable install has two.

    paths = [os.path.join(folder, "bin", name) for folder in folders]
    path = next(filter(os.path.exists, paths), paths[0])
    # Python ignores these signals, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(path, [name, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"{name}: cannot run {path}: {error.strerror}")


def opt() -> NoReturn:
    _become("kern-opt")


def run() -> NoReturn:
    _become("kern-run")


def translate() -> NoReturn:
    _become("kern-translate")


def lsp_server() -> NoReturn:
    _become("kern-lsp-server")
