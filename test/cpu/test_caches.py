"""Arrays that are large enough to be prefetched, or written past the caches, give what small ones do."""

import ctypes
import mmap

import numpy as np
import pytest

import kern

MIB = 2**20


def at_end_of_memory(values):
    """A copy whose next page cannot be read."""
    pages = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, pages + mmap.PAGESIZE), np.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + pages), mmap.PAGESIZE, 0) == 0
    copy = memory[pages - values.nbytes : pages].view(values.dtype)
    copy[:] = values
    return copy


def assembly(kernel, *arguments, **options):
    return kernel.compile(*arguments, target="x86-64-v3", **options).code


@kern.kernel
def number(i, out):
    out[i] = i


@pytest.mark.parametrize("dtype", ["u1", "f4", "i8"])
@pytest.mark.parametrize("first", [0, 1, 16])
def test_streaming_stores_stay_within_the_array(dtype, first):
    whole = np.full(33 * MIB // np.dtype(dtype).itemsize, 7, dtype)
    out = whole[first:-3]
    number[len(out)](out)
    assert np.array_equal(out, np.arange(len(out)).astype(dtype))
    assert (whole[:first] == 7).all() and (whole[-3:] == 7).all()


def test_only_an_array_that_is_not_read_is_streamed():
    @kern.kernel
    def double(i, x):
        x[i] *= 2

    x = np.zeros(1, "f4")
    assert "movnt" in assembly(number, x)
    assert "movnt" not in assembly(double, x) and "prefetch" in assembly(double, x)


def test_groups_stream_rows():
    @kern.group_kernel
    def copy(x, out):
        out[kern.global_id(0), kern.global_id(1)] = x[kern.global_id(0), kern.global_id(1)]

    x = np.arange(9 * MIB, dtype="i4").reshape(-1, 1024)
    copy[(len(x) // 2, 16), (2, 64)](x, out := np.zeros_like(x))
    assert np.array_equal(out, x)


@kern.kernel
def gather(i, table, places, out):
    out[i] = table[places[i]]


@pytest.mark.parametrize("count", [1, 63, 64, 65, 1000])
def test_looking_ahead_reads_nothing_past_the_indices(count):
    table = np.arange(3 * MIB, dtype="i4")
    places = at_end_of_memory(np.random.default_rng(count).integers(0, len(table), count))
    gather[count](table, places, out := np.zeros(count, "i4"))
    assert np.array_equal(out, places)
    assert "prefetch" in assembly(gather, table, places, out)


def test_a_wild_index_of_a_thread_that_is_not_launched_is_no_failure():
    table, places, out = np.arange(3 * MIB, dtype="i4"), np.full(500, -(2**61)), np.zeros(500, "i4")
    places[:100] = 5
    gather[100](table, places, out)
    assert out.sum() == 500
    with pytest.raises(kern.KernelError, match=str(-(2**61))):
        gather[101](table, places, out)


@pytest.mark.parametrize("count", [0, 1000])
def test_looking_ahead_does_not_divide_by_zero(count):
    @kern.kernel
    def look_up(i, table, keys, count, out):
        out[i] = table[keys[i] % count] if count != 0 else -1

    table, keys = np.arange(3 * MIB, dtype="i4"), np.arange(900, 1200, dtype="u4")
    look_up[300](table, keys, np.uint32(count), out := np.zeros(300, "i4"))
    assert (out == (keys % count if count else -1)).all()


def test_stores_that_an_atomic_releases_are_not_streamed():
    @kern.kernel
    def publish(i, data, flags):
        data[i] = 1
        kern.atomic.store(flags, i, 1, order="release")

    assert "movnt" not in assembly(publish, np.zeros(1, "f4"), np.zeros(1, "i4"))


@pytest.mark.parametrize("gap", [1, 2])
def test_rows_of_a_sparse_matrix(gap):
    @kern.kernel
    def run(row, starts, places, x, out):
        for k in range(starts[row], starts[row + gap]):
            out[row] += x[places[k]]

    places, x = at_end_of_memory(np.arange(3 * MIB, dtype="i4") % 100), np.arange(100)
    starts = at_end_of_memory(len(places) - np.arange(0, 2000, 10, dtype="i4")[::-1])
    run[len(starts) - gap](starts, places, x, out := np.zeros(len(starts) - gap, "i8"))
    assert out.tolist() == [places[first:end].sum() for first, end in zip(starts, starts[gap:])]
