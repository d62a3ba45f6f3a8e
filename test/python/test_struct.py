"""`@kern.struct` on the host: layout, construction, values, and the way from a dtype back to its class."""

import copy
import ctypes
import io
import pickle
from typing import ClassVar, Literal

import numpy as np
import pytest

import kern
from kern import f16, f32, f64, i8, i32, i64, u8
from kern._struct import struct_class


@kern.struct
class Point:
    x: f32
    y: f32 = 2
    ORIGIN: ClassVar[int] = 0

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Point(factor * self.x, factor * self.y)

    @property
    def total(self):
        return self.x + self.y

    def shift(self, by):
        self.x += by


@kern.struct
class Twin:
    x: f32
    y: f32


@kern.struct
class Body:
    flags: u8
    at: Point
    cells: kern.FixedArray[i8, 3] = 0
    size: float = 1.5
    trail: kern.FixedArray[Point, Literal[2]] = Point(0)
    grid: kern.FixedArray[f16, 2, 3] = 1
    alive: bool = True


def test_the_layout_is_that_of_c():
    point, half = ctypes.c_float * 2, ctypes.c_uint16
    types = ctypes.c_uint8, point, ctypes.c_int8 * 3, ctypes.c_double, point * 2, half * 6, ctypes.c_bool
    in_c = type("Body", (ctypes.Structure,), {"_fields_": list(zip(Body.dtype.names, types, strict=True))})
    assert [Body.dtype.fields[name][1] for name in Body.dtype.names] == [
        getattr(in_c, n).offset for n, _ in in_c._fields_
    ]
    assert (Body.dtype.itemsize, Body.dtype.alignment) == (ctypes.sizeof(in_c), ctypes.alignment(in_c))
    assert Point.dtype == np.dtype([("x", f32), ("y", f32)])
    assert np.dtype([("tag", u8), ("at", Point)], align=True).itemsize == 12


def test_the_constructor_casts_as_a_kernel_does():
    body = Body(300, (1, 1e300), [np.nan, -1e9, 2.9], alive=0.5)
    assert (body.flags, body.at, body.cells.tolist(), body.alive) == (44, Point(1, np.inf), [0, -128, 2], True)
    assert [type(value) for value in (body.flags, body.at.x, body.size)] == [u8, f32, f64]
    body.flags = -1
    assert body.flags == 255


@pytest.mark.parametrize(
    ("make", "kind", "text"),
    [
        (lambda: Point(), TypeError, "'x'"),
        (lambda: Point(1, z=2), TypeError, "'z'"),
        (lambda: Point("1"), TypeError, "Point.x has the type f32"),
        (lambda: Body(0, Twin(1, 2)), TypeError, "Body.at has the type Point"),
        (lambda: Body(0, Point(1), [1, 2]), ValueError, "Body.cells takes 3 items"),
        (lambda: setattr(Point(1), "z", 2), AttributeError, "no field `z`"),
    ],
)
def test_a_wrong_value_is_named(make, kind, text):
    with pytest.raises(kind, match=text):
        make()


def test_methods_operators_and_equality():
    p = f32(2) * Point(1) + Point(y=1, x=3)
    p.shift(0.5)
    assert (p, p.total, tuple(p)) == (Point(5.5, 5), 10.5, (5.5, 5))
    assert isinstance(p, Point) and kern.typeof(p) is Point
    assert p != Point(5.5, 6) and p != Twin(5.5, 5) and Point(np.nan) != Point(np.nan) and Point(0.0) == Point(-0.0)
    assert repr(Point(0.1)) == str(Point(0.1)) == f"{Point(0.1)}" == "Point(x=0.1, y=2.0)"
    with pytest.raises(TypeError):
        Twin(1, 2) + Twin(1, 2)


def test_an_operator_that_is_missing_is_reflected():
    @kern.struct
    class Rank:
        n: i32

        def __lt__(self, other):
            return self.n < other.n

        def __rsub__(self, other):
            return other.x - self.n

    assert Rank(2) > Rank(1) and max(Rank(1), Rank(3)) == Rank(3) and Point(5) - Rank(1) == 4
    with pytest.raises(TypeError, match="not supported"):
        Rank(1) <= Rank(2)


def test_an_array_is_compared_element_by_element():
    points = np.array([Point(1), Point(2)])
    assert (points == Point(2)).tolist() == (Point(1) != points).tolist() == [False, True]


def test_a_struct_owns_its_fields():
    at = Point(1)
    body, other = Body(0, at), Body(0, at)
    copies = [body.copy(), copy.copy(body), copy.deepcopy(body), pickle.loads(pickle.dumps(body))]
    body.at.shift(1)
    body.cells[1] = 7
    body.trail[0].x = 9
    assert (body.at.x, body.cells[1], body.trail[0].x) == (2, 7, 9)
    assert at == Point(1) and other == Body(0, at) and copies == [other] * 4


def test_numpy_stores_structs_and_gives_them_back():
    points = np.array([Point(1), (3, 4)], Point.dtype)
    points[1] = points[0] + points[1]
    points[0].shift(10)
    assert points.tolist() == [(11, 2), (4, 6)]
    assert "11." in repr(points)
    saved = io.BytesIO()
    np.save(saved, points)
    np.testing.assert_array_equal(np.load(io.BytesIO(saved.getvalue())), points, strict=True)


ARRAYS = {
    "of-values": lambda: np.array([Point(1), Point(2)]),
    "of-the-class": lambda: np.zeros(2, Point),
    "full": lambda: np.full(2, Point(1)),
    "viewed": lambda: np.zeros(4, f32).view(Point.dtype),
    "sliced": lambda: np.zeros((2, 3), Point.dtype).T[::-1][[0, 1]].copy(),
    "joined": lambda: np.concatenate([np.zeros(2, Point.dtype)] * 2),
    "nested": lambda: np.zeros(2, Body.dtype)["trail"],
    "swapped": lambda: np.zeros(2, Point.dtype.newbyteorder()),
    "pickled": lambda: pickle.loads(pickle.dumps(np.zeros(2, Point.dtype))),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_knows_its_struct(name):
    array = ARRAYS[name]()
    assert struct_class(array.dtype) is Point
    assert isinstance(array.flat[0], Point)


def test_other_dtypes_have_no_struct():
    assert struct_class(Twin.dtype) is Twin
    for dtype in (np.dtype([("x", f32), ("y", f32)]), np.zeros(1, Point.dtype)[["x"]].dtype, np.dtype(f32)):
        assert struct_class(dtype) is None


def test_quoted_annotations_and_base_classes():
    class Doubles:
        def twice(self):
            return 2 * self.value

    item = i32

    @kern.struct
    class Local(Doubles):
        value: "item"
        count: int = 0

        def twice(self):
            return super().twice() + 1

    assert (Local(4).twice(), Local.dtype) == (9, np.dtype([("value", i32), ("count", i64)], align=True))


def test_a_struct_has_no_subclasses():
    with pytest.raises(kern.CompileError, match="cannot inherit from the struct `Point`"):

        class Heavy(Point):
            pass


BAD_CLASSES = {
    "class Bad: pass": "has no fields",
    "class Bad: x: str": "`x` that cannot have the type `str`",
    "class Bad: x: np.complex64": "cannot have the type",
    "class Bad: x: kern.View[kern.f32]": "dataclass",
    "class Bad: x: kern.Float": "cannot have the type",
    "class Bad: x: kern.FixedArray[kern.f32]": "positive extents",
    "class Bad: x: kern.FixedArray[kern.f32, 0]": "positive extents",
    "class Bad: x: 'Bad'": "cannot be evaluated",
    "class Bad: x: int = 'one'": "wrong default",
    "class Bad: x: int = 1; y: int": "needs a default for `y`",
    "class Bad: dtype: int": "cannot define `dtype`",
    "class Bad: x: int; __init__ = lambda self: None": "cannot define `__init__`",
    "class Bad(Base): y: int": "cannot inherit the fields of `Base`",
    "@dataclasses.dataclass\nclass Bad: x: int": "cannot also be a dataclass",
    "def Bad(): pass": "must be a class",
}


@pytest.mark.parametrize("text", BAD_CLASSES)
def test_a_bad_class_is_explained_at_its_line(text):
    with pytest.raises(kern.CompileError) as caught:
        kern.source(f"import dataclasses, kern, numpy as np\nclass Base: x: int\n\n@kern.struct\n{text}")
    assert "`Bad`" in caught.value.cause and BAD_CLASSES[text] in caught.value.cause
    assert caught.value.line == 4
