"""What the benchmarks use of kern's two C libraries, through ctypes. Handles live as long as the process."""

import ctypes as c
import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import ROOT, BenchmarkError

SCALARS = {np.dtype(np.int32): 3, np.dtype(np.float32): 10}  # kern_scalar
SIGNED, FLOAT, VIEW = 0, 2, 3  # kern_argument_kind


class Option(c.Structure):
    _fields_ = [("name", c.c_char_p), ("value", c.c_char_p)]


class DeviceInfo(c.Structure):
    _fields_ = [("id", c.c_char_p), ("kind", c.c_char_p), ("model", c.c_char_p), ("compute_units", c.c_uint32)]


class View(c.Structure):
    _fields_ = [
        ("address", c.c_void_p),
        ("extents", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("rank", c.c_size_t),
        ("element_size", c.c_size_t),
        ("scalar", c.c_int),
        ("read_only", c.c_bool),
    ]


class Value(c.Union):
    _fields_ = [("i64", c.c_int64), ("f64", c.c_double), ("view", View)]


class TaggedValue(c.Structure):
    _fields_ = [("kind", c.c_int), ("value", Value)]


@dataclass(frozen=True)
class DeviceArray:
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


Argument = NDArray[Any] | DeviceArray | np.float32 | np.int32


def load(name: str, **results: Any) -> c.CDLL:
    """Finds a library beside the tools on PATH, else in the default build."""
    folders = [Path(entry, "../lib") for entry in os.get_exec_path()] + [ROOT / "build/default/lib"]
    path = next((folder / name for folder in folders if os.path.isfile(folder / name)), None)
    if not path:
        raise BenchmarkError(f"cannot find {name}; use utils/run, or put kern's tools on PATH")
    library = c.CDLL(str(path.resolve()))
    for function, result in results.items():
        getattr(library, function).restype = result
    return library


@functools.cache
def compiler() -> c.CDLL:
    return load(
        "libkern-compiler.so",
        kern_compile=c.c_void_p,
        kern_compilation_output=c.c_void_p,
        kern_compilation_diagnostics=c.c_char_p,
    )


@functools.cache
def runtime() -> c.CDLL:
    return load(
        "libkern-runtime.so",
        kern_last_error=c.c_char_p,
        kern_device_describe=c.POINTER(DeviceInfo),
        kern_device_target=c.c_char_p,
        kern_buffer_address=c.c_void_p,
    )


def check(status: int) -> None:
    if status:
        raise BenchmarkError(runtime().kern_last_error().decode(errors="replace"))


def create(function: Callable[..., int], *arguments: object) -> c.c_void_p:
    """Calls a function whose last parameter receives a handle."""
    handle = c.c_void_p()
    check(function(*arguments, c.byref(handle)))
    return handle


def compile_file(source: Path, **options: str | bool) -> bytes:
    """The options are those of kern_compile, with `_` for `-`."""
    pairs = [
        Option(name.replace("_", "-").encode(), (value if isinstance(value, str) else str(value).lower()).encode())
        for name, value in options.items()
    ]
    text, size, api = source.read_bytes(), c.c_size_t(), compiler()
    array, count = (Option * len(pairs))(*pairs), c.c_size_t(len(pairs))
    compilation = c.c_void_p(api.kern_compile(text, c.c_size_t(len(text)), os.fsencode(source), array, count))
    try:
        if output := api.kern_compilation_output(compilation, c.byref(size)):
            return c.string_at(output, size.value)
        raise BenchmarkError(api.kern_compilation_diagnostics(compilation).decode(errors="replace"))
    finally:
        api.kern_compilation_destroy(compilation)


def tag(argument: Argument) -> TaggedValue:
    if isinstance(argument, np.float32):
        return TaggedValue(FLOAT, Value(f64=float(argument)))
    if isinstance(argument, np.int32):
        return TaggedValue(SIGNED, Value(i64=int(argument)))
    address = argument.address if isinstance(argument, DeviceArray) else argument.ctypes.data
    rank = len(argument.shape)
    view = View(address, (c.c_int64 * rank)(*argument.shape), None, rank, 0, SCALARS[argument.dtype], False)
    return TaggedValue(VIEW, Value(view=view))


@dataclass(frozen=True)
class Kernel:
    stream: c.c_void_p
    module: c.c_void_p
    entry: c.c_size_t

    def bind(self, extents: Sequence[int], arguments: Sequence[Argument]) -> Callable[[], None]:
        """A launch with nothing left to convert. Arrays are dense, and the caller keeps them alive."""
        space = (c.c_int64 * len(extents))(*extents), c.c_size_t(len(extents))
        values = (TaggedValue * len(arguments))(*map(tag, arguments)), c.c_size_t(len(arguments))
        launch = functools.partial(runtime().kern_launch, self.stream, self.module, self.entry, *space, *values)
        return lambda: check(launch())


class Device:
    def __init__(self, name: str) -> None:
        self.api = runtime()
        self.handle = create(self.api.kern_device_find, name.encode())
        self.stream = create(self.api.kern_device_default_stream, self.handle)
        self.target: str = self.api.kern_device_target(self.handle).decode()
        info = self.api.kern_device_describe(self.handle).contents
        self.name = f"{info.model.decode()} ({self.target})"
        self.compute_units: int = info.compute_units

    def compile(self, source: Path, instance: str, **options: str | bool) -> Kernel:
        code = compile_file(source, kernel=instance, target=self.target, **options)
        artifact, entry = create(self.api.kern_artifact_open, code, c.c_size_t(len(code))), c.c_size_t()
        check(self.api.kern_artifact_find(artifact, instance.encode(), c.byref(entry)))
        return Kernel(self.stream, create(self.api.kern_module_load, self.handle, artifact), entry)

    def synchronize(self) -> None:
        check(self.api.kern_stream_synchronize(self.stream))

    def time(self, queue_work: Callable[[], None]) -> float:
        """The seconds between events before and after the work."""
        start = create(self.api.kern_event_record, self.stream)
        queue_work()
        end, seconds = create(self.api.kern_event_record, self.stream), c.c_double()
        check(self.api.kern_event_seconds(start, end, c.byref(seconds)))
        self.api.kern_event_destroy(start)
        self.api.kern_event_destroy(end)
        self.synchronize()
        return seconds.value

    def empty_like(self, host: NDArray[Any]) -> DeviceArray:
        buffer = create(self.api.kern_buffer_create, self.handle, c.c_size_t(host.nbytes))
        return DeviceArray(self.api.kern_buffer_address(buffer), host.shape, host.dtype)

    def upload(self, array: DeviceArray, host: NDArray[Any]) -> None:
        addresses = c.c_void_p(array.address), c.c_void_p(host.ctypes.data)
        check(self.api.kern_copy_to_device(self.stream, *addresses, c.c_size_t(host.nbytes)))
        self.synchronize()

    def download(self, array: DeviceArray) -> NDArray[Any]:
        host = np.empty(array.shape, array.dtype)
        addresses = c.c_void_p(host.ctypes.data), c.c_void_p(array.address)
        check(self.api.kern_copy_to_host(self.stream, *addresses, c.c_size_t(host.nbytes)))
        return host
