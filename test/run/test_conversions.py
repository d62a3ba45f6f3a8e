"""Casts and stores between every two types, promotion, and weak numbers."""

import itertools

import model
import numpy as np
import pytest

from harness import FLOATS, INTEGERS, NUMBERS, f16, f32, f64, i8, i16, i32, i64, same, short_name, u8, u16, u32, u64

TYPES = [np.bool_, *NUMBERS]
each_type = pytest.mark.parametrize("dtype", TYPES, ids=short_name)

# `type_code(x)` is the position of the type of x in TYPES.
TYPE_CODE = f"""
    def type_code(x):
        for code, dtype in enumerate(({", ".join(map(short_name, TYPES))})):
            if isinstance(x, dtype):
                return code
        return -1
"""


def hard_to_convert(dtype):
    """Values at the limits of every other type, and those that rounding twice gets wrong."""
    if dtype is np.bool_:
        return model.edge_values(dtype)
    if model.is_float(dtype):
        limits = [sign * 2.0**power for power in (7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1)]
        ties = [1 + 2**-11 + 2**-40, 1 + 2**-11, 1 + 2**-24, 65519.99, 65520, 2**-25, 2**-25 + 2**-60, 2.0**-150, -0.9]
        limits = model.convert(np.array(limits + ties), dtype)
        return np.concatenate([model.edge_values(dtype), limits, np.nextafter(limits, dtype(0))])
    ties = [2049, 2051, 65519, 65520, 2**24 + 1, 2**53 + 1, 2**61 + 2**37 + 1, 2**63 + 2**39 + 1, 2**63 + 2**10 + 1]
    return np.concatenate([model.edge_values(dtype), model.wrap(ties + [-n for n in ties], dtype)])


@each_type
def test_casts_and_stores(dev, dtype):
    x = hard_to_convert(dtype)
    names = [f"to_{short_name(t)}" for t in TYPES]
    module = dev.module(f"""
        VALUES = ({", ".join(map(model.source, x))})

        @kern.kernel(checks=False)
        def convert(i, x, {", ".join(names)}):
            for out in ({", ".join(names)}):
                out[i] = x[i]
                out[len(x) + i] = out.dtype(x[i])
                if i == 0:
                    for k, value in enumerate(VALUES):
                        out[2 * len(VALUES) + k] = out.dtype(value)
    """)
    outs = [np.zeros(3 * len(x), t) for t in TYPES]
    module.run("convert", len(x), x, *outs)
    for out, name in zip(outs, names, strict=True):
        for got, how in zip(out.reshape(3, -1), ("stored", "cast", "folded"), strict=True):
            dev.same(got, model.convert(x, out.dtype), f"{how} {name}", x=x)


@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_rounding_to_an_integer_saturates(dev, dtype):
    x = hard_to_convert(dtype)
    rules = {"int": np.trunc, "math.trunc": np.trunc, "math.floor": np.floor, "math.ceil": np.ceil, "round": np.rint}
    for got, name in zip(dev.evaluate([f"{name}(x)" for name in rules], i64, x=x), rules, strict=True):
        dev.same(got, model.convert(rules[name](x), i64), name, x=x)


def test_bitcasts(dev):
    pairs = [(t, u) for t in NUMBERS for u in NUMBERS if t is not u and np.dtype(t).itemsize == np.dtype(u).itemsize]
    inputs = {short_name(t) + "_value": np.arange(-9, 100, 7).astype(i64).astype(t) for t in NUMBERS}
    texts, want = [], []
    for t, u in pairs:
        bits, name = f"u{8 * np.dtype(t).itemsize}", short_name(t) + "_value"
        values = inputs[name] if model.is_float(t) else inputs[name] & 0x7F  # No bits of a NaN, which may change.
        operand = name if model.is_float(t) else f"{name} & 0x7F"
        texts.append(f"kern.bitcast(kern.bitcast({operand}, {short_name(u)}), {bits})")
        want.append(values.view(f"u{values.itemsize}").astype(u64))
    same(dev.evaluate(texts, u64, **inputs), np.array(want))


def test_the_type_of_every_mixed_operation(dev):
    inputs = {f"x{n}": np.ones(1, t) for n, t in enumerate(TYPES)}
    cases = {}
    for (m, t), (n, u) in itertools.product(enumerate(TYPES), repeat=2):
        promoted = model.promote(t, u)
        cases[f"x{m} + x{n}"] = promoted
        if t in NUMBERS and u in NUMBERS:
            cases[f"x{m} / x{n}"] = promoted if model.is_float(promoted) else f64
            cases[f"x{m} if x0 else x{n}"] = promoted
        if t in INTEGERS and u in INTEGERS:
            cases[f"x{m} << x{n}"] = t
    got = dev.evaluate([f"type_code({text})" for text in cases], i8, TYPE_CODE, options="checks=False", **inputs)
    assert {text: TYPES[code] for text, code in zip(cases, got[:, 0], strict=True)} == cases


MIXED = [(i8, u8), (u16, i16), (i32, u32), (i8, i64), (u8, u32), (i64, u64), (u64, i8), (u32, i64)]
MIXED += [(i64, f32), (f32, u64), (i32, f16), (u64, f64), (f16, f32), (f64, f32), (np.bool_, i8), (f32, np.bool_)]


@pytest.mark.parametrize(("first", "second"), MIXED, ids=short_name)
def test_the_values_of_mixed_operations(dev, first, second):
    a, b = model.every_pair(model.edge_values(first), model.edge_values(second))
    promoted = model.promote(first, second)
    x, y, rules = model.convert(a, promoted), model.convert(b, promoted), model.operators(promoted)
    want = {text: rules[text](x, y) for text in ("a + b", "a - b", "a * b")}
    if first in INTEGERS and second in INTEGERS:
        want |= {text: rules[text](x, y) for text in ("a // b", "a % b", "a & b")}
        want |= {text: model.operators(first)[text](a, b) for text in ("a << b", "a >> b")}
        want |= {text: rule(a, b) for text, rule in model.comparisons().items()}
    wide = f64 if model.is_float(promoted) else i64
    for got, text in zip(dev.evaluate(want, wide, a=a, b=b), want, strict=True):
        dev.same(got, want[text], text, a=a, b=b)


def test_comparing_with_a_literal_is_exact(dev):
    inputs = {f"x{n}": model.corners(t) for n, t in enumerate((i8, u8, u32, i64, u64))}
    limits = [-(2**70), -(2**63), -129, -1, 255, 256, 2**63, 2**64 - 1, 2**64]
    texts = [text for name in inputs for n in limits for text in (f"{name} < {n}", f"{n} == {name}", f"{n} <= {name}")]
    for got, text in zip(dev.evaluate(texts, bool, **inputs), texts, strict=True):
        same(got, [eval(text, {name: int(x[k]) for name, x in inputs.items()}) for k in range(len(got))], text)


WEAK_HELPERS = """
    STEP = 100
    TENTH = 1 / 10

    def twice(x):
        return x + x

    def stored(x):
        n = x
        return n

    def reassigned_unless(x, keep):
        if not keep:
            x = 0
        return x

    def accumulated(x):
        total = 0.0
        for _ in range(4):
            total += x
        return total

    def joined(flag, x):
        value = 0.1
        if flag:
            value = x
        return value

    def only_sometimes(flag, x):
        if flag:
            value = x
        return value

    def swapped(flag, x, y):
        return (x, y) if flag else (y, x)

    def widened_in_a_loop(small, large):
        value = small
        for _ in range(large // large + 1):
            before = value + value
            value = large
        return before
"""
WEAK_INPUTS = {"byte": u8(200), "tiny": i8(-3), "word": i32(7), "half": f16(3), "real": f32(3), "wide": f64(3)}
WEAK_INPUTS |= {"no": np.False_}
WEAK = {
    "byte + 100": u8(44),
    "byte + STEP": u8(44),
    "byte + twice(50)": u8(44),
    "byte + reassigned_unless(100, True)": u8(44),
    "byte + (2**80 >> 74)": u8(8),
    "byte + max(3, 100) - abs(-1)": u8(43),
    "byte + (100 if STEP > 0 else 1)": u8(44),
    "byte + (0 or 100)": u8(44),
    "byte + (1, 100)[1]": u8(44),
    "sum((byte, byte))": u8(144),
    "byte + stored(100)": i64(300),
    "byte + int(100)": i64(300),
    "byte + len((1, 2))": i64(202),
    "byte + i": i64(200),
    "tiny * -2": i8(6),
    "1 << byte - 197": u8(8),
    "7 // -2": i64(-4),
    "-7 % 3": i64(2),
    "2 ** -1": f64(0.5),
    "7 / 2": f64(3.5),
    "True + True": i64(2),
    "no + 5": i64(5),
    "no + 0.5": f64(0.5),
    "real * 0.1": f32(3) * f32(0.1),
    "half * 0.1": f16(3) * f16(0.1),
    "wide * 0.1": f64(3) * 0.1,
    "real * TENTH": f32(3) * f32(0.1),
    "real * (0.1 + 0.2)": f32(3) * f32(0.1 + 0.2),
    "real * stored(0.1)": f32(3) * f32(0.1),
    "real * twice(math.pi)": f32(3) * f32(2 * np.pi),
    "real * math.sqrt(2)": f32(3) * f32(np.sqrt(2)),
    "real + 2**40": f32(2**40),
    "half + 1e9": f16(np.inf),
    "word * 0.1": f64(7 * 0.1),
    "word / 2": f64(3.5),
    "float(word)": f64(7),
    "float(word) / half": f16(7) / f16(3),
    "float(word) / 3 * real": f32(7 / 3) * f32(3),
    "float(real) * word": f64(21),
    "math.sqrt(word)": np.sqrt(f64(7)),
    "math.sqrt(half)": np.sqrt(f16(3)),
    "kern.floor(real / 2)": f32(1),
    "math.floor(real / 2)": i64(1),
    "round(real / 2)": i64(2),
    "accumulated(real * 0.1)": sum([f32(3) * f32(0.1)] * 4),
    "accumulated(half)": f16(12),
    "accumulated(byte)": f64(800),
    "joined(no, real)": f32(0.1),
    "joined(no, word)": f64(0.1),
    "joined(no, 0.2) * real": f32(0.1) * f32(3),
    "only_sometimes(no, real)": f32(0),
    "only_sometimes(not no, byte)": u8(200),
    "swapped(no, byte, tiny)[0]": i16(-3),
    "swapped(no, byte, real)[1]": f32(200),
    "widened_in_a_loop(byte, word)": i32(14),
}


@pytest.mark.parametrize("loaded", [True, False], ids=["loaded", "folded"])
def test_weak_numbers_and_joins(dev, loaded):
    texts = [form.format(text) for text in WEAK for form in ("{}", "type_code({})")]
    inputs = {name: np.array([value]) for name, value in WEAK_INPUTS.items() if loaded or name == "no"}
    constants = "".join(
        f"{name} = {model.source(value)}\n" for name, value in WEAK_INPUTS.items() if name not in inputs
    )
    got = dev.evaluate(texts, f64, TYPE_CODE, WEAK_HELPERS, constants, **inputs).reshape(-1, 2)
    got = {text: (TYPES[int(code)], value) for text, (value, code) in zip(WEAK, got.tolist(), strict=True)}
    assert got == {text: (type(value), float(value)) for text, value in WEAK.items()}


def test_scalar_arguments(dev):
    values = [np.True_, *(model.corners(t)[-1 if t in INTEGERS else 2] for t in NUMBERS)]
    names = [f"x{n}" for n in range(len(values))]
    module = dev.module(
        TYPE_CODE,
        f"""
        @kern.kernel
        def take(i, integers, floats, codes, {", ".join(names)}, count, factor):
            for k, x in enumerate(({", ".join(names)}, x5 + count, x10 * factor, x9 * factor, x11 * factor)):
                integers[k], floats[k], codes[k] = x, x, type_code(x)
        """,
    )
    want = [*values, i64(values[5]) + 200, values[10] * f32(0.3), values[9] * f16(0.3), values[11] * 0.3]
    integers, floats, codes = (np.zeros(len(want), t) for t in (i64, f64, i32))
    module.run("take", 1, integers, floats, codes, *values, 200, 0.3)
    assert [TYPES[code] for code in codes] == [type(value) for value in want]
    same(integers, np.concatenate([model.convert(np.array([value]), i64) for value in want]))
    same(floats, [float(value) for value in want])


def test_an_index_does_not_wrap_at_32_bits(dev):
    texts = ["i * 2**31", "(i + 2**31 - 3) // 2", "i * i * i * i * i * i", "(i - 5) * 2**30 < 0", "i32(i << 29) >> 3"]
    got, i = dev.evaluate(texts, i64, unused=np.zeros(70, u8)), np.arange(70)
    same(got, np.array([i * 2**31, (i + 2**31 - 3) // 2, i**6, i < 5, (i << 29).astype(i32) >> 3]))


@pytest.mark.parametrize(
    ("expression", "warns"),
    [("i * 0.25", True), ("i / 4", True), ("i * f32(0.25)", False), ("f64(i) / 4", False), ("f32(i) * (1 / 4)", False)],
)
def test_f64_by_accident_gets_one_warning(dev, expression, warns):
    module = dev.module(f"""
        @kern.kernel
        def quarter(i, out):
            out[i] = {expression}  # first
            out[i] += {expression}
    """)
    out = np.zeros(5, f32)
    said = module.run("quarter", 5, out).stderr
    same(out, np.arange(5, dtype=f32) / 2)
    assert said.count("warning:") == warns
    assert (module.place("first") in said) == warns
    if "f32" in expression:
        assert "f64" not in module.ptx("quarter", 1, out)
