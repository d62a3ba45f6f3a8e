"""Structs whose one field is an array of numbers, such as vectors, as the host sees them.

A subclass of `Components` is a family, and has the methods. Each shape and number type makes a struct of it. In kernels
the arithmetic here is the dialect's, for a class that is `elementwise`.
"""

import functools
import inspect
import math
import operator
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from . import _struct
from ._numbers import cast, is_scalar, is_scalar_type, short_name
from ._registry import builtin


class Components:
    __slots__ = ()
    components: Any
    _label: ClassVar[str]  # How a struct of the family is named, given its extents and its type.

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(str, self.components.flat))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (_family(type(self)), self.components.copy())

    def __neg__(self) -> Any:
        return _rebuild(_family(type(self)), -self.components)

    def __abs__(self) -> Any:
        return _rebuild(_family(type(self)), abs(self.components))


def _by_component(name: str, is_reflected: bool) -> Any:
    def method(self: Components, other: Any) -> Any:
        if isinstance(other, _family(type(self))) and other.components.shape == self.components.shape:
            other = other.components
        elif not is_scalar(other):
            return NotImplemented
        operands = (other, self.components) if is_reflected else (self.components, other)
        with np.errstate(all="ignore"):
            return _rebuild(_family(type(self)), getattr(operator, f"__{name}__")(*operands))

    return method


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Components, f"__{_name}__", _by_component(_name, False))
    setattr(Components, f"__r{_name}__", _by_component(_name, True))


def _family(cls: type) -> Any:
    return next(base for base in cls.__mro__ if Components in base.__bases__)


def _rebuild(family: type, components: Any) -> Any:
    return retype(family, components.shape, components.dtype)(components)


def _numbers(value: Any) -> Iterator[Any]:
    if isinstance(value, Components | tuple | list | np.ndarray):
        for item in value.components if isinstance(value, Components) else value:
            yield from _numbers(item)
    elif is_scalar(value):
        yield value
    else:
        raise TypeError(f"a component must be a number, but one is of type {type(value).__name__}")


@functools.cache
def _make(family: Any, shape: tuple[int, ...], number: np.dtype[Any]) -> Any:
    cls: Any = type(
        family._label.format(*shape, dtype=short_name(number)), (family,), {"__module__": family.__module__}
    )
    _struct.define(cls, {"components": np.dtype((number, shape))}, inspect.Signature())

    def construct(_: type, /, *values: Any) -> Any:
        given, count = [cast(value, number) for value in _numbers(values)], math.prod(shape)
        if len(given) not in (1, count):
            raise TypeError(f"{cls.__name__} takes {count} numbers, or one for all, but is given {len(given)}")
        return np.resize(np.array(given, number), count).view(cls.dtype)[0]

    cls.__new__ = staticmethod(construct)
    return cls


@builtin("kern._retype")
def retype(like: Any, shape: Any, dtype: Any) -> Any:
    """The struct of the same family as `like`, with that shape and number type."""
    extents = tuple(map(operator.index, shape if isinstance(shape, tuple) else (shape,)))
    if min(extents) < 1 or not is_scalar_type(np.dtype(dtype)):
        raise ValueError(f"expected extents of 1 or more and a number type, but got {extents} and {np.dtype(dtype)}")
    return _make(_family(like), extents, np.dtype(np.dtype(dtype).type))
