// How deep a shader's branches may nest. Past 80 levels lavapipe ignores their conditions, and says nothing.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::vulkan {

/// A driver turns each early return into a branch around all that follows it.
inline constexpr unsigned kMostReturns = 16;

/// In the portable form, puts the sides of deeply nested branches one after the other, each under the whole of its
/// condition. Refuses a kernel whose loops and calls still nest too deeply.
mlir::LogicalResult limitNesting(mlir::gpu::GPUModuleOp kernels);

} // namespace kern::vulkan
