"""Translates the body of one function or kernel."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from . import scopes
from .calls import formatted, message
from .expressions import Expressions, has_slice, unsupported
from .iteration import loop, sequence
from .names import Function
from .text import Location, Unsupported, Value, Writer, escape_braces, quote, symbol

if TYPE_CHECKING:
    from .module import ModuleTranslator

_MOST_QUOTED = 3  # What an error record has room for.


class _Step(NamedTuple):
    """One `.field` or `[keys]` of an assignment's target."""

    key: Value
    field: str | None = None


class Body(Expressions):
    def __init__(self, module: ModuleTranslator, function: Function, name: str, is_kernel: bool) -> None:
        node = function.node
        start = Location(function.namespace.file, node.lineno, node.col_offset + 1)
        super().__init__(module, Writer(start), function.namespace, name)
        self._function = function
        self._is_kernel = is_kernel
        self.enclosing = function.enclosing
        self._late_binding = scopes.LateBinding(node)
        self._stale: set[scopes.Hold] = set()
        self._finished: list[Value | None] = []  # For each enclosing loop with an `else`, whether it ran to its end.

        names = [*function.captures, *scopes.parameters(node)]
        self.parameters = {name: f"%{name}" if name.isascii() else f"%p.{n}" for n, name in enumerate(names)}
        self._bindings = Counter(scopes.bindings(scopes.body(node)))
        assigned = [*self._bindings]
        if is_kernel:  # Each index has its own copy of the arguments.
            assigned += [name for name in scopes.updated(scopes.body(node)) if name in self.parameters]
        self._variables = {
            name: self.out.variable(name, f" = {self.parameters[name]}" if name in self.parameters else "")
            for name in dict.fromkeys(assigned)
        }
        self._bindings.update(names)
        self.locals = frozenset({*self._bindings, *filter(None, [function.own_name])})

    def translate(self) -> str:
        node = self._function.node
        scope_changes = (ast.Yield, ast.YieldFrom, ast.Global, ast.Nonlocal)  # These count even if never reached.
        if node.args.vararg or node.args.kwarg:
            self.refuse(Unsupported("a `*` or `**` parameter is not supported in a kernel"))
        elif found := next((n for n in scopes.walk(scopes.body(node)) if isinstance(n, scope_changes)), None):
            with self.out.at(self.place(found)):
                self.refuse(unsupported(found))
        else:
            self._block(scopes.body(node))
        return self.out.text()

    def read(self, name: str) -> Value:
        value = self._current(name)
        for hold in sorted(hold for hold in self._stale if hold.holder == name):
            self._refuse_if_stale(value, hold)
        return value

    def _current(self, name: str) -> Value:
        if name in self._variables:
            return self.out.op("read", self._variables[name])
        if name in self.parameters:
            return self.parameters[name]
        return self.bind(symbol(self.name), [self.parameters[captured] for captured in self._function.captures])

    def _refuse_if_stale(self, value: Value, hold: scopes.Hold) -> None:
        """Only the specializer knows whether the value can hold a closure, so the refusal depends on its type."""
        out = self.out
        if hold.captured not in self._variables:
            return
        harmless = [out.isa(value, type_class) for type_class in ("number", "bool", "view")]
        if hold.change == "updated":
            harmless.append(out.isa(self._current(hold.captured), "view"))
        with out.region(f"kern.if {out.op('not', reduce(lambda x, y: out.op('or', x, y), harmless))}"):
            cause = f"`{hold.holder}` may hold a function that captured `{hold.captured}`, which has changed since"
            out.op("unsupported", quote(f"{cause}; a kernel captures values, so pass it as an argument"))

    def _block(self, statements: list[ast.stmt]) -> bool:
        """Whether the block ended with a terminator, after which nothing may be written."""
        for node in statements:
            self._stale = self._late_binding.stale.get(node, set())
            with self.out.at(self.place(node)):
                try:
                    if self._statement(node):
                        return True
                except Unsupported as error:
                    self.refuse(error)
        return False

    def _statement(self, node: ast.stmt) -> bool:
        out = self.out
        match node:
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case ast.Expr():
                self.value(node.value)
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign() if node.value:
                self._assign(node.target, self.value(node.value))
            case ast.AugAssign():
                self._augment(node)
            case ast.FunctionDef():
                if node.decorator_list:
                    raise Unsupported("a decorator on a nested function is not supported in a kernel")
                own_name = node.name if self._bindings[node.name] == 1 else None
                out.assign(self._variables[node.name], self.closure(node, own_name))
            case ast.If():
                with out.region(f"kern.if {self.truth(node.test)}"):
                    self._block(node.body)
                    if node.orelse:
                        out.next_region("else")
                        self._block(node.orelse)
            case ast.For() | ast.While():
                return self._loop(node)
            case ast.Assert():
                self._assert(node)
            case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
                out.statement(self._terminator(node))
                return True
            case _:
                raise unsupported(node)
        return False

    def _terminator(self, node: ast.Return | ast.Raise | ast.Break | ast.Continue) -> str:
        match node:
            case ast.Return(value=None | ast.Constant(value=None)):
                return "kern.return"
            case ast.Return() if node.value:
                if self._is_kernel:
                    raise Unsupported("a kernel cannot return a value; store it in an array")
                return f"kern.return {self.value(node.value)}"
            case ast.Raise():
                return f"kern.raise {quote(self._raise(node))}"
            case ast.Break() if finished := self._finished[-1]:
                self.out.assign(finished, self.out.literal(False))
        return "kern.break" if isinstance(node, ast.Break) else "kern.continue"

    def _loop(self, node: ast.For | ast.While) -> bool:
        out = self.out
        finished = out.temporary("whether the loop finished") if node.orelse and _breaks(node.body) else None
        if finished:
            out.assign(finished, out.literal(True))
        with self._loop_head(node):
            self._finished.append(finished)
            self._block(node.body)
            self._finished.pop()
        if not finished:
            return self._block(node.orelse)
        with out.region(f"kern.if {out.op('read', finished)}"):
            self._block(node.orelse)
        return False

    @contextmanager
    def _loop_head(self, node: ast.For | ast.While) -> Iterator[None]:
        if isinstance(node, ast.For):
            with loop(self.out, sequence(self, node.iter)) as item:
                self._assign(node.target, item)
                yield
        else:
            with self.out.region("kern.while"):
                self.out.statement(f"kern.condition {self.truth(node.test)}")
                self.out.next_region("do")
                yield

    def _assert(self, node: ast.Assert) -> None:
        out, holds = self.out, self.truth(node.test)
        text = self.string(node.msg) if node.msg else f"assert {ast.unparse(node.test)}"
        if text is not None:
            out.statement(f"kern.assert {holds}, {quote(escape_braces(text))}")
        elif node.msg:
            with out.region(f"kern.if {out.op('not', holds)}"):  # Python evaluates the message only on failure.
                values: list[Value] = []
                text = message(self, node.msg, values, _MOST_QUOTED)
                out.statement(f"kern.assert {holds}, {formatted(text, values)}")

    def _raise(self, node: ast.Raise) -> str:
        """The message of the `kern.raise`. That op quotes no values, so a failed assertion before it does."""
        match node.exc:
            case ast.Name() | ast.Attribute() as kind:
                return ast.unparse(kind)
            case ast.Call(func=kind, args=[], keywords=[]):
                return ast.unparse(kind)
            case ast.Call(func=kind, args=[argument], keywords=[]):
                values: list[Value] = []
                text = escape_braces(f"{ast.unparse(kind)}: ") + message(self, argument, values, _MOST_QUOTED)
                if values:
                    self.out.statement(f"kern.assert {self.out.literal(False)}, {formatted(text, values)}")
                return text.format(*["..."] * len(values))
        raise Unsupported("in a kernel, `raise` takes an exception with one message at most")

    def _assign(self, target: ast.expr, value: Value) -> None:
        out = self.out
        with out.at(self.place(target)):
            if isinstance(target, ast.Name):
                out.assign(self._variables[target.id], value)
            elif isinstance(target, ast.Tuple | ast.List):
                if not target.elts or any(isinstance(part, ast.Starred) for part in target.elts):
                    raise Unsupported("unpacking with `*`, or into no names, is not supported in a kernel")
                items = [out.fresh() for _ in target.elts]
                out.statement(f"{', '.join(items)} = kern.unpack {value} into {len(items)}")
                for part, item in zip(target.elts, items, strict=True):
                    self._assign(part, item)
            else:
                self._update(*self._path(target), value)

    def _augment(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._assign(node.target, self.operate(node.op, self.read(node.target.id), self.value(node.value)))
            return
        root, base, steps = self._path(node.target)
        old = reduce(self._follow, steps, base)
        self._update(root, base, steps, self.operate(node.op, old, self.value(node.value)))

    def _path(self, target: ast.expr) -> tuple[ast.expr, Value, list[_Step]]:
        """Splits a target into its root, the root's value and the steps from there. A slice is a root."""
        parts: list[ast.Subscript | ast.Attribute] = []
        while isinstance(target, ast.Attribute) or (isinstance(target, ast.Subscript) and not has_slice(target.slice)):
            parts.insert(0, target)
            target = target.value
        if not parts:
            raise Unsupported("assignment to a slice is not supported in a kernel; use a loop")
        return target, self.value(target), [self._step(part) for part in parts]

    def _step(self, part: ast.Subscript | ast.Attribute) -> _Step:
        if isinstance(part, ast.Attribute):
            return _Step(self.out.literal(part.attr), part.attr)
        if isinstance(part.slice, ast.Tuple):
            return _Step(self.out.make([self.index(node) for node in part.slice.elts]))
        return _Step(self.index(part.slice))

    def _follow(self, base: Value, step: _Step) -> Value:
        return self.out.value(
            f"kern.get {base}[{quote(step.field)}]" if step.field else f"kern.load {base}[{step.key}]"
        )

    def _update(self, root: ast.expr, base: Value, steps: list[_Step], value: Value) -> None:
        name = root.id if isinstance(root, ast.Name) else ""
        is_own = name in self._variables and (self._is_kernel or name not in self.parameters)
        if not is_own:
            self._require_view(ast.unparse(root), base, steps)
        new = self.out.value(f"kern.update {base}[{', '.join(step.key for step in steps)}] = {value}")
        if is_own:
            self.out.assign(self._variables[name], new)

    def _require_view(self, root: str, base: Value, steps: list[_Step]) -> None:
        """A change to a value that the function does not own would be lost, unless it is a change to memory."""
        with self.out.region(f"kern.if {self.out.op('not', self.out.isa(base, 'view'))}"):
            if len(steps) > 1:
                self._require_view(root, self._follow(base, steps[0]), steps[1:])
            else:
                cause = f"changing a part of `{root}` is not supported, since it is neither a view nor a local variable"
                self.out.op("unsupported", quote(f"{cause}; change a copy, and return that"))


def _breaks(statements: list[ast.stmt]) -> bool:
    """Whether the body of a loop has a `break` of its own."""
    return any(
        isinstance(node, ast.Break)
        or (isinstance(node, ast.If) and _breaks(node.body))
        or (isinstance(node, ast.If | ast.For | ast.While) and _breaks(node.orelse))
        for node in statements
    )
