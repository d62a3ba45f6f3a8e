"""The numeric built-ins of kernels, as plain Python on scalars, so that a kernel's helpers also run on the host.

Each gives the type that a kernel gives, and its bits wherever the language fixes them. None warns.
"""

import builtins
import math
import operator
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, overload

import numpy as np

from ._numbers import Scalar, cast, f32, f64, i32, i64, is_scalar, is_scalar_type, is_weak, promote, short_name, type_of
from ._registry import builtin

_T = TypeVar("_T")
_N = TypeVar("_N", bound=Scalar)
_F = TypeVar("_F", bound=np.floating[Any])


class _Unary(Protocol):
    def __call__(self, x: _N, /) -> _N: ...


class _FloatUnary(Protocol):
    @overload
    def __call__(self, x: _F, /) -> _F: ...
    @overload
    def __call__(self, x: Scalar, /) -> Any: ...


class _Binary(Protocol):
    def __call__(self, x: Scalar, y: Scalar, /) -> Any: ...


_Test = Callable[[Scalar], bool]
_Split = Callable[[Scalar], tuple[Any, Any]]


def _check(name: str, count: int, values: tuple[Any, ...]) -> None:
    if len(values) != count:
        raise TypeError(f"`kern.{name}` takes {count} argument{'s' * (count > 1)}, but got {len(values)}")
    for x in values:
        if not is_scalar(x):
            raise TypeError(f"`kern.{name}` takes single numbers, but got a value of type {type(x).__name__}")


def _weaken(result: Any, *values: Scalar) -> Any:
    """What is computed from Python's numbers alone is one of them again."""
    if isinstance(result, tuple):
        return tuple(_weaken(part, *values) for part in result)
    return result.item() if isinstance(result, np.generic) and all(map(is_weak, values)) else result


def _convert(x: Scalar, dtype: np.dtype[Any]) -> Any:
    """An operand in the type of the operation."""
    converted = cast(x, dtype)
    if is_weak(x) and dtype.kind in "iu" and int(converted) != x:
        raise OverflowError(f"{x} does not fit in {short_name(dtype)}")
    return converted


def _op(
    name: str,
    count: int,
    summary: str,
    floats: Callable[..., Any] | None = None,
    integers: Callable[..., int] | None = None,
    keeps_bool: bool = False,
) -> Any:
    """`floats` takes NumPy's floats of one type. `integers` takes Python's, and then the width; its result wraps."""

    def call(*values: Scalar) -> Any:
        _check(name, count, values)
        dtype = promote(*values)
        if integers is None:
            dtype = dtype if dtype.kind == "f" else np.dtype(f64)
        elif dtype.kind == "b" and not keeps_bool:
            dtype = np.dtype(i64)
        operands = [_convert(x, dtype) for x in values]
        if integers is not None and dtype.kind != "f":
            bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize
            return _weaken(cast(integers(*map(int, operands), bits) % (1 << bits), dtype), *values)
        if floats is None:
            raise TypeError(f"`kern.{name}` takes integers, but got {short_name(dtype)}")
        with np.errstate(all="ignore"):
            result = floats(*operands)
        return _weaken(cast(result, dtype) if isinstance(result, float | np.floating) else result, *values)

    call.__doc__ = summary
    return builtin(f"kern.{name}")(call)


def _wide(name: str, summary: str, function: Callable[..., Any], count: int = 1) -> Any:
    """A function that is computed in f64, and rounded."""
    return _op(name, count, summary, lambda *values: function(*map(f64, values)))


def _rounding(name: str, summary: str, function: Callable[..., Any]) -> _Unary:
    rounding: _Unary = _op(name, 1, f"{summary}. It keeps its type.", function, lambda x, _: x, keeps_bool=True)
    return rounding


def _power(x: int, y: int, bits: int) -> int:
    return builtins.pow(x, y, 1 << bits) if y >= 0 else int(x ** (y % 2)) if x in (1, -1) else 0


def _float_power(x: Any, y: Any) -> Any:
    # NumPy takes a square root for 0.5, which differs from C at -0 and -inf.
    return np.sqrt(builtins.abs(f64(x))) if y == 0.5 and x in (0, -math.inf) else np.power(f64(x), f64(y))


def _extreme(choose: Callable[..., Any], nan_wins: bool) -> Callable[[Any, Any], Any]:
    def extreme(x: Any, y: Any) -> Any:
        if x != x or y != y:
            return x if (x != x) == nan_wins else y
        return choose(x, y, key=lambda value: (value, not np.signbit(value)))

    return extreme


def _remainder(x: Any, y: Any) -> float:
    return math.nan if math.isinf(x) or y == 0 else math.remainder(x, y)


def _gamma(x: Any) -> float:
    try:
        return math.gamma(x)
    except (ValueError, OverflowError):
        return math.nan if x <= -1 else math.copysign(math.inf, x)


def _lgamma(x: Any) -> float:
    # Python's own formula loses its relative accuracy near the zeros at 1 and 2.
    import ctypes

    function = ctypes.CDLL("libm.so.6").lgamma
    function.restype = ctypes.c_double
    return float(function(ctypes.c_double(x)))


def _fma(x: Any, y: Any, z: Any) -> Any:
    from fractions import Fraction

    if not (np.isfinite(x) and np.isfinite(y)):
        return x * y + z
    if not np.isfinite(z):
        return z
    exact = Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z))
    if exact == 0:
        return f64(x) * f64(y) + f64(z)
    try:
        nearest = float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
    if x.itemsize == 8:
        return nearest
    # An inexact f64 with an odd last bit is never a tie of f32, so the second rounding cannot go the wrong way.
    if nearest != exact and int(f64(nearest).view(i64)) % 2 == 0:
        nearest = math.nextafter(nearest, math.inf if exact > nearest else -math.inf)
    return f32(nearest)


def _frexp(x: Any) -> tuple[Any, Any]:
    fraction, exponent = math.frexp(x)
    return type(x)(fraction), i32(exponent)


def _shift(name: str, summary: str, rule: Callable[[int, int], int]) -> _Binary:
    def shift(x: Scalar, y: Scalar, /) -> Any:
        _check(name, 2, (x, y))
        if promote(x, y).kind == "f":
            raise TypeError(f"`kern.{name}` takes integers, but got {short_name(promote(x, y))}")
        dtype = promote(x, y) if is_weak(x) else type_of(x)
        dtype = np.dtype(i64) if dtype.kind == "b" else dtype
        bits = 8 * dtype.itemsize
        return _weaken(cast(rule(int(_convert(x, dtype)), int(y) if 0 <= int(y) < bits else bits), dtype), x, y)

    shift.__doc__ = summary
    return builtin(f"kern.{name}")(shift)


add: _Binary = _op("add", 2, "x + y. Integers wrap.", operator.add, lambda x, y, _: x + y)
sub: _Binary = _op("sub", 2, "x - y. Integers wrap.", operator.sub, lambda x, y, _: x - y)
mul: _Binary = _op("mul", 2, "x * y. Integers wrap.", operator.mul, lambda x, y, _: x * y)
div: _Binary = _op("div", 2, "x / y. Two integers are divided as f64.", operator.truediv)
floordiv: _Binary = _op("floordiv", 2, "x // y; 0 for an integer 0.", operator.floordiv, lambda x, y, _: y and x // y)
mod: _Binary = _op("mod", 2, "x % y, with the sign of y.", operator.mod, lambda x, y, _: y and x % y)
pow: _Binary = _op("pow", 2, "x ** y. A negative power of an integer is truncated.", _float_power, _power)
neg: _Unary = _op("neg", 1, "-x. Integers wrap.", operator.neg, lambda x, _: -x)
abs: _Unary = _op("abs", 1, "|x|. The least integer wraps.", builtins.abs, lambda x, _: builtins.abs(x))
fmod: _Binary = _op(
    "fmod", 2, "The remainder with the sign of x.", np.fmod, lambda x, y, _: y and x % (y if x * y > 0 else -y)
)
ieee_remainder: _Binary = _op("ieee_remainder", 2, "The remainder that is nearest to zero.", _remainder)
fma: Callable[[Scalar, Scalar, Scalar], Any] = _op("fma", 3, "x * y + z, rounded once.", _fma)


def _choice(name: str, summary: str, choose: Callable[..., Any], nan_wins: bool) -> Any:
    return _op(name, 2, summary, _extreme(choose, nan_wins), lambda x, y, _: choose(x, y), keeps_bool=True)


min: _Binary = _choice("min", "The lesser. NaN wins, and -0 is below +0.", builtins.min, True)
max: _Binary = _choice("max", "The greater. NaN wins, and -0 is below +0.", builtins.max, True)
fmin: _Binary = _choice("fmin", "The lesser. NaN is ignored.", builtins.min, False)
fmax: _Binary = _choice("fmax", "The greater. NaN is ignored.", builtins.max, False)

and_: _Binary = _op("and_", 2, "x & y.", None, lambda x, y, _: x & y, keeps_bool=True)
or_: _Binary = _op("or_", 2, "x | y.", None, lambda x, y, _: x | y, keeps_bool=True)
xor: _Binary = _op("xor", 2, "x ^ y.", None, lambda x, y, _: x ^ y, keeps_bool=True)
not_: _Unary = _op("not_", 1, "~x, which is logical for a bool.", None, lambda x, _: ~x, keeps_bool=True)
shl = _shift("shl", "x << y; 0 if y is negative, or at least the width.", operator.lshift)
shr = _shift("shr", "x >> y; only the sign if y is negative, or at least the width.", operator.rshift)
mul_hi: _Binary = _op("mul_hi", 2, "The high half of the exact product.", None, lambda x, y, bits: x * y >> bits)
popcount: _Unary = _op("popcount", 1, "The bits that are set.", None, lambda x, bits: (x % 2**bits).bit_count())
clz: _Unary = _op("clz", 1, "The leading zero bits.", None, lambda x, bits: bits - (x % 2**bits).bit_length())
ctz: _Unary = _op("ctz", 1, "The trailing zero bits.", None, lambda x, bits: (x & -x).bit_length() - 1 if x else bits)

sqrt: _FloatUnary = _op("sqrt", 1, "The square root, correctly rounded.", np.sqrt)
floor = _rounding("floor", "x rounded down", np.floor)
ceil = _rounding("ceil", "x rounded up", np.ceil)
trunc = _rounding("trunc", "x rounded toward zero", np.trunc)
rint = _rounding("rint", "x rounded to the nearest whole number, or the even one of two", np.rint)
copysign: _Binary = _op("copysign", 2, "x with the sign of y.", np.copysign)
nextafter: _Binary = _op("nextafter", 2, "x's neighbour toward y.", lambda x, y: y if x == y else np.nextafter(x, y))
isnan: _Test = _op("isnan", 1, "Whether x is NaN.", np.isnan)
isinf: _Test = _op("isinf", 1, "Whether x is infinite.", np.isinf)
isfinite: _Test = _op("isfinite", 1, "Whether x is neither infinite nor NaN.", np.isfinite)
signbit: _Test = _op("signbit", 1, "Whether the sign bit is set.", np.signbit)
frexp: _Split = _op("frexp", 1, "The fraction in [0.5, 1), and the exponent as an i32.", _frexp)
modf: _Split = _op("modf", 1, "The fractional and the whole part.", np.modf)

sin: _FloatUnary = _wide("sin", "The sine.", np.sin)
cos: _FloatUnary = _wide("cos", "The cosine.", np.cos)
tan: _FloatUnary = _wide("tan", "The tangent.", np.tan)
asin: _FloatUnary = _wide("asin", "The inverse sine.", np.arcsin)
acos: _FloatUnary = _wide("acos", "The inverse cosine.", np.arccos)
atan: _FloatUnary = _wide("atan", "The inverse tangent.", np.arctan)
atan2: _Binary = _wide("atan2", "The angle of a point that is given as (y, x).", np.arctan2, 2)
sinh: _FloatUnary = _wide("sinh", "The hyperbolic sine.", np.sinh)
cosh: _FloatUnary = _wide("cosh", "The hyperbolic cosine.", np.cosh)
tanh: _FloatUnary = _wide("tanh", "The hyperbolic tangent.", np.tanh)
asinh: _FloatUnary = _wide("asinh", "The inverse hyperbolic sine.", np.arcsinh)
acosh: _FloatUnary = _wide("acosh", "The inverse hyperbolic cosine.", np.arccosh)
atanh: _FloatUnary = _wide("atanh", "The inverse hyperbolic tangent.", np.arctanh)
exp: _FloatUnary = _wide("exp", "e ** x.", np.exp)
exp2: _FloatUnary = _wide("exp2", "2 ** x.", np.exp2)
expm1: _FloatUnary = _wide("expm1", "e ** x - 1, accurate near 0.", np.expm1)
log: _FloatUnary = _wide("log", "The natural logarithm.", np.log)
log2: _FloatUnary = _wide("log2", "The logarithm to base 2.", np.log2)
log10: _FloatUnary = _wide("log10", "The logarithm to base 10.", np.log10)
log1p: _FloatUnary = _wide("log1p", "log(1 + x), accurate near 0.", np.log1p)
cbrt: _FloatUnary = _wide("cbrt", "The cube root.", np.cbrt)
rsqrt: _FloatUnary = _wide("rsqrt", "1 / sqrt(x).", lambda x: 1 / np.sqrt(x))
hypot: _Binary = _wide("hypot", "sqrt(x * x + y * y), without early overflow.", np.hypot, 2)
erf: _FloatUnary = _wide("erf", "The error function.", math.erf)
erfc: _FloatUnary = _wide("erfc", "1 - erf(x), accurate for large x.", math.erfc)
gamma: _FloatUnary = _wide("gamma", "The gamma function.", _gamma)
lgamma: _FloatUnary = _wide("lgamma", "log |gamma(x)|.", _lgamma)


@builtin("kern.ldexp")
def ldexp(x: Scalar, exponent: int | np.integer[Any], /) -> Any:
    """x * 2 ** exponent, rounded once."""
    _check("ldexp", 2, (x, exponent))
    if type_of(exponent).kind == "f":
        raise TypeError(f"the exponent of `kern.ldexp` must be an integer, but got {short_name(type_of(exponent))}")
    with np.errstate(all="ignore"):
        result = np.ldexp(f64(x), builtins.max(-9999, builtins.min(int(exponent), 9999)))
    return _weaken(cast(result, type_of(x) if type_of(x).kind == "f" else f64), x)


@builtin("kern.where")
def where(condition: Scalar, x: Any, y: Any, /) -> Any:
    """x if the condition holds, else y. Numbers are promoted to one type; tuples, item by item."""
    _check("where", 1, (condition,))
    if isinstance(x, tuple) and isinstance(y, tuple):
        return tuple(where(condition, *pair) for pair in zip(x, y, strict=True))
    chosen = x if condition else y
    return _weaken(_convert(chosen, promote(x, y)), x, y) if is_scalar(x) and is_scalar(y) else chosen


@builtin("kern.bitcast")
def bitcast(x: Scalar, dtype: type[_T], /) -> _T:
    """The bits of x as another number type of the same width."""
    _check("bitcast", 1, (x,))
    source, target = type_of(x), np.dtype(dtype)
    if source.itemsize != target.itemsize or not is_scalar_type(target) or "b" in (source.kind, target.kind):
        names = short_name(source), short_name(target) if is_scalar_type(target) else target
        raise TypeError("`kern.bitcast` needs two number types of one width, but got {} and {}".format(*names))
    result: _T = _convert(x, source).view(target)
    return result
