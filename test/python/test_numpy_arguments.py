"""NumPy arrays as arguments: any layout, byte order and alignment, used in place or copied to the device and back."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import kern

same = np.testing.assert_array_equal


@kern.kernel
def increment(i, a):
    a[i] += 1


@kern.kernel
def forward(i, target, source):
    for j in range(len(target)):
        target[j] = source[j] + 1


def misaligned(values, dtype):
    array = np.zeros(np.size(values) * np.dtype(dtype).itemsize + 1, "u1")[1:].view(dtype).reshape(np.shape(values))
    array[...] = values
    return array


@pytest.mark.parametrize("dtype", ["<i4", ">i4", ">f8", ">f2"])
@pytest.mark.parametrize("make", [np.array, misaligned])
@pytest.mark.parametrize(
    "view", [lambda m: m, lambda m: m.T, lambda m: m[::-2, 1:], lambda m: m[:, 2], lambda m: m[:0]], ids=range(5)
)
def test_a_write_reaches_the_view_alone(any_device, dtype, make, view):
    want = np.arange(250, 270).reshape(5, 4)
    got = make(want, dtype)
    increment[view(got).shape](view(got))
    view(want)[...] += 1
    same(got, want)


@pytest.mark.parametrize("dtype", ["<i4", ">i4"])
@pytest.mark.parametrize("make", [np.array, misaligned])
def test_arguments_that_alias_still_do(any_device, dtype, make):
    a = make([250] + [0] * 20, dtype)
    forward[1](a[2::2], a[:-1:2])
    same(a[::2], range(250, 261))
    assert not a[1::2].any()
    a = make(range(6), dtype)
    forward[1](a, a[::-1])
    same(a, [6, 5, 4, 5, 6, 7])
    forward[1](a, a[:])
    same(a, [7, 6, 5, 6, 7, 8])


def test_two_arguments_that_alias_through_a_third(any_device):
    @kern.kernel
    def spread(i, left, right, whole):
        whole[0], whole[3] = 1, 2
        whole[1] = left[0] * 10 + right[1]

    a = np.zeros(4, ">i8")
    spread[1](a[:2], a[2:], a)
    same(a, [1, 12, 0, 2])


@pytest.mark.parametrize("dtype", ["<i4", ">i4"])
def test_an_array_whose_elements_overlap(any_device, dtype):
    @kern.kernel
    def count(i, windows):
        for row in windows:
            for j in range(len(row)):
                row[j] += 1

    a = np.zeros(5, dtype)
    count[1](as_strided(a, (3, 3), (4, 4)))
    same(a, [1, 2, 3, 2, 1])
    count[1](as_strided(a, (2, 4), (4, 0)))
    same(a, [5, 6, 3, 2, 1])


def test_a_huge_broadcast_array_is_not_spread_out(any_device):
    out = np.zeros(3, "i4")
    forward[1](out, np.broadcast_to(np.array(41, ">i4"), 2**50))
    same(out, 42)


def test_byte_order_by_field(any_device):
    @kern.kernel
    def edit(i, items, big, step):
        items[i].big += step.big
        items[i].cells[1] = big[i] + step.cells[1]

    items = np.array([(1, 256, [3, 4]), (5, 512, [7, 8])], [("tag", "u1"), ("big", ">i4"), ("cells", ">u2", 2)])
    edit[2](items, items["big"], items[0].copy())
    assert (items["tag"].tolist(), items["big"].tolist()) == ([1, 5], [512, 768])
    same(items["cells"], [[3, 516], [7, 772]])


def test_a_view_of_some_fields_spares_the_others(any_device):
    @kern.kernel
    def edit(i, ends, middle):
        ends[i].x, middle[i] = ends[i].z, 9

    for order in "<>":
        items = np.array([(1, 2, 3)] * 2, [(name, order + "i4") for name in "xyz"])
        edit[2](items[["x", "z"]], items["y"])
        assert items.tolist() == [(3, 9, 3)] * 2


def test_one_memory_in_two_byte_orders_is_refused_only_if_written(any_device):
    @kern.kernel
    def add(i, out, a, b):
        out[i] = a[i] + b[i]

    a, out = np.array([1, 2], ">i2"), np.zeros(2, "i2")
    add[2](out, a, a.view("<i2"))
    same(out, [257, 514])
    with pytest.raises(kern.LaunchError, match="byte order"):
        forward[1](a, a.view("<i2"))
    same(a, [1, 2])


@pytest.mark.parametrize("dtype", ["<i4", ">i4"])
def test_a_read_only_array_is_not_written(any_device, dtype):
    frozen, out = np.frombuffer(bytes(8), dtype), np.zeros(2, dtype)
    forward[1](out, frozen)
    same(out, 1)
    with pytest.raises(kern.LaunchError, match="`target`.*read-only"):
        forward[1](frozen, out)


def test_subclasses_are_arrays(any_device, tmp_path):
    mapped = np.memmap(tmp_path / "data", "i4", "w+", shape=3)
    increment[3](mapped)
    same(mapped, 1)
    with pytest.raises(kern.LaunchError, match="mask"):
        increment[3](np.ma.array(np.zeros(3, "i4")))


def test_the_launch_follows_queued_work_and_raises_its_own_failure(any_device):
    there, here = any_device.zeros(3, "i4"), np.zeros(3, "i4")
    with any_device.stream():
        increment[3](there)
        forward[1](here, there)
        same(here, 2)
        with pytest.raises(kern.KernelError):
            increment[4](here)


@pytest.mark.parametrize("dtype", ["c8", "M8[s]", "g", "S2", "O", "V4", [("name", "U3")]])
def test_other_element_types_are_refused(dtype):
    with pytest.raises(kern.LaunchError, match="`a` is an array of"):
        increment[1](np.zeros(1, dtype))
