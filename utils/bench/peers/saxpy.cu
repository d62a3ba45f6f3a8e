// saxpy in CUDA, with 128-bit accesses, on the default stream. Each function returns null, or why it failed.

#include <cstdint>
#include <cuda_runtime.h>

namespace {

__global__ void saxpy4(int64_t n, float a, const float *__restrict__ x, float *__restrict__ y) {
  int64_t i = 4 * (int64_t{blockIdx.x} * blockDim.x + threadIdx.x);
  if (i + 4 <= n) {
    float4 u = *reinterpret_cast<const float4 *>(x + i), v = *reinterpret_cast<float4 *>(y + i);
    *reinterpret_cast<float4 *>(y + i) = {a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w};
    return;
  }
  for (; i < n; ++i)
    y[i] = a * x[i] + y[i];
}

} // namespace

/// Launches once to fill the queue, then `launches` times between two events. `x` and `y` are device addresses.
extern "C" const char *time_saxpy(int64_t n, float a, const float *x, float *y, int blockSize, int launches,
                                  float *milliseconds) {
  cudaEvent_t start = nullptr, end = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  unsigned blocks = (n + 4 * blockSize - 1) / (4 * blockSize);
  saxpy4<<<blocks, blockSize>>>(n, a, x, y);
  cudaEventRecord(start);
  for (int launch = 0; launch < launches; ++launch)
    saxpy4<<<blocks, blockSize>>>(n, a, x, y);
  cudaEventRecord(end);
  cudaEventSynchronize(end);
  cudaEventElapsedTime(milliseconds, start, end);
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
