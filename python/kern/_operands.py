"""The arrays of one call of an algorithm: where it runs, what its kernels read and write, and what it returns."""

from __future__ import annotations

from collections.abc import Container
from typing import Any, NoReturn

import numpy as np

from . import _arrays, _copies, _native, _sharing
from ._copies import AnyArray
from ._devices import Stream, launch_device
from ._errors import LaunchError
from ._struct import describe

# A result that fills less of its memory than this moves, so that the rest is not kept alive with it.
_LEAST_FILLED = 0.25


class Operands:
    """NumPy arrays cross to a device that has its own memory once, however many launches there are."""

    def __init__(self, name: str, stream: Stream | None, inputs: dict[str, Any], *outputs: Any) -> None:
        self.name = name
        self._labels = inputs
        _copies.require_stream(stream, f"kern.{name}: ")
        self.inputs = given = [_sharing.own_kind(x, stream) for x in inputs.values()]
        self.outs = [_sharing.own_kind(out, stream) for out in outputs]
        self._given_outs = outputs
        self.device = launch_device((*given, *self.outs), stream)
        self.stream: Stream = _copies.stream_of(self.device, stream)
        self.returns_numpy = True
        for position, x in enumerate(given):
            if isinstance(x, _native.Array):
                self.returns_numpy = False
            else:
                x = x if isinstance(x, np.ndarray) else np.asarray(x)
                _native.classify(x, f"kern.{name}: `{[*inputs][position]}`")
                given[position] = x if self._is_usable(x) else self.copy(x)

    def refuse(self, why: str) -> NoReturn:
        raise LaunchError(f"kern.{self.name}: {why}")

    def _is_usable(self, x: AnyArray) -> bool:
        return isinstance(x, _native.Array) or (
            self.device._shares_host_memory and _native.to_native(x.dtype) is x.dtype
        )

    def lines(self) -> list[AnyArray]:
        """The inputs, which must have one axis each."""
        for label, x in zip(self._labels, self.inputs, strict=True):
            if x.ndim != 1:
                self.refuse(f"`{label}` must have one axis, but has the shape {x.shape}")
        return self.inputs

    def require_kind(self, position: int, kinds: str, wanted: str) -> None:
        if (dtype := self.inputs[position].dtype).kind not in kinds:
            self.refuse(f"`{[*self._labels][position]}` must hold {wanted}, but holds {describe(dtype)}")

    def new(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> _arrays.Array:
        return _arrays.pooled(self.stream, shape, dtype)

    def copy(self, x: AnyArray) -> _arrays.Array:
        copy = self.new(x.shape, _native.to_native(x.dtype))
        _copies.assign(copy, x, self.stream, fresh=True)
        return copy

    def check_out(self, out: Any, shape: tuple[int, ...] | None = None) -> None:
        _native.classify(out, f"kern.{self.name}: `out`")
        if out._read_only if isinstance(out, _native.Array) else not out.flags.writeable:
            self.refuse("`out` is read-only")
        if shape is not None and out.shape != shape:
            self.refuse(f"`out` must have the shape {shape}, but has {out.shape}")

    def output(self, out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], replaces: Container[int] = ()) -> Any:
        """What the kernels write: `out` itself if they can. It may be the very inputs at the positions `replaces`."""
        if out is None:
            return self.new(shape, dtype)
        self.check_out(out, shape)
        if out.dtype != dtype:
            if not np.can_cast(dtype, out.dtype, "same_kind"):
                self.refuse(f"the result is {describe(dtype)}, which `out` of {describe(out.dtype)} cannot hold")
            return self.new(shape, dtype)
        for position, x in enumerate(self.inputs):
            if _native.overlap(out, x) and not (position in replaces and _same(x, out)):
                return self.new(shape, dtype)
        return out if self._is_usable(out) and _native.is_aligned(out) else self.new(shape, dtype)

    def result(self, written: Any, out: Any = None) -> Any:
        """What the caller gets, once the work that writes it is queued."""
        if out is not None:
            if written is not out:
                _copies.assign(out, written, self.stream)
            return self.as_given(out)
        if not self.returns_numpy:
            return written
        if written._host is None:
            return written.numpy(stream=self.stream)
        self.stream.synchronize()
        return written._host

    def as_given(self, out: Any) -> Any:
        """One of `outs` as the caller passed it. Another library knows nothing of the stream, so that is waited for."""
        given = next(given for own, given in zip(self.outs, self._given_outs, strict=True) if own is out)
        if given is not out:
            self.stream.synchronize()
        return given

    def head(self, written: _arrays.Array, count: int) -> Any:
        """The result, if only that many elements were written."""
        head = written._select(slice(count))
        if count < _LEAST_FILLED * len(written) and (written._host is not None or not self.returns_numpy):
            head = self.copy(head)
        return self.result(head)


def _layout(x: AnyArray) -> object:
    return _native.byte_bounds(x), x.shape, x.strides, x.itemsize


def _same(one: AnyArray, other: AnyArray) -> bool:
    return one is other or _layout(one) == _layout(other)


def may_share(one: AnyArray, other: AnyArray) -> bool:
    """Two fields of one array of structs lie within each other's bounds, and share nothing."""
    if not _native.overlap(one, other):
        return False
    if one.strides != other.strides or one.strides[0] == 0:
        return True
    step = abs(one.strides[0])
    distance = (_native.byte_bounds(other)[0] - _native.byte_bounds(one)[0]) % step
    return distance < one.itemsize or step - distance < other.itemsize


def flattened(x: Any) -> Any:
    """With one axis if that needs no copy. Kernels find an element of any other view by division."""
    if x.ndim == 1:
        return x
    try:
        return x.reshape(-1, copy=False) if isinstance(x, np.ndarray) else x.reshape(-1)
    except ValueError:
        return x
