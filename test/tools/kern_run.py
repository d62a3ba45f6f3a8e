"""Runs the kern-run that is on PATH, in a test's own folder."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

KERNELS = Path(__file__).with_name("kernels.mlir")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERN_DEVICE", "cpu")
    np.save("x.npy", np.arange(5, dtype="f4"))


def kernel(name, extent, *arguments, file=KERNELS):
    return [file, "--kernel", name, "--extent", extent, *arguments]


def invoke(words, **options):
    return subprocess.run(["kern-run", *map(str, words)], capture_output=True, timeout=120, **options)


def succeeds(words, **options):
    """What the run printed."""
    result = invoke(words, **options)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def fails(words, *messages, status=1, **options):
    """Checks that the run fails with all of the messages, and that it changes no file."""

    def contents():
        return {name: Path(name).read_bytes() if os.path.isfile(name) else None for name in os.listdir()}

    before = contents()
    result = invoke(words, **options)
    text = result.stderr.decode(errors="replace")
    assert result.returncode == status, text
    for message in messages:
        assert message in text, text
    assert contents() == before
