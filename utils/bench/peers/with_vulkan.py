"""Runs portable.comp on the Vulkan device that kern has, through glslang and vulkan_host.cpp."""

import ctypes as c
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import kern
from harness import BenchmarkError, run_tool
from portable_workloads import Contestant, Cut, PortableWorkload
from workloads import Array

HERE = Path(__file__).parent
MOST_BYTES = 2**26  # In one array.
PUSHED_BYTES = 16


class Vulkan:
    name = "GLSL"

    def __init__(self, device: kern.Device) -> None:
        self.fuses = device.supports("fma")
        with tempfile.TemporaryDirectory() as folder:
            source, library = HERE / "vulkan_host.cpp", Path(folder, "host.so")
            run_tool("c++", "-std=c++20", "-O2", "-shared", "-fPIC", source, "-lvulkan", "-o", library)
            self.host = host = c.CDLL(str(library))
        host.open_device.argtypes, host.open_device.restype = [c.c_char_p, c.c_size_t], c.c_bool
        host.make_buffer.argtypes, host.make_buffer.restype = [c.c_size_t], c.c_void_p
        host.upload.argtypes = host.download.argtypes = [c.c_void_p, c.c_void_p, c.c_size_t]
        host.make_kernel.argtypes = [c.c_char_p, c.c_size_t, c.c_void_p, c.c_uint32]
        host.make_kernel.restype = c.c_void_p
        host.launch.argtypes = [c.c_void_p, c.c_char_p, c.c_uint32, c.c_uint32, c.c_uint32]
        if not host.open_device(device.name.encode(), MOST_BYTES):
            raise BenchmarkError(f"the Vulkan peer does not find {device.name}")

    def contestants(self, workload: PortableWorkload, cuts: list[Cut]) -> Iterator[Contestant]:
        buffers = []
        for array in workload.arrays:
            assert array.nbytes <= MOST_BYTES
            buffers.append(self.host.make_buffer(array.nbytes))
            self.host.upload(buffers[-1], array.ctypes.data, array.nbytes)
        return (self.contestant(workload, cut, buffers) for cut in cuts)

    def contestant(self, workload: PortableWorkload, cut: Cut, buffers: list[int]) -> Contestant:
        with tempfile.NamedTemporaryFile() as output:
            flags = ["--target-env", "vulkan1.1", *workload.definitions(cut, self.fuses)]
            run_tool("glslangValidator", *flags, HERE / "portable.comp", "-o", output.name)
            code = Path(output.name).read_bytes()
        kernel = self.host.make_kernel(code, len(code), (c.c_void_p * len(buffers))(*buffers), len(buffers))
        numbers = b"".join(number.tobytes() for number in workload.numbers).ljust(PUSHED_BYTES, b"\0")

        def launch(count: int) -> None:
            self.host.launch(kernel, numbers, *workload.groups(cut), count)

        def result() -> Array:
            host = np.array(workload.arrays[-1])
            self.host.upload(buffers[-1], host.ctypes.data, host.nbytes)
            launch(1)
            self.host.download(buffers[-1], host.ctypes.data, host.nbytes)
            return host

        return Contestant(f"{self.name} {cut}", launch, result)
