"""Types, functions and constants as compile-time values; structs; remap rules."""

import numpy as np
import pytest

from harness import NUMBERS, f16, f32, f64, i8, i32, i64, same, short_name, u8, u32

X = np.array([-3, 0, 2, 11], i32)


def results(dev, cases, *helpers, options=""):
    """Each expression of `x` must give its value, which is one number or one for each item of X."""
    for got, text in zip(dev.evaluate(cases, f64, *helpers, options=options, x=X), cases, strict=True):
        same(got, np.broadcast_to(cases[text], len(X)).astype(f64), text, x=X)


@pytest.mark.parametrize("dtype", NUMBERS, ids=short_name)
def test_one_kernel_at_every_type(dev, dtype):
    module = dev.module("""
        def horner(x, coefficients):
            total = kern.typeof(x)(0)
            for c in coefficients:
                total = total * x + c
            return total

        @kern.kernel
        def polynomial(i, out, x, last):
            out[i] = horner(x[i], (3, 1, last))
    """)
    x = (np.arange(77) * 1.3).astype(dtype)
    out = np.zeros_like(x)
    module.run("polynomial", len(x), out, x, dtype(9))
    same(out, (3 * x + 1) * x + dtype(9))


def test_only_the_branch_for_the_type_is_compiled(dev):
    helper = """
        def describe(x):
            if isinstance(x, tuple):
                return describe(x[0]) + 100 * len(x)
            if x is None or isinstance(x, bool):
                return -1
            if isinstance(x, kern.Float):
                return kern.bitcast(x, u16) if kern.typeof(x) == f16 else x / 2
            if isinstance(x, (np.unsignedinteger, i8)):
                return x >> 1
            if isinstance(x, kern.Integer):
                return x + 1000
            return [x.ndim, "has no translation"] if x.ndim > 1 else x.dtype(len(x) + 0.5)
    """
    cases = {
        "describe(x)": X + 1000,
        "describe(u8(x))": X.astype(u8) >> 1,
        "describe(i8(x))": X >> 1,
        "describe(f32(x))": X / 2,
        "describe(f16(x))": X.astype(f16).view(np.uint16),
        "describe(x > 0)": -1,
        "describe(None)": -1,
        "describe(((x, 0.5), f32, 3))": X + 1500,
        "describe(kern.local(3, f32))": 3.5,
        "describe(kern.local(3, i8))": 3,
    }
    results(dev, cases, helper)


def test_strings_none_and_types_as_arguments(dev):
    helper = """
        WRAP = "wrap"
        SMALL = (i8, u8)

        def place(x, mode=WRAP, limit=None, dtype=i64):
            if limit is not None and x > limit:
                x = limit
            if mode == "wrap":
                x = x % 4
            elif mode in ("clamp", "edge"):
                x = max(x, 0)
            else:
                raise ValueError("no such mode")
            return dtype(x * 100)
    """
    cases = {
        "place(x)": X % 4 * 100,
        "place(x, 'edge')": np.maximum(X, 0) * 100,
        "place(x, limit=5, mode='clamp')": np.clip(X, 0, 5) * 100,
        "place(x, dtype=i8)": (X % 4 * 100).astype(i8),
        "isinstance(u8(x), SMALL) + 2 * isinstance(x, SMALL) + 4 * isinstance(x, f32 | i32)": 5,
        "issubclass(kern.typeof(x), kern.Integer) + 2 * issubclass(f32, kern.Integer)": 1,
    }
    results(dev, cases, helper)


def test_functions_as_values(dev):
    helper = """
        def fold(op, items, start):
            for item in items:
                start = op(start, item)
            return start

        def scaler(by):
            return lambda x: x * by

        def pick(name):
            return abs if name == "abs" else scaler(-2)

        def identity_of(op):
            return 0 if op == kern.add else 1 if op is kern.mul else -1

        cube = lambda x: x * x * x
        TABLE = (cube, abs, scaler(7))
    """
    cases = {
        "fold(kern.add, (x, 2, x), 0)": 2 * X + 2,
        "fold(max, (x, 2), 1)": np.maximum(X, 2),
        "fold(lambda s, f: f(s), TABLE, x)": abs(X**3) * 7,
        "fold(lambda s, v: s * x + v, (1, 2, 3), 0)": X * X + 2 * X + 3,
        "scaler(x)(x + 1)": X * (X + 1),
        "pick('abs')(x) + pick('other')(x)": abs(X) - 2 * X,
        "(scaler(x) if x > 0 else scaler(x + x))(3)": np.where(X > 0, 3, 6) * X,
        "fold(lambda s, f: f(s), (f32, math.fabs, math.sqrt, round, u8), x)": np.rint(np.sqrt(abs(X))),
        "identity_of(np.add) + 10 * identity_of(kern.mul) + 100 * identity_of(min)": -90,
        "(lambda a, b=5: a - b)(b=x, a=1)": 1 - X,
    }
    results(dev, cases, helper)


def test_recursion_and_unrolling_at_compile_time(dev):
    helper = """
        def power(x, n):
            return 1 if n == 0 else power(x * x, n // 2) * (x if n % 2 else 1)

        def depth(n):
            return 0 if n == 0 else 1 + depth(n - 1)

        def flatten(item):
            if not isinstance(item, tuple):
                return item
            return flatten(item[0]) + (flatten(item[1:]) if len(item) > 1 else 0)

        def floats_among(items):
            count = 0
            for j in kern.unroll(range(len(items))):
                if isinstance(items[j], kern.Float):
                    count += 1 << j
            return count

        def stops_unrolling(x):
            for j in kern.unroll(range(9, -1, -1)):
                if j == 4:
                    break
                x += kern.local(j, u8).size
            return x
    """
    cases = {
        "power(i64(x), 13)": X.astype(i64) ** 13,
        "depth(900)": 900,
        "flatten((x, (1, (x, 2)), 3))": 2 * X + 6,
        "floats_among((x, f32(x), abs, 0.5, 'text'))": 0b1010,
        "stops_unrolling(x)": X + 35,
    }
    results(dev, cases, helper)


STRUCTS = """
    @kern.struct
    class Point:
        x: f32
        y: f32

    @kern.struct
    class Body:
        '''Padded after the first field and the last.'''

        alive: bool
        at: Point
        mass: f64
        kind: u8

    def moved(point, by):
        result = point
        result.x += by
        return result
"""


def test_structs_are_values(dev):
    helper = """
        def edited(x):
            body = Body(x, Point(y=1, x=x), 2.5, x + 256)
            copy = body
            for _ in range(x):
                body.at.y *= 2
                if body.at.y > 100:
                    body.alive = False
                    break
            copy.kind = 300.0
            return body, copy
    """
    cases = {
        "edited(x)[0].at.y": [1, 1, 4, 128],
        "edited(x)[0].alive": [1, 0, 1, 0],
        "edited(x)[0].kind": X.astype(u8),
        "edited(x)[1].at.y + edited(x)[1].kind": 256,
        "moved(Point(x, 0), 0.5).x": X + 0.5,
        "(Point(1, 2) if x > 0 else Point(3, x)).y": np.where(X > 0, 2, X),
        "(Point(1, 2), Point(3, 4))[x % 2].x": 1 + X % 2 * 2,
        "isinstance(Point(x, x), Point) + 2 * isinstance(x, Point)": 1,
    }
    results(dev, cases, STRUCTS, helper)


def test_structs_in_memory_have_c_layout(dev):
    module = dev.module(
        STRUCTS,
        """
        @kern.kernel
        def step(i, words):
            bodies = words.view(Body)
            before = bodies[i]
            if i % 3 == 0:
                bodies[i] = Body(not before.alive, moved(before.at, 1), -before.mass, i)
            elif i % 3 == 1:
                bodies[i].at.y += before.at.x
            else:
                bodies["kind"][i] = bodies["at"]["x"][i]
                scratch = kern.local(2, Point)
                scratch[i % 2].y = 7
                bodies[i].at = scratch[1]
        """,
    )
    dtype = np.dtype([("alive", bool), ("at", [("x", f32), ("y", f32)]), ("mass", f64), ("kind", u8)], align=True)
    got, want = (np.full(50 * dtype.itemsize, 0xA5, u8) for _ in range(2))
    for bodies in (got.view(dtype), want.view(dtype)):
        bodies["alive"], bodies["mass"], bodies["kind"] = np.arange(50) % 2, np.arange(50) + 0.5, 9
        bodies["at"]["x"], bodies["at"]["y"] = np.arange(50) * 2, 3
    first, second, third = (want.view(dtype)[n::3] for n in range(3))
    first["alive"], first["mass"], first["kind"] = ~first["alive"], -first["mass"], np.arange(0, 50, 3)
    first["at"]["x"] += 1
    second["at"]["y"] += second["at"]["x"]
    third["kind"] = third["at"]["x"]
    third["at"]["x"], third["at"]["y"] = 0, np.arange(2, 50, 3) % 2 * 7
    module.run("step", 50, got.view(i64))
    same(got, want, "the bytes, padding included,")


def test_the_most_specific_rule_wins_at_any_depth(dev):
    other = "cuda" if dev.kind == "cpu" else "cpu"
    helper = f"""
        def tag(x, y=0):
            return 0

        def outer(x):
            return (lambda f: f(x))(tag)

        @kern.remap(tag, types=(u8,), device="{dev.kind}")
        def on_this_device(x, y=0):
            return 1

        @kern.remap(tag, types=(u8,))
        @kern.remap(tag, types=(f32,))
        def for_two_types(x, y=0):
            return 2

        @kern.remap(tag, types=(f32,), device="{other}")
        @kern.remap(tag, types=(i32,), needs=("fast_math",))
        def conditional(x, y=0):
            return 3

        @kern.remap(tag, types=(i8, f32))
        def by_two_arguments(x, y):
            return 4

        @kern.remap(tag)
        def around_the_original(x, y=0):
            return tag(x) + 5
    """
    cases = {"tag(u8(x))": 1, "outer(u8(x))": 1, "tag(f32(x))": 2, "tag(i8(x), f32(x))": 4, "tag(i8(x), x)": 5}
    results(dev, cases | {"outer(x)": 5}, helper)
    results(dev, cases | {"outer(x)": 3}, helper, options="fast_math=True")


def test_remapping_an_op(dev):
    helper = """
        @kern.remap(math.sin, types=(f32,))
        def small_angle(x):
            return x

        @kern.remap(kern.floordiv, types=(i8, i8))
        def toward_zero(a, b):
            return i8(f32(a) / b)

        @kern.remap(kern.sqrt)
        def signed_root(x):
            return kern.copysign(kern.sqrt(abs(x)), x)
    """
    cases = {
        "np.sin(f32(x))": X,
        "(lambda f: f(f32(x)))(kern.sin)": X,
        "abs(kern.sin(f64(x))) <= 1": 1,
        "i8(x) // i8(2)": [-1, 0, 1, 5],
        "x // 2": X // 2,
        "math.sqrt(f32(x * abs(x)))": X,
    }
    results(dev, cases, helper)


def test_inline_ptx_behind_a_rule(dev):
    module = dev.module("""
        def reverse(x):
            result = u32(0)
            for bit in range(32):
                result = result << 1 | x >> bit & 1
            return result

        @kern.remap(reverse, types=(u32,), device="cuda", since="sm_80")
        def reverse_in_hardware(x):
            return kern.asm("brev.b32 $0, $1; // by rule", "=r,r", u32, x)

        @kern.kernel
        def mirror(i, x):
            x[i] = reverse(x[i])
    """)
    x = np.random.default_rng(0).integers(0, 2**32, 37, u32)
    want = [int(f"{n:032b}"[::-1], 2) for n in x.tolist()]
    module.run("mirror", len(x), x)
    same(x, want)
    assert "by rule" in module.ptx("mirror", 1, x, target="sm_80")
    assert "by rule" not in module.ptx("mirror", 1, x, target="sm_75")


def test_a_function_that_stays_out_of_line(dev):
    helper = """
        @kern.outline
        def digits(n, base):
            count = 0
            while n:
                n, count = n // base, count + 1
            return count
    """
    results(dev, {"digits(x, 2) if x >= 0 else -1": [-1, 0, 2, 4], "digits(u8(x), 10)": [3, 0, 1, 2]}, helper)
