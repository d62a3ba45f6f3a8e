"""Tells which built-in function or type a live object is."""

import builtins
import functools
import math

import numpy as np

from . import _numbers, _registry


def name_of(thing: object) -> str | None:
    """The dotted name of a function or class of kern's language, `math`, NumPy or Python's built-ins; else None."""
    known = _registry.names.get(id(thing)) or _foreign().get(id(thing))
    return known[0] if known else None


@functools.cache
def _foreign() -> dict[int, tuple[str, object]]:
    found: dict[int, tuple[str, object]] = {}
    for prefix, module in (("numpy.", np), ("math.", math), ("", builtins)):
        for name, thing in vars(module).items():
            if name.startswith("_") or not callable(thing):
                continue
            # Of synonyms, an object's own name wins. What a program or a shell has put in `builtins` is no built-in.
            if module is builtins and getattr(thing, "__module__", None) not in ("builtins", "io", "_io"):
                continue
            if id(thing) not in found or getattr(thing, "__name__", None) == name:
                found[id(thing)] = prefix + name, thing
    for scalar in (*_numbers.TYPES, np.longlong, np.ulonglong):
        found[id(scalar)] = f"kern.{_numbers.short_name(scalar)}", scalar
    return found
