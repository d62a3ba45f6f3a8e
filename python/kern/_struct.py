"""`@kern.struct`: classes with C's layout, whose values are NumPy's structured scalars.

The user's class stays as it is written. Its values belong to a hidden subclass that is also an `np.void`, and that is
the scalar type of its dtype. So NumPy stores them without help, gives them back from arrays, and carries the class
wherever it carries the dtype.
"""

import copyreg
import inspect
import operator
import os
import sys
import typing
import weakref
from collections.abc import Iterator
from types import FrameType, FunctionType, GenericAlias
from typing import Any, ClassVar, Generic, Literal, TypeVar, TypeVarTuple, dataclass_transform

import numpy as np

from ._errors import CompileError, Frame, public, unburied
from ._numbers import cast, is_scalar, is_scalar_type, short_name

_T = TypeVar("_T")
_Shape = TypeVarTuple("_Shape")


@public
class FixedArray(Generic[_T, *_Shape]):
    """Annotates a field that is an array: `FixedArray[kern.f32, 3]`, or `FixedArray[kern.f32, Literal[3]]` for mypy."""

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)

    if typing.TYPE_CHECKING:

        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[Any]: ...
        def __getitem__(self, index: Any, /) -> Any: ...
        def __setitem__(self, index: Any, value: Any, /) -> None: ...


class _Value(np.void):  # type: ignore[misc]
    """What every struct's values can do, unless its class says otherwise."""

    __slots__ = ()
    __array_ufunc__ = None  # So that `f32(2) * point` reaches `__rmul__`.
    __hash__ = None  # type: ignore[assignment]
    _struct: ClassVar[Any]

    def __iter__(self) -> Iterator[Any]:
        return (_field(self, name) for name in self._struct.dtype.names)

    def __setattr__(self, name: str, value: object) -> None:
        if not hasattr(getattr(type(self), name, None), "__set__"):
            raise AttributeError(f"the struct `{self._struct.__name__}` has no field `{name}`")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, np.ndarray) and other.dtype.names:
            return np.asarray(self) == other
        if not isinstance(other, _Value) or other._struct is not self._struct:
            return NotImplemented
        return bool(np.asarray(self) == np.asarray(other))

    def __ne__(self, other: object) -> Any:
        equal = self == other
        return ~equal if isinstance(equal, np.ndarray) else not equal

    def __repr__(self) -> str:
        fields = (f"{name}={_show(_field(self, name))}" for name in self._struct.dtype.names)
        return f"{self._struct.__name__}({', '.join(fields)})"

    def __str__(self) -> str:
        return repr(self)

    def __format__(self, specification: str) -> str:
        return format(str(self), specification)

    def __bool__(self) -> bool:
        return True

    def copy(self) -> Any:  # type: ignore[override]
        """A value of its own. In plain Python, assignment only gives another name."""
        return self._struct(*_Value.__iter__(self))

    def __copy__(self) -> Any:
        return _Value.copy(self)

    def __deepcopy__(self, memo: object) -> Any:
        return _Value.copy(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._struct, tuple(_Value.__iter__(self))


class _Portable(type):
    """Of the hidden classes. Dask pickles a dtype by the name of its class, which a worker's copy does not have."""

    _token: bytes


# The hidden classes that were defined in this process, and the copies of others that have arrived.
_by_token: weakref.WeakValueDictionary[bytes, type] = weakref.WeakValueDictionary()


def _reduce_class(value_type: Any) -> Any:
    from . import _pickling

    if _pickling.has_name(value_type):
        return value_type.__qualname__
    return _find_class, (value_type._token, _pickling.dumps(value_type))


def _find_class(token: bytes, payload: bytes) -> Any:
    from . import _pickling

    return _by_token.get(token) or _by_token.setdefault(token, _pickling.loads(payload))


copyreg.pickle(_Portable, _reduce_class)


def _decline(self: object, *others: object) -> Any:
    return NotImplemented


# NumPy's own operators would hand the other operand an array, where Python would try its reflected method.
for _name in "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor".split():  # noqa: SIM905
    setattr(_Value, f"__{_name}__", _decline)
    setattr(_Value, f"__r{_name}__", _decline)
for _name in ("lt", "le", "gt", "ge"):
    setattr(_Value, f"__{_name}__", _decline)


def _field(value: Any, name: str) -> Any:
    return np.void.__getitem__(value, name)


def _show(value: Any) -> str:
    return f"[{', '.join(map(_show, value))}]" if isinstance(value, np.ndarray) else str(value)


def is_struct(thing: object) -> bool:
    """Whether it is a class that `@kern.struct` made."""
    return isinstance(thing, type) and "_Value" in vars(thing)


def struct_class(dtype: np.dtype[Any]) -> type | None:
    """The struct whose values the dtype describes, if it has one."""
    return dtype.type._struct if issubclass(dtype.type, _Value) and dtype.names else None


def defaults(cls: type) -> dict[str, Any]:
    """The default of each field that has one, in the field's type."""
    fields = inspect.signature(cls).parameters.values()
    return {field.name: field.default for field in fields if field.default is not field.empty}


def describe(dtype: np.dtype[Any]) -> str:
    """A type as users write it."""
    if dtype.subdtype:
        return f"FixedArray[{describe(dtype.base)}, {', '.join(map(str, dtype.shape))}]"
    if cls := struct_class(dtype):
        return cls.__name__
    return short_name(dtype) if is_scalar_type(dtype) else str(dtype)


def convert(value: Any, dtype: np.dtype[Any], what: str) -> Any:
    """The value as a kernel would store it in a field of the type."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if dtype.subdtype:
        item = np.dtype((dtype.base, dtype.shape[1:]))
        if is_scalar(value) or isinstance(value, np.void):
            value = [value] * dtype.shape[0]
        if isinstance(value, tuple | list | np.ndarray):
            if len(value) != dtype.shape[0]:
                raise ValueError(f"{what} takes {dtype.shape[0]} items, but got {len(value)}")
            return np.array([convert(part, item, what) for part in value], dtype.base)
    elif dtype.names:
        alike = isinstance(value, np.void) and value.dtype.names == dtype.names
        if alike and len({struct_class(value.dtype), struct_class(dtype)} - {None}) < 2:
            value = tuple(_field(value, name) for name in dtype.names)
        if isinstance(value, tuple) and len(value) == len(dtype.names):
            # Padding is zero, so that equal values have equal bytes.
            record = np.zeros((), dtype)
            for name, part in zip(dtype.names, value, strict=True):
                record[name] = convert(part, dtype[name], f"{what}.{name}")
            return record[()]
    elif is_scalar(value):
        return cast(value, dtype)
    raise TypeError(f"{what} has the type {describe(dtype)}, and cannot take a value of type {type(value).__name__}")


def _property(owner: str, name: str, dtype: np.dtype[Any]) -> property:
    def store(self: Any, value: object) -> None:
        np.void.__setitem__(self, name, convert(value, dtype, f"{owner}.{name}"))

    return property(lambda self: _field(self, name), store)


def _is_storable(dtype: np.dtype[Any]) -> bool:
    if dtype.subdtype:
        return dtype.itemsize > 0 and _is_storable(dtype.base)
    if dtype.names:
        return all(_is_storable(dtype[name]) for name in dtype.names)
    return is_scalar_type(dtype) and dtype.isnative


def _field_type(annotation: Any) -> np.dtype[Any]:
    """Raises ValueError, with the rest of a sentence about the field."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _field_type(arguments[0])
    if origin is FixedArray:
        shape = [typing.get_args(n)[0] if typing.get_origin(n) is Literal else n for n in arguments[1:]]
        shape = list(shape[0]) if len(shape) == 1 and isinstance(shape[0], tuple) else shape
        if not shape or not all(isinstance(n, int | np.integer) and n > 0 for n in shape):
            raise ValueError("needs a type and then positive extents, as in `kern.FixedArray[kern.f32, 3]`")
        item = _field_type(arguments[0])
        return np.dtype((item.base, (*map(operator.index, shape), *item.shape)))
    number = isinstance(annotation, type) and (annotation in (bool, int, float) or annotation in np.sctypeDict.values())
    if (number or is_struct(annotation) or isinstance(annotation, np.dtype)) and _is_storable(np.dtype(annotation)):
        dtype: np.dtype[Any] = np.dtype(annotation)
        return dtype
    raise ValueError(
        f"cannot have the type `{inspect.formatannotation(annotation)}`. A field is a number type, `bool`, a struct "
        "or a `kern.FixedArray[TYPE, LENGTH]`; a dataclass or a named tuple can hold arrays and other values"
    )


def annotations_of(thing: type | FunctionType) -> dict[str, Any]:
    """Quoted ones stay text. So do those that name something undefined, where Python evaluates them late."""
    if sys.version_info >= (3, 14):
        import annotationlib

        found = annotationlib.get_annotations(thing, format=annotationlib.Format.FORWARDREF)
        return {name: getattr(value, "__forward_arg__", value) for name, value in found.items()}
    return inspect.get_annotations(thing) if isinstance(thing, type) else thing.__annotations__


def _fields(cls: type, caller: FrameType) -> dict[str, np.dtype[Any]]:
    """Raises ValueError, with the rest of a sentence about the class."""
    if inherited := [base for base in cls.__mro__[1:] if annotations_of(base)]:
        raise ValueError(f"cannot inherit the fields of `{inherited[0].__name__}`; a base class may have only methods")
    if hasattr(cls, "__dataclass_fields__"):
        raise ValueError("cannot also be a dataclass; `@kern.struct` gives it a constructor, `==` and `repr`")
    for name in ("__init__", "__new__", "__post_init__", "__slots__", "__setattr__", "dtype"):
        if any(name in vars(base) for base in cls.__mro__[:-1] if base is not Generic) or name in annotations_of(cls):
            reason = "is its NumPy type" if name == "dtype" else "would change how it is built from its fields"
            raise ValueError(f"cannot define `{name}`, which {reason}")
    fields = {}
    for name, annotation in annotations_of(cls).items():
        try:
            while isinstance(annotation, str):
                annotation = eval(annotation, caller.f_globals, dict(caller.f_locals))
        except Exception as error:
            raise ValueError(f"has a field `{name}` whose type `{annotation}` cannot be evaluated: {error}") from None
        if ClassVar in (annotation, typing.get_origin(annotation)):
            continue
        try:
            if name.startswith("__") or name in ("_struct", "_Value", "_token"):
                raise ValueError("has a reserved name")
            fields[name] = _field_type(annotation)
        except ValueError as error:
            raise ValueError(f"has a field `{name}` that {error}") from None
    if not fields:
        raise ValueError("has no fields; declare each with an annotation, as in `x: kern.f32`")
    return fields


def _signature(cls: type, fields: dict[str, np.dtype[Any]]) -> inspect.Signature:
    parameters: list[inspect.Parameter] = []
    for name, dtype in fields.items():
        default = inspect.Parameter.empty
        if name in vars(cls):
            try:
                default = convert(vars(cls)[name], dtype, f"{cls.__name__}.{name}")
            except (TypeError, ValueError) as error:
                raise ValueError(f"has a wrong default: {error}") from None
        elif parameters and parameters[-1].default is not default:
            raise ValueError(f"needs a default for `{name}`, since the field before it has one")
        parameters.append(inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default))
    return inspect.Signature(parameters)


def define(cls: Any, fields: dict[str, np.dtype[Any]], signature: inspect.Signature) -> None:
    members = {name: _property(cls.__name__, name, dtype) for name, dtype in fields.items()}
    identity = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}._Value", "__doc__": cls.__doc__}
    # An element of a packed or byte-swapped array has its array's dtype, not that of the class.
    own = {"_struct": cls, "dtype": vars(np.generic)["dtype"], "__slots__": (), "_token": os.urandom(16)}
    metaclass: Any = _Portable if type(cls) is type else type(cls)
    value_type = metaclass(cls.__name__, (cls, _Value), {**members, **identity, **own})
    _by_token[value_type._token] = value_type
    layout = np.dtype(list(fields.items()), align=True)
    dtype: Any = np.dtype((value_type, layout))
    dtype.__setstate__(layout.__reduce__()[2])  # The line above loses the alignment, which enclosing structs need.

    def construct(_: type, /, *args: object, **kwargs: object) -> Any:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{cls.__name__}({', '.join(fields)}): {error}") from None
        bound.apply_defaults()
        return convert(bound.args, dtype, cls.__name__)

    def refuse_subclass(subclass: type, /, **_: object) -> None:
        if _Value in subclass.__bases__:  # cloudpickle is making the hidden class again.
            return
        caller = sys._getframe(1)
        cause = f"`{subclass.__name__}` cannot inherit from the struct `{cls.__name__}`; give it a field of that type"
        raise CompileError(cause, [Frame(caller.f_code.co_filename, caller.f_lineno)])

    cls.__init_subclass__ = classmethod(refuse_subclass)
    cls.dtype, cls._Value, cls.__signature__, cls.__new__ = dtype, value_type, signature, staticmethod(construct)
    cls.__match_args__ = tuple(fields)  # type: ignore[misc]


@public
@dataclass_transform()
@unburied
def struct(cls: type[_T], /) -> type[_T]:
    """Makes a class of annotated fields a value type with C's layout. `cls.dtype` is its NumPy dtype."""
    caller = sys._getframe(2)
    try:
        if not isinstance(cls, type):
            raise ValueError("must be a class")
        fields = _fields(cls, caller)
        signature = _signature(cls, fields)
    except ValueError as error:
        place = Frame(caller.f_code.co_filename, caller.f_lineno)
        raise CompileError(f"the struct `{getattr(cls, '__name__', cls)}` {error}", [place]) from None
    define(cls, fields, signature)
    return cls
