"""Turns the compiler's diagnostics into a CompileError, or into warnings."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Sequence
from itertools import takewhile
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ._errors import CompileError, PerformanceWarning
from ._traceback import Frame, render, visible

if TYPE_CHECKING:
    from ._native import Diagnostic

_registries: dict[str, dict[Any, Any]] = {}  # For each file, the warnings that Python's filters have seen.


def report(diagnostics: Sequence[Diagnostic]) -> None:
    """Raises the first error, if there is one."""
    for index, error in enumerate(diagnostics):
        if error.severity == "error":
            frames = _frames(error)
            raise CompileError(error.message, frames, _notes(diagnostics[index + 1 :], frames))


def warnings_in(diagnostics: Sequence[Diagnostic]) -> Iterator[tuple[str, str, int]]:
    """The arguments of `warn` for each."""
    for warning in diagnostics:
        if warning.severity == "warning":
            place = (_frames(warning) or [Frame("<kernel>", 0)])[-1]
            yield warning.message, place.file, place.line


def warn(message: str, file: str, line: int) -> None:
    """A PerformanceWarning at a line of a kernel, which filters can select by the name of its module."""
    names = (name for name, module in sys.modules.copy().items() if _file_of(module) == file)
    registry = _registries.setdefault(file, {})
    warnings.warn_explicit(message, PerformanceWarning, file, line, next(names, file.removesuffix(".py")), registry)


def _file_of(module: object) -> object:
    """Runs none of the module's code, though it may be a lazy one."""
    return object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), ModuleType) else None


def _frames(diagnostic: Diagnostic) -> tuple[Frame, ...]:
    frames = [
        Frame(
            call.file, call.line, call.column, call.function, ", ".join(map(": ".join, call.parameters)), call.omitted
        )
        for call in diagnostic.frames
    ]
    place = diagnostic.file, diagnostic.line, diagnostic.column
    return visible(frames if frames and frames[-1][:3] == place else [*frames, Frame(*place)])


def _notes(following: Sequence[Diagnostic], frames: Sequence[Frame]) -> Iterator[str]:
    for note in takewhile(lambda diagnostic: diagnostic.severity == "note", following):
        place = note.file, note.line, note.column
        elsewhere = () if frames and frames[-1][:3] == place else visible([Frame(*place)])
        yield "\n".join([f"note: {note.message}", *render(elsewhere)])
