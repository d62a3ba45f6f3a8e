"""Which names a function binds and reads, and where capturing by value could differ from Python's late binding."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

FunctionNode = ast.FunctionDef | ast.Lambda

_OWN_SCOPE = (
    ast.FunctionDef,
    ast.AsyncFunctionDef,
    ast.Lambda,
    ast.ClassDef,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
    ast.GeneratorExp,
)


def parameters(function: FunctionNode) -> list[str]:
    arguments = function.args
    return [argument.arg for argument in arguments.posonlyargs + arguments.args + arguments.kwonlyargs]


def defaults(function: FunctionNode) -> dict[str, ast.expr]:
    arguments = function.args
    positional = zip(reversed(arguments.posonlyargs + arguments.args), reversed(arguments.defaults), strict=False)
    by_keyword = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {argument.arg: value for argument, value in (*positional, *by_keyword) if value}


def body(function: FunctionNode) -> list[ast.stmt]:
    if isinstance(function, ast.Lambda):
        return [ast.copy_location(ast.Return(function.body), function.body)]
    return function.body


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """In source order, without entering nested scopes."""
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, _OWN_SCOPE):
            stack += list(ast.iter_child_nodes(node))[::-1]


def bindings(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Each name that the code binds, once for each place."""
    for node in walk(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def updated(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Each name that has a part of its value assigned, as in `p.x = 1`."""
    for node in walk(nodes):
        if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            root: ast.expr = node
            while isinstance(root, ast.Subscript | ast.Attribute):
                root = root.value
            if isinstance(root, ast.Name):
                yield root.id


def names_used(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the code mentions, and the free ones of the functions within it."""
    names = set()
    for node in walk(nodes):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, FunctionNode):
            names |= free_names(node)
    return names


def free_names(function: FunctionNode) -> set[str]:
    return names_used(body(function)) - {*parameters(function), *bindings(body(function))}


class Hold(NamedTuple):
    """The variable `holder` may hold a closure over `captured`, which may have changed since."""

    holder: str
    captured: str
    change: str = ""  # "", "rebound" or "updated".


class LateBinding:
    """Follows closures through the variables of one function. `stale` has, for each statement, what its reads risk."""

    def __init__(self, function: FunctionNode) -> None:
        self.stale: dict[ast.AST, set[Hold]] = {}
        self._exits: list[set[Hold]] = []
        self._bindings = [*parameters(function), *bindings(body(function))]
        if any(isinstance(node, FunctionNode) for node in walk(body(function))):
            self._block(body(function), set())

    def _block(self, statements: list[ast.stmt], holds: set[Hold]) -> set[Hold]:
        for statement in statements:
            holds = self._statement(statement, holds)
        return holds

    def _statement(self, node: ast.stmt, holds: set[Hold]) -> set[Hold]:
        self.stale.setdefault(node, set()).update(hold for hold in holds if hold.change)
        match node:
            case ast.If():
                return self._block(node.body, holds) | self._block(node.orelse, holds)
            case ast.For() | ast.While():
                return self._loop(node, holds)
            case ast.Break() | ast.Continue():
                self._exits[-1] |= holds
                return set()
            case ast.Return() | ast.Raise():
                return set()
            case ast.FunctionDef():
                recursion = {node.name} if self._bindings.count(node.name) == 1 else set()
                return self._assign(node, {h for h in self._held(node, holds) if h.captured not in recursion}, holds)
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign() if node.value:
                return self._assign(node, self._held(node.value, holds), holds)
        return holds

    def _loop(self, node: ast.For | ast.While, holds: set[Hold]) -> set[Hold]:
        items = f"{node.lineno}:{node.col_offset}"  # What a `for` iterates over is held as by a variable.
        if isinstance(node, ast.For):
            holds = holds | {hold._replace(holder=items) for hold in self._held(node.iter, holds)}
        self._exits.append(set())
        while True:
            start = holds
            if isinstance(node, ast.For):
                start = self._assign(node.target, {hold for hold in holds if hold.holder == items}, holds)
            else:
                self.stale[node].update(hold for hold in holds if hold.change)
            end = self._block(node.body, start) | self._exits[-1]
            if end <= holds:
                return self._exits.pop() | self._block(node.orelse, holds)
            holds = holds | end

    @staticmethod
    def _held(value: ast.AST, holds: set[Hold]) -> set[Hold]:
        """What the value may hold. A stale closure is caught where it is read, so it is not passed on."""
        used = names_used([value])
        captured = {name for node in walk([value]) if isinstance(node, FunctionNode) for name in free_names(node)}
        captured |= {hold.captured for hold in holds if hold.holder in used and not hold.change}
        return {Hold("", name) for name in captured}

    @staticmethod
    def _assign(target: ast.AST, held: set[Hold], holds: set[Hold]) -> set[Hold]:
        rebound, changed = set(bindings([target])), set(updated([target]))
        holds = {hold for hold in holds if hold.holder not in rebound}
        holds |= {hold._replace(holder=name) for hold in held for name in rebound}
        holds |= {hold._replace(change="updated") for hold in holds if hold.captured in changed}
        return {hold._replace(change="rebound") if hold.captured in rebound else hold for hold in holds}
