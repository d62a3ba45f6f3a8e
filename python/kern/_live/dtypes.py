"""NumPy's types, and arrays of them, as types of the dialect, and back."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _native
from .._components import Components, retype
from .._numbers import TYPES
from .._struct import struct_class
from .._translate.text import Unsupported, identifier, quote
from . import classes
from .trace import Place, Trace

_PREFIXES = {"i": "si", "u": "ui", "f": "f"}


def _number_text(dtype: np.dtype[Any]) -> str:
    if dtype.kind == "b":
        return "i1"
    if dtype.kind not in _PREFIXES or dtype.itemsize > 8:
        raise Unsupported(f"kernels have no type for NumPy's `{dtype}`")
    return f"{_PREFIXES[dtype.kind]}{8 * dtype.itemsize}"


_NUMBERS = {_number_text(np.dtype(number)): np.dtype(number) for number in (bool, *TYPES)}


def type_text(trace: Trace, dtype: np.dtype[Any]) -> str:
    if dtype.subdtype and all(dtype.shape):
        text = type_text(trace, dtype.base)
        for extent in reversed(dtype.shape):
            text = f"!kern.array<{extent}x{text}>"
        return text
    if dtype.names:
        text = _struct_text(trace, dtype)
        trace.structs[text] = dtype
        return text
    return _number_text(dtype)


def from_text(text: str, structs: Mapping[str, np.dtype[Any]]) -> np.dtype[Any]:
    """The dtype of a type that the compiler has printed. `structs` are those of the trace, which may quote more."""
    text, known = text.replace('"', ""), {name.replace('"', ""): dtype for name, dtype in structs.items()}
    if (found := known.get(text, _NUMBERS.get(text))) is not None:
        return found
    # The kernel has made a vector or matrix of a shape or number type that the host had not seen.
    like = next(dtype for name, dtype in known.items() if name.partition(",")[0] == text.partition(",")[0])
    shape, number = re.findall(r"<(\d+)x", text), text.rstrip(">").rpartition("x")[2]
    made: np.dtype[Any] = retype(like.type, tuple(map(int, shape)), _NUMBERS[number]).dtype
    return made


def view_text(trace: Trace, array: Any, label: str) -> str:
    """Extents are no part of it, so sizes compile nothing."""
    dtype, rank, layout, aligned = _native.classify(array, label)
    strides = ["?"] * (rank - 1) + ["1" if layout == "rows" else "?"]
    strided = f", strided<[{', '.join(strides)}]>" * (layout != "dense")
    return f"!kern.view<{'?x' * rank}{type_text(trace, dtype)}{strided}{', align 1' * (not aligned)}>"


def fields_of(dtype: np.dtype[Any]) -> list[tuple[str, np.dtype[Any], int]]:
    fields: Any = dtype.fields
    return [(name, fields[name][0], fields[name][1]) for name in dtype.names or ()]


def _struct_text(trace: Trace, dtype: np.dtype[Any]) -> str:
    name, fields = "record", fields_of(dtype)
    if cls := struct_class(dtype):
        cls = cls.__base__ if issubclass(cls, Components) and cls.__base__ else cls
        name = classes.live_class(cls, Place(trace, trace.binding.fixed(cls), cls.__name__)).symbol
    texts = [f"{identifier(field)}: {type_text(trace, part)}" for field, part, _ in fields]
    if _c_layout(dtype) != dtype:
        texts = [f"{text} at {offset}" for text, (_, _, offset) in zip(texts, fields, strict=True)]
        texts.append(f"size {dtype.itemsize}")
    return f"!kern.struct<{quote(name)}, {', '.join(texts)}>"


def _c_layout(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.subdtype:
        return np.dtype((_c_layout(dtype.base), dtype.shape))
    return (
        np.dtype([(name, _c_layout(part)) for name, part, _ in fields_of(dtype)], align=True) if dtype.names else dtype
    )
