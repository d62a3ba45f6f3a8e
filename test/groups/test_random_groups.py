"""Random kernels with barriers, warps and shared memory give what the debug device gives for the same target."""

import os
import random

import numpy as np
import pytest

import kern

SHAPES = [(1,), (5,), (16,), (33,), (64,), (100,), (3, 8), (4, 16), (5, 7), (2, 3, 32)]
VARIABLES = ["a", "b", "c"]
HEAD = """
import kern

def mix(x, y):
    return x * 31 + (y ^ (x >> 3))

def later(x, y):
    return y if y & 3 else x

def exchange(v, t, n, by):
    cells = kern.shared(n, kern.i32)
    cells[t] = v
    kern.group.barrier()
    v = cells[(t + by) % n]
    kern.group.barrier()
    return v

@kern.group_kernel
def run(out, data, n: kern.Const, p):
    t, g = kern.warp.id() * kern.warp.size() + kern.warp.lane(), kern.group_id(-1)
    a, b, c = data[g, t], kern.i32(kern.thread_id(-1)), kern.i32(kern.thread_id(0) + p)
    u, at, wide, flag = kern.i32(p + g), t, kern.f64(t), t % 3 == 0
    small, large, row = kern.local(3, kern.i32), kern.local(100, kern.i32), data[g]
"""
TAIL = """
    out[g, t] = mix(mix(mix(a, b), mix(c, u)), kern.i32(wide) + small[t % 3] + large[t % 100] + flag + row[at % n])
"""


class Program:
    """`team` is who is known to be together: "group", "warp" or "thread"."""

    def __init__(self, seed):
        self.random, self.loops = random.Random(seed), 0

    def pick(self, *options):
        return self.random.choice(options)

    def value(self):
        x, y = self.pick(*VARIABLES), self.pick(*VARIABLES, "u", "kern.i32(t)", "kern.i32(at)", "7")
        return self.pick(f"mix({x}, {y})", f"{x} + {y}", f"{x} ^ small[{y} % 3]", f"{x} - large[{y} % 100]")

    def condition(self, team):
        """The later ones for a team hold for all of it, though no analysis can tell."""
        if team == "group":
            return self.pick("u % 3 != 0", "g % 2 == 0", "p > 1", "kern.group.any(a % 50 == 0)", "(u + t * 2) % 2 == 0")
        if team == "warp":
            return self.pick("kern.warp.id() % 2 == 0", "kern.warp.any(b % 20 == 0)", "t // kern.warp.size() != 1")
        return self.pick(f"{self.pick(*VARIABLES)} % 3 == 0", "t < 20", "flag", "t == 0")

    def simple(self, team):
        x, v, k = self.pick(*VARIABLES), self.value(), self.random.randrange(1, 9)
        options = [f"{x} = {v}", f"small[{x} % 3] = {v}", f"large[{x} % 100] += {v}", "a, b, c = b, c, a"]
        options += [f"at += {k}", f"wide += {x} % 9", f"flag = {x} % 2 == 0", f"small[1] += {v}", "row = data[1 - g]"]
        if team != "thread":
            mode, op = self.pick("", "_up", "_down", "_xor"), self.pick("kern.add", "kern.max", "later")
            options += [f"{x} = kern.warp.shuffle{mode}({v}, {self.pick(k, f'{x} % 40 - 3', 'p')})"] * 2
            options += [f"{x} = kern.warp.{self.pick('reduce', 'scan')}({v}, {op})", "kern.warp.barrier()"]
            options += [f"{x} += kern.i32(kern.warp.{self.pick('ballot', 'match')}({x} % 3))"]
        if team == "group":
            options += [f"{x} = exchange({v}, t, n, {k})", "kern.group.barrier()", f"u = mix(u, {k})"] * 2
            options += [f"{x} = kern.group.{self.pick('reduce', 'scan')}({v}, {op})"]
            options += [f"u = kern.group.broadcast({v}, {k} % n)", f"u += kern.i32(kern.group.count({x} % 2))"]
        return self.pick(*options)

    def block(self, team, depth, loop=None):
        """`loop` is the team of the innermost loop, whose threads must leave it together."""
        lines = []
        for _ in range(self.random.randrange(1, 5)):
            inner = self.pick(*["group", "group", "warp", "thread"][["group", "", "warp", "thread"].index(team) :])
            kind = self.pick("if", "for", "while", "exit", "", "", "") if depth else ""
            if kind == "if":
                lines += [f"if {self.condition(inner)}:", *self.block(inner, depth - 1, loop)]
                lines += ["else:", *self.block(inner, depth - 1, loop)] * self.pick(0, 1)
            elif kind in ("for", "while"):
                self.loops += 1
                k = f"k{self.loops}"
                counts = {"group": ["3", "p", "u % 3"], "warp": ["kern.warp.id() % 3"], "thread": ["a % 4", "t % 2"]}
                count = self.pick(*counts[inner])
                if kind == "for":
                    lines += [f"for {k} in range(t % 4, 4 * ({count}), 4):", f"    at += {k}"]
                else:
                    lines += [f"{k} = {count}", f"while {k} > 0:", f"    {k} -= 1"]
                lines += self.block(inner, depth - 1, inner)
            elif kind == "exit" and loop == team:
                lines += [f"if {self.condition(team)}:", f"    {self.pick('break', 'continue')}"]
            else:
                lines.append(self.simple(team))
        return [f"    {line}" for line in lines]

    def source(self):
        return HEAD + "\n".join(self.block("group", 3) + self.block("group", 2)) + TAIL


@pytest.mark.parametrize("seed", range(int(os.environ.get("KERN_TEST_PROGRAMS", 20))))
def test_a_random_kernel(dev, seed):
    if dev.kind == "debug":
        pytest.skip("it is the oracle")
    source, shape = Program(seed).source(), SHAPES[seed % len(SHAPES)]
    n, kernel = int(np.prod(shape)), kern.source(source)["run"]
    data = np.random.default_rng(seed).integers(0, 1000, (2, n), np.int32)
    results = np.zeros((2, 2, n), np.int32)
    for out, device in zip(results, (dev, kern.device(f"debug:{dev.target}")), strict=True):
        with device:
            kernel[(1, 1, 2)[-len(shape) :], shape](out, data, n, 2)
    np.testing.assert_array_equal(*results, source)


class FailingProgram(Program):
    """Some threads fail here and there, if `p` is 3."""

    def simple(self, team):
        if self.random.randrange(4):
            return super().simple(team)
        who = self.pick("t == n - 1", "t % 7 == 0", "a % 5 == 0", "g == 1")
        return self.pick(f"assert p < 3 or not {who}", f"b += row[t + (p // 3 << 40 if {who} else 0)]")


# The last two have nested loops with barriers, which PoCL 3.1 gets wrong unless each has one exit.
@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("KERN_TEST_PROGRAMS", 10))), 25, 53}))
def test_a_random_kernel_that_can_fail(dev, seed):
    if dev.kind == "debug":
        pytest.skip("it is the oracle")
    source, shape = FailingProgram(seed).source(), SHAPES[seed % len(SHAPES)]
    n, kernel = int(np.prod(shape)), kern.source(source)["run"]
    data = np.random.default_rng(seed).integers(0, 1000, (2, n), np.int32)

    def outcome(device, p):
        out = np.zeros((2, n), np.int32)
        try:
            with device:
                kernel[(1, 1, 2)[-len(shape) :], shape](out, data, n, p)
        except kern.KernelError:
            return "failed"
        return out.tolist()

    for p in (3, 2):
        assert outcome(dev, p) == outcome(kern.device(f"debug:{dev.target}"), p), source
