// Helps a CPU's OpenCL compiler to drop the test of whether a thread is within its launch.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::opencl {

/// In an index kernel whose index space is mapped, a thread then also passes that test if the last of its row does.
/// That changes no result, but is the same for the whole row. So PoCL makes a copy of its loop over the threads that
/// has no masks, with which saxpy takes a third of the time.
void admitWholeRows(mlir::gpu::GPUFuncOp kernel);

} // namespace kern::opencl
