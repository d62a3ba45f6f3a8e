// What LLVM is told of counted loops on CUDA, before they become scf.while.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::cuda {

/// The kernel must have been through --kern-narrow-indices, and its loops must not be put in gangs afterwards.
void describeCountedLoops(mlir::gpu::GPUFuncOp kernel);

} // namespace kern::cuda
