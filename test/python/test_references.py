"""Calls that change their callers' structs, closures, and the operators of classes, against plain Python."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np
import pytest

import kern
from kern import i64


@kern.struct
class Point:
    x: i64
    y: i64

    def shift(self, by):
        self.x += by

    def mix(self, other):
        self.x += other.y
        self.y += other.x

    def __iadd__(self, by):
        self.y += by
        return self

    def __isub__(self, by):
        return Point(self.x - by, self.y)

    def __call__(self):
        self.x += 1
        return self.x

    def __len__(self):
        return 2

    def __getitem__(self, k):
        if k > 1:
            raise IndexError("a point has two items")
        return self.y if k else self.x

    def __setitem__(self, k, value):
        if k:
            self.y = value
        else:
            self.x = value

    def __rmul__(self, factor):
        return Point(self.x * factor, self.y * factor)

    def __lt__(self, other):
        return self.x < other.x

    @property
    def total(self):
        return self.x + self.y

    @total.setter
    def total(self, value):
        self.y = value - self.x


@kern.struct
class Segment:
    start: Point
    end: Point


@dataclasses.dataclass
class Counter:
    count: int
    at: Point

    def tick(self, by):
        self.count += by
        self.at.shift(1)


class Pair(NamedTuple):
    first: object
    second: object


class Phase(enum.IntEnum):
    IDLE, BUSY = 0, 5


def one_variable_twice(n):
    p = Point(n, 1)
    p.mix(p)
    return p.x, p.y


def a_whole_and_its_part(n):
    def both(whole, part):
        part.x += 10
        whole.end.y = whole.start.x + part.y

    s = Segment(Point(n, 2), Point(3, 4))
    both(part=s.start, whole=s)
    return s.start.x, s.end.y


def early_returns_and_loops(n):
    def walk(p, steps):
        for j in range(steps):
            p.shift(j)
            if p.x > 9:
                return j
            if j % 2:
                continue
            p.y += 1
        return -1

    p = Point(0, 0)
    return walk(p, n) * 100 + p.x, p.y


def rebound_on_some_paths(n):
    def change(p, n):
        for j in range(3):
            if j == n:
                p = Point(100, 100)
            p.shift(1)
            p.y += p.x
        return p.y

    p = Point(0, 0)
    return change(p, n), p.x * 100 + p.y


def through_function_values(n):
    def twice(fn, *arguments):
        fn(*arguments)
        fn(*arguments)

    def both(fn, p):
        fn(p, 2)
        fn(by=n, self=p)

    p = Point(0, 0)
    both(Point.shift, p)
    twice(lambda by: p.shift(by), 100)
    return p() + p(), p.x


def a_later_argument_changes_an_earlier_one(n):
    def weigh(p, weight):
        return p.x * 100 + weight

    s = Segment(Point(n, 0), Point(0, 0))
    return weigh(s.start, s.start()), s.end[s.end() - 1]


def in_place_operators(n):
    def change(p):
        p += n
        p += 1
        p -= 5
        p += 100
        return p.x + p.y

    p = Point(0, 0)
    return change(p), p.x * 100 + p.y


def subscripts_and_properties(n):
    s = Segment(Point(1, 2), Point(3, 4))
    s.end[n % 2] += 10
    s.start.total = n
    total = 0
    for v in 3 * s.end:
        total = total * 100 + v
    return total, s.start[1] * 10 + (s.end > s.start)


def closures_see_and_change_variables(n):
    seen = 0

    def add(amount):
        nonlocal seen
        seen += amount * scale

    def repeat(fn, count):
        for j in range(count):
            fn(j)

    scale = 1
    repeat(add, n)
    scale = 100
    add(1)
    return seen, scale


def a_closure_and_a_parameter_share_a_variable(n):
    def change(q, look):
        q.x += n
        return look()

    p = Point(1, 2)
    return change(p, lambda: p.x), p.x


def a_closure_assigns_the_variable_that_was_passed(n):
    def replace(q):
        nonlocal p
        p = Point(50, 0)
        return q.x

    def add(q, number):
        return q.x + number

    p = Point(n, 0)
    return add(p, replace(p)), p.x


def a_closure_changes_a_parameter(n):
    def change(q):
        def step():
            q.shift(n)

        step()
        step()
        return q.x

    p = Point(1, 2)
    return change(p), p.x


def a_closure_outlives_its_function(n):
    def make(k):
        def scaled(x):
            return x * k

        k += 1
        return scaled

    fn = make(n) if n % 2 else make(10)
    return fn(2), make(n)(3)


def records_change_and_join(n):
    counter = Counter(0, Point(0, 0))
    for j in range(n):
        counter.tick(j)
    pair = Pair(counter.count, Point(n, 1)) if n % 2 else Pair(7, Point(0, 2))
    pair.second.shift(counter.at.x)
    first, second = pair
    return first, second.x * 10 + second.y


def members_that_are_integers_join(n):
    phase = Phase.IDLE
    for j in range(n):
        phase = Phase.BUSY if j % 3 == 0 else Phase.IDLE
    return phase + 1, (phase is Phase.BUSY) + 2 * (phase == Phase.IDLE)


@kern.kernel
def evaluate(i, out, fn):
    out[i, 0], out[i, 1] = fn(i)


@pytest.mark.parametrize(
    "fn",
    [
        one_variable_twice,
        a_whole_and_its_part,
        early_returns_and_loops,
        rebound_on_some_paths,
        through_function_values,
        a_later_argument_changes_an_earlier_one,
        in_place_operators,
        subscripts_and_properties,
        closures_see_and_change_variables,
        a_closure_and_a_parameter_share_a_variable,
        a_closure_assigns_the_variable_that_was_passed,
        a_closure_changes_a_parameter,
        a_closure_outlives_its_function,
        records_change_and_join,
        members_that_are_integers_join,
    ],
)
def test_agrees_with_plain_python(fn):
    out = np.zeros((9, 2), i64)
    evaluate[9](out, fn)
    assert out.tolist() == [[int(value) for value in fn(n)] for n in range(9)]


def test_threads_change_different_fields_of_one_element():
    def set_own(segment, which, value):
        if which == 0:
            segment.start.shift(value)
        elif which == 1:
            segment.start[1] = value
        elif which == 2:
            segment.end.x = value

    @kern.kernel
    def fill(i, segments):
        set_own(segments[i // 4], i % 4, i)

    segments = np.zeros(50, Segment.dtype)
    fill[200](segments)
    assert segments.tolist() == [((4 * n, 4 * n + 1), (4 * n + 2, 0)) for n in range(50)]


def test_an_array_field_is_changed_in_memory_and_in_a_variable():
    def bump(cells, k):
        cells[k] += 1

    @kern.kernel
    def change(i, items, out):
        bump(items[i].cells, i)
        copy = items[i]
        bump(copy.cells, 2 - i)
        out[i] = copy

    items = np.zeros(3, [("cells", i64, (3,))])
    out = np.zeros_like(items)
    change[3](items, out)
    assert items["cells"].tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert out["cells"].tolist() == [[1, 0, 1], [0, 2, 0], [1, 0, 1]]


def a_kept_method(n):
    p = Point(n, 0)
    shift = p.shift
    shift(1)
    return p.x, p.y


def one_of_two_variables(n):
    p, q = Point(0, 0), Point(0, 0)
    (p if n else q).shift(1)
    return p.x, q.x


@pytest.mark.parametrize("fn", [a_kept_method, one_of_two_variables])
def test_a_change_that_would_be_lost_is_refused(fn):
    with pytest.raises(kern.CompileError, match="changes its parameter 'self'"):
        evaluate[1](np.zeros((1, 2), i64), fn)
