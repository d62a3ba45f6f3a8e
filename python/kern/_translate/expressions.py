"""Translates expressions. Operands are evaluated in Python's order."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from . import scopes
from .calls import call_builtin, wrapper
from .iteration import ANY, arguments, fold, sequence
from .names import Constant, Entity, External, Function, Namespace, resolve, type_of
from .spellings import CONSTANTS
from .text import Location, Unsupported, Value, Writer, quote, quote_all

if TYPE_CHECKING:
    from .module import ModuleTranslator

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "shl",
    ast.RShift: "shr",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
}
_PREDICATES: dict[type[ast.AST], str] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Is: "eq",
    ast.IsNot: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_CONSTRUCTS = {
    "List": "a list (use a tuple, or `kern.local`)",
    "Dict": "a dict",
    "Set": "a set",
    "ListComp": "a list comprehension",
    "SetComp": "a set comprehension",
    "DictComp": "a dict comprehension",
    "GeneratorExp": "a generator expression",
    "JoinedStr": "an f-string outside `print`, `assert` and `raise`",
    "NamedExpr": "`:=`",
    "Starred": "unpacking with `*`",
    "MatMult": "`@`",
    "YieldFrom": "`yield from`",
    "Delete": "`del`",
    "ClassDef": "a class definition",
    "ImportFrom": "`import`",
    "TryStar": "`try`",
    "AsyncFunctionDef": "`async def`",
    "TypeAlias": "`type`",
}


def unsupported(node: ast.AST) -> Unsupported:
    kind = type(node).__name__
    return Unsupported(f"{_CONSTRUCTS.get(kind, f'`{kind.lower()}`')} is not supported in a kernel")


def index_nodes(index: ast.expr) -> list[ast.expr]:
    return index.elts if isinstance(index, ast.Tuple) else [index]


def has_slice(index: ast.expr) -> bool:
    return any(isinstance(node, ast.Slice) for node in index_nodes(index))


class Expressions:
    """Where an expression stands: the names that it sees, and the writer that takes its ops."""

    def __init__(self, module: ModuleTranslator, out: Writer, namespace: Namespace, name: str) -> None:
        self.module = module
        self.out: Writer = out
        self.namespace = namespace
        self.name = name
        self.locals: frozenset[str] = frozenset()
        self.enclosing: frozenset[str] = frozenset()  # The variables of the functions around this one.
        self.given: Mapping[str, Value | Entity] = {}  # Names that hide globals and are never assigned.
        self.inlining: tuple[ast.expr, ...] = ()

    def place(self, node: ast.expr | ast.stmt) -> Location:
        """What is inlined has the place of its use."""
        return self.out.location if self.inlining else Location(self.namespace.file, node.lineno, node.col_offset + 1)

    def refuse(self, error: Unsupported) -> Value:
        self.module.refusals.append((self.out.location, str(error)))
        return self.out.op("unsupported", quote(str(error)))

    def read(self, name: str) -> Value:
        value = self.given[name]
        return value if isinstance(value, Value) else self._entity(value, name)

    def resolve(self, node: ast.expr) -> Entity | None:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name) and (root.id in self.locals or root.id in self.given):
            value = self.given.get(root.id)
            return value if root is node and not isinstance(value, Value) else None
        return resolve(node, self.namespace)

    def called(self, call: ast.Call) -> str | None:
        """The name of the built-in that is called, if one is."""
        entity = self.resolve(call.func)
        return entity.name if isinstance(entity, External) else None

    def string(self, node: ast.expr) -> str | None:
        """The text, if the expression is a string literal or the global name of one."""
        entity = self.resolve(node)
        node = entity.node if isinstance(entity, Constant) else node
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None

    def inline(self, constant: Constant, given: Mapping[str, Value | Entity], key: ast.expr | None = None) -> Value:
        key = key or constant.node
        if key in self.inlining:
            raise Unsupported(f"`{ast.unparse(key)}` is defined in terms of itself")
        inner = Expressions(self.module, self.out, constant.namespace, self.name)
        inner.given, inner.inlining = given, (*self.inlining, key)
        return inner.value(constant.node)

    def values(self, nodes: Iterable[ast.expr]) -> list[Value]:
        return [self.value(node) for node in nodes]

    def value(self, node: ast.expr) -> Value:
        with self.out.at(self.place(node)):
            try:
                return self._translate(node)
            except Unsupported as error:
                return self.refuse(error)

    def truth(self, node: ast.expr) -> Value:
        """An `i1`. Since only their truth matters, the operands of `and` and `or` need no common type."""
        with self.out.at(self.place(node)):
            if isinstance(node, ast.BoolOp):
                return self._short_circuit(node.op, node.values, self.truth)
            value = self.value(node)
            return value if isinstance(node, ast.Compare) else self.out.cast(value, "i1")

    def operate(self, operator: ast.operator, x: Value, y: Value) -> Value:
        if type(operator) not in _OPERATORS:
            raise unsupported(operator)
        return self.out.op(_OPERATORS[type(operator)], x, y)

    def index(self, node: ast.expr) -> Value:
        first = node
        while isinstance(first, ast.BinOp):
            first = first.left
        value = self.value(node)
        minus = isinstance(first, ast.UnaryOp) and isinstance(first.op, ast.USub)
        return self.out.op("from_end", value) if minus else value

    def closure(self, node: scopes.FunctionNode, own_name: str | None = None) -> Value:
        name = f"{self.name}.{node.name if isinstance(node, ast.FunctionDef) else 'lambda'}"
        captures = tuple(sorted((scopes.free_names(node) & self.locals) - {own_name}))
        enclosing = self.enclosing | self.locals
        function = Function(name, node, self.namespace, captures=captures, enclosing=enclosing, own_name=own_name)
        return self.bind(self.module.symbol(function), [self.read(name) for name in captures])

    def bind(self, function: str, captures: list[Value]) -> Value:
        op = f"closure {function}({', '.join(captures)})" if captures else f"literal {function}"
        return self.out.value(f"kern.{op}")

    def _translate(self, node: ast.expr) -> Value:
        out = self.out
        if isinstance(node, ast.Name | ast.Attribute) and (entity := self.resolve(node)):
            return self._entity(entity, ast.unparse(node))
        match node:
            case ast.Constant(value=bool() | int() | float() | str() | None as value):
                return out.literal(value)
            case ast.Constant():
                raise Unsupported(f"the constant `{ast.unparse(node)}` is not supported in a kernel")
            case ast.Name():
                return self.read(node.id)
            case ast.Attribute():
                return out.value(f"kern.get {self.value(node.value)}[{quote(node.attr)}]")
            case ast.Tuple():
                return out.make(self.values(node.elts))
            case ast.UnaryOp():
                return self._unary(node)
            case ast.BinOp():
                return self.operate(node.op, self.value(node.left), self.value(node.right))
            case ast.BoolOp():
                return self._short_circuit(node.op, node.values, self.value)
            case ast.Compare():
                return self._compare(self.value(node.left), node.ops, node.comparators)
            case ast.IfExp():
                first, second = lambda: self.value(node.body), lambda: self.value(node.orelse)
                return self._choose("the conditional expression", self.truth(node.test), first, second)
            case ast.Subscript():
                return self._subscript(self.value(node.value), node.slice)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return self.closure(node)
        raise unsupported(node)

    def _entity(self, entity: Entity, written: str) -> Value:
        if text := type_of(entity):
            return self.out.op("literal", text)
        match entity:
            case Constant():
                return self.inline(entity, {})
            case External() if entity.name in CONSTANTS:
                return self.out.literal(CONSTANTS[entity.name])
            case External():
                return self.bind(self.module.symbol(wrapper(entity.name)), [])
            case Function():
                return self.bind(self.module.symbol(entity), [])
        raise Unsupported(f"the module `{written}` is not supported as a value in a kernel")

    def _unary(self, node: ast.UnaryOp) -> Value:
        match node.op, node.operand:
            case ast.Not(), _:
                return self.out.op("not", self.truth(node.operand))
            case ast.USub(), ast.Constant(value=int() | float() as number):
                return self.out.literal(-number)
            case ast.UAdd(), _:  # A product, which leaves a number as it is and refuses anything else.
                return self.out.op("mul", self.value(node.operand), self.out.literal(1))
        return self.out.op("neg" if isinstance(node.op, ast.USub) else "not", self.value(node.operand))

    def _choose(self, label: str, condition: Value, first: Callable[[], Value], second: Callable[[], Value]) -> Value:
        result = self.out.temporary(label)
        with self.out.region(f"kern.if {condition}"):
            self.out.assign(result, first())
            self.out.next_region("else")
            self.out.assign(result, second())
        return self.out.op("read", result)

    def _short_circuit(self, op: ast.boolop, nodes: list[ast.expr], translate: Callable[[ast.expr], Value]) -> Value:
        first = translate(nodes[0])
        if len(nodes) == 1:
            return first
        go_on, stop = lambda: self._short_circuit(op, nodes[1:], translate), lambda: first
        if isinstance(op, ast.And):
            return self._choose("the result of `and`", first, go_on, stop)
        return self._choose("the result of `or`", first, stop, go_on)

    def _compare(self, left: Value, ops: list[ast.cmpop], nodes: list[ast.expr]) -> Value:
        out = self.out
        if isinstance(ops[0], ast.In | ast.NotIn):
            items = sequence(self, nodes[0])
            found = fold(
                out,
                "the result of `in`",
                items,
                out.literal(False),
                lambda so_far, item: out.op("or", so_far, out.compare("eq", left, item)),
            )
            holds, right = found if isinstance(ops[0], ast.In) else out.op("not", found), items.driver
        else:
            right = self.value(nodes[0])
            holds = out.compare(_PREDICATES[type(ops[0])], left, right)
        if len(ops) == 1:
            return holds
        return self._choose("the comparison", holds, lambda: self._compare(right, ops[1:], nodes[1:]), lambda: holds)

    def _subscript(self, base: Value, index: ast.expr) -> Value:
        if not has_slice(index):
            return self.out.value(f"kern.load {base}[{', '.join(map(self.index, index_nodes(index)))}]")
        steps = []
        for node in index_nodes(index):
            if isinstance(node, ast.Slice):
                bounds = [self._bound(bound) for bound in (node.lower, node.upper, node.step)]
                steps.append(("slice", " : ".join(bounds if bounds[2] else bounds[:2]).strip()))
            else:
                steps.append(("subview", self.index(node)))
        for axis, (op, key) in reversed(list(enumerate(steps))):  # An axis that goes away renumbers the later ones.
            base = self.out.value(f"kern.{op} {base}[{key}] axis {axis}")
        return base

    def _bound(self, node: ast.expr | None) -> Value:
        return "" if node is None or (isinstance(node, ast.Constant) and node.value is None) else self.value(node)

    def _call(self, node: ast.Call) -> Value:
        out, callee = self.out, self.resolve(node.func)
        if any(keyword.arg is None for keyword in node.keywords):
            raise Unsupported("unpacking with `**` is not supported in a kernel")
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            raise Unsupported("unpacking with `*` is not supported in a kernel")
        if isinstance(callee, External):
            if to := "!kern.weak" if callee.name == "float" else type_of(callee):
                return out.cast(self.value(*arguments(node, callee.name, 1)), to)
            return call_builtin(self, callee.name, node)
        if isinstance(callee, Function) and not node.keywords and len(node.args) == len(scopes.parameters(callee.node)):
            return out.value(f"kern.call {self.module.symbol(callee)}({', '.join(self.values(node.args))})")
        if callee is None and isinstance(node.func, ast.Attribute) and node.func.attr in ("reshape", "view"):
            view = self.value(node.func.value)
            if node.func.attr == "view":
                return out.value(f"kern.reinterpret {view} to {self.value(*arguments(node, 'view', 1))}")
            return out.value(f"kern.reshape {view}({', '.join(self.values(arguments(node, 'reshape', 1, ANY)))})")
        function = self.value(node.func)
        values = self.values([*node.args, *(keyword.value for keyword in node.keywords)])
        keywords = f" keywords {quote_all(str(keyword.arg) for keyword in node.keywords)}" if node.keywords else ""
        return out.value(f"kern.apply {function}({', '.join(values)}){keywords}")
