"""What the kernel language's own words mean on the host: constants, constraints, `typeof`, `unroll`, `local`, `asm`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from ._numbers import is_scalar, type_of
from ._registry import builtin, kernel_only
from ._struct import struct_class

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)


class ConstValue:
    """What `kern.const` returns."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"kern.const({self.value!r})"


@builtin("kern.const")
def const(value: object, /) -> Any:
    """Makes an argument of a launch a compile-time value. Each distinct one compiles the kernel again."""
    return value if isinstance(value, ConstValue) else ConstValue(value)


class _Kind(type):
    """The type of the constraints, which have no instances of their own."""

    kinds: str  # NumPy's letters for the types that meet it.

    def __instancecheck__(cls, x: Any) -> bool:
        return is_scalar(x) and type_of(x).kind in cls.kinds

    def __subclasscheck__(cls, other: type) -> bool:
        if isinstance(other, _Kind):
            return cls is other or (bool(other.kinds) and set(other.kinds) <= set(cls.kinds))
        return issubclass(other, int | float | np.number) and np.dtype(other).kind in cls.kinds

    def __call__(cls, *args: object, **kwargs: object) -> Any:
        instead = "`kern.const(value)` makes a constant" if cls is Const else "cast with a type, such as `kern.f32`"
        raise TypeError(f"`kern.{cls.__name__}` is for annotations and cannot be called; {instead}")


class _ViewKind(type):
    def __instancecheck__(cls, x: object) -> bool:
        from . import Array

        return isinstance(x, np.ndarray | Array)

    def __call__(cls, *args: object, **kwargs: object) -> Any:
        raise TypeError("`kern.View` is for annotations and cannot be called; pass an array")


if TYPE_CHECKING:
    # A checker cannot follow the classes below, so it is told what they accept.
    Integer: TypeAlias = int | np.integer[Any]
    Float: TypeAlias = float | np.floating[Any]
    Number: TypeAlias = Integer | Float
    Const: TypeAlias = Any

    class View(Protocol[_T_co]):
        """An array argument. `View[kern.f32]` constrains its elements."""

        @property
        def shape(self) -> tuple[int, ...]: ...
        @property
        def ndim(self) -> int: ...
        @property
        def size(self) -> int: ...
        @property
        def dtype(self) -> Any: ...
        @property
        def T(self) -> "View[_T_co]": ...
        def reshape(self, *shape: Any) -> "View[_T_co]": ...
        def view(self, dtype: Any, /) -> "View[Any]": ...
        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[Any]: ...
        def __getitem__(self, index: Any, /) -> Any: ...
        def __setitem__(self, index: Any, value: Any, /) -> None: ...

else:

    @builtin("kern.Number")
    class Number(metaclass=_Kind):
        """Any integer or float, but no bool: for annotations, a TypeVar's bound and `isinstance`."""

        kinds = "iuf"

    @builtin("kern.Integer")
    class Integer(Number):
        """Any signed or unsigned integer: for annotations, a TypeVar's bound and `isinstance`."""

        kinds = "iu"

    @builtin("kern.Float")
    class Float(Number):
        """Any float: for annotations, a TypeVar's bound and `isinstance`."""

        kinds = "f"

    @builtin("kern.Const")
    class Const(metaclass=_Kind):
        """Annotates a parameter whose value is known at compile time. Each distinct one compiles the kernel again."""

        kinds = ""

        def __class_getitem__(cls, _):
            """`Const[int]` tells the reader more, and means the same."""
            return cls

    @builtin("kern.View")
    class View(Generic[_T_co], metaclass=_ViewKind):
        """Any array: for annotations and `isinstance`. `View[kern.f32]` and `View[T]` constrain its elements."""

        def __class_getitem__(cls, element):
            if isinstance(element, tuple):
                raise TypeError("`kern.View[...]` takes only an element type; a kernel can test `a.ndim` for the rank")
            return super().__class_getitem__(element)


@builtin("kern.typeof")
def typeof(x: object, /) -> Any:
    """The type of a value, which is known at compile time. Calling it casts. Python's numbers give i64 and f64."""
    if isinstance(x, np.void):
        return struct_class(x.dtype) or x.dtype
    if isinstance(x, bool | np.bool):
        return bool
    return type_of(x).type if isinstance(x, int | float | np.integer | np.floating) else type(x)


@builtin("kern.unroll")
def unroll(items: Iterable[_T], /) -> Iterable[_T]:
    """`for j in kern.unroll(range(4))` compiles the body once for each item, so `j` is a compile-time value."""
    return items


@builtin("kern.local")
def local(shape: int | tuple[int, ...], dtype: "np.typing.DTypeLike") -> View[Any]:
    """A zeroed array of one thread. In a kernel, its shape must be known at compile time."""
    array: Any = np.zeros(shape, dtype)
    return array  # type: ignore[no-any-return]


@builtin("kern.asm")
def asm(text: str, constraints: str, result_type: type[_T], /, *args: object) -> _T:
    """Inline PTX, with LLVM's constraints and `$N`. For a `kern.remap` rule that has `device="cuda"`."""
    raise kernel_only("kern.asm")
