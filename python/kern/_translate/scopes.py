"""Which names a function binds and reads."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

FunctionNode = ast.FunctionDef | ast.Lambda

_OWN_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar, ast.ExceptHandler)


def parameters(function: FunctionNode) -> list[str]:
    return [argument.arg for argument in parameter_nodes(function)]


def parameter_nodes(function: FunctionNode) -> list[ast.arg]:
    """All but a `**` parameter."""
    arguments = function.args
    return [*arguments.posonlyargs, *arguments.args, *filter(None, [arguments.vararg]), *arguments.kwonlyargs]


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
    """In source order, without entering nested functions and classes, or the targets of comprehensions."""
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, ast.comprehension):
            stack += [*node.ifs[::-1], node.iter]
        elif not isinstance(node, _OWN_SCOPE):
            stack += list(ast.iter_child_nodes(node))[::-1]


def bindings(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Each name that the code binds, once for each place."""
    for node in walk(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, _NAMED) and node.name:
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def declared(function: FunctionNode, kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in walk(body(function)) if isinstance(node, kind) for name in node.names}


def own_names(function: FunctionNode) -> list[str]:
    """The function's parameters and variables, once for each place that binds them."""
    foreign = declared(function, ast.Global) | declared(function, ast.Nonlocal)
    keywords = [function.args.kwarg.arg] if function.args.kwarg else []
    return [*parameters(function), *keywords, *(name for name in bindings(body(function)) if name not in foreign)]


def names_used(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that the code mentions, and the free ones of the functions within it."""
    names = set()
    for node in walk(nodes):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, FunctionNode):
            names |= free_names(node) | names_used([*defaults(node).values(), *getattr(node, "decorator_list", ())])
    return names


def free_names(function: FunctionNode) -> set[str]:
    return names_used(body(function)) - {*own_names(function), *declared(function, ast.Global)}


def unfounded(function: FunctionNode, counts: Mapping[str, int]) -> set[str]:
    """The variables that are only ever computed from themselves, as a global is by `total += x`."""
    circular: Counter[str] = Counter()
    for node in walk(body(function)):
        match node:
            case ast.AugAssign(target=ast.Name(id=name)):
                circular[name] += 1
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.BinOp(left=ast.Name(id=left))) if left == name:
                circular[name] += 1
    found = {name for name, count in circular.items() if count == counts.get(name)}
    shared = (name for node in ast.walk(function) if isinstance(node, ast.Nonlocal) for name in node.names)
    return found.difference(shared) if found else found
