// The algorithms of kernels/groups.py in CUDA. The build defines the KERNEL that is wanted, and the block's ROWS and
// COLUMNS. `n` is the side of a matrix. Each exported function returns null, or why it failed.

#include <cub/block/block_reduce.cuh>
#include <cuda_runtime.h>

namespace {

[[maybe_unused]] constexpr int kSumItems = 16, kHistogramItems = 64, kBins = 256;

template <int Rows, int Tile>
__global__ void __launch_bounds__((Rows * Tile))
    matmul(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ out, int n) {
  __shared__ float left[Tile][Tile], right[Tile][Tile];
  int y = threadIdx.y, x = threadIdx.x, row = blockIdx.y * Tile + y, column = blockIdx.x * Tile + x;
  float total = 0;
  for (int start = 0; start < n; start += Tile) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Tile; ++k)
      total = fmaf(left[y][k], right[k][x], total);
    __syncthreads();
  }
  out[row * n + column] = total;
}

template <int Rows, int Tile>
__global__ void __launch_bounds__((Rows * Tile))
    transpose(const float *__restrict__ a, float *__restrict__ out, int n) {
  __shared__ float square[Tile][Tile + 1];
  int y = threadIdx.y, x = threadIdx.x, top = blockIdx.y * Tile, left = blockIdx.x * Tile;
#pragma unroll
  for (int k = 0; k < Tile; k += Rows)
    square[y + k][x] = a[(top + y + k) * n + left + x];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < Tile; k += Rows)
    out[(left + y + k) * n + top + x] = square[x][y + k];
}

template <int Size>
__device__ float threadSum(const float *__restrict__ a) {
  int first = blockIdx.x * (Size * kSumItems) + threadIdx.x;
  float total = a[first];
#pragma unroll
  for (int k = 1; k < kSumItems; ++k)
    total += a[first + k * Size];
  return total;
}

template <int Rows, int Size>
__global__ void __launch_bounds__(Size) tree_sum(const float *__restrict__ a, float *__restrict__ out, int n) {
  __shared__ float sums[Size];
  int t = threadIdx.x;
  sums[t] = threadSum<Size>(a);
#pragma unroll
  for (int step = Size / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step)
      sums[t] += sums[t + step];
  }
  if (t == 0)
    out[blockIdx.x] = sums[0];
}

template <int Rows, int Size>
__global__ void __launch_bounds__(Size) group_sum(const float *__restrict__ a, float *__restrict__ out, int n) {
  float total = cub::BlockReduce<float, Size>().Sum(threadSum<Size>(a));
  if (threadIdx.x == 0)
    out[blockIdx.x] = total;
}

template <int Rows, int Size>
__global__ void __launch_bounds__(Size)
    histogram(const unsigned char *__restrict__ a, unsigned *__restrict__ out, int n) {
  __shared__ unsigned counts[kBins];
  int t = threadIdx.x, first = blockIdx.x * (Size * kHistogramItems) + t;
  for (int k = t; k < kBins; k += Size)
    counts[k] = 0;
  __syncthreads();
#pragma unroll 16
  for (int k = 0; k < kHistogramItems; ++k)
    atomicAdd(&counts[a[first + k * Size]], 1);
  __syncthreads();
  for (int k = t; k < kBins; k += Size)
    atomicAdd(&out[k], counts[k]);
}

const char *explain(cudaError_t error) { return error == cudaSuccess ? nullptr : cudaGetErrorString(error); }

} // namespace

extern "C" const char *allocate(void **address, size_t bytes) { return explain(cudaMalloc(address, bytes)); }

extern "C" const char *release(void *address) { return explain(cudaFree(address)); }

extern "C" const char *copy(void *to, const void *from, size_t bytes) {
  return explain(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

/// Launches once to fill the queue, then `launches` times between two events. `arguments` point to the kernel's.
extern "C" const char *time_kernel(unsigned down, unsigned across, void **arguments, int launches,
                                   float *milliseconds) {
  auto launch = [&] { cudaLaunchKernel(KERNEL<ROWS, COLUMNS>, dim3(across, down), dim3(COLUMNS, ROWS), arguments); };
  cudaEvent_t start = nullptr, end = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  launch();
  cudaEventRecord(start);
  for (int count = 0; count < launches; ++count)
    launch();
  cudaEventRecord(end);
  cudaEventSynchronize(end);
  cudaEventElapsedTime(milliseconds, start, end);
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  return explain(cudaGetLastError());
}
