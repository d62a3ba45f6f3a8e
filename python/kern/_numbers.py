"""The number types, and how the kernel language converts and mixes them, for the host."""

from typing import Any, TypeAlias

import numpy as np

i8 = np.int8
i16 = np.int16
i32 = np.int32
i64 = np.int64
u8 = np.uint8
u16 = np.uint16
u32 = np.uint32
u64 = np.uint64
f16 = np.float16
f32 = np.float32
f64 = np.float64

TYPES = (i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64)

Scalar: TypeAlias = int | float | np.bool | np.integer[Any] | np.floating[Any]


def short_name(scalar_type: Any) -> str:
    dtype = np.dtype(scalar_type)
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def is_scalar_type(dtype: np.dtype[Any]) -> bool:
    """Whether it is a number type of kernels, or bool."""
    return dtype.kind in "biuf" and dtype.itemsize <= 8


def is_scalar(x: object) -> bool:
    return is_scalar_type(x.dtype) if isinstance(x, np.generic) else isinstance(x, int | float)


def is_weak(x: Scalar) -> bool:
    return not isinstance(x, bool | np.generic)


def type_of(x: Scalar) -> np.dtype[Any]:
    """The type of a number that meets no other."""
    if isinstance(x, np.generic | bool):
        return np.dtype(np.asarray(x).dtype.str)  # NumPy has two classes for 64-bit integers.
    return np.dtype(f64 if isinstance(x, float) else u64 if x >= 2**63 else i64)


def cast(x: Scalar, to: Any) -> Any:
    """As in a kernel: integers wrap; floats truncate to integers and saturate, and NaN gives 0."""
    dtype = np.dtype(to)
    if dtype.kind == "b":
        return np.bool(x != 0)
    if dtype.kind == "f":
        if isinstance(x, int) and -(2**63) <= x < 2**64:
            x = type_of(x).type(x)  # NumPy rounds a Python integer twice, first to f64.
        with np.errstate(all="ignore"):
            return np.asarray(x).astype(dtype)[()]
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    if isinstance(x, float | np.floating):
        return dtype.type(int(min(max(float(x), low), high)) if x == x else 0)
    return dtype.type((int(x) - low) % (high - low + 1) + low)


def promote(*values: Scalar) -> np.dtype[Any]:
    """The type in which the numbers are combined. Python's own numbers are weak, like a kernel's literals."""
    typed = [type_of(x) for x in values if not is_weak(x)]
    weak = [x for x in values if is_weak(x)]
    if floats := [dtype for dtype in typed if dtype.kind == "f"]:
        return np.result_type(*floats)
    if any(isinstance(x, float) for x in weak):
        return np.dtype(f64)
    if all(dtype.kind == "b" for dtype in typed):
        typed += map(type_of, weak)
    common = np.result_type(*typed)
    return np.dtype(u64) if common.kind == "f" else common
