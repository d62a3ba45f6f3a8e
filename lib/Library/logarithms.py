"""log, log2, log10 and log1p. Each writes its argument as 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2)."""

import math

from coefficients import (
    EXTENDED_LOG_F32,
    EXTENDED_LOG_F64,
    FAST_LOG_F32,
    LOG10_2_F32,
    LOG10_2_F64,
    LOG_F32,
    LOG_F64,
    TWO_THIRDS_F32,
    TWO_THIRDS_F64,
)
from estimates import near_quotient
from exponentials import LN_2, LOG2_E, ln_2_terms
from floats import bits, fast_two_sum, from_bits, least_normal, mad, polynomial, two_product

import kern
from kern import f32, i32, u32

LOG10_E = 0.4342944819032518
# The bits of sqrt(1/2).
ROOT_F32 = 0x3F3504F3
ROOT_F64 = 0x3FE6A09E667F3BCD


def split_normal(x):
    """k and f, as floats. Both are finite for any x."""
    if isinstance(x, f32):
        n = i32(bits(x) - ROOT_F32)
        return f32(n >> 23), from_bits(u32(n & 0x7FFFFF) + ROOT_F32) - 1.0
    # Before AVX-512 no vector instruction converts a 64-bit integer, so k is put into the fraction of 2^52.
    n = bits(x) + (0x3FF0000000000000 - ROOT_F64)
    k = from_bits(n >> 52 | 0x4330000000000000) - 4503599627371519.0
    return k, from_bits((n & 0xFFFFFFFFFFFFF) + ROOT_F64) - 1.0


def with_limits(k, x, is_zero):
    """Where the logarithm is not finite, k becomes that result, and so comes through the callers' sums."""
    return kern.where(x < 0, math.nan, kern.where(is_zero, -math.inf, kern.where(x < math.inf, k, x)))


def split(x):
    is_tiny = x < least_normal(x)
    k, f = split_normal(kern.where(is_tiny, x * 18014398509481984.0, x))  # 2^54
    return with_limits(k - kern.where(is_tiny, kern.typeof(x)(54), 0.0), x, x == 0), f


def excess(f):
    """Two factors of log(1 + f) - f. In f64 a division is cheaper than the twelve more terms that it saves."""
    if isinstance(f, f32):
        return f * f, polynomial(f, LOG_F32)
    s = near_quotient(f, 2.0 + f)
    z = s * s
    return s, mad(z, polynomial(z, LOG_F64), -f)


@kern.remap(kern.log)
def log(x):
    k, f = split(x)
    a, b = excess(f)
    return mad(k, LN_2, mad(a, b, f))


@kern.remap(kern.log2)
def log2(x):
    k, f = split(x)
    a, b = excess(f)
    return mad(mad(a, b, f), LOG2_E, k)


@kern.remap(kern.log10)
def log10(x):
    """Sums from the smallest term up, so that a power of ten gives its exponent exactly."""
    k, f = split(x)
    a, b = excess(f)
    high, low = LOG10_2_F32 if isinstance(x, f32) else LOG10_2_F64
    return mad(k, high, mad(f, LOG10_E, mad(k, low, a * b * LOG10_E)))


@kern.remap(kern.log1p)
def log1p(x):
    u = 1.0 + x
    k, f = split(u)
    a, b = excess(f)
    # What rounding took from 1 + x, times the slope of log there. It is NaN only where k is not finite.
    correction = near_quotient(x - (u - 1.0), u)
    correction = kern.where(correction == correction, correction, 0.0)
    return kern.where(u == 1, x, mad(k, LN_2, mad(a, b, correction) + f))


def extended_log(x):
    """log(x) as a sum of two floats, with about ten more bits than one has. x is positive and finite."""
    k, f = split(x)
    # s + s_low = f / (2 + f).
    reciprocal = near_quotient(1.0, 2.0 + f)
    s = f * reciprocal
    product, error = two_product(s, f)
    s_low = (f - 2.0 * s - product - error) * reciprocal

    # log(1 + f) = 2 s + s^3 (2/3 + z P(z)). Both of the first two terms need the extra bits.
    z, z_low = two_product(s, s)
    cube, cube_low = two_product(z, s)
    thirds, thirds_low = TWO_THIRDS_F32 if isinstance(x, f32) else TWO_THIRDS_F64
    term, low = two_product(cube, kern.typeof(x)(thirds))
    rest = mad(z, polynomial(z, EXTENDED_LOG_F32 if isinstance(x, f32) else EXTENDED_LOG_F64), thirds_low)
    low = mad(mad(z_low, s, cube_low), thirds, low)
    low = mad(s_low, mad(z, 2.0, 2.0), low)
    low = mad(cube, rest, low)

    ln_2_high, ln_2_low = ln_2_terms(x)
    high, first_error = fast_two_sum(k * ln_2_high, 2.0 * s)
    high, second_error = fast_two_sum(high, term)
    return fast_two_sum(high, mad(k, ln_2_low, low + (first_error + second_error)))


def fast_parts(x):
    """Subnormals count as zero."""
    k, f = split_normal(x)
    return with_limits(k, x, x < least_normal(x)), mad(f * f, polynomial(f, FAST_LOG_F32), f)


@kern.remap(kern.log, types=(f32,), needs=("fast_math",))
def fast_log(x):
    k, rest = fast_parts(x)
    return mad(k, LN_2, rest)


@kern.remap(kern.log2, types=(f32,), needs=("fast_math",))
def fast_log2(x):
    k, rest = fast_parts(x)
    return mad(rest, LOG2_E, k)
