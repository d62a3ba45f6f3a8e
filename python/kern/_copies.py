"""Copies between arrays of any layout, type and place. NumPy moves what the host can reach, and kernels the rest."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import LaunchError

AnyArray: TypeAlias = _native.Array | NDArray[Any]


def require_stream(stream: object, caller: str = "") -> None:
    """Checks the type of a `stream=` argument. `caller` starts the message."""
    if stream is not None and not isinstance(stream, _native.Stream):
        raise LaunchError(f"{caller}stream={stream!r} is no stream; make one with device.stream()")


def check_stream(stream: _native.Stream | None, devices: list[_native.Device]) -> None:
    require_stream(stream)
    if stream is not None and stream.device not in devices:
        raise LaunchError(f"the array is on {devices[0].id}, but the stream is on {stream.device.id}")


def stream_of(device: Any, stream: _native.Stream | None) -> Any:
    """`stream` if it is the device's, else that of the innermost `with` block, else the default one."""
    if stream is not None and stream.device is device:
        return stream
    return _native.current_stream(device) or device.default_stream


def settle(array: AnyArray, stream: _native.Stream | None) -> None:
    """Waits until the host may touch an array, which a queued copy may be using if it is pinned."""
    if (device := _native.pinned_by(array)) is not None and not device._shares_host_memory:
        stream_of(device, stream).synchronize()


def assign(
    target: AnyArray, source: AnyArray, stream: _native.Stream | None, fresh: bool = False, queued: bool = False
) -> None:
    """`target[...] = source`, where one at least is a device array. It waits if elements reach the host.

    `fresh` says that the target is a new allocation, so the gaps between its fields hold nothing. With `queued`, a copy
    to or from pinned memory need not have finished.
    """
    check_stream(stream, [array.device for array in (target, source) if isinstance(array, _native.Array)])
    _require_broadcast(source.shape, target.shape)
    if isinstance(target, _native.Array) and target._read_only:
        raise ValueError("the array is read-only")
    if isinstance(target, _native.Array) and isinstance(source, _native.Array) and target.device is source.device:
        return _within_device(target, source, stream_of(source.device, stream), fresh)
    if _moves_whole(target, source, fresh) and _cross_whole(target, source, stream, queued):
        return
    settle(target, stream)
    settle(source, stream)
    if isinstance(source, _native.Array):
        source = _read(source, stream_of(source.device, stream))
    host = target if isinstance(target, np.ndarray) else target._host
    if host is not None:
        cast_into(host, source)
    elif isinstance(target, _native.Array):
        _write(target, source, stream_of(target.device, stream), fresh)


def _cross_whole(target: AnyArray, source: AnyArray, stream: _native.Stream | None, queued: bool) -> bool:
    """Copies one block of bytes to or from a device's own memory, if that is what the arrays ask for."""
    homes = [array.device for array in (target, source) if isinstance(array, _native.Array) and array._host is None]
    if isinstance(target, _native.Array) and isinstance(source, _native.Array):
        if len(homes) == 2:
            _native.copy_between(stream_of(homes[0], stream), target, stream_of(homes[1], stream), source)
        return len(homes) == 2
    pinner = _native.pinned_by(target) or _native.pinned_by(source)
    if not homes or pinner not in (None, homes[0]):
        return False
    copy: Any = _native.upload if isinstance(target, _native.Array) else _native.download
    copy(stream_of(homes[0], stream), target, source, queued and pinner is not None)
    return True


def _require_broadcast(source: tuple[int, ...], target: tuple[int, ...]) -> None:
    if source != target:
        padded = (1,) * (len(source) - len(target)) + target
        if any(given not in (1, wanted) for given, wanted in zip(source[::-1], padded[::-1], strict=False)):
            raise ValueError(f"could not broadcast an array of shape {source} into one of shape {target}")


def field_runs(dtype: np.dtype[Any]) -> list[tuple[int, int]]:
    """The offset and length of each run of an element's bytes that belong to fields."""
    edges = np.flatnonzero(np.diff(number_places(dtype) >= 0, prepend=False, append=False)).tolist()
    return [(start, end - start) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def number_places(dtype: np.dtype[Any]) -> NDArray[np.int8]:
    """For each byte of an element, 8 plus how far it moves when put in the machine's byte order; -1 in a gap."""
    if dtype.subdtype is not None:
        item = number_places(dtype.base)
        return np.tile(item, dtype.itemsize // max(item.size, 1))
    if dtype.kind != "V" or dtype.fields is None:
        moves = np.arange(dtype.itemsize - 1, -dtype.itemsize, -2)
        return np.array(8 + moves * (not dtype.isnative), np.int8)
    places = np.full(dtype.itemsize, -1, np.int8)
    for field, offset, *_ in dtype.fields.values():
        inner = number_places(field)
        np.copyto(places[offset : offset + field.itemsize], inner, where=inner >= 0)
    return places


def _has_gaps(dtype: np.dtype[Any]) -> bool:
    """The gaps of a view such as `a[["x", "z"]]` are other fields, which a copy must spare."""
    return dtype.names is not None and field_runs(dtype) != [(0, dtype.itemsize)]


def is_dense(array: AnyArray) -> bool:
    return array.flags.c_contiguous if isinstance(array, np.ndarray) else array._dense


def _moves_whole(target: AnyArray, source: AnyArray, fresh: bool) -> bool:
    """Whether copying one block of bytes will do."""
    alike = target.size == source.size and target.dtype == source.dtype and is_dense(target) and is_dense(source)
    return alike and (fresh or not _has_gaps(target.dtype))


def cast_into(target: NDArray[Any], source: NDArray[Any]) -> None:
    """NumPy's assignment, but floats become integers as they do in kernels."""
    if np.may_share_memory(target, source):  # NumPy misses some overlaps, such as that of `a[::2] = a[:n]`.
        source = source.copy()
    if target.dtype == source.dtype:
        target[...] = source
    elif target.dtype.names and source.dtype.names and len(target.dtype.names) == len(source.dtype.names):
        source = np.broadcast_to(source, (1,) * (source.ndim - target.ndim) + target.shape)
        for to, of in zip(target.dtype.names, source.dtype.names or (), strict=True):
            spread = (1,) * (target.dtype[to].ndim - source.dtype[of].ndim)
            cast_into(target[to], source[of].reshape(source.shape + spread + source.dtype[of].shape))
    else:
        with np.errstate(all="ignore"):
            saturates = source.dtype.kind == "f" and target.dtype.kind in "iu" and source.size != 0
            target[...] = _saturated(source, target.dtype) if saturates else source


def _saturated(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    limits = np.iinfo(dtype)
    low, high = np.float64(limits.min), np.float64(limits.max + 1)
    if values.min() >= low and values.max() < high:
        return values
    result = np.where((values >= low) & (values < high), values, 0).astype(dtype)
    result[values < low], result[values >= high] = limits.min, limits.max
    return result


def _allocate(like: _native.Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> _native.Array:
    scratch: _native.Array = like.device.empty(shape, dtype)
    return scratch


def _read(source: _native.Array, stream: _native.Stream) -> NDArray[Any]:
    """Waits, and gives the elements on the host, perhaps in place."""
    if source._host is not None:
        stream.synchronize()
        return source._host
    if not source._dense:
        packed = _allocate(source, source.shape, source.dtype)
        _within_device(packed, source, stream, fresh=True)
        source = packed
    values = np.empty(source.shape, source.dtype)
    _native.download(stream, values, source, False)
    return values


def _write(target: _native.Array, source: NDArray[Any], stream: _native.Stream, fresh: bool) -> None:
    """Casts and packs on the host, and broadcasts on the device."""
    if source.dtype != target.dtype or not source.flags.c_contiguous:
        packed = np.empty(source.shape, target.dtype)
        cast_into(packed, source)
        source = packed
    if _moves_whole(target, source, fresh):
        _native.upload(stream, target, source, False)
    elif source.size == 1 and target._dense and (fresh or not _has_gaps(target.dtype)):
        _native.fill(stream, target, source.tobytes())
    elif target.size != 0:
        arrived = _allocate(target, source.shape[max(source.ndim - target.ndim, 0) :], source.dtype)
        _native.upload(stream, arrived, source, False)
        _within_device(target, arrived, stream, fresh)


def _within_device(target: _native.Array, source: _native.Array, stream: _native.Stream, fresh: bool) -> None:
    if target._host is not None and source._host is not None:
        return cast_into(target._host, source._host)
    if target.dtype != source.dtype and (target.dtype.names or source.dtype.names):
        return _write(target, _read(source, stream), stream, fresh)  # NumPy has the rules for casting structs.
    if target.size == 0:
        return
    if _native.overlap(target, source):
        spare = _allocate(source, source.shape, source.dtype)
        _within_device(spare, source, stream, fresh=True)
        source = spare

    from . import _copy_kernels

    if target.dtype != source.dtype:
        _copy_kernels.convert(target, source, stream)
    else:
        whole = fresh or target.dtype.names is None
        for offset, length in [(0, target.itemsize)] if whole else field_runs(target.dtype):
            _copy_kernels.move(target, source, offset, length, stream)
