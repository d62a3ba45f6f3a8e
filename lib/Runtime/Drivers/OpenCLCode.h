// An artifact's OpenCL C or SPIR-V, built by the driver.
#pragma once

#include "OpenCLContext.h"
#include "kern/Runtime/Driver.h"

#include <deque>

namespace kern::runtime::opencl {

struct BuiltKernel : Owned<cl_kernel, &Api::clReleaseKernel> {
  using Owned::Owned;

  size_t maxGroupSize = 1;
  /// Its arguments are set in place, so a launch holds this from the first of them until it is queued.
  mutable Lock lock;
};

class Program : public Code {
public:
  Program(Context &context, const TargetDescription &device, const Artifact &artifact);

  [[nodiscard]] const BuiltKernel &find(const Kernel &kernel) const { return kernels[kernel.index]; }

private:
  void build(const TargetDescription &device, const Artifact &artifact);

  Owned<cl_program, &Api::clReleaseProgram> program;
  std::deque<BuiltKernel> kernels;
};

} // namespace kern::runtime::opencl
