"""Kernels that single out one way in which the compiler could go wrong."""

import numpy as np

from harness import f32, i64, same, u8, u64


def test_a_store_through_a_chosen_array_is_seen_by_later_loads(dev):
    module = dev.module("""
        @kern.kernel
        def chase(i, out, a, b, first, n):
            v = a if first[i] else b
            total = 0
            for j in range(n):
                total += a[0]
                v[0] = j + 1
            out[i] = total
    """)
    out = np.zeros(1, i64)
    module.run("chase", 1, out, np.zeros(1, i64), np.zeros(1, i64), np.ones(1, bool), 5)
    same(out, np.array([10]))


def test_an_index_whose_sums_share_their_terms(dev):
    module = dev.module("""
        @kern.kernel
        def look_up(i, out, table, seeds):
            a, b = seeds[i], seeds[i]
            for j in kern.unroll(range(60)):
                a, b = b, a + b
            out[i] = table[b]
    """)
    out = np.zeros(20, u8)
    module.run("look_up", 20, out, np.array([7], u8), np.zeros(20, i64))
    same(out, np.full(20, 7, u8))


def test_a_literal_that_no_common_type_holds_is_refused(dev):
    module = dev.module("""
        @kern.kernel
        def choose(i, out, x):
            out[i] = x[i] if x[i] > 0 else -1  # here
    """)
    said = module.error("choose", 1, np.zeros(1), np.array([2**63 + 2048], u64))
    assert module.place("here") in said and "-1 does not fit" in said


def test_weak_floats_that_are_only_chosen_need_no_f64(dev):
    module = dev.module("""
        WEIGHTS = (0.1, 0.2, 0.3, 0.4, 0.5)

        def scaled(factor, v):
            return factor * v

        @kern.kernel
        def weigh(i, out, x, gain):
            s = gain
            for j in range(i):
                if x[j] > 2:
                    s = 0.7
            out[0, i], out[1, i], out[2, i] = x[i] * WEIGHTS[i % 5], scaled(float(i), x[i]), x[i] * s
    """)
    x, out = np.arange(1, 8, dtype=f32), np.zeros((3, 7), f32)
    module.run("weigh", 7, out, x, 0.9)
    factors = [[0.1, 0.2, 0.3, 0.4, 0.5, 0.1, 0.2], range(7), [0.9] * 3 + [0.7] * 4]
    same(out, np.array(factors, f32) * x)
    assert "f64" not in module.ptx("weigh", 1, out, x, 0.9)


def test_a_tuple_that_an_earlier_iteration_assigned(dev):
    module = dev.module("""
        @kern.kernel
        def previous(i, out):
            for j in range(i):
                if j > 0:
                    out[0, i] += before[0] * before[1]
                before = (j, 2)
                never_set += j
            out[1, i] = never_set
    """)
    out = np.zeros((2, 5), i64)
    module.run("previous", 5, out)
    same(out, np.array([[0, 0, 0, 2, 6], [0, 0, 1, 3, 6]]))


def test_a_sum_takes_the_type_that_its_terms_end_up_with(dev):
    module = dev.module("""
        @kern.kernel
        def moments(i, out, x):
            s, u = 0.0, 0.0
            for j in range(len(x)):
                u = u + s * j
                s += x[j]
            out[0], out[1] = u, isinstance(u, f32)
    """)
    out = np.zeros(2, f32)
    module.run("moments", 1, out, np.array([1, 2, 3], f32))
    same(out, np.array([7, 1], f32))


def test_known_values_that_would_fail_behind_a_guard(dev):
    module = dev.module("""
        def share(n, d):
            if d == 0:
                raise ValueError("nobody to share with")  # share
            return n // d

        @kern.kernel
        def guarded(i, out, n):
            d, items = 0, (4, 5, 6)
            if n > 5:
                out[i] = share(n, d)
            for j in kern.unroll(range(4)):
                if j < n:
                    out[i] += items[j]  # item
    """)
    out = np.zeros(1, i64)
    module.run("guarded", 1, out, 3)
    same(out, np.array([15]))
    assert module.place("item") in module.error("guarded", 1, out, 4)
    assert module.place("share") in module.error("guarded", 1, out, 6)
