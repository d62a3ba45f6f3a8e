#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

/// `threads` is a loop, with one turn or more, over threads of a fast variant that run singly. If each starts by
/// reading `a[i]` and `a[i + 1]`, the second is kept for the next thread, which then need not wait for its first. No
/// other thread may write it meanwhile, since only an atomic or a fence could order that.
void carryLoadToNextThread(mlir::scf::ForOp threads);

} // namespace kern
