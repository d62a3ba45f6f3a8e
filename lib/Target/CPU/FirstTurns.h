#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern {

/// Threads often enter a loop with the same values, as rays leave one camera, and part in its first turn. Where much of
/// an inner loop follows from such values, this copies that turn in front, so that a gang does the work once for all.
void peelFirstTurns(mlir::gpu::GPUFuncOp kernel);

} // namespace kern
