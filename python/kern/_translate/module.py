"""Gathers functions, kernels and remap rules, with everything that they use, into one module."""

import ast
from collections import deque
from dataclasses import dataclass

from . import scopes
from .names import Function
from .statements import Body
from .text import Location, TranslateError, Unsupported, identifier, quote, quote_all, symbol


@dataclass(frozen=True)
class Kernel:
    function: Function
    fast_math: bool = False
    checks: bool = True
    group_size: int | None = None


@dataclass(frozen=True)
class Rule:
    subject: Function | str  # A function, or the name of a numeric op.
    replacement: Function
    location: Location
    types: tuple[str, ...] | None = None
    device: str | None = None
    since: str | None = None
    needs: tuple[str, ...] = ()


class ModuleTranslator:
    def __init__(self) -> None:
        self.refusals: list[tuple[Location, str]] = []  # Where and why code became a `kern.unsupported`.
        self._entries: dict[str, str] = {}
        self._names: dict[tuple[ast.AST, bool], str] = {}
        self._pending: deque[tuple[str, Function, Kernel | None]] = deque()

    def symbol(self, function: Function) -> str:
        """The function's symbol. The function becomes part of the module."""
        return symbol(self._declare(function))

    def add_kernel(self, kernel: Kernel) -> None:
        self._declare(kernel.function, kernel)

    def add_rule(self, rule: Rule) -> None:
        name = rule.subject if isinstance(rule.subject, str) else self._declare(rule.subject)
        text = f"kern.remap {quote(name) if isinstance(rule.subject, str) else symbol(name)}"
        text += f"({', '.join(rule.types)})" if rule.types else ""
        text += f" to {self.symbol(rule.replacement)}"
        text += f" on {quote(rule.device)}" if rule.device is not None else ""
        text += f" since {quote(rule.since)}" if rule.since is not None else ""
        text += f" needs {quote_all(rule.needs)}" if rule.needs else ""
        self._entries[f"rules.{name}"] = self._entries.get(f"rules.{name}", "") + f"{text} {rule.location.spell()}\n"

    def finish(self) -> dict[str, str]:
        """The text of each function and kernel under its name, and of the rules for `X` under `rules.X`."""
        while self._pending:
            name, function, kernel = self._pending.popleft()
            try:
                self._entries[name] = self._translate(name, function, kernel)
            except RecursionError:
                place = Location(function.namespace.file, function.node.lineno, function.node.col_offset + 1)
                raise TranslateError(place, f"`{name}` is nested too deeply; split its longest expression") from None
        return self._entries

    def _declare(self, function: Function, kernel: Kernel | None = None) -> str:
        key = function.node, kernel is not None
        if key not in self._names:
            name, count = function.name, 1
            while name in self._entries:
                count += 1
                name = f"{function.name}.{count}"
            self._names[key], self._entries[name] = name, ""
            self._pending.append((name, function, kernel))
        return self._names[key]

    def _translate(self, name: str, function: Function, kernel: Kernel | None) -> str:
        body = Body(self, function, name, kernel is not None)
        values, attributes = [*body.parameters.values()], []
        if not all(map(str.isascii, body.parameters)):
            attributes.append(f"names = {quote_all(body.parameters)}")
        if kernel:
            if not values:
                raise TranslateError(body.out.location, f"the kernel `{name}` needs a first parameter, for its index")
            head = f"kern.kernel {symbol(name)}[{values[0]}]({', '.join(values[1:])})"
            attributes += ["fast_math"] * kernel.fast_math + ["unchecked"] * (not kernel.checks)
            attributes += [f"group_size = {kernel.group_size}"] * (kernel.group_size is not None)
        else:
            head = f"kern.func {symbol(name)}({', '.join(values)})"
            attributes += ["outline"] * function.outline
            if defaults := [self._default(body, function, *item) for item in scopes.defaults(function.node).items()]:
                attributes.append(f"defaults = {{{', '.join(defaults)}}}")
        if attributes:
            head += f" attributes {{{', '.join(attributes)}}}"
        return f"{head} {{\n{body.translate()}}} {body.out.location.spell()}\n"

    def _default(self, body: Body, function: Function, parameter: str, value: ast.expr) -> str:
        if used := scopes.names_used([value]) & function.enclosing:
            with body.out.at(body.place(value)):
                body.refuse(Unsupported(f"a default that uses the variable `{min(used)}` is not supported in a kernel"))
            value = ast.copy_location(ast.Constant(None), value)
        node = ast.copy_location(ast.Lambda(ast.arguments([], [], None, [], [], None, []), value), value)
        default = Function(f"{body.name}.default.{parameter}", node, function.namespace)
        return f"{identifier(parameter)} = {self.symbol(default)}"
