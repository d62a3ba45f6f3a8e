"""Views, local arrays and index spaces."""

import itertools

import numpy as np
import pytest

from harness import f16, f32, f64, i16, i32, i64, same, short_name, u8

# Each is a view of `m`, which is 4 by 6, and may use `k`, which is 2 at run time.
DERIVED = [
    "m[k]",
    "m[-1][::-1]",
    "m[:, k]",
    "m[1:, -2]",
    "m[k, 1::k]",
    "m[::-1, k:][1:3, ::-2]",
    "m[-k:, :-k]",
    "m[k:99, -99:k]",
    "m[k:1]",
    "m.T",
    "m.T[k:, k]",
    "m.reshape(-1)[5:20:k]",
    "m.reshape(k, -1, 3)[1, :, k]",
    "m.reshape((3, k, 4)).T[k]",
    "m[1:3].reshape(3, 4)",
    "m.reshape(24)[::k].reshape(k, 6)",
    "m.view(i16)[k, 1::3]",
    "m[1:].view(i64)",
    "m[k] if k > 1 else m[:, 0]",
]


@pytest.mark.parametrize("expression", DERIVED)
def test_a_derived_view_reads_and_writes_what_numpys_does(dev, expression):
    module = dev.module(f"""
        def visit(view, seen, count):
            for j in range(len(view)):
                if view.ndim > 1:
                    count = visit(view[j], seen, count)
                else:
                    seen[count] = view[j]
                    count += 1
                    view[j] += 100 * count
            return count

        @kern.kernel
        def derive(i, m, k, facts, seen):
            view = {expression}
            facts[0], facts[1], facts[2] = view.ndim, view.size, visit(view, seen, 0)
            for axis, extent in enumerate(view.shape):
                facts[3 + axis] = extent
    """)
    m, facts, seen = np.arange(24, dtype=i32).reshape(4, 6), np.zeros(5, i64), np.zeros(24, i64)
    want = m.copy()
    module.run("derive", 1, m, 2, facts, seen)
    view = eval(expression, {"m": want, "k": 2, "i16": i16, "i64": i64})
    same(facts[: 3 + view.ndim], [view.ndim, view.size, view.size, *view.shape])
    same(seen[: view.size], view.ravel().astype(i64))
    view += 100 * np.arange(1, view.size + 1, dtype=view.dtype).reshape(view.shape)
    same(m, want)


def test_slices_clamp_as_in_python(dev):
    helper = """
        def digest(view):
            code = len(view)
            for item in view:
                code = code * 10 + item
            return code

        def five():
            a = kern.local(5, i32)
            for j in range(5):
                a[j] = j + 1
            return a
    """
    bounds = [-(2**63), -6, -5, -2, -1, 0, 1, 4, 5, 6, 2**63 - 1]
    start, stop, step = np.array(list(itertools.product(bounds, bounds, [-(2**63), -3, -1, 1, 2, 7, 2**63 - 1]))).T
    forms = ["start:stop:step", "start::step", ":stop:step", "::step", "start:stop", "start:", ":stop", "start:stop:-1"]
    got = dev.evaluate([f"digest(five()[{form}])" for form in forms], i64, helper, start=start, stop=stop, step=step)
    for row, form in zip(got, forms, strict=True):
        sliced = eval(f"lambda start, stop, step: '12345'[{form}]")
        want = [int(f"{len(text)}{text}") for text in map(sliced, start.tolist(), stop.tolist(), step.tolist())]
        same(row, want, form, start=start, stop=stop, step=step)


def row_statistics(row, weights):
    total = 0
    for j, (value, weight) in enumerate(zip(reversed(row), weights)):
        total += (j + 1) * value * weight
    return total, sum(row[1:]), min(row), max(row[::2]), 4 in row, any(row), all(row), row[-2]


def test_iterating_over_views(dev):
    module = dev.module(
        row_statistics,
        """
        @kern.kernel
        def rows(i, out, cube, weights):
            for j, row in enumerate(cube[i]):
                for k, result in enumerate(row_statistics(row, weights[i % 3 :])):
                    out[i, j, k] = result
        """,
    )
    cube, weights = np.random.default_rng(0).integers(-1, 5, (21, 2, 4)), np.array([5, -3, 2, 7, 1])
    cube[3] = 0
    out = np.zeros((21, 2, 8), i64)
    module.run("rows", 21, out, cube, weights)
    same(out, [[row_statistics(row, weights[i % 3 :]) for row in cube[i]] for i in range(21)])


def test_ranks_zero_and_eight(dev):
    module = dev.module("""
        @kern.kernel
        def corners(i, single, deep):
            at = (1, 0, 2, 0, 1, 1, 0, 2)
            single[()] += deep[at] + 1000 * single.ndim + 10000 * single.size
            deep[at] = -1
            deep.T[1][0, 1, 1, 0, 2, 0, -2] = -2
    """)
    single, deep = np.array(7, i32), np.arange(2 * 3 * 2 * 2 * 3, dtype=i32).reshape(2, 1, 3, 1, 2, 2, 1, 3)
    want, at = deep.copy(), (1, 0, 2, 0, 1, 1, 0, 2)
    module.run("corners", 1, single, deep)
    same(single, 10007 + want[at])
    want[at], want.T[1][0, 1, 1, 0, 2, 0, -2] = -1, -2
    same(deep, want)


@pytest.mark.parametrize("dtype", [bool, u8, f16, f32, f64], ids=short_name)
def test_access_patterns_touch_only_their_elements(dev, dtype):
    module = dev.module("""
        @kern.kernel
        def move(i, out, x, order, n):
            out[0, i + 1] = x[i + 3]
            out[1, n - 1 - i] = x[i]
            out[2, 2 * i] = x[3 * i]
            out[3, order[i]] = x[order[n - 1 - i]]
            out[4, i] = x[5]
            out[5, 1::2][i] = x[::-1][i]
            if i % 3 == 0:
                out[6, i] = x[i // 2]
    """)
    n, rng = 83, np.random.default_rng(0)
    x, order, i = rng.integers(0, 2 if dtype is bool else 200, 3 * n).astype(dtype), rng.permutation(n), np.arange(n)
    out = rng.integers(0, 2, (7, 2 * n + 1)).astype(dtype)
    want = out.copy()
    module.run("move", n, out, x, order, n)
    want[0, i + 1], want[1, n - 1 - i], want[2, 2 * i], want[3, order] = x[i + 3], x[i], x[3 * i], x[order[::-1]]
    want[4, i], want[5, 2 * i + 1], want[6, i[::3]] = x[5], x[::-1][i], x[i[::3] // 2]
    same(out, want)


def test_indices_of_narrow_types_wrap_before_they_are_used(dev):
    module = dev.module("""
        @kern.kernel
        def wrap(i, out, x):
            out[i] = x[u8(i) + 250]
            out[i] += 1000 * x[i64(i8(i + 120)) + 128] + 1000000 * x[u64(i) % 7]
    """)
    out, i = np.zeros(300, i64), np.arange(300)
    module.run("wrap", 300, out, np.arange(256))
    same(out, (i + 250) % 256 + 1000 * ((i + 248) % 256) + 1000000 * (i % 7))


def test_arguments_may_overlap(dev):
    module = dev.module("""
        @kern.kernel
        def shuffle(i, out, a, b):
            a[i, 0] = 1
            b[i, 0] = 2
            out[i] = a[i, 0]
            for j in range(1, 20):
                a[i, j] = b[i, j - 1] + 1
            b.view(f32)[i, 0] = 1
            out[i] += a[i, 0]
    """)
    out, a = np.zeros(37, i32), np.zeros((37, 20), i32)
    module.run("shuffle", 37, out, a, a)
    one = f32(1).view(i32)
    same(out, [one + 2] * 37)
    same(a, [[one, *range(3, 22)]] * 37)


def test_local_arrays(dev):
    module = dev.module("""
        def insertion_sort(a):
            for j in range(1, len(a)):
                while j > 0 and a[j - 1] > a[j]:
                    a[j - 1], a[j] = a[j], a[j - 1]
                    j -= 1

        def tally(value):
            counts = kern.local(shape=(2, 3), dtype=u8)
            counts[value % 2, value % 3] += 1
            return sum(counts.reshape(6)) + 10 * counts.T[1, 0]

        @kern.kernel
        def sort_rows(i, rows, tallies):
            scratch = kern.local(9, rows.dtype)
            count = i % 10
            for j in range(count):
                scratch[j] = rows[i, j]
                tallies[i] += tally(rows[i, j])
            insertion_sort(scratch[:count])
            for j, value in enumerate(scratch):
                rows[i, j] = value
    """)
    rows, tallies = np.random.default_rng(0).integers(1, 99, (131, 9), i16), np.zeros(131, i32)
    used = [row[: i % 10] for i, row in enumerate(rows.tolist())]
    module.run("sort_rows", 131, rows, tallies)
    same(rows, [sorted(row) + [0] * (9 - len(row)) for row in used])
    same(tallies, [sum(1 + 10 * (value % 6 == 4) for value in row) for row in used])


SPACES = [(1,), (7,), (16,), (33,), (1023,), (100_003,), (1, 1), (3, 65), (67, 3), (70_001, 1), (5, 1, 19), (2, 33, 2)]
SPACES += [(66_000, 1, 2), (1, 66_000, 1)]


@pytest.mark.parametrize("extents", SPACES, ids=str)
def test_each_index_runs_once(dev, extents):
    module = dev.module("""
        @kern.kernel
        def stamp(index, out):
            code = 1
            for position in index if out.ndim > 1 else (index,):
                code = code * 2**20 + position
            out[index] += code
    """)
    out = np.zeros([n + 1 for n in extents], i64)
    want = out.copy()
    module.run("stamp", extents, out)
    want[tuple(map(slice, extents))] = sum(x << 20 * n for n, x in enumerate([*np.indices(extents)[::-1], 1]))
    same(out, want)


@pytest.mark.parametrize("extents", [(0,), (4, 0), (0, 2**40), (3, 0, 3)], ids=str)
def test_an_empty_index_space_runs_nothing(dev, extents):
    out = np.zeros(1, i32)
    dev.module("@kern.kernel\ndef touch(index, out): out[0] = 1").run("touch", extents, out)
    same(out, [0])


def test_empty_arrays_have_shapes(dev):
    module = dev.module("""
        @kern.kernel
        def measure(i, out, a):
            out[0], out[1], out[2], out[3] = len(a), a.shape[-1], a.size, len(a[2]) + sum(a[1]) + len(a[::-1].T)
    """)
    out = np.full(4, -1)
    module.run("measure", 1, out, np.zeros((3, 0), i32))
    same(out, [3, 0, 0, 0])


def test_indices_past_31_bits(dev):
    if dev.kind == "debug":
        pytest.skip("too large for the debug device")
    module = dev.module("""
        @kern.kernel
        def tail(i, out):
            if i >= 2**31 - 3:
                out[i - (2**31 - 3)] = i
    """)
    out = np.zeros(8, i64)
    module.run("tail", 2**31 + 5, out)
    same(out, np.arange(2**31 - 3, 2**31 + 5))


@pytest.mark.parametrize("options", ["", "checks=False", "group_size=1", "group_size=96", "fast_math=True"])
def test_options_change_no_exact_result(dev, options):
    module = dev.module(f"""
        @kern.kernel({options})
        def stencil(index, out, m):
            y, x = index
            if 0 < y < len(m) - 1 and 0 < x < m.shape[1] - 1:
                out[y, x] = m[y - 1, x] + m[y + 1, x] + m[y, x - 1] + m[y, x + 1] - 4 * m[index]
    """)
    m = np.random.default_rng(0).integers(0, 99, (23, 41)).astype(f32)
    out, want = np.zeros_like(m), np.zeros_like(m)
    module.run("stencil", m.shape, out, m)
    want[1:-1, 1:-1] = m[:-2, 1:-1] + m[2:, 1:-1] + m[1:-1, :-2] + m[1:-1, 2:] - 4 * m[1:-1, 1:-1]
    same(out + 0, want)
