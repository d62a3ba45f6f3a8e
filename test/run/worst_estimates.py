"""Stands in for lib/Library/estimates.py. Half of the results are as far off as Vulkan allows, to either side."""

import kern
from kern import f32, f64, i32, u32


def spoil(exact, most_ulp):
    noise = i32(kern.bitcast(f32(exact), u32) * 0x9E3779B1 >> 24) - 128
    return f32(exact * (1 + most_ulp * 2.0**-23 * min(max(noise / 64, -1), 1)))


def rough_quotient(x, y):
    return spoil(f64(x) / y, 2.5)


def rough_root(x):
    return spoil(kern.sqrt(f64(x)), 4.5)
