"""Devices, streams and events, and which of them a piece of work goes to."""

from __future__ import annotations

import atexit
import functools
import sys
import weakref
from collections.abc import Iterable
from typing import Any, Self

from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arrays, _native
from ._array_errors import array_errors
from ._errors import DeviceError, Error, KernelError, LaunchError, public, unburied

_found: dict[str, Device] = {}


@public
class Device(_native.Device):
    """A processor with its memory. `kern.device` gives one; `with device:` makes it this thread's current one."""

    _streams: dict[int, weakref.ref[Stream]]
    _unreported: list[Error]  # The failures of streams that were dropped before any wait.

    def __init__(self, *arguments: object) -> None:
        raise TypeError("there is one object for each device, and kern.device(name) gives it")

    @classmethod
    def _open(cls, id: str, shares_host_memory: bool = True) -> Self:
        self = cls.__new__(cls)
        _native.Device.__init__(self, id, shares_host_memory)
        self._streams, self._unreported = {}, []
        return self

    @functools.cached_property
    def default_stream(self) -> Stream:
        """Where work goes that names no stream. All threads share it."""
        return Stream(self, _default=True)

    @array_errors
    def array(self, data: ArrayLike, dtype: DTypeLike | None = None, *, stream: Stream | None = None) -> _arrays.Array:
        """A dense copy of `data`, which may have any layout and byte order, or be on another device."""
        return _arrays.from_data(self, data, dtype, stream)

    @array_errors
    def empty(self, shape: _arrays.Shape, dtype: DTypeLike = float) -> _arrays.Array:
        """An array whose elements are not initialized."""
        return _arrays.empty(self, shape, dtype)

    @array_errors
    def zeros(self, shape: _arrays.Shape, dtype: DTypeLike = float, *, stream: Stream | None = None) -> _arrays.Array:
        """An array whose bytes are all 0."""
        return _arrays.zeros(self, shape, dtype, stream)

    @array_errors
    def full(
        self, shape: _arrays.Shape, value: Any, dtype: DTypeLike | None = None, *, stream: Stream | None = None
    ) -> _arrays.Array:
        """An array whose elements are all `value`. Without `dtype`, they have its type."""
        return _arrays.full(self, shape, value, dtype, stream)

    @array_errors
    def arange(self, n: int, dtype: DTypeLike = int, *, stream: Stream | None = None) -> _arrays.Array:
        """The numbers from 0 to n - 1."""
        return _arrays.arange(self, n, dtype, stream)

    @array_errors
    def pinned(self, shape: _arrays.Shape, dtype: DTypeLike = float) -> NDArray[Any]:
        """A NumPy array of zeros, in page-locked memory where the device has such."""
        return _arrays.pinned(self, shape, dtype)

    def stream(self) -> Stream:
        """A new stream, whose work may run beside that of the others."""
        return Stream(self)

    @unburied
    def synchronize(self) -> None:
        """Waits for all of the device's streams. If several failed, the later failures are notes on the first."""
        streams = [self.default_stream] if self._has_default_stream else []
        streams += [stream for held in self._streams.copy().values() if (stream := held()) is not None]
        failures: list[Error] = []
        for stream in streams:
            try:
                stream.synchronize()
            except KernelError as error:
                failures.append(error)
        if self._unreported:
            earlier, self._unreported = self._unreported, []
            failures = earlier + failures
        if failures:
            for other in failures[1:]:
                failures[0].add_note(f"Work on another stream failed too:\n{other}")
            raise failures.pop(0)

    def __enter__(self) -> Self:
        _native.enter(self, None)
        return self

    def __exit__(self, *exception: object) -> None:
        _native.leave(self, None)

    def __reduce__(self) -> tuple[object, ...]:
        return device, (self.id,)

    def __repr__(self) -> str:
        return f"<kern.Device {self.id} ({self.name})>"


@public
class Stream(_native.Stream):
    """A queue whose work runs in order. `with stream:` sends this thread's work to it, and to its device."""

    _owned = False

    def __init__(self, device: Device, *, _default: bool = False) -> None:
        super().__init__(device, _default)
        self._owned = not _default
        if self._owned:
            device._streams[id(self)] = weakref.ref(self)

    def record(self) -> Event:
        """An event that happens when the work queued so far has finished."""
        return Event(self)

    def wait(self, event: Event) -> None:
        """Holds back the stream's later work until the event has happened."""
        self._wait(_require_event(event))

    def __enter__(self) -> Self:
        _native.enter(self.device, self)
        return self

    def __exit__(self, *exception: object) -> None:
        _native.leave(self.device, self)

    def __del__(self) -> None:
        if self._owned and not sys.is_finalizing():  # `_finish` has waited by then, and no error can be raised.
            self.device._streams.pop(id(self), None)
            try:
                self.synchronize()
            except KernelError as error:
                self.device._unreported.append(error.with_traceback(None))
            except DeviceError:
                pass  # A device that has failed, or been left behind by fork, says so at every call.

    def __repr__(self) -> str:
        return f"<kern.Stream {hex(id(self)) if self._owned else 'default'} of {self.device.id}>"


@public
class Event(_native.Event):
    """A point in a stream's work. `stream.record()` gives one."""

    def seconds_since(self, start: Event) -> float:
        """Waits for both events, and gives the time from `start` to this one."""
        return self._seconds_since(_require_event(start))

    def synchronize(self) -> None:
        """Waits until the event has happened. Only a wait for a stream or a device reports a kernel's failure."""
        self._seconds_since(self)


def _require_event(event: object) -> Event:
    if not isinstance(event, Event):
        raise LaunchError(f"expected an event, which stream.record() gives, but got {event!r}")
    return event


def find(name: str) -> Device:
    """The one object for a device. An empty name gives the default device, whatever `with` block the thread is in."""
    found = _native.find_device(name)
    return _found.get(found) or _found.setdefault(found, Device._open(found))


@public
@unburied
def device(name: str | Device | None = None) -> Device:
    """The device called `name`: "cpu", "cuda", "opencl", "vulkan" or "debug", with ":N" for the Nth, counted from 0.

    Without a name it is that of the innermost `with` block, else the one that KERN_DEVICE names, else the fastest.
    """
    if name is None:
        current: Device = _native.current_device()
        return current
    if isinstance(name, Device):
        return name
    if not isinstance(name, str) or not name or not name.isprintable():
        raise DeviceError(f"unknown device {name!r}; a name is a string such as 'cpu' or 'cuda:1'")
    return find(name)


def _survey() -> tuple[list[Device], dict[str, str]]:
    present, reasons = [], {}
    for kind in _native.known_kinds():
        try:
            present += [find(f"{kind}:{ordinal}") for ordinal in range(_native.count_devices(kind))]
        except DeviceError as error:
            reasons[kind] = str(error).removeprefix(f"device '{kind}' is absent: ")
    return present, reasons


@public
def devices() -> list[Device]:
    """Every device that is present."""
    return _survey()[0]


def absent() -> dict[str, str]:
    """Why there is no device of each missing kind."""
    return _survey()[1]


def launch_device(arrays: Iterable[object], stream: Stream | None) -> Device:
    """Where a launch runs: with its device arrays, else on its stream, else on the current device."""
    homes: list[Device] = []
    for array in arrays:
        if isinstance(array, _native.Array) and array.device not in homes:
            homes.append(array.device)
    if len(homes) > 1:
        raise LaunchError(
            f"a launch's arrays must be on one device, but some are on {homes[0].id} and some on {homes[1].id}; "
            "copy one across with array.to(device)"
        )
    if homes and stream is not None and stream.device is not homes[0]:
        raise LaunchError(f"the arrays are on {homes[0].id}, but the stream is on {stream.device.id}")
    return homes[0] if homes else device(None if stream is None else stream.device)


@atexit.register
def _finish() -> None:
    """Shows what kernels printed, and how they failed, in a program that ends without a wait."""
    for found in list(_found.values()):
        try:
            found.synchronize()
        except KernelError as error:
            notes = getattr(error, "__notes__", [])
            print(f"kern.KernelError, found at exit: {error}", *notes, sep="\n", file=sys.stderr)
        except DeviceError:
            pass  # As when a stream is dropped.
