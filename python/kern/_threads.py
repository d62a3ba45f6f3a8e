"""A thread's position, its group's memory, and the built-ins that move data early or several elements at a time."""

from collections.abc import Sequence
from typing import Any, Literal

from ._language import View
from ._registry import builtin, kernel_only


@builtin("kern.thread_id")
def thread_id(axis: int | None = None) -> int:
    """The thread's position in its group. Axes are as launched, and -1 is the fastest."""
    raise kernel_only("kern.thread_id")


@builtin("kern.group_id")
def group_id(axis: int | None = None) -> int:
    """The group's position in the launch."""
    raise kernel_only("kern.group_id")


@builtin("kern.group_size")
def group_size(axis: int | None = None) -> int:
    """The threads in a group along an axis, at compile time."""
    raise kernel_only("kern.group_size")


@builtin("kern.group_count")
def group_count(axis: int | None = None) -> int:
    """The groups in the launch along an axis."""
    raise kernel_only("kern.group_count")


@builtin("kern.global_id")
def global_id(axis: int | None = None) -> int:
    """`group_id(axis) * group_size(axis) + thread_id(axis)`."""
    raise kernel_only("kern.global_id")


@builtin("kern.shared")
def shared(shape: Any, dtype: Any) -> View[Any]:
    """An array of one group, not initialized. Its shape may depend on the kernel's arguments."""
    raise kernel_only("kern.shared")


@builtin("kern.fence")
def fence(scope: Literal["device", "group"] = "device") -> None:
    """Acquires for the atomics before it, and releases for those after it."""
    raise kernel_only("kern.fence")


@builtin("kern.load_vector")
def load_vector(view: Any, index: Any, count: int) -> tuple[Any, ...]:
    """`count` neighbours along the last axis, from `view[index]` on. A GPU reads 16 aligned bytes at a time."""
    raise kernel_only("kern.load_vector")


@builtin("kern.store_vector")
def store_vector(view: Any, index: Any, values: Sequence[Any]) -> None:
    """Writes a tuple along the last axis, from `view[index]` on."""
    raise kernel_only("kern.store_vector")


@builtin("kern.copy_async")
def copy_async(target: Any, target_index: Any, source: Any, source_index: Any, count: int) -> None:
    """Starts to copy `count` neighbours from global to shared memory. They are there after `wait_copies`."""
    raise kernel_only("kern.copy_async")


@builtin("kern.wait_copies")
def wait_copies() -> None:
    """Waits for the copies that this thread has started. Other threads need a barrier too."""
    raise kernel_only("kern.wait_copies")


@builtin("kern.prefetch")
def prefetch(view: Any, index: Any) -> None:
    """Says that `view[index]` will be read soon. The index may be out of bounds."""
    raise kernel_only("kern.prefetch")
