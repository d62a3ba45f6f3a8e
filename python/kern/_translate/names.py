"""What a global name can stand for. The translator learns of globals through `Namespace` alone."""

import ast
from dataclasses import dataclass
from typing import Protocol

from .text import Unsupported


class Namespace(Protocol):
    """The globals of one module."""

    @property
    def file(self) -> str:
        """The name of its file, for locations."""

    def lookup(self, name: str) -> "Entity":
        """Raises `Unsupported`, saying why, if the name is unbound or kernels cannot use what it is bound to."""


@dataclass(frozen=True)
class Function:
    name: str  # The symbol that it would like. It gets another if that is taken.
    node: ast.FunctionDef | ast.Lambda
    namespace: Namespace
    outline: bool = False
    captures: tuple[str, ...] = ()  # Variables of enclosing functions, which become its first parameters.
    enclosing: frozenset[str] = frozenset()  # All the variables of enclosing functions.
    own_name: str | None = None  # The name by which a nested function calls itself.


@dataclass(frozen=True)
class Constant:
    """An expression that is translated again at each use."""

    node: ast.expr
    namespace: Namespace


@dataclass(frozen=True)
class Type:
    text: str


@dataclass(frozen=True)
class Module:
    namespace: Namespace


@dataclass(frozen=True)
class External:
    """Something known by its dotted name alone: `abs`, `numpy`, `math.sin`."""

    name: str


Entity = Function | Constant | Type | Module | External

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
        elif isinstance(owner, External):
            entity = External(f"{owner.name}.{node.attr}")
    if isinstance(entity, Constant):
        return resolve(entity.node, entity.namespace, (*within, node)) or entity
    return entity
