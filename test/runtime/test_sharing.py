"""Other libraries' arrays: on the CPU through NumPy, and on CUDA against the mock of its driver."""

import gc
import weakref
from pathlib import Path

import numpy as np
import pytest

import kern
from kern import _native, i32

MOCK = Path(_native.__file__).parents[2] / "test/unit/mock"


class Foreign:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class Unversioned(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@kern.kernel
def double(i, a):
    a[i] *= 2


@pytest.mark.parametrize("kind", [Foreign, Unversioned])
@pytest.mark.parametrize("name", ["cpu", "opencl"])
def test_they_stand_wherever_an_array_does(name, kind):
    with kern.device(name) as dev:
        for start in range(2):
            host = np.arange(start, start + 4, dtype=i32)
            double[2](kind(host[::-2]))
            assert host.tolist() == [start, 2 * start + 2, start + 2, 2 * start + 6]
        out = kind(np.zeros(4, i32))
        assert kern.scan(kind(host), out=out) is out
        assert dev.array(out).tolist() == np.cumsum(host).tolist()
        dev.arange(4, i32).copy_to(out)
        assert out.array.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("dtype", [bool, "i1", "u2", "f2", "f4", "i8"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_a_round_trip_shares_memory(dtype, shape):
    host = np.ones(shape, dtype).T
    back = np.from_dlpack(kern.from_dlpack(host))
    assert (back.dtype, back.shape, back.flags.writeable) == (host.dtype, host.shape, True)
    assert np.shares_memory(back, host) or host.size == 0


def test_the_owner_lives_as_long_as_any_view():
    host = np.arange(4)
    owner, view = weakref.ref(host), kern.from_dlpack(host)[1:]
    del host
    assert owner() is not None
    del view
    gc.collect()
    assert owner() is None


def test_read_only_memory_stays_so():
    array = kern.from_dlpack(np.broadcast_to(i32(3), 4))
    assert kern.reduce(array) == 12
    for write in (lambda: double[1](array), lambda: array[1:].fill(0), lambda: kern.scan(array, out=array)):
        with pytest.raises(kern.LaunchError, match="read-only"):
            write()


def test_what_cannot_be_shared_says_why():
    with pytest.raises(kern.LaunchError, match="neither __dlpack__ nor"):
        kern.from_dlpack([1])
    with pytest.raises(kern.LaunchError, match="no type for DLPack's type code 5"):
        double[1](Foreign(np.zeros(1, "c8")))
    on_opencl = kern.device("opencl").arange(3)
    assert not hasattr(on_opencl, "__cuda_array_interface__")
    with pytest.raises(BufferError, match="opencl:0 cannot be shared"):
        on_opencl.__dlpack__()
    assert np.from_dlpack(on_opencl, device="cpu").tolist() == [0, 1, 2]


ON_THE_MOCK = """
    import ctypes

    def peek(array):
        "The mock's memory is the host's, and its work runs only when something waits for it."
        return ctypes.c_int32.from_address(array._address).value

    class Described:
        def __init__(self, array):
            self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__

    class Producer:
        def __init__(self, array, stream):
            self.array, self.stream = array, stream
        def __dlpack_device__(self):
            return self.array.__dlpack_device__()
        def __dlpack__(self, **options):
            with self.stream:
                return self.array.__dlpack__(**options)

    dev = kern.device("cuda:1")
    theirs, ours, a = dev.stream(), dev.stream(), dev.array(np.zeros((2, 3), i32))
"""


@pytest.fixture
def on_the_mock(program):
    return lambda source: program(ON_THE_MOCK + source, LD_LIBRARY_PATH=str(MOCK))


def test_dlpack_orders_the_streams_of_cuda(on_the_mock):
    on_the_mock("""
    a.fill(5, stream=theirs)
    b = kern.from_dlpack(Producer(a.T, theirs), stream=ours)
    assert (b.device, b.shape, b.strides, b._address, peek(a)) == (dev, (3, 2), (4, 12), a._address, 0)
    ours.synchronize()
    assert peek(a) == 5
    a.fill(6, stream=theirs)
    del b  # The owner may free the memory now, so the work must have finished.
    assert peek(a) == 6
    """)


def test_the_cuda_array_interface_orders_them_too(on_the_mock):
    on_the_mock("""
    with theirs:
        a.fill(4)
        described = Described(a[:, 1:])
    interface = described.__cuda_array_interface__
    assert (interface["strides"], interface["stream"], peek(a)) == ((12, 4), None, 4)

    a.fill(5, stream=theirs)
    interface["stream"] = theirs._native
    b = kern.from_dlpack(described, stream=ours)
    assert (b.device, b.shape, b._address, peek(b)) == (dev, (2, 2), a._address + 4, 4)
    ours.synchronize()
    assert peek(b) == 5

    for value, default in enumerate([None, 0], 6):  # As Numba names the default stream.
        a.fill(value, stream=theirs)
        theirs._signal_native(1)
        interface["stream"] = default
        c = kern.from_dlpack(described, stream=ours)
        ours.synchronize()
        assert peek(c) == value
    """)


def test_memory_that_was_described_is_kept_until_the_device_is_idle(on_the_mock):
    on_the_mock("""
    described = Described(kern.blas.gemm(*[dev.zeros((2, 2), f32)] * 2))
    a.fill(5, stream=theirs)
    del described
    assert peek(a) == 5
    """)


def test_a_capsule_says_whether_it_is_a_copy(on_the_mock):
    on_the_mock("""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi))

    def flags(**options):
        capsule = a.__dlpack__(max_version=(1, 0), stream=1, **options)
        return ctypes.c_uint64.from_address(pointer(capsule, b"dltensor_versioned") + 24).value

    assert [flags(), flags(dl_device=(1, 0))] == [0, 2]
    """)


def test_pinned_copies_products_and_copies_between_cards_only_queue(on_the_mock):
    on_the_mock("""
    pinned, x, far = dev.pinned((2, 2, 2), f32), dev.zeros((2, 2), f32), kern.device("cuda:0").zeros((2, 2), f32)
    x.copy_from(pinned[0])
    pinned[0] = [[1, 2], [3, 4]]
    product = kern.blas.gemm(x.T, x, alpha=2)
    product.copy_to(pinned[1])
    far.copy_from(product)
    assert not pinned[1].any()
    assert far.tolist() == pinned[1].tolist() == [[20, 28], [28, 40]]

    x.copy_to(pinned[1])
    product.copy_from(pinned[1].T)  # The host packs this one, so it must wait for the copy before.
    assert product.tolist() == [[1, 3], [2, 4]]
    """)
