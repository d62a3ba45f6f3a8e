"""Elements of every width side by side in shared and local memory, which Vulkan holds in one array of integers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kern
from kern import f16, f64, i16, i32, i64, u8, u32, u64

SIZE = 48


@pytest.mark.parametrize("counter", [i32, i64])
@pytest.mark.parametrize("dtypes", [(u8,), (u8, i16, bool), (f16, i32, f64)], ids=str)
def test_neighbours_in_one_word_are_written_at_once(dev, dtypes, counter):
    @kern.group_kernel
    def reverse_each(outs, values, total):
        t, counter = kern.thread_id(), kern.shared(1, total.dtype)
        if t == 0:
            counter[0] = 0
        for k in kern.unroll(range(len(values))):
            cells = kern.shared(SIZE, values[k].dtype)
            cells[t] = values[k][t]
            kern.group.barrier()
            outs[k][t] = cells[SIZE - 1 - t]
            kern.atomic.add(counter, 0, t)
        kern.group.barrier()
        if t == 0:
            total[0] = counter[0]

    values = tuple((np.arange(SIZE) * 37 % 11 * 23).astype(dtype) for dtype in dtypes)
    outs, total = tuple(map(np.zeros_like, values)), np.zeros(1, counter)
    reverse_each[1, SIZE](outs, values, total)
    for out, value in zip(outs, values, strict=True):
        assert_array_equal(out, value[::-1])
    assert total[0] == len(dtypes) * sum(range(SIZE))


def test_atomics_of_both_widths_in_one_kernel(dev):
    @kern.group_kernel
    def tally(out, least):
        t, narrow, wide = kern.thread_id(), kern.shared(8, i32), kern.shared(1, u64)
        if t < 8:
            narrow[t] = -1 if t == 3 else 0
        if t == 0:
            wide[0] = 2**64 - 1
        kern.group.barrier()
        kern.atomic.min(wide, 0, u64(2**63 + 5) - u64(t))
        kern.atomic.add(narrow, 0, -t)
        kern.atomic.min(narrow, 1, 7 - t)
        kern.atomic.max(narrow.view(u32), 2, u32(t) << 27)
        kern.atomic.and_(narrow, 3, ~(1 << t % 8))
        kern.atomic.or_(narrow, 4, 1 << t % 5)
        kern.atomic.xor(narrow, 5, t * t)
        kern.atomic.update(narrow, 6, lambda v: v + 3)
        kern.atomic.add(narrow, 7, kern.atomic.exchange(narrow, 7, 1))
        kern.group.barrier()
        if t < 8:
            out[t] = kern.atomic.load(narrow, t)
        if t == 0:
            least[0] = wide[0]

    out, least, t = np.zeros(8, i32), np.zeros(1, u64), np.arange(32)
    tally[1, 32](out, least)
    assert out.tolist() == [-t.sum(), -24, -(1 << 27), -256, 31, np.bitwise_xor.reduce(t * t), 96, 32]
    assert least[0] == 2**63 + 5 - 31


@pytest.mark.parametrize("length", [16, 12000])
def test_bytes_of_a_local_array(dev, length):
    @kern.kernel
    def spell(i, out, length: kern.Const):
        text = kern.local(length, u8)
        text[length - 1 - i] = 255
        text[length - 1 - i] = i + 1
        text[length - 2 - i] = 7
        out[i] = text.view(u32)[(length - 1 - i) // 4]

    out, text = np.zeros(8, u32), np.zeros((8, 16), u8)
    spell[8](out, length)
    i = np.arange(8)
    text[i, 15 - i], text[i, 14 - i] = i + 1, 7
    assert_array_equal(out, text.view(u32)[i, (15 - i) // 4])


def test_warps_meet_different_numbers_of_their_own_barriers(dev):
    @kern.group_kernel
    def count(out):
        for _ in range(kern.warp.id() % 3):
            kern.warp.barrier()
        out[kern.thread_id()] = 1

    out = np.zeros(128, i32)
    count[1, 128](out)
    assert out.all()
