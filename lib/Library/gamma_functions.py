"""gamma and lgamma. Both write x as n + f, with |f| <= 1/2, and walk there by gamma(x + 1) = x gamma(x).

libclc's gamma is hundreds of ulp off and overflows for large negative x. Its lgamma loses digits below 0.
"""

import math

from coefficients import (
    LGAMMA_NEAR_1_F32,
    LGAMMA_NEAR_1_F64,
    LGAMMA_NEAR_2_F32,
    LGAMMA_NEAR_2_F64,
    RGAMMA_F32,
    RGAMMA_F64,
    STIRLING_F32,
    STIRLING_F64,
)
from estimates import near_quotient
from floats import clamp, is_odd, mad, polynomial, two_product
from logarithms import extended_log, log

import kern
from kern import f32

# log(2 pi) / 2 - 1/2
STIRLING_CONSTANT = 0.4189385332046727


def rising_product(start, f, first, last):
    """start (f + first) ... (f + last), as a sum of two floats. No factor is larger than x, so each is exact."""
    high, low = start, kern.typeof(f)(0)
    while first <= last:
        factor = f + first
        high, error = two_product(high, factor)
        low = mad(low, factor, error)
        first += 1.0
    return high, low


def reciprocal_excess(f):
    """1 / gamma(1 + f) - 1."""
    return f * polynomial(f, RGAMMA_F32 if isinstance(f, f32) else RGAMMA_F64)


@kern.remap(kern.gamma)
def gamma(x):
    # Past these limits the result is 0 or infinite. Well before them the product would overflow, so it starts small.
    near = clamp(x, -44.5, 36.0) if isinstance(x, f32) else clamp(x, -186.5, 172.0)
    tiny = 8.271806125530277e-25 if isinstance(x, f32) else 6.223015277861142e-61  # 2^-80, 2^-200
    start = kern.where(abs(x) > 16, kern.typeof(x)(tiny), 1.0)
    n = kern.rint(near)
    f = near - n
    high, low = rising_product(start, f, kern.where(n > 0, 1.0, n), kern.where(n > 0, n - 1.0, 0.0))
    excess = reciprocal_excess(f)
    if n > 0:
        return (high + low) / (1.0 + excess) / start
    result = abs(start / (high + mad(high, excess, mad(low, excess, low))))
    whole = kern.floor(x)
    result = kern.where(is_odd(whole), -result, result)
    return kern.where(x == whole, kern.where(x == 0, kern.copysign(math.inf, x), math.nan), result)


def stirling(x):
    """lgamma(x) for a finite x of at least 8."""
    high, low = extended_log(x)
    inverse = near_quotient(1.0, x)
    series = polynomial(inverse * inverse, STIRLING_F32 if isinstance(x, f32) else STIRLING_F64)
    return mad(x - 0.5, high - 1.0, mad(x - 0.5, low, mad(inverse, series, STIRLING_CONSTANT)))


@kern.remap(kern.lgamma)
def lgamma(x):
    n = kern.rint(x)
    f = x - n
    # The reflection formula cancels near the poles, so the product serves until it would overflow.
    if (x < 8) & (x > (-33.0 if isinstance(x, f32) else -160.0)):
        first, last = kern.where(n > 1, 2.0, n), kern.where(n > 1, n - 1.0, 0.0)
        high, low = rising_product(kern.typeof(x)(1), f, first, last)
        steps = log(abs(high + low))
        # The zeros at 1 and 2 are factored out, which keeps the relative error small beside them.
        if n > 1:
            near_2 = polynomial(f, LGAMMA_NEAR_2_F32 if isinstance(x, f32) else LGAMMA_NEAR_2_F64)
            return mad(mad(f, f, f), near_2, steps)
        near_1 = polynomial(f, LGAMMA_NEAR_1_F32 if isinstance(x, f32) else LGAMMA_NEAR_1_F64)
        return mad(mad(f, f, -f), near_1, -steps)
    result = stirling(abs(x))
    if x < 0:
        # gamma(x) gamma(-x) = -pi / (x sin(pi x)), and sin(pi f) / pi = f / (gamma(1 + f) gamma(1 - f)).
        sine = f * (1.0 + reciprocal_excess(f)) * (1.0 + reciprocal_excess(-f))
        result = kern.where(f == 0, math.inf, -log(abs(x * sine)) - result)
    return kern.where(abs(x) == math.inf, math.inf, result)
