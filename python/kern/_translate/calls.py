"""Calls of built-in functions, and the messages of `print`, `assert` and `raise`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cache, reduce
from typing import TYPE_CHECKING

from . import scopes
from .groups import INTRINSICS
from .iteration import ANY, arguments, fold, range_of, sequence, with_start
from .names import Constant, Entity, External, Function, type_of
from .spellings import FORMULAS, OPS, TYPE_CLASSES, canonical
from .text import Unsupported, Value, escape_braces, quote, symbol

if TYPE_CHECKING:
    from .expressions import Expressions


class _Builtins:
    """The globals of formulas and wrappers."""

    file = "<built-in>"

    def lookup(self, name: str) -> Entity:
        return External(name)


_BUILTINS = _Builtins()

# The built-ins, besides ops and formulas, that can be values, and how many arguments each then takes.
_ARITIES = {"len": 1, "sum": 1, "any": 1, "all": 1, "kern.typeof": 1, "kern.bitcast": 2, "kern.where": 3}


@cache
def _parse(text: str) -> ast.Lambda:
    node = ast.parse(text, mode="eval").body
    assert isinstance(node, ast.Lambda)
    return node


def wrapper(name: str) -> Function:
    """The function that stands for a built-in that is used as a value. Synonyms share one."""
    known = canonical(name)
    text = FORMULAS.get(known)
    if count := OPS.get(known) or _ARITIES.get(known):
        names = ", ".join("xyz"[:count])
        text = f"lambda {names}: {known}({names})"
    if text is None:
        raise Unsupported(f"`{name}` is not supported as a value in a kernel")
    return Function(f"builtin.{known}", _parse(text), _BUILTINS)


def call_builtin(code: Expressions, name: str, call: ast.Call) -> Value:
    known = canonical(name)
    if known in _SPECIAL:
        return _SPECIAL[known](code, name, call)
    if known in INTRINSICS:
        return _intrinsic(code, name, call)
    if known in OPS:
        return _op(code, name, call)
    if known in FORMULAS:
        formula = _parse(FORMULAS[known])
        names = scopes.parameters(formula)
        values = code.values(arguments(call, name, len(names)))
        return code.inline(Constant(formula.body, _BUILTINS), dict(zip(names, values, strict=True)))
    if name.startswith("libclc."):
        return code.out.value(f"kern.call {symbol(name)}({', '.join(code.values(arguments(call, name, 0, ANY)))})")
    if known in ("enumerate", "zip", "kern.unroll"):
        raise Unsupported(f"`{name}` is supported only where its items are looped over, as in `for`")
    raise Unsupported(f"`{name}` cannot be called in a kernel")


def message(code: Expressions, node: ast.expr, values: list[Value], most: int = ANY) -> str:
    """The format that shows the expression. What it quotes is appended to `values`, up to `most` in all."""
    if isinstance(node, ast.JoinedStr):
        return "".join(message(code, part, values, most) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        if node.format_spec or node.conversion not in (-1, ord("s")):
            raise Unsupported("a format specification or conversion in an f-string is not supported in a kernel")
        node = node.value
    if (text := code.string(node)) is not None:
        return escape_braces(text)
    if len(values) == most:
        raise Unsupported(f"the message of `assert` or `raise` can quote {most} values at most")
    values.append(code.value(node))
    return "{}"


def formatted(text: str, values: list[Value]) -> str:
    return quote(text) + (f"({', '.join(values)})" if values else "")


def _text(code: Expressions, node: ast.expr, what: str) -> str:
    text = code.string(node)
    if text is None:
        raise Unsupported(f"{what} must be a string literal or a module-level string")
    return text


def _intrinsic(code: Expressions, name: str, call: ast.Call) -> Value:
    signature = _parse(f"lambda {INTRINSICS[name].parameters}: None")
    names = scopes.parameters(signature)
    nodes = [*zip(names, call.args, strict=False), *((str(keyword.arg), keyword.value) for keyword in call.keywords)]
    given = {key: code.index(node) if key.endswith("index") else code.value(node) for key, node in nodes}
    defaults = {key: node for key, node in scopes.defaults(signature).items() if key not in given}
    if len(call.args) + len(call.keywords) + len(defaults) != len(names) or {*given, *defaults} != {*names}:
        raise Unsupported(f"`{name}` takes ({INTRINSICS[name].parameters})")
    given |= {key: code.out.literal(ast.literal_eval(node)) for key, node in defaults.items()}
    return INTRINSICS[name].emit(code.out, given)


def _op(code: Expressions, name: str, call: ast.Call) -> Value:
    op = canonical(name)
    return code.out.op(op.removeprefix("kern.").rstrip("_"), *code.values(arguments(call, name, OPS[op])))


def _extreme(code: Expressions, name: str, call: ast.Call) -> Value:
    out, op = code.out, name[-3:]
    if name not in ("min", "max"):
        return _op(code, name, call)
    nodes = arguments(call, name, 1, ANY)
    if len(nodes) > 1:
        return reduce(lambda x, y: out.op(op, x, y), code.values(nodes))
    items = sequence(code, nodes[0])
    for part in (items.driver, *items.others):
        out.statement(f"kern.assert {out.cast(out.length(part), 'i1')}, {quote(f'{name}() of an empty sequence')}")
    return fold(out, f"the result of {name}", items, items.at(out.literal(0)), lambda x, y: out.op(op, x, y))


def _log(code: Expressions, name: str, call: ast.Call) -> Value:
    if name != "math.log" or len(call.args) != 2:
        return _op(code, name, call)
    return code.out.op("div", *(code.out.op("log", x) for x in code.values(arguments(call, name, 2))))


def _sum(code: Expressions, name: str, call: ast.Call) -> Value:
    items, start = with_start(call, name)
    return fold(code.out, "the sum", sequence(code, items), code.value(start), lambda x, y: code.out.op("add", x, y))


def _any_or_all(code: Expressions, name: str, call: ast.Call) -> Value:
    out, op = code.out, "or" if name == "any" else "and"
    items, start = sequence(code, *arguments(call, name, 1)), out.literal(name == "all")
    return fold(out, f"the result of {name}", items, start, lambda x, y: out.op(op, x, out.cast(y, "i1")))


def _isinstance(code: Expressions, name: str, call: ast.Call) -> Value:
    subject, classes = arguments(call, name, 2)
    out, value = code.out, code.value(subject)

    def test(node: ast.expr) -> Value:
        if isinstance(node, ast.Tuple):
            return reduce(lambda x, y: out.op("or", x, y), map(test, node.elts), out.literal(False))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return out.op("or", test(node.left), test(node.right))
        entity = code.resolve(node)
        if isinstance(entity, External) and entity.name in TYPE_CLASSES:
            return out.isa(value, TYPE_CLASSES[entity.name])
        if isinstance(entity, Constant):
            tested = ast.Call(ast.Name("isinstance"), [ast.Name("the value"), entity.node], [])
            given: dict[str, Value | Entity] = {"isinstance": External(name), "the value": value}
            return code.inline(Constant(tested, entity.namespace), given, entity.node)
        return out.compare("eq", value if name == "issubclass" else out.op("typeof", value), code.value(node))

    return test(classes)


def _print(code: Expressions, name: str, call: ast.Call) -> Value:
    separator = " "
    for keyword in call.keywords:
        if keyword.arg != "sep":
            raise Unsupported("`print` takes no keyword but `sep` in a kernel")
        separator = _text(code, keyword.value, "`sep`")
    values: list[Value] = []
    text = escape_braces(separator).join([message(code, node, values) for node in call.args])
    code.out.statement(f"kern.print {formatted(text, values)}")
    return code.out.literal(None)


def _local(code: Expressions, name: str, call: ast.Call) -> Value:
    names = [*("shape", "dtype")[: len(call.args)], *(keyword.arg for keyword in call.keywords)]
    if len(call.args) > 2 or sorted(map(str, names)) != ["dtype", "shape"]:
        raise Unsupported("`kern.local` takes two arguments, `shape` and `dtype`")
    given = dict(zip(names, code.values([*call.args, *(keyword.value for keyword in call.keywords)]), strict=True))
    return code.out.value(f"kern.local({given['shape']}, {given['dtype']})")


def _bitcast(code: Expressions, name: str, call: ast.Call) -> Value:
    x, to = arguments(call, name, 2)
    return code.out.value(f"kern.bitcast {code.value(x)} to {type_of(code.resolve(to)) or code.value(to)}")


def _foreign(code: Expressions, name: str, call: ast.Call) -> Value:
    count = 2 if name == "kern.asm" else 1
    nodes = arguments(call, name, count + 1, ANY)
    texts = ", ".join(quote(_text(code, node, f"the text given to `{name}`")) for node in nodes[:count])
    result_type, *values = code.values(nodes[count:])
    return code.out.value(f"{name} {texts}({', '.join(values)}) to {result_type}")


def _supports(code: Expressions, name: str, call: ast.Call) -> Value:
    return code.out.op("supports", quote(_text(code, arguments(call, name, 1)[0], "the feature")))


def _reversed(code: Expressions, name: str, call: ast.Call) -> Value:
    items = code.value(*arguments(call, name, 1))
    return code.out.value(f"kern.slice {items}[ : : {code.out.literal(-1)}] axis 0")


_SPECIAL: dict[str, Callable[[Expressions, str, ast.Call], Value]] = {
    "len": lambda code, name, call: code.out.length(code.value(*arguments(call, name, 1))),
    "range": lambda code, _, call: range_of(code, call).driver,
    "reversed": _reversed,
    "sum": _sum,
    "any": _any_or_all,
    "all": _any_or_all,
    "isinstance": _isinstance,
    "issubclass": _isinstance,
    "print": _print,
    "kern.min": _extreme,
    "kern.max": _extreme,
    "kern.log": _log,
    "kern.where": lambda code, name, call: code.out.op("where", *code.values(arguments(call, name, 3))),
    "kern.typeof": lambda code, name, call: code.out.op("typeof", *code.values(arguments(call, name, 1))),
    "kern.local": _local,
    "kern.bitcast": _bitcast,
    "kern.asm": _foreign,
    "kern.extern": _foreign,
    "kern.supports": _supports,
}
