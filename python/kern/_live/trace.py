"""What is gathered while one call is translated."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .. import _native
from .._compiled import Input
from .._remap import Rules
from .._sharing import own_kind
from .._translate.calls import has_function
from .._translate.module import ModuleTranslator
from .._translate.names import Function, refusing
from .._translate.spellings import canonical
from .._translate.text import Value

if TYPE_CHECKING:
    from .classes import LiveClass
    from .values import Composite

T = TypeVar("T")


class Place(NamedTuple):
    """Where the launcher finds a value."""

    trace: Trace
    register: int
    label: str  # How a user would write it.
    name: str = ""  # The variable or attribute by which code knows it, if there is just one.
    run_time: bool = False  # Whether a number here is passed, and not compiled in.
    depth: int = 0
    path: tuple[Any, ...] = ()  # For a part of an argument: its parameter, then attributes, and keys in tuples.

    def attribute(self, name: str) -> Place:
        return self._at(self.trace.binding.attribute(self.register, name), f"{self.label}.{name}", name, name)

    def item(self, index: int) -> Place:
        return self._at(self.trace.binding.item(self.register, index), f"{self.label}[{index}]", step=(index,))

    def entry(self, key: str) -> Place:
        return self._at(self.trace.binding.entry(self.register, key), f"{self.label}[{key!r}]", step=(key,))

    def cell(self, index: int) -> Place:
        return self._at(self.trace.binding.cell(self.register, index), self.label)

    def type(self) -> Place:
        return self._at(self.trace.binding.type_of(self.register), f"type({self.label})")

    def imported(self) -> Place:
        """Of another library's array."""
        return self._replace(register=self.trace.binding.imported(self.register, own_kind))

    def called(self, name: str, label: str | None = None) -> Place:
        return self._replace(name=name, label=label or name)

    def constant(self) -> Place:
        return self._replace(run_time=False)

    def same(self, value: object) -> None:
        self.trace.binding.same(self.register, value)

    def equal(self, value: object) -> None:
        self.trace.binding.equal(self.register, value)

    def exact_type(self, value: object) -> None:
        self.trace.binding.exact_type(self.register, type(value))

    def length(self, value: Any) -> None:
        self.trace.binding.length(self.register, len(value))

    def passes(self, dtype: Any = None) -> None:
        """Notes that the binding passes the value. `dtype` is that of an array or a struct."""
        self.trace.inputs.append(Input(self.label, self.path, dtype))

    def note(self, fact: str) -> None:
        self.trace.facts[self.label] = fact

    def _at(self, register: int, label: str, name: str = "", step: Any = "__") -> Place:
        is_part = self.path and not (isinstance(step, str) and step.startswith("__"))
        return Place(
            self.trace, register, label, name, self.run_time, self.depth + 1, (*self.path, step) if is_part else ()
        )


class Parameter(NamedTuple):
    """One of the compiled kernel's own: a number or a view."""

    value: Value
    label: str
    type: str


class Trace(ModuleTranslator):
    def __init__(self, binding: _native.Binding, rules: Rules, passes_captures: bool) -> None:
        super().__init__()
        self.binding = binding
        self.rules = rules
        self.passes_captures = passes_captures  # Whether a function that is an argument has its numbers passed.
        self.holders: list[object] = [self]  # Whatever refers to the user's objects.
        self.parameters: list[Parameter] = []
        self.arrays: list[object] = []
        self.argument_names: list[str] = []
        self.inputs: list[Input] = []
        self.provided: dict[Composite, str] = {}  # What functions take from the kernel, and by which key.
        self.classes: dict[type, LiveClass] = {}
        self.functions: dict[int, list[int]] = {}  # For the id of each code object, the registers of its functions.
        self.facts: dict[str, str] = {}  # What was compiled in, to tell why a kernel is compiled so often.
        self.subjects: dict[Function, int | str] = {}  # The functions that have rules, each with its key in `rules`.
        self.structs: dict[str, Any] = {}  # The dtype of each struct type that has been spelled.
        self.values_read = 0
        self.parts = 0  # Records, and the items of sequences.
        self._counts: Counter[str] = Counter()
        self._seen: dict[tuple[int, object], tuple[object, Place, Any]] = {}
        self._aliases: set[object] = set()
        self._builtins: dict[str, Function] = {}

    def close(self) -> None:
        """The holders refer to each other, so the user's arrays would otherwise live until a garbage collection."""
        for holder in self.holders:
            vars(holder).clear()

    def reserve(self, name: str) -> str:
        """Every symbol has a `$`, which leaves the plain names to the instance and the library."""
        name = name.partition("$")[0].removeprefix("builtin.")
        self._counts[name] += 1
        return super().reserve(f"{name}${self._counts[name]}")

    def parameter(self, label: str, type: str) -> Value:
        """The binding must pass them in this order."""
        self.parameters.append(Parameter(f"%p{len(self.parameters)}", label, type))
        return self.parameters[-1].value

    def once(self, value: object, place: Place, make: Callable[[], T], variant: object = None) -> T:
        """An object that is reached again is not read again. The binding then demands one object in both places."""
        key = id(value), variant
        if key not in self._seen:
            self._seen[key] = value, place, make()
        _, first, made = self._seen[key]
        if first.register != place.register and (key, place.register) not in self._aliases:
            self._aliases.add((key, place.register))
            self.binding.alias(place.register, first.register)
        result: T = made
        return result

    def is_remapped(self, name: str) -> bool:
        return canonical(name) in self.rules

    def builtin(self, name: str) -> Function:
        key = canonical(name)
        if key not in self._builtins:
            why = f"`{name}` cannot be called in a kernel"
            self._builtins[key] = super().builtin(name) if has_function(name) else refusing(name, why)
            self.note_subject(self._builtins[key], key)
        return self._builtins[key]

    def note_subject(self, function: Function, key: int | str) -> None:
        if key in self.rules:
            self.subjects.setdefault(function, key)
