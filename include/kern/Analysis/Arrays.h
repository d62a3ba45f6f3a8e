// Questions about the arrays of a concrete kernel whose calls are inlined.
#pragma once

#include "kern/Dialect/Ops.h"

namespace kern {

/// The stream's words and those of all the kernel's parameters.
uint32_t countLaunchWords(KernelOp kernel);

/// For each view among the parameters that the kernel may write, the position of its address among those words.
llvm::SmallVector<uint32_t> findWrittenViews(KernelOp kernel);

/// What a local array takes of the target's limit.
int64_t paddedBytesOf(LocalOp local);
inline constexpr int64_t kLocalAlignment = 8;

/// Fails if the local arrays pass the target's limit, or if one outlives the iteration that made it. Otherwise gives
/// those that may be chosen among others at run time.
mlir::FailureOr<llvm::DenseSet<mlir::Operation *>> checkLocalArrays(KernelOp kernel);

} // namespace kern
