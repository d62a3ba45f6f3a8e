"""`kern.random` and `kern.linalg` give on a device what they give on the host."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kern
from kern import f32, i32, i64, linalg, random, u64

VEC3, MAT3 = linalg.vec(3, f32), linalg.mat(3, 3, f32)


def test_the_known_answer_of_philox():
    """The first two words of Random123's vector for a key and a counter of zeros."""
    assert random.bits(0, 0) == 0x6627E8D5
    assert random.bits(0, 0, dtype=u64) == 0xE169C58D_6627E8D5


def draws(i):
    generator = random.Generator(7, i)
    first, second = generator.integers(-3, 1000), generator.integers(0, 1 << 40)
    return i64(random.bits(-5, i)) + i64(random.uniform(1 << 40, i) * 2**24) + first + second


def test_the_host_draws_the_same_numbers(dev):
    assert kern.transform(draws, dev.arange(20, i64)).tolist() == [draws(i64(i)) for i in range(20)]


def test_results_take_the_type_that_their_numbers_have(dev):
    x = np.array([linalg.vec(2, i32)(3, 4)])
    got = kern.transform(lambda v: linalg.vec(4, f32)(v, v * f32(0.5)), x)
    assert got.dtype == linalg.vec(4, f32).dtype
    assert got.view(f32).tolist() == [3, 4, 1.5, 2]


def test_matrices_are_scanned_in_their_order(dev):
    numbers = np.random.default_rng(0).integers(-9, 9, (300, 2, 2), i32)
    got = kern.scan(numbers.reshape(-1).view(linalg.mat(2, 2, i32).dtype), lambda a, b: a @ b)
    for k in range(1, len(numbers)):
        numbers[k] = numbers[k - 1] @ numbers[k]
    assert got.tobytes() == numbers.tobytes()


def test_an_inverse_that_needs_a_pivot(dev):
    m = MAT3(0, 2, 1, 1, 0, 3, 4, 1, 0)
    for inverse in (linalg.inverse(m), kern.transform(linalg.inverse, np.array([m]))[0]):
        assert_allclose(inverse.components, np.linalg.inv(m.components), rtol=1e-5)


def test_vectors_work_on_the_host():
    v = VEC3(1, 2, 2)
    assert (linalg.length(v), (v + 1).z, linalg.cross(v, VEC3(1, 0, 0)).y) == (3, 3, 2)
    assert repr(pickle.loads(pickle.dumps(v))) == "vec(3, f32)(1.0, 2.0, 2.0)"
    with pytest.raises(TypeError, match="takes 3 numbers"):
        VEC3(1, 2)
