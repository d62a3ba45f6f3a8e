// The part of OpenCL that kern uses. All of it is in version 1.2, but for what takes SPIR-V.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>

#include <string>
#include <string_view>

namespace kern::runtime::opencl {

// clang-format off
#define KERN_OPENCL_FUNCTIONS(X)                                                                                       \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetExtensionFunctionAddressForPlatform)                 \
  X(clCreateContext) X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) X(clFinish)                           \
  X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)                             \
  X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer)                         \
  X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram)                          \
  X(clCreateKernel) X(clGetKernelWorkGroupInfo) X(clSetKernelArg) X(clEnqueueNDRangeKernel) X(clReleaseKernel)         \
  X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList)                                                       \
  X(clWaitForEvents) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clReleaseEvent)
// clang-format on

struct Api {
#define KERN_DECLARE(name) decltype(&::name) name = nullptr; // NOLINT(bugprone-macro-parentheses)
  KERN_OPENCL_FUNCTIONS(KERN_DECLARE)
  KERN_DECLARE(clCreateProgramWithIL) ///< Null in a loader that is older than OpenCL 2.1.
#undef KERN_DECLARE

  /// Opens the loader's library, for good.
  static Api load();
};

/// The name of an error.
std::string describe(cl_int result);

/// Throws unless `result` is success. `action` completes "OpenCL failed to".
void check(cl_int result, std::string_view action);

/// The answer to `query(size, value, &needed)`, which is some clGet...Info. Empty if it fails.
template <typename Query>
std::string readText(const Query &query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS)
    return {};
  std::string text(size, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS)
    return {};
  text.erase(text.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
  return text;
}

} // namespace kern::runtime::opencl
