"""Histograms agree with NumPy at every edge."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from references import random_bits

import kern

RANGES = [(10, (0, 1)), (7, (-3, 100)), (256, (0, 256)), (3, (5, 5)), (1000, (-0.25, 17.1)), (64, (-128, 128))]


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "u8", "f4", "f8"])
def test_values_on_and_beside_each_edge(dev, dtype):
    if dtype == "f8" and not dev.supports("f64"):
        pytest.skip(f"{dev.name} lacks f64")
    for bins, limits in RANGES:
        edges = np.histogram_bin_edges([], bins, limits)
        if dtype[0] == "f":
            near = edges.astype(dtype)
            x = np.concatenate([near, np.nextafter(near, np.inf), np.nextafter(near, -np.inf)])
            x = x[(x == 0) | (abs(x) > 1e-30)]
        else:
            whole = np.floor(edges).astype("i8")
            x = np.concatenate([np.concatenate([whole - 1, whole, whole + 1]).astype(dtype), random_bits(dtype, 50)])
        assert_array_equal(kern.histogram(x, bins, limits), np.histogram(x, bins, limits)[0], f"{bins} {limits}")


def test_a_range_as_wide_as_the_type(dev):
    x, limits = random_bits("i8", 2000), (-(2**63), 2**63 - 1)
    assert_array_equal(kern.histogram(x, 5, limits), np.histogram(x, 5, limits)[0])


def test_more_bins_than_shared_memory_holds(dev):
    x = random_bits("u4", 3000) % 300_000
    assert_array_equal(kern.bincount(x, 300_000), np.bincount(x, minlength=300_000))
