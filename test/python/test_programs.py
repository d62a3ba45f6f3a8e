"""Whole programs as users write them. Each kernel must give the bits that its function gives as plain Python."""

import copy
import math
import traceback
from typing import NamedTuple

import numpy as np
import pytest

import kern
from kern import f32, i32, u8, u32, u64


def agrees(kernel, shape, *args):
    """The host runs on a copy of the arguments, one index after another."""
    plain = copy.deepcopy(args)
    kernel[shape](*args)
    with np.errstate(over="ignore"):
        for index in np.ndindex(shape):
            kernel.function(index if len(index) > 1 else index[0], *plain)
    assert args[0].tobytes() != bytes(args[0].nbytes)
    for got, want in zip(args, plain, strict=True):
        if isinstance(got, np.ndarray):
            np.testing.assert_array_equal(got, want, strict=True)


def uniform(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(f32)


def test_mandelbrot():
    @kern.kernel
    def escape(index, out, limit):
        y, x = index
        height, width = out.shape
        cr, ci = f32(x) / width * 3 - 2, f32(y) / height * 2 - 1
        zr = zi = 0.0
        n = 0
        while zr * zr + zi * zi < 4 and n < limit:
            zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
            n += 1
        out[y, x] = n

    agrees(escape, (11, 37), np.zeros((11, 37), i32), 50)


@kern.struct
class Vector:
    x: f32
    y: f32

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __sub__(self, other):
        return self + -1 * other

    def __rmul__(self, factor):
        return Vector(factor * self.x, factor * self.y)

    def __abs__(self):
        return kern.sqrt(kern.fma(self.x, self.x, self.y * self.y))


@kern.struct
class Body:
    at: Vector
    mass: f32


def test_gravity():
    @kern.kernel
    def pull(i, forces, bodies, softening=0.01):
        for j, other in enumerate(bodies):
            if j != i:
                apart = other.at - bodies[i].at
                forces[i] += other.mass / (abs(apart) ** 2 + softening) * apart

    agrees(pull, 19, np.zeros(19, Vector), uniform(19 * 3).view(Body.dtype))


@kern.struct
class Generator:
    state: u64

    def next(self):
        self.state = self.state * 6364136223846793005 + 1442695040888963407
        return u32(self.state >> 33)

    def below(self, limit):
        return kern.mul_hi(self.next() << 1, u32(limit))


def test_shuffling_with_a_generator_for_each_row():
    @kern.kernel
    def shuffle(i, rows, generators):
        row = rows[i]
        for j in reversed(range(1, len(row))):
            k = generators[i].below(j + 1)
            row[j], row[k] = row[k], row[j]

    agrees(shuffle, 35, np.arange(35 * 6, dtype=u8).reshape(35, 6), np.array([Generator(n) for n in range(35)]))


class Sparse(NamedTuple):
    starts: kern.View[i32]
    columns: kern.View[i32]
    values: kern.View[f32]

    def row_times(self, i, x):
        start, end = self.starts[i : i + 2]
        return sum(self.values[k] * x[self.columns[k]] for k in range(start, end))


def test_a_sparse_product():
    @kern.kernel
    def multiply(i, out, matrix, x):
        out[i] = matrix.row_times(i, x)

    dense = uniform(21, 9) * (uniform(21, 9) > 0.6)
    rows, columns = dense.nonzero()
    matrix = Sparse(np.searchsorted(rows, range(22)).astype(i32), columns.astype(i32), dense[rows, columns])
    agrees(multiply, 21, np.zeros(21, f32), matrix, uniform(9))


def test_a_median_filter():
    def clamped(image, y, x):
        return image[min(max(y, 0), image.shape[0] - 1), min(max(x, 0), image.shape[1] - 1)]

    def insert(window, count, value):
        while count > 0 and window[count - 1] > value:
            window[count] = window[count - 1]
            count -= 1
        window[count] = value

    @kern.kernel
    def median(index, out, image, radius: kern.Const):
        side = 2 * radius + 1
        window = kern.local(side**2, image.dtype)
        for k in range(len(window)):
            dy, dx = divmod(k, side)
            insert(window, k, clamped(image, index[0] + dy - radius, index[1] + dx - radius))
        out[index] = window[len(window) // 2]

    agrees(median, (5, 19), np.zeros((5, 19), f32), uniform(19, 5).T, 1)


def test_a_binary_search_with_edges_of_infinity():
    edges = (-math.inf, -0.5, 0.0, 0.25, math.inf)

    @kern.kernel
    def bucket(i, out, x):
        low, high = 0, len(edges) - 1
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if edges[middle] <= x[i] else (low, middle)
        out[i] = low

    agrees(bucket, 40, np.zeros(40, u8), uniform(40))


MISTAKEN = """\
import kern
def 读(a, j):
    return a[j] if j else a.é
@kern.kernel
def pick(i, a, j):
    a[i] = 读(a, j)
"""


def printed(launch, *args):
    """The lines of the traceback, after the frame of this function."""
    with pytest.raises(kern.Error) as caught:
        launch(*args)
    text = "".join(traceback.format_exception(caught.value)).replace(caught.value.file, "FILE")
    assert text.count('File "/') == 1, text
    return text[text.index("\nkern.") + 1 :].splitlines()


def test_a_compile_error_as_it_is_printed():
    cause, *frames = printed(kern.source(MISTAKEN)["pick"][1], np.zeros(2, f32), 0)
    assert cause.startswith("kern.CompileError: View[f32, 1 axis] has no attribute 'é'")
    assert frames == [
        '  File "FILE", line 6, in pick(i: i64, a: View[f32, 1 axis], j: i64)',
        "    a[i] = 读(a, j)",
        "           ^",
        '  File "FILE", line 3, in 读(a: View[f32, 1 axis], j: i64)',
        "    return a[j] if j else a.é",
        "                          ^",
    ]


def test_a_kernel_error_as_it_is_printed():
    assert printed(kern.source(MISTAKEN)["pick"][1], np.zeros(2, f32), kern.const(7)) == [
        "kern.KernelError: in kernel 'pick': index 7 is out of bounds for length 2",
        *('  File "FILE", line 6', "    a[i] = 读(a, j)", "           ^"),
        *('  File "FILE", line 3', "    return a[j] if j else a.é", "           ^"),
    ]


def test_a_kernel_whose_file_was_edited_before_its_first_launch(tmp_path):
    path, names = tmp_path / "donn\udce9es 核.py", {}
    path.write_text("import kern\n@kern.kernel\ndef fill(i, a):\n    a[i] = 1\n")
    exec(compile(path.read_text(), path, "exec"), names)
    path.write_text("import kern\n@kern.kernel\ndef fill(i, a):\n    a[i] = 2\n")
    a = np.zeros(1)
    names["fill"][1](a)
    assert a[0] == 1
    with pytest.raises(kern.KernelError, match=r'es 核.py", line 4\n    a\[i\] = 1'):
        names["fill"][2](a)
