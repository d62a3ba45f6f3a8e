// Launches, copies, fills and events on an OpenCL device.
#pragma once

#include "OpenCLContext.h"
#include "kern/Runtime/Driver.h"

namespace kern::runtime::opencl {

std::unique_ptr<Queue> createQueue(Context &context);

} // namespace kern::runtime::opencl
