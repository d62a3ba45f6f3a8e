"""Small vectors, matrices and quaternions, as elements of arrays and as values in kernels.

Their components lie without padding, a matrix row by row. Arithmetic and math functions work by component, and `@` is
the product. Everything here is written in the kernel language, and also runs on the host.
"""

from typing import Any

import numpy as np

from ._components import Components, retype
from ._language import typeof, unroll
from ._math import sqrt
from ._numbers import f32

__all__ = ["cross", "decompose", "dot", "inverse", "length", "mat", "normalize", "quat", "transpose", "vec"]

# Below this, `decompose` takes a scale for 0, or the square of a determinant's error for none. It is .NET's.
_EPSILON = 1e-4


def _axis(k: int) -> property:
    def read(self: Any) -> Any:
        if len(self.components) <= k:
            raise TypeError("the vector is too short to have this component")
        return self.components[k]

    def write(self: Any, value: Any) -> None:
        if len(self.components) <= k:
            raise TypeError("the vector is too short to have this component")
        self.components[k] = value

    return property(read, write)


class _Indexed:
    __slots__ = ()
    components: Any

    def __len__(self) -> int:
        return len(self.components)

    def __iter__(self) -> Any:
        return iter(self.components)

    def __getitem__(self, index: Any) -> Any:
        return self.components[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self.components[index] = value


class _Named(_Indexed):
    __slots__ = ()
    x, y, z, w = _axis(0), _axis(1), _axis(2), _axis(3)


class Vector(_Named, Components):
    __slots__ = ()
    _label = "vec({}, {dtype})"

    def __matmul__(self, other: Any) -> Any:
        """With a matrix, this is a row."""
        return transpose(other) @ self if isinstance(other, Matrix) else dot(self, other)


class Matrix(_Indexed, Components):
    __slots__ = ()
    _label = "mat({}, {}, {dtype})"

    def __matmul__(self, other: Any) -> Any:
        """A vector is a column."""
        if len(self[0]) != len(other):
            raise TypeError("the left side of `@` must have as many columns as the right has rows")
        if isinstance(other, Vector):
            return _vector(tuple(_sum_of_products(self[r], other) for r in range(len(self))))
        columns = transpose(other)
        return _matrix(
            tuple(tuple(_sum_of_products(self[r], columns[c]) for c in range(len(columns))) for r in range(len(self)))
        )


class Quaternion(_Named, Components):
    __slots__ = ()
    _label = "quat({dtype})"

    def __matmul__(self, other: Any) -> Any:
        """Hamilton's product. With a vector, a unit quaternion rotates it."""
        axis = _vector((self.x, self.y, self.z))
        if isinstance(other, Vector):
            return other + 2 * cross(axis, cross(axis, other) + self.w * other)
        others = _vector((other.x, other.y, other.z))
        w = self.w * other.w - dot(axis, others)
        return quat(typeof(w))(self.w * others + other.w * axis + cross(axis, others), w)


_VECTOR, _MATRIX, _QUATERNION = retype(Vector, 1, f32), retype(Matrix, (1, 1), f32), retype(Quaternion, 4, f32)


def vec(n: int, dtype: Any) -> Any:
    """The type of a vector of `n` numbers. It has `v[k]`, and `.x` to `.w` as far as it reaches."""
    return retype(_VECTOR, n, dtype)


def mat(rows: int, columns: int, dtype: Any) -> Any:
    """The type of a matrix. It is built from its numbers row by row, and has `m[r, c]`."""
    return retype(_MATRIX, (rows, columns), dtype)


def quat(dtype: Any) -> Any:
    """The type of a quaternion: x, y, z, and then the real part w."""
    return retype(_QUATERNION, 4, dtype)


def _vector(items: Any) -> Any:
    return vec(len(items), typeof(items[0]))(items)


def _matrix(rows: Any) -> Any:
    return mat(len(rows), len(rows[0]), typeof(rows[0][0]))(rows)


def _sum_of_products(a: Any, b: Any) -> Any:
    total = a[0] * b[0]
    for k in unroll(range(1, len(a))):
        total = total + a[k] * b[k]
    return total


def dot(a: Any, b: Any) -> Any:
    """Of two vectors or two quaternions."""
    if len(a) != len(b):
        raise TypeError("`dot` takes vectors of one length")
    return _sum_of_products(a, b)


def cross(a: Any, b: Any) -> Any:
    """Of two vectors of 3."""
    if len(a) != 3 or len(b) != 3:
        raise TypeError("`cross` takes vectors of 3")
    return _vector((a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]))


def length(v: Any) -> Any:
    """The root of `dot(v, v)`, so it overflows where that does."""
    return sqrt(dot(v, v))


def normalize(v: Any) -> Any:
    """`v / length(v)`. Zero gives NaN."""
    return v / length(v)


def transpose(m: Any) -> Any:
    """The matrix whose rows are the columns of `m`."""
    return _matrix(tuple(tuple(m[r, c] for r in range(len(m))) for c in range(len(m[0]))))


def inverse(m: Any) -> Any:
    """Of a square matrix of floats, or of a quaternion. A singular one gives infinities or NaN."""
    if not isinstance(m, Matrix):
        if not isinstance(m, Quaternion):
            raise TypeError("`inverse` takes a matrix or a quaternion")
        return typeof(m)(-m.x, -m.y, -m.z, m.w) / dot(m, m)
    n, dtype = len(m), typeof(m[0, 0])
    if len(m[0]) != n or not issubclass(dtype, np.floating):
        raise TypeError("`inverse` takes a square matrix of floats")
    # Gauss and Jordan's elimination, on rows that carry the identity beside them.
    rows = tuple(vec(2 * n, dtype)(m[r], tuple(c == r for c in range(n))) for r in range(n))
    for c in unroll(range(n)):
        for r in unroll(range(c + 1, n)):
            if abs(rows[r][c]) > abs(rows[c][c]):
                rows = rows[:c] + (rows[r],) + rows[c + 1 : r] + (rows[c],) + rows[r + 1 :]
        pivot = rows[c] / rows[c][c]
        rows = tuple(pivot if r == c else rows[r] - rows[r][c] * pivot for r in range(n))
    return _matrix(tuple(tuple(rows[r][n + c] for c in range(n)) for r in range(n)))


def _unit(k: Any, dtype: Any) -> Any:
    return vec(3, dtype)(k == 0, k == 1, k == 2)


def _largest_first(x: Any, y: Any, z: Any) -> Any:
    """Their positions. Equal ones keep their order."""
    if x < y:
        return (2, 1, 0) if y < z else (1, 2, 0) if x < z else (1, 0, 2)
    return (2, 0, 1) if x < z else (0, 2, 1) if y < z else (0, 1, 2)


def _rotation_of(x: Any, y: Any, z: Any) -> Any:
    """The quaternion that turns the axes into these. It is found from its largest component."""
    kind, trace = quat(typeof(x[0])), x[0] + y[1] + z[2]
    if trace > 0:
        square = 1 + trace
        scaled = kind(y[2] - z[1], z[0] - x[2], x[1] - y[0], square)
    elif x[0] >= y[1] and x[0] >= z[2]:
        square = 1 + x[0] - y[1] - z[2]
        scaled = kind(square, x[1] + y[0], x[2] + z[0], y[2] - z[1])
    elif y[1] > z[2]:
        square = 1 + y[1] - x[0] - z[2]
        scaled = kind(x[1] + y[0], square, y[2] + z[1], z[0] - x[2])
    else:
        square = 1 + z[2] - x[0] - y[1]
        scaled = kind(x[2] + z[0], y[2] + z[1], square, x[1] - y[0])
    return scaled / (2 * sqrt(square))


def decompose(m: Any) -> Any:
    """Gives `(ok, scale, rotation, translation)` of a 4 by 4 matrix or view, as .NET's `Matrix4x4.Decompose` does.

    Vectors are rows, so the translation is the last row. The longest axis takes the sign of a mirror. Where the matrix
    shears, `ok` is false and the rotation is none.
    """
    assert len(m) == 4 and len(m[0]) == 4, "`decompose` takes a 4 by 4 matrix"
    dtype = typeof(m[0, 0])
    if not issubclass(dtype, np.floating):
        raise TypeError("`decompose` takes a matrix of floats")
    rows = tuple(_vector((m[r, 0], m[r, 1], m[r, 2])) for r in range(4))
    scale = _vector(tuple(length(rows[r]) for r in range(3)))
    a, b, c = _largest_first(scale[0], scale[1], scale[2])

    # An axis that is squashed flat is made up, at right angles to the longer ones.
    first = normalize(_unit(a, dtype) if scale[a] < _EPSILON else rows[a])
    least = _largest_first(abs(first[0]), abs(first[1]), abs(first[2]))[2]
    second = normalize(cross(first, _unit(least, dtype)) if scale[b] < _EPSILON else rows[b])
    third = normalize(cross(first, second) if scale[c] < _EPSILON else rows[c])

    volume = dot(first, cross(second, third)) * (1 if b == (a + 1) % 3 else dtype(-1))
    if volume < 0:
        scale[a], first, volume = -scale[a], -first, -volume
    ok = (volume - 1) * (volume - 1) <= _EPSILON
    x, y, z = tuple(first if k == a else second if k == b else third for k in range(3))
    return ok, scale, _rotation_of(x, y, z) if ok else quat(dtype)(0, 0, 0, 1), rows[3]
