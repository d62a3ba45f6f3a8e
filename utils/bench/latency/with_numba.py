"""Numba on the CPU, without `parallel`, which would make both compiling and calling slower."""

import math

import numba
import numpy as np

from latency import SIZE, SMALL

x, y, out = np.ones(SMALL, np.float32), np.zeros(SMALL, np.float32), np.zeros(SIZE, np.float32)


@numba.njit
def saxpy_kernel(a, x, y):
    for i in range(len(y)):
        y[i] = a * x[i] + y[i]


def saxpy(count):
    for _ in range(count):
        saxpy_kernel(2.0, x, y)


def define_wave(cache):
    @numba.njit(cache=cache)
    def kernel(out):
        for i in range(len(out)):
            out[i] = math.sin(numba.float32(0.1) * numba.float32(i))

    return lambda: kernel(out)


def wave():
    define_wave(cache=False)()


def results():
    return y, out
