"""The remainders of floats, which are exact, and the floor division that goes with them."""

import math

from floats import least_whole, negate_if_signed

import kern
from kern import f32, f64

# It takes any normal number above `least_whole`.
LIFT = 18014398509481984.0  # 2^54


def may_flush(y):
    """Whether a remainder by y can be subnormal on a target that would then lose it."""
    return not kern.supports("subnormals") and abs(y) < least_whole(y)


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
    if may_flush(b) | (not ((quotient < (8388608.0 if isinstance(a, f32) else 4503599627370496.0)) & (b < math.inf))):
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


def with_sign_of_divisor(rest, y):
    return kern.copysign(kern.where(is_short(rest, y), rest + y, rest), y)


@kern.outline
def lifted_mod(x, y):
    """The result can be normal though the truncated remainder is not. A first round keeps x from overflowing."""
    y *= LIFT
    rest = long_division(long_division(abs(x), abs(y)) * LIFT, abs(y))
    return with_sign_of_divisor(kern.copysign(rest, x), y) * (1 / LIFT)


@kern.remap(kern.mod, types=(f32,))
@kern.remap(kern.mod, types=(f64,))
def mod(x, y):
    return lifted_mod(x, y) if may_flush(y) else with_sign_of_divisor(fmod(x, y), y)


@kern.remap(kern.floordiv, types=(f32,))
@kern.remap(kern.floordiv, types=(f64,))
def floordiv(x, y):
    """NumPy's steps, rounding for rounding. The quotient is whole but for those, so it goes to the nearest number."""
    if may_flush(y) and abs(x) < 1:
        x, y = x * LIFT, y * LIFT
    rest = fmod(x, y)
    quotient = (x - rest) / y
    quotient = kern.where(is_short(rest, y), quotient - 1.0, quotient)
    whole = kern.floor(quotient)
    whole = kern.where(quotient - whole > 0.5, whole + 1.0, whole)
    signed_x = negate_if_signed(x, y)
    return kern.where(y == 0, signed_x * math.inf, kern.where(quotient == 0, kern.copysign(0.0, signed_x), whole))
