"""pow of integers and floats, cbrt and rsqrt."""

import math

from exponentials import exp2, extended_exp, fast_exp2
from floats import is_odd, mad, two_product
from logarithms import extended_log, log2

import kern
from kern import f32, f64


def integer_pow(x, y):
    result = kern.typeof(x)(1)
    square, rest = x, y
    while rest > 0:
        result = kern.where((rest & 1) != 0, result * square, result)
        square *= square
        rest >>= 1
    inverse = kern.where((x == 1) | (x == -1), kern.where((y & 1) != 0, x, 1), 0)
    return kern.where(y < 0, inverse, result)


def with_special_cases(x, y, magnitude):
    """pow(x, y) by C's rules, given |x|^y for a finite y and a finite x other than 0."""
    result = magnitude
    if not ((x > 0) & (x < math.inf) & (abs(y) < math.inf)):
        a = abs(x)
        is_limit = (a == 0) | (a == math.inf) | (abs(y) == math.inf)
        result = kern.where(is_limit, kern.where((a < 1) == (y < 0), kern.typeof(x)(math.inf), 0.0), result)
        is_whole = kern.trunc(y) == y
        result = kern.where(is_whole & is_odd(y), kern.copysign(result, x), result)
        has_root = is_whole | is_limit | (x > 0)
        result = kern.where(has_root & (x == x) & (y == y), result, math.nan)
        result = kern.where((y == 0) | (x == 1) | ((a == 1) & is_limit & (y == y)), 1.0, result)
    return result


@kern.remap(kern.pow)
def power(x, y):
    if not (isinstance(x, f32) or isinstance(x, f64)):
        return integer_pow(x, y)
    # The error of y log(x) becomes the relative error of the result, and that product reaches 745.
    log_high, log_low = extended_log(abs(x))
    high, low = two_product(y, log_high)
    return with_special_cases(x, y, extended_exp(high, mad(y, log_low, low)))


@kern.remap(kern.pow, types=(f32,), needs=("fast_math",))
def fast_power(x, y):
    return with_special_cases(x, y, fast_exp2(y * log2(abs(x))))


@kern.remap(kern.cbrt)
def cbrt(x):
    """A step of Newton's method removes the error that the logarithm brings."""
    a = abs(x)
    root = exp2(log2(a) * (1 / 3))
    root = mad(a / root / root - root, 1 / 3, root)
    return kern.where((a > 0) & (a < math.inf), kern.copysign(root, x), x)


@kern.remap(kern.rsqrt)
def rsqrt(x):
    return 1.0 / kern.sqrt(x)
