"""Warps: consecutive runs of a group's threads. All the lanes of one must reach each call that they make together."""

from collections.abc import Callable as _Callable
from typing import Any as _Any
from typing import TypeVar as _TypeVar

from ._registry import builtin as _builtin
from ._registry import kernel_only as _kernel_only

_T = _TypeVar("_T")


@_builtin("kern.warp.size")
def size() -> int:
    """The lanes of a whole warp, at compile time. The last warp of a group may have fewer."""
    raise _kernel_only("kern.warp.size")


@_builtin("kern.warp.count")
def count() -> int:
    """The warps in the group, at compile time."""
    raise _kernel_only("kern.warp.count")


@_builtin("kern.warp.id")
def id() -> int:
    """The warp's position in its group."""
    raise _kernel_only("kern.warp.id")


@_builtin("kern.warp.lane")
def lane() -> int:
    """The thread's position in its warp."""
    raise _kernel_only("kern.warp.lane")


@_builtin("kern.warp.barrier")
def barrier() -> None:
    """Waits for the whole warp, and orders what its threads do to shared and global memory."""
    raise _kernel_only("kern.warp.barrier")


@_builtin("kern.warp.all")
def all(p: object) -> bool:
    """Whether `p` is true in every lane."""
    raise _kernel_only("kern.warp.all")


@_builtin("kern.warp.any")
def any(p: object) -> bool:
    """Whether `p` is true in some lane."""
    raise _kernel_only("kern.warp.any")


@_builtin("kern.warp.reduce")
def reduce(v: _T, op: _Callable[[_T, _T], _Any]) -> _T:
    """Combines the values of all lanes, in their order, with an associative `op`. Each gets the result."""
    raise _kernel_only("kern.warp.reduce")


@_builtin("kern.warp.scan")
def scan(v: _T, op: _Callable[[_T, _T], _Any], exclusive: bool = False, identity: _Any = None) -> _T:
    """Combines the values of the lanes up to the caller; if `exclusive`, before it, from `identity`."""
    raise _kernel_only("kern.warp.scan")


@_builtin("kern.warp.shuffle")
def shuffle(v: _T, lane: _Any) -> _T:
    """The value of that lane, or the caller's own if there is no such lane."""
    raise _kernel_only("kern.warp.shuffle")


@_builtin("kern.warp.shuffle_up")
def shuffle_up(v: _T, d: _Any) -> _T:
    """A shuffle from the lane that is `d` below the caller."""
    raise _kernel_only("kern.warp.shuffle_up")


@_builtin("kern.warp.shuffle_down")
def shuffle_down(v: _T, d: _Any) -> _T:
    """A shuffle from the lane that is `d` above the caller."""
    raise _kernel_only("kern.warp.shuffle_down")


@_builtin("kern.warp.shuffle_xor")
def shuffle_xor(v: _T, m: _Any) -> _T:
    """A shuffle from the lane whose number differs from the caller's in the bits of `m`."""
    raise _kernel_only("kern.warp.shuffle_xor")


@_builtin("kern.warp.ballot")
def ballot(p: object) -> _Any:
    """A `u64` with a bit for each lane in which `p` is true."""
    raise _kernel_only("kern.warp.ballot")


@_builtin("kern.warp.match")
def match(v: object) -> _Any:
    """A `u64` with a bit for each lane whose value has the same bits as the caller's."""
    raise _kernel_only("kern.warp.match")
