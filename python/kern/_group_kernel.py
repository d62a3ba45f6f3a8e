"""Kernels with explicit groups."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, overload

from ._compiled import CompiledKernel
from ._errors import LaunchError, public, unburied
from ._kernel import Kernel, _decorate, _Options


@public
class GroupKernel(Kernel):
    """A function that each thread of each group runs: `kernel[groups, size](*args)`. `kern.group_kernel` makes one."""

    _grouped = True

    def __init__(self, function: Callable[..., Any], options: _Options, is_method: bool = False) -> None:
        if options.group_size is not None:
            raise TypeError(
                "a group kernel has no option `group_size`; give it at launch, as in `k[groups, size](...)`"
            )
        super().__init__(function, options, is_method)

    @unburied
    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise LaunchError(f"a group kernel is launched with brackets, as in `{self.__name__}[groups, size](...)`")

    @unburied
    def compile(
        self, /, *args: Any, target: str | None = None, group_size: int | Sequence[int] | None = None, **kwargs: Any
    ) -> CompiledKernel:
        """Compiles for arguments like these and groups of this size, and runs nothing."""
        if group_size is None:
            raise TypeError(f"`{self.__name__}` is compiled for one size of group, so `compile` needs `group_size=`")
        shape = tuple(map(operator.index, group_size if isinstance(group_size, Sequence) else [group_size]))
        if not 1 <= len(shape) <= 3 or not all(0 < size < 2**31 for size in shape):
            raise ValueError(f"{group_size} is not a possible `group_size`")
        size = shape if isinstance(group_size, Sequence) else shape[0]
        return CompiledKernel(*self._compile(args, kwargs, target, len(shape), shape), size)


@overload
def group_kernel(
    function: Callable[..., Any],
    /,
    *,
    fast_math: bool = False,
    checks: bool = True,
    remap: Mapping[Any, Any] | None = None,
    occupancy: int | None = None,
) -> GroupKernel: ...
@overload
def group_kernel(
    *,
    fast_math: bool = False,
    checks: bool = True,
    remap: Mapping[Any, Any] | None = None,
    occupancy: int | None = None,
) -> Callable[[Callable[..., Any]], GroupKernel]: ...
@public
def group_kernel(function: Any = None, /, **options: Any) -> Any:
    """Makes a function a kernel with explicit groups. It has no index, and asks `kern.thread_id` and the like instead.

    The options are those of `kern.kernel`. `occupancy` asks a GPU's compiler to use so few registers that this many
    groups fit on one compute unit.
    """
    return _decorate(GroupKernel, function, options)
