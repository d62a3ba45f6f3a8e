"""The globals and declarations of a source file, found by parsing it and never by running it."""

import ast
import builtins
import warnings
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from . import scopes
from .module import ModuleTranslator, Options, Rule
from .names import Class, Constant, Entity, External, Function, Module, Type, giving, resolve, type_of
from .spellings import OPS, SPECIAL_METHODS, canonical
from .text import Location, TranslateError, Unsupported, identifier, quote

T = TypeVar("T")

# These names mean the real modules, whatever files lie beside the one that imports them.
_EXTERNAL_MODULES = ("kern", "math", "numpy", "operator", "typing", "libclc")
_DECORATORS = ("kern.kernel", "kern.remap", "kern.outline")


def _parse(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            data = path.read_bytes()
            compile(data, path, "exec", dont_inherit=True)  # The parser alone accepts a `break` outside a loop.
            return ast.parse(data)
    except OSError as error:
        raise TranslateError(str(path), f"cannot read the file: {error.strerror}") from None
    except (SyntaxError, ValueError) as error:
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise TranslateError(str(path), "the file is in UTF-16; save it as UTF-8") from None
        if isinstance(error, SyntaxError) and error.lineno:
            raise TranslateError(Location(str(path), error.lineno, max(error.offset or 1, 1)), error.msg) from None
        raise TranslateError(str(path), str(error.args[0])) from None
    except (RecursionError, MemoryError):
        raise TranslateError(str(path), "the code is nested too deeply for Python's parser") from None


class Sources:
    """Reads each file once. A function's symbol starts with its file's stem, except in the `main` file."""

    def __init__(self, main: Path | None = None) -> None:
        self._main = main
        self._files: dict[Path, SourceFile] = {}

    def open(self, path: Path) -> "SourceFile":
        if path.resolve() not in self._files:
            prefix = "" if path == self._main else f"{path.stem}."
            self._files[path.resolve()] = SourceFile(
                self, path, str(path) if self._main else f"<kern>/{path.name}", prefix
            )
        return self._files[path.resolve()]


class SourceFile:
    """A `Namespace`. A global must be bound once, at the top level, or only running could tell its value."""

    def __init__(self, sources: Sources, path: Path, file: str, prefix: str) -> None:
        self.file = file
        self._sources = sources
        self._path = path
        self._prefix = prefix
        self._tree = _parse(path)
        self._counts = Counter(scopes.bindings(self._tree.body))
        self._counts.update(name for n in ast.walk(self._tree) if isinstance(n, ast.Global) for name in n.names)
        self._definitions: dict[str, Callable[[], Entity]] = {}
        self._looking_up: set[str] = set()
        for node in self._tree.body:
            self._define(node)

    def lookup(self, name: str) -> Entity:
        if name not in self._counts:
            if hasattr(builtins, name):
                return External(name)
            raise Unsupported(f"the name `{name}` is not defined" + " (`import *` is not followed)" * self._counts["*"])
        if self._counts[name] > 1 or name not in self._definitions:
            raise Unsupported(f"the global `{name}` must be bound once, at the top level of {self._path.name}")
        if name in self._looking_up:
            raise Unsupported(f"`{name}` is defined in terms of itself")
        self._looking_up.add(name)
        try:
            return self._definitions[name]()
        finally:
            self._looking_up.remove(name)

    def declare(self, module: ModuleTranslator) -> None:
        """Adds every function, kernel and rule of the file."""
        for node in self._tree.body:
            if not isinstance(node, ast.FunctionDef):
                continue
            place = self._place(node)
            try:
                function = self._function(node)
                for decorator in reversed(node.decorator_list):
                    place = self._place(decorator)
                    if self._decorator(decorator) == "kern.kernel":
                        module.add_kernel(function, self._kernel_options(decorator))
                    elif self._decorator(decorator) == "kern.remap":
                        module.add_rule(self._rule(function, decorator))
                if "kern.kernel" not in map(self._decorator, node.decorator_list):
                    module.symbol(function)
            except Unsupported as error:
                raise TranslateError(place, str(error)) from None

    def _place(self, node: ast.expr | ast.stmt) -> Location:
        return Location(self.file, node.lineno, node.col_offset + 1)

    def _define(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef():
                self._definitions[node.name] = lambda: self._callable(node)
            case ast.ClassDef():
                self._definitions[node.name] = cache(lambda: self._struct(node))
            case ast.Assign():
                for target in node.targets:
                    self._define_constant(target, node.value)
            case ast.AnnAssign() if node.value:
                self._define_constant(node.target, node.value)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self._define_import(node, alias)

    def _define_constant(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            entity: Entity = Constant(value, self)
            if isinstance(value, ast.Lambda):
                entity = Function(self._prefix + target.id, value, self)
            self._definitions[target.id] = lambda: entity
        elif isinstance(target, ast.Tuple) and not any(isinstance(part, ast.Starred) for part in target.elts):
            for n, part in enumerate(target.elts):
                if isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts):
                    self._define_constant(part, value.elts[n])
                else:
                    self._define_constant(part, ast.Subscript(value, ast.Constant(n)))

    def _define_import(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> None:
        def imported() -> Entity:
            if isinstance(node, ast.Import):
                return self._module(alias.name if alias.asname else name)
            if node.module is None:
                return self._module(alias.name, node.level)
            owner = self._module(node.module, node.level)
            if isinstance(owner, External):
                return External(f"{owner.name}.{alias.name}")
            return owner.namespace.lookup(alias.name)

        name = alias.asname or alias.name.partition(".")[0]
        self._definitions[name] = imported

    def _module(self, name: str, level: int = 0) -> Module | External:
        path = self._path.parent.joinpath(*[".."] * (level - 1), name.replace(".", "/") + ".py")
        if level or (name.partition(".")[0] not in _EXTERNAL_MODULES and path.is_file()):
            return Module(self._sources.open(path))
        return External(name)

    def _decorator(self, node: ast.expr) -> str | None:
        entity = resolve(node.func if isinstance(node, ast.Call) else node, self)
        return entity.name if isinstance(entity, External) else None

    def _function(self, node: ast.FunctionDef) -> Function:
        for decorator in node.decorator_list:
            if self._decorator(decorator) not in _DECORATORS:
                raise Unsupported(f"the decorator `{ast.unparse(decorator)}` of `{node.name}` is not supported")
        outline = "kern.outline" in map(self._decorator, node.decorator_list)
        return Function(self._prefix + node.name, node, self, outline)

    def _callable(self, node: ast.FunctionDef) -> Function:
        if "kern.kernel" in map(self._decorator, node.decorator_list):
            raise Unsupported(f"`{node.name}` is a kernel, and only the host can launch one")
        return self._function(node)

    def _struct(self, node: ast.ClassDef) -> Type:
        if [*map(self._decorator, node.decorator_list)] != ["kern.struct"] or node.bases:
            raise Unsupported(f"the class `{node.name}` needs `@kern.struct`, no other decorator, and no base class")
        table, fields = Class(self._prefix + node.name), {}
        for member in node.body:
            match member:
                case ast.AnnAssign(target=ast.Name(id=name)):
                    fields[name] = self._type(member.annotation), resolve(member.annotation, self)
                    if member.value:
                        table.defaults[name] = giving(f"{table.name}.default.{name}", Constant(member.value, self))
                case ast.Assign(targets=[ast.Name(id=name)]):
                    table.members[name] = giving(f"{table.name}.{name}", Constant(member.value, self))
                case ast.FunctionDef():
                    self._add_method(table, member)
                case ast.Pass() | ast.Expr(value=ast.Constant()):
                    pass
                case _:
                    cause = "can have only fields, constants and methods"
                    raise Unsupported(f"the struct `{node.name}` {cause}, but see line {member.lineno}")
        if not fields:
            raise Unsupported(f"the struct `{node.name}` has no fields")
        spelled = "".join(f", {identifier(name)}: {text}" for name, (text, _) in fields.items())
        inner = [other for _, entity in fields.values() if isinstance(entity, Type) for other in entity.classes]
        return Type(f"!kern.struct<{quote(table.name)}{spelled}>", (table, *inner))

    def _add_method(self, table: Class, node: ast.FunctionDef) -> None:
        function = Function(f"{table.name}.{node.name}", node, self)
        match [*map(ast.unparse, node.decorator_list)]:
            case []:
                table.methods[SPECIAL_METHODS.get(node.name, node.name)] = function
            case ["property"]:
                table.getters[node.name] = function
            case ["staticmethod"]:
                table.members[node.name] = giving(f"{function.name}.member", function)
            case [decorator] if decorator == f"{node.name}.setter":
                table.setters[node.name] = function
            case _:
                raise Unsupported(f"the decorators of the method `{node.name}` are not supported")

    def _type(self, node: ast.expr) -> str:
        if text := type_of(resolve(node, self)):
            return text
        raise Unsupported(f"`{ast.unparse(node)}` is not a number type, `bool` or a struct")

    def _literal(self, node: ast.expr, kind: type[T]) -> T:
        entity = resolve(node, self)
        value = entity.node if isinstance(entity, Constant) else node
        if isinstance(value, ast.Constant) and type(value.value) is kind:
            return value.value
        raise Unsupported(f"expected a literal `{kind.__name__}`, but found `{ast.unparse(node)}`")

    @staticmethod
    def _options(call: ast.Call, readers: dict[str, Callable[[ast.expr], Any]]) -> dict[str, Any]:
        for keyword in call.keywords:
            if keyword.arg not in readers:
                raise Unsupported(f"unknown option `{keyword.arg or '**'}`; the options are {', '.join(readers)}")
        return {
            str(keyword.arg): readers[str(keyword.arg)](keyword.value)
            for keyword in call.keywords
            if not (isinstance(keyword.value, ast.Constant) and keyword.value.value is None)
        }

    def _kernel_options(self, decorator: ast.expr) -> Options:
        if not isinstance(decorator, ast.Call):
            return Options()
        if decorator.args:
            raise Unsupported("`kern.kernel` takes its options by keyword")
        readers: dict[str, Callable[[ast.expr], Any]] = {
            "fast_math": lambda node: self._literal(node, bool),
            "checks": lambda node: self._literal(node, bool),
            "group_size": lambda node: self._literal(node, int),
        }
        kernel = Options(**self._options(decorator, readers))
        if kernel.group_size is not None and not 0 < kernel.group_size < 2**63:
            raise Unsupported(f"{kernel.group_size} is not a possible `group_size`")
        return kernel

    def _rule(self, function: Function, decorator: ast.expr) -> Rule:
        if not isinstance(decorator, ast.Call) or len(decorator.args) != 1:
            raise Unsupported("`kern.remap` takes the function to replace, then filters by keyword")
        entity = resolve(decorator.args[0], self)
        subject: Function | str
        if isinstance(entity, Function):
            subject = entity
        elif isinstance(entity, External) and canonical(entity.name) in OPS:
            subject = canonical(entity.name).rstrip("_")
        else:
            raise Unsupported(f"`{ast.unparse(decorator.args[0])}` is neither a function nor a numeric op")

        def items(node: ast.expr) -> list[ast.expr]:
            return node.elts if isinstance(node, ast.Tuple | ast.List) else [node]

        readers: dict[str, Callable[[ast.expr], Any]] = {
            "types": lambda node: tuple(map(self._type, items(node))),
            "device": lambda node: self._literal(node, str),
            "since": lambda node: self._literal(node, str),
            "needs": lambda node: tuple(self._literal(item, str) for item in items(node)),
        }
        return Rule(subject, function, self._place(decorator), **self._options(decorator, readers))
