"""The family of errors. Those that have a place in a kernel read like a traceback."""

import functools
import re
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any, ParamSpec, TypeVar

from ._traceback import Frame as Frame
from ._traceback import render, visible

_P = ParamSpec("_P")
_T = TypeVar("_T")

_CALLERS = r"((?:\n  called from [^\n]*)*)"
_NOTE = rf"\n(?:([^\n]*?): )??(note: [^\n]*){_CALLERS}"


def public(thing: _T) -> _T:
    """Shows and pickles a class or function as `kern.NAME`, so that private modules can be rearranged."""
    thing.__module__ = "kern"
    return thing


@public
class Error(Exception):
    """The base of every error that kern raises."""


class _PlacedError(Error):
    """The source lines are read when the error is made, so it says the same after an edit, or in another process."""

    cause: str
    """What is wrong, without its place."""
    frames: tuple[Frame, ...]
    """The chain of calls, from the kernel to the fault. Empty if there is no place."""
    notes: tuple[str, ...]
    """Remedies and related places."""

    def _describe(self, cause: str, frames: Iterable[Frame], notes: Iterable[str] = ()) -> None:
        self.cause, self.frames, self.notes = cause, visible(frames), tuple(notes)
        self.args = ("\n".join([cause, *render(self.frames), *self.notes]),)

    @property
    def file(self) -> str | None:
        """The file of the innermost frame."""
        return self.frames[-1].file if self.frames else None

    @property
    def line(self) -> int | None:
        """Its line, counted from 1."""
        return (self.frames[-1].line or None) if self.frames else None

    @property
    def column(self) -> int | None:
        """Its column, in UTF-8 bytes and counted from 1."""
        return (self.frames[-1].column or None) if self.frames else None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ("",), {**vars(self), "args": self.args}


@public
class CompileError(_PlacedError):
    """A kernel cannot be compiled for the arguments that it was given."""

    def __init__(self, cause: str = "", frames: Iterable[Frame] = (), notes: Iterable[str] = ()) -> None:
        self._describe(cause, frames, notes)

    @classmethod
    def at(cls, cause: str, function: FunctionType | CodeType) -> "CompileError":
        """An error at the first line of a function."""
        code = function if isinstance(function, CodeType) else function.__code__
        return cls(cause, [Frame(code.co_filename, code.co_firstlineno, function=code.co_name)])


def _parse_frames(innermost: str | None, callers: str) -> list[Frame]:
    places = [innermost, *callers.split("\n  called from ")[1:]] if innermost else []
    return list(map(Frame.parse, reversed(places)))


@public
class KernelError(_PlacedError):
    """A kernel failed as it ran: an index was out of bounds, an `assert` failed, or it reached a `raise`."""

    kernel: str | None
    """The name of the kernel."""

    def __init__(self, message: str = "") -> None:
        """Takes the runtime's report: `PLACE: in kernel 'NAME': CAUSE`, then a line for each caller.

        The debug device adds lines of `PLACE: note: TEXT`, with their callers, and ends on a note that has no place.
        """
        self.kernel = None
        report = re.fullmatch(
            rf"(?:(.*?): )??(in kernel '(.*?)': .*?){_CALLERS}((?:{_NOTE})*\nnote: [^\n]*)?", message, re.DOTALL
        )
        if report is None:
            self._describe(message, ())
            return
        innermost, cause, self.kernel, callers, rest = report.group(1, 2, 3, 4, 5)
        notes = [
            "\n".join([text, *render(visible(_parse_frames(place, calls)))])
            for place, text, calls in re.findall(_NOTE, rest or "")
        ]
        self._describe(cause, _parse_frames(innermost, callers), notes)


@public
class LaunchError(Error):
    """A call's arguments, extents or options are wrong. Nothing has run."""


@public
class OperatorError(Error):
    """An operator that was given to an algorithm is not associative."""


@public
class ArtifactError(Error):
    """A compiled kernel's file is damaged, or does not suit this device or this version of kern."""


@public
class DeviceError(Error):
    """A device is absent or unknown, or its driver failed."""


@public
class OutOfMemoryError(DeviceError):
    """A device cannot hold an allocation. It goes on working."""


@public
class PerformanceWarning(Warning):
    """A kernel is right, but probably slower than its author meant."""


def unburied(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """For an entry point: its errors leave without the frames of kern's own code, which would hide the message."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except Error as error:
            error.__traceback__, error.__suppress_context__ = None, True
            raise

    return call
