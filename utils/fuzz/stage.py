"""What several random programs share, so that one kernel can run them all: types, data and the shape of the launch."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import kern
from tree import Node

Array = NDArray[Any]

INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")
FLOATS = ("f16", "f32", "f64")
EXTENTS = [(1,), (7,), (45,), (64,), (77,), (3, 37), (9, 5), (2, 3, 18)]
GROUPS = [(1,), (5,), (16,), (32,), (33,), (64,), (100,), (3, 8), (4, 16), (5, 7), (2, 3, 32)]
SLOTS = 4  # The elements that a thread owns in each output.
PARAMETERS = "n, m, x0, x1, x2, y0, y1, y2, records, counts, peaks"

HEAD = """\
import math

import kern
from kern import f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64

@kern.struct
class Pair:
    a: {0}
    b: {1}

    def turned(self, a):
        return Pair(a, {1}(self.a))

    def put(self, b):
        self.b = b

def number(x):
    return x if x == x else kern.typeof(x)(0)

def tame(x):
    size = abs(x)
    return kern.typeof(x)(0.75) if 0 < size < 0.0078125 or 128 < size < math.inf else x

def item(view, k, otherwise):
    return view[k % len(view)] if len(view) > 0 else otherwise

def later(x, y):
    return y if y > 1 else x

def thread():
    return kern.warp.id() * kern.warp.size() + kern.warp.lane()

def exchange(v, threads, distance):
    cells = kern.shared(threads, kern.typeof(v))
    cells[thread()] = v
    kern.group.barrier()
    v = cells[(thread() + distance) % threads]
    kern.group.barrier()
    return v

def tally(update, v, cell):
    cells = kern.shared(2, kern.typeof(v))
    if thread() == 0:
        cells.fill(7)
    kern.group.barrier()
    update(cells, cell & 1, v)
    kern.group.barrier()
    v = cells[thread() & 1]
    kern.group.barrier()
    return v
"""


def edges(name: str, wild: bool) -> list[float]:
    if name in INTEGERS:
        info = np.iinfo(getattr(kern, name))
        halves = [1 << info.bits // 2, (1 << info.bits // 2 - 1) - 1]
        return [info.min, info.max, info.max // 3, info.bits, info.bits - 1, *halves, *[-1, -2, -7] * (info.min < 0)]
    limits = np.finfo(getattr(kern, name))
    extremes = [limits.max, -limits.max, limits.tiny, limits.smallest_subnormal, 2.0**limits.nmant] * wild
    return [0.0, -0.0, 0.5, -1.0, 0.1, 2.5, math.inf, -math.inf, math.nan, *map(float, extremes)]


@dataclass(frozen=True)
class Stage:
    seed: int
    types: tuple[str, str, str]
    counter: str  # The type of the integers that atomics change.
    shape: tuple[int, ...]  # The extents, or the threads of each of two groups.
    has_groups: bool
    wild: bool  # Whether floats may be subnormal.

    @staticmethod
    def drawn(seed: int) -> "Stage":
        draw = random.Random(f"stage {seed}")
        first, second, third = draw.choice(INTEGERS), *draw.sample([*INTEGERS, *FLOATS, *FLOATS, "i32", "f32"], 2)
        has_groups = draw.random() < 0.3
        shape, counter = draw.choice(GROUPS if has_groups else EXTENTS), draw.choice(INTEGERS[4:])
        wild = bool({second, third} & {*FLOATS}) and draw.random() < 0.2
        return Stage(seed, (first, second, third), counter, shape, has_groups, wild)

    @property
    def threads(self) -> int:
        return math.prod(self.shape) * (2 if self.has_groups else 1)

    @property
    def length(self) -> int:
        """Of the inputs. It leaves room for neighbours and for steps of three."""
        return 4 * (self.threads + 2)

    def launcher(self, kernel: Any) -> Any:
        return kernel[(1, 1, 2)[-len(self.shape) :], self.shape] if self.has_groups else kernel[self.shape]

    def values(self, name: str, draw: np.random.Generator, count: int) -> Array:
        dtype = np.dtype(getattr(kern, name))
        anything = draw.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
        if name in FLOATS and not self.wild:
            anything = (draw.uniform(0.1, 9, count) * draw.choice([-1, 1], count)).astype(dtype)
        special = draw.choice(np.array(edges(name, self.wild), dtype), count)
        small = draw.integers(-3 * (dtype.kind != "u"), 9, count).astype(dtype)
        values = np.choose(draw.choice(3, count, p=[0.45, 0.15, 0.4]), [anything, special, small])
        return np.where(values == values, values, np.nan).astype(dtype) if name in FLOATS else values

    def arguments(self, programs: int) -> list[Any]:
        """In the order of PARAMETERS. From y0 on, each program has a part of its own, and all parts start equal."""
        draw = np.random.default_rng(self.seed)
        inputs = [self.values(name, draw, self.length) for name in self.types]
        owned = [self.values(name, draw, SLOTS * self.threads) for name in self.types]
        outputs = [values.reshape((-1, SLOTS) if k == 1 else (SLOTS, -1)) for k, values in enumerate(owned)]
        fields = [(field, values.dtype) for field, values in zip("abc", inputs, strict=True)]
        records = np.zeros(self.threads, np.dtype(fields, align=bool(self.seed % 2)))
        for field, values in zip("abc", inputs, strict=True):
            records[field] = values[::-1][: self.threads]
        outputs += [records, np.full((7, 2), 5, getattr(kern, self.counter)), np.ones((3, 2), np.float32)]
        if self.seed % 5 == 0:
            inputs[2] = inputs[2].repeat(2)[::-2]
        numbers = [int(draw.integers(0, 6)), self.values(self.types[2], draw, 1)[0]]
        return [*numbers, *inputs, *(np.stack([output] * programs, dtype=output.dtype) for output in outputs)]

    def source(self, bodies: Sequence[Node]) -> str:
        """A module whose kernel `run` calls each program once."""
        own = "n, m, x0, x1, x2, y0[{0}], y1[{0}], y2[{0}], records[{0}], counts[{0}], peaks[{0}]"
        parts = [HEAD.format(*self.types)]
        parts += [f"def program{k}(i, {PARAMETERS}):\n{body}\n" for k, body in enumerate(bodies)]
        if self.has_groups:
            parts += ["@kern.group_kernel", f"def run({PARAMETERS}):"]
            parts += [f"    i = kern.group_id(-1) * {math.prod(self.shape)} + thread()"]
        else:
            terms = (f"index[{axis}] * {math.prod(self.shape[axis + 1 :])}" for axis in range(len(self.shape)))
            parts += ["@kern.kernel", f"def run(index, {PARAMETERS}):"]
            parts += [f"    i = {' + '.join(terms) if len(self.shape) > 1 else 'index'}"]
        return "\n".join([*parts, *(f"    program{k}(i, {own.format(k)})" for k in range(len(bodies))), ""])
