"""erf and erfc. libclc serves f64; its f32 erfc flushes subnormal results, and its f32 erf is several times longer."""

import libclc
from coefficients import ERFC_F32, LARGE_ERF_F32, SMALL_ERF_F32
from exponentials import extended_exp, reduce, small_exp
from floats import at_most, from_bits, mad, polynomial, two_product

import kern
from kern import f32


def small_erf(x):
    return mad(x, polynomial(x * x, SMALL_ERF_F32), x)


@kern.remap(kern.erf)
def erf(x):
    if not isinstance(x, f32):
        return kern.copysign(libclc.erf_f64(x), x)  # libclc loses the sign of -0.
    r, n = reduce(polynomial(at_most(abs(x), 4.0) - 1.0, LARGE_ERF_F32), 127)
    large = mad(small_exp(r), -from_bits(n << 23), 1.0)
    return kern.copysign(kern.where(abs(x) < 1, small_erf(x), large), x)


@kern.remap(kern.erfc)
def erfc(x):
    if not isinstance(x, f32):
        return libclc.erfc_f64(x)
    a = at_most(abs(x), 10.5)
    square, square_low = two_product(a, a)
    rest = polynomial((a - 2.0) / (a + 2.0), ERFC_F32)
    # Knuth's sum, since either term may be the larger.
    high = rest - square
    taken = high - rest
    low = (rest - (high - taken)) - (square + taken) - square_low
    tail = extended_exp(high, low) / (a + 0.5)
    return kern.where(a < 0.5, 1.0 - small_erf(x), kern.where(x < 0, 2.0 - tail, tail))
