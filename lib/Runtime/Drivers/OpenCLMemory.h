// OpenCL's buffers have no addresses, so kern makes some up. They are not valid on the host, and no two devices share
// one.
#pragma once

#include "OpenCLContext.h"
#include "kern/Runtime/Driver.h"

namespace kern::runtime::opencl {

/// Kernels cannot reach Placement::Mapped, which is pinned memory for copies.
std::unique_ptr<Memory> allocate(Context &context, size_t size, Placement placement);

struct Place {
  cl_mem buffer = nullptr;
  uint64_t offset = 0;
};

/// Throws unless one buffer of the context holds the `size` bytes at `address`. If there are none, that may be its end.
Place locate(const Context &context, uint64_t address, size_t size);

/// Gives `buffer` a copy of `bytes`. It may be released as soon as the commands that read it are queued.
void upload(OwnedBuffer &buffer, std::span<const std::byte> bytes);

} // namespace kern::runtime::opencl
