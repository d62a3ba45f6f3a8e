// Shared memory, collectives and atomics on CUDA.
#pragma once

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace kern::cuda {

/// `level` is the architecture, such as 90.
void addGroupPatterns(const mlir::LLVMTypeConverter &converter, mlir::RewritePatternSet &patterns, unsigned level);

} // namespace kern::cuda
