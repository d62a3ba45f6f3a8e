"""A kernel that has no meaning is refused, with its line and the cause."""

import re

import numpy as np
import pytest

from harness import f32, u8

HELPERS = """
    @kern.struct
    class Pair:
        first: i32
        second: f32

    def add(x, y, scale=1):
        return (x + y) * scale
"""

# `a` is a vector of u8 and `x` one of f32. Each statement has a pattern for the first line of its message.
MISTAKES = {
    "a[i] = a[i] + 256": "256",
    "a[i] = a[i] - -1": "-1",
    "n = 2**64; a[i] = n": str(2**64),
    "a[i] = 2**2**20": "",
    "x[i] = x[i] & 1": "f32",
    "x[i] = ~x[i]": "f32",
    "a[i] = a[i] << x[i]": "f32",
    "a[i] = a + 1": "View",
    "a[i] = 'text'": "str|text",
    "a[i] = None": "(?i)none",
    "a[i] = (1, 2)": "tuple",
    "a[i] = abs": "function",
    "a[x[i]] = 1": "f32",
    "a[0.0] = 1": "float|f64",
    "a[i, 0] = 1": "ax[ie]s|ind",
    "a[i] = i[0]": "i64",
    "a[i] = (1, 2)[2]": "2",
    "a[i] = a.length": "length",
    "a[i] = len(i)": "i64",
    "a[i] = i(3)": "call",
    "p, q = i, i, i": "3",
    "p, q = i": "i64",
    "t = (1, 2); t[0] = 3": "tuple",
    "for j in i: pass": "i64",
    "for j in range(x[i]): pass": "f32",
    "for j in kern.unroll(range(i)): pass": "compile.time",
    "for j in kern.unroll(range(10**12)): a[j] = 0": "65,?536",
    "a[i] = add(1)": r"\by\b",
    "a[i] = add(1, 2, 3, 4)": "4",
    "a[i] = add(1, 2, size=3)": "size",
    "a[i] = add(1, 2, x=3)": r"\bx\b",
    "a[i] = Pair(1).first": "second",
    "a[i] = Pair(1, 2).third": "third",
    "a[i] = kern.bitcast(x[i], u8)": "f32",
    "a[i] = kern.local(i, u8)[0]": "compile.time",
    "a[i] = kern.local(-1, u8)[0]": "-1|negative",
    "a[i] = kern.local(2, 3)[0]": "type",
    "t = kern.local((2**40, 2**40), u8); a[i] = t[i, i]": "",
    "t = kern.local(2**30, u8); t[a[i]] = 1; a[i] = t[i]": "local",
    "a[i] = (abs if a[i] else math.sqrt)(x[i])": "function",
    "a[i] = len(a if a[i] else x)": "View",
    "a[i] = len(a if a[i] else a.reshape(1, 2))": "View",
    "a[i] = len(a if a[i] else kern.local(2, u8))": "View",
    "a[i] = ((1, 2) if a[i] else (1, 2, 3))[0]": "tuple",
    "a[i] = (f32 if a[i] else u8)(1)": "type",
    "a[i] = undefined_name": "undefined_name",
    "a[i] = [1, 2][0]": "list",
    "return 1": "cannot return a value",
    "raise TypeError('never {works}')": "never {works}",
}


def refusal(module):
    """The first line of the error, from its place on."""
    said = module.error("wrong", 2, np.ones(2, u8), np.ones(2, f32))
    first = next(line for line in said.splitlines() if "error:" in line)
    assert module.place("here") in first, said
    return first.partition("error:")[2]


@pytest.mark.parametrize("statement", MISTAKES)
def test_a_mistake_in_one_line(dev, statement):
    module = dev.module(HELPERS, f"@kern.kernel\ndef wrong(i, a, x):\n    {statement}  # here")
    assert re.search(MISTAKES[statement], refusal(module))


def test_the_chain_of_calls_is_shown(dev):
    module = dev.module("""
        def inner(v):
            return v >> 1  # here

        def middle(v):
            return inner(v)  # middle

        @kern.kernel
        def wrong(i, a, x):
            a[i] = middle(a[i])
            x[i] = middle(x[i])  # outer
    """)
    said = module.error("wrong", 2, np.ones(2, u8), np.ones(2, f32))
    assert said.index(module.place("here")) < said.index(module.place("middle")) < said.index(module.place("outer"))


@pytest.mark.parametrize("argument", ["a[i]", "1001", "-1"])
def test_recursion_that_does_not_end_at_compile_time(dev, argument):
    module = dev.module(f"""
        def countdown(n):
            return 0 if n == 0 else countdown(n - 1) + 1  # here

        @kern.kernel
        def wrong(i, a, x):
            a[i] = countdown({argument})
    """)
    assert "countdown" in refusal(module)


def test_a_function_that_raises_for_the_type(dev):
    module = dev.module("""
        def halve(v):
            if isinstance(v, kern.Integer):
                return v >> 1
            raise TypeError("halve takes integers")  # here

        @kern.kernel
        def wrong(i, a, x):
            x[i] = halve(a[i]) + halve(x[i])
    """)
    assert "halve takes integers" in refusal(module)
