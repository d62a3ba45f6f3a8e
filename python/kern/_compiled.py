"""A kernel that was compiled ahead of a launch."""

import inspect
import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from ._cache import Job, compile_job
from ._errors import public, unburied

_SPIRV_MAGIC = (0x07230203).to_bytes(4, "little")


class Input(NamedTuple):
    """A number, a struct or an array that a launch passes."""

    label: str
    path: tuple[Any, ...]  # Empty unless it is a part of an argument.
    dtype: Any


def layout_of(dtype: Any) -> Any:
    """What must agree between two structs, or None for a number."""
    if dtype is None or dtype.names is None:
        return None
    parts = ((name, *dtype.fields[name][:2]) for name in dtype.names)
    return [[name, at, [*part.shape], layout_of(part.base) or part.base.str[1:]] for name, part, at in parts]


def describe_call(function: Callable[..., Any], names: list[str], inputs: list[Input]) -> str:
    """How `kern.load` finds the inputs among a call's arguments. Users store this, so keys are only ever added."""
    import json

    parameters = [name for name in names if any(one.path[:1] == (name,) for one in inputs)]
    paths = []
    captured: list[str] = []
    for one in inputs:
        if not one.path:
            name = re.sub(r"\W+", "_", one.label).strip("_")
            while name in (*names, *captured, "stream"):
                name += "_"
            captured.append(name)
        paths.append(one.path or captured[-1:])
    declared = inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
    defaults = {one.name: one.default for one in declared if type(one.default) in (bool, int, float)}
    described = {"parameters": parameters, "captured": captured, "defaults": defaults, "paths": paths}
    return json.dumps({"python": described | {"layouts": [layout_of(one.dtype) for one in inputs]}})


@public
class CompiledKernel:
    """One specialization of a kernel for one target. Its code and IR are made when they are asked for."""

    def __init__(
        self, job: Job, target: str, note: Callable[[], str], group_size: int | tuple[int, ...] | None
    ) -> None:
        self._job, self._note = job, note
        self._group_size = group_size
        self.name = job.entry
        self.target = target

    def __repr__(self) -> str:
        return f"<kernel {self.name} compiled for {self.target}>"

    @cached_property
    @unburied
    def code(self) -> str | bytes:
        """Assembly, PTX or OpenCL C as text, or SPIR-V as bytes."""
        code = compile_job(self._job, self.target, emit="code")
        return code if code.startswith(_SPIRV_MAGIC) else code.decode()

    @unburied
    def ir(self, stage: str = "generic") -> str:
        """The IR after a stage, such as "generic", "concrete", "gpu" or "llvm"."""
        return compile_job(self._job, self.target, emit="ir", stage=stage).decode()

    @unburied
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an artifact, which `kern.load`, kern-run and the C API run without the compiler."""
        artifact = compile_job(self._job, self.target, note=self._note())
        # An earlier file is replaced only by a whole one.
        target = os.path.realpath(path)
        temporary = f"{target}.{os.urandom(4).hex()}"
        try:
            with open(temporary, "xb") as file:
                file.write(artifact)
            os.replace(temporary, target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        finally:
            if os.path.exists(temporary):
                os.remove(temporary)

    @cached_property
    def group_size(self) -> int | tuple[int, ...] | None:
        """The threads in a group: as asked for, or else as the compiler chose them."""
        if self._group_size is not None:
            return self._group_size
        chosen = re.search(r"kern\.low\.group_size = (\d+)", self.ir("map-index-space"))
        return int(chosen[1]) if chosen else None
