"""Device arrays: making them, their views, and their methods. _copies.py moves the elements."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _copies, _native, _sharing
from ._array_errors import array_errors
from ._errors import OutOfMemoryError, public

if TYPE_CHECKING:
    from ._devices import Device, Stream

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_A = TypeVar("_A", bound="Array")

_MAX_RANK = 8
_ARANGE_CHUNK = 1 << 18


@public
class Array(_native.Array):
    """Elements in a device's memory. Indexing gives views, as in NumPy; only kernels compute on them.

    A method that takes `stream` otherwise works on that of the innermost `with` block, else on the default one.
    """

    __slots__ = ("__weakref__", "_guard")
    _guard: object

    # Views

    @array_errors
    def __getitem__(self, key: Any) -> Any:
        if self.ndim == 0 and isinstance(key, tuple) and not key:
            return self.numpy()[()]
        return self._select(key)

    def _select(self, key: Any) -> Self:
        if isinstance(key, str) or (isinstance(key, list) and key and all(isinstance(name, str) for name in key)):
            if unknown := {*([key] if isinstance(key, str) else key)} - {*(self.dtype.fields or ())}:
                kind = ValueError if self.dtype.names else IndexError
                raise kind(f"an array of {self.dtype} has no field {min(unknown)!r}")
            return _within_rank(self._derive("__getitem__", key))
        parts = tuple(map(_index_part, key if isinstance(key, tuple) else (key,)))
        # With an ellipsis NumPy gives a view of rank 0 where it would otherwise read an element.
        return _within_rank(self._derive("__getitem__", parts if ... in parts else (*parts, ...)))

    @property
    def T(self) -> Self:
        """A view with the axes in reverse order."""
        return self._derive("transpose")

    @array_errors
    def transpose(self, *axes: Any) -> Self:
        """A view with the axes in the given order, or else reversed."""
        return self._derive("transpose", *axes)

    @array_errors
    def reshape(self, *shape: Any) -> Self:
        """A view of the same elements in C order. One extent may be -1. It never copies."""
        try:
            return _within_rank(self._derive("reshape", *shape, copy=False))
        except ValueError as error:
            if "copy" not in str(error):
                raise
            raise ValueError(
                f"an array of shape {self.shape} and strides {self.strides} has no view of that shape; "
                "reshape its .copy()"
            ) from None

    @array_errors
    def view(self, dtype: DTypeLike) -> Self:
        """A view of the same bytes as another type. If its size differs, the last axis must be dense."""
        given = np.dtype(dtype)
        if _element_type(given.base) is not given.base:
            raise TypeError(f"a device array has the machine's byte order, so it cannot be viewed as {given}")
        return _within_rank(self._derive("view", given))

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        """The rows as views; with one axis, the elements of one copy on the host."""
        return iter(self.numpy()) if self.ndim == 1 else map(self._select, range(len(self)))

    # Writing

    @array_errors
    def __setitem__(self, key: Any, value: Any) -> None:
        target = self._select(key)
        _copies.assign(target, _operand(value, target.dtype), None, queued=True)

    @array_errors
    def fill(self, value: Any, *, stream: Stream | None = None) -> None:
        """Sets every element to `value`."""
        element = _operand(value, self.dtype)
        if element.ndim != 0:
            raise ValueError(f"fill takes one element, but got the shape {element.shape}; use copy_from for more")
        _copies.assign(self, element, stream)

    @array_errors
    def copy_from(self, source: Any, *, stream: Stream | None = None) -> None:
        """Copies a NumPy array, or an array of any device, into this one. It broadcasts and casts as np.copyto does."""
        _copy(self, _operand(source, self.dtype, stream), stream)

    @array_errors
    def copy_to(self, target: Array | NDArray[Any], *, stream: Stream | None = None) -> None:
        """Copies this array into a NumPy array, or into an array of any device."""
        target = _sharing.own_kind(target, stream)
        if not isinstance(target, Array | np.ndarray):
            raise TypeError(f"copy_to takes a kern array or a NumPy array, but got {type(target).__name__}")
        if isinstance(target, np.ndarray) and not target.flags.writeable:
            raise ValueError("copy_to cannot write a read-only array")
        _copy(_operand(target, None), self, stream)

    # Copies

    @array_errors
    def numpy(self, *, stream: Stream | None = None) -> NDArray[Any]:
        """Waits for the stream, and gives a copy on the host."""
        result = np.empty(self.shape, self.dtype)
        _copies.assign(result, self, stream, fresh=True)
        return result

    @array_errors
    def copy(self, *, stream: Stream | None = None) -> Array:
        """A dense copy on the same device."""
        return from_data(self.device, self, None, stream)

    @array_errors
    def astype(self, dtype: DTypeLike, *, stream: Stream | None = None) -> Array:
        """A dense copy, cast as in a kernel: integers wrap, and floats saturate where they become integers."""
        return from_data(self.device, self, np.dtype(dtype), stream)

    @array_errors
    def to(self, device: Device | str, *, stream: Stream | None = None) -> Array:
        """A dense copy on `device`, even if the array is there already."""
        from . import _devices

        return from_data(_devices.device(device), self, None, stream)

    @array_errors
    def item(self) -> Any:
        """Waits, and gives the only element as a Python value."""
        if self.size != 1:
            raise ValueError(f"only an array of one element is one value, but this one has the shape {self.shape}")
        return self.numpy().item()

    def tolist(self) -> Any:
        """Waits, and gives the elements as nested lists of Python values."""
        return self.numpy().tolist()

    @array_errors
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a kern array becomes a NumPy array only as a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self.device).array, (self.device, self.numpy())

    # Sharing with other libraries

    def __dlpack_device__(self) -> tuple[int, int]:
        return _sharing.dlpack_device(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """On CUDA, the consumer's `stream` waits for the work of kern's current one."""
        return _sharing.to_dlpack(self, stream, max_version, dl_device, copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _sharing.to_cuda_interface(self)

    # `a[k]` is a view even of one element, so it must stand for that element where Python wants a value.

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.ndim != 0 or self.dtype.kind not in "iu":
            raise TypeError("only an integer array of rank 0 can be an index")
        return int(self)

    def __eq__(self, other: object) -> Any:
        return self.numpy() == other

    def __ne__(self, other: object) -> Any:
        return self.numpy() != other

    def __lt__(self, other: Any) -> Any:
        return self.numpy() < other

    def __le__(self, other: Any) -> Any:
        return self.numpy() <= other

    def __gt__(self, other: Any) -> Any:
        return self.numpy() > other

    def __ge__(self, other: Any) -> Any:
        return self.numpy() >= other

    def __contains__(self, value: object) -> bool:
        return value in self.numpy()

    def __format__(self, specification: str) -> str:
        return format(self.numpy(), specification)

    def __str__(self) -> str:
        return str(self.numpy())

    def __repr__(self) -> str:
        # Debuggers and tracebacks call this, so it must not take a pending KernelError from the array's stream.
        values = self._host
        if values is None:
            aside = self.device.stream()
            aside.wait(_copies.stream_of(self.device, None).record())
            values = self.numpy(stream=aside)
        text = np.array2string(values, separator=", ", prefix="kern.Array(")
        shape = f"shape={self.shape}, " if self.size == 0 or "..." in text else ""
        return f"kern.Array({text}, {shape}dtype={self.dtype}, device={self.device.id!r})"


def _index_part(part: object) -> object:
    if part is None or part is ... or isinstance(part, slice):
        return part
    if isinstance(part, SupportsIndex) and not isinstance(part, bool | np.bool_) and getattr(part, "ndim", 0) == 0:
        return operator.index(part)
    raise IndexError(
        f"a kern array is indexed by integers, slices, `...`, None or a field's name, but got {type(part).__name__}; "
        "index its .numpy() for other forms"
    )


def _within_rank(array: _A) -> _A:
    _require_rank(array.ndim)
    return array


def _require_rank(rank: int) -> None:
    if rank > _MAX_RANK:
        raise ValueError(f"an array may have {_MAX_RANK} axes at most, but this one would have {rank}")


def _element_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if not _native.is_element_type(dtype):
        raise TypeError(f"elements must be bool, integers, f16, f32, f64, or structs of those, but got {dtype}")
    return _native.to_native(dtype)


def _operand(value: Any, dtype: np.dtype[Any] | None, stream: Stream | None = None) -> Array | NDArray[Any]:
    """`value` as an array of either kind. Python's own values become `dtype`, by NumPy's rules."""
    value = _sharing.own_kind(value, stream)
    if isinstance(value, Array):
        return value
    if type(value) is not np.ndarray and "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; pass its .filled() or its .data")
    if isinstance(value, np.ndarray | np.generic) and (dtype is None or _native.is_element_type(value.dtype)):
        return np.asarray(value)
    if dtype is not None and np.asarray(value, object if dtype.names else None).dtype.kind not in "biuf":
        _require_numbers(value)
    return np.asarray(value, dtype)


def _require_numbers(value: Any) -> None:
    """NumPy would turn None into NaN, parse a string, and drop an imaginary part."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        _element_type(value.dtype)
    elif isinstance(value, list | tuple | np.ndarray):
        for item in value.flat if isinstance(value, np.ndarray) else value:
            _require_numbers(item)
    elif value is None or isinstance(value, str | bytes | complex):
        raise TypeError(f"expected numbers, but got {value!r}")


def _copy(target: Array | NDArray[Any], source: Array | NDArray[Any], stream: Stream | None) -> None:
    if not np.can_cast(source.dtype, target.dtype, "same_kind"):
        raise TypeError(f"cannot copy an array of {source.dtype} into one of {target.dtype}; cast it with .astype()")
    _copies.assign(target, source, stream, queued=True)


def _layout(shape: Any, dtype: DTypeLike) -> tuple[tuple[int, ...], np.dtype[Any], int]:
    """The extents, the element type and the size in bytes of a new array."""
    try:
        extents = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    except TypeError:
        raise TypeError(f"a shape is an integer or a tuple of them, but got {shape!r}") from None
    if min(extents, default=0) < 0:
        raise ValueError(f"the shape {extents} has a negative extent")
    given = np.dtype(dtype)
    extents += given.shape
    _require_rank(len(extents))
    element = _element_type(given.base)
    size = math.prod(extents) * element.itemsize
    if size > sys.maxsize:
        raise OutOfMemoryError(f"out of memory: an array of {element} with the shape {extents} needs {size} bytes")
    if size == 0 and math.prod(filter(None, extents)) * element.itemsize > sys.maxsize:
        raise ValueError(f"the strides of an array with the shape {extents} do not fit in 64 bits")
    return extents, element, size


def empty(device: Device, shape: Shape, dtype: DTypeLike) -> Array:
    return Array(device, *_layout(shape, dtype))


def pooled(stream: Stream, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """For work on the stream. It costs no allocation if the pool has its like, and freeing it waits for nothing."""
    return Array(stream.device, shape, dtype, math.prod(shape) * dtype.itemsize, None, stream)


def zeros(device: Device, shape: Shape, dtype: DTypeLike, stream: Stream | None) -> Array:
    _copies.check_stream(stream, [device])
    return Array(device, *_layout(shape, dtype), _copies.stream_of(device, stream))


def full(device: Device, shape: Shape, value: Any, dtype: DTypeLike | None, stream: Stream | None) -> Array:
    source = _operand(value, None if dtype is None else _element_type(np.dtype(dtype).base))
    result = empty(device, shape, source.dtype if dtype is None else dtype)
    _copies.assign(result, source, stream, fresh=True)
    return result


def from_data(device: Device, data: Any, dtype: DTypeLike | None, stream: Stream | None) -> Array:
    element = None if dtype is None else _element_type(np.dtype(dtype))
    source = _operand(data, element, stream)
    result = empty(device, source.shape, source.dtype if element is None else element)
    _copies.assign(result, source, stream, fresh=True)
    return result


def arange(device: Device, n: int, dtype: DTypeLike, stream: Stream | None) -> Array:
    if np.dtype(dtype).kind not in "iuf":
        raise TypeError(f"arange makes integers or floats, not {np.dtype(dtype)}")
    result = empty(device, max(operator.index(n), 0), dtype)
    for start in range(0, result.size, _ARANGE_CHUNK):
        part = result._select(slice(start, start + _ARANGE_CHUNK))
        _copies.assign(part, np.arange(start, start + part.size), stream)
    return result


def pinned(device: Device, shape: Shape, dtype: DTypeLike) -> NDArray[Any]:
    extents, element, size = _layout(shape, dtype)
    return _native.pinned_bytes(device, size).view(element).reshape(extents)
