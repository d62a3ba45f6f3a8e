"""Kernels as Python objects. The launcher, in C++, comes here only when none of its bindings suits a call."""

from __future__ import annotations

import functools
import math
import operator
import re
import weakref
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple, NoReturn, Self, overload

from . import _cache, _diagnostics, _native, _remap, _source
from ._compiled import CompiledKernel, describe_call
from ._devices import Device, Stream, launch_device
from ._errors import CompileError, LaunchError, public, unburied
from ._live.entry import Launch, Translation, translate
from ._translate.module import Options

_TOO_MANY_SPECIALIZATIONS = 32


class _Options(NamedTuple):
    fast_math: bool = False
    checks: bool = True
    group_size: int | None = None
    occupancy: int | None = None
    remap: tuple[tuple[Any, Any], ...] = ()

    def changed(self, options: Mapping[str, Any]) -> _Options:
        if unknown := options.keys() - self._fields:
            raise TypeError(f"unknown option `{min(unknown)}`; the options are {', '.join(self._fields)}")
        new = self._replace(**options)
        for name in ("fast_math", "checks"):
            if getattr(new, name) not in (True, False):
                raise TypeError(f"`{name}` must be True or False, and not {getattr(new, name)!r}")
        hints: dict[str, Any] = {}
        for name in ("group_size", "occupancy"):
            if getattr(new, name) is not None:
                hints[name] = operator.index(getattr(new, name))
                if not 0 < hints[name] < 2**31:
                    raise ValueError(f"{hints[name]} is not a possible `{name}`")
        if "remap" in options:
            if not isinstance(options["remap"] or {}, Mapping):
                raise TypeError("`remap` must be a dict from functions to their replacements")
            new = new._replace(remap=tuple((options["remap"] or {}).items()))
        return new._replace(fast_math=bool(new.fast_math), checks=bool(new.checks), **hints)


class _History:
    """What one kernel has been compiled for, and warned of."""

    def __init__(self) -> None:
        self._facts: dict[int, dict[str, str]] = {}
        self._has_warned = False

    def add(self, compilation: _cache.Compilation, facts: dict[str, str], code: CodeType | None) -> None:
        if (warnings := compilation.take_warnings()) and not self._has_warned:
            self._has_warned = True
            for warning in warnings:
                _diagnostics.warn(*warning)
        if len(self._facts) >= _TOO_MANY_SPECIALIZATIONS:
            return
        self._facts[hash(compilation.job)] = facts
        if len(self._facts) == _TOO_MANY_SPECIALIZATIONS:
            seen = [*self._facts.values()]
            counts = {label: len({one.get(label) for one in seen}) for one in seen[::-1] for label in one}
            label = max(counts, key=counts.__getitem__)
            message = (
                f"the kernel `{compilation.job.entry}` has been compiled {len(seen)} times, because `{label}` keeps "
                "changing; a number that is passed as a plain argument compiles nothing"
            )
            _diagnostics.warn(message, *((code.co_filename, code.co_firstlineno) if code else ("<kernel>", 0)))


# Kernels of one code and options share their bindings, so a kernel that is defined in a loop is not translated again.
_tables: weakref.WeakKeyDictionary[CodeType, dict[object, list[_native.Binding]]] = weakref.WeakKeyDictionary()


@public
class Kernel(_native.Launcher):
    """A function that runs once for each index: `kernel[n](*args)`. `kern.kernel` makes one."""

    _grouped = False
    _is_loop = False
    _is_program = False
    _has_callbacks = False
    _is_counted = True  # By `kern.cache_info`.

    def __init__(self, function: Callable[..., Any], options: _Options, is_method: bool = False) -> None:
        name, table = _name_of(function), None
        if isinstance(function, FunctionType):
            _source.remember(function)
            if not options.remap:
                table = _tables.setdefault(function.__code__, {}).setdefault((type(self), options), [])
            is_method |= function.__code__.co_varnames[: min(function.__code__.co_argcount, 1)] in (("self",), ("cls",))
        super().__init__(name, self._grouped, table, self._is_program)
        functools.update_wrapper(self, function, updated=())
        self.__name__: str = name
        self.function = function
        self._options = options
        self._own_rules = _remap.of_one_kernel(dict(options.remap))
        self._is_method = is_method
        self._history = _History()

    def __set_name__(self, owner: type, name: str) -> None:
        self._is_method |= _is_in_a_class(self.function)

    def __repr__(self) -> str:
        return f"<kernel {getattr(self, '__qualname__', self.__name__)}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        from ._pickling import reduce_kernel

        return reduce_kernel(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @unburied
    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise LaunchError(f"a kernel is launched with its extents in brackets, as in `{self.__name__}[n](...)`")

    def options(self, **options: Any) -> Self:
        """The same kernel with some options changed."""
        return type(self)(self.function, self._options.changed(options), self._is_method)

    @unburied
    def compile(
        self,
        /,
        *args: Any,
        target: str | None = None,
        group_size: int | None = None,
        rank: int | None = None,
        **kwargs: Any,
    ) -> CompiledKernel:
        """Compiles for arguments like these, and runs nothing. Without a target, it is their device's.

        `rank` is the number of axes of the index. By default it is the least with which the kernel compiles.
        """
        if rank not in (None, 1, 2, 3):
            raise ValueError(f"an index has 1 to 3 axes, and not {rank!r}")
        kernel, errors = self if group_size is None else self.options(group_size=group_size), []
        for axes in [rank] if rank else (1, 2, 3):
            try:
                return CompiledKernel(*kernel._compile(args, kwargs, target, axes, None), kernel._options.group_size)
            except CompileError as error:
                errors.append(error)
        raise errors[0]

    def _compile(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], target: object, rank: int, group: tuple[int, ...] | None
    ) -> tuple[_cache.Job, str, Callable[[], str]]:
        """Gives the job, the target's name, and what writes the note for a saved artifact."""
        if not isinstance(target, str | None):
            raise TypeError(f'`target` must be a name such as "host" or "sm_90", and not {target!r}')
        job, translation = self._translate(_native.Binding(len(args), tuple(kwargs)), args, kwargs, rank, group)
        compilation = _cache.find(job, target or launch_device(translation.arrays, None).target)
        self._note(compilation, translation, args)
        return job, compilation.target, functools.partial(describe_call, self.function, *translation.inputs)

    def _method_attribute(self, instance: object, name: str) -> Any:
        if name == "options":
            return lambda **options: self.options(**options).__get__(instance)
        return MethodType(self.compile, instance) if name == "compile" else getattr(self, name)

    @unburied
    def _bind(
        self,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        rank: int,
        group: tuple[int, ...] | None,
        stream: Stream | None,
    ) -> _native.Binding:
        binding = _native.Binding(len(args), tuple(kwargs))
        job, translation = self._translate(binding, args, kwargs, rank, group)
        device = launch_device(translation.arrays, stream)
        if group is not None:
            _check_group(self.__name__, rank, group, device)
        try:
            compilation = _cache.load(job, device)
        except CompileError as error:
            raise CompileError(error.cause, error.frames, [*error.notes, *self._hints(error.cause, rank)]) from None
        binding.finish(compilation.module(device), functools.partial(compilation.module, device, whole=True))
        self._note(compilation, translation, args)
        return binding

    def _translate(
        self,
        binding: _native.Binding,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        rank: int,
        group: tuple[int, ...] | None,
    ) -> tuple[_cache.Job, Translation]:
        function = args[0] if self._is_loop else self.function
        name = _name_of(function) if self._is_loop else self.__name__
        options = Options(*self._options[:4])
        launch = Launch(
            name, function, args, kwargs, rank, group, options, self._is_method, self._is_loop, self._has_callbacks
        )
        if _is_in_a_class(self.function):  # Another kernel of this function, with the same bindings, may be no method.
            binding.same(binding.attribute(binding.kernel(), "_is_method"), self._is_method)
        translation = translate(launch, binding, self._rules())
        return _cache.Job(translation.source, name, self._is_counted, self._is_program), translation

    def _hints(self, cause: str, rank: int) -> Iterator[str]:
        """What the launch, which the compiler never sees, may have to do with an error."""
        if rank > 1 and not self._grouped and re.search(r"indices|tuple|\(i64, i64", cause):
            yield f"note: the kernel is launched with {rank} extents, so its index is a tuple"
        if self._is_loop and re.search("compile.time", cause):
            yield "note: `parallel_for` passes captured numbers at run time; capture `kern.const(n)` to compile one in"

    def _rules(self) -> _remap.Rules:
        return {**_remap.current(), **self._own_rules}

    def _note(self, compilation: _cache.Compilation, translation: Translation, args: tuple[Any, ...]) -> None:
        self._history.add(compilation, translation.facts, getattr(self.function, "__code__", None))


def _check_group(name: str, rank: int, group: tuple[int, ...], device: Device) -> None:
    if len(group) != rank:
        raise LaunchError(f"`{name}` is launched with groups along {rank} axes, but their size has {len(group)}")
    if (threads := math.prod(group)) > device.max_group_size:
        raise LaunchError(
            f"`{name}` is launched with groups of {threads} threads, but {device.id} allows {device.max_group_size}"
        )


def _is_in_a_class(function: object) -> bool:
    owner = function.__code__.co_qualname.rpartition(".")[0] if isinstance(function, FunctionType) else ""
    return bool(owner) and not owner.endswith(">")


def _name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


class _Loop(Kernel):
    """Runs the function that is its first argument."""

    _is_loop = True
    _histories: weakref.WeakKeyDictionary[CodeType, _History] = weakref.WeakKeyDictionary()

    def _note(self, compilation: _cache.Compilation, translation: Translation, args: tuple[Any, ...]) -> None:
        code = getattr(args[0], "__code__", None)
        (self._histories.setdefault(code, _History()) if code else _History()).add(compilation, translation.facts, code)


def _decorate(kind: type[Kernel], function: Any, options: dict[str, Any]) -> Any:
    checked = _Options().changed(options)

    def decorate(function: Any) -> Kernel:
        function = function.function if isinstance(function, Kernel) else function
        if not callable(function) or isinstance(function, type | staticmethod):
            hint = "; put that decorator above kern's" if isinstance(function, staticmethod | classmethod) else ""
            raise TypeError(f"a kernel is made of a function, and not of {function!r}{hint}")
        return kind(function, checked)

    return decorate if function is None else decorate(function)


@overload
def kernel(
    function: Callable[..., Any],
    /,
    *,
    fast_math: bool = False,
    checks: bool = True,
    remap: Mapping[Any, Any] | None = None,
    group_size: int | None = None,
    occupancy: int | None = None,
) -> Kernel: ...
@overload
def kernel(
    *,
    fast_math: bool = False,
    checks: bool = True,
    remap: Mapping[Any, Any] | None = None,
    group_size: int | None = None,
    occupancy: int | None = None,
) -> Callable[[Callable[..., Any]], Kernel]: ...
@public
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Makes a function a kernel, which `k[n](*args)` runs once for each index. The index is its first parameter.

    `fast_math` allows fusing, reordering and approximations, and `checks=False` turns bounds checks off. `remap`
    replaces functions in this kernel alone. `group_size` and `occupancy` are hints that change no result.
    """
    return _decorate(Kernel, function, options)


@public
def parallel_for(
    extents: int | tuple[int, ...], body: Callable[[Any], Any], /, *, stream: Stream | None = None, **options: Any
) -> None:
    """Runs `body(i)` once for each index. The arrays and numbers that it captures are passed as arguments.

    The options are those of `kern.kernel`.
    """
    (_loop.options(**options) if options else _loop)[extents](body, stream=stream)


_loop = _Loop(parallel_for, _Options())
