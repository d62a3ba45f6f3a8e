"""The errors of array methods. Each is a `kern.LaunchError`, and also of the class that NumPy would raise."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ._errors import Error, LaunchError

_P = ParamSpec("_P")
_T = TypeVar("_T")


class ArrayIndexError(LaunchError, IndexError):
    pass


class ArrayOverflowError(LaunchError, OverflowError):
    pass


class ArrayTypeError(LaunchError, TypeError):
    pass


class ArrayValueError(LaunchError, ValueError):
    pass


_CLASSES = {
    IndexError: ArrayIndexError,
    OverflowError: ArrayOverflowError,
    TypeError: ArrayTypeError,
    ValueError: ArrayValueError,
    KeyError: ArrayValueError,
}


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
            ours = next(ours for theirs, ours in _CLASSES.items() if isinstance(error, theirs))
            raise ours(str(error)) from None

    return call
