"""Reads a live value: says what it is to a kernel, and adds the guards under which it stays that."""

from __future__ import annotations

import enum
import functools
import reprlib
from types import FunctionType, MethodType, WrapperDescriptorType
from typing import Any

import numpy as np

from .. import _native, _sharing
from .._errors import LaunchError
from .._language import ConstValue
from .._struct import describe
from .._translate.names import BUILTINS, Constant, Entity, External, Type
from .._translate.text import Unsupported
from . import classes, dtypes, functions, records
from .constants import builtin_name, expression
from .trace import Place
from .values import Items, Passed, Unusable

# An attribute that a kernel does not use may hold anything, such as a huge list or an endless chain of objects.
_MOST_PARTS = 4096
_MOST_DEPTH = 32
_MOST_ITEMS = 16_000  # Of a constant tuple; the dialect allows a few more.
_MOST_CHOICES = 64  # A longer tuple that a loop's body captures is compiled in, so that indexing it is one load.

_NUMBER_TYPES = {bool: "i1", int: "si64", float: "!kern.weak"}
_CACHED_FUNCTION = type(functools.cache(len))


def read(value: Any, place: Place) -> Entity:
    try:
        return _read(value, place)
    except (Unsupported, LaunchError) as error:
        # The content needs no guard: if the kernel compiles, it never used it.
        if isinstance(value, np.ndarray):
            place.attribute("dtype").attribute("kind").equal(value.dtype.kind)
        place.exact_type(value)
        return Unusable(str(error))


def read_number(value: Any, place: Place, type_text: str) -> Entity:
    """Has the launcher convert the number to the type."""
    place.exact_type(value)
    place.trace.binding.number(place.register)
    place.passes()
    place.note(type(value).__name__)
    return Passed(place.trace.parameter(place.label, type_text))


def _read(value: Any, place: Place) -> Entity:
    trace = place.trace
    trace.values_read += 1
    if isinstance(value, np.ndarray | _native.Array):
        return _array(value, place)
    if isinstance(value, enum.Enum):
        place.same(value)
        place.note(repr(value))
        return records.instance(value, place.constant())
    if isinstance(value, np.void):
        return _struct(value, place)
    if isinstance(value, np.number | np.bool):
        text = dtypes.type_text(trace, value.dtype)
        return read_number(value, place, text) if place.run_time else _constant(value, value, place)
    if isinstance(value, int) and place.run_time and place.depth and not -(2**63) <= value < 2**63:
        place.equal(value)  # It may be an attribute that the kernel does not use.
        return Unusable(f"`{place.label}` is {value}, which does not fit in i64; make it a `kern.u64`")
    for kind, text in _NUMBER_TYPES.items():
        if isinstance(value, kind):
            return read_number(value, place, text) if place.run_time else _constant(value, kind(value), place)
    if isinstance(value, str):
        return _constant(value, str.__str__(value), place)
    if value is None or type(value) is range:
        return _constant(value, value, place)
    if isinstance(value, np.dtype):
        text = dtypes.type_text(trace, value)
        place.equal(value)
        place.note(describe(value))
        return Type(text)
    if name := builtin_name(value):
        place.same(value)
        place.note(name)
        return External(name)
    if place.depth > _MOST_DEPTH:
        raise Unsupported(f"`{place.label}` lies more than {_MOST_DEPTH} objects deep")
    if isinstance(value, ConstValue):
        place.exact_type(value)
        return read(value.value, place.attribute("value").called(place.name, place.label).constant())
    if type(value) in (tuple, list):
        return _sequence(value, place)
    return _callable(value, place) or _object(value, place)


def _constant(value: object, plain: object, place: Place) -> Entity:
    node = expression(plain)
    place.equal(value)
    if node is None:
        return Unusable(f"`{place.label}` is too large a number for a kernel")
    place.note(reprlib.repr(plain) if isinstance(plain, str) else repr(plain))
    return Constant(node, BUILTINS)


def _array(value: Any, place: Place) -> Entity:
    text = dtypes.view_text(place.trace, value, place.label)
    place.trace.binding.view(place.register, value)
    place.trace.arrays.append(value)
    place.passes(value.dtype)
    place.note(text)
    return Passed(place.trace.parameter(place.label, text))


def _struct(value: np.void, place: Place) -> Entity:
    """A struct can change in place, so it is always passed."""
    trace = place.trace

    def part(dtype: np.dtype[Any], label: str) -> Entity:
        if dtype.subdtype:
            inner = np.dtype((dtype.base, dtype.shape[1:]))
            items = [part(inner, f"{label}[{index}]") for index in range(dtype.shape[0])]
        elif dtype.names:
            items = [part(field, f"{label}.{name}") for name, field, _ in dtypes.fields_of(dtype)]
        else:
            return Passed(trace.parameter(label, dtypes.type_text(trace, dtype)))
        return Items(items, dtypes.type_text(trace, dtype))

    place.note(dtypes.type_text(trace, value.dtype))
    trace.binding.fields(place.register, value.dtype)
    place.passes(value.dtype)
    return part(value.dtype, place.label)


def _sequence(value: tuple[Any, ...] | list[Any], place: Place) -> Entity:
    """A list is taken for the tuple of its present items."""
    is_table = place.trace.passes_captures and len(value) > _MOST_CHOICES
    if (is_table or not place.run_time) and type(value) is tuple and len(value) <= _MOST_ITEMS and expression(value):
        return _constant(value, value, place)
    take_room(place, len(value))
    items = tuple(value)
    place.exact_type(value)
    place.length(items)
    place.note(f"{len(items)} items")
    return Items([read(item, place.item(index)) for index, item in enumerate(items)])


def take_room(place: Place, count: int) -> None:
    if place.trace.parts + count > _MOST_PARTS:
        raise Unsupported(f"with `{place.label}`, a kernel would take over {_MOST_PARTS} separate values; use an array")
    place.trace.parts += count


class _Kernel(Unusable):
    def __init__(self, kernel: Any, place: Place) -> None:
        super().__init__(f"`{place.label}` is a kernel, which only the host can launch; call its `.function`")
        self._function = functools.cache(lambda: read(kernel.function, place.attribute("function")))

    def member(self, name: str) -> Entity | None:
        return self._function() if name == "function" else None


def _callable(value: Any, place: Place) -> Entity | None:
    if isinstance(value, FunctionType):
        return functions.function(value, place)
    if isinstance(value, type):
        place.same(value)
        place.note(value.__qualname__)
        return classes.class_value(value, place)
    if isinstance(value, MethodType):
        return functions.method(value, place)
    if type(value) is functools.partial:
        return functions.partial(value, place)
    if isinstance(value, _native.Launcher):
        place.exact_type(value)
        return _Kernel(value, place)
    if id(value) in place.trace.rules:
        return functions.opaque(value, place)
    if not isinstance(classes.declared(type(value), "__call__"), WrapperDescriptorType):
        return None
    # What `functools.cache` or Numba has wrapped computes the same without them.
    name = "__wrapped__" if isinstance(value, _CACHED_FUNCTION) else "py_func"
    if not isinstance(getattr(value, name, None), FunctionType):
        return functions.opaque(value, place)
    place.exact_type(value)
    return read(getattr(value, name), place.attribute(name))


def _object(value: Any, place: Place) -> Entity:
    kind = type(value)
    take_room(place, 1)
    if kind is dict:
        return records.dictionary(value, place)
    if place.name != "self" and _sharing.is_foreign(value):
        place.exact_type(value)
        try:
            return _array(_sharing.own_kind(value, None), place.imported())
        except LaunchError as error:
            raise Unsupported(f"`{place.label}` is no array that a kernel can take: {error}") from None
    if place.name != "self" and hasattr(kind, "__array__"):
        raise Unsupported(f"`{place.label}` is a {kind.__name__}; convert it with `np.asarray` or `dev.array`")
    if not (kind.__dictoffset__ or hasattr(kind, "__slots__")):
        raise Unsupported(f"`{place.label}` is of type `{kind.__name__}`, which kernels cannot use")
    return records.instance(value, place)
