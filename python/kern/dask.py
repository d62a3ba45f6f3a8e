"""Algorithms over Dask arrays. Each gives a lazy Dask array, whose blocks the workers compute on their own devices.

A task depends on its inputs alone, so Dask can repeat one whose worker has died. `device` is a name, or a list of names
that workers take by their numbers. By default a worker uses `kern.device()`, or the card of its number among several.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import numpy as np
from dask import delayed
from numpy.typing import DTypeLike, NDArray

from . import _algorithms, _devices, _elementwise, _math, _native, _pickling
from ._errors import LaunchError, unburied

__all__ = ["histogram", "reduce", "scan", "select", "transform"]

_Devices: TypeAlias = str | Sequence[str] | None
# How many partial results one task combines.
_FAN_IN = 32


def _worker_number() -> int:
    """The digits that end its name, as 3 in "host-3". They outlast a restart."""
    try:
        from distributed import get_worker

        name = str(get_worker().name)
    except (ImportError, ValueError):
        return 0
    return int(digits[0]) if (digits := re.search(r"\d+$", name)) else 0


def _own_device(names: _Devices) -> _devices.Device:
    if names is not None and not isinstance(names, str):
        return _devices.device(names[_worker_number() % len(names)])
    chosen = _devices.device(names)
    if chosen.kind != "cuda" or ":" in (names or os.environ.get("KERN_DEVICE", "")):
        return chosen
    return _devices.device(f"cuda:{_worker_number() % _native.count_devices('cuda')}")


class _Parcel:
    """Callbacks and settings, which travel with all that compiling them needs."""

    def __init__(self, contents: Any, payload: bytes | None = None) -> None:
        self.contents, self._payload, self._token = contents, payload, os.urandom(16)

    def __dask_tokenize__(self) -> bytes:
        return self._token

    def __reduce__(self) -> tuple[Any, ...]:
        self._payload = self._payload or _pickling.dumps(self.contents, to_host=True)
        return _unpack, (self._payload,)


@functools.lru_cache(maxsize=64)
def _unpack(payload: bytes) -> _Parcel:
    """One copy serves all the tasks of a worker, so they are translated once."""
    return _Parcel(_pickling.loads(payload), payload)


def _run(work: Callable[..., Any], parcel: _Parcel, names: _Devices, *blocks: Any) -> Any:
    device = _own_device(names)
    # With a stream of its own, a task gets no failure but its own.
    with device.stream():
        return work(parcel.contents, *blocks)


def _task(work: Callable[..., Any], settings: object, names: _Devices) -> Callable[..., Any]:
    if names is not None and not (names and all(isinstance(name, str) for name in names)):
        raise LaunchError(f"`device` must be a name or a list of names, but is {names!r}")
    return functools.partial(_run, work, _Parcel(settings), names)


def _on_nothing(task: Any, *arrays: Any) -> Any:
    """Runs it here, which gives the result's type, and shows a mistake before any work is sent."""
    work, parcel, _ = task.args
    return work(parcel.contents, *(np.empty(0, x.dtype) for x in arrays))


def _line(name: str, x: Any) -> Any:
    x = da.asarray(x)
    if x.ndim != 1:
        raise LaunchError(f"kern.dask.{name}: `x` must have one axis, but has the shape {x.shape}")
    return x


def _transform(fn: Any, *blocks: Any) -> Any:
    return _elementwise.transform(fn, *blocks)


@unburied
def transform(fn: Callable[..., Any], /, *xs: Any, device: _Devices = None) -> Any:
    """As `kern.transform`."""
    arrays, task = [*map(da.asarray, xs)], _task(_transform, fn, device)
    if len({str(x.shape) for x in arrays}) != 1:
        shapes = [x.shape for x in arrays]
        raise LaunchError(f"kern.dask.transform: it takes arrays of one shape, but their shapes are {shapes}")
    arrays = [x if x.chunks == arrays[0].chunks else x.rechunk(arrays[0].chunks) for x in arrays]
    meta = np.empty((0,) * arrays[0].ndim, _on_nothing(task, *arrays).dtype)
    return da.map_blocks(task, *arrays, dtype=meta.dtype, meta=meta, token="transform")


class _Fold(NamedTuple):
    """A *part* is an array of what some elements come to: one value, or none if there were none."""

    op: Any
    identity: Any
    map: Any
    dtype: Any
    exclusive: bool = False

    def part_of_block(self, block: Any) -> NDArray[Any]:
        return self._part(block, self.map)

    def joined(self, *parts: Any) -> NDArray[Any]:
        return self._part(np.concatenate(parts, dtype=self.dtype), None)

    def _part(self, x: Any, map: Any) -> NDArray[Any]:
        part = np.empty(min(np.size(x), 1), self.dtype)
        return _algorithms.reduce(x, self.op, None, map, out=part) if len(part) else part

    def total(self, part: Any) -> NDArray[Any]:
        return _algorithms.reduce(part, self.op, self.identity, out=np.empty((), self.dtype))  # type: ignore[no-any-return]

    def scanned(self, block: Any, before: Any = ()) -> Any:
        if len(before) == 0:
            return _algorithms.scan(block, self.op, self.identity, self.map, self.dtype, self.exclusive)
        both = _devices.device().empty(len(block) + 1, self.dtype)
        both[:1] = before
        _elementwise.transform(self.map or _unchanged, block, out=both[1:])
        _algorithms.scan(both, self.op, out=both)
        return (both[:-1] if self.exclusive else both[1:]).numpy()


def _unchanged(value: Any) -> Any:
    return value


def _fold(x: Any, fold: _Fold, names: _Devices) -> tuple[_Fold, Callable[..., Any]]:
    """The fold with its type, and what makes a lazy function of one of its methods."""
    fold = fold._replace(dtype=_on_nothing(_task(_Fold.scanned, fold, names), x).dtype)
    return fold, lambda method: delayed(_task(method, fold, names))


def _combine(join: Callable[..., Any], parts: list[Any]) -> Any:
    while len(parts) > 1:
        parts = [join(*parts[start : start + _FAN_IN]) for start in range(0, len(parts), _FAN_IN)]
    return parts[0]


@unburied
def reduce(
    x: Any,
    op: Callable[[Any, Any], Any] = _math.add,
    identity: Any = None,
    map: Callable[[Any], Any] | None = None,
    dtype: DTypeLike | None = None,
    *,
    device: _Devices = None,
) -> Any:
    """As `kern.reduce`, but the result is a Dask array of rank 0."""
    x = da.asarray(x)
    if not _algorithms.name_of_operator(op):  # It may not commute, so each block must be a run in C order.
        x = x.rechunk({0: "auto", **dict.fromkeys(range(1, x.ndim), -1)}) if any(n > 1 for n in x.numblocks[1:]) else x
    fold, lazy = _fold(x, _Fold(op, identity, map, dtype), device)
    part_of = lazy(_Fold.part_of_block)
    whole = _combine(lazy(_Fold.joined), [part_of(block) for block in x.to_delayed().flat])
    return da.from_delayed(lazy(_Fold.total)(whole), (), meta=np.empty((), fold.dtype))


@unburied
def scan(
    x: Any,
    op: Callable[[Any, Any], Any] = _math.add,
    identity: Any = None,
    map: Callable[[Any], Any] | None = None,
    dtype: DTypeLike | None = None,
    exclusive: bool = False,
    *,
    device: _Devices = None,
) -> Any:
    """As `kern.scan`. Each block is reduced, the totals are passed along, and each block is then scanned."""
    x = _line("scan", x)
    fold, lazy = _fold(x, _Fold(op, identity, map, dtype, bool(exclusive)), device)
    part_of, join, scanned = lazy(_Fold.part_of_block), lazy(_Fold.joined), lazy(_Fold.scanned)
    before = meta = np.empty(0, fold.dtype)
    results = []
    for block, length in zip(x.to_delayed(), x.chunks[0], strict=True):
        results.append(da.from_delayed(scanned(block, before), (length,), meta=meta))
        before = join(before, part_of(block))
    return da.concatenate(results)


def _histogram(settings: Any, block: Any) -> Any:
    return _algorithms.histogram(block, *settings)


def _add(*counts: Any) -> Any:
    return sum(counts)


@unburied
def histogram(x: Any, bins: int, range: tuple[Any, Any], *, device: _Devices = None) -> Any:
    """As `kern.histogram`."""
    x, task = da.asarray(x), _task(_histogram, (bins, range), device)
    like, count = _on_nothing(task, x), delayed(task)
    total = _combine(delayed(_add), [count(block) for block in x.to_delayed().flat])
    return da.from_delayed(total, like.shape, meta=like[:0])


def _select(predicate: Any, block: Any) -> Any:
    return _algorithms.select(block, predicate)


@unburied
def select(x: Any, predicate: Callable[[Any], Any], *, device: _Devices = None) -> Any:
    """As `kern.select`. The lengths of the result's blocks are unknown until they are computed."""
    x, task = _line("select", x), _task(_select, predicate, device)
    like = _on_nothing(task, x)
    return da.map_blocks(task, x, chunks=((np.nan,) * x.npartitions,), dtype=like.dtype, meta=like, token="select")
