// Turns one thread of a kernel with explicit groups into the work of a whole group, for the lanes of one gang.
#pragma once

#include "kern/ABI/Target.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern {

/// The most that the local arrays of a gang may take of its stack.
inline constexpr uint64_t kMostStackBytes = 256 << 10;

/// Afterwards the kernel has no barrier, and knows of threads by gpu.lane_id alone. The loops and branches that held
/// barriers run once for the group, and the code between barriers runs in loops over its warps.
void splitAtBarriers(mlir::gpu::GPUFuncOp kernel, const GroupLayout &layout);

} // namespace kern
