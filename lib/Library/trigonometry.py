"""sin, cos and tan. Cody and Waite's reduction serves ordinary arguments; huge ones take a slow path, out of line."""

from coefficients import (
    COS_F32,
    COS_F64,
    LONG_TURNS_PER_RADIAN,
    PI_F32,
    PI_F64,
    SHORT_PI_F32,
    SHORT_PI_F64,
    SIN_F32,
    SIN_F64,
    TAN_F32,
    TAN_F64,
    TURNS_PER_RADIAN,
    WIDE_SIN_F32,
)
from floats import bits, clamp, fast_two_sum, from_bits, mad, nearest, negate_if_odd, negate_if_signed, polynomial

import kern
from kern import f32, f64, i64, u32, u64

ONE_OVER_PI = 0.3183098861837907
# pi * 2^61, and its unit.
FIXED_PI = 0x6487ED5110B4611A
FIXED_UNIT = 4.336808689942018e-19


def subtract_multiple(x, k, unit):
    """x - k * unit * pi. Every term of pi is positive, which keeps -0 as it is."""
    if kern.supports("fma"):
        for term in PI_F32 if isinstance(x, f32) else PI_F64:
            x = kern.fma(k, -unit * term, x)
        return x
    # Carrying the errors to the end leaves one rounding, which is all that tan can afford.
    first, second, third, last = SHORT_PI_F32 if isinstance(x, f32) else SHORT_PI_F64
    x, second_error = fast_two_sum(x - k * (unit * first), k * (-unit * second))
    x, third_error = fast_two_sum(x, k * (-unit * third))
    return x - (k * (unit * last) - (second_error + third_error))


def turns(x):
    """The fraction of |x| / (2 pi), times 2^64, for an f32 of at least 2: Payne and Hanek's reduction.

    Bits of 1 / (2 pi) before the window would add whole turns, and those after it less than one unit.
    """
    n = bits(abs(x))
    significand = u64((n & 0x7FFFFF | 0x800000) << (n >> 23 & 7))
    window = (n >> 26) - 16
    high = significand * u64(TURNS_PER_RADIAN[window])
    middle = significand * u64(TURNS_PER_RADIAN[window + 4])
    low = significand * u64(TURNS_PER_RADIAN[window + 8])
    return (high << 32) + middle + (low >> 32)


def far_reduce(x, log_parts):
    """r and k with |x| = r + 2 pi k / 2^log_parts, up to whole turns. r is NaN if x is infinite."""
    fraction = turns(x)
    angle = kern.mul_hi(i64(fraction << log_parts), FIXED_PI)
    k = ((fraction >> (63 - log_parts)) + 1) >> 1
    return f32(angle) * (2 * FIXED_UNIT / (1 << log_parts)) + (x - x), u32(k)


def window_word(position):
    """64 bits of 1 / (2 pi), of which the last is worth 2^-position."""
    index, shift = position >> 6, position & 63
    return u64(LONG_TURNS_PER_RADIAN[index]) << shift | u64(LONG_TURNS_PER_RADIAN[index + 1]) >> (64 - shift)


def far_quadrant(x):
    """As `quadrant`, for |x| of at least 2. An f64 can be within 2^-61 of an axis, so its fraction takes two words."""
    if isinstance(x, f32):
        return far_reduce(x, 2)
    n = bits(abs(x))
    significand, position = n & 0xFFFFFFFFFFFFF | 0x10000000000000, u32(n >> 52) - (1075 - 64)
    middle = window_word(position + 64)
    low = significand * middle + kern.mul_hi(significand, window_word(position + 128))
    high = significand * window_word(position) + kern.mul_hi(significand, middle) + u64(low < significand * middle)
    rest = i64(high << 2 | low >> 62)
    shift = kern.clz(rest ^ rest >> 63) - 1
    angle = kern.mul_hi(rest << shift | i64(low << 2 >> (64 - shift)), FIXED_PI)
    return f64(angle) * from_bits(u64(1023 - 62 - shift) << 52) + (x - x), ((high >> 61) + 1) >> 1


def wide_sine(r, k):
    """sin(r + k pi), for |r| < 1.74. Rounding can lift the product above 1, where the caller's asin would fail."""
    s = r * r
    return clamp(negate_if_odd(r, k) * mad(s, polynomial(s, WIDE_SIN_F32), 1.0), -1.0, 1.0)


@kern.outline
def far_sin_f32(x):
    r, k = far_reduce(x, 1)
    return negate_if_signed(wide_sine(r, k), x)


@kern.remap(kern.sin, types=(f32,))
def sin_f32(x):
    """Half turns need one polynomial, where quadrants need two. By 2^22 the error in 1 / pi takes r up to 1.74."""
    k, n = nearest(x, ONE_OVER_PI, 0)
    result = wide_sine(subtract_multiple(x, k, 1.0), n)
    if abs(x) > (4194304.0 if kern.supports("fma") else 12288.0):
        result = far_sin_f32(x)
    return result


def is_far(x):
    """Whether `quadrant` would lose accuracy."""
    if kern.supports("fma"):
        return abs(x) > (1048576.0 if isinstance(x, f32) else 1e12)
    return abs(x) > (6144.0 if isinstance(x, f32) else 1.5e6)


def quadrant(x):
    """r and k with |x| = r + k pi / 2. Only the low bits of k count."""
    k, n = nearest(abs(x), 2 * ONE_OVER_PI, 0)
    return subtract_multiple(abs(x), k, 0.5), n


def quadrant_sine(r, k):
    s = r * r
    sine = mad(r * s, polynomial(s, SIN_F32 if isinstance(r, f32) else SIN_F64), r)
    cosine = mad(s, polynomial(s, COS_F32 if isinstance(r, f32) else COS_F64), 1.0)
    return negate_if_odd(kern.where((k & 1) == 0, sine, cosine), k >> 1)


def quadrant_tangent(r, k):
    s = r * r
    tangent = mad(r * s, polynomial(s, TAN_F32 if isinstance(r, f32) else TAN_F64), r)
    return kern.where((k & 1) == 0, tangent, -1.0 / tangent)


@kern.outline
def far_sin_f64(x):
    r, k = far_quadrant(x)
    return negate_if_signed(quadrant_sine(r, k), x)


@kern.outline
def far_cos(x):
    r, k = far_quadrant(x)
    return quadrant_sine(r, k + 1)


@kern.outline
def far_tan(x):
    r, k = far_quadrant(x)
    return negate_if_signed(quadrant_tangent(r, k), x)


@kern.remap(kern.sin)
def sin_f64(x):
    r, k = quadrant(x)
    result = negate_if_signed(quadrant_sine(r, k), x)
    if is_far(x):
        result = far_sin_f64(x)
    return result


@kern.remap(kern.cos)
def cos(x):
    r, k = quadrant(x)
    result = quadrant_sine(r, k + 1)
    if is_far(x):
        result = far_cos(x)
    return result


@kern.remap(kern.tan)
def tan(x):
    r, k = quadrant(x)
    result = negate_if_signed(quadrant_tangent(r, k), x)
    if is_far(x):
        result = far_tan(x)
    return result


def fast_sine(x, k, n):
    """No slow path: past 2^22 the result loses its accuracy, but stays within [-1, 1]."""
    return wide_sine(kern.fma(k, -PI_F32[1], kern.fma(k, -PI_F32[0], x)), n)


@kern.remap(kern.sin, types=(f32,), needs=("fast_math", "fma"))
def fast_sin(x):
    k, n = nearest(x, ONE_OVER_PI, 0)
    return fast_sine(x, k, n)


@kern.remap(kern.cos, types=(f32,), needs=("fast_math", "fma"))
def fast_cos(x):
    k, n = nearest(kern.fma(x, ONE_OVER_PI, 0.5), 1.0, 0)
    return fast_sine(x, k - 0.5, n)
