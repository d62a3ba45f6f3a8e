"""Index kernels in which a GPU's thread takes several indices, to move 128 bits at once."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kern

TYPES = ["u1", "i2", "f2", "f4", "i8", "f8"]


@kern.kernel
def add(i, x, y, out):
    out[i] = kern.typeof(out[i])(x[i]) + y[i]


@pytest.mark.parametrize("source", TYPES)
@pytest.mark.parametrize("target", ["u1", "f2", "i4", "f8"])
def test_elements_of_two_widths(dev, source, target):
    x, y = (np.arange(1003) % 97).astype(source), (np.arange(1003) % 13).astype(target)
    for start, count in [(0, 1003), (0, 3), (16, 32), (1, 1001)]:
        out, part = dev.zeros(1003, target), slice(start, start + count)
        add[count](dev.array(x)[part], dev.array(y)[part], out[part])
        expected = np.zeros_like(y)
        expected[part] = (x.astype(target) + y)[part]
        assert_array_equal(out.numpy(), expected)


@kern.kernel
def look_up(index, table, keys, out, misses):
    key = keys[index]
    if key % 3 == 0:
        kern.atomic.add(misses, 0, 1)
    out[index] = table[key] + table[0] + index[0]


def test_other_accesses_go_index_by_index(dev):
    keys = np.random.default_rng(0).integers(0, 50, (5, 12), np.int32)
    table, out, misses = np.arange(7, 57, dtype=np.int32), dev.zeros(keys.shape, np.int32), dev.zeros(1, np.int32)
    look_up[5, 11](dev.array(table), dev.array(keys), out, misses)
    assert_array_equal(out.numpy()[:, :11], (keys + 14 + np.arange(5)[:, None])[:, :11])
    assert not out.numpy()[:, 11].any()
    assert misses.tolist() == [np.count_nonzero(keys[:, :11] % 3 == 0)]

    keys[2, 6] = 50
    with pytest.raises(kern.KernelError, match="index 50 is out of bounds"):
        look_up[5, 11](table, keys, np.zeros_like(keys), np.zeros(1, np.int32))


@pytest.mark.parametrize("target", ["sm_90", "vulkan"])
def test_these_kernels_are_coarsened(target):
    keys, row = np.zeros((4, 4), np.int32), np.zeros(4, np.int32)
    assert "kern.low.width = 4" in look_up.compile(row, keys, keys, row, target=target, rank=2).ir("map-index-space")
    halves = np.zeros(8, "f2")
    assert "kern.low.width = 8" in add.compile(halves, halves, halves, target=target).ir("map-index-space")
