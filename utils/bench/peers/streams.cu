// The streams suite in plain CUDA, with a cuBLAS handle for each stream. Each function returns null, or why it failed.

#include <cublas_v2.h>
#include <cuda_runtime.h>

namespace {

struct Lane {
  Lane() {
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cublasCreate(&blas);
    cublasSetStream(blas, stream);
  }

  cudaStream_t stream = nullptr;
  cublasHandle_t blas = nullptr;
};

Lane &lane(int number) {
  static Lane lanes[8];
  return lanes[number];
}

__global__ void churn(unsigned *out, int steps) {
  unsigned state = threadIdx.x + 1;
  for (int step = 0; step < steps; ++step)
    state = (state ^ state >> 15) * 69069;
  out[threadIdx.x] = state;
}

const char *finish() {
  cudaDeviceSynchronize();
  cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

} // namespace

extern "C" const char *gemm(int side, int depth, float **inputs, float **outs, int calls, int streams) {
  const float one = 1, zero = 0;
  for (int call = 0; call < calls; ++call)
    if (cublasStatus_t status = cublasSgemm(lane(call % streams).blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, depth,
                                            &one, inputs[1], side, inputs[0], depth, &zero, outs[call % streams], side))
      return cublasGetStatusString(status);
  return finish();
}

extern "C" const char *one_group(int threads, int steps, void **, unsigned **outs, int calls, int streams) {
  for (int call = 0; call < calls; ++call)
    churn<<<1, threads, 0, lane(call % streams).stream>>>(outs[call % streams], steps);
  return finish();
}
