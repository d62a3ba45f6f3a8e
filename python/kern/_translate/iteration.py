"""Loops over anything iterable. The dialect knows ranges, views and tuples; the rest is built from those here."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

from .text import Unsupported, Value, Writer

if TYPE_CHECKING:
    from .expressions import Expressions

ANY = 2**31  # No limit on a count.


@dataclass(frozen=True)
class Sequence:
    """One `kern.for` over `driver` visits the items in order."""

    driver: Value
    at: Callable[[Value], Value]  # The item at a position.
    step: Callable[[Value, Value], Value] | None = None  # The item from the driver's item and the position, if other.
    others: tuple[Value, ...] = ()  # The loop also ends with the shortest of these.
    unroll: bool = False

    def item(self, driven: Value, position: Value) -> Value:
        return self.step(driven, position) if self.step else driven


def arguments(call: ast.Call, name: str, least: int, most: int | None = None) -> list[ast.expr]:
    """The arguments of a built-in that takes no keywords."""
    most = least if most is None else most
    if call.keywords:
        raise Unsupported(f"`{name}` takes no keyword arguments in a kernel")
    if not least <= len(call.args) <= most:
        count = f"{least}" if least == most else f"{least} or more" if most == ANY else f"{least} to {most}"
        raise Unsupported(f"`{name}` takes {count} argument{'s' * (most != 1)} in a kernel, but got {len(call.args)}")
    return call.args


def with_start(call: ast.Call, name: str) -> tuple[ast.expr, ast.expr]:
    """The arguments of `enumerate` or `sum`."""
    if len(call.args) == 1 and [keyword.arg for keyword in call.keywords] == ["start"]:
        return call.args[0], call.keywords[0].value
    items, *start = arguments(call, name, 1, 2)
    return items, start[0] if start else ast.copy_location(ast.Constant(0), call)


def range_of(code: Expressions, call: ast.Call, backwards: bool = False) -> Sequence:
    out = code.out
    bounds = code.values(arguments(call, "range", 1, 3))
    items = out.op("range", *bounds)

    def start_and_step() -> tuple[Value, Value]:
        start = bounds[0] if len(bounds) > 1 else out.literal(0)
        return out.cast(start, "si64"), out.cast(bounds[2] if len(bounds) > 2 else out.literal(1), "si64")

    def at(position: Value) -> Value:
        start, step = start_and_step()
        return out.op("add", start, out.op("mul", position, step))

    if not backwards:
        return Sequence(items, at)
    # The positions run backwards. The bounds cannot, since one step before the start may overflow.
    last, minus_one = out.op("sub", out.length(items), out.literal(1)), out.literal(-1)
    positions = out.op("range", last, minus_one, minus_one)
    return Sequence(positions, lambda k: at(out.op("sub", last, k)), lambda driven, _: at(driven))


def sequence(code: Expressions, node: ast.expr) -> Sequence:
    out = code.out
    if isinstance(node, ast.Call):
        match code.called(node):
            case "range":
                return range_of(code, node)
            case "kern.unroll":
                return replace(sequence(code, *arguments(node, "kern.unroll", 1)), unroll=True)
            case "reversed" if len(node.args) == 1 and isinstance(inner := node.args[0], ast.Call):
                if code.called(inner) == "range" and not node.keywords:
                    return range_of(code, inner, backwards=True)
            case "enumerate":
                items, first = with_start(node, "enumerate")
                return _enumerate(out, sequence(code, items), code.value(first))
            case "zip":
                return _zip(out, [sequence(code, part) for part in arguments(node, "zip", 1, ANY)])
    value = out.make(code.values(node.elts)) if isinstance(node, ast.List) else code.value(node)
    return Sequence(value, lambda position: out.value(f"kern.load {value}[{position}]"))


def _enumerate(out: Writer, items: Sequence, start: Value) -> Sequence:
    return replace(
        items,
        at=lambda k: out.make([out.op("add", start, k), items.at(k)]),
        step=lambda driven, k: out.make([out.op("add", start, k), items.item(driven, k)]),
    )


def _zip(out: Writer, parts: list[Sequence]) -> Sequence:
    first, *rest = parts
    return Sequence(
        first.driver,
        lambda k: out.make([part.at(k) for part in parts]),
        lambda driven, k: out.make([first.item(driven, k), *(part.at(k) for part in rest)]),
        (*first.others, *(other for part in rest for other in (part.driver, *part.others))),
        any(part.unroll for part in parts),
    )


@contextmanager
def loop(out: Writer, items: Sequence) -> Iterator[Value]:
    """What is written within runs for each item."""
    driven = out.fresh()
    head = f"kern.for {'unroll ' * items.unroll}{driven} in {items.driver}"
    if not items.step:
        with out.region(head):
            yield driven
        return
    counter = out.temporary("the position in the loop")
    out.assign(counter, out.cast(out.literal(0), "si64"))
    lengths = [out.length(other) for other in items.others]
    limit = reduce(lambda x, y: out.op("min", x, y), lengths) if lengths else None
    with out.region(head):
        position = out.op("read", counter)
        if limit:
            with out.region(f"kern.if {out.compare('ge', position, limit)}"):
                out.statement("kern.break")
        out.assign(counter, out.op("add", position, out.literal(1)))  # Before the body, which may `continue`.
        yield items.step(driven, position)


def fold(out: Writer, label: str, items: Sequence, start: Value, combine: Callable[[Value, Value], Value]) -> Value:
    result = out.temporary(label)
    out.assign(result, start)
    with loop(out, items) as item:
        out.assign(result, combine(out.op("read", result), item))
    return out.op("read", result)
