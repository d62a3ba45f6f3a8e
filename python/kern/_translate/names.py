"""What a global name can stand for. The translator learns of globals through `Namespace` alone."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .text import Unsupported, Value

if TYPE_CHECKING:
    from .expressions import Expressions


class Namespace(Protocol):
    """The names that a function does not bind itself."""

    @property
    def file(self) -> str:
        """The name of its file, for locations. It is empty for code that no user wrote."""

    def lookup(self, name: str) -> Entity:
        """Raises `Unsupported`, saying why, if the name is unbound or kernels cannot use what it is bound to."""


class Constraint(NamedTuple):
    """What the annotation of a parameter demands."""

    text: str
    const: bool = False
    view: bool = False  # It must be a view, and the next two are about its elements.
    types: tuple[str | Type, ...] = ()  # Classes of `kern.isa` and types, of which one must fit, if there are any.
    variable: str | None = None  # Parameters that share one have one type.
    optional: bool = False


@dataclass(frozen=True, eq=False)
class Function:
    name: str  # The symbol that it would like. It gets another if that is taken.
    node: ast.FunctionDef | ast.Lambda
    namespace: Namespace
    outline: bool = False
    captures: tuple[str, ...] = ()  # Variables of enclosing functions, which become its first parameters.
    enclosing: frozenset[str] = frozenset()  # All the variables of enclosing functions.
    own_name: str | None = None  # The name by which a nested function calls itself.
    defaults: Mapping[str, Entity] | None = None  # These two take the place of what the node says.
    constraints: Mapping[str, Constraint] | None = None
    is_kernel: bool = False  # It is the body of a kernel, so it can return nothing.
    refusal: str | None = None  # Why it cannot be called. It can still be remapped.


@dataclass(frozen=True)
class Constant:
    """An expression that is translated again at each use."""

    node: ast.expr
    namespace: Namespace


@dataclass(eq=False)
class Class:
    """A `kern.class`."""

    name: str  # Its symbol.
    methods: dict[str, Function] = field(default_factory=dict)
    getters: dict[str, Function] = field(default_factory=dict)
    setters: dict[str, Function] = field(default_factory=dict)
    members: dict[str, Function] = field(default_factory=dict)  # Each gives the value, as does each default.
    defaults: dict[str, Function] = field(default_factory=dict)
    constructor: Function | None = None
    attributes: dict[str, str | None] = field(default_factory=dict)  # The op's others, as text.


@dataclass(frozen=True)
class Type:
    text: str
    classes: tuple[Class, ...] = ()  # Those of the structs in it.


@dataclass(frozen=True)
class Module:
    namespace: Namespace


@dataclass(frozen=True)
class External:
    """Something known by its dotted name alone: `abs`, `numpy`, `math.sin`."""

    name: str


class Object(ABC):
    """A value of a running program."""

    @abstractmethod
    def emit(self, code: Expressions) -> Value: ...

    def member(self, name: str) -> Entity | None:
        """The attribute, if it can be had without the object."""
        return None


Entity = Function | Constant | Type | Module | External | Object


class Scaffolding:
    """The globals of code that no user wrote: the given ones, and every built-in under its dotted name."""

    file = ""

    def __init__(self, **names: Entity) -> None:
        self._names = names

    def lookup(self, name: str) -> Entity:
        return self._names.get(name) or External(name)


BUILTINS = Scaffolding()


@cache
def parse_function(text: str) -> ast.FunctionDef | ast.Lambda:
    (statement,) = ast.parse(text).body
    node = statement.value if isinstance(statement, ast.Expr) else statement
    assert isinstance(node, ast.FunctionDef | ast.Lambda)
    return node


def giving(name: str, value: Entity) -> Function:
    """A function without parameters that returns the value."""
    return Function(name, parse_function("lambda: value"), Scaffolding(value=value))


def refusing(name: str, why: str) -> Function:
    return Function(name, parse_function("lambda *arguments: None"), Scaffolding(), refusal=why)


_NUMBER_TYPES = [
    *((f"i{bits}", f"int{bits}", f"si{bits}") for bits in (8, 16, 32, 64)),
    *((f"u{bits}", f"uint{bits}", f"ui{bits}") for bits in (8, 16, 32, 64)),
    *((f"f{bits}", f"float{bits}", f"f{bits}") for bits in (16, 32, 64)),
]
_TYPES = {
    **{f"kern.{short}": text for short, _, text in _NUMBER_TYPES},
    **{f"numpy.{long}": text for _, long, text in _NUMBER_TYPES},
    **dict.fromkeys(("bool", "numpy.bool", "numpy.bool_"), "i1"),
    "int": "si64",
    "float": "f64",
}


def type_of(entity: Entity | None) -> str | None:
    """The IR type that the entity names, if it names one."""
    if isinstance(entity, External):
        return _TYPES.get(entity.name)
    return entity.text if isinstance(entity, Type) else None


def resolve(node: ast.expr, namespace: Namespace, within: tuple[ast.expr, ...] = ()) -> Entity | None:
    """What a global name or a dotted name stands for, through any aliases. None for any other expression."""
    if node in within:
        raise Unsupported(f"`{ast.unparse(node)}` is defined in terms of itself")
    entity: Entity | None = None
    if isinstance(node, ast.Name):
        entity = namespace.lookup(node.id)
    elif isinstance(node, ast.Attribute):
        owner = resolve(node.value, namespace, within)
        if isinstance(owner, Module):
            entity = owner.namespace.lookup(node.attr)
        elif isinstance(owner, Object):
            entity = owner.member(node.attr)
        elif isinstance(owner, External):
            entity = External(f"{owner.name}.{node.attr}")
    if isinstance(entity, Constant):
        return resolve(entity.node, entity.namespace, (*within, node)) or entity
    return entity
