"""Writes the module for one call: a kernel that takes numbers and views, builds the arguments, and calls the user's."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from .. import _annotations, _native, _source
from .._compiled import Input
from .._errors import CompileError, LaunchError
from .._remap import Rules
from .._traceback import Frame
from .._translate import module
from .._translate.names import Entity, External, Function
from .._translate.text import NOWHERE, Location, TranslateError, Value, quote, quote_all, symbol
from . import reader
from .dtypes import type_text
from .functions import as_function, defaults_of
from .trace import Place, Trace
from .values import Entry, Items, Unusable


class Launch(NamedTuple):
    """A call, and what else decides its code."""

    name: str
    function: Any
    args: Sequence[Any]  # With the function first, if that is an argument.
    kwargs: Mapping[str, Any]
    rank: int  # 0 for a program.
    group: tuple[int, ...] | None  # The shape of a group, if the kernel has no index.
    options: module.Options
    is_method: bool = False
    is_loop_body: bool = False  # The function is the first argument, and the numbers that it captures are passed.
    has_callbacks: bool = False  # The same holds for any argument that is a function.

    @property
    def has_index(self) -> bool:
        return self.group is None and self.rank > 0


class Translation(NamedTuple):
    source: str
    arrays: list[object]
    facts: dict[str, str]
    structs: dict[str, np.dtype[Any]]  # By their text.
    inputs: tuple[list[str], list[Input]]  # The names of the arguments, and what is passed.


class _Given(NamedTuple):
    value: Any
    place: Place


_INDEX = _Given(None, None)  # type: ignore[arg-type]


def translate(launch: Launch, binding: _native.Binding, rules: Rules) -> Translation:
    """The module has an instance with the kernel's name. The binding gets every step but the last."""
    with contextlib.closing(Trace(binding, rules, launch.is_loop_body or launch.has_callbacks)) as trace:
        return _translate(trace, launch)


def _translate(trace: Trace, launch: Launch) -> Translation:
    callee, positional, keywords = _read_call(trace, launch)
    kernel, with_rules = trace.reserve(launch.name), 0
    try:
        # Code names attributes, which may hold functions, whose code names more.
        state: object = None
        while state != (state := _progress(trace)):
            trace.finish()
            body = _body(trace, callee, positional, keywords)
            for subject, key in [*trace.subjects.items()][with_rules:]:
                with_rules += 1
                _add_rules(trace, subject, key)
            for table in [*trace.classes.values()]:
                table.write()
    except TranslateError as error:
        raise CompileError(error.cause, [Frame(*error.place)] if isinstance(error.place, Location) else []) from None
    source = "".join([*trace.finish().values(), _kernel(trace, launch, kernel, body)])
    return Translation(
        source,
        trace.arrays,
        {"the number of axes": str(launch.rank), **trace.facts},
        trace.structs,
        (trace.argument_names, trace.inputs),
    )


def _progress(trace: Trace) -> object:
    used = [(table.is_used, table.has_operands, len(table.receivers)) for table in trace.classes.values()]
    grown = trace.finish(), trace.attributes, trace.tested, trace.operands, trace.provided, trace.subjects
    return [*map(len, grown)], used, trace.values_read


def _add_rules(trace: Trace, subject: Function, key: int | str) -> None:
    for rule in trace.rules[key].rules:
        place = Place(trace, trace.binding.fixed(rule.replacement), f"the replacement of {subject.name}")
        entity = reader.read(rule.replacement, place)
        replacement = trace.builtin(entity.name) if isinstance(entity, External) else as_function(entity)
        types = tuple(type_text(trace, dtype) for dtype in rule.types)
        trace.add_rule(module.Rule(subject, replacement, NOWHERE, types, rule.device, rule.since, rule.needs))


def _read_call(trace: Trace, launch: Launch) -> tuple[Entity, list[Entity | None], dict[str, Entity]]:
    """The function, and its arguments. None stands for the index."""
    binding, function = trace.binding, launch.function

    def given(key: int | str, value: object) -> _Given:
        return _Given(value, Place(trace, binding.argument(key), f"argument {key}", run_time=True, path=(str(key),)))

    args = [given(*argument) for argument in enumerate(launch.args)]
    kwargs = {name: given(name, value) for name, value in launch.kwargs.items()}
    place = args.pop(0).place if launch.is_loop_body else Place(trace, binding.kernel(), "").attribute("function")
    place = place.called("", launch.name)
    if launch.has_index:
        args.insert(int(launch.is_method), _INDEX)
    if isinstance(function, FunctionType):
        _source.find(function.__code__, function.__globals__)
    callee = reader.read(function, place)
    if isinstance(callee, Unusable):
        raise LaunchError(callee.why)
    wanted: dict[str, _annotations.Constraint] = {}
    if isinstance(callee, Function) and isinstance(function, FunctionType):
        described, described_place = _described(function, place)
        args, kwargs = _match(launch, described, described_place, args, kwargs)
        wanted = _annotations.constraints(described)
        callee = replace(callee, is_kernel=True, defaults={})
    trace.argument_names = [one.place.path[0] for one in (*args, *kwargs.values()) if one is not _INDEX]
    typed = _bound_types([*args, *kwargs.values()], wanted)
    positional = [None if one is _INDEX else _argument(launch, one, wanted, typed) for one in args]
    return callee, positional, {name: _argument(launch, one, wanted, typed) for name, one in kwargs.items()}


def _described(function: FunctionType, place: Place) -> tuple[FunctionType, Place]:
    """The function whose parameters count. A wrapper that takes `*args` alone leaves that to what it wraps."""
    code, inner = function.__code__, getattr(function, "__wrapped__", None)
    if code.co_argcount or code.co_kwonlyargcount or not isinstance(inner, FunctionType) or place.depth > 32:
        return function, place
    place = place.attribute("__wrapped__")
    place.attribute("__code__").same(inner.__code__)
    return _described(inner, place)


def _match(
    launch: Launch, function: FunctionType, place: Place, args: list[_Given], kwargs: dict[str, _Given]
) -> tuple[list[_Given], dict[str, _Given]]:
    """Names each argument after its parameter, and adds the defaults."""
    bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)  # Has no annotations.
    bare.__kwdefaults__ = function.__kwdefaults__
    signature = inspect.signature(bare)
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise LaunchError(_mismatch(launch, signature, error)) from None
    defaults = defaults_of(function, place._replace(run_time=True))
    for name, parameter in signature.parameters.items():
        one = bound.arguments.get(name)
        if parameter.kind is parameter.VAR_KEYWORD:
            if one:
                raise LaunchError(f"the kernel `{launch.name}` has no parameter `{min(one)}`; `**{name}` takes none")
        elif parameter.kind is parameter.VAR_POSITIONAL:
            bound.arguments[name] = tuple(_named(item, "", f"{name}[{n}]") for n, item in enumerate(one or ()))
        else:
            bound.arguments[name] = _named(one or _Given(*defaults[name]), name, name)
    return [*bound.args], bound.kwargs


def _named(one: _Given, name: str, label: str) -> _Given:
    return one if one is _INDEX else _Given(one.value, one.place.called(name, label)._replace(path=(label,)))


def _mismatch(launch: Launch, signature: inspect.Signature, error: TypeError) -> str:
    names = [*signature.parameters]
    if launch.group is None and len(names) <= launch.is_method:
        return f"the kernel `{launch.name}` needs a parameter for its index"
    taken = ", ".join(names[launch.is_method + (launch.group is None) :])
    given = len(launch.args) + len(launch.kwargs) - launch.is_method - launch.is_loop_body
    index = f" after its index `{names[launch.is_method]}`" if launch.group is None else ""
    return (
        f"the kernel `{launch.name}` takes ({taken}){index}, and is given {given} argument{'s' * (given != 1)}: {error}"
    )


def _bound_types(given: list[_Given], wanted: Mapping[str, _annotations.Constraint]) -> dict[object, Any]:
    """The dtype that each type variable stands for, or `float` if it has only Python's numbers, and a float."""
    typed: dict[object, Any] = {}
    for value, place in (one for one in reversed(given) if one is not _INDEX):
        if constraint := wanted.get(place.name):
            if isinstance(value, np.generic | np.ndarray | _native.Array):
                typed[constraint.variable] = value.dtype
            elif isinstance(value, float):
                typed.setdefault(constraint.variable, float)
    typed.pop(None, None)
    return typed


def _argument(
    launch: Launch, one: _Given, wanted: Mapping[str, _annotations.Constraint], typed: Mapping[object, Any]
) -> Entity:
    value, place = one
    constraint = wanted.get(place.name)
    if constraint and constraint.const:
        place = place.constant()
    elif constraint and not constraint.view and type(value) in (bool, int, float):
        to = typed.get(constraint.variable, constraint.types[0] if len(constraint.types) == 1 else None)
        if to is float:
            return reader.read_number(value, place, "!kern.weak")
        if isinstance(to, np.dtype) and to.kind in "iuf" and to.itemsize <= 8:
            return reader.read_number(value, place, type_text(place.trace, to))
    if type(value) is list and place.run_time:
        raise LaunchError(f"`{place.label}` of the kernel `{launch.name}` is a list; pass an array or a tuple")
    entity = reader.read(value, place)
    if isinstance(entity, Unusable):
        raise LaunchError(f"the kernel `{launch.name}` cannot take its argument: {entity.why}")
    return entity


def _body(trace: Trace, callee: Entity, positional: list[Entity | None], keywords: dict[str, Entity]) -> str:
    code = Entry(trace)
    out = code.out

    def argument(entity: Entity | None) -> Value:
        if entity is None:
            return "%index"
        value = code.entity(entity)
        if isinstance(entity, Items) and entity.type:
            return value  # Each index may change its own copy of a struct.
        held = out.temporary("an argument")  # The host would not see a change, so the specializer must refuse it.
        out.assign(held, value)
        return out.op("read", held)

    function, values = code.entity(callee), [*map(argument, [*positional, *keywords.values()])]
    for composite, key in [*trace.provided.items()]:
        out.statement(f"kern.provide {quote(key)} = {code.built(composite)}")
    out.apply(function, values, [*keywords])
    return out.text()


def _kernel(trace: Trace, launch: Launch, name: str, body: str) -> str:
    code = getattr(launch.function, "__code__", None)
    place = Location(code.co_filename, code.co_firstlineno, 1) if code else NOWHERE
    values, labels, types = ([one[part] for one in trace.parameters] for part in range(3))
    index, attributes = ["index"] * launch.has_index, launch.options.attributes()
    if launch.group is not None:
        attributes.append(f"group_shape = array<i64: {', '.join(map(str, launch.group))}>")
    return (
        f"kern.{'kernel' if launch.rank else 'program'} {symbol(name)}{'[%index]' * len(index)}({', '.join(values)}) "
        f"attributes {{names = {quote_all([*index, *labels])}}} {{\n{body}}} {place.spell()}\n"
        f"kern.instance {symbol(launch.name)} = {symbol(name)}[{', '.join(['si64'] * launch.rank)}]({', '.join(types)})"
        f"{module.spell_attributes(attributes)} loc(unknown)\n"
    )
