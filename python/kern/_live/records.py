"""Objects as records. Only the attributes that some code names are read, so the others may hold anything."""

from __future__ import annotations

import ast
import dataclasses
import enum
import inspect
from types import FunctionType, ModuleType
from typing import Any

from .. import _native
from .._translate.expressions import Expressions
from .._translate.names import BUILTINS, Constant, Entity
from .._translate.text import Unsupported, Value
from . import classes, reader
from .trace import Place
from .values import Composite, Unusable, record


class Instance(Composite):
    def __init__(self, value: Any, place: Place) -> None:
        place.exact_type(value)
        self.names: set[str] = set()  # The variables and attributes by which code knows it.
        self._value, self._place = value, place
        place.trace.holders.append(self)
        self._class = classes.live_class(type(value), place.type())
        self._fields: dict[str, Entity | None] = {}
        self._absent: set[str] = set()  # Attributes whose absence is yet to be guarded.

    def member(self, name: str) -> Entity | None:
        field = self._field(name)
        if field is None and isinstance(self._value, ModuleType):
            raise Unsupported(_missing_from(self._value, name))
        return field

    def _field(self, name: str) -> Entity | None:
        if name not in self._fields:
            self._fields[name] = self._read(name)
        return self._fields[name]

    def build(self, code: Expressions) -> Value:
        value, trace = self._value, self._place.trace
        # Operators, `==` among them, may read any attribute, but can apply only to an object that is used whole.
        is_operand = "" in self.names or not trace.operands.isdisjoint(self.names | self._class.receivers)
        self._class.has_operands |= is_operand
        self._class.is_used = True
        names = sorted(trace.attributes)
        if self._class.is_named_tuple:
            names = value._fields
        elif isinstance(value, enum.Enum):
            names = ["name", "value", *names]
        elif dataclasses.is_dataclass(value):
            declared = [field.name for field in dataclasses.fields(value)]
            names = [*(name for name in declared if is_operand or name in trace.attributes), *names]
        fields = {name: field for name in names if (field := self._field(name))}
        for name in self._absent & trace.tested:
            self._place.attribute(name).same(_native.MISSING)
        self._absent -= trace.tested
        return record(code, self._class.symbol, fields)

    def _read(self, name: str) -> Entity | None:
        """None if the attribute is absent or the class supplies it."""
        value, place = self._value, self._place
        if self._class.is_named_tuple:
            index = value._fields.index(name) if name in value._fields else None
            return None if index is None else reader.read(value[index], place.item(index).called(name, self._of(name)))
        if self._is_the_classes(name):
            return None
        try:
            found = getattr(value, name)
        except AttributeError:
            self._absent.add(name)
            return None
        except Exception as error:
            place.attribute(name).same(_native.MISSING)
            return Unusable(f"reading `{self._of(name)}` raised {type(error).__name__}: {error}")
        return reader.read(found, place.attribute(name))

    def _of(self, name: str) -> str:
        return f"{self._place.label}.{name}"

    def _is_the_classes(self, name: str) -> bool:
        """Methods are. So are properties and constants, where values of the class can also be made in a kernel."""
        value = self._value
        shared = classes.declared(type(value), name)
        if isinstance(value, enum.Enum) and name in ("name", "value"):
            return False
        if self._class.is_value and isinstance(shared, property):
            return True
        is_constant = self._class.is_value and shared is not _native.MISSING and not inspect.isdatadescriptor(shared)
        if not (isinstance(shared, FunctionType) or (is_constant and classes.is_plain(shared))):
            return False
        if name in getattr(value, "__dict__", ()):
            return False
        if hasattr(value, "__dict__"):
            self._place.attribute("__dict__").entry(name).same(_native.MISSING)
        return True


def _missing_from(module: ModuleType, name: str) -> str:
    """The module's own message may say what to use, as kern's and NumPy's do."""
    plain, said = f"module {module.__name__!r} has no attribute {name!r}", ""
    try:
        getattr(module, name)
    except AttributeError as error:
        said = str(error).partition("\n")[0]
    if said != plain:
        return said
    import difflib  # Only a mistake needs it, and it takes a millisecond.

    close = difflib.get_close_matches(name, dir(module), 1)
    return f"the module `{module.__name__}` has no attribute `{name}`" + "".join(
        f"; did you mean `{c}`?" for c in close
    )


def instance(value: Any, place: Place) -> Instance:
    made = place.trace.once(value, place, lambda: Instance(value, place), place.run_time)
    made.names.add(place.name)
    return made


class _Dictionary(Composite):
    def __init__(self, fields: dict[str, Entity], class_symbol: str) -> None:
        self._fields, self._class_symbol = fields, class_symbol

    def build(self, code: Expressions) -> Value:
        return record(code, self._class_symbol, self._fields)


def dictionary(value: dict[Any, Any], place: Place) -> Entity:
    """A record whose fields are the keys."""
    items = dict(value)
    if not all(type(key) is str for key in items):
        raise Unsupported(f"`{place.label}` is a dict with keys that are not strings, which kernels cannot use")
    if any(isinstance(item, ModuleType) for item in items.values()):  # From there, all of a program can be reached.
        raise Unsupported(f"`{place.label}` is a dict that holds modules, which kernels cannot use")
    reader.take_room(place, len(items))
    place.exact_type(value)
    place.length(items)
    place.note(f"{len(items)} items")
    table = classes.live_class(dict, place.type())
    table.is_used = True
    fields = {key: reader.read(items[key], place.entry(key)) for key in sorted(items)}
    keys = Constant(ast.Tuple([*map(ast.Constant, fields)]), BUILTINS)
    return _Dictionary({**fields, "op.keys": keys}, table.symbol)
