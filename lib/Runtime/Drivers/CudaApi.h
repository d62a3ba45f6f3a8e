// The part of NVIDIA's driver API that kern uses, declared here so that building needs no CUDA toolkit.
#pragma once

#include <cstddef>
#include <string>

namespace kern::runtime::cuda {

using Result = int;
using DeviceHandle = int;
using Address = unsigned long long;
using ContextHandle = struct OpaqueContext *;
using ModuleHandle = struct OpaqueModule *;
using FunctionHandle = struct OpaqueFunction *;
using StreamHandle = struct OpaqueStream *;
using EventHandle = struct OpaqueEvent *;

inline constexpr Result kSuccess = 0;
inline constexpr Result kErrorOutOfMemory = 2;
inline constexpr Result kErrorInvalidImage = 200;
inline constexpr Result kErrorNoBinaryForGpu = 209;
inline constexpr Result kErrorInvalidPtx = 218;
inline constexpr Result kErrorUnsupportedPtxVersion = 222;
inline constexpr Result kErrorNotFound = 500;
inline constexpr Result kErrorNotReady = 600;

inline constexpr int kAttributeMaxGroupSize = 1;
inline constexpr int kAttributeWarpSize = 10;
inline constexpr int kAttributeMultiprocessorCount = 16;
inline constexpr int kAttributeCapabilityMajor = 75;
inline constexpr int kAttributeCapabilityMinor = 76;
inline constexpr int kAttributeMaxSharedBytesOptIn = 97;
inline constexpr int kFunctionMaxDynamicSharedBytes = 8;
inline constexpr int kJitErrorLogBuffer = 5;
inline constexpr int kJitErrorLogBufferSize = 6;
inline constexpr int kJitGenerateLineInfo = 13;
inline constexpr int kPointerDeviceOrdinal = 9;
inline constexpr unsigned kEventDisableTiming = 2;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kHostAllocDeviceMap = 2;

/// X(name, the suffix of its symbol, parameters...). A symbol without its suffix is an older function, often with
/// 32-bit sizes. cuEventElapsedTime_v2 is too new for most drivers, and takes the same parameters.
// clang-format off
#define KERN_CUDA_FUNCTIONS(X)                                                                                         \
  X(cuGetErrorName, , Result, const char **)                                                                           \
  X(cuGetErrorString, , Result, const char **)                                                                         \
  X(cuInit, , unsigned)                                                                                                \
  X(cuDriverGetVersion, , int *)                                                                                       \
  X(cuDeviceGetCount, , int *)                                                                                         \
  X(cuDeviceGet, , DeviceHandle *, int)                                                                                \
  X(cuDeviceGetName, , char *, int, DeviceHandle)                                                                      \
  X(cuDeviceGetAttribute, , int *, int, DeviceHandle)                                                                  \
  X(cuDevicePrimaryCtxRetain, , ContextHandle *, DeviceHandle)                                                         \
  X(cuCtxPushCurrent, _v2, ContextHandle)                                                                              \
  X(cuCtxPopCurrent, _v2, ContextHandle *)                                                                             \
  X(cuCtxSynchronize, , void)                                                                                          \
  X(cuMemGetInfo, _v2, size_t *, size_t *)                                                                             \
  X(cuMemAlloc, _v2, Address *, size_t)                                                                                \
  X(cuMemFree, _v2, Address)                                                                                           \
  X(cuMemHostAlloc, , void **, size_t, unsigned)                                                                       \
  X(cuMemHostGetDevicePointer, _v2, Address *, void *, unsigned)                                                       \
  X(cuMemFreeHost, , void *)                                                                                           \
  X(cuMemcpyHtoDAsync, _v2, Address, const void *, size_t, StreamHandle)                                               \
  X(cuMemcpyDtoHAsync, _v2, void *, Address, size_t, StreamHandle)                                                     \
  X(cuMemcpyDtoDAsync, _v2, Address, Address, size_t, StreamHandle)                                                    \
  X(cuMemcpyPeerAsync, , Address, ContextHandle, Address, ContextHandle, size_t, StreamHandle)                         \
  X(cuPointerGetAttribute, , void *, int, Address)                                                                     \
  X(cuMemsetD8Async, , Address, unsigned char, size_t, StreamHandle)                                                   \
  X(cuMemsetD32Async, , Address, unsigned, size_t, StreamHandle)                                                       \
  X(cuModuleLoadDataEx, , ModuleHandle *, const void *, unsigned, int *, void **)                                      \
  X(cuModuleUnload, , ModuleHandle)                                                                                    \
  X(cuModuleGetFunction, , FunctionHandle *, ModuleHandle, const char *)                                               \
  X(cuFuncSetAttribute, , FunctionHandle, int, int)                                                                    \
  X(cuLaunchKernel, , FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,            \
    StreamHandle, void **, void **)                                                                                    \
  X(cuStreamCreate, , StreamHandle *, unsigned)                                                                        \
  X(cuStreamDestroy, _v2, StreamHandle)                                                                                \
  X(cuStreamSynchronize, , StreamHandle)                                                                               \
  X(cuStreamWaitEvent, , StreamHandle, EventHandle, unsigned)                                                          \
  X(cuEventCreate, , EventHandle *, unsigned)                                                                          \
  X(cuEventDestroy, _v2, EventHandle)                                                                                  \
  X(cuEventRecord, , EventHandle, StreamHandle)                                                                        \
  X(cuEventQuery, , EventHandle)                                                                                       \
  X(cuEventSynchronize, , EventHandle)                                                                                 \
  X(cuEventElapsedTime, , float *, EventHandle, EventHandle)
// clang-format on

struct Api {
#define KERN_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  KERN_CUDA_FUNCTIONS(KERN_DECLARE)
#undef KERN_DECLARE

  /// Opens the driver's library, for good.
  static Api load();

  /// The driver's own words and name for an error.
  [[nodiscard]] std::string describe(Result result) const;

  /// Throws unless `result` is success. `action` completes "CUDA failed to".
  void check(Result result, const char *action) const;
};

} // namespace kern::runtime::cuda
