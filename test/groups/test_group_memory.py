"""Shared and local arrays, windows, asynchronous copies and atomics."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kern
from kern import f16, f32, f64, i32, i64, u8, u32, u64


@pytest.mark.parametrize("n", [3, i32(3), u8(3), u64(3)])
def test_a_shared_shape_follows_from_arguments(dev, n):
    @kern.group_kernel
    def shapes(out, n):
        a = kern.shared((n + 1, len(out)), u8)
        b = kern.shared(max(i64(n) // 2, kern.group_count()) << i64(n), f64)
        c = kern.shared(5 if i64(n) > 2 else 500, i32)
        a[-1, -1], b[-1], c[-1], a[0, 0], b[0], c[0] = 1, 2, 3, 4, 5, 6
        if kern.group_id() == 0:
            out[0], out[1], out[2], out[3] = a.size, len(b), len(c), a[-1, -1] + 10 * b[-1] + 100 * c[-1]

    out = np.zeros(4, i64)
    shapes[2, 1](out, n)
    assert_array_equal(out, [16, 16, 5, 321])


def test_shared_arrays_are_swapped_at_run_time(dev):
    @kern.group_kernel
    def sums(out):
        t, step = kern.thread_id(), 1
        old, new = kern.shared(100, i32), kern.shared(100, i32)
        old[t] = t
        while step < 100:
            kern.group.barrier()
            new[t] = old[t] + (old[t - step] if t >= step else 0)
            old, new, step = new, old, 2 * step
        out[t] = old[t]

    out = np.zeros(100, i32)
    sums[1, 100](out)
    assert_array_equal(out, np.arange(100).cumsum())


@pytest.mark.parametrize("size", [8, "largest"])
def test_a_large_local_array_lasts_across_a_barrier(dev, size):
    @kern.group_kernel
    def hoard(out, count: kern.Const):
        t, mine = kern.thread_id(), kern.local(count, i64)
        mine[count - 1 - t] = t + 1
        mine.view(u8)[8 * t + 1] = 1
        kern.group.barrier()
        out[t] = mine[count - 1 - t] + mine[t] + mine[t + 1]

    count = min(dev.local_bytes, 32 << 10) // 8
    size = min(dev.max_group_size, count // 2 - 1) if size == "largest" else size
    out = np.zeros(size, i64)
    hoard[1, size](out, count)
    assert_array_equal(out, np.arange(size) + 257)


def test_a_step_that_would_overflow_ends_the_loop(dev):
    @kern.kernel
    def count(i, out, stop):
        for j in range(stop - 10 + i, stop, 4):
            out[i] += stop - j

    out = np.zeros(11, i64)
    count[11](out, 2**63 - 1)
    assert_array_equal(out, [sum(range(10 - i, 0, -4)) for i in range(11)])


@pytest.mark.parametrize("dtype", [u8, f16, f32, i64])
@pytest.mark.parametrize("view", [np.s_[:256], np.s_[1:257], np.s_[::2]], ids=["aligned", "shifted", "strided"])
def test_vectors_and_copies_at_any_alignment(dev, dtype, view):
    @kern.group_kernel(occupancy=2)
    def reverse(out, x):
        t, tile = kern.thread_id(), kern.shared(256, x.dtype)
        kern.prefetch(x, 8 * t + 200)
        kern.copy_async(tile, 8 * t, x, 8 * t, 8)
        kern.wait_copies()
        kern.group.barrier()
        kern.store_vector(out, 8 * t, kern.load_vector(tile, 248 - 8 * t, 8)[::-1])

    x, out = np.arange(512).astype(dtype), dev.zeros(512, dtype)
    reverse[1, 32](out[view], dev.array(x)[view])
    want = np.zeros(512, dtype)
    want[view] = x[view][::-1]
    assert_array_equal(out.numpy(), want)


def test_vectors_of_rows_and_of_structs_in_an_index_kernel(dev):
    @kern.kernel
    def gather(i, out, m, pairs):
        p, q = kern.load_vector(pairs, i, 2)
        kern.store_vector(out, (i, 1), (sum(kern.load_vector(m, (i, i), 3)), p.a + q.b))

    m, out = np.arange(40, dtype=f32).reshape(5, 8), np.zeros((5, 3), i32)
    gather[5](out, m, np.array([(n, 10 * n) for n in range(6)], [("a", u8), ("b", i32)]))
    assert_array_equal(out, [[0, m[i, i : i + 3].sum(), 11 * i + 10] for i in range(5)])


@pytest.mark.parametrize(("at", "index"), [(7, 10), (-1, -1), (2**63 - 2, 2**63 - 2)])
def test_all_of_a_vector_must_be_in_bounds(dev, at, index):
    @kern.kernel
    def stray(i, a, at):
        kern.store_vector(a, at, (1, 2, 3, 4))

    memory = np.zeros(20, i32)
    with pytest.raises(kern.KernelError, match=f"index {index} "):
        stray[1](memory[4:14], at)
    assert not memory.any()


@pytest.mark.parametrize("dtype", [i32, u32, i64, u64])
def test_some_lanes_change_one_element(dev, dtype):
    @kern.kernel
    def change(i, cells, x):
        if i % 5 == 2:
            kern.atomic.add(cells, 0, x[i])
            kern.atomic.sub(cells, 1, x[i])
            kern.atomic.min(cells, 2, x[i] | 1)
            kern.atomic.max(cells, 3, x[i] | 1)
            kern.atomic.and_(cells, 4, x[i] | 9)

    x = np.random.default_rng(1).integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 99, dtype)
    taken = x[2::5]
    cells = np.array([0, 0, taken[0] | 1, taken[0] | 1, taken[0] | 9], dtype)
    change[99](cells, x)
    total, odd = taken.sum(dtype=dtype, keepdims=True), taken | 1
    assert_array_equal(cells, np.array([*total, *-total, odd.min(), odd.max(), np.bitwise_and.reduce(taken | 9)]))


def test_float_atomics_keep_subnormals_and_the_sign_of_zero(dev):
    @kern.kernel
    def change(i, cells, x):
        kern.atomic.add(cells, 0, x[0])
        kern.atomic.add(cells, 1, x[1])
        kern.atomic.min(cells, 2, -x[1])
        kern.atomic.max(cells, 3, x[1])

    tiny = np.finfo(f32).smallest_subnormal if dev.supports("subnormals") else np.finfo(f32).tiny
    cells = np.array([0, tiny, 0, -0.0], f32)
    change[40](cells, np.array([tiny, 0], f32))
    assert cells.tobytes() == np.array([40 * tiny, tiny, -0.0, 0], f32).tobytes()


def test_a_read_only_array_takes_an_atomic_load_alone(dev):
    @kern.kernel
    def touch(i, out, a, action: kern.Const):
        out[i] = kern.atomic.load(a, i) if action == "load" else kern.atomic.add(a, i, 1)

    frozen, out = np.frombuffer(np.arange(3, dtype=i32).tobytes(), i32), np.zeros(3, i32)
    touch[3](out, frozen, "load")
    assert_array_equal(out, [0, 1, 2])
    with pytest.raises(kern.LaunchError):
        touch[3](out, frozen, "add")


def test_an_item_of_an_array_field_is_read_alone(dev):
    """The debug device would see a race if a thread read the whole field."""

    @kern.kernel
    def bump(i, items):
        before = items[0].grid[i // 3]  # A copy of a row that no thread writes.
        items[0].cells[i] = items[0].cells[i] + items[1].grid[i // 3][i % 3] + before[1]
        items[1].grid[i // 3][i % 3] = items[1].grid[i // 3, i % 3] * 2

    items = np.zeros(2, [("cells", i32, (6,)), ("grid", i32, (2, 3))])
    items["grid"] = np.arange(12).reshape(2, 2, 3)
    bump[6](items)
    assert items["cells"][0].tolist() == [7, 8, 9, 13, 14, 15]
    assert items["grid"][1].ravel().tolist() == [12, 14, 16, 18, 20, 22]


def test_warps_that_take_turns_read_different_values_from_one_element(dev):
    """No thread races, though the element changes between the loads of one line."""

    @kern.group_kernel
    def take_turns(out, lock, counter):
        leads = kern.warp.lane() == 0
        while leads and kern.atomic.exchange(lock, 0, 1, order="acquire"):
            pass
        kern.warp.barrier()
        turn = counter[0]
        kern.warp.barrier()
        if leads:
            counter[0] = turn + 1
            kern.atomic.store(lock, 0, 0, order="release")
        kern.group.barrier()
        if leads:
            out[turn] += 1

    if not dev.supports("forward_progress"):
        pytest.skip("locks need forward progress")
    out, counter = np.zeros(128, i32), np.zeros(1, i32)
    take_turns[1, 128](out, np.zeros(1, i32), counter)
    assert counter[0] > 1
    assert_array_equal(out, np.arange(128) < counter[0])


def test_each_thread_keeps_its_own_choice_of_array_across_a_barrier(dev):
    @kern.group_kernel
    def choose(out, a, b, odd):
        t = kern.thread_id()
        mine = a if odd[t] else b
        kern.group.barrier()
        out[t] = mine[t]

    out, a, odd = np.zeros(100, i32), np.arange(100, dtype=i32), np.arange(100) % 2
    choose[1, 100](out, a, -a, odd)
    assert_array_equal(out, np.where(odd, a, -a))
