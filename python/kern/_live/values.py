"""Values that the kernel's entry builds from its parameters. Other functions get them through `kern.provided`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from .._translate.expressions import Expressions
from .._translate.names import BUILTINS, Entity, Function, Object
from .._translate.text import NOWHERE, Value, Writer, quote, quote_all, symbol
from .trace import Trace


class Composite(Object):
    @abstractmethod
    def build(self, code: Expressions) -> Value:
        """Writes the ops that make it, in the entry."""

    def emit(self, code: Expressions) -> Value:
        trace = code.module
        assert isinstance(trace, Trace)
        if isinstance(code, Entry):
            return code.built(self)
        return code.out.op("provided", quote(trace.provided.setdefault(self, str(len(trace.provided)))))


class Entry(Expressions):
    """The body of the kernel that stands between the launcher and the user's function."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace, Writer(NOWHERE), BUILTINS, "entry")
        self._built: dict[Composite, Value | None] = {}  # None while it is being built.

    def built(self, composite: Composite) -> Value:
        if composite not in self._built:
            self._built[composite] = None
            self._built[composite] = composite.build(self)
        return self._built[composite] or Unusable("a kernel cannot follow references that lead in a circle").emit(self)


class Unusable(Object):
    """An error only if a kernel uses it."""

    def __init__(self, why: str) -> None:
        self.why = why

    def emit(self, code: Expressions) -> Value:
        return code.out.op("unusable", quote(self.why))


class Passed(Composite):
    def __init__(self, parameter: Value) -> None:
        self.parameter = parameter

    def build(self, code: Expressions) -> Value:
        return self.parameter


class Items(Composite):
    """A tuple, or a struct or fixed array if it has a type."""

    def __init__(self, items: Sequence[Entity], type: str | None = None) -> None:
        self.items, self.type = items, type

    def build(self, code: Expressions) -> Value:
        made = code.out.make([code.entity(item) for item in self.items])
        return code.out.cast(made, self.type) if self.type else made


class Closure(Composite):
    def __init__(self, function: Function, first: Sequence[Entity]) -> None:
        self.function, self.first = function, first

    def build(self, code: Expressions) -> Value:
        return code.bind(code.module.symbol(self.function), [code.entity(value) for value in self.first])


def record(code: Expressions, class_symbol: str, fields: Mapping[str, Entity]) -> Value:
    values = ", ".join([code.entity(value) for value in fields.values()])
    return code.out.value(f"kern.record {symbol(class_symbol)} {quote_all(fields)}({values})")
