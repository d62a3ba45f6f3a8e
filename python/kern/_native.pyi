"""The extension module, built from python/src: the runtime's handles, the compiler, and the launcher."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

version: str

# The compiler. The first call loads its library.

class Place(Protocol):
    file: str
    line: int
    column: int

class Frame(Place, Protocol):
    """A kern_frame. Like a diagnostic, it is a plain namespace at run time."""

    function: str
    parameters: list[tuple[str, str]]
    omitted: int

class Diagnostic(Place, Protocol):
    severity: Literal["error", "warning", "note"]
    message: str
    frames: list[Frame]

def compile(source: bytes, name: str, options: Sequence[tuple[str, str]]) -> tuple[bytes | None, list[Diagnostic]]:
    """The output of kern_compile, or None if it failed, and its diagnostics."""

# Devices, streams and events. _devices.py derives the public classes from these.

def known_kinds() -> list[str]: ...
def count_devices(kind: str) -> int: ...
def find_device(name: str) -> str:
    """The id of a device, such as "cuda:0". An empty name gives the default one."""

def current_device() -> Any: ...
def current_stream(device: Device) -> Any:
    """The device's stream in this thread's innermost `with` block, or None."""

def enter(device: Device, stream: Stream | None) -> None: ...
def leave(device: Device, stream: Stream | None) -> None: ...

class Device:
    def __init__(self, id: str, shares_host_memory: bool = True) -> None:
        """With `shares_host_memory=False`, the CPU is treated like a device that has its own memory."""

    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def compute_units(self) -> int: ...
    @property
    def warp_size(self) -> int: ...
    @property
    def max_group_size(self) -> int: ...
    @property
    def shared_bytes(self) -> int: ...
    @property
    def local_bytes(self) -> int: ...
    @property
    def _shares_host_memory(self) -> bool: ...
    @property
    def _has_default_stream(self) -> bool: ...
    def _holds(self, address: int) -> bool: ...
    def supports(self, feature: str) -> bool: ...
    def memory_info(self) -> tuple[int, int, int]: ...
    def trim(self) -> None: ...

class Stream:
    def __init__(self, device: Device, default: bool) -> None: ...
    @property
    def device(self) -> Any: ...
    @property
    def _native(self) -> int: ...
    def _wait_native(self, other: int) -> None: ...
    def _signal_native(self, other: int) -> None: ...
    def synchronize(self) -> None: ...
    def _wait(self, event: Event) -> None: ...

class Event:
    def __init__(self, stream: Stream) -> None: ...
    def done(self) -> bool: ...
    def _seconds_since(self, start: Event) -> float: ...

# Arrays. _arrays.py derives the public class.

def is_element_type(dtype: np.dtype[Any]) -> bool: ...
def to_native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype itself, if all its numbers have the machine's byte order."""

def byte_bounds(array: Array | NDArray[Any]) -> tuple[int, int]:
    """The address of the lowest byte of an array that has elements, and that after its highest."""

def overlap(one: Array | NDArray[Any], other: Array | NDArray[Any]) -> bool:
    """Whether their bounds do."""

def is_aligned(array: Array | NDArray[Any]) -> bool: ...
def pinned_bytes(device: Device, size: int) -> NDArray[np.uint8]: ...
def pinned_by(array: object) -> Any:
    """The device that has pinned a NumPy array's memory, or None."""

class _Pinned: ...

class Array:
    def __init__(
        self,
        device: Device,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        size: int,
        clear_on: Stream | None = None,
        pooled_on: Stream | None = None,
    ) -> None:
        """Allocates `size` bytes, which are zeros if `clear_on` is given. With `pooled_on` they come from the pool."""

    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def device(self) -> Any: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def _address(self) -> int: ...
    @property
    def _dense(self) -> bool: ...
    @property
    def _read_only(self) -> bool: ...
    @property
    def _host(self) -> NDArray[Any] | None:
        """The same memory as a NumPy array, if the device shares the host's."""

    def _derive(self, method: str, *args: object, **keywords: object) -> Self:
        """What a method of NumPy's arrays gives for this layout. The call must make a view, and read no element."""

    def _window(self, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], dtype: np.dtype[Any]) -> Self:
        """Any view within the allocation. The offset is in bytes, from the first element."""

def upload(stream: Stream, target: Array, source: NDArray[Any], queued: bool) -> None:
    """This and the next three need dense arrays, of one size in bytes."""

def download(stream: Stream, target: NDArray[Any], source: Array, queued: bool) -> None: ...
def copy_between(incoming: Stream, target: Array, outgoing: Stream, source: Array) -> None: ...
def fill(stream: Stream, target: Array, pattern: bytes) -> None: ...
def gemm(stream: Stream, alpha: float, a: Array, b: Array, beta: float, c: Array) -> bool:
    """Whether the device's library took it."""

# Other libraries' memory

def adopt(
    kind: type[Array],
    device: Device,
    address: int,
    shape: Sequence[int],
    strides: Sequence[int],
    dtype: np.dtype[Any],
    read_only: bool,
    owner: object,
) -> Any:
    """An array that keeps `owner` until the device's work has finished."""

def read_capsule(capsule: object) -> tuple[int, list[int], list[int], tuple[int, int, int], bool, object]:
    """Consumes a DLPack capsule: the address, shape, strides in elements, type, whether it is read-only, and owner."""

def lend(array: Array, type_code: int, device_type: int, ordinal: int) -> Any:
    """An object whose `__dlpack__` describes the array."""

def mark_copied(capsule: object) -> None: ...
def guard(array: Array) -> object:
    """An object that keeps the array's memory, and at its end waits for the device, other libraries' work too."""

# Profiles

def listen(spans: list[Any], all_threads: bool) -> None:
    """From now on each piece of work adds its name, category, device, stream's key and two events to the list."""

def stop_listening(spans: list[Any]) -> None: ...
def announce(span: object) -> None: ...

# Artifacts

def describe_artifact(artifact: bytes) -> tuple[str, str, str, list[tuple[str, int, tuple[int, ...], list[str]]]]:
    """The kind, the target, the note, and each entry's name, rank, shape of group and parameters."""

def artifact_suits(artifact: bytes, device: Device) -> bool: ...
def find_in_cache(key: bytes) -> bytes | None: ...
def store_in_cache(key: bytes, value: bytes) -> str | None:
    """Why it failed, if it did."""

# Launching

@final
class Module:
    """One entry of an artifact, loaded on a device."""

    def __init__(self, device: Device, artifact: bytes, entry: int = 0) -> None: ...

Layout: TypeAlias = Literal["dense", "rows", "strided"]

def classify(array: Array | NDArray[Any], name: str) -> tuple[np.dtype[Any], int, Layout, bool]:
    """The element type in native byte order, the rank, the layout, and whether the elements are aligned."""

MISSING: object

@final
class Binding:
    """A program that finds whether a call suits a specialization, and gathers its arguments. Each fetch gives the
    number of a register, and puts MISSING there if there is no such value."""

    def __init__(self, positional: int, keywords: Sequence[str]) -> None: ...

    # Fetches
    def argument(self, key: int | str) -> int: ...
    def kernel(self) -> int: ...
    def fixed(self, value: object) -> int: ...
    def attribute(self, register: int, name: str) -> int: ...
    def item(self, register: int, index: int) -> int: ...
    def entry(self, register: int, key: object) -> int: ...
    def cell(self, register: int, index: int) -> int: ...
    def type_of(self, register: int) -> int: ...
    def imported(self, register: int, convert: Callable[[Any, Any], object]) -> int:
        """`convert(value, stream)`, which is an array. The launch then waits for its work."""

    # Guards
    def same(self, register: int, value: object) -> None: ...
    def not_same(self, register: int, value: object) -> None: ...
    def alias(self, register: int, other: int) -> None: ...
    def distinct(self, register: int, other: int) -> None: ...
    def equal(self, register: int, value: object) -> None: ...
    def exact_type(self, register: int, kind: type) -> None: ...
    def length(self, register: int, length: int) -> None: ...
    def array(self, register: int, like: Array | NDArray[Any]) -> None: ...

    # Arguments, in the order of the entry's parameters
    def view(self, register: int, like: Array | NDArray[Any]) -> None: ...
    def number(self, register: int) -> None: ...
    def fields(self, register: int, dtype: np.dtype[Any]) -> None: ...
    def answer(self, value: object) -> None:
        """In place of `finish`: a call that it accepts launches nothing, and returns the value."""

    def finish(self, module: Module, general: Callable[[], Module] | None = None) -> None: ...

def invalidate() -> None:
    """Outdates every binding that has been begun."""

def hits() -> int:
    """The launches that found a binding without asking for one."""

class Launcher:
    """The base of kernels. A subclass defines `_bind`, and `_method_attribute` if it has attributes for methods."""

    def __init__(
        self, name: str, grouped: bool = False, table: list[Binding] | None = None, program: bool = False
    ) -> None:
        """Launchers that are given the same list share their bindings. A program has no extents."""

    def __getitem__(self, extents: Any) -> Callable[..., None]: ...
    def __get__(self, instance: object, owner: type | None = None) -> Self: ...
