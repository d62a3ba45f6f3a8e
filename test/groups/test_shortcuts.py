"""Shapes of code that the compiler runs in a shorter way than they are written, with the same results and failures."""

import math

import numpy as np
import pytest

import kern


@kern.kernel
def row_sums(row, starts, a, b, out):
    total = 0
    for k in range(starts[row], starts[row + 1]):
        total += a[k] * b[k]
    out[row] = total


def test_a_loop_over_a_row_checks_its_ends(dev):
    a, starts, out = np.arange(40, dtype="i4"), np.array([0, 3, 3, 1, 40, 99, 99, 50], "i4"), np.zeros(7, "i8")
    row_sums[4](starts, a, a, out)
    assert out[:4].tolist() == [5, 0, 0, (a * a).sum()]
    row_sums[2](starts[5:], a, a, out)
    assert out[:2].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("first", "end", "lengths", "index", "length"),
    [(2, 50, (40, 30), 30, 30), (2, 50, (20, 30), 20, 20), (45, 50, (40, 30), 45, 40), (-3, 5, (40, 30), -3, 40)],
)
def test_it_reports_the_first_access_that_fails(dev, first, end, lengths, index, length):
    a, b = (np.ones(count, "i4") for count in lengths)
    with pytest.raises(kern.KernelError, match=rf"index {index} .* {length}\b"):
        row_sums[1](np.array([first, end], "i4"), a, b, np.zeros(1, "i8"))


@pytest.mark.parametrize("length", [0, 5, 32, 33, 100, 128])
def test_a_loop_that_strides_by_a_group(dev, length):
    @kern.group_kernel
    def run(x, out):
        total, last = 0, -1
        for k in range(kern.thread_id(), len(x), kern.group_size()):
            total, last = total * 2 + x[k], k
        out[kern.thread_id()] = total * 1000 + last

    x = np.arange(length) % 7
    run[1, 32](x, out := np.zeros(32, "i8"))
    totals = [sum(v << k for k, v in enumerate(x[t::32][::-1])) for t in range(32)]
    assert out.tolist() == [total * 1000 + max(range(t, length, 32), default=-1) for t, total in enumerate(totals)]


@pytest.mark.parametrize("none", [1e30, math.inf, 2.5])
def test_a_search_whose_misses_give_a_constant(dev, none):
    def distance(x, centre):
        return math.sqrt(x - centre) if x > centre else kern.f32(none)

    def search(x, centres):
        nearest, which = kern.f32(1e30), -1
        for number, centre in enumerate(centres):
            if (found := distance(x, centre)) < nearest:
                nearest, which = found, number
        return which

    @kern.kernel
    def run(i, x, centres, out):
        out[i] = search(x[i], centres)

    x, centres = np.linspace(-40, 60, 200, dtype="f4"), np.array([30, 0, 45, 10], "f4")
    run[200](x, centres, out := np.zeros(200, "i8"))
    assert out.tolist() == [search(value, centres) for value in x]


@pytest.mark.parametrize("exits", [31, 32, 33, 100])
def test_many_exits_in_a_row(dev, exits):
    steps = "".join(f"    v = v * 3 % 101\n    if v == {k}:\n        return {k} + first\n" for k in range(exits))
    text = f"def walk(v):\n    first = v * 1000\n{steps}    return -v\n"
    names = kern.source(f"import kern\n{text}@kern.kernel\ndef run(i, out):\n    out[i] = walk(i)")
    names["run"][101](out := np.zeros(101, "i8"))
    assert out.tolist() == [names["walk"](v) for v in range(101)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_what_only_the_driver_finds_constant(dev, dtype):
    """PoCL's compiler makes poison of these."""

    @kern.kernel
    def run(i, out):
        for k, special in enumerate((math.nan, math.inf, -1e30)):
            x = kern.local(2, out.dtype)
            x[0] = special
            out[k, 0], out[k, 1], out[k, 2], out[k, 3] = (
                kern.rint(x[0]),
                kern.trunc(x[0]),
                kern.floor(x[0]),
                kern.ceil(x[0]),
            )

    run[1](out := np.zeros((3, 4), dtype))
    np.testing.assert_array_equal(out.T, np.array([[math.nan, math.inf, -1e30]] * 4, dtype))


@kern.kernel
def inner_sums(index, grid, out, reach):
    (i, j, k), (depth, height, width) = index, grid.shape
    if 0 < i < depth - 1 and 0 < j < height - 1 and 0 < k < width - 1:
        out[index] = grid[i - 1, j, k] + grid[i, j + 1, k] + grid[i, j, k + reach]
    if not (i < 1 or i >= depth - 1 or j < 1 or j >= height - 1 or k < 1 or k >= width - 1 or k + j > 99):
        out[index] += grid[i + 1, j - 1, k - reach]


def test_a_long_guard(dev):
    grid, out = np.ones((4, 5, 6), "i4"), np.zeros((4, 5, 6), "i4")
    inner_sums[grid.shape](grid, out, 1)
    assert out.sum() == out[1:-1, 1:-1, 1:-1].sum() == 4 * 2 * 3 * 4
    for reach in (2, -2):
        with pytest.raises(kern.KernelError, match="out of bounds"):
            inner_sums[grid.shape](grid, out, reach)


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64, np.int64])
def test_a_remainder_stays_behind_what_rules_out_zero(dev, dtype):
    @kern.kernel
    def run(i, out, x, count):
        for _ in range(count):
            out[i] += x % count
        if count != 0 and i % 2:
            out[i] += x % count

    for count, want in [(0, [0, 0]), (3, [6, 8])]:
        run[2](out := np.zeros(2, dtype), dtype(5), dtype(count))
        assert out.tolist() == want


@pytest.mark.parametrize("turns", [0, 1, 4])
@pytest.mark.parametrize("leaves", [False, True])
def test_a_loop_whose_threads_start_together(dev, turns, leaves):
    def walk(i, x, turns):
        place, total = 1, 0
        for _ in range(turns + i % 2):
            for e in x:
                total += ((e - place) * (e + place) * 3 + place) % 17 ^ i
            if leaves and total % 5 == 0:
                break
            place = total % 11
        return total * 100 + place

    @kern.kernel
    def run(i, x, turns, out):
        out[i] = walk(i, x, turns)

    run[70](x := np.arange(5), turns, out := np.zeros(70, "i8"))
    assert out.tolist() == [walk(i, x, turns) for i in range(70)]
