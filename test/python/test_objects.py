"""Structs, records, enums and plain objects in kernels, and annotations. Plain Python gives the expected values."""

import dataclasses
import enum
import functools
from typing import NamedTuple, TypeVar

import numpy as np
import pytest

import kern
from kern import f32, i32, i64, u8

T = TypeVar("T", bound=kern.Number)


@kern.kernel
def call(i, out, fn, args):
    for j, value in enumerate(fn(*args)):
        out[j] = value


def run(fn, count, *args):
    out = np.zeros(count)
    call[1](out, fn, args)
    return out.tolist()


def agrees(fn, *args):
    want = [*map(float, fn(*args))]
    assert run(fn, len(want), *args) == want


@kern.struct
class Vector:
    x: f32
    y: f32 = 5
    DIMENSIONS = 2

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    def __neg__(self):
        return -1 * self

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y

    def __lt__(self, other):
        return self @ self < other @ other

    def __contains__(self, value):
        return value == self.x or value == self.y

    @property
    def total(self):
        return self.x + self.y

    @total.setter
    def total(self, value):
        self.y = value - self.x

    @staticmethod
    def unit():
        return Vector(1, 0)

    @classmethod
    def both(cls, value):
        return cls(value, value)


def test_a_structs_operators_and_members():
    def fn(v):
        w = -(2 * v + Vector(1))
        w += Vector.unit() + v.both(3)
        w.total = 100
        return w.x, w.y, v @ w, v < w, v > w, v == v, 2 in v, 3 in v, v.total, v.DIMENSIONS, isinstance(v, Vector)

    agrees(fn, Vector(1, 2))


def test_structs_with_the_same_fields_keep_their_own_methods():
    def make(factor):
        @kern.struct
        class Box:
            v: i32

            def get(self):
                return self.v * factor

        return np.array([(3,)], Box.dtype)

    assert [run(lambda boxes: (boxes[0].get(),), 1, make(factor)) for factor in (2, 3)] == [[6], [9]]


def test_a_struct_goes_into_a_packed_array():
    @kern.kernel
    def store(i, out, v):
        out[i] = v + v

    out = np.zeros(1, {"names": ["x", "y"], "formats": [f32, f32], "offsets": [1, 5], "itemsize": 9})
    store[1](out, Vector(1, 2))
    assert out.tolist() == [(2, 4)]


def test_an_element_of_a_structured_array_as_an_argument():
    item = np.array([(1, [[2, 3], [4, 5]])], [("a", u8), ("b", ">i4", (2, 2))])[0]
    assert run(lambda item: (item.a, item.b[1][0]), 2, item) == [1, 4]


class Span(NamedTuple):
    low: int
    high: int = 10

    @property
    def length(self):
        return self.high - self.low


@dataclasses.dataclass
class State:
    position: float
    steps: int = 0

    @property
    def double(self):
        return 2 * self.position

    def advanced(self):
        return State(self.position + 1, steps=self.steps + 1)


def test_records_are_made_and_joined_in_kernels():
    def fn(span, state, n):
        for _ in range(n):
            state, span = state.advanced(), Span(span.low + 1)
        low, high = span
        return low, high, span.length, state.double, state.steps, state == State(3.5, 3), span == (4, 10)

    agrees(fn, Span(1, 2), State(0.5), 3)


class Base:
    def __init__(self, start, step=1):
        self.value, self.step = start, step

    def bump(self):
        self.value += self.step


class Twice(Base):
    def __init__(self, start):
        super().__init__(start, step=5)

    def bump(self):
        super().bump()
        super().bump()

    def __call__(self, x):
        return x + self.value


def test_a_class_with_an_initializer_and_a_base():
    def fn(n):
        a, b = Base(n), Twice(start=n)
        for _ in range(n):
            a.bump()
            b.bump()
        return a.value, b(100), isinstance(b, Base), isinstance(a, Twice), hasattr(a, "step"), getattr(a, "other", 7)

    agrees(fn, 3)


def test_a_change_that_the_host_would_not_see_is_refused():
    counter = Base(0)
    for fn, args in [(lambda given: (given.bump(), 0)[1:], (counter,)), (lambda: (counter.bump(), 0)[1:], ())]:
        with pytest.raises(kern.CompileError):
            run(fn, 1, *args)

    class Counter:
        count = 0

        @kern.kernel
        def tally(self, i):
            self.count += 1

    with pytest.raises(kern.CompileError):
        Counter().tally[1]()


def test_attributes_that_a_kernel_does_not_use():
    class Simulation:
        def __init__(self):
            self.data, self.history, self.real = np.zeros(2, i64), [], 2**80
            self.shape, self.size, self.ndim, self.T = np.array(["text"]), {1}, [], [0] * 10**6
            self.ndim += [self.ndim] * 2

        def __call__(self):
            self.history.append(0)
            self.step[2]()

        @property
        def dtype(self):
            raise RuntimeError("not now")

        @kern.kernel
        def step(self, i):
            data = self.data if True else self.data.real
            data[i] += data.shape[0] + data.size + data.T.ndim + (data.dtype == i64)

    simulation = Simulation()
    simulation()
    before = kern.cache_info().compiles
    simulation()
    assert (simulation.data.tolist(), kern.cache_info().compiles) == ([12, 12], before)


def test_methods_properties_and_class_attributes_take_effect():
    class Model:
        bias = 1

        @property
        def rate(self):
            return int(self.text)

        def value(self):
            return self.bias + self.rate

        @kern.kernel
        def store(self, i, out):
            out[i] = self.value()

    def result():
        model.store.options(checks=False)[1](out)
        return out[0]

    model, out = Model(), np.zeros(1, i64)
    model.text = "10"
    assert result() == 11
    model.text, Model.bias = "20", 2
    assert result() == 22
    Model.value = lambda self: self.bias * self.rate
    assert result() == 40
    model.value = lambda: 7
    assert result() == 7
    assert "ret" in model.store.compile(out).code


def test_a_kernel_in_a_class_is_a_method_whatever_it_calls_self():
    class Holder:
        value = 4

        @kern.kernel
        def method(this, i, out):
            out[i] = this.value

        @staticmethod
        @kern.kernel
        def plain(i, out):
            out[i + 1] = 5

    out = np.zeros(2, i64)
    Holder().method[1](out)
    Holder().plain[1](out)
    assert out.tolist() == [4, 5]


def test_callable_objects_bound_methods_and_modules_as_arguments():
    agrees(lambda f, g, xp: (f(1), g(2), xp.abs(-3)), Twice(10), Twice(20).__call__, np)


class Mode(enum.Enum):
    FAST = 1, "f"
    SLOW = 2, "s"

    def cost(self):
        return self.value[0] * 10


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


@pytest.mark.parametrize("mode", Mode)
def test_enums(mode):
    def fn(mode, access):
        return mode.cost(), mode.name == "FAST", mode in (Mode.SLOW,), mode == 1, access & Access.WRITE, access + 1

    agrees(fn, mode, Access.READ | Access.WRITE)


def test_dtypes_and_numpy_scalars_as_constants():
    tenth, kind = f32(0.1), np.dtype("u1")
    assert run(lambda t: (tenth * 3, kind.type(7), t(f32(44.5))), 3, kind) == [
        tenth * 3,
        7,
        44,
    ]


def scaled(x: T, factor: T):
    return x * factor


def halved(x: kern.Float, times: kern.Const = 1):
    return x / 2**times


def first(items: "kern.View[kern.Integer] | None"):
    return 0 if items is None else items[0]


def test_annotations_of_helpers_convert():
    def fn(byte, items):
        return scaled(byte, 2), isinstance(scaled(3, f32(2)), f32), halved(f32(1), 2), first(items), first(None)

    assert run(fn, 5, u8(200), np.array([9])) == [144, 1, 0.25, 9, 0]


@pytest.mark.parametrize(
    ("fn", "parameter"),
    [
        (lambda n, x: scaled(n, x[0]), "factor"),
        (lambda n, x: scaled(n, 0.5), "factor"),
        (lambda n, x: halved(n), "x"),
        (lambda n, x: halved(x[0], n), "times"),
        (lambda n, x: first(x), "items"),
        (lambda n, x: first(n), "items"),
    ],
)
def test_annotations_of_helpers_constrain(fn, parameter):
    with pytest.raises(kern.CompileError, match=f"parameter `{parameter}`"):
        run(fn, 1, 3, np.ones(1, f32))


def test_a_number_that_does_not_fit_its_type_variable():
    @kern.kernel
    def store(i, out: kern.View[T], amount: T):
        out[i] = amount

    for amount in (300, 2.5):
        with pytest.raises(kern.LaunchError, match="amount"):
            store[1](np.zeros(1, u8), amount)


def test_closures_of_one_code_with_other_annotations():
    def make(kind):
        @kern.kernel
        def store(i, out: kern.View[kind]):
            out[i] = 1

        return store

    make(i32)[1](np.zeros(1, i32))
    with pytest.raises(kern.CompileError, match="out"):
        make(f32)[1](np.zeros(1, i32))


def test_a_decorated_kernel_keeps_its_parameters():
    def twice(fn):
        @functools.wraps(fn)
        def wrapper(*args, **kwargs):
            fn(*args, **kwargs)
            fn(*args, **kwargs)

        return wrapper

    @kern.kernel
    @twice
    def add(i, out, count: kern.Const, amount=3):
        out[i] += sum(amount for _ in kern.unroll(range(count)))

    out = np.zeros(1, i64)
    add[1](out, count=2)
    assert out[0] == 12
