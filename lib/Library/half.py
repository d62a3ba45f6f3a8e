"""f16 is computed in f32 and rounded, by whichever rule serves f32 on the target."""

import kern
from kern import f16, f32


@kern.remap(kern.floordiv, types=(f16,))
def floordiv(x, y):
    return f16(f32(x) // f32(y))


@kern.remap(kern.mod, types=(f16,))
def mod(x, y):
    return f16(f32(x) % f32(y))


@kern.remap(kern.fmod, types=(f16,))
def fmod(x, y):
    return f16(kern.fmod(f32(x), f32(y)))


@kern.remap(kern.ieee_remainder, types=(f16,))
def ieee_remainder(x, y):
    return f16(kern.ieee_remainder(f32(x), f32(y)))


@kern.remap(kern.pow, types=(f16,))
def power(x, y):
    return f16(kern.pow(f32(x), f32(y)))


@kern.remap(kern.atan2, types=(f16,))
def atan2(x, y):
    return f16(kern.atan2(f32(x), f32(y)))


@kern.remap(kern.hypot, types=(f16,))
def hypot(x, y):
    return f16(kern.hypot(f32(x), f32(y)))


@kern.remap(kern.frexp, types=(f16,))
def frexp(x):
    fraction, exponent = kern.frexp(f32(x))
    return f16(fraction), exponent


@kern.remap(kern.ldexp, types=(f16,))
def ldexp(x, y):
    return f16(kern.ldexp(f32(x), y))


@kern.remap(kern.sin, types=(f16,))
def sin(x):
    return f16(kern.sin(f32(x)))


@kern.remap(kern.cos, types=(f16,))
def cos(x):
    return f16(kern.cos(f32(x)))


@kern.remap(kern.tan, types=(f16,))
def tan(x):
    return f16(kern.tan(f32(x)))


@kern.remap(kern.asin, types=(f16,))
def asin(x):
    return f16(kern.asin(f32(x)))


@kern.remap(kern.acos, types=(f16,))
def acos(x):
    return f16(kern.acos(f32(x)))


@kern.remap(kern.atan, types=(f16,))
def atan(x):
    return f16(kern.atan(f32(x)))


@kern.remap(kern.sinh, types=(f16,))
def sinh(x):
    return f16(kern.sinh(f32(x)))


@kern.remap(kern.cosh, types=(f16,))
def cosh(x):
    return f16(kern.cosh(f32(x)))


@kern.remap(kern.tanh, types=(f16,))
def tanh(x):
    return f16(kern.tanh(f32(x)))


@kern.remap(kern.asinh, types=(f16,))
def asinh(x):
    return f16(kern.asinh(f32(x)))


@kern.remap(kern.acosh, types=(f16,))
def acosh(x):
    return f16(kern.acosh(f32(x)))


@kern.remap(kern.atanh, types=(f16,))
def atanh(x):
    return f16(kern.atanh(f32(x)))


@kern.remap(kern.exp, types=(f16,))
def exp(x):
    return f16(kern.exp(f32(x)))


@kern.remap(kern.exp2, types=(f16,))
def exp2(x):
    return f16(kern.exp2(f32(x)))


@kern.remap(kern.expm1, types=(f16,))
def expm1(x):
    return f16(kern.expm1(f32(x)))


@kern.remap(kern.log, types=(f16,))
def log(x):
    return f16(kern.log(f32(x)))


@kern.remap(kern.log2, types=(f16,))
def log2(x):
    return f16(kern.log2(f32(x)))


@kern.remap(kern.log10, types=(f16,))
def log10(x):
    return f16(kern.log10(f32(x)))


@kern.remap(kern.log1p, types=(f16,))
def log1p(x):
    return f16(kern.log1p(f32(x)))


@kern.remap(kern.cbrt, types=(f16,))
def cbrt(x):
    return f16(kern.cbrt(f32(x)))


@kern.remap(kern.rsqrt, types=(f16,))
def rsqrt(x):
    return f16(kern.rsqrt(f32(x)))


@kern.remap(kern.erf, types=(f16,))
def erf(x):
    return f16(kern.erf(f32(x)))


@kern.remap(kern.erfc, types=(f16,))
def erfc(x):
    return f16(kern.erfc(f32(x)))


@kern.remap(kern.gamma, types=(f16,))
def gamma(x):
    return f16(kern.gamma(f32(x)))


@kern.remap(kern.lgamma, types=(f16,))
def lgamma(x):
    return f16(kern.lgamma(f32(x)))
