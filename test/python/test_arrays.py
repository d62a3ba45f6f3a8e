"""Device arrays against NumPy, in place on the CPU and through the copies that other devices need."""

import copy
import gc
import itertools
import pickle

import numpy as np
import pytest

import kern

TYPES = ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8"]
RECORD = np.dtype([("tag", "u1"), ("cells", "i4", (3,)), ("weight", "f8")], align=True)


def same(got, want):
    np.testing.assert_array_equal(got.numpy() if isinstance(got, kern.Array) else got, want, strict=True)


def numbers(*shape, dtype="i4"):
    return np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)


VIEWS = {
    "slices": lambda a: a[1:, ::-2, 1:99],
    "ellipsis": lambda a: a[..., 2],
    "new-axis": lambda a: a[None, 1, :, None],
    "element": lambda a: a[1, -1, 2, ...],
    "numpy-index": lambda a: a[np.uint8(1), np.int64(2)],
    "empty": lambda a: a[:, 2:1],
    "transposed": lambda a: a.transpose(1, 2, 0),
    "reshaped": lambda a: a[::-1].reshape(2, -1),
    "bytes": lambda a: a[:, ::2].view("u1")[..., 1::3],
    "misaligned": lambda a: a.reshape(-1).view("u1")[1:41].view("i4"),
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_reads_and_writes_what_numpys_does(any_device, name):
    want = numbers(2, 3, 4)
    base = any_device.array(want)
    view, wanted = VIEWS[name](base), VIEWS[name](want)
    assert (view.shape, view.ndim, view.size, view.nbytes) == (wanted.shape, wanted.ndim, wanted.size, wanted.nbytes)
    same(view, wanted)
    same(view.copy(), wanted)
    view[...] = wanted[...] = wanted + 100
    same(base, want)
    view.fill(7)
    wanted.fill(7)
    same(base, want)


@pytest.mark.parametrize("rank", [4, 8])
def test_copies_of_views_whose_axes_cannot_be_joined(any_device, rank):
    want = numbers(*(3, 2) * (rank // 2))
    same(any_device.array(want).T, want.T)
    same(any_device.array(want).T.astype("f4"), want.T.astype("f4"))
    wide = numbers(*[2] * rank, 3).view("i4,i4,i4")[..., 0]
    same(any_device.array(wide).T, wide.T)


@pytest.mark.parametrize(
    ("to", "of"),
    [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (np.s_[::-1], np.s_[:]), (np.s_[::2], np.s_[:500]), (..., 3)],
)
def test_a_copy_between_overlapping_views(any_device, to, of):
    want = numbers(1000)
    a = any_device.array(want)
    a[to] = a[of]
    want[to] = want[of].copy()
    same(a, want)


def test_an_overlapping_cast(any_device):
    a = any_device.arange(1000, "i4")
    a.view("i2")[:1000] = a[::-1]
    same(a.view("i2")[:1000], numbers(1000, dtype="i2")[::-1])


def test_assignment_broadcasts_and_casts(any_device):
    a, want = any_device.zeros((3, 4), "f4"), np.zeros((3, 4), "f4")
    for key, value in [
        (0, [1, 2, 3, 4]),
        (np.s_[1:], np.array([[5], [6]], ">i2")),
        ((2, 3), 2.5),
        (1, np.array([[[9]]])),
    ]:
        a[key] = want[key] = value
        same(a, want)
    a[:] = any_device.arange(4, "u1")
    same(a, np.tile(numbers(4, dtype="f4"), (3, 1)))


@pytest.mark.parametrize("source", ["f2", "f4", "f8"])
@pytest.mark.parametrize("target", ["i1", "u2", "i8", "u8"])
def test_floats_saturate_as_in_kernels(any_device, source, target):
    values, limits = np.array([np.nan, -np.inf, np.inf, -1.5, -0.5, 100.5, 60000], source), np.iinfo(target)
    want = np.array([0, limits.min, limits.max, max(-1, limits.min), 0, 100, min(60000, limits.max)], target)
    same(any_device.array(values).astype(target), want)
    same(any_device.array(values, target), want)


@pytest.mark.parametrize(("source", "target"), [*itertools.pairwise(TYPES), ("f8", "?"), ("u8", "i1")])
def test_casts(any_device, source, target):
    values = np.array([0, 1, 2, 127, 300]).astype(source)
    same(any_device.array(values)[::-1].astype(target), values[::-1].astype(target))


def test_constructors_have_numpys_defaults(any_device):
    same(any_device.zeros(3), np.zeros(3))
    same(any_device.full((2, 2), 5), np.full((2, 2), 5))
    same(any_device.full([2, 2], (1, 2), "u1"), np.full((2, 2), (1, 2), "u1"))
    same(any_device.array([[1.5], [2]]), np.array([[1.5], [2]]))
    same(any_device.array(True), np.array(True))
    same(any_device.zeros(np.int8(2), ">i4"), np.zeros(2, "i4"))
    same(any_device.zeros(2, ("f4", 3)), np.zeros((2, 3), "f4"))
    same(any_device.arange(-3), np.arange(0))
    same(any_device.arange(600_000, "i4"), np.arange(600_000, dtype="i4"))
    same(any_device.pinned((2, 3), "i2"), np.zeros((2, 3), "i2"))
    same(any_device.pinned((), RECORD), np.zeros((), RECORD))


@pytest.mark.parametrize("size", [1000, 3 << 20])
def test_zeros_are_zero_in_memory_that_was_used_before(any_device, size):
    for _ in range(3):
        any_device.full(size, 255, "u1")
        assert not any_device.zeros(size, "u1").numpy().any()


def test_fields_and_the_gaps_between_them(any_device):
    want = np.array([(n, [n, 2 * n, 3 * n], n / 2) for n in range(5)], RECORD)
    a = any_device.array(want.astype(RECORD.newbyteorder()))
    same(a["cells"], want["cells"])
    for array in (a, want):
        array["cells"][:, 1] = 9
        array[["tag", "weight"]][1:] = (7, 0.25)
        array[["tag", "weight"]][:2] = np.ones(2, RECORD)[["tag", "weight"]]
    same(a, want)
    host = np.zeros(5, RECORD)
    a[["tag", "weight"]].copy_to(host[["tag", "weight"]])
    assert not host["cells"].any()
    same(host["weight"], want["weight"])
    packed = np.dtype([("tag", "i2"), ("cells", "f4", (3,)), ("weight", "f4")])
    same(a.astype(packed), want.astype(packed))


def test_elements_keep_their_struct_class(any_device):
    @kern.struct
    class Pair:
        x: kern.f32
        y: kern.u8

    a = any_device.full(3, Pair(1.5, 2))
    a[1] = Pair(3, 4)
    assert a[::-1].copy().dtype.type is Pair.dtype.type
    assert [(p.x, p.y, isinstance(p, Pair)) for p in a[:2]] == [(1.5, 2, True), (3, 4, True)]
    assert any_device.array([Pair(1, 2)]).dtype.type is any_device.zeros(1, Pair).dtype.type is Pair.dtype.type


def test_an_element_stands_for_its_value(any_device):
    a = any_device.array([[0, 1], [2, 3]], "i2")
    assert (int(a[1, 0]), float(a[1, 1]), bool(a[0, 0]), "abc"[a[0, 1]], f"{a[1, 1]:03}") == (2, 3.0, False, "b", "003")
    assert a[1, 0] == 2 and a[1, 0] != a[1, 1] and a[1, 0] < 3 and 3 in a
    assert type(a[1, 0][()]) is np.int16
    assert [list(row) for row in a] == a.tolist() == [[0, 1], [2, 3]]
    assert repr(a[1]) == "kern.Array([2, 3], dtype=int16, device='cpu:0')"
    assert str(a[1]) == "[2 3]"


def test_copies_share_nothing(any_device):
    a = any_device.zeros(2, "i4")
    for other in (copy.copy(a), copy.deepcopy(a), a.to(any_device), a.astype("i4"), np.asarray(a)):
        other[0] = 1
    same(a, np.zeros(2, "i4"))


def test_copies_between_devices(apart):
    cpu, want = kern.device("cpu"), numbers(3, 4)
    there = cpu.array(want).T.to(apart)
    assert there.device is apart
    back = cpu.zeros((3, 4), "f8")
    there[::-1].copy_to(back.T)
    same(back, want[:, ::-1].astype("f8"))
    with pytest.raises(kern.LaunchError, match="the stream is on"):
        there.fill(1, stream=cpu.stream())


def test_a_view_keeps_its_memory_and_the_last_one_frees_it(any_device):
    gc.collect()
    before = any_device.memory_info()[0]
    view = any_device.full(1 << 20, 3, "i4")[5:][::1000]
    assert any_device.memory_info()[0] == before + (4 << 20)
    assert (view.numpy() == 3).all()
    del view
    assert any_device.memory_info()[0] == before


MISTAKES = {
    "a[2]": (IndexError, "out of bounds"),
    "a[0, 0, 0]": (IndexError, "too many"),
    "a[1.0]": (IndexError, "float"),
    "a[[0, 1]]": (IndexError, "list"),
    "a[True]": (IndexError, "bool"),
    "a[np.ones(2, bool)]": (IndexError, "ndarray"),
    "a['x']": (IndexError, "no field"),
    "a.view('i2,i2')[['f0', 'x']]": (ValueError, "no field 'x'"),
    "a[::0]": (ValueError, "zero"),
    "a[(None,) * 7]": (ValueError, "8 axes"),
    "a.reshape(4)": (ValueError, "size 6"),
    "a.T.reshape(6)": (ValueError, r"\.copy\(\)"),
    "a.view('>i4')": (TypeError, "byte order"),
    "a.view(object)": (TypeError, "object"),
    "a.T.view('u1')": (ValueError, "contiguous"),
    "a.item()": (ValueError, "one element"),
    "a.fill(2**40)": (OverflowError, "out of bounds"),
    "a.fill(None)": (TypeError, "None"),
    "a.fill('5')": (TypeError, "'5'"),
    "a.fill([1, 2, 3])": (ValueError, "one element"),
    "a.copy_from(np.zeros(2, 'i4'))": (ValueError, r"\(2,\).*\(2, 3\)"),
    "a.copy_from(np.zeros(3))": (TypeError, "astype"),
    "a.copy_from(np.zeros(3, complex))": (TypeError, "complex"),
    "a.copy_to([])": (TypeError, "list"),
    "a.copy_to(np.broadcast_to(0, (2, 3)))": (ValueError, "read-only"),
    "np.asarray(a, copy=False)": (ValueError, "copy"),
    "dev.array(np.ma.array([1]))": (TypeError, "mask"),
    "dev.array(['a'])": (TypeError, "U1"),
    "dev.array([[1], [1, 2]])": (ValueError, "inhomogeneous"),
    "dev.empty(-1)": (ValueError, "negative"),
    "dev.empty(2.0)": (TypeError, "shape"),
    "dev.empty((1,) * 9)": (ValueError, "8 axes"),
    "dev.empty(1, [('when', 'M8[s]')])": (TypeError, "when"),
    "dev.empty(1, np.longdouble)": (TypeError, "float128"),
    "dev.empty((2**40, 2**40))": (kern.OutOfMemoryError, "bytes"),
    "dev.empty((0, 2**70))": (ValueError, "shape"),
    "dev.zeros(2**58, 'u1')": (kern.OutOfMemoryError, "bytes"),
}


@pytest.mark.parametrize("code", MISTAKES)
def test_a_mistake_is_kerns_error_and_numpys(any_device, code):
    kind, text = MISTAKES[code]
    a = any_device.array(numbers(2, 3))
    with pytest.raises(kind, match=text) as caught:
        eval(code, {"a": a, "dev": any_device, "np": np})
    assert isinstance(caught.value, kern.Error)
    assert type(pickle.loads(pickle.dumps(caught.value))) is type(caught.value)
    same(a, numbers(2, 3))
