"""The kinds of kernel and program that kern itself launches. A program is launched as `program[()](*args)`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _cache, _native, _remap
from ._devices import Stream, launch_device
from ._errors import unburied
from ._kernel import Kernel, _History, _Options
from ._live.entry import Translation


class _Internal(Kernel):
    _is_counted = False

    def _rules(self) -> _remap.Rules:
        return {}

    def _note(self, compilation: _cache.Compilation, translation: Translation, args: tuple[Any, ...]) -> None:
        pass


class _InternalWithGroups(_Internal):
    _grouped = True


def internal_kernel(function: Callable[..., Any], name: str, grouped: bool = False, fast_math: bool = False) -> Kernel:
    """One of kern's own. It is unchecked, follows no user's rules, gives no warnings and is not counted."""
    made = (_InternalWithGroups if grouped else _Internal)(function, _Options(fast_math, checks=False))
    made.__name__ = name
    return made


class WithCallbacks(Kernel):
    """A kernel of kern's own that calls the user's functions, and is passed what they capture."""

    _has_callbacks = True

    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        super().__init__(function, _Options())
        self.__name__ = name or function.__name__

    def _note(self, compilation: _cache.Compilation, translation: Translation, args: tuple[Any, ...]) -> None:
        """It has a specialization for every use in the process, so their number tells nothing."""
        _History().add(compilation, translation.facts, None)


class Program(WithCallbacks):
    _is_program = True


class Question(Program):
    """Launches nothing. A call gives what `answer` made of the program when it first met arguments like these."""

    def __init__(self, function: Callable[..., Any], answer: Callable[[_cache.Job, Translation, str], object]) -> None:
        super().__init__(function)
        self._answer = answer

    @unburied
    def _bind(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        rank: int,
        group: tuple[int, ...] | None,
        stream: Stream | None,
    ) -> _native.Binding:
        binding = _native.Binding(len(args), ())
        job, translation = self._translate(binding, args, kwargs, rank, group)
        binding.answer(self._answer(job, translation, launch_device(translation.arrays, stream).target))
        return binding

    def ask(self, *arguments: object) -> Any:
        call: Callable[..., Any] = self[()]
        return call(*arguments)
