"""Translates the body of one function or kernel."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from . import scopes
from .calls import message
from .constraints import annotated, enforce
from .expressions import Expressions, has_slice, unsupported
from .iteration import Comprehension, as_tuple, loop, sequence
from .names import Function
from .patterns import matches
from .text import Location, Unsupported, Value, Writer, escape_braces, formatted, quote, symbol

if TYPE_CHECKING:
    from .module import ModuleTranslator

CAPTURED_DEFAULT = "<the captured default>"  # What a parameter gets if its default is among the closure's captures.


class _Step(NamedTuple):
    """One `.field` or `[keys]` of an assignment's target."""

    key: Value
    field: str | None = None


class _Path(NamedTuple):
    """An assignment's target. The root is a variable, or else a value."""

    root: Value
    is_variable: bool
    steps: list[_Step]


class Body(Expressions):
    def __init__(self, module: ModuleTranslator, function: Function, own_symbol: str, by_reference: bool) -> None:
        node = function.node
        start = Location(function.namespace.file, node.lineno, node.col_offset + 1)
        super().__init__(module, Writer(start), function.namespace, function.name)
        self._function = function
        self._symbol = own_symbol
        self.enclosing = function.enclosing
        self.receiver = next(iter(scopes.parameters(node)), None)
        self.no_keywords = node.args.kwarg.arg if node.args.kwarg else None
        self._finished: list[Value | None] = []  # For each enclosing loop with an `else`, whether it ran to its end.

        names = [*function.captures, *scopes.parameters(node)]
        self.parameters = {name: f"%{name}" if name.isascii() else f"%p.{n}" for n, name in enumerate(names)}
        self._bindings = Counter([*function.captures, *scopes.own_names(node)])
        for name in self._bindings:
            initial = f" = {self.parameters[name]}" if name in self.parameters else ""
            mark = " {reference}" if initial and by_reference and name not in function.captures else ""
            self.variables[name] = self.out.variable(name, initial + mark)
        self._unfounded = scopes.unfounded(node, self._bindings)
        self.locals = frozenset({*self._bindings, *filter(None, [function.own_name])})

    def translate(self) -> str:
        function, statements = self._function, scopes.body(self._function.node)
        if function.refusal:
            self.refuse(Unsupported(function.refusal))
        # A `yield` makes a generator even if it is never reached.
        elif found := next((n for n in scopes.walk(statements) if isinstance(n, ast.Yield | ast.YieldFrom)), None):
            with self.out.at(self.place(found)):
                self.refuse(unsupported(found))
        else:
            if self.no_keywords:
                why = f"`**{self.no_keywords}` takes no keywords in a kernel, and can only be passed on"
                self.assign_name(self.no_keywords, self.out.op("unusable", quote(why)))
            for name in (name for name in self.parameters if f"default.{name}" in self.parameters):
                is_missing = self.out.op("same", self.read(name), self.out.literal(CAPTURED_DEFAULT))
                with self.out.region(f"kern.if {is_missing}"):
                    self.assign_name(name, self.read(f"default.{name}"))
            enforce(self, annotated(function))
            self._block(statements)
        return self.out.text()

    def assign_name(self, name: str, value: Value) -> None:
        if name in self._unfounded and (not self._finished or self._hides(name)):
            raise Unsupported(
                f"`{name}` is read before it has a value: assigning it makes it a variable of this function, which "
                "hides any other of that name"
            )
        super().assign_name(name, value)

    def read(self, name: str) -> Value:
        if name in self.variables or name in self.given:
            return super().read(name)
        return self.bind(symbol(self._symbol), [self.capture(captured) for captured in self._function.captures])

    def _hides(self, name: str) -> bool:
        """Whether the name also means something outside. If not, in a loop it is a number that starts at 0."""
        try:
            return name in self.enclosing or bool(self.namespace.lookup(name))
        except Unsupported:
            return False

    def _block(self, statements: list[ast.stmt]) -> bool:
        """Whether the block ended with a terminator, after which nothing may be written."""
        for node in statements:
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
            case (
                ast.Pass() | ast.Global() | ast.Nonlocal() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None)
            ):
                pass
            case ast.Expr():
                self.value(node.value)
            case ast.Assign():
                unpacks = all(isinstance(target, ast.Tuple | ast.List) for target in node.targets)
                is_listed = unpacks and isinstance(node.value, Comprehension | ast.List)
                value = as_tuple(self, node.value) if is_listed else self.value(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign() if node.value:
                self._assign(node.target, self.value(node.value))
            case ast.AugAssign():
                self._augment(node)
            case ast.FunctionDef():
                decorators = self.values(node.decorator_list)
                value = self.closure(node, node.name if self._bindings[node.name] == 1 and not decorators else None)
                self.assign_name(node.name, reduce(lambda f, outer: out.apply(outer, [f]), decorators[::-1], value))
            case ast.If():
                with out.region(f"kern.if {self.truth(node.test)}"):
                    self._block(node.body)
                    if node.orelse:
                        out.next_region("else")
                        self._block(node.orelse)
            case ast.Match():
                self._cases(self.value(node.subject), node.cases)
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

    def _cases(self, subject: Value, cases: list[ast.match_case]) -> None:
        out, (case, *rest) = self.out, cases
        fits = holds = matches(self, case.pattern, subject)
        if guard := case.guard:
            holds = out.choose("the case", fits, lambda: self.truth(guard), lambda: fits)
        with out.region(f"kern.if {holds}"):
            self._block(case.body)
            if rest:
                out.next_region("else")
                self._cases(subject, rest)

    def _terminator(self, node: ast.Return | ast.Raise | ast.Break | ast.Continue) -> str:
        match node:
            case ast.Return(value=None | ast.Constant(value=None)):
                return "kern.return"
            case ast.Return() if node.value:
                value = self.value(node.value)
                if not self._function.is_kernel:
                    return f"kern.return {value}"
                if isinstance(self._function.node, ast.FunctionDef):  # A lambda has no other way to call something.
                    is_none = self.out.op("same", value, self.out.literal(None))
                    self.out.require(is_none, "a kernel cannot return a value; store it in an array")
                return "kern.return"
            case ast.Raise():
                return f"kern.raise {self._raise(node)}"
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
                text = message(self, node.msg, values)
                out.statement(f"kern.assert {holds}, {formatted(text, values)}")

    def _raise(self, node: ast.Raise) -> str:
        """The message of the `kern.raise`, and its values."""
        match node.exc:
            case ast.Name() | ast.Attribute() as kind:
                return quote(ast.unparse(kind))
            case ast.Call(func=kind, args=[], keywords=[]):
                return quote(ast.unparse(kind))
            case ast.Call(func=kind, args=parts, keywords=[]):
                values: list[Value] = []
                text = escape_braces(f"{ast.unparse(kind)}: ") + ", ".join([message(self, p, values) for p in parts])
                return formatted(text, values) if values else quote(text.format())
        raise Unsupported("in a kernel, `raise` takes an exception with a message, or with nothing")

    def _assign(self, target: ast.expr, value: Value) -> None:
        with self.out.at(self.place(target)):
            if isinstance(target, ast.Name):
                self.assign_name(target.id, value)
            elif isinstance(target, ast.Tuple | ast.List):
                for part, item in self.unpack(value, target.elts):
                    self._assign(part, item)
            elif isinstance(target, ast.Subscript) and has_slice(target.slice):
                fill = self.entity(self.module.builtin("kern._fill"))
                out, view = self.out, self.value(target)
                out.require(out.isa(view, "view"), "only a slice of a view can be assigned, but this is {}", view)
                out.apply(fill, [view, value])
            else:
                self._update(self._path(target), value)

    def _augment(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            old = self.value(node.target)
            self._assign(node.target, self.operate(node.op, old, self.value(node.value), in_place=True))
            return
        path = self._path(node.target)
        if isinstance(node.target, ast.Attribute):
            self.module.operands.add(node.target.attr)
        old = reduce(self._follow, path.steps, self.out.op("read", path.root) if path.is_variable else path.root)
        self._update(path, self.operate(node.op, old, self.value(node.value), in_place=True))

    def _path(self, target: ast.expr) -> _Path:
        """A slice is a root, and so is a dotted name that stands for a global."""
        parts: list[ast.Subscript | ast.Attribute] = []
        while isinstance(target, ast.Attribute) or (isinstance(target, ast.Subscript) and not has_slice(target.slice)):
            if parts and self.resolve(target):
                break
            parts.insert(0, target)
            target = target.value
        if not parts:
            raise Unsupported("augmented assignment to a slice is not supported in a kernel; use a loop")
        for indexed in (part.value for part in parts if isinstance(part, ast.Subscript)):
            self.note_operand(indexed)
        variable = self.variables.get(target.id) if isinstance(target, ast.Name) else None
        return _Path(variable or self.owner(target), variable is not None, [self._step(part) for part in parts])

    def _step(self, part: ast.Subscript | ast.Attribute) -> _Step:
        if isinstance(part, ast.Attribute):
            self.module.attributes.add(part.attr)
            return _Step(self.out.literal(part.attr), part.attr)
        if isinstance(part.slice, ast.Tuple):
            return _Step(self.out.make([self.index(node) for node in part.slice.elts]))
        return _Step(self.index(part.slice))

    def _follow(self, base: Value, step: _Step) -> Value:
        return self.out.get(base, step.field) if step.field else self.out.value(f"kern.load {base}[{step.key}]")

    def _update(self, path: _Path, value: Value) -> None:
        text = f"{path.root}[{', '.join(step.key for step in path.steps)}] = {value}"
        if path.is_variable:
            self.out.statement(f"kern.modify {text}")
        else:  # With the result unused, the specializer refuses a change that does not go to memory.
            self.out.value(f"kern.update {text}")


def _breaks(statements: list[ast.stmt]) -> bool:
    """Whether the body of a loop has a `break` of its own."""
    return any(
        isinstance(node, ast.Break)
        or (isinstance(node, ast.If) and _breaks(node.body))
        or (isinstance(node, ast.Match) and any(_breaks(case.body) for case in node.cases))
        or (isinstance(node, ast.If | ast.For | ast.While) and _breaks(node.orelse))
        for node in statements
    )
