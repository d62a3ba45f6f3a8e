"""The matrix product, beyond floats in dense rows."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kern
from kern import f16, f32, i8, i32


def small(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize(("m", "k", "n"), [(73, 17, 65), (2, 1100, 3), (3, 0, 2), (0, 2, 3)])
def test_edges_of_tiles_and_a_beta_of_0_reads_nothing(dev, m, k, n):
    a, b, out = small((m, k), f32), small((k, n), f32, 1), dev.full((m, n), np.nan, f32)
    assert_array_equal(kern.blas.gemm(dev.array(a), dev.array(b), out).numpy(), a @ b, strict=True)


def test_a_wider_output_widens_the_sums(dev):
    a, out = np.full((2, 9), 100, i8), np.ones((2, 2), i32)
    kern.blas.gemm(a, a.T, out, alpha=-1, beta=5)
    assert (out == 5 - 90_000).all()


def test_halves_are_summed_in_f32(dev):
    a = np.r_[2048, np.ones(1100)].astype(f16)[None]
    assert_array_equal(kern.blas.gemm(a, np.ones((1101, 1), f16)), np.full((1, 1), 3148, f16), strict=True)


def test_the_output_may_be_a_factor(dev):
    a = small((20, 20), f32)
    on_device = dev.array(a)
    kern.blas.gemm(on_device, on_device, on_device, beta=1)
    assert_array_equal(on_device.numpy(), a @ a + a)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"beta": 1}, "needs one"), ({"alpha": 0.5}, "suit i32"), ({"out": np.zeros((2, 3), i32)}, r"shape \(2, 2\)")],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(kern.LaunchError, match=message):
        kern.blas.gemm(small((2, 2), i32), small((2, 2), i32), **options)
