"""Keys that steer a radix sort down its rarer paths."""

import numpy as np
import pytest
from references import random_bits, same_bits, stable_order

import kern
from kern import f32, i64, u8, u32, u64

SHAPES = {
    "equal": lambda x: np.full_like(x, x[0]),
    "sorted": np.sort,
    "reversed": lambda x: np.sort(x)[::-1].copy(),
    "few": lambda x: x[:5][x % 5],
    "small": lambda x: x % 1000,
    "top bits alone": lambda x: x & ~(~x.dtype.type(0) >> 3),
    "one far out": lambda x: np.r_[x[1:] % 300, ~x.dtype.type(0)],
    "skewed": lambda x: x >> (x % (8 * x.itemsize)),
    "nine in ten equal": lambda x: np.where(x % 10 == 0, x, x[0]),
}


def length_for(dev):
    return 1500 if dev.kind == "debug" else 300_007


@pytest.mark.parametrize("dtype", [u32, u64])
def test_any_distribution(dev, dtype):
    for shape in SHAPES.values():
        x = shape(random_bits(dtype, length_for(dev)))
        keys, values = dev.array(x), dev.arange(len(x), u32)
        same_bits(kern.sort(keys), np.sort(x))
        kern.sort_pairs(keys, values, out=(keys, values))
        same_bits(keys, np.sort(x))
        same_bits(values, stable_order(x).astype(u32))


def test_keys_with_one_descent_are_not_taken_as_sorted(dev):
    n = 600 if dev.kind == "debug" else 1 << 17
    for start in (1, 63, 64, 65, n // 4, n // 2, n // 2 + 1, n - 1):
        same_bits(kern.sort(np.roll(np.arange(n, dtype=u32), start)), np.arange(n, dtype=u32))


def test_every_pattern_of_a_float_keeps_its_bits_and_its_place(dev):
    x = random_bits(f32, length_for(dev))
    x[::7], x[::11] = 0.0, -0.0
    for descending in (False, True):
        same_bits(kern.sort(x, descending), x[stable_order(x, descending)])


def test_booleans_are_keys(dev):
    x = random_bits(u8, 1000) > 200
    same_bits(kern.argsort(x), stable_order(x).astype(i64))


def test_large_packed_values(dev):
    values = random_bits([("tag", u8), ("rest", u32, 25)], 1200)
    keys = random_bits("i2", 1200)
    same_bits(kern.sort_pairs(keys, values)[1], values[stable_order(keys)])


def test_the_fields_of_one_array_as_keys_and_values(dev):
    items = random_bits([("key", "i2"), ("value", "u2")], 1200)
    on_device = dev.array(items)
    fields = on_device["key"], on_device["value"]
    kern.sort_pairs(*fields, out=fields)
    same_bits(on_device, items[stable_order(items["key"])])
