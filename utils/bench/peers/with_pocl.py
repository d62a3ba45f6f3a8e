"""Runs groups.cl on the PoCL that `utils/install bench` brings."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from group_workloads import Entrant, GroupWorkload, Shape, label
from harness import ROOT, BenchmarkError, run_tool, stopwatch
from workloads import Array

SOURCE = Path(__file__).with_name("groups.cl")
# Whether PoCL vectorizes a loop over work items depends on the type of the indices, so both are tried.
INDEX_TYPES = ("int", "long")


class Pocl:
    def __init__(self, threads: int) -> None:
        run_tool(ROOT / "utils/install", "bench")
        # The loader and PoCL read these as they load.
        os.environ.update(
            OCL_ICD_VENDORS=str(ROOT / "build/pocl/etc/OpenCL/vendors"), POCL_CPU_MAX_CU_COUNT=str(threads)
        )
        import pyopencl

        self.cl = pyopencl
        devices = [
            device
            for platform in pyopencl.get_platforms()
            if "PoCL 7.1" in platform.version
            for device in platform.get_devices(pyopencl.device_type.CPU)
        ]
        if not devices:
            raise BenchmarkError("OpenCL has no CPU device of PoCL 7.1")
        self.device = devices[0]
        self.name = f"PoCL {self.device.driver_version}"
        self.context = pyopencl.Context([self.device])
        self.queue = pyopencl.CommandQueue(self.context)

    def upload(self, host: Array) -> Any:
        return self.cl.Buffer(self.context, self.cl.mem_flags.COPY_HOST_PTR, hostbuf=host)

    def entrants(self, workload: GroupWorkload) -> Iterator[Entrant]:
        inputs = [self.upload(array) for array in workload.inputs]
        output = self.upload(workload.expected(workload.shapes[0]))  # The smallest group has the largest.
        for shape in workload.shapes:
            if math.prod(shape) <= self.device.max_work_group_size:
                yield from (self.entrant(workload, shape, index, [*inputs, output]) for index in INDEX_TYPES)

    def entrant(self, workload: GroupWorkload, shape: Shape, index: str, buffers: list[Any]) -> Entrant:
        *_, rows, columns = 1, *shape
        flags = [
            "-cl-std=CL3.0",
            f"-DWANT_{workload.name}",
            f"-DROWS={rows}",
            f"-DCOLUMNS={columns}",
            f"-DINDEX={index}",
        ]
        program = self.cl.Program(self.context, SOURCE.read_text(encoding="utf-8")).build(flags)
        kernel = self.cl.Kernel(program, workload.name)
        kernel.set_args(*buffers, np.int32(len(workload.inputs[0])))
        threads = tuple(count * size for count, size in zip(workload.groups(shape), shape, strict=True))

        def launch() -> None:
            self.cl.enqueue_nd_range_kernel(self.queue, kernel, threads[::-1], shape[::-1]).wait()

        def result() -> Array:
            host = np.zeros_like(workload.expected(shape))
            self.cl.enqueue_copy(self.queue, buffers[-1], host)
            launch()
            self.cl.enqueue_copy(self.queue, host, buffers[-1])
            return host

        return Entrant(f"{label('PoCL', shape)}, {index}", shape, result, stopwatch(launch, 2))
