#pragma once

#include "kern/ABI/Target.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern {

/// Adds prefetches and streaming stores for large arrays to one thread's code. They change no result. An index kernel
/// has no `layout`. Without gangs, what is accessed in order gets no hints, since each thread would repeat them.
void guideCaches(mlir::gpu::GPUFuncOp kernel, const std::optional<GroupLayout> &layout, bool hasGangs);

} // namespace kern
