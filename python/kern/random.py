"""Random numbers for kernels, from Philox4x32-10. The bits are the same on every device, and on the host.

The seed is the key, and the counter is the low half of Philox's counter, of which a `Generator`'s sequence is the high
half. All three are taken modulo 2^64.
"""

import math
from typing import Any

import numpy as np

from ._language import unroll
from ._math import add, cos, log, mul, mul_hi, sqrt
from ._numbers import f32, f64, i32, i64, u32, u64
from ._struct import struct

__all__ = ["Generator", "bits", "normal", "uniform"]

_MULTIPLIERS = u32(0xD2511F53), u32(0xCD9E8D57)
_KEY_STEPS = u32(0x9E3779B9), u32(0xBB67AE85)
_ROUNDS = 10


def _halves(x: Any) -> Any:
    return u32(x), u32(x >> 32)


def _philox(seed: Any, counter: Any, sequence: Any) -> Any:
    (a, b), (c, d), (low, high) = _halves(counter), _halves(sequence), _halves(seed)
    first, second = _MULTIPLIERS
    for _ in unroll(range(_ROUNDS)):
        a, b, c, d = mul_hi(c, second) ^ b ^ low, mul(c, second), mul_hi(a, first) ^ d ^ high, mul(a, first)
        low, high = add(low, _KEY_STEPS[0]), add(high, _KEY_STEPS[1])
    return a, b, c, d


def _block(seed: Any, counter: Any) -> Any:
    return _philox(_integer(seed), _integer(counter), u64(0))


def _integer(x: Any) -> Any:
    """Python's negative integers do not convert to `u64` directly."""
    if isinstance(x, float | np.floating):
        raise TypeError("a seed or a counter must be an integer")
    return x if type(x) is u64 else u64(x) if x >= 0 else u64(i64(x))


def _is_wide(dtype: Any, narrow: Any, wide: Any) -> Any:
    if dtype != narrow and dtype != wide:
        raise TypeError("`dtype` must be u32 or u64 for bits, and f32 or f64 for the others")
    return dtype == wide


def _joined(low: Any, high: Any) -> Any:
    return u64(high) << 32 | u64(low)


def _fraction(word: Any) -> Any:
    """In [0, 1), from as many leading bits as the float holds exactly."""
    return f64(i64(word >> 11)) * 2.0**-53 if type(word) is u64 else f32(i32(word >> 8)) * 2.0**-24


def _bell(radius: Any, angle: Any) -> Any:
    """Box and Muller's transform. The logarithm's argument is never 0, and is finest where the tails come from."""
    if type(radius) is u64:
        above_zero: Any = (f64(i64(radius >> 1)) + 0.5) * 2.0**-63
    else:
        above_zero = (f32(i32(radius >> 1)) + 0.5) * 2.0**-31
    return sqrt(-2 * log(above_zero)) * cos(math.tau * _fraction(angle))


def bits(seed: Any, counter: Any, dtype: Any = u32) -> Any:
    """The first word of the block, or as `u64` its first two."""
    a, b, _, _ = _block(seed, counter)
    return _joined(a, b) if _is_wide(dtype, u32, u64) else a


def uniform(seed: Any, counter: Any, dtype: Any = f32) -> Any:
    """In [0, 1), from the leading bits of `bits`."""
    return _fraction(bits(seed, counter, u64 if _is_wide(dtype, f32, f64) else u32))


def normal(seed: Any, counter: Any, dtype: Any = f32) -> Any:
    """With mean 0 and deviation 1. Devices may differ by the rounding of `log` and `cos`."""
    a, b, c, d = _block(seed, counter)
    return _bell(_joined(c, d), _joined(a, b)) if _is_wide(dtype, f32, f64) else _bell(c, d)


@struct
class Generator:
    """One of 2^64 sequences of a seed. Each draw advances it. An array can keep it between launches."""

    seed: u64
    sequence: u64 = u64(0)
    _drawn: u64 = u64(0)
    _second: u32 = u32(0)
    _third: u32 = u32(0)
    _fourth: u32 = u32(0)

    def _word(self) -> Any:
        if self._drawn & 3 == 0:
            word, self._second, self._third, self._fourth = _philox(self.seed, self._drawn >> 2, self.sequence)
        else:
            word, self._second, self._third = self._second, self._third, self._fourth
        self._drawn += 1
        return word

    def bits(self, dtype: Any = u32) -> Any:
        word = self._word()
        return _joined(word, self._word()) if _is_wide(dtype, u32, u64) else word

    def uniform(self, dtype: Any = f32) -> Any:
        return _fraction(self.bits(u64 if _is_wide(dtype, f32, f64) else u32))

    def normal(self, dtype: Any = f32) -> Any:
        kind = u64 if _is_wide(dtype, f32, f64) else u32
        return _bell(self.bits(kind), self.bits(kind))

    def integers(self, low: Any, high: Any) -> Any:
        """An `i64` from `low` to `high - 1`, each as likely as the others."""
        assert low < high, "`integers` needs `low` below `high`"
        count = add(_integer(high), ~_integer(low)) + 1
        word = self.bits(u64)
        # Lemire's method: a product whose low half is among the few that are left over is drawn again.
        while mul(word, count) < count and mul(word, count) < add(~count, 1) % count:
            word = self.bits(u64)
        return i64(add(_integer(low), mul_hi(word, count)))
