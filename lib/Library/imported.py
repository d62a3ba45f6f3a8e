"""The functions that libclc defines for both f32 and f64. Its f64 asin and atan lose the sign of -0."""

import libclc
from plain_forms import plain_acos, plain_asin, plain_atan2, plain_hypot

import kern
from kern import f32


def suits_libclc():
    """It divides several times in a function, and its f64 polynomials insist on fma."""
    return kern.supports("exact_division") and kern.supports("fma")


@kern.remap(kern.asin)
def asin(x):
    if not suits_libclc():
        return plain_asin(x)
    return libclc.asin_f32(x) if isinstance(x, f32) else kern.copysign(libclc.asin_f64(x), x)


@kern.remap(kern.acos)
def acos(x):
    if not suits_libclc():
        return plain_acos(x)
    return libclc.acos_f32(x) if isinstance(x, f32) else libclc.acos_f64(x)


@kern.remap(kern.atan)
def atan(x):
    if not suits_libclc():
        return plain_atan2(x, kern.typeof(x)(1))
    return libclc.atan_f32(x) if isinstance(x, f32) else kern.copysign(libclc.atan_f64(x), x)


@kern.remap(kern.atan2)
def atan2(x, y):
    if not suits_libclc():
        return plain_atan2(x, y)
    return libclc.atan2_f32(x, y) if isinstance(x, f32) else libclc.atan2_f64(x, y)


@kern.remap(kern.hypot)
def hypot(x, y):
    if not suits_libclc():
        return plain_hypot(x, y)
    return libclc.hypot_f32(x, y) if isinstance(x, f32) else libclc.hypot_f64(x, y)
