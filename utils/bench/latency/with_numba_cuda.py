"""Numba on CUDA."""

import math

import numba
import numpy as np
from numba import cuda

from latency import SIZE, SMALL

numba.config.CUDA_LOW_OCCUPANCY_WARNINGS = False
if hasattr(cuda, "config"):  # The numba-cuda package has settings of its own.
    cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False

x, y, out = (cuda.to_device(np.full(*how, np.float32)) for how in ((SMALL, 1), (SMALL, 0), (SIZE, 0)))
cuda.synchronize()


@cuda.jit
def saxpy_kernel(a, x, y):
    i = cuda.grid(1)
    if i < len(y):
        y[i] = a * x[i] + y[i]


def saxpy(count):
    for _ in range(count):
        saxpy_kernel[1, 32](2.0, x, y)
    cuda.synchronize()


def wave():
    @cuda.jit
    def kernel(out):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = math.sin(numba.float32(0.1) * numba.float32(i))

    kernel[-(-SIZE // 256), 256](out)
    cuda.synchronize()


def results():
    return y.copy_to_host(), out.copy_to_host()
