"""The hardware's own division, square root and ldexp. --kern-remap-intrinsics replaces those everywhere but here.

Vulkan promises the least: a quotient within 2.5 ulp for a divisor between 2^-126 and 2^126, and a root that is such a
quotient of 1 and a reciprocal root within 2 ulp. Its f64 may be no better than its f32, so only f32 is asked of it.
"""

from floats import at_most, mad

import kern
from kern import f32, f64


def rough_quotient(x, y):
    return x / y


def rough_root(x):
    return kern.sqrt(x)


def native_ldexp(x, y):
    """Needs the feature `ldexp`."""
    return kern.ldexp(x, y)


def near_quotient(x, y):
    """x / y within 1.5 ulp, unless x is so tiny that its low bits are flushed. y is normal, and is cut to 2^100."""
    if kern.supports("exact_division"):
        return x / y
    y = at_most(y, 2.0**100)
    inverse = kern.typeof(y)(rough_quotient(f32(1), f32(y)))
    q = x * inverse
    if isinstance(y, f64):
        q = mad(mad(-q, y, x), inverse, q)
    return mad(mad(-q, y, x), inverse, q)
