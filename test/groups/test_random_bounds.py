"""Random guards, loops and indices: a launch fails exactly if plain Python finds an access out of bounds."""

import itertools
import os
import random

import numpy as np
import pytest

import kern

BODY = """
def body(x, s, t, row, g, groups, size, p):
    i = g * size + t
{}
"""
KERNEL = """
import kern

@kern.group_kernel
def run(x, p):
    s = kern.shared({}, kern.i32)
    for k in range(len(s)):
        kern.atomic.store(s, k, 0)
    kern.group.barrier()
    body(x, s, kern.thread_id(1), kern.thread_id(0), kern.group_id(1), kern.group_count(1), kern.group_size(1), p)

def touch(view, index):
    kern.atomic.add(view, index, 1)
"""


class Program:
    def __init__(self, seed):
        self.random, self.names = random.Random(seed), ["t", "t", "i", "i", "row", "g"]

    def pick(self, *options):
        return self.random.choice(options)

    def bound(self):
        return self.pick("len(x)", "len(x)", "len(s)", "len(x) - 1", "p", "size", "size // 2", "0", "1", "8", "groups")

    def index(self, depth=2):
        if self.random.randrange(3) >= depth:
            return self.pick(*self.names, self.names[-1], self.names[-1])
        x, y, k = self.index(depth - 1), self.pick(self.index(depth - 1), self.bound()), self.pick(1, 2, 3, 8)
        options = [f"{x} + {y}", f"{y} - {x}", f"{x} - {k}", f"{x} + {k}", f"{x} * {k}", f"{x} * p", f"{x} // {k}"]
        options += [f"{x} % {k}", f"{x} >> 1", f"{x} << 1", f"{x} & {y}", f"{x} ^ {k}", f"-{x} + {k}"]
        return f"({self.pick(*options, f'min({x}, {y})', f'max({x}, {y})')})"

    def condition(self, index):
        x, y = self.pick(index, index, self.index(1)), self.bound()
        simple = f"{x} {self.pick('<', '<', '<=', '>', '>=', '==', '!=')} {y}"
        other = f"{self.pick(index, self.index(1))} {self.pick('>=', '<')} {self.bound()}"
        return self.pick(simple, simple, f"0 <= {x} < {y}", f"{simple} and {other}", f"not ({simple} or {other})")

    def lines(self, depth):
        kind, k = self.pick("for", "while", "") if depth else "", f"k{depth}"
        if kind == "for":
            start, end, step = self.pick("0", self.index(1)), self.bound(), self.pick("1", "3", "size", "groups * size")
            head = [f"for {k} in range({self.pick(*[f'{start}, {end}, {step}'] * 3, f'{end}, {start}, -2')}):"]
            tail = []
        elif kind == "while":
            start, test, step = self.pick(
                (self.index(1), f"{self.pick('<', '<=')} {self.bound()}", self.pick("+= size", "+= 3")),
                ("1", f"< {self.bound()}", self.pick("*= 2", "<<= 1")),
                (self.bound(), "> 0", self.pick("//= 2", ">>= 1", "-= 3")),
            )
            head, tail = [f"{k} = {start}", f"while {k} {test}:"], [f"{k} {step}"]
        else:
            index = self.index()
            access, condition = f"touch({self.pick('x', 's')}, {index})", self.condition(index)
            return self.pick(
                [access],
                [f"if {condition}:", f"    {access}"],
                [f"if {condition}:", f"    if {self.condition(index)}:", f"        {access}"],
                [f"if {condition}:", "    return", access],
            )
        self.names.append(k)
        inner = self.lines(depth - 1)
        return head + [f"    {line}" for line in self.pick(inner + tail, tail + inner)]


def touch(view, index):
    if not 0 <= index < len(view):
        raise IndexError(index)
    view[index] += 1


@pytest.mark.parametrize("seed", range(int(os.environ.get("KERN_TEST_PROGRAMS", 20))))
def test_a_random_access(dev, seed):
    program = Program(seed)
    body = BODY.format("\n".join(f"    {line}" for line in program.lines(2)))
    rows, size, shared = program.pick(1, 2), program.pick(3, 8, 20), program.pick("8", "20", "40", "len(x)")
    kernel, plain = kern.source(KERNEL.format(shared) + body)["run"], {"touch": touch}
    exec(body, plain)
    for groups, length, p in itertools.product((1, 2), (2, 7, 8, 19, 20, 39, 40, 200), (-2, 0, 1, 8, 21)):
        expected, x = [0] * length, np.zeros(length, np.int32)
        s = [0] * (length if shared == "len(x)" else int(shared))
        try:
            for g, row, t in itertools.product(range(groups), range(rows), range(size)):
                plain["body"](expected, s, t, row, g, groups, size, p)
        except IndexError:
            with pytest.raises(kern.KernelError, match="out of bounds"):
                kernel[(1, groups), (rows, size)](x, p)
        else:
            kernel[(1, groups), (rows, size)](x, p)
            assert x.tolist() == expected, (body, groups, length, p)
