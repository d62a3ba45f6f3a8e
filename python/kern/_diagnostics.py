"""Turns the compiler's diagnostics into a CompileError, or into warnings."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from ._errors import CompileError, PerformanceWarning
from ._traceback import Frame, render, visible

# The C API's kern_place, kern_frame and kern_diagnostic.
_Place = tuple[str, int, int]
_Call = tuple[str, _Place, Sequence[tuple[str, str]], int]
_Diagnostic = tuple[int, str, _Place, Sequence[_Call]]

_ERROR, _WARNING, _NOTE = range(3)

_registries: dict[str, dict[Any, Any]] = {}  # For each file, the warnings that Python's filters have seen.


def report(diagnostics: Sequence[_Diagnostic]) -> None:
    """Raises the first error. If there is none, gives the warnings."""
    for index, (severity, message, place, calls) in enumerate(diagnostics):
        if severity == _ERROR:
            frames = _frames(place, calls)
            raise CompileError(message, frames, _notes(diagnostics[index + 1 :], frames))
    for severity, message, place, calls in diagnostics:
        if severity == _WARNING:
            file, line, *_ = (_frames(place, calls) or [Frame("<kernel>", 0)])[-1]
            warn(message, file, line)


def warn(message: str, file: str, line: int) -> None:
    """A PerformanceWarning at a line of a kernel, which filters can select by the name of its module."""
    names = (name for name, module in [*sys.modules.items()] if _file_of(module) == file)
    registry = _registries.setdefault(file, {})
    warnings.warn_explicit(message, PerformanceWarning, file, line, next(names, file.removesuffix(".py")), registry)


def _file_of(module: object) -> object:
    """Runs none of the module's code, though it may be a lazy one."""
    return object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), type(sys)) else None


def _frames(place: _Place, calls: Sequence[_Call]) -> tuple[Frame, ...]:
    frames = [
        Frame(*where, function, ", ".join(f"{name}: {kind}" for name, kind in parameters), omitted)
        for function, where, parameters, omitted in calls
    ]
    if not frames or frames[-1][:3] != tuple(place):
        frames.append(Frame(*place))
    return visible(frames)


def _notes(following: Sequence[_Diagnostic], frames: Sequence[Frame]) -> Iterator[str]:
    for severity, message, place, _ in following:
        if severity != _NOTE:
            return
        elsewhere = visible([Frame(*place)]) if not frames or frames[-1][:3] != tuple(place) else ()
        yield "\n".join([f"note: {message}", *render(elsewhere)])
