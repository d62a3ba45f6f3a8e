// The part of cublas_api.h that kern uses is declared here, so that building needs no CUDA toolkit.
#include "Cublas.h"

#include <dlfcn.h>

namespace kern::runtime::cuda {
namespace {

using Handle = OpaqueBlas *;
using Status = int;

constexpr Status kAllocationFailed = 3;
constexpr Status kArchitectureMismatch = 8;
constexpr Status kNotSupported = 15;
constexpr int kTypeF32 = 0;
constexpr int kTypeF64 = 1;
constexpr int kTypeF16 = 2;
/// With the default math mode, neither uses TF32.
constexpr int kComputeF32 = 68;
constexpr int kComputeF64 = 70;
constexpr int kNoReducedPrecisionReduction = 16;
constexpr int kDefaultAlgorithm = -1;

struct BlasApi {
  Status (*create)(Handle *);
  Status (*destroy)(Handle);
  Status (*setStream)(Handle, StreamHandle);
  Status (*setMathMode)(Handle, int);
  const char *(*describe)(Status);
  Status (*gemm)(Handle, int, int, int, int, int, const void *, const void *, int, int, const void *, int, int,
                 const void *, void *, int, int, int, int);
};

/// A cuBLAS can be newer than the driver allows. One that another library has loaded is the likeliest to work.
std::optional<BlasApi> load(const Api &driver) {
  int driverVersion = 0;
  driver.cuDriverGetVersion(&driverVersion);
  for (int mode : {RTLD_NOLOAD, 0})
    for (int major = driverVersion / 1000; major >= 11; --major) {
      void *library = dlopen(concat("libcublas.so.", major).c_str(), RTLD_LAZY | RTLD_LOCAL | mode);
      auto find = [&]<typename Function>(Function &function, const char *name) {
        return (function = reinterpret_cast<Function>(dlsym(library, name))) != nullptr;
      };
      BlasApi api{};
      if (library && find(api.create, "cublasCreate_v2") && find(api.destroy, "cublasDestroy_v2") &&
          find(api.setStream, "cublasSetStream_v2") && find(api.setMathMode, "cublasSetMathMode") &&
          find(api.describe, "cublasGetStatusString") && find(api.gemm, "cublasGemmEx"))
        return api;
    }
  return std::nullopt;
}

const BlasApi *findApi(const Card &card) {
  static const std::optional<BlasApi> kApi = load(card.api);
  return kApi ? &*kApi : nullptr;
}

Status create(const BlasApi &api, StreamHandle stream, Handle &handle) {
  Handle made = nullptr;
  if (Status status = api.create(&made); status != kSuccess)
    return status;
  Status status = api.setStream(made, stream);
  if (status == kSuccess)
    status = api.setMathMode(made, kNoReducedPrecisionReduction);
  if (status == kSuccess)
    handle = made;
  else
    api.destroy(made);
  return status;
}

Status queue(const BlasApi &api, Handle handle, const MatrixProduct &product) {
  const auto &[scalar, m, n, k, alpha, beta, a, b, c] = product;
  int type = scalar == KERN_F16 ? kTypeF16 : scalar == KERN_F32 ? kTypeF32 : kTypeF64;
  // The factors have the type in which it computes.
  auto call = [&]<typename Real>(Real first, Real second, int compute) {
    return api.gemm(handle, a.isTransposed, b.isTransposed, m, n, k, &first, a.address, type, a.step, b.address, type,
                    b.step, &second, c.address, type, c.step, compute, kDefaultAlgorithm);
  };
  return scalar == KERN_F64 ? call(alpha, beta, kComputeF64)
                            : call(static_cast<float>(alpha), static_cast<float>(beta), kComputeF32);
}

} // namespace

Cublas::~Cublas() {
  if (handle)
    card.release([&] { return findApi(card)->destroy(handle); });
}

bool Cublas::multiply(StreamHandle stream, const MatrixProduct &product) {
  const BlasApi *api = nullptr;
  Status status = kNotSupported;
  card.call("multiply matrices", [&] {
    api = findApi(card);
    if (api)
      status = handle ? kSuccess : create(*api, stream, handle);
    if (status == kSuccess)
      status = queue(*api, handle, product);
    return kSuccess;
  });
  if (status != kSuccess && status != kNotSupported && status != kArchitectureMismatch)
    fail(status == kAllocationFailed ? KERN_ERROR_OUT_OF_MEMORY : KERN_ERROR_DEVICE,
         "cuBLAS failed to multiply matrices: ", api->describe(status));
  return status == kSuccess;
}

} // namespace kern::runtime::cuda
