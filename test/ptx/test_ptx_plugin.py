"""`pytest --ptx` finds the kernels of a test and of its child processes, and fails the test if ptxas refuses one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")

SOURCE = """
import subprocess, sys
import numpy as np
import kern

def twice(x):
    return 2 * x

@kern.remap(twice, device="cuda")
def twice_on_cuda(x):
    return kern.asm("INSTRUCTION $0, $1, $1;", "=f,f", kern.f32, x)

@kern.kernel
def double(i, a):
    a[i] = twice(a[i])

def test_here():
    with kern.device("cpu"):
        double[4](np.ones(4, "f4"))

def test_in_a_child():
    subprocess.run([sys.executable, __file__], check=True)

if __name__ == "__main__":
    test_here()
"""


@pytest.mark.parametrize("test", ["test_here", "test_in_a_child"])
@pytest.mark.parametrize(("instruction", "status", "said"), [("add.f32", 0, "accepted 1 "), ("no.such", 1, "refuses")])
def test_verdict(tmp_path, test, instruction, status, said):
    (tmp_path / "test_it.py").write_text(SOURCE.replace("INSTRUCTION", instruction))
    plugin = ["-o", f"pythonpath='{Path(__file__).parent}'", "-p", "ptx_plugin", "--ptx"]
    command = [sys.executable, "-m", "pytest", *plugin, f"test_it.py::{test}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, said in done.stdout) == (status, True), done.stdout + done.stderr
