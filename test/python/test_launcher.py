"""The launcher, with bindings written by hand round one kernel that stores its number argument."""

import gc
import math
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kern
from kern import _native

SOURCE = """
kern.kernel @store[%i](%out, %value) {
  kern.store %value, %out[%i]
  kern.return
}
kern.instance @whole = @store[si64](!kern.view<?xsi64>, si64)
kern.instance @real = @store[si64](!kern.view<?xf64>, f64)
"""


def load(name="whole", defer="false"):
    options = [("kernel", name), ("defer-general", defer)]
    artifact, _ = _native.compile(SOURCE.encode(), "store.mlir", options)
    return _native.Module(kern.device("cpu"), artifact)


@pytest.fixture(scope="module")
def module():
    return load()


@pytest.fixture(autouse=True)
def on_the_cpu():
    with kern.device("cpu"):
        yield


class Store(_native.Launcher):
    """`store[n](out, value, probe)`. `guard(binding, register, probe)` adds steps about the third argument."""

    def __init__(self, module, guard=None, general=None, **options):
        super().__init__("store", **options)
        self.module, self.guard, self.general, self.misses = module, guard, general, []

    def _bind(self, args, kwargs, rank, group, stream):
        self.misses.append((len(args), tuple(kwargs), rank, group))
        binding = _native.Binding(len(args), kwargs)
        binding.view(binding.argument(0), args[0])
        binding.number(binding.argument("value" if "value" in kwargs else 1))
        if self.guard:
            self.guard(binding, binding.argument(2), args[2])
        binding.finish(self.module, self.general)
        return binding

    def missed(self, probe):
        before = len(self.misses)
        self[1](np.zeros(1, "i8"), 0, probe)
        return len(self.misses) > before


def test_a_hit_asks_for_nothing_and_takes_both_kinds_of_array(module):
    store, host, device = Store(module), np.zeros(3, "i8"), kern.device().zeros(3, np.longlong)
    hits = _native.hits()
    for value in (1, 2):
        store[3](host, value)
        store[np.int8(2),](device, np.uint8(value), stream=None)
        store[1](host, value=True)
    assert (host.tolist(), device.tolist()) == ([1, 2, 2], [2, 2, 0])
    assert store.misses == [(2, (), 1, None), (1, ("value",), 1, None)]
    assert _native.hits() == hits + 4


def test_equal_compares_types_and_bits(module):
    def values():
        numbers = [1, True, 1.0, np.float64(1), np.int8(1), np.uint8(1), 0.0, -0.0, float("nan"), np.float16("nan")]
        others = [int("9" * 30), "".join("ab"), b"ab", (1, (2.0,)), (1, (2,)), range(0), range(1, 1), 1j, None]
        record = np.array([(1, 2.0), (1, -0.0), (1, 0.0)], "u1,f4")
        return numbers + others + [np.dtype("i4"), np.dtype(">i4"), np.dtype("u1,f4"), *record]

    store = Store(module, lambda binding, register, probe: binding.equal(register, probe))
    assert all(map(store.missed, values()))
    assert not any(map(store.missed, values()))


def test_an_arrays_class(module):
    def arrays():
        @kern.struct
        class Named:
            f0: kern.i32

        m = np.zeros((4, 4), "i4")
        odd = np.zeros(17, "u1")[1:].view("i4")
        return [m, m[:, :2], m.T, m[0], m[:, 0], odd, m.view("u4"), m.view([("f0", "i4")]), m.view(Named.dtype)]

    assert [_native.classify(a, "a")[1:] for a in arrays()[:6]] == [
        *[(2, layout, True) for layout in ("dense", "rows", "strided")],
        *[(1, "dense", True), (1, "strided", True), (1, "dense", False)],
    ]
    store = Store(module, lambda binding, register, probe: binding.array(register, probe))
    assert all(map(store.missed, arrays()))
    assert [store.missed(a) for a in arrays()] == [False] * 8 + [True]
    assert not store.missed(np.zeros((9, 9), ">i4"))


def test_fresh_closures_match_by_code_and_cells(module):
    def guard(binding, register, probe):
        binding.same(binding.attribute(register, "__code__"), probe.__code__)
        binding.equal(binding.cell(register, 0), probe.__closure__[0].cell_contents)
        binding.equal(binding.item(binding.attribute(register, "__defaults__"), 0), probe.__defaults__[0])
        binding.same(binding.entry(binding.attribute(register, "__globals__"), "abs"), _native.MISSING)

    def make(n, default=0):
        return lambda x=default: x + n

    store = Store(module, guard)
    assert [store.missed(f) for f in (make(1), make(1), make(2), make(1, 5), make(1))] == [1, 0, 1, 1, 0]


def test_a_fetch_of_what_is_not_there_gives_missing(module):
    def guard(binding, register, probe):
        fetched = [binding.attribute(register, "x"), binding.item(register, 1), binding.entry(register, "x")]
        for each in [*fetched, binding.cell(register, 0), binding.attribute(fetched[0], "__class__")]:
            binding.same(each, _native.MISSING)

    store = Store(module, guard)
    assert [store.missed(probe) for probe in (None, (1,), {}, math.sin, lambda: 0)] == [1, 0, 0, 0, 0]
    with pytest.raises(kern.LaunchError, match="different each time"):
        store.missed(types.SimpleNamespace(x=1))


def test_bindings_keep_no_argument_alive_and_are_collected(module):
    def guard(binding, register, probe):
        binding.same(register, probe)
        binding.fixed(store)

    store, array = Store(module, guard), np.zeros(1, "i8")
    store[1](array, 0, lambda held=array: held)
    gone = weakref.ref(array)
    del array
    assert gone() is None
    gone = weakref.ref(store)
    store = None
    gc.collect()
    assert gone() is None


def test_a_table_is_shared_bounded_and_outdated(module):
    table = []
    one, other = (Store(module, lambda b, register, probe: b.equal(register, probe), table=table) for _ in range(2))
    for probe in range(600):
        one.missed(probe)
        assert not other.missed(0)
    assert len(table) == 512 and one.missed(1)
    _native.invalidate()
    assert one.missed(0) and len(table) == 1


def test_the_general_variant_is_asked_for_once(module):
    asked = []
    store, out = Store(load(defer="true"), general=lambda: asked.append(1) or module), np.zeros(2, "i8")
    store[2](out, 1)
    assert not asked
    for _ in range(2):
        with pytest.raises(kern.KernelError):
            store[3](out, 1)
    assert asked == [1]


def test_a_method_puts_its_object_first(module):
    class Buffer(np.ndarray):
        store = Store(module)

    out = np.zeros(2, "i8").view(Buffer)
    out.store[2](5)
    assert out.tolist() == [5, 5]
    assert out.store.__self__ is out and out.store.misses is Buffer.store.misses


def test_the_shape_of_a_group_is_part_of_the_binding(module):
    store, out = Store(module, grouped=True), np.zeros(2, "i8")
    for key in [(2, 4), (1, 4), (2, (4,)), (2, (2, 2))]:
        store[key](out, 1)
    assert [miss[2:] for miss in store.misses] == [(1, (4,)), (1, (2, 2))]
    for key in [2, (2, 0), (1, 2, 3), (-1, 2)]:
        with pytest.raises(kern.LaunchError, match="group"):
            store[key]


@pytest.mark.parametrize(
    ("key", "text"),
    [
        *[(-1, "negative"), (-(2**70), "negative"), (2**63, "2\\*\\*63"), (2.0, "float"), (True, "no integer")],
        *[("3", "no integer"), (slice(3), "no integer"), ([3], "no integer"), (np.arange(2), "no integer")],
        *[((), "1 to 3"), ((1, 1, 1, 1), "1 to 3"), (((1, 2), 3), "no integer")],
    ],
)
def test_bad_extents(module, key, text):
    with pytest.raises(kern.LaunchError, match=f"`store`.*{text}"):
        Store(module)[key]


def test_integers_fit_or_are_refused(module):
    store, out = Store(module), np.zeros(1, "i8")
    for value in (2**63, -(2**63) - 1, 2**64, 10**5000, np.uint64(2**63)):
        with pytest.raises(kern.LaunchError, match="`value`.*(i64|f64)"):
            store[1](out, value)
    real = np.zeros(1)
    Store(load("real"))[1](real, -(2**100))
    assert real[0] == -(2.0**100)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.uint64])
def test_a_number_must_fit_the_type_of_its_parameter(dtype):
    @kern.kernel
    def store(i, out, value: dtype):
        out[i] = value

    out, limits = np.zeros(1, dtype), np.iinfo(dtype)
    for good, bad in [(limits.min, limits.min - 1), (limits.max, limits.max + 1)]:
        store[1](out, good)
        with pytest.raises(kern.LaunchError, match=f"`value`.* {bad},.* {limits.kind}{limits.bits}$"):
            store[1](out, bad)
        assert out[0] == good


def test_a_launch_has_one_device(apart):
    @kern.kernel
    def move(i, out, a):
        out[i] = a[i]

    cpu = kern.device("cpu")
    here, there = cpu.zeros(1), apart.zeros(1)
    move[1](here, here)
    move[1](there, there)
    with pytest.raises(kern.LaunchError, match="one device"):
        move[1](here, there)
    with pytest.raises(kern.LaunchError, match="the stream is on"):
        move[1](here, here, stream=apart.stream())
    with pytest.raises(kern.LaunchError, match="no stream"):
        move[1](here, here, stream=0)


def test_each_thread_gets_the_failures_of_its_own_numpy_launches(module):
    store = Store(module, lambda binding, register, probe: binding.equal(register, probe))

    def work(thread):
        out, failures = np.zeros(64, "i8"), 0
        for step in range(300):
            try:
                store[64 + thread % 2](out, step, step % 7)
                assert (out == step).all()
            except kern.KernelError:
                failures += 1
        return failures

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [0, 300, 0, 300]


def test_diagnostics_are_data():
    output, (first, *_) = _native.compile(b"\n  nonsense", "é.mlir", [])
    assert (output, first.severity, first.file, first.line) == (None, "error", "é.mlir", 2)
