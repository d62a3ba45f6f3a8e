"""Every operator at every type. The compiler treats loaded, constant and half-constant operands differently."""

import contextlib
import math
import operator
import re

import model
import numpy as np
import pytest

from harness import NUMBERS, f64, i64, same, short_name
from kern._translate import spellings

each_type = pytest.mark.parametrize("dtype", NUMBERS, ids=short_name)


def widest(dtype):
    """Results are stored this wide, so that one which was not wrapped or rounded to its own type shows."""
    return f64 if model.is_float(dtype) else i64


def check(dev, got, text, a, b, note=""):
    """A device may also flush the first step of an expression."""
    rules = model.operators(a.dtype)
    first = {"a * b + a": "a * b", "(a + b) - b": "a + b"}
    with np.errstate(invalid="ignore"):
        steps = {"first_step": rules[first[text]](a, b)} if text in first and model.is_float(a.dtype) else {}
        dev.same(got, rules[text](a, b), note or text, a=a, b=b, **steps)


def is_binary(text):
    return re.search(r"\bb\b", text) is not None


@each_type
def test_loaded_operands(dev, dtype):
    a, b = model.every_pair(model.edge_values(dtype), model.edge_values(dtype))
    near = np.random.default_rng(0).uniform(0, 100, (2, 300)).astype(dtype)
    a, b = (np.concatenate([x, near[n], model.random_bits(dtype, 301, n)]) for n, x in enumerate((a, b)))
    rules = model.operators(dtype)
    for got, text in zip(dev.evaluate(rules, widest(dtype), a=a, b=b), rules, strict=True):
        check(dev, got, text, a, b)


@each_type
def test_constant_operands(dev, dtype):
    values, rules = model.corners(dtype), model.operators(dtype)
    module = dev.module(f"""
        VALUES = ({", ".join(map(model.source, values))})

        def results(a, b):
            return {", ".join(rules)}

        @kern.kernel(checks=False)
        def fold(i, out):
            for j, a in enumerate(VALUES):
                for k, b in enumerate(VALUES):
                    for row, result in enumerate(results(a, b)):
                        out[(row * len(VALUES) + j) * len(VALUES) + k] = result
    """)
    out = np.zeros(len(rules) * len(values) ** 2, widest(dtype))
    module.run("fold", 1, out)
    for got, text in zip(out.reshape(len(rules), -1), rules, strict=True):
        check(dev, got, text, *model.every_pair(values, values))


@each_type
@pytest.mark.parametrize("constant", "ab")
def test_one_constant_operand(dev, dtype, constant):
    """Shortcuts such as x * 0, x + 0, x / 2 and x % 8 must give the bits of the long way."""
    x = np.concatenate([model.edge_values(dtype), model.random_bits(dtype, 40, 2)])
    values = np.concatenate([model.corners(dtype), np.array([1, 2] if model.is_float(dtype) else [8], dtype)])
    rules = {text: rule for text, rule in model.operators(dtype).items() if is_binary(text)}
    if model.is_float(dtype):  # These are whole routines, so each constant would only add a copy of one.
        rules = {text: rule for text, rule in rules.items() if not re.search("//|%|fmod", text)}
    cases = [(re.sub(rf"\b{constant}\b", model.source(c), text), text, c) for text in rules for c in values]
    loaded = {"ab".replace(constant, ""): x}
    rows = dev.evaluate([source for source, _, _ in cases], widest(dtype), options="checks=False", **loaded)
    for got, (source, text, c) in zip(rows, cases, strict=True):
        check(dev, got, text, **loaded, **{constant: np.full_like(x, c)}, note=source)


@each_type
def test_operands_that_all_threads_share(dev, dtype):
    """On a CPU these stay scalar, where the others are vectors."""
    a, b = model.every_pair(model.edge_values(dtype), model.edge_values(dtype))
    rules = model.operators(dtype)
    module = dev.module(f"""
        def results(a, b):
            return {", ".join(rules)}

        @kern.kernel
        def serial(i, out, x, y):
            for j in range(len(x)):
                for row, result in enumerate(results(x[j], y[j])):
                    out[row, j] = result
    """)
    out = np.zeros((len(rules), len(a)), widest(dtype))
    module.run("serial", 1, out, a, b)
    for got, text in zip(out, rules, strict=True):
        check(dev, got, text, a, b)


def test_operators_on_bool(dev):
    a, b = model.every_pair(np.array([False, True]), np.array([False, True]))
    texts = ["a + b", "a - b", "a * b", "a & b", "a | b", "a ^ b", "not a", "min(a, b)", "max(a, b)", "a + a + 3"]
    texts += model.comparisons()
    want = [[eval(text, {"a": x, "b": y}) for x, y in zip(a.tolist(), b.tolist(), strict=True)] for text in texts]
    same(dev.evaluate(texts, i64, a=a, b=b), want)


def test_built_ins_on_integers(dev):
    a, b = model.every_pair(np.array([-(2**62) - 1, -9, -1, 0, 4, 2**53 + 1]), np.array([-4, 1, 3]))
    texts = [
        "divmod(a, b)[0]",
        "divmod(a, b)[1]",
        "min(a, b, 2)",
        "max(a, 0, b)",
        "max((a, b))",
        "pow(b, 3)",
        "bool(a)",
    ]
    texts += ["round(a)", "math.floor(a)", "math.ceil(a)", "math.trunc(a)", "int(a)", "np.sign(a)", "np.square(b)"]
    texts += ["np.clip(a, -2, b + 5)", "np.where(a < b, a, b)", "np.logical_xor(a, b - 1)", "np.floor_divide(a, b)"]
    texts += ["any((a, b - 1))", "all((a, b - 1))", "math.pow(2, b) * 16", "math.fabs(b)", "math.fmod(-7, b)"]
    names = {"math": math, "np": np}
    want = [
        [eval(text, names | {"a": x, "b": y}) for x, y in zip(a.tolist(), b.tolist(), strict=True)] for text in texts
    ]
    for got, text, wanted in zip(dev.evaluate(texts, i64, a=a, b=b), texts, want, strict=True):
        same(got, [int(value) for value in wanted], text, a=a, b=b)


def test_each_spelling_means_what_it_does_in_python(dev):
    """This checks names, not accuracy. Each takes the first of these argument lists that Python accepts for it."""
    inputs = {"a": np.array([0.3, -0.8]), "b": np.array([2.6, 1.7]), "m": np.array([13, -6]), "n": np.array([3, 2])}
    choices = ["a", "b", "a, b", "b, a", "a, n", "m, n", "m"]

    def in_python(text):
        modules = {"math": math, "numpy": np, "operator": operator}
        scopes = [modules | {name: x[k].item() for name, x in inputs.items()} for k in (0, 1)]
        with np.errstate(all="raise"), contextlib.suppress(TypeError, ValueError, FloatingPointError):
            return [float(eval(text, scope)) for scope in scopes]

    texts = ["math.hypot(a, b)", "math.log(b, 3)", "numpy.clip(a, 0, b)", "numpy.where(a > 0, a, b)"]
    unusual = {"math.hypot", "numpy.clip", "numpy.where", "math.fma"}  # The last needs Python 3.13.
    unusual |= {"type", "iter", "numpy.ravel", "numpy.transpose", "operator.matmul", "operator.getitem"}  # No numbers.
    for name in sorted(name for name in {*spellings.ALIASES, *spellings.FORMULAS} - unusual if "kern." not in name):
        for item in ("[0]", "[1]") if name.endswith(("frexp", "modf", "divmod")) else ("",):
            texts.append(next(filter(in_python, (f"{name}({arguments}){item}" for arguments in choices))))
    for got, text in zip(dev.evaluate(texts, f64, "import numpy, operator", **inputs), texts, strict=True):
        np.testing.assert_allclose(got, in_python(text), rtol=1e-12, err_msg=text)
