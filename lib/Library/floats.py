"""Building blocks of the math functions, generic over f32 and f64.

Library code avoids casts from floats to integers, which saturate and so cost six vector instructions. It joins
conditions with & and |, and picks values with kern.where, to keep hot paths free of branches.
"""

import kern
from kern import f32, f64, i32, i64, u32, u64


def bits(x):
    return kern.bitcast(x, u32 if isinstance(x, f32) else u64)


def from_bits(n):
    return kern.bitcast(n, f32 if isinstance(n, u32) else f64)


def signed(n):
    return kern.bitcast(n, i32 if isinstance(n, u32) else i64)


def word_width(x):
    return 32 if isinstance(x, f32) else 64


def fraction_width(x):
    return 23 if isinstance(x, f32) else 52


def exponent_bias(x):
    return 127 if isinstance(x, f32) else 1023


def least_normal(x):
    return 1.1754943508222875e-38 if isinstance(x, f32) else 2.2250738585072014e-308


def least_whole(x):
    """From here up even the lowest bit of a number is normal, so a target without subnormals loses none of it."""
    return least_normal(x) * (1 << fraction_width(x))


def negate_if_odd(x, n):
    return from_bits(bits(x) ^ (n << (31 if isinstance(x, f32) else 63)))


def negate_if_signed(x, y):
    return from_bits(bits(x) ^ bits(y) ^ bits(abs(y)))


def is_odd(whole):
    return kern.trunc(whole * 0.5) * 2.0 != whole


def at_most(x, high):
    """One instruction, unlike `min`, which must order the zeros. NaN stays NaN."""
    return kern.where(x > high, high, x)


def clamp(x, low, high):
    return at_most(kern.where(x < low, low, x), high)


def mad(a, b, c):
    """a * b + c, fused if that is fast. The caller must be accurate either way."""
    return kern.fma(a, b, c) if kern.supports("fma") else a * b + c


def polynomial(x, coefficients):
    result = coefficients[len(coefficients) - 1]
    for j in kern.unroll(range(len(coefficients) - 2, -1, -1)):
        result = mad(result, x, coefficients[j])
    return result


def nearest(x, factor, offset):
    """The whole number k nearest to x * factor, and an unsigned integer whose low bits are k + offset.

    Adding 1.5 times the power of two at which floats lose their fractions does the rounding. It needs |k| < 2^22.
    """
    magic = (12582912.0 if isinstance(x, f32) else 6755399441055744.0) + offset
    shifted = mad(x, factor, magic)
    return shifted - magic, bits(shifted)


def fast_two_sum(a, b):
    """a + b and its rounding error, provided that |a| >= |b| or a is 0."""
    total = a + b
    return total, b - (total - a)


def two_sum(a, b):
    """a + b and its rounding error, whichever is the larger."""
    total = a + b
    taken = total - a
    return total, (a - (total - taken)) + (b - taken)


def upper_half(x):
    return from_bits(bits(x) & (0xFFFFF000 if isinstance(x, f32) else 0xFFFFFFFFF8000000))


def two_product(a, b):
    """a * b and its rounding error. Without fma this is Dekker's product, split by a mask so that nothing overflows."""
    product = a * b
    if kern.supports("fma"):
        return product, kern.fma(a, b, -product)
    a_high, b_high = upper_half(a), upper_half(b)
    a_low, b_low = a - a_high, b - b_high
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
