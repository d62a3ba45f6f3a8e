"""Values that cannot change, as expressions."""

import ast
import math
from types import BuiltinFunctionType

import numpy as np

from .._builtins import name_of
from .._numbers import is_scalar_type, short_name
from .._translate.text import INTEGER_BITS


def builtin_name(value: object) -> str | None:
    if isinstance(value, BuiltinFunctionType) and value.__module__ == "_operator":
        return f"operator.{value.__name__}"
    return "NotImplemented" if value is NotImplemented else name_of(value)


def expression(value: object, depth: int = 0) -> ast.expr | None:
    """What gives the value's very bits, with built-ins under their dotted names. None if it is no such constant."""
    if isinstance(value, np.generic) and is_scalar_type(value.dtype):
        kind = ast.Name("bool" if value.dtype.kind == "b" else f"kern.{short_name(value.dtype)}")
        if value != value:
            return _call("kern.bitcast", expression(value.view(f"u{value.itemsize}")), kind)
        return ast.Call(kind, [ast.Constant(value.item())], [])
    if type(value) is float and math.isnan(value) and math.copysign(1, value) < 0:
        return _call("float", expression(np.float64(value)))
    if (
        value is None
        or type(value) in (bool, float, str)
        or (type(value) is int and value.bit_length() <= INTEGER_BITS)
    ):
        return ast.Constant(value)  # type: ignore[arg-type]
    if type(value) is range:
        return _call("range", *map(expression, (value.start, value.stop, value.step)))
    if type(value) is tuple and depth < 32:
        items = [item for item in (expression(item, depth + 1) for item in value) if item]
        return ast.Tuple(items) if len(items) == len(value) else None
    name = builtin_name(value)
    return ast.Name(name) if name else None


def _call(name: str, *arguments: ast.expr | None) -> ast.expr | None:
    known = [argument for argument in arguments if argument]
    return ast.Call(ast.Name(name), known, []) if len(known) == len(arguments) else None
