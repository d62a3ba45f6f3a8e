"""Annotations of parameters: how they are read from syntax, and the tests that they become at the top of a function."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from functools import reduce
from typing import TYPE_CHECKING

from . import scopes
from .names import Constant, Constraint, External, Function, Namespace, Type, resolve, type_of
from .text import Unsupported, Value, escape_braces

if TYPE_CHECKING:
    from .expressions import Expressions

CLASSES = {"kern.Number": "number", "kern.Integer": "integer", "kern.Float": "float"}

_ELEMENT = "lambda x, otherwise: x.dtype if isinstance(x, kern.View) else otherwise"
_TYPE = "lambda x, otherwise: otherwise if x is None or isinstance(x, kern._Weak) else type(x)"
# A float becomes an integer only where nothing is lost.
_CONVERTS = """lambda x, to: isinstance(x, kern._Weak) and to is not None and (issubclass(to, kern.Float) or
    issubclass(to, kern.Integer) and isinstance(x, kern.Const) and kern.trunc(x) == x)"""


def annotated(function: Function) -> Mapping[str, Constraint]:
    """Annotations that are not kern's constrain nothing."""
    if function.constraints is not None:
        return function.constraints
    found = {}
    for parameter in scopes.parameter_nodes(function.node):
        node = parameter.annotation
        if node and parameter is not function.node.args.vararg and not scopes.names_used([node]) & function.enclosing:
            with suppress(Unsupported):
                if constraint := _read(node, function.namespace):
                    found[parameter.arg] = constraint._replace(text=ast.unparse(node))
    return found


def _read(node: ast.expr, namespace: Namespace) -> Constraint | None:
    if isinstance(node, ast.Subscript) and resolve(node.value, namespace) == External("kern.View"):
        return (_read(node.slice, namespace) or Constraint(""))._replace(view=True)
    match entity := resolve(node, namespace):
        case External(name="kern.Const" | "kern.View"):
            return Constraint("", const=entity.name == "kern.Const", view=entity.name == "kern.View")
        case External() if entity.name in CLASSES:
            return Constraint("", types=(CLASSES[entity.name],))
        case External() if "." in entity.name and (text := type_of(entity)):
            return Constraint("", types=(Type(text),))
        case Type():
            return Constraint("", types=(entity,))
        case Constant(node=ast.Call() as call) if resolve(call.func, entity.namespace) == External("typing.TypeVar"):
            bounds = [*call.args[1:], *(keyword.value for keyword in call.keywords if keyword.arg == "bound")]
            parts = [_read(bound, entity.namespace) or Constraint("") for bound in bounds]
            types = tuple(one for part in parts for one in part.types)
            return Constraint("", types=types, variable=ast.unparse(node)) if types else None
    return None


def enforce(code: Expressions, constraints: Mapping[str, Constraint]) -> None:
    """Converts Python's numbers to the types that their annotations ask for, and refuses what breaks one."""
    out = code.out
    bound: dict[str, Value] = {}  # The type that each type variable stands for, or None if only weak numbers have it.
    for name, constraint in reversed([*constraints.items()]):
        if constraint.variable:
            later = bound.get(constraint.variable) or out.literal(None)
            bound[constraint.variable] = code.formula(_ELEMENT if constraint.view else _TYPE, code.read(name), later)
    for name, constraint in constraints.items():
        given = code.formula("lambda x: x is not None", code.read(name)) if constraint.optional else None
        with out.region(f"kern.if {given}") if given else nullcontext():
            _enforce_one(code, name, constraint, bound.get(constraint.variable or ""))


def _enforce_one(code: Expressions, name: str, constraint: Constraint, bound: Value | None) -> None:
    out = code.out
    start = escape_braces(f"the parameter `{name}` is annotated `{constraint.text}`, but ")
    only = constraint.types[0] if len(constraint.types) == 1 else None
    if not constraint.view and (to := code.entity(only) if isinstance(only, Type) else bound):
        with out.region(f"kern.if {code.formula(_CONVERTS, code.read(name), to)}"):
            out.assign(code.variables[name], out.apply(to, [code.read(name)]))
    value = code.read(name)
    if constraint.const:
        out.require(out.isa(value, "constant"), start + "its value is not known at compile time")
    kind = out.op("typeof", value)
    if constraint.view:
        out.require(out.isa(kind, "view"), start + "is given {}", value)
        kind = out.get(value, "dtype")
    if constraint.types:
        tests = [
            out.op("same", kind, code.entity(one)) if isinstance(one, Type) else out.isa(kind, one)
            for one in constraint.types
        ]
        out.require(reduce(lambda x, y: out.op("or", x, y), tests), start + "is given {}", value)
    if bound:
        agrees = code.formula("lambda kind, bound: bound is None or kind is bound", kind, bound)
        cause = f"is given {{}}, where an earlier argument makes `{escape_braces(str(constraint.variable))}` {{}}"
        out.require(agrees, start + cause, value, bound)
