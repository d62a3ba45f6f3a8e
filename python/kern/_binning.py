"""Puts elements in the bins that NumPy would, without computing in f64 on the device.

NumPy compares each element with edges in floating point. The host turns those into the least element of each bin, so
the device compares in the elements' own type.
"""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _numbers
from ._devices import Device
from ._math import where
from ._numbers import f32, i32, i64, u32, u64


def _distance(v: Any, low: Any) -> Any:
    """From an element down to another. It does not overflow."""
    if isinstance(v, np.floating):
        return v / 2 - low / 2 if isinstance(v, np.float64) else f32(v) / 2 - f32(low) / 2
    return u64(v) - u64(low) if v.itemsize == 8 else u32(v) - u32(low)


def _by_shift(v: Any, low: Any, high: Any, shift: Any, last: Any) -> Any:
    return where((v >= low) & (v <= high), i32(min(_distance(v, low) >> (shift & 63), last)), i32(-1))


def _by_table(v: Any, low: Any, high: Any, scale: Any, starts: Any) -> Any:
    """The guess is nearly always right."""
    if not low <= v <= high:
        return -1
    last: Any = len(starts) - 2
    guess: Any = min(max(i64(i32(type(scale)(_distance(v, low)) * scale)), 0), last)
    if (starts[guess] <= v) & ((v < starts[guess + 1]) | (guess == last)):
        return guess
    first: Any = 0
    while first < last:
        middle = (first + last + 1) // 2
        first, last = (middle, last) if starts[middle] <= v else (first, middle - 1)
    return first


def _nowhere(v: Any) -> Any:
    return -1


def _least(dtype: np.dtype[Any], count: int, passes: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """For each of some rising tests, the least number of the type that passes it, and whether any does."""
    unsigned = np.dtype(f"u{dtype.itemsize}").type
    sign = unsigned(1 << 8 * dtype.itemsize - 1)

    def number(rank: NDArray[Any]) -> NDArray[Any]:
        if dtype.kind == "f":
            return np.where(rank >= sign, rank ^ sign, ~rank).view(dtype)
        return (rank ^ sign if dtype.kind == "i" else rank).view(dtype)

    top = np.array(np.inf, dtype).view(unsigned) | sign if dtype.kind == "f" else ~unsigned(0)
    low, high = np.full(count, ~top, unsigned), np.full(count, top, unsigned)
    for _ in range(8 * dtype.itemsize):
        middle = low + (high - low) // 2
        holds = passes(number(middle))
        low, high = np.where(holds, low, np.minimum(middle, high - 1) + 1), np.where(holds, middle, high)
    return number(high), passes(number(high))


@functools.lru_cache(maxsize=64, typed=True)
def binning(device: Device, dtype: np.dtype[Any], bins: int, first: Any, last: Any) -> tuple[Any, ...]:
    """A function from an element to its bin, and its other arguments."""
    edges = np.histogram_bin_edges(np.empty(0, dtype), bins, (first, last))
    if first == last:
        first, last = first - 0.5, last + 0.5
    with np.errstate(all="ignore"):
        starts, exists = _least(dtype, bins, lambda v: (v.astype(edges.dtype) >= edges[:-1]) & (v >= first))
        (beyond,), (has_beyond,) = _least(dtype, 1, lambda v: v > last)
    starts = starts[exists & ((starts < beyond) | ~has_beyond)]
    if len(starts) == 0:
        return (_nowhere,)
    low = starts[0]
    if dtype.kind == "f":
        high = np.nextafter(beyond, dtype.type(-np.inf)) if has_beyond else beyond
    else:
        high = beyond - 1 if has_beyond else beyond
        width = int(starts[1]) - int(low) if len(starts) > 1 else 1
        if width.bit_count() == 1 and (np.diff(starts.view(f"u{dtype.itemsize}")) == width).all():
            wide = u64 if dtype.itemsize == 8 else u32
            return _by_shift, low, high, wide(math.log2(width)), wide(len(starts) - 1)
    scale = bins / (float(edges[-1]) / 2 - float(edges[0]) / 2) / (1 if dtype.kind == "f" else 2)
    table = device.array(np.append(starts, high))
    return _by_table, low, high, _numbers.cast(scale, dtype if dtype == np.float64 else f32), table
