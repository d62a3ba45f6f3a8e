"""Runs portable.cl on the OpenCL device that kern has, through PyOpenCL."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import kern
from harness import BenchmarkError
from peers.with_pocl import INDEX_TYPES
from portable_workloads import Contestant, Cut, PortableWorkload
from workloads import Array

SOURCE = Path(__file__).with_name("portable.cl")


class OpenCL:
    name = "OpenCL C"

    def __init__(self, device: kern.Device) -> None:
        os.environ["PYOPENCL_NO_CACHE"] = "1"
        try:
            import pyopencl
        except ImportError as error:
            raise BenchmarkError(f"{error}; `utils/install drivers` installs it") from None

        self.cl, self.fuses = pyopencl, device.supports("fma")
        offered = [found for platform in pyopencl.get_platforms() for found in platform.get_devices()]
        if not (same := [found for found in offered if found.name.strip() in device.name]):
            raise BenchmarkError(f"PyOpenCL does not find {device.name}")
        self.context = pyopencl.Context(same[:1])
        self.queue = pyopencl.CommandQueue(self.context)

    def contestants(self, workload: PortableWorkload, cuts: list[Cut]) -> Iterator[Contestant]:
        buffers = [self.cl.Buffer(self.context, self.cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in workload.arrays]
        return (self.contestant(workload, cut, index, buffers) for cut in cuts for index in INDEX_TYPES)

    def contestant(self, workload: PortableWorkload, cut: Cut, index: str, buffers: list[Any]) -> Contestant:
        flags = [*workload.definitions(cut, self.fuses), f"-DINDEX={index}"]
        program = self.cl.Program(self.context, SOURCE.read_text(encoding="utf-8")).build(flags)
        kernel = self.cl.Kernel(program, workload.name)
        kernel.set_args(*workload.numbers, *buffers)
        rows, columns = workload.groups(cut)
        threads = columns * cut.columns, rows * cut.rows

        def launch(count: int) -> None:
            for _ in range(count):
                self.cl.enqueue_nd_range_kernel(self.queue, kernel, threads, (cut.columns, cut.rows))
            self.queue.finish()

        def result() -> Array:
            host = np.array(workload.arrays[-1])
            self.cl.enqueue_copy(self.queue, buffers[-1], host)
            launch(1)
            self.cl.enqueue_copy(self.queue, host, buffers[-1])
            return host

        return Contestant(f"{self.name} {cut}, {index}", launch, result)
