"""Loops over anything iterable. The dialect knows ranges, views and tuples; the rest is built from those here."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

from .text import Unsupported, Value, Writer

if TYPE_CHECKING:
    from .expressions import Expressions

ANY = 2**31  # No limit on a count.

Comprehension = ast.GeneratorExp | ast.ListComp
# Writes loops. The function that it is given writes what is done with each item.
Visitor = Callable[[Callable[[Value], None]], None]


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
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        raise Unsupported(f"unpacking with `*` is not supported in a call of `{name}` in a kernel")
    if not least <= len(call.args) <= most:
        count = f"{least}" if least == most else f"{least} or more" if most == ANY else f"{least} to {most}"
        raise Unsupported(f"`{name}` takes {count} argument{'s' * (most != 1)} in a kernel, but got {len(call.args)}")
    return call.args


def with_start(call: ast.Call, name: str, default: int = 0) -> tuple[ast.expr, ast.expr]:
    """The arguments of `enumerate`, `sum` or `math.prod`."""
    if len(call.args) == 1 and [keyword.arg for keyword in call.keywords] == ["start"]:
        return call.args[0], call.keywords[0].value
    items, *start = arguments(call, name, 1, 2)
    return items, start[0] if start else ast.copy_location(ast.Constant(default), call)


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


def _is_spread_range(code: Expressions, call: ast.Call) -> bool:
    return code.called(call) == "range" and any(isinstance(argument, ast.Starred) for argument in call.args)


def sequence(code: Expressions, node: ast.expr) -> Sequence:
    out = code.out
    if isinstance(node, ast.Call) and not _is_spread_range(code, node):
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
                return _zip(code, node)
    value = code.value(ast.copy_location(ast.Tuple(node.elts), node) if isinstance(node, ast.List) else node)
    return Sequence(value, lambda position: out.value(f"kern.load {value}[{position}]"))


def _enumerate(out: Writer, items: Sequence, start: Value) -> Sequence:
    return replace(
        items,
        at=lambda k: out.make([out.op("add", start, k), items.at(k)]),
        step=lambda driven, k: out.make([out.op("add", start, k), items.item(driven, k)]),
    )


def _zip(code: Expressions, call: ast.Call) -> Sequence:
    out = code.out
    strict = [keyword.value for keyword in call.keywords if keyword.arg == "strict"]
    plain = ast.Call(call.func, call.args, [keyword for keyword in call.keywords if keyword.arg != "strict"])
    first, *rest = parts = [sequence(code, part) for part in arguments(plain, "zip", 1, ANY)]
    for flag in strict:
        with out.region(f"kern.if {code.truth(flag)}"):
            lengths = [_shortest(out, (part.driver, *part.others)) for part in parts]
            for length in lengths[1:]:
                agrees = out.compare("eq", length, lengths[0])
                out.statement(f'kern.assert {agrees}, "the parts of a strict `zip` differ in length"')
    # Only a loop over a tuple is unrolled, so a tuple drives if there is one.
    driver = first.driver
    for part in rest:
        driver = code.formula("lambda x, y: y if isinstance(y, tuple) else x", driver, part.driver)
    by_position = out.isa(driver, "tuple")

    def step(driven: Value, k: Value) -> Value:
        item = out.choose("the item", by_position, lambda: first.at(k), lambda: first.item(driven, k))
        return out.make([item, *(part.at(k) for part in rest)])

    others = tuple(other for part in parts for other in (part.driver, *part.others))
    unroll = any(part.unroll for part in parts)
    return Sequence(driver, lambda k: out.make([part.at(k) for part in parts]), step, others, unroll)


def _shortest(out: Writer, parts: tuple[Value, ...]) -> Value:
    return reduce(lambda x, y: out.op("min", x, y), [out.length(part) for part in parts])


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
    limit = _shortest(out, items.others) if items.others else None
    with out.region(head):
        position = out.op("read", counter)
        if limit:
            with out.region(f"kern.if {out.compare('ge', position, limit)}"):
                out.statement("kern.break")
        out.assign(counter, out.op("add", position, out.literal(1)))  # Before the body, which may `continue`.
        yield items.step(driven, position)


def each(out: Writer, items: Sequence) -> Visitor:
    def visit(body: Callable[[Value], None]) -> None:
        with loop(out, items) as item:
            body(item)

    return visit


def as_comprehension(code: Expressions, node: ast.expr) -> ast.expr:
    """A call of `map` as a generator expression. Anything else stays as it is."""
    if not isinstance(node, ast.Call) or code.called(node) != "map":
        return node
    function, items = arguments(node, "map", 2)
    item = ast.copy_location(ast.Name("the item"), items)
    call = ast.copy_location(ast.Call(function, [item], []), node)
    return ast.copy_location(ast.GeneratorExp(call, [ast.comprehension(item, items, [], 0)]), node)


def visitor(
    code: Expressions, node: ast.expr, unroll: bool = False, done: Callable[[], Value] | None = None
) -> Visitor:
    """Visits the items of a sequence or a comprehension. A generator expression is left as soon as `done` holds."""
    out, source = code.out, as_comprehension(code, node)

    def items_of(node: ast.expr) -> Sequence:
        items = sequence(code, node)
        return replace(items, unroll=items.unroll or unroll)

    if not isinstance(source, Comprehension):
        return each(out, items_of(source))

    def visit(body: Callable[[Value], None], depth: int = 0) -> None:
        if depth == len(source.generators):
            body(code.value(source.elt))
            return
        clause, outer = source.generators[depth], code.given
        try:
            with loop(out, items_of(clause.iter)) as item:
                code.given = {**outer, **_targets(code, clause.target, item)}
                with ExitStack() as conditions:
                    for condition in clause.ifs:
                        conditions.enter_context(out.region(f"kern.if {code.truth(condition)}"))
                    visit(body, depth + 1)
                if done and isinstance(source, ast.GeneratorExp):
                    with out.region(f"kern.if {done()}"):
                        out.statement("kern.break")
        finally:
            code.given = outer

    return visit


def _targets(code: Expressions, target: ast.expr, value: Value) -> dict[str, Value]:
    if isinstance(target, ast.Name):
        return {target.id: value}
    if not isinstance(target, ast.Tuple | ast.List):
        raise Unsupported("a comprehension can assign only names in a kernel")
    return {name: item for part in code.unpack(value, target.elts) for name, item in _targets(code, *part).items()}


def fold(out: Writer, label: str, visit: Visitor, start: Value, combine: Callable[[Value, Value], Value]) -> Value:
    result = out.temporary(label)
    out.assign(result, start)
    visit(lambda item: out.assign(result, combine(out.op("read", result), item)))
    return out.op("read", result)


def as_tuple(code: Expressions, node: ast.expr) -> Value:
    """The items, whose number must be known at compile time."""
    out, visit = code.out, visitor(code, node, unroll=True)
    return fold(out, "the tuple", visit, out.make([]), lambda items, item: out.op("add", items, out.make([item])))
