"""The patterns of `match`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from .calls import instance_of
from .text import Unsupported, Value

if TYPE_CHECKING:
    from .expressions import Expressions


def matches(code: Expressions, pattern: ast.pattern, subject: Value) -> Value:
    """Whether the subject fits. The pattern's names are assigned on the way."""
    out = code.out

    def item_matches(position: int, part: ast.pattern) -> Value:
        return matches(code, part, out.value(f"kern.get {subject}[{position}]"))

    def attribute_matches(name: str, part: ast.pattern) -> Value:
        return matches(code, part, code.attribute(subject, name))

    match pattern:
        case ast.MatchValue():
            return out.compare("eq", subject, code.value(pattern.value))
        case ast.MatchSingleton():
            return out.op("same", subject, out.literal(pattern.value))
        case ast.MatchAs():
            holds = matches(code, pattern.pattern, subject) if pattern.pattern else out.literal(True)
            if pattern.name:
                with out.region(f"kern.if {holds}"):
                    code.assign_name(pattern.name, subject)
            return holds
        case ast.MatchOr():
            return _until(code, True, [partial(matches, code, part, subject) for part in pattern.patterns])
        case ast.MatchSequence() if not any(isinstance(part, ast.MatchStar) for part in pattern.patterns):
            count = out.literal(len(pattern.patterns))
            shape = partial(code.formula, "lambda x, count: isinstance(x, tuple) and len(x) == count", subject, count)
            return _until(code, False, [shape, *(partial(item_matches, *part) for part in enumerate(pattern.patterns))])
        case ast.MatchClass(patterns=[]):
            parts = [partial(attribute_matches, *p) for p in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True)]
            return _until(code, False, [partial(instance_of, code, subject, pattern.cls), *parts])
    raise Unsupported(f"the pattern `{ast.unparse(pattern)}` is not supported in a kernel")


def _until(code: Expressions, outcome: bool, tests: Sequence[Callable[[], Value]]) -> Value:
    """Runs the tests until one has that outcome, and gives the result of the last that ran."""
    holds = tests[0]()
    if len(tests) == 1:
        return holds
    stop, go_on = lambda: holds, lambda: _until(code, outcome, tests[1:])
    return code.out.choose("the pattern", holds, *((stop, go_on) if outcome else (go_on, stop)))
