"""Translates expressions. Operands are evaluated in Python's order."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from . import scopes
from .calls import call_builtin, cast, has_function, limit
from .iteration import Comprehension, as_tuple, each, fold, sequence
from .names import (
    BUILTINS,
    Constant,
    Entity,
    External,
    Function,
    Namespace,
    Object,
    Type,
    parse_function,
    resolve,
    type_of,
)
from .prelude import DEFINITIONS, METHODS
from .spellings import CONSTANTS, LIMITS
from .text import Location, Unsupported, Value, Writer, quote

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
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_CONSTRUCTS = {
    "List": "a list (use a tuple, or `kern.local`)",
    "Dict": "a dict",
    "Set": "a set",
    "ListComp": "a list comprehension (use `tuple(...)`, or a loop)",
    "SetComp": "a set comprehension",
    "DictComp": "a dict comprehension",
    "GeneratorExp": "a generator expression outside `sum`, `min`, `max`, `any`, `all` and `tuple`",
    "JoinedStr": "an f-string outside `print`, `assert` and `raise`",
    "Starred": "unpacking with `*` here",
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
        self.variables: dict[str, Value] = {}
        self.locals: frozenset[str] = frozenset()
        self.enclosing: frozenset[str] = frozenset()  # The variables of the functions around this one.
        self.given: Mapping[str, Value | Entity] = {}  # Names that hide all others and are never assigned.
        self.inlining: tuple[ast.expr, ...] = ()
        self.receiver: str | None = None  # The first parameter.
        self.no_keywords: str | None = None  # The `**` parameter, which is always empty.

    def place(self, node: ast.expr | ast.stmt) -> Location:
        """What is inlined has the place of its use."""
        return self.out.location if self.inlining else Location(self.namespace.file, node.lineno, node.col_offset + 1)

    def refuse(self, error: Unsupported) -> Value:
        self.module.refusals.append((self.out.location, str(error)))
        return self.out.op("unsupported", quote(str(error)))

    def read(self, name: str) -> Value:
        if name not in self.given:
            return self.out.op("read", self.variables[name])
        value = self.given[name]
        return value if isinstance(value, Value) else self.entity(value)

    def assign_name(self, name: str, value: Value) -> None:
        if name not in self.variables:
            raise Unsupported(f"a kernel cannot assign `{name}`, which is a variable of the host; store to an array")
        self.out.assign(self.variables[name], value)

    def resolve(self, node: ast.expr) -> Entity | None:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        if isinstance(root, ast.Name) and (root.id in self.locals or root.id in self.given):
            value = self.given.get(root.id)
            return value if root is node and not isinstance(value, Value) else None
        return resolve(node, self.namespace)

    def called(self, call: ast.Call) -> str | None:
        """The name of the built-in that is called, if one is, and no rule can replace it."""
        entity = self.resolve(call.func)
        if not isinstance(entity, External) or (self.namespace.file and self.module.is_remapped(entity.name)):
            return None
        return entity.name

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

    def formula(self, text: str, *values: Value) -> Value:
        """What the lambda gives for the values, translated in place."""
        node = parse_function(text)
        assert isinstance(node, ast.Lambda)
        return self.inline(Constant(node.body, BUILTINS), dict(zip(scopes.parameters(node), values, strict=True)))

    def values(self, nodes: Iterable[ast.expr]) -> list[Value]:
        return [self.value(node) for node in nodes]

    def note_operand(self, node: ast.expr) -> None:
        if isinstance(node, ast.Name | ast.Attribute) and self.namespace.file:
            self.module.operands.add(node.id if isinstance(node, ast.Name) else node.attr)

    def value(self, node: ast.expr) -> Value:
        self.note_operand(node)
        return self.owner(node)

    def owner(self, node: ast.expr) -> Value:
        """A value of which only an attribute is wanted."""
        with self.out.at(self.place(node)):
            try:
                return self._translate(node)
            except Unsupported as error:
                return self.refuse(error)

    def attribute(self, owner: Value, name: str) -> Value:
        self.module.attributes.add(name)
        return self.out.get(owner, name)

    def truth(self, node: ast.expr) -> Value:
        """An `i1`. Since only their truth matters, the operands of `and` and `or` need no common type."""
        with self.out.at(self.place(node)):
            if isinstance(node, ast.BoolOp):
                return self._short_circuit(node.op, node.values, self.truth)
            return self.out.cast(self.value(node), "i1")

    def operate(self, operator: ast.operator, x: Value, y: Value, in_place: bool = False) -> Value:
        mark = " {kern.in_place}" * in_place
        if isinstance(operator, ast.MatMult):
            return self.out.value(f'kern.operator "matmul"({x}, {y}){mark}')
        return self.out.value(f"kern.{_OPERATORS[type(operator)]} {x}, {y}{mark}")

    def index(self, node: ast.expr) -> Value:
        first = node
        while isinstance(first, ast.BinOp):
            first = first.left
        value = self.value(node)
        minus = isinstance(first, ast.UnaryOp) and isinstance(first.op, ast.USub)
        return self.out.op("from_end", value) if minus else value

    def closure(self, node: scopes.FunctionNode, own_name: str | None = None) -> Value:
        label = f"{self.name}.{node.name if isinstance(node, ast.FunctionDef) else 'lambda'}"
        visible = self.locals.union(self.given)
        captured = sorted((scopes.free_names(node) & visible) - {own_name})
        # A default that uses variables is evaluated now, as in Python, and travels with the closure.
        early = {name: value for name, value in scopes.defaults(node).items() if scopes.names_used([value]) & visible}
        captures, enclosing = (*captured, *(f"default.{name}" for name in early)), self.enclosing | visible
        values = [*map(self.capture, captured), *self.values(early.values())]
        function = Function(label, node, self.namespace, captures=captures, enclosing=enclosing, own_name=own_name)
        return self.bind(self.module.symbol(function), values)

    def capture(self, name: str) -> Value:
        is_variable = name in self.variables and name not in self.given
        return self.out.op("capture", self.variables[name]) if is_variable else self.read(name)

    def bind(self, function: str, captures: list[Value]) -> Value:
        op = f"closure {function}({', '.join(captures)})" if captures else f"literal {function}"
        return self.out.value(f"kern.{op}")

    def entity(self, entity: Entity) -> Value:
        for table in entity.classes if isinstance(entity, Type) else ():
            self.module.add_class(table)
        if text := type_of(entity):
            return self.out.op("literal", text)
        match entity:
            case Constant():
                return self.inline(entity, {})
            case External(name="NotImplemented"):
                return self.out.op("unusable", quote("the operator does not support these operands"))
            case External() if entity.name in CONSTANTS:
                return self.out.literal(CONSTANTS[entity.name])
            case External():
                return self.bind(self.module.symbol(self.module.builtin(entity.name)), [])
            case Function():
                return self.bind(self.module.symbol(entity), [])
            case Object():
                return entity.emit(self)
        raise Unsupported("a module is not supported as a value in a kernel")

    def unpack(self, value: Value, targets: list[ast.expr]) -> list[tuple[ast.expr, Value]]:
        """Each target with its item. One with a `*` gets a tuple."""
        out = self.out
        if not targets:
            raise Unsupported("unpacking into no names is not supported in a kernel")
        star = next((n for n, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        if star is not None:
            value, start = self.formula("lambda x: tuple(x)", value), out.literal(star)
            stop = out.op("max", start, out.op("sub", out.length(value), out.literal(len(targets) - star - 1)))
            value = self.formula("lambda x, a, b: x[:a] + (x[a:b],) + x[b:]", value, start, stop)
        items = [out.fresh() for _ in targets]
        out.statement(f"{', '.join(items)} = kern.unpack {value} into {len(items)}")
        return [(t.value if isinstance(t, ast.Starred) else t, item) for t, item in zip(targets, items, strict=True)]

    def _translate(self, node: ast.expr) -> Value:
        out = self.out
        if isinstance(node, ast.Name | ast.Attribute) and (entity := self.resolve(node)):
            return self.entity(entity)
        match node:
            case ast.Constant(value=bool() | int() | float() | str() | None as value):
                return out.literal(value)
            case ast.Constant():
                raise Unsupported(f"the constant `{ast.unparse(node)}` is not supported in a kernel")
            case ast.Name():
                return self.read(node.id)
            case ast.Attribute():
                return self._attribute(node.value, node.attr)
            case ast.Tuple():
                return self._tuple(node.elts)
            case ast.UnaryOp():
                return self._unary(node)
            case ast.BinOp():
                return self.operate(node.op, self.value(node.left), self.value(node.right))
            case ast.BoolOp():
                return self._short_circuit(node.op, node.values, self.value)
            case ast.Compare():
                self._refuse_names_of_types([node.left, *node.comparators])
                return self._compare(self.value(node.left), node.ops, node.comparators)
            case ast.IfExp():
                first, second = lambda: self.value(node.body), lambda: self.value(node.orelse)
                return out.choose("the conditional expression", self.truth(node.test), first, second)
            case ast.NamedExpr():
                self.assign_name(node.target.id, self.value(node.value))
                return self.read(node.target.id)
            case ast.Subscript():
                return self._subscript(self.value(node.value), node.slice)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return self.closure(node)
        raise unsupported(node)

    def _attribute(self, owner: ast.expr, name: str) -> Value:
        if name == "type":  # A dtype and its scalar type are one thing here.
            return self.formula("lambda x: x if isinstance(x, type) else getattr(x, 'type')", self.owner(owner))
        called = self.called(owner) if isinstance(owner, ast.Call) else None
        if isinstance(owner, ast.Call) and called:
            if called == "super" and self.receiver and not owner.args:
                return self.attribute(self.read(self.receiver), self._inherited(name))
            if name in LIMITS.get(called, ()):
                return limit(self, called, name, owner)
        return self.attribute(self.owner(owner), name)

    def _inherited(self, name: str) -> str:
        """Which method `super()` finds depends on the object's class, so that class's table has it under this key."""
        module, own = (
            self.string(ast.Attribute(ast.Name("__class__"), part)) for part in ("__module__", "__qualname__")
        )
        return f"super({module}.{own}).{name}"

    def _tuple(self, nodes: list[ast.expr]) -> Value:
        for position, node in enumerate(nodes):
            if isinstance(node, ast.Starred):
                start = self.out.op("add", self.out.make(self.values(nodes[:position])), as_tuple(self, node.value))
                return self.out.op("add", start, self._tuple(nodes[position + 1 :]))
        return self.out.make(self.values(nodes))

    def _unary(self, node: ast.UnaryOp) -> Value:
        out = self.out
        match node.op, node.operand:
            case ast.Not(), _:
                return out.op("not", self.truth(node.operand))
            case ast.USub(), ast.Constant(value=int() | float() as number):
                return out.literal(-number)
            case ast.UAdd(), _:
                x = self.value(node.operand)
                is_number = self.formula("lambda x: isinstance(x, kern.Number | bool)", x)
                same, other = lambda: out.op("mul", x, out.literal(1)), lambda: out.value(f'kern.operator "pos"({x})')
                return out.choose("the result of `+`", is_number, same, other)
        return out.op("neg" if isinstance(node.op, ast.USub) else "not", self.value(node.operand))

    def _short_circuit(self, op: ast.boolop, nodes: list[ast.expr], translate: Callable[[ast.expr], Value]) -> Value:
        first = translate(nodes[0])
        if len(nodes) == 1:
            return first
        go_on, stop = lambda: self._short_circuit(op, nodes[1:], translate), lambda: first
        if isinstance(op, ast.And):
            return self.out.choose("the result of `and`", first, go_on, stop)
        return self.out.choose("the result of `or`", first, stop, go_on)

    def _refuse_names_of_types(self, sides: list[ast.expr]) -> None:
        """NumPy finds a dtype equal to its name, where a kernel would silently find them different."""
        dtype = next((side for side in sides if isinstance(side, ast.Attribute) and side.attr == "dtype"), None)
        items = (item for side in sides for item in getattr(side, "elts", [side]))
        if dtype and isinstance(dtype.value, ast.Name | ast.Attribute) and any(map(self.string, items)):
            is_other = self.out.op("not", self.out.isa(self.value(dtype), "type"))
            self.out.require(is_other, "a dtype cannot be compared with a string in a kernel; use such as `kern.f32`")

    def _compare(self, left: Value, ops: list[ast.cmpop], nodes: list[ast.expr]) -> Value:
        out, op = self.out, ops[0]
        if isinstance(op, ast.In | ast.NotIn):
            holds, right = self._contains(nodes[0], left)
        else:
            right = self.value(nodes[0])
            is_identity = isinstance(op, ast.Is | ast.IsNot)
            holds = out.op("same", left, right) if is_identity else out.compare(_PREDICATES[type(op)], left, right)
        if isinstance(op, ast.NotIn | ast.IsNot):
            holds = out.op("not", holds)
        if len(ops) == 1:
            return holds
        return out.choose("the comparison", holds, lambda: self._compare(right, ops[1:], nodes[1:]), lambda: holds)

    def _contains(self, node: ast.expr, wanted: Value) -> tuple[Value, Value]:
        """Whether the container holds the value, and the container."""
        out, label = self.out, "the result of `in`"
        items = sequence(self, ast.copy_location(ast.Tuple(node.elts), node) if isinstance(node, ast.Set) else node)

        def step(so_far: Value, item: Value) -> Value:
            return out.op("or", so_far, out.cast(out.compare("eq", wanted, item), "i1"))

        found = out.choose(
            label,
            out.value(f'kern.has {items.driver}["op.contains"]'),
            lambda: out.cast(out.apply(out.get(items.driver, "op.contains"), [wanted]), "i1"),
            lambda: fold(out, label, each(out, items), out.literal(False), step),
        )
        return found, items.driver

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
        spreads = any(isinstance(argument, ast.Starred) for argument in node.args)
        if isinstance(callee, External):
            if self.called(node) and not (spreads and has_function(callee.name) and callee.name not in DEFINITIONS):
                if to := "!kern.weak" if callee.name == "float" else type_of(callee):
                    return cast(self, callee.name, to, node)
                return call_builtin(self, callee.name, node)
            return self.apply(self.entity(self.module.builtin(callee.name)), node)
        if isinstance(callee, Function) and not node.keywords and not spreads:
            parameters = callee.node.args
            if len(node.args) == len(scopes.parameters(callee.node)) == len(parameters.posonlyargs + parameters.args):
                return out.value(f"kern.call {self.module.symbol(callee)}({', '.join(self.values(node.args))})")
        if callee is None and isinstance(node.func, ast.Attribute) and node.func.attr in METHODS:
            owner, name = self.owner(node.func.value), node.func.attr
            is_own = out.op("or", out.value(f"kern.has {owner}[{quote(name)}]"), out.isa(owner, "record"))
            own, other = lambda: self.apply(self.attribute(owner, name), node), lambda: self._method(owner, name, node)
            return out.choose(f"the result of `{name}`", is_own, own, other)
        return self.apply(self.value(node.func), node)

    def _method(self, owner: Value, name: str, call: ast.Call) -> Value:
        """A call of one of the `METHODS`."""
        outer, self.given = self.given, {**self.given, "the object": owner}
        try:
            first = ast.copy_location(ast.Name("the object"), call)
            return call_builtin(self, METHODS[name], ast.Call(call.func, [first, *call.args], call.keywords))
        except Unsupported as error:
            return self.refuse(Unsupported(f"{error}, counting the object"))
        finally:
            self.given = outer

    def apply(self, function: Value, call: ast.Call) -> Value:
        """Calls the value with the arguments of the call."""
        keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        if any(not keyword.arg and ast.unparse(keyword.value) != self.no_keywords for keyword in call.keywords):
            raise Unsupported("unpacking with `**` is not supported in a kernel")
        values, spread = [], []
        for position, node in enumerate(call.args):
            if isinstance(node, ast.Starred):
                spread.append(str(position))
                is_written_out = isinstance(node.value, Comprehension | ast.Call)
                values.append(as_tuple(self, node.value) if is_written_out else self.value(node.value))
            else:
                values.append(self.value(node))
        return self.out.apply(function, values + self.values(keywords.values()), [*keywords], ", ".join(spread))
