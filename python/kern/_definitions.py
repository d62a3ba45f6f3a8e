"""Picks out of a text the `def` or `lambda` that compiles to a given code object.

Parsing a long file would take as long as compiling a kernel, so the lines that the code names are tried first.
"""

import __future__

import ast
import copy
import dis
import os
import sys
import warnings
from _thread import RLock
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_CONTEXT_FLAGS = 0x10 | 0x8000000  # CO_NESTED and CO_METHOD, which say only what encloses a function.
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_quiet = RLock()  # The warning filters belong to the process, so only one thread may swap them at a time.
os.register_at_fork(before=_quiet.acquire, after_in_parent=_quiet.release, after_in_child=_quiet.release)


def definition_in(lines: list[str], code: CodeType, names: Mapping[str, Any]) -> Definition | None:
    """`names` are the function's globals."""
    wanted = _essence(code)
    with _quiet, warnings.catch_warnings():
        # Python gave its warnings when it first compiled the text.
        warnings.filterwarnings("ignore", module="<unknown>")
        near = _lambdas_in_place if code.co_name == "<lambda>" else _def_in_place
        for search in (near, _anywhere):
            for node in search(lines, code):
                if _compile_like(node, code, lines, names) == wanted:
                    return _mangle(node, _enclosing_class(code))
        whole = _in_whole_text(lines, code)
    return whole and _mangle(whole, _enclosing_class(code))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _end(code: CodeType) -> tuple[int, int]:
    """The line and byte at which the last instruction's text ends."""
    ends = ((line or 0, column or 0) for part in _nested(code) for _, line, _, column in part.co_positions())
    return max(ends, default=(code.co_firstlineno, 0))


def _parse(text: str, first_line: int) -> list[ast.stmt]:
    try:
        tree = ast.parse(text)
    except _UNPARSABLE:
        return []
    return (ast.increment_lineno(tree, first_line - 1) if first_line != 1 else tree).body


def _def_in_place(lines: list[str], code: CodeType) -> Iterator[Definition]:
    start, end = code.co_firstlineno - 1, max(_end(code)[0], code.co_firstlineno)
    if end > len(lines):
        return
    indent = len(lines[start]) - len(lines[start].lstrip())
    while end < len(lines) and lines[end][: indent + 1].strip()[:1] in ("", "#", ")", "]", "}"):
        end += 1
    match _parse("\n".join(["if 1:" if indent else "", *lines[start:end], ""]), start):
        case [ast.If(body=[ast.FunctionDef() as node, *_])] | [ast.FunctionDef() as node, *_]:
            yield node


def _lambdas_in_place(lines: list[str], code: CodeType) -> Iterator[Definition]:
    last, column = _end(code)
    if not code.co_firstlineno <= last <= len(lines):
        return
    parts = [line.encode("utf-8", "replace") for line in lines[code.co_firstlineno - 1 : last]]
    parts[-1] = parts[-1][:column]
    start = len(parts[0])
    while (start := parts[0].rfind(b"lambda", 0, start)) >= 0:
        text = b"\n".join([b"(", b" " * start + parts[0][start:], *parts[1:]]).decode("utf-8", "replace")
        for brackets in (")", "))"):  # The body's own brackets belong to no instruction.
            match _parse(text + brackets, code.co_firstlineno - 1):
                case [ast.Expr(value=ast.Lambda() as node)]:
                    yield node


def _anywhere(lines: list[str], code: CodeType) -> list[Definition]:
    """Nearest first. This also finds a function that an edit has only moved."""
    found = [
        node
        for statement in _parse("\n".join(lines), 1)
        for node in ast.walk(statement)
        if isinstance(node, Definition) and getattr(node, "name", "<lambda>") == code.co_name
    ]
    line, column = _end(code)
    return sorted(found, key=lambda n: (abs((n.end_lineno or 0) - line), abs((n.end_col_offset or 0) - column)))


def _in_whole_text(lines: list[str], code: CodeType) -> Definition | None:
    """For the rare code that depends on more of its surroundings than `_compile_like` rebuilds."""
    nodes = [node for node in _anywhere(lines, code) if _first_line(node) == code.co_firstlineno]
    try:
        module = compile("\n".join(lines), "<unknown>", "exec", dont_inherit=True)
    except _UNPARSABLE:
        return None
    return nodes[0] if len(nodes) == 1 and code in _nested(module) else None


def _first_line(node: Definition) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _essence(code: CodeType) -> CodeType:
    """The code without its place."""
    constants = tuple(_essence(value) if isinstance(value, CodeType) else value for value in code.co_consts)
    flags = code.co_flags & ~_CONTEXT_FLAGS
    return code.replace(co_consts=constants, co_flags=flags, co_firstlineno=1, co_linetable=b"")


def _compile_like(node: Definition, code: CodeType, lines: list[str], names: Mapping[str, Any]) -> CodeType | None:
    """The essence of the definition, compiled among the imports, class and variables that surrounded `code`."""
    # Decorators, defaults and annotations are no part of a function's own code.
    bare: Any = copy.copy(node)
    bare.decorator_list, bare.type_params, bare.returns = [], [], None
    bare.args = copy.deepcopy(node.args) if any(_parameters(node.args, annotated=True)) else copy.copy(node.args)
    bare.args.defaults, bare.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    for parameter in _parameters(bare.args):
        parameter.annotation = None

    imports = "".join(f"import {name}\n" for name in _imported(node, code))
    own_name = "pass" if isinstance(node, ast.Lambda) or node.name in code.co_freevars else f"global {node.name}"
    owner = _enclosing_class(code) or "_"
    try:
        module: Any = ast.parse(f"{imports}class {owner}:\n def _({', '.join(code.co_freevars)}): {own_name}")
        statement = ast.copy_location(ast.Expr(bare), bare) if isinstance(node, ast.Lambda) else bare
        module.body[-1].body[0].body.append(statement)
        if any("@pytest_ar" in part.co_names for part in _nested(code)):
            module = _as_pytest_would(module, lines, names)
        flags = code.co_flags & __future__.annotations.compiler_flag
        compiled = compile(module, "<unknown>", "exec", flags, dont_inherit=True)
    except _UNPARSABLE:
        return None
    for _ in ("class", "function", "definition"):
        compiled = [constant for constant in compiled.co_consts if isinstance(constant, CodeType)][-1]
    return _essence(compiled)


def _parameters(arguments: ast.arguments, annotated: bool = False) -> Iterator[ast.arg]:
    every = (*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    return (parameter for parameter in every if parameter and (parameter.annotation or not annotated))


def _as_pytest_would(module: ast.Module, lines: list[str], names: Mapping[str, Any]) -> ast.Module:
    """pytest compiles each `assert` of a test module to code of its own."""
    from _pytest.assertion.rewrite import rewrite_asserts

    module = copy.deepcopy(module)
    rewrite_asserts(module, "\n".join(lines).encode(), "<unknown>", getattr(names.get("__loader__"), "config", None))
    return module


def _imported(node: Definition, code: CodeType) -> set[str]:
    """Python compiles `name.f()` as a method call unless the module imports `name`. The code tells which it was."""
    calls = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    owners = {call.value.id for call in calls if isinstance(call, ast.Attribute) and isinstance(call.value, ast.Name)}
    for part in _nested(code) if owners else ():
        loaded = None
        for instruction in dis.get_instructions(part):
            name, operand = instruction.opname, instruction.argval
            if instruction.is_jump_target:
                loaded = None
            if name == "LOAD_METHOD" or (sys.version_info >= (3, 12) and name == "LOAD_ATTR" and instruction.arg & 1):
                owners.discard(loaded)
            if name != "EXTENDED_ARG":
                variable = any(kind in name for kind in ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL"))
                loaded = (operand[-1] if isinstance(operand, tuple) else operand) if variable else None
    return {name for name in owners if not name.startswith("__")}


def _enclosing_class(code: CodeType) -> str | None:
    parts = code.co_qualname.split(".")
    classes = [name for name, inner in zip(parts, parts[1:], strict=False) if name[0] != "<" and inner != "<locals>"]
    return classes[-1] if classes else None


def _mangle(node: Definition, owner: str | None) -> Definition:
    """Spells private names as Python does within a class."""
    prefix = (owner or "").lstrip("_")
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.FunctionDef: "name"}
    for part in ast.walk(node) if prefix else ():
        if part is not node and (field := fields.get(type(part))):
            name = getattr(part, field)
            if name.startswith("__") and not name.endswith("__"):
                setattr(part, field, f"_{prefix}{name}")
    return node
