"""Arrays that kern shares with other libraries, through DLPack and the CUDA array interface."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _copies, _native
from ._array_errors import array_errors
from ._errors import DeviceError, LaunchError, public

if TYPE_CHECKING:
    from ._arrays import Array
    from ._devices import Device, Stream

# DLPack's numbers for devices and for types.
_CPU, _CUDA, _CUDA_HOST, _OPENCL, _VULKAN, _CUDA_MANAGED = 1, 2, 3, 4, 7, 13
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
_VERSION = 1, 0
# Both protocols name CUDA's legacy default stream so.
_LEGACY_STREAM = 1
_NO_ORDERING = -1


def dlpack_device(device: Device) -> tuple[int, int]:
    kind = {"cuda": _CUDA, "opencl": _OPENCL, "vulkan": _VULKAN}.get(device.kind)
    return (kind, int(device.id.partition(":")[2])) if kind else (_CPU, 0)


def to_dlpack(
    array: Array, stream: int | None, max_version: tuple[int, int] | None, wanted: Any, copy: bool | None
) -> Any:
    home = dlpack_device(array.device)
    place = home if wanted is None else tuple(wanted)
    if place == (_CPU, 0) and array._host is not None:
        return array._host.__dlpack__(stream=stream, max_version=max_version, copy=copy)
    if place == (_CPU, 0) and copy is not False:
        # The copy has waited. PyTorch names a stream of the GPU even here.
        return _copied(array.numpy().__dlpack__(max_version=max_version))
    if place != home or home[0] != _CUDA:
        raise BufferError(f"an array of {array.device.id} cannot be shared there; copy it with .to(device) or .numpy()")
    if array.dtype.names:
        raise BufferError("DLPack has no structs; share each field, or a .view() of numbers")
    if stream is not None and (not isinstance(stream, int) or stream == 0 or stream < _NO_ORDERING):
        raise ValueError(f"stream={stream!r} is no CUDA stream; None or 1 is the legacy default one")
    array = array.copy() if copy else array
    if not _native.is_aligned(array):
        raise BufferError("DLPack counts strides in elements, and these are not aligned; share a .copy()")
    if stream != _NO_ORDERING:
        _copies.stream_of(array.device, None)._signal_native(stream or _LEGACY_STREAM)
    capsule = _native.lend(array, _TYPE_CODES[array.dtype.kind], *home).__dlpack__(max_version=max_version)
    return _copied(capsule) if copy else capsule


def _copied(capsule: object) -> object:
    _native.mark_copied(capsule)
    return capsule


def to_cuda_interface(array: Array) -> dict[str, Any]:
    if array.device.kind != "cuda":
        raise AttributeError(f"an array of {array.device.id} has no __cuda_array_interface__")
    # Naming a stream would save this wait, but PyTorch ignores it, and JAX refuses any but its own.
    _copies.stream_of(array.device, None).synchronize()
    if not hasattr(array, "_guard"):  # A consumer may let go of the array while its own work is still queued.
        array._guard = _native.guard(array)
    return {
        "version": 3,
        "shape": array.shape,
        "strides": None if array._dense else array.strides,
        "typestr": array.dtype.str,
        "descr": array.dtype.descr,
        "data": (array._address if array.size else 0, array._read_only),
        "stream": None,
    }


def _adopt(
    device: Device, address: int, shape: Any, strides: Any, dtype: np.dtype[Any], read_only: bool, owner: object
) -> Array:
    from ._arrays import Array, _element_type, _require_rank

    _require_rank(len(shape))
    if _element_type(dtype) is not dtype:
        raise TypeError(f"a device array has the machine's byte order, but this one holds {dtype}")
    array: Array = _native.adopt(Array, device, address, shape, strides, dtype, read_only, owner)
    return array


def _from_capsule(x: Any, stream: Stream | None) -> Array:
    from ._devices import find

    kind, ordinal = x.__dlpack_device__()
    if kind not in (_CPU, _CUDA_HOST, _CUDA, _CUDA_MANAGED):
        raise LaunchError(f"kern shares memory on the CPU and on CUDA, but this is on DLPack's device type {int(kind)}")
    device = find("cpu" if kind in (_CPU, _CUDA_HOST) else f"cuda:{ordinal}")
    order = {"stream": _copies.stream_of(device, stream)._native} if device.kind == "cuda" else {}
    try:
        capsule = x.__dlpack__(**order, max_version=_VERSION)
    except TypeError:  # The producer is older than versions are.
        capsule = x.__dlpack__(**order)
    address, shape, steps, (code, bits, lanes), read_only, owner = _native.read_capsule(capsule)
    letter = next((letter for letter, known in _TYPE_CODES.items() if known == code), None)
    if not letter or lanes != 1 or bits not in (8, 16, 32, 64):
        raise TypeError(f"kern has no type for DLPack's type code {code}, with {lanes} lanes of {bits} bits")
    # JAX's arrays never change, though its capsules do not say so.
    read_only |= type(x).__module__.startswith("jax")
    # CuPy gives a backward step as a large one, which wraps.
    strides = [(step * bits // 8 + 2**63) % 2**64 - 2**63 for step in steps]
    return _adopt(device, address, shape, strides, np.dtype(f"{letter}{bits // 8}"), read_only, owner)


def _card_of(address: int) -> Device:
    from ._devices import find

    cards = [find(f"cuda:{ordinal}") for ordinal in range(_native.count_devices("cuda"))]
    if address == 0:  # The array is empty.
        return current if (current := _native.current_device()) in cards else cards[0]
    for card in cards:
        if card._holds(address):
            return card
    raise DeviceError(f"no CUDA device holds the address {address:#x}, which __cuda_array_interface__ gives")


def _from_cuda_interface(x: Any, stream: Stream | None) -> Array:
    described = x.__cuda_array_interface__
    if described.get("mask") is not None:
        raise ValueError("kern takes no __cuda_array_interface__ with a mask")
    (address, read_only), shape, dtype = described["data"], described["shape"], np.dtype(described["typestr"])
    if dtype.kind == "V":
        dtype = np.lib.format.descr_to_dtype(described.get("descr", dtype.str))
    dense = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    device = _card_of(address or 0)
    # Numba says None or 0 while its kernels run on the default stream.
    _copies.stream_of(device, stream)._wait_native(described.get("stream") or _LEGACY_STREAM)
    return _adopt(device, address or 0, shape, described.get("strides") or dense, dtype, bool(read_only), x)


def is_foreign(x: object) -> bool:
    """Whether it is another library's array, NumPy's apart. It runs none of the object's code."""
    if isinstance(x, np.ndarray | _native.Array):
        return False
    name = "__cuda_array_interface__"
    return hasattr(type(x), "__dlpack__") or hasattr(type(x), name) or name in getattr(x, "__dict__", ())


@public
@array_errors
def from_dlpack(x: Any, /, *, stream: Stream | None = None) -> Array:
    """An array in the memory of another library's, which has `__dlpack__` or `__cuda_array_interface__`.

    On CUDA, `stream` or else the current one waits for the work that the library has queued. Synchronize it
    before the library uses the array again.
    """
    if isinstance(x, _native.Array):
        same: Any = x
        return same._select(...)  # type: ignore[no-any-return]
    if not isinstance(x, np.ndarray) and not is_foreign(x):
        raise TypeError(f"a value of type {type(x).__name__} has neither __dlpack__ nor __cuda_array_interface__")
    _copies.require_stream(stream)
    try:
        return (_from_capsule if hasattr(x, "__dlpack__") else _from_cuda_interface)(x, stream)
    except (BufferError, RuntimeError) as error:
        raise LaunchError(f"the {type(x).__name__} cannot be shared: {error}") from None


def own_kind(x: Any, stream: Stream | None) -> Any:
    """Another library's array as NumPy's if it is in host memory, and else as kern's. Anything else is left alone."""
    if not is_foreign(x):
        return x
    array = from_dlpack(x, stream=stream)
    return array if array._host is None else array._host
