"""Reduces, scans, votes and shuffles, on values and operators beyond plain numbers."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kern
from kern import f32, i16, i32, i64, u8, u64


class Best(NamedTuple):
    value: object
    at: object


@pytest.mark.parametrize("size", [1, 7, 48, 300, 1024])
def test_tuples_and_records_as_values(dev, size):
    @kern.group_kernel
    def best(out, x):
        t = kern.thread_id()
        out[0, t], out[1, t] = kern.group.reduce((x[t], t), lambda a, b: b if b[0] > a[0] else a)
        out[2, t] = kern.group.scan(Best(x[t], t), lambda a, b: b if b.value > a.value else a).at
        out[3, t] = kern.group.broadcast(Best(x[t], (t, True)), size // 2).at[0]

    x, out = np.random.default_rng(size).integers(0, 50, size, i16), np.zeros((4, size), i64)
    best[1, size](out, x)
    assert_array_equal(out[:2].T, [[x.max(), x.argmax()]] * size)
    assert_array_equal(out[2], [x[: t + 1].argmax() for t in range(size)])
    assert_array_equal(out[3], size // 2)


def test_an_operator_uses_what_it_captures(dev):
    table = np.array([[(a + b) % 5 for b in range(5)] for a in range(5)], u8)

    @kern.group_kernel
    def sums(out, x, modulus):
        t = kern.thread_id()
        out[0, t] = kern.group.scan(i64(x[t]), lambda a, b: (a + b) % modulus)
        out[1, t] = kern.group.scan(x[t], lambda a, b: table[a, b])

    x, out = np.arange(90, dtype=u8) % 5, np.zeros((2, 90), i64)
    sums[1, 90](out, x, 7)
    assert_array_equal(out, [x.cumsum() % 7, x.cumsum() % 5])


@pytest.mark.parametrize("size", [3, 50, 545])
def test_an_operator_sees_only_neighbouring_runs(dev, size):
    source = """if True:
        import kern

        def join(a, b):
            assert a[1] == b[0], "these runs do not meet"
            return a[0], b[1]

        @kern.group_kernel
        def runs(out):
            t = kern.thread_id()
            out[0, t] = kern.group.reduce((t, t + 1), join)[1]
            out[1, t] = kern.group.scan((t, t + 1), join, exclusive=True, identity=(0, 0))[1]
    """
    out = np.zeros((2, size), i64)
    kern.source(source)["runs"][1, size](out)
    assert_array_equal(out, [[size] * size, range(size)])


def test_an_operator_is_bounds_checked(dev):
    @kern.group_kernel
    def stray(out, table):
        out[kern.thread_id()] = kern.group.reduce(kern.thread_id(), lambda a, b: table[a + b])

    with pytest.raises(kern.KernelError, match="out of bounds"):
        stray[1, 64](np.zeros(64, i64), np.arange(10))


@pytest.mark.parametrize("dtype", [u8, i32, u64, f32])
def test_named_operators_know_their_identities(dev, dtype):
    names = ["add", "mul", "min", "max"] + ["and_", "or_", "xor"] * (dtype != f32)
    operators = tuple(getattr(kern, name) for name in names)

    @kern.group_kernel
    def scans(out, x):
        t = kern.thread_id()
        for row, op in enumerate(operators):
            out[row, t] = kern.group.scan(x[t], op, exclusive=True)

    x, out = (np.arange(40) % 3 + 1).astype(dtype), np.zeros((len(names), 40), dtype)
    scans[1, 40](out, x)
    low, high = (-np.inf, np.inf) if dtype == f32 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    ufuncs = [np.add, np.multiply, np.minimum, np.maximum, np.bitwise_and, np.bitwise_or, np.bitwise_xor]
    identities = [0, 1, high, low, -1 if dtype == i32 else high, 0, 0]
    for row, ufunc, identity in zip(out, ufuncs, identities, strict=False):
        np.testing.assert_allclose(row, ufunc.accumulate(np.array([identity, *x[:-1]], dtype), dtype=dtype), 1e-6)


def test_booleans_and_literals_are_counted(dev):
    @kern.group_kernel
    def count(out):
        t = kern.thread_id()
        out[0, t], out[1, t] = kern.group.reduce(t % 3 == 0, kern.add), kern.group.scan(1, kern.add)

    out = np.zeros((2, 70), i64)
    count[1, 70](out)
    assert_array_equal(out, [[24] * 70, range(1, 71)])


@pytest.mark.parametrize("size", [20, 200])
def test_collectives_in_a_loop_reuse_their_memory(dev, size):
    @kern.group_kernel
    def rounds(out, n):
        v = kern.thread_id()
        for r in range(n):
            v = (kern.group.scan(v, kern.add) + kern.group.reduce(v, kern.max) + kern.group.broadcast(v, r)) % 1000
        out[kern.thread_id()] = v

    out, v = np.zeros(size, i64), np.arange(size)
    rounds[1, size](out, 5)
    for r in range(5):
        v = (v.cumsum() + v.max() + v[r]) % 1000
    assert_array_equal(out, v)


def test_shuffles_by_any_distance(dev):
    @kern.group_kernel
    def shuffles(out, d):
        t = kern.thread_id()
        out[t, 0], out[t, 1] = kern.warp.shuffle_up(t, d), kern.warp.shuffle_down(t, d)
        out[t, 2], out[t, 3], out[t, 4] = kern.warp.shuffle_xor(t, d), kern.warp.shuffle(t, d), kern.warp.size()

    out = np.zeros((37, 5), i64)
    for d, wrap in itertools.product([-2, 0, 3, 40, 2**32 + 1, -(2**63)], [int, kern.const]):
        shuffles[1, 37](out, wrap(d))
        w = int(out[0, 4])
        for t, row in enumerate(out[:, :4].tolist()):
            first, lane = t - t % w, t % w
            sources = [lane - d, lane + d, lane ^ d, d]
            assert row == [first + s if 0 <= s < min(w, 37 - first) else t for s in sources], (d, t)


def test_match_compares_bits_of_whole_structs(dev):
    @kern.group_kernel
    def matches(out, x):
        t = kern.thread_id()
        out[t] = kern.warp.match((x[t], t < 6))
        if t == 0:
            out[8] = kern.warp.size()

    x, out = np.array([0, -0.0, np.nan, 0, np.nan, -0.0, 0, 0], f32), np.zeros(9, u64)
    matches[1, 8](out, x)
    *found, w = out.tolist()
    alike = [0b1001, 0b100010, 0b10100, 0b1001, 0b10100, 0b100010, 0b11000000, 0b11000000]
    assert found == [(threads >> (t - t % w)) % (1 << w) for t, threads in enumerate(alike)]


def test_collectives_are_values(dev):
    @kern.group_kernel
    def use(out, scan, barrier):
        barrier()
        out[kern.thread_id()] = scan(op=kern.add, v=i32(2), exclusive=True)

    out = np.zeros(5, i32)
    use[1, 5](out, kern.group.scan, kern.warp.barrier)
    assert_array_equal(out, [0, 2, 4, 6, 8])


@pytest.mark.parametrize("size", [16, 17, 25, 26, 256, 1000, 1024])
def test_warps_of_one_thread_keep_the_order_in_a_slot_each(size):
    """Maps x -> a x + b are composed, which does not commute. The device finds races, also between iterations."""

    def compose(f, g):
        return f[0] * g[0], f[1] * g[0] + g[1]

    @kern.group_kernel
    def compositions(out, x, rounds):
        t = kern.thread_id()
        for r in range(rounds):
            out[0, r, t] = kern.group.reduce((x[r, t], x[r, t] >> 8), compose)[1]
        for r in range(rounds):
            out[1, r, t] = kern.group.scan((x[r, t], x[r, t] >> 8), compose)[1]
        for r in range(rounds):
            out[2, r, t] = kern.group.scan((x[r, t], x[r, t] >> 8), compose, exclusive=True, identity=(1, 0))[1]

    x, out = np.random.default_rng(size).integers(0, 2**32, (2, size), np.uint32) | 1, np.zeros((3, 2, size), np.uint32)
    with kern.device("debug:opencl+shared=32768"):
        compositions[1, size](out, x, 2)
    for r, row in enumerate(x.tolist()):
        want = [b % 2**32 for _, b in itertools.accumulate(((a, a >> 8) for a in row), compose)]
        assert_array_equal(out[:, r], [[want[-1]] * size, want, [0, *want[:-1]]])


@pytest.mark.parametrize("trips", [0, 1, 2])
def test_a_vote_in_a_loop_that_may_make_no_trip(dev, trips):
    @kern.group_kernel
    def keep(out, data, trips):
        t = kern.thread_id()
        a, small = data[t], kern.local(3, i32)
        for _ in range(t % 4, 4 * trips, 4):
            if kern.group.any(a % 50 == 0):
                left = trips
                while left > 0:
                    left -= 1
                    small[a % 3] = a + 7
        out[t] = small[t % 3]

    data, out = np.arange(64, dtype=i32), np.ones(64, i32)
    keep[1, 64](out, data, trips)
    assert_array_equal(out, (data + 7) * (trips > 0))


def test_threads_part_after_an_inner_loop_with_a_vote(dev):
    @kern.group_kernel
    def count(out, trips):
        t = kern.thread_id()
        a, small = i32(t), kern.local(3, i32)
        for _ in range(3):
            left = trips
            while left > 0:
                left -= 1
                if kern.group.any(a % 50 == 0):
                    continue
            for _ in range(t % 4, 4 * (t % 2), 4):
                a += 1
                small[a % 3] = 1
        out[t] = a + small[t % 3]

    t, out = np.arange(100), np.zeros(100, i32)
    count[1, 100](out, 2)
    assert_array_equal(out, t + 4 * (t % 2))


def test_threads_print_between_collectives(dev, capfd):
    @kern.group_kernel
    def tell(x):
        t = kern.thread_id()
        total = kern.group.reduce(x[t], kern.add)
        if t % 2 == 0:
            print(t, "of", total)
        kern.group.barrier()

    tell[1, 4](np.array([0.5, 1, 2, 4], f32))
    assert sorted(capfd.readouterr().out.splitlines()) == ["0 of 7.5", "2 of 7.5"]
