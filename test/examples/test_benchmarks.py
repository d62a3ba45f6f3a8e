"""The benchmarks run, and the results that they check are right. No time is judged."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "utils/bench/run.py"


def bench(*arguments):
    command = [sys.executable, SCRIPT, *arguments, "--rounds=1", "--json"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    rows = json.loads(result.stdout)
    assert all(list(row) == ["name", "kern_seconds", "peer", "peer_seconds"] for row in rows)
    return [row["name"] for row in rows]


def test_every_workload_is_right_with_and_without_checks():
    assert bench("checks") == ["saxpy", "wave", "mandelbrot", "black_scholes", "stencil", "stencil_interior", "gather"]


def test_compile_suite():
    assert bench("compile", "ptx", "cpu_deferred") == ["ptx_first", "ptx", "cpu_deferred_first", "cpu_deferred"]


def test_scaling_suite():
    assert bench("scaling", "returns", "barriers", "--sizes=1") == ["returns 10", "barriers 10"] * 4


def test_every_program_is_right():
    rows = ["nbody", "spmv", "ray_tracer", "hash_table", "stencil_3d", "softmax"]
    assert bench("programs", "--peers=none", "--device=cpu") == rows


def test_python_beside_ir():
    assert bench("python", "saxpy", "mandelbrot") == ["saxpy", "mandelbrot"]


def test_latency_suite():
    rows = ["import", "import_and_use", "first_call", "very_first_call", "from_disk", "from_disk_and_defining"]
    rows += ["launch", "launch_on_numpy", "memory"]
    assert bench("latency", "--device=cpu", "--peers=none") == rows


def test_streams_suite():
    rows = bench("streams", "--device=cpu", "--peers=none")
    assert rows == ["gemm on 1 stream", "gemm on 8 streams", "one_group on 1 stream", "one_group on 8 streams"]


def test_groups_suite():
    assert bench("groups", "transpose", "histogram", "--peers=none", "--device=cpu") == ["transpose", "histogram"]


@pytest.mark.parametrize("device", ["cpu", "debug"])
def test_algorithms_suite(device):
    rows = bench("algorithms", "scan", "select", "--peers=none", "--sizes=10", f"--device={device}")
    assert rows == ["scan 2^10", "select 2^10"]


@pytest.mark.parametrize("device", ["opencl", "vulkan"])
def test_portable_suite_and_its_peers(device):
    assert bench("portable", f"--device={device}") == ["saxpy", "mandelbrot", "matmul"]


def test_portable_suite_on_each_driver():
    assert bench("portable", "matmul") == ["pocl3_matmul", "pocl7_matmul", "lavapipe_matmul"]
