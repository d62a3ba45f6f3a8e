"""Closures see variables as they are now, and a callee changes its caller's struct. Both are as in Python."""

import numpy as np
import pytest

from harness import f32, i64, same

PAIR = """
    @kern.struct
    class Pair:
        first: i32
        second: i32 = 7
        ZERO = 0

        def __add__(self, other):
            return Pair(self.first + other.first, self.second + other.second)

        def clear(self):
            self.first = self.ZERO

        @property
        def total(self):
            return self.first + self.second
"""

# Each runs after `n = 1`. The results are for `a[i]` of 0 and of 1.
LATE_BINDING = {
    "rebound": ("f = lambda: n\nn = 2\na[i] = f()", [2, 2]),
    "nested-def": ("def f(): return n\nn += 1\na[i] = f()", [2, 2]),
    "through-an-alias": ("f = lambda: n\ng = (f, 1)\nif a[i]: n = 2\na[i] = g[0]()", [1, 2]),
    "through-a-closure": ("f = lambda: n\ng = lambda: f()\nn = 2\na[i] = g()", [2, 2]),
    "through-a-call": ("f = (lambda g: g)(lambda: n)\nn = 2\na[i] = f()", [2, 2]),
    "next-iteration": ("f = lambda: n\nfor _ in range(3):\n    a[i] = f()\n    n += 1", [3, 3]),
    "after-break": ("f = lambda: n\nwhile a[i]:\n    n = 2\n    break\na[i] = f()", [1, 2]),
    "being-iterated": ("for f in (lambda: n, lambda: n):\n    a[i] = f()\n    n += 1", [2, 2]),
    "field": ("p = Pair(1, 2)\nf = lambda: p.first\np.first = 5\na[i] = f()", [5, 5]),
    "method": ("p = Pair(1) + Pair(2, 3)\nif a[i]: p.clear()\na[i] = p.total", [13, 10]),
}


@pytest.mark.parametrize("name", LATE_BINDING)
def test_a_variable_that_changes_later(dev, name):
    body, want = LATE_BINDING[name]
    a = np.array([0, 1], i64)
    dev.module(PAIR, "@kern.kernel\ndef run(i, a):\n    n = 1\n    " + body.replace("\n", "\n    ")).run("run", 2, a)
    same(a, want)


def test_annotations_in_a_file(dev):
    module = dev.module("""
        from typing import TypeVar
        T = TypeVar("T", bound=kern.Float)

        def is_single(x: T, like: kern.View[T]):
            return isinstance(x, f32)

        @kern.kernel
        def run(i, a):
            a[i] = is_single(1, a)
    """)
    a = np.zeros(1, f32)
    module.run("run", 1, a)
    same(a, [1])
    assert "`x`" in module.error("run", 1, np.zeros(1, i64))
