"""erf and erfc. libclc's are several times longer, and its f32 erfc flushes subnormal results."""

from coefficients import ERFC_F32, ERFC_F64, LARGE_ERF_F32, LARGE_ERF_F64, SMALL_ERF_F32, SMALL_ERF_F64
from estimates import near_quotient
from exponentials import extended_exp, reduce, small_exp
from floats import at_most, exponent_bias, fraction_width, from_bits, least_whole, mad, polynomial, two_product

import kern
from kern import f32


def small_erf(x):
    excess = polynomial(x * x, SMALL_ERF_F32 if isinstance(x, f32) else SMALL_ERF_F64)
    if not kern.supports("subnormals") and abs(x) < least_whole(x):
        return x * (1.0 + excess)
    return mad(x, excess, x)


@kern.remap(kern.erf)
def erf(x):
    t = at_most(abs(x), 4.0 if isinstance(x, f32) else 6.0) - 1.0
    r, n = reduce(polynomial(t, LARGE_ERF_F32 if isinstance(x, f32) else LARGE_ERF_F64), exponent_bias(x))
    large = mad(small_exp(r), -from_bits(n << fraction_width(x)), 1.0)
    return kern.copysign(kern.where(abs(x) < 1, small_erf(x), large), x)


@kern.remap(kern.erfc)
def erfc(x):
    a = at_most(abs(x), 10.5 if isinstance(x, f32) else 27.5)
    square, square_low = two_product(a, a)
    rest = polynomial(near_quotient(a - 2.0, a + 2.0), ERFC_F32 if isinstance(x, f32) else ERFC_F64)
    # Knuth's sum, since either term may be the larger.
    high = rest - square
    taken = high - rest
    low = (rest - (high - taken)) - (square + taken) - square_low
    tail = extended_exp(high, low) / (a + 0.5)
    return kern.where(a < 0.5, 1.0 - small_erf(x), kern.where(x < 0, 2.0 - tail, tail))
