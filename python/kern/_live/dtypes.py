"""NumPy's types, and arrays of them, as types of the dialect."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _native
from .._components import Components
from .._struct import struct_class
from .._translate.text import Unsupported, identifier, quote
from . import classes
from .trace import Place, Trace

_PREFIXES = {"i": "si", "u": "ui", "f": "f"}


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
    if dtype.kind == "b":
        return "i1"
    if dtype.kind not in _PREFIXES or dtype.itemsize > 8:
        raise Unsupported(f"kernels have no type for NumPy's `{dtype}`")
    return f"{_PREFIXES[dtype.kind]}{8 * dtype.itemsize}"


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
