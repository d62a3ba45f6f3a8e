"""Programs drawn from fixed seeds, against plain Python. They reach shapes that nobody would write by hand."""

import itertools
import random
import re

import model
import numpy as np
import pytest

from harness import INTEGERS, Refused, i16, i32, i64, same, short_name, u8

VARIABLES = "pqr"


class Flow:
    """Writes a function of nested branches, loops and exits. `n` is the same in all threads and `i` is the index."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = itertools.count()

    def expression(self, counters, depth=2):
        choose = self.random.choice
        if depth == 0 or self.random.random() < 0.25:
            return choose([*VARIABLES, *counters, "i", "n", str(self.random.randint(0, 9))])
        x, y = (self.expression(counters, depth - 1) for _ in range(2))
        forms = [f"({x} + {y})", f"({x} - {y})", f"({x} * {y})", f"({x} // {choose([2, 3, -4])})", f"({x} & {y})"]
        forms += [f"min({x}, {y})", f"({x} >> 1)", f"row[{x} % 4]", f"scratch[{x} & 3]", f"({x} or {y})"]
        return choose([*forms, f"({x} if {self.condition(counters, depth - 1)} else {y})"])

    def condition(self, counters, depth=1):
        x, y = self.expression(counters, depth), self.expression(counters, 0)
        forms = [f"{x} < {y}", f"{x} % 3 == 0", f"{x} != {y}", f"{x} & 1 == 1", "n > 2", "flag", "not flag"]
        test = self.random.choice(forms)
        if depth and self.random.random() < 0.3:
            return f"({test} {self.random.choice(['and', 'or'])} {self.condition(counters, depth - 1)})"
        return test

    def statement(self, counters, depth):
        value = f"{self.expression(counters)} % 199 - 99"
        kind = self.random.choice(
            ["assign"] * 3 + ["store", "flag", "exit"] + ["if", "if", "for", "while"] * (depth > 0)
        )
        if kind == "assign":
            return [f"{self.random.choice(VARIABLES)} = {self.random.choice([value, self.expression(counters, 0)])}"]
        if kind == "store":
            return [f"{self.random.choice(['row', 'scratch'])}[{self.expression(counters, 0)} % 4] = {value}"]
        if kind == "flag":
            return [f"flag = {self.condition(counters)}"]
        if kind == "exit":
            leave = self.random.choice([f"return {value}"] + ["break", "continue"] * 2 * bool(counters))
            return [f"if {self.condition(counters)}:", f"    {leave}"]
        counter, limit = f"j{next(self.names)}", f"{self.expression(counters, 1)} % 5"
        head = {
            "if": [f"if {self.condition(counters)}:"],
            "for": [f"for {counter} in {self.random.choice([f'range({limit})', f'range(3, {limit}, -1)', '(p, 2)'])}:"],
            "while": [f"{counter} = 0", f"while {counter} < {limit}:", f"    {counter} += 1"],
        }[kind]
        lines = head + self.block(counters if kind == "if" else [*counters, counter], depth - 1)
        return lines + (["else:", *self.block(counters, depth - 1)] if self.random.random() < 0.35 else [])

    def block(self, counters, depth):
        return [f"    {line}" for _ in range(self.random.randint(1, 3)) for line in self.statement(counters, depth)]

    def function(self, name):
        body = "\n".join(self.block([], 3) + self.block([], 3))
        start = f"def {name}(i, n, row, scratch):\n    p, q, r, flag = row[0], n, 1, False"
        return f"{start}\n{body}\n    return p + 200 * q + 40000 * r + flag\n"


@pytest.mark.parametrize("seed", range(12))
def test_control_flow(dev, seed):
    flow, names = Flow(seed), [f"f{k}" for k in range(5)]
    source = "\n".join(map(flow.function, names))
    module = dev.module(
        source,
        f"""
        @kern.kernel
        def drive(i, out, rows, n):
            for k, function in enumerate(({", ".join(names)})):
                out[k, i] = function(i, n, rows[k, i], kern.local(4, i64))
        """,
    )
    rows = np.random.default_rng(seed).integers(-9, 10, (len(names), 43, 4))
    out, plain, functions = np.zeros(rows.shape[:2], i64), rows.tolist(), {}
    exec(source, functions)
    want = [[functions[f](i, seed % 5, row, [0] * 4) for i, row in enumerate(plain[k])] for k, f in enumerate(names)]
    module.run("drive", 43, out, rows, seed % 5)
    same(out, want, str(module.path))
    same(rows, plain, str(module.path))


class Strict(list):
    """A list whose negative indices are out of bounds too."""

    def __getitem__(self, key):
        if isinstance(key, slice):
            return Strict(super().__getitem__(key))
        return super().__getitem__(key if key >= 0 else len(self))


def guarded_access(seed):
    """Indices and guards that are nearly affine, so the compiler is tempted to prove them safe at launch."""
    choose = random.Random(seed).choice

    def affine(*terms):
        first, second = choose(terms), choose([*terms, "n", "1", "3", "len(x)"])
        return choose([first, f"{first} + {second}", f"{first} - {second}", f"{second} - {first}", f"2 * {first} + 1"])

    def guard(*terms):
        tests = [
            f"{affine(*terms)} {choose(['<', '<=', '>', '>=', '!='])} {choose(['0', 'n', 'len(x)'])}" for _ in "ab"
        ]
        return choose([tests[0], " and ".join(tests), " or ".join(tests), f"not {tests[0]}", "True"])

    index = choose(["{}", "{}", "{}", "({}) // 2", "({}) % 9", "min({}, len(x) - 1)", "max({}, 0)", "({}) & 15"])
    return f"""
def access(i, x, n):
    total = 0
    if {guard("i")}:
        return -1
    for j in {choose(["(0,)", "range(n)", "range(i)", "range(1, 3)", "range(i, n)", "range(n, 0, -2)"])}:
        if {guard("i", "j")}:
            total += {choose(["x", "x", "x[1:]", "x[::2]", "x[n:]"])}[{index.format(affine("i", "j"))}]
    return total
""".replace("    if True:\n        return -1\n", "")


@pytest.mark.parametrize("seed", range(20))
def test_an_error_exactly_when_an_access_strays(dev, seed):
    source, functions = guarded_access(seed), {}
    exec(source, functions)
    module = dev.module(source, "@kern.kernel\ndef drive(i, out, x, n): out[i] = access(i, x, n)")

    def expected(extent, length, n):
        try:
            return [functions["access"](i, Strict(range(1, length + 1)), n) for i in range(extent)]
        except IndexError:
            return None

    # The lengths that tell most are those on both sides of a change between safe and unsafe.
    launches = [(19, length, n) for n in (4, 0, 25, -2) for length in range(60)]
    changes = [(a, b) for a, b in itertools.pairwise(launches) if (expected(*a) is None) != (expected(*b) is None)]
    for extent, length, n in itertools.chain(*changes[:2] or [launches[20:21]]):
        out, want = np.zeros(extent, i64), expected(extent, length, n)
        if want is None:
            with pytest.raises(Refused, match="out of bounds"):
                module.run("drive", extent, out, np.arange(1, length + 1), n)
        else:
            module.run("drive", extent, out, np.arange(1, length + 1), n)
            same(out, want, f"{source} with len(x) = {length}, n = {n}")


def bounded_expression(choose, inputs, dtype, depth):
    """The text and the values of an integer expression, built from parts whose ranges the compiler can know."""
    if depth == 0:
        constant = model.wrap(
            [choose([1, 2, 3, 7, 31, 100, 255, -1, -5, 2**15, 2**30, 2**31 - 1, 2**32, 2**62])], dtype
        )
        if name := choose([*inputs, "i", None, None]):
            return f"{short_name(dtype)}({name})", model.convert(inputs[name], dtype)
        return model.source(constant[0]), np.full(len(inputs["i"]), constant[0])
    if choose([True, False, False, False]):
        text, values = bounded_expression(choose, inputs, choose([*INTEGERS, i64, i64]), depth - 1)
        return f"{short_name(dtype)}({text})", model.convert(values, dtype)
    form, rule = choose([item for item in model.operators(dtype).items() if "**" not in item[0]])
    a, b = (bounded_expression(choose, inputs, dtype, n) for n in (depth - 1, choose([0, 0, depth - 1])))
    text = re.sub(r"\b[ab]\b", lambda name: (a if name[0] == "a" else b)[0], form)
    return f"{short_name(dtype)}({text})", rule(a[1], b[1]).astype(dtype)


@pytest.mark.parametrize("seed", range(6))
def test_integers_that_may_be_narrowed(dev, seed):
    loaded = {f"x{n}": model.random_bits(dtype, 270, seed + n) for n, dtype in enumerate((u8, i16, i32))}
    choose, inputs = random.Random(seed).choice, loaded | {"i": np.arange(270)}
    cases = dict(bounded_expression(choose, inputs, i64, 5) for _ in range(60))
    for got, text in zip(dev.evaluate(cases, i64, **loaded), cases, strict=True):
        same(got, cases[text], text, **inputs)
