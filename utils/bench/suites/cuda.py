"""saxpy at 2^28 on a GPU, with bounds checks on, beside CUDA with float4 accesses at its best block size.

It needs nvcc on PATH, and installs nothing.
"""

import ctypes as c
import functools
from collections.abc import Callable, Iterator

import numpy as np

import kern
from harness import (
    GPU_LAUNCHES,
    ROOT,
    BenchmarkError,
    Options,
    Result,
    build_with_nvcc,
    device_turn,
    format_seconds,
    race,
)
from workloads import MAX_ERROR, python_kernel

NAMES = ["saxpy"]
SIZE = 2**28
BLOCK_SIZES = (128, 256, 512, 1024)


def build_peer(target: str) -> c.CDLL:
    peer = build_with_nvcc(ROOT / "utils/bench/peers/saxpy.cu", target)
    peer.time_saxpy.restype = c.c_char_p
    peer.time_saxpy.argtypes = [c.c_int64, c.c_float, c.c_void_p, c.c_void_p, c.c_int, c.c_int, c.POINTER(c.c_float)]
    return peer


def run(options: Options) -> Iterator[Result]:
    device = kern.device("cuda")
    peer = build_peer(device.target)
    options.say(f"{device.name}; best of {options.rounds} interleaved rounds of {GPU_LAUNCHES} launches")

    a = np.float32(2.7)
    host_x, host_y = np.random.default_rng(1).random((2, SIZE), np.float32)
    # Both sides use the device's primary context, so they can share the arrays.
    x, y = device.array(host_x), device.array(host_y)
    exact, reference = a * host_x + host_y, a * host_x.astype(np.float64) + host_y

    def check(name: str, launch: Callable[[], object]) -> None:
        y.copy_from(host_y)
        device.synchronize()
        launch()
        result = y.numpy()
        error = np.max(np.abs(result - reference))
        if not error <= MAX_ERROR or (name == "kern" and not np.array_equal(result, exact)):
            raise BenchmarkError(f"the result of {name} is wrong: off by {error:.2g}")

    def time_peer(block_size: int, count: int = GPU_LAUNCHES) -> float:
        milliseconds = c.c_float()
        if error := peer.time_saxpy(SIZE, a, x._address, y._address, block_size, count, milliseconds):
            raise BenchmarkError(f"the CUDA peer failed: {error.decode()}")
        return milliseconds.value / 1e3 / GPU_LAUNCHES

    rivals = {f"CUDA, blocks of {size}": functools.partial(time_peer, size) for size in BLOCK_SIZES}
    for name, rival in rivals.items():
        check(name, functools.partial(rival, 0))
    turns: dict[str, Callable[[], float]] = dict(rivals)
    for name, fast_math in (("kern", False), ("kern fast_math", True)):
        launch = functools.partial(python_kernel("saxpy", fast_math=fast_math)[SIZE], a, x, y)
        check(name, launch)
        turns[name] = device_turn(device, launch)

    seconds = race(turns, options.rounds)
    for name in sorted(seconds, key=seconds.__getitem__):
        options.detail(f"{name:<34}{format_seconds(seconds[name])}   {12 * SIZE / seconds[name] / 1e9:.0f} GB/s")
    fastest = min(rivals, key=seconds.__getitem__)
    note = f"with fast_math, which fuses as the peer does, {format_seconds(seconds['kern fast_math']).strip()}"
    yield Result("saxpy", seconds["kern"], fastest, seconds[fastest], notes=[note])
