"""Reduce, scan, sort, histogram and select: their arguments and result types. The dialect's ops do the work."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _math, _native, _programs, _struct
from ._associativity import require_associative
from ._binning import binning
from ._devices import Stream
from ._errors import public, unburied
from ._language import const
from ._live.constants import builtin_name
from ._operands import Operands, flattened, may_share
from ._own_kernels import Program
from ._translate.spellings import canonical

_Operator = Callable[[Any, Any], Any]
_Function = Callable[[Any], Any]

_NAMED = {f"kern.{name}": name for name in ("add", "mul", "min", "max", "and_", "or_", "xor")}
_ON_BOOLS = {"add": _math.or_, "mul": _math.and_, "min": _math.and_, "max": _math.or_}
_FLAGS = const(False), const(True)
_I64 = np.dtype(np.int64)


def name_of_operator(op: Any) -> str:
    """Empty unless it is one that commutes and knows its identity."""
    return "add" if op is _math.add else _NAMED.get(canonical(builtin_name(op) or ""), "")


class _Fold:
    """The operator of a reduce or a scan, and the type in which it works."""

    def __init__(self, call: Operands, x: Any, op: Any, identity: Any, map: Any, dtype: Any, out: Any) -> None:
        if not callable(op) or not (map is None or callable(map)):
            call.refuse(f"`op` and `map` must be functions, but one is {map if callable(op) else op!r}")
        name = name_of_operator(op)
        if out is not None:
            call.check_out(out)
        if dtype is None and out is None:
            dtype = x.dtype if map is None else _programs.result_type(map, x)
            if name in ("add", "mul") and dtype.kind in "biu":
                dtype = np.uint64 if dtype.kind == "u" else _I64
        dtype = np.dtype(out.dtype if dtype is None else dtype)
        if not _native.is_element_type(dtype):
            call.refuse(f"`dtype` must be a number type or a struct, but is {dtype}")
        self.dtype = _native.to_native(dtype)
        self.op = _ON_BOOLS.get(name, op) if dtype.kind == "b" else op
        self.has_identity = identity is not None or (bool(name) and not dtype.names)
        try:
            self.identity = None if identity is None else _struct.convert(identity, self.dtype, "the result")
        except (TypeError, ValueError) as error:
            call.refuse(f"`identity` does not suit: {error}")
        if not name:
            require_associative(call, x, op, map, self.dtype)


@public
@unburied
def reduce(
    x: Any,
    op: _Operator = _math.add,
    identity: Any = None,
    map: _Function | None = None,
    dtype: DTypeLike | None = None,
    *,
    out: Any = None,
    stream: Stream | None = None,
) -> Any:
    """Combines all elements, in C order, and gives a NumPy scalar. With `out`, of one element, nothing waits.

    `op` is associative, and need not commute. `map` changes each element first. The type is `dtype`, else that of
    `out`, else that of the mapped element, which `kern.add` and `kern.mul` widen to 64 bits for integers.
    """
    call = Operands("reduce", stream, {"x": x}, out)
    (out,) = call.outs
    x = flattened(call.inputs[0])
    fold = _Fold(call, x, op, identity, map, dtype, out)
    if x.size == 0 and not fold.has_identity:
        call.refuse("there is nothing to reduce, and the operator has no identity; pass identity=")
    if out is not None and out.size != 1:
        call.refuse(f"`out` must have one element, but has the shape {out.shape}")
    written = call.output(out, (1,) if out is None else out.shape, fold.dtype)
    _programs.reduce[()](x, flattened(written), fold.op, fold.identity, map, stream=call.stream)
    return written.numpy(stream=call.stream)[0] if out is None else call.result(written, out)


@public
@unburied
def scan(
    x: Any,
    op: _Operator = _math.add,
    identity: Any = None,
    map: _Function | None = None,
    dtype: DTypeLike | None = None,
    exclusive: bool = False,
    *,
    out: Any = None,
    stream: Stream | None = None,
) -> Any:
    """The elements up to each position combined, as by `reduce`. An exclusive scan starts with the identity."""
    call = Operands("scan", stream, {"x": x}, out)
    (out,) = call.outs
    (x,) = call.lines()
    fold = _Fold(call, x, op, identity, map, dtype, out)
    if exclusive and not fold.has_identity:
        call.refuse("an exclusive scan starts with the operator's identity; pass identity=")
    written = call.output(out, x.shape, fold.dtype, [0])
    identity = fold.identity if exclusive else None
    _programs.scan[()](x, written, fold.op, identity, map, _FLAGS[bool(exclusive)], stream=call.stream)
    return call.result(written, out)


def _keys(call: Operands) -> Any:
    call.require_kind(0, "biuf", "numbers")
    return call.lines()[0]


@public
@unburied
def sort(keys: Any, descending: bool = False, *, out: Any = None, stream: Stream | None = None) -> Any:
    """Sorts stably. -0 equals +0, NaN is the largest, and the bits of the keys are kept."""
    call = Operands("sort", stream, {"keys": keys}, out)
    (out,) = call.outs
    keys = _keys(call)
    written = call.output(out, keys.shape, keys.dtype, [0])
    _programs.sort[()](keys, written, _FLAGS[bool(descending)], stream=call.stream)
    return call.result(written, out)


@public
@unburied
def sort_pairs(
    keys: Any,
    values: Any,
    descending: bool = False,
    *,
    out: tuple[Any, Any] | None = None,
    stream: Stream | None = None,
) -> tuple[Any, Any]:
    """Sorts as `sort` does, and moves each value with its key. The result and `out` are `(keys, values)`."""
    outs: Any = out if isinstance(out, tuple | list) else (out, out)
    call = Operands("sort_pairs", stream, {"keys": keys, "values": values}, *outs)
    keys, values = _keys(call), call.inputs[1]
    if len(keys) != len(values):
        call.refuse(f"there are {len(keys)} keys, but {len(values)} values")
    if out is not None and (outs is not out or len(outs) != 2):
        call.refuse("`out` must be a pair of arrays, for the keys and for the values")
    outs = call.outs
    first, second = (call.output(outs[k], keys.shape, call.inputs[k].dtype, [k]) for k in range(2))
    if out is not None and may_share(*outs):
        call.refuse("the two arrays of `out` overlap")
    _programs.sort_pairs[()](keys, values, first, second, _FLAGS[bool(descending)], stream=call.stream)
    return call.result(first, outs[0]), call.result(second, outs[1])


@public
@unburied
def argsort(keys: Any, descending: bool = False, *, out: Any = None, stream: Stream | None = None) -> Any:
    """The positions of the keys in the order of `sort`, as `i64`."""
    call = Operands("argsort", stream, {"keys": keys}, out)
    (out,) = call.outs
    keys = _keys(call)
    written = call.output(out, keys.shape, _I64)
    _programs.argsort[()](keys, written, _FLAGS[bool(descending)], stream=call.stream)
    return call.result(written, out)


def _bin_count(call: Operands, label: str, given: Any, least: int) -> int:
    if not isinstance(given, int | np.integer) or not least <= given < 2**31 - 1:
        call.refuse(f"`{label}` must be a whole number of bins, from {least} to 2**31 - 2, but is {given!r}")
    return operator.index(given)


def _count(call: Operands, x: Any, bins: int, out: Any, *how: Any) -> Any:
    written = call.output(out, (bins,), _I64)
    # The order does not matter, so the axes are taken as they lie in memory.
    if x.ndim > 1:
        x = x.transpose(*np.argsort([-abs(stride) for stride in x.strides]).tolist())
    _programs.histogram[()](flattened(x), written, *how, stream=call.stream)
    return call.result(written, out)


@public
@unburied
def histogram(x: Any, bins: int, range: tuple[Any, Any], *, out: Any = None, stream: Stream | None = None) -> Any:
    """Counts the elements in each of `bins` equal parts of `range`, as NumPy does. Those outside are skipped."""
    call = Operands("histogram", stream, {"x": x}, out)
    (out,) = call.outs
    call.require_kind(0, "biuf", "numbers")
    x, bins = call.inputs[0], _bin_count(call, "bins", bins, 1)
    x = x.view(np.uint8) if x.dtype.kind == "b" else x
    try:
        first, last = range
        if not (math.isfinite(first) and math.isfinite(last) and first <= last):
            raise ValueError("it must be two finite numbers, the lower first")
        how = binning(call.device, x.dtype, bins, first, last)
    except (TypeError, ValueError) as error:
        call.refuse(f"the range {range!r} does not suit: {error}")
    return _count(call, x, bins, out, *how)


@public
@unburied
def bincount(x: Any, n: int, *, out: Any = None, stream: Stream | None = None) -> Any:
    """Counts how often each integer from 0 to `n - 1` occurs. Others are skipped."""
    call = Operands("bincount", stream, {"x": x}, out)
    (out,) = call.outs
    call.require_kind(0, "biu", "integers")
    return _count(call, call.inputs[0], _bin_count(call, "n", n, 0), out, None)


def _select(call: Operands, program: Program, x: Any, parts: int, *predicate: Any) -> list[Any]:
    written, count = [call.new(x.shape, x.dtype) for _ in range(parts)], call.new((1,), _I64)
    program[()](x, *written, count, *predicate, stream=call.stream)
    kept = int(count.numpy(stream=call.stream)[0])
    return [*map(call.head, written, (kept, len(x) - kept))]


@public
@unburied
def select(x: Any, predicate: _Function, *, stream: Stream | None = None) -> Any:
    """The elements for which `predicate` is true, in their order. It waits, to learn their number."""
    call = Operands("select", stream, {"x": x})
    return _select(call, _programs.select, call.lines()[0], 1, predicate)[0]


@public
@unburied
def partition(x: Any, predicate: _Function, *, stream: Stream | None = None) -> tuple[Any, Any]:
    """What `select` keeps, and the rest, each in its order."""
    call = Operands("partition", stream, {"x": x})
    kept, rest = _select(call, _programs.partition, call.lines()[0], 2, predicate)
    return kept, rest


@public
@unburied
def unique(x: Any, *, stream: Stream | None = None) -> Any:
    """The distinct values, sorted. They are compared with `==`, so each NaN is one."""
    call = Operands("unique", stream, {"x": x})
    x = _keys(call)
    ordered = call.new(x.shape, x.dtype)
    _programs.sort[()](x, ordered, _FLAGS[False], stream=call.stream)
    return _select(call, _programs.unique, ordered, 1)[0]


@public
@unburied
def unique_consecutive(x: Any, *, stream: Stream | None = None) -> Any:
    """The first of each run of elements that are equal by `==`."""
    call = Operands("unique_consecutive", stream, {"x": x})
    return _select(call, _programs.unique, call.lines()[0], 1)[0]
