"""The remainders of floats, which are exact, and the floor division that goes with them."""

import math

from floats import negate_if_signed

import kern
from kern import f32, f64


def long_division(a, b):
    """a modulo b, one bit of the quotient at a time. Neither is negative. Every step is exact."""
    if not ((a < math.inf) & (b > 0)):
        return kern.typeof(a)(math.nan)
    step = b
    while step + step <= a:
        step += step
    while a >= b:
        a = kern.where(a >= step, a - step, a)
        step *= 0.5
    return a


@kern.outline
def rare_long_division(a, b):
    return long_division(a, b)


def modulo(a, b):
    if not kern.supports("fma"):
        return long_division(a, b)
    # While the quotient is a small whole number, rounding can make it one too large at worst, and the fma is exact.
    quotient = kern.trunc(a / b)
    rest = kern.fma(-quotient, b, a)
    rest = kern.where(rest < 0, rest + b, rest)
    if not ((quotient < (8388608.0 if isinstance(a, f32) else 4503599627370496.0)) & (b < math.inf)):
        rest = rare_long_division(a, b)
    return rest


@kern.remap(kern.fmod, types=(f32,))
@kern.remap(kern.fmod, types=(f64,))
def fmod(x, y):
    return kern.copysign(modulo(abs(x), abs(y)), x)


@kern.remap(kern.ieee_remainder)
def ieee_remainder(x, y):
    # Modulo 2 |y| the quotient is even, which decides the ties.
    b = abs(y)
    rest = modulo(abs(x), b + b)
    once = rest - b
    return negate_if_signed(kern.where(rest + rest > b, kern.where(once + once >= b, once - b, once), rest), x)


def is_short(rest, y):
    """Whether the truncated quotient is above the floor."""
    return (rest != 0) & ((rest < 0) != (y < 0))


@kern.remap(kern.mod, types=(f32,))
@kern.remap(kern.mod, types=(f64,))
def mod(x, y):
    rest = fmod(x, y)
    return kern.copysign(kern.where(is_short(rest, y), rest + y, rest), y)


@kern.remap(kern.floordiv, types=(f32,))
@kern.remap(kern.floordiv, types=(f64,))
def floordiv(x, y):
    """NumPy's steps, rounding for rounding. The quotient is whole but for those, so it goes to the nearest number."""
    rest = fmod(x, y)
    quotient = (x - rest) / y
    quotient = kern.where(is_short(rest, y), quotient - 1.0, quotient)
    whole = kern.floor(quotient)
    whole = kern.where(quotient - whole > 0.5, whole + 1.0, whole)
    ratio = x / y
    return kern.where(y == 0, ratio, kern.where(quotient == 0, kern.copysign(0.0, ratio), whole))
