"""Whole programs, written plainly and with bounds checks on, beside tuned ISPC, OpenMP and Numba, or on a GPU nvcc.

Exact kern meets the peers that give exact results, and kern with fast_math the others. Each line gives the worse of the
two comparisons, and a note the other. The last line has the geometric means.
"""

import ctypes as c
import functools
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import kern
import peers
from comparison import MODES, Call, compare
from harness import GPU_LAUNCHES, BenchmarkError, Options, Result, build_with_nvcc, race, stopwatch
from peers.with_nvcc import call
from program_workloads import PROGRAMS
from workloads import Task

NAMES = list(PROGRAMS)
SOURCES = peers.HERE / "programs"
BLOCK_SIZES = (64, 128, 256)


def bind_kern(task: Task, arguments: list[object], fast_math: bool) -> Call:
    from kernels import programs

    with_options = functools.cache(lambda kernel: kernel.options(fast_math=fast_math))
    launch: Call = getattr(programs, task.name)(with_options, *task.extents, *arguments)
    return launch


def on_cpu(task: Task, rivals: list[peers.Peer], options: Options) -> list[Result]:
    return compare(task, lambda fast_math: {task.name: bind_kern(task, [*task.arguments], fast_math)}, rivals, options)


def build_cuda(target: str, fast_math: bool) -> c.CDLL:
    return build_with_nvcc(SOURCES / "programs.cu", target, "--use_fast_math" if fast_math else "-fmad=false")


def on_gpu(task: Task, libraries: dict[bool, c.CDLL], options: Options) -> list[Result]:
    """Both sides use the device's primary context, so they share the arrays."""
    device = kern.device()
    arrays = {k: device.array(value) for k, value in enumerate(task.arguments) if isinstance(value, np.ndarray)}
    output = arrays[len(task.arguments) - 1]
    words = [c.c_void_p(arrays[k]._address) if k in arrays else int(value) for k, value in enumerate(task.arguments)]

    def enter(name: str, launch: Call, wait: Call, fast_math: bool) -> Callable[[], float]:
        output.copy_from(task.initial)
        device.synchronize()
        launch()
        wait()
        verdict = task.judge(output.numpy())
        if not verdict.acceptable or not (fast_math or verdict.exact):
            raise BenchmarkError(f"the {task.name} of {name} is wrong: {verdict.error}")
        turn = stopwatch(lambda: ([launch() for _ in range(GPU_LAUNCHES)], wait()), 1)
        return lambda: turn() / GPU_LAUNCHES

    results = []
    for fast_math, mode in MODES.items():
        launch = bind_kern(task, [arrays.get(k, value) for k, value in enumerate(task.arguments)], fast_math)
        turns = {mode: enter(mode, launch, device.synchronize, fast_math)}
        for size in BLOCK_SIZES if libraries else ():
            library, name = libraries[fast_math], f"nvcc, blocks of {size}"
            launch = functools.partial(library[task.name], size, *task.extents, *words)
            turns[name] = enter(name, launch, functools.partial(call, library, "finish"), fast_math)
        seconds = race(turns, options.rounds)
        ours = seconds.pop(mode)
        fastest = min(seconds, key=seconds.__getitem__, default=None)
        results.append(Result(task.name, ours, fastest, seconds[fastest] if fastest else None, mode))
    return sorted(results, key=lambda result: -result.ratio)


def run(options: Options) -> Iterator[Result]:
    device = kern.device(options.device)
    gpu = device.kind == "cuda"
    if not gpu and device.kind != "cpu":
        raise BenchmarkError("the programs have peers on cpu and cuda alone")
    rivals = [] if gpu else peers.build(options.peers, device.compute_units, SOURCES)
    libraries = {fast: build_cuda(device.target, fast) for fast in MODES if gpu and options.peers != "none"}
    options.say(f"{device.name}; best of {options.rounds} interleaved rounds")
    rows = []
    for name in options.names:
        with device:
            task = PROGRAMS[name](gpu)
            worst, *others = on_gpu(task, libraries, options) if gpu else on_cpu(task, rivals, options)
        rows.append(replace(worst, notes=[*(" ".join(str(other).split()[1:]) for other in others), *worst.notes]))
        yield rows[-1]
    if options.peers != "none":
        ours = statistics.geometric_mean(row.kern_seconds for row in rows)
        yield Result("geometric mean", ours, "the fastest", ours / statistics.geometric_mean(row.ratio for row in rows))
