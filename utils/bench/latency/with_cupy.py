"""CuPy's RawKernel. The arrays are copied in, since `cupy.ones` would compile a kernel."""

import cupy
import numpy as np

from latency import SIZE, SMALL

SAXPY = """extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}"""
WAVE = """extern "C" __global__ void wave(int n, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = sinf(0.1f * i);
}"""

x, y, out = (cupy.asarray(np.full(*how, np.float32)) for how in ((SMALL, 1), (SMALL, 0), (SIZE, 0)))
cupy.cuda.runtime.deviceSynchronize()
saxpy_kernel = cupy.RawKernel(SAXPY, "saxpy")


def saxpy(count):
    n, a = np.int32(SMALL), np.float32(2)
    for _ in range(count):
        saxpy_kernel((1,), (32,), (n, a, x, y))
    cupy.cuda.runtime.deviceSynchronize()


def wave():
    cupy.RawKernel(WAVE, "wave")((-(-SIZE // 256),), (256,), (np.int32(SIZE), out))
    cupy.cuda.runtime.deviceSynchronize()


def results():
    return y.get(), out.get()
