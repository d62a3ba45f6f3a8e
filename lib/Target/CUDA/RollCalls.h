#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::cuda {

/// On a count that some threads of a warp may never reach.
inline constexpr llvm::StringLiteral kRollCall = "kern.cuda.roll_call";

/// Makes the threads of a kernel with explicit groups end once one of their team has failed.
void insertRollCalls(mlir::gpu::GPUFuncOp kernel);

} // namespace kern::cuda
