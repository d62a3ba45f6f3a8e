"""Live classes as `kern.class`. A table holds the operators, and the attributes that some code names."""

from __future__ import annotations

import dataclasses
import enum
from types import FunctionType
from typing import Any

import numpy as np

from .. import _native, _struct
from .._components import Components
from .._translate.expressions import Expressions
from .._translate.names import (
    BUILTINS,
    Class,
    Entity,
    Function,
    Object,
    Scaffolding,
    Type,
    giving,
    parse_function,
    refusing,
)
from .._translate.spellings import SPECIAL_METHODS
from .._translate.text import Value, quote_all, symbol
from . import dtypes, functions, reader
from .trace import Place
from .values import record

_HEAP_TYPE = 1 << 9
_DICT_METHODS = {"op.len": "lambda d: len(d['op.keys'])", "op.contains": "lambda d, key: key in d['op.keys']"}


def declared(cls: type, name: str) -> object:
    """The attribute as it stands in the class or a base, or MISSING."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), _native.MISSING)


def is_plain(shared: object) -> bool:
    """Whether an attribute of a class is the same through every instance."""
    return isinstance(shared, staticmethod | classmethod) or not hasattr(type(shared), "__get__")


def live_class(cls: type, place: Place) -> LiveClass:
    """The binding must already have settled which class the place holds."""
    if cls not in place.trace.classes:
        place.trace.classes[cls] = LiveClass(cls, place.called("", cls.__name__).constant()._replace(depth=0))
    return place.trace.classes[cls]


def class_value(cls: type, place: Place) -> Entity:
    if issubclass(cls, Components) and hasattr(cls, "dtype"):
        return Type(dtypes.type_text(place.trace, np.dtype(getattr(cls, "_struct", cls))))
    if issubclass(cls, np.void) and (owner := getattr(cls, "_struct", None)):
        return live_class(owner, Place(place.trace, place.trace.binding.fixed(owner), place.label))
    if issubclass(cls, np.number) and cls in np.sctypeDict.values():
        return Type(dtypes.type_text(place.trace, np.dtype(cls)))
    return live_class(cls, place)


def _is_written(function: object) -> bool:
    """Whether it is a function of the user's, and not one that `dataclass`, `namedtuple`, `enum` or kern supplied."""
    if not isinstance(function, FunctionType):
        return False
    code = function.__code__
    return "__create_fn__" not in code.co_qualname and function.__module__ not in ("enum", Components.__module__)


class LiveClass(Object):
    def __init__(self, cls: Any, place: Place) -> None:
        self.symbol = place.trace.reserve(cls.__name__)
        self.is_struct = _struct.is_struct(cls)
        self.is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
        # Its instances are told apart by their fields alone.
        self.is_used = self.has_operands = self.is_struct or issubclass(cls, Components)
        self.is_value = (
            self.is_used or self.is_named_tuple or issubclass(cls, enum.Enum) or dataclasses.is_dataclass(cls)
        )
        self.receivers: set[str] = set()  # What its methods call their first parameter.
        self._is_named = False  # Whether code has the class itself as a value.
        self._is_watched = False
        self._cls, self._place = cls, place
        place.trace.holders.append(self)
        self._members: dict[str, Entity] = {}
        self._table = Class(self.symbol)
        for name, text in _DICT_METHODS.items() if cls is dict else ():
            self._table.methods[name] = Function(name, parse_function(text), BUILTINS)
        self._done: set[str] = set()

    def emit(self, code: Expressions) -> Value:
        self._is_named = self.is_used = self.has_operands = True
        text = dtypes.type_text(self._place.trace, self._cls.dtype) if self.is_struct else symbol(self.symbol)
        return code.out.op("literal", text)

    def member(self, name: str) -> Entity | None:
        if name not in self._members:
            value = getattr(self._cls, name, _native.MISSING)
            if value is _native.MISSING:
                return None
            self._members[name] = reader.read(value, self._place.attribute(name))
        return self._members[name]

    def write(self) -> None:
        """Brings the table up to date with the code that has been translated."""
        trace, table = self._place.trace, self._table
        if not self.is_used:
            return
        for name in [*sorted(trace.attributes), *(SPECIAL_METHODS if self.has_operands else ())]:
            if name not in self._done and self._add(name):
                self._done.add(name)
        if self.has_operands and not self._is_watched:
            self._is_watched = True
            self._guard_absent_operators()
        if self._is_named and "__init__" not in self._done:
            self._done.add("__init__")
            self._add_constructor()
        table.attributes |= dict.fromkeys(self._traits())
        if issubclass(self._cls, enum.Enum) and issubclass(self._cls, int | float | str | enum.Flag):
            table.attributes["stands_for"] = '"value"'
        ancestors = [trace.classes[base] for base in self._cls.__mro__[1:] if base in trace.classes]
        if bases := [symbol(ancestor.symbol) for ancestor in ancestors if ancestor.is_used]:
            table.attributes["bases"] = f"[{', '.join(bases)}]"
        trace.add_class(table)

    def _guard_absent_operators(self) -> None:
        """One that is added later, such as `__iadd__`, can change the meaning of code that compiles without it."""
        for position, base in enumerate(self._cls.__mro__):
            if base.__flags__ & _HEAP_TYPE and base.__module__.partition(".")[0] not in ("enum", "kern", "typing"):
                (self._place.attribute("__mro__").item(position) if position else self._place).length(vars(base))

    def _traits(self) -> list[str]:
        cls = self._cls
        if issubclass(cls, Components):
            return ["elementwise"]
        if self.is_named_tuple:
            return ["tuple", "frozen"]
        if issubclass(cls, enum.Enum):
            return ["enumeration", "frozen"]
        if dataclasses.is_dataclass(cls) and not self.is_struct:
            options = cls.__dataclass_params__  # type: ignore[union-attr]
            compares = options.eq and all(field.compare for field in dataclasses.fields(cls))
            return ["equatable"] * compares + ["frozen"] * options.frozen
        return ["frozen"] * (cls is dict)

    def _add(self, name: str) -> bool:
        """False if the attribute may yet be needed."""
        table, shared = self._table, declared(self._cls, name)
        if self.is_struct and name in self._cls.dtype.names:
            return True
        if name.startswith("super("):
            self._add_inherited(name)
            return True
        if isinstance(shared, FunctionType):
            if _is_written(shared):
                method = self._method(shared, self._place.attribute(name))
                table.methods |= dict.fromkeys({SPECIAL_METHODS.get(name, name), name}, method)
            return True
        if not (self.is_value or self._is_named):
            return False  # An instance from the host brings its own.
        if isinstance(shared, property):
            for kind, functions_ in (("fget", table.getters), ("fset", table.setters)):
                if isinstance(part := getattr(shared, kind), FunctionType):
                    functions_[name] = self._method(part, self._place.attribute(name).attribute(kind))
        elif shared is not _native.MISSING and name not in SPECIAL_METHODS:
            is_member = name in getattr(self._cls, "__members__", ())
            if (is_member or is_plain(shared)) and (value := self.member(name)):
                table.members[name] = giving(f"{self._cls.__name__}.{name}", value)
        return True

    def _add_inherited(self, key: str) -> None:
        trace, name, order = self._place.trace, key.rpartition(".")[2], self._cls.__mro__
        keys = [f"super({base.__module__}.{base.__qualname__}).{name}" for base in order]
        later = order[keys.index(key) + 1 :] if key in keys else ()
        base = next((base for base in later if name in vars(base)), None)
        if base is object and name == "__init__":
            self._table.methods[key] = Function(name, parse_function("lambda self: None"), BUILTINS)
        elif base and isinstance(method := vars(base)[name], FunctionType):
            place = Place(trace, trace.binding.fixed(base), base.__name__).attribute(name)
            self._table.methods[key] = self._method(method, place)

    def _method(self, value: FunctionType, place: Place) -> Function:
        self.receivers.update(value.__code__.co_varnames[:1])
        return functions.function(value, place)

    def _add_constructor(self) -> None:
        cls, table, name = self._cls, self._table, self._cls.__name__
        initializer, defaults = declared(cls, "__init__"), {}
        if self.is_struct:
            defaults = _struct.defaults(cls)
        elif self.is_named_tuple and not any(
            "__new__" in vars(b) and "_fields" not in vars(b) for b in cls.__mro__[:-2]
        ):
            table.attributes["fields"], defaults = quote_all(cls._fields), cls._field_defaults
        elif issubclass(cls, enum.Enum) or isinstance(declared(cls, "__new__"), staticmethod):
            table.constructor = refusing(name, f"a kernel cannot call the class `{name}`")
        elif isinstance(initializer, FunctionType) and _is_written(initializer):
            table.constructor = self._constructor(self._method(initializer, self._place.attribute("__init__")))
        elif dataclasses.is_dataclass(cls) and _only_stores(cls):
            fields = dataclasses.fields(cls)
            table.attributes["fields"] = quote_all(field.name for field in fields)
            defaults = {field.name: field.default for field in fields if field.default is not dataclasses.MISSING}
        elif initializer is object.__init__ and declared(cls, "__new__") is object.__new__:
            table.attributes["fields"] = "[]"
        else:
            cause = "it must be a struct, a named tuple, a dataclass that only stores its arguments, or have `__init__`"
            table.constructor = refusing(name, f"a kernel cannot call the class `{name}`: {cause}")
        for field, value in defaults.items():
            value = _plain(value) if self.is_struct else value
            place = Place(self._place.trace, self._place.trace.binding.fixed(value), f"{name}.{field}")
            table.defaults[field] = giving(f"{name}.{field}", reader.read(value, place))

    def _constructor(self, initializer: Function) -> Function:
        """Takes what the initializer does, and has it fill an empty record."""
        arguments = initializer.node.args
        if initializer.refusal or arguments.posonlyargs or not arguments.args:
            return refusing(initializer.name, initializer.refusal or "this `__init__` is not supported in a kernel")
        passed = [one.arg for one in arguments.args[1:]] + [f"*{one.arg}" for one in [arguments.vararg] if one]
        named = [one.arg for one in arguments.kwonlyargs]
        parameters = ", ".join([*passed, *["*"] * bool(named and not arguments.vararg), *named])
        call = ", ".join(["_made", *passed, *(f"{name}={name}" for name in named)])
        node = parse_function(f"def new({parameters}):\n _made = _empty\n _fill({call})\n return _made")
        names = Scaffolding(_empty=_Empty(self.symbol), _fill=initializer)
        return Function(self._cls.__name__, node, names, defaults=initializer.defaults)


class _Empty(Object):
    def __init__(self, class_symbol: str) -> None:
        self._class_symbol = class_symbol

    def emit(self, code: Expressions) -> Value:
        return record(code, self._class_symbol, {})


def _only_stores(cls: Any) -> bool:
    simple = all(field.init and field.default_factory is dataclasses.MISSING for field in dataclasses.fields(cls))
    taken = cls.__init__.__code__.co_varnames[1:] if cls.__dataclass_params__.init else ()
    names = tuple(field.name for field in dataclasses.fields(cls))
    return simple and taken[: len(names)] == names and not hasattr(cls, "__post_init__")


def _plain(value: Any) -> object:
    """A struct's default, with fixed arrays as tuples."""
    return tuple(map(_plain, value)) if isinstance(value, np.ndarray) else value
