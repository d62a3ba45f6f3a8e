"""Calls of built-in functions, and the messages of `print`, `assert` and `raise`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING

from . import scopes
from .intrinsics import INTRINSICS
from .iteration import (
    ANY,
    Comprehension,
    arguments,
    as_comprehension,
    as_tuple,
    each,
    fold,
    range_of,
    sequence,
    visitor,
    with_start,
)
from .names import BUILTINS, Constant, Entity, External, Function, parse_function, type_of
from .prelude import DEFINITIONS
from .spellings import AS_VALUES, FORMULAS, LIMITS, OPS, TYPE_CLASSES, VALUE_CLASSES, canonical
from .text import Unsupported, Value, escape_braces, formatted, quote, symbol

if TYPE_CHECKING:
    from .expressions import Expressions

_MAKE_ARRAYS = ("zeros", "ones", "empty", "full", "array", "asarray")


def _source(name: str) -> str | None:
    known = canonical(name)
    if known in OPS and known not in AS_VALUES:
        names = ", ".join("xyz"[: OPS[known]])
        return f"lambda {names}: {known}({names})"
    if known in INTRINSICS:
        head = f"lambda {INTRINSICS[known].parameters}"
        return f"{head}: {known}({', '.join(scopes.parameters(parse_function(f'{head}: None')))})"
    return AS_VALUES.get(known) or FORMULAS.get(known) or DEFINITIONS.get(known)


def has_function(name: str) -> bool:
    return _source(name) is not None


def wrapper(name: str) -> Function:
    """The function that stands for a built-in that is used as a value. Synonyms share one."""
    text = _source(name)
    if text is None:
        raise Unsupported(f"`{name}` is not supported as a value in a kernel")
    return Function(f"builtin.{canonical(name)}", parse_function(text), BUILTINS)


def call_builtin(code: Expressions, name: str, call: ast.Call) -> Value:
    known = canonical(name)
    formula = FORMULAS.get(known)
    count = len(scopes.parameters(parse_function(formula))) if formula else OPS.get(known)
    definition = DEFINITIONS.get(name) or DEFINITIONS.get(known)
    if definition and (len(call.args) != count or call.keywords):
        return code.apply(code.entity(Function(f"builtin.{known}", parse_function(definition), BUILTINS)), call)
    if known in _SPECIAL:
        return _SPECIAL[known](code, name, call)
    if known in INTRINSICS:
        return _intrinsic(code, name, call)
    if known in OPS:
        return _op(code, name, call)
    if formula and count:
        return code.formula(formula, *code.values(arguments(call, name, count)))
    if name.startswith("libclc."):
        return code.out.value(f"kern.call {symbol(name)}({', '.join(code.values(arguments(call, name, 0, ANY)))})")
    if known == "map":
        raise Unsupported("`map` is supported only within `sum`, `min`, `max`, `any`, `all` and `tuple`")
    if known in ("enumerate", "zip", "kern.unroll"):
        raise Unsupported(f"`{name}` is supported only where its items are looped over, as in `for`")
    makes_array = name.startswith("numpy.") and name[6:].removesuffix("_like") in _MAKE_ARRAYS
    raise Unsupported(f"`{name}` cannot be called in a kernel" + "; use `kern.local`, or a tuple" * makes_array)


def cast(code: Expressions, name: str, to: str, call: ast.Call) -> Value:
    (node,) = arguments(call, name, 1)
    if (text := code.string(node)) is not None and to in ("!kern.weak", "f16", "f32", "f64"):
        with suppress(ValueError):
            return code.out.cast(code.out.literal(float(text)), to)
    return code.out.cast(code.value(node), to)


def message(code: Expressions, node: ast.expr, values: list[Value]) -> str:
    """The format that shows the expression. What it quotes is appended to `values`."""
    if isinstance(node, ast.JoinedStr):
        return "".join(message(code, part, values) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        if node.format_spec or node.conversion not in (-1, ord("s")):
            raise Unsupported("a format specification or conversion in an f-string is not supported in a kernel")
        node = node.value
    if (text := code.string(node)) is not None:
        return escape_braces(text)
    values.append(code.value(node))
    return "{}"


def instance_of(code: Expressions, value: Value, classes: ast.expr, is_type: bool = False) -> Value:
    """`isinstance`, or `issubclass` if the value is a type."""
    out = code.out
    if isinstance(classes, ast.Tuple | ast.BinOp):
        parts = classes.elts if isinstance(classes, ast.Tuple) else [classes.left, classes.right]
        tests = [instance_of(code, value, part, is_type) for part in parts]
        return reduce(lambda x, y: out.op("or", x, y), tests, out.literal(False))
    if isinstance(classes, ast.Constant) and classes.value is None:
        return out.op("same", value, out.literal(None))
    entity = code.resolve(classes)
    if isinstance(entity, Constant):
        tested = ast.Call(ast.Name("the test"), [ast.Name("the value"), entity.node], [])
        given: dict[str, Value | Entity] = {"the value": value}
        given["the test"] = External("issubclass" if is_type else "isinstance")
        return code.inline(Constant(tested, entity.namespace), given, entity.node)
    name = entity.name if isinstance(entity, External) else None
    if name in VALUE_CLASSES:
        return out.isa(value, VALUE_CLASSES[name])
    kind = value if is_type else out.op("typeof", value)
    if name == "int":
        return code.formula("lambda kind: kind is kern.i64 or kind is bool", kind)
    return out.isa(kind, TYPE_CLASSES[name]) if name in TYPE_CLASSES else out.op("extends", kind, code.value(classes))


def limit(code: Expressions, name: str, attribute: str, call: ast.Call) -> Value:
    out, kind = code.out, code.value(*arguments(call, name, 1))
    kind = code.formula("lambda x: x if isinstance(x, type) else type(x)", kind)
    wanted = "float" if name == "numpy.finfo" else "integer"
    out.require(out.isa(kind, wanted), f"`{name}` takes {wanted} types, but is given {{}}", kind)
    return code.formula(LIMITS[name][attribute], kind)


def _text(code: Expressions, node: ast.expr, what: str) -> str:
    text = code.string(node)
    if text is None:
        raise Unsupported(f"{what} must be a string literal or a module-level string")
    return text


def _intrinsic(code: Expressions, name: str, call: ast.Call) -> Value:
    signature = parse_function(f"lambda {INTRINSICS[name].parameters}: None")
    names = scopes.parameters(signature)
    if any(isinstance(node, ast.Starred) for node in call.args):
        return code.apply(code.entity(wrapper(name)), call)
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
    label, empty = f"the result of {name}", quote(f"{name}() of an empty sequence")
    if not isinstance(as_comprehension(code, nodes[0]), Comprehension):
        items = sequence(code, nodes[0])
        for part in (items.driver, *items.others):
            out.statement(f"kern.assert {out.cast(out.length(part), 'i1')}, {empty}")
        return fold(out, label, each(out, items), items.at(out.literal(0)), lambda x, y: out.op(op, x, y))
    seen = out.temporary("whether there was an item")

    def combine(so_far: Value, item: Value) -> Value:
        result = out.choose(label, out.op("read", seen), lambda: out.op(op, so_far, item), lambda: item)
        out.assign(seen, out.literal(True))
        return result

    out.assign(seen, out.literal(False))
    result = fold(out, label, visitor(code, nodes[0]), out.literal(0), combine)
    out.statement(f"kern.assert {out.op('read', seen)}, {empty}")
    return result


def _log(code: Expressions, name: str, call: ast.Call) -> Value:
    if name != "math.log" or len(call.args) != 2:
        return _op(code, name, call)
    return code.out.op("div", *(code.out.op("log", x) for x in code.values(arguments(call, name, 2))))


def _total(code: Expressions, name: str, call: ast.Call) -> Value:
    out, op = code.out, "add" if name == "sum" else "mul"
    items, start = with_start(call, name, 0 if name == "sum" else 1)
    return fold(out, f"the result of {name}", visitor(code, items), code.value(start), lambda x, y: out.op(op, x, y))


def _any_or_all(code: Expressions, name: str, call: ast.Call) -> Value:
    out, op, result = code.out, "or" if name == "any" else "and", code.out.temporary(f"the result of {name}")

    def done() -> Value:
        return out.compare("eq", out.op("read", result), out.literal(name == "any"))

    visit = visitor(code, arguments(call, name, 1)[0], done=done)
    out.assign(result, out.literal(name == "all"))
    visit(lambda item: out.assign(result, out.op(op, out.op("read", result), out.cast(item, "i1"))))
    return out.op("read", result)


def _isinstance(code: Expressions, name: str, call: ast.Call) -> Value:
    subject, classes = arguments(call, name, 2)
    return instance_of(code, code.owner(subject), classes, is_type=name != "isinstance")


def _has(code: Expressions, owner: Value, name: str) -> Value:
    code.module.attributes.add(name)
    code.module.tested.add(name)
    return code.out.value(f"kern.has {owner}[{quote(name)}]")


def _hasattr(code: Expressions, name: str, call: ast.Call) -> Value:
    owner, attribute = arguments(call, name, 2)
    return _has(code, code.owner(owner), _text(code, attribute, "the name of the attribute"))


def _getattr(code: Expressions, name: str, call: ast.Call) -> Value:
    nodes = arguments(call, name, 2, 3)
    owner, attribute = code.owner(nodes[0]), _text(code, nodes[1], "the name of the attribute")
    code.module.operands.add(attribute)
    if len(nodes) == 2:
        return code.attribute(owner, attribute)
    default, has = code.value(nodes[2]), _has(code, owner, attribute)
    return code.out.choose("the attribute", has, lambda: code.attribute(owner, attribute), lambda: default)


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


def _reshape(code: Expressions, name: str, call: ast.Call) -> Value:
    view, *extents = code.values(arguments(call, "reshape", 2, ANY))
    return code.out.value(f"kern.reshape {view}({', '.join(extents)})")


def _view(code: Expressions, name: str, call: ast.Call) -> Value:
    view, to = code.values(arguments(call, "view", 2))
    return code.out.value(f"kern.reinterpret {view} to {to}")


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


def _dispatch(code: Expressions, name: str, call: ast.Call) -> Value:
    first = 4 if name == "kern.dispatch_groups" else 2
    function, extent, *rest = code.values(arguments(call, name, first, ANY))
    groups = f" groups({', '.join(rest[:2])})" * (first == 4)
    code.out.statement(f"kern.dispatch {function}[{extent}]({', '.join(rest[first - 2 :])}){groups}")
    return code.out.literal(None)


def _reversed(code: Expressions, name: str, call: ast.Call) -> Value:
    items = code.value(*arguments(call, name, 1))
    return code.out.value(f"kern.slice {items}[ : : {code.out.literal(-1)}] axis 0")


_SPECIAL: dict[str, Callable[[Expressions, str, ast.Call], Value]] = {
    "len": lambda code, name, call: code.out.length(code.value(*arguments(call, name, 1))),
    "range": lambda code, _, call: range_of(code, call).driver,
    "reversed": _reversed,
    "sum": _total,
    "math.prod": _total,
    "tuple": lambda code, name, call: as_tuple(code, *arguments(call, name, 1)),
    "hasattr": _hasattr,
    "getattr": _getattr,
    "any": _any_or_all,
    "all": _any_or_all,
    "isinstance": _isinstance,
    "issubclass": _isinstance,
    "numpy.issubdtype": _isinstance,
    "kern._reshape": _reshape,
    "kern._view": _view,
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
    "kern.dispatch": _dispatch,
    "kern.dispatch_groups": _dispatch,
}
