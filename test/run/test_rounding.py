"""/, sqrt and fma round correctly: as each device computes them, and as the library does from the worst estimates."""

import ctypes
import math
from pathlib import Path

import numpy as np
import pytest

from harness import WORST_ESTIMATES, f16, f32, f64, same, short_name

LIBRARY = Path(__file__).parents[2] / "lib" / "Library"
LIBM = ctypes.CDLL("libm.so.6")
COUNT = 20_000


def any_floats(dtype, rng, n):
    """Random bits. Half have long runs of equal bits, which make ties, and the exponents at both ends."""
    size = np.dtype(dtype).itemsize
    word = np.dtype(f"u{size}")
    random, fraction = rng.integers(0, 256**size, n, word), np.finfo(dtype).nmant
    runs = np.bitwise_xor.reduce(word.type(2**fraction - 1) >> rng.integers(0, fraction + 9, (3, n), word))
    exponents = np.where(rng.random(n) < 0.5, random >> fraction, rng.integers(-3, 4, n).astype(word)) << fraction
    return np.where(rng.random(n) < 0.5, random, exponents | runs).view(dtype)


def scaled(x, rng, reach):
    return np.ldexp(x * rng.choice([-1, 1], len(x)).astype(x.dtype), rng.integers(-reach, reach + 1, len(x)))


def limits(dtype):
    info = np.finfo(dtype)
    x = np.array([0, info.smallest_subnormal, info.tiny, 1, 1 - info.epsneg, 3, info.max, np.inf, np.nan], dtype)
    return np.concatenate([x, -x])


def division_cases(dtype, rng, n):
    """The hard ones have a quotient that misses the middle between two floats by as little as can be."""
    digits, hard = np.finfo(dtype).nmant + 1, []
    for j, b in enumerate(rng.integers(2 ** (digits - 1), 2**digits, n // 4).tolist()):
        b = (b, b, 2**digits - 1 - j % 999, 2 ** (digits - 1) + j % 999)[j % 4] | 1
        for width in (digits, digits + 1):
            for miss in (-1, 1):
                middle = miss * pow(b, -1, 2**width) % 2**width | 2**digits
                hard.append(((middle * b - miss) >> width, b))
    a, b = np.ldexp(np.array(hard, f64), -digits).astype(dtype).T
    x, y = any_floats(dtype, rng, n), any_floats(dtype, rng, n)
    reach, near = np.finfo(dtype).maxexp, scaled(np.frexp(y)[0], rng, 4)
    pairs = [(x, y), (x, near), (x * near, near), (a, b), (scaled(a, rng, reach), scaled(b, rng, reach))]
    pairs.append([grid.ravel() for grid in np.meshgrid(limits(dtype), limits(dtype))])
    return dict(zip("xy", map(np.concatenate, zip(*pairs))))


def root_cases(dtype, rng, n):
    """The hard ones are next to the square of the middle between two floats, which is found bit by bit."""
    digits, hard = np.finfo(dtype).nmant + 1, []
    for miss in range(1 - 8 * (n // 80), 8 * (n // 80), 8):
        root = 1
        for bit in range(3, digits + 2):
            root += ((root * root - miss) >> bit & 1) << (bit - 1)
        hard += [float((middle % 2**digits + 2**digits) ** 2 - miss) / 4**digits for middle in (root, -root)]
    x, steps = any_floats(dtype, rng, n), np.arange(-40, 40) * np.finfo(dtype).epsneg
    ends = np.outer([1, 2, 4], 1 + steps).ravel()
    return {"x": np.concatenate([x, abs(x), x * x, limits(dtype), np.array([*hard, *ends], dtype)])}


def fma_cases(dtype, rng, n):
    """The addend is unrelated, cancels the product, or overlaps it by any amount."""
    x, y, z = (any_floats(dtype, rng, n) for _ in range(3))
    reach, triples = 2 * np.finfo(dtype).nmant + 8, []
    for a, b in (x, y), (x, scaled(np.frexp(y)[0], rng, 4)), (np.frexp(x)[0], np.frexp(y)[0]):
        beside = scaled(np.ldexp(np.frexp(z)[0], np.frexp(a * b)[1]), rng, reach)
        triples += [(a, b, c) for c in (z, -a * b, np.nextafter(-a * b, z), beside, 0 * z)]
    triples.append([grid.ravel() for grid in np.meshgrid(*[limits(dtype)] * 3)])
    return dict(zip("xyz", map(np.concatenate, zip(*triples))))


def fused(x, y, z):
    """f16 goes through f32."""
    real, function = (ctypes.c_double, LIBM.fma) if x.dtype == f64 else (ctypes.c_float, LIBM.fmaf)
    function.restype, function.argtypes = real, [real] * 3
    return np.array([*map(function, x.tolist(), y.tolist(), z.tolist())]).astype(x.dtype)


OPS = {
    "div": (division_cases, np.divide, COUNT),
    "sqrt": (root_cases, np.sqrt, COUNT),
    "fma": (fma_cases, fused, COUNT // 4),
}


def cases(name, dtype):
    make, reference, count = OPS[name]
    with np.errstate(all="ignore"):
        inputs = make(dtype, np.random.default_rng(0), count)
        return inputs, reference(*inputs.values())


def copy_library(folder, has_fma):
    for source in LIBRARY.glob("*.py"):
        (folder / source.name).write_text(source.read_text().replace('kern.supports("fma")', str(has_fma)))
    (folder / "estimates.py").write_text(WORST_ESTIMATES.read_text())


@pytest.mark.parametrize("dtype", [f16, f32, f64], ids=short_name)
@pytest.mark.parametrize("name", OPS)
def test_on_the_device(devices, name, dtype):
    inputs, want = cases(name, dtype)
    for device in devices:
        (got,) = device.evaluate([f"kern.{name}({', '.join(inputs)})"], dtype, **inputs)
        device.same(got, want, f"{name} for {device.target}", **inputs)


@pytest.mark.parametrize("dtype", [f32, f64], ids=short_name)
@pytest.mark.parametrize(("name", "has_fma"), [(name, False) for name in OPS] + [("div", True), ("sqrt", True)])
def test_from_the_worst_estimates(dev, name, has_fma, dtype):
    if dev.kind != "cpu":
        pytest.skip("the library's routines run as ordinary functions, on the CPU")
    copy_library(dev.folder, has_fma)
    inputs, want = cases(name, dtype)
    (got,) = dev.evaluate([f"{name}({', '.join(inputs)})"], dtype, f"from rounded import {name}", **inputs)
    same(got, want, name, **inputs)


@pytest.mark.parametrize("dtype", [f16, f32, f64], ids=short_name)
def test_constant_divisors(dev, dtype):
    x, info = any_floats(dtype, np.random.default_rng(0), 2000), np.finfo(dtype)
    divisors = [1.0, -4.0, 0.125, 3.0, 0.1, float(info.tiny), math.ldexp(1, info.maxexp - 1)]
    with np.errstate(all="ignore"):
        want = np.array([x / divisor for divisor in divisors])
    dev.same(dev.evaluate([f"x / {divisor}" for divisor in divisors], dtype, x=x), want, x=x)
