"""The hardware's own division and square root. --kern-remap-intrinsics corrects those ops everywhere but in this file.

Vulkan promises the least: a quotient within 2.5 ulp for a divisor between 2^-126 and 2^126, and a root that is such a
quotient of 1 and a reciprocal root within 2 ulp. Its f64 may be no better than its f32, so callers pass f32.
"""

import kern


def rough_quotient(x, y):
    return x / y


def rough_root(x):
    return kern.sqrt(x)
