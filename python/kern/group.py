"""What the threads of a group do together, in a `group_kernel`. All must reach each call, which is also a barrier."""

from collections.abc import Callable as _Callable
from typing import Any as _Any
from typing import TypeVar as _TypeVar

from ._registry import builtin as _builtin
from ._registry import kernel_only as _kernel_only

_T = _TypeVar("_T")


@_builtin("kern.group.barrier")
def barrier() -> None:
    """Waits for the whole group, and orders what its threads do to shared and global memory."""
    raise _kernel_only("kern.group.barrier")


@_builtin("kern.group.all")
def all(p: object) -> bool:
    """Whether `p` is true in every thread."""
    raise _kernel_only("kern.group.all")


@_builtin("kern.group.any")
def any(p: object) -> bool:
    """Whether `p` is true in some thread."""
    raise _kernel_only("kern.group.any")


@_builtin("kern.group.reduce")
def reduce(v: _T, op: _Callable[[_T, _T], _Any]) -> _T:
    """Combines the values of all threads, in their order, with an associative `op`. Each gets the result."""
    raise _kernel_only("kern.group.reduce")


@_builtin("kern.group.scan")
def scan(v: _T, op: _Callable[[_T, _T], _Any], exclusive: bool = False, identity: _Any = None) -> _T:
    """Combines the values of the threads up to the caller; if `exclusive`, before it, from `identity`."""
    raise _kernel_only("kern.group.scan")


@_builtin("kern.group.count")
def count(p: object) -> int:
    """The number of threads in which `p` is true."""
    raise _kernel_only("kern.group.count")


@_builtin("kern.group.broadcast")
def broadcast(v: _T, thread: _Any) -> _T:
    """The value of one thread, which all must name. Threads are numbered with the last axis fastest."""
    raise _kernel_only("kern.group.broadcast")
