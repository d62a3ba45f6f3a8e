"""Correctly rounded /, sqrt and fma, from + - * and an estimate, for the targets that do not promise them.

The work is done on numbers near 1, or is checked for its range, so that no step meets a subnormal. Without fma a
remainder is found in integers: it is small, so the low word of each product is enough.
"""

import math

from estimates import rough_quotient, rough_root
from floats import bits, fraction_width, from_bits, least_normal, least_whole, mad, signed, two_sum
from soft_floats import infinity, magnitude, soft_divide, soft_fma

import kern
from kern import f16, f32, f64


def unit(x):
    """The lowest bit of the exponent."""
    return 1 << fraction_width(x)


def bits_of(number, like):
    return bits(kern.typeof(like)(number))


def next_up(x):
    return from_bits(bits(x) + 1)


def half_quotient(a, b):
    """a / b rounded, then halved, for operands in [1, 2). No such quotient lies midway between two floats."""
    inverse = kern.typeof(a)(rough_quotient(f32(1), f32(b)))
    q = a * inverse
    if isinstance(a, f64):
        q = mad(mad(-q, b, a), inverse, q)
    if kern.supports("fma"):
        # The bias leaves q or its successor as the answer.
        q += kern.fma(kern.fma(-q, b, a), inverse, -0.125 / unit(a))
        return 0.5 * kern.where(kern.fma(-q, b, a) > kern.fma(next_up(q), b, -a), next_up(q), q)
    if isinstance(a, f64):
        q += (a - q * b) * inverse
    # n counts quarters of the ulp of 1. It is less than 32 off, and then less than 1 once `steps` is added.
    n = bits(q + 2.0) << 3
    divisor = bits(b) - (bits_of(1, b) - unit(b))
    rest = signed((bits(a) << (fraction_width(a) + 2)) - n * divisor)
    magic = 1.5 * unit(a) * unit(a)
    steps = bits(kern.typeof(a)(rest) * inverse + magic) - bits_of(magic, a)
    # One more bit tells on which side the quotient lies, and the conversion rounds.
    n = signed((n + steps) << 1)
    return kern.typeof(a)(kern.where(rest < signed(steps * divisor), n - 1, n + 1)) * (0.0625 / unit(a))


def significand(x):
    return from_bits(bits(x) & (unit(x) - 1) | bits_of(1, x))


def sign_and_exponent(x):
    return bits(x) & ~bits_of(0, x) << fraction_width(x)


def div(x, y):
    if isinstance(x, f16):
        return f16(div(f32(x), f32(y)))
    # Twice the quotient of the powers of two. It is 0, infinite or NaN unless both operands are normal.
    scale = from_bits(sign_and_exponent(x)) * from_bits(sign_and_exponent(y) ^ infinity(y))
    result = half_quotient(significand(x), significand(y)) * scale
    if magnitude(scale) - 3 * unit(x) >= infinity(x) - 3 * unit(x):
        result = soft_divide(x, y)
    return result


def small_root(m):
    """The root of a number in [1, 4). By Tuckerman's test, s rounds up to its successor t if m > s * t."""
    rough = rough_root(f32(m))
    s, slope = kern.typeof(m)(rough), kern.typeof(m)(rough_quotient(f32(0.5), rough))
    if isinstance(m, f64):
        s = mad(mad(-s, s, m), slope, s)
    # Rounding the square costs 0.36 ulp at most, so this bias leaves s or its successor as the answer.
    s += mad(mad(-s, s, m), slope, -0.4375 / unit(m))
    if kern.supports("fma"):
        return kern.where(kern.fma(-s, next_up(s), m) > 0, next_up(s), s)
    n = bits(s) - (bits_of(1, m) - unit(m))
    square = bits(m) << fraction_width(m)
    return kern.where(signed(kern.where(m < 2, square, square + square) - n * (n + 1)) > 0, next_up(s), s)


def sqrt(x):
    if isinstance(x, f16):
        return f16(sqrt(f32(x)))
    is_tiny = x < least_normal(x)
    x = kern.where(is_tiny, x * 2.0**54, x)
    even = (bits(x) - bits_of(1, x)) & ~bits_of(0, x) << (fraction_width(x) + 1)
    root = from_bits(bits(small_root(from_bits(bits(x) - even))) + kern.typeof(even)(signed(even) >> 1))
    root = kern.where(is_tiny, root * 2.0**-27, root)
    return kern.where((x > 0) & (x < math.inf), root, kern.where(x < 0, math.nan, x))


def halves(x):
    """Two parts, each so short that the product of any two is exact."""
    half = kern.typeof(bits(x))(1 << (fraction_width(x) // 2))
    high = from_bits((bits(x) + half) & -(half + half))
    return high, x - high


def fma(x, y, z):
    """As Boldo and Melquiond do: the two errors of x * y + z are summed with rounding to odd, and then added."""
    if isinstance(x, f16):
        return f16(fma(f32(x), f32(y), f32(z)))
    product, (x_high, x_low), (y_high, y_low) = x * y, halves(x), halves(y)
    high, low = two_sum(product, z)
    low, lost = two_sum(low, x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low)
    truncated = kern.where(signed(bits(low) ^ bits(lost)) < 0, bits(low) - 1, bits(low))
    result = high + kern.where(abs(lost) > 0, from_bits(truncated | 1), low)
    least = least_whole(x)
    is_plain = (abs(x) >= least) & (abs(y) >= least) & (abs(product) >= 4 * unit(x) * least)
    if not (is_plain & ((abs(z) >= least) | (bits(z) << 1 == 0)) & (abs(result) < math.inf)):
        result = soft_fma(x, y, z)
    return result
