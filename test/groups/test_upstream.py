"""Kernels in upstream's dialects, and what upstream's passes make of linalg, give NumPy's answers."""

import functools
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import kern
from kern import f32, i32, u32

SOURCES = Path(__file__).with_name("upstream")
MLIR_OPT = "/usr/lib/llvm-22/bin/mlir-opt"
PARALLEL = ["--convert-linalg-to-parallel-loops"]
TILED = [*PARALLEL, "--scf-parallel-loop-tiling=parallel-loop-tile-sizes=4,8 no-min-max-bounds=true", "--canonicalize"]
MAPPED = ["--gpu-map-parallel-loops", "--convert-parallel-loops-to-gpu"]
OUTLINED = [*MAPPED, "--gpu-kernel-outlining"]
PIPELINES = {
    "loops": ["--convert-linalg-to-loops"],
    "affine": ["--convert-linalg-to-affine-loops", "--affine-parallelize"],
    "branches": ["--convert-linalg-to-loops", "--convert-scf-to-cf"],
    "parallel": PARALLEL,
    "launch": PARALLEL + MAPPED,
    "outlined": PARALLEL + OUTLINED,
    "tiled": TILED + OUTLINED,
    "lowered": [*TILED, *OUTLINED, "--lower-affine", "--convert-scf-to-cf", "--cse"],
}


def run(*command, given=None):
    done = subprocess.run(command, input=given, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout


@functools.cache
def translate(source, target, form="--to-artifact"):
    return run("kern-translate", form, f"--target={target}", given=source)


@pytest.fixture
def load(dev, tmp_path):
    def load(name, source=None):
        path = tmp_path / "upstream.kern"
        path.write_bytes(translate(source or (SOURCES / "kernels.mlir").read_bytes(), dev.target))
        return kern.load(path, name)

    return load


def collatz(n, steps=0):
    return steps if n <= 1 else -1 if steps == 100 else collatz(3 * n + 1 if n % 2 else n // 2, steps + 1)


def test_branches_and_calls(load):
    x = np.arange(70, dtype=i32)
    load("branches")[3, 32](x)
    assert x.tolist() == [collatz(n) for n in range(70)]


def test_workgroup_memory_and_subviews(load):
    x, out = np.arange(16 * 24, dtype=f32).reshape(16, 24), np.zeros((24, 16), f32)
    load("transpose")[(2, 3), (8, 8)](x, out)
    np.testing.assert_array_equal(out, x.T)


def test_a_subview_past_the_end_fails_where_it_is_used(load):
    with pytest.raises(kern.KernelError, match="out of bounds"):
        load("transpose")[(2, 1), (8, 8)](np.zeros((12, 8), f32), np.zeros((8, 16), f32))


def test_shuffles_and_reductions(load):
    x, out = np.random.default_rng(0).integers(-1000, 1000, 128, i32), np.zeros((3, 128), i32)
    load("collectives")[2, 64](x, out)
    assert out[0].tolist() == x.reshape(4, 32).sum(1).repeat(32).tolist()
    assert out[1].view(u32).tolist() == x.view(u32).reshape(2, 64).max(1).repeat(64).tolist()
    assert out[2].tolist() == np.bitwise_xor.reduce(x.reshape(2, 64), 1).repeat(64).tolist()


def test_subgroups(load):
    out = np.zeros(128, i32)
    load("subgroups")[2, 64](out)
    assert out.tolist() == [*range(64)] * 2


def test_atomics(load):
    x, totals, real = np.arange(-47, 48, 2, dtype=i32), np.array([5, 0, 1, 6], i32), np.array(0.5, f32)
    load("atomics")[3, 16](x, totals, real)
    assert (totals.tolist(), real) == ([5, -1, x.prod(dtype=i32), 6 ^ np.bitwise_xor.reduce(x)], 0.5)


def test_math_tables_and_private_memory(load):
    x, out = np.array([-2.5, -0.5, 0.49999997, 0.5, 1.5, 2.5, 8388609], f32), np.zeros((5, 7), f32)
    load("numbers")[7](x, 3, out)
    assert out[0].tolist() == [-3, -1, 0, 1, 2, 3, 8388609]
    np.testing.assert_array_max_ulp(out[1], (x.astype("f8") ** 3).astype(f32), 4)
    assert out[2].tolist() == x.clip(-1, 2).tolist()
    np.testing.assert_array_max_ulp(out[3], np.sin(x.astype("f8")).astype(f32), 4)
    assert out[4].tolist() == [3, 7, 3, 7, 3, 7, 3]


@pytest.mark.parametrize(("start", "step"), [(1, 1), (2, 3), (9, -3), (11, -2)])
def test_views_with_steps_pass_through_branches(load, start, step):
    x, out = np.arange(100, 112, dtype=i32), np.zeros(4, i32)
    load("views")[1, 4](x, start, step, out)
    assert out.tolist() == [100, *x[start::step][1:4]]


def test_printing_and_assertions(load, dev, capsys):
    load("talks")[1](-1)
    dev.synchronize()
    assert capsys.readouterr().out == "{-1} is 4294967295, 100%\n"
    with pytest.raises(kern.KernelError, match="n is {zero}"):
        load("talks")[1](0), dev.synchronize()


def matrices(m, n):
    return [np.random.default_rng(seed).integers(-4, 5, (rows, n)).astype(f32) for seed, rows in enumerate([m, n, m])]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_matmul(load, pipeline):
    products = load("products", run(MLIR_OPT, SOURCES / "linalg.mlir", *PIPELINES[pipeline]))
    for m, n in [(13, 10), (1, 1), (0, 3)]:
        a, b, d = matrices(m, n)
        expected = d + a @ b @ b
        products(a, b, d)
        np.testing.assert_array_equal(d, expected)


def test_matmul_of_tensors_in_tiles(load):
    passes = ["--transform-interpreter", "--one-shot-bufferize=bufferize-function-boundaries", "--canonicalize"]
    passes += ["--buffer-results-to-out-params=modify-public-functions", "--convert-linalg-to-loops"]
    source = run(MLIR_OPT, SOURCES / "tensors.mlir", *passes, "--test-transform-dialect-erase-schedule")
    (a, b, c), d = matrices(19, 12), np.zeros((12, 19), f32).T
    expected = c + a @ b
    load("product", source)(a, b, c, d)
    np.testing.assert_array_equal(d, expected)


@pytest.mark.parametrize(
    "last", ["--cse", "--gpu-kernel-outlining", "--expand-strided-metadata", "--fold-memref-alias-ops"]
)
def test_matmul_that_a_schedule_maps_to_threads(load, last):
    passes = "--transform-interpreter", "--test-transform-dialect-erase-schedule", "--convert-linalg-to-loops"
    a, b, c = matrices(16, 12)
    expected = c + a @ b
    load("product", run(MLIR_OPT, SOURCES / "in_blocks.mlir", *passes, last))(a, b, c)
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize("pipeline", [None, "tiled"])
def test_cuda(pipeline, tmp_path):
    source = run(MLIR_OPT, SOURCES / ("linalg.mlir" if pipeline else "kernels.mlir"), *PIPELINES.get(pipeline, []))
    (tmp_path / "a.ptx").write_bytes(ptx := translate(source, "sm_90", "--to-ptx"))
    assert b".entry" in ptx
    if shutil.which("ptxas"):
        run("ptxas", "-arch=sm_90", tmp_path / "a.ptx", "-o", tmp_path / "a.cubin")
