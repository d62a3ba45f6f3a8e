"""What docs/language.md says of numbers, worked out with Python's integers and NumPy's floats."""

import math
import operator

import numpy as np

from harness import f64, i64, short_name, u64


def is_float(dtype):
    return np.dtype(dtype).kind == "f"


def corners(dtype):
    """The few values of a type that every operator must get right."""
    if is_float(dtype):
        info = np.finfo(dtype)
        return np.array([0.0, -0.0, 0.1, -3, info.max, info.smallest_subnormal, -np.inf, np.nan], dtype)
    info = np.iinfo(dtype)
    return wrap([0, 1, -1, 5, -6, info.bits, 1 << (info.bits - 1), (1 << (info.bits - 1)) - 1], dtype)


def edge_values(dtype):
    if np.dtype(dtype) == bool:
        return np.array([False, True])
    if is_float(dtype):
        info = np.finfo(dtype)
        more = np.array([1, 0.5, 2, 2.5, 7, 1 + info.eps, info.tiny, info.tiny * 0.75, 2.0**info.nmant, 1000.3], dtype)
        return np.concatenate([corners(dtype), more, -more, np.array([np.inf, -info.max], dtype)])
    bits = np.iinfo(dtype).bits
    more = [2, -2, 3, 7, -7, 8, 100, bits - 1, bits + 1, 1 << bits // 2, (1 << (bits - 1)) + 1, (1 << bits) // 3]
    return np.concatenate([corners(dtype), wrap(more, dtype)])


def random_bits(dtype, count, seed):
    return np.random.default_rng(seed).integers(0, 256, count * np.dtype(dtype).itemsize, np.uint8).view(dtype)


def every_pair(x, y):
    return np.repeat(x, len(y)), np.tile(y, len(x))


def source(value):
    """An expression for a typed number."""
    number = value.item()
    text = repr(number) if math.isfinite(number) else repr(number).replace("inf", "math.inf").replace("nan", "math.nan")
    return f"{short_name(value.dtype)}({text})"


def wrap(integers, dtype):
    return np.array([n % 2**64 for n in integers], u64).astype(dtype)


def _round_integer(n, dtype):
    """Rounds once, where going through f64 would round twice."""
    spare = max(abs(n).bit_length() - np.finfo(dtype).nmant - 1, 0)
    kept, rest = divmod(n, 1 << spare)
    kept += 2 * rest > 1 << spare or (2 * rest == 1 << spare and kept % 2 == 1)
    return float(kept << spare)


def convert(x, dtype):
    with np.errstate(all="ignore"):
        if np.dtype(dtype) == bool:
            return x != 0
        if is_float(dtype):
            return (x if is_float(x.dtype) else np.array([_round_integer(n, dtype) for n in x.tolist()])).astype(dtype)
        if not is_float(x.dtype):
            return wrap(x.tolist(), dtype)
    info = np.iinfo(dtype)
    return wrap([0 if math.isnan(v) else int(max(info.min, min(info.max, v))) for v in x.tolist()], dtype)


def promote(first, second):
    """The type of a sum."""
    floats = [dtype for dtype in (first, second) if is_float(dtype)]
    result = np.result_type(*floats or (first, second))
    return np.dtype(i64 if result.kind == "b" else u64 if result == f64 and not floats else result).type


def _power(a, b, bits):
    return pow(a, b, 1 << bits) if b >= 0 else a ** (b % 2) if abs(a) == 1 else 0


def _digits(a, bits):
    return format(a % (1 << bits), f"0{bits}b")


_INTEGER_RULES = {
    "a + b": lambda a, b, bits: a + b,
    "a - b": lambda a, b, bits: a - b,
    "a * b": lambda a, b, bits: a * b,
    "a // b": lambda a, b, bits: a // b if b else 0,
    "a % b": lambda a, b, bits: a % b if b else 0,
    "a ** b": _power,
    "a & b": lambda a, b, bits: a & b,
    "a | b": lambda a, b, bits: a | b,
    "a ^ b": lambda a, b, bits: a ^ b,
    "a << b": lambda a, b, bits: a << b if 0 <= b < bits else 0,
    "a >> b": lambda a, b, bits: a >> (b if 0 <= b < bits else bits),
    "min(a, b)": lambda a, b, bits: min(a, b),
    "max(a, b)": lambda a, b, bits: max(a, b),
    "kern.fmod(a, b)": lambda a, b, bits: abs(a) % abs(b) * (-1 if a < 0 else 1) if b else 0,
    "kern.mul_hi(a, b)": lambda a, b, bits: a * b >> bits,
    "-a": lambda a, b, bits: -a,
    "+a": lambda a, b, bits: a,
    "~a": lambda a, b, bits: ~a,
    "abs(a)": lambda a, b, bits: abs(a),
    "kern.popcount(a)": lambda a, b, bits: _digits(a, bits).count("1"),
    "kern.clz(a)": lambda a, b, bits: (_digits(a, bits) + "1").index("1"),
    "kern.ctz(a)": lambda a, b, bits: (_digits(a, bits)[::-1] + "1").index("1"),
}


def _on_integers(rule):
    return lambda a, b: wrap([rule(x, y, 8 * a.itemsize) for x, y in zip(a.tolist(), b.tolist(), strict=True)], a.dtype)


def _ordering_zeros(choose, sign):
    """NumPy leaves open which zero wins."""
    return lambda a, b: np.where((a == 0) & (b == 0), np.where(np.signbit(a) == (sign < 0), a, b), choose(a, b))


def _ignoring_nan(choose):
    """NumPy's own fmin and fmax let a signalling NaN win."""
    return lambda a, b: np.where(np.isnan(a), b, np.where(np.isnan(b), a, choose(a, b)))


_FLOAT_RULES = {
    "a + b": operator.add,
    "a - b": operator.sub,
    "a * b": operator.mul,
    "a / b": operator.truediv,
    "a // b": operator.floordiv,
    "a % b": operator.mod,
    "a * b + a": lambda a, b: a * b + a,
    "(a + b) - b": lambda a, b: (a + b) - b,
    "min(a, b)": _ordering_zeros(np.minimum, -1),
    "max(a, b)": _ordering_zeros(np.maximum, 1),
    "kern.fmin(a, b)": _ordering_zeros(_ignoring_nan(np.minimum), -1),
    "kern.fmax(a, b)": _ordering_zeros(_ignoring_nan(np.maximum), 1),
    "kern.fmod(a, b)": np.fmod,
    "-a": lambda a, b: -a,
    "+a": lambda a, b: a,
    "abs(a)": lambda a, b: abs(a),
    "a ** 2": lambda a, b: a * a,
    "kern.sqrt(a)": lambda a, b: np.sqrt(a),
    "kern.floor(a)": lambda a, b: np.floor(a),
    "kern.ceil(a)": lambda a, b: np.ceil(a),
    "kern.trunc(a)": lambda a, b: np.trunc(a),
    "kern.rint(a)": lambda a, b: np.rint(a),
}

_COMPARISONS = {
    "a < b": operator.lt,
    "a <= b": operator.le,
    "a == b": operator.eq,
    "a != b": operator.ne,
    "a >= b": operator.ge,
    "a > b": operator.gt,
}


def comparisons():
    """For each expression, a function of two arrays. Python compares its own numbers exactly."""

    def exactly(rule):
        return lambda a, b: np.array(list(map(rule, a.tolist(), b.tolist())), bool)

    return {text: exactly(rule) for text, rule in _COMPARISONS.items()}


def operators(dtype):
    """For each expression on two numbers of the type, a function of two arrays."""
    if is_float(dtype):
        return {text: np.errstate(all="ignore")(rule) for text, rule in _FLOAT_RULES.items()} | comparisons()
    return {text: _on_integers(rule) for text, rule in _INTEGER_RULES.items()} | comparisons()
