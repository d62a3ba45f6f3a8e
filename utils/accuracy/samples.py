"""The arguments on which math functions are likely to go wrong, their true results, and the distance from those."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Float = type[np.floating[Any]]

# The functions of one argument that are not exact.
FAMILIES = {
    "circular": "sin cos tan asin acos atan",
    "hyperbolic": "sinh cosh tanh asinh acosh atanh",
    "powers": "exp exp2 expm1 log log2 log10 log1p cbrt rsqrt",
    "special": "erf erfc gamma lgamma",
}
LIBM = ctypes.CDLL("libm.so.6")


class LongDouble(ctypes.c_longdouble):
    """ctypes would round its own type to a Python float."""


def from_libm(name: str) -> Callable[..., Array]:
    function = getattr(LIBM, name)
    function.restype = LongDouble

    def call(*arrays: Array) -> Array:
        results = (
            function(*map(ctypes.c_longdouble, items)) for items in zip(*(x.tolist() for x in arrays), strict=True)
        )
        return np.frombuffer(b"".join(map(bytes, results)), np.longdouble)

    return call


def reference(name: str, *arrays: Array) -> Array:
    """The function in long double."""
    special: dict[str, Callable[..., Array]] = {"rsqrt": lambda x: 1 / np.sqrt(x)}
    special |= {name: from_libm(f"{name}l") for name in ("erf", "erfc", "lgamma")}
    special |= {"gamma": from_libm("tgammal"), "ieee_remainder": from_libm("remainderl")}
    return (special[name] if name in special else getattr(np, name))(*(x.astype(np.longdouble) for x in arrays))


def edges(dtype: Float) -> Array:
    info = np.finfo(dtype)
    tiny = [info.smallest_subnormal, 3 * info.smallest_subnormal, info.tiny - info.smallest_subnormal, info.tiny]
    x = np.array([0, *tiny, 0.1, 0.5, 1, 2, 3, 5, 7.5, 2.0**info.nmant + 1, info.max / 2, info.max, np.inf], dtype)
    return np.concatenate([x, -x, np.array([np.nan], dtype)])


def whole_range(dtype: Float, n: int = 1500) -> Array:
    """Every magnitude, and the places where simple formulas cancel, overflow early or change their method."""
    if dtype is np.float16:
        x = np.arange(0, 0x7C00, 1 if n >= 1500 else 11, dtype=np.uint16).view(dtype)
        return np.concatenate([edges(dtype), x, -x])
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    offsets = rng.choice([-1, 1], n) * 2.0 ** rng.uniform(-info.nmant, 0, n)
    limits = [math.log(info.max), math.log(info.tiny), math.log(info.smallest_subnormal), info.maxexp, info.minexp]
    parts: list[Any] = [
        2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp, n),
        2.0 ** rng.uniform(-30, 45, n),
        2.0 ** rng.uniform(info.minexp, info.minexp + info.nmant + 4, n),  # Their low bits are subnormal.
        *(rng.uniform(0, top, n) for top in (1, 4, 12, 45, 200, 1100)),
        np.floor(2.0 ** rng.uniform(0, 42, n)) * (np.pi / 2),
        1 + offsets,
        rng.integers(2, 190, n) + offsets,
        rng.choice(limits, n) + offsets,
        np.arange(200),
        [math.ldexp(6381956970095103, 797), math.ldexp(16367173, 72)],  # The nearest to a multiple of pi / 2.
    ]
    x = np.concatenate(parts).astype(dtype)
    return np.concatenate([edges(dtype), x, -x])


def operand_pairs(dtype: Float, n: int = 200) -> tuple[Array, Array]:
    """All pairs of edges, unrelated numbers, numbers of like size, near multiples, and whole second operands."""
    rng, e, x = np.random.default_rng(1), edges(dtype), whole_range(dtype, n)
    others = [
        rng.permutation(x),
        -np.nextafter(x, 0),
        np.nextafter(x / 3, x),
        x * rng.uniform(-4, 4, len(x)),
        np.rint(rng.uniform(-40, 40, len(x))),
    ]
    a, b = np.concatenate([np.repeat(e, len(e)), *[x] * len(others)]), np.concatenate([np.tile(e, len(e)), *others])
    return a, b.astype(dtype)


def pairs_with_powers(dtype: Float, n: int = 200) -> tuple[Array, Array]:
    """Adds powers from underflow to overflow: those magnify the error of the logarithm the most."""
    base = abs(whole_range(dtype, n))
    exponent = np.random.default_rng(2).uniform(-1.2, 1.05, len(base)) * math.log(np.finfo(dtype).max) / np.log(base)
    x, y = operand_pairs(dtype, n)
    return np.concatenate([x, base]), np.concatenate([y, exponent.astype(dtype)])


def ulp_errors(name: str, got: Array, exact: Array, x: Array) -> Array:
    """Infinite where a zero with its sign, an infinity or NaN is not met exactly. `x` is the first argument."""
    rounded = exact.astype(got.dtype)
    is_same = (got == rounded) & (np.signbit(got) == np.signbit(rounded)) | np.isnan(got) & np.isnan(rounded)
    size = np.minimum(abs(rounded), np.nextafter(np.finfo(got.dtype).max, got.dtype.type(0)))
    if name == "lgamma":
        size = np.where(x < 0, np.maximum(size, 1), size)
    errors = np.nan_to_num(abs(got - exact) / np.spacing(size), nan=np.inf, posinf=np.inf)
    return np.where(~np.isfinite(rounded) | (exact == 0), np.where(is_same, 0, np.inf), errors)
