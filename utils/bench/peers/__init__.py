"""Builds the CPU peers, each once with fusing and once without. All take the extents, then the kernel's arguments."""

import ctypes
import functools
import importlib
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import ROOT, BenchmarkError, run_tool
from workloads import MAX_ULP, Argument, aligned, ulp_error

HERE = Path(__file__).parent

Bind = Callable[[str, Sequence[int], Sequence[Argument]], Callable[[], object]]


@dataclass(frozen=True)
class Peer:
    name: str
    fuses: bool
    bind: Bind  # Gives a call of the named workload, with nothing left to convert or look up.
    has: Callable[[str], bool] = lambda name: True

    @functools.cached_property
    def math_error(self) -> float:
        """The worst error of its `exp` and `log` in ulp, over the arguments that Black-Scholes gives them."""
        x = aligned(np.geomspace(1e-3, 80, 2**20))
        exps, logs = aligned(x), aligned(x)
        self.bind("probe", [x.size], [x, exps, logs])()
        return max(ulp_error(exps, np.exp(-x.astype(np.float64))), ulp_error(logs, np.log(x.astype(np.float64))))

    @property
    def has_exact_math(self) -> bool:
        return not self.fuses and self.math_error <= MAX_ULP


def bind_c(library: Path) -> Bind:
    functions = ctypes.CDLL(str(library))

    def convert(argument: Argument) -> object:
        if isinstance(argument, np.ndarray):
            return argument.ctypes.data_as(ctypes.c_void_p)
        return ctypes.c_float(float(argument)) if isinstance(argument, np.float32) else ctypes.c_int(int(argument))

    return lambda name, extents, arguments: functools.partial(functions[name], *extents, *map(convert, arguments))


def compiles(compiler: str, text: str, *flags: str) -> bool:
    command = [compiler, "-fsyntax-only", *flags, "-x", "c++", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True).returncode == 0


def cxx() -> str:
    for compiler in ("clang++-22", "clang++", "g++"):
        if shutil.which(compiler) and compiles(compiler, "#include <omp.h>", "-fopenmp"):
            return compiler
    raise BenchmarkError("no C++ compiler with OpenMP is installed; `utils/install build bench` installs one")


def link(library: Path, *inputs: str | Path) -> Bind:
    # Both compilers avoid 512-bit registers unless they are told otherwise.
    wide = ["-mprefer-vector-width=512"] if platform.machine() == "x86_64" else []
    run_tool(cxx(), "-std=c++17", "-O3", "-march=native", *wide, "-fopenmp", "-shared", "-fPIC", *inputs, "-o", library)
    return bind_c(library)


def label(name: str, fuses: bool) -> str:
    return name if fuses else f"{name}, no FMA"


def ispc(sources: Path, folder: Path) -> Iterator[Peer]:
    compiler = shutil.which("ispc") or shutil.which(ROOT / "build/ispc/bin/ispc")
    if not compiler:
        raise BenchmarkError("ispc is not installed; `utils/install bench` installs it")
    features = Path("/proc/cpuinfo").read_text().split()
    if "avx512vl" in features:
        targets = ["avx512skx-i32x16", "avx512skx-i16x32"]
    elif "avx2" in features:
        targets = ["avx2-i32x16", "avx2-i32x8"]
    else:
        targets = ["sse4-i32x8" if "sse4_2" in features else "neon-i32x8"]
    for target in targets:
        for fuses in (True, False):
            code, header = folder / f"{target}-{fuses}.o", folder / "kernels.ispc.h"
            flags = ["-O3", "--pic", "--wno-perf", f"--target={target}", *([] if fuses else ["--opt=disable-fma"])]
            run_tool(compiler, sources / "kernels.ispc", f"-DFAST={fuses:d}", *flags, "-o", code, "-h", header)
            bind = link(code.with_suffix(".so"), sources / "ispc_threads.cpp", code, "-I", folder)
            yield Peer(label(f"ISPC x{target.rpartition('x')[2]}", fuses), fuses, bind)


def openmp(sources: Path, folder: Path) -> Iterator[Peer]:
    has_sleef = compiles(cxx(), "#include <sleef.h>")
    for fuses in (True, False):
        flags = [f"-ffp-contract={'fast' if fuses else 'off'}", *(["-DHAVE_SLEEF", "-lsleef"] if has_sleef else [])]
        bind = link(folder / f"openmp-{fuses}.so", sources / "openmp.cpp", f"-DFAST={fuses:d}", *flags)
        yield Peer(label("OpenMP" if has_sleef else "OpenMP (libm)", fuses), fuses, bind)


def numba(sources: Path, folder: Path) -> Iterator[Peer]:
    try:
        from numba import njit
    except ImportError as error:
        raise BenchmarkError(f"Numba cannot be imported ({error}); `utils/install bench` installs it") from None
    functions = vars(importlib.import_module(".".join([*sources.relative_to(HERE.parent).parts, "with_numba"])))

    def bind(fastmath: bool, name: str, extents: Sequence[int], arguments: Sequence[Argument]) -> Callable[[], object]:
        function = njit(functions[name], parallel=True, fastmath=fastmath, error_model="numpy")
        return functools.partial(function, *extents, *arguments)

    for fuses in (True, False):
        yield Peer(
            "Numba, fastmath" if fuses else "Numba", fuses, functools.partial(bind, fuses), functions.__contains__
        )


FAMILIES = {family.__name__: family for family in (ispc, openmp, numba)}


def build(families: str | None, threads: int, sources: Path = HERE) -> list[Peer]:
    """Builds the families that are named, with commas between, or none for "none". With no names, installs all."""
    if families == "none":
        return []
    if families is None:
        run_tool(ROOT / "utils/install", "bench")
    names = list(FAMILIES) if families is None else families.split(",")
    for name in names:
        if name not in FAMILIES:
            raise BenchmarkError(f"there is no peer '{name}', only {', '.join(FAMILIES)}")
    # The runtimes read these as they load. Threads spin between the calls of one turn, and sleep soon after.
    os.environ.update(OMP_NUM_THREADS=str(threads), NUMBA_NUM_THREADS=str(threads), KMP_BLOCKTIME="5")
    os.environ.pop("OMP_WAIT_POLICY", None)
    with tempfile.TemporaryDirectory() as folder:
        return [peer for name in names for peer in FAMILIES[name](sources, Path(folder))]
