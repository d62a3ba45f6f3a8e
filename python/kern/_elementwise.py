"""The algorithms that are one kernel each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._devices import Stream
from ._errors import public, unburied
from ._operands import Operands, flattened
from ._own_kernels import WithCallbacks
from ._programs import call_on_copies, result_type

_MOST_AXES = 3


def element(x: Any, i: Any) -> Any:
    """At a position in C order."""
    if x.ndim == 1:
        return x[i]
    return element(x[i // x[0].size], i % x[0].size)


def _place(shape: Any, i: Any) -> Any:
    return (i,) if len(shape) == 1 else (*_place(shape[:-1], i // shape[-1]), i % shape[-1])


def _transform(index: Any, out: Any, fn: Any, *xs: Any) -> None:
    place = _place(out.shape, index) if out.ndim > _MOST_AXES else index
    out[place] = call_on_copies(fn, tuple(x[place] for x in xs))


def _gather(i: int, out: Any, x: Any, indices: Any) -> None:
    out[i] = x[indices[i]]


def _scatter(i: int, out: Any, x: Any, indices: Any) -> None:
    out[indices[i]] = x[i]


_transform_all = WithCallbacks(_transform, "transform")
_gather_all, _scatter_all = WithCallbacks(_gather, "gather"), WithCallbacks(_scatter, "scatter")


@public
@unburied
def transform(fn: Callable[..., Any], /, *xs: Any, out: Any = None, stream: Stream | None = None) -> Any:
    """`fn` of the elements at each position of arrays of one shape. The result has its type, or that of `out`."""
    call = Operands("transform", stream, {f"xs[{k}]": x for k, x in enumerate(xs)}, out)
    (out,) = call.outs
    shapes = [x.shape for x in call.inputs]
    if len(set(shapes)) != 1:
        call.refuse(f"it takes one or more arrays of one shape, but their shapes are {shapes}")
    if out is not None:
        call.check_out(out)
    dtype = result_type(fn, *call.inputs) if out is None else _native.to_native(out.dtype)
    written = call.output(out, shapes[0], dtype, range(len(xs)))
    arrays = [written, *call.inputs]
    lines = [*map(flattened, arrays)]
    if all(x.ndim == 1 for x in lines):
        arrays = lines
    extents = arrays[0].shape if arrays[0].ndim <= _MOST_AXES else written.size
    _transform_all[extents](arrays[0], fn, *arrays[1:], stream=call.stream)
    return call.result(written, out)


@public
@unburied
def gather(x: Any, indices: Any, *, out: Any = None, stream: Stream | None = None) -> Any:
    """`x[indices]`. An index that is negative or too large is a `KernelError`."""
    call = Operands("gather", stream, {"x": x, "indices": indices}, out)
    (out,) = call.outs
    x, indices = call.lines()
    call.require_kind(1, "iu", "integers")
    written = call.output(out, indices.shape, x.dtype, [1])
    _gather_all[len(indices)](written, x, indices, stream=call.stream)
    return call.result(written, out)


@public
@unburied
def scatter(x: Any, indices: Any, out: Any, *, stream: Stream | None = None) -> Any:
    """`out[indices] = x`, and returns `out`. No index may occur twice. One that is out of bounds is a `KernelError`."""
    call = Operands("scatter", stream, {"x": x, "indices": indices}, out)
    (out,) = call.outs
    x, indices = call.lines()
    call.require_kind(1, "iu", "integers")
    call.check_out(out)
    if len(x) != len(indices) or out.ndim != 1:
        shapes = f"{x.shape}, {indices.shape} and {out.shape}"
        call.refuse(f"it takes an index for each element, and an `out` of one axis, but the shapes are {shapes}")
    if not np.can_cast(x.dtype, out.dtype, "unsafe"):
        call.refuse(f"`out` of {out.dtype} cannot hold elements of {x.dtype}")
    x, indices = (call.copy(array) if _native.overlap(array, out) else array for array in (x, indices))
    _scatter_all[len(x)](out, x, indices, stream=call.stream)
    return call.as_given(out)
