"""The examples of docs/examples run through the tools on PATH, and give what NumPy gives."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).resolve().parents[2] / "docs/examples"
NAMES = sorted(path.stem for path in EXAMPLES.glob("*.mlir"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def launch(example, extent, *arguments, kernel=None):
    """Gives the array that the arguments save as out.npy."""
    run("kern-run", EXAMPLES / f"{example}.mlir", "--kernel", kernel or example, "--extent", extent, *arguments)
    return np.load("out.npy")


@pytest.mark.parametrize(
    ("kernel", "dtype", "a"),
    [
        ("saxpy_f32", np.float32, 2.7),
        ("saxpy", np.float16, 2.7),
        ("saxpy", np.float32, 2.7),
        ("saxpy", np.float64, 2.7),
        ("saxpy", np.int32, -3),
        ("saxpy", np.uint8, 7),
    ],
)
def test_saxpy(kernel, dtype, a):
    x, y = np.random.default_rng(0).uniform(0, 200, (2, 100_003)).astype(dtype)
    np.save("x.npy", x)
    np.save("y.npy", y)
    result = launch("saxpy", x.size, a, "x.npy", "y.npy:out.npy", kernel=kernel)
    np.testing.assert_array_equal(result, a * x + y, strict=True)


@pytest.mark.parametrize("kernel", ["wave", "wave_f32"])
def test_wave(kernel):
    n = 2**22 + 5
    expected = np.sin((np.float32(0.1) * np.arange(n, dtype=np.float32)).astype(np.float64))
    result = launch("wave", n, f"f32[{n}]:out.npy", kernel=kernel)
    np.testing.assert_array_max_ulp(result, expected.astype(np.float32), 4)


@pytest.mark.parametrize(
    ("kernel", "real", "dtype"),
    [("mandelbrot_f32", "f32", np.float32), ("mandelbrot", "f32", np.float32), ("mandelbrot", "f64", np.float64)],
)
def test_mandelbrot(kernel, real, dtype):
    height, width, limit, left, top, pitch = 101, 155, 300, -2.1, 1.05, 0.02
    rows, columns = np.indices((height, width), dtype)
    re, im = left + columns * pitch, top - rows * pitch
    x, y = np.zeros_like(re), np.zeros_like(im)
    expected = np.zeros((height, width), np.int32)
    for _ in range(limit):
        inside = x * x + y * y <= 4
        expected += inside
        x, y = np.where(inside, [x * x - y * y + re, 2 * x * y + im], [x, y])

    numbers = [f"{real}={left}", f"{real}={top}", f"{real}={pitch}", f"si32={limit}"]
    result = launch("mandelbrot", f"{height},{width}", *numbers, f"si32[{height},{width}]:out.npy", kernel=kernel)
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("example", NAMES)
def test_compiles_for_cuda_as_it_is(example):
    ptx = run("kern-translate", EXAMPLES / f"{example}.mlir", "--to-ptx", "--target=sm_90")
    instances = re.findall(r"kern.instance @(\w+)", (EXAMPLES / f"{example}.mlir").read_text())
    assert all(f".entry {name}" in ptx for name in ["", *instances])
    if shutil.which("ptxas"):
        Path("example.ptx").write_text(ptx)
        run("ptxas", "-arch=sm_90", "example.ptx", "-o", "example.cubin")


@pytest.mark.parametrize("example", NAMES)
def test_commands_in_comments_work(example):
    source = Path(shutil.copy(EXAMPLES / f"{example}.mlir", "."))
    commands = re.findall(r"^//   (kern-.*)", source.read_text().replace("\\\n//", ""), re.MULTILINE)
    assert commands
    for name in ("x.npy", "y.npy"):
        np.save(name, np.ones(1024, np.float32))
    for command in commands:
        run(*shlex.split(command))


def test_demo_draws_the_set_and_reports_device_and_time(monkeypatch):
    monkeypatch.setenv("KERN_DEVICE", "cpu")
    output = run(sys.executable, EXAMPLES / "demo.py", "a picture.png")
    assert "cpu" in output
    assert re.search(r"\d ms", output)
    assert "a picture.png" in output
    # The set is black, its area is about 1.51, and the picture spans 3.45 by 2.3.
    black = (np.asarray(Image.open("a picture.png")) == 0).all(axis=2)
    assert black.mean() * 3.45 * 2.3 == pytest.approx(1.51, abs=0.02)
