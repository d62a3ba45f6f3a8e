"""Atomics on `view[index]`, a number of 32 or 64 bits in global or shared memory. Each gives the old value."""

from collections.abc import Callable as _Callable
from typing import Any as _Any
from typing import Literal as _Literal

from ._registry import builtin as _builtin
from ._registry import kernel_only as _kernel_only

_Order = _Literal["relaxed", "acquire", "release", "acq_rel"]
_Scope = _Literal["device", "group"]


@_builtin("kern.atomic.add")
def add(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Adds `v`."""
    raise _kernel_only("kern.atomic.add")


@_builtin("kern.atomic.sub")
def sub(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Subtracts `v`."""
    raise _kernel_only("kern.atomic.sub")


@_builtin("kern.atomic.min")
def min(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Keeps the smaller. NaN wins, and -0 is below +0."""
    raise _kernel_only("kern.atomic.min")


@_builtin("kern.atomic.max")
def max(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Keeps the larger. NaN wins, and -0 is below +0."""
    raise _kernel_only("kern.atomic.max")


@_builtin("kern.atomic.and_")
def and_(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Keeps the bits that `v` has too."""
    raise _kernel_only("kern.atomic.and_")


@_builtin("kern.atomic.or_")
def or_(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Sets the bits of `v`."""
    raise _kernel_only("kern.atomic.or_")


@_builtin("kern.atomic.xor")
def xor(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Flips the bits of `v`."""
    raise _kernel_only("kern.atomic.xor")


@_builtin("kern.atomic.exchange")
def exchange(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Stores `v`."""
    raise _kernel_only("kern.atomic.exchange")


@_builtin("kern.atomic.compare_exchange")
def compare_exchange(
    view: _Any, index: _Any, expected: _Any, new: _Any, order: _Order = "relaxed", scope: _Scope = "device"
) -> _Any:
    """Stores `new` if the element has the bits of `expected`."""
    raise _kernel_only("kern.atomic.compare_exchange")


@_builtin("kern.atomic.update")
def update(
    view: _Any, index: _Any, fn: _Callable[[_Any], _Any], order: _Order = "relaxed", scope: _Scope = "device"
) -> _Any:
    """Stores `fn(old)`. It calls `fn` again if another thread changed the element meanwhile."""
    raise _kernel_only("kern.atomic.update")


@_builtin("kern.atomic.load")
def load(view: _Any, index: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> _Any:
    """Only reads."""
    raise _kernel_only("kern.atomic.load")


@_builtin("kern.atomic.store")
def store(view: _Any, index: _Any, v: _Any, order: _Order = "relaxed", scope: _Scope = "device") -> None:
    """Only writes."""
    raise _kernel_only("kern.atomic.store")
