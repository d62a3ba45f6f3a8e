// The algorithms with CUB. Each takes how often to run and the length, then the inputs and the outputs, and waits. It
// returns null, or why it failed. Scratch is allocated once.

#include <cub/cub.cuh>

#include <cstdint>

namespace {

struct IsLow {
  __device__ bool operator()(uint32_t v) const { return v < 1U << 31; }
};

/// `call` takes the scratch and its size, as CUB's functions do.
template <typename Call>
const char *repeat(int repeats, const Call &call) {
  static void *scratch = nullptr;
  static size_t room = 0;
  size_t bytes = 0;
  cudaError_t error = call(nullptr, bytes);
  if (error == cudaSuccess && bytes > room) {
    cudaFree(scratch);
    error = cudaMalloc(&scratch, room = bytes);
  }
  for (int count = 0; count < repeats && error == cudaSuccess; ++count)
    error = call(scratch, bytes);
  error = error == cudaSuccess ? cudaDeviceSynchronize() : error;
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

} // namespace

extern "C" {

int cub_version() { return CUB_VERSION; }

const char *copy_cub(int repeats, int n, const uint32_t *x, uint32_t *y) {
  return repeat(repeats, [&](void *scratch, size_t &bytes) {
    bytes = 1;
    return scratch ? cudaMemcpyAsync(y, x, n * sizeof(*x), cudaMemcpyDeviceToDevice) : cudaSuccess;
  });
}

const char *reduce_cub(int repeats, int n, const float *x, float *total) {
  return repeat(repeats,
                [&](void *scratch, size_t &bytes) { return cub::DeviceReduce::Sum(scratch, bytes, x, total, n); });
}

const char *scan_cub(int repeats, int n, const uint32_t *x, uint32_t *y) {
  return repeat(repeats,
                [&](void *scratch, size_t &bytes) { return cub::DeviceScan::InclusiveSum(scratch, bytes, x, y, n); });
}

const char *select_cub(int repeats, int n, const uint32_t *x, uint32_t *y, int64_t *count) {
  return repeat(repeats, [&](void *scratch, size_t &bytes) {
    return cub::DeviceSelect::If(scratch, bytes, x, y, count, n, IsLow());
  });
}

/// CUB is faster with counts of 32 bits, which fill the first half of the array.
const char *histogram_cub(int repeats, int n, const uint8_t *x, uint32_t *counts) {
  return repeat(repeats, [&](void *scratch, size_t &bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, x, counts, 257, 0, 256, n);
  });
}

const char *sort_u32_cub(int repeats, int n, const uint32_t *x, uint32_t *y) {
  return repeat(repeats,
                [&](void *scratch, size_t &bytes) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, x, y, n); });
}

const char *sort_u64_cub(int repeats, int n, const uint64_t *x, uint64_t *y) {
  return repeat(repeats,
                [&](void *scratch, size_t &bytes) { return cub::DeviceRadixSort::SortKeys(scratch, bytes, x, y, n); });
}

const char *sort_pairs_cub(int repeats, int n, const uint32_t *x, const uint32_t *values, uint32_t *y,
                           uint32_t *moved) {
  return repeat(repeats, [&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, x, y, values, moved, n);
  });
}
}
