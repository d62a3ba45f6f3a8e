"""kern, on the device that KERN_DEVICE names."""

import functools

import numpy as np

import kern
from latency import SIZE, SMALL

device = kern.device()
x, y, out = (device.array(np.full(*how, np.float32)) for how in ((SMALL, 1), (SMALL, 0), (SIZE, 0)))
device.synchronize()


@functools.cache
def saxpy_kernel():
    """Defined at first use, since the first decorator of a process imports much of kern."""

    @kern.kernel
    def kernel(i, a, x, y):
        y[i] = a * x[i] + y[i]

    return kernel


def saxpy(count, x=x, y=y):
    kernel = saxpy_kernel()
    for _ in range(count):
        kernel[SMALL](2.0, x, y)
    device.synchronize()


def define_wave(cache):
    """kern always caches."""

    @kern.kernel
    def kernel(i, out):
        out[i] = kern.sin(kern.f32(0.1) * i)

    return lambda: (kernel[SIZE](out), device.synchronize())


def wave():
    define_wave(cache=True)()


def results():
    return y.numpy(), out.numpy()
