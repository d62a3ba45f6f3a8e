"""A kernel that was compiled ahead of a launch."""

import re
from functools import cached_property

from ._cache import Job, compile_job
from ._errors import public, unburied


@public
class CompiledKernel:
    """One specialization of a kernel for one target. Its code and IR are made when they are asked for."""

    def __init__(self, job: Job, target: str, group_size: int | tuple[int, ...] | None) -> None:
        self._job = job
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

    @cached_property
    def group_size(self) -> int | tuple[int, ...] | None:
        """The threads in a group: as asked for, or else as the compiler chose them."""
        if self._group_size is not None:
            return self._group_size
        chosen = re.search(r"kern\.low\.group_size = (\d+)", self.ir("map-index-space"))
        return int(chosen[1]) if chosen else None


_SPIRV_MAGIC = (0x07230203).to_bytes(4, "little")
