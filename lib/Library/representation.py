"""Functions that classify a float, or take it apart and put it together. All are exact."""

import math

from estimates import native_ldexp
from floats import bits, exponent_bias, fraction_width, from_bits, least_normal

import kern
from kern import f16, f32, i16, i32, i64


def signed_bits(x):
    return kern.bitcast(x, i16 if isinstance(x, f16) else i32 if isinstance(x, f32) else i64)


@kern.remap(kern.isnan)
def isnan(x):
    return x != x


@kern.remap(kern.isinf)
def isinf(x):
    return abs(x) == math.inf


@kern.remap(kern.isfinite)
def isfinite(x):
    return abs(x) < math.inf


@kern.remap(kern.signbit)
def signbit(x):
    return signed_bits(x) < 0


@kern.remap(kern.fmin)
def fmin(x, y):
    return kern.where(x != x, y, kern.where(y != y, x, min(x, y)))


@kern.remap(kern.fmax)
def fmax(x, y):
    return kern.where(x != x, y, kern.where(y != y, x, max(x, y)))


@kern.remap(kern.nextafter)
def nextafter(x, y):
    # A zero takes the sign of y, and so steps outward.
    n = signed_bits(kern.where(x == 0, kern.copysign(x, y), x))
    n = kern.where((x == 0) | ((x < y) == (x > 0)), n + 1, n - 1)
    return kern.where((x < y) | (x > y), kern.bitcast(n, kern.typeof(x)), kern.where(x == x, y, x))


@kern.remap(kern.modf)
def modf(x):
    whole = kern.trunc(x)
    return kern.copysign(kern.where(x == whole, 0.0, x - whole), x), whole


@kern.remap(kern.frexp)
def frexp(x):
    is_tiny = abs(x) < least_normal(x)
    normal = kern.where(is_tiny, x * 18014398509481984.0, x)  # 2^54
    excess = (bits(abs(normal)) >> fraction_width(x)) - (exponent_bias(x) - 1)
    fraction = from_bits(bits(normal) - (excess << fraction_width(x)))
    exponent = kern.where(is_tiny, i32(excess) - 54, i32(excess))
    is_ordinary = (x != 0) & isfinite(x)
    return kern.where(is_ordinary, fraction, x), kern.where(is_ordinary, exponent, 0)


def power_of_2(exponent, like):
    return from_bits(kern.typeof(bits(like))(exponent + exponent_bias(like)) << fraction_width(like))


@kern.remap(kern.ldexp)
def ldexp(x, y):
    """The first product is exact, so a subnormal result is rounded once."""
    if kern.supports("ldexp"):
        return native_ldexp(x, y)
    fraction, exponent = frexp(x)
    exponent += i32(max(min(y, 4096), -4096))
    exponent = max(min(exponent, exponent_bias(x) + 64), -exponent_bias(x) - 64)
    half = exponent >> 1
    return fraction * power_of_2(half, x) * power_of_2(exponent - half, x)
