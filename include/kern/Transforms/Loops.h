// Rewrites of loops.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

/// Replaces the loop by an scf.while. In kern an scf.for ends before its counter would overflow, which takes one more
/// carried value; `mayOverflow` says whether that is needed.
mlir::scf::WhileOp rewriteAsWhile(mlir::scf::ForOp op, bool mayOverflow);

/// In the low-level form, takes the bounds checks of a loop's counter out of a short loop. If its bounds would fail
/// one, a copy that still has them runs first, so the same failure is reported.
void hoistCounterChecks(mlir::scf::ForOp loop);

} // namespace kern
