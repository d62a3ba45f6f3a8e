"""The errors of array methods. Each is a `kern.LaunchError`, and also of the class that NumPy would raise."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ._errors import Error, LaunchError

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _joined(builtin: type[Exception]) -> type[Exception]:
    """Tracebacks show it as kern.LaunchError, so pickle cannot find it by its name."""
    members = {"__module__": "kern", "__reduce__": lambda self: (_error, (builtin, str(self)), vars(self))}
    return type("LaunchError", (LaunchError, builtin), members)


_CLASSES = {builtin: _joined(builtin) for builtin in (IndexError, OverflowError, TypeError, ValueError)}


def _error(builtin: type[Exception], message: str) -> Exception:
    return next(ours for theirs, ours in _CLASSES.items() if issubclass(builtin, theirs))(message)


def array_errors(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """For a public method: turns NumPy's errors into those above, and drops kern's own frames from the traceback."""

    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except Error as error:
            error.__traceback__ = None
            raise
        except tuple(_CLASSES) as error:
            raise _error(type(error), str(error)) from None

    return call
