"""A short run of the differential fuzzer, and proof that it can find something."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from kern._translate.files import bundle_library

SCRIPT = Path(__file__).resolve().parents[2] / "utils/fuzz/differential.py"


def fuzz(*arguments, **environment):
    command = [sys.executable, SCRIPT, "--jobs=1", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.parametrize("first", range(0, 192, 48))
def test_every_device_agrees(first):
    devices = ["python", "cpu", "opencl", "vulkan"]
    result = fuzz(f"--first={first}", "--programs=48", *(f"--device={device}" for device in devices))
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith("48 programs, 0 faults")
    assert all(f" on {device}" in result.stdout for device in devices)


def test_a_planted_miscompile_is_found_and_shrunk(tmp_path):
    """With this library, `%` and `//` of floats round toward zero. The debug device does not use it."""
    (source := tmp_path / "remainders.py").write_text("def is_short(rest, y):\n    return False\n")
    for name, text in bundle_library([source]).items():
        (tmp_path / f"{name}.mlir").write_text(text)
    result = fuzz("--programs=24", "--device=cpu", "--shrink=1", KERN_LIBRARY_DIR=str(tmp_path))
    assert result.returncode == 1, result.stdout + result.stderr
    program = re.search(r"wrong: .*?def program0.*?\n(.*?)\n\n", result.stdout, re.DOTALL)[1]
    assert len(program.splitlines()) <= 12 and re.search(" % | // |%=|//=", program), program
