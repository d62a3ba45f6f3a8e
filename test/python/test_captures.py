"""What a kernel reads from outside takes effect at the next launch, and equal content is not translated again."""

import contextlib
import dataclasses
import functools
import gc
import math
import threading
import types
import warnings
import weakref

import numpy as np
import pytest

import kern
from kern import f32, i32, i64
from kern._live import entry

pytestmark = pytest.mark.filterwarnings("ignore:the kernel `call` has been compiled")

SCALE = 2
TABLE = np.array([1, 2, 3])


@kern.kernel
def call(i, out, fn):
    out[i] = fn(i + 1)


def result(fn, dtype=i64):
    out = np.zeros(1, dtype)
    call[1](out, fn)
    return out[0]


@pytest.fixture
def stays_native(monkeypatch):
    """Within the block, every launch must find a binding."""

    @contextlib.contextmanager
    def block():
        with monkeypatch.context() as patch:
            patch.setattr(entry, "translate", lambda *_: pytest.fail("the launch came back to Python"))
            yield

    return block


def test_what_a_function_argument_captures_is_compile_time():
    def make(n):
        return lambda x: kern.u8(250) + n + len(kern.local(n, f32))

    assert [result(make(10)), result(functools.partial(lambda n, x: kern.u8(250) + n, 10))] == [14, 4]


def test_a_cell_takes_effect():
    def fn(x):
        return x * factor

    for factor in (3, 4, 3):
        assert result(fn) == factor


def test_constants_differ_by_type_and_bits():
    def fn(x):
        return (-1 if kern.signbit(zero) else 1) + 10 * isinstance(zero, f32)

    for zero, want in [(0.0, 1), (-0.0, -1), (f32(0), 11), (f32(-0.0), 9), (math.nan, 1), (-math.nan, -1)]:
        assert result(fn) == want, zero


def test_defaults_and_code_take_effect():
    def helper(x, a=1, *, b=10):
        return x + a + b

    def fn(x):
        return helper(x)

    assert result(fn) == 12
    helper.__defaults__ = (2,)
    assert result(fn) == 13
    helper.__kwdefaults__["b"] = 20
    assert result(fn) == 23
    helper.__code__ = (lambda x, a, *, b: x * a * b).__code__
    assert result(fn) == 40


def test_a_kernels_default_is_passed(stays_native):
    @kern.kernel
    def store(i, out, value=5):
        out[i] = value

    out = np.zeros(1, i64)
    store[1](out)
    store.function.__defaults__ = (6,)
    with stays_native():
        store[1](out)
    assert out[0] == 6


def test_attributes_of_modules_classes_and_objects_take_effect():
    class Settings:
        bias = 10

    module, options = types.ModuleType("settings"), types.SimpleNamespace(inner=types.SimpleNamespace(gain=100))
    module.start = 1

    def fn(x):
        return module.start + Settings.bias + options.inner.gain

    assert result(fn) == 111
    module.start = 2
    assert result(fn) == 112
    Settings.bias = 20
    assert result(fn) == 122
    options.inner.gain = 200
    assert result(fn) == 222


def test_a_new_global_hides_a_built_in(monkeypatch):
    def fn(x):
        return abs(-5 * x)

    assert result(fn) == 5
    monkeypatch.setitem(globals(), "abs", lambda x: x)
    assert result(fn) == -5


def test_lists_and_dicts_are_never_stale():
    weights, options = [1, 2], {"bias": 10, "unused": object()}

    def fn(x):
        return sum(weights) + weights[x] + options["bias"]

    assert result(fn) == 15
    weights[1] = 3
    assert result(fn) == 17
    weights.append(100)
    assert result(fn) == 117
    options["bias"] = 0
    assert result(fn) == 107
    asked = lambda x: len(options) + 10 * ("bias" in options) + (100 if options else 0)  # noqa: E731
    assert result(asked) == 112
    options.clear()
    assert result(asked) == 0


def test_a_captured_struct_that_changes_in_place():
    @kern.struct
    class Pair:
        a: i32
        b: i32

    pair = Pair(1, 2)

    def fn(x):
        return pair.a + pair.b

    assert result(fn) == 3
    pair.b = 7
    assert result(fn) == 8


def test_equal_content_finds_its_binding(stays_native):
    @dataclasses.dataclass
    class Job:
        target: object
        amount: int

    @kern.kernel
    def work(i, job, fn, constant):
        job.target[i] = fn(job.amount) + constant

    def launch(amount):
        job, step = Job(np.zeros(amount, i64), amount), 1000
        work[1](job, lambda x: x + step, kern.const(int("500")))
        return job.target[0]

    assert launch(1) == 1501
    with stays_native():
        assert [launch(2), launch(30)] == [1502, 1530]


def test_a_kernel_that_is_defined_again_finds_its_binding(stays_native):
    def launch(out):
        @kern.kernel
        def count(i):
            out[i] += 1

        count[1]()
        return out[0]

    assert launch(np.array([1])) == 2
    with stays_native():
        assert launch(np.array([5])) == 6


def test_parallel_for_passes_cells_defaults_and_attributes(stays_native):
    def launch(a, b, c):
        out, options = np.zeros(2, f32), types.SimpleNamespace(c=c)
        scale = lambda x: x * a  # noqa: E731
        kern.parallel_for(2, lambda i, b=b: store(out, i, scale(f32(i)) + b + options.c))
        return out.tolist()

    def store(out, i, value):
        out[i] = value

    assert launch(1.0, 2, 3) == [5, 6]
    with stays_native():
        assert launch(0.5, 20, 30) == [50, 50.5]


def test_parallel_for_takes_shapes_options_and_other_callables():
    def fill(out, value, index):
        out[index] = value

    out = np.zeros((2, 3), i32)
    kern.parallel_for(out.shape, functools.partial(fill, out, 7), checks=False)
    assert (out == 7).all()


def test_closures_that_were_one_object_may_be_two():
    def adder(n):
        return lambda x: x + n

    def fn(x):
        return first(x) * 100 + second(x)

    first = second = adder(1)
    assert result(fn) == 202
    second = adder(2)
    assert result(fn) == 203


def test_closures_that_were_two_objects_may_be_one():
    def make():
        return lambda: 1

    def fn(x):
        return first is second

    first, second = make(), make()
    assert result(fn) == 0
    second = first
    assert result(fn) == 1


def test_an_operator_that_is_added_later():
    class Plain:
        pass

    class Derived(Plain):
        pass

    def fn(x):
        return 1 if thing else 2

    thing = Derived()
    assert result(fn) == 1
    Plain.__bool__ = lambda self: False
    assert result(fn) == 2


def test_a_kernel_calls_the_function_of_another():
    out = np.zeros(1, i64)
    kern.parallel_for(1, lambda i: call.function(i, out, lambda x: x + 6))
    assert out[0] == 7


def test_no_array_is_kept_alive():
    class Owner:
        @kern.kernel
        def fill(self, i):
            self.data[i] = 1

    def launch():
        arrays = [np.zeros(1, i64) for _ in range(4)]
        first, second, third, owner = *arrays[:3], Owner()
        owner.data = arrays[3]

        def body(i):
            second[i] = 1

        def other(i):
            third[i] = 1

        result(lambda x: first[0])
        kern.parallel_for(1, body)
        kern.kernel(other)[1]()
        owner.fill[1]()
        return [*map(weakref.ref, arrays)]

    gc.collect()
    gc.disable()
    try:
        assert [reference() for reference in launch()] == [None] * 4
    finally:
        gc.enable()


def test_functions_share_one_hidden_argument():
    def first(x):
        return TABLE[x]

    def both(x):
        return first(x) + TABLE[0] * SCALE

    assert result(both) == 4
    assert call.compile(np.zeros(1, i64), both).ir("generic").count('"TABLE"') <= 1


def test_threads_compile_a_kernel_once():
    @kern.kernel
    def store(i, out):
        out[i] = 424242

    gate, outs = threading.Barrier(6), np.zeros((6, 1), i64)
    threads = [threading.Thread(target=lambda out=out: (gate.wait(), store[1](out))) for out in outs]
    before = kern.cache_info().compiles
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert (outs == 424242).all()
    assert kern.cache_info().compiles == before + 1


def test_the_warning_names_a_global_that_keeps_changing(monkeypatch):
    @kern.kernel
    def store(i, out):
        out[i] = SCALE

    out = np.zeros(1, i64)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for n in range(33):
            monkeypatch.setitem(globals(), "SCALE", n)
            store[1](out)
            assert (out[0], len(caught)) == (n, n >= 31)
    assert "`SCALE`" in str(caught[0].message)


def test_a_rule_is_for_one_closure_and_not_for_its_twin():
    def make():
        return lambda x: x + 1

    replaced, twin = make(), make()
    kern.remap(replaced)(lambda x: x + 50)
    assert [result(fn) for fn in (twin, replaced, make(), replaced)] == [2, 51, 2, 51]


def test_a_rule_for_a_built_in_replaces_only_its_calls():
    def body(i, out, a):
        for x, y in zip(a, a[:2]):
            out[0] += x + y
        out[1], out[2], out[3] = min(1, 2, 3), round(f32(1.2)), len(a)

    out = np.zeros(4, i64)
    kern.kernel(body, remap={min: max, round: math.ceil, kern.add: kern.mul, len: lambda a: a[0]})[1](out, TABLE + 4)
    assert out.tolist() == [22, 3, 2, 5]


def test_a_replacement_can_call_what_it_replaces_and_capture_arrays():
    def original(x):
        return x + 1

    bias = np.array([100])
    kern.remap(original)(lambda x: original(x) * 2 + bias[0])
    assert result(original) == 104


def test_a_function_of_c_gets_a_definition():
    def body(i, out):
        out[i] = math.fsum(2) + ord(3)

    out = np.zeros(1, i64)
    with pytest.raises(kern.CompileError, match="math.fsum"):
        kern.kernel(body)[1](out)
    kern.kernel(body, remap={math.fsum: abs, ord: functools.partial(kern.mul, 10)})[1](out)
    assert out[0] == 32


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda: kern.remap(3), TypeError),
        (lambda: kern.remap(abs, device="abacus"), ValueError),
        (lambda: kern.remap(abs, types=(kern.Float,)), TypeError),
        (lambda: kern.remap(abs)(None), TypeError),
        (lambda: kern.kernel(speed=1), TypeError),
        (lambda: kern.kernel(checks="no"), TypeError),
        (lambda: kern.kernel(group_size=0), ValueError),
        (lambda: kern.kernel(remap=[abs]), TypeError),
        (lambda: kern.kernel(5), TypeError),
        (lambda: call(1), kern.LaunchError),
        (lambda: call[1]([0], abs), kern.LaunchError),
        (lambda: call[1]({1}, abs), kern.LaunchError),
        (lambda: call[1](1j, abs), kern.LaunchError),
        (lambda: call[1](TABLE, call), kern.LaunchError),
        (lambda: call[1](TABLE, function=abs), kern.LaunchError),
        (lambda: kern.parallel_for(1, 5), kern.Error),
        (lambda: kern.parallel_for(1, lambda: None), kern.LaunchError),
    ],
)
def test_misuse_is_refused(attempt, error):
    with pytest.raises(error):
        attempt()


def test_compile_warms_the_cache_and_finds_the_rank():
    @kern.kernel
    def grid(index, out):
        row, column = index
        out[row, column] = 10 * row + column

    out = np.zeros((2, 2), i32)
    compiled = grid.compile(out)
    before = kern.cache_info().compiles
    grid[2, 2](out)
    assert (out.tolist(), kern.cache_info().compiles) == ([[0, 1], [10, 11]], before)
    assert "ret" in compiled.code and "kern.unpack" in compiled.ir("generic")
    assert "kern.unpack" not in compiled.ir("concrete")
    for_cuda = grid.compile(out, target="sm_90", group_size=96)
    assert for_cuda.group_size == 96 and "96" in for_cuda.code
    assert grid.compile(out, target="sm_90").group_size % 32 == 0
    with pytest.raises(kern.CompileError, match="abacus"):
        grid.compile(out, target="abacus")


@pytest.mark.parametrize("length", [3, 1000])
def test_parallel_for_indexes_a_captured_tuple(length):
    squares, out = tuple(n * n for n in range(length)), np.zeros(length, i64)

    def body(i):
        out[i] = squares[i]

    kern.parallel_for(length, body)
    assert out.tolist() == [*squares]
