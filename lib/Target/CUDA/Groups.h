// Shared memory, collectives and atomics on CUDA.
#pragma once

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::cuda {

/// Gives a kernel with explicit groups what it needs before it is converted.
void prepareGroups(mlir::gpu::GPUFuncOp kernel);

/// `level` is the architecture, such as 90.
void addGroupPatterns(const mlir::LLVMTypeConverter &converter, mlir::RewritePatternSet &patterns, unsigned level);

} // namespace kern::cuda
