"""Stand-ins for the NumPy arguments that a device cannot use in place: those in another byte order, and all of them if
it has memory of its own. The launcher makes them before a launch, and copies back what the kernel may have written.

A stand-in is at least as dense and as aligned as its array, so it suits the same specialization.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _copies, _native
from ._devices import Device, Stream
from ._errors import LaunchError

_ALIGNMENT = 16
_OVERLAP_EFFORT: Any = 100_000  # NumPy's stubs allow only 0 and -1.


class Staging:
    """`copies` has what the kernel gets for each array, which may be the array itself."""

    def __init__(self, device: Device, stream: Stream | None, arrays: list[NDArray[Any]], written: list[bool]) -> None:
        self._device, self._stream = device, stream
        self._arrays = [np.asarray(array) for array in arrays]
        self._written = written
        for array in self._arrays:
            _copies.settle(array, stream)
        self._returns: list[tuple[_copies.AnyArray, _copies.AnyArray]] = []  # In order: target, source.
        self.copies: list[_copies.AnyArray] = list(self._arrays)
        for group in self._groups():
            members = [self._arrays[position] for position in group]
            if device._shares_host_memory and all(map(_is_native, members)):
                continue
            if all(_same_elements(member, members[0]) for member in members) and self._packs_well(group):
                self._pack(group)
            else:
                self._mirror(group)

    def copy_back(self) -> None:
        for target, source in self._returns:
            if isinstance(target, np.ndarray) and isinstance(source, np.ndarray):
                target[...] = source
            else:
                _copies.assign(target, source, self._stream)

    def _groups(self) -> list[list[int]]:
        """The positions of the arrays, with those together through which the kernel may see another's stores."""
        groups: list[list[int]] = []
        for position in range(len(self._arrays)):
            met = [group for group in groups if any(self._interfere(position, other) for other in group)]
            groups = [group for group in groups if group not in met] + [[*itertools.chain(*met), position]]
        return groups

    def _interfere(self, one: int, other: int) -> bool:
        if not (self._written[one] or self._written[other]):
            return False
        try:
            return bool(np.shares_memory(self._arrays[one], self._arrays[other], max_work=_OVERLAP_EFFORT))
        except np.exceptions.TooHardError:
            return True

    def _packs_well(self, group: list[int]) -> bool:
        """A dense copy would part elements that overlap, and may be far larger than a broadcast array's memory."""
        array = self._arrays[group[0]]
        if array.size == 0 or array.flags.c_contiguous:
            return True
        reach = array.itemsize
        for stride, extent in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
            if extent > 1 and stride < reach:
                low, high = _native.byte_bounds(array)
                return array.nbytes < high - low and not any(self._written[position] for position in group)
            reach += stride * (extent - 1)
        return True

    def _pack(self, group: list[int]) -> None:
        """One dense copy, for arguments that are the same view."""
        array = self._arrays[group[0]]
        copy = self._device.array(array, stream=self._stream)
        for position in group:
            self.copies[position] = copy
        if writers := [position for position in group if self._written[position]]:
            self._returns.append((self._arrays[writers[0]], copy))

    def _mirror(self, group: list[int]) -> None:
        """One block, in which the elements lie as they do on the host, so that they alias in the same way."""
        members = [self._arrays[position] for position in group]
        bounds = [_native.byte_bounds(member) for member in members]
        start = min(low for low, _ in bounds) // _ALIGNMENT * _ALIGNMENT
        block = np.zeros(max(high for _, high in bounds) - start, np.uint8)
        offsets = [member.__array_interface__["data"][0] - start for member in members]
        if not all(map(_is_native, members)):
            _require_one_byte_order(members, offsets, block)
        images = []
        for member, offset in zip(members, offsets, strict=True):
            images.append(np.ndarray(member.shape, _native.to_native(member.dtype), block, offset, member.strides))
            once = (*(slice(1 if stride == 0 else None) for stride in member.strides), ...)
            images[-1][once] = member[once]

        memory = self._device.array(block, stream=self._stream)
        if any(self._written[position] for position in group):
            self._returns.append((block, memory))
        for position, image, offset in zip(group, images, offsets, strict=True):
            self.copies[position] = memory._window(offset, image.shape, image.strides, image.dtype)
            if self._written[position]:
                self._returns.append((self._arrays[position], image))


def _is_native(array: NDArray[Any]) -> bool:
    return _native.to_native(array.dtype) is array.dtype


def _same_elements(one: NDArray[Any], other: NDArray[Any]) -> bool:
    return one is other or (
        (one.dtype, one.shape, one.strides) == (other.dtype, other.shape, other.strides)
        and _native.byte_bounds(one) == _native.byte_bounds(other)
    )


def _require_one_byte_order(members: list[NDArray[Any]], offsets: list[int], scratch: NDArray[np.uint8]) -> None:
    """A copy in the machine's byte order exists only if all arrays that hold a byte would move it to the same place."""
    marks = []
    for member, offset in zip(members, offsets, strict=True):
        shape = [1 if stride == 0 else extent for extent, stride in zip(member.shape, member.strides, strict=True)]
        spread = np.ndarray((*shape, member.itemsize), np.int8, scratch, offset, (*member.strides, 1))
        places = _copies.number_places(member.dtype)
        np.copyto(spread, places, where=places >= 0)
        marks.append((spread, places))
    if not all(((spread == places) | (places < 0)).all() for spread, places in marks):
        types = " and ".join(dict.fromkeys(str(member.dtype) for member in members))
        raise LaunchError(
            f"arrays of {types} overlap and the kernel writes one, but they order the same bytes differently; "
            "convert them to the machine's byte order, or pass a copy"
        )
