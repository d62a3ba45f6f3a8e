"""Reads what a function's annotations demand of its arguments."""

import inspect
import re
import sys
import typing
import weakref
from collections import ChainMap
from types import FrameType, FunctionType, NoneType, UnionType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _language
from ._errors import CompileError
from ._numbers import is_scalar_type
from ._struct import annotations_of, describe, is_struct, struct_class

# To a type checker these are aliases, not classes.
_CONST, _VIEW, _NUMBER, _INTEGER, _FLOAT = map(vars(_language).get, ("Const", "View", "Number", "Integer", "Float"))
_KINDS = {
    **{kind: kind for kind in (_NUMBER, _INTEGER, _FLOAT)},
    np.number: _NUMBER,
    np.integer: _INTEGER,
    np.floating: _FLOAT,
}

# The variables of enclosing functions that quoted annotations name. No closure keeps them.
_scopes: weakref.WeakKeyDictionary[FunctionType, dict[str, object]] = weakref.WeakKeyDictionary()


class Constraint(NamedTuple):
    text: str  # The annotation, for messages.
    const: bool = False
    view: bool = False  # The argument is an array, and `types` and `variable` are about its elements.
    types: tuple[Any, ...] = ()  # The alternatives, each a dtype or such as `kern.Float`. None at all admits any type.
    variable: TypeVar | None = None
    optional: bool = False  # None is admitted too.

    def admits(self, dtype: np.dtype[Any]) -> bool:
        return not self.types or any(_matches(dtype, wanted) for wanted in self.types)


def _matches(dtype: np.dtype[Any], wanted: Any) -> bool:
    if not isinstance(wanted, np.dtype):
        return dtype.kind in wanted.kinds
    return dtype.newbyteorder("=") == wanted and struct_class(wanted) in (None, struct_class(dtype))


def remember_scope(function: FunctionType) -> None:
    """To be called while the function that defined `function` still runs."""
    if "<locals>" not in function.__code__.co_qualname:
        return
    quoted = (text for text in annotations_of(function).values() if isinstance(text, str))
    names = {name for text in quoted for name in re.findall(r"\w+", text)}
    frame: FrameType | None = sys._getframe(1) if names else None
    code, found = function.__code__, dict[str, object]()
    while frame:
        if any(constant is code for constant in frame.f_code.co_consts) and frame.f_locals is not frame.f_globals:
            found = {name: value for name, value in frame.f_locals.items() if name in names} | found
            code = frame.f_code
        frame = frame.f_back
    if found:
        _scopes[function] = found


def constraints(function: FunctionType) -> dict[str, Constraint]:
    """The constraint of each parameter that has one. Other annotations mean nothing to kern."""
    found = {}
    for name, annotation in annotations_of(function).items():
        try:
            if name != "return" and (constraint := _read(annotation, function)):
                found[name] = constraint
        except ValueError as error:
            raise CompileError.at(f"the annotation of `{name}` {error}", function) from None
    return found


def _evaluate(annotation: Any, function: FunctionType) -> Any:
    while isinstance(annotation, str | typing.ForwardRef):
        text = annotation if isinstance(annotation, str) else annotation.__forward_arg__
        parameters = {parameter.__name__: parameter for parameter in getattr(function, "__type_params__", ())}
        scope = ChainMap(parameters, _scopes.get(function, {}), _cells(function))
        try:
            annotation = eval(text, function.__globals__, scope)
        except Exception as error:
            # Prose, and names that are imported only for type checkers, are none of kern's business.
            if re.search(r"\b(kern\.|(View|Const)\b)", text):
                raise ValueError(f"cannot be evaluated: {error}") from None
            return Any
        if isinstance(annotation, str) and text.strip()[:1] not in "'\"":
            return Any
    return annotation


def _cells(function: FunctionType) -> dict[str, object]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            continue
    return found


def _read(annotation: Any, function: FunctionType) -> Constraint | None:
    annotation = _evaluate(annotation, function)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _read(arguments[0], function)
    if type(annotation).__name__ == "TypeAliasType":
        return _read(annotation.__value__, function)
    if type(origin).__name__ == "TypeAliasType":
        alias: Any = origin
        given, value = dict(zip(alias.__type_params__, arguments, strict=False)), alias.__value__
        variables = tuple(given.get(variable, variable) for variable in getattr(value, "__parameters__", ()))
        return _read(value[variables] if typing.get_origin(value) is _VIEW and variables else None, function)
    if origin in (typing.Union, UnionType):
        return _either([_read(part, function) for part in arguments if part is not NoneType], NoneType in arguments)
    if annotation is _CONST:
        return Constraint("kern.Const", const=True)
    if annotation is _VIEW:
        return Constraint("kern.View", view=True)
    if origin is _VIEW:
        return _view(_evaluate(arguments[0], function), function)
    if isinstance(annotation, TypeVar):
        allowed = _either([_read(part, function) for part in annotation.__constraints__ or [annotation.__bound__]])
        if allowed and (allowed.view or allowed.const):
            return allowed
        text = annotation.__name__ + (f" ({allowed.text})" if allowed else "")
        return Constraint(text, types=allowed.types if allowed else (), variable=annotation)
    if isinstance(annotation, type) and annotation in _KINDS:
        kind: Any = _KINDS[annotation]
        return Constraint(f"kern.{kind.__name__}", types=(kind,))
    number = isinstance(annotation, type) and annotation in np.sctypeDict.values()
    if (number and is_scalar_type(np.dtype(annotation))) or is_struct(annotation) or isinstance(annotation, np.dtype):
        return Constraint(describe(np.dtype(annotation)), types=(np.dtype(annotation),))
    return None


def _view(element: Any, function: FunctionType) -> Constraint:
    if element is Any or element is object:
        return Constraint("kern.View", view=True)
    inner = _read(np.dtype(element) if any(element is t for t in (bool, int, float)) else element, function)
    if inner is None or inner.view or inner.const or inner.optional:
        raise ValueError(f"needs an element type in `kern.View[...]`, but has `{inspect.formatannotation(element)}`")
    return inner._replace(text=f"kern.View[{inner.text}]", view=True)


def _either(parts: list[Constraint | None], optional: bool = False) -> Constraint | None:
    """A union that one constraint cannot describe constrains nothing."""
    known = [part for part in parts if part]
    if len(known) < len(parts) or len({(part.const, part.view, part.variable) for part in known}) > 1:
        return None
    types = tuple(t for part in known for t in part.types) if all(part.types for part in known) else ()
    text = " | ".join([part.text for part in known] + ["None"] * optional)
    return known[0]._replace(text=text, types=types, optional=optional)
