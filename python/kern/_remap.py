"""The rules that replace one function by another in kernels."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, MethodType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _native, _source
from ._errors import public
from ._live.constants import builtin_name
from ._numbers import is_scalar_type
from ._translate.spellings import canonical

_F = TypeVar("_F", bound=Callable[..., Any])

_KINDS = ("cpu", "cuda", "opencl", "vulkan", "debug")


class Rule(NamedTuple):
    replacement: Callable[..., Any]
    types: tuple[np.dtype[Any], ...] = ()
    device: str | None = None
    since: str | None = None
    needs: tuple[str, ...] = ()
    token: bytes = b""  # Names it in every process.


class Subject(NamedTuple):
    function: object  # Held, so that its id stays its own.
    rules: tuple[Rule, ...]


# A built-in is known by its name, which its synonyms share. Any other function is known by its id.
Rules = Mapping[int | str, Subject]

_lock = threading.Lock()
_rules: Rules = {}  # Replaced, and never changed.


def _key(function: object) -> int | str:
    if name := builtin_name(function):
        return canonical(name)
    if isinstance(function, MethodType):
        raise TypeError("a bound method cannot be remapped; name the function in its class, as in `Shape.area`")
    if not callable(function) or isinstance(function, type | _native.Launcher):
        raise TypeError(f"only a function that kernels call can be remapped, and not {function!r}")
    return id(function)


def _checked(replacement: _F) -> _F:
    if not callable(replacement) or isinstance(replacement, _native.Launcher):
        raise TypeError(f"a replacement must be a function, and not {replacement!r}")
    if isinstance(replacement, FunctionType):
        _source.remember(replacement)
    return replacement


def _dtype(named: Any) -> np.dtype[Any]:
    is_type = isinstance(named, np.dtype) or (isinstance(named, type) and named.__module__ != "kern")
    dtype: np.dtype[Any] = np.dtype(named if is_type else object)
    if not (is_scalar_type(dtype) or dtype.names):
        raise TypeError(f"`types` takes element types such as `kern.f32`, one for each argument, and not {named!r}")
    return dtype


def current() -> Rules:
    return _rules


def adopt(subject: Subject) -> None:
    """Adds those of the rules that are not here yet."""
    global _rules
    key = _key(subject.function)
    with _lock:
        earlier = _rules[key].rules if key in _rules else ()
        if new := [rule for rule in subject.rules if all(rule.token != known.token for known in earlier)]:
            _rules = {**_rules, key: Subject(subject.function, (*earlier, *new))}
            _native.invalidate()


def of_one_kernel(replacements: Mapping[Any, Any]) -> Rules:
    """The rules of a kernel's `remap` option."""
    return {_key(old): Subject(old, (Rule(_checked(new)),)) for old, new in replacements.items()}


@public
def remap(
    function: Callable[..., Any],
    /,
    *,
    types: Iterable[Any] | type | None = None,
    device: str | None = None,
    since: str | None = None,
    needs: Iterable[str] = (),
) -> Callable[[_F], _F]:
    """A decorator: in kernels, what it decorates replaces `function` wherever the filters match.

    `types` are those of the first arguments, `device` is a kind such as "cuda", `since` the oldest architecture, and
    `needs` lists features. Of the rules that match, the one with the most filters wins, and then the latest.
    """
    _key(function)
    dtypes = tuple(map(_dtype, types if isinstance(types, tuple | list) else () if types is None else [types]))
    features = (needs,) if isinstance(needs, str) else tuple(needs)
    kind = getattr(device, "kind", device)
    if kind is not None and kind not in _KINDS:
        raise ValueError(f"`device` must be one of {', '.join(_KINDS)}, and not {device!r}")
    if not all(isinstance(text, str) for text in (since or "", *features)):
        raise TypeError("`since` and `needs` take strings")

    def add(replacement: _F) -> _F:
        adopt(Subject(function, (Rule(_checked(replacement), dtypes, kind, since, features, os.urandom(16)),)))
        return replacement

    return add
