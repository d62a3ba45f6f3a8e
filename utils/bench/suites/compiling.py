"""The time from the text of wave.mlir to PTX, and to loaded CPU code.

Each round is a new process, whose first call also sets the compiler up. A deferred compile leaves out the general
variant, as a JIT may until a launch needs it.
"""

import ctypes
import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import kern
from harness import BenchmarkError, Options, Result, format_seconds, stopwatch
from ir_kernels import IrKernel, compile_file
from kern import _native
from workloads import EXAMPLES, wave

NAMES = ["ptx", "ptx_deferred", "cpu", "cpu_deferred"]
SOURCE = EXAMPLES / "wave.mlir"
PTX_TARGET = "sm_90"


def measure(name: str, check: bool) -> tuple[float, float, float]:
    """The seconds that loading the compiler takes, then its first call, then the best of some later ones."""
    start = time.perf_counter()
    ctypes.CDLL(str(Path(_native.__file__).with_name("lib") / "libkern-compiler.so"))
    loading = time.perf_counter() - start
    device, defer = kern.device("cpu"), name.endswith("_deferred")

    def to_ptx() -> bytes:
        return compile_file(SOURCE, "wave_f32", PTX_TARGET, emit="ptx", defer_general=defer)

    def to_cpu() -> IrKernel:
        return IrKernel(device, SOURCE, "wave_f32", defer_general=defer)

    work = to_ptx if name.startswith("ptx") else to_cpu
    first, later = stopwatch(work, 1)(), stopwatch(work, 5)()
    if work is to_ptx and b".entry" not in to_ptx():
        raise BenchmarkError("the PTX holds no kernel")
    if work is to_cpu and check:
        workload = wave()
        workload.check_kern(workload.bind_kern("wave", "mlir", defer_general=defer), fast_math=False)
    return loading, first, later


def run(options: Options) -> Iterator[Result]:
    options.say(f"wave for {PTX_TARGET} and for {kern.device('cpu').name}; best of {options.rounds} processes")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as processes:
        for name in options.names:
            rounds = [processes.submit(measure, name, turn == 0).result() for turn in range(options.rounds)]
            loading, first, later = map(min, zip(*rounds, strict=True))
            options.detail(f"loading libkern-compiler {format_seconds(loading)}")
            yield Result(f"{name}_first", first)
            yield Result(name, later)
