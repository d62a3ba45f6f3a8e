"""Gathers functions, classes, kernels and remap rules, with everything that they use, into one module."""

import ast
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from . import scopes
from .calls import wrapper
from .names import Class, Function, Namespace, giving
from .statements import CAPTURED_DEFAULT, Body
from .text import Location, TranslateError, identifier, quote, quote_all, symbol


class Options(NamedTuple):
    fast_math: bool = False
    checks: bool = True
    group_size: int | None = None
    occupancy: int | None = None

    def attributes(self) -> list[str]:
        hints = [f"{name} = {value}" for name in ("group_size", "occupancy") if (value := getattr(self, name))]
        return ["fast_math"] * self.fast_math + ["unchecked"] * (not self.checks) + hints


class Rule(NamedTuple):
    subject: Function | str  # A function, or the name of a numeric op.
    replacement: Function
    location: Location
    types: tuple[str, ...] | None = None
    device: str | None = None
    since: str | None = None
    needs: tuple[str, ...] = ()


def spell_attributes(attributes: list[str]) -> str:
    return f" attributes {{{', '.join(attributes)}}}" if attributes else ""


class ModuleTranslator:
    def __init__(self) -> None:
        self.refusals: list[tuple[Location, str]] = []  # Where and why code became a `kern.unsupported`.
        # Which object an attribute is taken from is known only to the specializer, so these three hold bare names.
        self.attributes: set[str] = set()  # Those that code reads or assigns.
        self.tested: set[str] = set()  # Those whose absence code can notice.
        self.operands: set[str] = set()  # Variables and attributes that are used whole, not just for an attribute.
        self._entries: dict[str, str] = {}
        self._names: dict[tuple[ast.AST, Namespace, bool], str] = {}
        self._pending: deque[tuple[str, Function, Options | None]] = deque()

    def symbol(self, function: Function) -> str:
        """The function's symbol. The function becomes part of the module."""
        return symbol(self._declare(function))

    def builtin(self, name: str) -> Function:
        """The function that stands for a built-in."""
        return wrapper(name)

    def is_remapped(self, name: str) -> bool:
        """Whether calls of the built-in must go through its function, for the sake of a rule."""
        return False

    def reserve(self, name: str) -> str:
        """A symbol that no other entry has. Messages show it up to the `$`."""
        unique, count = name, 1
        while unique in self._entries:
            count += 1
            unique = f"{name}${count}"
        self._entries[unique] = ""
        return unique

    def add_kernel(self, function: Function, options: Options) -> None:
        self._declare(replace(function, is_kernel=True), options)

    def add_rule(self, rule: Rule) -> None:
        name = rule.subject if isinstance(rule.subject, str) else self._declare(rule.subject)
        text = f"kern.remap {quote(name) if isinstance(rule.subject, str) else symbol(name)}"
        text += f"({', '.join(rule.types)})" if rule.types else ""
        text += f" to {self.symbol(rule.replacement)}"
        text += f" on {quote(rule.device)}" if rule.device is not None else ""
        text += f" since {quote(rule.since)}" if rule.since is not None else ""
        text += f" needs {quote_all(rule.needs)}" if rule.needs else ""
        self._entries[f"rules.{name}"] = self._entries.get(f"rules.{name}", "") + f"{text} {rule.location.spell()}\n"

    def add_class(self, table: Class) -> None:
        """Adding a class again replaces it."""
        tables = {kind: getattr(table, kind) for kind in ("methods", "getters", "setters", "members", "defaults")}
        attributes = [f"{kind} = {self._table(functions)}" for kind, functions in tables.items() if functions]
        attributes += [f"constructor = {self.symbol(table.constructor)}"] if table.constructor else []
        attributes += [name if text is None else f"{name} = {text}" for name, text in table.attributes.items()]
        self._entries[table.name] = f"kern.class {symbol(table.name)}{spell_attributes(attributes)} loc(unknown)\n"

    def finish(self) -> dict[str, str]:
        """The text of each function, class and kernel under its name, and of the rules for `X` under `rules.X`."""
        while self._pending:
            name, function, options = self._pending.popleft()
            try:
                self._entries[name] = self._translate(name, function, options)
            except RecursionError:
                place = Location(function.namespace.file, function.node.lineno, function.node.col_offset + 1)
                cause = f"`{function.name}` is nested too deeply; split its longest expression or chain of `elif`"
                raise TranslateError(place, cause) from None
        return self._entries

    def _table(self, functions: dict[str, Function]) -> str:
        return f"{{{', '.join(f'{identifier(name)} = {self.symbol(value)}' for name, value in functions.items())}}}"

    def _declare(self, function: Function, options: Options | None = None) -> str:
        key = function.node, function.namespace, function.is_kernel
        if key not in self._names:
            self._names[key] = self.reserve(function.name)
            self._pending.append((self._names[key], function, options))
        return self._names[key]

    def _translate(self, name: str, function: Function, options: Options | None) -> str:
        """With options it becomes a `kern.kernel`."""
        body = Body(self, function, name, by_reference=options is None)
        values, attributes = [*body.parameters.values()], []
        if not all(map(str.isascii, body.parameters)):
            attributes.append(f"names = {quote_all(body.parameters)}")
        arguments = function.node.args
        if options:
            if not values or arguments.vararg:
                cause = f"the kernel `{name}` needs a first parameter, for its index, and can have no `*` parameter"
                raise TranslateError(body.out.location, cause)
            head = f"kern.kernel {symbol(name)}[{values[0]}]({', '.join(values[1:])})"
            attributes += options.attributes()
        else:
            head = f"kern.func {symbol(name)}({', '.join(values)})"
            attributes += ["outline"] * function.outline
            if arguments.vararg or arguments.kwonlyargs:
                count = len(function.captures) + len(arguments.posonlyargs) + len(arguments.args)
                attributes.append(f"{'variadic' if arguments.vararg else 'positional'} = {count}")
            if defaults := self._defaults(function):
                attributes.append(f"defaults = {self._table(defaults)}")
        return f"{head}{spell_attributes(attributes)} {{\n{body.translate()}}} {body.out.location.spell()}\n"

    def _defaults(self, function: Function) -> dict[str, Function]:
        if function.defaults is not None:
            return {name: giving(f"{function.name}.default.{name}", value) for name, value in function.defaults.items()}
        defaults = {}
        for name, value in scopes.defaults(function.node).items():
            if f"default.{name}" in function.captures:
                value = ast.copy_location(ast.Constant(CAPTURED_DEFAULT), value)
            node = ast.copy_location(ast.Lambda(ast.arguments([], [], None, [], [], None, []), value), value)
            defaults[name] = Function(f"{function.name}.default.{name}", node, function.namespace)
        return defaults
