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

ALIASES = {
    **{f"math.{name}": f"kern.{name}" for name in f"{_C_UNARY} {_C_BINARY} {_INVERSES} {_SPECIAL} atan2 fma".split()},
    **{f"numpy.{name}": f"kern.{name}" for name in _NUMPY_SAME.split()},
    **{f"numpy.arc{name[1:]}": f"kern.{name}" for name in _INVERSES.split()},
    **{f"numpy.{pair.split(':')[0]}": f"kern.{pair.split(':')[1]}" for pair in _NUMPY_RENAMED.split()},
    **{name: f"kern.{name}" for name in ("abs", "min", "max", "pow")},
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
    "tuple": "tuple",
}


def canonical(name: str) -> str:
    return ALIASES.get(name, name)
