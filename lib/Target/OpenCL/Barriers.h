// Barriers in a shape that every OpenCL driver gets right.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::opencl {

/// In the portable form, takes each barrier out of the branches around it. Both sides of such a branch then run one
/// after the other, with the code between their barriers under its condition. A loop that holds a barrier gets
/// one exit, at its end. PoCL copies the rest of the kernel for each barrier that a group may skip, and gives wrong
/// results for some.
void liftBarriersFromBranches(mlir::gpu::GPUModuleOp kernels);

} // namespace kern::opencl
