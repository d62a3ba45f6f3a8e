"""The kernels that copy and cast views within a device's own memory. The two views must not overlap."""

import math
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._own_kernels import internal_kernel

_MAX_RANK = 8


def _copy(index: Any, target: Any, source: Any) -> None:
    target[index] = source[index]


def _copy_eight_axes(index: Any, target: Any, source: Any) -> None:
    shape = target.shape
    index, h = divmod(index, shape[7])
    index, g = divmod(index, shape[6])
    index, f = divmod(index, shape[5])
    index, e = divmod(index, shape[4])
    index, d = divmod(index, shape[3])
    index, c = divmod(index, shape[2])
    a, b = divmod(index, shape[1])
    target[a, b, c, d, e, f, g, h] = source[a, b, c, d, e, f, g, h]


_copy_few, _copy_many = internal_kernel(_copy, "copy"), internal_kernel(_copy_eight_axes, "copy")


class _Axis(NamedTuple):
    extent: int
    target: int  # Each array's stride.
    source: int


def convert(target: _native.Array, source: _native.Array, stream: _native.Stream) -> None:
    """Casts numbers."""
    _launch(target, source, _axes(target, source), stream)


def move(target: _native.Array, source: _native.Array, offset: int, length: int, stream: _native.Stream) -> None:
    """Copies `length` bytes at `offset` in each element. They go as unsigned words, so few kernels serve all types."""
    axes = _axes(target, source)
    strides = [stride for axis in axes for stride in (axis.target, axis.source)]
    width = math.gcd(8, length, target._address + offset, source._address + offset, *strides)
    target, source = (array._window(offset, (), (), np.dtype(f"u{width}")) for array in (target, source))
    _launch(target, source, [*axes, _Axis(length // width, width, width)], stream)


def _axes(target: _native.Array, source: _native.Array) -> list[_Axis]:
    """Broadcasts the source."""
    strides = [0 if extent == 1 else stride for extent, stride in zip(source.shape, source.strides, strict=True)]
    padded = ([0] * target.ndim + strides)[source.ndim :]
    return [_Axis(*axis) for axis in zip(target.shape, target.strides, padded, strict=True) if axis[0] != 1]


def _simplify(axes: list[_Axis]) -> list[_Axis]:
    """Puts the target's densest axis last, and joins the neighbours that both arrays step through evenly."""
    joined: list[_Axis] = []
    for axis in sorted((axis for axis in axes if axis.extent != 1), key=lambda axis: -abs(axis.target)):
        if joined and joined[-1][1:] == (axis.extent * axis.target, axis.extent * axis.source):
            axis = axis._replace(extent=axis.extent * joined.pop().extent)
        joined.append(axis)
    return joined or [_Axis(1, 0, 0)]


def _launch(target: _native.Array, source: _native.Array, axes: list[_Axis], stream: _native.Stream) -> None:
    """Of each array, only the first element's address and type count."""
    axes = _simplify(axes)
    if len(axes) > _MAX_RANK:  # The words of a struct are a ninth axis.
        shortest = min(axes)
        axes.remove(shortest)
        for step in range(shortest.extent):
            to = target._window(step * shortest.target, (), (), target.dtype)
            _launch(to, source._window(step * shortest.source, (), (), source.dtype), axes, stream)
        return
    if len(axes) > 3:
        axes = [_Axis(1, 0, 0)] * (_MAX_RANK - len(axes)) + axes
    shape, target_strides, source_strides = zip(*axes, strict=True)
    launch = _copy_few[shape] if len(axes) <= 3 else _copy_many[math.prod(shape)]
    launch(
        target._window(0, shape, target_strides, target.dtype),
        source._window(0, shape, source_strides, source.dtype),
        stream=stream,
    )
