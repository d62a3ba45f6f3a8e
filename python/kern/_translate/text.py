"""How things are spelled in IR text, and a writer of ops. All text from a user's file passes through `quote`."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

Value = str  # The name of an SSA value, with its `%`.
Literal = bool | int | float | str | None

INTEGER_BITS = 255


class Location(NamedTuple):
    """Lines and columns count from 1; columns count UTF-8 bytes. Code that no user wrote has no file."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def spell(self) -> str:
        return f"loc({quote(self.file)}:{self.line}:{self.column})" if self.file else "loc(unknown)"


NOWHERE = Location("", 0, 0)


class TranslateError(Exception):
    """A fault in a file as a whole, or in one of its declarations."""

    def __init__(self, place: Location | str, cause: str, *others: tuple[Location, str]) -> None:
        self.place, self.cause = place, cause
        super().__init__("\n".join(f"{where}: error: {why}" for where, why in ((place, cause), *others)))


class Unsupported(Exception):
    """Code within a function that has no translation. It becomes a `kern.unsupported`."""


@lru_cache(maxsize=256)  # Every op quotes the name of its file.
def quote(text: str) -> str:
    data = text.encode("utf-8", "backslashreplace")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data) + '"'


def quote_all(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(quote, texts))}]"


def identifier(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", name) else quote(name)


def symbol(name: str) -> str:
    return "@" + identifier(name)


def escape_braces(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def formatted(text: str, values: Sequence[Value]) -> str:
    return quote(text) + (f"({', '.join(values)})" if values else "")


def spell(value: Literal) -> str:
    """The operand of a `kern.literal`."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, int) and value.bit_length() > INTEGER_BITS:
        raise Unsupported(f"an integer of more than {INTEGER_BITS} bits is not supported")
    if isinstance(value, float) and math.isfinite(value) and "." not in repr(value):
        return repr(value).replace("e", ".0e")
    return repr(value)


class Writer:
    """The ops of one function. Each gets the current `location`."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self._declarations: list[str] = []
        self._lines: list[str] = []
        self._depth = 1
        self._values = 0

    def text(self) -> str:
        return "".join(self._declarations + self._lines)

    def fresh(self) -> Value:
        self._values += 1
        return f"%{self._values - 1}"

    def statement(self, op: str) -> None:
        self._line(f"{op} {self.location.spell()}")

    def value(self, op: str) -> Value:
        result = self.fresh()
        self.statement(f"{result} = {op}")
        return result

    def literal(self, value: Literal) -> Value:
        return self.value(f"kern.literal {spell(value)}")

    def op(self, name: str, *operands: Value) -> Value:
        return self.value(f"kern.{name} {', '.join(operands)}")

    def compare(self, predicate: str, x: Value, y: Value) -> Value:
        return self.value(f"kern.cmp {predicate}, {x}, {y}")

    def cast(self, x: Value, to: str) -> Value:
        return self.value(f"kern.cast {x} to {to}")

    def make(self, items: Iterable[Value]) -> Value:
        return self.value(f"kern.make({', '.join(items)})")

    def isa(self, x: Value, type_class: str) -> Value:
        return self.value(f"kern.isa {x}, {type_class}")

    def length(self, x: Value) -> Value:
        return self.value(f"kern.extent {x}[0]")

    def get(self, x: Value, name: str) -> Value:
        return self.value(f"kern.get {x}[{quote(name)}]")

    def apply(self, callee: Value, values: Sequence[Value], keywords: Sequence[str] = (), spread: str = "") -> Value:
        """The last values go to the `keywords`. `spread` lists the positions of the tuples that are unpacked."""
        tail = f" keywords {quote_all(keywords)}" if keywords else ""
        tail += f" {{spread = array<i64: {spread}>}}" if spread else ""
        return self.value(f"kern.apply {callee}({', '.join(values)}){tail}")

    def choose(self, label: str, condition: Value, first: Callable[[], Value], second: Callable[[], Value]) -> Value:
        """Evaluates one of the two."""
        result = self.temporary(label)
        with self.region(f"kern.if {condition}"):
            self.assign(result, first())
            self.next_region("else")
            self.assign(result, second())
        return self.op("read", result)

    def require(self, condition: Value, message: str, *values: Value) -> None:
        """A compile error unless the condition holds. Each `{}` in the message describes the next value."""
        with self.region(f"kern.if {self.op('not', condition)}"):
            self.statement(f"kern.refuse {formatted(message, values)}")

    def variable(self, label: str, tail: str = "") -> Value:
        """Declared at the top of the function."""
        result = self.fresh()
        self._declarations.append(f"  {result} = kern.var {quote(label)}{tail} {self.location.spell()}\n")
        return result

    def temporary(self, label: str) -> Value:
        """A variable that the source does not have."""
        return self.variable(label, " {temporary}")

    def assign(self, variable: Value, value: Value) -> None:
        self.statement(f"kern.assign {value} to {variable}")

    @contextmanager
    def at(self, location: Location) -> Iterator[None]:
        outer, self.location = self.location, location
        try:
            yield
        finally:
            self.location = outer

    @contextmanager
    def region(self, head: str) -> Iterator[None]:
        self._line(head + " {")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            self.statement("}")

    def next_region(self, keyword: str) -> None:
        """Within `region`, ends the op's first region and starts its second."""
        self._lines.append(f"{'  ' * (self._depth - 1)}}} {keyword} {{\n")

    def _line(self, text: str) -> None:
        self._lines.append(f"{'  ' * self._depth}{text}\n")
