"""What happens at run time when a kernel goes wrong, and `print`."""

import re

import numpy as np
import pytest

from harness import f16, f32, f64, i32, i64, same, u8, u64


def mentions(message, *numbers):
    """Whether the numbers stand in the message, other than in a place or a file's name."""
    words = re.findall(r"(?<![\w.])-?\d+(?!\w)", re.sub(r"\S+\.(py|mlir)\S*", "", message))
    return set(map(str, numbers)) <= set(words)


# `a` has 53 items and `m` is 11 by 13. Each row: a statement, k, and the index and the extent to report.
STRAYS = [
    ("a[0] = a[k]", 53, 53, 53),
    ("a[k] = 1", -1, -1, 53),
    ("a[k] += 1", 2**32, 2**32, 53),
    ("a[k] = 1", -(2**63), -(2**63), 53),
    ("a[k] = 1", 2**62 + 1, 2**62 + 1, 53),
    ("a[-k] = 1", 2, -2, 53),
    ("a[2 - 4] = 1", 0, -2, 53),
    ("a[i8(k)] = 1", 255, -1, 53),
    ("a[u32(k)] = 1", -1, 2**32 - 1, 53),
    ("a[k]", 60, 60, 53),
    ("m[k, 0] = 1", 12, 12, 11),
    ("m[0, k] = 1", 14, 14, 13),
    ("m.T[0, k] = 1", 12, 12, 11),
    ("a[0] = len(m[k])", 12, 12, 11),
    ("a[0] = len(m[:, k])", 14, 14, 13),
    ("a[10:30][k] = 1", 21, 21, 20),
    ("a[::-2][k] = 1", 28, 28, 27),
    ("a[k:k][0] = 1", 5, 0, 0),
    ("a.view(u8)[k] = 1", 213, 213, 212),
    ("a[0] = kern.local(7, i32)[k]", 8, 8, 7),
    ("a[0] = (2, 3, 5, 7)[k]", 6, 6, 4),
    ("a[0] = (i, k, i)[k]", 6, 6, 3),
    ("for j in range(k): a[j] = 1", 99, 53, 53),
    ("for j in range(k, -9, -1): a[0] += a[j]", 5, -1, 53),
]


@pytest.mark.parametrize(("statement", "k", "index", "extent"), STRAYS)
def test_an_access_out_of_bounds(dev, statement, k, index, extent):
    module = dev.module(f"""
        @kern.kernel
        def wander(i, a, m, k):
            {statement}  # here
    """)
    said = module.error("wander", 1, np.zeros(53, i32), np.zeros((11, 13), i32), k)
    assert module.place("here") in said and "wander" in said
    assert mentions(said, index, extent), said


def test_the_last_of_very_many_checks(dev):
    """With so many, the function that reports has another linkage on CUDA."""
    module = dev.module("""
        @kern.kernel
        def follow(i, links):
            at = links[i]
            for _ in kern.unroll(range(520)):
                at = links[at]  # here
            links[i] = at
    """)
    links = np.arange(1, 522, dtype=i32)
    module.run("follow", 1, links)
    same(links[:2], np.array([521, 2], i32))
    said = module.error("follow", 1, np.array([*range(1, 520), 7520], i32))
    assert module.place("here") in said and mentions(said, 7520, 520), said


@pytest.mark.parametrize(
    ("subscript", "extent", "index"),
    [
        ("i", 1001, 1000),
        ("i + 1", 1000, 1000),
        ("i - 1", 1000, -1),
        ("999 - i", 1001, -1),
        ("3 * i", 335, 1002),
        ("i * 2**62", 2, 2**62),
        ("i * 2**32", 2, 2**32),
        ("i + n", 991, 1000),
        ("table[i]", 1000, 7777),
        ("i if i != 613 else -5", 1000, -5),
    ],
)
def test_one_stray_thread_among_many(dev, subscript, extent, index):
    module = dev.module(f"""
        def fetch(x, at):
            return x[at]  # here

        @kern.kernel
        def gather(i, out, x, table, n):
            out[i] = fetch(x, {subscript})
    """)
    table = np.where(np.arange(1000) == 613, 7777, 0).astype(i32)
    said = module.error("gather", extent, np.zeros(2000, f32), np.zeros(1000, f32), table, 10)
    assert module.place("here") in said
    assert mentions(said, index, 1000), said


def test_an_index_space_wider_than_its_array(dev):
    module = dev.module("@kern.kernel\ndef fill(index, m): m[index] = 1  # here")
    said = module.error("fill", (3, 18), np.zeros((40, 17), u8))
    assert module.place("here") in said and mentions(said, 17)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("a[0] = len(a[::k])", "step"),
        ("for j in range(0, 5, k): a[0] += 1", "step"),
        ("a[0] = len(a.reshape(k + 5, 2))", "shape"),
        ("a[0] = len(a.reshape(k - 3, k - 4))", "shape"),
        ("a[0] = len(a.reshape(k + 2**62 + 3, 4))", "shape"),
        ("a[0] = len(a.reshape(3, 4)[:, k : k + 3].reshape(9))", "shape"),
        ("a[0] = len(a[k : k + 3].view(i64))", "bytes"),
        ("a[0] = min(a[:k])", "empty"),
    ],
)
def test_a_view_or_range_that_cannot_be(dev, statement, cause):
    module = dev.module(f"@kern.kernel\ndef make(i, a, k):\n    {statement}  # here")
    said = module.error("make", 1, np.zeros(12, i32), 0)
    assert module.place("here") in said
    assert cause in said.partition(module.place("here"))[2].splitlines()[0]


@pytest.mark.parametrize(
    "loop",
    [
        "while a[j] != 1: j += 1",
        "while j >= 0: j += a[j] + 1",
        "while True: j += a[j] + 1",
        "while j != -1: a[i] = a[i + 100]",
        "while j != -1: assert a[0] > 0",
        "for k in range(2**62): a[k + i] = 0",
    ],
)
def test_a_loop_that_only_an_error_ends(dev, loop):
    module = dev.module(f"@kern.kernel\ndef spin(i, a):\n    j = i\n    {loop}  # here\n    a[i] = j")
    assert module.place("here") in module.error("spin", 20, np.zeros(30, i32))


def test_accesses_that_are_not_reached_are_no_error(dev):
    module = dev.module("""
        @kern.kernel
        def careful(i, out, x, nothing, far):
            if i >= len(out):
                return
            total = x[i - 1] if i else 0
            total += i + 1 < len(x) and x[i + 1]
            for j in range(len(nothing)):
                total += x[far] + nothing[j]
            for j in range(i, 2**40):
                if j == len(x):
                    break
                total += x[j]
            if x[i] < 0:
                out[far] = x[i * far]
                raise ValueError("not reached")
            out[i] = total
    """)
    x, out = np.arange(1, 38), np.zeros(37, i64)
    module.run("careful", 100, out, x, np.zeros(0, i64), 2**45)
    same(out, [x[max(i - 1, 0) :].sum() + x[i + 1 : i + 2].sum() for i in range(37)])


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        ("assert x[i] < 5", "x[i] < 5"),
        ("assert x[i] < 5, 'größer {als} \"5\" 100%d'", 'größer {als} "5" 100%d'),
        ("assert x[i] < 5, f'{x[i]} at {i} is {x[i] > 0}, {{really}}'", "7.5 at 70 is True, {really}"),
        ("assert x[i] < 5, f'{x[99 * i - 6860]} was read'", "7.5 was read"),
        ("if x[i] > 5: raise ValueError('a {brace}')", "ValueError: a {brace}"),
        ("if x[i] > 5: raise ValueError(f'item {i}')", "ValueError: item 70"),
        ("if x[i] > 5: raise OverflowError", "OverflowError"),
    ],
)
@pytest.mark.parametrize("checks", [True, False])
def test_assert_and_raise(dev, statement, text, checks):
    module = dev.module(f"""
        @kern.kernel(checks={checks})
        def validate(i, x):
            {statement}  # here
            x[i] += 1
    """)
    x = np.zeros(99, f32)
    module.run("validate", 99, x)
    same(x, np.ones(99, f32))
    said = module.error("validate", 99, np.where(np.arange(99) == 70, f32(7.5), f32(0)))
    assert module.place("here") in said and "validate" in said
    assert text in said.partition(module.place("here"))[2].splitlines()[0]


def test_a_thread_stops_at_its_first_error(dev):
    module = dev.module("""
        @kern.kernel
        def twice(i, a, k):
            a[0] = a[k]  # first
            assert k < 0, "second"
            a[k + 1] = 0
    """)
    said = module.error("twice", 1, np.zeros(3, i32), 5)
    assert module.place("first") in said and "second" not in said


def test_print_shows_numbers_as_python_does(dev):
    module = dev.module("""
        @kern.kernel
        def show(i, half, single, double, big):
            if i != 2:
                print(i, half[i], single[i], double[i], big[i], i8(big[i]), i > 1)
    """)
    double = np.array([0.1, -0.0, 5, 1e16, 1e-5, 123456.0, np.inf, np.nan, 1 / 3, 1e-4, -2.5e-310, 100])
    with np.errstate(all="ignore"):
        columns = [double.astype(f16), double.astype(f32), double, u64(2**64 - 1) - np.arange(12, dtype=u64)]
    lines = module.run("show", 12, *columns).stdout.splitlines()
    want = [" ".join(map(str, [i, *(x[i] for x in columns), -1 - i, i > 1])) for i in range(12) if i != 2]
    assert sorted(lines) == sorted(want)


def test_print_of_text_tuples_and_constants(dev):
    module = dev.module(r"""
        @kern.kernel
        def show(i, x):
            print()
            print("{} %s \"é\"", None, True, 2**70, 0.5)
            print((i, (x, 2)), (x,), sep="{;}")
            for j in range(i + 2):
                print(f"{j}: {x * j} {{}}")
    """)
    lines = module.run("show", 1, f64(1.5)).stdout.splitlines()
    assert lines == ["", f'{{}} %s "é" None True {2**70} 0.5', "(0, (1.5, 2)){;}(1.5,)", "0: 0.0 {}", "1: 1.5 {}"]


def test_each_thread_prints_its_lines_in_order(dev):
    module = dev.module("@kern.kernel\ndef count(i):\n    for j in range(i % 4): print(i, j)")
    lines = [tuple(map(int, line.split())) for line in module.run("count", 500).stdout.splitlines()]
    assert sorted(lines, key=lambda line: line[0]) == [(i, j) for i in range(500) for j in range(i % 4)]
