"""Bytecode that kern-opt wrote is refused if it has changed."""

import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2] / "docs/examples/saxpy.mlir"


@pytest.mark.parametrize("command", [["kern-opt"], ["kern-translate", "--to-ptx"]])
def test_any_change_after_the_header_is_refused(command):
    whole = subprocess.check_output(["kern-opt", "--emit-bytecode", SOURCE])
    assert subprocess.run(command, input=whole, capture_output=True).returncode == 0
    flipped = [whole[:at] + bytes([whole[at] ^ 128]) + whole[at + 1 :] for at in range(9, len(whole), 61)]
    for damaged in [whole[:-1], whole + b"\0", *flipped]:
        result = subprocess.run(command, input=damaged, capture_output=True)
        assert result.returncode == 1 and b"its checksum does not match" in result.stderr
