"""Compiled kernels, in memory and on disk. The key is the target and the generic IR, which holds all the rest."""

from __future__ import annotations

import marshal
import os
import threading
import time
import warnings
from collections import OrderedDict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from . import _diagnostics, _native
from ._errors import CompileError, PerformanceWarning, public

if TYPE_CHECKING:
    from ._native import Diagnostic

_MOST_ENTRIES = 4096
_MARSHAL_FORMAT = 4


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
        self.warnings: Sequence[tuple[str, str, int]] = ()  # For whoever caused the compile to take.
        self._artifacts: dict[bool, bytes] = {}
        self._modules: dict[tuple[_native.Device, bool], _native.Module] = {}

    def is_done(self) -> bool:
        return bool(self._artifacts)

    def artifact(self, whole: bool = False) -> bytes:
        """Unless it is whole, it lacks the general variant, which most programs never need."""
        with self.lock:
            if whole not in self._artifacts:
                self._obtain(whole)
            return self._artifacts[whole]

    def _obtain(self, whole: bool) -> None:
        job = self.job
        # "host" means something else to each machine that shares the folder.
        target = self.target.replace("host", _native.Device("cpu").target) if "host" in self.target else self.target
        key = f"{(target, job.entry, job.is_program, whole)!a}\n{job.source}".encode()
        if stored := _native.find_in_cache(key):
            self._artifacts[whole], found = marshal.loads(stored)
        else:
            self._artifacts[whole], diagnostics = _compile(job, self.target, {} if whole else {"defer-general": "true"})
            found = [*_diagnostics.warnings_in(diagnostics)]
        if not whole:
            self.warnings = found
            _count(job, "disk_hits" if stored else "compiles")
        if not stored:
            _store(key, marshal.dumps((self._artifacts[whole], found), _MARSHAL_FORMAT))

    def module(self, device: _native.Device, whole: bool = False) -> _native.Module:
        with self.lock:
            if (device, whole) not in self._modules:
                self._modules[device, whole] = _native.Module(device, self.artifact(whole))
            return self._modules[device, whole]

    def take_warnings(self) -> Sequence[tuple[str, str, int]]:
        with self.lock:
            taken, self.warnings = self.warnings, ()
            return taken


_lock = threading.Lock()
_compilations: OrderedDict[tuple[Job, str], Compilation] = OrderedDict()
_counts = {"compiles": 0, "memory_hits": 0, "disk_hits": 0}
_has_warned = False


def _count(job: Job, what: str) -> None:
    with _lock:
        _counts[what] += job.is_counted


def _store(key: bytes, value: bytes) -> None:
    global _has_warned
    if (problem := _native.store_in_cache(key, value)) and not _has_warned:
        _has_warned = True
        advice = "each process compiles its kernels again. KERN_CACHE_DIR names another folder"
        warnings.warn(f"{problem}; {advice}", PerformanceWarning, stacklevel=1)


def _compile(job: Job, target: str, options: dict[str, str]) -> tuple[bytes, Sequence[Diagnostic]]:
    pairs = [("target", target), ("program" if job.is_program else "kernel", job.entry), *options.items()]
    start = time.perf_counter()
    output, diagnostics = _native.compile(job.source.encode(), "<kern>", pairs)
    _native.announce((job.entry, "compile", None, threading.get_ident(), start, time.perf_counter()))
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
    return CacheInfo(_counts["compiles"], _counts["memory_hits"] + _native.hits(), _counts["disk_hits"])


def _after_fork() -> None:
    """The threads that held locks are gone."""
    global _lock
    _lock = threading.Lock()
    for compilation in _compilations.values():
        compilation.lock = threading.RLock()


os.register_at_fork(after_in_child=_after_fork)
