// Barriers in a shape that every OpenCL driver gets right.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::opencl {

/// In the portable form, takes each barrier out of the branches around it. Both sides of such a branch then run one
/// after the other, with the code between their barriers under its condition. PoCL copies the rest of the kernel for
/// each branch that holds a barrier, and gives wrong results for some.
void liftBarriersFromBranches(mlir::gpu::GPUModuleOp kernels);

} // namespace kern::opencl
