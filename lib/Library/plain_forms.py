"""What imported.py takes from libclc, with one division or root each and no fma, for targets where those are dear."""

import math

from coefficients import ASIN_F32, ASIN_F64, ATAN_F32, ATAN_F64, PI_F32, PI_F64
from floats import bits, mad, polynomial, signed

import kern
from kern import f32


def subtract_from_pi(share, angle):
    """share * pi - angle, for a share of 1 or 1/2."""
    high, middle, _ = PI_F32 if isinstance(angle, f32) else PI_F64
    return share * high - (angle - share * middle)


def small_asin(a):
    """asin(a) up to 1/2, and from there on acos(a) / 2."""
    s = kern.where(a > 0.5, 0.5 - 0.5 * a, a * a)
    t = kern.where(a > 0.5, kern.sqrt(s), a)
    return mad(t * s, polynomial(s, ASIN_F32 if isinstance(a, f32) else ASIN_F64), t)


def plain_asin(x):
    angle = small_asin(abs(x))
    return kern.copysign(kern.where(abs(x) > 0.5, subtract_from_pi(0.5, 2.0 * angle), angle), x)


def plain_acos(x):
    angle = small_asin(abs(x))
    outer = kern.where(x < 0, subtract_from_pi(1.0, 2.0 * angle), 2.0 * angle)
    return kern.where(abs(x) > 0.5, outer, subtract_from_pi(0.5, kern.copysign(angle, x)))


def plain_atan2(y, x):
    a, b = abs(y), abs(x)
    t = kern.where(a > b, b, a) / kern.where(a > b, a, b)
    t = kern.where(a == b, kern.typeof(x)(a > 0), t)
    s = t * t
    angle = mad(t * s, polynomial(s, ATAN_F32 if isinstance(x, f32) else ATAN_F64), t)
    flat = kern.where(signed(bits(x)) < 0, subtract_from_pi(1.0, angle), angle)
    return kern.copysign(kern.where(a > b, subtract_from_pi(0.5, kern.copysign(angle, x)), flat), y)


def plain_hypot(x, y):
    """Scaled so that no square overflows, and none that counts is subnormal."""
    limit, far = (2.0**40, f32(2.0**89)) if isinstance(x, f32) else (2.0**300, kern.f64(2.0**700))
    is_huge, is_tiny = abs(x) + abs(y) > limit, abs(x) + abs(y) < 1.0 / limit
    scale = kern.where(is_huge, 1.0 / far, kern.where(is_tiny, far, 1.0))
    a, b = x * scale, y * scale
    result = kern.sqrt(mad(a, a, b * b)) * kern.where(is_huge, far, kern.where(is_tiny, 1.0 / far, 1.0))
    return kern.where((abs(x) == math.inf) | (abs(y) == math.inf), math.inf, result)
