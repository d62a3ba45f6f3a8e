"""exp, exp2, expm1 and tanh. Each writes its argument as r + k log(2), with |r| <= log(2) / 2, and scales by 2^k."""

from coefficients import EXP_F32, EXP_F64, FAST_EXP2_F32, LN_2_F32, LN_2_F64
from estimates import rough_quotient
from floats import (
    at_most,
    clamp,
    exponent_bias,
    fast_two_sum,
    fraction_width,
    from_bits,
    mad,
    nearest,
    polynomial,
)

import kern
from kern import f32, i32

LN_2 = 0.6931471805599453
LOG2_E = 1.4426950408889634


def ln_2_terms(x):
    return LN_2_F32 if isinstance(x, f32) else LN_2_F64


def reduce(x, offset):
    """r, and k + offset in the low bits of an integer."""
    k, n = nearest(x, LOG2_E, offset)
    high, low = ln_2_terms(x)
    return mad(k, -low, mad(k, -high, x)), n


def curvature(r):
    """(e^r - 1 - r) / r^2."""
    return polynomial(r, EXP_F32 if isinstance(r, f32) else EXP_F64)


def small_exp(r):
    return mad(mad(curvature(r), r, 1.0), r, 1.0)


def scale(x, n):
    """x * 2^k, where n is k plus twice the bias. Two factors reach the subnormals and infinity, and round once."""
    if kern.supports("ldexp"):
        # These are the low 32 bits of the number that `nearest` adds.
        k = i32(n) - (0x4B400000 if isinstance(x, f32) else 0) - 2 * exponent_bias(x)
        return kern.ldexp(x, k)
    half = n >> 1
    return x * from_bits(half << fraction_width(x)) * from_bits((n - half) << fraction_width(x))


def clamp_exponent(x):
    """Past these limits e^x is 0 or infinite."""
    return clamp(x, -104.0, 89.0) if isinstance(x, f32) else clamp(x, -746.0, 710.0)


@kern.remap(kern.exp)
def exp(x):
    r, n = reduce(clamp_exponent(x), 2 * exponent_bias(x))
    return scale(small_exp(r), n)


@kern.remap(kern.exp2)
def exp2(x):
    x = clamp(x, -151.0, 129.0) if isinstance(x, f32) else clamp(x, -1076.0, 1025.0)
    k, n = nearest(x, 1.0, 2 * exponent_bias(x))
    return scale(small_exp((x - k) * LN_2), n)


def extended_exp(high, low):
    """e^(high + low), for a tiny `low`. It errs by so little before the last rounding that exact results are hit."""
    x = clamp_exponent(high)
    k, n = nearest(x, LOG2_E, 2 * exponent_bias(x))
    ln_2_high, ln_2_low = ln_2_terms(x)
    r_high = mad(k, -ln_2_high, x)
    r_low = mad(k, -ln_2_low, kern.where(x == high, low, 0.0))
    r = r_high + r_low
    leading, error = fast_two_sum(1.0, r_high)
    return scale(leading + mad(r * r, curvature(r), error + r_low), n)


def scaled_expm1(x, log_divisor):
    """(e^x - 1) / 2^log_divisor, where 2^(k - log_divisor) is a normal number."""
    r, n = reduce(x, exponent_bias(x) - log_divisor)
    power = from_bits(n << fraction_width(x))
    return mad(power, mad(r * r, curvature(r), r), power - 1.0 / (1 << log_divisor))


@kern.remap(kern.expm1)
def expm1(x):
    # Halving keeps 2^k finite just below the overflow. It would round a subnormal x, and the sum would lose -0.
    half = scaled_expm1(clamp(x, -40.0, 89.0 if isinstance(x, f32) else 710.0), 1)
    return kern.where(abs(x) < 1e-20, x, half + half)


@kern.remap(kern.tanh)
def tanh(x):
    e = scaled_expm1(2.0 * at_most(abs(x), 20.0), 0)
    return kern.copysign(e / (e + 2.0), x)


def fast_parts(x, factor):
    """2^k and r with x * factor = k + r. The power is 0 for k = -127, and infinite for k = 128."""
    k, n = nearest(x, factor, 127)
    return from_bits(n << 23), mad(x, factor, -k)


def fast_power_of_2(x, factor):
    """2^(x * factor). One scaling is enough, since it may underflow below 2^-126.5 and overflow from 2^127.5."""
    power, r = fast_parts(clamp(x, -127.0 / factor, 128.0 / factor), factor)
    return power * mad(r, polynomial(r, FAST_EXP2_F32), 1.0)


@kern.remap(kern.exp, types=(f32,), needs=("fast_math",))
def fast_exp(x):
    return fast_power_of_2(x, LOG2_E)


@kern.remap(kern.exp2, types=(f32,), needs=("fast_math",))
def fast_exp2(x):
    return fast_power_of_2(x, 1.0)


@kern.remap(kern.tanh, types=(f32,), needs=("fast_math",))
def fast_tanh(x):
    power, r = fast_parts(at_most(abs(x), 20.0), 2 * LOG2_E)
    e = mad(power * r, polynomial(r, FAST_EXP2_F32), power - 1.0)
    return kern.copysign(rough_quotient(e, e + 2.0), x)
