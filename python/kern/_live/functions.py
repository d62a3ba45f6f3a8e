"""Live functions: their code, and the cells, globals and defaults that it names."""

from __future__ import annotations

import builtins
import functools
import inspect
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .. import _annotations, _native, _source
from .._errors import CompileError
from .._translate import scopes
from .._translate.constraints import CLASSES
from .._translate.expressions import Expressions
from .._translate.names import Constraint, Entity, Function, Object, Scaffolding, Type, parse_function, refusing
from .._translate.text import Unsupported, Value
from . import dtypes, reader
from .trace import Place, Trace
from .values import Closure, Items

_MOST_FUNCTIONS = 1000  # A call of some large library by mistake must fail soon.
_HOST_MODULES = {f"kern._{name}" for name in ("arrays", "cache", "devices", "kernel", "remap", "source", "struct")}


class Scope:
    """The `Namespace` of one function object."""

    def __init__(self, function: FunctionType, place: Place, file: str) -> None:
        self.file = file
        self._function = function
        self._place = place._replace(depth=0)
        place.trace.holders.append(self)
        self._found: dict[str, Entity] = {}

    def lookup(self, name: str) -> Entity:
        if name not in self._found:
            free = self._function.__code__.co_freevars
            self._found[name] = self._cell(name, free.index(name)) if name in free else self._global(name)
        return self._found[name]

    def _cell(self, name: str, index: int) -> Entity:
        try:
            value = (self._function.__closure__ or ())[index].cell_contents
        except ValueError:
            raise Unsupported(f"the variable `{name}` has no value yet") from None
        return reader.read(value, self._place.cell(index).called(name))

    def _global(self, name: str) -> Entity:
        for attribute in ("__globals__", "__builtins__"):
            shared = _globals(getattr(self._function, attribute), self._place.attribute(attribute).constant())
            if entity := shared.find(name):
                return entity
        raise Unsupported(f"the name `{name}` is not defined")


class _Globals:
    """The functions of one module share these, so a name is guarded once, and an array is passed once."""

    def __init__(self, names: dict[str, object], place: Place) -> None:
        self._names, self._place = names, place
        place.trace.holders.append(self)
        self._found: dict[str, Entity | None] = {}

    def find(self, name: str) -> Entity | None:
        if name not in self._found:
            value, place = self._names.get(name, _native.MISSING), self._place.entry(name).called(name)
            if value is _native.MISSING:
                place.same(value)
            self._found[name] = None if value is _native.MISSING else reader.read(value, place)
        return self._found[name]


def _globals(names: dict[str, object], place: Place) -> _Globals:
    return place.trace.once(names, place, lambda: _Globals(names, place))


def function(value: FunctionType, place: Place) -> Function:
    """It is known by its code and what that reads, so that a new closure of equal content is the same function."""
    # What stands at the top of a module is the same for every call, whichever way it is reached.
    is_fixed = place.depth > 0 and "<" not in value.__code__.co_qualname
    place = place if place.trace.passes_captures and not is_fixed else place.constant()
    return place.trace.once(value, place, lambda: _function(value, place))


def _function(value: FunctionType, place: Place) -> Function:
    trace, code = place.trace, value.__code__
    place.exact_type(value)
    place.attribute("__code__").same(code)
    place.note(f"{code.co_qualname} of line {code.co_firstlineno}")
    twins = trace.functions.setdefault(id(code), [])  # Each has its own symbol, so `is` tells them apart.
    for twin in twins:
        trace.binding.distinct(place.register, twin)
    twins.append(place.register)
    if id(value) in trace.rules:
        place.same(value)
    for subject, _ in trace.rules.values():
        if subject is not value and isinstance(subject, FunctionType) and subject.__code__ is code:
            trace.binding.not_same(place.register, subject)
    try:
        home = getattr(inspect.unwrap(value), "__globals__", {}).get("__name__")
        if home in _HOST_MODULES or value.__module__ == "kern":
            raise CompileError(f"`{value.__qualname__}` runs only on the host; a kernel's own arrays are `kern.local`")
        if len(trace.functions) > _MOST_FUNCTIONS:
            raise CompileError(f"the kernel names more than {_MOST_FUNCTIONS} functions, `{code.co_name}` among them")
        node, file, _ = _source.find(code, value.__globals__)
    except CompileError as error:
        made = refusing(code.co_name, error.cause)
    else:
        defaults = {name: _Default(*default) for name, default in defaults_of(value, place).items()}
        constraints = _constraints(value, place, node)
        made = Function(code.co_name, node, Scope(value, place, file), defaults=defaults, constraints=constraints)
    trace.note_subject(made, id(value))
    return made


def defaults_of(value: FunctionType, place: Place) -> dict[str, tuple[object, Place]]:
    """The default of each parameter that has one, and its place."""
    code, found = value.__code__, {}
    if (last := value.__defaults__) is not None:
        place.attribute("__defaults__").length(last)
        for name, index in zip(code.co_varnames[: code.co_argcount][::-1], range(len(last))[::-1], strict=False):
            found[name] = last[index], place.attribute("__defaults__").item(index).called(name)
    for name, default in (value.__kwdefaults__ or {}).items():
        found[name] = default, place.attribute("__kwdefaults__").entry(name).called(name)
    return found


class _Default(Object):
    """It is read when it is needed, which for a kernel's own default is never: that is passed as an argument."""

    def __init__(self, value: object, place: Place) -> None:
        self._read = functools.cache(lambda: reader.read(value, place._replace(name="")))

    def emit(self, code: Expressions) -> Value:
        return code.entity(self._read())


def _constraints(value: FunctionType, place: Place, node: scopes.FunctionNode) -> dict[str, Constraint]:
    annotated = {one.arg: one.annotation for one in scopes.parameter_nodes(node) if one.annotation}
    if not annotated:
        return {}
    if "<locals>" in value.__code__.co_qualname:
        # Closures of one code can differ in their annotations, if those name variables.
        named = scopes.names_used(annotated.values())
        if any(name not in value.__globals__ and not hasattr(builtins, name) for name in named):
            place.same(value)
    found = {}
    for name, wanted in _annotations.constraints(value).items():
        if name in annotated and name != (node.args.vararg and node.args.vararg.arg):
            types = tuple(_alternative(place.trace, one) for one in wanted.types)
            variable = wanted.variable.__name__ if wanted.variable else None
            found[name] = Constraint(wanted.text, wanted.const, wanted.view, types, variable, wanted.optional)
    return found


def _alternative(trace: Trace, wanted: Any) -> str | Type:
    return Type(dtypes.type_text(trace, wanted)) if isinstance(wanted, np.dtype) else CLASSES[f"kern.{wanted.__name__}"]


def opaque(value: Any, place: Place) -> Function:
    """A function that is not written in Python. Only a rule can give it a meaning."""
    name = getattr(value, "__name__", type(value).__name__)
    if id(value) in place.trace.rules:
        place.same(value)
    place.exact_type(value)
    place.note(name)
    why = f"`{name}` has no Python source, so a kernel cannot call it; give it a definition with `kern.remap`"
    made = place.trace.once(value, place, lambda: refusing(name, why))
    place.trace.note_subject(made, id(value))
    return made


def method(value: MethodType, place: Place) -> Entity:
    place.exact_type(value)
    callee = reader.read(value.__func__, place.attribute("__func__").constant())
    owner = reader.read(value.__self__, place.attribute("__self__").called("self", place.label))
    return _bound(place.trace, callee, [owner], {})


def partial(value: functools.partial[Any], place: Place) -> Entity:
    place.exact_type(value)
    place = place if place.trace.passes_captures else place.constant()
    first, keywords = place.attribute("args"), place.attribute("keywords")
    first.length(value.args)
    keywords.length(value.keywords)
    return _bound(
        place.trace,
        reader.read(value.func, place.attribute("func")),
        [reader.read(item, first.item(index)) for index, item in enumerate(value.args)],
        {name: reader.read(item, keywords.entry(name)) for name, item in value.keywords.items()},
    )


def _bound(trace: Trace, callee: Entity, first: list[Entity], keywords: dict[str, Entity]) -> Entity:
    # A rule's replacement gets none of a closure's arguments.
    if isinstance(callee, Function) and callee not in trace.subjects and not keywords:
        return Closure(callee, first)
    if not all(name.isidentifier() for name in keywords):
        raise Unsupported("the keywords of a `functools.partial` must be names")
    named = "".join(f", {name}={name}" for name in keywords)
    node = parse_function(f"lambda *_rest{named}: _callee(*_first, *_rest{named})")
    return Function("partial", node, Scaffolding(_callee=callee, _first=Items(first)), defaults=keywords)


def as_function(callee: Entity) -> Function:
    if isinstance(callee, Function):
        return callee
    return Function("call", parse_function("lambda *arguments: callee(*arguments)"), Scaffolding(callee=callee))
