"""Runs groups.cu on the first CUDA device."""

import ctypes as c
import functools
import math
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from group_workloads import Entrant, GroupWorkload, Shape, label
from harness import GPU_LAUNCHES, BenchmarkError, build_with_nvcc
from workloads import Array

SOURCE = Path(__file__).with_name("groups.cu")
MAX_BLOCK_SIZE = 1024


def build(name: str, shape: Shape, architecture: str = "native") -> c.CDLL:
    *_, rows, columns = 1, *shape
    return build_with_nvcc(SOURCE, architecture, f"-DKERNEL={name}", f"-DROWS={rows}", f"-DCOLUMNS={columns}")


def call(library: c.CDLL, name: str, *arguments: object) -> None:
    function = library[name]
    function.restype = c.c_char_p
    if error := function(*arguments):
        raise BenchmarkError(f"the CUDA peer's {name} failed: {error.decode()}")


class Buffer:
    """All the libraries use the device's primary context, so they can share what one of them allocates."""

    def __init__(self, library: c.CDLL, host: Array) -> None:
        self.library, self.address = library, c.c_void_p()
        call(library, "allocate", c.byref(self.address), c.c_size_t(host.nbytes))
        weakref.finalize(self, library.release, self.address)
        self.write(host)

    def write(self, host: Array) -> None:
        call(self.library, "copy", self.address, c.c_void_p(host.ctypes.data), c.c_size_t(host.nbytes))

    def read(self, host: Array) -> None:
        call(self.library, "copy", c.c_void_p(host.ctypes.data), self.address, c.c_size_t(host.nbytes))


def entrant(workload: GroupWorkload, shape: Shape, library: c.CDLL, buffers: list[Buffer]) -> Entrant:
    *_, down, across = 1, *workload.groups(shape)

    def time(launches: int) -> float:
        values = [*(buffer.address for buffer in buffers), c.c_int(len(workload.inputs[0]))]
        arguments, milliseconds = (c.c_void_p * len(values))(*map(c.addressof, values)), c.c_float()
        call(library, "time_kernel", down, across, arguments, launches, c.byref(milliseconds))
        return milliseconds.value / 1e3

    def result() -> Array:
        host = np.zeros_like(workload.expected(shape))
        buffers[-1].write(host)
        time(0)
        buffers[-1].read(host)
        return host

    return Entrant(label("nvcc", shape), shape, result, lambda: time(GPU_LAUNCHES) / GPU_LAUNCHES)


class Nvcc:
    name = "nvcc"

    def entrants(self, workload: GroupWorkload) -> Iterator[Entrant]:
        shapes = [shape for shape in workload.shapes if math.prod(shape) <= MAX_BLOCK_SIZE]
        with ThreadPoolExecutor() as pool:
            libraries = list(pool.map(functools.partial(build, workload.name), shapes))
        # The smallest group has the largest output.
        buffers = [Buffer(libraries[0], host) for host in (*workload.inputs, workload.expected(shapes[0]))]
        for shape, library in zip(shapes, libraries, strict=True):
            yield entrant(workload, shape, library, buffers)
