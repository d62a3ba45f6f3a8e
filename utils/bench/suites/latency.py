"""How long a user waits: for `import kern`, for a kernel's first call, and for a launch once it is compiled.

first_call defines and runs a small kernel in a new process, with empty caches, after another kernel has loaded the
compiler; very_first_call has no kernel before it. from_disk is the call alone, in a second process that finds the first
one's cache. memory is the growth of the process over a million launches. On the CPU the peer is Numba. On a GPU the
peers are those of Numba, CuPy and Triton (with PyTorch) that are installed.
"""

import ctypes as c
import functools
import importlib
import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import kern
from harness import ROOT, BenchmarkError, Options, Result, format_seconds, race, run_tool, stopwatch
from ir_kernels import check_launch, compile_file, link_with_runtime
from latency import SMALL
from workloads import EXAMPLES

NAMES = ["import", "first_call", "very_first_call", "from_disk", "launch", "memory"]
BENCH = ROOT / "utils/bench"
# A turn is the best of many short runs, since the system would interrupt a long one.
LAUNCHES, RUNS = 1000, 30
MANY_LAUNCHES = 1_000_000
CACHES = ("KERN_CACHE_DIR", "NUMBA_CACHE_DIR", "CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH")
# Each peer's module in latency/, and the packages that it needs.
PEERS = {
    "cpu": {"numba": ["numba"]},
    "cuda": {"numba_cuda": ["numba"], "cupy": ["cupy"], "triton": ["triton", "torch"]},
}
IMPORT = """import time, numpy
start = time.perf_counter()
import kern
{}
print(time.perf_counter() - start)"""


def in_new_process(*arguments: str, runs: int = 1) -> float:
    """The number that the last of some new Pythons prints. The first has empty caches, but .pyc files, as after pip."""
    with tempfile.TemporaryDirectory() as folder:
        caches = [f"{name}={folder}/{name}" for name in CACHES]
        command = ["env", "-C", str(BENCH), "-u", "PYTHONDONTWRITEBYTECODE", *caches, sys.executable, *arguments]
        return [float(run_tool(*command)) for _ in range(runs)][-1]


def find_peers(device: kern.Device, options: Options) -> list[str]:
    if options.peers == "none":
        return []
    if device.kind == "cpu" and not importlib.util.find_spec("numba"):
        run_tool(ROOT / "utils/install", "bench")
        importlib.invalidate_caches()
    peers = []
    for name, packages in PEERS.get(device.kind, {}).items():
        if missing := [package for package in packages if not importlib.util.find_spec(package)]:
            print(f"{name} is left out, since {' and '.join(missing)} must be installed", file=sys.stderr)
        else:
            peers.append(name)
    return peers


def beside_fastest(name: str, seconds: float, peers: dict[str, float]) -> Result:
    if not peers:
        return Result(name, seconds)
    fastest, *others = sorted(peers, key=peers.__getitem__)
    notes = [f"{peer} takes {format_seconds(peers[peer]).strip()}" for peer in others]
    return Result(name, seconds, fastest, peers[fastest], notes=notes)


def imports(options: Options) -> Iterator[Result]:
    """kern imports a module when one of its names is first used, so the bare import is not all that a user pays."""
    uses = {"import": "", "import_and_use": "kern.kernel, kern.Array, kern.device('cpu'), kern.sin, kern.struct"}
    turns = {name: functools.partial(in_new_process, "-c", IMPORT.format(use)) for name, use in uses.items()}
    yield from (Result(name, seconds) for name, seconds in race(turns, options.rounds).items())


def first_call(name: str, peers: list[str], options: Options) -> Result:
    mode = "loaded" if name == "first_call" else "first"
    turns = {side: functools.partial(in_new_process, "-m", "latency", side, mode) for side in ("kern", *peers)}
    seconds = race(turns, options.rounds)
    return beside_fastest(name, seconds.pop("kern"), seconds)


def from_disk(peers: list[str], options: Options) -> Iterator[Result]:
    sides = ["kern", *(peer for peer in peers if peer == "numba")]
    for name, mode in (("from_disk", "call"), ("from_disk_and_defining", "cached")):
        turns = {side: functools.partial(in_new_process, "-m", "latency", side, mode, runs=2) for side in sides}
        seconds = race(turns, options.rounds)
        yield beside_fastest(name, seconds.pop("kern"), seconds)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def memory(device: kern.Device) -> Result:
    """The time of each launch, with the growth as a note."""
    ours = importlib.import_module("latency.with_kern")
    ours.saxpy(MANY_LAUNCHES // 100)
    first, before = ours.y.numpy(), (resident_bytes(), device.memory_info()[0])
    seconds = stopwatch(functools.partial(ours.saxpy, MANY_LAUNCHES), 1)()
    host, own = resident_bytes() - before[0], device.memory_info()[0] - before[1]
    if not np.array_equal(ours.y.numpy(), first + 2 * MANY_LAUNCHES):
        raise BenchmarkError("the saxpy of kern is wrong")
    note = f"over {MANY_LAUNCHES:,} launches the process grew by {host // 1024} KiB, and the device's memory by {own} B"
    return Result("memory", seconds / MANY_LAUNCHES, notes=[note])


def saxpy_from_c(device: kern.Device, x: kern.Array, y: kern.Array) -> Callable[[int], None]:
    with tempfile.TemporaryDirectory() as folder:
        library = link_with_runtime(BENCH / "latency/launch.c", Path(folder))
    library.load.restype = library.saxpy.restype = c.c_char_p

    artifact = compile_file(EXAMPLES / "saxpy.mlir", "saxpy_f32", device.target)
    check_launch(library.load(device.id.encode(), artifact, c.c_size_t(len(artifact))))
    arguments = c.c_int64(SMALL), c.c_void_p(x._address), c.c_void_p(y._address)
    return lambda count: check_launch(library.saxpy(count, *arguments))


def read_y(side: ModuleType) -> Any:
    return side.results()[0]


def launches(device: kern.Device, peers: list[str], options: Options) -> Iterator[Result]:
    modules = {name: importlib.import_module(f"latency.with_{name}") for name in ("kern", *peers)}
    sides = {name: (module.saxpy, functools.partial(read_y, module)) for name, module in modules.items()}
    ours = modules["kern"]
    sides["kern from C"] = saxpy_from_c(device, ours.x, ours.y), ours.y.numpy
    if device.kind == "cpu":
        x, y = ours.x.numpy(), ours.y.numpy()
        sides["numpy"] = functools.partial(ours.saxpy, x=x, y=y), y.copy

    for name, (saxpy, read) in sides.items():
        before = read().copy()
        saxpy(3)
        if not np.array_equal(read(), before + 6):
            raise BenchmarkError(f"the saxpy of {name} is wrong")
    turns = {name: stopwatch(functools.partial(saxpy, LAUNCHES), RUNS) for name, (saxpy, _) in sides.items()}
    seconds = {name: total / LAUNCHES for name, total in race(turns, options.rounds).items()}

    notes = [f"Python adds {format_seconds(seconds['kern'] - seconds['kern from C']).strip()}"]
    notes += [f"{peer} takes {format_seconds(seconds[peer]).strip()}" for peer in peers]
    yield Result("launch", seconds["kern"], "kern from C", seconds["kern from C"], notes=notes)
    if "numpy" in seconds:
        yield Result("launch_on_numpy", seconds["numpy"], "kern from C", seconds["kern from C"])


def run(options: Options) -> Iterator[Result]:
    device = kern.device(options.device)
    os.environ["KERN_DEVICE"] = device.id
    peers = find_peers(device, options)
    options.say(f"{device.name}; best of {options.rounds} interleaved rounds")
    for name in options.names:
        if name == "import":
            yield from imports(options)
        elif name == "launch":
            yield from launches(device, peers, options)
        elif name == "from_disk":
            yield from from_disk(peers, options)
        elif name == "memory":
            yield memory(device)
        else:
            yield first_call(name, peers, options)
