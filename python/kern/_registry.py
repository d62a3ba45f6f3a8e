"""Names the host functions and classes that stand for built-ins of the kernel language."""

from collections.abc import Callable
from typing import Any, TypeVar

from ._errors import Error

_T = TypeVar("_T")

# By identity, since users' objects may be unhashable or equal to anything. Holding the object keeps its id taken.
names: dict[int, tuple[str, object]] = {}


def builtin(name: str) -> Callable[[_T], _T]:
    """Makes kernels know the object by a dotted name, such as `kern.sin`. It is shown and pickled by that name too."""

    def register(thing: Any) -> Any:
        thing.__module__, _, thing.__name__ = name.rpartition(".")
        thing.__qualname__ = thing.__name__
        names[id(thing)] = name, thing
        return thing

    return register


def kernel_only(name: str) -> Error:
    """What a built-in that has no meaning on the host raises there."""
    return Error(f"`{name}` works only inside a kernel, but plain Python called it")
