"""sinh, cosh and the inverse hyperbolic functions, from exp and log1p. libclc's read tables, and take far longer."""

import math

from coefficients import SINH_F32, SINH_F64
from estimates import near_quotient
from exponentials import LN_2, reduce, scale, small_exp
from floats import at_most, exponent_bias, mad, polynomial
from logarithms import log1p

import kern
from kern import f32

# Past this a square could overflow, and x + sqrt(x^2 +- 1) is 2 x.
HUGE = 1e16


def half_exp(a):
    """e^a / 2, which stays finite a little longer than e^a."""
    r, n = reduce(at_most(a, 90.0 if isinstance(a, f32) else 711.0), 2 * exponent_bias(a) - 1)
    return scale(small_exp(r), n)


@kern.remap(kern.cosh)
def cosh(x):
    half = half_exp(abs(x))
    return half + near_quotient(0.25, half)


@kern.remap(kern.sinh)
def sinh(x):
    a, s = abs(x), x * x
    half = half_exp(a)
    small = mad(a * s, polynomial(s, SINH_F32 if isinstance(x, f32) else SINH_F64), a)
    return kern.copysign(kern.where(a < 1, small, half - near_quotient(0.25, half)), x)


def log1p_or_log_twice(a, excess):
    """log(2 a) if a is huge, else log(1 + excess)."""
    result = log1p(kern.where(a > HUGE, a, excess))
    return kern.where(a > HUGE, result + LN_2, result)


@kern.remap(kern.asinh)
def asinh(x):
    a = abs(x)
    return kern.copysign(log1p_or_log_twice(a, a + near_quotient(a * a, 1.0 + kern.sqrt(mad(a, a, 1.0)))), x)


@kern.remap(kern.acosh)
def acosh(x):
    t = x - 1.0
    return kern.where(x < 1, math.nan, log1p_or_log_twice(x, t + kern.sqrt(mad(t, t, t + t))))


@kern.remap(kern.atanh)
def atanh(x):
    a = abs(x)
    return kern.copysign(0.5 * log1p((a + a) / (1.0 - a)), x)
