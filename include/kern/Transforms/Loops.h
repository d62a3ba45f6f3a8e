// Rewrites of loops that several passes share.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

/// Replaces the loop by an scf.while. In kern an scf.for ends before its counter would overflow, which takes one more
/// carried value; `mayOverflow` says whether that is needed.
mlir::scf::WhileOp rewriteAsWhile(mlir::scf::ForOp op, bool mayOverflow);

} // namespace kern
