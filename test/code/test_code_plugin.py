"""The plugin finds the kernels of a test and of its child processes, and fails the test if a tool refuses one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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

def test_portable():
    for target in ("opencl", "vulkan"):
        double.compile(np.ones(4, "f4"), target=target)

if __name__ == "__main__":
    test_here()
"""


def run_test(folder, source, test, option, **environment):
    (folder / "test_it.py").write_text(source)
    plugin = ["-o", f"pythonpath='{Path(__file__).parent}'", "-p", "code_plugin", option]
    command = [sys.executable, "-m", "pytest", *plugin, f"test_it.py::{test}"]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
@pytest.mark.parametrize("test", ["test_here", "test_in_a_child"])
@pytest.mark.parametrize(("instruction", "status", "said"), [("add.f32", 0, "accepted 1 "), ("no.such", 1, "refuses")])
def test_the_verdict_of_ptxas(tmp_path, test, instruction, status, said):
    done = run_test(tmp_path, SOURCE.replace("INSTRUCTION", instruction), test, "--ptx")
    assert (done.returncode, said in done.stdout) == (status, True), done.stdout + done.stderr


def test_spirv_and_glsl_are_accepted(tmp_path):
    done = run_test(tmp_path, SOURCE, "test_portable", "--spirv")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "spirv-val accepted 2 kernels\nglslangValidator accepted 1 kernels" in done.stdout


@pytest.mark.parametrize("tool", ["spirv-val", "glslangValidator"])
def test_a_refusal_fails_the_test(tmp_path, tool):
    (tmp_path / tool).symlink_to(shutil.which("false"))
    done = run_test(tmp_path, SOURCE, "test_portable", "--spirv", PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert (done.returncode, f"AssertionError: {tool} --target-env" in done.stdout) == (1, True), done.stdout
