"""Inputs, and each algorithm's answer as NumPy gives it."""

import numpy as np
from numpy.testing import assert_array_equal

import kern
from kern import u32


def random_bits(dtype, n, seed=0):
    return np.frombuffer(np.random.default_rng(seed).bytes(n * np.dtype(dtype).itemsize), dtype).copy()


def stable_order(keys, descending=False):
    ranks = np.unique(keys, return_inverse=True)[1]
    return np.argsort(-ranks if descending else ranks, kind="stable")


def same_bits(got, want):
    got = np.ascontiguousarray(got)
    assert got.dtype == want.dtype
    assert_array_equal(got.view("u1"), np.ascontiguousarray(want).view("u1"))


@kern.struct
class Line:
    """The function `a * x + b`. Composing them does not commute, and loses no element."""

    a: u32
    b: u32


def compose(f, g):
    return Line(f.a * g.a, f.b * g.a + g.b)


def lines(n):
    x = random_bits(Line.dtype, n)
    x["a"] |= 1
    return x


def composed(x):
    result, step = x.copy(), 1
    while step < len(x):
        before, after = result[:-step].copy(), result[step:]
        after["b"] += before["b"] * after["a"]
        after["a"] *= before["a"]
        step *= 2
    return result


def is_low(v):
    return v < 1 << 31


def check_reduce(dev, n):
    x = random_bits(u32, n)
    assert kern.reduce(dev.array(x)) == x.sum()


def check_reduce_in_order(dev, n):
    assert kern.reduce(dev.array(lines(n)), compose).tolist() == composed(lines(n))[-1].tolist()


def check_scan(dev, n):
    x = random_bits(u32, n)
    on_device = dev.array(x)
    same_bits(kern.scan(on_device, out=on_device), np.cumsum(x, dtype=u32))


def check_scan_in_order(dev, n):
    got = kern.scan(dev.array(lines(n)), compose, identity=Line(1, 0), exclusive=True).numpy()
    assert got[0].tolist() == (1, 0)
    same_bits(got[1:], composed(lines(n))[:-1])


def check_partition(dev, n):
    x = random_bits(u32, n)
    kept, rest = kern.partition(dev.array(x), is_low)
    same_bits(kept, x[is_low(x)])
    same_bits(rest, x[~is_low(x)])


def check_histogram(dev, n):
    x = random_bits("u1", n)
    same_bits(kern.bincount(dev.array(x), 256), np.bincount(x, minlength=256))


def check_sort(dev, n):
    x = random_bits("i2", n)
    same_bits(kern.sort(dev.array(x)), np.sort(x))


def check_sort_pairs(dev, n):
    x = random_bits("u2", n) & 0x8181
    keys, values = kern.sort_pairs(dev.array(x), dev.arange(n, u32))
    same_bits(keys, np.sort(x))
    same_bits(values, stable_order(x).astype(u32))


CHECKS = {name.removeprefix("check_"): check for name, check in [*globals().items()] if name.startswith("check_")}
