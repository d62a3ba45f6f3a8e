"""The memory cache of compiled kernels. Its key is the target and the generic IR, which holds all the rest."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from . import _diagnostics, _native
from ._errors import CompileError, public

if TYPE_CHECKING:
    from ._native import Diagnostic

_MOST_ENTRIES = 4096


@public
class CacheInfo(NamedTuple):
    """What this process has done: specializations compiled, and those that it found in memory and on disk."""

    compiles: int
    memory_hits: int
    disk_hits: int


class Job(NamedTuple):
    source: str
    entry: str  # The instance to compile.
    is_counted: bool = True
    is_program: bool = False


class Compilation:
    """One job for one target. Threads that want it wait for the first."""

    def __init__(self, job: Job, target: str) -> None:
        self.job, self.target = job, target
        self.lock = threading.RLock()
        self.warnings: Sequence[Diagnostic] = ()  # For whoever caused the compile to take.
        self._artifacts: dict[bool, bytes] = {}
        self._modules: dict[tuple[_native.Device, bool], _native.Module] = {}

    def is_done(self) -> bool:
        return bool(self._artifacts)

    def artifact(self, whole: bool = False) -> bytes:
        """Unless it is whole, it lacks the general variant, which most programs never need."""
        with self.lock:
            if whole not in self._artifacts:
                options = {} if whole else {"defer-general": "true"}
                self._artifacts[whole], diagnostics = _compile(self.job, self.target, options)
                if not whole:
                    self.warnings = diagnostics
                    _count(self.job, "compiles")
            return self._artifacts[whole]

    def module(self, device: _native.Device, whole: bool = False) -> _native.Module:
        with self.lock:
            if (device, whole) not in self._modules:
                self._modules[device, whole] = _native.Module(device, self.artifact(whole))
            return self._modules[device, whole]

    def take_warnings(self) -> Sequence[Diagnostic]:
        with self.lock:
            warnings, self.warnings = self.warnings, ()
            return warnings


_lock = threading.Lock()
_compilations: OrderedDict[tuple[Job, str], Compilation] = OrderedDict()
_counts = {"compiles": 0, "memory_hits": 0}


def _count(job: Job, what: str) -> None:
    with _lock:
        _counts[what] += job.is_counted


def _compile(job: Job, target: str, options: dict[str, str]) -> tuple[bytes, Sequence[Diagnostic]]:
    pairs = [("target", target), ("program" if job.is_program else "kernel", job.entry), *options.items()]
    output, diagnostics = _native.compile(job.source.encode(), "<kern>", pairs)
    if output is None:
        _diagnostics.report(diagnostics)
        raise CompileError(f"the compiler gave no code for `{job.entry}`, and no reason")
    return output, diagnostics


def compile_job(job: Job, target: str, **options: str) -> bytes:
    """Passes the cache by, and drops warnings."""
    return _compile(job, target, options)[0]


def find(job: Job, target: str) -> Compilation:
    """Compiles the job unless that has been done."""
    with _lock:
        compilation = _compilations.setdefault((job, target), Compilation(job, target))
        _compilations.move_to_end((job, target))
        if len(_compilations) > _MOST_ENTRIES:
            _compilations.popitem(last=False)
    with compilation.lock:
        if compilation.is_done():
            _count(job, "memory_hits")
        compilation.artifact()
    return compilation


def load(job: Job, device: _native.Device) -> Compilation:
    """The job, ready to launch on the device."""
    compilation = find(job, device.target)
    compilation.module(device)
    return compilation


def clear() -> None:
    with _lock:
        _compilations.clear()
    _native.invalidate()


@public
def cache_info() -> CacheInfo:
    """How many specializations this process has compiled, and how often it found one in a cache."""
    return CacheInfo(_counts["compiles"], _counts["memory_hits"] + _native.hits(), 0)


def _after_fork() -> None:
    """The threads that held locks are gone."""
    global _lock
    _lock = threading.Lock()
    for compilation in _compilations.values():
        compilation.lock = threading.RLock()


os.register_at_fork(after_in_child=_after_fork)
