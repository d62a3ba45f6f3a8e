"""The functions and constants of Python, `math`, NumPy and `kern` that kernels can use, as tables."""

import math

from .text import Literal

_C_UNARY = "sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh isnan isinf isfinite frexp modf"
_C_BINARY = "hypot copysign nextafter ldexp"
_INVERSES = "asin acos atan asinh acosh atanh"
_SPECIAL = "erf erfc gamma lgamma"
_UNARY = f"{_C_UNARY} {_INVERSES} {_SPECIAL} log rsqrt floor ceil trunc rint signbit neg abs not_ popcount clz ctz"
_BINARY = (
    f"{_C_BINARY} atan2 add sub mul div floordiv mod pow min max fmin fmax fmod ieee_remainder "
    "and_ or_ xor shl shr mul_hi"
)

# The numeric ops, and how many operands each has. A trailing underscore is not part of the op's name.
OPS = {
    **{f"kern.{name}": 1 for name in _UNARY.split()},
    **{f"kern.{name}": 2 for name in _BINARY.split()},
    "kern.fma": 3,
}

_NUMPY_RENAMED = (
    "add:add subtract:sub multiply:mul divide:div true_divide:div floor_divide:floordiv mod:mod remainder:mod "
    "power:pow negative:neg absolute:abs minimum:min maximum:max arctan2:atan2 bitwise_and:and_ bitwise_or:or_ "
    "bitwise_xor:xor bitwise_not:not_ invert:not_ left_shift:shl right_shift:shr"
)
_NUMPY_SAME = f"{_C_UNARY} {_C_BINARY} {_INVERSES} atan2 log floor ceil trunc rint signbit abs pow fmin fmax fmod where"
_OPERATOR_SAME = "add sub mul floordiv mod pow neg abs and_ or_ xor"
_OPERATOR_RENAMED = (
    "truediv:kern.div lshift:kern.shl rshift:kern.shr invert:kern.not_ not_:numpy.logical_not lt:numpy.less "
    "le:numpy.less_equal eq:numpy.equal ne:numpy.not_equal ge:numpy.greater_equal gt:numpy.greater"
)

ALIASES = {
    **{f"math.{name}": f"kern.{name}" for name in f"{_C_UNARY} {_C_BINARY} {_INVERSES} {_SPECIAL} atan2 fma".split()},
    **{f"numpy.{name}": f"kern.{name}" for name in _NUMPY_SAME.split()},
    **{f"numpy.arc{name[1:]}": f"kern.{name}" for name in _INVERSES.split()},
    **{f"numpy.{pair.split(':')[0]}": f"kern.{pair.split(':')[1]}" for pair in _NUMPY_RENAMED.split()},
    **{name: f"kern.{name}" for name in ("abs", "min", "max", "pow")},
    **{f"operator.{name}": f"kern.{name}" for name in _OPERATOR_SAME.split()},
    **{f"operator.{pair.split(':')[0]}": pair.split(":")[1] for pair in _OPERATOR_RENAMED.split()},
    "type": "kern.typeof",
    "numpy.amin": "numpy.min",
    "numpy.amax": "numpy.max",
    "numpy.fix": "kern.trunc",
    "numpy.around": "numpy.round",
    "numpy.gcd": "math.gcd",
    "numpy.lcm": "math.lcm",
    "numpy.positive": "operator.pos",
    "math.log": "kern.log",
    "math.remainder": "kern.ieee_remainder",
    "numpy.fabs": "math.fabs",
    "numpy.divmod": "divmod",
    "numpy.degrees": "math.degrees",
    "numpy.rad2deg": "math.degrees",
    "numpy.radians": "math.radians",
    "numpy.deg2rad": "math.radians",
}

# Functions that are translated as these expressions, in place.
FORMULAS = {
    "divmod": "lambda x, y: (x // y, x % y)",
    "round": "lambda x: int(kern.rint(x) if isinstance(x, kern.Float) else x)",
    "math.floor": "lambda x: int(kern.floor(x) if isinstance(x, kern.Float) else x)",
    "math.ceil": "lambda x: int(kern.ceil(x) if isinstance(x, kern.Float) else x)",
    "math.trunc": "lambda x: int(x)",
    "math.fabs": "lambda x: abs(x if isinstance(x, kern.Float) else float(x))",
    "math.pow": "lambda x, y: (x if isinstance(x, kern.Float) else float(x)) ** y",
    "math.fmod": "lambda x, y: kern.fmod(x if isinstance(x, kern.Float) else float(x), y)",
    "math.degrees": "lambda x: x * (180 / math.pi)",
    "math.radians": "lambda x: x * (math.pi / 180)",
    "numpy.round": "lambda x: kern.rint(x) if isinstance(x, kern.Float) else x",
    "numpy.square": "lambda x: x * x",
    "numpy.sign": "lambda x: kern.where(x != x, x, kern.typeof(x)((x > 0) - (x < 0)))",
    "numpy.clip": "lambda x, low, high: min(max(x, low), high)",
    "numpy.logical_and": "lambda x, y: bool(x) & bool(y)",
    "numpy.logical_or": "lambda x, y: bool(x) | bool(y)",
    "numpy.logical_xor": "lambda x, y: bool(x) ^ bool(y)",
    "numpy.logical_not": "lambda x: not x",
    "numpy.less": "lambda x, y: x < y",
    "numpy.less_equal": "lambda x, y: x <= y",
    "numpy.equal": "lambda x, y: x == y",
    "numpy.not_equal": "lambda x, y: x != y",
    "numpy.greater_equal": "lambda x, y: x >= y",
    "numpy.greater": "lambda x, y: x > y",
    "numpy.isposinf": "lambda x: kern.isinf(x) & (x > 0)",
    "numpy.isneginf": "lambda x: kern.isinf(x) & (x < 0)",
    "numpy.reciprocal": "lambda x: kern.typeof(x)(1 / x if isinstance(x, kern.Float) else x if x in (1, -1) else 0)",
    "numpy.bitwise_count": "lambda x: kern.u8(kern.popcount(abs(x)))",
    "numpy.float_power": "lambda x, y: kern.f64(x) ** kern.f64(y)",
    "numpy.heaviside": "lambda x, y: kern.where(x != x, x, kern.where(x == 0, y, kern.typeof(x)(x > 0)))",
    "math.ulp": "lambda x: numpy.spacing(abs(x)) if kern.isfinite(numpy.spacing(x))"
    " else abs(x) if kern.isinf(x) else abs(x) - kern.nextafter(abs(x), 0)",
    "numpy.spacing": "lambda x: kern.nextafter(x, kern.where(x < 0, -math.inf, math.inf)) - x",
    "numpy.sinc": "lambda x: kern.sin(math.pi * x) / (math.pi * x) if x != 0 else 1",
    "numpy.conjugate": "lambda x: x",
    "numpy.nan_to_num": "lambda x: numpy.clip(x if x == x else 0, numpy.finfo(x).min, numpy.finfo(x).max)"
    " if isinstance(x, kern.Float) else x",
    "iter": "lambda items: items",
    "callable": "lambda x: isinstance(x, kern._Function | type) or hasattr(x, 'op.call')",
    "numpy.ravel": "lambda x: x.reshape(-1)",
    "numpy.transpose": "lambda x: x.T",
    "kern.const": "lambda x: x",
    "kern._astype": "lambda x, dtype: dtype(x)",
    "kern._item": "lambda x: float(x) if isinstance(x, kern.Float) else int(x) if type(x) is not bool else x",
    "operator.pos": "lambda x: +x",
    "operator.matmul": "lambda x, y: x @ y",
    "operator.getitem": "lambda x, key: x[key]",
}

# What stands for a built-in that is passed as a value, where that is not just the op or the formula.
AS_VALUES = {
    **{name: f"lambda x: {name}(x)" for name in ("len", "any", "all", "tuple", "reversed", "kern.typeof")},
    **{name: f"lambda x: {name}(x)" for name in ("int", "float", "bool")},  # Only a rule needs these: they are types.
    # Two arguments give the one op, by which a reduce or a scan knows its operator.
    **{
        f"kern.{name}": f"lambda *x: {name}(x[0], x[1]) if len(x) == 2 else {name}(x[0] if len(x) == 1 else x)"
        for name in ("min", "max")
    },
    "range": "lambda a, b=None, step=1: range(a) if b is None else range(a, b, step)",
    "sum": "lambda items, start=0: sum(items, start)",
    "math.prod": "lambda items, *, start=1: math.prod(items, start=start)",
    "round": "lambda x, ndigits=None: round(x) if ndigits is None else round(x, ndigits)",
    "kern.log": "lambda x, base=None: kern.log(x) if base is None else math.log(x, base)",
    "kern.bitcast": "lambda x, dtype: kern.bitcast(x, dtype)",
    "kern.where": "lambda condition, x, y: kern.where(condition, x, y)",
    "kern.local": "lambda shape, dtype: kern.local(shape, dtype)",
}

_FLOAT_CHOICE = "lambda t: kern.f16({}) if t is kern.f16 else kern.f32({}) if t is kern.f32 else kern.f64({})"
_BITS = (
    "(8 if t in (kern.i8, kern.u8) else 16 if t in (kern.i16, kern.u16) else 32 if t in (kern.i32, kern.u32) else 64)"
)
_LARGEST = ("65504.0", "(2 - 2.0**-23) * 2.0**127", "(2 - 2.0**-52) * 2.0**1023")

# The attributes of `numpy.finfo(t)` and `numpy.iinfo(t)`.
LIMITS = {
    "numpy.finfo": {
        "eps": _FLOAT_CHOICE.format("2.0**-10", "2.0**-23", "2.0**-52"),
        "max": _FLOAT_CHOICE.format(*_LARGEST),
        "min": _FLOAT_CHOICE.format(*(f"-{largest}" for largest in _LARGEST)),
        **dict.fromkeys(("tiny", "smallest_normal"), _FLOAT_CHOICE.format("2.0**-14", "2.0**-126", "2.0**-1022")),
        "bits": "lambda t: 16 if t is kern.f16 else 32 if t is kern.f32 else 64",
    },
    "numpy.iinfo": {
        "max": f"lambda t: (1 << {_BITS} - (1 if issubclass(t, numpy.signedinteger) else 0)) - 1",
        "min": f"lambda t: -(1 << {_BITS} - 1) if issubclass(t, numpy.signedinteger) else 0",
        "bits": f"lambda t: {_BITS}",
    },
}

CONSTANTS: dict[str, Literal] = {
    **{f"{module}.{name}": getattr(math, name) for module in ("math", "numpy") for name in ("pi", "e", "inf", "nan")},
    "math.tau": math.tau,
}

# What `isinstance` can test besides types, as the classes of `kern.isa`.
TYPE_CLASSES = {
    "kern.Number": "number",
    "kern.Integer": "integer",
    "kern.Float": "float",
    "kern.View": "view",
    "numpy.number": "number",
    "numpy.integer": "integer",
    "numpy.signedinteger": "signed",
    "numpy.unsignedinteger": "unsigned",
    "numpy.floating": "float",
    "numpy.ndarray": "view",
}
# These are about the value itself, and not its type.
VALUE_CLASSES = {
    "tuple": "tuple",
    "str": "string",
    "type": "type",
    "kern.Const": "constant",
    "kern._Weak": "weak",
    "kern._Function": "function",
}

_BINARY_OPERATORS = "add sub mul truediv:div floordiv mod pow lshift:shl rshift:shr and or xor matmul"
_OTHER_OPERATORS = (
    "iter:items neg pos invert:not abs eq ne lt le gt ge getitem:load setitem:store call len "
    "bool:truth int float index contains"
)

# The name that each of Python's special methods has in a `kern.class`.
SPECIAL_METHODS = {
    f"__{side}{pair.split(':')[0]}__": f"op.{side}{pair.split(':')[-1]}"
    for pairs, sides in ((_BINARY_OPERATORS, ("", "r", "i")), (_OTHER_OPERATORS, ("",)))
    for pair in pairs.split()
    for side in sides
}


def canonical(name: str) -> str:
    return ALIASES.get(name, name)
